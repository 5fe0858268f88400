"""merged/logs/NAME/: what its files hold."""

import gzip
import json
import os
import random
import resource

from support import Case, wait_for

RUN = "merged/logs/out.N.log"


def at(second, text=""):
    return f"2025-03-04T09:{second // 60:02}:{second % 60:02} {text}\n"


def encoded(text):
    return text.encode() if isinstance(text, str) else text


class LogCase(Case):
    def write(self, *logs, modified=None):
        for rank, log in enumerate(logs):
            path = self.results / f"out.{rank}.log"
            if log is not None:
                path.write_bytes(encoded(log))
            if modified:
                os.utime(path, (modified, modified))

    def read(self, name, *options):
        return self.cat(self.results, f"{RUN}/{name}", *options).decode()

    def problems(self, run=RUN):
        return [(row["severity"], row["file"], row["message"])
                for row in self.table(self.results, f"{run}/check/problems.tsv")]

    def assert_problem(self, severity, file, words):
        found = self.problems()
        self.assertTrue(any(p[:2] == (severity, file) and words in p[2] for p in found), found)

    def assert_merges(self, *lines, options=(), modified=None):
        """Deals these (rank, line) out to files, and expects them back in this order."""
        self.write(*(b"".join(encoded(line) for owner, line in lines if owner == rank)
                     for rank in range(2)), modified=modified)
        self.assertEqual(self.cat(self.results, f"{RUN}/all.log", *options),
                         b"".join(b"[%d] %s" % (rank, encoded(line)) for rank, line in lines))


