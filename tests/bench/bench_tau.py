"""tau.trc and trace/ beside TAU's own tools, which the variable TAU_BIN points to."""

import filecmp
import os
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Optional

from harness import BUILD, Bench, Work, agree, figure, run, speedup, tau_tool, verdict

TRC = "merged/tau/tau.trc"
EVENTS = 12_000_000


def make_run(bench: Bench, ranks: int, events: int) -> Path:
    results = bench.scratch / f"run-{ranks}-{events}"
    run([BUILD / "make_tau_run", results, str(ranks), str(events)])
    os.sync()
    return results


def link_inputs(bench: Bench, results: Path) -> Path:
    """TAU's tools write beside their inputs, so they get a folder of their own."""
    folder = bench.scratch / "peer"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for path in results.iterdir():
        os.link(path, folder / path.name)
    return folder


def peer_works(folder: Path) -> dict[str, Work]:
    """Each writes tau.trc, and reads it once."""
    merge, treemerge = tau_tool("tau_merge"), tau_tool("tau_treemerge.pl")
    if not merge or not treemerge:
        return {}
    traces = sorted(path.name for path in folder.glob("tautrace.*"))
    search_path = f"PATH={merge.parent}:{os.environ['PATH']}"

    def timed(*command: str) -> float:
        for name in ("tau.trc", "tau.edf"):
            (folder / name).unlink(missing_ok=True)
        start = time.perf_counter()
        run(["env", search_path, *command], cwd=folder)
        run(["cat", folder / "tau.trc"])
        return time.perf_counter() - start

    # The flat merge comes last, since its bytes are the ones that we promise.
    return {"tau_treemerge.pl": lambda: timed(str(treemerge)),
            "tau_merge": lambda: timed("prlimit", "--nofile=4096", str(merge), *traces, "tau.trc")}


def through_mount(bench: Bench, results: Path, *options: str) -> float:
    start = time.perf_counter()
    with bench.mount(results, *options) as mount:
        run(["cat", mount / TRC])
        return time.perf_counter() - start


def merging(bench: Bench, results: Path, targets: dict[str, float]) -> Optional[float]:
    """Prints the rows for one run, and returns the peer's time."""
    folder = link_inputs(bench, results)
    peers = peer_works(folder)
    ours: dict[str, Work] = {
        "rankfs cat": lambda: run(bench.rankfs("cat", results, TRC)),
        "cat through the mount": lambda: through_mount(bench, results),
        "the same with direct_io": lambda: through_mount(bench, results, "-o", "direct_io")}
    works: dict[str, Work] = {
        **peers, **{name: ours[name] for name in targets},
        "cat": lambda: run(["cat", *sorted(results.glob("*.trc"))])}
    times = bench.race(works, before=bench.empty_cache)
    for name in peers:
        figure(f"  {name}, and one read of its output", f"{times[name]:.3f} s")
    figure("  cat of the inputs (the limit)", f"{times['cat']:.3f} s")
    peer = min((times[name] for name in peers), default=None)
    for name, target in targets.items():
        speedup(f"  {name}, from an empty cache", times[name], peer, target)

    bench.empty_cache()
    with bench.mount(results) as mount:
        run(bench.rankfs("export", results, TRC, bench.scratch / "exported"))
        agree("the mount and export", filecmp.cmp(mount / TRC, bench.scratch / "exported", False))
        for name in ("tau.trc", "tau.edf") if peers else ():
            agree(name, filecmp.cmp(mount / "merged/tau" / name, folder / name, shallow=False))
    share = (sum(path.stat().st_size for path in bench.cache.iterdir())
             / sum(path.stat().st_size for path in results.iterdir()))
    verdict("  the cache against the input", f"{share:.2%}", "under 1%", share < 0.01)
    return peer


