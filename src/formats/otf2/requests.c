#include "formats/otf2/requests.h"

#include "base/number.h"
#include "model/spooled_trace.h"

#include <stdlib.h>

enum {
    MOST_OPEN_REQUESTS = 1 << 20,
    MOST_HELD = 1 << 16, /* the older half is written when there are so many */
    MOST_OVERTAKEN = 1024
};

/* A request's place is the number of its post times 2, or that of its event times 2 plus this. */
#define IS_EVENT 1

/* Events are numbered from 1. The receives from one peer on one channel form a list. */
struct held_event {
    struct event event;
    uint64_t post;     /* the number of a receive's */
    uint64_t previous; /* the number of the event before it in that list, or 0 */
    uint64_t newest;   /* the largest `post` of all before it there */
    bool is_withdrawn;
};

/* NULL if it has been written. */
static struct held_event *held_event(const struct requests *requests, uint64_t number)
{
    return number > requests->written ? &requests->held.items[number - requests->written - 1]
                                      : NULL;
}

static int write_oldest(struct requests *requests, size_t count, struct error *err)
{
    struct held_event *const held = requests->held.items;
    for (size_t i = 0; i < count; i++)
        if (!held[i].is_withdrawn && spool_event(requests->writer, &held[i].event, err) < 0)
            return error_code(err);
    requests->written += count;
    requests->held.count -= count;
    if (requests->held.count)
        memmove(held, held + count, requests->held.count * sizeof *held);
    return 0;
}

int requests_flush(struct requests *requests, struct error *err)
{
    return write_oldest(requests, requests->held.count, err);
}

static int hold(struct requests *requests, const struct held_event *event, struct error *err)
{
    if (!ARRAY_PUSH(&requests->held, *event))
        return FAIL_MEMORY(err);
    if (!requests->places.count)
        return requests_flush(requests, err);
    return requests->held.count == MOST_HELD ? write_oldest(requests, MOST_HELD / 2, err) : 0;
}

int requests_write(struct requests *requests, const struct event *event, struct error *err)
{
    if (requests->places.count || requests->held.count)
        return hold(requests, &(struct held_event){*event}, err);
    requests->written++;
    return spool_event(requests->writer, event, err);
}

static int open_request(struct requests *requests, uint64_t request, uint64_t place, int64_t time,
                        struct error *err)
{
    /* EZTrace never ends them. */
    if (requests->places.count == MOST_OPEN_REQUESTS) {
        map_clear(&requests->places);
        map_clear(&requests->starts);
        requests->has_forgotten = true;
    }
    uint64_t *own_place = map_put(&requests->places, request);
    uint64_t *start = map_put(&requests->starts, request);
    if (!own_place || !start)
        return FAIL_MEMORY(err);
    *own_place = place;
    *start = (uint64_t)time;
    return 0;
}

/* Returns its place, or 0 if it is not open. */
static uint64_t close_request(struct requests *requests, uint64_t request, int64_t time,
                              int64_t *age)
{
    const uint64_t *open = map_find(&requests->places, request);
    *age = 0;
    if (!open)
        return 0;
    const uint64_t place = *open;
    *age = MAX(subtract_saturating(time, (int64_t)*map_find(&requests->starts, request)), 0);
    map_remove(&requests->places, request);
    map_remove(&requests->starts, request);
    return place;
}

static uint64_t next_number(const struct requests *requests)
{
    return requests->written + requests->held.count + 1;
}

int requests_begin(struct requests *requests, uint64_t request, const struct event *event,
                   struct error *err)
{
    if (open_request(requests, request, 2 * next_number(requests) + IS_EVENT, event->time, err) < 0)
        return error_code(err);
    return requests_write(requests, event, err);
}

int requests_post(struct requests *requests, uint64_t request, int64_t time, struct error *err)
{
    return open_request(requests, request, 2 * ++requests->posts, time, err);
}

static struct held_event *end_request(struct requests *requests, uint64_t request, int64_t time,
                                      int64_t *age)
{
    const uint64_t place = close_request(requests, request, time, age);
    return place & IS_EVENT ? held_event(requests, place / 2) : NULL;
}

struct event *requests_end(struct requests *requests, uint64_t request, int64_t time, int64_t *age)
{
    struct held_event *first = end_request(requests, request, time, age);
    return first ? &first->event : NULL;
}

void requests_cancel(struct requests *requests, uint64_t request)
{
    int64_t age;
    struct held_event *first = end_request(requests, request, 0, &age);
    if (first)
        first->is_withdrawn = true;
}

/* Whether all the receives that were posted after this one, and came before it, are at hand. */
static bool can_reorder(const struct requests *requests, const struct held_event *receive)
{
    const struct held_event *other = receive;
    for (unsigned steps = 0; other && other->newest > receive->post; steps++) {
        other = steps < MOST_OVERTAKEN ? held_event(requests, other->previous) : NULL;
        if (other && other->event.shift == INT16_MAX)
            return false;
    }
    return other;
}

/* Messages go to receives in the order of their posts. So this one's comes before theirs. */
static void reorder(struct requests *requests, struct held_event *receive)
{
    for (struct held_event *other = receive; other->newest > receive->post;) {
        other = held_event(requests, other->previous);
        if (other->post > receive->post) {
            other->event.shift++;
            receive->event.shift--;
        }
    }
}

int requests_receive(struct requests *requests, const uint64_t *request, struct event *event,
                     struct error *err)
{
    int64_t age = 0;
    const uint64_t place = request ? close_request(requests, *request, event->time, &age) : 0;
    const bool was_posted = place && !(place & IS_EVENT);
    event->flow = was_posted ? (uint64_t)age + 1 : 0;
    requests->lost_order |= request && !was_posted && requests->has_forgotten;

    const uint64_t key = (uint64_t)event->peer << 32 | event->channel;
    uint64_t *last = map_put(&requests->last, key), *newest = map_put(&requests->newest, key);
    if (!last || !newest)
        return FAIL_MEMORY(err);
    struct held_event receive = {*event, was_posted ? place / 2 : ++requests->posts, *last,
                                 *newest};
    *last = next_number(requests);
    *newest = MAX(*newest, receive.post);
    if (can_reorder(requests, &receive))
        reorder(requests, &receive);
    else
        requests->lost_order = true;
    return hold(requests, &receive, err);
}

void requests_release(struct requests *requests)
{
    struct map *const maps[] = {&requests->places, &requests->starts, &requests->last,
                                &requests->newest};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_release(maps[i]);
    free(requests->held.items);
    *requests = (struct requests){0};
}
