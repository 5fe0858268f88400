"""Why a job died or hung, from its logs: the diagnosis, errors.tsv and last.log."""

import json
import os
import shutil
from datetime import datetime, timezone

from failed_jobs import (CLOSED, RULE, TIMED_OUT, at, dump_signal, labelled, steps, torchrun,
                         traceback, watchdog)
from support import SHARED, Case, need


class Failures(Case):
    def write(self, files):
        shutil.rmtree(self.results)
        for name, text in files.items():
            (self.results / name).parent.mkdir(parents=True, exist_ok=True)
            (self.results / name).write_text(text)

    def findings(self, results=None):
        return self.table(results or self.results, "merged/diagnosis/findings.tsv")

    def assert_first(self, files, kind, ranks, text="", **columns):
        self.write(files)
        first = self.findings()[0]
        self.assertEqual((first["kind"], first["ranks"]), (kind, ranks), first["text"])
        self.assertIn(text, first["text"])
        self.assertEqual({column: first[column] for column in columns}, columns)

    @staticmethod
    def logs(ends, usual="", count=4, stamped=True, **more):
        """A log for each rank: five steps, and then its end."""
        return {f"train.{rank}.log": steps(rank, 5, stamped=stamped) +
                ends.get(rank, usual(rank) if callable(usual) else usual)
                for rank in range(count)} | more


def closed(rank):
    return traceback(CLOSED.format(4000 + rank), rank)


def timed_out(rank):
    return traceback(TIMED_OUT, rank)


