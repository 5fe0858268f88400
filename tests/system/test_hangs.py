"""Traces of jobs that stopped: stacks.txt, and whom the diagnosis names."""

import random

import tau
from efficiency import EfficiencyCase
from programs import START, Program
from support import SAMPLE, recorded

STACKS = "trace/overview/stacks.txt"


def ring(program, until=None):
    """Each rank sends to the next and receives from the last. Ranks in `until` do neither."""
    ranks = [rank for rank in range(program.ranks) if rank not in (until or ())]
    for rank in ranks:
        program.mark(rank, "enter", "halo")
        program.call(rank, "MPI_Isend", program.now[rank] + 1, ("send", (rank + 1) % program.ranks, 0))
    end = max(program.now[rank] for rank in ranks) + 5
    blocked = [rank for rank in ranks if (rank - 1) % program.ranks not in ranks]
    for rank in ranks:
        if rank in blocked:
            program.mark(rank, "enter", "MPI_Recv")
        else:
            program.call(rank, "MPI_Recv", end, ("recv", (rank - 1) % program.ranks, 0))
            program.mark(rank, "leave", "halo")
    return [rank for rank in ranks if rank not in blocked]


def healthy(ranks, steps=3, rng=None):
    program, rng = Program(ranks), rng or random.Random(0)
    for _ in range(steps):
        for rank in range(ranks):
            program.work(rank, rng.randrange(1000, 1020))
        ring(program)
        program.collective("MPI_Allreduce", 5)
    return program


def stop(program, ranks, *calls):
    for rank in ranks:
        for name in calls:
            program.mark(rank, "enter", name)


class HangCase(EfficiencyCase):
    def write(self, program, writer="write_tau"):
        self.last = self.fresh()
        if writer == "write_tau":
            return program.write_tau(self.last, unfinished=range(program.ranks))
        return program.write_otf2(self.last)

    def first(self, results=None):
        row = self.table(results or self.last, "merged/diagnosis/findings.tsv")[0]
        return row["kind"], row["ranks"], row["function"]

    def check(self, program, *finding):
        for writer in "write_tau", "write_otf2":
            self.write(program, writer)
            self.assertEqual(self.first(), finding, writer)

    def why(self, results=None):
        return self.rankfs("why", results or self.last).stdout.decode()


class Recorded(HangCase):
    def test_a_cycle_of_receives(self):
        results = recorded("cases", "causes", "mpi-deadlock") / "results"
        self.assertEqual(self.first(results), ("hang", "1-3", "migrate"))
        self.assertIn("stopped here, or is still running", self.why(results))
        outer = "    .TAU application\n    taupreload_main\n"
        self.assertEqual(self.cat(results, f"merged/tau/{STACKS}").decode(),
                         f"Rank 0: the trace ends here\n{outer}    converged\n    MPI_Allreduce()\n"
                         f"    MPI Collective Sync\n\nRanks 1-3: the trace ends here\n{outer}"
                         "    migrate\n    MPI_Recv()\n")

    def test_traces_that_end_at_their_last_flush_show_no_hang(self):
        results = recorded("corpus", "tau", "killed") / "results"
        kinds = {row["kind"] for row in self.table(results, "merged/diagnosis/findings.tsv")}
        self.assertFalse(kinds & {"hang", "mismatch"})
        self.assertIn(b"later events are missing", self.cat(results, f"merged/tau/{STACKS}"))


class Stacks(HangCase):
    def test_a_finished_run_has_no_open_call(self):
        self.assertEqual(self.cat(SAMPLE, f"merged/tau/{STACKS}"),
                         b"Ranks 0-3: the trace is complete; no call is open\n")

    def test_a_window_ends_where_the_events_say(self):
        rng = random.Random(3)
        program = healthy(3, 150, rng)
        program.finish()
        folder = self.write(program)
        for _ in range(8):
            end, rank = rng.randrange(START, program.now[0]), rng.randrange(3)
            stack = []
            for time, verb, *rest in program.events[rank]:
                if time < end and verb in ("enter", "leave"):
                    stack = stack + rest if verb == "enter" else stack[:-1]
            lines = self.cat(self.last, f"{folder}/ranks={rank}/time=..{end - START + 9}us/{STACKS}").decode()
            self.assertEqual(lines.replace("()", "").splitlines(),
                             [f"Rank {rank}: at the end of the window", *(f"    {name}" for name in stack)])

    def test_further_threads_are_listed_apart_and_names_stay_text(self):
        for rank in 0, 1:
            for thread in range(4):
                tau.write_rank(self.results, rank, [(1, 1, tau.EPOCH)][:thread % 3], ["a\033b"], thread=thread)
        self.assertEqual(self.cat(self.results, f"merged/tau/{STACKS}").decode(),
                         "Ranks 0-1: the trace is complete; no call is open\n\n"
                         "Ranks 0-1, threads 1-2: the trace ends here\n    a\\x1Bb\n")


