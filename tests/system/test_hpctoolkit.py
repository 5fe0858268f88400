"""HPCToolkit runs that are made here: odd files, damage, and finding binaries and sources."""

import lzma
import os
import shutil
import string
import subprocess
import sys

import hpctoolkit_files as hpc
from hpctoolkit_files import IDLE, MAIN, ROOT
from support import SOURCE, Case, need, program, wait_for

RUN = "merged/hpctoolkit"
TIME = f"{RUN}/profile/CPUTIME_sec"
EM_CUDA = 190
APP = "/gone/bin/app"
NODES = [(2, 0, 0, ROOT), (3, 2, 0, IDLE), (4, 2, 0, MAIN), (6, 4, 1, 0x100, 1.0),
         (7, 6, 1, 0x200, 2.0), (9, 6, 1, 0x300, 4.0)]
PROCEDURES = [("main", "/gone/build/../src/main.c", 1, 0x100),
              ("left", "/gone/src/a/util.c", 1, 0x200), ("right", "/gone/src/b/util.c", 2, 0x300)]


class Base(Case):
    def write(self, name, data, folder=None):
        path = (folder or self.results) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def write_run(self, **pairs):
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], NODES, **pairs))
        self.write("structs/app.hpcstruct", hpc.structure(APP, PROCEDURES))

    def exclusive(self, *options, folder=TIME):
        table = self.table(self.results, f"{folder}/functions.tsv", *options)
        return {r["function"]: float(r["exclusive"]) for r in table if float(r["exclusive"])}

    def problems(self, *options):
        table = self.table(self.results, f"{RUN}/check/problems.tsv", *options)
        return [f"{p['severity']}: {p['file']}: {p['message']}" for p in table]

    def assert_problem(self, pattern, *options):
        self.assertRegex("\n".join(self.problems(*options)), pattern)

    def events(self):
        return [(int(e["time_ns"]), e["kind"], e["name"])
                for e in self.table(self.results, f"{RUN}/trace/events.tsv")
                if e["name"] not in ("<program root>", "main")]


