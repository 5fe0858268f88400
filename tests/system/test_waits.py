"""Waits that no pair of blocking calls shows, on programs whose waits are known on paper."""

import collections
import random

from efficiency import EfficiencyCase
from programs import START, Program

WORLD = (0, 1, 2)


class WaitsCase(EfficiencyCase):
    def analyse(self, program, writer="write_tau"):
        program.finish()
        results = self.fresh()
        return self.read(results, getattr(program, writer)(results))

    @staticmethod
    def begun(*lengths):
        program = Program(len(lengths))
        for rank, length in enumerate(lengths):
            program.work(rank, length)
        return program

    def assert_waits(self, found, wanted, path=None, basis="assumed"):
        """`wanted` has microseconds by (rank, the rank waited for, function)."""
        waits = collections.Counter()
        for row in found.waits:
            key = int(row["worker"][:-2]), int(row["waited_for"][:-2]), row["function"].rstrip("()")
            waits[key] += round(float(row["seconds"]) * 1e6)
        self.assertEqual(waits, wanted)
        self.assertEqual(found.basis["critical_path_s"], basis)
        if path is not None:
            self.assertAlmostEqual(found.value["critical_path_s"], path / 1e6)


class LateReceivers(WaitsCase):
    def test_a_send_waits_for_the_post(self):
        for writer in "write_tau", "write_otf2":
            program = self.begun(1000, 9000)
            for rank in range(2):
                program.call(rank, "MPI_Irecv", program.now[rank] + 2)
                program.call(rank, "MPI_Send", START + 9050, ("send", 1 - rank, 0))
                program.call(rank, "MPI_Wait", START + 9060, ("recv", 1 - rank, 0))
            self.assert_waits(self.analyse(program, writer), {(0, 1, "MPI_Send"): 7998})

    def test_a_send_waits_for_a_receiver_that_makes_no_progress(self):
        program = self.begun(1000, 10)
        program.call(1, "MPI_Irecv", START + 12)
        program.work(1, 8988)
        program.call(0, "MPI_Send", START + 9050, ("send", 1, 0))
        program.call(1, "MPI_Wait", START + 9050, ("recv", 0, 0))
        self.assert_waits(self.analyse(program), {(0, 1, "MPI_Send"): 8000})

    def test_clocks_that_are_a_little_apart_lose_no_wait(self):
        program = self.begun(1000, 9000)
        program.call(0, "MPI_Send", START + 9050, ("send", 1, 0))
        program.call(1, "MPI_Recv", START + 9050, ("recv", 0, 0))
        program.skew[1] = 200
        self.assert_waits(self.analyse(program), {(0, 1, "MPI_Send"): 8050})

    def test_a_long_transfer_is_no_wait(self):
        program = self.begun(1000, 1000)
        for rank, end in enumerate((9000, 8000)):
            program.call(rank, "MPI_Irecv", START + 1000)
            program.call(rank, "MPI_Send", START + end, ("send", 1 - rank, 0))
            program.call(rank, "MPI_Wait", START + 9001, ("recv", 1 - rank, 0))
        self.assert_waits(self.analyse(program), {})

    def test_the_wait_for_an_isend_whichever_rank_is_walked_first(self):
        for sender in range(2):
            program, receiver = Program(2), 1 - sender
            for _ in range(150):
                program.call(sender, "MPI_Isend", program.now[sender] + 1, ("send", receiver, 0))
                program.work(receiver, 501)
                end = program.now[receiver] + 20
                program.call(sender, "MPI_Wait", end)
                program.call(receiver, "MPI_Irecv", program.now[receiver] + 1)
                program.call(receiver, "MPI_Wait", end, ("recv", sender, 0))
            found = self.analyse(program)
            self.assertEqual({row["kind"] for row in found.waits}, {"late receiver"})
            self.assertAlmostEqual(float(found.waits[0]["seconds"]), 0.075, delta=0.0002)

    def test_requests_say_which_send_a_wait_is_for(self):
        program = self.begun(1000, 5000, 3000)
        program.call(0, "MPI_Isend", START + 1000, ("isend", 2, 0, 0, 7))
        program.call(0, "MPI_Wait", START + 1001, ("sent", 7))
        program.now[0] += 9
        program.call(0, "MPI_Isend", START + 1010, ("isend", 1, 0, 0, 8))
        program.call(0, "MPI_Wait", START + 5010, ("sent", 8))
        for rank in 1, 2:
            program.call(rank, "MPI_Recv", program.now[rank] + 10, ("recv", 0, 0))
        self.assert_waits(self.analyse(program, "write_otf2"), {(0, 1, "MPI_Wait"): 3990})


