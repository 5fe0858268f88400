"""One file that has every rank's labelled lines."""

import gzip
import random

from failed_jobs import at, labelled, steps, traceback
from support import Case, wait_for

LABELS = ["{:2}: ", "[{}] ", "[1,{}]<stdout>:", "[1,{}]<stderr>: ", "[prterun-n1-47@1,{}][n1:88]<stdout>: ",
          "[default{}]:", "[rank{}]: ", "nid0007 {}: ", "{:4}:", "{}> ", "({}) ", "[rank {}/12] ", "PE {}: "]


class Labelled(Case):
    def read(self, text, file="all.log", name="slurm-7.out"):
        (self.results / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return self.cat(self.results, f"merged/logs/slurm-7.out/{file}").decode()

    @staticmethod
    def owners(log):
        return [(line[1:line.index("]")], line.split()[-1]) for line in log.splitlines()]

    def test_every_label_with_stamps_in_time_order(self):
        ranks = random.Random(1).choices(range(12), k=60)
        blocks = sorted(enumerate(ranks), key=lambda line: (line[0] // 20, -line[1]))
        for label in LABELS:
            with self.subTest(label):
                text = "".join(f"{label.format(rank)}{at(number)} INFO line {number}\n" for number, rank in blocks)
                self.assertEqual(self.owners(self.read(text)),
                                 [(str(rank), str(number)) for number, rank in enumerate(ranks)])

    def test_without_stamps_the_file_keeps_its_order(self):
        owners = [(str(rank) if rank < 5 else "launcher", str(number))
                  for number, rank in enumerate(random.Random(2).choices(range(6), k=500))]
        text = "".join(f"{'' if rank == 'launcher' else rank + ': '}line {number}\n" for rank, number in owners)
        self.assertEqual(self.owners(self.read(text)), owners)
        self.assertEqual(self.owners(self.read(text, "ranks=3/all.log")), [owner for owner in owners if owner[0] == "3"])

    def test_unstamped_lines_of_the_launcher_stay_where_they_were(self):
        text = "start\n" + labelled("0: ", steps(0, 2)) + labelled("1: ", steps(1, 2)) + "srun: error: it failed"
        self.assertEqual([rank for rank, _ in self.owners(self.read(text, name="slurm-7.out.gz"))],
                         ["launcher", "0", "1", "0", "1", "launcher"])

    def test_local_ranks_become_global(self):
        text = "".join(labelled(f"{node}: [default{local}]:", steps(0, 1)) for node in (0, 1) for local in (0, 1))
        self.read(text + labelled("1: [default1]:", traceback("KeyError: 1", 9)) + "1: torchrun's own\n")
        self.assertEqual([row["rank"] for row in self.table(self.results, "merged/logs/slurm-7.out/workers.tsv")],
                         ["0", "1", "8", "9"])

    def test_local_ranks_of_several_nodes_are_nobodys(self):
        log = self.read("[default1]:[rank1]: a\n[default1]:[rank9]: b\n[default1]:c\n")
        self.assertEqual([rank for rank, _ in self.owners(log)], ["1", "9", "launcher"])

    def test_more_ranks_than_the_ends_of_the_file_have_lines(self):
        text = "".join(f"{rank}: {at(step)} INFO step {step}\n" for step in range(4) for rank in range(1500))
        self.assertEqual(len(self.read(text, "ranks=1499/all.log").splitlines()), 4)
        self.assertEqual(len(self.cat(self.results, "merged/logs/slurm-7.out/grouped.log").splitlines()), 4)

    def test_following_a_file_that_grows(self):
        path = self.results / "slurm-7.out"
        path.write_text("1: a\n0: b\n1: c\n0: ha")
        with self.mount(self.results) as mount:
            follow = mount / "merged/logs/slurm-7.out/follow.log"
            self.assertEqual(follow.read_text(), "[1] 1: a\n[0] 0: b\n[1] 1: c\n")
            with path.open("a") as file:
                file.write("lf\n2: d\nsrun: error: over\n")
            wait_for(lambda: "over" in follow.read_text(), "the new lines")
            self.assertEqual(follow.read_text().splitlines()[3:],
                             ["[0] 0: half", "[2] 2: d", "[launcher] srun: error: over"])

    def test_numbers_that_are_no_labels(self):
        for text in ("".join(f"{step}: loss 0.5\n" for step in range(9000)),
                     "".join(f"[{pid}] served\n" for pid in (4711, 4712, 4711, 4712)),
                     "23:59:58 a\n23:59:59 b\n00:00:01 c\n00:00:02 d\n",
                     "plain output\n" * 50 + "1: one\n2: two\n1: one\n"):
            with self.subTest(text[:12]):
                (self.results / "job.out").write_text(text)
                self.assertNotIn("logs", self.ls(self.results, "merged"))