class Traps(LogCase):
    def test_a_traceback_stays_with_the_line_before_it(self):
        self.assert_merges((0, at(1)), (1, at(1, "failed")),
                           (1, "Traceback (most recent call last):\n"), (1, '  File "a.py"\n'),
                           (1, "\n"), (1, "KeyError: 1\n"), (0, at(2)), (0, "bare\n"), (1, at(2)))

    def test_a_header_stays_before_the_first_stamp(self):
        self.assert_merges((1, "banner\n"), (1, at(1)), (0, "banner\n"), (0, "more\n"), (0, at(2)),
                           (1, at(3)))

    def test_a_number_or_date_in_a_message_is_no_stamp(self):
        self.assert_merges((0, at(1, "until 2031-01-01 00:00:00")),
                           (0, "expires 2031-01-01T00:00:00Z\n"), (0, "1999999999.5 flops\n"),
                           (0, "23:00:00 elapsed\n"), (1, at(2)), (0, at(3)), (1, at(4)))

    def test_zones_and_fractions_differ(self):
        self.assert_merges((1, "2025-03-04T12:00:00.25+03:00 a\n"),
                           (0, "2025-03-04T09:00:00.3Z b\n"),
                           (1, "2025-03-04 09:00:00,300001 c\n"),
                           (0, "2025-03-03T23:30:01-0930 d\n"))

    def test_the_zone_option_places_times_without_one(self):
        lines = (1, "2025-03-04 11:00:00 local\n"), (0, "2025-03-04T10:00:00Z universal\n")
        self.assert_merges(*lines, options=("-o", "zone=+02:00"))
        self.assert_merges(*reversed(lines))

    def test_no_year_across_new_year(self):
        self.assert_merges((1, "I1231 23:59:58.0 1 a.cc:1] a\n"), (1, "I1231 23:59:59.0 1 a] b\n"),
                           (0, "I0101 00:00:00.0 1 a.cc:1] c\n"), (1, "I0101 00:00:01.0 1 a] d\n"),
                           modified=1735689700)
        self.assertEqual([row["first"] for row in self.table(self.results, f"{RUN}/workers.tsv")],
                         ["2025-01-01T00:00:00Z", "2024-12-31T23:59:58Z"])
        self.assert_problem("note", "", "modification times")

    def test_the_year_comes_from_a_later_line(self):
        filler = [(0, "W0304 09:00:00.0 1 a.py:1] early\n")] * 400
        self.assert_merges(*filler, (1, "W0304 09:00:01.0 1 a.py:1] b\n"),
                           (0, "2019-03-04 09:00:02 c\n"), (1, "W0304 09:00:03.0 1 a.py:1] d\n"))

    def test_no_date_across_midnight(self):
        self.assert_merges((1, "[23:59:58] a\n"), (0, "[00:00:01] b\n"), (1, "[00:00:02] c\n"))

    def test_time_steps_back(self):
        self.assert_merges((0, at(1)), (1, at(2)), (0, at(5)), (0, at(0)), (0, at(3)), (1, at(6)))
        self.assert_problem("note", "out.0.log", "steps back")

    def test_odd_bytes_pass_unchanged(self):
        self.assert_merges((1, "\ufeff2025-03-04T09:00:00 mark\r\n"),
                           (0, "\x1b[32m2025-03-04T09:00:01\x1b[0m green\n"),
                           (1, b"2025-03-04T09:00:02 \xff\xc3( invalid\r\n"),
                           (0, b"2025-03-04T09:00:03 nul \0 inside\n"),
                           (1, b"\0" * 500 + b"2025-03-04T09:00:04 behind a hole\n"),
                           (1, "\r 10%|#  | [00:01<00:09]\r100%|###| [00:10<00:00]\n"),
                           (0, "\rsaving 50%\r2025-03-04T09:00:05 over a bar\n"), (1, at(6)))
        grouped = self.read("grouped.log")
        for shown in ("[0] 2025-03-04T09:00:01 green\n", r"\xFF\xC3( invalid" "\n", r"nul \x00 in",
                      "[1] 100%|###| [00:10<00:00]\n", "[1] 2025-03-04T09:00:00 mark\n"):
            self.assertIn(shown, grouped)

    def test_a_file_without_times_is_kept_in_one_piece(self):
        self.assert_merges((1, "a\n"), (1, "b\n"), (0, at(1)), (0, at(2)))
        self.assert_problem("note", "out.1.log", "one piece")
        self.rankfs("check", self.results)

    def test_a_line_is_flushed_in_two_halves(self):
        self.write(at(1, "a") + "2025-03-04T09:0", at(2, "b"))
        self.assertEqual(self.read("all.log"),
                         f"[0] {at(1, 'a')}[0] 2025-03-04T09:0\n[1] {at(2, 'b')}")
        with open(self.results / "out.0.log", "a", encoding="ascii") as log:
            log.write("0:03 c\n")
        self.assertEqual(self.read("all.log"), f"[0] {at(1, 'a')}[1] {at(2, 'b')}[0] {at(3, 'c')}")

    def test_an_endless_line_is_broken_but_not_lost(self):
        self.write(at(1) + "x" * (17 << 20) + "\n" + at(3), at(2))
        self.assertEqual([len(line) for line in self.read("all.log").splitlines()],
                         [24, 4 + (16 << 20), 4 + (1 << 20), 24, 24])
        self.assert_problem("note", "out.0.log", "limit of 16 MiB")


