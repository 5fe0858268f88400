#include "analysis/calls/messages.h"

#include "base/hash.h"

#include <stdlib.h>

struct rank_workers *ranks_of(const struct calls *calls, size_t *count)
{
    const struct trace *trace = calls->trace;
    struct rank_workers *ranks = array_new(trace->worker_count, sizeof *ranks);
    *count = 0;
    for (size_t i = 0; ranks && i < trace->worker_count; i++) {
        const uint32_t rank = trace->workers[calls->order[i]].id.rank;
        if (*count == 0 || ranks[*count - 1].rank != rank)
            ranks[(*count)++] = (struct rank_workers){rank, &calls->order[i], 0};
        ranks[*count - 1].count++;
    }
    return ranks;
}

struct thread {
    size_t index, span, at;
    struct span_reader reader;
    struct call_tracker tracker;
    struct events events;
};

/* Moves to the thread's next message. Returns 0 if it has no more. */
static int advance(struct thread *thread, const struct message_sink *sink, struct error *err)
{
    const struct stream *stream = thread->reader.stream;
    for (;;) {
        for (; thread->at < thread->events.count; thread->at++)
            if (thread->events.items[thread->at].kind == EVENT_SEND ||
                thread->events.items[thread->at].kind == EVENT_RECV)
                return 1;
        if (thread->span && sink->span_done &&
            sink->span_done(sink->arg, thread->index, &thread->reader.span, err) < 0)
            return error_code(err);
        if (thread->span == stream->span_count)
            return 0;
        const char *bytes = span_read(&thread->reader, thread->span, err);
        if (!bytes ||
            tracker_decode(&thread->tracker, &thread->reader.span, bytes, &thread->events, err) < 0)
            return error_code(err);
        thread->span++;
        thread->at = 0;
    }
}

static void close_thread(struct thread *thread)
{
    span_reader_release(&thread->reader);
    tracker_release(&thread->tracker);
    free(thread->events.items);
}

/* Few threads of a rank send messages, so a plain search finds the earliest. */
static struct thread *earliest_of(struct thread *threads, size_t count)
{
    struct thread *best = threads;
    for (struct thread *other = threads + 1; other < threads + count; other++) {
        const int64_t key = other->events.items[other->at].key,
                      least = best->events.items[best->at].key;
        if (key < least || (key == least && other->index < best->index))
            best = other;
    }
    return best;
}

int messages_read(struct env *env, const struct calls *calls, const struct rank_workers *rank,
                  const struct message_sink *sink, struct error *err)
{
    struct thread *threads = array_new(rank->count, sizeof *threads);
    if (!threads)
        return FAIL_MEMORY(err);
    size_t count = 0;
    int result = 0;
    for (size_t i = 0; result >= 0 && i < rank->count; i++) {
        const size_t worker = rank->workers[i];
        const struct stream *stream = calls->trace->workers[worker].stream;
        if (calls->workers[worker].totals.messages == 0)
            continue;
        threads[count] = (struct thread){.index = i,
                                         .reader = {env, stream, stream->span_count},
                                         .tracker = {calls->trace, worker}};
        result = advance(&threads[count], sink, err);
        if (result > 0)
            count++;
        else
            close_thread(&threads[count]);
    }
    struct map numbers[2] = {{0}}; /* of receives and of sends */
    while (result >= 0 && count) {
        struct thread *thread = earliest_of(threads, count);
        const struct event *event = &thread->events.items[thread->at++];
        uint64_t *number = map_put(&numbers[event->kind == EVENT_SEND],
                                   (uint64_t)event->peer << 32 | event->channel);
        result = number ? sink->message(sink->arg, thread->index, event,
                                        (uint32_t)(*number)++ + (uint32_t)event->shift, err)
                        : FAIL_MEMORY(err);
        if (result == 0 && (result = advance(thread, sink, err)) == 0) {
            close_thread(thread);
            *thread = threads[--count];
        }
    }
    while (count)
        close_thread(&threads[--count]);
    map_release(&numbers[0]);
    map_release(&numbers[1]);
    free(threads);
    return MIN(result, 0);
}

static unsigned bits_for(uint32_t largest)
{
    return largest ? 32 - (unsigned)__builtin_clz(largest) : 0;
}

uint64_t message_id(const struct calls *calls, uint32_t rank, const struct event *event,
                    uint32_t number)
{
    const struct trace *trace = calls->trace;
    const uint64_t sender = event->kind == EVENT_SEND ? rank : event->peer;
    const uint64_t receiver = event->kind == EVENT_SEND ? event->peer : rank;
    const unsigned rank_bits =
        bits_for(trace->workers[calls->order[trace->worker_count - 1]].id.rank);
    const unsigned used =
        2 * rank_bits + bits_for(trace->channel_count ? trace->channel_count - 1 : 0);
    /*
     * The four parts stand side by side, so that no two messages share an id. The top bit marks
     * the rest, which is hashed: a peer that has no trace, or more bits than there are.
     */
    if (used < 63 && bits_for(event->peer) <= rank_bits &&
        event->channel < MAX(trace->channel_count, 1) && !(((uint64_t)number + 1) >> (63 - used)))
        return ((uint64_t)number + 1) << used | (uint64_t)event->channel << 2 * rank_bits |
               sender << rank_bits | receiver;
    const uint64_t parts[] = {sender, receiver, event->channel, number};
    return hash_bytes(0, parts, sizeof parts) | UINT64_C(1) << 63;
}
