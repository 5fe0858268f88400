"""Merged files are real files: ordinary tools agree on them through a real mount."""

import errno
import io
import mmap
import os
import subprocess
import tarfile

from support import BUILD, SAMPLE, TIMEOUT, Case

FILES = ("merged/tau/tau.trc", "merged/tau/trace/events.tsv", "merged/tau/trace/trace.pftrace")


def output(*command):
    return subprocess.check_output(command, timeout=TIMEOUT)


def by_sendfile(path):
    """With no stat before it, which is what would catch a size that comes too late."""
    source, target = os.open(path, os.O_RDONLY), os.memfd_create("copy")
    while os.sendfile(target, source, None, 1 << 20):
        pass
    os.close(source)
    with open(target, "rb") as copy:
        copy.seek(0)
        return copy.read()


def by_mmap(path):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE) as mapped:
        return mapped[:]


def by_tar(path):
    archive = output("tar", "-C", path.parent, "-cf", "-", path.name)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return tar.extractfile(path.name).read()


class Tools(Case):
    def by_cp(self, path):
        output("cp", path, self.scratch / "copy")
        output("cmp", path, self.scratch / "copy")
        return (self.scratch / "copy").read_bytes()

    def test_each_tool_is_right_on_a_fresh_mount(self):
        output(BUILD / "make_tau_run", self.results, "5", "130000")  # several blocks
        wanted = {name: self.cat(self.results, name) for name in FILES}
        tools = {"cat": lambda path: output("cat", path), "cp": self.by_cp, "tar": by_tar,
                 "mmap": by_mmap, "sendfile": by_sendfile,
                 "tail": lambda path: output("tail", "-c", "100001", path)}
        for options in ([], ["-o", "direct_io"]):
            for tool, read in tools.items():
                with self.subTest(tool=tool, options=options), self.mount(self.results, *options) as mount:
                    for name, data in wanted.items():
                        self.assertTrue(read(mount / name) == data[-100001 if tool == "tail" else 0:], name)

    def test_listing_a_run_reads_no_records(self):
        output(BUILD / "make_tau_run", self.results, "4", "1000000")
        with self.mount(self.results) as mount:
            self.assertIn(b"tau.trc", output("ls", "-l", mount / "merged", mount / "merged/tau"))
            with open(f"/proc/{mount.daemon.pid}/io", encoding="ascii") as counts:
                self.assertLess(int(counts.readline().split()[1]), 1_000_000)  # of 24 MB


class Mirror(Case):
    def test_it_shows_results_as_they_are_and_refuses_writes(self):
        self.copy(SAMPLE, "job")
        (self.results / "link").symlink_to("job/events.0.edf")
        (self.results / os.fsdecode(b"odd \n\xff name")).write_text("x")
        with self.mount(self.results) as mount:
            output("diff", "-r", "--no-dereference", "-x", "merged", self.results, mount.path)
            ours, theirs = (mount / "job/events.0.edf").stat(), (self.results / "link").stat()
            self.assertEqual((ours.st_mode, ours.st_mtime_ns), (theirs.st_mode, theirs.st_mtime_ns))
            for entry in os.scandir(mount / "job"):
                self.assertEqual(entry.inode(), entry.stat().st_ino)
            for write in ((mount / "new").touch, (mount / "link").unlink,
                          lambda: (mount / "link").write_text("")):
                with self.assertRaises(OSError) as caught:
                    write()
                self.assertEqual(caught.exception.errno, errno.EROFS)

    def test_mounting_over_the_directory_itself(self):
        self.copy(SAMPLE)
        with self.mount(self.results, "-o", "ro", at=self.results) as mount:
            self.assertEqual(output("cat", mount / FILES[0]), self.cat(SAMPLE, FILES[0]))
            self.assertIn("read-only until", mount.log.read_text())
        self.assertEqual(sorted(os.listdir(self.results)), sorted(os.listdir(SAMPLE)))

    def test_selectors_are_unlisted_and_bad_ones_absent(self):
        with self.mount(SAMPLE) as mount:
            run = mount / "merged/tau"
            self.assertTrue((run / "time=..1s/ranks=0/tau.trc").is_file())
            self.assertFalse([name for name in os.listdir(run) if "=" in name])
            for path in ("ranks=x", "ranks=0/ranks=1", "context=1", "trace/ranks=0", "clocks.tsv",
                         "time=..1s/trace/follow.tsv"):
                self.assertRaises(FileNotFoundError, os.stat, run / path)