class Collectives(WaitsCase):
    def test_non_blocking_ones_wait_in_the_call_that_completes_them(self):
        for writer, recorded in ("write_tau", False), ("write_otf2", False), ("write_otf2", True):
            program = self.begun(1000, 2000, 9000)
            for rank in WORLD:
                program.call(rank, "MPI_Iallreduce", program.now[rank], *[("join", 5)] * recorded)
                program.work(rank, 500)
                program.call(rank, "MPI_Wait", START + 9510, *[("joined", 0, 5)] * recorded)
            program.work(0, 4000)
            self.assert_waits(self.analyse(program, writer),
                              {(0, 2, "MPI_Wait"): 7500, (1, 2, "MPI_Wait"): 6500}, 13000,
                              "exact" if recorded else "assumed")

    def test_a_wait_for_messages_does_not_complete_one(self):
        program = self.begun(1000, 2000, 9000)
        for rank in WORLD:
            program.call(rank, "MPI_Iallreduce", program.now[rank])
        program.message(1, 0, 0, blocking=False)
        for rank in WORLD:
            program.call(rank, "MPI_Waitall", START + 9010)
        self.assert_waits(self.analyse(program), {(0, 1, "MPI_Wait"): 999,
                                                  (0, 2, "MPI_Waitall"): 7000,
                                                  (1, 2, "MPI_Waitall"): 7000})

    def test_one_that_overlaps_an_exchange_keeps_its_cause(self):
        program = Program(4)
        for _ in range(6):
            for rank in range(4):
                program.work(rank, 9000 if rank == 2 else 1000, "solve")
                program.call(rank, "MPI_Iallreduce", program.now[rank] + 1)
            end = program.now[2] + 500
            for rank in range(4):
                program.call(rank, "MPI_Irecv", program.now[rank] + 1)
                program.call(rank, "MPI_Isend", program.now[rank] + 1, ("send", rank ^ 1, 0))
            for rank, sent in enumerate([program.now[rank ^ 1] for rank in range(4)]):
                program.call(rank, "MPI_Waitall", max(sent, program.now[rank]),
                             ("recv", rank ^ 1, 0))
                program.call(rank, "MPI_Wait", end)
        program.finish()
        run = program.write_tau(self.results)
        first = self.table(self.results, f"{run}/efficiency/causes.tsv")[0]
        self.assertEqual((first["worker"], first["function"]), ("2t0", "solve"))
        self.assertAlmostEqual(float(first["waiting_s"]), 6 * 3 * 0.008, delta=0.002)

    def test_calls_that_are_collective_besides(self):
        for name in ("MPI_Comm_split", "MPI_Cart_create", "MPI_Win_allocate", "MPI_Win_fence",
                     "MPI_File_write_at_all", "shmem_barrier_all", "shmem_int_sum_to_all"):
            program = self.begun(1000, 9000)
            program.collective(name, 10)
            program.work(0, 2000)
            with self.subTest(name):
                self.assert_waits(self.analyse(program), {(0, 1, name): 8000}, 11000)

    def test_sub_communicators_that_the_trace_does_not_name(self):
        for seed in range(8):
            rng, program = random.Random(seed), Program(6)
            for _ in range(30):
                members = rng.sample(range(6), rng.choice((2, 3, 6)))
                for rank in members:
                    program.work(rank, rng.randint(1000, 90_000))
                program.collective(rng.choice(("MPI_Barrier", "MPI_Allreduce")), 5, members)
            wanted = sum(program.waits.values()) / 1e6
            found = self.analyse(program)
            with self.subTest(seed=seed):
                self.assertEqual(found.basis["critical_path_s"], "assumed")
                self.assertAlmostEqual(sum(float(row["seconds"]) for row in found.waits), wanted,
                                       delta=wanted / 100)


