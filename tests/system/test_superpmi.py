"""merged/superpmi/TAG/"""

import csv
import io
import os
import random
from collections import Counter

import resaved
from support import SOURCE, Case, by_corpus, corpus, rows

DATA = SOURCE / "tests" / "data" / "superpmi"
RUN = "merged/superpmi/7"
COUNTERS = ["loaded", "jitted", "failed", "excluded", "missing", "diffs", "assert_lines",
            "asm_diff_lines", "missing_lines", "error_lines"]


def mcl(*numbers):
    return b"".join(b"%d\r\n" % number for number in numbers)


def numbers(data):
    return [int(word) for word in data.split()]


def pick(table, *columns):
    return [tuple(row[column] or "-" for column in columns) for row in table]


class Corpus(Case):
    def runs(self):
        """Each run's files by name, its inputs, and the folder of its right answers."""
        root = corpus("superpmi")
        with self.mount(root) as mount:
            for answers in sorted(root.glob("*/expected/*")):
                case = answers.parents[1].name
                folder = mount / case / "results/merged/superpmi" / answers.name
                files = {path.name: path.read_bytes()
                         for path in folder.iterdir() if path.is_file()}
                files["problems"] = (folder / "check/problems.tsv").read_bytes()
                yield case, files, root / case / "results", answers

    def test_every_case(self):
        count = 0
        for case, files, inputs, answers in self.runs():
            with self.subTest(case=case, tag=answers.name):
                self.check_answers(files, answers)
                self.check_logs(files, inputs, answers.name)
                self.check_lists(files)
                self.assertEqual(b"\n" in files["problems"].rstrip(),
                                 case in ("crashed-worker", "usage-error"), files["problems"])
                count += 1
        self.assertEqual(count, by_corpus(14, 5))

    def check_answers(self, files, answers):
        for answer in answers.iterdir():
            ours, right = files[answer.name], answer.read_bytes()
            if answer.name == "summary.txt":
                self.assertEqual(ours.splitlines()[0], right.rstrip())
            elif answer.name == "workers.tsv":
                self.assertEqual(pick(rows(ours), "worker", *COUNTERS),
                                 pick(rows(right), "worker", *COUNTERS))
            elif answer.name == "asmdiffs.tsv":
                columns = list(rows(right)[0])
                self.assertEqual(pick(rows(ours), *columns), pick(rows(right), *columns))
            elif answer.name == "asserts.tsv":
                self.check_asserts(files, rows(right.replace(b"\\", b"\\\\")))
            else:
                self.assertEqual(ours, right, answer.name)

    def check_asserts(self, files, right):
        place = ("file", "line", "expression")
        ours = [{**row, "context": row["context"] if row["basis"] == "stated" else "-"}
                for row in rows(files["assert-methods.tsv"])]
        self.assertCountEqual(pick(ours, *place, "il_size", "context"),
                              pick(right, *place, "il_size", "context"))
        counts, smallest = Counter(pick(right, *place)), {}
        for row in right:
            smallest.setdefault(pick([row], *place)[0], row["il_size"])
        self.assertCountEqual(pick(rows(files["asserts.tsv"]), *place, "count", "il_size"),
                              [(*key, str(counts[key]), smallest[key]) for key in counts])

    def check_logs(self, files, inputs, tag):
        for stream in ("stdout", "stderr"):
            right = b""
            for worker in range(len(rows(files["workers.tsv"]))):
                text = (inputs / f"ParallelSuperPMI-{stream}-{tag}-{worker}.txt").read_bytes()
                right += b"".join(b"[%d] %s\n" % (worker, line)
                                  for line in text.splitlines() if line)
            self.assertEqual(files[f"{stream}.log"], right)
        contexts = [int(row["context"]) for row in rows(files["messages.tsv"]) if row["context"]]
        self.assertEqual(contexts, sorted(contexts))

    def check_lists(self, files):
        errors, misses, asserts = (numbers(files[f"{name}.mcl"])
                                   for name in ("errors", "misses", "asserts"))
        for name in ("errors", "misses", "asserts", "suspects"):
            self.assertEqual(files[f"{name}.mcl"], mcl(*sorted(set(numbers(files[f"{name}.mcl"])))))
        self.assertEqual(sorted(errors + misses), sorted(set(numbers(files["fail.mcl"]))))
        self.assertLessEqual(set(asserts), set(errors))
        if "details.csv" in files:
            header, *lines = files["details.csv"].splitlines()
            lines.sort(key=lambda line: int(line.split(b",")[0]))
            self.assertEqual(files["details-sorted.csv"].splitlines(), [header, *lines])

    def case(self, name):
        root = corpus("superpmi", name)
        return root / "results", f"merged/superpmi/{os.listdir(root / 'expected')[0]}"

    def test_a_crashed_worker(self):
        results, run = self.case("crashed-worker")
        summary = self.cat(results, f"{run}/summary.txt").decode()
        for text in ("PARTIAL: they cover only 3 of 4 workers", "Exit code: -1",
                     "worker 2 last mentioned context 1027; to blame may be 1031, 1035"):
            self.assertIn(text, summary)
        self.assertEqual(self.cat(results, f"{run}/suspects.mcl"), mcl(*range(1031, 1600, 4)))
        self.assertEqual(pick(self.table(results, f"{run}/workers.tsv"), "state"),
                         [("finished",), ("finished",), ("crashed",), ("finished",)])
        self.rankfs("check", results, status=1)

    def test_a_quiet_run_is_no_crash(self):
        results, run = self.case("new-windows-quiet")
        details = csv.DictReader(io.StringIO(self.cat(results, f"{run}/details.csv").decode()))
        counts = Counter(row["Result"] for row in details)
        summary = self.cat(results, f"{run}/summary.txt").decode()
        self.assertRegex(summary, rf"^Loaded \S+  Jitted {sum(counts.values())}  FailedCompile "
                         rf"{counts['Miss'] + counts['Error']} "
                         rf"Excluded \S+ Missing {counts['Miss']}\n")
        self.assertIn("derived from the details", summary)
        self.assertNotIn("PARTIAL", summary)
        self.rankfs("check", results)

    def test_a_usage_error_has_no_totals(self):
        results, run = self.case("usage-error")
        summary = self.cat(results, f"{run}/summary.txt").decode()
        self.assertTrue(summary.startswith("No totals: the run was a usage error"), summary)
        self.assertNotIn("Loaded", summary)

    def test_diff_list_from_the_details(self):
        results, run = self.case("new-linux-diffs")
        details = csv.DictReader(io.StringIO(self.cat(results, f"{run}/details.csv").decode()))
        self.assertEqual(self.cat(results, f"{run}/diff.mcl"),
                         mcl(*sorted(int(r["Context"])
                                     for r in details if r["Has diff"] == "True")))

    def test_inferred_contexts_are_the_stated_ones(self):
        source, run = self.case("metrics-and-diffsinfo")
        for path in self.copy(source).glob("*stdout*"):
            lines = [line.split(b" ") for line in path.read_bytes().splitlines(keepends=True)]
            path.write_bytes(b"".join(b" ".join(w for w in line if w[:1] != b"#")
                                      for line in lines))
        ours, stated = (self.table(r, f"{run}/assert-methods.tsv") for r in (self.results, source))
        self.assertEqual(pick(ours, "context", "method"), pick(stated, "context", "method"))
        self.assertEqual({row["basis"] for row in ours}, {"inferred"})


