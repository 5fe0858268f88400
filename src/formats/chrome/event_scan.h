/*
 * Scans the text of one event into its fields.
 *
 * A tracer writes the same text between the values of event after event:
 *
 *     {"ph": "X", "ts": 12.5, "args": {"bytes": 8}}
 *     ^^^^^^^   ^^^^^^^^    ^^^^^^^^^^            ^      separators
 *
 * So the scanner remembers each separator, what it means, and which others have followed it. Where
 * the processor has AVX2, one comparison then stands for the comma, the blanks, the key and the
 * colon. Not thread-safe.
 */
#ifndef RANKFS_FORMATS_CHROME_EVENT_SCAN_H
#define RANKFS_FORMATS_CHROME_EVENT_SCAN_H

#include "base/json.h"

enum field {
    FIELD_PH,
    FIELD_TS,
    FIELD_DUR,
    FIELD_PID,
    FIELD_TID,
    FIELD_NAME,
    FIELD_CAT,
    FIELD_ARGS, /* its text is what json_copy made of it */
    FIELD_ID,
    FIELD_ID2,
    FIELD_BP,
    FIELD_BIND_ID,
    FIELD_FLOW_IN,
    FIELD_FLOW_OUT,
    FIELD_COUNT
};

/* An event as it was written. Valid until the next one is read. */
struct written_event {
    uint64_t offset;  /* in the inflated file */
    unsigned present; /* a bit for each field that is there and not null, and one for the rest */
    struct json_value fields[FIELD_COUNT];
};

static inline const struct json_value *field_of(const struct written_event *event, enum field field)
{
    static const struct json_value absent = {{"", 0}, JSON_ABSENT, true};
    return event->present >> field & 1 ? &event->fields[field] : &absent;
}

/* A zeroed one is ready. */
struct event_scanner {
    struct buf args; /* of the last event; the caller checks it */

    /* Private: */
    struct separators *separators; /* owned; NULL at first */
    unsigned scanned;              /* events before that is made */
};

/* False if the event is malformed. It then has the fields before the fault. */
bool event_scan(struct event_scanner *scanner, struct json *json, struct written_event *event);

/* Gives the same, without vector instructions or anything remembered. */
bool event_scan_portable(struct event_scanner *scanner, struct json *json,
                         struct written_event *event);

void event_scanner_release(struct event_scanner *scanner);

#endif
