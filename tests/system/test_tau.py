"""tau.trc and tau.edf: against the real tau_merge, and with every kind of damage."""

import errno
import os
import struct

import tau
from support import SAMPLE, Case, corpus, expected
from tau import EPOCH

TRC, EDF, PROBLEMS = (f"merged/tau/{name}" for name in ("tau.trc", "tau.edf", "check/problems.tsv"))
IDENTICAL = ("mpi-collectives", "mpi-one-sided", "mpi-ring", "mpi-threads", "odd-names",
             "public-hecatoncheir", "ranks-64", "reencoded-layouts", "throttled",
             "trace-and-profile", "trace-two-metrics", "user-events")


def named(trc, edf):
    names = tau.edf_names(edf)
    return [record._replace(id=names.get(record.id)) for record in tau.unpack(trc)]


class Merging(Case):
    def records(self, results, selectors=""):
        return named(self.cat(results, f"merged/tau/{selectors}tau.trc"), self.cat(results, EDF))


class Corpus(Merging):
    def real(self, case, name="tau"):
        folder = corpus("tau", case, "expected")
        return expected(folder / f"{name}.trc"), expected(folder / f"{name}.edf")

    def test_the_bytes_are_tau_merges(self):
        with self.mount(corpus("tau")) as mount:
            for case in IDENTICAL:
                with self.subTest(case):
                    theirs = self.real(case)
                    ours = tuple((mount / case / "results" / name).read_bytes() for name in (TRC, EDF))
                    self.assertTrue(ours == theirs)
                    self.rankfs("check", corpus("tau", case, "results"))

    def test_a_clock_that_steps_back_loses_no_order(self):
        for case in ("pthreads", "threads-260"):
            results = corpus("tau", case, "results")
            trc, edf = self.real(case)
            self.assertEqual(self.cat(results, EDF), edf)
            latest, keyed = {}, []
            for record in tau.unpack(trc):
                latest[record.thread] = max(latest.get(record.thread, 0), record.time)
                keyed.append((latest[record.thread], f"{record.thread}.", len(keyed), record))
            self.assertEqual(tau.unpack(self.cat(results, TRC)), [key[3] for key in sorted(keyed)])
            self.assertEqual([(row["severity"], row["position"]) for row in self.table(results, PROBLEMS)],
                             [("note", "byte 48")])

    def test_a_killed_run_differs_only_in_the_placeholder(self):
        theirs = named(*self.real("killed"))
        self.assertIn(None, [record.id for record in theirs])
        self.assertEqual(
            self.records(corpus("tau", "killed", "results")),
            [record._replace(id=record.id or b"<unknown event 8 of events.2.edf>") for record in theirs])

    def test_origin_zero_is_what_tau_merge_means_by_a(self):
        self.assertEqual(self.records(corpus("tau", "mpi-ring", "results"), "origin=zero/"),
                         named(*self.real("mpi-ring", "adjusted")))

    def use_as_merged_input(self, case, name="tau"):
        trc, edf = self.real(case, name)
        (self.results / "tau.trc").write_bytes(trc)
        (self.results / "tau.edf").write_bytes(edf)

    def test_a_merged_trace_is_an_input_like_its_parts(self):
        self.use_as_merged_input("mpi-threads")
        parts = corpus("tau", "mpi-threads", "results")
        self.assertEqual((self.cat(self.results, "merged/tau/origin=zero/tau.trc"), self.cat(self.results, EDF)),
                         self.real("mpi-threads", "adjusted"))
        for selectors in ("", "ranks=1/", "time=0.5s../", "clock=sync/"):
            self.assertEqual(self.records(self.results, selectors), self.records(parts, selectors))
            events = f"merged/tau/{selectors}trace/events.tsv"
            self.assertEqual(self.cat(self.results, events), self.cat(parts, events))
        ours, theirs = ([(row["worker"], row["records"]) for row in self.table(folder, "merged/tau/workers.tsv")]
                        for folder in (self.results, parts))
        self.assertEqual(ours, theirs)

    def test_tau_multimerges_big_endian_output(self):
        self.use_as_merged_input("mpi-ring", "multimerge")
        ours, theirs = (sorted(self.cat(folder, "merged/tau/trace/events.tsv").split(b"\n"))
                        for folder in (self.results, corpus("tau", "mpi-ring", "results")))
        self.assertEqual(ours, theirs)