class Polling(WaitsCase):
    def poll(self, program, name, gap):
        while program.now[0] < program.now[1]:
            program.call(0, name, program.now[0] + 95)
            program.now[0] += gap

    def test_a_loop_that_only_polls_waits(self):
        for name, last in ("MPI_Test", "MPI_Test"), ("MPI_Iprobe", "MPI_Recv"):
            for gap, waits in (5, {(0, 1, name): 7995}), (105, {}):
                program = self.begun(1000, 9000)
                self.poll(program, name, gap)
                program.call(1, "MPI_Send", START + 9000, ("send", 0, 0))
                program.call(0, last, START + 9010, ("recv", 1, 0))
                with self.subTest(name=name, gap=gap):
                    self.assert_waits(self.analyse(program), waits)

    def test_polling_for_a_collective(self):
        program = self.begun(1000, 9000)
        for rank in range(2):
            program.call(rank, "MPI_Ibarrier", program.now[rank])
        self.poll(program, "MPI_Test", 5)
        program.call(1, "MPI_Wait", START + 9010)
        found = self.analyse(program)
        self.assertAlmostEqual(float(found.waits[0]["seconds"]), 0.008, delta=0.0002)


class OneSided(WaitsCase):
    def test_epochs(self):
        for writer, recorded in ("write_tau", False), ("write_otf2", True):
            program = self.begun(3000, 1000, 100)
            program.communicators += [(0,), (1,)]
            program.call(0, "MPI_Win_post", START + 3001, *[("partners", 2)] * recorded)
            program.call(1, "MPI_Win_start", START + 3005, *[("partners", 1)] * recorded)
            program.work(1, 4000)
            program.call(1, "MPI_Put", START + 7005)
            program.call(1, "MPI_Win_complete", START + 7006, *[("partners", 1)] * recorded)
            program.call(0, "MPI_Win_wait", START + 7010, *[("partners", 2)] * recorded)
            self.assert_waits(self.analyse(program, writer),
                              {(1, 0, "MPI_Win_start"): 2000, (0, 1, "MPI_Win_wait"): 4004}, 7000)


class MissingRecords(WaitsCase):
    def test_an_odd_message_costs_only_its_own_edge(self):
        for odd in ("send", 1, 0), ("recv", 0, 0):
            program = Program(2)
            for step in range(20):
                if step == 5:
                    rank = int(odd[0] == "recv")
                    program.call(rank, "MPI_" + odd[0].title(), program.now[rank] + 200 * rank, odd)
                    program.call(1 - rank, "MPI_Comm_rank", program.now[rank])
                program.work(0, 1000)
                program.message(0, 1, 0)
            found = self.analyse(program)
            with self.subTest(odd):
                self.assert_waits(found, {(1, 0, "MPI_Recv"): 20_000}, 20_000)
                if odd[0] == "recv":
                    self.assertIn("leaves 0.5% of the ranks' time in doubt", found.words)

    def test_receives_whose_end_has_no_record(self):
        program = self.begun(1000, 5000, 3000)
        for request in 1, 2:
            program.call(0, "MPI_Irecv", START + 1000, ("post", request))
            program.call(request, "MPI_Send", program.now[request] + 1, ("send", 0, 0))
        program.call(0, "MPI_Waitall", START + 5010)
        program.work(0, 2000)
        self.assert_waits(self.analyse(program, "write_otf2"), {(0, 1, "MPI_Waitall"): 4000}, 7000)

    def test_a_short_wait_does_not_take_a_send_that_is_still_blocked(self):
        program = self.begun(10, 20, 100)
        for rank in 0, 1:
            program.call(rank, "MPI_Send", program.now[rank] + 1, ("send", 2, 0))
        program.call(0, "MPI_Send", START + 5010, ("send", 2, 0))
        for name in ("MPI_Irecv", "MPI_Wait") * 2:
            program.call(2, name, program.now[2] + 1)
        program.work(2, 4896)
        program.call(2, "MPI_Irecv", START + 5001)
        program.call(2, "MPI_Wait", START + 5010)
        self.assert_waits(self.analyse(program, "write_otf2"), {(0, 2, "MPI_Send"): 4989})

    def test_persistent_sends_without_records(self):
        program = self.begun(1000, 9000)
        for rank in range(2):
            program.call(rank, "MPI_Startall", program.now[rank] + 1)
            program.call(rank, "MPI_Waitall", START + 9010, ("recv", 1 - rank, 0))
        self.assert_waits(self.analyse(program), {(0, 1, "MPI_Waitall"): 7999})

    def test_exchanges_without_records(self):
        program = self.begun(1000, 5000, 9000, 2000)
        for rank, end in enumerate((5010, 5010, 9010, 9010)):
            program.call(rank, "MPI_Sendrecv", START + end)
        self.assert_waits(self.analyse(program, "write_otf2"),
                          {(0, 1, "MPI_Sendrecv"): 4000, (3, 2, "MPI_Sendrecv"): 7000})

    def test_receives_that_complete_in_any_order(self):
        for seed in range(6):
            rng, program = random.Random(seed), Program(2)
            order = rng.sample(range(1, 9), 8)
            program.call(1, "MPI_Irecv", START, *[("post", request) for request in range(1, 9)])
            for _ in order:
                program.work(0, 100)
                program.call(0, "MPI_Send", program.now[0], ("send", 1, 0))
            path = 0
            for request in order:
                program.call(1, "MPI_Wait", max(program.now[1], START + 100 * request),
                             ("irecv", 0, 0, 0, request))
                program.work(1, 30)
                path = max(path, 100 * request) + 30
            found = self.analyse(program, "write_otf2")
            self.assertEqual(found.basis["critical_path_s"], "exact")
            self.assertAlmostEqual(found.value["critical_path_s"], path / 1e6)


