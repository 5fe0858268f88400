"""merged/cube/NAME/, against real files of Score-P and Scalasca, and made-up ones."""

import collections
import gzip
import math
import struct

import cubex
import support
from cubex import SAMPLE
from support import rows

RUN = "merged/cube/profile"


def folded(times):
    return {path: sum(values) for path, values in times.items()}


class RealFiles(support.Case):
    def test_sums_are_those_of_another_reader(self):
        for name in "blast-big-endian", "bt-mz-hybrid", "mm-compressed":
            case = support.recorded("cases", "cubex", name)
            expected = collections.defaultdict(dict)
            for row in rows((case / "expected.tsv").read_bytes()):
                expected[row["metric"]][row["function"]] = row
            self.assertEqual(self.table(case / "results", f"{RUN}/check/problems.tsv"), [])
            for metric, functions in expected.items():
                found = self.table(case / "results", f"{RUN}/profile/{metric}/functions.tsv")
                for column in "exclusive", "inclusive":
                    sums = collections.Counter()
                    for row in found:
                        sums[row["function"]] += float(row[column])
                    for function in {*sums, *functions}:
                        right = float(functions[function][column]) if function in functions else 0
                        self.assertTrue(math.isclose(sums[function], right, rel_tol=1e-9, abs_tol=1e-9),
                                        (name, metric, function, column, sums[function], right))

    def test_mpi_and_barriers_are_waiting(self):
        case = support.recorded("cases", "cubex", "bt-mz-hybrid")
        right = sum(float(row["exclusive"]) for row in rows((case / "expected.tsv").read_bytes())
                    if row["metric"] == "time" and row["function"].startswith(("MPI_", "!$omp implicit barrier")))
        workers = self.table(case / "results", f"{RUN}/profile/time/workers.tsv")
        self.assertEqual([row["worker"] for row in workers], [f"{r}t{t}" for r in range(2) for t in range(4)])
        self.assertAlmostEqual(sum(float(row["waiting"]) for row in workers), right, places=6)

    def test_scalascas_result_is_served_beside_its_trace(self):
        results = self.copy(support.recorded("cases", "delay-costs", "mixed", "results"))
        self.assertIn("trace", str(self.ls(results, "merged/otf2/traces")))
        self.assertGreater(float(self.table(results, "merged/cube/scout/profile/delay_barrier/functions.tsv")[0]["exclusive"]), 0)
        with_cube = self.table(results, "merged/diagnosis/findings.tsv")
        (results / "scout.cubex").unlink()
        self.assertEqual(with_cube, self.table(results, "merged/diagnosis/findings.tsv"))


