"""merged/tables/: each rank's metrics, however they were written, and what they say of the job."""

import gzip
import json
import math
import random
import statistics
import xml.etree.ElementTree

from support import SOURCE, Case, rows

RUN = "merged/tables/m.N.csv"
HEADER = "step,loss,phase"
ROWS = [["0,1.5,a", "1,0.25,b", "2,nan,b"], ["0,2.5,a", "1,-1e-3,b", "2,4.5,b"]]
CLEAN = ("rank\tstep\tloss\tphase\n0\t0\t1.5\ta\n1\t0\t2.5\ta\n0\t1\t0.25\tb\n1\t1\t-1e-3\tb\n"
         "0\t2\tnan\tb\n1\t2\t4.5\tb\n")


def lines(*parts):
    return "".join(f"{part}\n" for part in parts)


def quoted(line):
    return ",".join(f'"{cell}"' for cell in line.split(","))


SPELLINGS = {
    "plain": lambda own: lines(HEADER, *own),
    "semicolons and a decimal comma":
        lambda own: lines(HEADER, *own).replace(",", ";").replace(".", ","),
    "tabs": lambda own: lines(HEADER, *own).replace(",", "\t"),
    "blanks, under a comment": lambda own: lines("# " + HEADER, *own).replace(",", "   "),
    "a BOM and CRLF": lambda own: "\ufeff" + lines(HEADER, *own).replace("\n", "\r\n"),
    "a title and comments":
        lambda own: lines("Run 7, of 2025", "", "# seed=3, lr=0.1", HEADER, "# begin", *own, ",,"),
    "a repeated header": lambda own: lines(HEADER, own[0], HEADER, *own[1:]),
    "another order after a restart": lambda own: lines(
        HEADER, own[0], "phase,loss,step", *(",".join(row.split(",")[::-1]) for row in own[1:])),
    "quotes": lambda own: lines(*map(quoted, (HEADER, *own))),
    "NaN, and Fortran's exponent":
        lambda own: lines(HEADER, *own).replace("nan", "NaN").replace("1e-3", "1D-3"),
    "CR alone": lambda own: lines(HEADER, *own).replace("\n", "\r"),
    "a total": lambda own: lines(HEADER, *own, "Total,6,"),
    "no last line end": lambda own: lines(HEADER, *own)[:-1],
}


class Tables(Case):
    def write(self, texts, name="m.{}.csv"):
        for rank, text in enumerate(texts):
            (self.results / name.format(rank)).write_bytes(text.encode())

    def problems(self, run=RUN):
        return [(row["severity"], row["file"], row["position"])
                for row in self.table(self.results, f"{run}/check/problems.tsv")]


