"""rankfs-mpi under Open MPI, on this host alone."""

import os
import shutil
import signal
import subprocess

from support import BUILD, TIMEOUT, Case, need, program, rows, wait_for

RANKFS_MPI = BUILD / "rankfs-mpi"


def children(pid):
    with open(f"/proc/{pid}/task/{pid}/children", encoding="ascii") as listing:
        return [int(child) for child in listing.read().split()]


class Team(Case):
    def setUp(self):
        super().setUp()
        need(RANKFS_MPI.exists(), "a build with MPI")
        self.out = self.scratch / "out"
        self.out.mkdir()

    def make_run(self, events):
        subprocess.run([BUILD / "make_tau_run", self.results, "10", str(events)], check=True)

    def command(self, ranks, *args, cache=None):
        return [program("mpirun"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "-n", str(ranks),
                RANKFS_MPI, "-o", f"cache={cache or self.cache}", *args]

    def mpi(self, ranks, *args, status=0):
        done = subprocess.run(self.command(ranks, *args), capture_output=True, timeout=TIMEOUT, check=False)
        self.assertEqual(done.returncode, status, done.stderr.decode())
        return done

    def test_any_number_of_ranks_writes_the_bytes_of_rankfs_cat(self):
        self.make_run(300_000)
        for rank in range(3):
            (self.results / f"train.{rank}.log").write_text(
                "".join(f"2025-03-04T09:15:{second:02} step\n" for second in range(rank, 60, 3)))
        paths = ("merged/tau/tau.trc", "merged/tau/time=10ms..200ms/ranks=2-8/trace/trace.json",
                 "merged/logs/train.N.log/all.log", "merged/tau/workers.tsv")
        wanted = [self.cat(self.results, path) for path in paths]
        for ranks in (1, 2, 5):
            shutil.rmtree(self.cache)
            for path, data in zip(paths, wanted):
                work = rows(self.mpi(ranks, "export", self.results, path, self.out / "file", "-v").stdout)
                self.assertTrue((self.out / "file").read_bytes() == data, (ranks, path))
                self.assertEqual(len(work), ranks)
                for row in work:
                    self.assertAlmostEqual(int(row["written_bytes"]), len(data) / ranks, delta=1 << 20)

    def test_a_folder_is_exported_whole(self):
        self.make_run(20_000)
        for name in "abcd":  # each has passes of its own
            for rank in range(2):
                (self.results / f"{name}.{rank}.log").write_text("2025-03-04T09:15:00 step\n")
        done = self.mpi(2, "export", self.results, "merged", self.out / "team")
        self.assertNotIn(b"warning", done.stderr)
        self.rankfs("export", self.results, "merged", self.out / "alone", "-o", f"cache={self.scratch / 'own'}")
        subprocess.run(["diff", "-r", self.out / "team", self.out / "alone"], check=True)

    def test_every_pass_is_shared(self):
        self.make_run(1_000_000)
        done = self.mpi(2, "export", self.results, "merged/tau/trace/trace.json", self.out / "file", "-v")
        size = sum(path.stat().st_size for path in self.results.glob("*.trc"))
        work = [int(row["indexed_bytes"]) for row in rows(done.stdout)]
        self.assertAlmostEqual(sum(work) / size, 4, delta=0.1)  # spans, calls, messages and sizes
        self.assertLess(max(work), 2.4 * size)

    def test_the_rewriting_of_chrome_traces_is_shared(self):
        path = "merged/chrome/trace/trace.json"
        for count, new in (4, 4), (6, 2):
            for rank in range(count):
                if not (trace := self.results / f"node.{rank}.pt.trace.json").exists():
                    trace.write_bytes(subprocess.check_output([BUILD / "make_chrome", str(rank), "1000000"]))
            done = self.mpi(2, "export", self.results, path, self.out / "file", "-v")
            self.assertNotIn(b"warning", done.stderr)
            work = [int(row["indexed_bytes"]) for row in rows(done.stdout)]
            self.assertGreater(min(work), new / 2 * 1_000_000)  # the later passes are far smaller
            self.assertTrue((self.out / "file").read_bytes() ==
                            self.cat(self.results, path, "-o", f"cache={self.scratch / str(count)}"))

    def test_a_cache_that_keeps_nothing_ends_in_a_warning(self):
        self.make_run(20_000)
        path = "merged/tau/trace/trace.json"
        done = self.mpi(2, "export", self.results, path, self.out / "file", "-o", "cache_max=4K")
        self.assertIn(b"too small", done.stderr)
        self.assertTrue((self.out / "file").read_bytes() == self.cat(self.results, path))

    def test_after_index_a_mount_reads_no_input_to_learn_its_sizes(self):
        self.make_run(1_000_000)
        for ranks in (1, 2, 5):
            shutil.rmtree(self.cache, ignore_errors=True)
            done = self.mpi(ranks, "index", self.results, "-v")
            self.assertNotIn(b"warning", done.stderr)
            work = [int(row["indexed_bytes"]) for row in rows(done.stdout)]
            self.assertLess(max(work), 1.3 * min(work))
            with self.mount(self.results) as mount:
                subprocess.run(["ls", "-lR", mount / "merged/tau"], stdout=subprocess.DEVNULL,
                               timeout=TIMEOUT, check=True)
                # Inputs stay open in the daemon's pool once they have been read.
                descriptors = f"/proc/{mount.daemon.pid}/fd"
                opened = [os.path.realpath(f"{descriptors}/{fd}") for fd in os.listdir(descriptors)]
                self.assertEqual([path for path in opened if path.startswith(f"{self.results}/")], [])

    def test_ranks_with_caches_of_their_own_still_get_it_right(self):
        self.make_run(20_000)
        args = ["export", self.results, "merged/tau/trace/events.tsv", self.out / "file"]
        done = subprocess.run([*self.command(1, *args), ":", "-n", "1", RANKFS_MPI, "-o",
                               f"cache={self.scratch / 'other'}", *args],
                              capture_output=True, timeout=TIMEOUT, check=True)
        self.assertIn(b"do not see the same cache", done.stderr)
        self.assertTrue((self.out / "file").read_bytes() == self.cat(self.results, args[2]))

    def test_a_failed_rank_leaves_no_dest_and_a_usable_cache(self):
        self.make_run(4_000_000)
        path = "merged/tau/trace/trace.json"
        with subprocess.Popen(self.command(2, "export", self.results, path, self.out / "file"),
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as mpirun:
            wait_for(lambda: self.cache.exists() and len(os.listdir(self.cache)) > 1, "the work to begin")
            os.kill(children(mpirun.pid)[-1], signal.SIGKILL)
        self.assertNotEqual(mpirun.returncode, 0)
        self.assertFalse((self.out / "file").exists())
        path = "merged/tau/time=1s..1.01s/trace/trace.json"
        self.assertTrue(self.cat(self.results, path)
                        == self.cat(self.results, path, "-o", f"cache={self.scratch / 'fresh'}"))

    def test_a_mistake_is_told_once(self):
        self.make_run(1000)
        done = self.mpi(2, "export", self.results, "merged/tau/tau.tcr", self.out / "file", status=1)
        self.assertEqual(done.stderr.count(b"did you mean 'tau.trc'"), 1)
        self.assertEqual(os.listdir(self.out), [])
