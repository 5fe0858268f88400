"""Delay costs and the findings of slowness: against Scalasca, and with planted delays."""

import collections
import itertools
import random

from efficiency import EfficiencyCase
from programs import START, Program, need_otf2
from support import recorded, rows

STEPS = 6
FUNCTIONS = {"assemble": 900, "solve": 3000, "pack": 200}


class CausesCase(EfficiencyCase):
    def part(self, results, folder, name):
        return self.table(results, f"{folder}/efficiency/{name}.tsv")

    def run_of(self, program, writer="write_otf2"):
        program.finish()
        results = self.fresh()
        return results, getattr(program, writer)(results)

    def findings(self, results):
        return self.table(results, "merged/diagnosis/findings.tsv")

    def assert_finding(self, program, kind, ranks, function, writer="write_otf2"):
        first = self.findings(self.run_of(program, writer)[0])[0]
        self.assertEqual((first["kind"], first["ranks"], first["function"]), (kind, ranks, function))
        return first


class Scalasca(CausesCase):
    def test_each_cost_is_within_a_hundredth_of_all_waiting(self):
        need_otf2()
        for name in "three-ranks", "mixed", "ping-pong":
            case = recorded("cases", "delay-costs", name)
            waiting, difference = 0, collections.Counter()
            for row in rows((case / "expected.tsv").read_bytes()):
                metric, seconds = row["metric"], float(row["seconds"])
                if metric.startswith("delay_"):
                    term = "long_term_s" if metric.endswith("_longterm") else "short_term_s"
                    for column in term, "waiting_s":
                        difference[row["rank"] + "t0", row["call_path"].split(";")[-1],
                                   column] += seconds
                    waiting += seconds
            for row in self.part(case / "results", "merged/otf2/traces", "causes"):
                for column in "short_term_s", "long_term_s", "waiting_s":
                    difference[row["worker"], row["function"], column] -= float(row[column])
            for key, seconds in difference.items():
                self.assertLess(abs(seconds), waiting / 100, (name, key))


class Recorded(CausesCase):
    def first(self, case, results):
        first = self.findings(recorded("corpus", "pop", case, results))[0]
        return first["kind"], first["ranks"], first["function"]

    def test_a_balanced_run_names_nobody(self):
        self.assertEqual(self.first("balanced", "results-tau"), ("none", "", ""))

    def test_the_tracers_wrapper_is_no_function(self):
        self.assertEqual(self.first("hybrid", "results-tau"), ("imbalance", "0-1", ""))

    def test_nobody_is_late_on_clocks_that_nothing_ties_together(self):
        need_otf2()
        self.assertEqual(self.first("nonblocking", "results-tau"), ("straggler", "2", ""))
        self.assertEqual(self.first("nonblocking", "results-otf2"), ("unknown", "", ""))


def halo(program, _):
    for first in 0, 1:
        for rank in range(first, program.ranks - 1, 2):
            program.sendrecv(rank, rank + 1, 5)