class Profiles(Base):
    def test_addresses_without_names(self):
        self.write(hpc.name("hpcrun"), hpc.sparse([APP, "/lib/idle.so"], NODES))
        self.assertEqual(self.exclusive(), {"app+0x100": 1, "app+0x200": 2, "app+0x300": 4})
        modules = self.table(self.results, f"{RUN}/profile/modules.tsv")
        self.assertEqual([(m["module"], m["names"], m["share"]) for m in modules],
                         [(APP, "missing", "1"), ("/lib/idle.so", "unused", "0")])
        self.assertIn(b"-o map=/gone/bin=DIR", self.cat(self.results, f"{TIME}/summary.txt"))

    def test_return_addresses_of_old_versions(self):
        """A call at the very end of `left` returns into `right`, where a sample may also land."""
        nodes = [(2, 0, 0, 0, 0), (4, 2, 1, 0x210, 1), (-6, 4, 1, 0x100, 2)]
        procedures = [PROCEDURES[0], PROCEDURES[1], ("right", "r.c", 1, 0x210)]
        self.write("app.hpcstruct", hpc.structure(APP, procedures))
        packed_flags = (2 << 8 | 1).to_bytes(8, "big") + bytes(8)
        for variant in ({}, {"logical": True}, {"flags": packed_flags}):
            self.write(hpc.name("hpcrun"), hpc.dense([APP], nodes, **variant))
            stacks = self.cat(self.results, f"{TIME}/stacks.folded").decode().splitlines()
            self.assertEqual(sorted(line.split()[0] for line in stacks), ["left;main", "right"])
            self.assertEqual(self.exclusive(), {"main": 2, "right": 1})

    def test_flat_profiles(self):
        self.write("app.PAPI_TOT_CYC.node1.100.0x0",
                   hpc.flat([(APP, 0x400000, "PAPI_TOT_CYC", 1000, {0x100: 3}),
                             ("/gone/libm.so", 0x2aaaaab00000, "PAPI_TOT_CYC", 1000, {0x20: 2})]))
        self.assertEqual(self.exclusive(folder=f"{RUN}/profile/PAPI_TOT_CYC"),
                         {"app+0x400100": 3000, "libm.so+0x20": 2000})

    def test_files_are_known_by_their_magic(self):
        self.write("renamed", hpc.sparse([APP], NODES, mpi_rank=7, thread_id=2))
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], NODES))
        self.write(hpc.name("hpcrun.bak"), hpc.sparse([APP], NODES))
        workers = self.table(self.results, f"{RUN}/workers.tsv")
        self.assertEqual([w["worker"] for w in workers], ["0t0", "7t2"])

    def test_what_cannot_be_read_is_named(self):
        self.write_run()
        good = hpc.sparse([APP], NODES)
        self.write(hpc.name("hpcrun", 1), good.replace(b"04.00b", b"05.00b"))
        self.write(hpc.name("hpcrun", 2), b"#!/bin/sh\n")
        self.write(hpc.name("hpcrun", 3), hpc.trace([]))
        self.write(hpc.name("hpcrun", 4), hpc.sparse([APP], [(2, 8, 0, ROOT)]))
        self.write(hpc.name("hpcrun", 5), hpc.sparse([APP], [(2, 0, 9, 1)]))
        self.write(hpc.name("hpcrun", 6), hpc.sparse([APP], [(2, 0, 1, 1, float("nan"))]))
        self.write(hpc.name("hpctrace"), hpc.trace([]).replace(b"01.01b", b"01.02b"))
        self.write(hpc.name("hpctrace.tmp"), hpc.trace([(0, 7)]))
        self.write("1." + hpc.name("metric-db"), b"")
        found = "\n".join(self.problems())
        for pattern in (r"error: app-000001.*version 05\.00b", "000002.*is no HPCToolkit profile",
                        "000003.*but is a trace", "000004.*parent does not come before",
                        "000005.*not in the load map", "000006.*no finite numbers",
                        r"error: .*hpctrace: .*version 01\.02b", r"note: .*\.tmp: is ignored",
                        "note: .*metric-db: is ignored"):
            self.assertRegex(found, pattern)
        self.assertEqual(self.exclusive(), {"main": 1, "left": 2, "right": 4})

    def test_a_profile_cut_at_any_byte(self):
        self.write_run()
        old = hpc.dense([APP], [(2, 0, 0, 0, 0), (-4, 2, 1, 0x400, 8)])
        cuts = [data[:size] for data in (hpc.sparse([APP], NODES), old, old.replace(b"03.00", b"02.00"),
                                         hpc.flat([(APP, 0, "CYC", 1, {1: 1})]))
                for size in range(len(data))]
        for rank, data in enumerate(cuts, 1):
            self.write(hpc.name("hpcrun", rank), data)
        self.assertEqual({tuple(line.split(": ")[:2]) for line in self.problems()},
                         {("unfinished", hpc.name("hpcrun", rank + 1)) for rank in range(len(cuts))})
        self.assertEqual(self.exclusive(), {"main": 1, "left": 2, "right": 4})

    def test_programs_stay_apart(self):
        self.write("structs/libc.hpcstruct", hpc.structure("/gone/libc.so", PROCEDURES))
        for title in ("ocean", "air"):
            self.write(hpc.name("hpcrun", program=title),
                       hpc.sparse(["/gone/libc.so"], NODES[:4], program_name=title,
                                  program_path="/gone/vdso/1.[vdso]"))
        stacks = self.cat(self.results, f"{TIME}/stacks.folded").decode().splitlines()
        self.assertEqual(sorted(line.rsplit(" ", 1)[0] for line in stacks),
                         ["<process air>;<program root>;main", "<process ocean>;<program root>;main"])

    def test_one_program_stays_together(self):
        """Old versions give the vDSO for the program's path, and that differs between kernels."""
        self.write("app.hpcstruct", hpc.structure(APP, PROCEDURES))
        for rank in range(2):
            self.write(hpc.name("hpcrun", rank),
                       hpc.sparse([APP], NODES[:4], program_name="app", program_path=f"{rank}.[vdso]"))
        self.assertRegex(self.cat(self.results, f"{TIME}/stacks.folded"), rb"^<program root>;main \d+\n$")

    def test_a_killed_process_that_was_not_traced(self):
        self.write_run()
        for name in hpc.name("log"), "job.log":
            self.write(name, b"")
        self.assertEqual(self.problems(), [])
        self.write(hpc.name("log", pid=101), b"")
        self.assert_problem("^unfinished: .*a .log and no profile")
        self.assertIn(b"UNFINISHED", self.cat(self.results, f"{TIME}/summary.txt"))

    def test_formulas(self):
        formulas = {"ratio": "100 * #0/#1", "undefined": "#0/0", "strange": "log(#0)", "beyond": "#99"}
        nodes = [(2, 0, 1, 0x100, 1.0, 5.0), (4, 2, 1, 0x200, 3.0, 5.0)]
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], nodes, ["a", "b", *formulas.items()]))
        table = self.table(self.results, f"{RUN}/profile/formulas.tsv")
        values = {(r["metric"], r["function"]): (r["exclusive"], r["inclusive"]) for r in table}
        self.assertEqual(values["ratio", ""], ("40", "40"))
        self.assertEqual(values["ratio", "app+0x100"], ("20", "40"))
        self.assertEqual(values["undefined", ""], ("", ""))
        self.assertEqual([line.split()[4] for line in self.problems()], ["beyond", "strange"])
        metrics = self.table(self.results, f"{RUN}/profile/metrics.tsv")
        self.assertEqual([m["metric"] for m in metrics], ["a", "b"])

    def test_kernels_of_all_hosts_are_merged(self):
        symbols = b"0000000000000300 t other\t[nfs]\n0000000000000100 T first\n0000000000000200 d data\n"
        for rank, (module, data) in enumerate([("<vmlinux.a>", symbols),
                                               ("kernel_symbols/vmlinux.b", lzma.compress(symbols))]):
            self.write(hpc.name("hpcrun", rank), hpc.sparse([module], NODES))
            self.write(f"kernel_symbols/vmlinux.{'ab'[rank]}", data)
        self.assertEqual(self.exclusive(), {"first [vmlinux]": 6, "other [nfs]": 8})
        self.write("kernel_symbols/vmlinux.b", lzma.compress(symbols)[:-9])
        self.assert_problem("error: kernel_symbols/vmlinux.b: is truncated")
        self.assertEqual(self.exclusive()["vmlinux+0x300"], 4)

    def test_ranks_and_threads_do_not_change_the_bytes(self):
        for rank in range(40):
            nodes = NODES + [(20, 6, 1, 0x1000 + rank % 7, 0.1 * rank)]
            self.write(hpc.name("hpcrun", rank), hpc.sparse([APP], nodes))
        one, many = (self.cat(self.results, f"{TIME}/functions.tsv", "-o", f"threads={n}") for n in (1, 5))
        self.assertEqual(one, many)
        self.assertEqual(self.exclusive(folder=f"{RUN}/ranks=0,10/profile/CPUTIME_sec"),
                         {"app+0x100": 2, "app+0x200": 4, "app+0x300": 8, "app+0x1003": 1})

    def test_the_small_run_is_clean(self):
        self.copy(SOURCE / "tests" / "data" / "hpctoolkit")
        self.assertEqual(self.problems(), [])
        self.assertIn("burn", self.exclusive(folder=f"{RUN}/profile/REALTIME_sec"))


