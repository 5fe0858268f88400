"""compare/: the base, runs of different tools, and the opening sentence."""

import cubex
import support

DATA = support.SOURCE / "tests" / "data"


def job(slow_rank, slow="sweep"):
    """Four ranks, of which one may work 3 s longer in one function."""
    extra = [3 * (rank == slow_rank) for rank in range(4)]
    times = {"main;sweep": [1] * 4, "main;io": [1] * 4, "main;MPI_Barrier": [max(extra) - own for own in extra]}
    times[f"main;{slow}"] = [1 + own for own in extra]
    return times


class Compare(support.Case):
    def write(self, name, data):
        (self.results / name).parent.mkdir(parents=True, exist_ok=True)
        (self.results / name).write_bytes(data)

    def cube(self, folder, times):
        self.write(f"{folder}/profile.cubex", cubex.archive(cubex.members(times)))

    def tau(self, folder, **seconds):
        lines = [f"{len(seconds)} templated_functions_MULTI_TIME", "# Name Calls Subrs Excl Incl ProfileCalls #",
                 *(f'"{name}" 1 0 {value * 1e6} {value * 1e6} 0 GROUP="X"' for name, value in seconds.items()),
                 "0 aggregates", ""]
        self.write(f"{folder}/profile.0.0.0", "\n".join(lines).encode())

    def summary(self, selectors=""):
        return self.cat(self.results, f"merged/compare/{selectors}summary.txt").decode()

    def test_base(self):
        self.tau("before", solve=4)
        self.tau("after", solve=2)
        self.tau("x/y", solve=3)
        self.tau("x+y", solve=3)
        self.tau("deep/er/run", solve=3)
        self.assertRegex(self.summary(), r"^5 runs. The base is after.\n(.|\n)*\+100.0%  before")
        self.assertRegex(self.summary("base=before/"), r"^5 runs. The base is before.\n(.|\n)*-50.0%  solve  in after")
        for path, name in ("x+y", "x+y"), ("x", "x/y"), ("deep+er+run", "deep/er/run"), ("deep", "deep/er/run"):
            self.assertIn(f"The base is {name}.\n", self.summary(f"ranks=0/base={path}/"))
        self.assertIn(b"did you mean 'base=before'", self.rankfs("ls", self.results, "merged/compare/base=befor", status=1).stderr)
        self.assertEqual(self.cat(self.results, "merged/compare/base=before/TIME.tsv"),
                         self.cat(self.results, "merged/compare/TIME.tsv"))

    def test_secondary_runs_displace_nothing(self):
        for name in "b", "c":
            self.copy(DATA / "tau", name)
        before = self.cat(self.results, "merged/compare/time.tsv").decode().splitlines()
        self.cube("a", job(1))
        self.cube("b", job(1))
        self.copy(DATA / "tables", "b")
        for rank in range(2):
            self.write(f"c/s.{rank}.folded", b"main;sweep 1\n")
        after = [line.split("\t") for line in self.cat(self.results, "merged/compare/time.tsv").decode().splitlines()]
        self.assertEqual(after[0], ["function", "b", "c", "sum", "module", "file", "a", "b:cube/profile"])
        self.assertLessEqual(set(before), {"\t".join(cells[:6]) for cells in after})
        self.assertEqual(len({cells[0] for cells in after}), len(after))
        self.assertIn("The base is b.\n", self.summary())
        self.assertIn("The base is b:cube/profile.\n", self.summary("base=b:cube+profile/"))

    def test_time_is_compared_across_tools(self):
        self.tau("old", **{"void *sweep(int, pair<a, b> (*)(int)) C [{a.c} {1,1}-{9,1}]": 2, "MPI_Barrier()": 1})
        self.cube("new", job(1))
        self.assertEqual(self.cat(self.results, "merged/compare/seconds.tsv").decode(),
                         "function\told\tnew\tsum\nMPI_Barrier\t1\t9\t10\nsweep\t2\t7\t9\nio\t0\t4\t4\nmain\t0\t0\t0\n")
        self.assertIn("\nIn new, MPI_Barrier changed most, from 1.00 s to 9.00 s, and the files cannot show", self.summary())
        self.assertIn("== seconds (seconds.tsv)", self.summary())

    def test_the_sentence_passes_over_mpi_init(self):
        self.tau("a", MPI_Init=1, solve=1)
        self.tau("b", MPI_Init=9, solve=2)
        self.assertIn("In b, solve changed most apart from starting and ending, from 1.00 s to 2.00 s", self.summary())

    def test_the_cause_of_waiting(self):
        for before, after, words in [
                (job(1), job(2, "io"), "the cause of waiting has moved from rank 1 in sweep to rank 2 in io."),
                (job(1), job(1), "In b, no function changed, and the cause of waiting is still rank 1 in sweep."),
                (job(None), job(3), "there is a new cause of waiting: rank 3 in sweep."),
                (job(3), job(None), "the cause of waiting is gone, which was rank 3 in sweep."),
                (job(None), job(None), "neither run has a cause of waiting.")]:
            self.cube("a", before)
            self.cube("b", after)
            self.assertIn(words, self.summary().splitlines()[1])
