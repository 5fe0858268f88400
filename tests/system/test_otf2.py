"""merged/otf2/: against otf2-print, and with damaged archives."""

import collections
import json
import os
import random
import re
import subprocess

from efficiency import EfficiencyCase
from programs import START, Program, need_otf2
from support import BUILD, SOURCE, corpus, recorded, rows

SAMPLE = SOURCE / "tests" / "data" / "otf2"
RUN = "merged/otf2/eztrace_log"


def printed_events(path):
    """Each location's calls, messages and values in otf2-print's output, as (tick, facts)."""
    events = collections.defaultdict(list)
    for verb, location, tick, rest in re.findall(r"^([A-Z_]+) +(\d+) +(\d+) +(.*)$",
                                                 path.read_text(), re.M):
        found = []
        if verb in ("ENTER", "LEAVE"):
            found = [(verb.lower(), re.match(r'Region: "(.*)" <', rest)[1])]
        elif verb in ("MPI_SEND", "MPI_ISEND", "MPI_RECV", "MPI_IRECV"):
            found = [(verb[-4:].lower(),
                      *re.search(r'" <(\d+)>\), .*Tag: (\d+), Length: (\d+)', rest).groups())]
        elif verb == "METRIC":
            found = [("value", *pair) for pair in re.findall(r'"(\w+)" <\d+>; \w+; (\d+)', rest)]
        events[location] += [(int(tick), facts) for facts in found or [None]]
    return events


