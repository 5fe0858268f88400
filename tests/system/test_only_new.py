"""A change costs what is new, and a hole nothing. The measure is the bytes that are read."""

import gzip
import os
import random
import shutil
import subprocess
from pathlib import Path

import hpctoolkit_files as hpc
import tau
from chrome_support import complete, document, info
from job import digest, make_run
from support import BUILD, TIMEOUT, Case, need, rows

HOLE = 100 << 30


def log_lines(first, count, chance=None):
    """Some are errors, with a traceback that has a blank line. With `chance`, they hardly shrink."""
    return "".join(
        f"2025-03-04 09:15:02.{line:06} "
        + (f"INFO step {line} {chance.getrandbits(256) if chance else '.' * 40}\n" if line % 400 else
           f'ERROR at {line}\nTraceback (most recent call last):\n\n  File "a.py"\nKeyError: 1\n')
        for line in range(first, first + count)).encode()


class Costs(Case):
    def cost(self, *paths, options=()):
        """What a new daemon reads to give these files their sizes."""
        with self.mount(self.results, *options) as mount:
            before = mount.bytes_read()
            for path in paths:
                (mount / path).stat()
            return mount.bytes_read() - before

    def assert_as_without_cache(self, *paths):
        for path in paths:
            fresh = self.cat(self.results, path, "-o", f"cache={self.scratch / 'fresh'}")
            self.assertEqual(digest(self.cat(self.results, path)), digest(fresh), path)
        shutil.rmtree(self.scratch / "fresh")

    def assert_change_is_cheap(self, change, *paths):
        cold = self.cost(*paths)
        change()
        self.assertLess(self.cost(*paths), cold / 3)
        self.assert_as_without_cache(*paths)


