#include "formats/chrome/piece.h"

#include "base/hash.h"

#include <inttypes.h>

/* Ties go to flows that wait for a slice, then to slices from the longest down, then by kind. */
static struct sort_key key_of(const struct chrome_piece *piece)
{
    const struct piece_head *head = &piece->head;
    struct sort_key key = {head->track, piece->time, 0, piece->offset};
    if (head->kind == PIECE_SLICE)
        key.tie = 1 + (uint64_t)(INT64_MAX - head->duration);
    else if (head->kind == PIECE_BEGIN || head->kind == PIECE_END)
        key.group = head->asynchronous ? hash_u64(head->id, head->track) : head->track;
    else if (head->kind != PIECE_FLOW_TO_NEXT)
        key.tie = (UINT64_C(1) << 63) + (uint64_t)(head->kind << 8 | head->flow_phase);
    return key;
}

int piece_add(struct sorter *sorter, const struct chrome_piece *piece, struct event_detail detail,
              struct error *err)
{
    const struct sort_key key = key_of(piece);
    char *room = sorter_add(sorter, &key, sizeof piece->head + detail_size(detail), err);
    if (!room)
        return error_code(err);
    detail_put(mempcpy(room, &piece->head, sizeof piece->head), detail);
    return 0;
}

int piece_next(struct sorter *sorter, struct chrome_piece *piece, struct error *err)
{
    struct sorted record;
    const int result = sorter_next(sorter, &record, err);
    if (result > 0) {
        memcpy(&piece->head, record.bytes.data, sizeof piece->head);
        piece->time = record.key.time;
        piece->offset = record.key.serial;
        piece->detail = record.bytes.data + sizeof piece->head;
    }
    return result;
}

void tally_report(const struct tally *tally, struct problems *problems, enum severity severity,
                  const char *file, const char *what)
{
    if (tally->count)
        problems_add(problems, severity, file, AT_BYTE(tally->first_offset),
                     "%s (%" PRIu64 " in all, the first here)", what, tally->count);
}