class Reading(Tables):
    def test_every_spelling_gives_the_clean_result(self):
        for name, spell in SPELLINGS.items():
            with self.subTest(name):
                self.write(map(spell, ROWS))
                self.assertEqual(self.cat(self.results, f"{RUN}/all.tsv").decode(), CLEAN)
                self.rankfs("check", self.results)

    def test_bad_rows_cost_only_themselves(self):
        self.write([lines("step,loss", "0,1.25", "1,2.25,9", "2", "3,3.25") + "4,4.", lines("step,loss", "0,1") + "1"])
        self.assertEqual([(row["rank"], row["step"]) for row in self.table(self.results, f"{RUN}/all.tsv")],
                         [("0", "0"), ("1", "0"), ("0", "3")])
        self.assertEqual(self.problems(), [
            ("error", "m.0.csv", "line 3"), ("error", "m.0.csv", "line 4"),
            ("unfinished", "m.0.csv", "line 6"), ("unfinished", "m.1.csv", "line 3")])

    def test_json_lines_have_the_union_of_their_keys_and_text_stays_text(self):
        self.write([lines('{"step": 1, "a": {"b": NaN}, "n": 2}', '{"step": 2, "x": "=1\\t2", "n": null}') + '{"ste',
                    lines('{"n": 3, "step": 1, "lr": 1e-5}')], "m.{}.jsonl")
        run = "merged/tables/m.N.jsonl"
        self.assertEqual(self.cat(self.results, f"{run}/all.tsv").decode(), lines(
            "rank\tstep\ta.b\tn\tx\tlr", "0\t1\tnan\t2\t\t", "1\t1\t\t3\t\t1e-5", "0\t2\t\t\t\\=1\\t2\t"))
        self.assertEqual(self.problems(run), [("unfinished", "m.0.jsonl", "line 3")])

    def test_the_order_is_by_time_or_else_by_step_or_else_by_rank(self):
        for header, first, second, order in (
                ("time,step", "5,0\n7,1", "4,1\n6,2", "1010"),
                ("timestamp,step", "2025-03-04T10:00:05Z,0\n2025-03-04T10:00:07Z,1",
                 "2025-03-04T11:00:04+01:00,1\n2025-03-04T11:00:06+01:00,2", "1010"),
                ("time,step", "5,0\n3,1", "4,1\n2,2", "0011"),  # this time is a duration
                ("x,iteration", "5,0\n7,3", "4,1\n6,2", "0110"),
                ("x,y", "5,0\n7,3", "4,1\n6,2", "0011")):
            with self.subTest(header=header, first=first):
                self.write([lines(header, first), lines(header, second)])
                self.assertEqual("".join(row["rank"] for row in self.table(self.results, f"{RUN}/all.tsv")), order)

    def test_ranks_come_from_the_contents_where_names_have_only_hosts(self):
        for host, rank in (("node3", 1), ("node7", 0)):
            (self.results / f"m.{host}.csv.gz").write_bytes(gzip.compress(b"rank,step,x\n%d,0,%d\n" % (rank, rank)))
        [name] = self.ls(self.results, "merged/tables")
        self.assertEqual(self.cat(self.results, f"merged/tables/{name}/all.tsv"), b"rank\tstep\tx\n0\t0\t0\n1\t0\t1\n")

    def test_data_sets_settings_and_logs_are_no_tables(self):
        self.write([lines("name,city", "a,b", "c,d")] * 2, "people_{}.csv")
        self.write([lines('{"text": "hello", "label": 1}')] * 2, "shard_{}.jsonl")
        self.write([lines('{"lr": 0.1, "seed": 3}')] * 2, "settings_{}.json")
        self.write([lines('{"step": 1, "loss": 2, "message": "hello"}')] * 2, "out_{}.jsonl")
        self.assertEqual([name for name in self.ls(self.results, "merged") if name.startswith(("tables", "logs"))],
                         [name for name in self.ls(self.results, "merged") if name.startswith("logs")])

    def test_summaries_match_pythons_over_many_spans_and_obey_ranks(self):
        chance = random.Random(3)
        data = [[chance.gauss(0, 10) for _ in range(3000 - 700 * rank)] for rank in range(3)]
        self.write(lines("step,a/b", *(f"{step},{value!r}" for step, value in enumerate(own))) for own in data)
        for selector, ranks in (("", (0, 1, 2)), ("ranks=1-2/", (1, 2))):
            cells = [(value, rank) for rank in ranks for value in data[rank]]
            row = self.table(self.results, f"{RUN}/{selector}summary.tsv")[1]
            self.assertAlmostEqual(float(row.pop("mean")), statistics.fmean(value for value, _ in cells))
            self.assertEqual([row.pop("column"), *map(float, row.values())],
                             ["a/b", len(cells), min(cells)[0], max(cells)[0], min(cells)[1], max(cells)[1], 0])
            self.assertEqual(len(self.table(self.results, f"{RUN}/{selector}all.tsv")), len(cells))
            steps = self.table(self.results, f"{RUN}/{selector}by-step.tsv")
            self.assertEqual(len(steps), len(data[ranks[0]]))
            for step, row in enumerate(steps):
                own = [(data[rank][step], rank) for rank in ranks if step < len(data[rank])]
                self.assertEqual((int(row["step"]), int(row["ranks"]), float(row["min"]), float(row["max"]), int(row["max_rank"])),
                                 (step, len(own), min(own)[0], *max(own)))

    def test_each_column_has_a_plot(self):
        self.write([lines("step,a/b,<i>,same,gone", "0,1,1e308,7,nan", "1,nan,-1e308,7,nan")] * 2)
        names = self.ls(self.results, f"{RUN}/plots")
        self.assertEqual(sorted(names), ["a_b.svg", "gone.svg", "i.svg", "same.svg"])
        for name in names:
            svg = self.cat(self.results, f"{RUN}/plots/{name}")
            numbers = [value for node in xml.etree.ElementTree.fromstring(svg).iter() for value in node.attrib.values()]
            self.assertNotRegex(" ".join(numbers), r"\b(nan|inf)\b")

    def test_the_summary_names_a_rank_that_stands_apart(self):
        self.write(lines("step,memory,noise", f"0,{900 if rank == 2 else 100 + rank},{rank}") for rank in range(4))
        said = [line for line in self.cat(self.results, f"{RUN}/summary.txt").decode().splitlines() if "Rank" in line]
        self.assertEqual(said, ["Rank 2 stands apart in memory: its mean is 900, and that of the others 101.3."])


