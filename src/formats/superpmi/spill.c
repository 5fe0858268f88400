#include "formats/superpmi/spill.h"

#include "index/sorter.h"

#include <stdlib.h>

enum {
    GROUP_SIZE = 1 << 14, /* so many consecutive contexts share their high bits */
    WORD_BITS = 64,
    LONGEST_RECORD = 1024, /* contexts; the sorter holds a record of each of its runs */
    OUTPUT_BATCH = 4096
};

static int add_groups(struct sorter *sorter, const struct spmi_contexts *batch, struct error *err)
{
    const uint32_t *items = batch->items;
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        const struct sort_key key = {items[first] / GROUP_SIZE};
        while (end < batch->count && end - first < LONGEST_RECORD &&
               items[end] / GROUP_SIZE == key.group)
            end++;
        char *room = sorter_add(sorter, &key, (end - first) * sizeof(uint16_t), err);
        if (!room)
            return error_code(err);
        for (size_t i = first; i < end; i++, room += sizeof(uint16_t))
            memcpy(room, &(uint16_t){(uint16_t)(items[i] % GROUP_SIZE)}, sizeof(uint16_t));
    }
    return 0;
}

int spmi_spill_add(struct spmi_spill *spill, struct spmi_contexts *batch, struct error *err)
{
    if (spmi_contexts_sort(batch, err) < 0)
        return error_code(err);
    pthread_mutex_lock(&spill->lock);
    if (!spill->sorter)
        spill->sorter = sorter_new(spill->env, spill->env->options->memory / 8, err);
    const int result = spill->sorter ? add_groups(spill->sorter, batch, err) : error_code(err);
    pthread_mutex_unlock(&spill->lock);
    free(batch->items);
    *batch = (struct spmi_contexts){0};
    return result;
}

/* The contexts of one group, by their low bits. */
struct tally {
    uint64_t group;
    size_t counts[GROUP_SIZE];
    uint64_t present[GROUP_SIZE / WORD_BITS]; /* a bit for each count that is not 0 */
    uint32_t ready[OUTPUT_BATCH];
    size_t ready_count;
};

static void count_record(struct tally *tally, const struct sorted *record)
{
    tally->group = record->key.group;
    for (size_t at = 0; at < record->bytes.size; at += sizeof(uint16_t)) {
        uint16_t low;
        memcpy(&low, record->bytes.data + at, sizeof low);
        tally->counts[low]++;
        tally->present[low / WORD_BITS] |= (uint64_t)1 << low % WORD_BITS;
    }
}

static int flush(struct tally *tally, struct spmi_sorted *out, struct error *err)
{
    const struct spmi_contexts ready = {tally->ready, tally->ready_count};
    tally->ready_count = 0;
    return spmi_sorted_add(out, &ready, err);
}

/* Leaves the counts zero. */
static int emit_group(struct tally *tally, struct spmi_sorted *out, struct error *err)
{
    for (size_t word = 0; word < COUNT_OF(tally->present); word++) {
        for (uint64_t *bits = &tally->present[word]; *bits; *bits &= *bits - 1) {
            const size_t low = word * WORD_BITS + (size_t)__builtin_ctzll(*bits);
            for (; tally->counts[low]; tally->counts[low]--) {
                tally->ready[tally->ready_count++] = (uint32_t)(tally->group * GROUP_SIZE + low);
                if (tally->ready_count == OUTPUT_BATCH && flush(tally, out, err) < 0)
                    return error_code(err);
            }
        }
    }
    return 0;
}

int spmi_spill_finish(struct spmi_spill *spill, struct spmi_sorted *out, struct error *err)
{
    struct tally *tally = calloc(1, sizeof *tally);
    if (!tally)
        return FAIL_MEMORY(err);
    int result = sorter_finish(spill->sorter, err);
    for (struct sorted next;
         result >= 0 && (result = sorter_next(spill->sorter, &next, err)) > 0;) {
        if (next.key.group != tally->group)
            result = emit_group(tally, out, err);
        count_record(tally, &next);
    }
    if (result == 0)
        result = emit_group(tally, out, err);
    if (result == 0)
        result = flush(tally, out, err);
    free(tally);
    return result;
}

void spmi_spill_release(struct spmi_spill *spill)
{
    sorter_free(spill->sorter);
    pthread_mutex_destroy(&spill->lock);
}
