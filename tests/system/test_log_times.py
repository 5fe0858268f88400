"""How the logs' stamps are learnt: their forms and places, zones, doubts, and stamp=."""

import json
import random
from datetime import datetime, timedelta, timezone

import test_logs
from test_logs import at

DATES = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y:%m:%d", "%Y_%m_%d", "%Y%m%d", "%y-%m-%d",
         "%y/%m/%d", "%y.%m.%d", "%y%m%d", "%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y",
         "%d.%m.%y", "%d-%m-%y", "%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%-m/%-d/%Y", "%-d.%-m.%Y",
         "%d-%b-%Y", "%d/%b/%Y", "%d %b %Y", "%d-%b-%y", "%d%b%Y", "%d-%^b-%Y", "%b %d, %Y",
         "%B %-d, %Y", "%b %e %Y", "%b-%d-%Y", "%Y-%b-%d", "%Y %b %d", "%a, %d %b %Y",
         "%A, %B %-d, %Y", "%a %Y-%m-%d", "%a %d %b %Y"]
JOINTS = [" ", " ", "T", "_", "-", ", ", " - ", "  ", "|"]
CLOCKS = ["%H:%M:%S", "%H:%M:%S", "%-H:%M:%S", "%H-%M-%S", "%H.%M.%S", "%H%M%S"]
FRACTIONS = ["", ".{ms}", ",{ms}", ".{ms}000", ".{ms}000000", ".{ms}.000"]
ZONES = [("", 0), ("", 0), ("Z", 0), ("%z", -420), (" %z", 330), ("+02:00", 120), (" UTC", 0),
         (" JST", 540), (" PDT", -420), (" GMT+0100", 60)]
OTHERS = ["{s}", "{s}.{ms}", "{s}{ms}", "{s}{ms}000", "{s}{ms}000000", "%a %b %e %H:%M:%S %Y",
          "%H:%M:%S %d/%m/%Y", "%H:%M:%S.{ms} %Y-%m-%d", "%Y%m%d%H%M%S", "%d/%b/%Y:%H:%M:%S %z",
          "%m/%d/%Y %-I:%M:%S %p", "%d %B %Y %I:%M:%S.{ms} %p", "%Y-%m-%d %H:%M:%S:{ms}"]
PLACES = ["{t} {m}", "[{t}] {m}", " [{t}] {m}", "  {t} {m}", "<{t}> {m}", "{level} {t} {m}",
          "[{level}] [{t}] {m}", "{host} {t} {m}", "[{level}] app({pid},main):{t} {m}",
          "{level}|{host}|{t}|{m}", "[rank{rank}]: solver says ({t}) {m}", "{m} [{t}]",
          "\033[32m{level}\033[0m \033[2m{t}\033[0m {m}", "app=solver pid={pid} on={t} msg={m}",
          '{{"id": "{host}", "born": "2001-01-01T00:00:00Z", "x": "{t}", "msg": "{m}"}}',
          ':::TAG {{"n":{pid},"message":"{m}","@timestamp":"{t}"}}']


def random_spelling(rng):
    """A format, and its zone in minutes."""
    if rng.random() < 0.25:
        return rng.choice(OTHERS), 0
    zone, minutes = rng.choice(ZONES)
    date, joint = rng.choice(DATES), rng.choice(JOINTS)
    joint = " " if joint == "T" and not date.startswith("%Y-%m") else joint
    return date + joint + rng.choice(CLOCKS) + rng.choice(FRACTIONS) + zone, minutes


def spell(time, spelling, minutes):
    local = time.astimezone(timezone(timedelta(minutes=minutes)))
    return local.strftime(spelling).format(s=int(time.timestamp()), ms="250")


class LogCase(test_logs.LogCase):
    def workers(self, column, *options):
        header, *rows = (row.split("\t") for row in self.read("workers.tsv", *options).splitlines())
        return [row[header.index(column)] for row in rows]


