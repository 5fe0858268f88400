"""Writes TAU traces of made-up runs in which every picture's content is known."""

import tau


def send(peer, size):
    return tau.SEND, tau.message(peer, 0, size)


def recv(peer, size):
    return tau.RECV, tau.message(peer, 0, size)


def write_rank(folder, rank, *threads):
    """Each thread is a list of calls made one after another: (name, microseconds, *messages)."""
    ids = {}
    for thread, calls in enumerate(threads):
        now, events = tau.EPOCH, []
        for name, duration, *messages in calls:
            timer = ids.setdefault(name, len(ids) + 1)
            events.append((timer, 1, now))
            events += [(*message, now) for message in messages if message[0] == tau.SEND]
            now += duration
            events += [(*message, now) for message in messages if message[0] == tau.RECV]
            events.append((timer, -1, now))
        tau.write_rank(folder, rank, events, list(ids), thread=thread)


def write_ring(folder, ranks, laps, work=b"solve"):
    """In each lap of 1,024 us rank r works for 256 * (1 + r % 3), then passes 100 bytes on."""
    for rank in range(ranks):
        busy = 256 * (1 + rank % 3)
        messages = send((rank + 1) % ranks, 100), recv((rank - 1) % ranks, 100)
        write_rank(folder, rank, [(work, busy), (b"MPI_Sendrecv()", 1024 - busy, *messages)] * laps)


HOSTILE_NAMES = [
    b"</title></svg><script>document.title='run'</script>",
    b"\"'><img src=x onerror=\"document.title='run'\"><!--",
    b"]]>&amp;&#0;</style></td></table><plaintext>",
    b"bad\xff\xc3 bytes \x01\x1b[31m \xef\xbf\xbf",
    b"long" + "é".encode() * 3000,
]


def write_hostile(folder):
    """The names are in the legend, the verdict, the waits, on the path and in the flame graph."""
    for rank in range(2):
        calls = []
        for name in HOSTILE_NAMES:
            calls += [(name, 1000 + 8000 * rank), (b"MPI_Barrier()", 8010 - 8000 * rank)]
        write_rank(folder, rank, calls)
