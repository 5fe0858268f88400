"""nfs-ganesha and libnfs, in namespaces of their own that have no network but loopback."""

import os
import subprocess

import job
from job import TRACE, digest
from share import MANY, PATHS, PRIVATE, ShareCase, contrib
from support import BUILD, TIMEOUT, need, program, wait_for

USER = 61001

SETTINGS = """
NFS_CORE_PARAM { Protocols = 3, 4; Enable_NLM = false; Enable_RQUOTA = false; }
NFSV4 { Graceless = true; }
"""

# The copies of other mounts are dropped, or they would keep those daemons from ending.
START = """
umount -a -l -t fuse.rankfs || true
ip link set lo up
for folder in /run /srv /var/lib/nfs; do mount -t tmpfs tmpfs $folder; done
mkdir /run/rpcbind /srv/results
mount -T fstab /srv/results
rpcbind
exec ganesha.nfsd -F -f "$PWD/ganesha.conf" -L "$PWD/ganesha.log" -p /run/ganesha.pid
"""


class Ganesha(ShareCase):
    def start_server(self, writable=False):
        for name in "ganesha.nfsd", "rpcbind", "nfs-cat", "ip", "mount.fuse3":
            program(name)
        need(subprocess.run(["unshare", "-nm", "true"], check=False).returncode == 0, "namespaces")
        export, fstab = contrib("ganesha.conf"), contrib("fstab")
        if writable:
            export, fstab = export.replace("= RO;", "= RW;"), fstab.replace(" ro,", " writable,")
        (self.scratch / "ganesha.conf").write_text(SETTINGS + export)
        (self.scratch / "fstab").write_text(
            fstab.replace("/data/results", str(self.results))
            .replace("/var/cache/rankfs", str(self.cache)))
        log = self.scratch / "ganesha.log"
        log.touch()
        # mount(8) looks for the program in the usual places only.
        start = f"mount --bind '{BUILD}' /usr/local/bin\n{START}"
        self.server = subprocess.Popen(
            ["unshare", "--net", "--mount", "--propagation", "private", "--pid", "--mount-proc",
             "--kill-child", "sh", "-ec", start], cwd=self.scratch, stdout=subprocess.DEVNULL)
        self.addCleanup(self.server.wait)
        self.addCleanup(self.server.kill)
        wait_for(lambda: "SERVER INITIALIZED" in log.read_text() or self.server.poll() is not None,
                 "ganesha", TIMEOUT)
        self.assertIsNone(self.server.poll(), log.read_text())
        self.assertNotEqual(os.readlink(f"/proc/{self.server.pid}/ns/net"),
                            os.readlink("/proc/self/ns/net"))

    def client(self, tool, path, version, *before, user=0, check=True):
        return subprocess.run(["nsenter", "--net", "--target", str(self.server.pid), tool, *before,
                               f"nfs://127.0.0.1/srv/results/{path}?version={version}&uid={user}&gid={user}"],
                              capture_output=True, timeout=TIMEOUT, check=check)

    def test_a_share(self):
        rank, = job.start(self.results, 1)
        self.start_server()
        for version in 3, 4:
            with self.subTest(version=version):
                for path in PATHS:
                    self.assertEqual(digest(self.client("nfs-cat", path, version).stdout),
                                     digest(self.cat(self.results, path)), path)
                listing = self.client("nfs-ls", "many", version).stdout.decode().splitlines()
                self.assertTrue(sorted(line.split()[-1] for line in listing) == sorted(MANY))
                refused = self.client("nfs-cat", PRIVATE, version, check=False)
                self.assertRegex(refused.stderr, b"NFS.ERR_ACCES")
                self.check_growth(rank, version)

    def test_writes_have_the_rights_of_the_clients_user(self):
        source, home = self.scratch / "source", self.results / "home"
        source.write_text("line\n" * 600)  # over NFSv4, libnfs 4.0 cannot write 4 KiB at once
        home.mkdir()
        os.chown(home, USER, USER)
        self.start_server(writable=True)
        for version in 3, 4:
            with self.subTest(version=version):
                self.client("nfs-cp", f"home/{version}", version, source, user=USER)
                copy = home / str(version)
                self.assertEqual((copy.stat().st_uid, copy.stat().st_gid), (USER, USER))
                self.assertEqual(digest(copy.read_bytes()), digest(source.read_bytes()))
                for path, user, error in (("home/new", 0, b"ACCES"), ("home/new", USER + 1, b"ACCES"),
                                          ("job/new", USER, b"ACCES"), ("job/merged/new", USER, b"ROFS")):
                    refused = self.client("nfs-cp", path, version, source, user=user, check=False)
                    self.assertRegex(refused.stderr, b"NFS.ERR_" + error)
                    self.assertFalse((self.results / path).exists())

    def check_growth(self, rank, version):
        def shows_all():
            tables = [self.client("nfs-cat", f"{TRACE}/{name}", version).stdout
                      for name in ("events.tsv", "follow.tsv")]
            return tables == [self.cat(self.results, f"{TRACE}/events.tsv")] * 2

        wait_for(shows_all, "the run")
        rank.flush(100, new_timer=True)
        wait_for(shows_all, "the new records", 15)
