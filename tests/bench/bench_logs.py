"""all.log against sort -m and lnav, from an empty cache."""

import shutil
import subprocess
from pathlib import Path

from harness import BUILD, Bench, Command, agree, figure, peak_memory, run, speedup, verdict

RANKS = 16
LINES = 10_000_000
FOLDER = "merged/logs/train.N.log"


def make(bench: Bench, lines: int) -> tuple[Path, list[Path]]:
    results = bench.scratch / f"logs-{lines}"
    results.mkdir()
    run([BUILD / "make_logs", results, str(RANKS), str(lines)])
    return results, sorted(results.iterdir())


def checksum(command: Command, then: str = "cat") -> bytes:
    script = f'set -o pipefail; export LC_ALL=C; "$@" | {then} | cksum'
    return subprocess.check_output(["bash", "-c", script, "bash", *command])


def main(bench: Bench) -> None:
    without_ranks = "cut -d' ' -f2-"
    results, files = make(bench, LINES)
    ours = bench.rankfs("cat", results, f"{FOLDER}/all.log")
    sort: Command = ["sort", "-m", *files]
    agree("all.log and sort -m", checksum(ours, without_ranks) == checksum(sort))
    best = bench.race({"ours": lambda: run(ours), "sort": lambda: run(sort)}, bench.empty_cache)
    speedup(f"all.log, {RANKS} ranks, {LINES:,} lines, against sort -m",
            best["ours"], best["sort"], 5)
    shutil.rmtree(results)

    results, files = make(bench, LINES // 5)
    fifth = bench.rankfs("cat", results, f"{FOLDER}/all.log")
    works = {"ours": lambda: run(fifth)}
    if shutil.which("lnav"):
        lnav: Command = ["env", f"HOME={bench.scratch}", "TZ=UTC", "lnav", "-n", *files]
        # lnav orders by whole milliseconds, so within one its lines are put in order first.
        agree("all.log and lnav -n", checksum(fifth, without_ranks) == checksum(lnav, "sort"))
        works["lnav"] = lambda: run(lnav)
    best = bench.race(works, bench.empty_cache)
    speedup(f"all.log, {LINES // 5:,} lines, against lnav -n", best["ours"], best.get("lnav"), 30)

    grouped = bench.rankfs("cat", results, f"{FOLDER}/grouped.log")
    errors = bench.rankfs("cat", results, f"{FOLDER}/errors.log")
    why = bench.rankfs("why", results)
    best = bench.race({"all.log": lambda: run(fifth), "grouped.log": lambda: run(grouped),
                       "errors.log": lambda: run(errors), "why": lambda: run(why)}, bench.empty_cache)
    for name in ("errors.log", "why"):
        figure(f"{name}, {LINES // 5:,} lines that all differ", f"{best[name]:.3f} s")
    ratio = best["grouped.log"] / best["all.log"]
    verdict("grouped.log of those, against all.log", f"{best['grouped.log']:.3f} s, {ratio:.1f}x",
            "at most 6x", ratio <= 6)
    bench.empty_cache()
    figure("grouped.log, peak memory", f"{peak_memory(grouped) >> 20} MiB")
    shutil.rmtree(results)
