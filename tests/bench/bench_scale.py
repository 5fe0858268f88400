"""Many workers, large traces, slow filesystems, and the work of each MPI rank."""

import gzip
import os
import resource
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Union

import bench_hpctoolkit
import bench_profiles
from bench_tau import TRC, make_run
from harness import BUILD, Bench, agree, figure, peak_memory, run, verdict

GIGABYTE = 10**9 // 24  # in records
EVENTS = "merged/tau/trace/events.tsv"


def listing(bench: Bench) -> None:
    results = make_run(bench, 65_536, 1)

    def through_mount(*ls: str) -> float:
        with bench.mount(results) as mount:
            time.sleep(0.5)  # by now the mount's own first look has expired
            start = time.perf_counter()
            run([*ls, mount])
            return time.perf_counter() - start

    print("65,536 workers, 131,072 files")
    times = bench.race({"direct": lambda: run(["ls", results]), "mount": lambda: through_mount("ls")})
    ratio = times["mount"] / times["direct"]
    verdict("  ls through the mount, against ls itself", f"{times['mount']:.3f} s, {ratio:.2f}x",
            "at most 3x", ratio <= 3)
    bench.empty_cache()
    start = time.perf_counter()
    peak = peak_memory(["prlimit", "--nofile=256", *bench.rankfs("cat", results, TRC)])
    figure("  rankfs cat tau.trc under ulimit -n 256",
           f"{time.perf_counter() - start:.2f} s, {peak >> 20} MiB")
    shutil.rmtree(results)


def growing(bench: Bench) -> None:
    print("16 ranks, rankfs cat tau.trc from an empty cache")
    runs = {f"{size} GB": make_run(bench, 16, size * GIGABYTE) for size in (1, 10)}
    peaks: dict[str, int] = {}

    def merge(name: str) -> None:
        peaks[name] = peak_memory(bench.rankfs("cat", runs[name], TRC))

    times = bench.race({"1 GB": lambda: merge("1 GB"), "10 GB": lambda: merge("10 GB")},
                       before=bench.empty_cache)
    for name, results in runs.items():
        figure(f"  {name}", f"{times[name]:.2f} s, {peaks[name] >> 20} MiB")
        shutil.rmtree(results)
    ratio = times["10 GB"] / times["1 GB"] / 10
    verdict("  time against linear", f"{ratio:.2f}x", "at most 1.2x", ratio <= 1.2)


