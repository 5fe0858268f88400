"""trace/: events as the user made them, slices of them, and clocks brought into step."""

import collections
import json

import tau
from support import SAMPLE, Case, corpus, expected
from tau import EPOCH

EVENTS = "merged/tau/trace/events.tsv"
CASES = ("killed", "mpi-collectives", "mpi-one-sided", "mpi-ring", "mpi-threads", "odd-names",
         "pthreads", "public-hecatoncheir", "ranks-64", "threads-260", "throttled",
         "trace-and-profile", "trace-two-metrics", "user-events")


def by_worker(rows):
    workers = collections.defaultdict(list)
    for row in rows:
        workers[row[1:3]].append(row)
    return workers


class Events(Case):
    def test_calls_and_messages_are_those_of_tau_converts_dump(self):
        for case in CASES:
            with self.subTest(case):
                folder = corpus("tau", case)
                kinds = {line[line.index(b'"'):][:30].split(b'"')[1].strip(): line.split()[-1]
                         for line in expected(folder / "expected/tau.edf").split(b"\n")[2:-1]
                         if line.endswith((b"EntryExit", b"par"))}
                lines = expected(folder / "expected/dump.txt").split(b"\n")[9:-1]
                dump = [(line[6:36].strip(), *map(int, line[36:].split())) for line in lines]
                start = min(row[1] for row in dump)
                theirs = []
                for name, time, rank, thread, *parameter in dump:
                    name = name.split(b'"')[1].strip() if b'"' in name else None
                    if name in kinds and name != b"FLUSH":
                        kind = (name[-4:].lower().decode() if kinds[name] == b"par"
                                else "enter" if parameter == [1] else "leave")
                        theirs.append(((time - start) * 1000, rank, thread, kind))
                ours = [(int(row["time_ns"]), int(row["rank"]), int(row["thread"]), row["kind"])
                        for row in self.table(folder / "results", EVENTS)
                        if row["kind"] not in ("value", "mark")]
                self.assertGreater(len(ours), 50)
                self.assertEqual(by_worker(ours), by_worker(theirs))

    def test_messages_have_their_peer_tag_and_uncut_length(self):
        sends = [row for row in self.table(corpus("tau", "mpi-ring", "results"), EVENTS)
                 if row["kind"] == "send" and row["rank"] == "0"]
        self.assertIn(str(64 * 2**20 + 5), [row["bytes"] for row in sends])
        self.assertIn(str(70000 % 2**16), [row["tag"] for row in sends])
        self.assertEqual(sends[0]["peer"], "1")

    def test_a_user_event_is_one_value_even_across_a_flush(self):
        size, piped, host = 2, 3, 4
        tau.write_rank(self.results, 0, [(id, parameter, EPOCH + i) for i, (id, parameter) in enumerate([
            (1, 1), (size, 0), (size, 0), (size, 0), (size, 0), (tau.FLUSH, 1), (tau.FLUSH, -1),
            (size, -3), (size, 0), (piped, 0), (piped, 1), (piped, 0), (1, -1),
            (host, 0), (host, 1), (host, 0)])], user_events=("size", "a | b", "Hostname | n7"))
        self.assertEqual([(row["kind"], row["name"], row["value"]) for row in self.table(self.results, EVENTS)],
                         [("enter", "main", ""), ("value", "size", "0"), ("mark", "FLUSH", ""),
                          ("value", "size", "-3"), ("value", "a | b", "1"), ("leave", "main", "")])
        self.assertEqual(self.table(self.results, "merged/tau/workers.tsv")[0]["host"], "n7")

    def test_no_real_run_shows_its_metadata_as_a_counter(self):
        for case in CASES:
            names = {row["name"] for row in self.table(corpus("tau", case, "results"), EVENTS)}
            self.assertFalse([name for name in names if name.startswith(("pid |", "Hostname |", "TAU_"))])

    def test_any_name_stays_text(self):
        names = [b'=say "hi"\t\\', b"bad \xff\x01", b"x" * 6000]
        tau.write_rank(self.results, 0, [(i + 1, 1, EPOCH) for i in range(3)], timers=names)
        self.assertEqual([row["name"] for row in self.table(self.results, EVENTS)],
                         ['\\=say "hi"\\t\\\\', "bad \\xFF\\x01", "x" * 6000])
        trace = json.loads(self.cat(self.results, "merged/tau/trace/trace.json").decode())
        self.assertEqual([event["name"] for event in trace["traceEvents"] if event["ph"] == "B"],
                         ['=say "hi"\t\\', "bad \\xFF\x01", "x" * 6000])