class Encodings(LogCase):
    def test_gzipped_and_wide_files_merge_with_plain_ones(self):
        logs = ["".join(at(4 * i + rank, "é") for i in range(800)) for rank in range(4)]
        self.write(logs[0], None, logs[2].encode("utf-16"), logs[3].encode("utf-16-be"))
        half = len(logs[1]) // 2
        (self.results / "out.1.log.gz").write_bytes(
            gzip.compress(logs[1][:half].encode()) + gzip.compress(logs[1][half:-1].encode()))
        for _ in "cold", "cached":
            self.assertEqual(self.read("all.log"),
                             "".join(f"[{i % 4}] {at(i, 'é')}" for i in range(3200)))

    def test_half_a_wide_character_at_the_end_leaves_a_mark(self):
        self.write(at(1), (at(2) + "ab").encode("utf-16")[:-1])
        self.assertEqual(self.read("all.log"), f"[0] {at(1)}[1] {at(2)}[1] a\ufffd\n")

    def test_a_truncated_gzip_file_keeps_its_start(self):
        self.write(at(1))
        (self.results / "out.1.log.gz").write_bytes(gzip.compress((at(0) + at(2)).encode())[:-6])
        self.assertEqual(self.read("all.log"), f"[1] {at(0)}[0] {at(1)}[1] {at(2)}")
        self.assert_problem("unfinished", "out.1.log.gz", "truncated")
        for name in "grouped.log", "errors.log", "last.log":
            self.assertTrue(self.read(name).startswith("UNFINISHED"), name)

    def test_a_dangling_link_costs_only_its_rank(self):
        self.write(at(1), at(2))
        (self.results / "out.2.log").symlink_to("nowhere")
        self.assertEqual(self.read("all.log"), f"[0] {at(1)}[1] {at(2)}")
        self.assert_problem("error", "out.2.log", "link to nothing")
        self.assertIn("unreadable:    2\n", self.read("last.log"))


