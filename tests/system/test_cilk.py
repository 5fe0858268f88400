"""merged/cilk/PREFIX/"""

import os
import random
import shlex
from collections import Counter
from xml.etree import ElementTree

import resaved
from support import SOURCE, Case, by_corpus, corpus, expected, rows

DATA = SOURCE / "tests" / "data" / "cilk"
RUN = "merged/cilk/fib"
STEAL = ("thief", "line", "pedigree", "victim", "victim_line")
COUNTS = ("worker", "steals", "syncs", "orphaned", "orphaned_unmatched", "times_victim")


def cells(table, columns):
    return [tuple(row[column] or "-" for column in columns) for row in table]


def terms(pedigree):
    return [int(term) for term in pedigree.split("_")]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Corpus(Case):
    def test_every_recording(self):
        root = corpus("cilk")
        answers = sorted(path.parent for path in root.glob("*/expected/**/replay-ready")
                         if root / "large" not in path.parents)  # it is compressed, and has its own test
        self.assertEqual(len(answers), by_corpus(14, 6))
        with self.mount(root) as mount:
            for folder in answers:
                case = folder.relative_to(root).parts[0]
                prefix = (folder / "replay.txt").read_text().split()[1]
                run = mount / case / "results/merged/cilk" / prefix
                with self.subTest(case=case, prefix=prefix):
                    self.assertEqual(contents(run / "replay"), contents(folder / "replay-ready"))
                    self.check_tables(lambda name, run=run: (run / name).read_bytes(), folder)
                    severities = {r["severity"]
                                  for r in rows((run / "check/problems.tsv").read_bytes())}
                    self.assertEqual(severities - {"note"},
                                     {"unfinished"} if case == "killed" else set())
                    ElementTree.parse(run / "matrix.svg")

    def check_tables(self, read, answers):
        steals = rows(expected(answers / "steals.tsv"))
        self.assertEqual(cells(rows(read("steals.tsv")), STEAL), cells(steals, STEAL))
        self.assertEqual(cells(rows(read("workers.tsv")), COUNTS),
                         cells(rows(expected(answers / "counts.tsv")), COUNTS))
        self.assertEqual({(r["thief"], r["victim"]): int(r["steals"])
                          for r in rows(read("matrix.tsv"))},
                         Counter(cells(steals, ("thief", "victim"))))
        right = sorted(rows(expected(answers / "records.tsv")), key=lambda r: terms(r["pedigree"]))
        ours = rows(read("records.tsv"))
        for row in ours:
            row["value"] = row["victim"] or ("0" if row["matched"] == "yes" else "-1")
        columns = ("worker", "line", "type", "pedigree", "value")
        self.assertTrue(cells(ours, columns) == cells(right, columns), "records.tsv differs")

    def test_the_large_recording(self):
        root = corpus("cilk", "large")
        for packed in (root / "results").iterdir():
            (self.results / packed.stem).write_bytes(expected(packed.with_suffix("")))
        self.check_tables(lambda name: self.cat(self.results, f"merged/cilk/big/{name}"),
                          root / "expected")
        for name in sorted(contents(self.results)):
            self.assertEqual(self.cat(self.results, f"merged/cilk/big/replay/{name}"),
                             expected(root / "expected" / "replay-ready" / name))

    def summary(self, case, prefix="fib"):
        return self.cat(corpus("cilk", case, "results"),
                        f"merged/cilk/{prefix}/summary.txt").decode()

    def test_summaries_name_the_cause(self):
        causes = {
            "edited-blank-line": ("the original files are not", "fib2.cilklog: line 6: is blank"),
            "edited-missing-busy-file": ("replay may hang", "fib1.cilklog: is missing"),
            "edited-missing-empty-files": ("replay may hang", "fib4.cilklog: is missing"),
            "edited-torn-line": ("replay may hang", "fib1.cilklog: line 8: the last line is torn"),
            "edited-wrong-count": ("cannot replay", "fib0.cilklog: line 1: says 3 workers"),
            "empty-pedigree": ("cannot replay", "fib0.cilklog: line 2: has three fields"),
        }
        for case, texts in causes.items():
            for text in texts:
                self.assertIn(text, self.summary(case), case)
        self.assertIn("repeated pedigrees", self.summary("loop-p4", "loop"))
        self.assertIn("job5.cilklog: is the first of 18 files", self.summary("stale-files", "job"))

    def test_mended_sets(self):
        ready = contents(corpus("cilk", "fib-p4", "expected", "replay-ready"))
        torn = {**ready, "fib1.cilklog": ready["fib1.cilklog"].replace(b"Sync 0_3_3 -1 -1\n", b"")}
        with self.mount(corpus("cilk")) as mount:
            def replay(case):
                return contents(mount / f"edited-{case}" / "results" / RUN / "replay")
            for case in ("blank-line", "crlf", "no-final-newline", "missing-empty-files"):
                self.assertEqual(replay(case), ready, case)
            self.assertEqual(replay("torn-line"), torn)
            self.assertEqual(replay("missing-busy-file")["fib1.cilklog"], b"")

    def test_steals_in_flight(self):
        results = corpus("cilk", "killed", "results")
        (prefix,) = self.ls(results, "merged/cilk")
        steals = self.table(results, f"merged/cilk/{prefix}/steals.tsv")
        self.assertEqual(Counter(row["orphaned"] for row in steals)["missing"], 2)

    def test_two_recordings(self):
        root = corpus("cilk", "two-recordings")
        right = [row for row in cells(rows(expected(root / "expected/compare.tsv")), (
            "pedigree", "first_thief", "first_victim", "second_thief", "second_victim"))
            if row[1:3] != row[3:]]
        folder = "merged/cilk/first/against=second"
        self.assertEqual(cells(self.table(root / "results", f"{folder}/differences.tsv"), (
            "pedigree", "thief", "victim", "other_thief", "other_victim")), right)
        self.assertIn(f"first part at {right[0][0]} ",
                      self.cat(root / "results", f"{folder}/summary.txt").decode())


