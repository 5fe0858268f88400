"""Gives a simulated NCCL job (nccl_job.py) times, and writes the traces of PyTorch's profiler.

Before each operation a rank computes: its CPU launches a kernel from within an annotation, and goes
on. A stream runs its kernels in order. An operation's kernel starts when the work before it is done,
and ends when all its members have started and the data has moved. Times are in microseconds.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Optional

from nccl_job import Job, Operation

FIRST_STEP = 5
FUNCTIONS = ["attention", "feed_forward", "layer_norm"]
COMPUTE_STREAM = 7
BASE_NS = 1_790_000_000 * 10**9


@dataclass
class Fault:
    """From `step` on, each step of the rank takes `extra` longer in the function."""

    rank: int
    function: str  # one of FUNCTIONS, on the GPU; or load_batch, on the CPU
    step: int
    extra: float


@dataclass
class Kernel:
    """Of an operation."""

    op: Operation
    stream: int
    args: dict
    start: float
    end: Optional[float] = None


class Recorder:
    """One rank's CPU, GPU and trace."""

    def __init__(self, run, number):
        self.run, self.number, self.pid = run, number, 4000 + number
        self.events, self.correlation = [], 0
        self.cpu = 10**9 + run.rng.uniform(0, 50)
        self.streams = defaultdict(float)  # when each is free
        self.stream_of = {}

    def add(self, category, name, start, end, stream=None, **args):
        pid, tid = (self.pid, self.pid) if stream is None else (self.number % 8, stream)
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid,
                            "ts": round(start + self.run.skews[self.number], 3),
                            "dur": round(end - start, 3), "args": args})

    def launch(self, *calls):
        """Nests (category, name, args) around a launch, and returns its correlation."""
        self.correlation += 1
        calls += (("cuda_runtime", "cudaLaunchKernel", {"correlation": self.correlation}),)
        length = 4 * len(calls) + 4
        for depth, (category, name, args) in enumerate(calls):
            self.add(category, name, self.cpu + 2 * depth, self.cpu + length - 2 * depth, **args)
        self.cpu += length + 1
        return self.correlation

    def extra(self, function, step):
        return sum(fault.extra for fault in self.run.faults
                   if (fault.rank, fault.function) == (self.number, function) and step >= fault.step)

    def compute(self, function, length):
        correlation = self.launch(("user_annotation", function, {}), ("cpu_op", "aten::mm", {}))
        start = max(self.streams[COMPUTE_STREAM], self.cpu) + 1
        end = self.streams[COMPUTE_STREAM] = start + length
        self.add("kernel", "gemm_128x64", start, end, COMPUTE_STREAM, correlation=correlation)
        self.add("gpu_user_annotation", function, start, end, COMPUTE_STREAM)

    def stream_for(self, op):
        return self.stream_of.setdefault((op.group.name, op.peer), 20 + len(self.stream_of))

    def await_on_gpu(self, kernel):
        self.streams[COMPUTE_STREAM] = max(self.streams[COMPUTE_STREAM], kernel.end)

    def begin(self, op):
        about = {"Collective name": op.name, "In msg nelems": op.size, "dtype": "Float",
                 "Process Group Name": op.group.name, "Process Group Ranks": str(op.group.ranks)}
        if op.peer is not None:
            about["Dst Rank" if op.name == "send" else "Src Rank"] = op.peer
        about = about if self.run.described else {}
        correlation = self.launch(("cpu_op", f"c10d::{op.name}_", {}),
                                  ("cpu_op", "record_param_comms", about),
                                  ("user_annotation", f"nccl:{op.name}", {}))
        stream = self.stream_for(op)
        start = max(self.streams[COMPUTE_STREAM], self.streams[stream], self.cpu) + 1
        self.run.starts[op.key].append(start)
        return Kernel(op, stream, {"correlation": correlation, **about}, start)

    def finish(self, kernel):
        """Yields until all members have started it."""
        op = kernel.op
        starts = self.run.starts[op.key]
        while len(starts) < (2 if op.peer is not None else len(op.group.ranks)):
            yield
        kernel.end = self.streams[kernel.stream] = max(starts) + self.run.transfer * self.run.rng.uniform(1, 1.2)
        kind = "Generic" if op.peer is None else "SendRecv"
        self.add("kernel", f"ncclDevKernel_{kind}(ncclDevKernelArgsStorage<4096ul>)", kernel.start, kernel.end,
                 kernel.stream, **kernel.args)

    def step(self, number, program, offset):
        """`offset` is where the step's program begins in the rank's."""
        run, began, pending = self.run, self.cpu, []
        self.cpu += 5
        loaded = self.cpu + run.kernel / 2 + self.extra("load_batch", number)
        self.add("user_annotation", "load_batch", self.cpu, loaded)
        self.cpu = loaded + 1
        for index, op in enumerate(program):
            function = FUNCTIONS[index % len(FUNCTIONS)]
            calls = len(program[index % len(FUNCTIONS)::len(FUNCTIONS)])
            self.compute(function, run.kernel * run.rng.uniform(0.98, 1.02) + self.extra(function, number) / calls)
            for one in pending:
                if one.end is None and (one.op.join <= offset + index or one.stream == self.stream_for(op)):
                    yield from self.finish(one)
                if one.op.join <= offset + index:
                    self.await_on_gpu(one)
                    self.compute("copy_gradients", 4)
            pending = [one for one in pending if one.op.join > offset + index] + [self.begin(op)]
            if not op.overlaps:
                yield from self.finish(pending[-1])
                self.await_on_gpu(pending.pop())
        if run.synchronises:
            done = max(self.cpu, self.streams[COMPUTE_STREAM]) + 2
            self.add("cuda_runtime", "cudaStreamSynchronize", self.cpu, done)
            self.cpu = done
        self.add("user_annotation", f"ProfilerStep#{number}", began, self.cpu + 1)
        self.cpu += 2

    def steps(self):
        program = self.run.job.ranks[self.number].program
        size = len(program) // self.run.steps
        for n in range(self.run.steps):
            yield from self.step(FIRST_STEP + n, program[n * size:(n + 1) * size], n * size)