def converting(bench: Bench, results: Path) -> None:
    """The peers start from the tau.trc that `merging` left, and their merge is not counted."""
    folder = bench.scratch / "peer"
    convert, to_json = tau_tool("tau_convert"), tau_tool("tau_trace2json")
    works: dict[str, Work] = {
        name: partial(run, bench.rankfs("cat", results, f"merged/tau/trace/{name}"))
        for name in ("events.tsv", "trace.json", "trace.pftrace")}
    if convert and to_json:
        works["tau_convert -dump"] = partial(
            run, [convert, "-dump", "tau.trc", "tau.edf", "dump.txt"], folder)
        works["tau_trace2json -chrome"] = partial(
            run, [to_json, "tau.trc", "tau.edf", "-chrome", "-o", "chrome.json"], folder)
    times = bench.race(works, before=bench.empty_cache)
    for name, peer, target in (("events.tsv", "tau_convert -dump", 20),
                               ("trace.json", "tau_trace2json -chrome", 28)):
        if peer in times:
            figure(f"  {peer}", f"{times[peer]:.3f} s")
        speedup(f"  rankfs cat {name}, from an empty cache", times[name], times.get(peer), target)
    figure("  rankfs cat trace.pftrace, from an empty cache", f"{times['trace.pftrace']:.3f} s")

    def count(pattern: str, *command: object) -> int:
        with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE) as source:
            return int(subprocess.check_output(["grep", "-cF", pattern], stdin=source.stdout))

    calls = count("\tsmooth\t", *bench.rankfs("cat", results, "merged/tau/trace/events.tsv"))
    agree("trace.json", calls == count(
        '"smooth"', *bench.rankfs("cat", results, "merged/tau/trace/trace.json")))
    for name in ("dump.txt", "chrome.json") if convert else ():
        agree(name, calls == count('"smooth ', "cat", folder / name))


def seeking(bench: Bench, small: Path, large: Path) -> None:
    def from_middle(results: Path) -> float:
        start = time.perf_counter()
        with bench.mount(results) as mount, open(mount / TRC, "rb", buffering=0) as file:
            got = os.pread(file.fileno(), 4096, os.fstat(file.fileno()).st_size // 2)
            agree("a read from the middle", len(got) == 4096)
            return time.perf_counter() - start

    def slice_of(results: Path, name: str) -> Work:
        # The run has 1,600 events a millisecond.
        at = 3000 if results == small else 30000
        return lambda: run(bench.rankfs(
            "cat", results, f"merged/tau/time={at}ms..{at + 6}.5ms/trace/{name}"))

    cases: dict[str, tuple[float, Work, Work]] = {
        "a new mount and 4 KiB from the middle": (
            0.05, lambda: from_middle(small), lambda: from_middle(large)),
        **{f"a slice of 10,000 events as {name}": (0.1, slice_of(small, name), slice_of(large, name))
           for name in ("events.tsv", "trace.pftrace")}}
    for results in (small, large):
        run(bench.rankfs("index", results))
    os.sync()
    for what, (limit, on_small, on_large) in cases.items():
        # These take milliseconds, so they get more turns.
        times = Bench(bench.scratch, 5 * bench.rounds).race({"small": on_small, "large": on_large})
        verdict(f"  {what}", f"{times['small'] * 1000:.1f} ms", f"{limit * 1000:g} ms",
                times["small"] <= limit)
        ratio = times["large"] / times["small"]
        verdict("    at ten times the events", f"{times['large'] * 1000:.1f} ms, {ratio:.2f}x",
                "at most 2x", ratio <= 2)


def main(bench: Bench) -> None:
    print("1,024 ranks, 8 M events")
    wide = make_run(bench, 1024, 8_000_000)
    merging(bench, wide, {"rankfs cat": 26, "cat through the mount": 18})
    shutil.rmtree(wide)

    print("16 ranks, 12 M events")
    small = make_run(bench, 16, EVENTS)
    merging(bench, small,
            {"rankfs cat": 15, "cat through the mount": 9, "the same with direct_io": 8})
    converting(bench, small)
    shutil.rmtree(bench.scratch / "peer")

    print("16 ranks, 12 M events, with a kept cache")
    seeking(bench, small, make_run(bench, 16, 10 * EVENTS))
