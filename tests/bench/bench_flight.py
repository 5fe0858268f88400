"""The diagnosis of flight recorder dumps: time and memory as they grow, and against torchfrtrace.

RANKFS_BENCH_RANKS sets the size of the largest job. TORCHFRTRACE names that program, if it is not
on the PATH.
"""

import os
import pickle
import shutil
import struct
import subprocess
from pathlib import Path

from harness import Bench, Command, agree, figure, peak_memory, run, verdict

RANKS = int(os.environ.get("RANKFS_BENCH_RANKS", "4096"))
PEER_RANKS = 32
ENTRIES = 2000
TENSOR = 8  # ranks in a tensor group; the data groups run across those
CULPRIT = 11
MEMORY = 64 << 20
SUMMARY = "merged/flight/summary.txt"
FRAMES = [{"name": f"function_{depth}", "filename": f"/job/model_{depth}.py", "line": depth} for depth in range(12)]


def make_entries(count: int, unfinished: int) -> bytes:
    """A dump's beginning, in which TTTTT and DDDDD stand for the names of the rank's groups."""
    entries = []
    numbers = [10_000, 10_000]
    groups = [("TTTTT", "TENSOR"), ("DDDDD", "DATA")]
    for record in range(count):
        group = int(record % 4 == 3)
        numbers[group] += 1
        done = record < count - unfinished
        entries.append({
            "frames": list(FRAMES), "record_id": 20_000 + record, "pg_id": 1 + group, "process_group": groups[group],
            "thread_name": "python", "thread_id": "140000000000000", "collective_seq_id": numbers[group],
            "p2p_seq_id": 0, "op_id": numbers[group], "profiling_name": "nccl:all_reduce",
            "time_created_ns": 1_800_000_000 * 10**9 + record * 10**6,
            "input_sizes": [[4096, 1 + record % 24]], "input_dtypes": ["BFloat16"],
            "output_sizes": [[4096, 1 + record % 24]], "output_dtypes": ["BFloat16"],
            "state": "completed" if done else "scheduled", "time_discovered_started_ns": None,
            "time_discovered_completed_ns": None, "retired": done, "timeout_ms": 600_000, "is_p2p": False})
    return pickle.dumps({"version": "2.10", "pg_status": {}, "entries": entries}, 2)[:-1]


def pickled(value: object) -> bytes:
    """Texts and dictionaries of them, with no use of the memo."""
    if isinstance(value, dict):
        return b"}(" + b"".join(pickled(key) + pickled(item) for key, item in value.items()) + b"u"
    text = str(value).encode()
    return b"X" + struct.pack("<I", len(text)) + text


def make(bench: Bench, ranks: int) -> Path:
    """The culprit stops before a tensor collective. Its group waits there, and all others further on."""
    results = bench.scratch / f"flight-{ranks}"
    results.mkdir()
    stopped, beside, further = make_entries(ENTRIES - 2, 0), make_entries(ENTRIES, 2), make_entries(ENTRIES, 1)
    for rank in range(ranks):
        first = rank - rank % TENSOR
        tensor, data = str(20_000 + rank // TENSOR), str(10_000 + rank % TENSOR)
        groups = [("0", "default_pg", range(ranks)), (tensor, "TENSOR", range(first, first + TENSOR)),
                  (data, "DATA", range(rank % TENSOR, ranks, TENSOR))]
        config = {name: {"name": name, "desc": about, "ranks": list(members)} for name, about, members in groups}
        start = stopped if rank == CULPRIT else beside if first == CULPRIT - CULPRIT % TENSOR else further
        start = start.replace(b"TTTTT", tensor.encode()).replace(b"DDDDD", data.encode())
        (results / f"trace_{rank}").write_bytes(start + pickled("pg_config") + pickled(config) + b"s.")
    return results


def diagnose(bench: Bench, results: Path) -> Command:
    ours = bench.rankfs("cat", results, SUMMARY, "-o", f"memory={MEMORY >> 20}M")
    command: Command = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", *ours]
    agree("the culprit and the one planted",
          subprocess.check_output(command).startswith(f"Rank {CULPRIT} never entered".encode()))
    return command


def time_of(bench: Bench, command: Command) -> float:
    return bench.race({"only": lambda: run(command)}, bench.empty_cache)["only"]


def main(bench: Bench) -> None:
    per_byte = []
    for ranks in RANKS // 4, RANKS:
        results = make(bench, ranks)
        size = sum(path.stat().st_size for path in results.iterdir())
        command = diagnose(bench, results)
        seconds = time_of(bench, command)
        per_byte.append(seconds / size)
        figure(f"summary.txt, {ranks:,} dumps of {ENTRIES:,} entries, {size >> 20:,} MiB", f"{seconds:.3f} s")
        bench.empty_cache()
        peak = peak_memory(command)
        verdict("  peak memory, with 256 descriptors", f"{peak >> 20} MiB", f"memory={MEMORY >> 20}M", peak <= MEMORY)
        shutil.rmtree(results)
    figure("time for each byte, of the larger job against the smaller", f"{per_byte[1] / per_byte[0]:.2f}x")

    results = make(bench, PEER_RANKS)
    ours = time_of(bench, diagnose(bench, results))
    what = f"summary.txt, {PEER_RANKS} dumps, against torchfrtrace"
    peer = shutil.which(os.environ.get("TORCHFRTRACE", "torchfrtrace"))
    if peer:
        theirs, start = time_of(bench, [peer, "--prefix", "trace_", results]), time_of(bench, [peer, "--help"])
        figure(what, f"{ours:.3f} s and {theirs:.1f} s, of which {start:.1f} s are its start")
    else:
        figure(what, f"{ours:.3f} s  (no peer)")
