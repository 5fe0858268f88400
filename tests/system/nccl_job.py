"""Simulates a training job on NCCL with tensor, pipeline and data groups, and writes its dumps.

A rank's CPU enqueues operations, and runs ahead of its GPU. The GPU starts an operation once those
before it have finished, except that an asynchronous one holds up only its own communicator, and
everything from its `join` on. A collective finishes when all members have started it, and a send
when its receive has; only the root of a broadcast is done at once.
"""

import json
import os
import pickle
from dataclasses import dataclass, field
from typing import Optional

START_NS = 1_700_000_000 * 10**9
PACE_NS = 10**6
TIMEOUT_MS = 600_000
FRAMES = [{"name": "all_reduce", "filename": "/env/site-packages/torch/distributed/distributed_c10d.py", "line": 9},
          {"name": "train", "filename": "/job/train.py", "line": 40}]


@dataclass
class Group:
    name: str
    description: str
    ranks: list


@dataclass
class Operation:
    group: Group
    name: str
    size: int = 1024
    peer: Optional[int] = None
    overlaps: bool = False
    # Set by Job.number:
    join: int = 0
    key: tuple = ()
    numbers: tuple = ()  # collective_seq_id, p2p_seq_id


@dataclass
class Rank:
    groups: list
    program: list = field(default_factory=list)
    started: int = 0  # how many operations its GPU has started
    unfinished: set = field(default_factory=set)
    cpu_stop: Optional[int] = None  # it never enqueues this operation
    gpu_stop: Optional[int] = None  # it never starts this one
    blind_from: Optional[int] = None  # its GPU reports nothing from this one on


