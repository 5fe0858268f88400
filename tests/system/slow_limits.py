"""Input beyond a limit is refused by name, within a cap on memory and on processor time."""

import bz2
import gzip
import lzma
import os
import re
import resource
import shutil
import string
import struct
import subprocess
import zlib

import hpctoolkit_files as hpc
import tau
import test_hpctoolkit
from programs import START, Program, need_otf2
from support import BUILD, SOURCE, Case, rows

DATA = SOURCE / "tests" / "data"
DEEP = 2_000_000
MIB = 1 << 20


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def record(rank, event, parameter, time):
    return tau.NATIVE.pack(event, rank, 0, parameter, time)


def write_long_rank(folder, rank, records, end, timers=()):
    """Takes packed records, since tau.write_rank is slow for millions."""
    tau.write_rank(folder, rank, [], timers).write_bytes(
        tau.pack(tau.opening(rank, tau.EPOCH)) + records + tau.pack(tau.closing(rank, end)))


def hurried():
    """Parsing all that a bomb may inflate to takes much longer than this."""
    resource.setrlimit(resource.RLIMIT_CPU, (4, 4))


def write_names(folder, ranks, count):
    """Each rank calls each of `count` functions once."""
    timers = [f"void solver::kernel_{i}(double *, int)" for i in range(count)]
    for rank in range(ranks):
        calls = b"".join(record(rank, 1 + i // 2, 1 - i % 2 * 2, tau.EPOCH + i) for i in range(2 * count))
        write_long_rank(folder, rank, calls, tau.EPOCH + 2 * count, timers)


class LimitCase(Case):
    def cat(self, results, path, *options):
        return self.rankfs("cat", results, path, *options, preexec_fn=capped).stdout

    def reported(self, severity, words, *options):
        done = self.rankfs("check", self.results, *options, status=int(severity != "note"), preexec_fn=capped)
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
                with open(self.copy(DATA / folder) / name, "r+b") as file:
                    for _ in range(512):  # 4 GiB, in holes that are too small to count as damage
                        file.seek(8 * MIB, os.SEEK_END)
                        file.write(b"x")
                self.refused("limit of 64 MiB")

    def test_a_bomb_of_short_lines(self):
        for folder, name, compress in (("logs", "train.0.log", gzip.compress),
                                       ("tables", "metrics_rank1.csv", lzma.compress),
                                       ("tables", "eval.0.jsonl", bz2.compress)):
            with self.subTest(name):
                shutil.rmtree(self.results)
                path = self.copy(DATA / folder) / name
                path.write_bytes(compress(path.read_bytes()) + compress(b"\n" * 4 * MIB) * 500)
                done = self.rankfs("check", self.results, status=1, preexec_fn=hurried)
                self.assertRegex(done.stdout.decode(), f"error: .*{name}.* bomb")

    def test_directories_that_are_compared(self):
        for number in range(4097):
            (self.results / str(number)).mkdir()
        done = self.rankfs("cat", self.results, "merged/compare/summary.txt", preexec_fn=capped)
        self.assertIn(b"only the nearest 4096 directories", done.stderr)


class Tau(LimitCase):
    def test_a_trace_of_random_ids(self):
        tau.write_rank(self.results, 0, [(100_000 + i, 1, tau.EPOCH) for i in range(500_000)])
        self.refused("only the first 100 are listed")

    def test_names(self):
        write_names(self.results, 2, 500_000)
        summary = "merged/tau/trace/profile/time/summary.txt"
        done = subprocess.run(["time", "-f", "%M", BUILD / "rankfs", "-o", f"cache={self.cache}", "cat",
                               self.results, summary], capture_output=True, check=True)
        self.assertIn(b"solver::kernel_", done.stdout)
        self.assertLess(int(done.stderr.split()[-1]) * 1024, 512 * MIB)
        shutil.rmtree(self.cache)
        self.outgrows_memory("merged/tau/tau.trc")

    def test_functions_of_a_profile(self):
        write_names(self.results, 1, 200_000)
        self.outgrows_memory("merged/tau/trace/profile/time/summary.txt")
        self.assertIn(b"Load balance", self.cat(self.results, "merged/tau/efficiency/pop.txt", "-o", "memory=1M"))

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
        path = "merged/tau/efficiency/pop.txt"
        self.rankfs("index", self.results, "-o", "memory=16M")
        self.assertIn(b"More than 65536 messages", self.cat(self.results, path, "-o", "memory=16M"))
        self.assertNotIn(b"More than", self.cat(self.results, path))  # the cache must not undo the advice

    def test_rows_of_waits(self):
        # Each of 725 callers waits once in each of 725 functions, for 1 µs.
        side, sends, waits = 725, [], []
        call = struct.Struct("=" + tau.NATIVE.format[1:] * 3).pack
        send, receive, now = tau.message(1, 0, 8), tau.message(0, 0, 8), tau.EPOCH
        for caller in range(2, side + 2):
            waits.append(record(1, caller, 1, now))
            for name in range(side + 2, 2 * side + 2):
                sent, end = now + 1, now + 2
                sends.append(call(1, 0, 0, 1, sent, tau.SEND, 0, 0, send, sent, 1, 0, 0, -1, sent))
                waits.append(call(name, 1, 0, 1, now, tau.RECV, 1, 0, receive, end, name, 1, 0, -1, end))
                now = end
            waits.append(record(1, caller, -1, now))
        timers = ["MPI_Send()", *(f"f{i}" for i in range(side)), *(f"MPI_Recv() {i}" for i in range(side))]
        for rank, records in enumerate(([record(0, 2, 1, tau.EPOCH), *sends, record(0, 2, -1, now)], waits)):
            write_long_rank(self.results, rank, b"".join(records), now, timers)
        both = self.cat(self.results, "merged/tau/efficiency/pop.txt", "merged/tau/efficiency/waits.tsv")
        self.assertEqual(both.count(b"\tlate sender\t"), 524_288)
        self.assertIn(b"The table of waits is full, and leaves out 0.00134 s.", both)

    def test_clocks_from_more_messages_than_one_pass_matches(self):
        # Only its one fastest message places each sender, so a pass that is left out shows.
        senders, each, end = range(1, 17), 88_000, tau.EPOCH + 1000
        received = b""
        for rank in senders:
            sent = [record(rank, tau.SEND, tau.message(0, 0, 8), end + late) for late in (0, 100 * rank)]
            write_long_rank(self.results, rank, sent[0] * (each - rank) + sent[1], end + 100 * rank)
            received += record(0, tau.RECV, tau.message(rank, 0, 8), end) * (each - rank + 1)
        write_long_rank(self.results, 0, received, end)
        for memory in "16M", "512M":
            clocks = self.table(self.results, "merged/tau/clock=sync/clocks.tsv", "-o", f"memory={memory}")
            self.assertEqual([int(row["shift_ns"]) for row in clocks],
                             [0, *(-1000 * (100 * rank + 1) for rank in senders)])
            shutil.rmtree(self.cache, ignore_errors=True)

    def test_a_number_in_a_profile(self):
        path = self.copy(DATA / "tau-profiles") / "profile.0.0.0"
        path.write_bytes(path.read_bytes().replace(b" 4503 ", b" 1e101 ", 1))
        self.refused("1e100")

    def test_arrows_in_a_name(self):
        for arrows, depth in (8, 2), (9, 11):
            name = " => ".join("a" * (arrows + 1))
            lines = (f'"{path}" 1 0 5 5 0 GROUP="{group}"\n' for path, group in (
                ("main", "TAU_USER"), (name, "TAU_USER"), (f"main => {name}", "TAU_CALLPATH")))
            (self.results / "profile.0.0.0").write_text(
                "3 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls\n"
                + "".join(lines) + "0 aggregates\n")
            stacks = self.cat(self.results, "merged/tau/profile/TIME/stacks.folded").splitlines()
            self.assertEqual(max(stack.count(b";") + 1 for stack in stacks), depth)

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

    def test_deep_objects(self):
        event = '{"ph":"i","ts":1,"name":"%s"}'
        self.write([event % "before", '{"a":' * DEEP + "1" + "}" * DEEP, event % "after"])
        done = self.rankfs("cat", self.results, "merged/chrome/trace/events.tsv", preexec_fn=hurried)
        self.assertEqual([row["name"] for row in rows(done.stdout)], ["before", "after"])
        self.refused("nests deeper")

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

    def test_names_of_all_files(self):
        for rank in range(3):
            events = ",".join(f'{{"ph":"i","ts":1,"name":"{rank} {i}{"a" * MIB}"}}' for i in range(24))
            (self.results / f"rank-{rank}.json").write_text('{"traceEvents":[' + events + "]}")
        self.outgrows_memory("merged/chrome/trace/events.tsv")

    def test_slices_that_an_end_looks_past(self):
        for inner, end in (999, "1000"), (1000, "2000"):
            halves = [("b", "outer", 0), *[("b", "inner", 0)] * inner, ("e", "outer", 1), *[("e", "inner", 2)] * inner]
            self.write(f'{{"ph":"{phase}","name":"{name}","ts":{time},"id":1}}' for phase, name, time in halves)
            self.assertEqual([row["time_ns"] for row in self.table(self.results, "merged/chrome/trace/events.tsv")
                              if (row["kind"], row["name"]) == ("leave", "outer")], [end])

    def test_a_tracks_name(self):
        self.write(['{"ph":"M","name":"thread_name","tid":1,"args":{"name":"%s"}}' % ("a" * 1023 + "é" * MIB),
                    *('{"ph":"i","ts":1,"name":"a","tid":%s}' % tid for tid in (1, *(f'"{"b" * MIB}{i}"' for i in "12")))])
        table = self.cat(self.results, "merged/chrome/tracks/tracks.tsv")
        self.assertEqual(len(rows(table)), 3)
        self.assertEqual(max(map(len, re.findall(b"a+", table))), 1023)
        self.assertEqual(max(map(len, re.findall(b"b+", table))), 1024)

    def test_names_of_tracks(self):
        self.write(['{"ph":"i","ts":1,"name":"a","tid":1}',
                    *(f'{{"ph":"M","name":"thread_name","tid":1,"args":{{"name":"{i:01024}"}}}}' for i in range(65_537))])
        self.reported("error", "limit of 64 MiB of names")

    def test_arrows_that_wait(self):
        self.write([*(f'{{"ph":"f","ts":1,"name":"a","id":{i},"cat":"{"a" * MIB}"}}' for i in range(18)),
                    '{"ph":"X","ts":2,"dur":1,"name":"a"}'])
        self.refused("wait for a slice have reached the limit of 16 MiB")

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

    def test_deep_xml_as_an_experiment(self):
        (self.results / "experiment.xml").write_bytes(b"<HPCToolkitExperiment>" + b"<L>" * DEEP)
        self.refused("limit of 1000000 elements")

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

    def test_a_long_header(self):
        self.write_profile(env_path="a" * (MIB - 1000), mpi_rank=7, thread_id=3).rename(self.results / "renamed.hpcrun")
        self.assertEqual([row["worker"] for row in self.table(self.results, "merged/hpctoolkit/workers.tsv")], ["7t3"])

    def test_metrics_times_callers(self):
        # One sample, 5,000 calls deep, has 5,000 metrics.
        nodes = [(i, i - 1, 1, 16 * i) for i in range(1, 5001)]
        self.write_profile([*nodes[:-1], (*nodes[-1], *[1.0] * 5000)], metrics=[f"m{i}" for i in range(5000)])
        paths = "profile/m209/functions.tsv", "profile/m4999/functions.tsv", "check/problems.tsv"
        text = self.cat(self.results, *(f"merged/hpctoolkit/{path}" for path in paths))
        header = text[:text.index(b"\n") + 1]
        tables, problems = text.split(b"severity\t")
        self.assertRegex(problems, rb"error\t.*2\^20 for metrics times callers; from the metric 'm210' on")
        self.assertEqual([sorted((float(row["exclusive"]), float(row["inclusive"])) for row in rows(header + table))
                          for table in tables.split(header)[1:]], [[(0, 1)] * 4999 + [(1, 1)], [(1, 1)]])

    def test_metrics_times_nodes(self):
        nodes = [(i, 0, 1, 16 * i, 1.0) for i in range(1, 32_769)]
        self.write_profile([*nodes[:-1], (*nodes[-1], *[1.0] * 32_999)], metrics=[f"m{i}" for i in range(33_000)])
        self.reported("error", r"2\^30 for metrics times nodes.* from the metric 'm32769' on")

    def test_disorder_in_a_trace(self):
        self.write_profile(trace_disorder=2**62)
        first, later = (hpc.trace([(time, 1)])[-12:] for time in (0, 1))
        path = self.results / hpc.name("hpctrace")
        path.write_bytes(hpc.trace([]) + later * MIB + first)
        self.assertNotIn(b"steps back", self.rankfs("check", self.results, preexec_fn=capped).stdout)
        path.write_bytes(hpc.trace([]) + later * (2 * MIB) + first)
        self.reported("note", "limit of 1048576 places")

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
        (self.results / "kernel_symbols/vmlinux.1").write_bytes(lzma.compress(b"10 T a_name\n" * MIB, preset=0) * 4096)
        self.reported("error", "xz bomb")
        # The first block's header is made to ask for a dictionary of 3 GiB.
        packed = bytearray(lzma.compress(b"10 T first\n", preset=0))
        packed[16] = 39
        packed[20:24] = struct.pack("<I", zlib.crc32(packed[12:20]))
        (self.results / "kernel_symbols/vmlinux.1").write_bytes(packed)
        self.reported("error", "limit of 128 MiB")


class HpcToolkitSearch(LimitCase):
    scratch_in = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 2 << 30 else None

    def test_names(self):
        (self.results / hpc.name("hpcrun")).write_bytes(hpc.sparse(["/absent/app"], [(1, 0, 1, 0x10, 1.0)]))
        tree = self.scratch / "tree"
        (tree / "unvisited").mkdir(parents=True)
        folder = os.open(tree, os.O_RDONLY)
        self.addCleanup(os.close, folder)
        # Links are much cheaper to make than files, but a file can have only so many.
        for group in range(10):
            (tree / str(group)).touch()
            for link in range(1, 50_000):
                os.link(str(group), f"{group}.{link}", src_dir_fd=folder, dst_dir_fd=folder)
        self.reported("note", "limit of 500000 names", "-o", f"source={tree}/*")


class HpcToolkitBinaries(LimitCase, test_hpctoolkit.WithBinary):
    def rename_function(self, symbol):
        self.tool("objcopy", "--strip-debug", f"--redefine-sym=_ZN5ocean4tideEPVi={symbol}", "whole", "app")
        return self.stack(*self.map)

    def test_demangling(self):
        self.tool("cp", "app", "whole")
        self.assertEqual(self.rename_function(f"_Z1017{'f' * 1017}v"), "f" * 1017 + "()")
        doubling = "_Z1f1aI1bE" + "".join(f"S_IS{d}_S{d}_E" for d in string.digits[1:] + string.ascii_uppercase)
        for symbol in doubling, f"_Z1018{'f' * 1018}v", "_Z1f" + "P" * 100_000 + "i":
            self.assertEqual(self.rename_function(symbol), symbol)

    def test_nesting_in_dwarf(self):
        code = 'static inline void f600() { asm volatile(".globl inside\\ninside: nop"); }\n'
        code += "".join(f"static inline void f{i}() {{ f{i + 1}(); }}\n" for i in range(599, 0, -1))
        code = code.replace("inline", "inline __attribute__((always_inline))") + "int main() { f1(); }\n"
        self.write("app.c", code.encode(), self.bin)
        self.tool("gcc", "-g", "app.c", "-o", "app")
        self.sample_at(int(re.search(r"(\w+) T inside", self.tool("nm", "app"))[1], 16))
        self.assertEqual(self.stack(*self.map).split(";"), ["main", *(f"f{i}" for i in range(1, 512))])
        self.reported("note", "limit of 512", *self.map)


class Otf2(LimitCase):
    def test_open_requests(self):
        program = Program(2)
        # One record that spells out all the others is much faster to write.
        program.call(1, "MPI_Irecv", START, ("post", f"\npost {START} ".join(map(str, range(MIB + 1)))))
        for request in 2, 1:
            program.work(0, 100)
            program.call(0, "MPI_Send", program.now[0], ("send", 1, 0))
            program.call(1, "MPI_Wait", START + 300, ("irecv", 0, 0, 0, request))
        program.finish()
        table = self.table(self.results, f"{program.write_otf2(self.results)}/efficiency/pop.tsv")
        self.assertEqual([row["basis"] for row in table if row["metric"] == "critical_path_s"], ["assumed"])

    def test_a_chunk(self):
        need_otf2()
        with open(next(self.copy(DATA / "otf2").rglob("*.otf2")), "r+b") as anchor:
            anchor.seek(12)
            anchor.write(struct.pack("<Q", 16 * MIB + 1))
        self.refused("and 16 MiB")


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

    def test_open_groups(self):
        words = "".join(f"{i:x}".translate(str.maketrans(string.digits, "ghijklmnop")) + " " * 8 + "word\n"
                        for i in range(400_000))
        (self.results / "out.0.log").write_text(words)
        (self.results / "out.1.log").write_text(words)
        grouped = self.cat(self.results, "merged/logs/out.N.log/grouped.log")
        self.assertEqual([grouped.count(b"[%d] " % rank) + grouped.count(b"[0-1] ") for rank in (0, 1)], [400_000] * 2)

    def test_a_failure_of_torchrun(self):
        os.truncate(next(self.copy(DATA / "logs").rglob("error.json")), 16 * MIB + 1)
        self.refused("limit of 16 MiB")


class Reports(LimitCase):
    def test_reports_in_a_file(self):
        (self.results / "job.out").write_bytes((DATA / "pop/strong-1x1.txt").read_bytes() * 4097)
        self.refused("limit of 4096")

    def test_job_outputs(self):
        for job in range(1025):
            shutil.copyfile(DATA / "pop/strong-1x1.txt", self.results / f"{'ab'[job // 1024]}{job}.out")
        done = self.rankfs("ls", self.results, "merged/pop", preexec_fn=capped)
        self.assertEqual(sorted(done.stdout.split()), sorted(b"a%d.out" % job for job in range(1024)))
        self.assertEqual(done.stderr.count(b"only the first 1024 job outputs"), 1)

    def test_text_behind_a_report(self):
        report = (DATA / "pop/strong-1x1.txt").read_bytes()
        (self.results / "near.out").write_bytes(report.ljust(64 << 10, b"\n"))
        (self.results / "far.out").write_bytes(report + b"\n" * (64 << 10))
        self.assertEqual(self.ls(self.results, "merged/pop"), ["near.out"])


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

    def test_suspects(self):
        self.write("stdout-7-1.txt", "Loaded 1000000000  Jitted 4  FailedCompile 2 Excluded 0 Missing 1 Diffs 1")
        (self.results / "ParallelSuperPMI-stdout-7-0.txt").write_text("")
        self.assertEqual(self.cat(self.results, "merged/superpmi/7/suspects.mcl").count(b"\n"), MIB)
        self.assertIn(b"up to 2000000001", self.cat(self.results, "merged/superpmi/7/summary.txt"))
        self.assertIn(b"limit of 1048576 contexts", self.cat(self.results, "merged/superpmi/7/check/problems.tsv"))

    def test_asserts(self):
        self.write("stdout-7-1.txt", "ISSUE: <ASSERT> #2 a.cpp (1) - Assertion failed 'x' in 'm' (IL size 1)\n" * 12_000)
        self.outgrows_memory("merged/superpmi/7/assert-methods.tsv")

    def test_size_changes(self):
        self.write("Details-7-1.csv", "Context,Base size,Diff size" + "\n2,1,2" * 30_000)
        os.remove(self.results / "ParallelSuperPMI-Details-7-0.csv")
        self.outgrows_memory("merged/superpmi/7/regressions.tsv")


class Cilk(LimitCase):
    def test_workers(self):
        (self.results / "a0.cilklog").write_text("Workers 0 65537 1\n")
        self.refused("65536 workers")

    def test_a_pedigree(self):
        with open(self.copy(DATA / "cilk") / "fib0.cilklog", "a", encoding="ascii") as log:
            log.write("Steal 0" + "_0" * 256 + " 3 -1\n")
        self.refused("511 bytes")