class Small(Case):
    def setUp(self):
        super().setUp()
        self.copy(DATA)

    def path(self, name):
        return self.results / f"ParallelSuperPMI-{name}"

    def edit(self, name, old, new):
        data = self.path(name).read_bytes()
        self.assertIn(old, data)
        self.path(name).write_bytes(data.replace(old, new))

    def cut(self, name, before):
        data = self.path(name).read_bytes()
        self.path(name).write_bytes(data[:data.index(before)])

    def read(self, name, run=RUN):
        return self.cat(self.results, f"{run}/{name}")

    def problems(self, *columns):
        return pick(rows(self.read("check/problems.tsv")), *columns)

    def states(self):
        return [row["state"] for row in rows(self.read("workers.tsv"))]

    def silence(self):
        for worker in (0, 1):
            self.cut(f"stdout-7-{worker}.txt", b"Loaded")

    def test_lists_and_tables(self):
        lists = {"fail": (2, 3, 4), "diff": (1, 6), "errors": (3, 4), "misses": (2,),
                 "asserts": (3, 4), "suspects": ()}
        for name, contexts in lists.items():
            self.assertEqual(self.read(f"{name}.mcl"), mcl(*contexts), name)
        self.assertEqual(pick(rows(self.read("asserts.tsv")), "methods", "expression", "context",
                              "phase", "method"),
                         [("2", "tag != 'x'", "4", "Lowering", "Pot:Boil()")])
        self.assertEqual(pick(rows(self.read("misses.tsv")), "map", "context"), [("GetLid", "2")])
        self.assertEqual(self.read("regressions.tsv").splitlines()[1:],
                         [b'1\t100\t110\t10\t10\tPot:Say"Hi"(int,int)'])
        self.assertEqual(pick(rows(self.read("improvements.tsv")), "context", "change"),
                         [("6", "-5")])
        overall = rows(self.read("asmdiffs.tsv"))[0]
        self.assertAlmostEqual(float(overall["score_percent"]), (4 ** 0.25 - 1) * 100)
        self.assertEqual(pick(rows(self.read("messages.tsv")), "context", "kind"),
                         [("-", "warning"), ("1", "asm diff"), ("2", "missing"), ("3", "assert"),
                          ("3", "error"), ("3", "error"), ("4", "assert"), ("4", "error"),
                          ("4", "error"), ("5", "excluded"), ("6", "asm diff")])

    def test_one_context(self):
        self.assertEqual(pick(rows(self.read("context=4/messages.tsv")), "context", "stream"),
                         [("4", "stdout"), ("4", "stderr"), ("4", "stderr")])
        self.assertEqual([line[:2] for line in self.read("context=4/details.csv").splitlines()],
                         [b"Co", b"4,"])
        summary = self.read("context=4/summary.txt").decode()
        for text in ("worker 1 of 2", "It is in fail.mcl, errors.mcl, asserts.mcl.", "<ASSERT> #4",
                     "Exception thrown", "Diff result: Error"):
            self.assertIn(text, summary)
        self.assertIn(b"No log or table mentions it", self.read("context=99/summary.txt"))
        self.assertEqual(self.read("context=0/stderr.log"), b"")
        self.assertNotIn("fail.mcl", self.ls(self.results, f"{RUN}/context=4"))

    def test_a_context_out_of_order_is_still_found(self):
        with self.path("stdout-7-0.txt").open("ab") as log:
            log.write(b"ISSUE: <ASM_DIFF> main method 3 of size 1 differs\n")
        self.assertIn(b"main method 3", self.read("context=3/stdout.log"))
        self.assertIn(b"main method 3", self.read("context=3/summary.txt"))

    def test_saved_in_any_form(self):
        names = [f"{RUN}/{name}"
                 for name in ("summary.txt", "fail.mcl", "details.csv", "stdout.log",
                              "asserts.tsv", "workers.tsv", "check/problems.tsv")]
        names += [f"merged/superpmi/9/{name}" for name in ("diffs.csv", "base-metrics.csv")]
        clean = self.rankfs("cat", DATA, *names).stdout
        for title, form in {**resaved.FORMS, "spaced": resaved.spaced}.items():
            with self.subTest(title):
                results = resaved.resave(DATA, self.scratch / title, form)
                self.assertEqual(self.rankfs("cat", results, *names).stdout, clean)

    def test_colours_change_nothing(self):
        names = [f"{RUN}/{name}" for name in ("summary.txt", "messages.tsv", "asserts.tsv",
                                              "workers.tsv", "stdout.log", "stderr.log")]
        for path in self.results.glob("*.txt"):
            path.write_bytes(b"".join(b"\033[1;31m%s\033(B\033[m\n" % line.replace(b":", b":\033[K")
                                      for line in path.read_bytes().splitlines()) + b"\033[0m")
        self.assertEqual(self.rankfs("cat", self.results, *names).stdout,
                         self.rankfs("cat", DATA, *names).stdout)
        self.path("stderr-7-1.txt").write_bytes(b"WARNING: \033x \033[\xff \033[3\n")
        self.assertIn(b"[1] WARNING: \033x \033[\xff \033[3\n", self.read("stderr.log"))

    def test_misses_by_map(self):
        def miss(context, name):
            return f"MISSING: Method context {context} failed to replay: (missing map {name}): x\n"
        self.path("stdout-1-0.txt").write_text(
            miss(1, "A") * 4 + miss(5, "B") + miss(4, "B") + "MISSING: something\n" * 3)
        self.assertEqual(pick(rows(self.read("misses.tsv", "merged/superpmi/1")),
                              "methods", "count", "map", "context"),
                         [("3", "3", "-", "-"), ("2", "2", "B", "4"), ("1", "4", "A", "1")])

    def test_a_diff_list_with_repeats_is_marked(self):
        for contexts, marked in (((1, 2), False), ((1, 1), True)):
            self.path("Diff-1-0.mcl").write_bytes(mcl(*contexts))
            self.assertEqual(b"-c refuses" in self.read("summary.txt", "merged/superpmi/1"), marked)

    def test_asserts_without_a_method_or_cut_by_the_jit_are_grouped_too(self):
        name = "C:M[" + "int," * 3000
        texts = ["n < 4", f"Assertion failed 'x' in '{name}"[:8191], f"Assertion failed '{'y' * 9000}"[:8191],
                 "Assertion failed 'x' in 'small' (IL size 7)", "Assertion failed 'half"]
        self.path("stdout-9-0.txt").write_text("".join(
            f"ISSUE: <ASSERT> #{context} a.cpp (3) - {text}\n" for context, text in enumerate(texts, 1)))
        found = rows(self.read("asserts.tsv", "merged/superpmi/9"))
        self.assertEqual([(row["expression"][:5], row["methods"], row["context"], row["method"]) for row in found],
                         [("x", "2", "4", "small"), ("n < 4", "1", "1", ""), ("yyyyy", "1", "3", "")])

    def test_an_unreadable_log_has_no_counts(self):
        self.path("stderr-7-1.txt").unlink()
        self.path("stderr-7-1.txt").symlink_to("nowhere")
        self.assertEqual(pick(rows(self.read("workers.tsv")), "error_lines"), [("2",), ("-",)])

    def test_what_is_held_whole_is_refused_until_memory_allows_it(self):
        failure = b"ERROR: Method 1 of size 1 failed to load and compile correctly.\n"
        report = b"ISSUE: <ASSERT> #1 a.cpp (1) - Assertion failed 'x' in 'm' (IL size 1)\n"
        cases = [("stdout-2-0.txt", report * 12_000, "assert-methods.tsv", 12_001),
                 ("stderr-3-0.txt", failure * 50_000, "errors.mcl", 1),
                 ("Details-4-0.csv", b"Context,Base size,Diff size\n" + b"1,1,2\n" * 30_000,
                  "regressions.tsv", 30_001)]
        for tag, (name, data, view, lines) in enumerate(cases, 2):
            self.path(name).write_bytes(data)
            path = f"merged/superpmi/{tag}/{view}"
            refusal = self.rankfs("cat", self.results, path, "-o", "memory=1M", status=1)
            self.assertIn(b"limit of 1 MiB; raise memory=", refusal.stderr, name)
            self.assertEqual(self.cat(self.results, path, "-o", "memory=4M").count(b"\n"), lines)

    def test_a_list_beyond_memory_spills(self):
        generator = random.Random(1)
        numbers = [generator.randrange(10**generator.randrange(10)) for _ in range(300_000)] + [2**32 - 1]
        for worker in range(2):
            self.path(f"1-{worker}.mcl").write_text("".join(f"{n}\n" for n in numbers[worker::2]))
            self.path(f"stderr-1-{worker}.txt").write_text("")
        for name, right in (("fail.mcl", numbers), ("misses.mcl", set(numbers) - {0})):
            text = self.cat(self.results, f"merged/superpmi/1/{name}", "-o", "memory=1M")
            self.assertTrue(text == b"".join(b"%d\r\n" % n for n in sorted(right)), name)
        self.assertIn(b"fail.mcl (%d times), misses.mcl" % numbers.count(7),
                      self.cat(self.results, "merged/superpmi/1/context=7/summary.txt", "-o", "memory=1M"))

    def test_text_in_a_list(self):
        self.path("7-1.mcl").write_bytes(b"2\r\n4x\r\n-4\r\n4294967296\r\n 4 \r\n4\r\n")
        self.assertEqual(self.read("fail.mcl"), mcl(2, 3, 4, 4))
        self.assertEqual(self.problems("file", "position"),
                         [("ParallelSuperPMI-7-1.mcl", f"line {n}") for n in (2, 3, 4)])

    def test_many_workers_and_any_numbers(self):
        generator = random.Random(5)
        lists = [[generator.getrandbits(generator.randint(1, 32)) for _ in range(40)]
                 for _ in range(300)]
        for worker, contexts in enumerate(lists):
            self.path(f"1-{worker}.mcl").write_bytes(mcl(*contexts))
        self.assertEqual(self.read("fail.mcl", "merged/superpmi/1"), mcl(*sorted(sum(lists, []))))
        self.assertIn(b"Exit code: unknown", self.read("summary.txt", "merged/superpmi/1"))

    def test_a_list_reads_the_same_at_any_offset(self):
        contexts = sorted([*range(20000), *(10 ** n + d for n in range(5, 10) for d in (-1, 0))])
        self.path("1-0.mcl").write_bytes(mcl(*reversed(contexts)))
        right, generator = mcl(*contexts), random.Random(5)
        with self.mount(self.results, "-o", "direct_io") as mount:
            with open(mount / "merged/superpmi/1/fail.mcl", "rb") as merged:
                self.assertEqual(merged.read(), right)
                for offset in [*range(40), *range(len(right) - 120, len(right) + 2),
                               *generator.sample(range(len(right)), 50)]:
                    self.assertEqual(os.pread(merged.fileno(), 9, offset), right[offset:offset + 9])

    def test_exit_codes(self):
        for counters, code in (("0 Excluded 0 Missing 0", 0), ("2 Excluded 0 Missing 1 Diffs 1", 1),
                               ("1 Excluded 0 Missing 1 Diffs 1", 2),
                               ("1 Excluded 0 Missing 1", 3)):
            self.path(f"stdout-{code}-0.txt").write_text(
                f"Loaded 5  Jitted 5  FailedCompile {counters}\n")
            self.assertIn(b"Exit code: %d\n" % code,
                          self.read("summary.txt", f"merged/superpmi/{code}"))

    def test_counters_are_wide_and_go_by_name(self):
        self.edit("stdout-7-0.txt", b"Loaded 4 ", b"Loaded 4294967295 ")
        self.edit("stdout-7-1.txt", b"Diffs 1", b"Diffs 1 Novel 3")
        self.assertEqual(
            self.read("summary.txt").splitlines()[0],
            b"Loaded 4294967299  Jitted 7  FailedCompile 3 Excluded 1 Missing 1 Diffs 2 Novel 3")

    def test_a_cut_summary_is_none(self):
        self.cut("stdout-7-1.txt", b" Missing 1")
        self.assertEqual(self.states(), ["finished", "crashed"])

    def test_the_failure_limit(self):
        with self.path("stderr-7-1.txt").open("ab") as log:
            log.write(b"ERROR: More than 1 methods failed. Skip compiling remaining methods.\n")
        self.assertEqual(self.states(), ["finished", "stopped by the failure limit"])
        self.assertIn(b"PARTIAL: -failureLimit", self.read("summary.txt"))

    def test_derived_totals_equal_the_summaries(self):
        stated = self.read("summary.txt").splitlines()[0]
        self.silence()
        self.assertEqual(self.read("summary.txt").splitlines()[0], stated)
        self.edit("stdout-7-0.txt", b"main method 5 of size 9 with was excluded", b"")
        self.assertTrue(self.read("summary.txt").startswith(
            b"Loaded ?  Jitted 7  FailedCompile 3 Excluded ? Missing 1 Diffs 2\n"))

    def test_a_quiet_worker_that_stops_early(self):
        self.silence()
        self.cut("Details-7-0.csv", b"7,700")
        self.assertEqual(self.states(), ["crashed", "finished"])
        self.assertEqual(self.read("suspects.mcl"), mcl(7))
        self.assertIn(b"PARTIAL", self.read("summary.txt"))

    def test_details_that_stop_before_the_log_does(self):
        self.silence()
        self.cut("Details-7-1.csv", b"\n6,")
        with self.path("Details-7-1.csv").open("ab") as details:
            details.write(b"\n")
        self.assertEqual(self.states(), ["finished", "crashed"])
        self.assertIn(b"PARTIAL", self.read("summary.txt"))

    def test_lists_without_list_files(self):
        for worker in (0, 1):
            self.path(f"7-{worker}.mcl").unlink()
        self.assertEqual(self.read("fail.mcl"), mcl(2, 3, 4))

    def test_missing_files(self):
        self.path("7-1.mcl").unlink()
        self.assertEqual(self.problems("severity", "file"), [("error", "ParallelSuperPMI-7-1.mcl")])

    def test_a_missing_last_worker_shows_in_the_stride(self):
        lines = (f"ISSUE: <ASM_DIFF> main method {c} of size 1 differs\n" for c in range(1, 99, 2))
        self.path("stdout-1-0.txt").write_text(
            "".join(lines) + "Loaded 49  Jitted 49  FailedCompile 0  Diffs 49\n")
        self.assertIn(b"cover only 1 of 2 workers", self.read("summary.txt", "merged/superpmi/1"))

    def test_columns_go_by_name(self):
        self.path("Details-7-1.csv").write_bytes(b"Extra,Context,Base result\nx,2,Miss\n")
        table = list(csv.DictReader(io.StringIO(self.read("details.csv").decode())))
        self.assertEqual(pick(table, "Context", "Base result", "Extra")[-2:],
                         [("7", "Success", "-"), ("2", "Miss", "x")])

    def test_a_lost_or_buried_header_loses_no_row(self):
        clean = self.read("details.csv")
        header, body = self.path("Details-7-0.csv").read_bytes().split(b"\n", 1)
        for text in (body, b"a title, of sorts\n" + header + b"\n" + body):
            self.path("Details-7-0.csv").write_bytes(text)
            self.assertEqual(self.read("details.csv"), clean)
            self.assertEqual(self.problems("severity", "position"), [("error", "line 1")])

    def test_tables_from_a_spreadsheet(self):
        clean = self.read("asmdiffs.tsv"), self.read("base-metrics.csv", "merged/superpmi/9")
        for old, new in ((b"True", b"TRUE"), (b",", b", "), (b"\n", b"\n,,,\n")):
            self.edit("Details-7-1.csv", old, new)
        self.edit("BaseMetricsSummary-9-0.csv", b"Overall", b'"Overall"')
        self.assertEqual(
            (self.read("asmdiffs.tsv"), self.read("base-metrics.csv", "merged/superpmi/9")), clean)
        self.assertEqual(self.problems("message"), [])

    def test_a_file_that_falls_short_of_its_summary(self):
        self.cut("7-1.mcl", b"4")
        self.cut("Details-7-1.csv", b"8,300")
        self.assertEqual([message[:14] for (message,) in self.problems("message")],
                         ["has 1 of the 2", "has 3 of the 4"])

    def test_bad_rows_cost_only_themselves(self):
        self.edit("Details-7-1.csv", b'"Pot:Open()"', b'"Pot:Open()')
        self.edit("Details-7-1.csv", b"4,500,", b"4,")
        self.edit("Details-7-1.csv", b"50,45", b"50,many")
        self.assertEqual(self.problems("severity", "position"),
                         [("error", f"line {n}") for n in (2, 3, 4)] + [("note", "-")])
        self.assertEqual(rows(self.read("asmdiffs.tsv"))[0]["contexts"], "4")