class TracedJob:
    def __init__(self, rng, tensor, pipeline, data, steps=4, faults=(), skew=0):
        """Each rank's clock is off by up to `skew`."""
        self.rng, self.steps, self.faults = rng, steps, list(faults)
        self.job = Job(rng, tensor, pipeline, data, steps)
        self.job.number()
        self.kernel, self.transfer = 1000, 20
        self.synchronises, self.described = True, True
        self.skews = [rng.uniform(-skew, skew) for _ in self.job.ranks]
        self.starts = defaultdict(list)

    def use_buckets(self, count):
        """Makes it a job of DDP, which reduces each bucket of gradients while it computes the next."""
        for rank in self.job.ranks:
            world, _, data, _ = rank.groups
            rank.program = [op for _ in range(self.steps) for op in
                            [*(Operation(data, "all_reduce", 1 << 20, overlaps=True) for _ in range(count)),
                             Operation(world, "all_reduce", 1)]]
        self.job.number()

    def write(self, folder, ranks=None):
        recorders = [Recorder(self, number) for number in range(len(self.job.ranks))]
        running = [recorder.steps() for recorder in recorders]
        while running:
            running = [steps for steps in running if next(steps, "done") != "done"]
        for recorder in recorders:
            if ranks is None or recorder.number in ranks:
                info = {"backend": "nccl", "rank": recorder.number, "world_size": len(recorders)}
                trace = {"distributedInfo": info, "baseTimeNanoseconds": BASE_NS, "traceEvents": recorder.events}
                (folder / f"node_{recorder.pid}.1790000000123456789.pt.trace.json").write_text(json.dumps(trace))