class Spellings(LogCase):
    ROUNDS = 150

    def test_any_spelling_at_any_place(self):
        for seed in range(self.ROUNDS):
            rng = random.Random(seed)
            (spelling, minutes), place = random_spelling(rng), rng.choice(PLACES)
            # Midnight on the writer's clock settles the order of the date's fields.
            start = datetime(rng.randint(2012, 2025), rng.randint(1, 12), rng.randint(1, 28), 23,
                             59, 50, tzinfo=timezone.utc) - timedelta(minutes=minutes)
            logs = ["Starting up\n"] * 3
            for i in range(24):
                rank = i if i < 3 else rng.randrange(3)
                logs[rank] += place.format(
                    t=spell(start + timedelta(seconds=i), spelling, minutes), rank=rank,
                    m=f"loss {rng.random():.3f} seq={i}", level=rng.choice(["INFO", "WARN"]),
                    host=["alpha", "beta", "gamma"][rank], pid=4710 + rank) + "\n"
            with self.subTest(seed=seed, log=logs[0][:120]):
                self.write(*logs)
                window = "..".join(f"{start + timedelta(seconds=s):%FT%TZ}" for s in (5, 20))
                lines = self.read(f"time={window}/all.log").splitlines()
                self.assertEqual([line.split("seq=")[1][:2].strip(' "') for line in lines],
                                 [str(i) for i in range(5, 20)])

    def test_seconds_since_the_start(self):
        for form in ("[{s:10.3f}] step\n", "{s:.2f}s INFO step\n", "INFO +{ms}ms step\n",
                     "[node7] ({s:.1f}) step\n", "step done elapsed={s:.1f}\n",
                     '{{"loss": 0.5, "elapsed_ms": {ms}, "msg": "step"}}\n'):
            with self.subTest(form):
                self.assert_merges(*((i % 2, form.format(s=i * 1.5, ms=i * 1500))
                                     for i in range(12)))
                self.assertEqual(self.workers("last")[1], "1970-01-01T00:00:16.500Z")
                self.assert_problem("note", "", "since the start")
                self.assertEqual(self.read("last.log").count("step"), 1)

    def test_other_numbers_and_dates_are_no_stamps(self):
        rng = random.Random(1)
        for line in (lambda i: f"accuracy {i / 20:.2f}\n", lambda i: f"{i} {i / 10} 1.5e-3\n",
                     lambda i: f"{rng.random():.3f} is the loss\n", lambda i: f"{i}: step\n",
                     lambda i: f"step {i} time={rng.random():.3f}\n",
                     lambda i: f"has read bytes: {1200000000 + i * 4096}\n",
                     lambda i: f"record of {rng.randint(1990, 2020)}-01-01 00:00:00 read\n",
                     lambda i: json.dumps({"msg": "a", "id": rng.randint(10**9, 2 * 10**9)}) + "\n"):
            with self.subTest(line(1)):
                self.write(*("".join(map(line, range(20))) for _ in range(2)))
                self.assertEqual(self.workers("stamp"), ["", ""])

    def test_the_end_of_a_long_file_settles_the_order(self):
        filler = "".join(f"04/03/2025 09:{i // 60:02}:{i % 60:02} a\n" for i in range(2000))
        self.write(filler + "05/03/2025 00:00:01 b\n", filler)
        self.assertEqual(self.workers("last"), ["2025-03-05T00:00:01Z", "2025-03-04T09:33:19Z"])
        self.assertEqual(self.workers("stamp"), ["%d/%m/%Y %H:%M:%S"] * 2)
        self.assertEqual(self.problems(), [])

    def test_a_cached_index_gives_way_to_a_new_order(self):
        self.write("04/03/2025 23:59:59 a\n", "04/03/2025 23:59:58 b\n")
        self.assertEqual(self.workers("first")[1], "2025-04-03T23:59:58Z")
        with open(self.results / "out.0.log", "a", encoding="ascii") as log:
            log.write("05/03/2025 00:00:01 c\n")
        self.assertEqual(self.workers("first")[1], "2025-03-04T23:59:58Z")

    def test_ranks_may_differ_in_their_stamps(self):
        forms = ["2025-03-04T09:00:{:02} a\n", "17410788{:02}000 a\n",
                 '{{"msg": "a", "when": "04.03.2025 09:00:{:02}"}}\n']
        self.write(*("".join(form.format(3 * i + rank) for i in range(8))
                     for rank, form in enumerate(forms)))
        self.assertEqual(self.read("all.log"), "".join(
            f"[{i % 3}] {forms[i % 3].format(i)}" for i in range(24)))
        self.assertEqual(self.workers("stamp"), ["%Y-%m-%dT%H:%M:%S", "%s%f", "%d.%m.%Y %H:%M:%S"])


