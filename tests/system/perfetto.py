"""Asks Perfetto's own engine what it makes of a trace."""

import os
import subprocess

from support import SHARED, TIMEOUT, need, program

# A query that is put between the others, so that their rows can be told apart.
_DIVIDER = "-- end of rows --"


def query(trace_path, *sql):
    """The rows of each query. A row is a list of strings, with "" for NULL.

    Fails if the trace does not load, or if the engine counts an import error.
    """
    tool = SHARED / "tools" / "perfetto-sql"
    need(tool.exists(), "../shared")
    need(os.environ.get("PERFETTO_PREFIX"), "PERFETTO_PREFIX")
    queries = [part for one in sql for part in (one, f"select '{_DIVIDER}' as divider")]
    done = subprocess.run([program("node"), tool, trace_path, *queries], capture_output=True,
                          timeout=TIMEOUT, check=False)
    if done.returncode:
        raise AssertionError(done.stderr.decode(errors="replace"))
    answers = done.stdout.decode().split(f"{_DIVIDER}\n")[:-1]
    return [[line.split("\t") for line in answer.split("\n")[:-1]] for answer in answers]
