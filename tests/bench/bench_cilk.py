"""Loading, sorting and matching Cilk recordings of growing size."""

import functools
import random
import subprocess
from pathlib import Path

from harness import Bench, agree, run, verdict

WORKERS = 4
SIZES = (22_200, 222_000, 2_220_000)


def record(folder: Path, count: int) -> list[bytes]:
    """Writes rounds of a recursive program. Returns the first five columns of its steals.tsv."""
    generator = random.Random(count)
    logs: list[list[str]] = [[] for _ in range(3 * WORKERS - 1)]
    steals: list[list[bytes]] = [[] for _ in range(WORKERS)]
    logs[0].append(f"Workers 0 {WORKERS} 1\n")
    for serial in range(count // 3):
        bits = bin(serial % 16 + 1)[3:]
        pedigree = "_".join(["0", str(serial // 16), *bits])
        if serial < WORKERS - 1:  # as in a real run, all work starts on the main thread
            thief, victim = serial, WORKERS - 1
        else:
            thief, victim = generator.sample(range(WORKERS), 2)
        ender = victim if serial < WORKERS or generator.random() < 0.7 else thief
        logs[thief].append(f"Steal {pedigree} {victim} -1\n")
        line = len(logs[thief])
        logs[ender].append(f"Orphaned {pedigree} -1 -1\n")
        matched = len(logs[victim]) if ender == victim else ""
        logs[thief].append(f"Sync {pedigree}_13 -1 -1\n")
        steals[thief].append(f"{thief}\t{line}\t{pedigree}\t{victim}\t{matched}".encode())
    folder.mkdir()
    for worker, log in enumerate(logs):
        (folder / f"run{worker}.cilklog").write_text("".join(log))
    return [steal for own in steals for steal in own]


def main(bench: Bench) -> None:
    works = {}
    for count in SIZES:
        results = bench.scratch / str(count)
        right = record(results, count)
        command = bench.rankfs("cat", results, "merged/cilk/run/steals.tsv")
        table = subprocess.check_output(command).splitlines()[1:]
        agree("steals.tsv and the steals made", [row.rsplit(b"\t", 3)[0] for row in table] == right)
        works[str(count)] = functools.partial(run, command)
    times = bench.race(works, bench.empty_cache)

    taken = times["222000"]
    verdict("steals.tsv of 222,000 records", f"{taken:.3f} s", "under 0.25 s", taken < 0.25)
    for few, many in zip(SIZES, SIZES[1:]):
        ratio = times[str(many)] / times[str(few)]
        verdict(f"time for {many:,} records over that for {few:,}", f"{ratio:.1f}x", "at most 12x",
                ratio <= 12)
