"""merged/pop/PREFIX/ and the scaling files of merged/compare/."""

import re
from xml.etree import ElementTree

import phases
from support import SOURCE, Case, corpus, rows

DATA = SOURCE / "tests" / "data" / "pop"
SMALL = (DATA / "strong-1x1.txt").read_bytes()
LARGE = (DATA / "strong-4x2.txt").read_bytes()


def pick(table, *columns):
    return [tuple(row[column] for column in columns) for row in table]


class Scaling(Case):
    def series(self, name, results=None):
        return self.table(results or self.results, f"merged/pop/{name}/scaling.tsv")

    def problems(self, name):
        return self.table(self.results, f"merged/pop/{name}/check/problems.tsv")

    def write(self, files):
        for name, data in files.items():
            (self.results / name).write_bytes(data)

    def test_every_layout_gives_the_numbers_of_the_original_script(self):
        for folder in ("normal", "verbose", "v2024-verbose", "published"):
            table = self.series("data" if folder == "published" else "strong",
                                corpus("pop", "scaling", "results", folder))
            wanted = rows(corpus("pop", "scaling", "expected", f"{folder}.tsv").read_bytes())
            self.assertEqual(len(table), len(wanted))
            for row, right in zip(table, wanted):
                self.assertEqual(row["processes"], right.pop("size").split("x")[0])
                self.assertEqual(row["flag"], "")
                for column, value in right.items():
                    self.assertAlmostEqual(float(row[column]), float(value), 5, (folder, column))

    def test_each_metric_is_read_from_its_own_row(self):
        [row] = self.series("hybrid", corpus("pop", "hybrid", "results-otfcpt"))
        lines = corpus("pop", "hybrid", "expected", "analytic.tsv").read_bytes()
        for right in rows(re.sub(rb"(?m)^#.*\n", b"", lines))[:20]:
            self.assertEqual(float(row[right["metric"]]), float(right["otfcpt"]), right["metric"])

    def test_reports_without_times_have_no_scalability(self):
        results = corpus("pop", "scaling", "results", "v2024-normal")
        self.assertEqual(
            pick(self.series("strong", results), "processes", "threads", "strong_global_efficiency"),
            [("1", "1", ""), ("2", "2", ""), ("2", "4", ""), ("4", "8", ""), ("4", "12", "")])
        self.assertIn(b"verbose=1", self.cat(results, "merged/pop/strong/scaling.txt"))

    def test_odd_reports_are_normalised_or_flagged(self):
        results = corpus("pop", "odd-reports", "results-otfcpt")
        for name, *wanted in [("default-stdout.log", "", "0.611", "1"),
                              ("percent", "", "0.61916", "1"),
                              ("never-started", "nan", "", ""),
                              ("two-windows", "impossible", "4.018", ""),
                              ("v2024-mpi-only", "impossible", "-6.24539279318423e+49", "")]:
            self.assertEqual(pick(self.series(name, results), "flag", "parallel_efficiency",
                                  "weak_computational_scalability"), [tuple(wanted)])
            text = self.cat(results, f"merged/pop/{name}/scaling.txt")
            self.assertEqual(b"FLAGGED" in text, bool(wanted[0]))
            ElementTree.fromstring(self.cat(results, f"merged/pop/{name}/scaling.svg"))

    def test_counts(self):
        row = self.series("strong", DATA)[1]
        self.assertEqual(list(row)[:2], ["processes", "threads"])
        self.assertEqual(
            pick([row], "mpi_collective_calls", "mpi_send_calls", "mpi_icollective_calls",
                 "ompt_implicit_task_begin", "ompt_implicit_task_end", "ompt_task_create"),
            [("8", "0", "", "2", "1", "0")])
        self.assertEqual(self.series("default-stdout.log", DATA)[0]["mpi_send_calls"], "")

    def test_text_and_picture_show_the_table(self):
        text = self.cat(DATA, "merged/pop/strong/scaling.txt").decode()
        self.assertRegex(text, r"Processes x threads +1x1 +4x2\n")
        self.assertRegex(text, r"\nParallel efficiency +100\.0% +70\.4%\n")
        picture = ElementTree.fromstring(self.cat(DATA, "merged/pop/strong/scaling.svg"))
        self.assertLessEqual(set(re.findall(r"[\d.]+%", text)), set(picture.itertext()))

    def test_a_job_output_with_several_labelled_reports(self):
        labelled = b"".join(b" 0: " + line for line in (LARGE + SMALL).splitlines(True))
        self.write({"slurm-7.out": b"step\n" * 100_000 + labelled + b"epilogue\n",
                    "slurm-8.out": b"Parallel Efficiency: 1\n", "mesh-4x4.txt": b"1 2 3\n"})
        self.assertEqual(self.ls(self.results, "merged/pop"), ["slurm-7.out"])
        table = self.series("slurm-7.out")
        self.assertEqual(table[1]["run"], "slurm-7.out:100002")
        self.assertEqual([{**row, "run": ""} for row in table],
                         [{**row, "run": ""} for row in self.series("strong", DATA)])

    def test_ways_of_saving_a_report(self):
        self.write({"strong-1x1.txt": SMALL})
        for data in (LARGE.replace(b"\n", b"\r\n"), LARGE.decode().encode("utf-16"), LARGE.rstrip(),
                     re.sub(rb"(\d)\.(\d)", rb"\1,\2", LARGE)):
            self.write({"strong-4x2.txt": data})
            self.assertEqual(self.series("strong"), self.series("strong", DATA))

    def test_a_cut_report_never_gives_a_wrong_number(self):
        whole = self.series("strong", DATA)[1]
        self.write({"strong-1x1.txt": SMALL})
        known = []
        for size in range(0, len(LARGE) - 2, 41):
            self.write({"strong-4x2.txt": LARGE[:size]})
            row = self.series("strong")[1]
            self.assertEqual(row.pop("flag"), "incomplete", size)
            for column, value in row.items():
                self.assertIn(value, ("", whole[column]), (size, column))
            known.append(sum(value != "" for value in row.values()))
        self.assertEqual(known, sorted(known))  # what came before the cut is kept
        self.assertGreater(known[-1], known[0] + 10)
        self.assertEqual(pick(self.problems("strong"), "severity", "file"),
                         [("unfinished", "strong-4x2.txt")])

    def test_a_flagged_report_is_not_the_base(self):
        self.write({"a-1x1.txt": re.sub(rb"(Load Balance: +)1.000", rb"\g<1>0.500", SMALL),
                    "a-4x2.txt": LARGE})
        self.assertEqual(pick(self.series("a"), "flag", "speedup"), [("impossible", ""), ("", "1")])
        self.assertEqual(self.rankfs("check", self.results, status=1).stdout.count(b"a-1x1.txt"), 1)
        self.assertEqual(self.table(self.results, "merged/compare/check/problems.tsv"),
                         self.problems("a"))

    def test_a_wrong_product_is_no_metric_factor(self):
        wrong = re.sub(rb"(?m)^(Parallel Efficiency: +)1.000", rb"\g<1>0.100", SMALL)
        self.write({"a-1x1.txt": wrong})
        self.assertEqual(pick(self.series("a"), "flag", "load_balance"), [("impossible", "1")])

    def test_fewer_threads_than_processes(self):
        self.write({"a-4x2.txt": re.sub(rb"(Number of threads: +)8", rb"\g<1>2", LARGE)})
        self.assertEqual(pick(self.series("a"), "flag", "threads"), [("impossible", "2")])

    def test_contents_win_over_the_name(self):
        self.write({"-4x1.txt": LARGE})
        self.assertEqual(pick(self.series("_"), "processes", "threads"), [("4", "8")])
        self.assertEqual(pick(self.problems("_"), "severity"), [("note",)])

    def test_too_many_reports_in_a_file(self):
        self.write({"job.o1": LARGE[LARGE.index(b"----------------POP"):] * 4100})
        self.assertEqual(len(self.series("job.o1")), 4096)
        self.assertIn("limit of 4096", self.problems("job.o1")[0]["message"])
        self.assertIn(b"32 of 4096 runs", self.cat(self.results, "merged/pop/job.o1/scaling.svg"))

    def test_compare_has_traces_and_reports(self):
        for name, ranks in (("three", 3), ("deep/<six>", 6)):
            (self.results / name).mkdir(parents=True)
            phases.write_ring(self.results / name, ranks, 12 // ranks)
        self.write({"deep/strong-4x2.txt": LARGE})
        table = self.table(self.results, "merged/compare/scaling.tsv")
        self.assertEqual(pick(table, "processes", "threads", "run"),
                         [("3", "3", "three/tau"), ("6", "6", "deep/<six>/tau"),
                          ("4", "8", "deep/strong-4x2.txt")])
        self.assertEqual(pick(table[1:2], "speedup", "strong_global_efficiency",
                              "weak_global_efficiency", "mpi_sendrecv_calls"),
                         [("2", "0.5", "1", "12")])
        ElementTree.fromstring(self.cat(self.results, "merged/compare/scaling.svg"))