class Doubts(LogCase):
    def test_a_note_names_the_option_that_settles_a_date(self):
        self.assert_merges((1, "03/04/05 09:00:01 a\n"), (0, "03/04/05 09:00:02 b\n"))
        self.assert_problem("note", "", "taken for 2005-03-04, though it could be 2005-04-03; "
                            "for that, give -o 'stamp=%d/%m/%y %H:%M:%S'")
        option = "-o", "stamp=%d/%m/%y %H:%M:%S"
        self.assertEqual(self.workers("first", *option)[0], "2005-04-03T09:00:02Z")
        self.assertNotIn("taken for", self.read("check/problems.tsv", *option))

    def test_an_ambiguous_zone(self):
        self.write("2025-03-04 03:00:02 CST a\n", "2025-03-04 03:00:01 CST b\n")
        self.assert_problem("note", "", "CST is the name of several zones")
        self.assertEqual(self.workers("first", "-o", "zone=Asia/Shanghai")[0],
                         "2025-03-03T19:00:02Z")
        for hour in "03", "17":
            self.assert_merges((1, at(1)), (0, f"2025-03-04 {hour}:00:02 CST a\n"), (1, at(3)))

    def test_a_word_is_no_zone(self):
        self.assert_merges((0, at(1, "a")), (0, at(2, "MDT is full")), (1, at(3)), (0, at(4)))

    def test_a_named_zone_has_daylight_saving(self):
        self.write("2025-10-26 02:59:59 a\n2025-10-26 02:00:01 b\n", "2025-10-26T01:00:00Z c\n")
        option = "-o", "zone=Europe/Berlin"
        self.assertEqual([line[-1] for line in self.read("all.log", *option).splitlines()],
                         ["a", "c", "b"])
        self.assertEqual(self.read("time=2025-10-26T01:30..2025-10-26T03:00/all.log", *option),
                         self.read("all.log", *option))

    def test_a_format_reads_what_cannot_be_guessed(self):
        for form, option in (("day 2025/063 09h00m{:02}s a\n", "%Y/%j %Hh%Mm%Ss"),
                             ("rank 7 tick {} a\n", "tick %s"), ("{}00 [main] a\n", "%Q ["),
                             ("2001-01-01 00:00:00 [09~00~{:02}] a\n", "[%H~%M~%S]")):
            with self.subTest(option):
                self.assert_merges(*((i % 2, form.format(i)) for i in range(1, 13)),
                                   options=("-o", f"stamp={option}"))

    def test_a_format_that_fits_nothing_is_reported(self):
        option = "-o", "stamp=%Hh%M"
        self.assert_merges((1, at(1)), (0, at(2)), options=option)
        self.assertIn("stamp=%Hh%M fits none", self.read("check/problems.tsv", *option))


class WildStamps(LogCase):
    def test_they_drag_nothing_along(self):
        for wild in "2066-03-04T09:00:00 w\n", "2025-03-04T11:00:03 w\n", "1970-01-01T00:00:07 w\n":
            with self.subTest(wild):
                self.assert_merges((0, at(1)), (0, wild), (1, at(2)), (0, at(3)), (1, at(4)),
                                   (0, at(5)), (1, at(6)), (1, "2025-03-04T12:00:00 late\n"),
                                   (0, "2025-03-04T12:00:01 late\n"))
                self.assertEqual(self.workers("first")[0], "2025-03-04T09:00:01Z")

    def test_even_the_first(self):
        self.assert_merges((0, "2066-03-04T09:00:00 w\n"), (0, at(1)), (1, at(2)), (0, at(3)))
        self.assert_problem("note", "out.0.log", "far ahead")

    def test_a_last_stamp_that_is_decades_ahead_is_wild(self):
        self.assert_merges((0, at(1)), (0, "2099-03-04T09:00:00 a\n"), (1, at(2)), (1, at(3)))

    def test_a_long_silence_is_not_wild(self):
        self.assert_merges((0, at(1)), (1, at(2)), (1, "2025-03-09T09:00:00 a\n"),
                           (0, "2025-03-09T09:00:01 b\n"), (0, at(3, "flushed late")),
                           (0, "2025-03-09T09:00:02 c\n"), (0, "2025-03-09T09:00:03 d\n"))
