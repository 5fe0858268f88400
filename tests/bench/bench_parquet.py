"""events.parquet under DuckDB and pyarrow, from the Python that PARQUET_PREFIX points to."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from bench_tau import EVENTS, make_run
from harness import Bench, agree, figure, run, speedup, verdict

TRACE = "merged/tau/trace"
# It prints the query's own time, the bytes that it read and its answer.
TIMED = """
import time, duckdb, pyarrow.dataset, pyarrow.parquet
def bytes_read(): return int(open("/proc/self/io").readline().split()[1])
duckdb.sql("select 1").fetchall()
pyarrow.dataset.dataset(pyarrow.table({{"a": [1]}})).to_table(filter=pyarrow.dataset.field("a") > 0)
before, start = bytes_read(), time.perf_counter()
answer = {}
print(time.perf_counter() - start, bytes_read() - before, answer)
"""
WINDOWS = {
    "DuckDB": "duckdb.sql(\"from '{0}' where time_ns >= {1} and time_ns < {2}\")"
              ".to_arrow_table().num_rows",
    "pyarrow": "pyarrow.parquet.read_table('{0}', filters=[('time_ns', '>=', {1}), "
               "('time_ns', '<', {2})]).num_rows"}


def ask(expression: str) -> tuple[float, int, str]:
    python = Path(os.environ["PARQUET_PREFIX"]) / "bin" / "python"
    seconds, size, answer = subprocess.check_output(
        [python, "-c", TIMED.format(expression)], text=True).split(maxsplit=2)
    return float(seconds), int(size), answer


def counting(bench: Bench, results: Path) -> None:
    answers = set()

    def count(name: str) -> float:
        with bench.mount(results) as mount:
            seconds, _, answer = ask(f"duckdb.sql(\"select name, count(*) from '{mount / TRACE / name}'"
                                     " group by 1 order by 1\").fetchall()")
        answers.add(answer)
        return seconds

    times = bench.race({name: partial(count, name) for name in ("events.tsv", "events.parquet")},
                       before=bench.empty_cache)
    agree("the counts", len(answers) == 1)
    figure("  DuckDB counts by name on events.tsv, from an empty cache", f"{times['events.tsv']:.3f} s")
    speedup("  the same on events.parquet", times["events.parquet"], times["events.tsv"], 5)
    with bench.mount(results) as mount:
        for name in ("events.parquet", "calls.parquet"):
            each = (mount / TRACE / name).stat().st_size / EVENTS
            verdict(f"  {name}, bytes for each event", f"{each:.1f}", "at most 16", each <= 16)


def querying(bench: Bench, results: Path) -> None:
    run(bench.rankfs("ls", "-l", results, f"{TRACE}/events.parquet"))
    answers, shares = set(), {}

    def query(reader: str) -> float:
        with bench.mount(results) as mount:
            path = mount / TRACE / "events.parquet"
            # The run takes 75 s.
            seconds, size, answer = ask(WINDOWS[reader].format(path, 30 * 10**9, 30_075 * 10**6))
            shares[reader] = size / path.stat().st_size
        answers.add(answer)
        return seconds

    times = bench.race({reader: partial(query, reader) for reader in WINDOWS})
    agree("the events in the window", len(answers) == 1)
    for reader, seconds in times.items():
        verdict(f"  {reader}, a thousandth of the time, on a new mount", f"{seconds * 1000:.0f} ms",
                "200 ms", seconds <= 0.2)
        verdict("    the part of the file that it reads", f"{shares[reader]:.2%}", "under 2%",
                shares[reader] < 0.02)


def main(bench: Bench) -> None:
    if not os.environ.get("PARQUET_PREFIX"):
        sys.exit("Set PARQUET_PREFIX to a prefix whose bin/python has duckdb and pyarrow.")
    print("16 ranks, 12 M events")
    small = make_run(bench, 16, EVENTS)
    counting(bench, small)
    shutil.rmtree(small)
    print("16 ranks, 120 M events, with a kept cache")
    querying(bench, make_run(bench, 16, 10 * EVENTS))
