"""merged/flight/: recorded dumps, their spellings and names, and damage."""

import bz2
import gzip
import json
import lzma
import os
import pickle
import shutil

from flight import verdict
from support import SOURCE, Case, recorded

DUMPS = SOURCE / "tests" / "data" / "flight"
FOLDER = "merged/flight"


def stuck(rank):
    """Rank 3 never came to barrier 27."""
    return (DUMPS / "stuck" / f"nccl_trace_rank_{rank}").read_bytes()


def as_json(dump, **how):
    return json.dumps(pickle.loads(dump), sort_keys=True, **how).encode()


def entry(record, name, sequence, state="completed", transfer=0, **more):
    return {"record_id": record, "pg_id": 0, "process_group": ("0", "default_pg"), "collective_seq_id": sequence,
            "p2p_seq_id": transfer, "profiling_name": f"nccl:{name}", "input_sizes": [[4]],
            "input_dtypes": ["Float"], "state": state, "retired": state == "completed", "is_p2p": transfer > 0, **more}


class Flight(Case):
    def write(self, name, contents=stuck, ranks=range(4)):
        for rank in ranks:
            path = self.results / name.format(rank, pid=4000 + 7 * (3 - rank), host=rank // 2)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(contents(rank))

    def write_entries(self, *ranks):
        self.write("dump_{}", lambda rank: pickle.dumps({"version": "2.4", "entries": ranks[rank]}), range(len(ranks)))

    def reset(self):
        shutil.rmtree(self.results)
        self.results.mkdir()

    def summary(self, results=None):
        return self.cat(results or self.results, f"{FOLDER}/summary.txt").decode()

    def collectives(self):
        return self.table(self.results, f"{FOLDER}/collectives.tsv")

    def problems(self):
        return self.table(self.results, f"{FOLDER}/check/problems.tsv")


class Recorded(Flight):
    def test_a_stuck_rank(self):
        self.write("nccl_trace_rank_{}")
        self.assertEqual(self.summary().splitlines()[:3], [
            "Rank 3 never entered barrier 27 of group 0 (default_pg).",
            "  Rank 3 was last in all_reduce 26 of group 0 (default_pg), called from train (train.py:120).",
            "  Ranks 0-2 wait in barrier 27 of group 0 (default_pg), called from train (train.py:126)."])
        table = self.collectives()
        self.assertEqual([int(row["sequence"]) for row in table], list(range(1, 28)))
        self.assertEqual([list(row.values())[:8] for row in table[-2:]],
                         [["0", "26", "all_reduce", "Float[2177]", "0-3", "", "", "completed"],
                          ["0", "27", "barrier", "", "0-2", "3", "", "missing"]])
        odd, rest = self.cat(self.results, f"{FOLDER}/stacks.txt").decode().split("\n\n")
        self.assertRegex(odd, r"^Rank 3: last entered all_reduce 26 .*\n    <module> \(/job/\S+/train.py:153\)\n")
        self.assertRegex(rest, r"^Ranks 0-2: last entered barrier 27 (?s:.*)\n    barrier \(\S+\)\n$")
        self.assertEqual(self.problems(), [])

    def test_sub_groups_lead_past_the_victims(self):
        self.assertEqual(verdict(self.summary(DUMPS / "groups")), ("hang", {4}))
        self.assertIn("all_reduce 7 of group 3.", self.summary(DUMPS / "groups"))

    def test_a_wrapped_ring_in_json(self):
        self.assertIn("Rank 0 never entered all_reduce 71 ", self.summary(DUMPS / "wrapped"))

    def test_sizes_may_differ_where_the_collective_allows_it(self):
        self.assertEqual(verdict(self.summary(DUMPS / "uneven")), ("none", set()))

    def test_the_cases_with_a_known_cause(self):
        for case, wanted in {"public-nccl-gpu-error/results": ("hang", {12, 14}),
                             "public-nccl-locked-gil/results": ("hang", {9, 14}),
                             "torch-hang-mismatch/results/fr": ("mismatch", {1}),
                             "torch-healthy/results/fr": ("none", set())}.items():
            with self.subTest(case):
                self.assertEqual(verdict(self.summary(recorded("cases", "causes", case))), wanted)

    def test_the_time_of_a_file_confirms_a_timeout(self):
        self.write("rank{}")
        entered = pickle.loads(stuck(0))["entries"][-1]["time_created_ns"]
        for seconds, wanted in [(15.2, "hang"), (3600, "still running"), (0.05, "different moments")]:
            for path in self.results.iterdir():
                os.utime(path, ns=(entered + int(seconds * 1e9),) * 2)
            summary = self.summary()
            self.assertEqual([word for word in ("still running", "different moments") if word in summary] or ["hang"],
                             [wanted])

    def test_the_diagnosis_has_the_finding(self):
        self.write("fr/rank{}")
        first = self.table(self.results, "merged/diagnosis/findings.tsv")[0]
        self.assertEqual([first[column] for column in ("kind", "ranks", "collective", "evidence")],
                         ["hang", "3", "27", "fr/merged/flight/stacks.txt"])

    def test_a_mount_serves_the_same(self):
        self.write("rank{}")
        with self.mount(self.results) as mount:
            for name in "summary.txt", "collectives.tsv", "stacks.txt":
                self.assertEqual((mount / FOLDER / name).read_bytes(), self.cat(self.results, f"{FOLDER}/{name}"))


class Finding(Flight):
    def assert_only_flight(self):
        self.assertEqual({"flight", "logs", "chrome", "tables"} & {name.rstrip("/") for name in
                                                                    self.ls(self.results, "merged")}, {"flight"})
        self.assertEqual(verdict(self.summary()), ("hang", {3}))

    def test_any_name_that_holds_a_rank(self):
        for name in ["_dump_{}", "{}", "trace.{}.log", "rank{}.txt", "fr-{}-step100.pkl", "job77_{}.pickle",
                     "node{host}_{}", "dump_{}_pid{pid}", "pid{pid}-rank-{}.out", "rank_{}/recorder.pkl", "r{:05}.bin",
                     "{}/recorder.pkl", "dgx{host}/trace_{}"]:
            with self.subTest(name):
                self.reset()
                self.write(name)
                self.assert_only_flight()

    def test_any_spelling(self):
        self.write("rank{}")
        wanted = self.collectives()
        spellings = {f"rank{{}}.p{protocol}x": lambda rank, p=protocol: pickle.dumps(pickle.loads(stuck(rank)), p)
                     for protocol in range(2, 6)}
        spellings.update({"rank{}.json": lambda rank: as_json(stuck(rank)),
                          "rank{}.log": lambda rank: b"\xef\xbb\xbf" + as_json(stuck(rank), indent=2),
                          "rank{}.json.gz": lambda rank: gzip.compress(as_json(stuck(rank))),
                          "dump{}.bz2": lambda rank: bz2.compress(stuck(rank)),
                          "dump{}": lambda rank: lzma.compress(stuck(rank))})
        for name, contents in spellings.items():
            with self.subTest(name):
                self.reset()
                self.write(name, contents)
                self.assert_only_flight()
                self.assertEqual(self.collectives(), wanted)

    def test_other_files_are_left_alone(self):
        self.write("model{}.pkl", lambda rank: pickle.dumps({"version": 3, "weights": [rank]}))
        self.write("rank{}.json", lambda rank: json.dumps(
            {"version": 1, "distributedInfo": {"rank": rank, "pg_config": []}, "traceEvents": []}).encode())
        self.assertNotIn("flight", "".join(self.ls(self.results, "merged")))

    def test_of_several_dumps_the_one_that_goes_furthest_counts(self):
        def earlier(rank):
            dump = pickle.loads(stuck(rank))
            return pickle.dumps({**dump, "entries": dump["entries"][:10 + rank]})

        self.write("final_rank{}")
        self.write("periodic_rank{}", earlier)
        self.assertEqual(verdict(self.summary()), ("hang", {3}))
        self.assertEqual([(row["severity"], row["file"]) for row in self.problems()],
                         [("note", f"periodic_rank{rank}") for rank in range(4)])


class Entries(Flight):
    def test_the_last_entry_of_a_batch_has_its_state(self):
        def exchange(me):
            return [entry(0, f"send {me}->{1 - me}", 0, "scheduled", 1),
                    entry(1, f"recv {me}<-{1 - me}", 0, "scheduled", 1),
                    entry(2, "coalesced", 0, "completed", 1)]

        self.write_entries(exchange(0) + [entry(3, "recv 0<-1", 0, "scheduled", 2)], exchange(1))
        self.assertEqual(verdict(self.summary()), ("hang", {1}))
        self.assertEqual([(row["name"], row["ranks"], row["peer"]) for row in self.collectives()], [("recv", "0", "1")])

    def test_the_parts_of_an_uneven_collective_are_not_compared(self):
        self.write_entries(*[[entry(0, "_broadcast_oop", 1, "scheduled", input_sizes=[[rank]]),
                              entry(1, "ALLGATHER_coalesced", 1)] for rank in range(3)])
        self.assertEqual(verdict(self.summary()), ("none", set()))

    def test_numbers_that_also_count_sends_are_not_matched(self):
        plain = [entry(0, "all_reduce", 1), entry(1, "all_reduce", 2), entry(2, "broadcast", 3)]
        sending = [entry(0, "all_reduce", 1), entry(1, "send 0->1", 2, transfer=1), entry(2, "all_reduce", 3)]
        self.write_entries(sending, plain, plain)
        self.assertEqual(verdict(self.summary())[1], set())
        self.assertEqual({row["state"] for row in self.collectives()}, {"unmatched"})
        self.assertIn("cannot be matched", self.problems()[0]["message"])

    def test_names_stay_text(self):
        odd = [entry(0, "all_reduce", 1, "scheduled", process_group=("=\t\x1b", "a\nb"),
                     frames=[{"name": "\x1b[2J", "filename": "x\n.py", "line": 1}])]
        self.write_entries(odd, odd)
        self.assertEqual(self.collectives()[0]["group"], "\\=\\t\\x1B")
        self.assertNotIn(b"\x1b", self.cat(self.results, f"{FOLDER}/stacks.txt") + self.summary().encode())


class Damage(Flight):
    def test_a_bad_dump_costs_only_its_rank(self):
        start = b"\x80\x02}(X\x07\x00\x00\x00entries"
        shared = [entry(0, "all_reduce", 1, input_sizes=[[1] * 2000] * 2000)]
        for contents, severity, message in [
                (b"", "unfinished", "empty"),
                (stuck(1)[:-40], "unfinished", "ends before its STOP"),
                (as_json(stuck(1))[:-40], "unfinished", "ends too early"),
                (gzip.compress(stuck(1))[:-20], "unfinished", ""),
                (stuck(1) * 2, "error", "more follows"),
                (pickle.dumps({"entries": [len]}, 2), "error", "opcode GLOBAL would call code"),
                (pickle.dumps({"entries": [len]}, 4), "error", "opcode STACK_GLOBAL would call code"),
                (start + b"))Ru.", "error", "opcode REDUCE would call code"),
                (start + b"h\x07u.", "error", "entry 7 of a memo that has 0"),
                (start + b"]r\xff\xff\xff\x7fu.", "error", "of a memo that has 0"),
                (start + b"X\xff\xff\xff\xffu.", "unfinished", "ends before its STOP"),
                (start + b"](" * 40, "error", "nested deeper"),
                (start + b"u.", "error", "key without a value"),
                (start + b"]q\x00h\x00au.", "error", "entry 0 has no valid process_group"),
                (b'{"entries":' + b"[" * 40, "error", "nested deeper"),
                (b"Traceback (most recent call last):\n", "error", "malformed"),
                (pickle.dumps({"entries": [entry(0, "reduce", 1, input_sizes=[[None]])]}), "error", "input_sizes"),
                (pickle.dumps({"entries": shared}), "error", "times its size")]:
            with self.subTest(contents[-30:]):
                self.write("rank{}")
                (self.results / "rank1").write_bytes(contents)
                own, = [row for row in self.problems() if row["file"]]
                self.assertEqual((own["severity"], own["file"]), (severity, "rank1"))
                self.assertIn(message, own["message"])
                self.assertEqual(verdict(self.summary()), ("hang", {3}))

    def test_no_readable_dump_is_no_all_clear(self):
        self.write("rank{}", lambda rank: stuck(rank)[:-1])
        self.assertIn("No dump holds an operation that could be read.", self.summary())
        self.assertEqual(self.collectives(), [])

    def test_a_dump_beyond_the_memory_is_refused(self):
        self.write("rank{}")
        (self.results / "rank1").write_bytes(b"\x80\x02](" + b"]" * (4 << 20) + b"e.")
        done = self.rankfs("cat", self.results, f"{FOLDER}/summary.txt", "-o", "memory=16M", status=1)
        self.assertIn(b"raise memory=", done.stderr)
