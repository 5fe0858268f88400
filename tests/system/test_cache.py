"""The cache is disposable: nothing that happens to it changes a byte."""

import errno
import os
import shutil
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import job
from job import TRACE, digest
from support import TIMEOUT, Case, need

# The second run is a merged trace, which is split by worker into a spool in the cache.
PATHS = ["merged/tau/tau.trc", f"{TRACE}/events.tsv", f"{TRACE}/trace.json",
         f"whole/{TRACE}/trace.json"]


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x10
    path.write_bytes(data)


def become(path, make):
    path.unlink()
    make(path)


DAMAGE = {
    "emptied": lambda path, _: os.truncate(path, 0),
    "halved": lambda path, _: os.truncate(path, path.stat().st_size // 2),
    "one byte short": lambda path, _: os.truncate(path, path.stat().st_size - 1),
    "lengthened": lambda path, _: path.write_bytes(path.read_bytes() + b"more"),
    "zeroed": lambda path, _: path.write_bytes(bytes(path.stat().st_size)),
    "first byte": lambda path, _: flip(path, 0),
    "middle byte": lambda path, _: flip(path, path.stat().st_size // 2),
    "last of the record": lambda path, _: flip(path, -57),
    "magic": lambda path, _: flip(path, -56),
    "format": lambda path, _: flip(path, -48),
    "version": lambda path, _: flip(path, -32),
    "huge record size": lambda path, _: flip(path, -10),
    "checksum": lambda path, _: flip(path, -1),
    "another's content": lambda path, other: path.write_bytes(other),
    "directory": lambda path, _: become(path, os.mkdir),
    "fifo": lambda path, _: become(path, os.mkfifo),
    "symlink loop": lambda path, _: become(path, lambda link: link.symlink_to(link.name)),
}


class Cache(Case):
    def setUp(self):
        super().setUp()
        job.make_run(self.results, 4, 3000)
        (self.results / "whole").mkdir()
        for name in "tau.trc", "tau.edf":
            (self.results / "whole" / name).write_bytes(self.cat(self.results, f"merged/tau/{name}"))
        self.right = digest(self.read_all("-o", "cache_max=0").stdout)

    def read_all(self, *options, **run):
        return self.rankfs("cat", self.results, *PATHS, *options, **run)

    def read_mounted(self, mount):
        return digest(b"".join((mount / path).read_bytes() for path in PATHS))

    def usage(self):
        return sum(path.stat().st_size for path in self.cache.iterdir())

    def mount_tmpfs(self, path, options):
        path.mkdir(exist_ok=True)
        mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", path],
                                 timeout=TIMEOUT, check=False, capture_output=True)
        need(mounted.returncode == 0, "the right to mount a tmpfs")
        self.addCleanup(subprocess.run, ["umount", path], timeout=TIMEOUT, check=True)

    def test_each_kind_of_damage(self):
        self.read_all()
        intact = {path.name: path.read_bytes() for path in self.cache.iterdir()}
        self.assertGreater(len(intact), 5)
        names = sorted(intact)
        for kind, damage in DAMAGE.items():
            with self.subTest(kind):
                shutil.rmtree(self.cache)
                self.cache.mkdir()
                for name, other in zip(names, names[1:] + names[:1]):
                    (self.cache / name).write_bytes(intact[name])
                    damage(self.cache / name, intact[other])
                self.assertEqual(digest(self.read_all().stdout), self.right)

    def test_damage_under_a_running_daemon(self):
        with self.mount(self.results, "-o", "memory=1M,direct_io") as mount:
            self.assertEqual(self.read_mounted(mount), self.right)
            kept = list(self.cache.iterdir())
            self.assertGreater(len(kept), 5)
            for path in kept:
                flip(path, path.stat().st_size // 2)
            try:
                self.assertEqual(self.read_mounted(mount), self.right)
            except OSError as error:  # a spool that is in use cannot be mended under its reader
                self.assertIn(error.errno, (errno.EIO, errno.ESTALE))
            self.assertEqual(self.read_mounted(mount), self.right)
            shutil.rmtree(self.cache)
            self.assertEqual(self.read_mounted(mount), self.right)

    def check_warns_once(self):
        done = self.read_all()
        self.assertEqual(digest(done.stdout), self.right)
        self.assertEqual(done.stderr.count(b"cannot write to the cache"), 1, done.stderr)
        with self.mount(self.results) as mount:
            self.assertEqual(self.read_mounted(mount), self.right)
        self.assertEqual(mount.log.read_text().count("cannot write to the cache"), 1)

    def test_full(self):
        self.mount_tmpfs(self.cache, "size=32k")
        self.check_warns_once()
        self.assertEqual(list(self.cache.glob("*.draft")), [])

    def test_read_only(self):
        self.mount_tmpfs(self.cache, "ro")
        self.check_warns_once()

    def test_a_file_in_its_place(self):
        shutil.rmtree(self.cache)
        self.cache.write_bytes(b"")
        self.check_warns_once()

    def test_without_any_disk_only_what_needs_one_fails(self):
        self.mount_tmpfs(self.cache, "size=16k")
        env = {**os.environ, "TMPDIR": str(self.cache)}
        self.assertTrue(self.rankfs("cat", self.results, PATHS[1], env=env).stdout)
        refused = self.rankfs("cat", self.results, PATHS[3], env=env, status=1)
        self.assertIn(b"neither the cache nor $TMPDIR", refused.stderr)

    def test_two_daemons(self):
        with self.mount(self.results, "-o", "memory=1M") as one, \
                self.mount(self.results, "-o", "memory=1M") as two, ThreadPoolExecutor() as pool:
            for _ in range(3):
                self.assertEqual(list(pool.map(self.read_mounted, [one, two, one, two])),
                                 [self.right] * 4)
                self.rankfs("cache", "prune", "-o", "cache_max=0")
                os.utime(self.results / "events.0.edf")
                os.utime(self.results / "whole/tau.edf")

    def test_cache_max_is_kept(self):
        most = 700 * 1024
        for copy in range(8):
            shutil.copytree(self.results / "whole", self.results / str(copy))
        with self.mount(self.results, "-o", f"cache_max={most}") as mount:
            expected = digest((mount / PATHS[3]).read_bytes())
            for copy in range(8):
                self.assertEqual(digest((mount / str(copy) / TRACE / "trace.json").read_bytes()),
                                 expected)
                for rank in range(200):  # each of these is noted in the cache too
                    (mount / f"{copy}/merged/tau/ranks=0-{rank}").stat()
                self.assertTrue(most / 8 < self.usage() <= most, self.usage())

    def test_private_by_default(self):
        shutil.rmtree(self.cache)
        self.read_all(umask=0)
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [self.cache, *self.cache.iterdir()]}
        self.assertEqual(modes, {0o700, 0o600})
