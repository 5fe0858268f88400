"""2 GB of PyTorch traces over 8 ranks, against a Python script that loads, joins and dumps them."""

import os
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, Bench, Command, agree, figure, peak_memory, run, speedup, verdict

RANKS = 8
TOTAL_BYTES = int(os.environ.get("RANKFS_CHROME_BYTES", 2 * 10**9))
BUDGET = 512 << 20
MERGED = "merged/chrome/trace/trace.json"

# As fast as such a script gets with the standard library: no garbage collection, the encoder in C
# (which json.dump does not use), and no time spent on freeing. It takes about 12 GB.
SCRIPT = """
import gc, json, os, sys
gc.disable()
events = []
for path in sys.argv[1:]:
    with open(path) as file:
        trace = json.load(file)
    rank = trace["distributedInfo"]["rank"]
    for event in trace["traceEvents"]:
        event["pid"] += rank << 24
        if "id" in event:
            event["id"] += rank << 40
    events += trace["traceEvents"]
sys.stdout.write(json.dumps({"traceEvents": events}, separators=(",", ":")))
sys.stdout.flush()
os._exit(0)
"""


def count(path: Path, *needles: bytes) -> list[int]:
    """How often each occurs. None has a comma, so a chunk can end at one."""
    counts, rest = [0] * len(needles), b""
    with open(path, "rb") as file:
        while chunk := file.read(1 << 24):
            text, _, rest = (rest + chunk).rpartition(b",")
            counts = [before + text.count(needle) for before, needle in zip(counts, needles)]
    return [before + rest.count(needle) for before, needle in zip(counts, needles)]


def make_trace(path: Path, rank: int) -> None:
    with open(path, "wb") as file:
        subprocess.run([BUILD / "make_chrome", str(rank), str(TOTAL_BYTES // RANKS)],
                       stdout=file, check=True)


def add_a_trace(bench: Bench, results: Path) -> None:
    """Times the size of the merged file, which is all that need not be done again for each read."""
    alone = bench.scratch / "alone"
    alone.mkdir()
    ninth = alone / f"node.{RANKS}.pt.trace.json"
    make_trace(ninth, RANKS)

    def size_of(folder: Path) -> float:
        start = time.perf_counter()
        run(bench.rankfs("ls", "-l", folder, MERGED))
        return time.perf_counter() - start

    def add() -> float:
        size_of(results)
        os.link(ninth, results / ninth.name)
        taken = size_of(results)
        (results / ninth.name).unlink()
        return taken

    times = bench.race({"alone": lambda: size_of(alone), "added": add}, bench.empty_cache)
    ratio = times["added"] / times["alone"]
    verdict("chrome: a ninth trace, against that trace alone", f"{times['added']:.3f} s, {ratio:.2f}x",
            "at most 2x", ratio <= 2)
    ninth.unlink()


def main(bench: Bench) -> None:
    results = bench.scratch / "chrome"
    results.mkdir()
    inputs = [results / f"node.{rank}.pt.trace.json" for rank in range(RANKS)]
    for rank, path in enumerate(inputs):
        make_trace(path, rank)
    figure("chrome: input", f"{sum(path.stat().st_size for path in inputs) / 1e9:.2f} GB")

    ours, theirs = bench.scratch / "ours.json", bench.scratch / "theirs.json"
    commands: dict[Path, Command] = {ours: bench.rankfs("cat", results, MERGED),
                                     theirs: [sys.executable, "-c", SCRIPT, *inputs]}

    def write(path: Path) -> None:
        with open(path, "wb") as out:
            subprocess.run(commands[path], stdout=out, check=True)

    # One round, since the script alone takes a minute.
    times = Bench(bench.scratch, 1).race(
        {"ours": lambda: write(ours), "theirs": lambda: write(theirs)}, bench.empty_cache)
    common = (b'"ph":"s"', b'"ph":"f"', b'"External id"')
    agree("slices, flows and args",
          count(ours, b'"ph":"B"', *common) == count(theirs, b'"ph":"X"', *common))
    speedup("chrome: trace.json from an empty cache, against Python", times["ours"],
            times["theirs"], 18)

    bench.empty_cache()
    peak = peak_memory(commands[ours])
    verdict("chrome: peak memory", f"{peak >> 20} MiB", f"{BUDGET >> 20} MiB", peak <= BUDGET)
    add_a_trace(bench, results)
    for path in (ours, theirs, *inputs):
        path.unlink()
