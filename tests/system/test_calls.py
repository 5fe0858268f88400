"""calls.tsv, against the calls that a viewer would make of trace.json."""

import collections
import decimal
import json
import random

import tau
from support import SAMPLE, Case, rows
from tau import EPOCH

NUMBERS = ("start_ns", "duration_ns", "exclusive_ns", "depth")


def calls_of_json(data):
    """By worker, in the order of their ends."""
    stacks, calls = collections.defaultdict(list), collections.defaultdict(list)
    for event in json.loads(data, parse_float=decimal.Decimal)["traceEvents"]:
        if event["ph"] in "BE":
            stack, now = stacks[event["tid"]], int(event["ts"] * 1000)
            if event["ph"] == "B":
                stack.append([event["name"], now, 0, "peer" in event.get("args", {})])
                continue
            name, start, inner, is_message = stack.pop()
            if stack:
                stack[-1][2] += now - start
            if not is_message:
                calls[event["tid"]].append((start, now - start, now - start - inner, len(stack),
                                            name, stack[-1][0] if stack else ""))
    return sorted(calls.values())


def calls_of_table(table):
    calls = collections.defaultdict(list)
    for row in table:
        calls[row["rank"], row["thread"]].append(
            (*(int(row[name]) for name in NUMBERS), row["name"], row["caller"]))
    return sorted(calls.values())


def random_events(seed, count):
    """With leaves that are missing or stray, ties, and calls that stay open."""
    chance, stack, now = random.Random(seed), [], EPOCH
    for _ in range(count):
        now += chance.choice((0, 1, 2, 30))
        if stack and chance.random() < 0.02:
            stack.pop()
        elif stack and chance.random() < 0.3 + len(stack) / 30:
            yield stack.pop(), -1, now
        else:
            stack.append(chance.randint(1, 6))
            yield stack[-1], 1, now


class Calls(Case):
    def write_random(self, counts):
        for rank, count in enumerate(counts):
            tau.write_rank(self.results, rank, list(random_events(rank, count)),
                           timers=("a", "bb", "ccc", "MPI_Wait()", "e", "f"), finished=False)

    def check(self, results, trace):
        data = self.cat(results, f"{trace}/calls.tsv")
        table = rows(data)
        self.assertEqual(calls_of_table(table), calls_of_json(self.cat(results, f"{trace}/trace.json")))
        [listed] = self.ls(results, f"{trace}/calls.tsv", "-l")
        self.assertIn(str(len(data)), listed.split())
        return table

    def test_a_row_has_the_calls_times_depth_caller_and_library(self):
        tau.write_rank(self.results, 0, [(id, way, EPOCH + time) for id, way, time in [
            (1, 1, 0), (2, 1, 2), (2, -1, 5), (2, 1, 6), (2, -1, 7), (1, -1, 10)]],
            timers=("main", "MPI_Send()"))
        self.assertEqual(self.cat(self.results, "merged/tau/trace/calls.tsv").decode().splitlines(), [
            "start_ns\tduration_ns\texclusive_ns\trank\tthread\tdepth\tname\tcaller\tcategory",
            "2000\t3000\t3000\t0\t0\t1\tMPI_Send()\tmain\tMPI",
            "6000\t1000\t1000\t0\t0\t1\tMPI_Send()\tmain\tMPI",
            "0\t10000\t6000\t0\t0\t0\tmain\t\t"])

    def test_any_window_cuts_calls_as_a_viewer_sees_them(self):
        self.write_random((6000, 2500, 6000))
        for window in ("", "time=9ms../", "time=..30ms/", "time=15ms..15.2ms/", "time=21ms..39ms/",
                       "time=5ms..45ms/ranks=1-2/"):
            with self.subTest(window):
                table = self.check(self.results, f"merged/tau/{window}trace")
                ends = [int(row["start_ns"]) + int(row["duration_ns"]) for row in table]
                self.assertGreater(len(ends), 10)
                self.assertEqual(ends, sorted(ends))

    def test_a_run_that_grows_gives_what_a_fresh_look_does(self):
        for counts in ((900, 400), (1000, 400), (4000, 2000)):
            self.write_random(counts)
            self.check(self.results, "merged/tau/trace")

    def test_real_traces(self):
        self.assertGreater(len(self.check(SAMPLE, "merged/tau/trace")), 100)

    def test_a_recorded_category_outlasts_its_span(self):
        events = [{"ph": "X", "name": "step", "cat": "user_annotation", "ts": 0, "dur": 9000},
                  *({"ph": "X", "name": "step", "cat": "cpu_op", "ts": i, "dur": 0.5}
                    for i in range(1, 3000))]
        for rank in range(2):
            (self.results / f"rank{rank}.json").write_text(json.dumps(
                {"traceEvents": [{**event, "pid": 1, "tid": 1} for event in events[rank:]]}))
        for _ in ("cold", "from the cache"):
            table = self.table(self.results, "merged/chrome/trace/calls.tsv")
            self.assertEqual(collections.Counter((row["rank"], row["category"]) for row in table),
                             {("0", "user_annotation"): 1, ("0", "cpu_op"): 2999, ("1", "cpu_op"): 2999})
