"""A daemon that is killed again and again, and one that lives long."""

import os
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

import job
import soak
from job import TRACE, digest
from support import SAMPLE, Case, wait_for

# The second run is a merged trace, which is split by worker into a spool in the cache.
PATHS = [f"{TRACE}/trace.pftrace", f"whole/{TRACE}/trace.pftrace"]


class Kills(Case):
    def start_indexing(self, mount):
        return subprocess.Popen(["head", "-c1", *(mount / path for path in PATHS)],
                                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def test_the_next_mount_is_right_after_each_of_a_hundred(self):
        job.make_run(self.results, 4, 25_000)
        (self.results / "whole").mkdir()
        for name in "tau.trc", "tau.edf":
            (self.results / "whole" / name).write_bytes(self.cat(self.results, f"merged/tau/{name}"))
        right = [digest(self.cat(self.results, path, "-o", "cache_max=0")) for path in PATHS]
        inputs = sorted(self.results.rglob("*.trc"))
        chance, kills, longest = random.Random(1), 0, 0.2
        while kills < 100:
            if chance.random() < 0.5:
                shutil.rmtree(self.cache)
            for path in chance.sample(inputs, 3):
                os.utime(path)
            with self.mount(self.results) as mount, self.start_indexing(mount) as caller:
                time.sleep(chance.uniform(0, longest))
                mount.kill()
            # A kill that came too late does not count. The range follows the machine's speed.
            kills += caller.returncode != 0
            longest *= 1.05 if caller.returncode else 0.8
            with self.mount(self.results) as mount:
                self.assertEqual([digest((mount / path).read_bytes()) for path in PATHS], right)


class Soak(Case):
    def test_following_every_kind_of_run_wears_nothing_out(self):
        versions = int(os.environ.get("RANKFS_SOAK_VERSIONS", 8))
        work = soak.Job(self.results)
        with self.mount(self.results, "-o", soak.OPTIONS, seconds=120 + 10 * versions,
                        preexec_fn=soak.limit_descriptors) as mount:
            def held():
                return soak.held_by(mount.daemon.pid, self.scratch)

            history = [held() for _ in soak.follow(work, mount.path, versions)]
            self.assertLess(max(each.descriptors for each in history), soak.DESCRIPTORS * 3 // 4)
            self.assertLess(max(each.unlinked_bytes for each in history), soak.CACHE_MAX)
            self.assertLess(max(each.memory for each in history), soak.MEMORY * 3 // 2)
            self.assertLessEqual(sum(path.stat().st_size for path in self.cache.iterdir()),
                                 soak.CACHE_MAX)
            # What stays is the newest version's spools, which get a quarter of the descriptors,
            # and a scratch file for each follow.*
            wait_for(lambda: held().descriptors < soak.DESCRIPTORS * 3 // 8, "files to be closed", 10)
            self.assertNotIn("warning", mount.log.read_text())
            if "RANKFS_SOAK_VERSIONS" in os.environ:
                print(*history[::max(versions // 10, 1)], held(), sep="\n")

    def test_a_followed_log_can_be_read_after_rotation(self):
        work = soak.Job(self.results)
        with self.mount(self.results) as mount:
            folder = next((mount / "growing/merged/logs").iterdir())
            small, large = folder / "ranks=0/follow.log", folder / "follow.log"
            before = small.read_bytes()
            self.assertGreater(large.stat().st_size, 4 << 20)
            for log in (self.results / "growing").iterdir():
                log.unlink()
            work.append(10)
            wait_for(lambda: not soak.held_by(mount.daemon.pid, self.scratch).unlinked_bytes,
                     "the old logs to be closed", 10)
            self.assertEqual(small.read_bytes(), before + (folder / "ranks=0/all.log").read_bytes())
            self.assertRaises(OSError, large.read_bytes)
            wait_for(lambda: large.stat().st_size < 1 << 20, "a fresh start", 10)
            self.assertEqual(large.read_bytes(), (folder / "all.log").read_bytes())

    def test_an_old_version_is_held_for_its_readers_alone(self):
        work = soak.Job(self.results)
        with self.mount(self.results) as mount:
            def unlinked():
                return soak.held_by(mount.daemon.pid, self.scratch).unlinked_bytes

            folder = next((mount / "growing/merged/logs").iterdir())
            names = ["all.log", "grouped.log"]
            right = [digest(self.cat(self.results, (folder / name).relative_to(mount.path)))
                     for name in names]
            with open(folder / names[0], "rb") as first, open(folder / names[1], "rb") as second:
                first.read(1)
                for log in (self.results / "growing").iterdir():
                    log.unlink()
                work.append(10)
                wait_for(lambda: (folder / names[1]).stat().st_size < 1 << 20, "the new version")
                time.sleep(3.5)
                self.assertGreater(unlinked(), 4_000_000)
                first.seek(0)
                self.assertEqual([digest(first.read()), digest(second.read())], right)
            wait_for(lambda: unlinked() == 0, "the old version to be released", 10)

    def test_memory_is_flat_over_a_hundred_thousand_selectors(self):
        self.copy(SAMPLE)
        with self.mount(self.results, "-o", "memory=8M,cache_max=4M", seconds=500) as mount:
            daemon = Path(f"/proc/{mount.daemon.pid}")

            def touch(numbers):
                for number in numbers:
                    folder = f"{mount.path}/merged/tau/ranks={number % 4},{number + 4}"
                    os.stat(folder)
                    if number % 20 == 0:
                        name = ["tau.trc", "trace/events.tsv", "trace/follow.tsv"][number % 3]
                        self.assertTrue(Path(folder, name).read_bytes())
                kilobytes = re.search(r"VmRSS:\s*(\d+)", (daemon / "status").read_text())[1]
                return int(kilobytes), len(os.listdir(daemon / "fd"))

            # The first half fills the caches.
            early_memory, early_descriptors = touch(range(50_000))
            memory, descriptors = touch(range(50_000, 100_000))
            self.assertLess(memory, early_memory + 2000)  # about 40 bytes for each
            self.assertLess(memory, 3 * 8 * 1024)
            self.assertLessEqual(descriptors, early_descriptors + 4)
            self.assertLessEqual(sum(path.stat().st_size for path in self.cache.iterdir()), 4 << 20)
            self.assertEqual((mount / "merged/tau/ranks=0,4/tau.trc").read_bytes(),
                             self.cat(self.results, "merged/tau/ranks=0/tau.trc"))

    def test_files_that_were_followed_are_let_go(self):
        rank, = job.start(self.results, 1, calls=1)
        with self.mount(self.results) as mount:
            for group in range(1, 10):
                paths = [mount / f"merged/tau/ranks=0-{group}{last:02}/trace/follow.tsv"
                         for last in range(30)]
                sizes = {path: path.stat().st_size for path in paths}
                rank.flush(1)  # each now needs a scratch file
                for path, size in sizes.items():
                    wait_for(lambda path=path, size=size: path.stat().st_size > size, "a batch")
            self.assertLess(len(os.listdir(f"/proc/{mount.daemon.pid}/fd")), 140)
