"""Programs work in a writable mount as they do in the directory under it."""

import contextlib
import errno
import fcntl
import mmap
import os
import shutil
import socket
import stat
import struct
import subprocess
import sys
import threading
import time

import file_series
from support import SAMPLE, TIMEOUT, Case, need, program, wait_for
from test_handles import content, handle_of

TRC = "merged/tau/tau.trc"


def shell(script, cwd):
    return subprocess.run(["sh", "-ec", script], cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          check=True, timeout=TIMEOUT, text=True).stdout


class Writable(Case):
    """`self.inside` is a writable mount of `self.results`."""

    def setUp(self):
        super().setUp()
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.mounted = self.stack.enter_context(self.mount(self.results, "-o", "writable"))
        self.inside = self.mounted.path

    def open(self, path, flags):
        fd = os.open(path, flags, 0o644)
        self.stack.callback(os.close, fd)
        return fd

    def assert_fails(self, code, call, *args):
        with self.assertRaises(OSError) as caught:
            call(*args)
        self.assertEqual(errno.errorcode[caught.exception.errno], errno.errorcode[code])


class Files(Writable):
    def test_a_random_series_goes_as_in_a_plain_directory(self):
        for seed in range(3):
            plain, ours = self.scratch / f"plain{seed}", self.inside / str(seed)
            for step, pair in enumerate(zip(file_series.run(plain, seed, 1500), file_series.run(ours, seed, 1500))):
                self.assertEqual(*pair, f"seed {seed}, step {step}")
            self.assertEqual(file_series.state(plain), file_series.state(self.results / str(seed)))
            self.assertEqual(file_series.state(plain), file_series.state(ours))

    def test_open_files_outlive_their_names(self):
        (self.inside / "a").mkdir()
        fd = self.open(self.inside / "a/f", os.O_RDWR | os.O_CREAT)
        folder = self.open(self.inside / "a", os.O_PATH)
        (self.inside / "a").rename(self.inside / "b")
        (self.results / "b").rename(self.results / "c")
        os.write(fd, b"one")
        os.rename("f", "g", src_dir_fd=folder, dst_dir_fd=folder)
        self.assertEqual((self.results / "c/g").read_bytes(), b"one")
        (self.inside / "c/g").unlink()
        os.fchmod(fd, 0o600)
        os.ftruncate(fd, 2)
        self.assertEqual((os.pread(fd, 9, 0), os.fstat(fd).st_nlink), (b"on", 0))
        self.assertEqual(os.listdir(self.results / "c"), [])

    def test_a_reader_never_misses_a_file_that_is_replaced_over_and_over(self):
        (self.inside / "f").write_text("whole")
        script = "import os\nfor _ in range(500):\n open('t', 'w').write('whole'); os.rename('t', 'f')"
        with subprocess.Popen([sys.executable, "-c", script], cwd=self.inside) as writer:
            while writer.poll() is None:
                self.assertEqual((self.inside / "f").read_text(), "whole")
        self.assertEqual(writer.returncode, 0)

    def test_appends_from_inside_and_outside_keep_every_line(self):
        def append(folder, letter):
            with open(folder / "log", "ab", buffering=0) as log:
                for _ in range(300):
                    log.write(letter * 700 + b"\n")

        writers = [threading.Thread(target=append, args=pair) for pair in
                   ((self.inside, b"a"), (self.inside, b"b"), (self.results, b"c"))]
        for writer in writers:
            writer.start()
        for writer in writers:
            writer.join()
        self.assertEqual(sorted((self.inside / "log").read_bytes().split()),
                         [letter * 700 for letter in (b"a", b"b", b"c") for _ in range(300)])

    def test_a_shared_mapping_reaches_its_place_even_in_a_file_that_appends(self):
        fd = self.open(self.inside / "f", os.O_RDWR | os.O_CREAT | os.O_APPEND)
        os.posix_fallocate(fd, 0, 8192)
        with mmap.mmap(fd, 8192) as mapped:
            mapped[4094:4098] = b"edge"
            mapped.flush()
        os.write(fd, b"end")
        self.assertEqual((self.results / "f").read_bytes(), bytes(4094) + b"edge" + bytes(4094) + b"end")

    def test_an_open_sees_what_was_done_outside_just_before(self):
        for text in ("short", "much longer", "same length", ""):
            (self.results / "f").write_text(text)
            self.assertEqual((self.inside / "f").read_text(), text)
        (self.results / "f").unlink()
        (self.results / "g").write_text("perhaps with the same inode number")
        (self.inside / "g").stat()
        (self.inside / "f").write_text("new")
        self.assertEqual([(self.results / name).read_text()[:3] for name in "fg"], ["new", "per"])

    def test_special_files_programs_and_attributes(self):
        shutil.copy(shutil.which("echo"), self.inside / "echo")
        self.assertEqual(shell("mkfifo pipe; ./echo hello >pipe & cat pipe", self.inside), "hello\n")
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(self.inside / "socket"))
        self.assertTrue(stat.S_ISSOCK((self.results / "socket").stat().st_mode))
        os.setxattr(self.inside / "echo", "user.k", b"v")
        self.assertEqual(os.getxattr(self.results / "echo", "user.k"), b"v")
        self.assertIn("user.k", os.listxattr(self.inside / "echo"))
        os.removexattr(self.inside / "echo", "user.k")
        self.assert_fails(errno.ENODATA, os.getxattr, self.inside / "echo", "user.k")
        self.assertEqual(os.statvfs(self.inside).f_blocks, os.statvfs(self.results).f_blocks)

    def test_a_file_without_a_name_works_or_is_refused_as_programs_expect(self):
        try:
            fd = self.open(self.inside, os.O_TMPFILE | os.O_RDWR)
        except OSError as error:  # it takes libfuse 3.17
            self.assertEqual(error.errno, errno.EOPNOTSUPP)
            return
        os.write(fd, b"x")
        os.link(f"/proc/self/fd/{fd}", "named", dst_dir_fd=self.open(self.inside, os.O_PATH))
        self.assertEqual((self.results / "named").read_bytes(), b"x")

    def test_what_was_written_survives_a_killed_daemon(self):
        for name, access in (("w", os.O_WRONLY), ("rw", os.O_RDWR)):
            fd = os.open(self.inside / name, access | os.O_CREAT)
            self.stack.callback(os.closerange, fd, fd + 1)  # which ignores the error
            os.write(fd, b"kept")
        self.mounted.kill()
        self.assert_fails(errno.ENOTCONN, os.write, fd, b"lost")
        self.assertEqual([(self.results / name).read_bytes() for name in ("w", "rw")], [b"kept"] * 2)

    def test_a_full_disk_is_the_writers_error(self):
        need(os.geteuid() == 0, "root")
        (self.results / "small").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64k", "small", self.results / "small"], check=True)
        self.stack.callback(subprocess.run, ["umount", "-l", self.results / "small"], check=True)
        fd = self.open(self.inside / "small/f", os.O_WRONLY | os.O_CREAT)
        self.assertEqual(os.write(fd, bytes(100_000)), 65536)
        self.assert_fails(errno.ENOSPC, os.write, fd, b"x")
        self.assert_fails(errno.ENOSPC, os.posix_fallocate, fd, 0, 100_000)

    def test_handles_outlive_a_rename_and_the_daemon(self):
        need(os.geteuid() == 0, "root, to open a handle")
        self.copy(SAMPLE, "job")
        shell("mkdir job/sub; echo x >job/sub/old; mv job/sub/old job/sub/f", self.inside)
        handles = [handle_of(self.inside / "job" / path) for path in ("sub/f", "sub", "merged/tau", TRC)]
        before = [content(self.mounted, handle) for handle in handles]
        for handle, expected in zip(handles, before):
            with self.mount(self.results, "-o", "writable") as later:
                self.assertTrue(content(later, handle) == expected)


