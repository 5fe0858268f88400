"""rankfs-mpi under Open MPI, on this host and on several that are made of network namespaces."""

import gzip
import os
import re
import shutil
import signal
import subprocess

import hpctoolkit_files as hpc
from hosts import Hosts
from support import BUILD, TIMEOUT, Case, need, program, rows, wait_for

RANKFS_MPI = BUILD / "rankfs-mpi"


def children(pid):
    with open(f"/proc/{pid}/task/{pid}/children", encoding="ascii") as listing:
        return [int(child) for child in listing.read().split()]


class MpiCase(Case):
    def setUp(self):
        super().setUp()
        need(RANKFS_MPI.exists(), "a build with MPI")
        self.out = self.scratch / "out"
        self.out.mkdir()


class Team(MpiCase):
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

    def test_only_new_chrome_traces_are_rewritten_and_that_is_shared(self):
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


class SeveralHosts(MpiCase):
    """Five hosts share the work on ten ranks' files. They have the scratch folder in common."""

    RANKS = range(10)

    def setUp(self):
        super().setUp()
        self.hosts = Hosts(5, self.scratch, self.addCleanup)

    def mpi(self, *args):
        """Returns how many bytes each rank says that it worked on. strace sees what it really reads."""
        strace = f'exec {program("strace")} -ffqqy --seccomp-bpf -s0 -e read,pread64 -o "$0.$OMPI_COMM_WORLD_RANK" "$@"'
        done = subprocess.run([*self.hosts.mpirun(), "sh", "-c", strace, self.scratch / "reads", RANKFS_MPI, "-v",
                               "-o", f"cache={self.cache}", *args], capture_output=True, timeout=TIMEOUT, check=False)
        self.assertEqual(done.returncode, 0, done.stderr.decode())
        self.assertNotIn(b"warning: the ranks", done.stderr)
        return [int(row["indexed_bytes"]) for row in rows(done.stdout)]

    def input_bytes_read(self, rank):
        call = re.compile(rf"<{re.escape(str(self.results))}/.* = (\d+)$", re.MULTILINE)
        return sum(int(size) for log in self.scratch.glob(f"reads.{rank}.*") for size in call.findall(log.read_text()))

    def assert_spread(self, work, pattern):
        size = sum(path.stat().st_size for path in self.results.glob(pattern))
        self.assertGreater(size, 0)
        for shares in work, [self.input_bytes_read(rank) for rank in range(5)]:
            self.assertGreaterEqual(sum(shares), size)
            self.assertLessEqual(max(shares), 0.3 * sum(shares), shares)

    def assert_as_alone(self, path, made):
        self.rankfs("export", self.results, path, self.out / "alone", "-o", f"cache={self.scratch / 'own'}")
        subprocess.run(["diff", "-r", made, self.out / "alone"], check=True)

    def export(self, path):
        work = self.mpi("export", self.results, path, self.out / "team")
        self.assert_as_alone(path, self.out / "team")
        return work

    def index(self, run):
        work = self.mpi("index", self.results)
        self.rankfs("export", self.results, run, self.out / "indexed")
        self.assert_as_alone(run, self.out / "indexed")
        return work

    def compress(self, pattern):
        for path in list(self.results.glob(pattern)):
            path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
            path.unlink()

    def test_each_rank_is_on_a_host_of_its_own(self):
        seen = subprocess.check_output([*self.hosts.mpirun(), "readlink", "/proc/self/ns/net"], timeout=TIMEOUT)
        self.assertEqual(len(set(seen.split())), 5)

    def test_chrome_traces(self):
        for rank in self.RANKS:
            (self.results / f"node.{rank}.pt.trace.json").write_bytes(
                subprocess.check_output([BUILD / "make_chrome", str(rank), "200000"]))
        self.assert_spread(self.index("merged/chrome"), "*.json")

    def test_an_otf2_archive(self):
        script = ["comm " + " ".join(map(str, self.RANKS))]
        for rank in self.RANKS:
            script += [f"location {rank} 0", f"send 0 {(rank + 1) % 10} 0 0", f"recv 1 {(rank - 1) % 10} 0 0"]
            script += [f"{way} {time} f{time % (rank + 2)}" for time in range(2, 2000) for way in ("enter", "leave")]
        made = subprocess.run([BUILD / "make_otf2", self.results], input="\n".join(script).encode(),
                              timeout=TIMEOUT, check=False)
        need(made.returncode == 0, "libotf2")
        self.assert_spread(self.index("merged/otf2/traces"), "traces/*.evt")

    def test_compressed_logs(self):
        subprocess.run([BUILD / "make_logs", self.results, "10", "30000"], check=True)
        self.compress("*.log")
        folder, = self.ls(self.results, "merged/logs")
        self.assert_spread(self.export(f"merged/logs/{folder}"), "*.gz")

    def test_the_profile_of_compressed_tau_traces(self):
        subprocess.run([BUILD / "make_tau_run", self.results, "10", "100000"], check=True)
        size = sum(path.stat().st_size for path in self.results.glob("*.trc"))
        self.compress("*.trc")
        work = self.export("merged/tau/trace/profile/time/functions.tsv")
        self.assert_spread(work, "*.gz")
        packed = sum(path.stat().st_size for path in self.results.glob("*.gz"))
        self.assertEqual(sum(work), 2 * packed + 2 * size)  # the ends, the rewriting, open calls and the profile

    def test_tau_profiles(self):
        for rank in self.RANKS:
            started = 1_700_000_000_000_000 - (rank == 7) * 10**11  # this one is left over
            metadata = "".join(f"<attribute><name>{name} Timestamp</name><value>{time}</value></attribute>"
                               for name, time in (("Starting", started), ("Ending", started + 10**6)))
            timers = "".join(f'"f{i}" 1 0 {i / 7 + rank} {i / 7 + rank} 0 GROUP="TAU_USER"\n' for i in range(200))
            (self.results / f"profile.{rank}.0.0").write_text(
                f"200 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls # "
                f"<metadata>{metadata}</metadata>\n{timers}0 aggregates\n1 userevents\n"
                f'# eventname numevents max min mean sumsqr\n"size" 3 {rank + 9} 1 4.1 {rank + 200}\n')
        self.assert_spread(self.export("merged/tau"), "profile.*")
        self.assertIn("profile.7.0.0", (self.out / "team/check/problems.tsv").read_text())

    def test_one_file_of_folded_stacks(self):
        for rank in self.RANKS:
            (self.results / f"rank{rank}.folded").write_text(
                "".join(f"main;f{i % 9};g{i} {i + rank + 1}\n" for i in range(300)) + "damage\n")
        run, = self.ls(self.results, "merged/stacks")
        self.assert_spread(self.export(f"merged/stacks/{run}/profile/samples/summary.txt"), "*.folded")

    def test_hpctoolkit_measurements(self):
        for rank in self.RANKS:
            nodes = [(i, i - 1 if i % 5 and i > 3 else 2, 1, 16 * (i % (rank + 20)), i / 7) for i in range(3, 300)]
            (self.results / hpc.name("hpcrun", rank)).write_bytes(
                hpc.sparse(["/no/app"], [(2, 0, 0, hpc.ROOT), *nodes]))
            (self.results / hpc.name("hpctrace", rank)).write_bytes(
                hpc.trace([(time * 1000, 3 + time % 200) for time in range(300)]))
        self.assert_spread(self.index("merged/hpctoolkit"), "*.hpcrun")
