"""Seeded NCCL jobs with planted faults: the right ranks are named, or none, and never a wrong one.

RANKFS_SEEDS=N tries N jobs of each kind, and prints how many were answered.
"""

import os
import random
import shutil

from flight import verdict
from nccl_job import TIMEOUT_MS, Job
from support import Case

SEEDS = int(os.environ.get("RANKFS_SEEDS", "12"))
TIMED_OUT_NS = (TIMEOUT_MS + 500) * 10**6
LAYOUTS = [(2, 2, 2), (2, 1, 4), (4, 1, 3), (1, 3, 3), (3, 2, 1), (3, 2, 3), (1, 1, 5)]


def somewhere(job, rank):
    """An operation after the first step, and before the last barrier."""
    length = len(job.ranks[rank].program)
    return job.rng.randrange(length // 3, length - 1)


def stop_cpus(job, count):
    culprits = job.rng.sample(range(len(job.ranks)), count)
    for rank in culprits:
        job.ranks[rank].cpu_stop = somewhere(job, rank)
    return set(culprits)


class Simulated(Case):
    def jobs(self, layouts=LAYOUTS):
        for seed in range(SEEDS):
            rng = random.Random(f"{self._testMethodName} {seed}")
            self.seed = seed
            shutil.rmtree(self.results)
            self.results.mkdir()
            yield Job(rng, *rng.choice(layouts))

    def judge(self, job, kind, culprits, without=()):
        """Runs the job until it stands still, and says whether culprits were named."""
        job.run()
        waited = job.rng.choice([TIMED_OUT_NS, 100 * TIMED_OUT_NS])  # or the files were copied later
        for rank in set(range(len(job.ranks))) - set(without):
            job.write(self.results, rank, waited)
        summary = self.cat(self.results, "merged/flight/summary.txt").decode()
        found, named = verdict(summary)
        self.assertIn(found, (kind, "unknown"), f"seed {self.seed}, {culprits}:\n{summary}")
        self.assertLessEqual(named, culprits, f"seed {self.seed}, {culprits}:\n{summary}")
        return bool(named)

    def require(self, answers, share):
        if "RANKFS_SEEDS" in os.environ:
            print(f"\n{self._testMethodName}: named in {sum(answers)} of {len(answers)}", end=" ")
        self.assertGreaterEqual(sum(answers), share * len(answers))

    def test_a_rank_stops_calling(self):
        self.require([self.judge(job, "hang", stop_cpus(job, 1)) for job in self.jobs()], 0.75)

    def test_two_ranks_stop_calling(self):
        self.require([self.judge(job, "hang", stop_cpus(job, 2)) for job in self.jobs()], 0.75)

    def test_a_victim_left_no_dump(self):
        answers = []
        for job in self.jobs():
            job.overlaps = False
            culprits = stop_cpus(job, 1)
            victim = job.rng.choice(sorted(set(range(len(job.ranks))) - culprits))
            answers.append(self.judge(job, "hang", culprits, [victim]))
        self.require(answers, 0.6)

    def test_the_culprit_left_no_dump(self):
        answers = []
        for job in self.jobs():
            culprits = stop_cpus(job, 1)
            answers.append(self.judge(job, "hang", culprits, culprits))
        self.require(answers, 0.6)

    def test_the_culprit_and_a_victim_left_no_dump(self):
        for job in self.jobs():
            culprits = stop_cpus(job, 1)
            victim = job.rng.choice(sorted(set(range(len(job.ranks))) - culprits))
            self.assertFalse(self.judge(job, "hang", culprits, [victim, *culprits]))

    def test_a_gpu_hangs_in_a_kernel(self):
        answers = []
        for job in self.jobs():
            rank = job.rng.randrange(len(job.ranks))
            job.ranks[rank].gpu_stop = somewhere(job, rank)
            answers.append(self.judge(job, "hang", {rank}))
        self.require(answers, 0.15)

    def test_a_gpu_stops_reporting(self):
        answers = []
        for job in self.jobs():
            rank = job.rng.randrange(len(job.ranks))
            stop = job.ranks[rank].gpu_stop = somewhere(job, rank)
            job.ranks[rank].blind_from = stop - job.rng.randrange(1, 6)
            answers.append(self.judge(job, "hang", {rank}))
        self.require(answers, 0.6)

    def test_ranks_enter_two_groups_in_the_wrong_order(self):
        answers = []
        for job in self.jobs([(2, 1, 2), (2, 2, 2), (2, 3, 2)]):
            first = 4 * job.rng.randrange(len(job.ranks) // 4)
            for rank in first, first + 3:
                program = job.ranks[rank].program
                at = [i for i, op in enumerate(program) if op.name == "_all_gather_base"][5]
                program[at], program[at + 1] = program[at + 1], program[at]
            answers.append(self.judge(job, "hang", set(range(first, first + 4))))
        self.require(answers, 0.5)

    def test_a_rank_calls_something_else(self):
        answers = []
        for job in self.jobs():
            rank = job.rng.randrange(len(job.ranks))
            op = job.rng.choice([op for op in job.ranks[rank].program if op.name == "all_reduce"])
            if job.rng.random() < 0.5:
                op.size += 1
            else:
                op.name = "_all_gather_base"
            named = self.judge(job, "mismatch", {rank})
            self.assertFalse(named and len(op.group.ranks) == 2, "one against one is a tie")
            if len(op.group.ranks) > 2:
                answers.append(named)
        self.require(answers, 0.75)

    def test_a_healthy_job_at_its_end(self):
        for job in self.jobs():
            job.active_only = False
            self.judge(job, "none", set())
            self.assertEqual(verdict(self.cat(self.results, "merged/flight/summary.txt").decode())[0], "none")

    def test_a_healthy_job_at_different_moments(self):
        for job in self.jobs():
            moments = [job.rng.randrange(10, 10 + job.rng.choice([1, 3, 12])) for _ in job.ranks]

            def watch(job=job, moments=moments):
                for rank in range(len(moments)):
                    moments[rank] -= 1
                    if moments[rank] == 0:
                        job.write(self.results, rank, 0)

            job.run(watch)
            summary = self.cat(self.results, "merged/flight/summary.txt").decode()
            self.assertIn(verdict(summary), [("none", set()), ("unknown", set())], f"seed {self.seed}:\n{summary}")
