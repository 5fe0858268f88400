"""The program that runs libotf2: it travels inside the library, and its fate is not the mount's."""

import os
import re
import shutil
import subprocess

from programs import need_otf2
from support import BUILD, RANKFS, SOURCE, TIMEOUT, Case, program, rows

RUN = "merged/otf2/eztrace_log"
EVENTS = f"{RUN}/trace/events.tsv"


class Child(Case):
    def setUp(self):
        super().setUp()
        need_otf2()
        self.copy(SOURCE / "tests" / "data" / "otf2")
        self.events = self.cat(self.results, EVENTS)
        self.assertIn(b"\tenter\t", self.events)
        shutil.rmtree(self.cache)

    def output(self, *command, **run):
        environment = {**os.environ, "XDG_CACHE_HOME": str(self.cache)}
        return subprocess.check_output(command, env=environment, cwd="/", timeout=TIMEOUT, **run)

    def test_the_library_never_forks(self):
        imported = subprocess.check_output([program("nm"), "-Du", BUILD / "librankfs.so"], text=True)
        names = set(re.findall(r" (\w+)(?:@\S+)?$", imported, re.MULTILINE))
        self.assertIn("posix_spawn", names)
        self.assertEqual(names & {"fork", "_Fork", "vfork", "clone", "daemon", "forkpty"}, set())

    def test_a_program_that_was_copied_alone(self):
        alone = shutil.copy(RANKFS, self.scratch / "another name")
        self.assertEqual(self.output(alone, "cat", self.results, EVENTS), self.events)

    def test_a_host_that_has_closed_descriptors_and_ignores_its_children(self):
        script = 'trap "" CHLD; exec "$@" <&- 2>&-'
        printed = self.output(program("bash"), "-c", script, "-", BUILD / "example", self.results, EVENTS)
        self.assertEqual(printed, b"%d bytes, which end in:\n%s" % (len(self.events), self.events[-200:]))

    def test_a_mount_outlives_an_endless_loop_and_a_huge_allocation(self):
        cases = {"loop": (46, "it crashes or hangs on the data"), "huge": (52, "")}
        for name, (offset, _) in cases.items():
            anchor = self.copy(SOURCE / "tests" / "data" / "otf2", name) / "eztrace_log.otf2"
            data = anchor.read_bytes()
            anchor.write_bytes(data[:offset] + b"\xff" + data[offset + 1:])
        with self.mount(self.results) as mount:
            for name, (_, reason) in cases.items():
                (problem,) = rows((mount / f"{name}/{RUN}/check/problems.tsv").read_bytes())
                self.assertIn(f"libotf2 cannot read the archive: {reason}", problem["message"])
            self.assertEqual((mount / EVENTS).read_bytes(), self.events)

    def test_a_failure_to_start_is_not_blamed_on_the_archive(self):
        needed = subprocess.check_output([program("ldd"), RANKFS], text=True)
        libraries = self.scratch / "libraries"
        libraries.mkdir()
        broken = libraries / re.search(r"lib(otf2|open-trace-format2)\S+", needed)[0]
        search = os.pathsep.join(filter(None, [str(libraries), os.environ.get("LD_LIBRARY_PATH")]))
        with self.mount(self.results, env={**os.environ, "LD_LIBRARY_PATH": search}) as mount:
            broken.write_text("no library")
            self.assertRaises(OSError, (mount / EVENTS).read_bytes)
        self.assertIn("the process that runs libotf2 could not start", mount.log.read_text())
        self.assertEqual(self.cat(self.results, EVENTS), self.events)
