"""Whose file is it, by names and contents together; and what is said of files that are not read."""

import json
import os
import socket

from support import Case


def log(*seconds, text="step", day=4):
    return "".join(f"2025-03-{day:02} 09:15:{second:02} INFO {text} {second}\n" for second in seconds)


def trace(*ranks, stated=None):
    events = [{"ph": "X", "name": f"f{i}", "pid": 50 + rank, "tid": 1, "ts": 100 * i + rank, "dur": 9}
              for rank in ranks for i in range(4)]
    return json.dumps({**({} if stated is None else {"distributedInfo": {"rank": stated}}),
                       "traceEvents": events})


class Finding(Case):
    def write(self, files):
        for name, text in files.items():
            (self.results / name).parent.mkdir(parents=True, exist_ok=True)
            (self.results / name).write_text(text)

    def files(self, run, *options):
        return [(int(row["rank"]), row["file"])
                for row in self.table(self.results, f"{run}/workers.tsv", *options)]

    def check(self, *options, status=0):
        return self.rankfs("check", self.results, *options, status=status).stdout.decode()

    def readme(self, folder="merged"):
        return self.cat(self.results, f"{folder}/README.txt").decode()


class Ranks(Finding):
    def test_the_unnumbered_log_is_rank_0_a_copy_or_of_another_day(self):
        self.write({"a.log": log(1, 4), "a_rank1.log": log(2, 5), "a_rank2.log": log(3, 6),
                    "b.log": log(2, 3, 5, 6), "b_rank1.log": log(2, 5), "b_rank2.log": log(3, 6),
                    "c.log": log(1, day=3), "c_rank1.log": log(2, 5), "c_rank2.log": log(3, 6)})
        self.assertEqual(self.files("merged/logs/a_rankN.log")[0], (0, "a.log"))
        for name in "bc":
            self.assertEqual([rank for rank, _ in self.files(f"merged/logs/{name}_rankN.log")], [1, 2])
        self.assertIn(b"b.log\t\tnot read: a merged copy",
                      self.cat(self.results, "merged/logs/b_rankN.log/check/problems.tsv"))
        self.assertIn("c.log: not read: named like c_rankN.log", self.check())

    def test_folders_of_any_number_take_the_proof_of_one_of_their_logs(self):
        for name, folders in {"N": "01", "dgxN": ("dgx01", "dgx02")}.items():
            self.write({f"{folder}/{file}": text for i, folder in enumerate(folders)
                        for file, text in {"out": log(1 + i, 4 + i), "err": "up\n"}.items()})
            for file in "out", "err":
                self.assertEqual(self.files(f"merged/logs/{name}_{file}"),
                                 [(i, f"{folder}/{file}") for i, folder in enumerate(folders)])

    def test_many_numbered_folders_are_read_only_if_the_first_two_are_ranks(self):
        self.write({f"job/{rank}/out.log": log(1, 4) for rank in range(70)} |
                   {f"data/{sample}/out.log": "cat\n" for sample in range(70)})
        self.assertEqual(len(self.files("job/merged/logs/N_out.log")), 70)
        self.assertNotIn("data/", self.check())

    def test_folders_without_proof_get_a_note_and_those_of_other_days_none(self):
        self.write({"0/a.log": "up\n", "1/a.log": "up\n", "v1/b.log": log(1, 4), "v2/b.log": log(1, day=5)})
        said = self.check()
        self.assertIn("-o logs='%r/a.log'", said)
        self.assertNotIn("b.log", said)
        self.assertNotIn(b"logs", self.rankfs("ls", self.results, "merged").stdout)

    def test_a_leader_random_suffixes_and_parts_named_by_their_time(self):
        self.write({"main.log": log(1, 4), "worker1.log": log(2, 5), "worker2.log": log(3, 6),
                    "b_a1b2c3.log": log(1, 4), "b_9f8e7d.log": log(2, 5), "b_00ffee.log": log(3, 6),
                    "c.0.log": log(1), "c.1.log": log(9), "c.1.log.2025-03-04_09": log(5),
                    "c.1.log.2025-03-04_08": log(2)})
        self.assertEqual(self.files("merged/logs/workerN.log")[0], (0, "main.log"))
        self.assertEqual(len(self.files("merged/logs/b_X.log")), 3)
        self.assertEqual([file[7:] for rank, file in self.files("merged/logs/c.N.log") if rank],
                         [".2025-03-04_08", ".2025-03-04_09", ""])

    def test_one_stated_rank_shifts_numbers_that_count_within_a_node(self):
        self.write({"w0.log": "[rank8]: up\n", "w1.log": "up\n"})
        self.assertEqual(self.files("merged/logs/wN.log"), [(8, "w0.log"), (9, "w1.log")])

    def test_one_file_with_names_or_fields_for_labels(self):
        for label in ("worker-{}  | ", "node{}: ", "[pod/train-{}/main] ", "09:15:02 INFO [Rank {}] ",
                      '{{"rank": {}, "msg": "x"}} '):
            with self.subTest(label):
                self.write({"job.out": "".join(f"{label.format(i % 3)}up\n" for i in range(9)),
                            "one.out": "".join(f"[batch {i % 3}] to rank {i % 3}\n" for i in range(9))})
                self.assertEqual([rank for rank, _ in self.files("merged/logs/job.out")], [0, 1, 2])
                self.assertNotIn(b"one.out", self.rankfs("ls", self.results, "merged/logs").stdout)

    def test_columns_of_numbers_are_a_table_as_well_as_a_log(self):
        self.write({f"r.{rank}.txt": "# iter residual\n1 0.5\n2 0.25\n" for rank in range(2)} |
                   {f"m.{rank}.jsonl": '{"event": "train", "step": 1, "loss": 0.5}\n' for rank in range(2)})
        for run in "logs/r.N.txt", "tables/r.N.txt", "tables/m.N.jsonl":
            self.assertEqual(len(self.files(f"merged/{run}")), 2)

    def test_a_log_whose_lines_end_in_cr_gets_a_note(self):
        self.write({"a.0.log": log(1, 2, 3).replace("\n", "\r"), "a.1.log": "\r1%\r2%\r3%"})
        self.assertEqual([line.split(": ")[1] for line in self.check().splitlines() if "only CR" in line],
                         ["a.0.log"])

    def test_a_part_of_a_run_still_answers_and_is_not_listed(self):
        self.write({f"{program}.{pid + i}.log": log(1 + i, 4 + i)
                    for program, pid in (("solver", 4710), ("mesher", 4810)) for i in range(2)})
        self.assertEqual(self.ls(self.results, "merged/logs"), ["X.N.log"])
        self.assertEqual(self.files("merged/logs/solver.N.log"),
                         [(4710, "solver.4710.log"), (4711, "solver.4711.log")])

    def test_a_clock_with_its_units(self):
        self.write({f"a.{rank}.log": f"2025-03-04 09h15m0{5 - rank}s up\n" for rank in range(2)})
        self.assertEqual([row["first"] for row in self.table(self.results, "merged/logs/a.N.log/workers.tsv")],
                         ["2025-03-04T09:15:05Z", "2025-03-04T09:15:04Z"])

    def test_ranks_that_write_the_same_lines_are_no_copy(self):
        self.write(dict.fromkeys(["a.log", "a.log.rank1", "a.log.rank2"], log(1, 2, 3)))
        self.assertEqual(self.files("merged/logs/a.log.rankN")[0], (0, "a.log"))

    def test_contents_beat_pids_but_not_a_label(self):
        self.write({"a.4711.log": "I am rank 1 of 2\n", "a.4712.log": "I am rank 0 of 2\n",
                    "b.4711.log": "send to rank 1\n", "b.4712.log": "send to rank 0\n",
                    "c.rank0.log": "[rank5]: up\n", "c.rank1.log": "[rank4]: up\n"})
        self.assertEqual(self.files("merged/logs/a.N.log"), [(0, "a.4712.log"), (1, "a.4711.log")])
        self.assertEqual(self.files("merged/logs/b.N.log"), [(0, "b.4711.log"), (1, "b.4712.log")])
        self.assertEqual(self.files("merged/logs/c.rankN.log"), [(0, "c.rank0.log"), (1, "c.rank1.log")])
        self.assertEqual(self.check().count("assigned"), 1)

    def test_rotated_parts_come_oldest_first_even_without_stamps(self):
        self.write({"a.0.log.2": log(1), "a.0.log.1": log(3), "a.0.log": "the end\n", "a.1.log": log(2),
                    "rank.0/out.log.1": "old\n", "rank.0/out.log": "new\n"})
        lines = self.cat(self.results, "merged/logs/a.N.log/all.log").decode().splitlines()
        self.assertEqual([line.split()[-1] for line in lines], ["1", "2", "3", "end"])
        self.assertEqual([line[:3] for line in lines], ["[0]", "[1]", "[0]", "[0]"])
        self.assertEqual(self.cat(self.results, "merged/logs/out.log/all.log"), b"[0] old\n[0] new\n")

    def test_the_folders_of_hosts_are_one_run_and_keep_their_own_paths(self):
        self.write({f"node{rank // 2}/rank{rank}.log": log(1, 2) for rank in range(4)})
        self.assertEqual(len(self.files("merged/logs/nodeN_rankN.log")), 4)
        self.assertNotIn("merged", self.ls(self.results, "node1"))
        self.assertEqual([rank for rank, _ in self.files("node1/merged/logs/rankN.log")], [2, 3])
        self.assertEqual(self.check(), "")

    def test_folders_of_any_name_are_one_run_if_each_rank_is_there_once(self):
        self.write({name: log(1, 2) for name in (
            "a/oak/rank0.log", "a/oak/rank1.log", "a/elm/rank2.log",
            "b/old/rank0.log", "b/old/rank1.log", "b/new/rank0.log", "b/new/rank1.log")})
        self.assertEqual([rank for rank, _ in self.files("a/merged/logs/X_rankN.log")], [0, 1, 2])
        self.assertNotIn("merged", self.ls(self.results, "b"))
        self.assertEqual(self.check(), "")

    def test_traces_in_folders_are_one_run_only_if_their_ranks_differ(self):
        self.write({"a/node1/t.json": trace(0, stated=0), "a/node2/t.json": trace(1, stated=1),
                    "b/gpu2/t.json": trace(0, stated=0), "b/gpu4/t.json": trace(0, stated=0)})
        self.assertEqual([rank for rank, _ in self.files("a/merged/chrome")], [0, 1])
        self.assertNotIn("merged", self.ls(self.results, "b"))

    def test_a_trace_has_its_number_beside_a_host_or_pid(self):
        self.write({"t.oak.1.json": trace(1), "t.elm.2.json": trace(2), "t.fir.0.json": trace(0)})
        self.assertEqual(sorted(self.files("merged/chrome")),
                         [(0, "t.fir.0.json"), (1, "t.oak.1.json"), (2, "t.elm.2.json")])

    def test_a_merged_trace_is_left_out_and_an_unnumbered_rank_is_not(self):
        self.write({"a/t_0.json": trace(0), "a/t_1.json": trace(1), "a/both.json": trace(1, 0),
                    "b/t.json": trace(1), "b/t_rank1.json": trace(1), "b/t_rank2.json": trace(1)})
        self.assertEqual(len(self.files("a/merged/chrome")), 2)
        self.assertEqual(self.check().count("a/both.json: not read: a merged copy"), 1)
        self.assertEqual([rank for rank, _ in self.files("b/merged/chrome")], [0, 1, 2])

    def test_labels_sidecars_and_profiles_are_no_logs(self):
        self.write({name.format(i): "some words\n" for i in range(3) for name in
                    ("{:06}.txt", "img_{:06}.txt", "f{}.png.license", "f{}.jpg.txt", "callgrind.out.471{}")})
        self.assertNotIn("logs", self.ls(self.results, "merged"))