class Views(LogCase):
    def test_selectors(self):
        self.write(at(10, "a") + at(13, "ERROR d") + "  d\n", at(11, "ERROR b"), at(12, "c"))
        self.assertEqual(self.read("ranks=1-2/all.log"), f"[1] {at(11, 'ERROR b')}[2] {at(12, 'c')}")
        for window in "1s..3s", "2025-03-04T09:00:11..2025-03-04T10:00:13+01:00":
            for name in "all.log", "grouped.log":
                self.assertEqual(self.read(f"time={window}/{name}"), self.read("ranks=1-2/all.log"))
        self.assertEqual(self.read("time=2s../errors.log"), f"[0] {at(13, 'ERROR d')}[0]   d\n")
        self.assertEqual(self.read("ranks=1/errors.log"), f"[1] {at(11, 'ERROR b')}")
        last = self.read("ranks=0,2/time=..2s/last.log")
        self.assertIn("silent:        2\n", last)
        self.assertTrue(last.endswith(f"[0] {at(10, 'a')}"), last)

    def test_the_odd_rank_stands_out(self):
        self.write(*(at(rank, f"node{rank // 4} pid={700 + rank} rank {rank} starts") +
                     at(10, "tick") + at(20, "loss nan" if rank == 5 else "loss 0.5") +
                     at(30, "tick") * (rank != 5) for rank in range(8)))
        self.assertEqual(self.read("grouped.log"),
                         f"[0-7] {at(0, 'node0 pid=700 rank 0 starts')}[0-7] {at(10, 'tick')}"
                         f"[0-4,6-7] {at(20, 'loss 0.5')}[5] {at(20, 'loss nan')}"
                         f"[0-4,6-7] {at(30, 'tick')}")

    def test_without_times_an_odd_line_keeps_its_context(self):
        self.write("a\nb\nc\nd\n", "a\nb\nodd\n  detail\nc\nd\n", "a\nb\nc\nd\n")
        self.assertEqual(self.read("grouped.log"),
                         "[0-2] a\n[0-2] b\n[1] odd\n[1]   detail\n[0-2] c\n[0-2] d\n")

    def test_a_leading_number_that_counts_steps_is_no_label(self):
        for label in "", "{}: ", "[{}] ":
            with self.subTest(label):
                self.write(*("".join(f"{label.format(rank)}{step}: barrier\n" for step in (0, last))
                             for rank, last in enumerate((200, 200, 100))))
                first, odd = label.format(0), label.format(2)
                self.assertEqual(self.read("grouped.log"), f"[0-2] {first}0: barrier\n"
                                 f"[0-1] {first}200: barrier\n[2] {odd}100: barrier\n")
                self.assertIn(f"\n1 rank:\n[2] {odd}100: barrier\n", self.read("last.log"))

    def test_a_file_may_hold_the_labels_of_several_tasks(self):
        self.write("0: up\n1: up\n0: done\n", "2: up\n3: up\n2: done\n")
        self.assertEqual(self.read("grouped.log"), "[0-1] 0: up\n[0-1] 1: up\n[0-1] 0: done\n")

    def test_grouping_goes_on_when_its_room_is_full(self):
        lines = [f"{i} {'x' * 40000}\n" for i in range(1800)]
        self.write("".join(lines), "".join(lines))
        self.assertTrue(self.read("grouped.log") == "".join(f"[0-1] {line}" for line in lines))

    def test_errors_are_whole_and_the_earliest_is_first(self):
        python = ["Traceback (most recent call last):\n", '  File "a.py", line 1\n', "    f()\n",
                  "KeyError: 1\n", "\n",
                  "During handling of the above exception, another exception occurred:\n", "\n",
                  "Traceback (most recent call last):\n", '  File "a.py", line 3\n', "mine.Oops\n"]
        glog = [f"E0304 09:00:0{i}.0 7 a.py:1] {text}\n" for i, text in enumerate(
            ["Traceback (most recent call last):", "  File x", "  File y", "Boom"], 1)]
        self.write(at(0, "INFO 0 errors") + at(2, "ERROR failed") + "".join(python) + at(3, "fine"),
                   "".join(glog) + at(5, "WARNING retrying after error: timeout"),
                   at(1, "L2 error: 1.5e-07") + at(9, "a.cc:8 NCCL WARN lost"))
        self.assertEqual(self.read("errors.log"),
                         "".join(f"[1] {line}" for line in glog) + f"[0] {at(2, 'ERROR failed')}" +
                         "".join(f"[0] {line}" for line in python) +
                         f"[2] {at(9, 'a.cc:8 NCCL WARN lost')}")

    def test_last_words(self):
        waiting = at(1, "start") + at(70, "in barrier") + "\n"
        self.write(waiting, "", at(9, "reading") + "  shard 7\n", None, waiting, at(71, "in barrier"))
        self.assertEqual(self.read("last.log"), f"""\
missing:       3
silent:        1
stopped first: 2 at 2025-03-04T09:00:09Z, 61 s before the next

1 rank, at 2025-03-04T09:00:09Z:
[2] {at(9, "reading")}[2]   shard 7

3 ranks, at 2025-03-04T09:01:10Z to 2025-03-04T09:01:11Z:
[0,4-5] {at(70, "in barrier")}""")

    def test_last_words_are_alike_however_long_each_waited(self):
        self.write(*(f"timed out after {600000 + rank} milliseconds\n" for rank in range(3)), "stuck\n")
        self.assertEqual(self.read("last.log").split("\n\n")[1:],
                         ["1 rank:\n[3] stuck", "3 ranks:\n[0-2] timed out after 600000 milliseconds\n"])

    def test_a_rank_with_several_files_stops_with_its_last(self):
        for name, text in (("090000.7", at(1, "rolls over")), ("090001.7", at(50, "waits")),
                           ("090002.7", ""), ("090000.8", at(20, "stuck"))):
            (self.results / f"a.n1.me.log.INFO.20250304-{name}").write_text(text)
        self.assertEqual(self.cat(self.results, "merged/logs/a.INFO/last.log").decode(), f"""\
missing:       none
silent:        none
stopped first: 1 at 2025-03-04T09:00:20Z, 30 s before the next

1 rank, at 2025-03-04T09:00:20Z:
[1] {at(20, "stuck")}
1 rank, at 2025-03-04T09:00:50Z:
[0] {at(50, "waits")}""")

    def test_long_last_words_are_cut_between_characters(self):
        self.write("a" + "é" * 600 + "\n", "")
        self.assertIn("[0] a" + "é" * 499 + "...\n", self.read("last.log"))

    def test_more_ranks_than_descriptors(self):
        self.write(*(at(rank % 7, f"rank {rank} is up") for rank in range(1500)))
        done = self.rankfs("cat", self.results, f"{RUN}/grouped.log",
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
        self.assertEqual(done.stdout.decode(), f"[0-1499] {at(0, 'rank 0 is up')}")


class Mounted(LogCase):
    def test_exact_size_and_random_access(self):
        self.write(*("".join(at(i // 9, f"{rank} {i}") for i in range(30000)) for rank in range(4)))
        whole = self.read("all.log").encode()
        chance = random.Random(1)
        with self.mount(self.results) as mount, open(mount / RUN / "all.log", "rb") as log:
            self.assertEqual(os.fstat(log.fileno()).st_size, len(whole))
            for offset in (chance.randrange(len(whole)) for _ in range(50)):
                self.assertEqual(os.pread(log.fileno(), 999, offset), whole[offset:offset + 999])

    def test_follow_only_grows_and_waits_for_whole_lines(self):
        self.write(at(5, "a") + "2025-03-04T09:00:06 ha", at(4, "b"))
        with self.mount(self.results) as mount:
            follow = mount / RUN / "follow.log"
            shown = f"[1] {at(4, 'b')}[0] {at(5, 'a')}"
            self.assertEqual(follow.read_text(), shown)
            for name, more, line in (("out.0.log", "lf\n", f"[0] {at(6, 'half')}"),
                                     ("out.1.log", at(1, "late"), f"[1] {at(1, 'late')}"),
                                     ("out.2.log", at(9, "new"), f"[2] {at(9, 'new')}")):
                with open(self.results / name, "a", encoding="ascii") as log:
                    log.write(more)
                shown += line
                wait_for(lambda: len(follow.read_text()) >= len(shown), "the new line")
                self.assertEqual(follow.read_text(), shown)

    def test_follow_repeats_nothing_when_a_header_gets_its_stamp_or_a_gzip_file_grows(self):
        self.write("header\n")
        zipped = self.results / "out.1.log.gz"
        zipped.write_bytes(gzip.compress(at(5, "a").encode()))
        with self.mount(self.results) as mount:
            follow = mount / RUN / "follow.log"
            shown = f"[0] header\n[1] {at(5, 'a')}"
            self.assertEqual(follow.read_text(), shown)
            with open(self.results / "out.0.log", "a", encoding="ascii") as log:
                log.write(at(1, "b"))
            with open(zipped, "ab") as log:
                log.write(gzip.compress(at(6, "c").encode()))
            wait_for(lambda: at(6, "c") in follow.read_text(), "the new lines")
            self.assertEqual(follow.read_text(), f"{shown}[0] {at(1, 'b')}[1] {at(6, 'c')}")


class Torchrun(LogCase):
    def write_rank(self, folder, **files):
        (self.results / folder).mkdir(parents=True)
        for name, text in files.items():
            (self.results / folder / name.replace("_", ".")).write_text(text)

    def test_a_hung_job_of_64_nodes_by_8_ranks(self):
        """Rank 137 is stuck, 300 never wrote, node 63 is short of a rank, and the rest time out."""
        chance = random.Random(8)
        for node in range(64):
            folder = "job_7_" + "".join(chance.choices("abcxyz019_", k=8))
            for local in range(8 - (node == 63)):
                rank = node * 8 + local
                err = "".join(f"[rank{rank}]:I0304 09:00:{step:02}.{rank:06} {9000 + rank} "
                              f"train.py:88] step {step}\n" for step in range(4 + (rank != 137)))
                if rank != 137:
                    err += (f"[rank{rank}]:[E304 09:10:04.{rank:09} ProcessGroupNCCL.cpp:616] "
                            f"[Rank {rank}] Watchdog caught collective operation timeout\n")
                self.write_rank(f"{folder}/attempt_0/{local}", stderr_log=err * (rank != 300),
                                stdout_log=f"gpu{node}:{9000 + rank}:{9900 + rank} [{local}] NCCL INFO up\n")
        self.assertEqual(self.ls(self.results, "merged/logs"), ["stderr", "stdout"])
        self.assertEqual(self.ls(self.results, folder), ["attempt_0"])
        self.assertNotIn("merged", self.ls(self.results, f"{folder}/attempt_0"))

        last = self.cat(self.results, "merged/logs/stderr/last.log").decode().splitlines()
        self.assertEqual(last[:2], ["missing:       511", "silent:        300"])
        self.assertRegex(last[2], r"^stopped first: 137 at .*, 601 s before the next$")
        self.assertRegex(last[5], r"^\[137\] .* step 3$")
        self.assertRegex(last[8], r"^\[0-136,138-299,301-510\] .* Watchdog caught")
        self.assertEqual(len(last), 9)
        grouped = self.cat(self.results, "merged/logs/stderr/grouped.log").decode().splitlines()
        self.assertEqual([line.split()[0] for line in grouped],
                         ["[0-299,301-510]"] * 4 + ["[0-136,138-299,301-510]"] * 2)
        self.assertEqual(self.cat(self.results, "merged/logs/stdout/ranks=137/all.log"),
                         b"[137] gpu17:9137:10037 [1] NCCL INFO up\n")
        self.assertEqual(self.cat(self.results, "merged/logs/stdout/grouped.log").count(b"\n"), 1)

    def test_ranks_are_assigned_around_those_that_are_known(self):
        for node, text in ("aaaaaaaa", "a\n"), ("bbbbbbbb", "[rank{}]: b\n"), ("cccccccc", "c\n"):
            for local in range(2):
                self.write_rank(f"none_{node}/attempt_0/{local}", stderr_log=text.format(local))
        self.assertEqual([(row["rank"], row["file"][5], row["rank_from"]) for row in
                          self.table(self.results, "merged/logs/stderr/workers.tsv")],
                         [("0", "b", "lines"), ("1", "b", "lines"), ("2", "a", "assigned"),
                          ("3", "a", "assigned"), ("4", "c", "assigned"), ("5", "c", "assigned")])
        self.assertRegex(self.problems("merged/logs/stderr")[-1][2], "assigned.*: 2-5$")

    def test_attempts_and_jobs_are_runs_of_their_own(self):
        for attempt in range(2):
            self.write_rank(f"a_12345678/attempt_{attempt}/0", stdout_log=f"try {attempt}\n")
        self.assertEqual(self.ls(self.results, "merged/logs"), ["stdout", "stdout.attempt_1"])
        self.assertEqual(self.cat(self.results, "merged/logs/stdout.attempt_1/all.log"), b"[0] try 1\n")
        for root in "a_12345678", "a_12345678/attempt_0":
            self.assertEqual(self.cat(self.results / root, "merged/logs/stdout/all.log"), b"[0] try 0\n")
        self.write_rank("b_12345678/attempt_0/0", stdout_log="other\n")
        self.assertEqual(self.ls(self.results, "merged/logs"),
                         ["stdout.a", "stdout.a.attempt_1", "stdout.b"])

    def test_error_json_feeds_errors_log(self):
        failure = {"message": {"message": "ValueError: é", "extraInfo": {
            "py_callstack": "Traceback:\n  File x\n", "timestamp": "1741078801"}}}
        self.write_rank("j_12345678/attempt_0/0", stderr_log=at(2, "ERROR peer died"))
        self.write_rank("j_12345678/attempt_0/1", stderr_log="", error_json=json.dumps(failure))
        self.assertEqual(self.cat(self.results, "merged/logs/stderr/errors.log").decode(),
                         "[1] error.json: ValueError: é\n[1] Traceback:\n[1]   File x\n"
                         f"[0] {at(2, 'ERROR peer died')}")
        self.write_rank("j_12345678/attempt_0/2", stderr_log="", error_json='{"message": {"mes')
        self.assertIn(b'[2] error.json: {"message": {"mes\n',
                      self.cat(self.results, "merged/logs/stderr/errors.log"))
        self.assertEqual(self.problems("merged/logs/stderr")[0][:2],
                         ("error", "j_12345678/attempt_0/2/error.json"))
