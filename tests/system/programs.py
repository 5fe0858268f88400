"""Parallel programs on paper, written out as a TAU trace or an OTF2 archive. Times are in µs."""

import collections
import struct
import subprocess

from support import BUILD, need

NO_ROOT = 2**32 - 1
START = 10**9


def need_otf2():
    tool = subprocess.run([BUILD / "make_otf2"], capture_output=True, check=False)
    need(b"without libotf2" not in tool.stderr, "libotf2")


class Program:
    """Each worker, a rank or a (rank, thread), has a time and a list of events."""

    def __init__(self, ranks):
        self.ranks = ranks
        self.communicators = [tuple(range(ranks))]
        self.now = collections.defaultdict(lambda: START)
        self.events = collections.defaultdict(list)
        self.useful = collections.Counter()
        self.waits = collections.Counter()  # by (worker, waited for, kind)
        self.skew = [0] * ranks
        for rank in range(ranks):
            self.events[rank] += [(START - 9, "enter", "main"), (START - 5, "enter", "MPI_Init"),
                                  (START, "leave", "MPI_Init"), (START, "sync")]

    def call(self, worker, name, until, *records):
        """Records are ("send" or "recv", peer, tag), or ("collective", members, root)."""
        enter = self.now[worker]
        self.events[worker] += [(enter, "enter", name)]
        self.events[worker] += [(enter, *r) for r in records if r[0] == "send"]
        self.events[worker] += [(until, *r) for r in records if r[0] != "send"]
        self.events[worker] += [(until, "leave", name)]
        self.now[worker] = until

    def mark(self, worker, verb, name):
        self.events[worker].append((self.now[worker], verb, name))

    def work(self, worker, length, name="work"):
        self.useful[worker] += length
        self.call(worker, name, self.now[worker] + length)

    def wait(self, worker, other, since, kind):
        if since > self.now[worker]:
            self.waits[worker, other, kind] += since - self.now[worker]

    def message(self, sender, receiver, cost, tag=0, blocking=True):
        sent = self.now[sender]
        self.call(sender, "MPI_Send" if blocking else "MPI_Isend", sent, ("send", receiver, tag))
        if not blocking:
            self.call(receiver, "MPI_Irecv", self.now[receiver] + 1)
        self.wait(receiver, sender, sent, "late sender")
        self.call(receiver, "MPI_Recv" if blocking else "MPI_Wait",
                  max(self.now[receiver], sent + cost), ("recv", sender, tag))

    def ssend(self, sender, receiver, cost):
        end = max(self.now[sender], self.now[receiver]) + cost
        self.wait(sender, receiver, self.now[receiver], "late receiver")
        self.wait(receiver, sender, self.now[sender], "late sender")
        self.call(sender, "MPI_Ssend", end, ("send", receiver, 0))
        self.call(receiver, "MPI_Recv", end, ("recv", sender, 0))

    def sendrecv(self, a, b, cost):
        end = max(self.now[a], self.now[b]) + cost
        for rank, peer in (a, b), (b, a):
            self.wait(rank, peer, self.now[peer], "late sender")
        for rank, peer in (a, b), (b, a):
            self.call(rank, "MPI_Sendrecv", end, ("send", peer, 0), ("recv", peer, 0))

    def collective(self, name, cost, members=None, root=None):
        members = tuple(members or range(self.ranks))
        if members not in self.communicators:
            self.communicators.append(members)
        entered = {rank: self.now[rank] for rank in members}
        last = max(members, key=entered.get)
        for rank in members:
            cause = {"MPI_Bcast": root, "MPI_Reduce": last if rank == root else rank}.get(name, last)
            self.wait(rank, cause, entered[cause], "collective")
            self.call(rank, name, max(entered[rank], entered[cause]) + cost,
                      ("collective", members, root))

    def finish(self):
        """Returns the runtime."""
        end = max(self.now[rank] for rank in range(self.ranks))
        for rank in range(self.ranks):
            self.call(rank, "MPI_Finalize", end + 5)
            self.mark(rank, "leave", "main")
        return end - START

    def workers(self):
        for worker, events in self.events.items():
            rank, thread = worker if isinstance(worker, tuple) else (worker, 0)
            yield rank, thread, [(time + self.skew[rank], *rest) for time, *rest in events]

    def write_tau(self, folder, unfinished=()):
        names = {}
        for rank, thread, events in self.workers():
            records = [(60000, 3, events[0][0])]
            for time, verb, *rest in events:
                if verb in ("enter", "leave"):
                    records.append((names.setdefault(rest[0], len(names) + 2),
                                    1 if verb == "enter" else -1, time))
                elif verb in ("send", "recv"):
                    peer, tag = rest
                    records.append((60007 if verb == "send" else 60008,
                                    peer >> 8 << 56 | (peer & 255) << 24 | tag << 16 | 8, time))
                elif verb == "sync":
                    records.append((1, 0, time))
            if rank not in unfinished:
                records += [(60003, 0, events[-1][0]), (60005, 0, events[-1][0])]
            (folder / f"tautrace.{rank}.0.{thread}.trc").write_bytes(b"".join(
                struct.pack("<iHHqQ", event, rank, thread, value, time)
                for event, value, time in records))
        lines = [f'{number} MPI 0 "{name}()  " EntryExit' if name.startswith("MPI_")
                 else f'{number} TAU_USER 0 "{name} " EntryExit' for name, number in names.items()]
        lines += ['1 TAUEVENT 0 "TauTraceClockOffsetStart" TriggerValue',
                  '60000 TRACER 0 "EV_INIT" none', '60003 TRACER 0 "FLUSH_CLOSE" none',
                  '60005 TRACER 0 "WALL_CLOCK" none', '60007 TAU_MESSAGE -7 "MESSAGE_SEND" par',
                  '60008 TAU_MESSAGE -8 "MESSAGE_RECV" par']
        for rank in range(self.ranks):
            (folder / f"events.{rank}.edf").write_text(
                f"{len(lines)} dynamic_trace_events\n" + "\n".join(lines) + "\n")
        return "merged/tau"

    def write_otf2(self, folder):
        need_otf2()
        lines = [("comm", *members) for members in self.communicators]
        for rank, thread, events in self.workers():
            lines.append(("location", rank, thread))
            for time, verb, *rest in events:
                if verb in ("send", "recv"):
                    lines.append((verb, time, rest[0], 0, rest[1]))
                elif verb == "collective":
                    members, root = rest
                    lines.append((verb, time, self.communicators.index(members),
                                  NO_ROOT if root is None else members.index(root)))
                elif verb != "sync":
                    lines.append((verb, time, *rest))
        subprocess.run([BUILD / "make_otf2", folder], check=True,
                       input="".join(" ".join(map(str, line)) + "\n" for line in lines).encode())
        return "merged/otf2/traces"
