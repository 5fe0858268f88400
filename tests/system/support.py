"""What the system tests share: the program, scratch folders, mounts and the corpus."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RANKFS_BUILD", SOURCE / "build")).resolve()
RANKFS = BUILD / os.environ.get("RANKFS_PROGRAM", "rankfs")
SHARED = SOURCE.parent / "shared"
RECORDED = SHARED if SHARED.exists() else SOURCE / "tests" / "recorded"
SAMPLE = SOURCE / "contrib" / "sample"
TIMEOUT = 120

# A sanitizer's report must not pass for one of the program's own exit codes.
SANITIZER_EXIT = 99
for _name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
    os.environ.setdefault(_name, f"exitcode={SANITIZER_EXIT}")


def need(present, what):
    """Skips the test if something is absent. In CI nothing may be."""
    if present:
        return
    if os.environ.get("CI"):
        raise AssertionError(f"CI must have {what}")
    raise unittest.SkipTest(f"needs {what}")


def recorded(*parts):
    """A path in ../shared. Without that folder, the same in the part of it that the project has."""
    path = RECORDED.joinpath(*parts)
    need(path.exists(), "../shared")
    return path


def corpus(*parts):
    return recorded("corpus", *parts)


def by_corpus(whole, part):
    """Chooses what to expect of the whole corpus, or of the part that the project has."""
    return whole if RECORDED == SHARED else part


def program(name):
    need(shutil.which(name), name)
    return name


def expected(path):
    """A file's bytes, or those of its .zst."""
    if path.exists():
        return path.read_bytes()
    return subprocess.check_output([program("zstd"), "-dc", f"{path}.zst"])


def rows(table):
    """A TSV table as a list of dicts."""
    header, *lines = table.decode().split("\n")[:-1]
    names = header.split("\t")
    cells = [line.split("\t") for line in lines]
    assert all(len(row) == len(names) for row in cells), "ragged table"
    return [dict(zip(names, row)) for row in cells]


def is_mounted(path):
    with open("/proc/self/mounts", encoding="utf-8", errors="replace") as mounts:
        return any(line.split()[1] == str(path) for line in mounts)


def wait_for(condition, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what}")
        time.sleep(0.01)
    return value


class Mount:
    """A daemon in the foreground. `path` is its mount point, and `log` the file of its stderr."""

    def __init__(self, results, path, log, options, **popen):
        self.path, self.log = path, log
        with open(log, "wb") as stderr:
            self.daemon = subprocess.Popen(
                [RANKFS, "-f", results, path, *options], stdout=stderr, stderr=stderr, **popen)

    def wait_until_up(self):
        wait_for(lambda: is_mounted(self.path) or self.daemon.poll() is not None, "the mount")
        assert self.daemon.poll() is None, self.log.read_text()
        # The daemon answers only after its first look for runs, which a test must not write under.
        subprocess.run(["stat", "-f", self.path], stdout=subprocess.DEVNULL, timeout=TIMEOUT, check=True)

    def bytes_read(self):
        """By the daemon and its children that have ended, from any file."""
        return int(Path(f"/proc/{self.daemon.pid}/io").read_text().split()[1])

    def kill(self):
        self.daemon.kill()
        self.daemon.wait()

    def close(self):
        if is_mounted(self.path):
            subprocess.run(["fusermount3", "-uz", self.path], timeout=TIMEOUT, check=False)
        try:
            status = self.daemon.wait(TIMEOUT / 4)
        except subprocess.TimeoutExpired:
            self.kill()
            raise
        assert status in (0, -signal.SIGKILL), self.log.read_text()

    def __truediv__(self, name):
        return self.path / name


class Case(unittest.TestCase):
    """Each test has `self.scratch`, with an empty `self.results` and a `self.cache` of its own."""

    maxDiff = None
    scratch_in = None

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="rankfs-test.", dir=self.scratch_in)).resolve()
        self.addCleanup(shutil.rmtree, self.scratch)
        self.results = self.scratch / "results"
        self.results.mkdir()
        self.cache = self.scratch / "cache"

    def copy(self, source, name=""):
        """Copies a folder into the results directory, writable."""
        target = self.results / name
        shutil.copytree(source, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(target):
            os.chmod(folder, 0o755)
        return target

    def rankfs(self, *args, status=0, **run):
        """Runs the program with this test's cache, and checks its exit status unless None."""
        done = subprocess.run([RANKFS, "-o", f"cache={self.cache}", *map(str, args)],
                              capture_output=True, timeout=TIMEOUT, check=False, **run)
        self.assertIn(done.returncode, (0, 1, 2) if status is None else (status,),
                      done.stderr.decode(errors="replace"))
        return done

    def cat(self, results, path, *options):
        return self.rankfs("cat", results, path, *options).stdout

    def table(self, results, path, *options):
        return rows(self.cat(results, path, *options))

    def ls(self, results, path, *options):
        return os.fsdecode(self.rankfs("ls", results, path, *options).stdout).splitlines()

    @contextlib.contextmanager
    def mount(self, results, *options, at=None, seconds=TIMEOUT * 2, **popen):
        """A real mount. One that hangs is killed, which frees whoever waits on it."""
        need(os.access("/dev/fuse", os.R_OK | os.W_OK), "/dev/fuse")
        path = Path(at or tempfile.mkdtemp(prefix="mnt.", dir=self.scratch))
        log = Path(tempfile.mkdtemp(prefix="log.", dir=self.scratch)) / "stderr"
        mount = Mount(results, path, log, ["-o", f"cache={self.cache}", *options], **popen)
        watchdog = threading.Timer(seconds, mount.daemon.kill)
        watchdog.start()
        try:
            mount.wait_until_up()
            yield mount
        finally:
            watchdog.cancel()
            mount.close()
