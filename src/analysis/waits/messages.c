#include "analysis/waits/messages.h"

#include "analysis/waits/threads.h"

#include <assert.h>

/* A send that has not been received. */
struct message {
    struct path_lengths lengths;
    struct call call;
    uint64_t sync_send;
    uint32_t next; /* in its queue or the free list: an index + 1, or 0 */
};

static uint64_t queue_key(size_t sender, uint32_t channel)
{
    return (uint64_t)sender << 32 | channel;
}

static struct message *message_at(const struct walk *walk, uint32_t id)
{
    return &walk->messages.items[id - 1];
}

/* An index + 1, or 0 if memory is out. */
static uint32_t new_message(struct walk *walk)
{
    const uint32_t id = walk->free_message;
    if (!id)
        return ARRAY_RESERVE(&walk->messages, 1) ? (uint32_t)++walk->messages.count : 0;
    walk->free_message = message_at(walk, id)->next;
    return id;
}

static int post(struct walk *walk, struct rank *sender, struct thread *thread,
                struct transfer transfer, uint64_t sync_send, struct error *err)
{
    struct rank *receiver = &walk->ranks[transfer.peer];
    const uint64_t key = queue_key((size_t)(sender - walk->ranks), transfer.channel);
    if (thread_publish(walk, thread, err) < 0)
        return error_code(err);
    const uint32_t id = new_message(walk);
    uint64_t *queue = id ? map_put(&receiver->queues, key) : NULL;
    if (!queue)
        return FAIL_MEMORY(err);
    *message_at(walk, id) = (struct message){thread->lengths, thread->call, sync_send};
    if (*queue)
        message_at(walk, (uint32_t)*queue)->next = id;
    *queue = (*queue ? *queue >> 32 : id) << 32 | id;
    if (receiver->blocked && receiver->completion.stage == COMPLETION_RECEIVES &&
        receiver->awaited == key)
        walk_wake(walk, receiver);
    return 0;
}

/* Takes the first message off a queue. It stays readable until the next one is posted. */
static const struct message *fetch(struct walk *walk, struct rank *receiver, uint64_t key)
{
    uint64_t *queue = map_find(&receiver->queues, key);
    if (!queue)
        return NULL;
    const uint32_t id = (uint32_t)(*queue >> 32);
    struct message *message = message_at(walk, id);
    if (message->next)
        *queue = (uint64_t)message->next << 32 | (uint32_t)*queue;
    else
        map_remove(&receiver->queues, key);
    message->next = walk->free_message;
    walk->free_message = id;
    assert(walk->in_flight > 0);
    walk->in_flight--;
    return message;
}

int messages_record(struct walk *walk, struct rank *rank, struct thread *thread,
                    const struct walk_event *event, struct error *err)
{
    const struct transfer transfer = {walk_find_rank(walk, event->peer), event->channel,
                                      event->kind == EVENT_SEND};
    thread->has_records = true;
    walk->stats.messages++;
    walk->stats.threads_communicate |= rank->threads_communicate;
    if (transfer.peer == NO_RANK) {
        const bool selected = selection_has_rank(&walk->timeline->selection, event->peer);
        *(selected ? &walk->stats.absent_peers : &walk->stats.unselected_peers) += 1;
        return 0;
    }
    if (!walk_admit(walk, transfer.is_send ? &walk->in_flight : &walk->receiving))
        return 0;
    /* Another thread may be answered before this call ends, so the send cannot wait for that. */
    if (transfer.is_send && rank->threads_communicate)
        return post(walk, rank, thread, transfer, 0, err);
    return ARRAY_PUSH(&thread->transfers, transfer) ? 0 : FAIL_MEMORY(err);
}

int messages_send(struct walk *walk, struct rank *rank, struct thread *thread, struct error *err)
{
    for (size_t i = 0; i < thread->transfers.count; i++) {
        const struct transfer transfer = thread->transfers.items[i];
        if (!transfer.is_send)
            continue;
        if (thread->call.kind == CALL_SYNC_SEND)
            rank->completion.sync_send = ++walk->sync_sends;
        if (post(walk, rank, thread, transfer, rank->completion.sync_send, err) < 0)
            return error_code(err);
    }
    return 0;
}

static bool posts_and_completes(enum call_kind kind)
{
    return kind == CALL_RECV || kind == CALL_SEND_RECV;
}

