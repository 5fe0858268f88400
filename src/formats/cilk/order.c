/* Sorts and matches the records: in place if they fit in memory, and otherwise from disk to disk.
 */
#include "formats/cilk/recording.h"

#include "formats/cilk/match.h"
#include "index/sorter.h"

#include <stdlib.h>

static int match_held(struct cilk_record *const *records, size_t count,
                      struct cilk_matcher *matcher, struct error *err)
{
    for (size_t first = 0, end = 0; first < count;) {
        do {
            if (cilk_match_count(matcher, records[end++], err) < 0)
                return error_code(err);
        } while (end < count && strcmp(records[end]->key, records[first]->key) == 0);
        for (; first < end; first++)
            if (cilk_match_settle(matcher, records[first], err) < 0)
                return error_code(err);
        cilk_match_reset(matcher);
    }
    return 0;
}

static int order_held(struct cilk_recording *recording, struct cilk_matcher *matcher,
                      struct error *err)
{
    const size_t count = recording->record_count;
    struct cilk_record **next = recording->by_pedigree = array_new(count, sizeof *next);
    if (!next)
        return FAIL_MEMORY(err);
    for (uint32_t worker = 0; worker < recording->log_count; worker++)
        for (size_t i = 0; i < recording->logs[worker].record_count; i++)
            *next++ = &recording->logs[worker].held.records.items[i];
    if (cilk_sort(recording->by_pedigree, count, err) < 0)
        return error_code(err);
    return match_held(recording->by_pedigree, count, matcher, err);
}

/* Two readers pass over the sorted records, the second a pedigree behind the first. */
struct matching {
    const struct cilk_store *sorted;
    struct cilk_reader counting, settling;
    struct cilk_matcher *matcher;
    struct cilk_store *by_pedigree;
    struct sorter *by_worker;
};

static int pass_on(struct matching *matching, struct cilk_record record, struct error *err)
{
    if (cilk_match_settle(matching->matcher, &record, err) < 0 ||
        cilk_store_add(matching->by_pedigree, &record, err) < 0)
        return error_code(err);
    const size_t key_size = strlen(record.key) + 1;
    const struct sort_key place = {.group = record.worker, .serial = record.line};
    char *room = sorter_add(matching->by_worker, &place, sizeof record + key_size, err);
    if (!room)
        return error_code(err);
    memcpy(room, &record, sizeof record);
    memcpy(room + sizeof record, record.key, key_size);
    return 0;
}

static int match_stored(struct matching *matching, struct error *err)
{
    const struct cilk_store *sorted = matching->sorted;
    for (size_t first = 0, end = 0; first < sorted->count;) {
        const char *key = cilk_store_at(sorted, &matching->settling, first)->key;
        for (; end < sorted->count; end++) {
            const struct cilk_record *record = cilk_store_at(sorted, &matching->counting, end);
            if (end > first && strcmp(record->key, key) != 0)
                break;
            if (cilk_match_count(matching->matcher, record, err) < 0)
                return error_code(err);
        }
        for (; first < end && !matching->counting.result; first++)
            if (pass_on(matching, *cilk_store_at(sorted, &matching->settling, first), err) < 0)
                return error_code(err);
        if (matching->counting.result)
            break;
        cilk_match_reset(matching->matcher);
    }
    return cilk_store_seal(matching->by_pedigree, err);
}

static int store_sorted(struct sorter *sorter, struct cilk_store *store, struct error *err)
{
    int result = sorter_finish(sorter, err);
    for (struct sorted next; result >= 0 && (result = sorter_next(sorter, &next, err)) > 0;) {
        struct cilk_record record;
        memcpy(&record, next.bytes.data, sizeof record);
        record.key = next.bytes.data + sizeof record;
        result = cilk_store_add(store, &record, err);
    }
    return result < 0 ? result : cilk_store_seal(store, err);
}

static int order_spilled(struct cilk_recording *recording, struct cilk_spill *spill,
                         struct cilk_matcher *matcher, struct error *err)
{
    for (uint32_t worker = 0; worker < recording->log_count; worker++)
        if (cilk_spill_write(spill, &recording->logs[worker].held, err) < 0)
            return error_code(err);
    if (cilk_spill_merge(spill, recording->log_count, err) < 0)
        return error_code(err);
    struct matching matching = {
        &spill->runs, .matcher = matcher, .by_pedigree = &recording->stored[CILK_BY_PEDIGREE],
        .by_worker = sorter_new(spill->env, spill->env->options->memory / 2, err)};
    int result = matching.by_worker ? match_stored(&matching, err) : error_code(err);
    if (cilk_reader_close(&matching.counting, err) < 0)
        result = error_code(err);
    if (cilk_reader_close(&matching.settling, err) < 0)
        result = error_code(err);
    cilk_store_release(&spill->runs);
    if (result == 0)
        result = store_sorted(matching.by_worker, &recording->stored[CILK_BY_WORKER], err);
    sorter_free(matching.by_worker);
    return result;
}

int cilk_order_records(struct cilk_recording *recording, struct cilk_spill *spill,
                       struct error *err)
{
    struct cilk_matcher matcher;
    int result = cilk_matcher_init(&matcher, recording->log_count, err);
    if (result == 0)
        result = spill->run_ends.count ? order_spilled(recording, spill, &matcher, err)
                                       : order_held(recording, &matcher, err);
    recording->repeated = matcher.repeated;
    cilk_matcher_release(&matcher);
    return result;
}
