"""hpcprof's meta.db, profile.db and trace.db: real ones, and generated ones with known answers."""

import collections
import math
import struct

from metadb_files import KINDS, Database
from support import SOURCE, Case, by_corpus, corpus, recorded, rows

RUN = "merged/hpctoolkit"
TIME = f"{RUN}/profile/CPUTIME_sec"
DATA = SOURCE / "tests/data"
START = 1_700_000_000 * 10**9


def real_databases():
    """Pairs of a database and the corpus's case that has its measurements."""
    found = [(path.parent, path.parents[2]) for path in sorted(corpus("hpctoolkit").glob("*/expected/*/meta.db"))]
    return found or [(DATA / "hpctoolkit-database", corpus("hpctoolkit", "v4-ranks"))]


def job(**options):
    """Rank 2 computes, and the others wait for it."""
    database = Database(**options)
    for rank in (3, 1, 0, 2):
        work = 9 if rank == 2 else 3
        database.add({"NODE": 0xbeef, "RANK": rank, "THREAD": 0},
                     {"main;solve": work, "main;PMPI_Allreduce [libmpi.so];poll": 10 - work},
                     [(START, "main;solve"), (START + work, "main;PMPI_Allreduce [libmpi.so];poll"),
                      (START + 10, None)])
    return database


class DatabaseCase(Case):
    def tables(self, results, *paths):
        """Tables with the same columns, from one process."""
        text = self.rankfs("cat", results, *paths).stdout
        header = text[:text.index(b"\n") + 1]
        return [rows(header + part) for part in text.split(header)[1:]]

    def by_metric(self, results, name):
        metrics = [m for m in self.table(results, f"{RUN}/profile/metrics.tsv") if float(m["total"])]
        tables = self.tables(results, *(f"{RUN}/profile/{m['folder']}/{name}" for m in metrics))
        return [{"metric": m["metric"], **row} for m, table in zip(metrics, tables) for row in table]

    def totals(self):
        return {w["worker"]: float(w["total"]) for w in self.table(self.results, f"{TIME}/workers.tsv")}

    def problems(self):
        return [(p["severity"], p["file"], p["message"])
                for p in self.table(self.results, f"{RUN}/check/problems.tsv")]

    def assert_same_sums(self, ours, theirs, keys, column):
        sums = collections.Counter(), collections.Counter()
        for table, counter in zip((ours, theirs), sums):
            for row in table:
                counter[tuple(row[key] for key in keys)] += float(row[column])
        self.assertEqual(set(+sums[0]), set(+sums[1]))
        for key, value in sums[1].items():
            self.assertTrue(math.isclose(sums[0][key], value, rel_tol=2e-5), (key, sums[0][key], value))


class Real(DatabaseCase):
    def test_functions_of_published_databases(self):
        for name in ("cpi", "ping-pong"):
            case = recorded("cases", "metadb", name)
            ours = self.by_metric(case / "results", "functions.tsv")
            for column in ("exclusive", "inclusive"):
                self.assert_same_sums(ours, rows((case / "expected.tsv").read_bytes()), ("metric", "function"), column)
            self.rankfs("check", case / "results")

    def test_workers_agree_with_their_measurements(self):
        for database, case in real_databases():
            with self.subTest(case.name):
                keys = ("metric", "rank", "thread")
                self.assert_same_sums(self.by_metric(database, "workers.tsv"),
                                      self.by_metric(case / "results", "workers.tsv"), keys, "total")
                ours, theirs = ({(w["rank"], w["thread"], w["host"]) for w in self.table(results, f"{RUN}/workers.tsv")}
                                for results in (database, case / "results"))
                self.assertEqual(ours, theirs)
                self.assertEqual(self.table(database, f"{RUN}/check/problems.tsv"), [])
        self.assertEqual(len(real_databases()), by_corpus(8, 1))

    def test_lines_agree_with_hpctoolkit(self):
        for database, case in real_databases():
            with self.subTest(case.name):
                theirs = [row for row in rows((case / "expected/lines.tsv").read_bytes())
                          if not row["file"].startswith("[")]
                ours = [{**row, "line": row["line"] or "0"} for row in self.by_metric(database, "lines.tsv")]
                self.assert_same_sums(ours, theirs, ("metric", "file", "line"), "exclusive")

    def test_each_sample_finds_the_trace_in_its_stack(self):
        samples = rows(corpus("hpctoolkit", "v4-ranks", "expected", "trace-stacks.tsv").read_bytes())
        start = min(int(sample["time"]) for sample in samples if sample["stack"] != "<idle>")
        events = collections.defaultdict(collections.deque)
        for event in self.table(DATA / "hpctoolkit-database", f"{RUN}/trace/events.tsv"):
            events[f"RANK={event['rank']} THREAD={event['thread']}"].append(event)
        stacks = collections.defaultdict(list)
        for sample, following in zip(samples, samples[1:]):
            worker = sample["worker"].split(" ", 2)[2]
            if following["worker"] != sample["worker"]:
                continue
            while events[worker] and int(events[worker][0]["time_ns"]) <= int(sample["time"]) - start:
                event = events[worker].popleft()
                stacks[worker][len(stacks[worker]) - (event["kind"] == "leave"):] = \
                    [event["name"]] * (event["kind"] == "enter")
            self.assertEqual(stacks[worker][1:], sample["stack"].split(";")[1:])
        self.assertEqual(len(stacks), 8)


