"""Many workers, large traces, slow filesystems, and the work of each MPI rank."""

import shutil
import subprocess
import time

from bench_tau import TRC, make_run
from harness import BUILD, Bench, agree, figure, peak_memory, run, verdict

GIGABYTE = 10**9 // 24  # in records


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


def team(bench: Bench) -> None:
    program = BUILD / "rankfs-mpi"
    if not program.exists():
        return
    print("rankfs-mpi export of trace.json, 20 ranks and 12 M events, from an empty cache")
    results, path = make_run(bench, 20, 12_000_000), "merged/tau/trace/trace.json"
    size = sum(file.stat().st_size for file in results.iterdir())
    wanted, out = bench.scratch / "wanted", bench.scratch / "out"
    run(bench.rankfs("export", results, path, wanted))
    for ranks in (1, 2, 5):
        bench.empty_cache()
        table = subprocess.check_output(
            ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca",
             "oob_tcp_if_include", "lo", "-n", str(ranks), program, "export", results, path, out,
             "-v", "-o", f"cache={bench.cache}"], text=True)
        agree("export", subprocess.call(["cmp", "-s", wanted, out]) == 0)
        work = [[int(cell) for cell in line.split()] for line in table.splitlines()[1:]]
        figure(f"  the busiest of {ranks}",
               f"indexes {max(row[1] for row in work) / size:.2f}x the input, and writes "
               f"{max(row[2] for row in work) / wanted.stat().st_size:.0%} of the file")


def main(bench: Bench) -> None:
    for part in (listing, growing, slow_filesystem, team):
        part(bench)
