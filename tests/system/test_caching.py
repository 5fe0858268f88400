"""Large files are read past the page cache where the kernel can, and stay real files."""

import itertools
import mmap
import os
import random
import re
import shutil
import subprocess

import job
from job import digest
from support import Case, need, wait_for
from test_mount import by_sendfile

TRC = "merged/tau/tau.trc"
SIZE = 3_000_001
# Root's shared mount has no backing files, like any mount of a user.
WRITABLE = ["writable", "writable,allow_other"] if os.geteuid() == 0 else ["writable"]


def kernel_is_at_least(*version):
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= version


def by_shared_mapping(path):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        return mapped[:]


class LargeFiles(Case):
    def setUp(self):
        super().setUp()
        self.data = random.Random(1).randbytes(SIZE)

    def test_each_way_to_read_gives_the_same_bytes(self):
        job.make_run(self.results, 3, 60_000)
        wanted = {"binary": self.data, "text": self.data.hex().encode(), TRC: self.cat(self.results, TRC)}
        for name in "binary", "text":
            (self.results / name).write_bytes(wanted[name])
            os.utime(self.results / name, (0, 0))  # a file that may be growing is always direct
        direct = ["direct_io"] if kernel_is_at_least(6, 6) else []
        for options in "ro", *WRITABLE, *direct:
            with self.mount(self.results, "-o", options) as mount:
                for name, data in wanted.items():
                    for read in by_sendfile, by_shared_mapping, type(mount.path).read_bytes:
                        self.assertEqual(digest(read(mount / name)), digest(data), (options, name, read))

    def check_reader_and_writer(self, path, modes):
        with open(path, modes[0], buffering=0) as first, open(path, modes[1], buffering=0) as second:
            reader, writer = (first, second) if modes[0] == "rb" else (second, first)
            self.assertEqual(digest(reader.read()), digest(self.data))
            with mmap.mmap(writer.fileno(), SIZE) as mapped:
                mapped[:6] = b"mapped"
                self.assertEqual(os.pread(reader.fileno(), 6, 0), b"mapped")
                os.pwrite(writer.fileno(), b"written", 6)
                self.assertEqual(mapped[:13], b"mappedwritten")
            os.pwrite(writer.fileno(), b"end", SIZE)
            self.assertEqual(reader.read(), b"end")

    def test_a_reader_and_a_writer_see_each_other_whoever_opens_first(self):
        file = self.results / "f"
        for options, modes in itertools.product(WRITABLE, (("rb", "r+b"), ("r+b", "rb"))):
            file.write_bytes(self.data)
            with self.subTest(options=options, modes=modes), self.mount(self.results, "-o", options) as mount:
                self.check_reader_and_writer(mount / file.name, modes)
                self.assertEqual(digest(file.read_bytes()), digest(b"mappedwritten" + self.data[13:] + b"end"))

    def test_a_large_program_runs(self):
        shutil.copy(shutil.which("echo"), self.results / "echo")
        os.truncate(self.results / "echo", SIZE)
        for options in "ro", *WRITABLE:
            with self.mount(self.results, "-o", options) as mount:
                self.assertEqual(subprocess.check_output([mount / "echo", options], text=True), f"{options}\n")


class GrowingFiles(Case):
    def append(self, count=1):
        for rank in range(2):
            with open(self.results / f"app.{rank}.log", "ab") as log:
                log.write(b"2025-03-04T09:15:00 step\n" * count)

    def test_a_size_is_never_below_what_was_read(self):
        """Else tail -f would say that the file was truncated, and start again."""
        for count in 1, 50_000:
            self.append(count)
            for options in "ro", "direct_io", *WRITABLE:
                with self.mount(self.results, "-o", options) as mount:
                    for name in "app.0.log", "merged/logs/app.N.log/follow.log":
                        with self.subTest(count=count, options=options, name=name):
                            self.check_growth(mount / name)

    def check_growth(self, path):
        with open(path, "rb", buffering=0) as file:
            file.seek(path.stat().st_size)
            self.append()
            self.assertIn(b"step\n", wait_for(lambda: file.read(99), "the new line"))
            self.assertEqual(os.fstat(file.fileno()).st_size, file.tell())

    def test_no_page_is_kept_whose_zeros_a_second_reader_could_get(self):
        need(kernel_is_at_least(6, 6), "Linux 6.6")
        self.append(100)
        with self.mount(self.results) as mount:
            for name in "app.0.log", "merged/logs/app.N.log/follow.log":
                with open(mount / name, "rb", buffering=0) as file:
                    size, before = len(file.read()), mount.bytes_read()
                    self.assertEqual(len(os.pread(file.fileno(), size, 0)), size)
                    self.assertGreaterEqual(mount.bytes_read() - before, size, name)


class BackingFiles(Case):
    def setUp(self):
        need(os.geteuid() == 0 and kernel_is_at_least(6, 9), "root, and Linux 6.9")
        super().setUp()
        subprocess.run(["mount", "-t", "tmpfs", "results", self.results], check=True)
        self.addCleanup(subprocess.run, ["umount", "-l", self.results], check=True)
        (self.results / "f").write_bytes(b"x" * SIZE)

    def test_the_kernel_reads_without_the_daemon(self):
        for options in "ro,allow_other", "writable":
            with self.subTest(options), self.mount(self.results, "-o", options) as mount:
                fd = os.open(mount / "f", os.O_RDONLY)
                self.addCleanup(os.closerange, fd, fd + 1)  # which ignores the error
                mount.kill()
                self.assertEqual(os.pread(fd, 9, SIZE - 2), b"xx")

    def test_a_removed_file_frees_its_space_at_the_last_close(self):
        def used():
            space = os.statvfs(self.results)
            return space.f_blocks - space.f_bfree

        with self.mount(self.results, "-o", "writable") as mount:
            with open(mount / "f", "rb") as last:
                open(mount / "f", "rb").close()
                self.assertEqual((mount / "f").read_bytes(), b"x" * SIZE)
                (mount / "f").unlink()
                self.assertEqual(len(last.read()), SIZE)
            wait_for(lambda: used() == 0, "the space")
