"""clock=sync on programs whose true clocks are known."""

import random

import tau
from efficiency import EfficiencyCase
from programs import Program, need_otf2
from support import recorded

LATENCY = 5


def grid(rng, side, steps=6):
    """Only rows and columns call collectives, each at its own pace."""
    program = Program(side * side)
    for _ in range(steps):
        for groups in ([range(i * side, (i + 1) * side) for i in range(side)],
                       [range(i, side * side, side) for i in range(side)]):
            for rank in range(program.ranks):
                program.work(rank, rng.randrange(100, 50_000))
            for members in groups:
                program.collective("MPI_Allreduce", LATENCY, members)
    return program


class Clocks(EfficiencyCase):
    def shifts(self, program):
        """In µs."""
        program.finish()
        self.last = self.fresh()
        folder = program.write_otf2(self.last)
        return [int(row["shift_ns"]) // 1000 for row in self.table(self.last, f"{folder}/clock=sync/clocks.tsv")]

    def test_collectives_of_two_communicators_are_not_compared(self):
        need_otf2()
        results = recorded("cases", "edges", "otf2-subcomm-sync") / "results"
        clocks = self.table(results, "merged/otf2/traces/clock=sync/clocks.tsv")
        self.assertEqual([row["shift_ns"] for row in clocks], ["0"] * 4)

    def test_skew_is_undone_through_communicators_that_overlap(self):
        for seed in range(8):
            rng = random.Random(seed)
            program = grid(rng, rng.randrange(2, 6))
            most = rng.choice([0, 1000, 10**6])
            program.skew = [rng.randint(-most, most) for _ in range(program.ranks)]
            self.assertEqual(self.shifts(program), [program.skew[0] - skew for skew in program.skew], seed)

    def test_right_clocks_stay_though_one_rank_always_leaves_later(self):
        program = Program(3)
        for _ in range(5):
            start = max(program.now[rank] for rank in range(3))
            for rank in range(3):
                program.call(rank, "MPI_Allreduce", start + 3000 + 2000 * rank, ("collective", (0, 1, 2), None))
        self.assertEqual(self.shifts(program), [0, 0, 0])

    def test_a_skew_that_hides_in_long_waits_is_found(self):
        program = Program(2)
        for _ in range(5):
            program.work(0, 200_000)
            program.collective("MPI_Barrier", LATENCY)
        program.skew = [0, 50_000]
        self.assertEqual(self.shifts(program), [0, -50_000])

    def test_marks_that_the_collectives_contradict_are_corrected(self):
        for late, skew, shift in (2000, 0, 0), (2000, 10**6, -10**6), (50, 0, -50):
            program = Program(2)
            program.events[1][-1] = (program.now[1] + late, "sync")
            for step in range(6):
                program.work(1, 3000)
                program.work(0, 1000 + 4000 * (step % 2))
                program.collective("MPI_Barrier", LATENCY)
            program.skew = [0, skew]
            program.finish()
            results = self.fresh()
            clocks = self.table(results, f"{program.write_tau(results)}/clock=sync/clocks.tsv")
            self.assertEqual([int(row["shift_ns"]) for row in clocks], [0, shift * 1000])

    def test_ranks_that_agree_move_together_for_a_message(self):
        program = Program(4)
        for members in (0, 1), (2, 3):
            program.collective("MPI_Barrier", LATENCY, members)
        program.message(1, 2, 1)
        program.skew = [0, 0, -70_000, -70_000]
        self.assertEqual([round(shift, -1) for shift in self.shifts(program)], [0, 0, 70_000, 70_000])

    def test_the_diagnosis_aligns_clocks_by_itself_and_released_files_do_not(self):
        for seed in range(4):
            rng = random.Random(seed)
            program, slow = Program(6), rng.randrange(6)
            for _ in range(6):
                for rank in range(6):
                    program.work(rank, rng.randrange(5000, 5100) * (3 if rank == slow else 1), "solve")
                program.collective("MPI_Allreduce", LATENCY)
            program.skew = [0, *(rng.randint(-10**6, 10**6) for _ in range(5))]
            self.shifts(program)
            first = self.table(self.last, "merged/diagnosis/findings.tsv")[0]
            self.assertEqual([first[column] for column in ("kind", "ranks", "function", "basis")],
                             ["straggler", str(slow), "solve", "assumed"], seed)
            self.assertAlmostEqual(float(first["lost_s"]), 0.06, delta=0.003)
            events = self.table(self.last, "merged/otf2/traces/trace/events.tsv")
            starts = {int(row["rank"]): int(row["time_ns"]) // 1000 for row in reversed(events)}
            self.assertEqual([starts[rank] - starts[0] for rank in range(6)], program.skew)

    def test_no_message_is_early_where_each_rank_has_more_peers_than_bounds_are_kept(self):
        rng, ranks = random.Random(1), 70
        skews = [rng.randrange(10**6) for _ in range(ranks)]
        delays = {(a, b): rng.randrange(2, 500) for a in range(ranks) for b in range(ranks) if a != b}
        for rank, skew in enumerate(skews):
            now, peers = tau.EPOCH + skew, [peer for peer in range(ranks) if peer != rank]
            peers.sort(key=lambda peer, rank=rank: delays[peer, rank])
            tau.write_rank(self.results, rank,
                           [(tau.SEND, tau.message(peer, 0, 8), now) for peer in peers]
                           + [(tau.RECV, tau.message(peer, 0, 8), now + delays[peer, rank]) for peer in peers])
        clocks = self.table(self.results, "merged/tau/clock=sync/clocks.tsv")
        errors = [skew + int(row["shift_ns"]) // 1000 for skew, row in zip(skews, clocks)]
        self.assertGreater(min(delay + errors[b] - errors[a] for (a, b), delay in delays.items()), 0)
