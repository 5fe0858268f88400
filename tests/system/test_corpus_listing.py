"""The exact runs under every merged/ of the corpus: nothing is missed, and no file is mistaken."""

import os

from support import Case, corpus

CILK = {
    "digit-prefix": "run1 run2", "large": "big", "loop-p4": "loop", "msort-p64": "msort",
    "nested-p4": "nested", "queens-p16": "queens", "stale-files": "job", "threads-p4": "threads",
    "two-recordings": "first second",
}
SUPERPMI = {
    "crashed-worker": "3587201146", "details-fixed-replay": "1204775",
    "edited-lf-no-final-newline": "1098234561", "empty-lists": "775310962",
    "excluded-era-diffs": "3310094821", "metrics-and-diffsinfo": "611932078",
    "metrics-one-row": "2750118346", "new-linux-diffs": "4029917465",
    "new-windows-quiet": "2218650394", "old-linux-diffs": "90417733",
    "old-windows-replay": "1846302957", "two-runs": "42 4294967295", "usage-error": "1593027784",
}
HPCTOOLKIT_WITHOUT_LOGS = {
    "db-cuda-traces", "db-metricdb-mpi", "v4-2023-hwcounters", "v4-cuda-pcsampling",
    "v4-cuda-stream", "v4-perf-kernel", "v4-small", "v4-threads",
}
ODD_REPORTS = ("default-stdout.log init-in-window never-started percent two-windows "
               "v2024-mpi-only")
NAMED = {"cilk", "logs", "otf2", "pop", "superpmi"}


def named(family, names):
    return [f"{family}/{name}" for name in names.split()]


def pop_runs(case, folder):
    if folder.startswith("results-tau"):
        return ["tau"]
    if folder == "results-otfcpt":
        return named("pop", ODD_REPORTS if case == "odd-reports" else case)
    if folder == f"results-otf2/{case}_trace":
        return ["otf2/eztrace_log"]
    if case == "scaling" and folder != "results":
        return ["pop/data" if folder == "results/published" else "pop/strong"]
    return []


def wanted_runs(family, case, folder):
    if family == "pop":
        return pop_runs(case, folder)
    if folder != "results":
        return []
    return {
        "chrome": ["chrome"],
        "cilk": named("cilk", CILK.get(case, "fib")),
        "hpctoolkit": ["hpctoolkit"] + ["logs/hpctoolkit"] * (case not in HPCTOOLKIT_WITHOUT_LOGS),
        "otf2": ["otf2/traces"],
        "superpmi": named("superpmi", SUPERPMI.get(case, "")),
        "tau": ["tau"],
    }[family]


class CorpusListing(Case):
    def test_every_case(self):
        root = corpus()
        cases = sorted(root.glob("*/*/results*"))
        self.assertTrue(cases)
        with self.mount(root) as mount:
            for results in cases:
                for folder, _, _ in os.walk(results):
                    path = os.path.relpath(folder, root)
                    with self.subTest(path):
                        self.assertEqual(self.runs(mount / path / "merged"),
                                         wanted_runs(*path.split("/", 2)))

    def runs(self, merged):
        if merged.name not in os.listdir(merged.parent):
            return []
        names = set(os.listdir(merged)) - {"README.txt", "diagnosis"}
        return sorted(run for name in names for run in
                      ([f"{name}/{inner}" for inner in os.listdir(merged / name)]
                       if name in NAMED else [name]))
