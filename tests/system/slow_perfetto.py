"""Both viewer formats in Perfetto's own engine, against what events.tsv says happened."""

import collections

import perfetto
import tau
from support import Case, corpus
from test_trace import CASES

SLICES = """select thread.name, ts, dur, depth from slice
    join thread_track on track_id = thread_track.id join thread using (utid)
    where slice.name not in ('MESSAGE_SEND', 'MESSAGE_RECV', 'FLUSH')
    and slice.name not like 'TauTraceClockOffset%'"""
FLOWS = """select a.name, a.ts, b.name, b.ts from flow
    join slice a on slice_out = a.id join slice b on slice_in = b.id"""
COUNTERS = "select count(*), cast(total(value) as int) from counter"


def simulate(rows, start, end):
    """The calls, arrows and counter readings that a viewer should show of [start, end)."""
    stacks, last, calls = collections.defaultdict(list), {}, []
    ends, values = collections.defaultdict(list), []
    for row in rows:
        worker, kind = f"{row['rank']}t{row['thread']}", row["kind"]
        time = last[worker] = max(int(row["time_ns"]), last.get(worker, 0))
        if kind == "enter":
            stacks[worker].append(time)
        elif kind == "leave" and stacks[worker]:
            calls.append((worker, stacks[worker].pop(), time, len(stacks[worker])))
        elif kind in ("send", "recv"):
            pair = (row["rank"], row["peer"])[::1 if kind == "send" else -1]
            ends[kind, pair, row["tag"]].append(time)
        elif kind == "value" and start <= time < end:
            values.append(int(row["value"]))
    for worker, stack in stacks.items():
        calls += [(worker, entered, last[worker], depth) for depth, entered in enumerate(stack)]
    slices = [(worker, max(entered, start), min(left, end) - max(entered, start), depth)
              for worker, entered, left, depth in calls if left >= start and entered < end]
    arrows = [(sent, received) for (kind, *channel), sends in list(ends.items()) if kind == "send"
              for sent, received in zip(sends, ends[("recv", *channel)])
              if start <= sent < end and start <= received < end]
    return sorted(slices), sorted(arrows), [len(values), sum(values)]


class Engine(Case):
    def check(self, results, selectors="", start=0, end=2**62):
        rows = self.table(results, f"merged/tau/{selectors}trace/events.tsv")
        slices, arrows, counters = simulate(rows, start, end)
        self.assertTrue(slices)
        if start:
            selectors += f"time={start}ns..{end}ns/"
        for name in ("trace.json", "trace.pftrace"):
            with self.subTest(results=results.parent.name, selectors=selectors, name=name):
                self.rankfs("export", results, f"merged/tau/{selectors}trace/{name}", self.scratch / name)
                got = perfetto.query(self.scratch / name, SLICES, FLOWS, COUNTERS)
                self.assertEqual(sorted((row[0], *map(int, row[1:4])) for row in got[0]), slices)
                self.assertEqual(sorted((int(row[1]), int(row[3])) for row in got[1]), arrows)
                self.assertLessEqual({(row[0], row[2]) for row in got[1]}, {("MESSAGE_SEND", "MESSAGE_RECV")})
                self.assertEqual(list(map(int, got[2][0])), counters)

    def test_every_case(self):
        for case in CASES:
            self.check(corpus("tau", case, "results"))

    def test_slices(self):
        for case, selectors in (("mpi-ring", ""), ("mpi-threads", "ranks=0-1/"), ("killed", ""),
                                ("trace-and-profile", "clock=sync/")):
            results = corpus("tau", case, "results")
            times = [int(row["time_ns"]) for row in self.table(results, f"merged/tau/{selectors}trace/events.tsv")]
            self.check(results, selectors, times[len(times) // 3], times[len(times) * 2 // 3])

    def test_one_clock_keeps_the_arrow_of_a_message_received_in_the_tick_of_its_send(self):
        for rank, kind in enumerate((tau.RECV, tau.SEND)):
            tau.write_rank(self.results, rank, [(1, 1, tau.EPOCH), (kind, tau.message(1 - rank, 0, 8), tau.EPOCH + 5),
                                                (1, -1, tau.EPOCH + 9)])
        for name in ("trace.json", "trace.pftrace"):
            self.rankfs("export", self.results, f"merged/tau/clock=sync/trace/{name}", self.scratch / name)
            self.assertEqual(perfetto.query(self.scratch / name, FLOWS),
                             [[["MESSAGE_SEND", "5000", "MESSAGE_RECV", "6000"]]])

    def test_odd_names_arrive_whole(self):
        names = [b'say "hi"\t\\', b"bad \xff", b"x" * 6000]
        tau.write_rank(self.results, 0, [(i + 1, 1, tau.EPOCH + i) for i in range(3)], timers=names)
        for name in ("trace.json", "trace.pftrace"):
            self.rankfs("export", self.results, f"merged/tau/trace/{name}", self.scratch / name)
            got, = perfetto.query(self.scratch / name, "select hex(name) from slice order by ts")
            self.assertEqual([bytes.fromhex(str(row[0])) for row in got], [names[0], b"bad \\xFF", names[2]])
