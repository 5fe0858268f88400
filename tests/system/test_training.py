"""merged/chrome/ for training jobs: waits and their causes, steps/, gpu/ and step=."""

import json
import random
import unittest

from chrome_support import ChromeCase, complete, document
from nccl_traces import FIRST_STEP, FUNCTIONS, Fault, TracedJob
from support import corpus, recorded, rows

STEP = 1000  # microseconds


def annotation(name, ts, dur, tid=1):
    return complete(name, ts, dur, tid=tid, cat="user_annotation")


def gloo_trace(rank, extras, skew=0, world=None):
    """Steps from #2 on, each with `load` and an all_reduce. `extras` is by step, then by rank."""
    events, now = [], 10**9 + skew
    for number, extra in enumerate(extras, 2):
        arrival, end = now + STEP + extra[rank], now + STEP + max(extra) + 10
        events += [annotation(f"ProfilerStep#{number}", now, end + 5 - now),
                   annotation("load", now + 1, arrival - now - 2),
                   complete("c10d::allreduce_", arrival, 2, cat="cpu_op"),
                   annotation("gloo:all_reduce", arrival + 3, end - arrival - 3, tid=2)]
        now = end + 6
    info = {"backend": "gloo", "rank": rank, "world_size": world or len(extras[0])}
    return document(events, {"distributedInfo": info})


class Training(ChromeCase):
    def findings(self, results=None):
        table = self.table(results or self.results, "merged/diagnosis/findings.tsv")
        return [(row["kind"], row["ranks"], row["function"], row["step"]) for row in table]

    def seconds(self, selector=""):
        return {name: float(time) for name, time in
                self.rows(f"{selector}trace/profile/time/functions.tsv", "function", "exclusive")}