class Tasks(WaitsCase):
    def test_the_path_goes_through_a_task_on_another_thread(self):
        program, worker = Program(1), (0, 1)
        for thread in 0, worker:
            program.mark(thread, "enter", "!$omp parallel")
        program.work(0, 1000)
        program.mark(0, "create", 1)
        program.call(0, "!$omp taskwait", START + 6000)
        program.work(0, 500)
        program.call(0, "!$omp implicit barrier", START + 6500)
        program.mark(worker, "enter", "!$omp implicit barrier")
        program.now[worker] += 1001
        program.mark(worker, "switch", 1)
        program.work(worker, 4998, "!$omp task")
        program.mark(worker, "complete", 1)
        program.mark(worker, "switch", 0)
        program.now[worker] = START + 6500
        program.mark(worker, "leave", "!$omp implicit barrier")
        for thread in 0, worker:
            program.mark(thread, "leave", "!$omp parallel")
        found = self.analyse(program, "write_otf2")
        self.assertAlmostEqual(found.value["critical_path_s"], 0.006498)
        self.assertEqual(found.route(), ["0t0", "0t1", "0t0"])
        self.assertEqual(list(found.waits[0].values())[:6],
                         ["0t0", "0t1", "OpenMP tasks", "!$omp taskwait", "1", "0.004999"])


class Nonsense(WaitsCase):
    NAMES = ("Send Ssend Isend Issend Recv Irecv Sendrecv Startall Wait Waitall Test Probe Barrier "
             "Bcast Reduce Scan Iallreduce Comm_split Win_fence Win_post Win_start Win_complete "
             "Win_wait Win_lock").split()

    def record(self, rng, ranks, has_requests):
        peer, request = rng.randrange(ranks), rng.randrange(4)
        choices = [("send", peer, 0), ("recv", peer, 0)]
        if has_requests:
            choices += [("isend", peer, 0, 0, request), ("irecv", peer, 0, 0, request),
                        ("joined", 0, request), ("partners", 0),
                        ("collective", tuple(range(ranks)), rng.choice((None, peer)))]
            choices += [(verb, request) for verb in ("post", "sent", "cancel", "join", "flush",
                                                     "create", "switch", "complete")]
        return rng.choice(choices)

    def test_calls_and_records_at_random_end_in_a_bounded_result(self):
        for seed in range(30):
            rng = random.Random(seed)
            program, otf2 = Program(rng.randint(2, 4)), seed % 2
            names = rng.sample(self.NAMES, rng.randint(2, 12))
            for _ in range(rng.randint(5, 300)):
                rank = rng.randrange(program.ranks)
                program.work(rank, rng.randrange(2000))
                records = [self.record(rng, program.ranks, otf2) for _ in range(rng.randrange(3))]
                program.call(rank, f"MPI_{rng.choice(names)}",
                             program.now[rank] + rng.randrange(3000), *records)
            with self.subTest(seed=seed):
                found = self.analyse(program, "write_otf2" if otf2 else "write_tau")
                self.assertNotEqual(found.basis["critical_path_s"], "exact")
                for worker in found.workers:
                    waited = sum(float(row["seconds"]) for row in found.waits
                                 if row["worker"] == worker["worker"])
                    self.assertLessEqual(waited, 1.12 * float(worker["mpi_s"]))  # polls have gaps
