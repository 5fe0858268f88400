"""profile/, trace/profile/ and compare/, against pprof's answers and made-up runs."""

import collections
import math
import os
import random
import re
import statistics
from xml.etree import ElementTree

import support
import tau

PROFILE = "merged/tau/profile"
PROBLEMS = "merged/tau/check/problems.tsv"
COLUMNS = "# Name Calls Subrs Excl Incl ProfileCalls"


def unescape(cell):
    simple = {"t": "\t", "n": "\n"}
    return re.sub(r"\\(.)", lambda found: simple.get(found[1], found[1]), cell)


def squeeze(name):
    return re.sub(" +", " ", name).strip(" ")


def profile_text(timers, events=(), metric="TIME", **metadata):
    """A profile.N.C.T of (name, calls, exclusive, inclusive[, groups]) and of user events' rows."""
    attributes = "".join(f"<attribute><name>{key.replace('_', ' ')}</name><value>{value}</value>"
                         "</attribute>" for key, value in metadata.items())
    lines = [f"{len(timers)} templated_functions_MULTI_{metric}",
             f"{COLUMNS} # <metadata>{attributes}</metadata>"]
    for name, calls, exclusive, inclusive, *groups in timers:
        group = groups[0] if groups else "TAU_CALLPATH" if " => " in name else "TAU_USER"
        lines.append(f'"{name}" {calls} 0 {exclusive} {inclusive} 0 GROUP="{group}" ')
    lines.append("0 aggregates")
    if events:
        lines += [f"{len(events)} userevents", "# eventname numevents max min mean sumsqr", *events]
    return "\n".join(lines) + "\n"


def flat(**values):
    return [(name, 1, value, value) for name, value in values.items()]