class Runtimes(Base):
    def test_openmps_waits_are_no_work(self):
        for code, name, waits in ((b"OMPBarrW", "barrier wait", True), (b"OMPTaskW", "task wait", True),
                                  (b"OMPMtexW", "mutex wait", True), (b"OMPOvrHd", "overhead", False)):
            nodes = [*NODES[:4], (7, 6, 0, int.from_bytes(code, "big"), 3.0)]
            self.write(hpc.name("hpcrun"), hpc.sparse([APP], nodes))
            summary = self.cat(self.results, f"{TIME}/summary.txt").decode()
            self.assertIn(f"<omp {name}>", summary)
            self.assertEqual("75.0% of it in MPI or waiting" in summary, waits, name)

    def write_python(self, rank, function, mangling=b"\0"):
        """Each process numbers its functions as it meets them."""
        path = f"logical/python.{rank:08x}"
        nodes = [*NODES[:3], (6, 4, 1, function << 32 | 5, 2.0)]
        self.write(hpc.name("hpcrun", rank), hpc.sparse([f"/gone/measurements/{path}"], nodes, **{"mpi-rank": rank}))
        stanzas = [number.to_bytes(4, "big") + hpc.text(name) + mangling + hpc.text("/gone/train.py") + bytes([0, 0, 0, 3])
                   for number, name in ((function, "train_step"), (9, "unused"))]
        return self.write(path, b"HPCLOGICAL" + b"".join(stanzas))

    def test_pythons_functions_merge_over_processes_and_versions(self):
        self.write_python(0, 1)
        self.write_python(1, 2, mangling=b"")
        self.assertEqual([(row["function"], row["exclusive"], row["line"])
                          for row in self.table(self.results, f"{TIME}/functions.tsv") if row["module"]],
                         [("train_step", "4", "3")])
        self.assertEqual(self.cat(self.results, f"{TIME}/lines.tsv").splitlines()[1:], [b"/gone/train.py\t5\t4"])
        self.assertEqual(self.problems(), [])

    def test_a_damaged_list_of_pythons_functions_costs_only_its_rest(self):
        path = self.write_python(0, 1)
        path.write_bytes(path.read_bytes()[:-3])
        self.assertEqual(self.exclusive(), {"train_step": 2})
        self.assert_problem("error: logical/python.00000000: is cut short")
        path.unlink()
        self.assertIn(b"copy logical/ along", self.cat(self.results, f"{TIME}/summary.txt"))


