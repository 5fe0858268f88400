#include "formats/chrome/import/parsed.h"

#include "base/hash.h"

#include <inttypes.h>

uint64_t parsed_stack(const struct parsed_head *head)
{
    if (!head->asynchronous)
        return head->track;
    return head->global ? head->id : hash_u64(head->id, head->track);
}

/* Ties go to flows that wait for a slice, then to slices from the longest down, then by kind. */
static struct sort_key key_of(const struct parsed_event *parsed)
{
    const struct parsed_head *head = &parsed->head;
    struct sort_key key = {head->track, parsed->time, 0, parsed->offset};
    if (head->kind == PARSED_SLICE)
        key.tie = 1 + (uint64_t)(INT64_MAX - head->duration);
    else if (head->kind == PARSED_BEGIN || head->kind == PARSED_END)
        key.group = parsed_stack(head);
    else if (head->kind != PARSED_FLOW_TO_NEXT)
        key.tie = (UINT64_C(1) << 63) + (uint64_t)(head->kind << 8 | head->flow_phase);
    return key;
}

int parsed_add(struct sorter *sorter, const struct parsed_event *parsed, struct event_detail detail,
               struct error *err)
{
    const struct sort_key key = key_of(parsed);
    char *room = sorter_add(sorter, &key, sizeof parsed->head + detail_size(detail), err);
    if (!room)
        return error_code(err);
    detail_put(mempcpy(room, &parsed->head, sizeof parsed->head), detail);
    return 0;
}

int parsed_next(struct sorter *sorter, struct parsed_event *parsed, struct error *err)
{
    struct sorted record;
    const int result = sorter_next(sorter, &record, err);
    if (result > 0) {
        memcpy(&parsed->head, record.bytes.data, sizeof parsed->head);
        parsed->time = record.key.time;
        parsed->offset = record.key.serial;
        parsed->detail = record.bytes.data + sizeof parsed->head;
    }
    return result;
}

void fault_count_report(const struct fault_count *faults, struct problems *problems,
                        enum severity severity, const char *file, const char *what)
{
    if (faults->count)
        problems_add(problems, severity, file, AT_BYTE(faults->first_offset),
                     "%s (%" PRIu64 " in all, the first here)", what, faults->count);
}
