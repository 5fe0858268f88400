"""Reads the first finding out of merged/flight/summary.txt."""

import re

KINDS = {
    "hang": r"Ranks? (\S+) (?:never entered|came too late|(?:is|are) stuck|(?:is|are) waited for|left no dump, and"
            r"|wait for each other)",
    "mismatch": r"Ranks? (\S+) called ",
    "none": r"(?:The ranks called the same|The dumps are from different moments)()",
}


def rank_set(text):
    ends = [part.split("-") for part in text.split(",") if part]
    return {rank for part in ends for rank in range(int(part[0]), int(part[-1]) + 1)}


def verdict(summary):
    """The kind, and the set of ranks that are named as at fault."""
    for paragraph in summary.split("\n\n"):
        for kind, pattern in KINDS.items():
            if found := re.match(pattern, paragraph):
                return kind, set() if "Neither side" in paragraph else rank_set(found[1])
    return "unknown", set()
