"""The commands, as a user types them."""

import os
import pty
import signal
import subprocess

import tau
from support import BUILD, RANKFS, SAMPLE, SOURCE, TIMEOUT, Case, is_mounted, need, wait_for

TRC = "merged/tau/tau.trc"
DATA = SOURCE / "tests/data"


class Usage(Case):
    def complaint(self, *args, status=2):
        done = self.rankfs(*args, status=status, cwd=self.scratch)
        self.assertEqual(done.stdout, b"")
        return done.stderr.decode()

    def test_help_and_version(self):
        text = self.rankfs("--help").stdout.decode()
        for command in ("mount", "unmount", "ls", "cat", "export", "index", "check", "cache"):
            self.assertIn(command, text)
            self.assertIn(command, self.rankfs(command, "--help").stdout.decode())
        self.assertIn(b"rankfs ls", self.rankfs("ls", "-l", "--help").stdout)
        self.assertRegex(self.rankfs("--version").stdout, rb"^rankfs \d+\.\d+\.\d+\n$")

    def test_options_may_stand_anywhere_before_two_dashes(self):
        (self.results / "-l").write_bytes(b"a file")
        for env in os.environ, {**os.environ, "POSIXLY_CORRECT": "1"}:
            long = self.rankfs("-l", "ls", self.results, env=env).stdout
            self.assertNotEqual(long, self.rankfs("ls", self.results, env=env).stdout)
            self.assertEqual(long, self.rankfs("ls", self.results, "-lo", "strict", env=env).stdout)
            self.assertEqual(self.rankfs("cat", "--", self.results, "-l", env=env).stdout, b"a file")

    def test_mistakes_get_the_nearest_right_word(self):
        for args, status, wanted in (
                (["chek", SAMPLE], 2, "did you mean 'check'"),
                (["umount", "mnt"], 2, "did you mean 'unmount'"),
                (["help"], 2, "did you mean '--help'"),
                (["merge", SAMPLE, "out"], 2, "'merge' is no command and no directory; see"),
                (["--verison"], 2, "did you mean '--version'"),
                (["--versio"], 2, "did you mean '--version'"),
                (["ls", SAMPLE, "-o"], 2, "-o needs an option"),
                (["ls", SAMPLE, "--strict"], 2, "did you mean '-o strict'"),
                (["ls", SAMPLE, "-o", "memroy=1G"], 2, "did you mean 'memory'"),
                ([SAMPLE, self.results, "-o", "allow_others"], 2, "did you mean 'allow_other'"),
                (["ls", SAMPLE, "-o", "ranks=0"], 2, "unknown option 'ranks'; see rankfs --help"),
                (["ls", SAMPLE, "-o", "memory=lots"], 2, "expected a size"),
                (["ls", SAMPLE, "-o", "zone=2"], 2, "like +02:00"),
                (["ls", "-x", SAMPLE], 2, "unknown option '-x'"),
                (["ls", "-lh", SAMPLE], 2, "unknown option '-h'"),
                (["ls", "-é", SAMPLE], 2, "unknown option '-é'"),
                (["cat", SAMPLE / TRC], 2, f"two words: {SAMPLE} {TRC}\n"),
                ([SAMPLE, self.scratch / "absent"], 2, "make it with mkdir"),
                (["unmount", self.scratch / "absent"], 2, "No such file or directory\n"),
                (["export", SAMPLE, TRC, "-"], 1, "use rankfs cat"),
                (["export", SAMPLE, TRC, f"{self.scratch}/absent/"], 1, "there is no folder"),
                (["export", SAMPLE, "merged", SAMPLE / "events.0.edf"], 1, "exists; remove it"),
                (["cat", SAMPLE], 2, "usage: rankfs cat"),
                (["cache", "purge"], 2, "did you mean 'prune'"),
                (["ls", self.scratch / "absent"], 2, "No such file"),
                (["cat", SAMPLE, "merge/tau/tau.trc"], 1, "did you mean 'merged'"),
                (["cat", SAMPLE, "merged/tau/trace/event.tsv"], 1, "did you mean 'events.tsv'"),
                (["cat", SAMPLE, "merged/tau/rank=1/tau.trc"], 1, "did you mean 'ranks='"),
                (["cat", SAMPLE, "merged/tau/ranks=1/ranks=2/tau.trc"], 1, "is repeated"),
                (["cat", SAMPLE, "merged/tau/trace/ranks=1/events.tsv"], 1, "behind the run's folder"),
                (["cat", SAMPLE, "merged/tau/context=1/tau.trc"], 1, "does not apply"),
                (["cat", SAMPLE, "merged/tau"], 1, "is a directory"),
                (["cat", SAMPLE, "../sample/events.0.edf"], 1, "leads out")):
            with self.subTest(args=args):
                self.assertIn(wanted, self.complaint(*args, status=status))

    def test_a_full_stdout_is_an_error(self):
        with open("/dev/full", "wb") as full:
            for args, status in ((["cat", SAMPLE, TRC], 1), (["ls", SAMPLE], 1), (["check", DATA / "logs"], 2)):
                done = subprocess.run([RANKFS, "-o", f"cache={self.cache}", *args], stdout=full,
                                      stderr=subprocess.PIPE, timeout=TIMEOUT, check=False)
                self.assertEqual(done.returncode, status)
                self.assertIn(b"No space left", done.stderr)