def first_read(bench: Bench, results: Path, path: str, whole: bool) -> float:
    """From before the mount until it has given a whole file, or 4 KiB from the middle of one."""
    start = time.perf_counter()
    with bench.mount(results, "-o", "memory=64M") as mount, open(mount / path, "rb", 0) as file:
        if whole:
            agree(path, len(file.readall()) > 10_000)
        else:
            os.pread(file.fileno(), 4096, os.fstat(file.fileno()).st_size * 3 // 4)
        return time.perf_counter() - start


def bounded(bench: Bench, sizes: tuple[int, int] = (1, 20)) -> None:
    print(f"16 ranks at memory=64M, {sizes[0]} GB against {sizes[1]} GB")
    small, large = (make_run(bench, 16, size * GIGABYTE) for size in sizes)

    def mebibytes(results: Path, path: str) -> float:
        return peak_memory(bench.rankfs("cat", "-o", "memory=64M", results, path)) / 2**20

    for path in (TRC, EVENTS):
        # The peak varies by a tenth with the threads' timing, so this too takes the best turn.
        peaks = list(bench.race({results.name: partial(mebibytes, results, path)
                                 for results in (small, large)}, before=bench.empty_cache).values())
        verdict(f"  peak memory for {Path(path).name}", f"{peaks[0]:.1f} and {peaks[1]:.1f} MiB",
                "within 10%", peaks[1] < 1.1 * peaks[0])
    for what, path, whole in (("4 KiB of tau.trc", TRC, False), ("4 KiB of events.tsv", EVENTS, False),
                              ("a slice of 20 ms", "merged/tau/time=1s..1020ms/trace/trace.json", True)):
        works = {results.name: partial(first_read, bench, results, path, whole)
                 for results in (small, large)}
        for work in works.values():  # fills the cache
            work()
        times = list(bench.race(works).values())
        verdict(f"  from a new mount to {what}", f"{times[0] * 1000:.0f} and {times[1] * 1000:.0f} ms",
                "within 50%", times[1] <= 1.5 * times[0])
    shutil.rmtree(small)
    shutil.rmtree(large)


def crowded(bench: Bench) -> None:
    print("400 against 4,000 ranks of 2,000 events at memory=64M, from an empty cache")
    runs = [make_run(bench, ranks, ranks * 2000) for ranks in (400, 4000)]

    def processor_time(results: Path, path: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run(bench.rankfs("cat", "-o", "memory=64M", results, path))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    for path in (TRC, EVENTS, "merged/tau/trace/trace.json"):
        few, many = bench.race({results.name: partial(processor_time, results, path) for results in runs},
                               before=bench.empty_cache).values()
        verdict(f"  CPU time for {Path(path).name}", f"{few:.2f} and {many:.2f} s, {many / few:.1f}x",
                "at most 15x", many <= 15 * few)
    for results in runs:
        shutil.rmtree(results)


def slow_filesystem(bench: Bench) -> None:
    ranks = 1024
    print(f"{ranks} ranks with a kept cache, and 1 ms of delay in each open, stat and read")
    results, log = make_run(bench, ranks, 8_000_000), bench.scratch / "calls"
    run(bench.rankfs("index", results))
    point = bench.scratch / "mnt"
    point.mkdir(exist_ok=True)
    calls = "openat,openat2,newfstatat,statx,pread64,getdents64,lgetxattr,readlinkat"
    for what, command in (("ls -lR merged/tau", ["ls", "-lR", str(point / "merged/tau")]),
                          ("4 KiB from the middle of tau.trc",
                           ["dd", f"if={point / TRC}", "bs=4k", "skip=20000", "count=1"])):
        with subprocess.Popen(["strace", "-fqq", "--seccomp-bpf", "-o", log, "-e", f"trace={calls}",
                               "-e", f"inject={calls}:delay_enter=1ms",
                               *bench.rankfs("-f", results, point)], stdout=subprocess.PIPE) as daemon:
            assert daemon.stdout and daemon.stdout.readline()
            try:
                start = time.perf_counter()
                run(command)
                taken = time.perf_counter() - start
            finally:
                run(["fusermount3", "-u", point])
        count = log.read_text(errors="replace").count("DELAYED")
        figure(f"  {what}", f"{count / ranks:.1f} calls a worker, {taken:.2f} s, "
               f"{count / 1000 / taken:.1f}x faster than one by one")
    shutil.rmtree(results)


def mpi(bench: Bench, ranks: int, *args: Union[str, Path]) -> list[list[float]]:
    """From an empty cache: each rank's number, indexed bytes, written bytes and CPU seconds."""
    bench.empty_cache()
    timed = 'exec time -f "%U %S" -o "$0.$OMPI_COMM_WORLD_RANK" "$@"'
    table = subprocess.check_output(
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl", "self,vader",
         "--mca", "oob_tcp_if_include", "lo", "-n", str(ranks), "sh", "-c", timed, bench.scratch / "cpu",
         BUILD / "rankfs-mpi", *args, "-v", "-o", f"cache={bench.cache}"], text=True)
    return [[*map(float, line.split()), sum(map(float, (bench.scratch / f"cpu.{rank}").read_text().split()))]
            for rank, line in enumerate(table.splitlines()[1:])]


def team(bench: Bench) -> None:
    print("rankfs-mpi export of trace.json, 20 ranks and 12 M events, from an empty cache")
    results, path = make_run(bench, 20, 12_000_000), "merged/tau/trace/trace.json"
    size = sum(file.stat().st_size for file in results.iterdir())
    wanted, out = bench.scratch / "wanted", bench.scratch / "out"
    run(bench.rankfs("export", results, path, wanted))
    for ranks in (1, 2, 5):
        work = mpi(bench, ranks, "export", results, path, out)
        agree("export", subprocess.call(["cmp", "-s", wanted, out]) == 0)
        figure(f"  the busiest of {ranks}",
               f"indexes {max(row[1] for row in work) / size:.2f}x the input, and writes "
               f"{max(row[2] for row in work) / wanted.stat().st_size:.0%} of the file")


def spread(bench: Bench, what: str, results: Path, path: str) -> None:
    wanted, out = bench.scratch / "wanted", bench.scratch / "out"
    work = mpi(bench, 5, "export", results, path, out)
    bench.empty_cache()
    run(bench.rankfs("export", results, path, wanted))
    agree(what, subprocess.call(["cmp", "-s", wanted, out]) == 0)
    read, cpu = (max(row[column] for row in work) / sum(row[column] for row in work) for column in (1, 3))
    verdict(f"  {what}", f"{read:.0%} of the bytes, {cpu:.0%} of the CPU time", "30% of the bytes", read <= 0.3)
    shutil.rmtree(results)


def kinds_of_input(bench: Bench, size: int = 30_000_000) -> None:
    """`size` is roughly that of each of 20 inputs."""
    print("rankfs-mpi export of one file, from an empty cache: the share of the busiest of 5 ranks")
    results = bench.scratch / "spread"
    results.mkdir()
    for rank in range(20):
        (results / f"node.{rank}.pt.trace.json").write_bytes(
            subprocess.check_output([BUILD / "make_chrome", str(rank), str(size)]))
    spread(bench, "the profile of Chrome traces", results, "merged/chrome/trace/profile/time/functions.tsv")

    results.mkdir()
    run([BUILD / "make_tau_run", results, "20", str(20 * size // 24)])
    for trace in list(results.glob("*.trc")):
        trace.with_name(f"{trace.name}.gz").write_bytes(gzip.compress(trace.read_bytes(), 1))
        trace.unlink()
    spread(bench, "tau.trc of compressed traces", results, TRC)

    bench_profiles.write_profiles(results, 150)
    spread(bench, "the summary of TAU profiles", results, f"{bench_profiles.FOLDER}/summary.txt")
    bench_hpctoolkit.generate(results, size // 10_000)
    spread(bench, "the functions of HPCToolkit profiles", results, f"{bench_hpctoolkit.FOLDER}/functions.tsv")


def main(bench: Bench) -> None:
    listing(bench)
    growing(bench)
    bounded(bench)
    crowded(bench)
    slow_filesystem(bench)
    if (BUILD / "rankfs-mpi").exists():
        team(bench)
        kinds_of_input(bench)
