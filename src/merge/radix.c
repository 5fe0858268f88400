#include "merge/radix.h"

#include "base/array.h"
#include "base/varint.h"
#include "merge/buckets.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOK_AHEAD = 48, /* records */
    HALF_STEP = 16,
    SHORT_STEP = 2 * HALF_STEP
};

/* One register where the processor has such, and else several. */
typedef char short_step __attribute__((vector_size(SHORT_STEP), aligned(1), may_alias));

size_t record_queue_text_size(const struct record_queue *queue)
{
    if (queue->next == queue->end)
        return 0;
    return (uint32_t)(queue->end[-1].offset + queue->end[-1].size - queue->next->offset);
}

size_t record_queue_merged_size(const struct record_queue *queue)
{
    return record_queue_text_size(queue) +
           (queue->prefix ? queue->prefix->size * record_queue_count(queue) : 0);
}

struct record_queue record_queue_take(struct record_queue *queue, int64_t most)
{
    size_t count = 0;
    if (queue->next != queue->end && queue->next->key <= most)
        BISECT(count, record_queue_count(queue), queue->next[count].key <= most);
    const struct record_queue front = {queue->next, queue->next + count, queue->text,
                                       queue->prefix};
    queue->next = front.end;
    queue->text += record_queue_text_size(&front);
    return front;
}

struct sorting {
    struct record_queue *queues;
    size_t queue_count, count;
    unsigned queue_bits;
    struct digit digit; /* of the keys */
    bool vectors;       /* may be used */
};

static struct sorting plan_sorting(struct record_queue *queues, size_t queue_count)
{
    struct sorting sorting = {queues, queue_count, .queue_bits = bit_width(queue_count - 1)};
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (const struct record_queue *queue = queues; queue != queues + queue_count; queue++) {
        assert(queue->next < queue->end);
        least = MIN(least, queue->next->key);
        most = MAX(most, queue->end[-1].key);
        sorting.count += record_queue_count(queue);
    }
    sorting.digit = digit_for((uint64_t)least, (uint64_t)most, sorting.count);
    return sorting;
}

/* Sets where each bucket starts, in the zeroed `starts`. */
static void find_starts(const struct sorting *sorting, uint32_t *starts)
{
    const struct digit digit = sorting->digit;
    for (size_t i = 0; i < sorting->queue_count; i++) {
        const struct item *const end = sorting->queues[i].end;
        for (const struct item *item = sorting->queues[i].next; item != end; item++) {
            const uint64_t key = (uint64_t)item->key - digit.base;
            __builtin_prefetch(item + LOOK_AHEAD);
            assert(key <= digit.range);
            starts[key >> digit.shift]++;
        }
    }
    sum_before(starts, digit.buckets);
}

/* Where each key has a bucket, records of one size from HALF_STEP to SHORT_STEP need no words. */
static void scatter_records(const struct sorting *sorting, uint32_t *starts, size_t size, char *out)
{
    const uint64_t base = sorting->digit.base;
    memset(out, 0,
           sorting->count * size); /* brings it into the cache faster than the jumps below */
    for (size_t i = 0; i < sorting->queue_count; i++) {
        const struct record_queue queue = sorting->queues[i];
        const char *text = queue.text;
        for (const struct item *item = queue.next; item != queue.end; item++, text += size) {
            __builtin_prefetch(text + LOOK_AHEAD * size);
            char front[HALF_STEP], back[HALF_STEP];
            memcpy(front, text, HALF_STEP);
            memcpy(back, text + size - HALF_STEP, HALF_STEP);
            char *const to = out + size * starts[(uint64_t)item->key - base]++;
            memcpy(to, front, HALF_STEP);
            memcpy(to + size - HALF_STEP, back, HALF_STEP);
        }
    }
}

/* A word has a record's key less the base, and in its lowest bits the number of its queue. */
static void scatter_words(const struct sorting *sorting, uint32_t *starts, uint64_t *words)
{
    const struct digit digit = sorting->digit;
    const unsigned queue_bits = sorting->queue_bits;
    for (size_t i = 0; i < sorting->queue_count; i++) {
        const struct item *const end = sorting->queues[i].end;
        for (const struct item *item = sorting->queues[i].next; item != end; item++) {
            const uint64_t key = (uint64_t)item->key - digit.base;
            words[starts[key >> digit.shift]++] = key << queue_bits | i;
        }
    }
}

static inline __attribute__((always_inline)) void copy_step(char *to, const char *from, size_t step)
{
    _Static_assert(MERGE_SLACK == 2 * SHORT_STEP, "a long step is two short ones");
    ((short_step *)to)[0] = ((const short_step *)from)[0];
    if (step == MERGE_SLACK)
        ((short_step *)to)[1] = ((const short_step *)from)[1];
}