/* The end of a synchronous send depends on the start of the receive that matches it. */
static int acknowledge(struct walk *walk, struct rank *sender, struct thread *receiver,
                       uint64_t sync_send, struct error *err)
{
    const bool waiting = sender->completion.sync_send == sync_send;
    if (!posts_and_completes(receiver->call.kind)) {
        walk->stats.sync_sends_to_nonblocking++;
    } else if (!waiting) {
        walk->stats.cycles += walk_can_check(walk, receiver->call.leave);
    } else {
        if (thread_publish(walk, receiver, err) < 0)
            return error_code(err);
        struct path_lengths lengths = receiver->lengths;
        lengths.outside = 0; /* it has run on through the receive, and the sender's own will do */
        thread_receive(sender->completion.thread, &lengths);
    }
    if (waiting) {
        sender->completion.sync_send = 0;
        walk_wake(walk, sender);
    }
    return 0;
}

static int record_late_receiver(struct walk *walk, const struct rank *sender,
                                const struct call *send, const struct rank *receiver,
                                const struct call *receive, struct error *err)
{
    const int64_t posted = receive->enter - receiver->clock_offset + sender->clock_offset;
    /* A standard send that returned before the receive began has not waited for it. */
    const bool waited =
        send->kind == CALL_SYNC_SEND || (send->kind == CALL_SEND && posted < send->leave);
    if (!waited || !posts_and_completes(receive->kind))
        return 0;
    const int64_t ns = wait_length(sender, send, posted);
    if (send->kind == CALL_SEND)
        walk->stats.blocked_sends = add_saturating(walk->stats.blocked_sends, ns);
    if (sync_log_pair(walk->syncs, sync_call_of(send), sync_call_of(receive), true, err) < 0)
        return error_code(err);
    return wait_add(walk, WAIT_LATE_RECEIVER, send, receive->worker, ns, err);
}

static int deliver(struct walk *walk, struct rank *sender, struct rank *rank,
                   const struct message *message, struct error *err)
{
    struct completion *completion = &rank->completion;
    struct thread *thread = completion->thread;
    if (record_late_receiver(walk, sender, &message->call, rank, &thread->call, err) < 0 ||
        (message->sync_send && acknowledge(walk, sender, thread, message->sync_send, err) < 0))
        return error_code(err);
    thread_receive(thread, &message->lengths);

    const int64_t sent = message->call.enter - sender->clock_offset + rank->clock_offset;
    check_order(walk, sent, thread->call.leave);
    if (!completion->has_latest || sent > completion->latest.enter) {
        completion->latest = message->call;
        completion->latest.enter = sent;
        completion->has_latest = true;
    }
    return 0;
}

/* A call that receives several messages has waited for the last of their senders. */
static int record_late_sender(struct walk *walk, const struct rank *rank, struct error *err)
{
    const struct completion *completion = &rank->completion;
    const struct call *waiters[] = {&completion->thread->probe, &completion->thread->call};
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        if (wait_add(walk, WAIT_LATE_SENDER, waiters[i], completion->latest.worker,
                     wait_length(rank, waiters[i], completion->latest.enter), err) < 0 ||
            sync_log_pair(walk->syncs, sync_call_of(waiters[i]), sync_call_of(&completion->latest),
                          true, err) < 0)
            return error_code(err);
    return 0;
}

int messages_receive(struct walk *walk, struct rank *rank, struct error *err)
{
    struct completion *completion = &rank->completion;
    const struct thread *thread = completion->thread;
    for (; completion->transfer < thread->transfers.count; completion->transfer++) {
        const struct transfer transfer = thread->transfers.items[completion->transfer];
        if (transfer.is_send)
            continue;
        struct rank *sender = &walk->ranks[transfer.peer];
        rank->awaited = queue_key(transfer.peer, transfer.channel);
        const struct message *message = fetch(walk, rank, rank->awaited);
        if (message) {
            if (deliver(walk, sender, rank, message, err) < 0)
                return error_code(err);
        } else if (!rank->forced && !sender->done && !walk->stats.overflowed) {
            rank->blocked = BLOCKED_SURELY;
            return 1;
        } else if (walk_can_check(walk, thread->call.leave)) {
            walk->stats.unmatched_receives++;
            walk->stats.cycles += !sender->done;
        }
        rank->forced = false;
        assert(walk->receiving > 0);
        walk->receiving--;
    }
    return completion->has_latest ? record_late_sender(walk, rank, err) : 0;
}

void messages_finish(struct walk *walk)
{
    for (size_t r = 0; r < walk->rank_count; r++) {
        const struct rank *rank = &walk->ranks[r];
        if (rank->threads[0].unfinished)
            continue; /* its messages may still have been on their way */
        for (size_t i = 0; i < rank->queues.capacity; i++) {
            const struct map_slot *slot = &rank->queues.slots[i];
            uint32_t id = slot->used ? (uint32_t)(slot->value >> 32) : 0;
            for (; id; id = message_at(walk, id)->next)
                walk->stats.unmatched_sends++;
        }
    }
}