class Unread(Finding):
    def test_each_group_is_named_with_what_to_do(self):
        self.write(dict.fromkeys(["perf.data.0", "perf.data.1", "gmon.out.4711", "gmon.out.4712", "logs.tar",
                                  "x.rank300000000.log", "state.rank0.pt", "state.rank1.pt", "a0.png",
                                  "a1.png", "main.c"], "text\n"))
        for text in self.check(), self.readme():
            for words in ("perf.data.*", "docs/stacks.md", "gmon.out.*", "2 files not read", "tar -xf",
                          "x.rank300000000.log", "beyond the highest rank", "state.rankN.pt"):
                self.assertIn(words, text)
            self.assertNotIn("png", text)
        self.assertEqual(len(self.check().splitlines()), 5)

    def test_a_file_that_nearly_belongs_to_a_run_is_named(self):
        self.write(dict.fromkeys(["app.0.log", "app.1.log", "app.login-2.31.log", "notes2.txt"], "text\n"))
        self.assertEqual([line.split(": ")[1] for line in self.check().splitlines() if "not read" in line],
                         ["app.login-2.31.log"])

    def test_the_advice_works(self):
        self.write({"a-481234.out": "one\n", "a-481299.out": "two\n"})
        option = self.check().split("give -o ")[1].strip().replace("'", "")
        self.assertEqual([rank for rank, _ in self.files("merged/logs/a-_.out", "-o", option)], [0, 1])
        self.assertNotIn("not read", self.check("-o", option))

    def test_what_is_no_file_in_a_ranks_place_is_an_error(self):
        self.write({**{f"a.{rank}.log": log(1) for rank in range(3)}, "rank.0/stdout": log(1),
                    "rank.1/other": "", "t_0.json": trace(0)})
        for name in "a.3.log", "rank.1/stdout", "t_1.json":
            os.mkfifo(self.results / name)
        (self.results / "a.4.log").mkdir()
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(self.results / "a.5.log"))
        errors = [line.split(": ")[1] for line in self.check(status=1).splitlines() if line.startswith("error")]
        self.assertCountEqual(errors, ["a.3.log", "a.4.log", "a.5.log", "rank.1/stdout", "t_1.json"])

    def test_the_root_lists_runs_and_series_below(self):
        self.write({"logs/a.0.log": log(1), "logs/a.1.log": log(1), "perf/perf.data": "x",
                    **{f"traces/iteration_{i}/rank0.json": trace(0) for i in (5, 10, 20)}})
        text = self.readme()
        self.assertNotIn("No run was found", text)
        for words in ("../logs/merged/logs/a.N.log/", "../traces/iteration_N/merged/chrome/", "perf/perf.data",
                      "a series of 3: traces/iteration_5 to traces/iteration_20"):
            self.assertIn(words, text)