class Job:
    def __init__(self, rng, tensor, pipeline, data, steps=3):
        self.rng = rng
        self.overlaps, self.batches, self.timing = (rng.random() < 0.4 for _ in range(3))
        self.active_only, self.as_json = rng.random() < 0.3, rng.random() < 0.2
        self.ring = rng.choice([2000, 2000, 40])
        count = tensor * pipeline * data
        stage = tensor * data
        self.groups = [Group("0", "default_pg", list(range(count)))]
        tensors = self.split("TENSOR", lambda rank: rank // tensor)
        datas = self.split("DATA", lambda rank: (rank // stage, rank % tensor))
        pipes = self.split("PIPELINE", lambda rank: rank % stage)
        self.ranks = [Rank([self.groups[0], tensors[r], datas[r], pipes[r]]) for r in range(count)]
        for number, rank in enumerate(self.ranks):
            for _ in range(steps):
                rank.program += self.step(number, *rank.groups)
        self.arrivals = {}

    def split(self, description, colour):
        everyone = self.groups[0].ranks
        made = {}
        for rank in everyone:
            if colour(rank) not in made:
                made[colour(rank)] = Group(str(len(self.groups)), description, [])
                self.groups.append(made[colour(rank)])
            made[colour(rank)].ranks.append(rank)
        return [made[colour(rank)] for rank in everyone]

    def step(self, rank, world, tensor, data, pipe):
        stage = pipe.ranks.index(rank)
        before, after = pipe.ranks[:stage][-1:], pipe.ranks[stage + 1:][:1]
        program = [Operation(tensor, "broadcast")]
        for source, target in [(before, after)] * 2 + [(after, before)] * 2:
            program += [Operation(pipe, "recv", peer=peer) for peer in source]
            program += [Operation(tensor, "_all_gather_base"),
                        Operation(data, "all_to_all", self.rng.randrange(1, 5000)),
                        Operation(tensor, "all_reduce")]
            program += [Operation(pipe, "send", peer=peer, overlaps=self.overlaps) for peer in target]
        program += [Operation(data, "all_reduce", 1 << 20, overlaps=self.overlaps),
                    Operation(tensor, "all_reduce", 8), Operation(data, "all_reduce", 4096),
                    Operation(pipe, "all_reduce", 1), Operation(world, "all_reduce_barrier", 1)]
        return [operation for operation in program if len(operation.group.ranks) > 1]

    def number(self):
        """Gives each operation its numbers, once all changes to the programs have been made."""
        for me, rank in enumerate(self.ranks):
            counts = {}

            def bump(*what, counts=counts):
                counts[what] = counts.get(what, 0) + 1
                return (*what, counts[what])

            for op in rank.program:
                name = op.group.name
                if op.peer is None:
                    op.key = bump(name)
                else:
                    bump(name, "p2p")
                    op.key = bump(name, *((me, op.peer) if op.name == "send" else (op.peer, me)))
                op.numbers = counts.get((name,), 0), counts.get((name, "p2p"), 0)
            barrier = len(rank.program)
            for index, op in reversed(list(enumerate(rank.program))):
                barrier = index if op.group.name == "0" else barrier
                op.join = barrier if op.overlaps else index + 1

    def advance(self, me):
        """Starts the rank's next operation if it can, and says whether it did."""
        rank = self.ranks[me]
        index = rank.started
        if index in (len(rank.program), rank.cpu_stop, rank.gpu_stop):
            return False
        op = rank.program[index]
        for earlier in (rank.program[i] for i in rank.unfinished):
            if earlier.join <= index or (earlier.group, earlier.peer) == (op.group, op.peer):
                return False
        rank.started += 1
        if (op.name, op.group.ranks[0]) != ("broadcast", me):
            rank.unfinished.add(index)
        arrived = self.arrivals.setdefault(op.key, [])
        arrived.append((rank, index))
        calls = {(r.program[i].name, op.name == "all_to_all" or r.program[i].size) for r, i in arrived}
        if len(arrived) == 2 if op.peer is not None else len(arrived) == len(op.group.ranks) and len(calls) == 1:
            for member, at in arrived:
                member.unfinished.discard(at)
        return True

    def run(self, watch=lambda: None):
        self.number()
        order = list(range(len(self.ranks)))
        while True:
            self.rng.shuffle(order)
            if not sum(self.advance(me) for me in order):
                return
            watch()

    def state(self, rank, index):
        reports = rank.blind_from is None or index < rank.blind_from
        if not reports or index >= rank.started:
            return "scheduled"
        if index not in rank.unfinished:
            return "completed"
        return "started" if self.timing else "scheduled"

    def entries(self, me, index):
        rank = self.ranks[me]
        op = rank.program[index]
        state, name = self.state(rank, index), op.name
        if op.peer is not None:
            name += f" {op.group.ranks.index(me)}{'->' if name == 'send' else '<-'}{op.group.ranks.index(op.peer)}"
        entry = {"frames": FRAMES, "pg_id": rank.groups.index(op.group),
                 "process_group": (op.group.name, op.group.description), "collective_seq_id": op.numbers[0],
                 "p2p_seq_id": op.numbers[1], "op_id": sum(op.numbers), "profiling_name": f"nccl:{name}",
                 "time_created_ns": START_NS + index * PACE_NS, "input_sizes": [[op.size]],
                 "input_dtypes": ["BFloat16"], "state": state, "retired": state == "completed",
                 "timeout_ms": TIMEOUT_MS, "is_p2p": op.peer is not None}
        if op.peer is None or not self.batches:
            return [entry]
        return [{**entry, "state": "scheduled", "retired": False},
                {**entry, "profiling_name": "nccl:coalesced", "input_sizes": [], "input_dtypes": []}]

    def dump(self, me):
        rank = self.ranks[me]
        enqueued = min(rank.started + self.rng.randrange(1, 12), len(rank.program))
        if rank.cpu_stop is not None:
            enqueued = min(enqueued, rank.cpu_stop)
        entries = [entry for index in range(enqueued) for entry in self.entries(me, index)]
        config, status = {}, {}
        for number, entry in enumerate(entries):
            entry["record_id"] = number
            group = rank.groups[entry["pg_id"]]
            config[group.name] = {"name": group.name, "desc": group.description, "ranks": str(group.ranks)}
            counters = status.setdefault(str(entry["pg_id"]), {"last_completed_collective": -1})
            counters["last_enqueued_collective"] = entry["p2p_seq_id" if entry["is_p2p"] else "collective_seq_id"]
            if entry["retired"]:
                counters["last_completed_collective"] = counters["last_enqueued_collective"]
        kept = [entry for entry in entries[-self.ring:] if not (self.active_only and entry["retired"])]
        whole = {"version": "2.10", "pg_config": config, "pg_status": status, "entries": kept}
        return json.dumps(whole, sort_keys=True).encode() if self.as_json else pickle.dumps(whole, 2)

    def write(self, folder, me, waited_ns):
        """Writes the rank's dump, dated so long after its first unfinished operation."""
        rank = self.ranks[me]
        path = folder / f"nccl_trace_rank_{me}"
        path.write_bytes(self.dump(me))
        written = START_NS + min(rank.unfinished, default=rank.started) * PACE_NS + waited_ns
        os.utime(path, ns=(written, written))
