"""Runs in the Python that has DuckDB and pyarrow. See slow_parquet.py.

    parquet_readers.py same FILE.parquet...       prints the rows of each, if they are those of its TSV
    parquet_readers.py duckdb|pyarrow FILE A B    prints how many events there are from A up to B ns
"""

import re
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet

TEXT = ("kind", "name", "caller", "category")
ESCAPES = {b"t": b"\t", b"n": b"\n"}


def text_of(cell):
    raw = re.sub(rb"\\(x..|.)", lambda m: bytes.fromhex(m[1][1:].decode()) if len(m[1]) == 3
                 else ESCAPES.get(m[1], m[1]), cell)
    return re.sub("[\udc80-\udcff]", lambda m: f"\\x{ord(m[0]) - 0xDC00:02X}",
                  raw.decode(errors="surrogateescape"))


def columns_of_tsv(path):
    header, *lines = path.read_bytes().split(b"\n")[:-1]
    cells = list(zip(*(line.split(b"\t") for line in lines)))
    table = {}
    for i, name in enumerate(header.decode().split("\t")):
        parse = text_of if name in TEXT else float if name == "value" else int
        table[name] = [parse(cell) if cell or name == "name" else None
                       for cell in (cells[i] if cells else ())]
    return table


def same(path):
    wanted = columns_of_tsv(path.with_suffix(".tsv"))
    by_arrow = pyarrow.parquet.ParquetFile(path).read()
    assert by_arrow.to_pydict() == wanted, f"pyarrow differs on {path}"
    assert [str(field.type) for field in by_arrow.schema] == [
        "string" if name in TEXT else "double" if name == "value" else "int64" for name in wanted]
    by_duck = duckdb.sql(f"select {', '.join(wanted)} from '{path}'").fetch_arrow_table()
    assert by_duck.to_pydict() == wanted, f"DuckDB differs on {path}"
    return by_arrow.num_rows


def count(reader, path, first, end):
    if reader == "duckdb":
        return len(duckdb.sql(f"from '{path}' where time_ns >= {first} and time_ns < {end}").fetchall())
    return pyarrow.parquet.read_table(
        path, filters=[("time_ns", ">=", int(first)), ("time_ns", "<", int(end))]).num_rows


if sys.argv[1] == "same":
    print(*(same(Path(name)) for name in sys.argv[2:]))
else:
    print(count(*sys.argv[1:]))
