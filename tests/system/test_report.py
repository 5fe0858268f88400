"""report/index.html, as text. slow_report.py gives it to a browser."""

import phases
from page import Page
from support import Case, corpus

ALWAYS = {"verdict", "functions", "flame-graph", "problems"}
TRACED = ALWAYS | {"timeline", "messages"}
EXPLAINED = TRACED | {"efficiency", "waits"}


class Report(Case):
    def page(self, results, folder="tau", *options):
        page = Page(self.cat(results, f"merged/{folder}/report/index.html", *options))
        self.assertEqual(page.foreign(), [])
        return page

    def test_each_family_has_the_sections_that_it_can_fill(self):
        for case, folder, sections in [
                ("pop/imbalance/results-tau", "tau", EXPLAINED),
                ("pop/imbalance/results-otf2/imbalance_trace", "otf2/eztrace_log", EXPLAINED),
                ("tau/profile-callpath/results", "tau", ALWAYS),
                ("hpctoolkit/v4-ranks/results", "hpctoolkit", TRACED),
                ("chrome/public-two-ranks/results", "chrome", EXPLAINED - {"messages"})]:
            with self.subTest(case):
                self.assertEqual(set(self.page(corpus(case), folder).ids) & EXPLAINED, sections)

    def test_it_tells_what_the_tables_tell(self):
        phases.write_ring(self.results, 3, 4)
        page = self.page(self.results)
        self.assertRegex(page.text["efficiency"], r"Parallel efficiency\s+50\.0%")
        self.assertRegex(page.text["efficiency"], r"Load balance\s+66\.7%")
        self.assertRegex(page.text["functions"], r"solve\s+12\s+6\.14 ms\s+6\.14 ms\s+50\.0%")
        self.assertRegex(page.text["pairs"], r"2\s+0\s+4\s+400 B")
        self.assertIn("critical path", page.text["timeline"])
        summary = self.cat(self.results, "merged/tau/efficiency/pop.txt").decode()
        verdict = page.text["verdict"].splitlines()[0]
        self.assertIn(" ".join(verdict.split()), " ".join(summary.split()))

    def test_selectors(self):
        phases.write_ring(self.results, 3, 4)
        page = self.page(self.results, "tau/ranks=2/time=0s..500us")
        self.assertIn("ranks 2 · from 0 s to 0.0005 s", page.text[""])
        self.assertNotIn("MPI_Sendrecv", page.text["functions"] + page.text["timeline"])
        self.page(self.results, "tau/ranks=7")

    def test_an_unfinished_run_says_so_first(self):
        page = self.page(corpus("tau", "killed", "results"))
        self.assertIn("events and whole ranks may be missing", page.text[""])
        self.assertIn("tautrace.0.0.0.trc", page.text["problems"])
        self.assertNotIn("uneven", page.ids)

    def test_names_stay_text(self):
        folder = self.results / "<img src=x>"
        folder.mkdir()
        phases.write_hostile(folder)
        page = Page(self.cat(self.results, f"{folder.name}/merged/tau/report/index.html"))
        self.assertEqual(page.foreign(), [])
        self.assertIn(folder.name, page.text[""])
        for section in ("timeline", "functions", "critical-path", "flame-graph"):
            for name in phases.HOSTILE_NAMES[:3]:
                self.assertIn(name.decode(), page.text[section])

    def test_its_size_does_not_grow_with_the_trace(self):
        sizes = []
        for laps in (2048, 16384):
            phases.write_ring(self.results, 3, laps)
            sizes.append(len(self.cat(self.results, "merged/tau/report/index.html")))
        self.assertLess(sizes[1], sizes[0] * 1.05)
