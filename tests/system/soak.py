"""Follows runs of every kind through many versions, and measures what the daemon holds."""

import contextlib
import os
import re
import resource
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from support import SOURCE

CACHE_MAX, MEMORY, DESCRIPTORS = 20 << 20, 64 << 20, 256
OPTIONS = f"cache_max={CACHE_MAX},memory={MEMORY}"
LEASE_SECONDS = 1.4  # for so long a name may keep its old version


@dataclass
class Held:
    descriptors: int
    unlinked_bytes: int  # in files that only the daemon keeps in being, apart from follow.*'s
    memory: int


def limit_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))


def held_by(pid, scratch):
    """Counts the unlinked files that were below `scratch`."""
    links, unlinked = list(Path(f"/proc/{pid}/fd").iterdir()), {}
    for link in links:
        with contextlib.suppress(FileNotFoundError):
            target, status = os.readlink(link), link.stat()
            if target.startswith(f"{scratch}/") and status.st_nlink == 0:
                unlinked[status.st_ino] = status.st_size
    kilobytes = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return Held(len(links), sum(unlinked.values()), int(kilobytes) << 10)


class Job:
    """All the samples, whose files are replaced by copies, and 4 MB of logs that grow."""

    def __init__(self, results):
        self.results, self.lines = results, 0
        shutil.copytree(SOURCE / "tests" / "data", results, dirs_exist_ok=True)
        self.samples = [path for path in results.rglob("*") if path.is_file()]
        (results / "growing").mkdir()
        self.append(12_000)

    def append(self, count):
        for rank in range(4):
            with open(self.results / "growing" / f"rank{rank}.log", "a", encoding="ascii") as log:
                for line in range(self.lines, self.lines + count):
                    level = "INFO" if line % 50 else "ERROR"
                    log.write(f"2025-03-04 09:15:02.{line:06} {level} worker {'wxyz'[rank]} has "
                              f"come to step {line} of its part of the work\n")
        self.lines += count

    def change(self):
        self.append(5)
        for path in self.samples:
            shutil.copyfile(path, self.results.parent / "copy")
            (self.results.parent / "copy").rename(path)


def merged_files(mount):
    return sorted(path for path in mount.rglob("*")
                  if "merged" in path.relative_to(mount).parts[:-1] and path.is_file())


def follow(job, mount, versions):
    """Yields after each version, once all merged files have been read in it."""
    files = merged_files(mount)
    markers = [path for path in files if path.name == "problems.tsv"]
    for _ in range(versions):
        before = {path: path.stat().st_ino for path in markers}
        job.change()
        time.sleep(LEASE_SECONDS)
        for path in files:
            path.read_bytes()
        assert markers and all(path.stat().st_ino != before[path] for path in markers)
        yield
