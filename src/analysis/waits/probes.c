#include "analysis/waits/probes.h"

/* A loop and a tracer need less than this to get from one poll to the next. */
#define LONGEST_TURNAROUND (MILLISECOND / 100)
/* Shorter runs of polls also occur in loops that do small amounts of work between them. */
#define SHORTEST_POLLING MILLISECOND

/* Adds the thread's last call, which was a poll in vain, to its run of them. */
static void extend_polls(struct thread *thread, bool goes_on, int64_t now)
{
    if (!thread->polls.kind) {
        thread->polls = thread->call;
        thread->poll_gaps = 0;
    }
    thread->polls.leave = thread->call.leave;
    const int64_t gap = now - thread->call.leave;
    thread->poll_gaps += goes_on && gap > LONGEST_TURNAROUND ? gap : 0;
    if (thread->poll_gaps > (now - thread->polls.enter) / 10)
        thread->polls = (struct call){0};
}

void probes_update(struct thread *thread, enum call_kind kind, int64_t now)
{
    const enum call_kind last = thread->call.kind;
    /* A probe's message goes to any receive, but a test is for a request of its own. */
    const bool leads_on = last == CALL_NONBLOCKING_PROBE || kind == CALL_REQUEST_TEST;
    if (call_polls(last) && leads_on && !thread->was_tied) {
        extend_polls(thread, call_polls(kind), now);
        const bool is_long = thread->polls.leave - thread->polls.enter >= SHORTEST_POLLING;
        thread->probe = is_long ? thread->polls : (struct call){0};
        return;
    }
    thread->polls = (struct call){0};
    if (last == CALL_PROBE || last == CALL_MATCHED_PROBE)
        thread->probe = thread->call;
    else if (last != CALL_COMMUNICATION) /* in between, programs ask for the message's size */
        thread->probe = (struct call){0};
}