class MadeUp(support.Case):
    def write(self, data, name="profile.cubex"):
        (self.results / name).write_bytes(data if isinstance(data, bytes) else cubex.archive(data))

    def stacks(self, metric="time", selectors="", *options):
        text = self.cat(self.results, f"{RUN}/{selectors}profile/{metric}/stacks.folded", *options).decode()
        return {line.rsplit(" ", 1)[0]: float(line.rsplit(" ", 1)[1]) for line in text.splitlines()}

    def problems(self):
        return "\n".join(f"{row['severity']}: {row['message']}"
                         for row in self.table(self.results, f"{RUN}/check/problems.tsv"))

    def metrics(self):
        return [row["metric"] for row in self.table(self.results, f"{RUN}/profile/metrics.tsv")]

    def test_every_encoding_gives_the_same(self):
        times = {**SAMPLE, "TASKS;task": [0, 1, 0]}
        for how in {}, {"order": ">"}, {"compressed": True}, {"dense": True}, {"order": ">", "compressed": True}:
            for pax in False, True:
                with self.subTest(how=how, pax=pax):
                    self.write(cubex.archive(cubex.members(times, **how), pax))
                    self.assertEqual(self.stacks(), folded(times))
                    self.assertEqual(self.problems(), "")

    def test_the_diagnosis_names_the_straggler(self):
        self.write(cubex.members(SAMPLE))
        self.assertIn(b"Rank 1 holds the job up in sweep<int>.", self.cat(self.results, "merged/diagnosis/verdict.txt"))
        sweep = self.table(self.results, f"{RUN}/profile/time/functions.tsv")[1]
        self.assertEqual([sweep[key] for key in ("function", "file", "line", "calls", "max_worker")],
                         ["sweep<int>", "/src/app.c", "13", "6", "1t0"])

    def test_a_column_is_a_locations_id_and_a_role_makes_a_wait(self):
        self.write(cubex.members({"main": [1, 2, 3, 4], "main;barrier": [5, 6, 7, 8]}, [(7, 1), (2, 0), (7, 0), (2, 1)]))
        self.assertEqual([(row["worker"], row["total"], row["waiting"])
                          for row in self.table(self.results, f"{RUN}/profile/time/workers.tsv")],
                         [("2t0", "8", "6"), ("2t1", "12", "8"), ("7t0", "10", "7"), ("7t1", "6", "5")])
        self.assertEqual(self.stacks(selectors="ranks=7/"), {"main": 4, "main;barrier": 12})

    def test_kinds_of_numbers(self):
        contents = cubex.members({"main": [1, 1], "main;f": [1, 1]}, more=[
            ("max_time", "EXCLUSIVE", "MAXDOUBLE", "sec", {"main": [1, 1]}),
            ("signed", "EXCLUSIVE", "INT16", "", {"main": [-3, 10]}),
            ("cycles", "INCLUSIVE", "UINT64", "#", {"main;f": [0, 0]})])
        contents["4.data"] = b"CUBEX.DATA" + struct.pack("<4Q", 5, 9, 7, 2**64 - 7)
        self.write(contents)
        self.assertEqual(self.metrics(), ["visits", "time", "signed", "cycles"])
        self.assertEqual(self.stacks("signed"), {"main": 7})
        self.assertEqual(self.stacks("cycles"), {"main": 9, "main;f": 7})

    def test_more_locations_than_one_window_holds(self):
        times = {f"main;f{i}": [(i + rank) % 4 + 1 for rank in range(700)] for i in range(200)}
        for compressed in False, True:
            self.write(cubex.members(times, compressed=compressed))
            self.assertEqual(self.stacks("time", "", "-o", "memory=16M"), folded(times))

    def test_damage_to_one_metric_spares_the_other(self):
        sound = cubex.members(SAMPLE)
        index, data = sound["0.index"], sound["0.data"]
        whole = cubex.archive(sound)
        for damaged, message in [
                ({**sound, "0.data": data[:-8]}, "size of its data"),
                ({**sound, "0.data": b"X" + data[1:]}, "does not start"),
                ({**sound, "0.index": index[:-4] + struct.pack("<I", 6)}, "index is malformed"),
                ({**sound, "0.index": index[:-4] + index[-8:-4]}, "index is malformed"),
                ({**sound, "0.index": index[:17] + b"\2" + index[18:]}, "index is malformed"),
                (bytes(512) + whole[512:], "damaged tar header"),
                (whole[:124] + b"7" * 11 + whole[135:], "ends inside")]:
            with self.subTest(message=message):
                self.write(damaged)
                self.assertIn(message, self.problems())
                self.assertEqual(self.stacks(), folded(SAMPLE))

    def test_a_damaged_row_goes_to_its_caller(self):
        contents = cubex.members(SAMPLE, compressed=True)
        data = bytearray(contents["1.data"])
        data[19 + 24 * 6 + struct.unpack_from("<Q", data, 19 + 24 + 8)[0]] ^= 0xff
        self.write({**contents, "1.data": bytes(data)})
        right = {**folded(SAMPLE), "main": 4.5}
        del right["main;solve"]
        self.assertEqual(self.stacks(), right)
        self.assertIn("'time' has damaged zlib data", self.problems())

    def test_a_value_that_is_no_number(self):
        contents = cubex.members({"main": [1, math.inf, 2]})
        self.write(contents)
        self.assertEqual(self.stacks(), {"main": 3})
        self.assertIn("no number", self.problems())

    def test_a_cut_anchor_keeps_the_locations_before_the_cut(self):
        whole = cubex.archive(cubex.members(SAMPLE))
        self.write(whole[:whole.index(b'<locationgroup Id="2"')])
        self.assertEqual(self.stacks(), {path: sum(values[:2]) for path, values in SAMPLE.items()})
        self.assertIn("unfinished: its anchor.xml ends before </cube>", self.problems())

    def test_files_that_cannot_be_read_say_why(self):
        whole = cubex.archive(cubex.members(SAMPLE))
        for data, message in [(whole[:2048], "unfinished: ends before anchor.xml"), (b"", "unfinished: ends before"),
                              (b"text\n" * 200, "error: is no CUBE4 file"), (gzip.compress(whole), "error: is compressed")]:
            self.write(data)
            self.assertIn(message, self.problems())
            self.assertEqual(self.metrics(), [])