class Gloo(Training):
    EXTRAS = [[0, 0, 0]] * 2 + [[0, 3 * STEP, 0]] * 3

    def write_job(self, skews=(0, 0, 0), ranks=(0, 1, 2)):
        for rank in ranks:
            self.write(f"rank{rank}.json", gloo_trace(rank, self.EXTRAS, skews[rank]))

    def test_steps_say_who_worked_and_who_waited(self):
        self.write_job()
        self.assertEqual(self.findings(), [("straggler", "1", "load", "4")])
        table = self.rows("step=4/steps/steps.tsv", "step", "rank", "seconds", "wait_s", "caused_s", "function")
        self.assertEqual([(step, rank, function) for step, rank, *_, function in table],
                         [("4", "0", ""), ("4", "1", "load"), ("4", "2", "")])
        for row, wait, caused in zip(table, (3008, 8, 3008), (0, 6000, 0)):
            for found, wanted in zip(row[2:5], (4015, wait, caused)):
                self.assertAlmostEqual(float(found) * 1e6, wanted, delta=5)

    def test_the_gap_of_the_main_thread_is_waiting(self):
        self.write_job()
        seconds = self.seconds("ranks=0/")
        self.assertAlmostEqual(seconds["gloo:all_reduce (wait)"], 0.009040)
        self.assertLess(seconds["ProfilerStep"], 0.0001)
        self.assertIn("ProfilerStep#4", self.entered())

    def test_clocks_that_differ_by_a_second(self):
        self.write_job(skews=(10**6, 0, -10**6))
        self.assertEqual(self.findings(), [("straggler", "1", "load", "4")])
        self.assertEqual(self.rows("clock=sync/clocks.tsv", "shift_ns", "source"),
                         [(str(n * 10**9), "collectives") for n in range(3)])

    def test_step_selects_each_rank_s_own_steps(self):
        self.write_job(skews=(10**6, 0, 500))
        for selector, numbers in ("step=4/", [4]), ("step=3-4/", [3, 4]), ("clock=sync/step=6-9/", [6]), ("step=7/", []):
            wanted = [(str(rank), kind, f"ProfilerStep#{n}")
                      for rank in range(3) for kind in ("enter", "leave") for n in numbers]
            events = self.rows(f"{selector}trace/events.tsv", "rank", "kind", "name")
            self.assertEqual(sorted(row for row in events if "Step" in row[2]), wanted)
            self.assertEqual(len(self.all_slices(selector)), 12 * len(numbers))
            size = self.ls(self.results, f"merged/chrome/{selector}trace/events.tsv", "-l")[0].split()
            self.assertIn(str(len(self.merged(f"{selector}trace/events.tsv"))), size)
        for wrong in "step=", "step=x", "step=4-3", "step=4-", "step=3,5":
            self.assertIn(b"step=", self.rankfs("cat", self.results, f"merged/chrome/{wrong}/README.txt", status=1).stderr)

    def test_a_culprit_without_a_trace_is_not_replaced_by_another(self):
        self.write_job(ranks=(0, 2))
        self.assertEqual(self.findings(), [("unknown", "", "", "")])
        self.assertIn(b"2 of the job's 3 ranks", self.cat(self.results, "merged/diagnosis/verdict.txt"))

    def test_a_lost_collective_costs_only_its_step(self):
        self.write_job(ranks=(0, 1))
        trace = json.loads(gloo_trace(2, self.EXTRAS))
        del trace["traceEvents"][2:4]
        self.write("rank2.json", document(trace.pop("traceEvents"), trace))
        self.assertEqual(self.rows("efficiency/collectives.tsv", "name", "last_rank")[1:], [("gloo:all_reduce", "1")] * 3)
        self.assertEqual(self.findings(), [("straggler", "1", "load", "4")])

    def test_the_time_between_two_exports_is_charged_to_nobody(self):
        for rank in range(3):
            self.write(f"w{rank}.1790000000.pt.trace.json", gloo_trace(rank, [[0, 0, 0]] * 2))
            trace = json.loads(gloo_trace(rank, [[0, 0, 0]] * 4 + [[0, 3 * STEP, 0], [0, 0, 0]]))
            late = trace.pop("traceEvents")[16:]
            if rank == 1:  # its export took longer, so it begins step 6 late
                late[0]["ts"], late[0]["dur"] = late[0]["ts"] + 3 * STEP, late[0]["dur"] - 3 * STEP
                late[1]["ts"], late[1]["dur"] = late[1]["ts"] + 3 * STEP, late[1]["dur"] - 3 * STEP
            self.write(f"w{rank}.1790000009.pt.trace.json", document(late, trace))
        self.assertEqual({step for step, in self.rows("steps/steps.tsv", "step")}, {"2", "3", "6", "7"})
        self.assertEqual([ranks for _, ranks, *_ in self.findings()], [""])

    def test_sub_groups_are_told_by_their_threads(self):
        """Rank 3 holds up rank 2 in their pair, and through it rank 0 in theirs."""
        for rank in range(4):
            groups = [[0, 1, 2, 3], [rank & 2, rank | 1], [rank & 1, rank | 2]]
            names = ["0", str(1 + rank // 2), str(3 + rank % 2)]
            events = []
            for step in range(4):
                now, own, pair = step * 5 * STEP, STEP * (4 if rank == 3 else 1), STEP * (4 if rank > 1 else 1)
                events += [annotation(f"ProfilerStep#{step}", now, 4 * STEP + 99), annotation("load", now + 1, own - 2)]
                for arrival, end, thread in (own, pair + 20, 10), (pair + 30, 4 * STEP + 50, 20):
                    events += [complete("c10d::allreduce_", now + arrival, 2, cat="cpu_op"),
                               annotation("gloo:all_reduce", now + arrival + 3, end - arrival - 3, thread + step % 2)]
            config = [{"pg_name": name, "ranks": ranks} for name, ranks in zip(names, groups)]
            self.write(f"rank{rank}.json", document(events, {"distributedInfo": {"rank": rank, "pg_config": config}}))
        self.assertEqual(set(self.rows("efficiency/collectives.tsv", "ranks")), {("0-1",), ("2-3",), ("0,2",), ("1,3",)})
        self.assertEqual(self.findings(), [("straggler", "3", "load", "0")])

    def test_the_peer_of_a_receive_is_the_send_that_ends_with_it(self):
        for rank in range(4):
            work, end = STEP * (5 if rank == 2 else 1), STEP * (5 if rank > 1 else 1) + 20
            verb = "recv" if rank % 2 else "send"
            self.write(f"rank{rank}.json", [
                annotation("ProfilerStep#1", 0, end + 5), annotation("load", 1, work - 2),
                complete(f"c10d::{verb}", work, 4, cat="cpu_op"), annotation(f"gloo:{verb}", work + 2, end - work - 2)])
        self.assertEqual(self.rows("efficiency/waits.tsv", "worker", "waited_for", "function"), [("3t0", "2t0", "gloo:recv")])

    def test_traces_without_collectives_clear_nobody(self):
        for rank in range(2):
            self.write(f"rank{rank}.json", [complete("work", 0, 100 + 900 * rank)])
        self.assertEqual(self.findings(), [("unknown", "", "", "")])

    def test_the_report_speaks_of_steps_and_not_of_mpi(self):
        self.write_job()
        page = self.merged("report/index.html")
        self.assertIn(b'id="steps"', page)
        self.assertIn(b'id="collectives"', page)
        for text in page, self.merged("efficiency/pop.txt"), self.merged("trace/profile/time/summary.txt"):
            self.assertNotIn(b"MPI", text)

    def test_recorded_jobs(self):
        for case, wanted in (("straggler-loader", ("straggler", "2", "read_shard", "8")),
                             ("straggler-stack", ("straggler", "1", "train.py(54): ema", "4"))):
            with self.subTest(case):
                self.assertEqual(self.findings(recorded("cases", "causes", f"torch-{case}", "results"))[0], wanted)
        healthy = self.findings(recorded("cases", "causes", "torch-healthy", "results"))
        self.assertNotIn("straggler", [kind for kind, *_ in healthy])


class Profile(Training):
    def test_frames_and_annotations_that_cross_count_once(self):
        def frame(name, ts, dur):
            return complete(name, ts, dur, cat="python_function")

        self.write("rank0.json", [frame("main", 0, 100), frame("__enter__", 10, 3), annotation("read", 12, 48),
                                  frame("<built-in method sleep of x object at 0x7f3a>", 20, 10),
                                  frame("<built-in method sleep of x object at 0x55B0>", 30, 10),
                                  frame("__exit__", 59, 3)])
        self.assertEqual({name: round(time * 1e6) for name, time in self.seconds().items()},
                         {"main": 48, "__enter__": 2, "read": 27, "__exit__": 3,
                          "<built-in method sleep of x object>": 20})

    def test_the_tracks_of_one_rank_are_not_rivals(self):
        self.write("rank0.json", [complete("step", 0, 1000), complete("pin", 0, 10, tid=2),
                                  {"ph": "C", "name": "mem", "pid": 1, "ts": 5, "args": {"bytes": 7}}])
        summary = self.merged("trace/profile/time/summary.txt")
        self.assertNotRegex(summary, rb"(?i)straggler|imbalanced|stands out")


class Gpu(Training):
    def test_times_are_unions_and_overlays_do_not_count(self):
        def on_gpu(category, name, ts, dur, stream=7, device=2):
            return complete(name, ts, dur, device, stream, cat=category)

        self.write("rank0.json", [on_gpu("kernel", "gemm", 0, 6), on_gpu("kernel", "gemm", 9, 1),
                                  on_gpu("gpu_user_annotation", "forward", 0, 10),
                                  on_gpu("kernel", "ncclDevKernel_AllReduce", 4, 4, stream=20),
                                  on_gpu("gpu_memcpy", "Memcpy HtoD", 100, 3, device=3)])
        self.write("rank1.json", [on_gpu("kernel", "gemm", 0, 9)])
        self.assertEqual([[float(cell or -1) for cell in row.values()] for row in rows(self.merged("gpu/time.tsv"))],
                         [[0, 2, 10e-6, 1e-6, 7e-6, 4e-6, 0, 0.5], [0, 3, 3e-6, 0, 0, 0, 3e-6, -1],
                          [1, 2, 9e-6, 0, 9e-6, 0, 0, -1]])
        self.assertEqual([(name, kind, *map(float, rest)) for name, kind, *rest in
                          map(dict.values, rows(self.merged("gpu/kernels.tsv")))],
                         [("gemm", "compute", 3, 16e-6, 8e-6, 7e-6, 9e-6, 1),
                          ("ncclDevKernel_AllReduce", "communication", 1, 4e-6, 2e-6, 0, 4e-6, 0),
                          ("Memcpy HtoD", "memory", 1, 3e-6, 1.5e-6, 0, 3e-6, 0)])
        self.assertNotIn("forward", self.seconds())

    def test_times_are_those_of_holistic_trace_analysis(self):
        table = self.table(corpus("chrome", "public-two-ranks", "results"), "merged/chrome/gpu/time.tsv")
        self.assertEqual([[round(float(row[f"{part}_s"]) * 1e6) for part in ("span", "idle", "compute", "communication")]
                          + [round(float(row["overlap"]), 4)] for row in table],
                         [[1222847, 675191, 210320, 396199, 0.1495], [1231186, 651136, 271973, 379053, 0.1993]])

    def test_a_kernel_belongs_to_the_step_that_launched_it(self):
        job = TracedJob(random.Random(1), 2, 1, 2, faults=[Fault(3, "attention", FIRST_STEP + 2, 9000)])
        job.synchronises = False  # so the CPU is steps ahead
        job.write(self.results)
        calls = {dict(self.rows(f"step={FIRST_STEP + n}/gpu/kernels.tsv", "kernel", "calls"))["gemm_128x64"]
                 for n in range(job.steps)}
        self.assertEqual(calls, {str(sum(1 + op.overlaps for rank in job.job.ranks for op in rank.program) // job.steps)})
        named = [row for row in self.rows("steps/steps.tsv", "step", "rank", "function") if row[2]]
        self.assertEqual(named, [(str(FIRST_STEP + n), "3", "attention") for n in (2, 3)])

    def test_a_batch_of_messages_and_launches_from_autograd_s_thread(self):
        for rank, length in enumerate((STEP, 5 * STEP)):
            def describe(ts, name, key, rank=rank):
                return complete("record_param_comms", ts, 2, tid=2, cat="cpu_op", args={"Collective name": name, key: 1 - rank})

            def launch(ts, correlation):
                return complete("cudaLaunchKernel", ts, 1, tid=2, cat="cuda_runtime", args={"correlation": correlation})

            def kernel(name, ts, dur, stream, correlation):
                return complete(name, ts, dur, 0, stream, cat="kernel", args={"correlation": correlation})

            self.write(f"rank{rank}.json", [
                annotation("ProfilerStep#1", 0, 100), annotation("backward", 1, 90),
                complete("MmBackward0", 5, 10, tid=2, cat="cpu_op"), launch(6, 1), kernel("gemm", 10, length, 7, 1),
                describe(20, "send", "Dst Rank"), describe(25, "recv", "Src Rank"),
                annotation("nccl:coalesced", 30, 5, tid=2), launch(31, 2),
                kernel("ncclDevKernel_SendRecv", 11 + length, 5 * STEP + 9 - length, 20, 2)])
        self.assertEqual(self.rows("efficiency/causes.tsv", "worker", "call_path")[0],
                         ("1t0", "ProfilerStep;backward;MmBackward0;gemm"))
        self.assertEqual(self.findings(), [("straggler", "1", "backward", "1")])

    def test_a_delay_before_overlapped_buckets_is_not_charged_to_the_last(self):
        for extra in 3000, 30000:  # less and more than the 12 ms in which the buckets are computed
            job = TracedJob(random.Random(extra), 1, 1, 4, faults=[Fault(2, "load_batch", FIRST_STEP + 1, extra)])
            job.use_buckets(12)
            job.transfer = 0.6 * job.kernel  # a delay exposes this, which the computing would have hidden
            job.write(self.results)
            self.assertEqual(self.findings()[:1], [("straggler", "2", "load_batch", str(FIRST_STEP + 1))])
            lost = float(self.table(self.results, "merged/diagnosis/findings.tsv")[0]["lost_s"])
            self.assertAlmostEqual(lost * 1e6 / (job.steps - 1) / extra, 1, delta=0.25)

    def test_simulated_jobs(self):
        shapes = [(1, 1, 4), (2, 1, 2), (2, 2, 2), (1, 2, 3), (2, 2, 1), (4, 1, 2)]
        for seed in range(12):
            rng = random.Random(seed)
            tensor, pipeline, data = shapes[seed % len(shapes)]
            fault = Fault(rng.randrange(tensor * pipeline * data), rng.choice([*FUNCTIONS, "load_batch"]),
                          FIRST_STEP + rng.randrange(1, 3), 30000)
            healthy = seed % 5 == 4
            job = TracedJob(rng, tensor, pipeline, data, faults=[] if healthy else [fault], skew=rng.choice([0, 10**6]))
            job.synchronises = fault.function == "load_batch" or rng.random() < 0.5
            folder = self.results / str(seed)
            folder.mkdir()
            job.write(folder)
            with self.subTest(seed=seed, fault=fault):
                self.assertEqual([found for found in self.findings(folder) if found[0] == "straggler"],
                                 [] if healthy else [("straggler", str(fault.rank), fault.function, str(fault.step))])


if __name__ == "__main__":
    unittest.main()