class Small(Case):
    def record(self, prefix, workers, logs=None, files=None):
        """Writes a recording as the runtime would, over whatever is there."""
        for worker in range(files or workers + max(3, 2 * workers) - 1):
            header = f"Workers 0 {workers} 1\n" * (worker == 0)
            path = self.results / f"{prefix}{worker}.cilklog"
            path.write_text(header + (logs or {}).get(worker, ""))

    def rename(self, prefix):
        for path in DATA.iterdir():
            (self.results / path.name.replace("fib", prefix)).write_bytes(path.read_bytes())

    def read(self, name, prefix="fib"):
        return self.cat(self.results, f"merged/cilk/{prefix}/{name}")

    def problems(self, prefix="fib"):
        return cells(rows(self.read("check/problems.tsv", prefix)),
                     ("severity", "file", "position"))

    def prefixes(self):
        return sorted(name.rstrip("/") for name in self.ls(self.results, "merged/cilk"))

    def test_saved_in_any_form(self):
        names = [f"{RUN}/replay/{path.name}" for path in DATA.iterdir()]
        tables = [f"{RUN}/{name}.tsv" for name in ("records", "steals", "workers")]
        forms = [(title, form, names + tables) for title, form in resaved.FORMS.items()]
        forms += [("spaced", resaved.spaced, names),
                  ("tabs and dots", lambda d: d.replace(b" ", b" \t").replace(b"_", b"."), names),
                  ("fifth field", lambda d: d.replace(b"\n", b" 7\n"), names),
                  ("all with headers", lambda d: b"Workers 0 4 1\n" + d, names)]
        for title, form, paths in forms:
            with self.subTest(title):
                results = resaved.resave(DATA, self.scratch / title, form)
                self.assertEqual(self.rankfs("cat", results, *paths).stdout,
                                 self.rankfs("cat", DATA, *paths).stdout)
                self.rankfs("check", results)

    def test_odd_prefixes(self):
        prefixes = {"": "_", "_": "__", ".": "_.", "7": "7", "a0": "a0", "n=4 it's-": "n=4 it's-"}
        for prefix in prefixes:
            self.rename(prefix)
        self.assertEqual(self.prefixes(), sorted(prefixes.values()))
        for prefix, folder in prefixes.items():
            self.assertEqual(self.read(f"replay/{prefix}2.cilklog", folder),
                             (DATA / "fib2.cilklog").read_bytes())

    def test_the_command_to_replay_survives_a_shell(self):
        prefix = "it's a\\b"
        self.rename(prefix)
        [command] = [line for line in self.read("summary.txt", prefix).decode().splitlines()
                     if "CILK_REPLAY_LOG" in line]
        self.assertEqual(shlex.split(command),
                         ["CILK_NWORKERS=4", f"CILK_REPLAY_LOG=replay/{prefix}", "PROGRAM"])

    def test_a_prefix_that_overwrote_anothers_file(self):
        self.rename("run")
        self.rename("run1")
        self.assertEqual(self.problems("run1"), [])
        self.assertEqual(self.problems("run"), [("error", "run10.cilklog", "-")])

    def test_a_header_that_was_overwritten(self):
        self.rename("run1")
        self.rename("run")
        self.assertEqual(self.prefixes(), ["run", "run1"])
        self.assertEqual(self.problems("run"), [])
        self.assertIn(b"header is lost", self.read("summary.txt", "run1"))

    def test_lost_headers(self):
        for prefix in ("run1", "run2"):
            self.rename(prefix)
            first = self.results / f"{prefix}0.cilklog"
            first.write_bytes(first.read_bytes().split(b"\n", 1)[1])
        self.assertEqual(self.prefixes(), ["run1", "run2"])
        self.assertEqual(self.problems("run2"), [("error", "run20.cilklog", "line 1")])
        self.assertEqual(self.read("replay/run20.cilklog", "run2"),
                         self.cat(DATA, f"{RUN}/replay/fib0.cilklog"))

    def test_leftovers_refute_no_header(self):
        self.record("fib", 8, {5: "Steal 0_0 7 -1\n", 7: "Orphaned 0_0 -1 -1\n"})
        self.record("fib", 2)
        self.assertEqual(self.problems(), [("note", "fib5.cilklog", "-")])
        self.assertEqual(len(self.ls(self.results, f"{RUN}/replay")), 5)

    def test_more_user_threads_than_usual(self):
        self.record("fib", 2, {0: "Steal 0_0 6 -1\n", 1: "Sync 0_1 -1 -1\n",
                               6: "Orphaned 0_0 -1 -1\n"}, files=9)
        self.assertEqual(self.problems(), [])
        self.assertIn(b"CILK_NWORKERS=2 CILK_MAX_USER_WORKERS=8 ", self.read("summary.txt"))

    def test_a_comparison_has_the_problems_of_both(self):
        self.rename("good")
        self.rename("bad")
        (self.results / "bad9.cilklog").unlink()
        self.assertEqual(self.problems("good/against=bad"), [("error", "bad9.cilklog", "-")])

    def test_what_cannot_replay(self):
        faults = ["Steal 0_0 5 -1", "Steal 0_0 -2 -1", "Sync 0__1 -1 -1", "Sync 0 x -1",
                  f"Sync {2 ** 64} -1 -1", f"Sync {'0_' * 256}0 -1 -1", "Sync 0 -1 -1 x"]
        for fault in faults:
            self.record("fib", 2, {0: fault + "\n"})
            self.assertEqual(self.problems(), [("error", "fib0.cilklog", "line 2")], fault)
            self.assertIn(b"cannot replay", self.read("summary.txt"))
        for header in ("Workers 0 2 2", "Workers 0 99999999999 1", "Workers 0 0 1"):
            (self.results / "fib0.cilklog").write_text(header + "\n")
            self.assertEqual(self.problems(), [("error", "fib0.cilklog", "line 1")], header)

    def test_a_recording_that_spills_gives_the_same_files(self):
        generator = random.Random(1)
        for prefix in ("fib", "other"):
            logs = {worker: [] for worker in (0, 1, 2, 3, 40)}  # the last is a leftover
            for _ in range(20_000):
                # Some pedigrees are frequent, and some differ only far from their start.
                pedigree = generator.choice(["0_1", f"0_{generator.randrange(2000)}",
                                             "0" + "_7" * 30 + f"_{generator.randrange(3000)}"])
                logs[generator.choice(list(logs))].append(generator.choice(
                    [f"Steal {pedigree} {generator.randrange(4)} -1\n", f"Orphaned {pedigree} -1 -1\n",
                     f"Sync {pedigree} -1 -1\n"]))
            self.record(prefix, 4, {worker: "".join(lines) for worker, lines in logs.items() if worker < 40})
            (self.results / f"{prefix}40.cilklog").write_text("".join(logs[40]))
        paths = [f"{RUN}/{name}" for name in (
            "records.tsv", "steals.tsv", "summary.txt", "workers.tsv", "matrix.tsv", "replay/fib2.cilklog",
            "check/problems.tsv", "against=other/differences.tsv", "against=other/summary.txt")]
        held, spilled = (self.rankfs("cat", self.results, *paths, "-o", f"memory={memory},cache_max=0").stdout
                         for memory in ("512M", "1M"))
        self.assertGreater(held.count(b"\n"), 25_000)
        self.assertTrue(held == spilled)

    def test_a_long_file_reads_the_same_at_any_offset(self):
        log = "".join(f"Steal 0_{n} 1 -1\n" for n in range(20000))
        self.record("fib", 2, {0: log})
        right = b"Workers 0 2 1\n" + log.encode()
        with self.mount(self.results, "-o", "direct_io") as mount:
            with open(mount / RUN / "replay/fib0.cilklog", "rb") as merged:
                for offset in [len(right), *range(len(right) - 1, 0, -4999), 0]:
                    self.assertEqual(os.pread(merged.fileno(), 5000, offset),
                                     right[offset:offset + 5000])

    def test_random_logs_against_the_runtimes_rule(self):
        generator = random.Random(5)
        stems = ["0", "0_1_2_3_4_5_6", f"0_{2 ** 64 - 1}"] + ["0" + "_1" * n for n in range(100)]

        def pedigree():
            tail = [generator.choice((0, 1, 9, 10, 100)) for _ in range(generator.randint(0, 2))]
            return "_".join(map(str, [generator.choice(stems[:generator.choice((3, 103))]), *tail]))

        sides = {}
        for prefix in ("a", "b"):
            logs = {w: [(generator.choice(("Steal", "Orphaned", "Sync")), pedigree(),
                         generator.randrange(4)) for _ in range(800)] for w in range(1, 5)}
            self.record(prefix, 4, {w: "".join(f"{t} {p} {v if t == 'Steal' else -1} -1\n"
                                               for t, p, v in log) for w, log in logs.items()})
            records = [(w, line, *r) for w, log in logs.items() for line, r in enumerate(log, 1)]
            first = {(w, p): line for w, line, t, p, _ in reversed(records) if t == "Orphaned"}
            steals = rows(self.read("steals.tsv", prefix))
            self.assertEqual(cells(steals, STEAL), [
                tuple(map(str, (w, line, p, v, first.get((v, p), "-"))))
                for w, line, t, p, v in records if t == "Steal"])
            stolen, orphaned = (Counter(r[3] for r in records if r[2] == t)
                                for t in ("Steal", "Orphaned"))
            self.assertEqual(Counter(r["pedigree"] for r in steals if r["orphaned"] == "missing"),
                             stolen - orphaned)
            self.assertEqual(cells(rows(self.read("records.tsv", prefix)), ("worker", "line")),
                             [(str(r[0]), str(r[1]))
                              for r in sorted(records, key=lambda r: terms(r[3]))])
            sides[prefix] = Counter(cells(steals, ("pedigree", "thief", "victim")))

        differences = rows(self.read("against=b/differences.tsv", "a"))
        for side, only in (("", sides["a"] - sides["b"]), ("other_", sides["b"] - sides["a"])):
            self.assertEqual(Counter(cells([row for row in differences if row[f"{side}thief"]],
                                           ("pedigree", f"{side}thief", f"{side}victim"))), only)
        self.assertIn(b"The schedules are the same", self.read("against=a/summary.txt", "a"))
