"""events.parquet and calls.parquet, as DuckDB and pyarrow read them through a mount."""

import os
import re
import subprocess
from pathlib import Path

import tau
from support import BUILD, SAMPLE, SOURCE, TIMEOUT, Case, need, program
from tau import EPOCH

READERS = Path(__file__).with_name("parquet_readers.py")
TABLES = ("events.parquet", "calls.parquet")


def python():
    need(os.environ.get("PARQUET_PREFIX"), "PARQUET_PREFIX")
    return Path(os.environ["PARQUET_PREFIX"]) / "bin" / "python"


class Parquet(Case):
    def read(self, *args, under=()):
        done = subprocess.run([*under, python(), READERS, *map(str, args)], capture_output=True,
                              text=True, timeout=TIMEOUT, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [int(word) for word in done.stdout.split()]

    def same(self, *traces):
        """Both readers get each row of both tables. Returns how many there are."""
        return self.read("same", *(trace / table for trace in traces for table in TABLES))

    def test_each_kind_of_trace_under_selectors(self):
        self.copy(SAMPLE, "sample")
        for name in ("chrome", "hpctoolkit", "otf2"):
            self.copy(SOURCE / "tests" / "data" / name, name)
        with self.mount(self.results) as mount:
            runs = [path.parent for path in mount.path.glob("*/merged/**/trace")]
            self.assertGreaterEqual(len(runs), 4)
            counts = self.same(*(run / selector / "trace" for run in runs
                                 for selector in ("", "time=1ns..", "ranks=0-1", "clock=sync")))
            self.assertTrue(all(counts), counts)
            sample = mount / "sample/merged/tau"
            self.assertEqual(self.same(sample / "time=1h..2h/trace"), [0, 0])
            self.assertTrue(all(self.same(sample / "time=100ms..300ms/trace")))

    def test_long_and_odd_names_and_extreme_numbers(self):
        names = [b'=say "hi"\t\\', b"bad \xff\x01", "grüße".encode(),
                 *(b"%d::" % i + b"long<template>" * 9 for i in range(100_000))]
        ids = range(1, len(names) + 1)
        (self.results / "rank0.json").write_bytes(b"[" + b",".join(
            b'{"ph":"X","pid":1,"tid":1,"ts":%d,"dur":%d,"name":"%s"}'
            % (i, 2**52 if i == 1 else 1, name.replace(b"\\", b"\\\\").replace(b'"', b'\\"')
               .replace(b"\t", b"\\t").replace(b"\x01", b"\\u0001"))
            for i, name in zip(ids, names)) + b"]")
        tau.write_rank(self.results, 0, [(tau.SEND, tau.message(i % 7, i, i * 2**15), EPOCH + i)
                                         for i in range(1000)])
        with self.mount(self.results) as mount:
            self.assertEqual(self.same(mount / "merged/chrome/trace", mount / "merged/tau/trace"),
                             [2 * len(names), len(names), 1000, 0])

    def test_many_groups_are_small_and_the_same_with_any_options(self):
        subprocess.run([BUILD / "make_tau_run", self.results, "4", "300000"], check=True)
        with self.mount(self.results) as mount:
            trace = mount / "merged/tau/trace"
            events, _ = self.same(trace)
            for table in TABLES:
                self.assertLess((trace / table).stat().st_size, 16 * events)
                self.assertEqual(
                    self.cat(self.results, f"merged/tau/trace/{table}", "-o",
                             f"memory=64M,threads=1,cache={self.scratch}/other"),
                    (trace / table).read_bytes())

    def test_a_query_on_a_moment_reads_little(self):
        subprocess.run([BUILD / "make_tau_run", self.results, "4", "6000000"], check=True)
        wanted = len(self.table(self.results, "merged/tau/time=1s..1.01s/trace/events.tsv"))
        with self.mount(self.results) as mount:
            path = mount / "merged/tau/trace/events.parquet"
            for reader in ("duckdb", "pyarrow"):
                log = self.scratch / reader
                strace = [program("strace"), "-ff", "-s0", "-P", path, "-e", "read,pread64", "-o", log]
                self.assertEqual(self.read(reader, path, 10**9, 101 * 10**7, under=strace), [wanted])
                got = sum(int(size) for part in self.scratch.glob(f"{reader}.*")
                          for size in re.findall(r"= (\d+)$", part.read_text(), re.M))
                self.assertTrue(0 < got < path.stat().st_size / 20, got)
