"""Input beyond a limit is refused by name, within a cap on memory and on processor time."""

import gzip
import lzma
import os
import resource
import shutil

import hpctoolkit_files as hpc
import tau
from support import SOURCE, Case

DATA = SOURCE / "tests" / "data"
DEEP = 2_000_000
MIB = 1 << 20


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


class LimitCase(Case):
    def reported(self, severity, words):
        done = self.rankfs("check", self.results, status=int(severity != "note"), preexec_fn=capped)
        self.assertRegex(done.stdout.decode(), f"(?m)^{severity}: .*{words}")

    def refused(self, words):
        self.reported("error", words)
        # All that is not damaged is still served.
        self.rankfs("ls", "-lR", self.results, "merged", preexec_fn=capped)

    def outgrows_memory(self, path):
        done = self.rankfs("cat", self.results, path, "-o", "memory=1M", status=1, preexec_fn=capped)
        self.assertIn(b"memory=", done.stderr)

    def bomb(self, path, head, filler):
        path.write_bytes(gzip.compress(head) + gzip.compress(filler * (64 * MIB // len(filler))) * 1000)


class AnyFormat(LimitCase):
    def test_an_endless_line_in_each_text_format(self):
        for folder, name in (("tau", "events.1.edf"), ("tau-profiles", "profile.1.0.0"),
                             ("cilk", "fib1.cilklog"), ("superpmi", "ParallelSuperPMI-stdout-7-0.txt")):
            with self.subTest(name):
                shutil.rmtree(self.results)
                with open(self.copy(DATA / folder) / name, "ab") as file:
                    file.truncate(4 << 30)
                self.refused("limit of 64 MiB")

    def test_directories_that_are_compared(self):
        for number in range(4097):
            (self.results / str(number)).mkdir()
        done = self.rankfs("cat", self.results, "merged/compare/summary.txt", preexec_fn=capped)
        self.assertIn(b"only the nearest 4096 directories", done.stderr)


class Tau(LimitCase):
    def test_a_trace_of_random_ids(self):
        tau.write_rank(self.results, 0, [(100_000 + i, 1, tau.EPOCH) for i in range(500_000)])
        self.refused("only the first 100 are listed")

    def test_nested_calls(self):
        tau.write_rank(self.results, 0, [(1, step, tau.EPOCH) for step in (1, -1) for _ in range(100_001)])
        self.refused("limit of 100000 nested calls")

    def test_calls_that_one_leave_closes(self):
        events = [(1, 1, tau.EPOCH), *[(2, 1, tau.EPOCH)] * 1025, (1, -1, tau.EPOCH)]
        tau.write_rank(self.results, 0, events, timers=("outer", "inner"))
        self.assertIn(b"innermost 1024 open calls", self.rankfs("check", self.results, status=None).stdout)

    def test_the_depth_of_a_call_tree(self):
        tau.write_rank(self.results, 0, [(1, step, tau.EPOCH - step) for step in (1, -1) for _ in range(1002)])
        self.assertIn(b"more than 1000 deep", self.cat(self.results, "merged/tau/trace/profile/time/summary.txt"))

    def test_messages_in_flight(self):
        send = (tau.SEND, tau.message(1, 0, 8), tau.EPOCH + 1)
        for rank, sends in enumerate((70_000, 0)):
            tau.write_rank(self.results, rank, [(1, 1, tau.EPOCH), *[send] * sends, (1, -1, tau.EPOCH + 2)],
                           timers=("MPI_Send()",))
        self.assertIn(b"More than 65536 messages",
                      self.cat(self.results, "merged/tau/efficiency/pop.txt", "-o", "memory=16M"))

    def test_a_number_in_a_profile(self):
        path = self.copy(DATA / "tau-profiles") / "profile.0.0.0"
        path.write_bytes(path.read_bytes().replace(b" 4503 ", b" 1e101 ", 1))
        self.refused("1e100")

    def test_metrics_in_a_profile(self):
        path = self.copy(DATA / "tau-profile-xml") / "tauprofile.xml"
        metrics = b"".join(b'<metric id="%d"><name>M%d</name></metric>' % (i, i) for i in range(2, 257))
        ids = b" ".join(b"%d" % i for i in range(257))
        path.write_bytes(path.read_bytes().replace(b"<event ", metrics + b"<event ", 1)
                         .replace(b'metrics="0 1 "', b'metrics="%s"' % ids, 1))
        self.refused("256")

    def test_deep_xml_as_a_profile(self):
        (self.results / "tauprofile.xml").write_bytes(b"<profile_xml>" + b"<a>" * DEEP)
        self.refused("(deep|nest)")


class Chrome(LimitCase):
    def write(self, events):
        (self.results / "rank-0.json").write_text('{"traceEvents":[' + ",".join(events) + "]}")

    def test_a_gzip_bomb_as_a_trace(self):
        self.copy(DATA / "chrome")
        self.bomb(self.results / "rank-1.json.gz", b'{"traceEvents":[{"ph":"i","ts":1,"name":"a"},', b" ")
        self.refused("limit")

    def test_deep_json(self):
        self.copy(DATA / "chrome")
        (self.results / "rank-0.json").write_bytes(
            b'{"traceEvents":[{"ph":"i","ts":1,"name":"a","args":{"a":' + b"[" * DEEP + b"]" * DEEP + b"}}]}")
        self.refused("(deep|nest)")

    def test_one_event(self):
        self.write(['{"ph":"i","ts":1,"name":"%s"}' % name for name in ("a", "b" * 16 * MIB)])
        self.refused("limit of 16 MiB")

    def test_tracks(self):
        self.write(f'{{"ph":"i","ts":1,"name":"a","tid":{i}}}' for i in range(65_537))
        self.reported("error", "limit of 65536 tracks")

    def test_lanes(self):
        self.write(f'{{"ph":"X","ts":{i},"dur":5000,"name":"a"}}' for i in range(4097))
        self.refused("limit of 4096 lanes")

    def test_open_slices(self):
        self.write(f'{{"ph":"{phase}","ts":1,"name":"a"}}' for phase in "BE" for _ in range(100_001))
        self.reported("error", "limit of 100000")

    def test_names(self):
        self.write(f'{{"ph":"i","ts":1,"name":"{i}{"a" * MIB}"}}' for i in range(65))
        self.reported("error", "limit of 64 MiB of names")

    def test_a_counters_name(self):
        self.write(['{"ph":"C","ts":1,"name":"%s","args":{"v":1}}' % ("a" * 4097)])
        self.refused("limit of 4096 bytes")

    def test_a_time(self):
        self.write(f'{{"ph":"i","ts":{time},"name":"a"}}' for time in (1, 2**62 // 1000 + 1))
        self.refused(r"2\^62")


class HpcToolkit(LimitCase):
    def write_profile(self, nodes=((1, 0, 1, 0x10, 1.0),), **more):
        path = self.results / hpc.name("hpcrun")
        path.write_bytes(hpc.sparse(["/absent/app"], nodes, **more))
        return path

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

    def test_an_xml_tag(self):
        self.write_profile()
        (self.results / "app.hpcstruct").write_bytes(hpc.structure("/absent/app", [("f" * 33 * MIB, "a.c", 1, 0x10)]))
        self.refused("limit of 16 MiB")

    def test_modules_in_a_structure(self):
        self.write_profile()
        (self.results / "app.hpcstruct").write_bytes(
            hpc.structure("/absent/app", []).replace(b"</LM>", b'</LM><LM n="other"></LM>'))
        self.assertIn(b"a second module", self.rankfs("check", self.results, status=None).stdout)

    def test_a_profile(self):
        os.truncate(self.write_profile(), (2 << 30) + 1)
        self.refused("2 GiB")

    def test_a_source_file(self):
        os.truncate(self.copy(DATA / "hpctoolkit") / "kernel.c", 64 * MIB + 1)
        self.assertIn(b"kernel.c", self.cat(self.results, "merged/hpctoolkit/src/lost.txt"))

    def test_a_formula(self):
        for formula in "#0" + "+1" * 2048, "(" * 65 + "#0" + ")" * 65:
            with self.subTest(formula[:5]):
                self.write_profile(metrics=("CPUTIME (sec)", ("ratio", formula)))
                self.reported("note", "formula")

    def test_kernel_symbols(self):
        (self.results / hpc.name("hpcrun")).write_bytes(hpc.sparse(["<vmlinux.1>"], [(1, 0, 1, 0x10, 1.0)]))
        (self.results / "kernel_symbols").mkdir()
        (self.results / "kernel_symbols/vmlinux.1").write_bytes(lzma.compress(bytes(MIB), preset=0) * 4096)
        self.reported("error", "limit of 1 GiB")


class Logs(LimitCase):
    def test_a_gzip_bomb_as_a_log(self):
        (self.results / "out.0.log").write_text("start\n")
        self.bomb(self.results / "out.1.log.gz", b"start\n", b"the same words again " * 50 + b"\n")
        self.reported("error", "gzip bomb")
        self.assertEqual(self.cat(self.results, "merged/logs/out.N.log/ranks=0/all.log"), b"[0] start\n")

    def test_a_line(self):
        for rank, line in enumerate(("start", "a" * (16 * MIB + 1))):
            (self.results / f"out.{rank}.log").write_text(line + "\n")
        self.reported("note", "limit of 16 MiB")

    def test_a_failure_of_torchrun(self):
        os.truncate(next(self.copy(DATA / "logs").rglob("error.json")), 16 * MIB + 1)
        self.refused("limit of 16 MiB")


class Reports(LimitCase):
    def test_reports_in_a_file(self):
        (self.results / "job.out").write_bytes((DATA / "pop/strong-1x1.txt").read_bytes() * 4097)
        self.refused("limit of 4096")


class SuperPmi(LimitCase):
    def write(self, name, text):
        (self.copy(DATA / "superpmi") / f"ParallelSuperPMI-{name}").write_text(text + "\n")

    def test_columns(self):
        self.write("Details-7-1.csv", "Context," + ",".join(f"c{i}" for i in range(4096)))
        self.refused("at most 4096")

    def test_rows_of_metrics(self):
        self.write("BaseMetricsSummary-9-0.csv", "Successful compiles,Name" + "".join(f"\n1,n{i}" for i in range(257)))
        self.refused("limit of 256")

    def test_counters(self):
        self.write("stdout-7-1.txt", "Loaded 4  Jitted 3  FailedCompile 1 " + " ".join(f"{c} 1" for c in "ABCDEFGHI"))
        self.refused("limit of 12")

    def test_a_list(self):
        self.write("7-0.mcl", "\n".join(map(str, range(1, 200_000))))
        self.outgrows_memory("merged/superpmi/7/fail.mcl")


class Cilk(LimitCase):
    def test_workers(self):
        (self.results / "a0.cilklog").write_text("Workers 0 65537 1\n")
        self.refused("65536 workers")

    def test_records(self):
        (self.results / "a0.cilklog").write_text("Workers 0 1 1\n" + "Sync 0_0 -1 -1\n" * 20_000)
        self.outgrows_memory("merged/cilk/a/records.tsv")

    def test_a_pedigree(self):
        with open(self.copy(DATA / "cilk") / "fib0.cilklog", "a", encoding="ascii") as log:
            log.write("Steal 0" + "_0" * 256 + " 3 -1\n")
        self.refused("511 bytes")
