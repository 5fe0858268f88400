"""Real programs at work under a mount that hides RESULTS."""

import os
import subprocess
import sys
from pathlib import Path

import job
from job import TRACE
from support import SAMPLE, TIMEOUT, Case, program, wait_for

RANKS, FLUSHES, CALLS = 3, 20, 200
LOG = "merged/logs/app.N.log"

# It waits for the readers after its first flush.
RANK = f"""
import datetime, os, pathlib, sys
import job, support
folder, number = pathlib.Path(sys.argv[1]), int(os.environ["OMPI_COMM_WORLD_RANK"])
rank = job.Rank(folder, number)
for turn in range({FLUSHES}):
    rank.flush({CALLS}, new_timer=turn % 3 == 0, last=turn == {FLUSHES - 1})
    with open(folder / f"app.{{number}}.log", "a") as log:
        print(datetime.datetime.now().isoformat(timespec="microseconds"), "step", turn, file=log)
    support.wait_for(pathlib.Path("go").exists, "the readers")
print("done")
"""

PROJECT = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(hello C)\n"
                      "add_library(greet SHARED greet.c)\nadd_executable(hello main.c)\n"
                      "target_link_libraries(hello greet)\n",
    "greet.c": 'const char *greet(void) { return "hello"; }\n',
    "main.c": "#include <stdio.h>\nconst char *greet(void);\nint main(void) { puts(greet()); }\n"}


class Programs(Case):
    def shell(self, script, cwd):
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        done = subprocess.run(["sh", "-ec", script], cwd=cwd, env=env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=TIMEOUT, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_readers_follow_an_mpi_job(self):
        command = [program("mpirun"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                   "--mca", "oob_tcp_if_include", "lo", "--output-filename", "out", "-n", str(RANKS),
                   "-x", f"PYTHONPATH={Path(__file__).parent}", sys.executable, "-Bc", RANK, self.results]
        events, lines = self.scratch / "events", self.scratch / "lines"
        with self.mount(self.results, at=self.results) as mount, \
                subprocess.Popen(command, cwd=mount.path, stdout=subprocess.DEVNULL) as mpirun:
            self.addCleanup(mpirun.kill)
            wait_for((mount / LOG / "follow.log").exists, "the first lines")
            with job.tail(mount / TRACE / "follow.tsv", events), job.tail(mount / LOG / "follow.log", lines):
                wait_for(lambda: events.stat().st_size and lines.stat().st_size, "the readers")
                (mount / "go").touch()
                self.assertEqual(mpirun.wait(TIMEOUT), 0)
                wanted = {events: f"{TRACE}/events.tsv", lines: f"{LOG}/all.log"}
                wait_for(lambda: all(copy.read_bytes().count(b"\n") == (mount / path).read_bytes().count(b"\n")
                                     for copy, path in wanted.items()) and
                         lines.read_bytes().count(b"\n") == RANKS * FLUSHES, "the last records")
        self.assertEqual(job.count_values(events.read_bytes()), dict.fromkeys(range(RANKS), FLUSHES * CALLS))
        self.assertEqual(sorted(lines.read_bytes().splitlines()),
                         sorted(self.cat(self.results, f"{LOG}/all.log").splitlines()))
        self.assertEqual([path.read_text() for path in self.results.glob("out/*/rank.*/stdout")], ["done\n"] * RANKS)
        self.rankfs("check", self.results)

    def test_git_clone_and_a_cmake_build(self):
        origin = self.scratch / "origin"
        origin.mkdir()
        for name, text in PROJECT.items():
            (origin / name).write_text(text)
        git = f"{program('git')} -c user.name=test -c user.email=test@example.org"
        self.shell(f"cp -r {SAMPLE} data; {git} init -q; {git} add .; {git} commit -qm first", origin)
        with self.mount(self.results, at=self.results) as mount:
            printed = self.shell(f"""
                {git} clone -q --no-local {origin} copy; cd copy
                {program('cmake')} -B build -G Ninja >&2; cmake --build build >&2; build/hello
                sed -i s/hello/again/ greet.c; cmake --build build >&2; build/hello
                ninja -C build -n | tail -n 1
                {git} commit -qam second; {git} gc -q; {git} status --short""", mount.path)
        self.assertEqual(printed, "hello\nagain\nninja: no work to do.\n?? build/\n?? data/merged/\n")
        self.assertEqual(self.shell("git fsck --strict; git log --format=%s; build/hello", self.results / "copy"),
                         "second\nfirst\nagain\n")

    def test_fio_verifies_what_it_wrote_inside_and_then_outside(self):
        jobs = {"plain": "--rw=randwrite --bsrange=512-64k --fsync=64",
                "large": "--rw=write --bs=2m --end_fsync=1",
                "mapped": "--rw=randwrite --bs=4k --ioengine=mmap",
                "direct": "--rw=randwrite --bs=16k --direct=1 --ioengine=posixaio --iodepth=8"}
        fio = f"{program('fio')} --size=8m --verify=crc32c --verify_fatal=1 --verify_state_save=0 --randseed=1"
        listed = " ".join(f"--name={name} {options}" for name, options in jobs.items())
        with self.mount(self.results, at=self.results) as mount:
            self.shell(f"{fio} {listed}", mount.path)
        self.assertEqual([path.stat().st_size for path in self.results.iterdir()], [8 << 20] * len(jobs))
        self.shell(f"{fio} --verify_only {listed}", self.results)
