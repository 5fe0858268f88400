"""What the tests of merged/chrome/ share: writing traces, and reading the merged one back."""

import gzip
import json
from collections import defaultdict, namedtuple
from decimal import Decimal

from support import Case

RUN = "merged/chrome"

Slice = namedtuple("Slice", "start end name category args")


def complete(name, ts, dur, pid=1, tid=1, **more):
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, **more}


def event(ph, ts, name="e", pid=1, tid=1, **more):
    return {"ph": ph, "name": name, "pid": pid, "tid": tid, "ts": ts, **more}


def document(events, before=None, after=None):
    return json.dumps({**(before or {}), "traceEvents": events, **(after or {})}).encode()


def info(rank):
    return {"distributedInfo": {"backend": "nccl", "rank": rank}}


def nanoseconds(microseconds):
    return int(Decimal(microseconds) * 1000)


def refuse_constant(word):
    raise ValueError(f"{word} is not JSON")


def load(text):
    """Strictly, and with exact numbers."""
    return json.loads(text.decode(), parse_float=Decimal, parse_constant=refuse_constant)


class ChromeCase(Case):
    def write(self, name, data):
        path = self.results / name
        path.parent.mkdir(exist_ok=True)
        data = document(data) if isinstance(data, list) else data
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)

    def merged(self, name, *options):
        return self.cat(self.results, f"{RUN}/{name}", *options)

    def rows(self, name, *columns):
        table = self.table(self.results, f"{RUN}/{name}")
        return [tuple(row[column] for column in columns) for row in table]

    def problems(self, *severities):
        """(severity, file, position, message) of all problems that are this grave."""
        found = self.rows("check/problems.tsv", "severity", "file", "position", "message")
        return [row for row in found if row[0] in (severities or ("error", "unfinished"))]

    def entered(self):
        return [name for kind, name in self.rows("trace/events.tsv", "kind", "name")
                if kind == "enter"]

    def slices(self, selector=""):
        """The slices of trace.json by (pid, tid), as they begin. Checks that they nest."""
        tracks, stacks, latest = defaultdict(list), defaultdict(list), defaultdict(int)
        for one in load(self.merged(f"{selector}trace/trace.json"))["traceEvents"]:
            if one["ph"] not in "BE":
                continue
            track, time = (one["pid"], one["tid"]), nanoseconds(one["ts"])
            self.assertGreaterEqual(time, latest[track])
            latest[track] = time
            if one["ph"] == "B":
                stacks[track].append(len(tracks[track]))
                tracks[track].append(Slice(time, None, one["name"], one.get("cat"), one.get("args")))
            else:
                index = stacks[track].pop()
                tracks[track][index] = tracks[track][index]._replace(end=time)
        self.assertFalse(any(stacks.values()))
        return dict(tracks)

    def all_slices(self, selector=""):
        found = (one for track in self.slices(selector).values() for one in track)
        return sorted(found, key=lambda one: one[:3])
