"""What an NFS server asks of a mount, without one: file handles, and offsets in listings."""

import ctypes
import errno
import os
import shutil
import struct
import time

from job import TRACE
from support import SAMPLE, Case, need

LIBC = ctypes.CDLL(None, use_errno=True)
AT_FDCWD = -100
SELECTED = "job/merged/tau/ranks=1-2/time=..1s/trace"
PLAIN = ["job/events.0.edf", "job/merged/README.txt", "job/merged/tau/tau.trc",
         f"job/{TRACE}/events.tsv"]


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def handle_of(path):
    handle = ctypes.create_string_buffer(struct.pack("I", 128), 136)
    checked(LIBC.name_to_handle_at(AT_FDCWD, bytes(path), handle, ctypes.byref(ctypes.c_int()), 0))
    return handle


def content(mount, handle):
    """A file's bytes, or a folder's path and names."""
    root = os.open(mount.path, os.O_RDONLY)
    try:
        fd = checked(LIBC.open_by_handle_at(root, handle, os.O_RDONLY))
    finally:
        os.close(root)
    try:
        return os.pread(fd, 1 << 24, 0)
    except IsADirectoryError:
        return os.path.relpath(os.readlink(f"/proc/self/fd/{fd}"), mount.path), os.listdir(fd)
    finally:
        os.close(fd)


def names_after(folder, offset):
    """One reply's worth, from a descriptor of its own; and the offset to go on from."""
    reply, names = ctypes.create_string_buffer(4096), []
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.lseek(fd, offset, os.SEEK_SET)
        size = checked(LIBC.getdents64(fd, reply, len(reply)))
    finally:
        os.close(fd)
    rest = reply.raw[:size]
    while rest:
        _, offset, length = struct.unpack_from("QqH", rest)
        names.append(rest[19:rest.index(0, 19)].decode())
        rest = rest[length:]
    return names, offset


class Handles(Case):
    def setUp(self):
        need(os.geteuid() == 0, "root, to open a handle")
        super().setUp()
        self.copy(SAMPLE, "job")

    def take(self, mount, paths):
        handles = {path: handle_of(mount / path) for path in paths}
        return [(path, handle, content(mount, handle)) for path, handle in handles.items()]

    def check_next_daemon(self, taken):
        with self.mount(self.results) as mount:
            for path, handle, expected in taken:
                self.assertTrue(content(mount, handle) == expected, path)

    def assert_stale(self, mount, handle):
        with self.assertRaises(OSError) as caught:
            content(mount, handle)
        self.assertEqual(caught.exception.errno, errno.ESTALE)

    def test_they_outlive_a_killed_daemon(self):
        with self.mount(self.results) as mount:
            taken = self.take(mount, [f"{SELECTED}/trace.json", SELECTED, *PLAIN, "job/merged"])
            mount.kill()
        self.check_next_daemon(taken)

    def test_without_the_cache_only_those_under_selectors_are_lost(self):
        with self.mount(self.results) as mount:
            taken, selected = self.take(mount, PLAIN), handle_of(mount / SELECTED)
        shutil.rmtree(self.cache)
        self.check_next_daemon(taken)
        with self.mount(self.results) as mount:
            self.assert_stale(mount, selected)

    def test_one_in_use_outlives_full_logs_and_a_pruned_cache(self):
        with self.mount(self.results, "-o", "cache_max=512K") as mount:
            taken = self.take(mount, [f"{SELECTED}/events.tsv"])
            for rank in range(1000):
                (mount / f"job/merged/tau/ranks=0-{rank}").stat()
                if rank % 100 == 0:
                    (mount / SELECTED / "events.tsv").stat()
        self.check_next_daemon(taken)
        with self.mount(self.results) as mount:
            (mount / SELECTED / "events.tsv").stat()
            self.rankfs("cache", "prune", "-o", "cache_max=0")
            time.sleep(1.1)
            (mount / SELECTED / "events.tsv").stat()
        self.check_next_daemon(taken)

    def test_those_of_other_versions_are_stale(self):
        with self.mount(self.results) as mount:
            handles = [handle_of(mount / "job" / path) for path in
                       ("merged/tau/tau.trc", f"{TRACE}/follow.tsv", "tautrace.3.0.0.trc")]
        (self.results / "job/tautrace.3.0.0.trc").unlink()
        with self.mount(self.results) as mount:
            (mount / "job" / TRACE / "follow.tsv").stat()
            for handle in handles:
                self.assert_stale(mount, handle)


class Listings(Case):
    def test_ten_thousand_names_come_once_across_changes_and_a_restart(self):
        names = [f"file{number}" for number in range(10_000)]
        (self.scratch / "empty").touch()
        for name in names:
            os.link(self.scratch / "empty", self.results / name)
        seen, offset = [], 0
        for turn, most_replies in enumerate([30, 1000]):
            with self.mount(self.results) as mount:
                for reply in range(most_replies):
                    more, offset = names_after(mount.path, offset)
                    if not more:
                        break
                    seen += more
                    (self.results / f"new{turn}.{reply}").touch()
                    (self.results / more[-1]).unlink(missing_ok=True)
        self.assertEqual(len(seen), len(set(seen)))
        self.assertEqual({name for name in seen if not name.startswith("new")},
                         {".", "..", "merged", *names})