class ProfileCase(support.Case):
    def write(self, name, *args, **kwargs):
        path = self.results / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(profile_text(*args, **kwargs), encoding="utf-8")
        return path

    def functions(self, results=None, folder=f"{PROFILE}/TIME"):
        table = self.table(results or self.results, f"{folder}/functions.tsv")
        return {unescape(row["function"]): row for row in table}

    def text(self, name, results=None):
        return self.cat(results or self.results, f"{PROFILE}/TIME/{name}").decode()

    def stacks(self, results=None, folder=f"{PROFILE}/TIME"):
        lines = self.cat(results or self.results, f"{folder}/stacks.folded").decode().splitlines()
        return {stack: float(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}

    def problems(self, results=None):
        return self.table(results or self.results, PROBLEMS)

    def assertClose(self, ours, theirs, what=None):
        self.assertTrue(math.isclose(float(ours), theirs, rel_tol=1e-9, abs_tol=1e-9),
                        (what, ours, theirs))


class AgainstTau(ProfileCase):
    def check_against_pprof(self, results, metric, answers):
        """`pprof -a -d` gives each value to 16 digits, and the calls in the line below."""
        dump = support.expected(answers / "pprof-a-d.txt").decode()
        rows = re.findall(r'^([tm]) \d+ "(.*)" (excl|incl) (\S+) \S+ GROUP="([^"]*)"\n(.*)', dump, re.M)
        ours = {squeeze(name): row
                for name, row in self.functions(results, f"{PROFILE}/{metric}").items()}
        stacks = self.stacks(results, f"{PROFILE}/{metric}")
        columns = {("t", "excl"): "exclusive", ("t", "incl"): "inclusive", ("m", "excl"): "mean"}
        names, total = set(), 0
        for scope, name, kind, value, groups, below in rows:
            name, column = squeeze(name), columns.get((scope, kind))
            if "TAU_CALLPATH" in groups:
                if column == "exclusive" and name.startswith(".TAU application"):
                    self.assertClose(stacks.get(name.replace(" => ", ";"), 0), float(value), name)
            elif column:
                names.add(name)
                self.assertClose(ours[name][column], float(value), name)
                if column == "exclusive":
                    self.assertTrue(math.isclose(float(ours[name]["calls"]), float(below.split()[3]), rel_tol=1e-5), name)
                    total += 0 if "TAU_PARAM" in groups else float(value)
        self.assertEqual(names, set(ours))
        self.assertClose(sum(stacks.values()), total)

    def check_against_summary(self, results, metric, answers):
        """`pprof -s` adds up the timers that only their source positions tell apart."""
        totals = support.expected(answers / "pprof-s.txt").decode().split("FUNCTION SUMMARY")[1]
        calls, inclusive = collections.Counter(), collections.Counter()
        for name, row in self.functions(results, f"{PROFILE}/{metric}").items():
            name = squeeze(re.sub(r"\[\{.*?\}\]", "", name))
            calls[name] += float(row["calls"])
            inclusive[name] += float(row["inclusive"])
        rows = re.findall(r"^ *[\d.]+ +\S+ +\S+ +\S+ +\S+ +(\d+) (.*)$", totals, re.M)
        per_call = {squeeze(name): int(value) for value, name in rows}
        for name, count in calls.items():
            self.assertAlmostEqual(inclusive[name] / count, per_call[name], delta=0.501, msg=name)

    def test_every_case_has_pprofs_figures(self):
        answers = sorted(support.corpus("tau").glob("*/expected/**/pprof-a-d.txt*"))
        self.assertGreaterEqual(len(answers), support.by_corpus(15, 3))
        for answer in answers:
            case = next(path for path in answer.parents if (path / "results").exists())
            metric = answer.parent.name.replace("MULTI__", "").replace("expected", "TIME")
            with self.subTest(case=case.name, metric=metric):
                self.check_against_pprof(case / "results", metric, answer.parent)
                self.check_against_summary(case / "results", metric, answer.parent)

    def test_merged_xml_has_taus_own_totals(self):
        for case in ("profile-merged-xml", "public-tau-xml"):
            results = support.corpus("tau", case, "results")
            text = (results / "tauprofile.xml").read_text().replace("\0", "")
            root = ElementTree.fromstring(f"<all>{text}</all>")
            shared = root.find(".//definitions[@thread='*']")
            events = {event.get("id"): event for event in shared.iter("event")}
            totals = next(element for element in root.iter() if element.tag == "total_derivedprofile"
                          or element.get("derivedentity") == "total")[0]
            for index, metric in enumerate(shared.iter("metric")):
                folder = f"{PROFILE}/{metric.findtext('name')}"
                ours, total = self.functions(results, folder), 0
                for event, *numbers in map(str.split, totals.text.strip().splitlines()):
                    if "TAU_CALLPATH" in events[event].findtext("group"):
                        continue
                    row = ours.pop(events[event].findtext("name"))
                    self.assertClose(row["calls"], float(numbers[0]))
                    self.assertClose(row["exclusive"], float(numbers[2 + 2 * index]))
                    self.assertClose(row["inclusive"], float(numbers[3 + 2 * index]))
                    total += float(row["exclusive"])
                self.assertEqual(ours, {})
                self.assertClose(sum(self.stacks(results, folder).values()), total)
            self.assertEqual(self.problems(results), [])

    def test_a_trace_has_the_calls_of_its_profile(self):
        for case in ("user-events", "odd-names", "trace-and-profile", "throttled", "ranks-64"):
            with self.subTest(case=case):
                results = support.corpus("tau", case, "results")
                traced = self.functions(results, "merged/tau/trace/profile/time")
                traced.pop("FLUSH", None)
                self.assertEqual({name: row["calls"] for name, row in traced.items()},
                                 {name: row["calls"] for name, row in self.functions(results).items()})
                self.assertNotIn("another run", str(self.problems(results)))

    def test_a_trace_of_another_run_is_reported(self):
        results = support.corpus("tau", "public-hecatoncheir", "results")
        self.assertRegex(str(self.problems(results)), "pid 677509.*pid 602370.*the trace is left over")
        self.assertIn("come from different runs", self.text("summary.txt", results))

    def test_an_old_profile_beside_a_killed_trace_is_reported(self):
        self.copy(support.corpus("tau", "killed", "results"))
        self.write("profile.1.0.0", flat(main=5), pid=7, Starting_Timestamp=10**15)
        self.assertIn("the profile is left over", str(self.problems()))

    def test_recursion_counts_once_and_windows_add_up(self):
        results = support.corpus("tau", "pthreads", "results")
        whole = self.functions(results, "merged/tau/trace/profile/time")
        stacks = self.stacks(results, "merged/tau/trace/profile/time")
        self.assertTrue(any(len(set(stack.split(";"))) <= stack.count(";") for stack in stacks))
        for name, row in whole.items():
            below = sum(value for stack, value in stacks.items() if name in stack.split(";"))
            self.assertClose(row["inclusive"], below, name)
        halves = [self.functions(results, f"merged/tau/time={window}/trace/profile/time")
                  for window in ("..2ms", "2ms..")]
        self.assertTrue(all(halves))
        for name, row in whole.items():
            parts = sum(float(half[name]["exclusive"]) for half in halves if name in half)
            self.assertClose(row["exclusive"], parts, name)

    def test_the_librarys_threads_are_apart(self):
        results = support.corpus("tau", "profile-threads", "results")
        workers = self.table(results, f"{PROFILE}/TIME/workers.tsv")
        self.assertEqual([row["worker"] for row in workers if row["idle"] == "yes"],
                         [f"{rank}t{thread}" for rank in range(3) for thread in (1, 2)])
        summary = self.text("summary.txt", results)
        self.assertIn("6 idle threads", summary)
        self.assertIn("MPI_Init_thread()", summary.split("Top functions")[1].splitlines()[2])
        self.assertLessEqual(len(summary.splitlines()), 30)

    def test_an_unfinished_run_names_no_straggler(self):
        results = support.corpus("tau", "killed", "results")
        summary = self.cat(results, "merged/tau/trace/profile/time/summary.txt").decode()
        self.assertIn("UNFINISHED RUN", summary)
        self.assertNotIn("Straggler:", summary)
        self.assertNotIn("imbalanced", summary)

    def test_odd_names_stay_text(self):
        results = support.corpus("tau", "odd-names", "results")
        picture = ElementTree.fromstring(self.text("flamegraph.svg", results))
        self.assertIn("x < y && y > z: ", "".join(picture.itertext()))
        step = self.functions(results)["int step(int) [{solver.cpp} {10,1}-{20,1}]"]
        self.assertEqual((step["file"], step["line"]), ("solver.cpp", "10"))

    def test_cut_xml_keeps_the_whole_threads(self):
        whole = support.corpus("tau", "profile-merged-xml", "results", "tauprofile.xml").read_bytes()
        ends = [found.end() for found in re.finditer(rb"</profile>", whole)]
        between = [found.end() for found in re.finditer(rb"\0", whole[:ends[-1]])]
        for size in [0, 5, *between, *random.Random(1).sample(range(ends[-1]), 12)]:
            with self.subTest(size=size):
                (self.results / "tauprofile.xml").write_bytes(whole[:size])
                self.assertEqual({row["severity"] for row in self.problems()}, {"unfinished"})
                if size > ends[0]:
                    self.assertEqual(len(self.table(self.results, f"{PROFILE}/TIME/workers.tsv")),
                                     sum(end < size for end in ends))

    def test_damaged_xml_costs_one_thread(self):
        whole = support.corpus("tau", "profile-merged-xml", "results", "tauprofile.xml").read_bytes()
        damaged = whole.replace(b"<timestamp>", b"<<", 1).replace(b">sweep<", b">sw\xe9\xc3\xa9p<")
        (self.results / "tauprofile.xml").write_bytes(damaged)
        self.assertIn("no valid XML", self.problems()[0]["message"])
        listed = {row["function"]: row for row in self.table(self.results, f"{PROFILE}/functions.tsv")}
        self.assertEqual(listed["sw\\xE9ép"]["workers"], "0,2-3")


class MadeUp(ProfileCase):
    def test_spread_counts_absent_workers_and_ranks_behind_a_gap(self):
        chance = random.Random(6)
        workers = [(rank, thread) for rank in (0, 1, 4, 10, 11) for thread in range(1 + rank % 3)]
        values = {worker: {name: 10**9 + chance.randrange(1000) for name in "abcdef"
                           if name == "a" or chance.random() < 0.6} for worker in workers}
        for (rank, thread), own in values.items():
            self.write(f"profile.{rank}.0.{thread}", flat(**own))
        ours = self.functions()
        self.assertEqual(sorted(ours), list("abcdef"))
        for name, row in ours.items():
            each = [values[worker].get(name, 0) for worker in workers]
            by_rank = collections.Counter()
            for (rank, _), value in zip(workers, each):
                by_rank[rank] += value
            self.assertClose(row["mean"], statistics.mean(each))
            self.assertClose(row["stddev"], statistics.pstdev(each))
            self.assertEqual((int(row["min"]), int(row["max"])), (min(each), max(each)))
            self.assertEqual(row["max_worker"], "%dt%d" % workers[each.index(max(each))])
            self.assertClose(row["imbalance"], max(by_rank.values()) / (sum(each) / 5) - 1)
        self.assertEqual(self.table(self.results, f"{PROFILE}/functions.tsv")[0]["workers"], "0-1,4,10-11")
        self.assertIn("no profile of ranks 2-3,5-9", self.text("summary.txt"))
        self.assertEqual([row["worker"] for row in self.table(self.results, "merged/tau/workers.tsv")],
                         ["%dt%d" % worker for worker in workers])

        alone = self.functions(folder="merged/tau/ranks=11/profile/TIME")["a"]
        threads = [values[11, thread]["a"] for thread in range(3)]
        self.assertClose(alone["imbalance"], max(threads) / statistics.mean(threads) - 1)

    def test_the_straggler_works_most_and_waits_least(self):
        for rank, work in enumerate((100, 100, 400, 200)):
            self.write(f"profile.{rank}.0.0", flat(solve=work * 1000, MPI_Barrier=(900 - 2 * work) * 1000))
        summary = self.text("summary.txt")
        self.assertIn("Straggler: rank 2, with 400 ms outside MPI and waiting, 100% above the mean of 200 ms", summary)
        self.assertRegex(summary, r"100% +400 ms +200 ms +2  solve")

    def test_short_call_paths_are_joined_where_that_is_certain(self):
        self.write("profile.0.0.0", [
            ("main", 1, 1, 127), ("a", 1, 2, 74), ("b", 1, 4, 52), ("both", 2, 24, 56), ("leaf", 2, 32, 32),
            ("x => y [THROTTLED]", 1, 64, 64, "TAU_DISABLE"), ("a => x => y", 1, 64, 64),
            ("both => leaf", 2, 32, 32), ("a => both", 1, 8, 8), ("b => both", 1, 16, 48),
            ("main => a", 1, 2, 74), ("main  => b", 1, 4, 52),
            ("[SAMPLE] hot", 9, 50, 50, "TAU_SAMPLE"), ("a => [SAMPLE] hot", 9, 50, 50, "TAU_SAMPLE|TAU_CALLPATH")])
        self.assertEqual(self.stacks(), {
            "main": 1, "main;a": 2, "main;b": 4, "main;a;both": 8, "main;b;both": 16, "both;leaf": 32,
            "main;a;x => y [THROTTLED]": 64})
        self.assertEqual(self.table(self.results, f"{PROFILE}/metrics.tsv"),
                         [{"metric": "TIME", "folder": "TIME", "unit": "us", "total": "127"}])
        self.assertRegex(self.text("summary.txt"), r"Within those.*\n.*\n +39.4% .*\[SAMPLE\] hot")

    def test_a_very_deep_tree_keeps_its_sums(self):
        depth = 3000
        self.write("profile.0.0.0", flat(**{f"f{i}": 1 for i in range(depth)}) +
                   [(f"f{i} => f{i + 1}", 1, 1, 1) for i in reversed(range(depth - 1))])
        stacks = self.stacks()
        self.assertEqual(sum(stacks.values()), depth)
        self.assertEqual(max(stack.count(";") for stack in stacks), 1000)
        self.assertIn("more than 1000 deep", self.problems()[0]["message"])

    def test_older_variants(self):
        variants = [
            'templated_functions\n"main" 2 0 5 7 0\n',
            'templated_functions\n"main" 2 0 5 7\n',
            f'templated_functions\n{COLUMNS}\n"main " 2 0 5 7 2 GROUP="A | B"\n2 3\n3 4\n',
            'templated_functions\n# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls\n"main" 2 0 5 7 13 0\n',
            f'templated_functions_hw_counters\n{COLUMNS}\n"main" 2 0 2.5E+25 2.5E+25 0\n']
        for rank, variant in enumerate(variants):
            (self.results / f"profile.{rank}.0.0").write_text(f"1 {variant}0 aggregates\n")
        self.assertEqual(self.problems(), [])
        row = self.functions()["main"]
        self.assertEqual((row["calls"], row["exclusive"], row["inclusive"]), ("8", "20", "28"))
        self.assertEqual(self.stacks(folder=f"{PROFILE}/HW_COUNTERS"), {"main": 2.5e25})

    def test_user_events_are_pooled(self):
        series = [[2, 4, 9], [-3, 0.5]]
        for rank, values in enumerate(series):
            self.write(f"profile.{rank}.0.0", flat(main=1), [
                f'"a "b" 1" {len(values)} {max(values)} {min(values)} {statistics.mean(values)} '
                f"{sum(value**2 for value in values)}"])
        (row,) = self.table(self.results, f"{PROFILE}/counters.tsv")
        self.assertEqual([row[key] for key in ("counter", "count", "min", "max")], ['a "b" 1', "5", "-3", "9"])
        self.assertClose(row["mean"], 2.5)
        self.assertClose(row["stddev"], statistics.pstdev(sum(series, [])))

    def test_metric_folders(self):
        names = ["PAPI_NATIVE:a/b (c)", "metrics.tsv"]
        for index, name in enumerate(names):
            self.write(f"MULTI__{index}/profile.0.0.0", flat(main=index + 1), metric=name)
        folders = [row["folder"] for row in self.table(self.results, f"{PROFILE}/metrics.tsv")]
        patterns = ["PAPI_NATIVE_a_b_c", "metrics.tsv_#"]
        self.assertEqual(len(folders), len(patterns))
        for index, (folder, pattern) in enumerate(zip(folders, patterns)):
            self.assertRegex(folder, f"^{pattern.replace('#', '[0-9a-f]{8}')}$")
            self.assertEqual(self.stacks(folder=f"{PROFILE}/{folder}"), {"main": index + 1})

    def test_a_profile_cut_at_any_byte_is_reported(self):
        whole = profile_text(flat(main=10, solve=20), ['"size" 1 8 8 8 64', '"more" 1 4 4 4 16'], pid=1)
        # Without its user events, it is the whole profile of a thread that has none.
        sizes = [size for size in range(len(whole)) if not whole[:size].endswith(" aggregates\n")]
        for rank, size in enumerate(sizes):
            (self.results / f"profile.{rank}.0.0").write_text(whole[:size])
        (self.results / f"profile.{len(sizes)}.0.0").write_text(whole)
        self.assertEqual([row["file"] for row in self.problems()],
                         [f"profile.{rank}.0.0" for rank in range(len(sizes))])
        whole_rows = 1 + sum(size > whole.index("\n0 aggregates") for size in sizes)
        self.assertEqual(self.functions()["solve"]["exclusive"], str(20 * whole_rows))
        self.rankfs("check", self.results, status=1)

    def test_a_bad_row_costs_only_itself(self):
        self.write("profile.0.0.0", [("a", 1, "nan", 1), ("b", 1, 2, 2), ("c", "x", 1, 1)])
        (self.results / "profile.1.0.0").write_text("something else\n")
        self.assertEqual([(row["severity"], row["file"], row["position"]) for row in self.problems()],
                         [("error", "profile.0.0.0", "line 3"), ("error", "profile.0.0.0", "line 5"),
                          ("error", "profile.1.0.0", "line 1")])
        self.assertEqual(self.stacks(), {"b": 2})
        self.assertTrue(self.text("summary.txt").startswith("DAMAGED INPUT"))

    def test_leftovers_of_a_larger_run(self):
        now, then = 2 * 10**15, 10**15
        self.write("profile.0.0.0", flat(main=5000), pid=20, Starting_Timestamp=now)
        self.write("profile.0.0.1", flat(main=5000), pid=10, Starting_Timestamp=then)
        self.write("profile.1.0.0", flat(main=5000), pid=21, Starting_Timestamp=now + 100)
        self.write("profile.2.0.0", flat(main=5000), pid=12, Starting_Timestamp=then)
        self.assertEqual([row["file"] for row in self.problems()], ["profile.0.0.1", "profile.2.0.0"])
        self.assertIn("ranks 0,2 seem left over", self.text("summary.txt"))

    def test_an_idle_thread_neither_makes_nor_hides_an_imbalance(self):
        for rank in (0, 1):
            self.write(f"profile.{rank}.0.0", flat(MPI_Init=1, poll=100, copy=100 + 200 * rank))
        self.write("profile.0.0.1", flat(progress_engine=1, poll=90, copy=900))
        uneven = self.text("summary.txt").split("Most imbalanced")[1].splitlines()[2:]
        self.assertEqual([line.split() for line in uneven], ["50% 300 us 200 us 1 copy".split()])
        self.assertClose(self.functions()["copy"]["imbalance"], 1000 / 650 - 1)

    def test_a_users_function_named_like_mpi_is_work(self):
        self.write("profile.0.0.0", flat(mpi_worker=1, mpi_send_=2, MPI_Send=4) + [("mpi_worker => MPI_Send", 1, 4, 4)])
        self.assertEqual(self.table(self.results, f"{PROFILE}/TIME/workers.tsv")[0]["waiting"], "6")

    def test_a_throttled_timer_keeps_its_line_and_its_mark(self):
        self.write("profile.0.0.0", [("hot [{a.c} {12,0}] [THROTTLED]", 100001, 7, 7, "TAU_DISABLE")])
        self.assertEqual(self.text("lines.tsv"), "file\tline\texclusive\na.c\t12\t7\n")
        self.assertIn("[THROTTLED]", self.text("summary.txt"))

    def test_metadata_is_no_counter(self):
        self.write("profile.0.0.0", flat(main=1), ['"pid | 7" 1 1 1 1 1', '"in | out" 2 1 1 1 2', '"once" 1 1 1 1 1',
                                                   '"retries | solver" 1 1 1 1 1'], pid=7)
        self.assertEqual([row["counter"] for row in self.table(self.results, f"{PROFILE}/counters.tsv")],
                         ["in | out", "once", "retries | solver"])

    def test_compare_matches_a_function_whose_source_has_moved(self):
        self.write("a/profile.0.0.0", [("solve [{/old/s.c} {10,1}-{20,1}]", 1, 5, 5)])
        self.write("b/profile.0.0.0", [("solve [{/new/s.c} {14,1}-{24,1}]", 1, 3, 3)])
        self.assertEqual(self.cat(self.results, "merged/compare/TIME.tsv").splitlines()[1:],
                         [b"solve\t5\t3\t8\t\ts.c"])

    def test_a_last_rank_without_a_profile_shows_in_its_trace(self):
        for rank in (0, 1):
            self.write(f"profile.{rank}.0.0", flat(main=1 + rank))
            tau.write_rank(self.results, rank, [])
        tau.write_rank(self.results, 2, [])
        self.assertRegex(self.text("summary.txt"), "(?s)^TIME.*Straggler: rank 1.*no profile of rank 2")
        tau.write_rank(self.results, 2, [], finished=False)
        self.assertRegex(self.text("summary.txt"),
                         "(?s)^UNFINISHED RUN.*no profile of rank 2, whose trace is unfinished.*No straggler")
        self.assertEqual(str(self.problems()).count("no profile"), 1)
        self.assertIn(b"Straggler: rank 1", self.cat(self.results, "merged/tau/ranks=0-1/profile/TIME/summary.txt"))

    def test_a_thread_lacks_a_metric_only_if_a_folder_lacks_it(self):
        for name in ("A/profile.0.0.0", "B/profile.0.0.0", "A/profile.1.0.0", "B/profile.1.0.0", "A/profile.2.0.0"):
            self.write(f"MULTI__{name}", flat(main=1), metric=name[0])
        self.write("profile.0.0.0", flat(main=1))
        self.assertEqual([(row["file"], row["message"]) for row in self.problems()],
                         [("MULTI__A/profile.2.0.0", "this thread has files for only 1 of 2 metrics")])

    def write_chains(self, names, count, depth):
        """`count` chains of calls, joined from paths of two. Only each chain's last call has a cost."""
        chains = [[f"{names}{chain}.{level}" for level in range(depth)] for chain in range(count)]
        self.write("profile.0.0.0",
                   [(name, 1, int(name == chain[-1]), 1) for chain in chains for name in chain] +
                   [(f"{a} => {b}", 1, int(b == chain[-1]), 1) for chain in chains for a, b in zip(chain, chain[1:])])
        return chains

    def test_stacks_are_whole_across_blocks(self):
        chains = self.write_chains("x" * 900, 3, 400)
        self.assertTrue(self.text("stacks.folded") == "".join(";".join(chain) + " 1\n" for chain in chains))

    def test_stacks_far_larger_than_memory(self):
        name, depth = "f" * 1_000_000, 1000
        calls = [(1, 1, tau.EPOCH + i) for i in range(depth)] + [(1, -1, tau.EPOCH + depth)] * depth
        tau.write_rank(self.results, 0, calls, timers=[name])
        with self.mount(self.results) as mount, open(mount / "merged/tau/trace/profile/time/stacks.folded", "rb") as file:
            self.assertEqual(file.seek(-12, os.SEEK_END) + 12,
                             sum(frames * (len(name) + 1) + len("0.000001\n") for frames in range(1, depth + 1)))
            self.assertEqual(file.read(), b"ff 0.000001\n")

    def test_a_flame_graph_of_too_many_frames_keeps_the_widest(self):
        self.write_chains("f", 30, 400)
        self.write("profile.1.0.0", flat(wide=30))
        self.assertEqual(re.findall(r"<title>(.*?):", self.text("flamegraph.svg")), ["wide"])

    def test_a_repeated_row_of_the_xml_counts_once(self):
        (self.results / "tauprofile.xml").write_text(
            '<profile_xml><metric id="0"><name>TIME</name></metric><event id="0"><name>main</name></event>\n'
            '<thread node="0" context="0" thread="0"/><profile><interval_data metrics="0">\n'
            "0 1 0 5 5\n0 1 0 5 5\n</interval_data></profile></profile_xml>\n")
        self.assertEqual(self.stacks(), {"main": 5})
        self.assertEqual([(row["severity"], row["position"]) for row in self.problems()], [("error", "line 4")])

    def test_threads_do_not_change_a_byte(self):
        chance = random.Random(2)
        for rank in range(600):
            self.write(f"profile.{rank}.0.0", flat(**{f"f{chance.randrange(40)}": chance.random() for _ in range(5)}))
        paths = [f"{PROFILE}/TIME/{name}" for name in ("functions.tsv", "stacks.folded", "profile.pb.gz")]
        one, many = (self.rankfs("cat", self.results, *paths, "-o", options).stdout
                     for options in ("threads=1", "threads=7"))
        self.assertEqual(one, many)

    def test_compare(self):
        self.write("np16/profile.0.0.0", flat(solve=9000, io=1000, new=5))
        self.write("np16/profile.1.0.0", flat(solve=1000))
        self.write("np2/profile.0.0.0", flat(solve=4000, io=1100))
        self.write("z/y/x/MULTI__A/profile.0.0.0", flat(solve=7), metric="A")
        self.write("z/y/x/too-deep/profile.0.0.0", flat(solve=1))
        self.assertEqual(self.cat(self.results, "merged/compare/TIME.tsv").decode(),
                         "function\tnp2\tnp16\tsum\tmodule\tfile\n"
                         "solve\t4000\t10000\t14000\t\t\nio\t1100\t1000\t2100\t\t\nnew\t0\t5\t5\t\t\n")
        self.assertEqual(self.table(self.results, "merged/compare/A.tsv")[0]["z/y/x"], "7")
        self.assertEqual(self.table(self.results, "merged/compare/ranks=0/TIME.tsv")[0]["np16"], "9000")
        self.assertRegex(self.cat(self.results, "merged/compare/summary.txt").decode(),
                         r"which run\n +4.00 ms +10.0 ms +\+150.0%  solve  in np16\n.*-9.1%  io .*\n.*new  new")
        self.assertEqual([(row["run"], row["worker"]) for row in self.table(self.results, "merged/compare/workers.tsv")],
                         [("np2", "0t0"), ("np16", "0t0"), ("np16", "1t0"), ("z/y/x", "0t0")])
        self.assertNotIn("compare", str(self.ls(self.results, "np2/merged")))

    def test_a_mount_follows_a_changed_profile(self):
        self.write("a/profile.0.0.0", flat(main=1))
        with self.mount(self.results) as mount:
            table, stacks = mount / "merged/compare/TIME.tsv", mount / f"a/{PROFILE}/TIME/stacks.folded"
            self.assertEqual(stacks.read_text(), "main 1\n")
            self.assertIn("main\t1\t1", table.read_text())
            self.write("a/profile.1.0.0", flat(main=2))
            support.wait_for(lambda: stacks.read_text() == "main 3\n" and "main\t3\t3" in table.read_text(),
                             "the new rank")
