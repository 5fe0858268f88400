"""A format that reads its files from start to end need not know that they are compressed."""

import bz2
import gzip
import lzma
import subprocess

from support import SOURCE, Case, program


def zstd(data):
    return subprocess.run([program("zstd"), "-c"], input=data, capture_output=True, check=True).stdout


CODECS = ((".gz", gzip.compress), (".zst", zstd), (".xz", lzma.compress), (".bz2", bz2.compress))


class Compressed(Case):
    def assert_alike(self, folder, patterns, *paths):
        results = self.copy(SOURCE / "tests" / "data" / folder)
        plain = [self.cat(results, path) for path in paths]
        files = [file for pattern in patterns for file in sorted(results.rglob(pattern))]
        self.assertTrue(files and all(plain))
        for i, file in enumerate(files):
            file.write_bytes(CODECS[i % len(CODECS)][1](file.read_bytes()))
        self.assertEqual([self.cat(results, path) for path in paths], plain)
        for i, file in enumerate(files):
            file.rename(f"{file}{CODECS[i % len(CODECS)][0]}")
        self.assertEqual([self.cat(results, path) for path in paths], plain)

    def test_tau_traces(self):
        self.assert_alike("tau", ["tautrace.[!1]*", "events.*"], "merged/tau/tau.trc", "merged/tau/tau.edf",
                          "merged/tau/trace/events.tsv", "merged/tau/ranks=0-1/trace/trace.json")

    def test_a_tau_trace_that_is_cut_short_keeps_its_start(self):
        results = self.copy(SOURCE / "tests" / "data" / "tau")
        path = "merged/tau/ranks=0/trace/events.tsv"
        whole = self.cat(results, path)
        file = results / "tautrace.0.0.0.trc"
        packed = gzip.compress(file.read_bytes())
        file.unlink()
        file.with_suffix(".trc.gz").write_bytes(packed[:len(packed) * 3 // 4])
        start = self.cat(results, path)
        self.assertTrue(len(whole) // 3 < len(start) < len(whole))
        self.assertIn(b"unfinished: tautrace.0.0.0.trc.gz", self.rankfs("check", results, status=1).stdout)

    def test_chrome(self):
        self.assert_alike("chrome", ["*.json"], "merged/chrome/trace/events.tsv")

    def test_tau_profiles(self):
        self.assert_alike("tau-profiles", ["profile.*"], "merged/tau/profile/functions.tsv")

    def test_hpctoolkit(self):
        self.assert_alike("hpctoolkit", ["*.hpcrun", "*.hpctrace"], "merged/hpctoolkit/trace/events.tsv",
                          "merged/hpctoolkit/profile/REALTIME_sec/functions.tsv")

    def test_cilk(self):
        self.assert_alike("cilk", ["*.cilklog"], "merged/cilk/fib/steals.tsv")

    def test_superpmi(self):
        folder = SOURCE / "tests" / "data" / "superpmi"
        run = "merged/superpmi/7/"
        self.assert_alike("superpmi", ["Parallel*"], *(run + name for name in self.ls(folder, run)
                                                       if name.endswith((".mcl", ".csv")) and self.cat(folder, run + name)))

    def test_otf_cpt(self):
        results = self.copy(SOURCE / "tests" / "data" / "pop")
        plain = self.cat(results, "merged/pop/strong/scaling.tsv")
        for file in list(results.glob("strong-*")):
            file.write_bytes(gzip.compress(file.read_bytes()))
            file.rename(f"{file}.gz")
        self.assertEqual(self.cat(results, "merged/pop/strong/scaling.tsv"), plain.replace(b".txt", b".txt.gz"))

    def test_tables(self):
        self.assert_alike("tables", ["*.csv"], "merged/tables/metrics_rankN.csv/all.tsv")

    def test_logs(self):
        self.assert_alike("logs", ["train.?.log"], "merged/logs/train.N.log/all.log")