class Culprits(HangCase):
    def test_a_stuck_rank_is_named_and_not_those_that_pass_the_wait_on(self):
        for seed in range(6):
            rng = random.Random(seed)
            program = healthy(rng.choice([2, 3, 8, 40]), rng=rng)
            program.skew = [rng.randrange(10**6) for _ in range(program.ranks)]
            stuck = rng.randrange(program.ranks)
            stop(program, [stuck], "read_input")
            stop(program, ring(program, [stuck]), "MPI_Allreduce")
            self.check(program, "hang", str(stuck), "read_input")

    def test_two_sends_to_each_other_leave_out_their_neighbours(self):
        program = healthy(8)
        stop(program, [2, 5], "swap", "MPI_Send")
        for rank, peer in (2, 5), (5, 2):
            program.events[rank].append((program.now[rank], "send", peer, 1))
        stop(program, ring(program, [2, 5]), "MPI_Allreduce")
        self.check(program, "hang", "2,5", "swap")

    def test_a_skipped_send_is_a_cycle_of_two(self):
        program = healthy(6)
        stop(program, [3, *ring(program, [3])], "MPI_Allreduce")
        self.check(program, "hang", "3-4", "")

    def test_another_collective_than_the_others(self):
        for odd, calls, kind in (("MPI_Barrier", "MPI_Allreduce", "mismatch"),
                                 ("MPI_Barrier", "MPI_Finalize", "mismatch"),
                                 ("MPI_Finalize", "MPI_Allreduce", "hang")):
            program = healthy(4)
            stop(program, [1], "save", odd)
            stop(program, [0, 2, 3], calls)
            self.check(program, kind, "1", "save")
            self.assertEqual(self.table(self.last, "merged/diagnosis/findings.tsv")[0]["collective"], "4")

    def test_a_barrier_that_gets_through_taus_own(self):
        program = healthy(4)
        program.mark(2, "enter", "save")
        program.call(2, "MPI_Barrier", program.now[2] + 5, ("collective", (0, 1, 2, 3), None))
        program.mark(2, "leave", "save")
        stop(program, range(4), "norm", "MPI_Allreduce")
        self.check(program, "mismatch", "2", "save")

    def test_a_tie_names_nobody(self):
        program = healthy(4)
        stop(program, [0, 1], "MPI_Barrier")
        stop(program, [2, 3], "MPI_Allreduce")
        self.check(program, "mismatch", "", "")

    def test_a_rank_without_a_trace(self):
        for absent, finding in ([3], ("hang", "3", "")), ([1, 3], ("unknown", "", "")):
            program = healthy(4)
            stop(program, range(4), "MPI_Allreduce")
            for rank in absent:
                del program.events[rank]
            self.write(program)
            self.assertEqual(self.first(), finding)

    def test_waits_are_followed_through_communicators(self):
        program, rng = Program(4), random.Random(0)
        for _ in range(4):
            for groups in ((0, 1), (2, 3)), ((0, 2), (1, 3)):
                for members in groups:
                    for rank in members:
                        program.work(rank, rng.randrange(1000, 2000))
                    program.collective("MPI_Allreduce", 5, members)
        program.collective("MPI_Allreduce", 5, (0, 1))
        stop(program, [0, 1, 2], "MPI_Allreduce")
        stop(program, [3], "solve")
        self.check(program, "hang", "3", "solve")

    def test_a_rank_that_polls_is_a_victim(self):
        program = healthy(4)
        for _ in range(200):
            program.call(1, "MPI_Test", program.now[1] + 3)
        stop(program, [0], "solve")
        stop(program, [2, 3], "MPI_Allreduce")
        self.check(program, "hang", "0", "solve")

    def test_a_master_that_waits_for_busy_workers_is_no_hang(self):
        program = healthy(5)
        stop(program, [0], "MPI_Recv")
        stop(program, range(1, 5), "task")
        self.write(program)
        self.assertEqual(self.first()[0], "none")

    def test_traces_of_different_moments_give_the_straggler_so_far(self):
        for seed in range(6):
            rng = random.Random(seed)
            program, ends = Program(4), rng.sample(range(4, 12, 2), 4)
            cuts = {}
            for step in range(12):
                for rank in range(4):
                    program.work(rank, 3000 if rank == 2 else 1000, "solve")
                    if step == ends[rank]:
                        cuts[rank] = len(program.events[rank]) + rng.choice([-1, 1])
                program.collective("MPI_Allreduce", 5)
            for rank, cut in cuts.items():
                del program.events[rank][cut:]
            self.write(program)
            self.assertEqual(self.first(), ("straggler", "2", "solve"), seed)
            self.assertIn("so far", self.why().lower())

    def test_a_missing_trace_does_not_explain_what_the_others_show(self):
        for odd, calls, kind in ("MPI_Barrier", "MPI_Allreduce", "mismatch"), ("MPI_Finalize", "MPI_Allreduce", "hang"):
            program = healthy(5)
            stop(program, [1], "save", odd)
            stop(program, [0, 2, 4], calls)
            del program.events[3]
            self.write(program)
            self.assertEqual(self.first(), (kind, "1", "save"))

    def test_slowness_in_the_moment_before_a_long_hang_is_left_out(self):
        program = Program(3)
        program.work(0, 3000)
        program.collective("MPI_Allreduce", 2000)
        stop(program, [0, 2], "MPI_Allreduce")
        for rank in range(3):
            program.now[rank] += 3_000_000
            program.mark(rank, "leave", "main")
        self.write(program, "write_otf2")
        self.assertEqual([row["kind"] for row in self.table(self.last, "merged/diagnosis/findings.tsv")], ["hang"])


