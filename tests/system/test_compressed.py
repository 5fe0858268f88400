"""A format that reads its files from start to end need not know that they are compressed."""

import bz2
import gzip
import lzma
import subprocess

from support import SOURCE, Case, program


def zstd(data):
    return subprocess.run([program("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


CODECS = (gzip.compress, zstd, lzma.compress, bz2.compress)


class Compressed(Case):
    def assert_alike(self, folder, patterns, *paths):
        results = self.copy(SOURCE / "tests" / "data" / folder)
        plain = [self.cat(results, path) for path in paths]
        files = [file for pattern in patterns for file in sorted(results.rglob(pattern))]
        self.assertTrue(files and all(plain))
        for i, file in enumerate(files):
            file.write_bytes(CODECS[i % len(CODECS)](file.read_bytes()))
        self.assertEqual([self.cat(results, path) for path in paths], plain)

    def test_tau_profiles(self):
        self.assert_alike("tau-profiles", ["profile.*"], "merged/tau/profile/functions.tsv")

    def test_hpctoolkit(self):
        self.assert_alike("hpctoolkit", ["*.hpcrun", "*.hpctrace"], "merged/hpctoolkit/trace/events.tsv",
                          "merged/hpctoolkit/profile/REALTIME_sec/functions.tsv")

    def test_cilk(self):
        self.assert_alike("cilk", ["*.cilklog"], "merged/cilk/fib/steals.tsv")

    def test_logs(self):
        self.assert_alike("logs", ["train.?.log"], "merged/logs/train.N.log/all.log")
