#include "formats/superpmi/lists.h"

#include "base/lines.h"
#include "formats/superpmi/spill.h"

#include <stdlib.h>

enum {
    QUOTED_BYTES = 40,
    BUCKETS = 512,
    COUNTING_STEP = 1024 /* contexts between two looks at the budget */
};

struct part {
    struct spmi_contexts contexts; /* those that are in memory */
    size_t counted;                /* how many of them are in the reading's `held` */
    struct spmi_list_part facts;
    struct problems problems;
};

struct reading {
    struct env *env;
    enum spmi_role role;
    struct spmi_worker_list worker_list;
    atomic_size_t held; /* contexts, by all parts */
    struct spmi_spill spill;
    struct part *parts;
    struct spmi_list *list;
    struct spmi_contexts joined;
    size_t ends[BUCKETS + 1]; /* of the buckets in the list */
};

/* Complete parts may fill the budget. The last quarter lets the others spill large batches. */
static int keep_to_budget(struct reading *reading, struct part *part, bool complete,
                          struct error *err)
{
    const size_t count = part->contexts.count;
    const size_t quarter = reading->env->options->memory / 4 / SPMI_CONTEXT_COST;
    reading->held += count - part->counted;
    part->counted = count;
    if (reading->held <= 3 * quarter ||
        (!complete && count < quarter / pool_threads(reading->env->cpus)))
        return 0;
    reading->held -= count;
    part->counted = 0;
    return spmi_spill_add(&reading->spill, &part->contexts, err);
}

static int read_numbers(struct reading *reading, struct lines *lines, struct part *part,
                        struct error *err)
{
    int result;
    while ((result = lines_next(lines, err)) > 0) {
        uint64_t number;
        struct str text = lines->text;
        if ((str_to_u64(text, &number) || str_to_u64(text = str_trim(text), &number)) &&
            number <= UINT32_MAX) {
            if (!ARRAY_PUSH(&part->contexts, (uint32_t)number))
                return FAIL_MEMORY(err);
            part->facts.highest = MAX(part->facts.highest, (uint32_t)number);
            if (++part->facts.count % COUNTING_STEP == 0 &&
                keep_to_budget(reading, part, false, err) < 0)
                return error_code(err);
        } else if (text.size) {
            problems_add(&part->problems, SEVERITY_ERROR, lines->bytes.input->path,
                         AT_LINE(lines->number), "expected a context number, but found '%.*s'",
                         (int)MIN(text.size, QUOTED_BYTES), text.data);
        }
    }
    if (result < 0 && run_blame(lines->bytes.input, err, &part->problems) < 0)
        return error_code(err);
    return keep_to_budget(reading, part, true, err);
}

static int read_part(void *arg, size_t index, struct error *err)
{
    struct reading *reading = arg;
    const struct input *input = reading->worker_list.items[index].files[reading->role];
    if (!input || input->error)
        return 0;
    /* Built apart, since neighbours in these arrays belong to other threads. */
    struct part part = {0};
    struct lines lines;
    lines_open(&lines, &reading->env->files, input);
    const int result = read_numbers(reading, &lines, &part, err);
    lines_close(&lines);
    reading->parts[index] = part;
    reading->list->parts[index] = part.facts;
    return result;
}

/* Deals the numbers out by their top bits, into buckets that can each be sorted in the cache. */
static void deal(struct reading *reading, uint32_t highest)
{
    const struct part *const parts = reading->parts, *const end =
                                                         parts + reading->worker_list.count;
    size_t *ends = reading->ends;
    uint32_t *numbers = reading->joined.items;
    unsigned shift = 0;
    while (highest >> shift >= BUCKETS)
        shift++;
    for (const struct part *part = parts; part < end; part++)
        for (size_t i = 0, count = part->contexts.count; i < count; i++)
            ends[(part->contexts.items[i] >> shift) + 1]++;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (const struct part *part = parts; part < end; part++)
        for (size_t i = 0, count = part->contexts.count; i < count; i++)
            numbers[ends[part->contexts.items[i] >> shift]++] = part->contexts.items[i];
}