/* Copies in steps of a fixed size. What a step writes too much, the next record overwrites. */
static inline __attribute__((always_inline)) void
gather(const struct sorting *sorting, const uint64_t *words, char *out, bool prefixed, size_t step)
{
    struct record_queue *const queues = sorting->queues;
    const uint64_t mask = (UINT64_C(1) << sorting->queue_bits) - 1;
    for (const uint64_t *const end = words + sorting->count; words != end; words++) {
        struct record_queue *const queue = &queues[*words & mask];
        const struct item *const item = queue->next;
        const char *const text = queue->text;
        const size_t size = item->size;
        queue->next = item + 1;
        queue->text = text + size;
        /* The processor follows only a few queues by itself. */
        __builtin_prefetch(text + size + 2 * step);
        __builtin_prefetch(item + 4);
        if (prefixed) {
            const struct record_prefix *const prefix = queue->prefix;
            const size_t prefix_size = prefix->size;
            memcpy(out, prefix->text, sizeof prefix->text);
            out += prefix_size;
        }
        size_t done = 0;
        do
            copy_step(out + done, text + done, step);
        while ((done += step) < size);
        out += size;
    }
}

static size_t merged_size(const struct record_queue *queues, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += record_queue_merged_size(&queues[i]);
    return size;
}

static inline __attribute__((always_inline)) void gather_any(const struct sorting *sorting,
                                                             const uint64_t *words, char *out)
{
    if (sorting->queues->prefix)
        gather(sorting, words, out, true, MERGE_SLACK);
    else if (merged_size(sorting->queues, sorting->queue_count) > sorting->count * SHORT_STEP)
        gather(sorting, words, out, false, MERGE_SLACK);
    else
        gather(sorting, words, out, false, SHORT_STEP);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void gather_with_avx2(const struct sorting *sorting,
                                                             const uint64_t *words, char *out)
{
    gather_any(sorting, words, out);
}
#endif

static void gather_all(const struct sorting *sorting, const uint64_t *words, char *out)
{
#ifdef __x86_64__
    if (sorting->vectors && __builtin_cpu_supports("avx2")) {
        gather_with_avx2(sorting, words, out);
        return;
    }
#endif
    gather_any(sorting, words, out);
}

/* For keys so far apart that a word has no room for them. */
/* NOLINTNEXTLINE(misc-no-recursion): each level halves the range */
static int merge_in_halves(const struct sorting *sorting, char *out, struct error *err)
{
    struct record_queue *const upper = sorting->queues;
    struct record_queue *lower = array_new(sorting->queue_count, sizeof *lower);
    if (!lower)
        return FAIL_MEMORY(err);
    size_t lower_count = 0, upper_count = 0;
    for (size_t i = 0; i < sorting->queue_count; i++) {
        lower[lower_count] =
            record_queue_take(&upper[i], (int64_t)(sorting->digit.base + sorting->digit.range / 2));
        lower_count += record_queue_count(&lower[lower_count]) != 0;
        if (record_queue_count(&upper[i]))
            upper[upper_count++] = upper[i];
    }
    assert(lower_count && upper_count);
    char *const middle = out + merged_size(lower, lower_count);
    const int result = radix_merge(lower, lower_count, 0, out, err);
    free(lower);
    return result < 0 ? result : radix_merge(upper, upper_count, 0, middle, err);
}

static int merge_by_words(const struct sorting *sorting, uint32_t *starts, char *out,
                          struct error *err)
{
    assert(sorting->count > 0);
    uint64_t *words = malloc(MAX(sorting->count, 1) * sizeof *words);
    if (!words)
        return FAIL_MEMORY(err);
    scatter_words(sorting, starts, words);
    const unsigned shift = sorting->digit.shift;
    const bool sorted =
        shift == 0 || sort_buckets(words, sorting->count, 0, shift + sorting->queue_bits);
    if (sorted)
        gather_all(sorting, words, out);
    free(words);
    return sorted ? 0 : FAIL_MEMORY(err);
}

/* NOLINTNEXTLINE(misc-no-recursion): see merge_in_halves */
static int merge(struct record_queue *queues, size_t count, size_t record_size, bool vectors,
                 char *out, struct error *err)
{
    if (count == 0)
        return 0;
    if (count == 1 && !queues->prefix) {
        memcpy(out, queues->text, record_queue_text_size(queues));
        return 0;
    }
    struct sorting sorting = plan_sorting(queues, count);
    sorting.vectors = vectors;
    if (bit_width(sorting.digit.range) + sorting.queue_bits > 64)
        return merge_in_halves(&sorting, out, err);
    uint32_t *starts =
        sorting.count <= UINT32_MAX ? array_new(sorting.digit.buckets, sizeof *starts) : NULL;
    if (!starts)
        return FAIL_MEMORY(err);
    int result = 0;
    find_starts(&sorting, starts);
    if (sorting.digit.shift == 0 && record_size >= HALF_STEP && record_size <= SHORT_STEP)
        scatter_records(&sorting, starts, record_size, out);
    else
        result = merge_by_words(&sorting, starts, out, err);
    free(starts);
    return result;
}

/* NOLINTNEXTLINE(misc-no-recursion): see merge_in_halves */
int radix_merge(struct record_queue *queues, size_t count, size_t record_size, char *out,
                struct error *err)
{
    return merge(queues, count, record_size, true, out, err);
}

int radix_merge_portable(struct record_queue *queues, size_t count, size_t record_size, char *out,
                         struct error *err)
{
    return merge(queues, count, record_size, false, out, err);
}
