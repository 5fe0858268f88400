"""The limit on the files of one run."""

import os

from support import Case


class Limits(Case):
    def test_more_files_than_memory_allows_are_refused_by_name(self):
        for rank in range(2**17 + 1):
            if rank % 30_000 == 0:
                (empty := self.results / f".empty{rank}").touch()
            os.link(empty, f"{self.results}/out.{rank}.log")
        self.assertIn("131073 files not read: too many for memory=; give -o memory=129M",
                      self.rankfs("check", self.results, "-o", "memory=64M", status=1).stdout.decode())