class Traces(Base):
    def test_samples_become_calls(self):
        self.write_run()
        self.write(hpc.name("hpctrace"), hpc.trace([(0, 7), (10, 7), (20, 9), (30, 3), (40, 9), (50, 9)]))
        self.assertEqual(self.events(), [(0, "enter", "left"), (20, "leave", "left"),
                                         (20, "enter", "right"), (30, "leave", "right"),
                                         (40, "enter", "right"), (50, "leave", "right")])
        self.assertEqual(self.exclusive(folder=f"{RUN}/time=15ns..45ns/trace/profile/time"),
                         {"left": 5e-9, "right": 15e-9})

    def test_kernels_back_to_back_and_out_of_order(self):
        self.write_run(trace_disorder=2)
        times = [time ^ 1 for time in range(20000)]
        self.write(hpc.name("hpctrace"), hpc.trace([(time, 7) for time in times], flags=4))
        self.assertEqual([time for time, kind, _ in self.events() if kind == "enter"], sorted(times))
        self.assertEqual(self.problems(), [])

    def test_damage(self):
        self.write_run()
        records = [(0, 7), (-hpc.START, 0), (20, 99), (10, 9), (30, 9)]
        self.write(hpc.name("hpctrace"), hpc.trace(records) + b"\0\0")
        self.assertEqual([event for event in self.events() if event[1] == "enter"],
                         [(0, "enter", "left"), (20, "enter", "<unknown call path>"),
                          (20, "enter", "right")])
        found = "\n".join(self.problems())
        for pattern in ("error: .*impossible time 0", "error: .*profile lacks; the first is 99",
                        "unfinished: .*inside a record", "note: .*steps back"):
            self.assertRegex(found, pattern)

    def test_lost_records_and_traces(self):
        records = [(0, 7), (10, 9), (20, 9)]
        self.write_run(trace_max_time=hpc.START + 20)
        self.write(hpc.name("hpcrun", 1), hpc.sparse([APP], NODES, trace_max_time=0))
        path = self.write(hpc.name("hpctrace"), hpc.trace(records))
        self.assertEqual(self.problems(), [])
        for kept in 0, 2:
            path.write_bytes(hpc.trace(records[:kept]))
            self.assert_problem("^unfinished: .*ends before the last sample")
        path.rename(self.results / hpc.name("hpctrace", 1))
        self.assert_problem("^error: app-000000.*hpctrace of this name is missing")

    def test_a_time_far_ahead_costs_only_its_record(self):
        self.write_run(trace_max_time=hpc.START + 30)
        self.write(hpc.name("hpctrace"), hpc.trace([(0, 7), (2**50, 7), (20, 9), (30, 9)]))
        self.assertEqual(self.events(), [(0, "enter", "left"), (20, "leave", "left"),
                                         (20, "enter", "right"), (30, "leave", "right")])
        self.assert_problem("^error: .*impossible time")

    def test_old_traces_count_microseconds(self):
        self.write("app.hpcstruct", hpc.structure(APP, PROCEDURES))
        self.write(hpc.name("hpctrace"), hpc.old_trace([(0, 7), (3, 7)]))
        for tail in True, False:
            self.write(hpc.name("hpcrun"),
                       hpc.dense([APP], [(2, 0, 0, 0, 0), (-7, 2, 1, 0x200, 1)], b"02.00b", tail=tail))
            self.assertEqual(self.events(), [(0, "enter", "left"), (3000, "leave", "left")])

    def test_a_running_job_has_only_traces(self):
        self.write(hpc.name("hpctrace"), hpc.trace([(0, 7), (10, 9)]))
        self.assertEqual(self.events(), [(0, "enter", "<unknown call path>"),
                                         (10, "leave", "<unknown call path>")])
        self.assert_problem("^unfinished: .*has no profile")

    def test_the_cache_notices_another_structure(self):
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], NODES))
        self.write(hpc.name("hpctrace"), hpc.trace([(0, 7)]))
        for title in ("before", "afterwards"):
            path = self.write("x.hpcstruct", hpc.structure(APP, [(title, "f.c", 1, 0x200)]), self.scratch)
            events = self.cat(self.results, f"{RUN}/trace/events.tsv", "-o", f"struct={path}")
            self.assertIn(f"\tenter\t{title}\t".encode(), events)


