"""merged/stacks/NAME/."""

import gzip

import support

STACKS = "main;solve;sweep 12\nmain;solve 3\nmain;PMPI_Barrier;poll 5\n"


class Stacks(support.Case):
    def write(self, pattern, *texts):
        for rank, text in enumerate(texts):
            path = self.results / (pattern % rank)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def folded(self, name, selectors=""):
        path = f"merged/stacks/{name}/{selectors}profile/samples/stacks.folded"
        return sorted(self.cat(self.results, path).decode().splitlines())

    def runs(self, kind):
        return [name.rstrip("/") for name in self.ls(self.results, f"merged/{kind}")]

    def test_sums_are_those_of_the_input(self):
        self.write("perf.%d.folded", STACKS, gzip.compress(b"# note\r\nmain;solve 1\r\n\r\nmain;solve 0.5\r\n 2\r\nf(int, char) 4"))
        self.assertEqual(self.folded("perf.N.folded"), [
            "[unknown] 2", "f(int, char) 4", "main;PMPI_Barrier;poll 5", "main;solve 4.5", "main;solve;sweep 12"])
        self.assertEqual(self.folded("perf.N.folded", "ranks=0/"), sorted(STACKS.splitlines()))
        self.assertEqual([(row["worker"], row["total"], row["waiting"]) for row in
                          self.table(self.results, "merged/stacks/perf.N.folded/profile/samples/workers.tsv")],
                         [("0", "20", "5"), ("1", "7.5", "0")])
        self.assertEqual(self.rankfs("check", self.results).stdout.count(b"not read"), 0)

    def test_names(self):
        deep = ";".join(f"org/example/Class{i}.run_[j]" for i in range(100)) + " 7\n"
        for pattern in "stacks.%d.txt", "rank%d.raw", "pyspy_%d.out", "node%d/cpu.folded":
            self.write(pattern, STACKS, STACKS)
        self.write("jvm-471%d.collapsed", deep, deep)
        self.write("java.%d.txt", deep, deep)
        self.assertEqual(self.runs("stacks"), ["java.N.txt", "jvm-N.collapsed", "nodeN_cpu.folded", "pyspy_N.out",
                                               "rankN.raw", "stacks.N.txt"])
        self.assertEqual(self.folded("java.N.txt"), [deep[:-2] + "14"])
        self.assertIn("stacks.N.txt", self.runs("logs"))

    def test_ranks_in_the_folders_of_hosts_count_once(self):
        self.write("node%d/x", "", "")
        for rank in range(2):
            (self.results / f"node{rank}/rank{rank}.folded").write_text("a;b 1\n")
        self.assertEqual([self.folded(name) for name in self.runs("stacks")], [["a;b 2"]])

    def test_other_text_is_no_stacks(self):
        for number, text in enumerate(["step 1\nstep 2\n", "epoch 1; loss 5\nepoch 2; loss 4\n", "1;2;x 4\n5;6;y 8\n",
                                       "\033[1;32mok\033[0m step 1\n" * 2, "a;b 1\nstarted\nfinished\n", ""]):
            self.write(f"prof{'abcdef'[number]}.%d.txt", text, text)
        self.assertNotIn("stacks", str(self.ls(self.results, "merged")))

    def test_py_spy_frames_have_lines(self):
        self.write("spy.%d.txt", *["<module> (train.py:30);step (model/net.py:12) 9\n"] * 2)
        self.assertEqual(self.table(self.results, "merged/stacks/spy.N.txt/profile/samples/lines.tsv"),
                         [{"file": "model/net.py", "line": "12", "exclusive": "18"}])

    def test_damage_costs_its_line(self):
        self.write("s.%d.folded", "a;b 1\na;b\na;b -4\na;b 1e999\na;c 2\n", "a;b 4\na;", "")
        self.assertEqual(self.folded("s.N.folded"), ["a;b 5", "a;c 2"])
        self.assertEqual([(row["severity"], row["file"], row["position"]) for row in
                          self.table(self.results, "merged/stacks/s.N.folded/check/problems.tsv")],
                         [*(("error", "s.0.folded", f"line {n}") for n in (2, 3, 4)),
                          ("unfinished", "s.1.folded", "line 2"), ("unfinished", "s.2.folded", "")])

    def test_missing_ranks_are_named(self):
        self.write("s.%d.folded", *[STACKS] * 4)
        (self.results / "s.2.folded").unlink()
        self.assertEqual([row["message"] for row in self.table(self.results, "merged/stacks/s.N.folded/check/problems.tsv")],
                         ["these ranks have no stacks: 2"])

    def test_the_diagnosis_needs_samples_that_wait(self):
        waiting = "main;sweep 100\nmain;MPI_Barrier 300\n"
        self.write("s.%d.folded", waiting, waiting, "main;sweep 400\n", waiting)
        verdict = self.cat(self.results, "merged/diagnosis/verdict.txt").decode()
        self.assertIn("Rank 2 holds the job up in sweep.", verdict)
        self.assertIn("300 samples of the run's 400 samples", verdict)
        self.write("s.%d.folded", *["main;sweep 100\nmain;poll 300\n"] * 4)
        self.assertEqual([row["kind"] for row in self.table(self.results, "merged/diagnosis/findings.tsv")], ["unknown"])