class Records(Merging):
    def test_a_merged_trace_beside_its_parts_is_ignored(self):
        self.copy(SAMPLE)
        (self.results / "tau.trc").write_bytes(b"stale")
        self.assertEqual(self.cat(self.results, TRC), self.cat(SAMPLE, TRC))

    def test_ranks_keeps_the_whole_runs_ids_and_origin(self):
        self.assertEqual(self.records(SAMPLE, "ranks=1,3/origin=zero/"),
                         [record for record in self.records(SAMPLE, "origin=zero/") if record.node in (1, 3)])
        self.assertEqual(self.cat(SAMPLE, "merged/tau/ranks=99/tau.trc"), b"")

    def test_each_layout_for_the_rank_that_fools_tau_merge(self):
        path = tau.write_rank(self.results, 3, [(1, 1, EPOCH), (1, -1, EPOCH + 5)])
        records, wanted = tau.unpack(path.read_bytes()), self.cat(self.results, TRC)
        for layout in ("<iHHqQ", ">iHHqQ", "<qHH4xqQ", ">qHH4xqQ"):
            path.write_bytes(b"".join(struct.pack(layout, *record) for record in records))
            self.assertEqual(self.cat(self.results, TRC), wanted, layout)

    def test_a_continuation_stays_behind_its_record_and_keeps_its_payload(self):
        tau.write_rank(self.results, 0, [(1, 1, EPOCH + 1), (tau.CONTINUATION, 5, 2**63), (1, -1, EPOCH + 9)])
        tau.write_rank(self.results, 1, [(1, 1, EPOCH + 1), (1, -1, EPOCH + 2)])
        self.assertEqual([(record.id, record.node, record.time)
                          for record in self.records(self.results, "origin=zero/")[2:4]],
                         [(b"main ", 0, 0), (b"CONT_EVENT", 0, 2**63)])
        self.assertEqual(len(self.table(self.results, "merged/tau/trace/events.tsv")), 4)

    def test_a_32_bit_clock_that_wraps_keeps_its_order(self):
        times = [2**32 - 20, 2**32 - 10, 2**32 + 5, 2**32 + 30]
        for rank in (0, 1):
            tau.write_rank(self.results, rank, [(1, (1, -1)[i], time % 2**32)
                                                for i, time in enumerate(times[rank::2])])
        self.assertEqual([record.time for record in self.records(self.results) if record.id == b"main "],
                         [time % 2**32 for time in times])
        self.assertEqual([row["time_ns"] for row in self.table(self.results, "merged/tau/trace/events.tsv")],
                         ["0", "10000", "25000", "50000"])

    def test_origin_zero_unwraps_a_clock_that_starts_at_zero(self):
        tau.write_rank(self.results, 0, [(1, 1, 0), (1, 1, 2**32 - 5), (1, -1, 7)])
        self.assertEqual(self.records(self.results, "origin=zero/")[4].time, 2**32 + 7)


class Cached(Merging):
    """What the cache holds never changes an answer."""

    def write(self, middle, count, finished=False):
        calls = [(1, (1, -1)[i % 2], EPOCH + i) for i in range(count)]
        calls[5000:5002] = [(middle, 1, EPOCH + 5000), (middle, -1, EPOCH + 5001)]
        tau.write_rank(self.results, 0, calls, timers=("a", "a longer name"), finished=finished)

    def test_a_file_that_grew_and_changed_in_the_middle(self):
        events = "merged/tau/trace/events.tsv"
        self.write(1, 10_000)
        self.rankfs("index", self.results)
        self.write(2, 12_000)  # its first and last spans are as they were
        self.rankfs("index", self.results, status=None)
        self.rankfs("cat", self.results, events, status=None)
        self.assertIn(b"a longer name", self.cat(self.results, events))
        self.assertEqual(int(self.ls(self.results, events, "-l")[0].split()[1]),
                         len(self.cat(self.results, events)))

    def test_check_reads_the_inputs_themselves(self):
        self.write(1, 10_000)
        self.rankfs("index", self.results)
        self.write(9, 12_000, finished=True)
        self.assertIn(b"uses event id 9", self.rankfs("check", self.results, status=1).stdout)

    def test_an_undefined_id_becomes_an_error_when_its_worker_finishes(self):
        for finished, severity in ((False, "unfinished"), (True, "error")):
            self.write(-5, 10_000, finished)
            self.assertEqual({row["severity"] for row in self.table(self.results, PROBLEMS)
                              if "uses event id -5" in row["message"]}, {severity})


