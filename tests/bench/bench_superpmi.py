"""Merging SuperPMI's lists, against sort -n."""

import os
import random
import subprocess

from harness import Bench, agree, run, speedup

WORKERS = 64
NUMBERS = 5_000_000


def main(bench: Bench) -> None:
    results = bench.scratch / "results"
    results.mkdir()
    generator = random.Random(1)
    lists = [results / f"ParallelSuperPMI-1-{worker}.mcl" for worker in range(WORKERS)]
    for worker, path in enumerate(lists):
        # Half of the contexts in each worker's stride fail.
        stride = range(worker + 1, 2 * NUMBERS + 1, WORKERS)
        contexts = sorted(generator.sample(stride, NUMBERS // WORKERS))
        path.write_bytes(b"".join(b"%d\r\n" % context for context in contexts))

    ours = bench.rankfs("cat", results, "merged/superpmi/1/fail.mcl")
    peer = ["sort", "-n", *map(str, lists)]
    agree("fail.mcl and sort -n", subprocess.check_output(ours) ==
          subprocess.check_output(peer, env={**os.environ, "LC_ALL": "C"}))
    times = bench.race({"ours": lambda: run(ours), "sort": lambda: run(peer)}, bench.empty_cache)
    speedup(f"fail.mcl from {WORKERS} lists, {NUMBERS:,} numbers, against sort -n", times["ours"],
            times["sort"], 5)
