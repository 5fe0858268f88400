"""The diagnosis of runs that have only profiles."""

import random

import test_profiles
from efficiency import EfficiencyCase


class Findings(EfficiencyCase):
    def first(self, works, wait="MPI_Allreduce()", transfer=0.0):
        """Each rank solves for its seconds, and waits until the slowest is done."""
        results = self.results = self.fresh()
        for rank, work in enumerate(works):
            times = {"MPI_Init()": 1 + rank / 10, "setup": 1, "solve": work, wait: max(works) - work + transfer}
            timers = test_profiles.flat(**{name: round(seconds * 1e6) for name, seconds in times.items() if name})
            (results / f"profile.{rank}.0.0").write_text(test_profiles.profile_text(timers))
        self.row = self.table(results, "merged/diagnosis/findings.tsv")[0]
        return tuple(self.row[column] for column in ("kind", "ranks", "function", "basis"))

    def test_a_planted_straggler_is_named_and_noise_is_not(self):
        for seed in range(8):
            rng = random.Random(seed)
            works = [rng.uniform(9.8, 10.2) for _ in range(rng.choice([2, 4, 16, 64]))]
            self.assertEqual(self.first(works), ("none", "", "", "assumed"), seed)
            slow = rng.randrange(len(works))
            works[slow] += 10
            self.assertEqual(self.first(works), ("straggler", str(slow), "solve", "assumed"), seed)
            self.assertAlmostEqual(float(self.row["lost_s"]), 10, delta=0.5)

    def test_many_slow_ranks_are_an_imbalance(self):
        self.assertEqual(self.first([5, 9, 5, 10]), ("imbalance", "1,3", "solve", "assumed"))

    def test_the_summary_calls_nobody_a_straggler_in_an_imbalance(self):
        self.assertEqual(self.first([10, 8, 8, 8, 5, 5, 5, 5])[:2], ("imbalance", "0-3"))
        summary = self.cat(self.results, "merged/tau/profile/TIME/summary.txt").decode()
        self.assertIn(self.row["text"] + "\nBusiest: rank 0", summary)
        self.assertNotIn("Straggler", summary)

    def test_nobody_is_named_where_sums_cannot_tell(self):
        for name, first in {"even work, long waits": self.first([5] * 4, transfer=5),
                            "waits only at the end": self.first([5, 5, 9, 5], "MPI_Finalize()"),
                            "no waits": self.first([5, 5, 9, 5], ""),
                            "one rank": self.first([5])}.items():
            self.assertEqual(first, ("unknown", "", "", "unknown"), name)

    def test_workers_are_not_blamed_for_their_master(self):
        self.assertEqual(self.first([0, 50, 50, 50])[:2], ("none", ""))
