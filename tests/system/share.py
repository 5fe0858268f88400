"""What the tests of both NFS servers share: the results, and the files of contrib/nfs/."""

import os

from support import SAMPLE, SOURCE, Case, need

MANY = [f"file{number}" for number in range(10_000)]
PATHS = ["job/tautrace.0.0.0.trc", "job/merged/README.txt", "job/merged/tau/tau.trc",
         "job/merged/tau/trace/events.tsv", "job/merged/tau/trace/trace.pftrace",
         "job/merged/tau/ranks=1-2/time=1ms..2s/trace/trace.json"]
PRIVATE = "private/merged/tau/tau.trc"


def contrib(name):
    """With the loopback address for the example's clients."""
    return (SOURCE / "contrib/nfs" / name).read_text().replace("192.0.2.0/24", "127.0.0.1")


class ShareCase(Case):
    def setUp(self):
        need(os.geteuid() == 0, "root")
        self.addCleanup(os.umask, os.umask(0o022))
        super().setUp()
        self.copy(SAMPLE, "job")
        (self.copy(SAMPLE, "private") / "events.2.edf").chmod(0o600)
        (self.results / "many").mkdir()
        for name in MANY:
            (self.results / "many" / name).touch()
