"""efficiency/ of a TAU trace, against the time that tau_merge needs only to merge it."""

import itertools
import shutil
from pathlib import Path

from harness import BUILD, Bench, Command, Work, agree, figure, run, speedup, tau_tool, verdict

RANKS = 16
EVENTS = 12_000_000
RUNTIME_MS = EVENTS // RANKS // 99  # a step has 99 records, and takes 1 ms
FOLDER = "merged/tau/efficiency"
FILES = ("pop.txt", "pop.tsv", "causes.tsv", "collectives.tsv",
         "critical-path.tsv", "critical-functions.tsv", "waits.tsv")


def make_run(bench: Bench, events: int) -> Path:
    results = bench.scratch / f"run-{events}"
    results.mkdir()
    run([BUILD / "make_tau_run", results, str(RANKS), str(events)])
    return results


def read_all(bench: Bench, results: Path) -> Command:
    return bench.rankfs("cat", results, *(f"{FOLDER}/{name}" for name in FILES))


def peak_mib(bench: Bench, command: Command) -> float:
    """Through GNU time: a direct child's peak includes this interpreter's, which is larger."""
    report = bench.scratch / "peak"
    run(["time", "-f", "%M", "-o", report, *command])
    return int(report.read_text()) / 1024


def check(bench: Bench, results: Path) -> None:
    """An unknown path would be less work, and so no fair race."""
    copy = bench.scratch / "efficiency"
    run(bench.rankfs("export", results, FOLDER, copy))
    metrics, functions = ([line.split("\t") for line in (copy / name).read_text().splitlines()[1:]]
                          for name in ("pop.tsv", "critical-functions.tsv"))
    shutil.rmtree(copy)
    path = next(value for metric, value, _ in metrics if metric == "critical_path_s")
    agree("the critical path and the sum of its functions",
          bool(path) and abs(float(path) - sum(float(row[1]) for row in functions)) < 1e-6)


def race_window(bench: Bench, results: Path) -> None:
    """Each turn has another window, since the cache would keep a file that was read before."""
    bench.empty_cache()
    run(read_all(bench, results))
    turns = itertools.count(1)

    def read(start_ms: int, end_ms: int) -> None:
        window = f"time={start_ms * 1000 + next(turns)}us..{end_ms}ms"
        run(bench.rankfs("cat", results, *(f"merged/tau/{window}/efficiency/{name}" for name in FILES)))

    middle = RUNTIME_MS // 2
    times = bench.race({"whole": lambda: read(0, 2 * RUNTIME_MS),
                        "part": lambda: read(middle, middle + RUNTIME_MS // 1000)})
    share = times["part"] / times["whole"]
    verdict("a thousandth of the run, kept cache, against all of it",
            f"{times['part']:.3f} s, {share:.1%}", "10% at most", share <= 0.1)


def main(bench: Bench) -> None:
    small, large = make_run(bench, EVENTS // 10), make_run(bench, EVENTS)
    check(bench, large)
    works: dict[str, Work] = {"small": lambda: run(read_all(bench, small)),
                              "large": lambda: run(read_all(bench, large))}
    if tau_merge := tau_tool("tau_merge"):
        merge: Command = [tau_merge, "-m", bench.scratch / "tau.edf", "-e",
                          *sorted(large.glob("events.*.edf")), *sorted(large.glob("tautrace.*")),
                          bench.scratch / "tau.trc"]
        works["tau_merge"] = lambda: run(merge)

    def forget() -> None:
        bench.empty_cache()
        for name in "tau.trc", "tau.edf":
            (bench.scratch / name).unlink(missing_ok=True)

    times = bench.race(works, before=forget)
    speedup("efficiency/ of 12 M events, empty cache, against tau_merge", times["large"],
            times.get("tau_merge"), 1)
    growth = times["large"] / times["small"]
    verdict("time for ten times the events", f"{growth:.1f}x", "12x at most", growth <= 12)
    race_window(bench, large)

    peaks = []
    for results in small, large:
        bench.empty_cache()
        peaks.append(peak_mib(bench, read_all(bench, results)))
    figure("peak memory for 1.2 M and 12 M events", f"{peaks[0]:.1f} and {peaks[1]:.1f} MiB")
    verdict("memory for ten times the events", f"{peaks[1] / peaks[0]:.2f}x",
            "the same, within a tenth", peaks[1] <= 1.1 * peaks[0])