class OnlyNew(Costs):
    def write_chrome(self, rank, count, turn=0):
        events = [complete(f"op{(i + rank + turn) % 7}", 2 * i, 1, args={"n": i}) for i in range(count)]
        (self.results / f"rank{rank}.json").write_bytes(document(events, info(rank)) + b" " * 80 * count)

    def test_a_ninth_chrome_trace(self):
        for rank in range(1, 9):
            self.write_chrome(rank, 6000)
        self.assert_change_is_cheap(lambda: self.write_chrome(0, 6000), "merged/chrome/trace/trace.json")

    def test_any_series_of_changes_gives_what_no_cache_does(self):
        chance = random.Random(1)
        for turn in range(40):
            rank = turn if turn < 14 else chance.randrange(14)
            if turn >= 14 and chance.random() < 0.2:
                (self.results / f"rank{rank}.json").unlink(missing_ok=True)
            else:
                self.write_chrome(rank, chance.choice([1, 30, 300]), turn)
            self.assert_as_without_cache("merged/chrome/trace/trace.json")

    def test_one_of_many_compressed_logs(self):
        chance = random.Random(1)

        def write(rank):
            (self.results / f"rank{rank}.log.gz").write_bytes(gzip.compress(log_lines(0, 6000, chance), 1))

        for rank in range(9):
            write(rank)
        folder, = self.ls(self.results, "merged/logs")
        self.assert_change_is_cheap(lambda: write(3), f"merged/logs/{folder}/all.log")

    def test_one_of_many_hpctoolkit_traces(self):
        def write(rank, count):
            (self.results / hpc.name("hpctrace", rank)).write_bytes(
                hpc.trace([(time, 7 if time % 100 else 9) for time in range(count)]))

        for rank in range(9):
            (self.results / hpc.name("hpcrun", rank)).write_bytes(
                hpc.sparse(["/no/app"], [(2, 0, 0, hpc.ROOT), (7, 2, 1, 16 + rank), (9, 2, 1, 64)]))
            write(rank, 20_000)
        self.assert_change_is_cheap(lambda: write(3, 21_000), "merged/hpctoolkit/trace/events.tsv")

    def test_one_of_many_hpctoolkit_profiles(self):
        """Kept profiles are no smaller than their inputs, so this looks at which files are read."""
        for rank in range(9):
            nodes = [(i, i // 2 + 1, 1, 16 * (i % 30 + rank), i / 7) for i in range(3, 9000 + rank)]
            (self.results / hpc.name("hpcrun", rank)).write_bytes(
                hpc.sparse(["/no/app"], [(2, 0, 0, hpc.ROOT), *nodes]))
        path, changed = "merged/hpctoolkit/profile/CPUTIME_sec/functions.tsv", self.results / hpc.name("hpcrun", 3)
        self.cat(self.results, path)
        changed.write_bytes(hpc.sparse(["/no/app"], [(2, 0, 0, hpc.ROOT), (3, 2, 1, 4096, 1.5)]))
        with self.mount(self.results) as mount:
            self.assertIn(b"app+0x", (mount / path).read_bytes())
            descriptors = Path(f"/proc/{mount.daemon.pid}/fd").iterdir()  # inputs stay open in a pool
            self.assertEqual({link.resolve() for link in descriptors if link.resolve().suffix == ".hpcrun"}, {changed})
        self.assert_as_without_cache(path)

    def test_one_of_many_compressed_tau_traces(self):
        make_run(self.results, 9, 200_000)
        for trace in list(self.results.glob("*.trc")):
            trace.with_name(f"{trace.name}.gz").write_bytes(gzip.compress(trace.read_bytes(), 0))
            trace.unlink()
        self.assert_change_is_cheap(lambda: os.utime(self.results / "tautrace.3.0.0.trc.gz"), "merged/tau/tau.trc")

    def test_one_of_many_otf2_locations(self):
        script = ["comm " + " ".join(map(str, range(9)))]
        for rank in range(9):
            script += [f"location {rank} 0", f"send 0 {(rank + 1) % 9} 0 {rank}",
                       f"recv 1 {(rank - 1) % 9} 0 {(rank - 1) % 9}"]
            script += [f"{way} {time} f{rank}" for time in range(2, 9000) for way in ("enter", "leave")]
        made = subprocess.run([BUILD / "make_otf2", self.results], input="\n".join(script).encode(),
                              timeout=TIMEOUT, check=False)
        need(made.returncode == 0, "libotf2")
        self.assert_change_is_cheap(lambda: os.utime(self.results / "traces/3.evt"),
                                    "merged/otf2/traces/trace/events.tsv")
        self.assert_as_without_cache("merged/otf2/traces/trace/trace.json")

    def grow_logs(self, text):
        for rank in range(2):
            with open(self.results / f"rank{rank}.log", "ab") as log:
                log.write(text)
        folder, = self.ls(self.results, "merged/logs")
        return f"merged/logs/{folder}"

    def test_errors_and_last_words_of_grown_logs(self):
        folder = self.grow_logs(log_lines(0, 60_000))
        paths = f"{folder}/errors.log", f"{folder}/last.log"
        size = 2 * (self.results / "rank0.log").stat().st_size
        self.assertGreater(self.cost(*paths), size)
        self.grow_logs(log_lines(60_000, 500))
        self.assertLess(self.cost(*paths), size / 8)
        self.assert_as_without_cache(*paths)

    def test_errors_are_the_same_wherever_a_log_has_paused(self):
        text, chance = b"".join(log_lines(400 * i, 3) for i in range(1500)), random.Random(2)
        while text:
            size = chance.randrange(9000, 40_000)
            folder, text = self.grow_logs(text[:size]), text[size:]
            self.assert_as_without_cache(f"{folder}/errors.log")
        rewritten = (self.results / "rank0.log").read_bytes().replace(b"KeyError: 1", b"KeyError: 2", 1)
        (self.results / "rank0.log").write_bytes(rewritten + b"more\n")
        self.assertIn(b"KeyError: 2", self.cat(self.results, f"{folder}/errors.log"))

    def test_another_memory_limit_discards_only_what_it_can_change(self):
        make_run(self.results, 4, 60_000)
        self.rankfs("index", self.results)
        other = "-o", "memory=100M"
        paths = [f"merged/tau/trace/{name}" for name in ("trace.json", "profile/time/functions.tsv")]
        self.assertLess(self.cost(*paths, options=other), 200_000)
        waits = "merged/tau/efficiency/pop.txt"
        self.assertLess(self.cost(waits), 200_000)
        self.assertGreater(self.cost(waits, options=other), 500_000)


class LeftOut(Costs):
    def setUp(self):
        super().setUp()
        (self.results / "rank0.log").write_bytes(log_lines(1, 500))
        (self.results / "rank1.log").write_bytes(log_lines(0, 1) + (b"." * 999 + b"\n") * 40_000)
        self.run_folder = "merged/logs/" + self.ls(self.results, "merged/logs")[0]

    def test_a_huge_log_is_not_read(self):
        paths = [f"{self.run_folder}/ranks=0/{name}.log" for name in ("all", "grouped", "errors", "last")]
        self.assertLess(self.cost(*paths), 1 << 20)
        results = [self.cat(self.results, path) for path in paths]
        os.truncate(self.results / "rank1.log", len(log_lines(0, 1)))
        self.assertEqual(results, [self.cat(self.results, path) for path in paths])

    def test_a_huge_tau_trace_is_not_read(self):
        calls = [(1, 1, tau.EPOCH), (1, -1, tau.EPOCH)]
        for rank in range(3):
            trace = tau.write_rank(self.results, rank, calls * (rank + 1))
        path = "merged/tau/ranks=1/tau.trc"
        right = self.cat(self.results, path)
        records = trace.read_bytes()
        trace.write_bytes(records[:-96] + records[-96:-48] * 800_000 + records[-48:])
        with self.mount(self.results) as mount:
            self.assertEqual((mount / path).read_bytes(), right)
            self.assertLess(mount.bytes_read(), 1 << 20)

    def test_its_index_stays(self):
        self.assertGreater(self.cost(f"{self.run_folder}/all.log"), 40_000_000)
        (self.results / "rank0.log").write_bytes(log_lines(1, 600))
        self.cost(f"{self.run_folder}/ranks=0/all.log")
        self.assertLess(self.cost(f"{self.run_folder}/all.log"), 1 << 20)

    def test_it_is_read_where_the_result_depends_on_it(self):
        self.assertEqual(self.cat(self.results, f"{self.run_folder}/ranks=0/time=..2us/all.log"),
                         b"[0] " + log_lines(1, 1))
        with open(self.results / "rank1.log", "ab") as log:
            log.write(b"no end")
        self.assertIn(b"rank1.log", self.cat(self.results, f"{self.run_folder}/ranks=0/check/problems.tsv"))


class Holes(Costs):
    def write_sparse(self, name, *pieces):
        """Puts a hole between each two."""
        with open(self.results / name, "wb") as file:
            for i, piece in enumerate(pieces):
                file.seek(HOLE if i else 0, os.SEEK_CUR)
                file.write(piece)
            file.truncate()

    def problems(self, run):
        return [(row["severity"], row["position"], row["message"])
                for row in self.table(self.results, f"merged/{run}/check/problems.tsv")
                if "hole" in row["message"]]

    def test_a_log_goes_on_behind_its_holes(self):
        first, second = log_lines(1, 3), log_lines(4, 3)
        self.write_sparse("rank0.log", first, second)
        self.write_sparse("rank1.log", b"", first + second)
        self.write_sparse("rank2.log", first + second, b"")
        folder, = self.ls(self.results, "merged/logs")
        self.assertEqual(self.cat(self.results, f"merged/logs/{folder}/all.log"),
                         b"".join(b"[%d] %s" % (rank, line)
                                  for line in (first + second).splitlines(True) for rank in range(3)))
        message = f"has holes that were never written; their {HOLE} bytes are left out"
        self.assertEqual(self.problems(f"logs/{folder}"),
                         [("note", f"byte {at}", message) for at in (len(first), 0, len(first + second))])

    def test_a_tau_trace_ends_at_a_hole(self):
        trace = tau.write_rank(self.results, 0, [(1, 1, tau.EPOCH), (1, -1, tau.EPOCH + 5)])
        whole, size = self.cat(self.results, "merged/tau/trace/events.tsv"), trace.stat().st_size
        os.truncate(trace, HOLE)
        self.assertEqual(rows(self.cat(self.results, "merged/tau/trace/events.tsv")), rows(whole))
        self.assertEqual([problem[:2] for problem in self.problems("tau")], [("error", f"byte {size}")])

    def test_other_files_are_not_read_to_their_end(self):
        self.write_sparse("rank0.json", document([complete("a", 1, 2)])[:-2], b"")
        self.write_sparse("rank0.log.gz", gzip.compress(log_lines(1, 3)), b"")
        self.write_sparse("rank1.log.gz", gzip.compress(log_lines(1, 3)))
        self.write_sparse(hpc.name("hpctrace"), hpc.trace([(0, 7), (10, 9)]), b"")
        folder, = self.ls(self.results, "merged/logs")
        paths = ["chrome/trace/events.tsv", "hpctoolkit/trace/events.tsv", f"logs/{folder}/all.log"]
        self.assertLess(self.cost(*(f"merged/{path}" for path in paths)), 4 << 20)
        self.assertEqual(self.cat(self.results, f"merged/{paths[2]}").count(b"\n"), 6)
        self.assertEqual([problem[0] for problem in self.problems(f"logs/{folder}")], ["error"])
