"""trace/overview/: the pictures are read back into numbers, which must be the run's."""

import collections
import re
from xml.etree import ElementTree

import phases
from support import Case, corpus

SVG = "{http://www.w3.org/2000/svg}"
OVERVIEW = "merged/tau/{}trace/overview/{}"


def texts(picture):
    return [node.text for node in ElementTree.fromstring(picture).iter(f"{SVG}text")]


def areas(picture, row_height):
    """{row: {name: square pixels}} of a timeline."""
    group = ElementTree.fromstring(picture).find(f"{SVG}g")
    scale = int(re.search(r"scale\((\d+)", group.get("transform"))[1])
    found = collections.defaultdict(collections.Counter)
    for path in group:
        for bottom, width, height in re.findall(r"M\d+ (\d+)h(\d+)v-(\d+)", path.get("d")):
            row = (int(bottom) - 1) // row_height
            found[row][path.findtext(f"{SVG}title")] += int(width) * scale * int(height)
    return found


class Overview(Case):
    def read(self, name, selectors="", *options):
        return self.cat(self.results, OVERVIEW.format(selectors, name), *options)

    def test_areas_are_times_whether_calls_are_wider_or_narrower_than_a_pixel(self):
        for laps in (4, 2048):
            phases.write_ring(self.results, 3, laps)
            quarter = 1024 * 32 // 4
            self.assertEqual(areas(self.read("timeline.svg"), 36), {
                rank: {"solve": quarter * (rank + 1), "MPI_Sendrecv()": quarter * (3 - rank)}
                for rank in range(3)})

    def test_selectors_choose_rows_and_time(self):
        phases.write_ring(self.results, 3, 4)
        picture = self.read("timeline.svg", "ranks=0,2/time=1300us..1700us/")
        self.assertEqual(areas(picture, 36),
                         {0: {"MPI_Sendrecv()": 1024 * 32}, 1: {"solve": 1024 * 32}})
        self.assertLessEqual({"0", "2", "1.30ms", "1.70ms"}, set(texts(picture)))
        self.assertEqual(self.read("messages.tsv", "ranks=2/time=1ms..3ms/"),
                         b"sender\treceiver\tcount\tbytes\n2\t0\t2\t200\n")

    def test_an_empty_selection_gives_valid_files(self):
        phases.write_ring(self.results, 2, 1)
        for selector in ("ranks=9/", "time=1h../"):
            self.assertIn("Timeline", texts(self.read("timeline.svg", selector)))
            self.assertIn("0 point-to-point messages", texts(self.read("messages.svg", selector)))
            self.assertEqual(self.read("messages.tsv", selector).count(b"\n"), 1)

    def test_one_straggler_among_many_ranks_stays_visible(self):
        for rank in range(1536):
            late = [(b"late", 1024)] if rank == 1000 else [(b"MPI_Barrier()", 1024)]
            phases.write_rank(self.results, rank, late)
        rows = areas(self.read("timeline.svg"), 5)
        self.assertEqual(len(rows), 128)
        self.assertEqual({row: found["late"] for row, found in rows.items() if "late" in found},
                         {1000 // 12: 1024})

    def test_threads_of_a_large_run_are_not_drawn_but_their_messages_count(self):
        for rank in range(70):
            phases.write_rank(self.results, rank, [(b"MPI_Send()", 9, phases.send(0, 1))],
                              [(b"helper", 9, phases.send(0, 2))])
        picture = self.read("timeline.svg")
        self.assertIn(b"70 ranks, the first thread of each", picture)
        self.assertNotIn(b"helper", picture)
        self.assertEqual(self.read("messages.tsv").splitlines()[1:],
                         [b"%d\t0\t2\t3" % rank for rank in range(70)])

    def test_a_large_message_table_with_little_memory(self):
        ranks = range(200)
        for rank in ranks:
            sends = [phases.send(peer, rank * peer + 1) for peer in reversed(ranks)]
            phases.write_rank(self.results, rank, [(b"MPI_Isend()", 5, *sends)])
        table = b"sender\treceiver\tcount\tbytes\n" + b"".join(
            b"%d\t%d\t1\t%d\n" % (a, b, a * b + 1) for a in ranks for b in ranks)
        self.assertEqual(self.read("messages.tsv", "", "-o", "memory=16M"), table)
        picture = self.read("messages.svg", "", "-o", "threads=1")
        self.assertIn("2 × 2 pairs", texts(picture))
        self.assertEqual(picture, self.read("messages.svg", "", "-o", "threads=7"))

    def test_the_heat_map_has_each_pair(self):
        phases.write_ring(self.results, 3, 5)
        tips = ElementTree.fromstring(self.read("messages.svg")).iter(f"{SVG}title")
        self.assertEqual([tip.text for tip in tips],
                         [f"sender {rank}, receiver {(rank + 1) % 3}: 500 B" for rank in range(3)])

    def test_names_stay_text(self):
        phases.write_hostile(self.results)
        names = areas(self.read("timeline.svg"), 36)[1]
        self.assertLessEqual({name.decode() for name in phases.HOSTILE_NAMES[:3]}, set(names))
        self.assertIn(r"bad\xFF\xC3 bytes \x01\x1B[31m \xEF\xBF\xBF", names)
        self.assertLess(max(map(len, names)), 400)

    def test_messages_of_real_runs_are_the_sums_of_their_events(self):
        for case in ("mpi-ring", "mpi-threads", "killed"):
            results = corpus("tau", case, "results")
            sums = collections.defaultdict(list)
            for event in self.table(results, "merged/tau/trace/events.tsv"):
                if event["kind"] == "send":
                    sums[int(event["rank"]), int(event["peer"])].append(int(event["bytes"]))
            table = self.table(results, OVERVIEW.format("", "messages.tsv"))
            self.assertEqual(bool(table), case != "killed")
            self.assertEqual([tuple(map(int, row.values())) for row in table],
                             [(*pair, len(sizes), sum(sizes)) for pair, sizes in sorted(sums.items())])
            picture = self.cat(results, OVERVIEW.format("", "timeline.svg"))
            self.assertEqual(b"UNFINISHED" in picture, case == "killed")
