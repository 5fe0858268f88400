"""Very many workers, few descriptors, bounded memory, and few system calls for each worker."""

import os
import resource
import shutil
import subprocess

import tau
from support import BUILD, RANKFS, TIMEOUT, Case, program

WORKERS = 65_536
BUDGET = 512 << 20


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


class Wide(Case):
    # A disk takes minutes to make and remove so many files.
    scratch_in = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 2 << 30 else None

    def read(self, *paths):
        """The files, through a mount that may open 256 descriptors and must keep its budget."""
        with self.mount(self.results, preexec_fn=few_descriptors) as mount:
            self.assertEqual(len(os.listdir(mount.path)), len(os.listdir(self.results)) + 1)
            contents = [(mount / "merged" / path).read_bytes() for path in paths]
            with open(f"/proc/{mount.daemon.pid}/status", encoding="ascii") as status:
                peak, = (int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
        self.assertLess(peak, BUDGET)
        return contents

    def test_a_trace(self):
        subprocess.run([BUILD / "make_tau_run", self.results, str(WORKERS), "1"], check=True)
        trc, events = self.read("tau/tau.trc", "tau/trace/events.tsv")
        self.assertEqual(len(trc), sum(path.stat().st_size for path in self.results.glob("*.trc")))
        self.assertEqual(events.count(b"\tenter\tMPI_Init()\t"), WORKERS)

    def test_a_profile(self):
        for rank in range(WORKERS):
            (self.results / f"profile.{rank}.0.0").write_text(
                "2 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n"
                f'"main" 1 1 10 {10 + rank} 0 GROUP="TAU_USER" \n'
                f'"solve" 2 0 {rank} {rank} 0 GROUP="TAU_USER" \n0 aggregates\n')
        functions, = self.read("tau/profile/TIME/functions.tsv")
        self.assertIn(b"\nsolve\t%d\t%d\t" % (2 * WORKERS, sum(range(WORKERS))), functions)

    def test_a_log(self):
        for rank in range(WORKERS):
            (self.results / f"out.{rank}.log").write_text(
                f"2025-03-04T09:15:01 start\n2025-03-04T09:15:02.{WORKERS - rank:06} done\n")
        merged, grouped = self.read("logs/out.N.log/all.log", "logs/out.N.log/grouped.log")
        self.assertEqual([int(line[1:line.index(b"]")]) for line in merged.splitlines()],
                         [*range(WORKERS), *reversed(range(WORKERS))])
        self.assertIn(b"0-65535", grouped)


class Uneven(Case):
    """Blocks keep to the budget where the trace is far denser in one place than on average."""

    def peak(self):
        done = subprocess.run([program("time"), "-f", "%M", RANKFS, "cat", self.results, "-o",
                               f"cache={self.cache},memory=16M,threads=2", "merged/tau/trace/trace.json"],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=TIMEOUT, check=True)
        return int(done.stderr.split()[-1]) << 10

    def test_long_names_in_a_row(self):
        tau.write_rank(self.results, 0, [(1 + (200_000 <= i < 240_000), (1, -1)[i % 2], tau.EPOCH + i)
                                         for i in range(400_000)], timers=("a", "x" * 6000))
        self.assertLess(self.peak(), 100 << 20)  # one span alone makes 6 MB

    def test_all_workers_idle_and_then_burst(self):
        for rank in range(1000):
            tau.write_rank(self.results, rank, [(1, 1, tau.EPOCH)] + [
                (1, (-1, 1)[i % 2], tau.EPOCH + 10**7 + i) for i in range(319)])
        self.assertLess(self.peak(), 30 << 20)


class Calls(Case):
    def calls_for(self, ranks, *command):
        results = self.scratch / f"run-{ranks}"
        subprocess.run([BUILD / "make_tau_run", results, str(ranks), "1"], check=True)
        self.rankfs("index", results)
        log = self.scratch / "calls"
        subprocess.run([program("strace"), "-fqqc", "-o", log, "-e", "trace=%file,%desc", RANKFS, "-o",
                        f"cache={self.cache}", *(results if word is None else word for word in command)],
                       stdout=subprocess.DEVNULL, timeout=TIMEOUT, check=True)
        return int(log.read_text().splitlines()[-1].split()[3])

    def test_on_a_slow_filesystem_the_reads_of_one_block_overlap(self):
        subprocess.run([BUILD / "make_tau_run", self.results, "200", "40000"], check=True)
        path, log = "merged/tau/tau.trc", self.scratch / "calls"
        wanted = self.cat(self.results, path)
        slowly = subprocess.check_output(
            [program("strace"), "-fqqy", "-s0", "-o", log, "-e", "trace=pread64", "-e",
             "inject=pread64:delay_enter=2ms", RANKFS, "-o", f"cache={self.cache},threads=1", "cat",
             self.results, path], timeout=TIMEOUT)
        self.assertTrue(slowly == wanted)
        last_reads = [line for line in log.read_text().splitlines() if ".trc>" in line][-100:]
        self.assertGreater(len({line.split()[0] for line in last_reads}), 8)  # threads

    def test_with_a_kept_cache_sizes_cost_one_stat_for_each_file(self):
        command = ("ls", "-lR", None, "merged/tau")
        more = self.calls_for(400, *command) - self.calls_for(200, *command)
        self.assertLess(more / 200, 2.2)  # a trace and an edf
