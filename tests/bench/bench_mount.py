"""The files of RESULTS themselves through a mount, beside the bare disk."""

import filecmp
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Bench, agree, figure, run, verdict

MIB = 1 << 20
LARGE = int(os.environ.get("RANKFS_BENCH_MIB", "1024")) * MIB
APPENDS = 50_000
LINE = b"2025-03-04T09:15:00.000000 step 123456: loss 0.123456, 1234.5 samples a second\n"


def write(path: Path, chunk: bytes, count: int, sync: bool) -> float:
    path.unlink(missing_ok=True)
    start = time.perf_counter()
    with open(path, "ab", buffering=0) as file:
        for _ in range(count):
            file.write(chunk)
        if sync:
            os.fsync(file.fileno())
    taken = time.perf_counter() - start
    agree(str(path), path.stat().st_size == count * len(chunk))
    return taken


def beside_bare(bench: Bench, results: Path, options: str, work: Callable[[Path], object]) -> tuple[float, float]:
    """The times through a mount, and bare. Each turn has a new mount, and so an empty page cache."""
    def mounted() -> float:
        with bench.mount(results, "-o", options) as mount:
            start = time.perf_counter()
            own = work(mount)
            return own if isinstance(own, float) else time.perf_counter() - start

    times = bench.race({"mounted": mounted, "bare": partial(work, results)}, before=os.sync)
    return times["mounted"], times["bare"]


def writing(bench: Bench, results: Path) -> None:
    ours, bare = beside_bare(bench, results, "writable", lambda top: write(top / "text", LINE, APPENDS, False))
    figure(f"an append of {len(LINE)} bytes",
           f"{ours / APPENDS * 1e6:.1f} us, {ours / bare:.1f}x the bare time")
    chunk = os.urandom(MIB)
    ours, bare = beside_bare(bench, results, "writable", lambda top: write(top / "binary", chunk, LARGE // MIB, True))
    verdict(f"{LARGE // MIB} MiB in writes of 1 MiB, with fsync",
            f"{LARGE / MIB / ours:.0f} MiB/s, {bare / ours:.0%} of the bare speed", "50%", bare / ours >= 0.5)


def reading(bench: Bench, results: Path) -> None:
    write(results / "text", LINE * (MIB // len(LINE)), LARGE // MIB, True)
    cases = [("binary", "ro", "a read-only mount"), ("text", "ro", "a read-only mount")]
    if os.geteuid() == 0:  # only root has backing files, and not with these options
        cases += [(name, "writable,allow_other", "a mount like a user's") for name in ("binary", "text")]
    for name, options, what in cases:
        ours, bare = beside_bare(bench, results, options, partial(cat, name))
        verdict(f"cat of {LARGE // MIB} MiB of {name} through {what}",
                f"{ours:.3f} s, {ours / bare:.1f}x the bare time", "at most 3x", ours / bare <= 3)
        with bench.mount(results, "-o", options) as mount:
            agree(name, filecmp.cmp(mount / name, results / name, shallow=False))


def cat(name: str, top: Path) -> None:
    run(["cat", top / name])


def main(bench: Bench) -> None:
    results = bench.scratch / "results"
    results.mkdir()
    writing(bench, results)
    reading(bench, results)
