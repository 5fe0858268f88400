"""Input beyond a limit is refused by name, within a cap on memory and on processor time."""

import gzip
import resource
import shutil

import tau
from support import SOURCE, Case

DATA = SOURCE / "tests" / "data"
DEEP = 2_000_000


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


class Limits(Case):
    def refused(self, words):
        done = self.rankfs("check", self.results, status=1, preexec_fn=capped)
        self.assertRegex(done.stdout.decode(), f"(?m)^error: .*{words}")
        # All that is not damaged is still served.
        self.rankfs("ls", "-lR", self.results, "merged", preexec_fn=capped)

    def bomb(self, path, head, filler):
        path.write_bytes(gzip.compress(head) + gzip.compress(filler * ((64 << 20) // len(filler))) * 1000)

    def test_a_gzip_bomb_as_a_log(self):
        (self.results / "out.0.log").write_text("start\n")
        self.bomb(self.results / "out.1.log.gz", b"start\n", b"the same line again\n")
        self.refused("limit")

    def test_a_gzip_bomb_as_a_trace(self):
        self.copy(DATA / "chrome")
        self.bomb(self.results / "rank-1.json.gz", b'{"traceEvents":[{"ph":"i","ts":1,"name":"a"},', b" ")
        self.refused("limit")

    def test_deep_json(self):
        self.copy(DATA / "chrome")
        (self.results / "rank-0.json").write_bytes(
            b'{"traceEvents":[{"ph":"i","ts":1,"name":"a","args":{"a":' + b"[" * DEEP + b"]" * DEEP + b"}}]}")
        self.refused("(deep|nest)")

    def test_deep_xml_as_a_profile(self):
        (self.results / "tauprofile.xml").write_bytes(b"<profile_xml>" + b"<a>" * DEEP)
        self.refused("(deep|nest)")

    def test_deep_xml_as_a_structure(self):
        self.copy(DATA / "hpctoolkit")
        path = self.results / "structs/ranks.hpcstruct"
        text = path.read_bytes()
        path.write_bytes(text[:text.index(b"<P ")] + b"<L>" * DEEP)
        self.refused("(deep|nest)")

    def test_xml_entities_that_multiply(self):
        entities = b"".join(b'<!ENTITY e%d "%s">' % (i + 1, b"&e%d;" % i * 10) for i in range(12))
        self.copy(DATA / "hpctoolkit")
        (self.results / "structs/ranks.hpcstruct").write_bytes(
            b'<?xml version="1.0"?><!DOCTYPE HPCToolkitStructure [<!ENTITY e0 "ha">' + entities
            + b']><HPCToolkitStructure><LM n="&e12;"/></HPCToolkitStructure>')
        self.refused("(limit|entit)")

    def test_an_endless_line_in_each_text_format(self):
        for folder, name in (("tau", "events.1.edf"), ("tau-profiles", "profile.1.0.0"),
                             ("cilk", "fib1.cilklog"), ("superpmi", "ParallelSuperPMI-stdout-7-0.txt")):
            with self.subTest(name):
                shutil.rmtree(self.results)
                with open(self.copy(DATA / folder) / name, "ab") as file:
                    file.truncate(4 << 30)
                self.refused("limit of 64 MiB")

    def test_a_trace_of_random_ids(self):
        tau.write_rank(self.results, 0, [(100_000 + i, 1, tau.EPOCH) for i in range(500_000)])
        self.refused("only the first 100 are listed")