class Structures(Base):
    def test_one_that_was_made_from_a_copy(self):
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], NODES))
        path = self.write("any", hpc.structure("/elsewhere/app", PROCEDURES[:2]), self.scratch)
        self.assertEqual(self.exclusive("-o", f"struct={path}"), {"main": 1, "left": 2, "app+0x300": 4})

    def test_the_first_of_overlapping_statements_wins(self):
        nodes = [(address, 0, 1, address, 1.0) for address in range(0x100, 0x120)]
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], nodes))
        starts = {"a": 0x104, "b": 0x100, "c": 0x102, "d": 0x108, "e": 0x110}
        self.write("app.hpcstruct", hpc.structure(APP, [(f, "f.c", 1, at) for f, at in starts.items()]))
        self.assertEqual(self.exclusive(), {"a": 16, "b": 4, "d": 4, "e": 8})

    def test_useless_ones_are_reported(self):
        self.write_run()
        other = self.write("other", hpc.structure("/gone/other", PROCEDURES), self.scratch)
        self.assert_problem("note: .*other: is not used", "-o", f"struct={other}")
        self.assert_problem("error: .*typo: is missing", "-o", f"struct={self.scratch}/typo")
        whole = hpc.structure(APP, PROCEDURES)
        self.write("structs/app.hpcstruct", whole[:whole.index(b"right")])
        self.assert_problem("unfinished: structs/app.hpcstruct: ends before")
        self.assertEqual(self.exclusive(), {"main": 1, "left": 2, "app+0x300": 4})
        self.write("structs/app.hpcstruct", whole.replace(b"</LM>", b'<A n="f">' * 1023))
        self.assert_problem("error: .*deeper than the limit of 1024")