class Tree(Case):
    def test_merged_appears_where_there_are_runs(self):
        self.copy(SAMPLE, "a/job")
        self.copy(SAMPLE, "taken")
        (self.results / "taken/merged").write_text("mine")
        self.assertEqual(self.ls(self.results, ""), ["a", "merged", "taken"])
        self.assertEqual(self.ls(self.results, "a"), ["job"])
        self.assertIn(b"rankfs looks for", self.cat(self.results, "merged/README.txt"))
        self.assertIn(b"tau/", self.cat(self.results, "a/job/merged/README.txt"))
        self.assertEqual(self.cat(self.results, "taken/merged"), b"mine")
        self.assertEqual(self.cat(self.results, "taken/merged.rankfs/tau/tau.trc"),
                         self.cat(SAMPLE, TRC))

    def test_symlinks_are_followed_as_in_a_mount(self):
        self.copy(SAMPLE, "job")
        (self.results / "latest").symlink_to("job")
        (self.results / "edf").symlink_to("job/events.0.edf")
        self.assertEqual(self.cat(self.results, f"latest/{TRC}"), self.cat(SAMPLE, TRC))
        self.assertEqual(self.ls(self.results, "latest/"), self.ls(self.results, "job"))
        self.assertEqual(self.cat(self.results, "edf"), (SAMPLE / "events.0.edf").read_bytes())

    def test_every_listed_file_has_its_size_and_a_line_in_the_readme(self):
        readme = self.cat(SAMPLE, "merged/tau/README.txt").decode()
        lines = self.ls(SAMPLE, "merged/tau", "-lR")
        self.assertGreater(len(lines), 10)
        for mode, size, _, _, name in map(str.split, lines):
            if mode.startswith("-"):
                self.assertEqual(len(self.cat(SAMPLE, f"merged/tau/{name}")), int(size), name)
                self.assertIn(os.path.basename(name), readme)


class Export(Case):
    def test_a_file_and_a_folder(self):
        self.rankfs("export", SAMPLE, TRC, self.results / "out.trc")
        self.rankfs("export", SAMPLE, "merged/tau/ranks=1/trace", self.results)
        self.assertEqual(sorted(os.listdir(self.results)), ["out.trc", "trace"])
        self.assertEqual((self.results / "out.trc").read_bytes(), self.cat(SAMPLE, TRC))
        self.assertEqual((self.results / "trace/events.tsv").read_bytes(),
                         self.cat(SAMPLE, "merged/tau/ranks=1/trace/events.tsv"))

    def test_a_failure_leaves_nothing(self):
        tau.write_rank(self.results, 0, [], finished=False)
        out = self.scratch / "out"
        out.mkdir()
        self.rankfs("export", self.results, "merged/tau", out / "tau", "-o", "strict", status=1)
        self.assertEqual(os.listdir(out), [])

    def test_an_interrupt_leaves_nothing(self):
        subprocess.run([BUILD / "make_tau_run", self.results, "4", "2000000"], check=True)
        out = self.scratch / "out"
        out.mkdir()
        with subprocess.Popen([RANKFS, "export", "-o", f"cache={self.cache}", self.results,
                               "merged/tau/trace", out / "trace"]) as process:
            wait_for(lambda: os.listdir(out), "the draft")
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(os.listdir(out), [])

    def test_results_and_devices_are_never_written(self):
        self.copy(SAMPLE)
        os.mkfifo(self.scratch / "fifo")
        for destination in (self.results / "tau.trc", self.scratch / "fifo"):
            self.rankfs("export", self.results, TRC, destination, status=1)
        self.assertEqual(sorted(os.listdir(self.results)), sorted(os.listdir(SAMPLE)))
        self.assertTrue((self.scratch / "fifo").is_fifo())

    def test_a_terminal_gets_a_progress_bar(self):
        subprocess.run([BUILD / "make_tau_run", self.results, "4", "200000"], check=True)
        self.assertEqual(self.rankfs("export", self.results, TRC, self.scratch / "a").stderr, b"")
        for args in (["index", self.results],
                     ["export", self.results, "merged/tau/trace", self.scratch / "b"]):
            ours, theirs = pty.openpty()
            subprocess.run([RANKFS, "-o", f"cache={self.cache}", *args], stderr=theirs, check=True)
            self.assertRegex(os.read(ours, 4096), rb"\[[# ]+\] +\d+%")
            os.close(ours)
            os.close(theirs)


