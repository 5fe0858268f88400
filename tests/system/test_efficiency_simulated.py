"""efficiency/ of simulated programs: seeded ones with a planted critical path, and faulty ones."""

import collections
import random

from efficiency import EfficiencyCase
from programs import START, Program

SEEDS = 24


def exchange(program, rng, source, target, ranks, has_communicators):
    """Some operation among `ranks`, which `target` cannot end before `source` has begun it."""
    cost = rng.randint(1, 3000)
    members = [rank for rank in ranks if rank in (source, target) or rng.random() < 0.5]
    rng.shuffle(members)
    choices = [lambda: program.message(source, target, cost, rng.randrange(3)),
               lambda: program.message(source, target, cost, rng.randrange(3), blocking=False),
               lambda: program.ssend(source, target, cost),
               lambda: program.ssend(target, source, cost),
               lambda: program.sendrecv(source, target, cost)]
    if len(ranks) == program.ranks:
        choices += [lambda: program.collective("MPI_Allreduce", cost)]
    if has_communicators:
        choices += [lambda: program.collective("MPI_Barrier", cost, members),
                    lambda: program.collective("MPI_Bcast", cost, members, source),
                    lambda: program.collective("MPI_Reduce", cost, members, target)]
    rng.choice(choices)()


def relay(rng, has_communicators):
    """A baton goes from rank to rank. Its holder works longer than all the others together."""
    program = Program(rng.randint(2, 7))
    holder, route, functions = rng.randrange(program.ranks), [], collections.Counter()
    for _ in range(rng.randint(1, 25)):
        others = [rank for rank in range(program.ranks) if rank != holder]
        name, length = f"leg{rng.randrange(20)}", rng.randint(6000, 20000)
        for _ in range(rng.randrange(6)):
            program.work(rng.choice(others), rng.randint(1, 1000), "filler")
            if len(others) > 1:
                exchange(program, rng, *rng.sample(others, 2), others, has_communicators)
        program.work(holder, length, name)
        functions[name] += length
        route.append(f"{holder}t0")
        target = rng.choice(others)
        exchange(program, rng, holder, target, range(program.ranks), has_communicators)
        holder = target
    return program, route, functions


