"""rankfs why and merged/diagnosis/: where it is, that it is right on the recorded jobs, and the manual."""

import re

from support import SAMPLE, SOURCE, Case, by_corpus, recorded, rows

VERDICT = "merged/diagnosis/verdict.txt"
EXAMPLES = SOURCE / "tests/recorded/cases/causes"


def holds(column, got, wanted):
    if column in ("function", "text"):
        return bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", got))
    if column.endswith("_s"):
        low, high = map(float, wanted.split(".."))
        return bool(got) and low <= float(got) <= high
    return got in wanted.split("|")


class RecordedJobs(Case):
    def test_the_first_finding_is_the_planted_fault_and_its_paths_open(self):
        cases = sorted(path.parent for path in recorded("cases", "causes").glob("*/expected.tsv"))
        self.assertGreaterEqual(len(cases), by_corpus(22, 4))
        for case in cases:
            with self.subTest(case.name):
                results = case / "results"
                findings = self.table(results, "merged/diagnosis/findings.tsv")
                for row in rows((case / "expected.tsv").read_bytes()):
                    self.assertTrue(holds(row["column"], findings[0][row["column"]], row["value"]), findings[0])
                verdict = self.rankfs("why", results).stdout.decode()
                self.assertLessEqual(verdict.count("\n"), 24)
                paths = {*re.findall(r"\S*merged/\S+", verdict), *(row["evidence"] for row in findings)}
                self.rankfs("cat", results, *paths)


class Places(Case):
    def test_one_mount_serves_each_job(self):
        self.copy(EXAMPLES / "torch-hang-stuck/results", "jobs/1")
        self.copy(EXAMPLES / "mpi-chain/results", "jobs/2/traces")
        with self.mount(self.results) as mount:
            self.assertEqual([path.name for path in (mount / "jobs/2").iterdir()], ["traces"])
            self.assertIn("diagnosis", [path.name for path in (mount / "jobs/2/traces/merged").iterdir()])
            for folder, start in (("jobs/1", "Rank 3 "), ("jobs/2", "Rank 0 "), ("", "")):
                verdict = (mount / folder / VERDICT).read_text()
                self.assertTrue(verdict.startswith(start), verdict)
                self.assertEqual(self.rankfs("why", mount / folder).stdout.decode(), verdict)
            found = rows((mount / "merged/diagnosis/findings.tsv").read_bytes())
            self.assertEqual([(row["kind"], row["ranks"], row["evidence"][:7]) for row in found],
                             [("hang", "3", "jobs/1/"), ("straggler", "0", "jobs/2/")])

    def test_listing_does_not_compute_it(self):
        self.copy(SAMPLE)
        self.assertTrue(any("diagnosis" in line for line in self.ls(self.results, "merged", "-l")))
        self.assertEqual(list(self.cache.glob("*")), [])
        self.rankfs("why", self.results)
        self.assertNotEqual(list(self.cache.glob("*")), [])

    def test_a_folder_without_runs_cannot_tell(self):
        [row] = self.table(self.results, "merged/diagnosis/findings.tsv")
        self.assertEqual((row["kind"], row["ranks"], row["basis"]), ("unknown", "", "unknown"))

    def test_it_is_found_where_the_job_has_a_merged_of_its_own(self):
        self.copy(EXAMPLES / "mpi-chain/results")
        (self.results / "merged").mkdir()
        verdict = self.rankfs("why", self.results).stdout.decode()
        self.assertRegex(verdict, r"^Rank 0 ")
        self.assertIn("merged.rankfs/tau/", verdict)


class Manual(Case):
    def test_it_shows_real_output(self):
        for page, folder in (("README.md", SOURCE), ("docs/why.md", EXAMPLES)):
            examples = re.findall(r"^\$ \S*rankfs why (\S+)\n(.*?)^(?=```|\$ )", (SOURCE / page).read_text(), re.M | re.S)
            self.assertTrue(examples, page)
            for results, shown in examples:
                self.assertEqual(self.rankfs("why", folder / results).stdout.decode(), shown)
