/* What some tracers record of an event besides its name. It is kept packed, and never copied. */
#ifndef RANKFS_MODEL_DETAIL_H
#define RANKFS_MODEL_DETAIL_H

#include "model/event.h"

/* Either may be empty. Each is under 4 GiB. */
struct event_detail {
    struct str category; /* in valid UTF-8 */
    struct str args;     /* an object in strict JSON, in valid UTF-8 and on one line */
};

#define NO_DETAIL ((struct event_detail){{"", 0}, {"", 0}})

static inline size_t detail_size(struct event_detail detail)
{
    return 2 * sizeof(uint32_t) + detail.category.size + detail.args.size;
}

/* Packs it into detail_size bytes, and returns their end. */
static inline char *detail_put(char *out, struct event_detail detail)
{
    const uint32_t sizes[2] = {(uint32_t)detail.category.size, (uint32_t)detail.args.size};
    out = mempcpy(out, sizes, sizeof sizes);
    out = mempcpy(out, detail.category.data, detail.category.size);
    return mempcpy(out, detail.args.data, detail.args.size);
}

static inline struct event_detail detail_at(const char *packed)
{
    uint32_t sizes[2];
    memcpy(sizes, packed, sizeof sizes);
    packed += sizeof sizes;
    return (struct event_detail){{packed, sizes[0]}, {packed + sizes[0], sizes[1]}};
}

static inline struct event_detail event_detail(const struct event *event)
{
    return event->detailed ? detail_at(event->detail) : NO_DETAIL;
}

#endif
