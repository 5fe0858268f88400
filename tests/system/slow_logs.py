"""Logs written by a real mpirun, on this machine alone."""

import subprocess
import sys

from support import TIMEOUT, Case, program

JOB = """
import datetime, os, socket, sys, time
rank = int(os.environ["OMPI_COMM_WORLD_RANK"])
def say(text):
    print(datetime.datetime.now().isoformat(timespec="microseconds"), text, flush=True)
say(f"rank {rank} starts, host={socket.gethostname()} pid={os.getpid()}")
for step in range(5):
    time.sleep(0.02)
    say(f"step {step}")
if rank == 2:
    import traceback
    try:
        {}["shard"]
    except KeyError:
        traceback.print_exc()
else:
    say("done")
"""


class RealMpirun(Case):
    def launch(self, *flags):
        """Where the ranks' folders are, under the results."""
        subprocess.run([program("mpirun.openmpi"), "--allow-run-as-root", "--oversubscribe",
                        "--host", "localhost:4", "--mca", "plm", "isolated",
                        "--mca", "oob_tcp_if_include", "lo", "-n", "4", *flags,
                        "--output-filename", self.results / "out", sys.executable, "-c", JOB],
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, timeout=TIMEOUT, check=True)
        return next(self.results.glob("out/*/rank.0")).parent.relative_to(self.results)

    def check(self, job):
        logs = f"{job}/merged/logs"
        self.assertEqual(self.ls(self.results, logs), ["stderr", "stdout"])
        lines = self.cat(self.results, f"{logs}/stdout/all.log").splitlines(keepends=True)
        for rank in range(4):
            self.assertEqual(b"".join(line[4:] for line in lines if line.startswith(b"[%d] " % rank)),
                             (self.results / job / f"rank.{rank}/stdout").read_bytes())
        grouped = self.cat(self.results, f"{logs}/stdout/grouped.log").splitlines()
        self.assertEqual(sorted(line.split()[0] for line in grouped), [b"[0-1,3]"] + [b"[0-3]"] * 6)
        errors = self.cat(self.results, f"{logs}/stderr/errors.log").decode()
        self.assertRegex(errors, r"^\[2\] .*Traceback.*\n(\[2\] .*\n)+\[2\] .*KeyError: 'shard'\n$")
        self.assertIn(b"silent:        0-1,3\n", self.cat(self.results, f"{logs}/stderr/last.log"))
        return lines

    def test_plain(self):
        times = [line.split()[1] for line in self.check(self.launch())]
        self.assertEqual(times, sorted(times))

    def test_tagged_and_stamped(self):
        self.check(self.launch("--tag-output", "--timestamp-output"))