class Planted(EfficiencyCase):
    def check(self, seed, writer):
        rng = random.Random(seed)
        program, route, functions = relay(rng, writer == "write_otf2")
        runtime = program.finish()
        skew = (0, 3000, 5_000_000)[seed % 3]
        program.skew = [rng.randint(0, skew) for _ in program.skew]
        results = self.fresh()
        folder = getattr(program, writer)(results)
        found = self.read(results, folder)

        def microseconds(text):
            return round(float(text) * 1e6)

        self.assertEqual(found.route(), route)
        self.assertEqual(microseconds(found.value["critical_path_s"]), sum(functions.values()))
        self.assertEqual({row["function"]: microseconds(row["seconds"]) for row in found.functions},
                         functions)
        self.assertEqual([microseconds(row["useful_s"]) for row in found.workers],
                         [program.useful[rank] for rank in range(program.ranks)])
        if found.basis["runtime_s"] == "exact":
            self.assertAlmostEqual(microseconds(found.value["runtime_s"]), runtime,
                                   delta=runtime / 100)
        self.assertAlmostEqual(found.value["parallel_efficiency"],
                               found.value["load_balance"] * found.value["transfer_efficiency"]
                               * found.value["serialisation_efficiency"])
        if skew and writer == "write_otf2":
            return
        if skew:
            found = self.read(results, f"{folder}/clock=sync", "-o", "threads=1")
        self.assertEqual(microseconds(found.value["runtime_s"]), runtime)
        # Of ranks that enter a collective last at the same moment, any may be named.
        waits, wanted = collections.Counter(), collections.Counter()
        for row in found.waits:
            other = row["waited_for"] if row["kind"] != "collective" else None
            waits[row["worker"], other, row["kind"]] += microseconds(row["seconds"])
        for (rank, other, kind), time in program.waits.items():
            wanted[f"{rank}t0", f"{other}t0" if kind != "collective" else None, kind] += time
        self.assertEqual(waits, wanted)

    def test_tau(self):
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                self.check(seed, "write_tau")

    def test_otf2(self):
        for seed in range(SEEDS, 2 * SEEDS):
            with self.subTest(seed=seed):
                self.check(seed, "write_otf2")

    def test_openmp_teams(self):
        """In each phase the slowest thread is on the path, whether or not others take part."""
        for seed in range(SEEDS // 2):
            rng, program, path = random.Random(seed), Program(1), 0
            team = [0] + [(0, thread) for thread in range(1, rng.randint(2, 5))]
            for _ in range(rng.randint(1, 6)):
                program.work(0, serial := rng.randint(1, 900))
                path += serial
                for thread in team:
                    program.now[thread] = program.now[0]
                    program.mark(thread, "enter", "!$omp parallel @a.c:1")
                for barrier in ["!$omp barrier"] * rng.randrange(3) + ["!$omp implicit barrier"]:
                    lengths = [rng.randint(1, 5000) for _ in team]
                    end = program.now[0] + max(lengths) + rng.randint(0, 1) * 50
                    path += max(lengths)
                    for thread, length in zip(team, lengths):
                        program.work(thread, length)
                        program.call(thread, barrier, end)
                for thread in team:
                    program.mark(thread, "leave", "!$omp parallel @a.c:1")
            runtime, results = program.finish(), self.fresh()
            found = self.read(results, program.write_otf2(results))
            with self.subTest(seed=seed):
                self.assertAlmostEqual(found.value["critical_path_s"], path / 1e6)
                self.assertAlmostEqual(found.value["omp_transfer_efficiency"], path / runtime)
                self.assertAlmostEqual(found.value["mpi_parallel_efficiency"], 1)
                self.assertEqual([round(float(row["useful_s"]) * 1e6) for row in found.workers],
                                 [program.useful[thread] for thread in team])

    def test_a_route_longer_than_memory_holds(self):
        program, legs = Program(2), 24_000
        for leg in range(legs):
            program.work(leg % 2, 10, f"step{leg % 40}")
            program.message(leg % 2, 1 - leg % 2, 3)
        program.finish()
        found = self.read(self.results, program.write_tau(self.results))
        self.assertEqual([(int(leg["start_ns"]), int(leg["end_ns"]), leg["worker"])
                          for leg in found.legs],
                         [(9000 + 13000 * n, 19000 + 13000 * n, f"{n % 2}t0") for n in range(legs)])


class Labelled(EfficiencyCase):
    def tau(self, program, selectors="", *options):
        program.finish()
        results = self.fresh()
        return self.read(results, program.write_tau(results) + selectors, *options)

    def assert_no_path(self, found, reason):
        self.assertEqual(found.basis["critical_path_s"], "unknown")
        self.assertEqual(found.basis["transfer_efficiency"], "unknown")
        self.assertIn("load_balance", found.value)
        self.assertEqual(found.legs, [])
        self.assertIn(reason, found.words)

    @staticmethod
    def begun(ranks=2):
        program = Program(ranks)
        for rank in range(ranks):
            program.work(rank, 1000 * (rank + 1))
        return program

    def test_calls_that_leave_the_path_unknown(self):
        for name, records, reason in (
                ("MPI_Send", [("send", 1, 0)], "sends without a receive: 1"),
                ("MPI_Recv", [("recv", 1, 0)], "receives without a send: 1"),
                ("MPI_Recv", [("recv", 9, 0)], "a rank that has no trace"),
                ("MPI_Send", [], "TAU_TRACK_MESSAGE"),
                ("MPI_Barrier", [], "do not pair up"),
                ("MPI_Iallreduce", [], "do not pair up"),
                ("MPI_Wait", [], "no known call has started"),
                ("MPI_Win_lock", [], "without a known partner"),
                ("MPI_Put", [], "one-sided calls")):
            with self.subTest(reason):
                program = self.begun()
                program.call(0, name, START + 3000, *records)
                self.assert_no_path(self.tau(program), reason)

    def test_time_that_the_tracer_did_not_watch(self):
        for name, advice in (("MPI_Test [THROTTLED]", "TAU_THROTTLE=0"),
                             ("MEASUREMENT OFF", "switched tracing off")):
            program = self.begun()
            program.call(0, name, START + 3000)
            found = self.tau(program)
            self.assertEqual(set(found.basis.values()), {"assumed"})
            self.assertIn(advice, found.words)

    def test_calls_that_reach_into_the_window_from_before_it(self):
        for name, basis, words in (("MEASUREMENT OFF", "assumed", "switched tracing off"),
                                   ("!$omp task", "unknown", "OpenMP tasks"),
                                   ("!$omp critical", "assumed", "got locks"),
                                   ("MPI_Put", "unknown", "one-sided calls")):
            with self.subTest(name):
                program = self.begun()
                program.call(0, name, START + 3000)
                program.work(0, 2000)
                program.finish()
                results = self.fresh()
                folder = program.write_tau(results)
                found = self.read(results, f"{folder}/time=1500us..2500us")
                self.assertEqual(found.basis["critical_path_s"], basis)
                self.assertIn(words, found.words)
                self.assertNotIn(words, self.read(results, f"{folder}/time=..500us").words)
                if not name.startswith("MPI_"):
                    self.assertNotIn(words, self.read(results, f"{folder}/time=4ms..").words)

    def test_a_wait_in_the_window_may_be_for_a_collective_begun_before_it(self):
        program = self.begun()
        for rank in range(2):
            program.call(rank, "MPI_Iallreduce", program.now[rank] + 1)
            program.work(rank, 2000)
            program.call(rank, "MPI_Wait", START + 4010)
        found = self.tau(program, "/time=2500us..")
        self.assertEqual(found.basis["critical_path_s"], "assumed")
        self.assertEqual([(row["worker"], row["seconds"]) for row in found.waits], [])
        self.assertIn("which call completes", found.words)

    def test_edges_that_even_otf2_does_not_give(self):
        def issend(program):
            program.call(0, "MPI_Issend", START + 1000, ("send", 1, 0))
            program.call(0, "MPI_Wait", START + 2001)
            program.call(1, "MPI_Recv", START + 2001, ("recv", 0, 0))

        def probe(program):
            program.call(0, "MPI_Probe", START + 2001)
            program.work(0, 500)
            program.message(1, 0, 1)

        for act, basis, words in (
                (issend, "assumed", "MPI_Issend"), (probe, "assumed", "probe"),
                (lambda program: program.collective("MPI_Scan", 1), "assumed", "In a scan"),
                (lambda program: program.collective("MPI_Barrier", 1), "exact", "standard send")):
            with self.subTest(words):
                program, results = self.begun(), self.fresh()
                act(program)
                program.finish()
                found = self.read(results, program.write_otf2(results))
                self.assertEqual(found.basis["critical_path_s"], basis)
                self.assertIn(words, found.words)

    def test_openmp_tasks_are_useful_but_hide_the_path(self):
        program = self.begun(1)
        program.mark(0, "enter", "!$omp parallel")
        program.mark(0, "enter", "!$omp implicit barrier")
        program.now[0] += 300
        program.work(0, 500, "!$omp task @a.c:3")
        program.mark(0, "leave", "!$omp implicit barrier")
        program.mark(0, "leave", "!$omp parallel")
        found = self.tau(program)
        self.assertAlmostEqual(found.value["max_useful_s"], 0.0015)
        self.assert_no_path(found, "OpenMP tasks")

    def test_ranks_that_wait_in_a_circle(self):
        program = self.begun(3)
        for rank in range(3):
            program.call(rank, "MPI_Recv", START + 5000, ("recv", (rank + 1) % 3, 0))
            program.call(rank, "MPI_Send", START + 5001, ("send", (rank - 1) % 3, 0))
        self.assert_no_path(self.tau(program), "in a circle")

    def test_collectives_whose_names_differ(self):
        program = self.begun()
        program.call(0, "MPI_Barrier", START + 3000)
        program.call(1, "MPI_Allreduce", START + 3000)
        self.assert_no_path(self.tau(program), "do not pair up")

    def test_too_many_messages_in_flight(self):
        for verb in "send", "recv":
            program = self.begun()
            program.call(0, "MPI_Sendrecv", START + 2000, *[(verb, 1, 0)] * 70_000)
            self.assert_no_path(self.tau(program, "", "-o", "memory=16M"), "raise memory=")

    def test_a_message_counts_once_against_that_limit(self):
        program = self.begun()
        program.call(0, "MPI_Startall", START + 2000, *[("send", 1, 0)] * 40_000)
        program.call(1, "MPI_Waitall", START + 3000, *[("recv", 0, 0)] * 40_000)
        self.assertNotIn("raise memory=", self.tau(program, "", "-o", "memory=16M").words)

    def test_ssend_to_a_posted_receive_is_no_circle(self):
        program = self.begun()
        for rank in range(2):
            program.call(rank, "MPI_Irecv", program.now[rank])
            program.call(rank, "MPI_Ssend", START + 2010, ("send", 1 - rank, 0))
            program.call(rank, "MPI_Wait", START + 2020, ("recv", 1 - rank, 0))
        found = self.tau(program)
        self.assertAlmostEqual(found.value["critical_path_s"], 0.002)
        self.assertIn("MPI_Ssend to a non-blocking receive", found.words)

    def test_a_wait_in_a_probe_is_for_the_sender(self):
        program = self.begun()
        program.call(0, "MPI_Probe", START + 2001)
        program.call(0, "MPI_Get_count", START + 2002)
        program.message(1, 0, 5)
        self.assertEqual([(row["function"], row["seconds"]) for row in self.tau(program).waits],
                         [("MPI_Probe()", "0.001")])

    def test_a_message_sent_before_the_window_keeps_later_pairs_right(self):
        program = Program(2)
        program.call(0, "MPI_Send", START, ("send", 1, 0))
        program.work(0, 3000)
        program.work(1, 1500)
        program.call(1, "MPI_Recv", START + 1500, ("recv", 0, 0))
        program.message(0, 1, 100)
        program.work(1, 2000)
        found = self.tau(program, "/time=1009us..4109us")
        self.assertAlmostEqual(found.value["runtime_s"], 0.0031)
        self.assertAlmostEqual(found.value["critical_path_s"], 0.003)
        self.assertEqual(found.route(), ["0t0", "1t0"])

    def test_a_window_without_events(self):
        found = self.tau(self.begun(), "/time=1h..")
        self.assertEqual(found.basis["runtime_s"], "unknown")
        self.assertEqual(found.basis["omp_load_balance"], "unknown")

    def test_some_ranks(self):
        program = self.begun(3)
        program.collective("MPI_Barrier", 10)
        program.message(2, 0, 10)
        found = self.tau(program, "/ranks=0-1")
        self.assertAlmostEqual(found.value["load_balance"], 0.75)
        self.assertAlmostEqual(found.value["critical_path_s"], 0.002)
        self.assertIn("Only the chosen ranks", found.words)

    def test_a_killed_run_is_measured_as_far_as_all_ranks_got(self):
        program = Program(2)
        for _ in range(10):
            program.work(0, 1000)
            program.work(1, 500)
            program.message(0, 1, 0)
        del program.events[1][4 + 5 * 4:]
        found = self.read(self.results, program.write_tau(self.results, unfinished=(0, 1)))
        self.assertAlmostEqual(found.value["runtime_s"], 0.004)
        self.assertAlmostEqual(found.value["load_balance"], 0.75)
        self.assertEqual(set(found.basis.values()), {"assumed"})
        self.assertRegex(found.verdict, r"^So far, rank 0 holds the job up")

    def test_names_stay_text(self):
        program = Program(2)
        program.work(0, 1000, "=a\tb\x1b[2J")
        found = self.tau(program)
        self.assertEqual(found.functions[0]["function"], "\\=a\\tb\\x1B[2J")
        self.assertNotRegex(found.text, "[\t\x1b]")
