"""Which mounts take writes, and that a write has its caller's rights and no others."""

import os
import re
import resource
import shutil
import stat
import struct
import subprocess

from support import RANKFS, SAMPLE, TIMEOUT, Case, need, program
from test_handles import LIBC, checked

USER, OTHER, TEAM = 61001, 61002, 61100


def as_user(script, cwd, user=USER, groups=(), umask=0o022):
    """Whether it succeeds."""
    return not subprocess.run(["sh", "-ec", f"cd {cwd}; {script}"], user=user, group=user, extra_groups=groups,
                              umask=umask, stderr=subprocess.DEVNULL, timeout=TIMEOUT, check=False).returncode


def forbid_setuid():
    drop_from_bounding_set, cap_setuid = 24, 7
    checked(LIBC.prctl(drop_from_bounding_set, cap_setuid, 0, 0, 0))


def owner_and_mode(path):
    status = path.lstat()
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


def acl(*entries):
    """The extended attribute for (tag, permissions, id) entries."""
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


class Options(Case):
    def test_which_mounts_are_writable(self):
        above = self.scratch / "above"
        above.mkdir()
        self.results = self.results.rename(above / "results")
        for at, options, writable in ((None, "rw", False), (None, "writable", True), (None, "writable,ro", False),
                                      (self.results, "defaults", True), (self.results, "rw,ro", False),
                                      (above, "rw", True)):
            with self.subTest(at=at, options=options):
                with self.mount(self.results, "-o", options, at=at) as mount:
                    subprocess.run(["touch", mount / "new"], stderr=subprocess.DEVNULL, check=False)
                self.assertEqual((self.results / "new").exists(), writable)
                (self.results / "new").unlink(missing_ok=True)

    def test_those_of_fstab_and_libfuse(self):
        trc = self.cat(SAMPLE, "merged/tau/tau.trc")
        for options in ("max_read=65536", "max_read=4096,writable", "max_threads=4,max_idle_threads=100",
                        "lazytime,norelatime,owner,group,atime,diratime,user=someone"):
            with self.subTest(options), self.mount(SAMPLE, "-o", options) as mount:
                self.assertEqual((mount / "merged/tau/tau.trc").read_bytes(), trc)
                self.assertEqual(len(mount.log.read_text().splitlines()), 1)  # the run, and no warning

    def test_nosymfollow(self):
        need(os.geteuid() == 0, "root")
        (self.results / "link").symlink_to(SAMPLE)
        with self.mount(self.results, "-o", "nosymfollow") as mount:
            self.assertEqual(((mount / "link").is_symlink(), (mount / "link").exists()), (True, False))

    def test_the_mount_point_stays_out_of_reach_inside_results(self):
        inside = self.results / "above/mnt"
        inside.mkdir(parents=True)
        with self.mount(self.results, "-o", "writable", at=inside) as mount:
            self.assertEqual((os.listdir(mount / "above"), (mount / "above/mnt").exists()), ([], False))
            self.assertRaises(OSError, os.rename, mount / "above", mount / "moved")

    def test_it_ends_cleanly_without_a_free_descriptor(self):
        with self.mount(SAMPLE) as mount:
            subprocess.run("for i in 1 2 3 4; do ls -R merged & done; wait", shell=True, cwd=mount.path,
                           stdout=subprocess.DEVNULL, check=True, timeout=TIMEOUT)
            _, hard = resource.prlimit(mount.daemon.pid, resource.RLIMIT_NOFILE)
            if b"libasan" not in RANKFS.read_bytes():  # its check for leaks needs some
                resource.prlimit(mount.daemon.pid, resource.RLIMIT_NOFILE, (3, hard))
            mount.daemon.terminate()
            self.assertEqual(mount.daemon.wait(TIMEOUT), 0)


class Shared(Case):
    def setUp(self):
        need(os.geteuid() == 0, "root, to be other users")
        super().setUp()
        self.scratch.chmod(0o755)
        self.results.chmod(0o1777)

    def make(self, name, mode, user=0, group=0):
        path = self.results / name
        if name.endswith("/"):
            path.mkdir()
        else:
            path.write_text("old")
        os.chown(path, user, group)
        path.chmod(mode)
        return path

    def shared(self):
        return self.mount(self.results, "-o", "writable,allow_other")