class Crashes(Failures):
    def test_the_runtimes_errors_are_causes(self):
        for end, quoted in {
            traceback("RuntimeError: CUDA error: an illegal memory access"): "illegal memory access",
            "solver: a.c:13: main: Assertion `n > 0' failed.\n": "n > 0",
            "terminate called after throwing an instance of 'std::out_of_range'\n"
            "  what():  vector::at\n": "vector::at",
            "At line 7 of file tides.f90\nFortran runtime error: End of file\n\nError termination. "
            "Backtrace:\n#0  0x7f3a21c4d2ed in ???\n": "End of file",
            "forrtl: severe (174): SIGSEGV, segmentation fault occurred\n": "(174)",
            "ABORT: negative depth\n": "negative depth",
            "lib-4212 : UNRECOVERABLE library error\n  bad WRITE\n": "lib-4212",
            "!!! Error !!! mesh is inverted\n": "inverted",
            "free(): invalid pointer\nAborted (core dumped)\n": "invalid pointer",
            "ERROR: negative density\napplication called MPI_Abort(MPI_COMM_WORLD, 1) - process 2\n":
                "negative density",
            RULE + "FATAL CALLED FROM FILE: a.F\nlake too warm\n" + RULE: "lake too warm",
        }.items():
            with self.subTest(quoted):
                others = "forrtl: error (78): process killed (SIGTERM)\n"
                self.assert_first(self.logs({2: end}, others, stamped=False), "crash", "2", quoted)

    def test_words_for_a_broken_wait_and_for_a_peer_make_a_consequence(self):
        for words in ("halo exchange failed: neighbour unreachable", "deadline exceeded in AllReduce",
                      "no heartbeat from rank 2 for 30 s", "Timeout while waiting for barrier"):
            with self.subTest(words):
                victim = f"{at(66)} FATAL {words}\n"
                self.assert_first(self.logs({2: traceback("OSError: disk full"), 0: victim}), "crash", "2")
                self.write(self.logs({2: ""}, victim))
                self.assertEqual(self.findings()[0]["ranks"], "2")

    def test_the_odd_error_is_the_cause_unless_it_came_later_or_the_rest_have_a_bug(self):
        odd = traceback("OSError: disk full")
        self.assert_first(self.logs({2: odd}, traceback("mesh.Gone: 3 of 4 left")), "crash", "2",
                          basis="assumed")
        self.assert_first(self.logs({2: odd}, traceback("KeyError: 'x'")), "crash", "")
        self.assert_first(self.logs({2: f"{at(9)} FATAL disk full\n"}, f"{at(7)} FATAL bad mesh\n"),
                          "crash", "")

    def test_a_last_error_that_says_it_is_harmless_is_no_crash(self):
        for end in (f"{at(6)} ERROR upload failed, retrying\n", "Error in L2 norm = 1.2e-9\n",
                    "Exception ignored in: <function Pool.__del__>\n" +
                    traceback("AttributeError: no x", top="__del__")):
            with self.subTest(end):
                self.assert_first(self.logs({}, end), "none", "")

    def test_spawn_and_lightning_name_the_rank(self):
        spawn = traceback("torch.multiprocessing.spawn.ProcessRaisedException: \n\n-- Process 2 "
                          "terminated with the following error:")
        self.assert_first({"out.log": spawn + traceback("KeyError: 'x'", top="_wrap")}, "crash", "2",
                          "KeyError")
        self.assert_first({"out.log": spawn + traceback(TIMED_OUT, top="_wrap")}, "unknown", "")
        self.assert_first({"out.log": "[rank: 2] Child process with PID 47 terminated with code -9.\n"},
                          "killed", "2")

    def test_a_rank_that_was_stopped_while_it_waited_for_a_latecomer_is_not_named(self):
        enter = f"{at(6)} INFO entering the barrier\n"
        self.assert_first(self.logs({1: enter, 3: closed(3)}, lambda rank: enter + timed_out(rank)),
                          "unknown", "")

    def test_a_rank_without_a_log_may_have_timed_out_like_the_others(self):
        files = self.logs({3: ""}, timed_out, **{"job.out": torchrun(30, {0: 1}, stopped=(3,))})
        del files["train.0.log"]
        self.write(files)
        self.assertNotEqual(self.findings()[0]["ranks"], "0")

    def test_folders_for_output_and_errors_are_one_job_and_a_date_is_no_job_id(self):
        files = {f"out/20250304_{rank}.txt": steps(rank, 5) for rank in range(4)}
        files |= {f"err/20250304_{rank}.txt": timed_out(rank) * (rank != 3) for rank in range(4)}
        files["slurm-4711.out"] = torchrun(30, {0: 1}, stopped=(3,))
        self.assert_first(files, "hang", "3")
        self.assertEqual(len(self.findings()), 1)

    def test_nodes_that_keep_their_logs_apart_are_one_job(self):
        for name in "n{node}/logs/none_{node}bcdefgh/attempt_0/{local}/stderr.log", "n{node}/a/w{local}.log":
            with self.subTest(name):
                files = {name.format(node=rank // 2, local=rank % 2):
                         steps(rank, 5) + timed_out(rank) * (rank != 3) for rank in range(4)}
                self.assert_first(files, "hang", "3", "alone did not time out")
                self.assertEqual(len(self.findings()), 1)

    def test_torchruns_folder_may_be_renamed(self):
        self.assert_first({f"monday/attempt_0/{rank}/stderr.log": steps(rank, 5) + timed_out(rank) * (rank != 3)
                           for rank in range(4)}, "hang", "3", evidence="monday/merged/logs/stderr/last.log")

    def test_the_first_of_chained_exceptions_tells_the_role(self):
        chain = "\nDuring handling of the above exception, another exception occurred:\n\n"
        own = traceback("KeyError: 'x'", top="step") + chain + traceback(TIMED_OUT)
        wrapped = traceback(CLOSED.format(1), top="step") + chain + traceback("Stop: step failed")
        self.assert_first(self.logs({1: own}, wrapped), "crash", "1", "KeyError")

    def test_the_function_is_the_programs_innermost(self):
        end = traceback('  File "/job/data.py", line 3, in load\n  File "/usr/lib/python3.12/json.py", line 1, in loads\n'
                        "ValueError: bad")
        self.assert_first(self.logs({1: end}, closed), "crash", "1", function="load")

    def test_a_data_loaders_error_is_the_original_one(self):
        end = (traceback("KeyError: Caught KeyError in DataLoader worker process 0.", 1) +
               traceback("KeyError: 'label'", 1, top="__getitem__").replace("Traceback", "Original Traceback"))
        self.assert_first(self.logs({1: end}, closed), "crash", "1", "'label'", function="__getitem__")

    def test_noise_that_others_survived_is_no_cause(self):
        files = {f"out.{rank}.log": steps(rank, 5) for rank in range(4)}
        files |= {f"err.{rank}.log": "ERROR: no plugin\n" + (closed(rank) if rank < 2 else "") for rank in range(4)}
        self.assert_first(files, "unknown", "")

    def test_a_traceback_with_a_loggers_prefix_on_each_line(self):
        def logged(exception):
            return labelled(f"{at(6)} ERROR [core.py:7] ", traceback(exception, top="run"))

        self.assert_first(self.logs({2: logged("ValueError: bad")}, logged(CLOSED.format(1))), "crash", "2",
                          "failed: ValueError: bad", function="run")

    def test_json_lines_are_quoted_by_their_message(self):
        def line(second, level, text):
            return json.dumps({"time": at(second), "level": level, "msg": text}) + "\n"

        self.assert_first({f"t.{rank}.jsonl": line(1, "INFO", "up") + line(2, "INFO", "step 1") +
                           line(3, "ERROR", "no shard" if rank == 1 else "Connection closed by peer")
                           for rank in range(3)}, "crash", "1", "failed: no shard")

    def test_an_abort_in_another_ranks_log(self):
        self.assert_first(self.logs({0: "MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD\n"}),
                          "crash", "2")

    def test_two_culprits(self):
        ends = {1: traceback("KeyError: 'x'", 1), 3: traceback("OSError: disk full", 3)}
        self.assert_first(self.logs(ends, closed), "crash", "1,3")

    def test_a_broken_connection_is_a_cause_only_of_the_few(self):
        reset = traceback("ConnectionResetError: [Errno 104] Connection reset by peer")
        self.assert_first(self.logs({1: reset}, closed), "crash", "1")
        self.assert_first(self.logs({1: traceback("KeyError: 'x'")}, reset), "crash", "1")

    def test_unknown_words_behind_an_earlier_error_are_its_consequence(self):
        self.assert_first(self.logs({2: f"{at(6)} ERROR cannot read mesh.h5\n"},
                                    f"{at(9)} ERROR halo exchange is broken\n"), "crash", "2", "mesh.h5")

    def test_all_ranks_alike_is_nobodys_fault(self):
        files = self.logs({}, lambda rank: traceback(f"ValueError: no key {rank}", rank), count=100)
        self.assert_first(files, "crash", "", "All 100 ranks")
        self.assertEqual([(row["ranks"], row["role"]) for row in
                          self.table(self.results, "merged/logs/train.N.log/errors.tsv")], [("0-99", "cause")])

    def test_nor_if_the_launcher_stopped_some_before_they_could_say_it(self):
        files = self.logs({3: ""}, lambda rank: traceback("ValueError: no key", rank))
        self.assert_first(files | {"run.out": torchrun(6, {0: 1, 1: 1, 2: 1}, [3])}, "crash", "")

    def test_errors_tsv_gives_each_error_its_role(self):
        early = f"{at(5)} ERROR shard 7 is slow\n" + steps(0, 2, start=6)
        self.write(self.logs({0: early + closed(0), 2: traceback("KeyError: 'x'", 2)}, closed))
        rows = self.table(self.results, "merged/logs/train.N.log/errors.tsv")
        self.assertEqual([(row["ranks"], row["role"], row["text"][:12]) for row in rows],
                         [("2", "cause", "KeyError: 'x"), ("0-1,3", "consequence", "RuntimeError"),
                          ("0", "survived", "ERROR shard ")])
        self.assertEqual(rows[2]["time"], "2025-03-04T09:00:05Z")
        self.assertEqual([row["ranks"] for row in
                          self.table(self.results, "merged/logs/train.N.log/ranks=1/errors.tsv")], ["1"])


class Health(Failures):
    def test_errors_that_were_survived(self):
        more, finished = steps(0, 2, start=6), f"{at(5)} INFO training finished\n"
        words = f"{at(5)} INFO 0 errors, L2 error: 1.5e-07, no FATAL ones\n"
        for usual, end in ((more, traceback("OSError: busy", top="load") + more),
                           (more, traceback("OSError: busy") + more), (words, words),
                           (finished, finished + f"{at(6)} ERROR cannot remove /tmp/x\n")):
            with self.subTest(end):
                self.assert_first(self.logs({1: end}, usual), "none", "")

    def test_a_rank_that_ends_as_the_others_do_went_on(self):
        end = "saving the model\nbye\n"
        for error in traceback("OSError: busy"), "ERROR: the upload failed\n":
            self.assert_first(self.logs({1: error + end}, end, stamped=False), "none", "")

    def test_the_other_stream_shows_that_the_rank_went_on(self):
        files = {f"out.{rank}.log": steps(rank, 9) for rank in range(4)}
        files |= {f"err.{rank}.log": f"{at(0)} ERROR no such plugin\n" for rank in range(4)}
        files["err.1.log"] += traceback("OSError: busy", top="load")
        self.assert_first(files, "none", "")

    def test_jitter_is_no_stop(self):
        for pause, line in (0.003, "none"), (0.4, "none"), (1, "none"), (30, "2 at"):
            self.write({f"t.{rank}.log": steps(0, 5) + f"{at(5 + (rank != 2) * pause)} INFO saved\n"
                        for rank in range(4)})
            self.assertIn(f"stopped first: {line}", self.cat(self.results, "merged/logs/t.N.log/last.log").decode())


class Launchers(Failures):
    def test_a_signal_that_the_launcher_did_not_send(self):
        intel = "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   RANK {} PID 9 RUNNING AT n1\n" \
                "=   KILLED BY SIGNAL: {}\n"
        for name, (output, text) in {
            "torchrun": (torchrun(6, {2: -9}, [0, 1, 3]), "SIGKILL"),
            "Open MPI 5": ("prterun noticed that process rank 2 with PID 9 on node n1 exited on\n"
                           "signal 11 (Segmentation fault).\n", "SIGSEGV"),
            "Slurm": ("slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.\n"
                      "srun: error: n1: task 2: Out Of Memory\nsrun: Terminating StepId=7.0\n"
                      "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-03-04T09:00:06 ***\n"
                      "srun: error: n1: tasks 0-1: Terminated\nsrun: error: n2: task 3: Killed\n", "memory"),
            "Intel MPI": ("".join(intel.format(rank, 7 if rank == 2 else 9) for rank in range(4)), "SIGBUS"),
            "a wrapper": ("srun: error: n1: task 2: Exited with exit code 139\n"
                          "srun: error: n1: tasks 0-1,3: Exited with exit code 143\n", "SIGSEGV"),
            "PALS": ("n1: rank 2 died from signal 11\nn1: rank 0 died from signal 15\n", "SIGSEGV"),
        }.items():
            with self.subTest(name):
                self.assert_first(self.logs({}) | {"job.out": output}, "killed", "2", text)
                self.assert_first({"job.out": output}, "killed", "2", text)

    def test_a_rank_that_vanished(self):
        self.assert_first(self.logs({2: ""}, closed), "killed", "2", basis="assumed")

    def test_torchruns_root_cause_may_be_a_victim(self):
        output = torchrun(30, {0: 1, 1: 1, 2: 1}, [3])
        self.assert_first({"job.out": output}, "unknown", "")
        self.assert_first(self.logs({}) | {"job.out": output}, "unknown", "")
        self.assert_first(self.logs({3: ""}, timed_out) | {"job.out": output}, "hang", "3")

    def test_a_rank_in_another_communicator_is_not_named(self):
        abort = RULE + "MPI_ABORT was invoked on rank 1 in communicator {}\nwith errorcode 4.\n" + RULE
        self.assert_first(self.logs({}) | {"job.out": abort.format("MPI_COMM_WORLD")}, "crash", "1")
        self.assert_first(self.logs({}) | {"job.out": abort.format("MPI COMMUNICATOR 3")}, "crash", "")

    def test_an_error_without_a_label_is_that_of_the_rank_that_is_named(self):
        output = ("step 1\nsolver: a.c:3: main: Assertion `n' failed.\nstep 1\n" + RULE + "mpirun noticed that "
                  "process rank 2 with PID 0 on node n1 exited on signal 6 (Aborted).\n" + RULE)
        self.assert_first({"job.out": output}, "crash", "2", "Assertion")
        self.assertEqual([(row["ranks"], row["role"]) for row in
                          self.table(self.results, "merged/logs/job.out/errors.tsv")],
                         [("2", "cause"), ("", "consequence")])

    def test_the_time_limit(self):
        limit = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-03-04T{} DUE TO TIME LIMIT ***\n".format
        behind = self.logs({}) | {"train.1.log": steps(1, 4)}
        self.assert_first(behind | {"slurm-7.out": limit("09:00:05")}, "unknown", "", "TIME LIMIT")
        self.assert_first(behind | {"slurm-7.out": limit("11:00:00")}, "hang", "1")

    def test_an_earlier_jobs_output_explains_nothing(self):
        later = {f"logs/t.{rank}.log": steps(rank, 5, start=100) + (timed_out(rank) if rank else "")
                 for rank in range(4)}
        self.write(later | {"old.out": torchrun(6, {2: -9}, [0, 1, 3])})
        self.assertEqual({(row["kind"], row["ranks"]) for row in self.findings()}, {("hang", "0"), ("killed", "2")})

    def test_attempts_are_judged_apart(self):
        files = {"run.out": torchrun(6, {3: -11}, [0, 1, 2], report=False) + torchrun(40, {0: 1, 2: 1, 3: 1}, [1])}
        for rank in range(4):
            folder = f"logs/none_abcdefgh/attempt_{{}}/{rank}/{{}}.log".format
            files |= {folder(0, "stdout"): steps(rank, 5), folder(0, "stderr"): "",
                      folder(1, "stdout"): steps(rank, 5, start=20),
                      folder(1, "stderr"): timed_out(rank) if rank != 1 else ""}
        self.write(files)
        self.assertEqual([(row["kind"], row["ranks"]) for row in self.findings()], [("hang", "1"), ("killed", "3")])

    def test_a_restart_within_one_file(self):
        def attempt(start, ends):
            return "".join(labelled(f"[default{rank}]:", steps(rank, 5, start) + ends(rank)) for rank in range(3))

        first = attempt(0, lambda rank: traceback("KeyError: 'x'", 1) if rank == 1 else closed(rank))
        first += torchrun(6, {1: 1}, report=False)
        self.assert_first({"job.out": first + attempt(20, lambda rank: "")}, "crash", "1", "KeyError")
        second = attempt(20, lambda rank: timed_out(rank) if rank else "") + torchrun(60, {1: 1, 2: 1}, [0])
        self.assert_first({"job.out": first + second}, "hang", "0")

    def test_what_slurm_and_the_shell_write_into_a_ranks_log(self):
        self.assert_first(self.logs({2: "run.sh: line 4:  4711 Killed                  ./solver\n"}), "killed", "2")
        limit = "slurmstepd: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-03-04T09:00:05 DUE TO TIME LIMIT ***\n"
        self.assert_first(self.logs({0: limit}), "unknown", "", "TIME LIMIT")

    def test_error_json_alone(self):
        files = {f"none_abcdefgh/attempt_0/{rank}/stdout.log": steps(rank, 5) for rank in range(2)}
        for rank, message in enumerate([CLOSED.format(1), "KeyError: 'x'"]):
            files[f"none_abcdefgh/attempt_0/{rank}/error.json"] = json.dumps({"message": message})
        self.assert_first(files, "crash", "1", "KeyError")

    def test_tasks_are_nodes_where_torchrun_runs_in_them(self):
        nodes = ["".join(labelled(f"[default{rank}]:", steps(rank, 5) +
                                  (traceback("KeyError: 'x'", 3) if base + rank == 3 else closed(base + rank)))
                         for rank in range(2)) + torchrun(6, {1: 1, 0: 1}, base=base) for base in (0, 2)]
        srun = "srun: error: n1: task 0: Exited with exit code 1\n"
        self.assert_first({"slurm-7.out": labelled("0: ", nodes[0]) + labelled("1: ", nodes[1]) + srun}, "crash", "3")
        self.assert_first({"node0.out": nodes[0], "node1.out": nodes[1], "slurm-7.out": srun}, "crash", "3")


class Hangs(Failures):
    def test_a_rank_that_was_only_stopped_first_is_not_named(self):
        files = self.logs({1: "", 2: ""}, timed_out)
        self.assert_first(files, "unknown", "", "1-2")
        self.assert_first(files | {"train.2.log": steps(2, 4)}, "hang", "2")
        self.assert_first(self.logs({}, timed_out), "unknown", "")

    def test_an_error_of_the_hanging_rank_is_no_crash(self):
        files = self.logs({3: f"{at(5)} ERROR the lock is taken, waiting\n"}, timed_out)
        self.assert_first(files | {"job.out": torchrun(30, {0: 1, 1: 1, 2: 1}, [3])}, "hang", "3")

    def test_a_programs_own_words_for_a_timeout(self):
        self.assert_first(self.logs({0: f"{at(60)} ERROR all_reduce timed out\n"}, count=2), "hang", "1")
        self.assert_first(self.logs({0: f"{at(60)} ERROR timed out waiting for rank 2\n"}), "hang", "2")

    def test_rank_0_is_not_named_for_having_no_file(self):
        files = self.logs({}, timed_out)
        del files["train.0.log"]
        self.assert_first(files, "unknown", "")

    def test_tracebacks_show_another_collective(self):
        def waits_in(call):
            return traceback(f'  File "/site-packages/torch/distributed/distributed_c10d.py", line 1, in {call}\n' +
                             TIMED_OUT)

        self.assert_first(self.logs({0: waits_in("broadcast")}, waits_in("barrier")), "mismatch", "0", "barrier")
        self.assert_first(self.logs({0: waits_in("recv")}, waits_in("barrier")), "unknown", "")

    def test_ranks_that_stopped_at_another_line(self):
        saving = f"{at(5)} INFO saving\n"
        self.assert_first(self.logs({0: saving, 3: saving}, timed_out), "hang", "0,3")
        self.assert_first(self.logs({0: saving, 3: ""}, timed_out), "unknown", "")

    def test_a_monitored_barrier_names_them(self):
        accusal = traceback("RuntimeError: [Rank 0]: Ranks 1, 3 failed to pass monitoredBarrier in 9 ms")
        self.assert_first(self.logs({0: accusal}, count=6), "hang", "1,3")

    def test_the_watchdog_stands_in_for_dumps(self):
        def usual(rank):
            return watchdog(rank, 27)

        self.assert_first(self.logs({2: ""}, usual), "hang", "2", "ALLREDUCE 27", collective="27")
        told = {1: dump_signal(1, 27, 26), 2: dump_signal(2, 26, 26), 3: dump_signal(3, 28, 26)}
        self.assert_first(self.logs(told, usual), "hang", "2", "never entered", collective="27")
        self.assert_first(self.logs({1: watchdog(1, 27, "BROADCAST")}, usual), "mismatch", "1", "BROADCAST")
        self.assert_first(self.logs({1: watchdog(1, 27, size=8)}, usual), "mismatch", "1", "8 elements")
        self.assert_first(self.logs({1: watchdog(1, 26)}, usual), "hang", "1", collective="26")
        self.assert_first(self.logs({1: watchdog(1, 9, group="4(tp)")}, usual), "unknown", "")

    def test_a_crash_explains_the_timeouts(self):
        files = self.logs({3: traceback("torch.OutOfMemoryError: CUDA out of memory.", 3)},
                          lambda rank: watchdog(rank, 27))
        self.assert_first(files, "crash", "3", "out of memory")


class RecordedJobs(Failures):
    def case(self, name):
        case = SHARED / "cases/causes" / name
        need(case.exists(), "../shared")
        return case

    def test_the_cases(self):
        for name in ("torch-crash-raise", "torch-hang-mismatch", "torch-hang-stuck", "torch-one-file"):
            case = self.case(name)
            first = self.findings(case / "results")[0]
            for column, value in (line.split("\t") for line in (case / "expected.tsv").read_text().splitlines()[1:]):
                (self.assertIn if column == "text" else self.assertEqual)(value, first[column])

    def test_logs_in_local_time_join_the_dumps(self):
        shutil.rmtree(self.results)
        shutil.copytree(self.case("torch-hang-stuck") / "results", self.results, copy_function=shutil.copyfile)
        for path in [*self.results.rglob("stdout.log"), self.results / "launcher.log"]:
            path.write_text(path.read_text().replace(" 03:08:", " 05:08:"))
            written = datetime(2026, 12, 29, 3, 8, 17, tzinfo=timezone.utc).timestamp()
            os.utime(path, (written, written))
        self.assertEqual([(row["ranks"], row["collective"]) for row in self.findings()], [("3", "27")])
