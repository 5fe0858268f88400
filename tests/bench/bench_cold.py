"""rankfs cat with an empty cache and with the inputs evicted from the page cache.

RANKFS_BENCH_BYTES sets the size of each run; it is 10 GB otherwise.
"""

import os
import shutil
import subprocess
import time
from pathlib import Path

from harness import BUILD, Bench, agree, figure, run, verdict

RANKS = 16
SIZE = int(os.environ.get("RANKFS_BENCH_BYTES", 10_000_000_000))


def evict(bench: Bench, results: Path) -> None:
    bench.empty_cache()  # it also writes out the inputs, since only clean pages can be dropped
    for path in results.iterdir():
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def bytes_read() -> tuple[int, int]:
    """What this process and its finished children have asked for, and have had from storage."""
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["rchar"]), int(counts["read_bytes"])


def first_byte(bench: Bench, results: Path, path: str) -> float:
    start = time.perf_counter()
    with subprocess.Popen(bench.rankfs("cat", results, path), stdout=subprocess.PIPE) as process:
        assert process.stdout
        got = os.read(process.stdout.fileno(), 1)
        taken = time.perf_counter() - start
        process.terminate()
    agree(f"the first byte of {path}", len(got) == 1)
    return taken


def measure(bench: Bench, results: Path, path: str) -> None:
    size = sum(file.stat().st_size for file in results.iterdir())
    print(f"{Path(path).name}, {RANKS} ranks, {size / 1e9:.1f} GB")
    taken = bench.race({"": lambda: first_byte(bench, results, path)},
                       lambda: evict(bench, results))[""]
    verdict("  the first byte", f"{taken * 1000:.0f} ms", "200 ms", taken <= 0.2)

    evict(bench, results)
    before, start = bytes_read(), time.perf_counter()
    run(bench.rankfs("cat", results, path))
    taken = time.perf_counter() - start
    asked, fetched = (after - earlier for after, earlier in zip(bytes_read(), before))
    verdict("  bytes read, against the inputs' size", f"{asked / size:.3f}", "at most 1.05",
            asked <= 1.05 * size)
    figure("  those that came from storage", f"{fetched / size:.3f}")
    figure("  the whole file", f"{taken:.2f} s")

    evict(bench, results)
    start = time.perf_counter()
    run(["cat", *sorted(results.iterdir())])
    figure("  cat of the inputs (the limit)", f"{time.perf_counter() - start:.2f} s")


def main(bench: Bench) -> None:
    results = bench.scratch / "cold"
    for maker, record_size, path in (("make_tau_run", 24, "merged/tau/tau.trc"),
                                     ("make_logs", 80, "merged/logs/train.N.log/all.log")):
        results.mkdir()
        run([BUILD / maker, results, str(RANKS), str(SIZE // record_size)])
        measure(bench, results, path)
        shutil.rmtree(results)