class Findings(Tables):
    def first(self, value, column="loss", ranks=4, steps=range(40)):
        """The first finding, if value(rank, row) is logged in each step where it is not None."""
        for path in self.results.iterdir():
            path.unlink()
        self.write((lines(*(json.dumps({"step": step, column: value(rank, row), "n": 1})
                            for row, step in enumerate(steps) if value(rank, row) is not None))
                    for rank in range(ranks)), "m.{}.jsonl")
        row = self.table(self.results, "merged/diagnosis/findings.tsv")[0]
        return row["kind"], row["ranks"], row["step"]

    def test_the_source_of_a_nan(self):
        def bad(condition):
            return lambda rank, row: math.nan if condition(rank, row) else 1.0

        for name, value, finding in (
                ("it spreads", bad(lambda rank, row: row >= 13 - (rank == 1)), ("nan", "1", "12")),
                ("from the start", bad(lambda rank, row: row >= (rank != 3)), ("nan", "3", "0")),
                ("on all at once", bad(lambda rank, row: row >= 9), ("nan", "", "9")),
                ("once, on one rank", bad(lambda rank, row: (rank, row) == (2, 7)), ("nan", "2", "7")),
                ("measured now and then", bad(lambda rank, row: row % 10 != 5), ("none", "", "")),
                ("measured by one rank", bad(lambda rank, row: rank), ("none", "", "")),
                ("whose own measure fails", bad(lambda rank, row: rank or row > 20), ("nan", "", "21")),
                ("all overflow once", bad(lambda rank, row: row == 3), ("none", "", "")),
                ("one rank logs more often", lambda rank, row: None if rank and row % 10 else math.nan if row > 12 else 1,
                 ("nan", "", "13"))):
            with self.subTest(name):
                self.assertEqual(self.first(value), finding)
        with self.subTest("steps begin anew in each epoch"):
            self.assertEqual(self.first(bad(lambda rank, row: row >= 10 - (rank == 1)), steps=[*range(10)] * 2),
                             ("nan", "1", "9"))

    def test_whose_steps_take_longer(self):
        def times(extra):
            return lambda rank, row: 1 + random.Random(rank * 99 + row).uniform(-0.15, 0.15) + extra(rank, row)

        slow = times(lambda rank, row: rank == 1 and row >= 8)
        for name, finding, *arguments in (
                ("one rank", ("straggler", "1", "8"), slow, "step_time"),
                ("in other words", ("straggler", "1", "8"), slow, "train/iterTimeMs"),
                ("two of many", ("straggler", "1,5", "0"), times(lambda rank, row: rank in (1, 5)), "step_time", 8),
                ("jitter", ("none", "", ""), times(lambda rank, row: 0), "step_time"),
                ("a warm-up", ("none", "", ""), times(lambda rank, row: 30 * (rank == row == 0)), "step_time"),
                ("each in turn", ("none", "", ""), times(lambda rank, row: rank == row % 4), "step_time"),
                ("a victim's wait", ("none", "", ""), slow, "step_wait_time"),
                ("a rate", ("none", "", ""), slow, "steps_per_second"),
                ("one of two may be waiting", ("unknown", "", ""), slow, "step_time", 2),
                ("but not while it loads", ("straggler", "1", "8"), slow, "data_time", 2)):
            with self.subTest(name):
                self.assertEqual(self.first(*arguments), finding)

    def test_a_failure_comes_before_slowness(self):
        found = rows(self.cat(SOURCE / "tests/data/tables", "merged/diagnosis/findings.tsv"))
        self.assertEqual([(row["kind"], row["ranks"], row["step"]) for row in found],
                         [("nan", "1", "5"), ("straggler", "2", "1")])