class Otf2(EfficiencyCase):
    def setUp(self):
        need_otf2()
        super().setUp()

    def compare(self, results, run, expected):
        workers = self.table(results, f"{run}/workers.tsv")
        locations = {(row["rank"], row["thread"]): row["location"] for row in workers}
        found = collections.defaultdict(list)
        for row in self.table(results, f"{run}/trace/events.tsv"):
            facts = ((locations[row["peer"], "0"], row["tag"], row["bytes"]) if row["peer"]
                     else (row["name"], row["value"]) if row["kind"] == "value" else (row["name"],))
            if row["kind"] != "mark":
                found[locations[row["rank"], row["thread"]]].append(
                    (int(row["time_ns"]), (row["kind"], *facts)))
        printed = printed_events(expected / "otf2-print.txt")
        first = min(events[0][0] for events in printed.values())
        rate = int(re.search(r"Ticks per Seconds: (\d+)",
                             (expected / "otf2-print-defs.txt").read_text())[1])
        self.assertEqual(found, {location: [((tick - first) * 10**9 // rate, facts)
                                            for tick, facts in events if facts]
                                 for location, events in printed.items()})
        self.rankfs("check", results)

    def test_scorep_as_otf2_print_shows_it(self):
        for case in "scorep-ping-pong", "scorep-ping-pong-papi":
            self.compare(corpus("otf2", case, "results"), "merged/otf2/traces",
                         corpus("otf2", case, "expected"))

    def test_eztrace_as_otf2_print_shows_it(self):
        for results in corpus("pop").glob("*/results-otf2/*"):
            with self.subTest(results.name):
                self.compare(results, RUN, results.parents[1] / "expected")

    def test_workers(self):
        self.assertEqual([(row["worker"], row["file"], row["name"])
                          for row in self.table(SAMPLE, f"{RUN}/ranks=1/workers.tsv")],
                         [("1t0", "eztrace_log/1073741823.evt", "P#1T#0"),
                          ("1t1", "eztrace_log/1073741824.evt", "P#1T#1")])

    def test_the_cache_changes_no_byte(self):
        paths = [f"{RUN}/{name}" for name in ("trace/trace.json", "efficiency/pop.txt",
                                              "check/problems.tsv")]
        self.assertEqual(self.cat(SAMPLE, *paths), self.cat(SAMPLE, *paths, "-o", "threads=1"))

    def test_a_program_named_like_an_archive_is_none(self):
        (self.results / "ping-pong.otf2").write_bytes(b"\x7fELF" + bytes(100))
        self.assertNotIn("otf2", self.ls(self.results, "merged"))

    def events_and_problems(self, run=RUN):
        events, problems = self.cat(self.results, f"{run}/trace/events.tsv",
                                    f"{run}/check/problems.tsv").split(b"severity\t", 1)
        return rows(events), [row for row in rows(b"severity\t" + problems)
                              if row["severity"] != "note"]

    def test_a_file_cut_anywhere_keeps_its_whole_events(self):
        self.copy(SAMPLE)
        whole, _ = self.events_and_problems()
        path = self.results / "eztrace_log" / "1.evt"
        data, counts = path.read_bytes(), []
        for size in range(0, len(data) - 2, 7):
            path.write_bytes(data[:size])
            events, problems = self.events_and_problems()
            kept = [row for row in events if (row["rank"], row["thread"]) == ("0", "1")]
            self.assertEqual(events, [row for row in whole if row in kept
                                      or (row["rank"], row["thread"]) != ("0", "1")])
            self.assertEqual({(row["severity"], row["file"]) for row in problems},
                             {("unfinished", "eztrace_log/1.evt")})
            counts.append(len(kept))
        self.assertEqual(sorted(set(counts)), list(range(10)))

    def test_many_chunks(self):
        program = Program(1)
        for _ in range(40_000):
            program.work(0, 1)
        program.finish()
        run = program.write_otf2(self.results)
        self.assertAlmostEqual(self.read(self.results, run).value["max_useful_s"], 0.04)
        os.truncate(self.results / "traces" / "0.evt", 300_000)
        events, problems = self.events_and_problems(run)
        self.assertAlmostEqual(len(events), 300_000 / 7.5, delta=20)
        self.assertEqual({row["severity"] for row in problems}, {"unfinished"})

    def test_missing_and_odd_files(self):
        for name, message, events_left in (("eztrace_log/1.evt", "are missing", True),
                                           ("eztrace_log.def", "is missing", True),
                                           ("eztrace_log/0.evt", "no regular file", True),
                                           ("eztrace_log.def", "no regular file", True),
                                           ("eztrace_log.otf2", "no regular file", False)):
            with self.subTest(name=name, message=message):
                self.results = self.scratch / f"{name}{message}".replace("/", "")
                self.copy(SAMPLE)
                (self.results / name).unlink()
                if message == "no regular file":
                    os.mkfifo(self.results / name)
                events, problems = self.events_and_problems()
                self.assertIn(message, problems[0]["message"])
                self.assertEqual(bool(events), events_left)
                self.assertNotIn("exact", self.read(self.results, RUN).basis.values())

    def test_random_damage_ends_in_a_result(self):
        self.copy(SAMPLE)
        rng, noticed = random.Random(1), 0
        files = sorted(path for path in self.results.rglob("*") if path.is_file())
        for _ in range(40):
            path = rng.choice(files)
            data = path.read_bytes()
            damaged = bytearray(data)
            for _ in range(4):
                damaged[rng.randrange(len(data))] = rng.choice((0xff, 9, rng.randrange(256)))
            path.write_bytes(damaged)
            noticed += "check/problems.tsv" in self.read(self.results, RUN).text
            path.write_bytes(data)
        self.assertGreater(noticed, 12)

    def edge(self, case):
        """The results of a constructed case, which has no problem, and their events."""
        results = recorded("cases", "edges", f"otf2-{case}", "results")
        self.assertEqual(self.table(results, "merged/otf2/traces/check/problems.tsv"), [])
        return results, self.table(results, "merged/otf2/traces/trace/events.tsv")

    def test_edges_of_efficiency(self):
        for case, metric, value, basis in (("comm-split", "critical_path_s", 2, "exact"),
                                           ("buffer-flush-record", "max_useful_s", 1, "exact"),
                                           ("shmem", "load_balance", 0.55, "exact"),
                                           ("metric-location", "load_balance", 1, "exact"),
                                           ("samples", "load_balance", 1, "assumed")):
            with self.subTest(case):
                found = self.read(self.edge(case)[0], "merged/otf2/traces")
                self.assertAlmostEqual(found.value[metric], value, delta=0.01)
                self.assertEqual(found.basis[metric], basis)

    def test_metrics_are_scaled_and_named_by_their_scope(self):
        self.assertEqual({(row["name"], row["value"]) for row in self.edge("metric-scale")[1]
                          if row["kind"] == "value"},
                         {("power (node0)", "250"), ("power (node1)", "90")})

    def test_arrows_follow_the_requests(self):
        for case, sizes in ("irecv-order", {111, 222}), ("cancel", {222}):
            results, events = self.edge(case)
            trace = json.loads(self.cat(results, "merged/otf2/traces/trace/trace.json"))
            size_at = {(row["kind"], int(row["time_ns"])): int(row["bytes"])
                       for row in events if row["peer"]}
            arrows = collections.defaultdict(list)
            for event in trace["traceEvents"]:
                kind = {"s": "send", "f": "recv"}.get(event["ph"])
                if kind:
                    arrows[event["id"]].append(size_at[kind, event["ts"] * 1000])
            self.assertEqual(sorted(arrows.values()), [[size, size] for size in sorted(sizes)])
            self.assertEqual({int(row["bytes"]) for row in events if row["peer"]}, sizes)

    def test_a_suspended_task_has_no_open_calls(self):
        program = Program(1)
        for task, verb, name in (1, "enter", "f"), (2, "enter", "g"), (1, "leave", "f"), \
                (2, "leave", "g"):
            program.mark(0, "switch", task)
            program.mark(0, verb, name)
        program.mark(0, "switch", 0)
        program.finish()
        run = program.write_otf2(self.results)
        self.assertEqual(self.table(self.results, f"{run}/check/problems.tsv"), [])
        self.assertEqual([row["kind"][0] + row["name"]
                          for row in self.table(self.results, f"{run}/trace/events.tsv")
                          if len(row["name"]) == 1], ["ef", "lf", "eg", "lg"] * 2)

    def test_a_flush_is_no_work(self):
        program = Program(1)
        program.work(0, 1000)
        program.mark(0, "flush", 5000)
        program.now[0] += 5000
        program.finish()
        found = self.read(self.results, program.write_otf2(self.results))
        self.assertAlmostEqual(found.value["max_useful_s"], 0.001)
        self.assertIn("held threads up for 0.005 s", found.words)

    def test_peers_are_world_ranks(self):
        script = """comm 0 1 2
                    comm 2 0
                    comm 1
                    bridge 1 2
                    location 0 0
                    send 1 0 1 10
                    send 2 0 3 11
                    send 3 2 1 12
                    location 1 0
                    recv 4 1 3 11
                    location 2 0
                    recv 5 1 1 10
                 """.strip()
        subprocess.run([BUILD / "make_otf2", self.results], input=script.encode(), check=True)
        events, problems = self.events_and_problems("merged/otf2/traces")
        self.assertEqual([(row["rank"], row["kind"], row["peer"], row["tag"]) for row in events],
                         [("0", "send", "2", "10"), ("0", "send", "1", "11"),
                          ("1", "recv", "0", "11"), ("2", "recv", "0", "10")])
        self.assertEqual([(row["file"], row["message"][-11:]) for row in problems],
                         [("traces/0.evt", "left out: 1")])

    def test_a_mount_over_the_archive(self):
        self.copy(SAMPLE, "deep")
        path = f"deep/{RUN}/efficiency/pop.txt"
        with self.mount(self.results, at=self.results) as mount:
            self.assertIn("The largest loss", (mount / path).read_text())

    def test_links_are_followed_unless_the_mount_covers_them(self):
        self.copy(SAMPLE)
        whole = self.events_and_problems()
        link = self.results / "eztrace_log" / "1.evt"
        link.symlink_to(link.rename(self.results / "moved"))
        with self.mount(self.results, at=self.results) as mount:
            self.assertRaises(OSError, (mount / f"{RUN}/efficiency/pop.tsv").read_text)
        self.assertIn("mount somewhere else", mount.log.read_text())
        self.assertEqual(self.events_and_problems(), whole)