class Generated(DatabaseCase):
    def test_the_diagnosis_names_the_rank_that_the_others_wait_for(self):
        job().write(self.results)
        verdict = self.rankfs("why", self.results, status=None).stdout.decode()
        self.assertRegex(verdict, r"(?s)[Rr]ank 2\b.*solve")
        self.assertIn(b"Straggler: rank 2", self.cat(self.results, f"{TIME}/summary.txt"))

    def test_waiting_is_known_behind_a_module_and_in_placeholders(self):
        Database().add({"THREAD": 0}, {
            "main;GOMP_barrier [libgomp.so];spin": 1, "main;omp_set_lock [libgomp.so]": 2, "<omp barrier wait>": 4,
            "<omp barrier wait>;<omp expl task>;task": 8, "main": 16}).write(self.results)
        self.assertEqual([(w["total"], w["waiting"]) for w in self.table(self.results, f"{TIME}/workers.tsv")],
                         [("31", "7")])

    def test_identities_go_by_name_and_streams_get_threads(self):
        database = Database(kinds=KINDS[::-1])
        for identity in ({"RANK": 1, "GPUCONTEXT": 0, "GPUSTREAM": 9}, {"RANK": 1, "THREAD": 2},
                         {"RANK": 1, "GPUCONTEXT": 0, "GPUSTREAM": 7}, {"RANK": 1, "THREAD": 2}):
            database.add(identity, {"main": 1 + len(database.threads)},
                         [(START, "kernel"), (START + 1, "kernel"), (START + 2, None)])
        database.write(self.results)
        self.assertEqual(self.totals(), {"1t2": 2, "1t2-2": 4, "1t500": 3, "1t501": 1})
        calls = collections.Counter(e["thread"] for e in self.table(self.results, f"{RUN}/trace/events.tsv")
                                    if (e["kind"], e["name"]) == ("enter", "kernel"))
        self.assertEqual((calls["500"], calls["2"]), (2, 2))
        self.assertIn(b"GPU context 0 stream 7", self.cat(self.results, f"{RUN}/trace/trace.json"))

    def test_a_metric_that_is_only_inclusive(self):
        functions = [self.table(job(has_exclusive=known).write(self.scratch / str(known)), f"{TIME}/functions.tsv")
                     for known in (True, False)]
        self.assertCountEqual(*functions)

    def test_only_sums(self):
        (job().write(self.results) / "profile.db").write_bytes(job().profile(only_sums=True))
        self.assertEqual(self.totals(), {"0": 40})
        self.assertIn(b"only sums over all workers", self.cat(self.results, f"{TIME}/summary.txt"))

    def test_ranks_selects(self):
        job().write(self.results)
        workers = self.table(self.results, f"{RUN}/ranks=1-2/profile/CPUTIME_sec/workers.tsv")
        self.assertEqual([(w["worker"], w["waiting"]) for w in workers], [("1t0", "7"), ("2t0", "1")])

    def test_copied_sources_are_annotated(self):
        (job().write(self.results) / "src/home").mkdir(parents=True)
        (self.results / "src/home/app.c").write_text("\n" * 9 + "work();\n")
        self.assertEqual(self.cat(self.results, f"{RUN}/src/home/app.c"), b"\n" * 9 + b"work();\n")
        self.assertRegex(self.cat(self.results, f"{TIME}/src/home/app.c"), rb"40 +100.00% \| +work")

    def test_a_trace_longer_than_a_batch(self):
        samples = [(START + i, "main;" + "ab"[i % 2]) for i in range(20_001)]
        Database().add({"THREAD": 0}, {}, samples).write(self.results)
        functions = self.table(self.results, f"{RUN}/trace/profile/time/functions.tsv")
        self.assertEqual({f["function"]: f["calls"] for f in functions},
                         {"<main thread>": "1", "main": "1", "a": "10001", "b": "10000"})

    def test_measurements_keep_their_folder(self):
        paths = [f"{RUN}/{name}" for name in ("workers.tsv", "profile/functions.tsv", "check/problems.tsv")]
        before = self.rankfs("cat", self.copy(DATA / "hpctoolkit"), *paths).stdout
        job().write(self.results / "database")
        job().write(self.results)
        self.assertEqual(self.rankfs("cat", self.results, *paths).stdout, before)
        self.assertIn(b"move the database", self.cat(self.results, "merged/README.txt"))
        self.assertEqual(len(self.table(self.results, f"database/{RUN}/workers.tsv")), 4)

    def test_a_database_is_of_the_job_of_its_measurements(self):
        self.copy(corpus("hpctoolkit", "v4-ranks", "results"), "hpctoolkit-ranks-measurements")
        self.copy(DATA / "hpctoolkit-database", "hpctoolkit-ranks-database")
        verdict = self.rankfs("why", self.results, status=None).stdout
        self.assertIn(b"busiest rank", verdict)
        self.assertNotIn(b"jobs or attempts", verdict)

    def test_other_programs_files_are_no_database(self):
        for name in ("meta.db", "profile.db"):
            (self.results / name).write_bytes(b"SQLite format 3\0")
        self.assertNotIn("hpctoolkit/", [name.rstrip("/") + "/" for name in self.ls(self.results, "merged")])