class Sources(Base):
    def setUp(self):
        super().setUp()
        self.write_run()
        self.tree = self.scratch / "a=b"
        for name in ("main.c", "a/util.c", "b/util.c"):
            self.write(f"src/{name}", f"// {name}\nsecond\nthird".encode(), self.tree)

    def found(self, *options):
        table = self.table(self.results, f"{RUN}/profile/sources.tsv", *options)
        return {row["path"]: os.path.relpath(row["file"], self.tree) for row in table if row["file"]}

    def test_ways_to_find_them(self):
        everything = {f"gone/src/{name}": f"src/{name}" for name in ("main.c", "a/util.c", "b/util.c")}
        self.write("util.c", b"less specific", self.tree)
        escaped = str(self.tree).replace("=", "\\=")
        for option in (f"source={self.tree}", f"source={self.scratch}/*", f"map=/gone={escaped}"):
            self.assertEqual(self.found("-o", option), everything, option)
        self.assertEqual(self.found("-o", f"source={self.scratch}"), {})
        done = self.rankfs("cat", self.results, f"{RUN}/src/gone/src/main.c", "-o", "map=/gone=.",
                           cwd=self.tree)
        self.assertEqual(done.stdout, b"// main.c\nsecond\nthird")

    def test_the_lost_are_listed(self):
        (self.tree / "src/main.c").unlink()
        option = ("-o", f"source={self.tree}")
        self.assertEqual(self.cat(self.results, f"{RUN}/src/lost.txt", *option),
                         b"/gone/build/../src/main.c\n")
        self.assertEqual(len(self.ls(self.results, f"{RUN}/src/gone/src", *option)), 2)

    def test_costs_in_the_margin(self):
        path, option = f"{TIME}/src/gone/src/b/util.c", ("-o", f"source={self.tree}")
        self.assertEqual(self.cat(self.results, path, *option).decode().splitlines(),
                         [" " * 21 + "|  // b/util.c", " " * 21 + "|  second",
                          "           4  57.14% |  third"])
        self.write("src/b/util.c", b"shortened\n", self.tree)
        self.assertIn(b"57.14% |  [on lines that", self.cat(self.results, path, *option))

    def test_a_path_that_names_nothing_is_warned_of_once(self):
        absent = [f"source={self.scratch}/typo", f"source={self.scratch}/slip/*", f"struct={self.scratch}/typo"]
        options = ",".join([*absent, *absent, f"source={self.tree}", f"source={self.tree}/*"])
        self.assertEqual(self.rankfs("ls", self.results, "merged", "-o", options).stderr.decode().splitlines(),
                         [f"rankfs: warning: {option} names nothing that exists" for option in absent])

    def test_a_mount_follows_sources_and_structures(self):
        self.write(hpc.name("hpctrace"), hpc.trace([(0, 7), (10, 7)]))
        named = self.write("x.hpcstruct", hpc.structure(APP, PROCEDURES), self.scratch)
        with self.mount(self.results, "-o", f"source={self.tree},struct={named}") as mount:
            def text(path):
                return (mount / path).read_text()

            views = [f"{TIME}/functions.tsv", f"{RUN}/trace/events.tsv", f"{RUN}/trace/trace.json",
                     f"{RUN}/trace/profile/time/tree.txt", f"{RUN}/report/index.html",
                     "merged/compare/CPUTIME_sec.tsv"]
            sources = [f"{RUN}/src/gone/src/main.c", f"{TIME}/src/gone/src/main.c"]
            for path in views + sources:
                self.assertNotIn("changed_name", text(path))
            self.write("src/main.c", b"changed_name\n", self.tree)
            for path in sources:
                wait_for(lambda path=path: "changed_name" in text(path), path)
            named.write_bytes(named.read_bytes().replace(b"left", b"changed_name"))
            for path in views:
                wait_for(lambda path=path: "changed_name" in text(path), path)


CODE = """namespace ocean {
static inline __attribute__((always_inline)) void wave(volatile int *p)
{
    asm volatile(".globl inside\\ninside: nop" : : "r"(p));
}
__attribute__((noinline)) int tide(volatile int *p)
{
    wave(p);
    return *p;
}
}
int main() { int n = 0; return ocean::tide(&n); }
"""


class WithBinary(Base):
    def setUp(self):
        super().setUp()
        self.bin = self.scratch / "bin"
        self.write("app.cc", CODE.encode(), self.bin)
        self.tool("g++", "-g", "-O1", "app.cc", "-o", "app")
        symbols = [line.split() for line in self.tool("nm", "app").splitlines()]
        self.sample_at(next(int(words[0], 16) for words in symbols if words[-1] == "inside"))
        self.map = ("-o", f"map=/gone/bin={self.bin}")
        need(self.module(*self.map)["names"] != "unread", "libdw")

    def sample_at(self, address):
        self.write(hpc.name("hpcrun"), hpc.sparse([APP], [(2, 0, 1, address, 1.0)]))

    def tool(self, name, *args):
        return subprocess.check_output([program(name), *args], cwd=self.bin, text=True)

    def module(self, *options):
        return self.table(self.results, f"{RUN}/profile/modules.tsv", *options)[0]

    def stack(self, *options):
        return self.cat(self.results, f"{TIME}/stacks.folded", *options).decode().rsplit(" ", 1)[0]


