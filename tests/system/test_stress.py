"""Many readers of a running job. This is for ThreadSanitizer, but checks each byte in any build."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import job
from job import TRACE
from support import Case

READERS, SECONDS = 32, 4
PATHS = ["merged/tau/tau.trc", f"{TRACE}/events.tsv", f"{TRACE}/trace.json", f"{TRACE}/follow.tsv",
         f"{TRACE}/trace.pftrace", "merged/tau/ranks=1-2/time=1ms../trace/events.tsv",
         "tautrace.0.0.0.trc"]


def read_at_random(mount, seed, deadline):
    """Each piece must be the same part of the whole file. Returns the versions that it met."""
    chance, versions = random.Random(seed), set()
    while not versions or time.monotonic() < deadline:
        path = mount / chance.choice(PATHS)
        os.listdir(path.parent)
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            offsets = [chance.randrange(size) for _ in range(8)]
            pieces = [os.pread(file.fileno(), min(chance.randint(1, 70_000), size - offset), offset)
                      for offset in offsets]
            whole = os.pread(file.fileno(), size, 0)
        assert len(whole) == size, path
        for offset, piece in zip(offsets, pieces):
            assert piece and whole[offset:offset + len(piece)] == piece, (path, offset)
        versions.add((path, size))
    return versions


def saw_growth(versions):
    """Of a merged file: the mirrored one would grow even if all others were stale."""
    merged = [path for path, _ in versions if "merged" in path.parts and path.name != "follow.tsv"]
    return len(set(merged)) < len(merged)


class Stress(Case):
    def test_readers_at_random_offsets_while_writers_append(self):
        ranks = job.start(self.results, 4, calls=1500)
        # With direct_io each read reaches the daemon, and with little memory models come and go.
        with self.mount(self.results, "-o", "direct_io,memory=2M,threads=4") as mount:
            with job.running(ranks, calls=10, pause=0.05), ThreadPoolExecutor(READERS) as pool:
                versions = set()
                for turn in range(10):  # a slow machine needs more than one to see the job grow
                    deadline = time.monotonic() + SECONDS
                    readers = [pool.submit(read_at_random, mount, turn * READERS + seed, deadline)
                               for seed in range(READERS)]
                    versions.update(*(reader.result() for reader in readers))
                    if saw_growth(versions):
                        break
            time.sleep(2)
            self.assertEqual(job.count_values((mount / TRACE / "follow.tsv").read_bytes()),
                             {rank.rank: rank.values for rank in ranks})
        self.assertTrue(saw_growth(versions), versions)
