"""A mount follows a running job: never stale, never mixed."""

import errno
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import job
import tau
from job import TRACE, digest
from support import TIMEOUT, Case, program, rows, wait_for

TRC = "merged/tau/tau.trc"
PROMISED_SECONDS = 2


def in_new_thread(work):
    """To the daemon, that is a new caller."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


class Growth(Case):
    def test_new_runs_workers_and_records_show_within_two_seconds(self):
        with self.mount(self.results) as mount:
            self.assertNotIn("tau", os.listdir(mount / "merged"))
            self.assertFalse((mount / "later/merged").exists())
            (self.results / "later").mkdir()
            first, = job.start(self.results, 1)
            job.start(self.results / "later", 1)
            time.sleep(PROMISED_SECONDS / 2)
            self.assertTrue((mount / "later" / TRC).exists())
            before = (mount / TRACE / "events.tsv").read_bytes()
            self.assertEqual(job.count_values(before), {0: 200})

            first.flush(50, new_timer=True)
            job.Rank(self.results, 1).flush(10)
            deadline = time.monotonic() + PROMISED_SECONDS
            while time.monotonic() < deadline:  # being asked for must not keep a version for ever
                (mount / TRACE / "events.tsv").stat()
                time.sleep(0.02)
            after = (mount / TRACE / "events.tsv").read_bytes()
            self.assertEqual(job.count_values(after), {0: 250, 1: 10})
            self.assertEqual(len(rows((mount / "merged/tau/workers.tsv").read_bytes())), 2)

    def test_only_new_bytes_are_indexed(self):
        rank, = job.start(self.results, 1, calls=1000)
        with open(rank.trace, "ab") as trace:
            calls = [tau.Record(2, 0, 0, way, rank.time) for way in (1, -1)]
            trace.write(tau.pack(calls) * 700_000)
        size = rank.trace.stat().st_size
        with self.mount(self.results) as mount:
            events = mount / TRACE / "events.tsv"
            old_size, cold = events.stat().st_size, mount.bytes_read()
            self.assertGreater(cold, size)
            rank.flush(100, new_timer=True)
            wait_for(lambda: events.stat().st_size > old_size, "the new records")
            self.assertLess(mount.bytes_read() - cold, size / 6)

    def test_a_torn_record_and_a_torn_edf_are_unfinished(self):
        ranks = job.start(self.results, 3)
        for rank in ranks:
            rank.flush(1, last=True)
        os.truncate(ranks[0].trace, ranks[0].trace.stat().st_size - 7)
        whole = ranks[1].edf.read_bytes()
        for size in 0, 1, 10, 30, 80, 135, 150, len(whole) // 2, len(whole) - 3:
            ranks[1].edf.write_bytes(whole[:size])
            problems = self.table(self.results, "merged/tau/check/problems.tsv")
            found = {(row["severity"], row["file"]) for row in problems}
            self.assertLessEqual(
                {("unfinished", ranks[0].trace.name), ("unfinished", ranks[1].edf.name)}, found)
            self.assertNotIn("error", [severity for severity, _ in found], problems)

    def test_cp_and_rsync_succeed_while_the_job_writes(self):
        ranks = job.start(self.results, 3)
        copy, sizes = self.scratch / "copy", set()
        commands = [["cp"], [program("rsync"), "--ignore-times"], ["cp"]]
        with self.mount(self.results) as mount, job.running(ranks, calls=40):
            deadline = time.monotonic() + TIMEOUT
            while len(sizes) < 4:
                self.assertLess(time.monotonic(), deadline, "the copies do not grow")
                for command in commands:
                    subprocess.run([*command, mount / TRC, copy], check=True, timeout=TIMEOUT)
                    times = [record.time for record in tau.unpack(copy.read_bytes())]
                    self.assertEqual(times, sorted(times))
                    subprocess.run([*command, mount / TRACE / "events.tsv", copy], check=True,
                                   timeout=TIMEOUT)
                    events = copy.read_bytes()
                    if b"<unknown event" not in events:  # else an edf was in mid-rewrite
                        self.assertEqual(len(job.count_values(events)), 3)
                        sizes.add(len(events))

    def test_a_version_that_others_leave_still_opens_for_who_just_saw_it(self):
        """As with several cp at once: each fails if its stat and its open disagree."""
        ranks = job.start(self.results, 2)
        with self.mount(self.results) as mount, job.running(ranks, calls=1):
            def opened():
                with open(mount / TRC, "rb") as file:
                    return os.fstat(file.fileno()).st_ino

            def overtaken():
                began, mine = time.monotonic(), (mount / TRC).stat().st_ino
                time.sleep(0.2)
                theirs, again = in_new_thread(opened), opened()
                return theirs != mine and time.monotonic() - began < 0.35 and (mine, again)

            self.assertEqual(*wait_for(lambda: in_new_thread(overtaken), "a new version", TIMEOUT))

    def test_tail_follows_a_mirrored_log(self):
        log, seen = self.results / "job.out", self.scratch / "seen"
        log.write_bytes(b"")
        with self.mount(self.results) as mount, job.tail(mount / log.name, seen):
            for step in range(3):
                with open(log, "ab") as file:
                    file.write(b"step %d\n" % step * 700)
                wait_for(lambda: seen.read_bytes() == log.read_bytes(), "the new lines")

    def test_follow_shows_every_event_once(self):
        ranks, seen = job.start(self.results, 3), self.scratch / "seen"
        ranks.insert(0, job.Rank(self.results, 3, tau.EPOCH + 5))  # it has no file yet
        with self.mount(self.results) as mount, job.tail(mount / TRACE / "follow.tsv", seen):
            wait_for(lambda: seen.stat().st_size, "the first batch")
            with job.running(ranks, calls=100):
                for _ in range(4):
                    size = seen.stat().st_size
                    wait_for(lambda size=size: seen.stat().st_size > size, "a batch")
            events = self.cat(self.results, f"{TRACE}/events.tsv")
            wait_for(lambda: seen.stat().st_size >= len(events), "the last batch")
            self.assertEqual(digest((mount / TRACE / "follow.tsv").read_bytes()),
                             digest(seen.read_bytes()))
        self.assertTrue(sorted(seen.read_bytes().splitlines()) == sorted(events.splitlines()))
        self.assertEqual(job.count_values(seen.read_bytes()),
                         {rank.rank: rank.values for rank in ranks})


def append(rank):
    rank.flush(100, new_timer=True)


def truncate(rank):
    os.truncate(rank.trace, rank.trace.stat().st_size // 48 * 24)


def shifted(rank):
    """Another trace of the same size."""
    return tau.pack(r._replace(time=r.time + 1) for r in tau.unpack(rank.trace.read_bytes()))


def replace(rank):
    other = rank.trace.with_name("other")
    other.write_bytes(shifted(rank))
    other.replace(rank.trace)


def delete(rank):
    rank.trace.unlink()


def rerun(rank):
    os.truncate(rank.trace, 0)
    again = job.Rank(rank.trace.parent, rank.rank, tau.EPOCH + 77)
    again.timers = ["other"]
    again.flush(rank.values * 2, new_timer=True)


def rewrite(rank):
    """Changes one number in the middle, and neither size nor mtime."""
    before = rank.trace.stat()
    with open(rank.trace, "r+b") as trace:
        trace.seek(24 * (3 + rank.values // 2 * 3) + 8)
        trace.write(b"\x7f\x7f\x7f")
    os.utime(rank.trace, ns=(before.st_atime_ns, before.st_mtime_ns))


KEEP_THE_OLD_BYTES = append, replace, delete  # for whoever has the input open
DESTROY_THEM = truncate, rerun, rewrite
CHANGES = KEEP_THE_OLD_BYTES + DESTROY_THEM
STALE = "ESTALE"


class Versions(Case):
    def fresh(self, results, path):
        return self.cat(results, path, "-o", f"cache={self.scratch}/unused,cache_max=0")

    def digest_or_stale(self, read):
        try:
            return digest(read())
        except OSError as error:
            self.assertEqual(error.errno, errno.ESTALE)
            return STALE

    def assert_all_new_in_time(self, mount, runs, paths):
        time.sleep(PROMISED_SECONDS)
        for change, folder, _ in runs:
            for path in paths:
                self.assertEqual(digest((mount / folder.name / path).read_bytes()),
                                 digest(self.fresh(folder, path)), change.__name__)

    def test_a_reader_finishes_the_version_that_it_opened(self):
        ranks = job.start(self.results, 2, calls=30_000)
        old = self.fresh(self.results, TRC)
        with self.mount(self.results, "-o", "memory=1M") as mount, open(mount / TRC, "rb") as file:
            head = file.read(1000)
            ranks[0].flush(100, new_timer=True)
            job.Rank(self.results, 2).flush(100)
            wait_for(lambda: (mount / TRC).stat().st_size > len(old), "the new version")
            self.assertEqual(digest((mount / TRC).read_bytes()),
                             digest(self.fresh(self.results, TRC)))
            self.assertEqual(os.fstat(file.fileno()).st_size, len(old))
            self.assertEqual(digest(head + file.read()), digest(old))

    def start_one_run_for_each_change(self, calls):
        for change in CHANGES:
            folder = self.results / change.__name__
            folder.mkdir()
            yield change, folder, job.start(folder, 2, calls)[1]

    def test_a_changed_input_never_gives_old_or_mixed_bytes(self):
        paths = TRC, f"{TRACE}/events.tsv"
        with self.mount(self.results, "-o", "memory=1M") as mount:
            runs = list(self.start_one_run_for_each_change(calls=12_000))
            for change, folder, rank in runs:
                old = self.fresh(folder, TRC)
                (mount / folder.name / paths[1]).read_bytes()
                with open(mount / folder.name / TRC, "rb", buffering=0) as file:
                    head = file.read(1000)
                    change(rank)
                    got = self.digest_or_stale(lambda: head + file.readall())
                # Destroyed bytes may have been read ahead, or not.
                allowed = [digest(old)] + [STALE] * (change in DESTROY_THEM)
                self.assertIn(got, allowed, change.__name__)
            self.assert_all_new_in_time(mount, runs, paths)

    def test_a_change_between_stat_and_open_gives_one_version(self):
        """The size of tau.trc, and its event ids, are known before its inputs are indexed."""
        with self.mount(self.results) as mount:
            runs = list(self.start_one_run_for_each_change(calls=3000))
            for change, folder, rank in runs:
                old = self.fresh(folder, TRC)
                handle = os.open(mount / folder.name / TRC, os.O_PATH)
                try:
                    self.assertEqual(os.fstat(handle).st_size, len(old))
                    change(rank)
                    got = self.digest_or_stale(Path(f"/proc/self/fd/{handle}").read_bytes)
                finally:
                    os.close(handle)
                # Nobody has the file open yet, so an input that lost its name may be gone.
                allowed = [digest(old)] + [STALE] * (change is not append)
                self.assertIn(got, allowed, change.__name__)
            self.assert_all_new_in_time(mount, runs, [TRC])
