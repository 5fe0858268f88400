"""Writes HPCToolkit's files, for the cases that no recorded run has."""

import struct

ROOT, MAIN, IDLE = (int.from_bytes(text, "big") for text in (b"^Primary", b"| Main  ", b"NoActvty"))
START = 1_700_000_000 * 10**9


def name(suffix, rank=0, thread=0, program="app", pid=100):
    return f"{program}-{rank:06}-{thread:03}-007f0100-{pid}-0.{suffix}"


def text(value, order=">"):
    data = value if isinstance(value, bytes) else value.encode()
    return struct.pack(f"{order}I", len(data)) + data


def header(version, pairs):
    body = b"".join(text(key) + text(str(value)) for key, value in pairs.items())
    return b"HPCRUN-profile____" + version + struct.pack(">I", len(pairs)) + body


def metric_table(metrics, flags=bytes([1, 0, 2]).ljust(16, b"\0"), tail=True):
    """Each metric is a name, or a name and a formula. All are stored as doubles."""
    table = struct.pack(">I", len(metrics))
    for metric in metrics:
        title, formula = (metric, "") if isinstance(metric, str) else metric
        table += text(title) * 2 + flags + struct.pack(">Q", 1) + text(formula) + text("")
        table += bytes(20 if tail else 0)
    return table


def load_map(modules):
    return struct.pack(">I", len(modules)) + b"".join(
        struct.pack(">H", i + 1) + text(path) + bytes(8) for i, path in enumerate(modules))


def sparse(modules, nodes, metrics=("CPUTIME (sec)",), **pairs):
    """A profile 04.00. Each node is (id, parent, module, address, value of each metric...)."""
    values, index = [], b""
    for node in nodes:
        if node[4:]:
            index += struct.pack(">IQ", node[0], len(values))
            values += [struct.pack(">dH", value, i) for i, value in enumerate(node[4:])]
    sections = [
        header(b"04.00b", {key.replace("_", "-"): value for key, value in pairs.items()}),
        load_map(modules),
        struct.pack(">Q", len(nodes)) + b"".join(struct.pack(">IIHQB", *n[:4], 1) for n in nodes),
        metric_table(metrics),
        bytes(2),
        struct.pack(">HQI", 0, len(values), len(index) // 12) + b"".join(values) + index +
        struct.pack(">IQ", 0x656E6421, len(values))]
    data = footer = b""
    for section in sections:
        footer += struct.pack(">QQ", len(data), len(data) + len(section))
        data += section
    return data + footer + struct.pack(">Q", len(data)) + b"HPCRUNsm"


def epoch(modules, nodes, metrics=("CPUTIME (sec)",), logical=False, **table):
    """Each node is (id, parent, module, address, value of each metric...)."""
    before, after = (bytes(4), bytes(16)) if logical else (b"", b"")
    return (b"EPOCH___" + struct.pack(">QQII", logical, 1, 1, 0) + metric_table(metrics, **table) +
            load_map(modules) + struct.pack(">Q", len(nodes)) +
            b"".join(struct.pack(">ii", *n[:2]) + before + struct.pack(">HQ", *n[2:4]) + after +
                     struct.pack(f">{len(metrics)}d", *n[4:]) for n in nodes))


def dense(modules, nodes, version=b"03.00b", **layout):
    """A profile 02.00 or 03.00 with one epoch. More may be appended."""
    return header(version, {}) + epoch(modules, nodes, **layout)


def flat(modules):
    """Each module is (path, load address, event, period, {offset: count})."""
    data = b"HPCRUN-FLAT_______01.00l" + struct.pack("<I", len(modules))
    for path, address, event, period, counts in modules:
        data += text(path, "<") + struct.pack("<QI", address, 1) + text(event, "<") * 2
        data += struct.pack("<QQ", period, len(counts))
        data += b"".join(struct.pack("<IQ", count, offset) for offset, count in counts.items())
    return data


def trace(records, flags=0):
    """Each record is (nanoseconds from START, id)."""
    return b"HPCRUN-trace______01.01b" + struct.pack(">Q", flags) + b"".join(
        struct.pack(">QI", START + time, path) for time, path in records)


def old_trace(records):
    """A trace 01.00. Each record is (microseconds from START, id)."""
    return b"HPCRUN-trace______01.00b" + b"".join(
        struct.pack(">QI", START // 1000 + time, path) for time, path in records)


def structure(module, procedures):
    """Each procedure is (name, file, line, address), and covers 16 bytes on its next line."""
    body = "".join(
        f'<F n="{file}"><P n="{title}" l="{line}" v="{{[{address:#x}-{address + 1:#x})}}">\n'
        f'<S l="{line + 1}" v="{{[{address:#x}-{address + 16:#x})}}"/>\n</P></F>\n'
        for title, file, line, address in procedures)
    return (f'<?xml version="1.0"?>\n<HPCToolkitStructure version="4.9">\n<LM n="{module}">\n'
            f"{body}</LM>\n</HPCToolkitStructure>\n").encode()
