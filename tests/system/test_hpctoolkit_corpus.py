"""Recorded HPCToolkit runs, against what HPCToolkit's own tools make of them."""

import collections
import itertools
import os
import re

from support import Case, by_corpus, corpus, need, rows

RUN = "merged/hpctoolkit"
TOLERANCE = 2e-5
# The modules whose names are in the corpus, for the cases that have binaries and no structures.
OWN_MODULES = {"workers", "ranks", "libkernel.so"}


def cases(having):
    found = sorted(path.parents[1] for path in corpus("hpctoolkit").glob(f"*/expected/{having}"))
    assert found
    return found


def answers(case, name):
    return rows((case / "expected" / name).read_bytes())


class Corpus(Case):
    def read(self, case, *paths):
        """Several tables from one process."""
        options = ["-o", f"map=/opt/demo={corpus('hpctoolkit', 'programs')}",
                   "-o", "map=/usr/lib=/absent"]  # this machine's libraries are not the measured ones
        text = self.rankfs("cat", case / "results", *(f"{RUN}/{p}" for p in paths), *options).stdout
        header = text[:text.index(b"\n") + 1]
        return [rows(header + part) for part in text.split(header)[1:]]

    def by_metric(self, case, name):
        metrics = [m for m in self.read(case, "profile/metrics.tsv")[0] if float(m["total"])]
        tables = self.read(case, *(f"profile/{m['folder']}/{name}" for m in metrics))
        return {metric["metric"]: table for metric, table in zip(metrics, tables)}

    def named_modules(self, case):
        """Those that the corpus itself can name."""
        modules = self.read(case, "profile/modules.tsv")[0]
        need(all(m["names"] != "unread" for m in modules), "libdw")
        names = {os.path.basename(m["module"]): m["names"] for m in modules}
        return {name for name, kind in names.items()
                if kind in ("hpcstruct", "database", "kernel") or name in OWN_MODULES}

    def assert_close(self, ours, theirs, what):
        self.assertAlmostEqual(ours, float(theirs), delta=abs(float(theirs)) * TOLERANCE, msg=what)

    def test_totals(self):
        for case in cases("totals.tsv"):
            with self.subTest(case.name):
                ours = {m["metric"]: float(m["total"]) for m in self.read(case, "profile/metrics.tsv")[0]}
                theirs = {t["metric"]: t["total"] for t in answers(case, "totals.tsv")
                          if t["worker"] == "ALL"}
                self.assertEqual({name for name in ours if ours[name]}, set(theirs))
                for metric, total in theirs.items():
                    self.assert_close(ours[metric], total, metric)

    def test_each_file(self):
        for case in cases("profiles.tsv"):
            with self.subTest(case.name):
                files = {w["worker"]: w["file"] for w in self.read(case, "workers.tsv")[0]}
                ours = {(metric, files[w["worker"]]): float(w["total"])
                        for metric, table in self.by_metric(case, "workers.tsv").items()
                        for w in table if float(w["total"])}
                theirs = {(p["metric"], p["file"]): p["total"] for p in answers(case, "profiles.tsv")
                          if float(p["total"])}
                self.assertEqual(set(ours), set(theirs))
                for key, total in theirs.items():
                    self.assert_close(ours[key], total, key)

    def test_procedures(self):
        compared = 0
        for case in cases("procedures.tsv"):
            with self.subTest(case.name):
                named = self.named_modules(case)
                ours = collections.defaultdict(list)
                for metric, table in self.by_metric(case, "functions.tsv").items():
                    for row in table:
                        ours[metric, row["function"]].append(row)
                for row in answers(case, "procedures.tsv"):
                    if row["module"] not in named and not row["module"].startswith("vmlinux"):
                        continue
                    same = [r for r in ours[row["metric"], row["procedure"]]
                            if os.path.basename(r["module"]) in (row["module"], "vmlinux")]
                    if len(same) > 1:
                        same = [r for r in same if (r["line"] or "0") == row["line"]]
                    self.assertEqual(len(same), 1, row)
                    for column in ("inclusive", "exclusive"):
                        self.assert_close(float(same[0][column]), row[column], row)
                    compared += 1
        self.assertGreater(compared, by_corpus(390, 25))

    def test_lines(self):
        compared = 0
        for case in cases("lines.tsv"):
            with self.subTest(case.name):
                self.named_modules(case)
                ours = {(metric, row["file"], row["line"] or "0"): float(row["exclusive"])
                        for metric, table in self.by_metric(case, "lines.tsv").items()
                        for row in table}
                files = {file for _, file, _ in ours}
                for row in answers(case, "lines.tsv"):
                    if row["file"].startswith("/opt/demo") or row["file"] in files:
                        key = row["metric"], row["file"], row["line"]
                        self.assert_close(ours.get(key, 0), row["exclusive"], row)
                        compared += 1
        self.assertGreater(compared, by_corpus(190, 15))

    def test_trace_stacks(self):
        """Each of hpcprof's samples finds our trace in the same calls, as far as they have names."""
        for case in cases("trace-stacks.tsv"):
            with self.subTest(case.name):
                self.compare_stacks(case)

    def compare_stacks(self, case):
        named = self.named_modules(case)
        known = {row["function"] for row in self.read(case, "profile/functions.tsv")[0]
                 if os.path.basename(row["module"]) in named}
        known &= {row["procedure"] for row in answers(case, "procedures.tsv")} - {"<program root>"}
        traces = [t for t in answers(case, "traces.tsv") if int(t["records"])]
        scale = 1000 if int(traces[0]["first"]) < 10**17 else 1
        # Forked processes have one name in the database, so a trace ends at its last time.
        ends, all_series = {int(t["last"]) for t in traces}, [[]]
        for _, records in itertools.groupby(answers(case, "trace-stacks.tsv"), lambda r: r["worker"]):
            for row in records:
                all_series[-1].append((int(row["time"]) * scale, row["stack"].split(";")))
                if int(row["time"]) in ends:
                    all_series.append([])
            all_series.append([])
        start = min(time for series in all_series for time, stack in series
                    if stack not in (["<idle>"], ["<no activity>"]))

        # Forked processes share a rank and a thread, so this compares the changes at each time.
        theirs = collections.Counter()
        for series in filter(None, all_series):
            before = []
            for time, stack in series + [(series[-1][0], [])]:
                now = [name for name in stack if name in known]
                for name in set(before + now):
                    theirs[time - start, name] += now.count(name) - before.count(name)
                before = now
        changes = collections.Counter()
        for event in self.read(case, "trace/events.tsv")[0]:
            if event["name"] in known:
                changes[int(event["time_ns"]), event["name"]] += 1 if event["kind"] == "enter" else -1
        self.assertTrue(+theirs)
        self.assertEqual({k: v for k, v in changes.items() if v},
                         {k: v for k, v in theirs.items() if v})

    def test_traces_without_a_database(self):
        for name in ("v2-2012-ranks", "v3-epochs"):
            case = corpus("hpctoolkit", name)
            events = self.read(case, "trace/events.tsv")[0]
            traces = [t for t in answers(case, "traces.tsv") if int(t["records"])]
            span = max(int(t["last"]) for t in traces) - min(int(t["first"]) for t in traces)
            self.assertEqual(int(events[-1]["time_ns"]), span * (1000 if "v2" in name else 1))
            self.assertNotIn("<unknown call path>", {event["name"] for event in events})

    def test_only_the_killed_process_is_a_problem(self):
        for case in cases("dump.txt"):
            with self.subTest(case.name):
                killed = "kill" in case.name
                found = [p for p in self.read(case, "check/problems.tsv")[0] if p["severity"] != "note"]
                self.assertEqual([(p["severity"], p["message"][:14]) for p in found],
                                 [("unfinished", "has no profile"), ("unfinished", "is empty")] * killed)

    def test_real_profiles_cut_at_any_byte(self):
        """Both layouts of 02.00, which a cut must not make look like one another."""
        count = 0
        for name in ("v2-2012-ranks", "v2-2018-threads"):
            data = min(corpus("hpctoolkit", name).glob("results/*.hpcrun")).read_bytes()[:1500]
            for size in range(len(data)):
                (self.results / f"cut-{count:06}-000-0-1-0.hpcrun").write_bytes(data[:size])
                count += 1
        problems = self.table(self.results, f"{RUN}/check/problems.tsv")
        self.assertEqual(len({p["file"] for p in problems if p["severity"] == "unfinished"}), count)

    def test_forked_processes_get_names_of_their_own(self):
        workers = self.read(corpus("hpctoolkit", "v4-fork-exec-kill"), "workers.tsv")[0]
        self.assertEqual([(w["worker"], w["pid"], w["generation"]) for w in workers],
                         [("0t0", "6777", "0"), ("0t0-2", "6780", "0"), ("0t0-3", "6780", "1"),
                          ("0t0-4", "6781", "0"), ("0t0-5", "6782", "0")])

    def test_metric_db_by_rank(self):
        case = corpus("hpctoolkit", "db-metricdb-mpi")
        hatchet = (case / "expected" / "hatchet-graphframe.csv").read_text()
        theirs = re.findall(r"'<program root>'.*?\",(\d),([\d.]+),", hatchet)
        ours = self.read(case, "profile/CPUTIME_usec/workers.tsv")[0]
        self.assertEqual([(w["rank"], float(w["total"])) for w in ours],
                         [(rank, float(total)) for rank, total in theirs])

    def test_gpu_formulas_and_stream(self):
        case = corpus("hpctoolkit", "v4-cuda-stream")
        kernel = {row["metric"]: row["exclusive"] for row in self.read(case, "profile/formulas.tsv")[0]
                  if row["function"] == "kernmain()"}
        self.assertEqual((kernel["GKER:THR_REG"], kernel["GKER:OCC_THR"]), ("32", "12.5"))
        calls = {row["function"]: row["calls"]
                 for row in self.read(case, "trace/profile/time/functions.tsv")[0]}
        self.assertEqual(calls["kernmain()"], "100")
        self.assertIn(b"GPU context 1 stream 7", self.cat(case / "results", f"{RUN}/trace/trace.json"))