class RootDaemon(Shared):
    def test_new_files_belong_to_the_caller(self):
        self.make("team/", 0o2770, group=TEAM)
        with self.shared() as mount:
            self.assertTrue(as_user("touch f; mkdir d; ln -s f l; mkfifo p", mount.path, umask=0o027))
            self.assertTrue(as_user("touch team/f", mount.path, groups=[TEAM], umask=0o002))
            self.assertFalse(as_user("touch team/g", mount.path))
            (mount / "mine").touch(0o600)
        self.assertEqual([owner_and_mode(self.results / name) for name in ("f", "d", "l", "p", "team/f", "mine")],
                         [(USER, USER, 0o640), (USER, USER, 0o750), (USER, USER, 0o777), (USER, USER, 0o640),
                          (USER, TEAM, 0o664), (0, 0, 0o600)])

    def test_what_results_refuses_is_refused(self):
        theirs = self.make("theirs", 0o644, OTHER, OTHER)
        self.make("closed/", 0o755)
        with self.shared() as mount:
            for script in ("echo x >>theirs", "truncate -s0 theirs", "rm -f theirs", "mv theirs mine",
                           "touch f; mv -f f theirs", "chmod 666 theirs", f"chown {USER} theirs", "touch theirs",
                           "touch closed/f", "touch f; chown 0 f", "touch f; chgrp 0 f", "mknod null c 1 3",
                           f"ln -s {theirs} link; echo x >link"):
                self.assertFalse(as_user(script, mount.path), script)
        self.assertEqual((theirs.read_text(), owner_and_mode(theirs)), ("old", (OTHER, OTHER, 0o644)))

    def test_what_the_kernel_still_has_cached_gives_no_rights(self):
        file, target = self.make("f", 0o666), self.make("target", 0o600)
        with self.shared() as mount:
            self.assertTrue(as_user("cat f >/dev/null", mount.path))
            file.chmod(0o644)
            self.assertFalse(as_user("echo x >f", mount.path))
            file.unlink()
            file.symlink_to("target")
            self.assertFalse(as_user("echo x >f", mount.path))
        self.assertEqual(target.read_text(), "old")

    def test_a_daemon_that_cannot_change_its_user_writes_for_no_other(self):
        self.make("open", 0o666)
        with self.mount(self.results, "-o", "writable,allow_other", preexec_fn=forbid_setuid) as mount:
            self.assertTrue(as_user("cat open >/dev/null", mount.path))
            self.assertFalse(as_user("touch new || echo x >>open", mount.path))
            with open(mount / "open", "ab") as inherited:
                subprocess.run(["echo", "x"], user=USER, stdout=inherited, stderr=subprocess.DEVNULL, check=False)
        self.assertEqual([(path.name, path.read_text()) for path in self.results.iterdir()], [("open", "old")])

    def test_a_write_drops_the_setuid_bit(self):
        with self.shared() as mount:
            for number, script in enumerate(("echo x >>{}", "echo x 1<>{}", ": >{}", "truncate -s1 {}")):
                file = self.make(f"f{number}", 0o6777)
                self.assertTrue(as_user(script.format(file.name), mount.path), script)
                self.assertEqual(owner_and_mode(file), (0, 0, 0o777), script)

    def test_acls_grant_deny_and_are_inherited(self):
        folder = self.make("d/", 0o777)
        rules = acl((1, 7, -1), (2, 7, USER), (2, 0, OTHER), (4, 5, -1), (16, 7, -1), (32, 5, -1))
        for kind in ("access", "default"):
            os.setxattr(folder, f"system.posix_acl_{kind}", rules)
        with self.shared() as mount:
            self.assertTrue(as_user("touch d/f", mount.path, umask=0o077))
            self.assertFalse(as_user("cat d/f", mount.path, user=OTHER))
        self.assertEqual(owner_and_mode(folder / "f"), (USER, USER, 0o664))

    def test_a_user_can_remove_a_run(self):
        with self.shared() as mount:
            for run, umask in ("open", 0o022), ("private", 0o077):
                self.assertTrue(as_user(f"mkdir {run}; for r in 0 1; do echo x >{run}/app.$r.log; done; "
                                        f"test -d {run}/merged; rm -r {run}", mount.path, umask=umask), run)
        self.assertEqual(os.listdir(self.results), [])


class UserDaemon(Shared):
    """In a mount namespace where users may use FUSE, whatever this machine allows."""

    def run_as_user(self, prepare, mount, then):
        (self.scratch / "fuse.conf").write_text("user_allow_other\n")
        (self.scratch / "rankfs").write_bytes(RANKFS.read_bytes())
        (self.scratch / "rankfs").chmod(0o755)
        libfuse = re.search(r"/\S*libfuse3\S*", subprocess.check_output(["ldd", RANKFS], text=True))[0]
        shutil.copy(libfuse, self.scratch)  # it may lie in root's home
        script = f"""
            export LD_LIBRARY_PATH={self.scratch}
            mkdir mnt cache dev; chown {USER} mnt cache
            mount -t tmpfs dev dev; mknod -m 666 dev/fuse c 10 229; mount --bind dev/fuse /dev/fuse
            mount --bind fuse.conf /etc/fuse.conf
            sed '$a u:x:{USER}:{USER}::/:/bin/sh' /etc/passwd >passwd; mount --bind passwd /etc/passwd
            as() {{ id=$1; shift; setpriv --reuid $id --regid $id --clear-groups "$@"; }}
            {prepare}
            as {USER} ./rankfs -o cache=cache {mount}
            trap 'umount -l mnt' EXIT
            {then}"""
        return subprocess.run([program("unshare"), "-m", "sh", "-ec", script], cwd=self.scratch, text=True,
                              capture_output=True, timeout=TIMEOUT, check=False)

    def test_it_takes_only_its_own_users_writes(self):
        self.make("open", 0o666, USER, USER)
        done = self.run_as_user("", "results mnt -o writable,allow_other", f"""
            as {USER} touch mnt/own
            for id in {OTHER} 0; do
                as $id cat mnt/open
                as $id sh -c 'touch mnt/new || echo x >>mnt/open || rm -f mnt/open' || echo " refused"
            done""")
        self.assertEqual(done.stdout, "old refused\n" * 2, done.stderr)
        self.assertEqual(sorted(os.listdir(self.results)), ["open", "own"])

    def test_an_unlisted_filesystem_is_explained(self):
        done = self.run_as_user(f"mount -t hugetlbfs -o uid={USER} none mnt", "mnt mnt", "")
        self.assertEqual(done.returncode, 1)
        self.assertIn("use a separate mount point", done.stderr)
