"""A summary of 4,096 TAU profiles from an empty cache, against `pprof -s`."""

import random
import re
import subprocess
from pathlib import Path

from harness import Bench, Work, agree, figure, peak_memory, run, speedup, tau_tool

RANKS = 4096
FOLDER = "merged/tau/profile/TIME"


def write_profiles(results: Path, timer_count: int) -> None:
    """Files shaped like TAU's own: 6 KB of metadata, the timers, and three user events."""
    chance = random.Random(timer_count)
    settings = "".join(f"<attribute><name>TAU_SETTING_{index}</name><value>off</value></attribute>"
                       for index in range(85))
    names = [f"MPI_Call_{index}()  " if index % 2 else f"kernel_{index}" for index in range(timer_count - 1)]
    results.mkdir()
    for rank in range(RANKS):
        values = [chance.randrange(1, 500000) for _ in names]
        process = {"Starting Timestamp": 1700000000000000 + rank, "pid": 1000 + rank,
                   "Ending Timestamp": 1700000009000000 + rank}
        metadata = settings + "".join(f"<attribute><name>{key}</name><value>{value}</value></attribute>"
                                      for key, value in process.items())
        lines = [f"{timer_count} templated_functions_MULTI_TIME",
                 f"# Name Calls Subrs Excl Incl ProfileCalls # <metadata>{metadata}</metadata>",
                 f'".TAU application" 1 {50 * len(names)} 400 {400 + sum(values)} 0 GROUP="TAU_UTILITY" ',
                 *(f'"{name}" 50 0 {value} {value} 0 GROUP="TAU_USER" ' for name, value in zip(names, values)),
                 "0 aggregates", "3 userevents", "# eventname numevents max min mean sumsqr",
                 *(f'"Message size {index}" 50 8 8 8 3200' for index in range(3))]
        (results / f"profile.{rank}.0.0").write_text("\n".join(lines) + "\n")


def same_totals(bench: Bench, pprof: Path, results: Path) -> bool:
    dump = subprocess.check_output([pprof, "-s", "-d"], cwd=results, text=True)
    theirs = {name.strip(): float(value) for name, value in re.findall(r'^t \d+ "(.*)" excl (\S+)', dump, re.M)}
    table = subprocess.check_output(bench.rankfs("cat", results, f"{FOLDER}/functions.tsv"), text=True)
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    return bool(rows) and theirs == {row[0]: float(row[2]) for row in rows}


def measure(bench: Bench, timer_count: int) -> None:
    results = bench.scratch / f"timers-{timer_count}"
    write_profiles(results, timer_count)
    summary = bench.rankfs("cat", results, f"{FOLDER}/summary.txt")
    files = sorted(path.name for path in results.iterdir())
    works: dict[str, Work] = {"rankfs": lambda: run(summary), "cat": lambda: run(["cat", *files], cwd=results)}
    if pprof := tau_tool("pprof"):
        agree("exclusive totals", same_totals(bench, pprof, results))
        peer = [pprof, "-s"]
        works["pprof"] = lambda: run(list(map(str, peer)), cwd=results)
    best = bench.race(works, before=bench.empty_cache)
    speedup(f"summary of {RANKS:,} profiles of {timer_count} timers, against pprof -s", best["rankfs"],
            best.get("pprof"), 2)
    figure("  cat of the same files", f"{best['cat']:.3f} s")
    figure("  peak memory", f"{peak_memory(summary) / 2**20:.0f} MiB")


def main(bench: Bench) -> None:
    for timer_count in (15, 150):
        measure(bench, timer_count)
