"""Writes small .cubex files. Run as a program, it writes the samples in tests/data/cube/."""

import gzip
import io
import struct
import tarfile
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

CODES = {"DOUBLE": "d", "MAXDOUBLE": "d", "UINT64": "Q", "INT16": "h"}


def tree_of(paths):
    tree = {}
    for path in paths:
        node = tree
        for name in path.split(";"):
            node = node.setdefault(name, {})
    return tree


def in_document_order(tree, above=()):
    for name, below in tree.items():
        yield (*above, name)
        yield from in_document_order(below, (*above, name))


def callees_first(tree, above):
    yield from ((*above, name) for name in tree)
    for name, below in tree.items():
        yield from callees_first(below, (*above, name))


def in_inclusive_order(tree):
    for name, below in tree.items():
        yield (name,)
        yield from callees_first(below, (name,))


def region(number, name):
    paradigm, role, place = "compiler", "function", f'mod="/src/app.c" begin="{10 + number}"'
    if name.startswith("MPI_"):
        paradigm, place = "mpi", 'mod="MPI" begin="-1"'
    elif name.startswith("barrier"):
        paradigm, role = "openmp", "implicit barrier"
    return (f'<region id="{number}" {place} end="-1"><name>{escape(name)}</name>'
            f"<paradigm>{paradigm}</paradigm><role>{role}</role></region>\n")


def anchor(tree, metrics, workers):
    names = list(dict.fromkeys(path[-1] for path in in_document_order(tree)))

    def cnodes(level):
        return "".join(f'<cnode id="0" calleeId="{names.index(name)}">{cnodes(below)}</cnode>\n'
                       for name, below in level.items())

    text = '<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.4"><metrics>\n'
    for number, (name, kind, dtype, unit, _) in enumerate(metrics):
        text += (f'<metric id="{number}" type="{kind}"><uniq_name>{name}</uniq_name>'
                 f"<dtype>{dtype}</dtype><uom>{unit}</uom></metric>\n")
    text += "</metrics><program>\n" + "".join(region(*pair) for pair in enumerate(names))
    text += cnodes(tree) + '</program><system><systemtreenode Id="0"><name>node</name>\n'
    groups = {}
    for column, (rank, thread) in enumerate(workers):
        groups.setdefault(rank, []).append(
            f'<location Id="{column}"><rank>{thread}</rank><type>thread</type></location>\n')
    for rank, locations in groups.items():
        text += (f'<locationgroup Id="{rank}"><name>MPI Rank {rank}</name><rank>{rank}</rank>'
                 f'<type>process</type>{"".join(locations)}</locationgroup>\n')
    return (text + "</systemtreenode></system></cube>\n").encode()


def index_and_data(tree, metric, order, compressed, dense):
    _, kind, dtype, _, own = metric
    inclusive = kind == "INCLUSIVE"
    zeros = [0] * len(next(iter(own.values())))
    rows = {}
    for position, path in enumerate((in_inclusive_order if inclusive else in_document_order)(tree)):
        name = ";".join(path)
        parts = [values for other, values in own.items()
                 if other == name or (inclusive and other.startswith(name + ";"))]
        if parts or dense:
            rows[position] = struct.pack(f"{order}{len(zeros)}{CODES[dtype]}", *map(sum, zip(zeros, *parts)))
    index = b"CUBEX.INDEX" + struct.pack(order + "IHB", 1, 0, 3 if dense else 1)
    if not dense:
        index += struct.pack(f"{order}I{len(rows)}I", len(rows), *rows)
    if not compressed:
        return index, b"CUBEX.DATA" + b"".join(rows.values())
    table = streams = b""
    for number, row in enumerate(rows.values()):
        stream = zlib.compress(row)
        table += struct.pack(order + "3Q", number * len(row), len(streams), len(stream))
        streams += stream
    return index, b"ZCUBEX.DATA" + struct.pack(order + "Q", len(rows)) + table + streams


def members(times, workers=None, more=(), order="<", compressed=False, dense=False):
    """`times` has each call path's exclusive seconds on each worker. A path with time has 2 visits."""
    workers = workers or [(rank, 0) for rank in range(len(next(iter(times.values()))))]
    visits = {path: [2 * bool(value) for value in values] for path, values in times.items()}
    metrics = [("visits", "EXCLUSIVE", "UINT64", "occ", visits), ("time", "INCLUSIVE", "DOUBLE", "sec", times), *more]
    tree = tree_of(times)
    found = {}
    for number, metric in enumerate(metrics):
        found[f"{number}.index"], found[f"{number}.data"] = index_and_data(tree, metric, order, compressed, dense)
    text = anchor(tree, metrics, workers)
    return {**found, "anchor.xml": gzip.compress(text, mtime=0) if compressed else text}


def archive(contents, pax=False):
    """With `pax`, sizes are stated as those of members over 8 GiB are."""
    out = io.BytesIO()
    for name, data in contents.items():
        header = tarfile.TarInfo(name)
        header.size = 0 if pax else len(data)
        header.pax_headers = {"size": str(len(data))} if pax else {}
        out.write(header.tobuf(tarfile.PAX_FORMAT) + data + bytes(-len(data) % 512))
    return out.getvalue() + bytes(1024)


# The inclusive order of this tree is neither that of the document nor breadth-first.
SAMPLE = {"main": [0.5, 0.5, 0.5], "main;solve": [1, 1, 1], "main;solve;step": [0.25, 0, 0.25],
          "main;solve;step;sweep<int>": [2, 8, 2], "main;sync": [0.125, 0.125, 0.125],
          "main;sync;MPI_Barrier": [6, 0.25, 6]}

if __name__ == "__main__":
    folder = Path(__file__).resolve().parents[1] / "data" / "cube"
    folder.mkdir(exist_ok=True)
    (folder / "profile.cubex").write_bytes(archive(members(SAMPLE)))
    (folder / "packed.cubex").write_bytes(archive(members(SAMPLE, order=">", compressed=True)))