class Stacks(Case):
    def calls(self, selectors=""):
        trace = json.loads(self.cat(self.results, f"merged/tau/{selectors}trace/trace.json"))
        return " ".join(f"{event['ph']}{event['name']}{event['ts']}"
                        for event in trace["traceEvents"] if event["ph"] in "BE")

    def write(self, *events, finished=True):
        tau.write_rank(self.results, 0, [(abs(id), id // abs(id), EPOCH + time) for id, time in events],
                       timers="abc", finished=finished)

    def test_a_slice_cuts_open_calls_at_its_edges(self):
        self.write((1, 0), (2, 10), (-2, 20), (3, 30), (-3, 40), (-1, 50))
        self.assertEqual(self.calls("time=15us..35us/"), "Ba15 Bb15 Eb20 Bc30 Ec35 Ea35")
        self.assertEqual(self.calls("time=22us..28us/"), "Ba22 Ea28")
        self.assertEqual(self.calls("time=10us..20us/"), "Ba10 Bb10 Eb20 Ea20")
        self.assertEqual(self.calls("time=60us../"), "")
        self.assertEqual(len(self.table(self.results, "merged/tau/time=22us..28us/trace/events.tsv")), 0)

    def test_a_killed_run_is_closed_at_its_last_event_and_reported(self):
        self.write((1, 0), (2, 10), (3, 20), (-3, 30), finished=False)
        self.assertEqual(self.calls(), "Ba0 Bb10 Bc20 Ec30 Eb30 Ea30")
        self.assertEqual(len(self.table(self.results, EVENTS)), 4)
        self.assertIn(b"inside 'b' with 2 calls still open", self.rankfs("check", self.results, status=1).stdout)

    def test_bad_nesting_and_steps_back_still_give_whole_stacks(self):
        self.write((1, 0), (-3, 5), (2, 10), (3, 20), (-2, 15), (-1, 30))
        self.assertEqual(self.calls(), "Ba0 Bb10 Bc20 Ec20 Eb20 Ea30")
        self.assertEqual(len(self.table(self.results, "merged/tau/check/problems.tsv")), 3)

    def test_calls_beyond_the_limit_are_refused_by_name(self):
        self.write(*[(1, 0)] * 100_002, *[(-1, 1)] * 100_002)
        self.assertEqual(self.calls().count("B"), 100_000)
        self.assertIn(b"limit of 100000 nested calls", self.rankfs("check", self.results, status=1).stdout)


class Clocks(Case):
    SKEW = (0, 7_000_000, -250_000, 31)

    def skew(self, source, without=()):
        self.copy(source)
        for path in self.results.glob("*.trc"):
            path.write_bytes(tau.pack(record._replace(time=record.time + self.SKEW[record.node])
                                      for record in tau.unpack(path.read_bytes())))
        for path in self.results.glob("*.edf"):
            for name in without:
                path.write_bytes(path.read_bytes().replace(name, name.lower()))

    def transfer_times(self, selectors):
        ends = collections.defaultdict(list)
        for row in self.table(self.results, f"merged/tau/{selectors}trace/events.tsv"):
            if row["kind"] in ("send", "recv"):
                pair = (row["rank"], row["peer"])[::1 if row["kind"] == "send" else -1]
                ends[row["kind"], pair, row["tag"]].append(int(row["time_ns"]))
        return [received - sent for (kind, *channel), sends in list(ends.items()) if kind == "send"
                for sent, received in zip(sends, ends[("recv", *channel)])]

    def check(self, source, tolerance):
        self.assertLess(min(self.transfer_times("")), 0)
        self.assertGreaterEqual(min(self.transfer_times("clock=sync/")), 0)
        clocks = self.table(self.results, "merged/tau/clock=sync/clocks.tsv")
        self.assertEqual([row["source"] for row in clocks], [source] * 4)
        for row, skew in zip(clocks, self.SKEW):
            self.assertAlmostEqual(int(row["shift_ns"]) / 1000, -skew, delta=tolerance)

    def test_sync_marks_undo_any_skew_exactly(self):
        self.skew(SAMPLE)
        self.check("marks", 500)
        for name in ("tau.trc", "trace/events.tsv", "ranks=1-2/time=0.5s../trace/trace.json"):
            path = f"merged/tau/clock=sync/{name}"
            self.assertTrue(self.cat(self.results, path) == self.cat(SAMPLE, path), name)

    def test_collectives_stand_in_for_marks(self):
        self.skew(SAMPLE, without=[b"ClockOffsetStart"])
        self.check("collectives", 500)

    def test_every_spelling_of_an_all_to_all_collective_aligns_clocks(self):
        aligned = ["0\t0\tcollectives", "1\t-7000000\tcollectives"]
        names = dict.fromkeys(["MPI_Reduce_scatter_block", "MPI_Allreduce_c", "PMPI_Allreduce", "mpi_allreduce_"], aligned)
        names["MPI_Iallreduce"] = names["MPI_Bcast"] = ["0\t0\tnone", "1\t0\tnone"]
        for name, expected in names.items():
            folder = self.results / name
            folder.mkdir()
            for rank, now in enumerate((EPOCH, EPOCH + 7000)):
                tau.write_rank(folder, rank, [(1, 1, now + 10 * rank), (1, -1, now + 50)], [name])
            clocks = self.cat(folder, "merged/tau/clock=sync/clocks.tsv").decode()
            self.assertEqual(clocks.splitlines()[1:], expected, name)

    def test_messages_are_the_last_resort(self):
        self.skew(corpus("tau", "mpi-ring", "results"), without=[b"ClockOffsetStart", b"MPI_"])
        self.check("messages", 2000)

    def test_a_receive_also_comes_after_its_send_in_the_merge(self):
        tau.write_rank(self.results, 0, [(tau.RECV, tau.message(1, 0, 8), EPOCH + 100)])
        tau.write_rank(self.results, 1, [(tau.SEND, tau.message(0, 0, 8), EPOCH + 500)])
        self.assertEqual([row["kind"] for row in self.table(self.results, "merged/tau/clock=sync/trace/events.tsv")],
                         ["send", "recv"])

    def test_a_rank_without_a_mark_moves_and_those_with_one_stay(self):
        mark = (1, 0, EPOCH)
        for rank, events in enumerate(([mark, (tau.RECV, tau.message(2, 0, 8), EPOCH + 100)], [mark],
                                       [(tau.SEND, tau.message(0, 0, 8), EPOCH + 7000)])):
            tau.write_rank(self.results, rank, events, (), ["TauTraceClockOffsetStart"])
        self.assertEqual(self.cat(self.results, "merged/tau/clock=sync/clocks.tsv").splitlines()[1:],
                         [b"0\t0\tmarks", b"1\t0\tmarks", b"2\t-6901000\tmessages"])

    def test_without_evidence_nothing_moves(self):
        for rank in (0, 1):
            tau.write_rank(self.results, rank, [(1, 1, EPOCH + rank), (1, -1, EPOCH + 9)])
        self.assertEqual(self.cat(self.results, "merged/tau/clock=sync/clocks.tsv"),
                         b"rank\tshift_ns\tsource\n0\t0\tnone\n1\t0\tnone\n")
