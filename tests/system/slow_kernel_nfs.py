"""The kernel's NFS server and client, in a guest with no network. fetch_kernel gets its parts."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import job
from job import TRACE
from share import MANY, PATHS, ShareCase, contrib
from support import RANKFS, need, program

GUEST = Path(os.environ.get("RANKFS_GUEST") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rankfs-guest")
MOST_SECONDS = 540

FOLDERS = ["proc", "dev", "tmp", "run/rpcbind", "srv/results", "srv/writable", "var/lib/nfs/v4recovery", "data",
           "bin", "sbin", "etc"]
FILES = {"etc/passwd": "root:x:0:0::/:\n_rpc:x:100:65534::/:\nnobody:x:65534:65534::/:\n",
         "etc/hosts": "127.0.0.1 localhost\n",
         "etc/protocols": "tcp 6 TCP\nudp 17 UDP\n",
         "etc/services": "sunrpc 111/tcp portmapper\nsunrpc 111/udp portmapper\nnfs 2049/tcp\n",
         "etc/rpc": "portmapper 100000 rpcbind\nnfs 100003\nmountd 100005\n",
         "etc/netconfig": "udp tpi_clts v inet udp - -\ntcp tpi_cots_ord v inet tcp - -\n"
                          "local tpi_cots_ord - loopback - - -\n",
         "var/lib/nfs/etab": "", "var/lib/nfs/rmtab": "",
         "etc/exports": contrib("exports") + "/srv/writable 127.0.0.1(rw,fsid=7002,no_subtree_check,root_squash)\n",
         "paths": "".join(f"{path}\n" for path in PATHS)}


def md5(data):
    return hashlib.md5(data).hexdigest()


def add_programs(root):
    shutil.copy(GUEST / "bin/busybox", root / "bin")
    shutil.copy(Path(__file__).with_name("kernel_nfs_init"), root / "init")
    programs = [RANKFS, shutil.which(program("rpcbind")), *GUEST.glob("bin/*[ds]")]
    for path in programs:
        shutil.copy(path, root / "sbin")
    needed = subprocess.check_output(["ldd", *programs], text=True)
    need("not found" not in needed, "the libraries of Debian's NFS tools")
    libraries = {Path(path) for path in re.findall(r"(/\S+) \(0x", needed)}
    # glibc loads this one only when a thread is cancelled.
    libraries |= {path.with_name("libgcc_s.so.1") for path in libraries if path.name == "libc.so.6"}
    for library in libraries:
        target = root / library.relative_to("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, target)


def record_flushes(live, flushes):
    """Runs a job to its end, and leaves what each flush wrote in a folder, for the guest to play."""
    ranks = job.start(live, 3)
    shutil.copytree(live, flushes.parent / "data/results/live")
    for turn in range(12):
        folder = flushes / f"{turn:02}"
        folder.mkdir(parents=True)
        for rank in ranks if turn % 6 == 5 else ranks[:-1]:
            before = rank.trace.stat().st_size
            rank.flush(100, new_timer=turn % 3 == 0, last=turn == 11)
            shutil.copy(rank.edf, folder)
            (folder / rank.trace.name).write_bytes(rank.trace.read_bytes()[before:])


class KernelServer(ShareCase):
    def make_image(self):
        root = self.scratch / "root"
        for folder in FOLDERS:
            (root / folder).mkdir(parents=True)
        for name, text in FILES.items():
            (root / name).write_text(text)
        (root / "var/run").symlink_to("/run")
        shutil.copytree(GUEST / "modules", root / "modules")
        add_programs(root)
        (self.results / "long").mkdir()
        job.make_run(self.results / "long", 4, 20_000)
        self.results = self.results.rename(root / "data/results")
        (self.scratch / "live").mkdir()
        record_flushes(self.scratch / "live", root / "flushes")
        subprocess.run(f"find . | {program('cpio')} --quiet -o -H newc >../image", shell=True,
                       cwd=root, check=True)
        return self.scratch / "image"

    def expected(self):
        def local(path):
            return md5(self.cat(self.results, path))

        events = self.cat(self.scratch / "live", f"{TRACE}/events.tsv")
        for_each_version = {
            **{path: local(path) for path in PATHS},
            "many": md5("".join(f"{name}\n" for name in sorted(MANY)).encode()),
            "private": "Permission denied",
            "followed": md5(b"".join(sorted(events.splitlines(keepends=True)))),
            "grown": md5(events),
            "written": local("job/merged/tau/tau.trc"),
            "changed": "65534 600 2 one two",
            "refused": "Permission denied",
            "removed": "yes"}
        selected = "long/merged/tau/ranks=1-2/trace"
        return {**{f"{version} {name}": value for name, value in for_each_version.items()
                   for version in ("3", "4.2")},
                "descriptor 3": local(f"{selected}/events.tsv"),
                "descriptor 4": local(f"{selected}/events.tsv"),
                "descriptor 5": local("long/merged/tau/tau.trc"),
                "working directory": local(f"{selected}/trace.json"),
                "finished": "yes"}

    def test_a_share(self):
        need((GUEST / "version").exists(), "the kernel that tests/system/fetch_kernel gets")
        command = [program("qemu-system-x86_64"), "-accel", "tcg", "-nic", "none", "-m", "768",
                   "-nographic", "-no-reboot", "-kernel", GUEST / "vmlinuz",
                   "-initrd", self.make_image(),
                   "-append", "console=ttyS0 quiet panic=-1 mitigations=off"]
        try:
            console = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                     timeout=MOST_SECONDS, check=True).stdout
        except subprocess.TimeoutExpired as late:
            console = late.stdout or b""
        text = console.decode(errors="replace").replace("\r", "").replace("\x1b", "")
        self.assertEqual(dict(re.findall(r"SEEN (.*?): (.*)", text)), self.expected(), text)
