"""Signals, dead daemons, odd inputs and odd mount points: nothing hangs."""

import contextlib
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import job
import tau
from job import TRACE, digest
from support import SAMPLE, TIMEOUT, Case, is_mounted, need, rows, wait_for

TRC = "merged/tau/tau.trc"


def read(path):
    """In a process of its own, so that a deadlock fails the test instead of stopping it."""
    return subprocess.run(["cat", path], capture_output=True, check=True, timeout=TIMEOUT).stdout


def background_threads(mount):
    """How often each of them has gone to sleep, by its id."""
    sleeps = {}
    for thread in Path(f"/proc/{mount.daemon.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            status = dict(line.split(":\t", 1) for line in (thread / "status").read_text().splitlines()
                          if ":\t" in line)
            if status["Name"] == "background":
                sleeps[thread.name] = int(status["voluntary_ctxt_switches"])
    return sleeps


class Threads(Case):
    ROUNDS = 1000

    def threads_seen(self, mount, work):
        """The ids of all threads that the daemon is seen to have while `work` is repeated."""
        seen = set()
        with ThreadPoolExecutor(1) as pool:
            done = pool.submit(lambda: [work() for _ in range(self.ROUNDS)])
            while not done.done():
                seen.update(os.listdir(f"/proc/{mount.daemon.pid}/task"))
            done.result()
        return seen

    def test_known_lookups_start_no_threads_and_stay_with_their_handler(self):
        with self.mount(SAMPLE, "-o", "threads=1") as mount:
            before = self.threads_seen(mount, (mount / TRC).stat)
            began, sleeps = time.monotonic(), sum(background_threads(mount).values())
            after = self.threads_seen(mount, (mount / TRC).stat)
            self.assertLess(len(after - before), 5)  # libfuse may add a handler or two
            # Five times a second, the directory is looked at again in the background.
            allowed = 100 * (time.monotonic() - began + 1)
            self.assertLess(sum(background_threads(mount).values()) - sleeps, allowed)

    def test_slow_requests_reuse_one_thread(self):
        with self.mount(SAMPLE, "-o", "threads=1") as mount:
            (mount / TRC).read_bytes()
            before = background_threads(mount)
            for _ in range(200):
                open(mount / TRC, "rb").close()
            after = background_threads(mount)
            self.assertEqual(after.keys(), before.keys())
            self.assertGreater(sum(after.values()), sum(before.values()))


def is_idle(mount):
    before = mount.bytes_read()
    time.sleep(0.3)
    return mount.bytes_read() == before


