"""HPCToolkit: the memory that one metric's views of 16,384 profiles take."""

import os
import random
import resource
import struct
from pathlib import Path

from harness import Bench, agree, figure, peak_memory, verdict

PROFILES = 16_384
NODES = 1_000
METRICS = ("CPUTIME (usec)", "cycles", "instructions", "cache-misses")
VARIANTS = 16
BUDGET = 512 << 20
FOLDER = "merged/hpctoolkit/profile/CPUTIME_usec"


def text(value: str) -> bytes:
    return struct.pack(">I", len(value)) + value.encode()


def profile(variant: int) -> tuple[bytes, int]:
    """A profile 03.00 and its total. All have one trunk, and each variant has twigs of its own."""
    shape, amounts = random.Random(0), random.Random(variant)
    data = b"HPCRUN-profile____03.00b" + bytes(4) + b"EPOCH___" + bytes(24)
    data += struct.pack(">I", len(METRICS))
    for metric in METRICS:
        data += text(metric) * 2 + bytes([1, 0, 1]).ljust(16, b"\0") + struct.pack(">Q", 1) + bytes(28)
    data += struct.pack(">IH", 1, 1) + text("/bench/app") + bytes(8) + struct.pack(">Q", NODES)
    total, calls = 0, NODES // 2
    for node in range(1, NODES + 1):
        leaf = node > calls
        parent = shape.randrange(1, min(node, calls + 1)) if node > 1 else 0
        address = 0x1000 + 16 * (amounts if node > NODES * 0.9 else shape).randrange(8000)
        values = [amounts.randrange(1, 1000) * leaf for _ in METRICS]
        total += values[0]
        data += struct.pack(">iiHQ4Q", -node if leaf else node, parent, 1, address, *values)
    return data, total


def structure() -> str:
    """A thousand functions of eight lines."""
    body = "".join(
        f'<P n="function_{i}" l="{10 * i}">' + "".join(
            f'<S l="{10 * i + line}" v="{{[{0xfff + 128 * i + 16 * line:#x}-'
            f'{0x100f + 128 * i + 16 * line:#x})}}"/>' for line in range(8)) + "</P>\n"
        for i in range(1000))
    return (f'<HPCToolkitStructure><LM n="/bench/app"><F n="/bench/app.c">{body}</F></LM>'
            "</HPCToolkitStructure>\n")


def generate(results: Path, count: int) -> int:
    """The profiles are hard links to a few, which saves the disk and changes nothing for rankfs."""
    results.mkdir()
    (results / "app.hpcstruct").write_text(structure())
    variants = [profile(variant) for variant in range(VARIANTS)]
    paths = [results / f"app-{rank:06}-000-007f0100-{rank}-0.hpcrun" for rank in range(count)]
    for rank, path in enumerate(paths):
        if rank < VARIANTS:
            path.write_bytes(variants[rank][0])
        else:
            os.link(paths[rank % VARIANTS], path)
    return sum(variants[rank % VARIANTS][1] for rank in range(count))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(bench: Bench) -> None:
    few, many = bench.scratch / "hpctoolkit-few", bench.scratch / "hpctoolkit-many"
    generate(few, PROFILES // 16)
    total = generate(many, PROFILES)
    small = peak_memory(bench.rankfs("export", few, FOLDER, bench.scratch / "few"))
    before = cpu_seconds()
    large = peak_memory(bench.rankfs("export", many, FOLDER, bench.scratch / "many"))
    rows = (bench.scratch / "many" / "functions.tsv").read_text().splitlines()[1:]
    agree("the total of all profiles", sum(float(row.split("\t")[2]) for row in rows) == total)

    what = f"HPCToolkit: views of {PROFILES:,} profiles of {NODES:,} nodes"
    verdict(f"{what}, memory", f"{large >> 20} MiB", f"{BUDGET >> 20} MiB", large <= BUDGET)
    figure(f"{what}, CPU", f"{cpu_seconds() - before:.1f} s")
    figure("HPCToolkit: memory against a 16th of the profiles", f"{large / small:.1f}x")