static int sort_bucket(void *arg, size_t bucket, struct error *err)
{
    const struct reading *reading = arg;
    const size_t start = bucket ? reading->ends[bucket - 1] : 0;
    struct spmi_contexts numbers = {reading->joined.items + start, reading->ends[bucket] - start};
    return spmi_contexts_sort(&numbers, err);
}

static int join_spilled(struct reading *reading, struct error *err)
{
    for (size_t i = 0; i < reading->worker_list.count; i++)
        if (spmi_spill_add(&reading->spill, &reading->parts[i].contexts, err) < 0)
            return error_code(err);
    return spmi_spill_finish(&reading->spill, &reading->list->contexts, err);
}

static int join_parts(struct reading *reading, struct error *err)
{
    struct spmi_list *list = reading->list;
    size_t total = 0;
    uint32_t highest = 0;
    for (size_t i = 0; i < reading->worker_list.count; i++) {
        total += reading->parts[i].contexts.count;
        highest = MAX(highest, list->parts[i].highest);
        problems_join(&list->problems, &reading->parts[i].problems);
        list->written |= reading->worker_list.items[i].files[reading->role] != NULL;
    }
    if (list->problems.failed)
        return FAIL_MEMORY(err);
    if (reading->spill.sorter)
        return join_spilled(reading, err);
    if (!ARRAY_RESERVE(&reading->joined, total))
        return FAIL_MEMORY(err);
    reading->joined.count = total;
    deal(reading, highest);
    if (pool_for(reading->env->cpus, BUCKETS, sort_bucket, reading, err) < 0)
        return error_code(err);
    spmi_sorted_adopt(&list->contexts, &reading->joined);
    return 0;
}

static int read_parts(struct reading *reading, struct error *err)
{
    const size_t count = reading->worker_list.count;
    reading->parts = array_new(count, sizeof *reading->parts);
    reading->list->parts = array_new(count, sizeof *reading->list->parts);
    int result = reading->parts && reading->list->parts
                     ? pool_for(reading->env->cpus, count, read_part, reading, err)
                     : FAIL_MEMORY(err);
    if (result == 0)
        result = join_parts(reading, err);
    for (size_t i = 0; reading->parts && i < count; i++) {
        free(reading->parts[i].contexts.items);
        problems_release(&reading->parts[i].problems);
    }
    free(reading->parts);
    free(reading->joined.items);
    return result;
}

static int build_list(struct spmi_list *list, const struct scope *scope, enum spmi_role role,
                      size_t *cost, struct error *err)
{
    struct reading reading = {.env = scope->env,
                              .role = role,
                              .spill = {scope->env, PTHREAD_MUTEX_INITIALIZER},
                              .list = list};
    int result = spmi_worker_list_build(&reading.worker_list, scope->run, err);
    if (result == 0)
        result = read_parts(&reading, err);
    if (result == 0)
        env_report(scope->env, &list->problems);
    *cost = scratch_cost(&list->contexts.numbers) +
            reading.worker_list.count * sizeof *list->parts + problems_cost(&list->problems);
    free(reading.worker_list.items);
    spmi_spill_release(&reading.spill);
    return result;
}

static int build_failures(void *value, const void *scope, size_t *cost, struct error *err)
{
    return build_list(value, scope, SPMI_FAIL_LIST, cost, err);
}

static int build_diffs(void *value, const void *scope, size_t *cost, struct error *err)
{
    return build_list(value, scope, SPMI_DIFF_LIST, cost, err);
}

static void release_list(void *value)
{
    struct spmi_list *list = value;
    scratch_release(&list->contexts.numbers);
    free(list->parts);
    problems_release(&list->problems);
}

const struct spmi_list *spmi_list_get(const struct scope *scope, enum spmi_role role,
                                      struct error *err)
{
    static const struct memo_type failures = {sizeof(struct spmi_list), build_failures,
                                              release_list};
    static const struct memo_type diffs = {sizeof(struct spmi_list), build_diffs, release_list};
    return run_memo(scope, role == SPMI_FAIL_LIST ? &failures : &diffs, err);
}