class Binaries(WithBinary):
    def test_inlining_debug_files_and_symbol_tables(self):
        inlined = "ocean::tide(int volatile*);wave"
        self.assertEqual(self.stack(*self.map), inlined)
        lines = self.table(self.results, f"{TIME}/lines.tsv", *self.map)
        self.assertEqual([(row["file"], row["line"]) for row in lines], [(f"{self.bin}/app.cc", "4")])
        self.tool("objcopy", "--only-keep-debug", "app", "app.debug")
        self.tool("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")
        self.assertEqual(self.stack(*self.map), inlined)
        self.tool("g++", "-g", "-O0", "app.cc", "-o", "app.debug")
        self.assertEqual(self.stack(*self.map), "ocean::tide(int volatile*)")
        self.assert_problem("app.debug: is from another build", *self.map)
        self.tool("strip", "app")
        self.assertRegex(self.stack(*self.map), r"^app\+0x[0-9a-f]+$")

    def test_a_debug_file_with_the_name_of_its_binary(self):
        (self.bin / ".debug").mkdir()
        self.tool("objcopy", "--only-keep-debug", "app", ".debug/app")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=.debug/app", "app")
        self.assertEqual(self.stack(*self.map), "ocean::tide(int volatile*);wave")

    def test_a_shared_part_must_be_of_the_same_build(self):
        self.tool("g++", "-g", "app.cc", "-Wl,--build-id=0x31323334", "-o", "shared")
        self.tool("cp", "app", "whole")
        for build, stack in (b"1234", ";wave"), (b"1235", ""):
            self.write("link", b"shared\0" + build, self.bin)
            self.tool("objcopy", "--add-section", ".gnu_debugaltlink=link", "whole", "app")
            self.assertEqual(self.stack(*self.map), "ocean::tide(int volatile*)" + stack)
        self.assert_problem("app: has debugging information that is damaged or incomplete", *self.map)

    def test_code_without_final_addresses_gives_no_names(self):
        cubin = bytearray((self.bin / "app").read_bytes())
        cubin[18:20] = EM_CUDA.to_bytes(2, sys.byteorder)
        self.write("app", cubin, self.bin)
        self.assertRegex(self.stack(*self.map), r"^app\+0x")
        self.tool("g++", "-c", "-ffunction-sections", "app.cc", "-o", "app")
        self.sample_at(1)
        self.assertEqual(self.stack(*self.map), "app+0x1")
        self.assert_problem("note: .*app: .*run hpcstruct", *self.map)

    def test_a_symbol_that_demangles_to_terabytes(self):
        digits = string.digits + string.ascii_uppercase
        symbol = "_Z1f1aI1bE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits[1:])
        self.tool("objcopy", "--strip-debug", f"--redefine-sym=_ZN5ocean4tideEPVi={symbol}", "app")
        self.assertEqual(self.stack(*self.map), symbol)

    def test_found_by_name_and_flagged_if_newer(self):
        self.assertEqual(self.module("-o", f"source={self.bin}")["file"], f"{self.bin}/app")
        self.write("app", b"#!/bin/sh\n")
        self.assertEqual(self.module()["names"], "missing")
        copy = shutil.copytree(self.bin, self.results / "saved") / "app"
        self.assertEqual((self.module()["file"], self.module()["note"]), ("saved/app", ""))
        self.assertIn(f"-o map=/gone/bin={copy.parent}\n".encode(),
                      self.cat(self.results, f"{TIME}/summary.txt"))
        os.utime(copy, (2**32, 2**32))
        self.assertEqual(self.module()["note"], "newer than the run")
        self.assert_problem("note: saved/app: is newer than the run")