class Locks(Writable):
    def can_lock(self, folder, call):
        script = f"import fcntl; f = open('f', 'r+'); fcntl.{call}"
        return not subprocess.run([sys.executable, "-c", script], cwd=folder, stderr=subprocess.DEVNULL,
                                  timeout=TIMEOUT, check=False).returncode

    def test_they_hold_both_inside_and_outside_until_the_close(self):
        for kind in ("flock", "lockf"):
            call = f"{kind}(f, fcntl.LOCK_EX | fcntl.LOCK_NB)"
            for holder, other in ((self.inside, self.inside), (self.inside, self.results),
                                  (self.results, self.inside)):
                with self.subTest(kind=kind, holder=holder, other=other):
                    with open(holder / "f", "wb") as file:
                        getattr(fcntl, kind)(file, fcntl.LOCK_EX)
                        self.assertFalse(self.can_lock(other, call))
                    self.assertTrue(self.can_lock(other, call))

    def test_ranges_belong_to_a_process(self):
        first, second = (self.open(self.inside / "f", os.O_RDWR | os.O_CREAT) for _ in range(2))
        fcntl.lockf(first, fcntl.LOCK_EX, 10)
        fcntl.lockf(second, fcntl.LOCK_EX | fcntl.LOCK_NB, 10, 5)
        self.assertTrue(self.can_lock(self.inside, "lockf(f, fcntl.LOCK_EX | fcntl.LOCK_NB, 10, 15)"))
        asked = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
        answer = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 15, os.getpid())
        self.assertTrue(self.can_lock(self.inside, f"fcntl(f, fcntl.F_GETLK, {asked}) == {answer} or exit(1)"))

    def test_a_counter_under_a_lock_loses_no_step(self):
        (self.results / "f").write_text("0")
        script = ("import fcntl, os\nf = os.open('f', os.O_RDWR)\nfor _ in range(200):\n"
                  " fcntl.lockf(f, fcntl.LOCK_EX)\n os.pwrite(f, b'%d' % (int(os.pread(f, 9, 0)) + 1), 0)\n"
                  " fcntl.lockf(f, fcntl.LOCK_UN)")
        counters = [subprocess.Popen([sys.executable, "-c", script], cwd=folder)
                    for folder in (self.inside, self.inside, self.results)]
        self.assertEqual([counter.wait(TIMEOUT) for counter in counters], [0] * 3)
        self.assertEqual((self.results / "f").read_text(), "600")

    def test_a_waiter_can_time_out(self):
        fcntl.flock(self.open(self.results / "f", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
        waiter = subprocess.run([program("flock"), "-w", "0.1", self.inside / "f", "true"], timeout=TIMEOUT,
                                check=False)
        self.assertEqual(waiter.returncode, 1)


class Merged(Writable):
    def setUp(self):
        super().setUp()
        self.copy(SAMPLE, "job")
        self.job = self.inside / "job"
        self.right = self.cat(SAMPLE, TRC)

    def test_nothing_can_be_stored_there(self):
        (self.job / "f").touch()
        merged = self.job / "merged"
        for call, *args in (((merged / "new").touch,), ((merged / "new").mkdir,), (os.truncate, self.job / TRC, 0),
                            (open, self.job / TRC, "r+b"), (os.chmod, merged, 0o777),
                            (os.rename, self.job / "f", merged / "f"), (os.link, self.job / "f", merged / "f"),
                            (os.rename, merged, self.job / "other"), (os.symlink, "f", merged / "f")):
            self.assert_fails(errno.EROFS, call, *args)
        self.assertIn("mv -T", self.mounted.log.read_text())
        self.assertEqual((self.job / TRC).read_bytes(), self.right)

    def test_a_job_can_have_its_own(self):
        shell("mkdir own; mv -T own merged; echo x >merged/f", self.job)
        self.assertEqual((self.results / "job/merged/f").read_text(), "x\n")
        self.assertEqual((self.job / "merged.rankfs/tau/tau.trc").read_bytes(), self.right)
        shell("mkdir -p plain/merged; echo x >plain/merged/f", self.inside)

    def test_removing_it_changes_nothing_even_while_someone_is_in_it(self):
        self.open(self.job / "merged/tau", os.O_RDONLY)
        shell("rm -r merged", self.job)
        self.assertEqual((self.job / TRC).read_bytes(), self.right)

    def test_a_run_can_be_moved_and_removed(self):
        self.assertEqual((self.job / TRC).read_bytes(), self.right)
        shell("mv job moved; mkdir job", self.inside)
        self.assertEqual((self.inside / "moved" / TRC).read_bytes(), self.right)
        self.assertEqual(os.listdir(self.job), [])
        shell("rm -r moved", self.inside)
        for number, script in enumerate(("rm -r run/*; rmdir run", "find run -delete")):
            (self.results / f"{number}/run").mkdir(parents=True)
            for rank in range(2):
                (self.results / f"{number}/run/app.{rank}.log").write_text("2025-03-04T09:15:00 step\n")
            self.assertIn("merged", os.listdir(self.inside / f"{number}/run"))
            shell(script, self.inside / str(number))
            self.assertEqual(os.listdir(self.results / str(number)), [])

    def test_it_shows_what_was_written_through_the_mount(self):
        shell(f"mkdir copy; cp {SAMPLE}/* copy", self.inside)
        self.assertEqual((self.inside / "copy" / TRC).read_bytes(), self.right)
        shell(f"cp {TRC} ../saved", self.job)
        self.assertEqual((self.results / "saved").read_bytes(), self.right)


class Descriptors(Case):
    def test_few_are_enough_for_many_files_and_none_stays_open(self):
        def descriptors():
            return len(os.listdir(f"/proc/{mount.daemon.pid}/fd"))

        with self.mount(self.results, "-o", "writable") as mount:
            shell(f"prlimit --pid {mount.daemon.pid} --nofile=2000", "/")
            before = descriptors()
            for number in range(2500):
                (mount / f"f{number}").touch()
            shell("mkdir -p a/b/c; mv f1* a/b/c; mv f20 f21; rm -r a f*", mount.path)
            time.sleep(0.1)
            wait_for(lambda: descriptors() < before + 40, "descriptors to be closed")  # pipes, two a thread