class Damaged(DatabaseCase):
    def setUp(self):
        super().setUp()
        self.database = job()
        self.database.write(self.results)

    def patch(self, name, offset, layout, *fields):
        data = bytearray((self.results / name).read_bytes())
        struct.pack_into("<" + layout, data, offset, *fields)
        (self.results / name).write_bytes(data)

    def pointer(self, name, offset):
        return struct.unpack_from("<Q", (self.results / name).read_bytes(), offset)[0]

    def entry(self, name, number, size):
        return self.pointer(name, self.pointer(name, 24)) + number * size

    def event_ranks(self):
        return collections.Counter(e["rank"] for e in self.table(self.results, f"{RUN}/trace/events.tsv"))

    def test_a_wrong_count_costs_one_profile(self):
        self.patch("profile.db", self.entry("profile.db", 1, 48), "Q", 2**63)
        self.assertEqual(self.totals(), {"0t0": 10, "1t0": 10, "2t0": 10})
        self.assertEqual(self.problems(), [("error", "profile.db", "a thread's profile is damaged")])
        self.assertEqual(len(self.event_ranks()), 4)

    def test_a_thread_without_identity_gets_no_rank(self):
        self.patch("profile.db", self.entry("profile.db", 1, 48) + 32, "Q", 2**40)
        self.assertEqual(set(self.totals()), {"0t0", "1t0", "2t0"})
        self.assertEqual(set(self.event_ranks()), {"0", "1", "2"})
        self.assertEqual([file for _, file, _ in self.problems()], ["profile.db", "trace.db"])

    def test_a_changed_value_shows_in_the_total(self):
        self.patch("profile.db", self.pointer("profile.db", self.entry("profile.db", 1, 48) + 8) + 2, "d", 11)
        self.assertIn("add up to 10 of CPUTIME (sec), but its total is 11", self.problems()[0][2])

    def test_a_cycle_costs_only_what_it_hides(self):
        call = self.database.offsets["main;PMPI_Allreduce [libmpi.so]"]
        self.patch("meta.db", call, "QQ", 40, self.database.offsets["main"])
        self.assertEqual(self.totals(), {"0t0": 3, "1t0": 3, "2t0": 9, "3t0": 3})
        self.assertEqual(self.problems(), [("error", "meta.db", "a context's id is damaged")])

    def test_a_time_far_ahead_costs_one_record(self):
        self.patch("trace.db", self.pointer("trace.db", self.entry("trace.db", 0, 24) + 8), "Q", 2 * START)
        self.assertEqual(self.event_ranks(), {"0": 10, "1": 10, "2": 10, "3": 8})
        self.assertIn("impossible time", self.problems()[0][2])

    def test_a_cut_trace_keeps_its_first_records(self):
        path = self.results / "trace.db"
        path.write_bytes(path.read_bytes()[:-25])
        self.assertEqual(self.event_ranks(), {"0": 10, "1": 10, "2": 6, "3": 10})
        self.assertEqual({problem[:2] for problem in self.problems()}, {("unfinished", "trace.db")})
        self.assertEqual(len(self.totals()), 4)

    def test_versions(self):
        self.patch("meta.db", 15, "B", 9)
        self.assertEqual(self.problems(), [])
        self.patch("meta.db", 14, "B", 5)
        self.assertIn("version 5.9", self.problems()[0][2])

    def test_a_missing_file_is_named(self):
        (self.results / "meta.db").unlink()
        self.assertEqual([problem[:2] for problem in self.problems()], [("error", "meta.db")])

    def test_every_cut_is_reported(self):
        files = {path.name: path.read_bytes() for path in self.results.iterdir()}
        cuts = [(name, size) for name, data in files.items() for size in range(0, len(data), 29)]
        for name, size in cuts:
            folder = self.scratch / "cuts" / f"{name}-{size}"
            folder.mkdir(parents=True)
            for other, data in files.items():
                (folder / other).write_bytes(data[:size] if other == name else data)
        tables = self.tables(self.scratch / "cuts", *(f"{name}-{size}/{RUN}/check/problems.tsv" for name, size in cuts))
        self.assertEqual([any(p["severity"] == "unfinished" and p["file"].endswith(name) for p in table)
                          for (name, _), table in zip(cuts, tables)], [True] * len(cuts))
