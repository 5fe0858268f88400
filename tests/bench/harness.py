"""What the benchmarks share: timing side by side, mounts, and the table of results."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Optional, Union

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RANKFS_BUILD", SOURCE / "build")).resolve()
TIMEOUT = 1800

Command = Sequence[Union[str, Path]]
Work = Callable[[], object]


def run(command: Command, cwd: Optional[Path] = None) -> None:
    """Runs a command to its end, and throws its output away."""
    with subprocess.Popen(["timeout", str(TIMEOUT), *command], cwd=cwd, stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          env={**os.environ, "LC_ALL": "C"}) as process:
        _, errors = process.communicate()
    if process.returncode:
        sys.exit(f"{command[0]} failed: {errors.decode(errors='replace')}")


def peak_memory(command: Command) -> int:
    """Runs a command, and returns its largest resident size in bytes."""
    # A child of this process would count the memory that it had before its exec.
    done = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) * 1024


class Bench:
    """A scratch folder, a cache in it, and the rows printed so far."""

    def __init__(self, scratch: Path, rounds: int) -> None:
        self.scratch, self.rounds = scratch, rounds
        self.cache = scratch / "cache"

    def rankfs(self, *args: Union[str, Path]) -> Command:
        return [BUILD / "rankfs", "-o", f"cache={self.cache}", *args]

    def empty_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)
        os.sync()  # so that nobody is timed while the kernel writes out what the one before left

    @contextlib.contextmanager
    def mount(self, results: Path, *options: str) -> Iterator[Path]:
        point = self.scratch / "mnt"
        point.mkdir(exist_ok=True)
        run(self.rankfs("mount", results, point, *options))
        try:
            yield point
        finally:
            run(["fusermount3", "-u", point])

    def race(self, works: Mapping[str, Work], before: Optional[Work] = None) -> dict[str, float]:
        """Each work's best time in seconds. They take turns, so that noise hits all alike.

        A work that returns a float has timed itself. `before` runs untimed before each.
        """
        best = dict.fromkeys(works, float("inf"))
        for _ in range(self.rounds):
            for name, work in works.items():
                if before:
                    before()
                start = time.perf_counter()
                own = work()
                taken = own if isinstance(own, float) else time.perf_counter() - start
                best[name] = min(best[name], taken)
        return best


def agree(what: str, same: bool) -> None:
    if not same:
        sys.exit(f"the outputs differ: {what}")


def figure(what: str, value: str) -> None:
    print(f"{what:<64} {value}", flush=True)


def verdict(what: str, value: str, target: str, met: bool) -> None:
    figure(what, f"{value}  (target {target}: {'met' if met else 'MISSED'})")


def speedup(what: str, ours: float, peer: Optional[float], target: float) -> None:
    if peer is None:
        figure(what, f"{ours:.3f} s  (no peer)")
    else:
        verdict(what, f"{ours:.3f} s, {peer / ours:.1f}x", f"{target:g}x", peer / ours >= target)


def tau_tool(name: str) -> Optional[Path]:
    """One of TAU's programs, from the folder that TAU_BIN names."""
    folder = os.environ.get("TAU_BIN")
    return Path(folder) / name if folder else None