class Signals(Case):
    def start_endless_index(self, mount):
        """Returns a caller that waits for it."""
        caller = subprocess.Popen(["cat", mount / "huge" / TRACE / "events.tsv"],
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(caller.wait)
        self.addCleanup(caller.kill)
        wait_for(lambda: mount.bytes_read() > 32 << 20, "indexing to begin")
        self.assertIsNone(caller.poll())
        return caller

    def setUp(self):
        super().setUp()
        self.copy(SAMPLE)
        job.make_huge_run(self.results / "huge")

    def test_ctrl_c_frees_a_caller_and_others_are_served(self):
        with self.mount(self.results, "-o", "threads=2") as mount:
            caller = self.start_endless_index(mount)
            self.assertEqual(read(mount / TRC), self.cat(self.results, TRC))
            self.assertIn(b"trace.json", read(mount / "huge/merged/tau/README.txt"))
            self.assertIn("events.tsv", os.listdir(mount / "huge" / TRACE))
            self.assertTrue(read(mount / "huge/events.0.edf"))
            self.assertIsNone(caller.poll())
            caller.send_signal(signal.SIGINT)
            self.assertEqual(caller.wait(10), -signal.SIGINT)

    def test_only_a_signal_that_asks_it_to_end_fails_a_waiting_stat(self):
        script = ("import os, signal, sys\n"
                  "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
                  "signal.signal(signal.SIGALRM, lambda *_: None)\n"
                  "signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)\n"
                  "print(flush=True)\n"
                  "try: os.stat(sys.argv[1])\n"
                  "finally: signal.setitimer(signal.ITIMER_REAL, 0)")
        with self.mount(self.results, "-o", "threads=1") as mount:
            for number in (signal.SIGINT, signal.SIGUSR1):  # handled, and fatal
                with subprocess.Popen([sys.executable, "-c", script, mount / "huge" / TRACE / "events.tsv"],
                                      stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as caller:
                    caller.stdout.readline()
                    self.assertRaises(subprocess.TimeoutExpired, caller.wait, 0.5)
                    caller.send_signal(number)
                    self.assertEqual(caller.wait(10), -number)

    def test_a_job_writes_while_every_thread_waits_for_an_index(self):
        with self.mount(self.results, "-o", "threads=1,max_threads=2,writable") as mount:
            callers = [self.start_endless_index(mount) for _ in range(4)]
            wait_for(lambda: len(background_threads(mount)) >= len(callers), "all to wait")
            subprocess.run("mkdir d && echo x >d/f && mv d/f f && echo y >>f && ls", shell=True,
                           cwd=mount / "huge", stdout=subprocess.DEVNULL, check=True, timeout=TIMEOUT)
            self.assertEqual((self.results / "huge/f").read_text(), "x\ny\n")
            self.assertEqual({caller.poll() for caller in callers}, {None})
            for caller in callers:
                caller.kill()

    def test_interrupted_requests_hold_up_no_other(self):
        with self.mount(self.results, "-o", "threads=1") as mount:
            callers = [self.start_endless_index(mount) for _ in range(24)]
            wait_for(lambda: len(background_threads(mount)) >= len(callers), "all to wait")
            for caller in callers:
                caller.kill()
            self.assertEqual({caller.wait(10) for caller in callers}, {-signal.SIGKILL})
            self.assertIn(b"trace.json", read(mount / "huge/merged/tau/README.txt"))

    def test_work_that_nobody_can_use_stops_and_is_not_waited_for(self):
        events = f"huge/{TRACE}/events.tsv"
        for pause in 0, 1:  # the next reader comes before the work has stopped, or after
            with self.subTest(pause), self.mount(self.results, "-o", "threads=2") as mount:
                caller = self.start_endless_index(mount)
                caller.kill()
                caller.wait()
                (self.results / "huge").rename(self.results / f"rotated{pause}")
                (self.results / "huge").mkdir()
                job.start(self.results / "huge", 1)
                time.sleep(pause)
                read = subprocess.run(["cat", mount / events], capture_output=True, timeout=20, check=True)
                self.assertEqual(job.digest(read.stdout), job.digest(self.cat(self.results, events)))
                wait_for(lambda mount=mount: is_idle(mount), "the old work to stop", 10)
            shutil.rmtree(self.results / "huge")
            (self.results / f"rotated{pause}").rename(self.results / "huge")

    def test_work_goes_on_for_a_version_that_is_whole_or_waited_for(self):
        with self.mount(self.results, "-o", "threads=1") as mount:
            caller = self.start_endless_index(mount)
            edf = self.results / "huge/events.0.edf"
            edf.rename(self.scratch / "aside")
            self.assertFalse(is_idle(mount) or is_idle(mount))
            self.assertIsNone(caller.poll())
            (self.scratch / "aside").rename(edf)
            caller.kill()
            caller.wait()
            self.assertFalse(is_idle(mount) or is_idle(mount))

    def test_sigterm_unmounts_even_while_indexing(self):
        with self.mount(self.results, "-o", "threads=1") as mount, open(mount / TRC, "rb") as file:
            file.read(10)
            caller = self.start_endless_index(mount)
            mount.daemon.terminate()
            self.assertEqual(mount.daemon.wait(20), 0)
            self.assertFalse(is_mounted(mount.path))
            self.assertEqual(caller.wait(10), 1)


class MountPoints(Case):
    def setUp(self):
        super().setUp()
        self.copy(SAMPLE)
        self.right = digest(self.cat(self.results, TRC))

    def check_mounting_on_remains(self, at):
        with self.mount(self.results, at=at) as killed:
            killed.kill()
            self.assertTrue(is_mounted(killed.path))
            again = self.rankfs(self.results, f"{killed.path}/")
            self.assertIn(b"removed the remains", again.stderr)
            self.assertEqual(digest(read(killed / TRC)), self.right)
            self.rankfs("unmount", killed.path)
            self.assertFalse(is_mounted(killed.path))

    def test_on_the_remains_of_a_killed_daemon(self):
        self.check_mounting_on_remains(at=None)

    def test_on_remains_over_results(self):
        self.check_mounting_on_remains(at=self.results)

    def add_links_into(self, mountpoint):
        """Inputs that the daemon could read only by asking itself."""
        (self.results / "links").mkdir()
        (self.results / "links/tautrace.0.0.0.trc").symlink_to(mountpoint / "links" / TRC)
        (self.results / "links/tautrace.1.0.0.trc").symlink_to(
            os.path.relpath(mountpoint / "links" / TRC, self.results / "links"))
        (self.results / "links/tautrace.2.0.0.trc").symlink_to("../tautrace.2.0.0.trc")
        (self.results / "links/events.2.edf").symlink_to(self.results / "events.2.edf")

    def check_links(self, mount):
        self.assertEqual(digest(read(mount / TRC)), self.right)
        self.assertEqual(len(read(mount / "links" / TRC)),
                         (SAMPLE / "tautrace.2.0.0.trc").stat().st_size)
        problems = rows(read(mount / "links/merged/tau/check/problems.tsv"))
        self.assertEqual({row["file"] for row in problems if row["severity"] == "error"},
                         {"links/tautrace.0.0.0.trc", "links/tautrace.1.0.0.trc"})
        subprocess.run(["find", mount.path], stdout=subprocess.DEVNULL, check=True, timeout=TIMEOUT)

    def test_over_results_with_the_cache_inside(self):
        self.add_links_into(self.results)
        self.cache = self.results / "cache"
        env = {**os.environ, "TMPDIR": str(self.results)}
        with self.mount(self.results, "-o", "max_threads=2", at=self.results, env=env) as mount:
            self.check_links(mount)

    def test_inside_results(self):
        inside = self.results / "MULTI__TIME"  # a name that a format looks into
        inside.mkdir()
        self.add_links_into(inside)
        with self.mount(self.results, "-o", "max_threads=2", at=inside) as mount:
            self.check_links(mount)
            self.assertNotIn(inside.name, os.listdir(mount.path))

    def test_above_results(self):
        above = self.scratch / "above"
        above.mkdir()
        self.results = self.results.rename(above / "results")
        self.add_links_into(above)
        with self.mount(self.results, "-o", "max_threads=2", at=above) as mount:
            self.check_links(mount)


class OddInputs(Case):
    NAMES = ["tautrace.7.0.0.trc", "events.7.edf", "profile.7.0.0", "tauprofile.xml", "traces.otf2",
             "app-000007-000-a8c00270-1-0.hpcrun", "app-000007-000-a8c00270-1-0.hpctrace",
             "rank7.json", "rank8.json.gz", "ParallelSuperPMI-7-0.mcl", "fib0.cilklog",
             "fib1.cilklog", "rank.0.log", "rank.1.log", "app-2x2.txt"]

    def check(self, make):
        ranks = job.start(self.results, 2, calls=5)
        for name in self.NAMES:
            make(self.results / name)
        with self.mount(self.results) as mount:
            subprocess.run(["tar", "-cf", self.scratch / "all.tar", "-C", mount.path, "merged"],
                           check=True, timeout=TIMEOUT)
            self.assertEqual(len(read(mount / TRC)), sum(r.trace.stat().st_size for r in ranks))
            problems = rows(read(mount / "merged/tau/check/problems.tsv"))
            self.assertIn(("error", self.NAMES[0]), [(r["severity"], r["file"]) for r in problems])
        self.rankfs("check", self.results, status=1)

    def test_fifo(self):
        self.check(os.mkfifo)

    def test_directory(self):
        self.check(os.mkdir)

    def test_symlink_loop(self):
        self.check(lambda path: path.symlink_to(path.name))

    def test_link_to_an_endless_device(self):
        self.check(lambda path: path.symlink_to("/dev/zero"))

    def test_device(self):
        need(os.geteuid() == 0, "root")
        self.check(lambda path: os.mknod(path, stat.S_IFCHR | 0o644, os.stat("/dev/zero").st_rdev))

    def test_a_fifo_takes_an_inputs_place_after_it_was_seen(self):
        ranks = job.start(self.results, 2)
        with self.mount(self.results) as mount:
            self.assertIn("tau.trc", os.listdir(mount / "merged/tau"))
            ranks[1].trace.unlink()
            os.mkfifo(ranks[1].trace)
            self.assertEqual(len(read(mount / TRC)), ranks[0].trace.stat().st_size)