def tree(program, rng):
    """A reduction and a broadcast, made of messages."""
    for rank in reversed(range(1, program.ranks)):
        program.message(rank, (rank - 1) // 2, 1, blocking=rng.random() < 0.5)
    for rank in range(1, program.ranks):
        program.message((rank - 1) // 2, rank, 1)


def handshake(program, _):
    """Here the sender waits too."""
    for first in 0, 1:
        for rank in range(first, program.ranks - 1, 2):
            program.ssend(rank, rank + 1, 3)


def world(program, rng):
    program.collective(rng.choice(["MPI_Allreduce", "MPI_Barrier"]), 5)


def rooted(program, rng):
    root = rng.randrange(program.ranks)
    program.collective("MPI_Reduce", 5, root=root)
    program.collective("MPI_Bcast", 5, root=root)


def grid(program, _):
    """Rows of two, and then columns."""
    for first in range(0, program.ranks, 2):
        program.collective("MPI_Allreduce", 5, (first, first + 1))
    for first in range(2 if program.ranks > 2 else 0):
        program.collective("MPI_Allreduce", 5, range(first, program.ranks, 2))


def simulate(rng, ranks, exchanges, extra=lambda step, rank, name: 0, functions=FUNCTIONS):
    """Steps of work with 2% of noise, each followed by one of the exchanges."""
    program = Program(ranks)
    program.collective("MPI_Barrier", 5)
    for step in range(STEPS):
        for rank in range(ranks):
            for name, length in functions.items():
                program.work(rank, round(length * rng.uniform(0.99, 1.01)) + extra(step, rank, name),
                             name)
        rng.choice(exchanges)(program, rng)
    program.collective("MPI_Barrier", 5)
    return program


class Planted(CausesCase):
    @staticmethod
    def draw(seed):
        """TAU names no communicators, and puts a barrier before a rooted collective."""
        rng = random.Random(seed)
        writer = ("write_tau", "write_otf2")[seed % 2]
        kinds = [halo, tree, handshake, world] + ([rooted, grid] if writer == "write_otf2" else [])
        ranks = 256 if seed == 0 else 64 if seed == 1 else rng.choice([2, 4, 6, 8, 16])
        return rng, writer, ranks, rng.sample(kinds, rng.randint(1, len(kinds)))

    @staticmethod
    def skew(rng, program):
        most = rng.choice([0, 3000, 2_000_000])
        program.skew = [rng.randint(0, most) for _ in program.skew]

    def test_the_planted_delay_comes_first(self):
        for seed in range(30):
            rng, writer, ranks, exchanges = self.draw(seed)
            culprit, function = rng.randrange(ranks), rng.choice(list(FUNCTIONS))
            delay = rng.randint(800, 4000)
            program = simulate(rng, ranks, exchanges,
                               lambda step, *who: delay * (who == (culprit, function)))
            self.skew(rng, program)
            results, folder = self.run_of(program, writer)
            with self.subTest(seed=seed):
                causes = self.part(results, folder, "causes")
                self.assertEqual((causes[0]["worker"], causes[0]["call_path"]),
                                 (f"{culprit}t0", f"main;{function}"))
                waiting = sum(program.waits.values()) / 1e6
                self.assertAlmostEqual(sum(float(row["waiting_s"]) for row in causes), waiting,
                                       delta=waiting / 100)
                first = self.findings(results)[0]
                self.assertEqual((first["kind"], first["ranks"], first["function"]),
                                 ("straggler", str(culprit), function))
                lost = STEPS * delay / 1e6
                self.assertAlmostEqual(float(first["lost_s"]), lost, delta=lost / 10)

    def test_a_balanced_program_names_nobody(self):
        for seed in range(1, 13):
            rng, writer, ranks, exchanges = self.draw(seed)
            program = simulate(rng, ranks, exchanges)
            self.skew(rng, program)
            with self.subTest(seed=seed):
                self.assert_finding(program, "none", "", "", writer)


class Findings(CausesCase):
    @staticmethod
    def slow(ranks, extra, exchange=world, functions=FUNCTIONS):
        return simulate(random.Random(1), ranks, [exchange], extra, functions)

    def test_a_delay_that_moves_is_an_imbalance(self):
        program = self.slow(3, lambda step, rank, name: 2000 * (name == "pack" and rank == step % 3))
        first = self.assert_finding(program, "imbalance", "0-2", "pack")
        self.assertAlmostEqual(float(first["lost_s"]), 0.012, delta=0.001)

    def test_a_second_straggler_is_named_though_it_is_never_last(self):
        program = self.slow(8, lambda step, rank, name: {2: 2000, 5: 1800}.get(rank, 0) * (name == "pack"))
        first = self.assert_finding(program, "straggler", "2,5", "pack")
        self.assertAlmostEqual(float(first["lost_s"]), 0.012, delta=0.001)

    def test_two_causes_are_two_findings(self):
        program = self.slow(4, lambda step, *who: {(1, "pack", 0): 3000, (3, "solve", 1): 2000}.get(
            (*who, step % 2), 0))
        self.assertEqual([(row["ranks"], row["function"])
                          for row in self.findings(self.run_of(program)[0])],
                         [("1", "pack"), ("3", "solve")])

    def test_of_many_slow_ranks_the_last_is_no_straggler(self):
        for ranks, slow in (4, 3), (4, 2), (16, 8):
            program = self.slow(ranks, lambda step, rank, name, slow=slow:
                                (name == "pack") * (3000 * (rank < slow) + 150 * (rank == 1)))
            self.assert_finding(program, "imbalance", f"0-{slow - 1}", "pack")

    def test_code_that_only_some_ranks_run_is_not_extra_work(self):
        for oceans in 2, 6:
            program = Program(8)
            for _ in range(STEPS):
                for rank in range(8):
                    program.work(rank, 5000, "ocean" if rank < oceans else "air")
                    program.work(rank, 1100 if rank == 1 else 100, "output")
                program.collective("MPI_Barrier", 5)
            first, = self.findings(self.run_of(program)[0])
            self.assertEqual((first["ranks"], first["function"]), ("1", "output"))
            self.assertAlmostEqual(float(first["lost_s"]), 0.006, delta=0.0003)

    def test_a_rank_that_waited_in_a_smaller_group_is_not_slow(self):
        program = Program(4)
        for _ in range(STEPS):
            for rank in range(4):
                program.work(rank, 5000 if rank == 3 else 3000, "ocean" if rank < 2 else "air")
            for group in (0, 1), (2, 3):
                program.collective("MPI_Allreduce", 5, group)
            program.collective("MPI_Barrier", 5)
        verdict = self.cat(self.run_of(program)[0], "merged/diagnosis/verdict.txt").decode()
        self.assertRegex(verdict, r"^Rank 3 holds the job up in air\.\n.*\nIt spends 0.012 s longer")
        self.assertNotIn("Rank 2", verdict)

    def test_a_shared_helper_is_named_with_its_caller(self):
        program = Program(2)
        for _ in range(STEPS):
            for rank, caller in itertools.product(range(2), ("solve", "output")):
                program.mark(rank, "enter", caller)
                program.work(rank, 3000 if (rank, caller) == (1, "output") else 1000, "copy")
                program.mark(rank, "leave", caller)
            program.collective("MPI_Barrier", 5)
        self.assertEqual(self.assert_finding(program, "straggler", "1", "copy")["text"],
                         "Rank 1 holds the job up in copy, called from output.")

    def test_of_two_ranks_with_different_code_no_one_function_is_named(self):
        program = Program(2)
        for _ in range(STEPS):
            program.work(0, 5000, "air")
            program.work(1, 3500, "ocean")
            program.work(1, 2500, "ice")
            program.collective("MPI_Barrier", 5)
        self.assert_finding(program, "straggler", "1", "")

    def test_a_slow_machine_comes_before_its_largest_function(self):
        lengths = {"a": 2000, "b": 1500, "c": 1000, "d": 500}
        program = self.slow(4, lambda step, rank, name: lengths[name] * (rank == 2), functions=lengths)
        first = self.assert_finding(program, "straggler", "2", "")
        self.assertAlmostEqual(float(first["lost_s"]), 0.03, delta=0.002)

    def test_a_slow_machine_has_no_one_function(self):
        program = self.slow(4, lambda step, rank, name: 100 * (rank == 2),
                            functions={f"part{i}": 500 for i in range(12)})
        self.assertIn("in several functions", self.assert_finding(program, "straggler", "2", "")["text"])

    def test_without_functions_the_text_says_between_which_calls(self):
        program = Program(2)
        for _ in range(STEPS):
            for name, lengths in ("MPI_Barrier", (5000, 5000)), ("MPI_Allreduce", (100, 2000)):
                for rank, length in enumerate(lengths):
                    program.now[rank] += length
                program.collective(name, 5)
        for events in program.events.values():
            events[0] = (*events[0][:2], "taupreload_main")
        program.finish()
        for events in program.events.values():
            events[-1] = (*events[-1][:2], "taupreload_main")
        program.write_tau(self.results)
        first = self.findings(self.results)[0]
        self.assertEqual((first["kind"], first["ranks"], first["function"]), ("straggler", "1", ""))
        self.assertIn("between MPI_Barrier() and MPI_Allreduce()", first["text"])

    def test_slow_collectives_are_transfer(self):
        program = self.slow(4, lambda *_: 0, lambda program, _: program.collective("MPI_Allreduce", 2000))
        first = self.assert_finding(program, "transfer", "", "")
        self.assertAlmostEqual(float(first["lost_s"]), 0.012, delta=0.001)

    def test_a_straggler_comes_before_transfer_unless_that_costs_far_more(self):
        for transfer, kinds in (7000, ["straggler", "transfer"]), (9000, ["transfer", "straggler"]):
            program = self.slow(4, lambda step, *who: 2000 * (who == (1, "pack")),
                                lambda program, _, cost=transfer: program.collective("MPI_Allreduce", cost))
            self.assertEqual([row["kind"] for row in self.findings(self.run_of(program)[0])], kinds)

    def test_the_first_stage_of_a_pipeline_is_no_straggler(self):
        for first, kind, words in (3000, "imbalance", "take turns"), (5000, "straggler", "holds"):
            program = Program(2)
            for _ in range(STEPS):
                program.work(0, first, "stage")
                program.message(0, 1, 1)
                program.work(1, 3000, "stage")
            self.assertIn(words, self.assert_finding(program, kind, "0", "stage")["text"])

    def test_a_rank_with_a_job_of_its_own_is_one_though_it_has_less_else(self):
        program = Program(4)
        program.work(0, 6000, "read")
        program.collective("MPI_Barrier", 5)
        for rank in range(4):
            program.work(rank, 20000 if rank else 14000, "solve")
        self.assert_finding(program, "straggler", "0", "read")

    def test_a_rank_without_a_trace_is_mentioned(self):
        results, _ = self.run_of(self.slow(4, lambda step, *who: 2000 * (who == (2, "pack"))), "write_tau")
        (results / "tautrace.1.0.0.trc").unlink()
        self.assertRegex(self.cat(results, "merged/diagnosis/verdict.txt").decode(),
                         r"(?s)^Rank 2 holds the job up in pack\..*Rank 1 is not in this trace")

    def test_a_loop_that_sleeps_between_polls_waits_and_one_that_works_on_does_not(self):
        for collective, goes_on in itertools.product((False, True), (0, 2000)):
            program = Program(2)
            for _ in range(STEPS):
                program.work(0, 9000, "solve")
                program.work(1, 1000, "solve")
                program.mark(1, "enter", "progress")
                program.call(1, "MPI_Ibarrier" if collective else "MPI_Irecv", program.now[1] + 1)
                while program.now[1] < program.now[0]:
                    program.call(1, "MPI_Test", program.now[1] + 1)
                    program.now[1] += 499
                if collective:
                    program.call(0, "MPI_Ibarrier", program.now[0] + 1)
                    program.call(0, "MPI_Wait", program.now[0] + 1)
                    for _ in range(2):
                        program.call(1, "MPI_Test", program.now[1] + 1)
                        program.now[1] += 499
                    program.work(0, 1000, "rest")
                else:
                    program.call(0, "MPI_Send", program.now[0], ("send", 1, 0))
                program.call(1, "MPI_Test", program.now[1] + 2, *[("recv", 0, 0)] * (not collective))
                program.now[1] += goes_on
                program.mark(1, "leave", "progress")
                program.work(0, goes_on + 3, "rest")
            with self.subTest(collective=collective, goes_on=goes_on):
                wanted = ("none", "", "") if goes_on else ("straggler", "0", "solve")
                self.assert_finding(program, *wanted, "write_tau")

    @staticmethod
    def farm(ranks, slow=None, master_work=0):
        program = Program(ranks)
        for _ in range(STEPS):
            for worker in range(1, ranks):
                program.work(worker, 5000 if worker == slow else 3000)
                program.message(worker, 0, 0)
            program.work(0, master_work, "merge")
            for worker in range(1, ranks):
                program.message(0, worker, 0)
        return program

    def test_the_workers_of_an_idle_master_are_not_late(self):
        for ranks in 3, 4, 64:
            self.assert_finding(self.farm(ranks), "none", "", "")

    def test_a_slow_worker_or_master_is(self):
        for slow in 1, 2, 3:
            first = self.assert_finding(self.farm(4, slow), "straggler", str(slow), "work")
            self.assertAlmostEqual(float(first["lost_s"]), 0.012, delta=0.001)
        self.assert_finding(self.farm(4, master_work=2000), "straggler", "0", "merge")

    def test_polling_is_not_transfer(self):
        program = Program(2)
        for _ in range(STEPS):
            program.work(0, 5000)
            program.work(1, 1000)
            while program.now[1] < program.now[0]:
                program.call(1, "MPI_Test", program.now[1] + 100)
            program.message(0, 1, 0)
        self.assertIn("MPI_Test", self.assert_finding(program, "unknown", "", "")["text"])

    def test_a_rank_that_only_ends_late_is_mentioned(self):
        program = self.slow(4, lambda *_: 0)
        program.work(2, 9000)
        results, _ = self.run_of(program)
        self.assertEqual(self.findings(results)[0]["kind"], "none")
        self.assertIn(b"Rank 2 ends last, 0.009 s", self.cat(results, "merged/diagnosis/verdict.txt"))

    def test_every_headline_has_the_cause(self):
        program = self.slow(4, lambda step, *who: 2000 * (who == (1, "pack")))
        results, folder = self.run_of(program)
        text = self.findings(results)[0]["text"]
        self.assertEqual(text, "Rank 1 holds the job up in pack.")
        for path in "efficiency/pop.txt", "trace/profile/time/summary.txt":
            self.assertTrue(self.cat(results, f"{folder}/{path}").decode().startswith(text), path)
        self.assertIn(text, self.cat(results, f"{folder}/report/index.html").decode())

    def test_start_and_end_top_no_list_of_imbalance(self):
        program = self.slow(4, lambda *_: 0)
        program.work(2, 9000, "output")
        results, folder = self.run_of(program)
        uneven = self.cat(results, f"{folder}/trace/profile/time/summary.txt").split(b"Most imbalanced")[1]
        self.assertIn(b"output", uneven)
        self.assertNotIn(b"MPI_Finalize", uneven)

    def test_an_unfinished_run_has_a_straggler_so_far(self):
        program = self.slow(4, lambda step, *who: 2000 * (who == (1, "pack")))
        for rank in range(4):
            program.work(rank, 300 * rank)
        program.write_tau(self.results, unfinished=range(4))
        first = self.findings(self.results)[0]
        self.assertEqual((first["kind"], first["ranks"], first["basis"]), ("straggler", "1", "assumed"))
        self.assertIn("So far", first["text"])

    def test_a_delay_is_followed_through_clocks_that_drift(self):
        """Each rank's clock falls behind its sender's, so that no one shift makes them agree."""
        program = Program(4)
        for _ in range(STEPS):
            for rank in range(4):
                program.work(rank, 3000 if rank == 0 else 1000)
            for rank in range(3):
                program.message(rank, rank + 1, 1)
        for rank, events in program.events.items():
            events[:] = [(time - max(time - START, 0) * rank // 1000, *rest) for time, *rest in events]
        results, folder = self.run_of(program, "write_tau")
        causes = self.part(results, folder, "causes")
        self.assertEqual((causes[0]["worker"], causes[0]["function"]), ("0t0", "work"))
        self.assertAlmostEqual(float(causes[0]["waiting_s"]), 0.036, delta=0.001)


class Tables(CausesCase):
    def test_an_interval_longer_than_memory_holds(self):
        """Ranks 0 and 1 talk all the time, and rank 2 hears from 1 only twice."""
        program, rng = Program(3), random.Random(1)
        for length in 700, 2100:
            for _ in range(length):
                name = f"part{rng.randrange(30)}"
                for rank in range(3):
                    program.work(rank, 10, name)
                program.work(0, 3, "late")
                program.message(0, 1, 0)
                program.work(0, 2, "later")
                program.work(1, 2, "later")
            program.message(1, 2, 0)
        causes = self.part(*self.run_of(program, "write_tau"), "causes")
        self.assertEqual([tuple(row.values())[:5] for row in causes],
                         [("0t0", "late", "0.0168", "0.0084", "0.0084"),
                          ("1t0", "later", "0.0056", "0.0056", "0")])

    def test_a_window_has_only_its_own_costs(self):
        program = Findings.slow(4, lambda step, rank, name: 2000 * (name == "pack" and rank == step // 3))
        results, folder = self.run_of(program)
        for window, worker in ("..18ms", "0t0"), ("19ms..", "1t0"):
            causes = self.part(results, f"{folder}/time={window}", "causes")
            self.assertEqual((causes[0]["worker"], causes[0]["function"]), (worker, "pack"))
            self.assertLess(float(causes[1]["waiting_s"]), 0.001)

    def test_collectives(self):
        program = Program(3)
        program.work(1, 400)
        program.collective("MPI_Barrier", 30)
        program.work(2, 100)
        program.collective("MPI_Allreduce", 20, (0, 2))
        program.collective("MPI_Bcast", 10, root=0)
        found = self.part(*self.run_of(program), "collectives")
        self.assertEqual([[cell for column, cell in row.items() if column != "bytes"] for row in found],
                         [["0", "1", "MPI_Barrier", "0-2", "9000", "1", "0.0004", "3e-05"],
                          ["0", "2", "MPI_Bcast", "0-2", "439000", "0", "0.00012", "1e-05"],
                          ["1", "1", "MPI_Allreduce", "0,2", "439000", "2", "0.0001", "2e-05"]])


class Windows(CausesCase):
    """A long run's windows are walked from a moment shortly before them."""

    def test_windows_add_up_to_the_whole_run(self):
        """Ranks 0 and 1 have several messages on their way for most of the time."""
        program, rng = Program(4), random.Random(1)
        for _ in range(800):
            for rank in range(4):
                program.work(rank, rng.randint(50, 400))
            sent = []
            for _ in range(rng.randint(1, 4)):
                sent.append(program.now[0])
                program.call(0, "MPI_Send", sent[-1] + 1, ("send", 1, 0))
                program.work(0, rng.randint(1, 200))
            for time in sent:
                program.call(1, "MPI_Recv", max(program.now[1], time) + 2, ("recv", 0, 0))
                program.work(1, rng.randint(1, 200))
            rng.choice([world, rooted, grid, halo])(program, rng)
        end = max(program.now.values()) - START
        results, folder = self.run_of(program)
        edges = ["", *(f"{time}us" for time in sorted(rng.sample(range(end), 7))), ""]
        windows = [f"{folder}/time={start}..{stop}" for start, stop in zip(edges, edges[1:])]

        def waits(*folders):
            sums = collections.Counter()
            for row in (row for name in folders for row in self.part(results, name, "waits")):
                sums[row["worker"], row["waited_for"], row["function"]] += round(float(row["seconds"]) * 1e6)
            return sums

        def collectives(*folders):
            return {tuple(row.values()) for name in folders for row in self.part(results, name, "collectives")}

        before_the_whole = self.part(results, windows[3], "causes")
        self.assertEqual(waits(*windows), waits(folder))
        self.assertEqual(collectives(*windows), collectives(folder))
        self.assertEqual(self.part(results, windows[3], "causes"), before_the_whole)
        for window in windows:
            self.assertEqual({row["basis"] for row in self.part(results, window, "pop")}, {"exact"})