class Damage(Merging):
    """Rank 1 of three is damaged. The others must come through whole."""

    def setUp(self):
        super().setUp()
        for rank in range(3):
            tau.write_rank(self.results, rank, [(1, 1, EPOCH), (2, 1, EPOCH + 1), (2, -1, EPOCH + 2),
                                                (1, -1, EPOCH + 3)], timers=("main", "inner"))
        self.whole = self.records(self.results)
        self.trace, self.edf = self.results / "tautrace.1.0.0.trc", self.results / "events.1.edf"

    def expect(self, severity, file, position, words, records):
        ours = self.records(self.results)
        self.assertEqual([record for record in ours if record.node != 1],
                         [record for record in self.whole if record.node != 1])
        self.assertEqual(sum(record.node == 1 for record in ours), records)
        self.assertNotIn(None, [record.id for record in ours])
        problem = self.table(self.results, PROBLEMS)[0]
        self.assertEqual((problem["severity"], problem["file"], problem["position"]),
                         (severity, file, position))
        self.assertIn(words, problem["message"])
        self.assertEqual(self.rankfs("cat", self.results, TRC, EDF).stderr.decode().count(words), 1)
        self.rankfs("check", self.results, status=1)
        self.rankfs("cat", self.results, TRC, "-o", "strict", status=1)
        return ours

    def test_an_empty_trace(self):
        self.trace.write_bytes(b"")
        self.expect("unfinished", self.trace.name, "", "is empty", 0)

    def test_a_partial_last_record(self):
        os.truncate(self.trace, 6 * 24 + 7)
        self.expect("unfinished", self.trace.name, "byte 144", "partial record of 7 bytes", 6)

    def test_a_first_record_that_is_no_init_event(self):
        self.trace.write_bytes(self.trace.read_bytes()[48:])
        self.expect("error", self.trace.name, "byte 0", "no init event", 6)

    def test_a_missing_edf(self):
        self.edf.unlink()
        ours = self.expect("error", self.edf.name, "", "is missing", 8)
        self.assertEqual([record.id for record in ours if record.node == 1][1:4],
                         [b"WALL_CLOCK", b"<unknown event 1 of events.1.edf>",
                          b"<unknown event 2 of events.1.edf>"])
        self.assertEqual([row["kind"] for row in self.table(self.results, "merged/tau/ranks=1/trace/events.tsv")],
                         ["enter", "enter", "leave", "leave"])

    def test_an_edf_cut_at_any_byte_is_unfinished(self):
        text = self.edf.read_bytes()
        for size in range(0, len(text) - 1, 13):
            self.edf.write_bytes(text[:size])
            self.assertEqual({row["severity"] for row in self.table(self.results, PROBLEMS)},
                             {"unfinished"}, size)
        self.expect("unfinished", self.edf.name, "line 13", "is cut short", 8)

    def test_a_stale_edf(self):
        self.edf.write_bytes(tau.edf(["main"]))
        self.expect("error", self.trace.name, "byte 72", "uses event id 2", 8)

    def test_threads_share_the_placeholders_of_their_rank(self):
        for thread, ids in enumerate(((7, 8), (8, 9))):
            tau.write_rank(self.results, 1, [(id, 5, EPOCH) for id in ids], thread=thread)
        self.assertEqual([record.id for record in self.records(self.results) if record.parameter == 5],
                         [b"<unknown event %d of events.1.edf>" % id for id in (7, 8, 8, 9)])
        self.assertEqual([row["file"] for row in self.table(self.results, PROBLEMS)],
                         ["tautrace.1.0.0.trc", "tautrace.1.0.1.trc"])

    def test_an_undefined_id_deep_inside_a_large_file(self):
        filler = [(1, (1, -1)[i % 2], EPOCH) for i in range(4000)]
        tau.write_rank(self.results, 1, filler + [(9, 1, EPOCH), (9, -1, EPOCH)] + filler)
        self.assertEqual([record.id for record in self.records(self.results, "ranks=1/")][4002],
                         b".TAU <unknown event>")
        problem, = self.table(self.results, PROBLEMS)
        self.assertEqual((problem["severity"], problem["position"]), ("error", f"byte {4002 * 24}"))

    def test_a_line_of_the_edf_that_is_no_definition(self):
        self.edf.write_bytes(self.edf.read_bytes().replace(b"2 TAU_DEFAULT", b"two TAU_DEFAULT"))
        self.expect("error", self.edf.name, "line 5", "expected an event's definition", 8)

    def test_a_gap_in_the_ranks(self):
        self.trace.unlink()
        self.edf.unlink()
        self.expect("unfinished", "", "", "rank 1 is missing", 0)

    def test_an_unreadable_file(self):
        self.trace.unlink()
        self.trace.symlink_to("gone")
        self.expect("error", self.trace.name, "", "link to nothing", 0)

    def test_strict_gives_eio_but_still_says_why(self):
        os.truncate(self.trace, 100)
        with self.mount(self.results, "-o", "strict") as mount:
            with self.assertRaises(OSError) as caught:
                (mount / TRC).read_bytes()
            self.assertEqual(caught.exception.errno, errno.EIO)
            self.assertIn(b"partial record", (mount / PROBLEMS).read_bytes())
