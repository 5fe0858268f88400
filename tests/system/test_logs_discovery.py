"""Which files are ranks' logs, and which are not."""

import gzip
import random
import shutil

from support import Case

TEXT = b"some text\nand more, too\n"


class Discovery(Case):
    def found(self, names, content=TEXT, *options, at="."):
        """The ranks of each run of logs that these files make."""
        shutil.rmtree(self.results)
        for name in names.split():
            path = self.results / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        merged = "merged" if at == "." else f"{at}/merged"
        if "logs" not in self.ls(self.results, merged, *options):
            return {}
        return {run: [int(row["rank"]) for row in
                      self.table(self.results, f"{merged}/logs/{run}/workers.tsv", *options)]
                for run in self.ls(self.results, f"{merged}/logs", *options)}

    def test_layouts(self):
        glog = "train.{}.me.log.{}.20250304-091502.{} ".format
        for names, runs in {
            "train.0.log train.1.log.gz train.10.log": {"train.N.log": [0, 1, 10]},
            "train.0.log train.1.log train.1.log.gz": {"train.N.log": [0, 1]},
            "out.0000 out.0001 out": {"out.N": [0, 1]},
            "train.log.0 train.log.1": {"train.log.N": [0, 1]},
            "log.txt.rank1 log.txt.rank2": {"log.txt.rankN": [1, 2]},
            "f.prterun-n1-47@1.0.out f.prterun-n1-47@1.1.out f.prterun-n1-47@1.0.err "
            "f.prterun-n1-47@1.1.err": {"f.prterun-n1-47@1.N.err": [0, 1],
                                        "f.prterun-n1-47@1.N.out": [0, 1]},
            "slurm-88-0.out slurm-88-1.out slurm-89-0.out slurm-89-1.out slurm-88.out":
                {"slurm-88-N.out": [0, 1], "slurm-89-N.out": [0, 1]},
            "r0.481234.out r1.481234.out r0.481299.out r1.481299.out":
                {"rN.481234.out": [0, 1], "rN.481299.out": [0, 1]},
            "run-2025-03-04.0.log run-2025-03-04.1.log": {"run-2025-03-04.N.log": [0, 1]},
            "nccl.n1.4711.log nccl.n1.4712.log": {"nccl.n1.N.log": [0, 1]},
            "a.0.log a.1.log a.0.log.1 a.1.log.1 a.0.log.2.gz a.1.log.2.gz":
                {"a.N.log": [0, 0, 0, 1, 1, 1]},
            "a-000000-000-007f0100-3282-0.log a-000002-000-007f0101-3-0.log": {"hpctoolkit": [0, 2]},
            glog("n1", "INFO", 7) + glog("n1", "ERROR", 7) + glog("n1", "INFO", 8) +
            glog("n1", "ERROR", 8) + glog("n2.site", "INFO", 7): {"train.INFO": [0, 1, 2]},
        }.items():
            with self.subTest(names):
                self.assertEqual(self.found(names), runs)

    def test_open_mpi_folders(self):
        for job in "d/1", "d/prterun-n1-47@1":
            names = " ".join(f"{job}/rank.{rank:02}/{stream}" for rank in (0, 1, 10)
                             for stream in ("stdout", "stderr"))
            self.assertEqual(self.found(names, at=job), {"stderr": [0, 1, 10], "stdout": [0, 1, 10]})

    def test_names_that_are_no_ranks(self):
        for names in ("out.0.log", "a0.c a1.c", "a0.py a1.py",
                      "a0.csv a1.csv.gz", "a.csv.0 a.csv.1", "a0.json a1.json",
                      "events.0.edf events.1.edf", "app.log app.log.1 app.log.2.gz",
                      "app.log.1 app.log.2", "syslog syslog.1 syslog.2", "app.log app.1.log app.2.log",
                      "app.2025-03-04.log app.2025-03-05.log", "app.log-20250304 app.log-20250305",
                      "slurm-11.out slurm-12.out", "slurm-4711_0.out slurm-4711_1.out",
                      "train-481234.out train-481299.out", "sim.o48123 sim.o48124",
                      "run1/out.log run2/out.log", ".nfs0001 .nfs0002"):
            with self.subTest(names):
                self.assertEqual(self.found(names), {})

    def test_contents_that_are_no_logs(self):
        for content in (random.Random(1).randbytes(4000), bytes(100), b"\1\0\0\0\2\0\0\0",
                        b'{"loss": 1}\n', b'[\n {"a": 1}]', b"step,loss\n1,0.5\n",
                        b"#!/bin/sh\necho\n", b"#include <stdio.h>\n"):
            for names in "part.0 part.1", "part.0.gz part.1.gz":
                with self.subTest(content=content[:20], names=names):
                    self.assertEqual(self.found(names, content), {})

    def test_commas_in_a_prefix_make_no_table(self):
        for line in b"[1,0]<stdout>: step\n", b"2025-03-04 09:15:02,123 INFO shape=(3,4)\n":
            self.assertEqual(self.found("out.0 out.1", line * 3), {"out.N": [0, 1]})
        self.assertEqual(self.found("out.0 out.1", b"2025-03-04 09:15:02,5,0.25\n" * 3), {})

    def test_empty_files_are_judged_by_name(self):
        self.assertEqual(self.found("out.0 out.1 part.0 part.1", b""), {"out.N": [0, 1]})

    def test_a_pattern_covers_the_rest(self):
        for pattern, names, runs in (
                ("out.%r.csv", "out.3.csv out.x.csv", {"out.N.csv": [3]}),
                ("*.%r.txt", "a1.10.txt b2.21.txt.gz", {"_.N.txt": [10, 21]}),
                ("job7%r", "job70 job712", {"job7N": [0, 12]}),
                ("w%r/%r.txt", "w0/0.txt w1/1.txt w1/2.txt", {"wN_N.txt": [0, 1]})):
            with self.subTest(pattern):
                self.assertEqual(self.found(names, TEXT, "-o", f"logs={pattern}"), runs)