class CutFiles(HangCase):
    """A file that is cut between two records looks like one that was written on request."""

    @staticmethod
    def steps(exchange):
        """Also returns, by step and rank, how many events there are when the exchange begins."""
        program, begins = Program(4), []
        for _ in range(10):
            for rank in range(4):
                program.work(rank, 3000 if rank == 2 else 1000, "solve")
            begins.append([len(program.events[rank]) for rank in range(4)])
            exchange(program)
        return program, begins

    def assert_no_hang(self, program, ends):
        for rank, end in enumerate(ends):
            del program.events[rank][end:]
        self.write(program)
        self.assertEqual(self.first(), ("straggler", "2", "solve"), ends)

    def test_calls_that_were_about_to_return(self):
        def swap(program):
            program.sendrecv(0, 1, 5)
            program.sendrecv(2, 3, 5)
        for records in 1, 2, 3:
            program, begins = self.steps(swap)
            self.assert_no_hang(program, [begin + records for begin in begins[6]])

    def test_ranks_in_different_rounds_of_unnamed_groups(self):
        def grid(program):
            for members in (0, 1), (2, 3), (0, 2), (1, 3):
                program.collective("MPI_Allreduce", 5, members)
        for seed in range(4):
            program, begins = self.steps(grid)
            rounds = random.Random(seed).sample([3, 5, 7, 9], 4)
            self.assert_no_hang(program, [begins[at][rank] + (at != 3) for rank, at in enumerate(rounds)])

    def test_several_ranks_in_the_midst_of_their_usual_work(self):
        program, begins = self.steps(lambda program: program.collective("MPI_Allreduce", 5))
        self.assert_no_hang(program, [begin + records for begin, records in zip(begins[6], (1, 0, -1, 1))])


class Signals(HangCase):
    """As TAU writes them: it records the signal, and then leaves every call."""

    TIMERS, SIGNALS = ["solve", "MPI_Barrier()"], ["TAU_SIGNAL (Terminated)", "TAU_SIGNAL (Segmentation fault)"]

    def write_job(self, waited, signal=3):
        self.last = self.fresh()
        for rank in range(3):
            now, call = tau.EPOCH + 1000, 1 if rank == 1 else 2
            end = now + waited
            own = signal if rank == 1 else 3
            signals = [(event, value, end) for event in (5, own) for value in (0, 1, 0)]
            tau.write_rank(self.last, rank, [(2, 1, tau.EPOCH), (2, -1, now), (call, 1, now), *signals, (call, -1, end)],
                           self.TIMERS, [*self.SIGNALS, "TAU_SIGNAL (Terminated) : a call path"])

    def test_a_long_wait_is_a_hang_and_a_usual_one_is_not(self):
        self.write_job(5_000_000)
        self.assertEqual(self.first(), ("hang", "1", "solve"))
        self.assertIn("ended after 5 s of waiting", self.why())
        self.assertIn(b"Rank 1: ended by TAU_SIGNAL (Terminated)\n    solve\n", self.cat(self.last, f"merged/tau/{STACKS}"))
        self.write_job(1500)
        self.assertNotEqual(self.first()[0], "hang")

    def test_the_efficiency_ends_where_the_program_did(self):
        self.write_job(5_000_000)
        runtime = self.table(self.last, "merged/tau/efficiency/pop.tsv")[0]
        self.assertEqual((runtime["metric"], runtime["value"], runtime["basis"]), ("runtime_s", "0.001", "assumed"))
        self.assertIn(b"Rank 1 has not returned from solve",
                      self.cat(self.last, "merged/tau/efficiency/pop.txt").splitlines()[-1])

    def test_a_fault_is_a_crash(self):
        self.write_job(1500, signal=4)
        self.assertEqual(self.first(), ("crash", "1", "solve"))

    def test_eztrace_closes_only_its_outermost_call(self):
        program = healthy(3)
        stop(program, [0, 2], "MPI_Allreduce")
        for rank in range(3):
            program.now[rank] += 3_000_000
            program.mark(rank, "leave", "main")
        folder = self.write(program, "write_otf2")
        self.assertEqual(self.first(), ("hang", "1", ""))
        self.assertIn(b"Ranks 0,2: the trace was closed here\n    main\n    MPI_Allreduce\n",
                      self.cat(self.last, f"{folder}/{STACKS}"))
