"""`go tool pprof` reads profile.pb.gz, and shows the figures of functions.tsv."""

import os
import re
import subprocess

import support


class GoPprof(support.Case):
    def top(self, results, folder, *options):
        """The total, and each function's flat and cumulative value."""
        path = self.scratch / "profile.pb.gz"
        path.write_bytes(self.cat(results, f"{folder}/profile.pb.gz"))
        shown = subprocess.run(
            [support.program("go"), "tool", "pprof", "-top", "-nodefraction=0", *options, path],
            capture_output=True, text=True, timeout=support.TIMEOUT, check=True,
            env={"HOME": str(self.scratch), **os.environ}).stdout
        rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$", shown, re.M)
        total = int(re.search(r"of (\d+)(?:ns)? total", shown)[1])
        return total, {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}

    def check(self, case, folder, scale, *options, has_tree=True):
        results = support.corpus("tau", case, "results")
        table = self.table(results, f"{folder}/functions.tsv")
        total, shown = self.top(results, folder, *options)
        ours = {row["function"]: (round(float(row["exclusive"]) * scale),
                                  round(float(row["inclusive" if has_tree else "exclusive"]) * scale))
                for row in table}
        self.assertEqual(total, sum(flat for flat, _ in ours.values()))
        self.assertEqual({name: pair for name, pair in shown.items() if pair[1]},
                         {name: pair for name, pair in ours.items() if pair[1]})
        _, calls = self.top(results, folder, "-sample_index=calls")
        self.assertEqual({name: flat for name, (flat, _) in calls.items()},
                         {row["function"]: int(row["calls"]) for row in table})

    def test_call_paths(self):
        self.check("profile-callpath", "merged/tau/profile/TIME", 1e3, "-unit=ns")

    def test_a_count(self):
        self.check("profile-multi", "merged/tau/profile/LOGICAL_CLOCK", 1, has_tree=False)

    def test_a_trace_with_recursion(self):
        self.check("pthreads", "merged/tau/trace/profile/time", 1e9, "-unit=ns")
