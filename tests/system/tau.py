"""Writes and reads TAU's trace files, for tests."""

import struct
from collections import namedtuple

Record = namedtuple("Record", "id node thread parameter time")

INIT, FLUSH, FLUSH_CLOSE, WALL_CLOCK = 60000, 60001, 60003, 60005
CONTINUATION, SEND, RECV = 60006, 60007, 60008
EPOCH = 1_700_000_000_000_000
NATIVE = struct.Struct("=iHHqQ")

FIXED = b"""60000 TRACER 0 "EV_INIT" none
60001 TRACER 0 "FLUSH" EntryExit
60003 TRACER 0 "FLUSH_CLOSE" none
60004 TRACER 0 "FLUSH_INITM" none
60005 TRACER 0 "WALL_CLOCK" none
60006 TRACER 0 "CONT_EVENT" none
60007 TAU_MESSAGE -7 "MESSAGE_SEND" par
60008 TAU_MESSAGE -8 "MESSAGE_RECV" par
"""


def pack(records):
    return b"".join(NATIVE.pack(*record) for record in records)


def unpack(data):
    return [Record(*fields) for fields in NATIVE.iter_unpack(data)]


def edf(timers=(), user_events=()):
    """Ids count from 1 through the timers, and on through the user events."""
    lines = [b'0 TAUEVENT 0 ".TAU <unknown event>" TriggerValue\n']
    for name in timers:
        name = name if isinstance(name, bytes) else name.encode()
        group = b"MPI" if name.startswith(b"MPI_") else b"TAU_DEFAULT"
        lines.append(b'%d %s 0 "%s " EntryExit\n' % (len(lines), group, name))
    for name in user_events:
        lines.append(b'%d TAUEVENT 0 "%s" TriggerValue\n' % (len(lines), name.encode()))
    count = len(lines) + 9  # as in TAU, one more than there are
    return (b'%d dynamic_trace_events\n# FunctionId Group Tag "Name Type" Parameters\n' % count
            + b"".join(lines) + FIXED)


def edf_names(data):
    """From id to name."""
    lines = [line for line in data.split(b"\n")[1:] if line and not line.startswith(b"#")]
    return {int(line.split()[0]): line[line.index(b'"') + 1:line.rindex(b'"')] for line in lines}


def message(peer, tag, length):
    """The parameter of a send or a receive."""
    bits = ((peer >> 8) << 56 | (tag >> 8) << 48 | (length >> 16 & 0x3FF) << 32
            | (peer & 0xFF) << 24 | (tag & 0xFF) << 16 | length & 0xFFFF)
    return bits - (bits >> 63 << 64)


def opening(rank, time, thread=0):
    return [Record(INIT, rank, thread, 3, time), Record(WALL_CLOCK, rank, thread, 0, time)]


def closing(rank, time, thread=0):
    return [Record(FLUSH_CLOSE, rank, thread, 0, time), Record(WALL_CLOCK, rank, thread, 0, time)]


def write_rank(folder, rank, events, timers=("main",), user_events=(), thread=0, finished=True):
    """Writes a trace and its edf. Each event is (id, parameter, time)."""
    records = [Record(id, rank, thread, parameter, time) for id, parameter, time in events]
    times = [record.time for record in records if record.id != CONTINUATION] or [EPOCH]
    records = opening(rank, times[0], thread) + records
    if finished:
        records += closing(rank, times[-1], thread)
    (folder / f"events.{rank}.edf").write_bytes(edf(timers, user_events))
    path = folder / f"tautrace.{rank}.0.{thread}.trc"
    path.write_bytes(pack(records))
    return path
