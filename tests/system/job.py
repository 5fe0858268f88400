"""A running job that writes its traces as TAU does, and other helpers for tests of live mounts."""

import contextlib
import hashlib
import os
import subprocess
import threading
import time

import tau
from support import BUILD, TIMEOUT, rows

TRACE = "merged/tau/trace"


class Rank:
    """Each flush appends a buffer in one write. A new timer first rewrites the edf, in place.

    Every call leaves a `value` event with a number of its own, so that a loss or a repeat shows.
    """

    def __init__(self, folder, rank, epoch=tau.EPOCH):
        self.rank, self.time, self.values = rank, epoch, 0
        self.trace, self.edf = folder / f"tautrace.{rank}.0.0.trc", folder / f"events.{rank}.edf"
        self.timers = []
        self.buffer = tau.opening(rank, epoch)

    def record(self, event, parameter):
        self.time += 1
        self.buffer.append(tau.Record(event, self.rank, 0, parameter, self.time))

    def write_edf(self):
        # The user event is the first id, so that a new timer does not renumber it.
        text = tau.edf(["counter", *self.timers]).replace(
            b'TAU_DEFAULT 0 "counter " EntryExit', b'TAUEVENT 0 "counter" TriggerValue')
        with open(self.edf, "wb", buffering=0) as edf:
            for part in text[:len(text) // 2], text[len(text) // 2:]:
                time.sleep(0.002)
                edf.write(part)

    def flush(self, calls, new_timer=False, last=False):
        if new_timer or not self.timers:
            self.timers.append(f"step{len(self.timers)}")
            self.write_edf()
        for _ in range(calls):
            self.record(len(self.timers) + 1, 1)
            self.values += 1
            self.record(1, self.values)
            self.record(len(self.timers) + 1, -1)
        if last:
            self.buffer += tau.closing(self.rank, self.time)
        else:
            self.record(tau.FLUSH, 1)
        with open(self.trace, "ab", buffering=0) as trace:
            trace.write(tau.pack(self.buffer))
        self.buffer = []
        self.record(tau.FLUSH, -1)


@contextlib.contextmanager
def running(ranks, calls=200, pause=0.03):
    """Flushes meanwhile, and ends the job afterwards. The last rank falls far behind the others."""
    stop = threading.Event()

    def work():
        for turn in range(1, 1 << 30):
            for rank in ranks if turn % 20 == 0 else ranks[:-1]:
                rank.flush(calls, new_timer=turn % 3 == 0)
            if stop.wait(pause):
                return

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        for rank in ranks:
            rank.flush(calls, last=True)


def start(folder, count, calls=200, epoch=tau.EPOCH):
    ranks = [Rank(folder, rank, epoch) for rank in range(count)]
    for rank in ranks:
        rank.flush(calls)
    return ranks


def count_values(table):
    """How many each rank has. They must count up from 1."""
    counts = {}
    for row in rows(table):
        if row["kind"] == "value":
            rank = int(row["rank"])
            counts[rank] = counts.get(rank, 0) + 1
            assert int(row["value"]) == counts[rank], f"{row} is not value {counts[rank]}"
    return counts


@contextlib.contextmanager
def tail(path, output):
    """Runs tail -f from the file's first byte on."""
    with open(output, "wb") as sink:
        with subprocess.Popen(["tail", "-s", "0.05", "-c", "+1", "-f", path], stdout=sink) as child:
            try:
                yield
            finally:
                child.kill()


def make_run(folder, ranks, events):
    subprocess.run([BUILD / "make_tau_run", folder, str(ranks), str(events)], check=True,
                   timeout=TIMEOUT, stdout=subprocess.DEVNULL)


def make_huge_run(folder):
    """Some 70 GB of events, which take little room: all threads have one file, under many names."""
    folder.mkdir()
    trace = tau.write_rank(folder, 0, [])
    calls = [tau.Record(1, 0, 0, way, tau.EPOCH) for way in (1, -1)]
    trace.write_bytes(tau.pack(tau.opening(0, tau.EPOCH)) + tau.pack(calls) * 500_000 +
                      tau.pack(tau.closing(0, tau.EPOCH)))
    for thread in range(1, 3000):
        os.link(trace, folder / f"tautrace.0.0.{thread}.trc")


def digest(data):
    """For assertions on large files, whose difference nobody wants printed."""
    return len(data), hashlib.md5(data).hexdigest()
