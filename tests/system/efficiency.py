"""Reads an efficiency/ folder for a test."""

import itertools
import re

from support import Case, rows

FILES = {"pop.tsv": "metric\tvalue\tbasis\n", "critical-path.tsv": "start_ns\tend_ns\tworker\n",
         "critical-functions.tsv": "function\tseconds\tshare\tmax_worker\n",
         "waits.tsv": "worker\twaited_for\tkind\tfunction\tcount\tseconds\tcaller\n",
         "workers.tsv": "worker\tuseful_s\tmpi_s\tcritical_s\n"}


class Efficiency:
    """All its files, from one run of the program."""

    def __init__(self, case, results, folder, *options):
        paths = [f"{folder}/efficiency/{name}" for name in ("pop.txt", *FILES)]
        self.bytes = case.cat(results, *paths, *options)
        self.text, *parts = re.split(f"({'|'.join(FILES.values())})", self.bytes.decode())
        metrics, self.legs, self.functions, self.waits, self.workers = (
            rows((header + body).encode()) for header, body in zip(parts[::2], parts[1::2]))
        self.basis = {row["metric"]: row["basis"] for row in metrics}
        self.value = {row["metric"]: float(row["value"]) for row in metrics if row["value"]}
        self.words = " ".join(self.text.split())
        self.verdict = self.text.splitlines()[-1]
        for metric, basis in self.basis.items():
            case.assertEqual(metric in self.value, basis != "unknown", metric)
        case.assertEqual("unknown" in self.basis.values(),
                         "values are unknown" in self.words or "times are unknown" in self.words)
        if "assumed" in self.basis.values():
            case.assertIn("What is assumed", self.words)

    def route(self, least_ns=0):
        workers = (leg["worker"] for leg in self.legs
                   if int(leg["end_ns"]) - int(leg["start_ns"]) >= least_ns)
        return [worker for worker, _ in itertools.groupby(workers)]


class EfficiencyCase(Case):
    def read(self, results, folder, *options):
        return Efficiency(self, results, folder, *options)

    def fresh(self):
        """An empty folder for one more run."""
        folder = self.results / str(len(list(self.results.iterdir())))
        folder.mkdir()
        return folder
