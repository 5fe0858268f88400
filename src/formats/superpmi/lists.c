#include "formats/superpmi/lists.h"

#include "base/lines.h"
#include "run/memory_limit.h"

#include <stdlib.h>

enum {
    QUOTED_BYTES = 40,
    BUCKETS = 512
};

struct part {
    struct spmi_contexts contexts;
    struct problems problems;
    struct claim claim;
};

struct reading {
    struct env *env;
    enum spmi_role role;
    struct spmi_worker_list worker_list;
    struct memory_limit limit;
    struct part *parts;
    struct spmi_list *list;
    size_t ends[BUCKETS + 1]; /* of the buckets in the list */
};

static int read_numbers(struct lines *lines, struct part *part, uint32_t *highest,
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
            if (claim_raise(&part->claim, part->contexts.count * SPMI_CONTEXT_COST, err) < 0)
                return error_code(err);
            *highest = MAX(*highest, (uint32_t)number);
        } else if (text.size) {
            problems_add(&part->problems, SEVERITY_ERROR, lines->bytes.input->path,
                         AT_LINE(lines->number), "expected a context number, but found '%.*s'",
                         (int)MIN(text.size, QUOTED_BYTES), text.data);
        }
    }
    return result < 0 ? run_blame(lines->bytes.input, err, &part->problems) : 0;
}

static int read_part(void *arg, size_t index, struct error *err)
{
    struct reading *reading = arg;
    const struct input *input = reading->worker_list.items[index].files[reading->role];
    if (!input || input->error)
        return 0;
    /* Built apart, since neighbours in these arrays belong to other threads. */
    struct part part = {.claim = {&reading->limit}};
    uint32_t highest = 0;
    struct lines lines;
    lines_open(&lines, &reading->env->files, input);
    const int result = read_numbers(&lines, &part, &highest, err);
    lines_close(&lines);
    reading->parts[index] = part;
    reading->list->parts[index] = (struct spmi_list_part){part.contexts.count, highest};
    return result;
}

/* Deals the numbers out by their top bits, into buckets that can each be sorted in the cache. */
static void deal(struct reading *reading, uint32_t highest)
{
    const struct part *const parts = reading->parts, *const end =
                                                         parts + reading->worker_list.count;
    size_t *ends = reading->ends;
    uint32_t *numbers = reading->list->contexts.items;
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
    struct spmi_contexts numbers = {reading->list->contexts.items + start,
                                    reading->ends[bucket] - start};
    return spmi_contexts_sort(&numbers, err);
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
    if (list->problems.failed || !ARRAY_RESERVE(&list->contexts, total))
        return FAIL_MEMORY(err);
    list->contexts.count = total;
    deal(reading, highest);
    return pool_for(reading->env->cpus, BUCKETS, sort_bucket, reading, err);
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
    return result;
}

static int build_list(struct spmi_list *list, const struct scope *scope, enum spmi_role role,
                      size_t *cost, struct error *err)
{
    struct reading reading = {
        .env = scope->env, .role = role, .limit = {scope, "lists"}, .list = list};
    int result = spmi_worker_list_build(&reading.worker_list, scope->run, err);
    if (result == 0)
        result = read_parts(&reading, err);
    if (result == 0)
        env_report(scope->env, &list->problems);
    *cost = list->contexts.capacity * sizeof(uint32_t) +
            reading.worker_list.count * sizeof *list->parts + problems_cost(&list->problems);
    free(reading.worker_list.items);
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
    free(list->contexts.items);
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
