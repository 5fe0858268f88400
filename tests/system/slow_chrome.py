"""merged/chrome/ in Perfetto's own engine."""

import perfetto
from chrome_support import ChromeCase, complete, event
from support import SOURCE, corpus, rows

ARROWS = """select a.name, b.name from flow join slice a on a.id = slice_out
            join slice b on b.id = slice_in order by 1, 2"""


class InPerfetto(ChromeCase):
    def check(self, wanted):
        """Both formats give these rows for these queries."""
        for name in ("trace.json", "trace.pftrace"):
            with self.subTest(name):
                path = self.scratch / name
                path.write_bytes(self.merged(f"trace/{name}"))
                self.assertEqual(perfetto.query(path, *wanted), list(wanted.values()))

    def test_the_corpus_has_the_sum_of_its_slices_and_flows(self):
        """All cases as one run, in which ranks and flow ids collide."""
        counts = []
        for case in sorted(corpus("chrome").glob("public-*")):
            self.copy(case / "results")
            counts += rows((case / "expected/counts.tsv").read_bytes())
        self.check({f"select count(*) from {table}":
                    [[str(sum(int(row[f"perfetto_{table}s"]) for row in counts))]]
                    for table in ("slice", "flow")})

    def test_names_categories_args_and_counters(self):
        self.copy(SOURCE / "tests/data/chrome")
        self.check({
            ARROWS: [["cudaLaunchKernel", "gemm<float, 128>"], ["put", "get"]],
            """select category, replace(replace(key, 'args.', ''), 'debug.', '') as k, display_value
               from slice join args using (arg_set_id)
               where name like 'gemm%' and (key like '%.grid%' or key like '%.occupancy')
               order by 2""":
            [["kernel", "grid[0]", "4"], ["kernel", "grid[1]", "1"], ["kernel", "grid[2]", "1"],
             ["kernel", "occupancy", "0.25"]],
            """select s.name from slice s join thread_track t on t.id = s.track_id
               join thread using (utid) where thread.name like '%stream 7 (python3, GPU 0)%'
               order by ts""": [["gemm<float, 128>"], ["reduce"]],
            "select cast(value as int) as v from counter": [["4096"]]})

    def test_args_of_every_type_in_protobuf(self):
        args = {"big": 2**64 - 1, "long": "é\"" * 9000, "minus": -3, "o": {"k": "v"}, "yes": True}
        self.write("rank0.json", [complete("a", 0, 1, args=args)])
        path = self.scratch / "trace.pftrace"
        path.write_bytes(self.merged("trace/trace.pftrace"))
        sql = "select key, display_value from args where key like 'debug.%' order by 1"
        self.assertEqual(perfetto.query(path, sql)[0], [
            ["debug.big", str(args["big"])], ["debug.long", args["long"]], ["debug.minus", "-3"],
            ["debug.o.k", "v"], ["debug.yes", "true"]])

    def test_flows_bind_as_in_their_own_file(self):
        def flow(ph, ts, tid, number, **more):
            return event(ph, ts, "flow", tid=tid, cat="c", id=number, **more)

        for rank in (0, 1):
            def span(name, ts, dur, tid):
                return complete(f"{rank} {name}", ts, dur, tid=tid)

            self.write(f"rank{rank}.json", [
                span("a", 0, 10, 2), flow("s", 5, 2, 1), span("same time", 5, 2, 1),
                flow("f", 5, 1, 1, bp="e"),
                span("b", 20, 0, 2), flow("s", 20, 2, 2), span("step", 21, 2, 3),
                flow("t", 22, 3, 2), flow("f", 24, 1, 2), span("next", 26, 1, 1),
                span("c", 40, 5, 2), flow("s", 44, 2, 3), span("under", 38, 4, 1),
                span("lane", 39, 10, 1), flow("f", 47, 1, 3, bp="e"),
                span("ended", 50, 1, 2), flow("s", 52, 2, 4), span("d", 53, 1, 1),
                flow("f", 53, 1, 4, bp="e")])
        arrows = [("a", "same time"), ("b", "step"), ("c", "lane"), ("ended", "d"), ("step", "next")]
        self.check({ARROWS: [[f"{rank} {a}", f"{rank} {b}"] for rank in (0, 1) for a, b in arrows]})
