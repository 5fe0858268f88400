"""A shared mount shows a second user no more than RESULTS does."""

import os
import struct
import subprocess
import time

import job
from job import TRACE
from support import TIMEOUT, Case, need, rows

STRANGER, TEAM = 54321, 54322
FILES = ["merged/tau/tau.trc", "merged/tau/tau.edf", "merged/tau/workers.tsv",
         "merged/tau/check/problems.tsv", f"{TRACE}/events.tsv", f"{TRACE}/follow.tsv",
         "merged/tau/ranks=1/trace/trace.json"]


def may_read(path, groups=()):
    done = subprocess.run(["cat", path], user=STRANGER, group=STRANGER, extra_groups=groups,
                          cwd="/", env={"LC_ALL": "C", "PATH": os.defpath}, capture_output=True,
                          timeout=TIMEOUT, check=False)
    assert done.returncode == 0 or b"Permission denied" in done.stderr, done.stderr
    return done.returncode == 0


class Sharing(Case):
    def setUp(self):
        need(os.geteuid() == 0, "root, to become a second user")
        self.addCleanup(os.umask, os.umask(0o022))
        super().setUp()
        self.scratch.chmod(0o755)

    def start(self, name):
        (self.results / name).mkdir(parents=True)
        return job.start(self.results / name, 2, calls=3)[1]

    def shared(self, *options):
        return self.mount(self.results, "-o", "allow_other", *options)

    def assert_readable(self, folder, readable, groups=()):
        self.assertEqual({path: may_read(folder / path, groups) for path in FILES},
                         dict.fromkeys(FILES, readable))
        self.assertEqual({(folder / path).stat().st_uid for path in FILES}, {os.geteuid()})

    def test_only_a_shared_mount_lets_others_in(self):
        self.start("open")
        with self.mount(self.results) as private, self.shared() as shared:
            self.assert_readable(private / "open", False)
            self.assert_readable(shared / "open", True)

    def test_a_private_input(self):
        self.start("trace").trace.chmod(0o600)
        self.start("edf").edf.chmod(0o600)
        with self.shared() as mount:
            self.assert_readable(mount / "trace", False)
            self.assert_readable(mount / "edf", False)
            self.assertFalse(may_read(mount / "trace/tautrace.1.0.0.trc"))
            self.assertTrue(may_read(mount / "trace/tautrace.0.0.0.trc"))

    def test_an_input_that_becomes_private(self):
        rank = self.start("run")
        with self.shared() as mount:
            self.assert_readable(mount / "run", True)
            rank.trace.chmod(0o600)
            time.sleep(2)
            self.assert_readable(mount / "run", False)
            self.assertFalse(may_read(mount / "run" / rank.trace.name))

    def test_inputs_for_a_group(self):
        for name, edf_group in ("one", TEAM), ("two", TEAM + 1):
            rank = self.start(name)
            for path, group in (rank.trace, TEAM), (rank.edf, edf_group):
                os.chown(path, -1, group)
                path.chmod(0o640)
        with self.shared() as mount:
            self.assert_readable(mount / "one", False)
            self.assert_readable(mount / "one", True, groups=[TEAM])
            self.assert_readable(mount / "two", False, groups=[TEAM])

    def test_an_acl_counts_as_private(self):
        anyone = 0xFFFFFFFF
        entries = [(1, 6, anyone), (2, 0, STRANGER), (4, 4, anyone), (16, 4, anyone), (32, 4, anyone)]
        trace = self.start("run").trace
        try:
            os.setxattr(trace, "system.posix_acl_access", struct.pack("<I", 2) + b"".join(
                struct.pack("<HHI", *entry) for entry in entries))
        except OSError:
            need(False, "ACLs in $TMPDIR")
        self.assertFalse(may_read(trace))
        with self.shared() as mount:
            self.assert_readable(mount / "run", False)
            self.assertFalse(may_read(mount / "run" / trace.name))

    def test_a_private_directory(self):
        secret = self.start("closed/run")
        self.start("unlisted")
        (self.results / "closed").chmod(0o700)
        (self.results / "unlisted").chmod(0o711)
        linked = self.start("linked").trace
        linked.unlink()
        linked.symlink_to(secret.trace)
        with self.shared() as mount:
            for name in "closed/run", "unlisted", "linked":
                self.assert_readable(mount / name, False)
            self.assertFalse(may_read(mount / "unlisted/merged/README.txt"))
            # An NFS client can come with a handle, and pass no folder on its way.
            self.assertEqual((mount / "closed/run" / FILES[0]).stat().st_mode & 0o077, 0)

    def test_comparing_shows_no_private_run(self):
        self.start("open")
        self.start("secret")
        (self.results / "secret").chmod(0o700)
        with self.shared() as mount:
            files = [path for path in (mount / "merged").rglob("*") if path.is_file()]
            self.assertTrue(files)
            for path in files:
                self.assertFalse(b"secret" in path.read_bytes() and may_read(path), path)

    def test_a_symlink_that_leaves_results(self):
        trace = self.start("run").trace
        size = trace.stat().st_size
        outside = self.scratch / "outside"
        outside.mkdir()
        trace.symlink_to(trace.rename(outside / trace.name))
        with self.shared() as mount:
            self.assertEqual(len((mount / "run" / FILES[0]).read_bytes()), size)
            problems = rows((mount / "run" / FILES[3]).read_bytes())
            self.assertIn("-o outside", " ".join(row["message"] for row in problems))
        with self.mount(self.results) as mount:
            self.assertEqual(len((mount / "run" / FILES[0]).read_bytes()), 2 * size)
        for option in "outside", f"source={outside}":
            for mode, readable in (0o755, True), (0o700, False):
                outside.chmod(mode)
                with self.shared("-o", option) as mount:
                    self.assertEqual(len((mount / "run" / FILES[0]).read_bytes()), 2 * size)
                    self.assert_readable(mount / "run", readable)
                    self.assertEqual(may_read(mount / "run" / trace.name), readable)
