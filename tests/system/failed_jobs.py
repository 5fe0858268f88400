"""What ranks and launchers write when a job fails, for tests to put together."""

CLOSED = "RuntimeError: [/src/gloo/transport/tcp/pair.cc:553] Connection closed by peer [10.0.0.1]:{}"
TIMED_OUT = "RuntimeError: Timed out waiting 15000ms for recv operation to complete"
RULE = "-" * 74 + "\n"


def at(second):
    return f"2025-03-04 {9 + int(second) // 3600:02}:{int(second) // 60 % 60:02}:{second % 60:06.3f}"


def steps(rank, count, start=0, stamped=True):
    return "".join((f"{at(start + step + rank / 1000)} INFO " if stamped else "") +
                   f"step {step} loss {1 / (step + rank + 3):.4f}\n" for step in range(count))


def traceback(exception, rank=None, top="<module>"):
    lines = ["Traceback (most recent call last):", f'  File "train.py", line 9, in {top}',
             "    step()", exception]
    return "".join(("" if rank is None else f"[rank{rank}]: ") + line + "\n" for line in lines)


def labelled(label, text):
    return "".join(label + line for line in text.splitlines(keepends=True))


def torchrun(second, exits, stopped=(), report=True, base=0):
    """torchrun's own output. `exits` maps local ranks to exit codes, the first to fail first."""
    stamp = f"0304 {at(second)[11:]}000 77 torch/distributed/elastic/multiprocessing/api.py:1]"
    first = next(iter(exits))
    text = "".join(f"W{stamp} Sending process {500 + base + rank} closing signal SIGTERM\n"
                   for rank in stopped)
    text += (f"E{stamp} failed (exitcode: {exits[first]}) local_rank: {first} "
             f"(pid: {500 + base + first}) of binary: python\n")
    if report:
        text += traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ")
        for place, (rank, code) in enumerate({**exits, **dict.fromkeys(stopped, -15)}.items()):
            text += (f"[{place}]:\n  rank      : {base + rank} (local_rank: {rank})\n"
                     f"  exitcode  : {code} (pid: {500 + base + rank})\n  error_file: <N/A>\n")
    return text


def _nccl(rank, second, text):
    return f"[rank{rank}]:[E304 {at(second)[11:]}000000 ProcessGroupNCCL.cpp:607] {text}\n"


def watchdog(rank, sequence, operation="ALLREDUCE", size=64, group="0(default_pg)"):
    caught = (f"[Rank {rank}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={sequence}, "
              f"OpType={operation}, NumelIn={size}, NumelOut={size}, Timeout(ms)=600000) ran for "
              "600041 milliseconds before timing out.")
    prefix = f"[PG ID 0 PG GUID {group} Rank {rank}]"
    return (_nccl(rank, 700, caught) +
            _nccl(rank, 700, f"{prefix} failure detected by watchdog at work sequence id: {sequence} PG "
                  f"status: last enqueued work: {sequence}, last completed work: {sequence - 1}") +
            _nccl(rank, 760, f"[Rank {rank}] Some NCCL operations have failed or timed out.") +
            _nccl(rank, 760, f"{prefix} Process group watchdog thread terminated with exception: {caught}") +
            "terminate called after throwing an instance of 'c10::DistBackendError'\n"
            f"  what():  {caught}\nframe #0: c10::Error::Error() + 0x96 (0x7f5a2c1b2446 in libc10.so)\n")


def dump_signal(rank, enqueued, completed):
    prefix = f"[PG ID 0 PG GUID 0(default_pg) Rank {rank}]"
    return (_nccl(rank, 701, f"{prefix} Observed flight recorder dump signal from another rank via TCPStore.") +
            _nccl(rank, 701, f"{prefix} Received a dump signal due to a collective timeout from  rank 0 and "
                  f"we will try our best to dump the debug info. Last enqueued NCCL work: {enqueued}, "
                  f"last completed NCCL work: {completed}."))
