"""Ties CACHE_FORMAT to the bytes that rankfs makes.

The cache keeps sizes, spools and whole merged files. A build whose bytes differ must therefore
raise CACHE_FORMAT, or it would serve an older build's sizes for its own text.
"""

import gzip
import hashlib
import struct

from support import SAMPLE, SOURCE, Case, need, rows

DIGESTS = SOURCE / "tests" / "cache-format.tsv"
INPUTS = [SAMPLE, *sorted((SOURCE / "tests" / "data").iterdir())]
# The machine's own libraries are not the measured ones.
OPTIONS = ("-o", "threads=1,map=/usr/lib=/absent,map=/lib=/absent")
TRAILER = struct.Struct("=7Q")


def digest(parts):
    return hashlib.sha256(repr(sorted(parts)).encode()).hexdigest()[:16]


class CacheFormat(Case):
    def merged(self):
        """The digest of all merged files."""
        out = self.scratch / "exported"
        self.rankfs("export", self.results, ".", out, *OPTIONS)
        files = [(path.relative_to(out), path.read_bytes()) for path in out.rglob("*") if path.is_file()]
        self.assertGreater(len(files), 300)
        need(not any(b"built without" in data for _, data in files), "libotf2 and libdw")
        return digest((str(name), (gzip.decompress(data) if name.name == "profile.pb.gz" else data)
                       .replace(bytes(self.results), b"RESULTS"))
                      for name, data in files if "merged" in name.parts)

    def stored(self):
        """The cache's format, and the digest of its files: each body, and the length of each record.

        A record's own bytes hold hashes of inodes and times, which differ from copy to copy.
        """
        self.rankfs("index", self.results, *OPTIONS, status=None)
        formats, parts = set(), []
        for path in self.cache.iterdir():
            data = path.read_bytes()
            _, number, _, _, body, record, _ = TRAILER.unpack(data[-TRAILER.size:])
            formats.add(number)
            parts.append((data[:body], record))
        self.assertGreater(len(parts), 20)
        [number] = formats
        return number, digest(parts)

    def test_the_format_rises_when_the_bytes_change(self):
        for folder in INPUTS:
            self.copy(folder, folder.name)
        number, stored = self.stored()
        found = {"format": str(number), "merged": self.merged(), "stored": stored}
        known = rows(DIGESTS.read_bytes())
        self.assertEqual(len({row["format"] for row in known}), len(known), "a format has one line")
        self.assertEqual(found, known[-1],
                         f"\nRaise CACHE_FORMAT, and add the new format's line to {DIGESTS.name}.")
