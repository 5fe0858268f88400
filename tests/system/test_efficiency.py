"""efficiency/ of real traces, against what their programs give on paper."""

import re

from efficiency import EfficiencyCase
from programs import need_otf2
from support import corpus, rows

CASES = ("alternating", "balanced", "hybrid", "imbalance", "late-receiver", "nonblocking", "openmp",
         "pcontrol", "pipeline", "rooted", "sendrecv", "subcomm")
OTF2 = "merged/otf2/eztrace_log"


def table_of(path):
    lines = path.read_bytes().splitlines(keepends=True)
    return {row["metric"]: row for row in rows(b"".join(x for x in lines if not x.startswith(b"#")))}


class Corpus(EfficiencyCase):
    def tau(self, case, selectors="", results="results-tau"):
        return self.read(corpus("pop", case, results), f"merged/tau{selectors}")

    def eztrace(self, case, selectors=""):
        need_otf2()
        return self.read(next(corpus("pop", case, "results-otf2").iterdir()), OTF2 + selectors)

    def compare(self, case, found, column, paper, ratio, seconds):
        table = table_of(corpus("pop", case, "expected", "analytic.tsv"))
        route, useful = table.pop("critical_path"), table.pop("useful_by_thread_s")
        for metric, row in table.items():
            if row[column] == "NA":
                self.assertEqual(found.basis[metric], "unknown", metric)
            else:
                self.assertAlmostEqual(found.value[metric], float(row[paper]), msg=metric,
                                       delta=seconds if metric.endswith("_s") else ratio)
        # A tracer numbers threads as it meets them, so these are compared with its own column.
        if useful[column] == "NA":
            self.assertEqual({row["useful_s"] for row in found.workers}, {""})
        else:
            wanted = re.split("[;,]", useful[column])
            self.assertEqual(len(found.workers), len(wanted))
            for row, time in zip(found.workers, wanted):
                self.assertAlmostEqual(float(row["useful_s"]), float(time), delta=0.003)
        if route[column] == "NA":
            self.assertEqual(found.legs + found.functions, [])
            return
        self.assertAlmostEqual(sum(float(row["seconds"]) for row in found.functions),
                               found.value["critical_path_s"])
        if "any" not in route[paper]:
            self.assertEqual(found.route(30_000_000),
                             [stop.replace(".", "t") if "." in stop else f"{stop}t0"
                              for stop in route[column].split(">")])

    def test_tau(self):
        for case in CASES:
            with self.subTest(case):
                self.compare(case, self.tau(case), "tau", "tau_analytic", 0.02, 0.03)

    def test_tau_with_timers_around_the_work(self):
        for case in "openmp", "hybrid":
            with self.subTest(case):
                found = self.tau(case, results="results-tau-timers")
                self.compare(case, found, "tau_timers", "tau_analytic", 0.02, 0.03)
                self.assertEqual(found.basis["load_balance"], "assumed")

    def test_eztrace(self):
        for case in CASES:
            with self.subTest(case):
                found = self.eztrace(case)
                self.compare(case, found, "otf2", "otf2_analytic", 0.06, 0.1)
                self.assertLessEqual(found.value.get("transfer_efficiency", 0), 1)
                self.assertEqual(found.basis["load_balance"], "exact")

    def test_eztrace_on_one_clock(self):
        for case in "balanced", "alternating", "subcomm":
            with self.subTest(case):
                self.compare(case, self.eztrace(case, "/clock=sync"), "otf2", "otf2_analytic",
                             0.06, 0.1)

    def test_scorep(self):
        need_otf2()
        for case in "scorep-ping-pong", "scorep-ping-pong-papi":
            found = self.read(corpus("otf2", case, "results"), "merged/otf2/traces")
            for metric, row in table_of(corpus("otf2", case, "expected", "pop.tsv")).items():
                self.assertAlmostEqual(found.value[metric], float(row["otf2"]), msg=metric,
                                       delta=1e-6 if metric.endswith("_s") else 1e-4)
            self.assertRegex(found.verdict, r"communication itself.* in MPI_(Send|Recv)\. .*is transfer")

    def test_what_tau_cannot_tell_is_assumed(self):
        found = self.tau("pipeline")
        self.assertEqual(found.basis["parallel_efficiency"], "exact")
        self.assertEqual(found.basis["critical_path_s"], "assumed")
        self.assertIn("standard send", found.words)
        self.assertIn("guess from timing", self.tau("subcomm").words)
        self.assertNotIn("guess", self.tau("alternating").words)
        self.assertIn("TAU puts a barrier", self.tau("rooted").words)
        self.assertIn("put a timer around the work", self.tau("openmp").words)

    def test_communicators_make_the_path_exact(self):
        self.assertEqual(self.eztrace("subcomm").basis["critical_path_s"], "exact")

    def test_threads_of_the_mpi_library_are_left_out(self):
        found = self.tau("hybrid", results="results-tau-pthread")
        self.assertEqual([row["worker"] for row in found.workers], ["0t0", "1t0"])
        self.assertEqual(set(found.basis.values()), {"assumed"})

    def test_waits(self):
        for found, wanted, seconds in (
                (self.tau("pipeline"), ("3t0", "2t0", "late sender", "MPI_Recv()", "1"), 1.2),
                (self.tau("late-receiver"), ("0t0", "1t0", "late receiver", "MPI_Ssend()", "1"), .4),
                (self.tau("imbalance"), ("0t0", "3t0", "collective", "MPI_Barrier()", "2"), 1.2),
                (self.eztrace("openmp"), ("0t0", "0t3", "OpenMP barrier", "OpenMP barrier", "1"),
                 0.4)):
            self.assertEqual(tuple(found.waits[0].values())[:5], wanted)
            self.assertAlmostEqual(float(found.waits[0]["seconds"]), seconds, delta=0.03)

    def test_counts_agree_with_otfcpt(self):
        labels = {"MPI_*send": "send", "MPI_I*send": "isend", "MPI_Recv": "recv",
                  "MPI_Irecv": "irecv", "MPI_*coll": "collective", "MPI_Wait*": "wait"}
        for case in "nonblocking", "pipeline", "rooted":
            report = next(corpus("pop", case, "results-otfcpt").glob("*x1.txt")).read_text()
            counts = dict(re.findall(r"^\s*(MPI_\S+): *(\d+)$", report, re.M))
            found = self.tau(case)
            for label, kind in labels.items():
                self.assertEqual(found.value[f"mpi_{kind}_calls"], int(counts.get(label, 0)), label)

    def test_verdicts(self):
        self.assertRegex(self.tau("imbalance").verdict,
                         r"^Rank 3 holds the job up .*MPI_Barrier.* imbalance between ranks: 0\.59\d s")
        self.assertRegex(self.tau("pipeline").verdict, r"ranks 0-2 .* serialisation .*: 1\.2 s ")
        self.assertRegex(self.tau("openmp", results="results-tau-timers").verdict,
                         r"^The threads' work is uneven in work\. .* serialisation \(OpenMP ")
        self.assertRegex(self.tau("hybrid", results="results-tau-timers").verdict,
                         r"serialisation \(ranks .*: 0\.3\d* s of")
        self.assertRegex(self.tau("balanced").verdict, "^Nobody holds the job up")
        self.assertRegex(self.tau("openmp").verdict, "^This trace cannot show")

    def test_time_gives_the_phase_that_pcontrol_marks(self):
        start = float(re.search(r"from (\S+) s", self.tau("pcontrol").text)[1])
        found = self.tau("pcontrol", f"/time={start + 0.505:.6f}s..{start + 1.305:.6f}s")
        table = table_of(corpus("pop", "pcontrol", "expected", "analytic.tsv"))
        for metric in found.value.keys() & table.keys():
            self.assertAlmostEqual(found.value[metric], float(table[metric]["analytic"]),
                                   delta=0.02, msg=metric)
        self.assertEqual(found.route(30_000_000), ["1t0"])

    def test_a_killed_run_blames_nobody(self):
        found = self.read(corpus("tau", "killed", "results"), "merged/tau")
        self.assertNotIn("exact", found.basis.values())
        self.assertIn("whole ranks may be missing", found.words)
        self.assertNotRegex(found.verdict, r"rank \d")
