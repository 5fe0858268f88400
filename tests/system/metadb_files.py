"""Writes small databases in the format of HPCToolkit 2022.10 and later."""

import collections
import struct

KINDS = ["SUMMARY", "NODE", "RANK", "THREAD", "GPUDEVICE", "GPUCONTEXT", "GPUSTREAM", "CORE"]
METRIC = "CPUTIME (sec)"
# The value ids of threads, and those of the summary.
EXCLUSIVE, INCLUSIVE, SUMMED_EXCLUSIVE, SUMMED_INCLUSIVE = 0, 1, 1, 0
ENTRY = 1


class File(bytearray):
    def __init__(self, tag, sections):
        super().__init__(b"HPCTOOLKIT" + tag + b"\4\0" + bytes(16 * sections))

    def add(self, data):
        self.extend(bytes(-len(self) % 8) + data)
        return len(self) - len(data)

    def pack(self, layout, *fields):
        return self.add(struct.pack("<" + layout, *fields))

    def text(self, text):
        return self.add(text.encode() + b"\0")

    def section(self, number, layout, elements, *fields):
        """A header of a pointer and `fields`, and behind it the array."""
        size = struct.calcsize("<Q" + layout)
        start = self.add(bytes(size))
        struct.pack_into("<Q" + layout, self, start, self.add(b"".join(elements)), *fields)
        struct.pack_into("<QQ", self, 16 + 16 * number, len(self) - start, start)


class Database:
    """Call paths are strings such as "main;solve". Each function has one line, 10, in app.c."""

    def __init__(self, kinds=None, has_exclusive=True):
        self.kinds, self.has_exclusive = kinds or KINDS, has_exclusive
        self.ids = {(): ENTRY}
        self.threads = []
        self.offsets = {}  # of each path's context in meta.db, once that is written

    def context(self, path):
        """A function's id. That of its line is one more."""
        names = tuple(path.split(";"))
        for depth in range(1, len(names) + 1):
            self.ids.setdefault(names[:depth], 2 * len(self.ids))
        return self.ids[names]

    def add(self, identity, costs, samples=None):
        """`samples` are pairs of a time and a path, which is None for idle."""
        values = collections.defaultdict(lambda: [0, 0])
        for path, cost in costs.items():
            leaf, names = self.context(path), tuple(path.split(";"))
            values[leaf][0] += cost
            values[leaf + 1][0] += cost
            for context in (0, *(self.ids[names[:depth]] for depth in range(len(names) + 1))):
                values[context][1] += cost
        records = samples and [(time, self.context(path) + 1 if path else 0) for time, path in samples]
        self.threads.append((identity, values, records))
        return self

    def write_metrics(self, meta):
        scopes = [meta.pack("QBB", meta.text("function"), 3, 0), meta.pack("QBB", meta.text("execution"), 2, 255)]
        used = slice(0 if self.has_exclusive else 1, 2)
        formula = meta.text("$$")
        instances = [struct.pack("<QH6x", *pair) for pair in zip(scopes, (EXCLUSIVE, INCLUSIVE))][used]
        summaries = [struct.pack("<QQBxH4x", scope, formula, 0, value)
                     for scope, value in zip(scopes, (SUMMED_EXCLUSIVE, SUMMED_INCLUSIVE))][used]
        metric = struct.pack("<QQQHH4x", meta.text(METRIC), meta.add(b"".join(instances)),
                             meta.add(b"".join(summaries)), len(instances), len(summaries))
        meta.section(2, "IBBB", [metric], 1, 32, 16, 24)

    def meta(self):
        meta = File(b"meta", 8)
        meta.section(1, "B", [struct.pack("<Q", meta.text(kind)) for kind in self.kinds], len(self.kinds))
        self.write_metrics(meta)
        module, source = meta.pack("QQ", 0, meta.text("/bin/app")), meta.pack("QQ", 1, meta.text("src/home/app.c"))
        functions = {name: meta.pack("QQQQI", meta.text(name), module, 0, source, 1)
                     for name in sorted({names[-1] for names in self.ids if names})}
        children = collections.defaultdict(list)

        def write_children(names):
            start = meta.add(b"".join(data for _, data in children[names]))
            self.offsets.update((";".join(child), start + 40 * i) for i, (child, _) in enumerate(children[names]))
            return 40 * len(children[names]), start

        for names, number in reversed(list(self.ids.items())[1:]):
            line = meta.pack("QQIBBBB8xQQ", *write_children(names), number + 1, 2, 0, 2, 2, source, 10)
            children[names[:-1]].append(
                (names, struct.pack("<QQIBBBB8xQ", 48, line, number, 1, 1, 0, 1, functions[names[-1]])))
        entry = struct.pack("<QQIH2xQ", *write_children(()), ENTRY, 1, meta.text("main thread"))
        meta.section(3, "HB", [entry], 1, 32)
        return meta + b"_meta.db"

    def profile_entry(self, file, values, value_ids, identity):
        stored, index = [], []
        for context, pair in sorted(values.items()):
            index.append(struct.pack("<IQ", context, len(stored)))
            stored += [struct.pack("<Hd", value_ids[i], pair[i]) for i in (0, 1)
                       if pair[i] and (i or self.has_exclusive)]
        parts = b"".join(struct.pack("<BxHIQ", self.kinds.index(kind), kind == "NODE", number, number)
                         for kind, number in identity.items())
        return struct.pack("<QQI4xQQI4x", len(stored), file.add(b"".join(stored)), len(index),
                           file.add(b"".join(index)),
                           file.add(struct.pack("<H6x", len(identity)) + parts) if identity else 0, not identity)

    def profile(self, only_sums=False):
        file = File(b"prof", 2)
        sums = collections.defaultdict(lambda: [0, 0])
        for _, values, _ in self.threads:
            for context, pair in values.items():
                sums[context] = [sums[context][0] + pair[0], sums[context][1] + pair[1]]
        entries = [self.profile_entry(file, sums, (SUMMED_EXCLUSIVE, SUMMED_INCLUSIVE), {})]
        entries += [self.profile_entry(file, values, (EXCLUSIVE, INCLUSIVE), identity)
                    for identity, values, _ in self.threads if not only_sums]
        file.section(0, "IB", entries, len(entries), 48)
        return file + b"_prof.db"

    def trace(self):
        """As hpcprof does it: the table first, and the records behind it."""
        file = File(b"trce", 1)
        traced = [(number, records) for number, (_, _, records) in enumerate(self.threads, 1) if records]
        times = [records[end][0] for _, records in traced for end in (0, -1)]
        file.section(0, "IB3xQQ", [bytes(24)] * len(traced), len(traced), 24, min(times), max(times))
        table = len(file) - 24 * len(traced)
        for i, (number, records) in enumerate(traced):
            start = file.add(b"".join(struct.pack("<QI", *record) for record in records))
            struct.pack_into("<I4xQQ", file, table + 24 * i, number, start, len(file))
        return file + b"trace.db"

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "meta.db").write_bytes(self.meta())
        (folder / "profile.db").write_bytes(self.profile())
        if any(records for _, _, records in self.threads):
            (folder / "trace.db").write_bytes(self.trace())
        return folder
