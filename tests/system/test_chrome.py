"""merged/chrome/, through the program."""

import gzip
import json
import random
import resource
import signal
import subprocess
from collections import Counter
from decimal import Decimal

from chrome_support import (RUN, ChromeCase, Slice, complete, document, event, info, load,
                            nanoseconds)
from support import BUILD, SOURCE, recorded, rows

ONE = [complete("a", 0, 1)]


class Finding(ChromeCase):
    def ranks(self):
        """Each file's rank and its source. The quick table and the trace must agree."""
        quick = self.rows("workers.tsv", "file", "rank", "rank_source")
        self.assertEqual({row[:2] for row in quick},
                         set(self.rows("tracks/tracks.tsv", "file", "rank")))
        return {file: (int(rank), source) for file, rank, source in quick}

    def test_only_traces_are_inputs(self):
        self.write("config.json", b'{"model": {"traceEvents": []}, "lr": 0.1}')
        self.write("list.json", b'[{"name": "a", "ts": 1}, 2, 3]')
        self.write("empty.json", b"")
        self.write("rank-1.pt.trace.json.tmp", document(ONE))
        self.assertNotIn("chrome", " ".join(self.ls(self.results, "merged")))
        self.write("bare.json", json.dumps(ONE).encode())
        self.write("host.trace.json.gz", ONE)
        self.assertEqual(self.rows("workers.tsv", "file"), [("bare.json",), ("host.trace.json.gz",)])

    def test_rank_from_info_else_name_else_assigned(self):
        self.write("rank-9.json", document(ONE, info(0)))
        self.write("late.json.gz", document(ONE, after=info(5)))
        self.write("x.rank_2.Apr_03.1102.pt.trace.json", ONE)
        self.write("local_rank7.x.json", ONE)
        self.write("other.json", ONE)
        self.assertEqual(self.ranks(), {
            "rank-9.json": (0, "distributedInfo"), "late.json.gz": (5, "distributedInfo"),
            "x.rank_2.Apr_03.1102.pt.trace.json": (2, "name"),
            "local_rank7.x.json": (1, "assigned"), "other.json": (3, "assigned")})
        self.assertEqual([row[1] for row in self.problems("note")],
                         ["local_rank7.x.json", "other.json"])

    def test_the_number_that_varies_is_the_rank(self):
        for rank in (2, 10):
            self.write(f"1712.5-TP-{rank}-DP-0.trace.json.gz", ONE)
        self.assertEqual(sorted(self.ranks().values()), [(2, "name"), (10, "name")])

    def test_a_pid_is_no_rank_and_a_rank_may_have_several_files(self):
        for pid in (4711, 4712):
            for step in (1, 2):
                self.write(f"node1_{pid}.171219549{step}000000000.pt.trace.json",
                           [complete(f"step {step}", step * 10, 1, pid, pid)])
        self.assertEqual([rank for rank, _ in self.ranks().values()], [0, 0, 1, 1])
        self.assertEqual(self.rows("tracks/tracks.tsv", "worker"),
                         [("0t0",), ("0t0-2",), ("1t0",), ("1t0-2",)])
        self.assertEqual(self.entered(), ["step 1", "step 1", "step 2", "step 2"])

    def test_a_gzipped_copy_beside_its_file_is_not_merged_again(self):
        for name in "rank0.json", "rank0.json.gz", "rank1.json.gz":
            self.write(name, ONE)
        self.assertEqual(self.ranks(), {"rank0.json": (0, "name"), "rank1.json.gz": (1, "name")})

    def test_a_folder_for_each_rank(self):
        for rank in (0, 3):
            self.write(f"rank{rank}/trace.json", ONE)
        self.assertEqual(self.ranks(),
                         {"rank0/trace.json": (0, "name"), "rank3/trace.json": (3, "name")})

    def test_a_rank_behind_the_events_of_a_large_file(self):
        noise = random.Random(1)
        events = [complete("a", i, 1, args={"x": noise.randbytes(40).hex()}) for i in range(2000)]
        self.write("a.json", document(events, after=info(4)))
        self.write("b.json.gz", document(events, after=info(6)))
        self.assertEqual(self.rows("workers.tsv", "file", "rank", "rank_final"),
                         [("b.json.gz", "0", "no"), ("a.json", "4", "yes")])
        self.assertEqual(self.rows("tracks/tracks.tsv", "file", "rank"),
                         [("a.json", "4"), ("b.json.gz", "6")])

    def test_a_broken_sibling_is_reported(self):
        self.write("t0.json", ONE)
        self.write("t1.json", b"")
        self.write("t2.json", document(ONE).decode().encode("utf-16"))
        self.assertEqual([row[:2] for row in self.problems()],
                         [("error", "t2.json"), ("unfinished", "t1.json")])
        self.assertEqual(self.entered(), ["a"])

    def test_many_ranks_with_few_descriptors(self):
        for rank in range(600):
            self.write(f"trace_{rank}.json", ONE)
        done = self.rankfs("cat", self.results, f"{RUN}/trace/events.tsv",
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        self.assertEqual([int(row["rank"]) for row in rows(done.stdout)], 2 * list(range(600)))


class Events(ChromeCase):
    def test_the_sample(self):
        self.copy(SOURCE / "tests/data/chrome")
        self.rankfs("check", self.results)
        self.assertEqual(self.rows("tracks/tracks.tsv", "worker", "labels", "track", "lane"), [
            ("0t0", "CPU", "tid 41", "1"), ("0t1", "CPU", "counters", "1"),
            ("0t2", "GPU 0", "stream 7", "1"), ("0t2-2", "GPU 0", "stream 7", "2"),
            ("1t0", "", "tid 41", "1"), ("1t1", "", "tid 42", "1"), ("1t2", "", "async io", "1")])
        events = self.rows("trace/events.tsv", "time_ns", "rank", "kind", "name", "value")
        self.assertEqual([row for row in events if row[2] not in ("enter", "leave")], [
            ("20000", "0", "value", "memory allocated", "4096"),
            ("95000", "0", "mark", "step done", "")])
        self.assertEqual(self.all_slices()[:3], [
            Slice(0, 25000, "aten::mm", "cpu_op",
                  {"Input type": ["float", "float"], "note": "café", "fused": True}),
            Slice(2000, 80000, "train", "python", {"epoch": 1, "loss": Decimal("0.5")}),
            Slice(4250, 10250, "put", "python", None)])
        self.assertIn(("train", "1"),
                      self.rows("trace/profile/time/functions.tsv", "function", "calls"))
        self.assertIn(b"stream 7 (python3, GPU 0) lane 2", self.merged("trace/trace.json"))

    def test_every_file_through_a_mount(self):
        self.copy(SOURCE / "tests/data/chrome")
        with self.mount(self.results) as mount:
            files = [path for path in (mount / RUN).rglob("*") if path.is_file()]
            self.assertLessEqual({"trace.pftrace", "timeline.svg", "index.html", "follow.tsv"},
                                 {path.name for path in files})
            for path in files:
                self.assertEqual(path.stat().st_size, len(path.read_bytes()), path)
                self.assertEqual(path.read_bytes(), self.merged(path.relative_to(mount / RUN)), path)

    def test_the_rank_that_waits_in_nccl_is_not_the_straggler(self):
        for rank, work in enumerate((10, 60)):
            self.write(f"rank{rank}.json", [
                complete("gemm", 0, work), complete("ncclDevKernel_AllReduce", work, 70 - work),
                complete("PyTorch Profiler (0)", 0, 500 - 400 * rank, "Spans")])
        self.assertIn(b"Straggler: rank 1", self.merged("trace/profile/time/summary.txt"))

    def test_selectors(self):
        self.copy(SOURCE / "tests/data/chrome")
        self.assertEqual([one[:4] for one in self.all_slices("ranks=1/time=11us..14us/")],
                         [(11000, 14000, "train", None), (12000, 14000, "get", "python")])

    def test_base_times_are_exact_wherever_they_stand(self):
        base = 1735632360000000001
        self.write("rank0.json", document([complete("a", 1.5, 1)], {"baseTimeNanoseconds": base}))
        self.write("rank1.json", document([complete("b", 1.5, 1)], after={"baseTimeNanoseconds": base + 1}))
        self.write("rank2.json", b'[{"ph":"X","name":"c","ts":1735632360000001.504,"dur":1}]')
        self.write("rank3.json", document([complete("d", "1.5", "1")], after={
            "viztracer_metadata": {"baseTimeNanoseconds": base + 7}}))
        self.assertEqual([one[:3] for one in self.all_slices()],
                         [(0, 1000, "a"), (1, 1001, "b"), (3, 1003, "c"), (7, 1007, "d")])

    def test_an_overflow_of_viztracer_is_noted(self):
        for rank, overflow in enumerate((False, True)):
            self.write(f"rank{rank}.json",
                       document(ONE, after={"viztracer_metadata": {"overflow": overflow}}))
        self.assertEqual([(row[1], "earliest events" in row[3]) for row in self.problems("note")],
                         [("rank1.json", True)])

    def test_a_changed_base_is_not_served_from_the_cache(self):
        self.write("rank0.json", ONE)
        for base in (5, 123456789):
            self.write("rank1.json", document([complete("b", 0, 1)], {"baseTimeNanoseconds": base}))
            self.assertEqual(self.all_slices()[1].start, base)

    def test_ids_of_any_kind_stay_apart(self):
        ids = [(1, 1), (1, -5), (1, 2**64 + 1), (1, 2**64 + 2), ("Spans", "x"), ("", ""), (2, 1)]
        for rank in (0, 1):
            self.write(f"rank{rank}.json", [complete("a", 0, 1, *pair) for pair in ids])
        tracks = self.slices()
        self.assertEqual(len(tracks), 2 * len(ids))
        self.assertTrue(all(0 < number < 2**31 for track in tracks for number in track))

    def test_a_whole_float_is_an_id_and_null_is_absent(self):
        self.write("a.json", document([complete("a", 0, 2, 7, 8), complete(None, 1, 1, 7.0, "8", cat=None)],
                                      info(3.0)))
        self.assertEqual(self.rows("tracks/tracks.tsv", "worker", "pid", "tid"), [("3t0", "7", "8")])
        self.assertEqual(self.all_slices()[1], Slice(1000, 2000, "(unnamed)", None, None))

    def test_names_and_args_stay_text(self):
        self.write("rank0.json", b'[{"ph":"X","name":"a\\"\\u00e9\t\xff\\q","cat":"c\\"","ts":0,"dur":1,'
                   b'"args":{"big":123456789012345678901234567890,"nan":NaN,"path":"C:\\dir\n"}},'
                   b'{"ph":"X","ts":2,"dur":1,"args":"text"}]')
        self.assertEqual(self.all_slices(), [
            Slice(0, 1000, 'a"é\t\\xFF\\q', 'c"',
                  {"big": 123456789012345678901234567890, "nan": "NaN", "path": "C:\\dir\n"}),
            Slice(2000, 3000, "(unnamed)", None, {"args": "text"})])
        self.assertEqual(self.problems(), [])
        self.assertIn("stray backslashes", self.problems("note")[0][3])

    def test_windows_paths_keep_their_backslashes(self):
        paths = [r"torch\nn\modules\linear.py(114): forward", r"torch\nn\functional.py(9): relu", r"C:\temp\data"]
        texts = ["two\nlines", "in f\nC:\\x.py(3)", "see\n/lib/x.py(3)"]
        names = [f'"{path}"' for path in paths] + [json.dumps(text) for text in texts]
        self.write("rank0.json", ("[" + ",".join(f'{{"ph":"X","name":{name},"ts":{i},"dur":1,"args":{{"at":{name}}}}}'
                                                 for i, name in enumerate(names)) + "]").encode())
        self.assertEqual([(one.name, one.args["at"]) for one in self.all_slices()],
                         [(name, name) for name in paths + texts])

    def test_events_at_time_zero_do_not_stretch_a_later_trace(self):
        later = [complete("a", 7 * 10**12 + i, 1) for i in range(0, 40, 10)]
        self.write("rank0.json", [complete("lost", 0, 0, 0, 7), *later, event("i", 3, "lost")])
        self.assertEqual([one[:3] for one in self.all_slices()], [(i, i + 1000, "a") for i in range(0, 40000, 10000)])
        self.assertIn("at time 0 is left out, since the trace lies far later (2 in all", self.problems("note")[0][3])
        self.write("rank0.json", [complete("start", 0, 1), complete("a", 10**7, 1), complete("a", 10**7 + 2, 1)])
        self.assertEqual(self.entered(), ["start", "a", "a"])

    def test_a_file_that_is_only_a_bracket_is_reported(self):
        self.write("timeline_0.json", ONE)
        self.write("timeline_1.json", b"[\n")
        self.assertEqual([row[:2] for row in self.problems()], [("unfinished", "timeline_1.json")])

    def test_a_small_pid_in_pytorch_s_name_is_no_rank(self):
        for pid in 26, 27:
            self.write(f"box_{pid}.1700000000123.pt.trace.json", [complete("a", 0, 1, pid, pid)])
        for table in "workers.tsv", "tracks/tracks.tsv":
            self.assertEqual(self.rows(table, "rank"), [("0",), ("1",)])

    def test_a_global_id_pairs_across_processes(self):
        self.write("rank0.json", [event("b", 10, "far", id2={"global": 7}), event("e", 20, "far", 2, id2={"global": 7}),
                                  event("b", 11, "near", id2={"local": 7}), event("e", 12, "near", 2, id2={"local": 7}),
                                  complete("work", 0, 99)])
        self.assertEqual([one[:3] for one in self.all_slices()[1:]], [(10000, 20000, "far"), (11000, 99000, "near")])

    def test_asynchronous_events_carry_flows(self):
        self.write("rank0.json", [event("b", 0, id=1, bind_id=9, flow_out=True), event("e", 10, id=1),
                                  event("n", 5, id=1, bind_id=9, flow_in=True, flow_out=True),
                                  complete("use", 20, 5, bind_id=9, flow_in=True)])
        flows = [one for one in load(self.merged("trace/trace.json"))["traceEvents"] if one["ph"] in "stf"]
        self.assertEqual([(one["ph"], one["ts"]) for one in flows], [("s", 0), ("t", 5), ("f", 20)])
        self.assertEqual(len({one["id"] for one in flows}), 1)

    def test_a_counter_names_its_thread_only_if_it_must(self):
        for rank, pids in enumerate(([1], [1, 2])):
            self.write(f"rank{rank}.json", ONE + [event("C", 5, "mem", pid, args={"bytes": 7}) for pid in pids])
        events = load(self.merged("trace/trace.json"))["traceEvents"]
        self.assertEqual([list(one["args"]) for one in events if one["ph"] == "C"],
                         [["value"], ["thread 1"], ["thread 2"]])

    def test_a_partial_overlap_takes_a_lane_with_its_children(self):
        self.write("rank0.json", [complete("child", 11, 1), complete("late", 5, 10),
                               complete("early", 0, 10), complete("next", 15, 1)])
        self.assertEqual(sorted([one.name for one in lane] for lane in self.slices().values()),
                         [["early", "next"], ["late", "child"]])

    def test_begins_and_ends_are_paired(self):
        self.write("rank0.json", [
            event("E", 0), event("E", 4), event("B", 1, "outer"), event("B", 2, "inner"),
            event("b", 3, "x", id=1), event("b", 4, "y", id=2), event("e", 9, "x", id="0x1", tid=2),
            event("e", 5, "y", id=2), complete("last", 3, 7), {}])
        self.assertEqual([(one.start // 1000, one.end // 1000, one.name) for one in self.all_slices()],
                         [(0, 9, "outer"), (1, 3, "inner"), (2, 8, "x"), (2, 9, "last"), (3, 4, "y")])
        self.assertEqual(len(self.slices()), 4)
        self.assertEqual([row[3][:24] for row in self.problems("note")],
                         ["a slice that never ends ", "the end of a slice that "])

    def test_random_slices_all_survive(self):
        noise = random.Random(8)
        events = [complete(f"f{noise.randrange(9)}", noise.randrange(900), noise.randrange(40),
                           tid=noise.randrange(3), args={"i": i}) for i in range(1500)]
        self.write("rank0.json", [complete("f", 0, 0, args={"i": -1}), *events])
        merged = sorted((one.args["i"], one.start, one.end, one.name) for one in self.all_slices())
        self.assertEqual(merged[1:], [
            (i, one["ts"] * 1000, (one["ts"] + one["dur"]) * 1000, one["name"])
            for i, one in enumerate(events)])

    def test_spilling_and_threads_change_no_byte(self):
        for rank in (0, 1):
            self.write(f"r{rank}.json",
                       subprocess.check_output([BUILD / "make_chrome", str(rank), "5000000"]))
        roomy = self.merged("trace/trace.json")
        self.assertEqual(self.merged("trace/trace.json"), roomy)
        self.cache = self.scratch / "other"
        self.assertEqual(self.merged("trace/trace.json", "-o", "memory=4M,threads=1"), roomy)


class Damage(ChromeCase):
    MALFORMED = [
        b'{"ph":"X","name":"say "hi"","ts":1,"dur":1}',
        b'{"ph":"X","name":"no end,"ts":1,"dur":1}',
        b'{"ph":"X","name":"C:\\","ts":1,"dur":1}',
        b'{"ph":"X","name":"x","ts":1,"dur":1,"args":{"a":[{"b":1},{"c":}]}}',
        b'{"ph":"X","name":"x","ts":1,"dur":1,"args":{"a":1}',
        b'{"ph":"X","name":"x","ts":1,"dur":1,"args":' + b"[" * 300 + b"]" * 300 + b"}",
        b'{"ph":"X","name":"x","ts":"soon","dur":1}',
        b'{"ph":"X","name":"x","ts":1e30,"dur":1}',
        b'{"ph":"X","name":"x","ts":1,"dur":-1}',
        b'{"ph":"X","name":"x","ts":1}',
        b'{"name":"x","ts":1}',
        b'{"ph":"s","name":"x","ts":1}',
        b'{"ph":"C","name":"x","ts":1,"args":{"v":"high"}}',
        b"null",
        b"\0" * 5000,
    ]

    def test_a_malformed_event_costs_only_itself(self):
        good = json.dumps(complete("good", 1, 1)).encode()
        head = b'{"traceEvents":[' + good + b",\n"
        for i, bad in enumerate(self.MALFORMED):
            for last, rest in enumerate((b",\n" + good, b"")):
                self.write(f"t{i}-{last}.json", head + bad + rest +
                           b'],"distributedInfo":{"rank":%d}}' % (100 + 2 * i + last))
        count = len(self.MALFORMED)
        self.assertEqual([row[:3] for row in self.problems()],
                         [("error", f"t{i}-{last}.json", f"byte {len(head)}")
                          for i in range(count) for last in (0, 1)])
        self.assertEqual(Counter(self.rows("trace/events.tsv", "rank", "name")),
                         {(str(100 + i), "good"): 2 if i % 2 else 4 for i in range(2 * count)})
        self.rankfs("check", self.results, status=1)

    def test_an_event_over_the_limit(self):
        self.write("rank0.json", [complete("long", 0, 1, args={"x": "y" * (1 << 20)}),
                               complete("too long", 1, 1, args={"x": "y" * (16 << 20)}),
                               complete("next", 2, 1)])
        self.assertEqual(self.entered(), ["long", "next"])
        self.assertIn("limit of 16 MiB", self.problems()[0][3])

    def test_the_name_of_a_counter_is_limited(self):
        self.write("rank0.json", [event("C", 0, "x" * size, args={"v": size}) for size in (4096, 4097)])
        self.assertEqual(self.rows("trace/events.tsv", "value"), [("4096",)])
        self.assertIn("limit of 4096 bytes", self.problems()[0][3])

    def test_the_names_of_tracks_are_limited(self):
        names = [event("M", 0, "thread_name", args={"name": f"{i:<1000}."}) for i in range(68000)]
        self.write("rank0.json", names + ONE)
        self.assertEqual(self.entered(), ["a"])
        self.assertIn("64 MiB of names", self.problems()[0][3])

    def test_a_malformed_last_event_does_not_cost_the_base(self):
        text = document([*ONE, "bad"], after={"viztracer_metadata": {"baseTimeNanoseconds": 7}})
        self.write("rank0.json", ONE)
        self.write("rank1.json", text)
        self.assertEqual([one.start for one in self.all_slices()], [0, 7])
        self.assertEqual(len(self.problems()), 1)

    def test_a_file_that_ends_in_a_hole_borrows_the_base(self):
        whole = document(ONE, after={"baseTimeNanoseconds": 1735632360000000000})
        self.write("rank0.json", whole)
        self.write("rank1.json", whole[:whole.index(b"]")] + bytes(4096))
        self.assertEqual([one.start for one in self.all_slices()], [0, 0])

    def test_no_room_to_sort_in_is_not_blamed_on_the_file(self):
        self.write("rank0.json", subprocess.check_output([BUILD / "make_chrome", "0", "5000000"]))

        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

        done = self.rankfs("check", self.results, "-o", "memory=4M", status=2, preexec_fn=limit_files)
        self.assertEqual(done.stdout, b"")

    def test_a_malformed_header_costs_no_event(self):
        self.write("rank0.json", b'{"traceName": "a "b" c", "traceEvents": %s}' % json.dumps(ONE).encode())
        self.assertEqual(self.entered(), ["a"])
        self.assertEqual([row[:3] for row in self.problems()], [("error", "rank0.json", "byte 18")])

    def test_an_unclosed_array_is_allowed(self):
        self.write("rank0.json", b"\xef\xbb\xbf" + json.dumps(ONE).encode()[:-1] + b",\r\n")
        self.assertEqual(self.entered(), ["a"])
        self.rankfs("check", self.results)

    def test_a_file_cut_anywhere_keeps_its_whole_events(self):
        events = [complete("a", 0, 1.25, args={"x": [{}, True, "}"]}), complete("b", 2, 1)]
        text = document(events, after={"baseTimeNanoseconds": 1234})
        ends = [text.index(part) + len(part) for part in (json.dumps(e).encode() for e in events)]
        for size in range(len(text)):
            self.write(f"rank{size}.json", text[:size])
        self.assertEqual([row[:2] for row in self.problems()],
                         [("unfinished", f"rank{size}.json") for size in range(len(text))])
        self.assertEqual(Counter(int(rank) for rank, in self.rows("trace/events.tsv", "rank")),
                         {size: 2 + 2 * (size >= ends[1]) for size in range(ends[0], len(text))})

    def test_a_cut_file_borrows_the_base_that_it_lost(self):
        events = [complete("a", i, 1) for i in range(5000)]
        whole = document(events, after={"baseTimeNanoseconds": 1735632360000000000})
        self.write("rank0.json", whole)
        packed = gzip.compress(whole)
        (self.results / "rank1.json.gz").write_bytes(packed[:len(packed) // 2])
        first, second = self.slices().values()
        self.assertEqual(second, first[:len(second)])
        self.assertGreater(len(second), 1000)
        self.assertEqual([row[:2] for row in self.problems()], [("unfinished", "rank1.json.gz")])


class Corpus(ChromeCase):
    def test_every_slice_keeps_its_time_category_and_args(self):
        public = ("two-ranks", "nanoseconds", "no-rank", "rocm")
        for case in ("cases/causes/torch-straggler-loader/results/traces",
                     *(f"corpus/chrome/public-{name}/results" for name in public)):
            with self.subTest(case):
                self.results = recorded(case)
                self.assertEqual(self.problems(), [])
                self.assertEqual([name.rstrip("/") for name in self.ls(self.results, "merged")
                                  if name not in ("README.txt", "compare", "diagnosis")], ["chrome"])
                events = [one for path in self.results.iterdir()
                          for one in load(gzip.decompress(path.read_bytes()))["traceEvents"]
                          if one["ph"] in "Xi"]
                start = min(nanoseconds(one["ts"]) for one in events)
                wanted = Counter(
                    (nanoseconds(one["ts"]) - start, nanoseconds(one["dur"]), one["name"],
                     one["cat"], repr(one.get("args") or None)) for one in events if "dur" in one)
                found = Counter((one.start, one.end - one.start, one.name, one.category,
                                 repr(one.args)) for one in self.all_slices())
                self.assertEqual(list((found - wanted) + (wanted - found))[:3], [])