class Upkeep(Case):
    def test_check_tells_clean_from_damaged(self):
        self.assertEqual(self.rankfs("check", SAMPLE).stdout, b"")
        (self.copy(SAMPLE, "deep/down") / "events.1.edf").unlink()
        self.assertRegex(self.rankfs("check", self.results, status=1).stdout,
                         rb"^error: deep/down/events.1.edf: is missing")

    def test_check_names_the_run_of_a_problem_that_has_no_file(self):
        self.assertIn(b"note: logs/merged/logs/stderr: ranks that",
                      self.rankfs("check", self.copy(DATA / "logs", "logs").parent).stdout)

    def test_check_does_not_call_clean_what_it_could_not_read(self):
        self.copy(SAMPLE, "open")
        closed = self.copy(SAMPLE, "closed")
        closed.chmod(0)
        self.addCleanup(closed.chmod, 0o755)
        without_override = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
        done = subprocess.run([*without_override * (os.geteuid() == 0), RANKFS, "check", self.results,
                               "-o", f"cache={self.cache}"], capture_output=True, check=False)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"closed: Permission denied", done.stderr)

    def test_index_fills_the_cache_and_prune_trims_only_that(self):
        self.rankfs("index", SAMPLE)
        indexed = sorted(os.listdir(self.cache))
        self.assertEqual(self.cache.stat().st_mode & 0o077, 0)
        self.assertIn(f": {len(indexed)} files", self.rankfs("cache").stdout.decode())
        self.ls(SAMPLE, "merged/tau/trace/trace.json", "-l")
        self.assertEqual(sorted(os.listdir(self.cache)), indexed)
        (self.cache / "notes.txt").write_text("not the cache's")
        self.rankfs("cache", "prune", "-o", "cache_max=0")
        self.assertEqual(os.listdir(self.cache), ["notes.txt"])

    def test_the_default_cache_follows_xdg(self):
        subprocess.run([RANKFS, "index", SAMPLE], env={**os.environ, "XDG_CACHE_HOME": self.cache},
                       check=True)
        self.assertTrue(os.listdir(self.cache / "rankfs"))

    def test_a_tilde_in_an_option_is_the_home_directory(self):
        self.rankfs("index", SAMPLE, "-o", "strict,cache=~/kept", cwd=self.results,
                    env={**os.environ, "HOME": self.scratch})
        self.assertTrue(os.listdir(self.scratch / "kept"))


class Daemon(Case):
    def test_mount_returns_when_it_answers_and_unmount_ends_it(self):
        need(os.access("/dev/fuse", os.W_OK), "/dev/fuse")
        point = self.results
        self.addCleanup(lambda: is_mounted(point) and subprocess.run(["fusermount3", "-uz", point]))
        # These options are what mount(8) passes on from an fstab line.
        done = self.rankfs(SAMPLE, point, "-o", "rw,dev,suid,nofail,x-systemd.automount")
        self.assertIn(f"{point}/merged/tau", done.stdout.decode())
        self.assertEqual(subprocess.check_output(["cat", point / TRC], timeout=TIMEOUT),
                         self.cat(SAMPLE, TRC))
        self.assertEqual(os.statvfs(point).f_flag & 7, os.ST_RDONLY | os.ST_NOSUID | os.ST_NODEV)
        self.assertIn(b"already mounted", self.rankfs(SAMPLE, point, status=2).stderr)
        self.rankfs("unmount", point)
        self.assertFalse(is_mounted(point))
        self.assertIn(b"not a rankfs mount", self.rankfs("unmount", point, status=1).stderr)

    def test_swapped_operands_do_not_hide_the_results_silently(self):
        empty = self.scratch / "mnt"
        empty.mkdir()
        with self.mount(empty, at=self.copy(SAMPLE)) as mount:
            self.assertIn(f"the files in {self.results} are hidden", mount.log.read_text())
        with self.mount(self.results, at=empty) as mount:
            self.assertNotIn("hidden", mount.log.read_text())
