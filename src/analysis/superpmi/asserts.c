#include "analysis/superpmi/asserts.h"

#include <stdlib.h>

/* Points `text` at a copy that lasts, and returns its id. */
static uint32_t keep(struct strtab *texts, struct str *text)
{
    const uint32_t id = strtab_add(texts, *text);
    if (id != STRTAB_NONE)
        *text = strtab_get(texts, id);
    return id;
}

int spmi_asserts_add(struct spmi_asserts *asserts, uint32_t worker,
                     const struct spmi_record *record, struct error *err)
{
    struct spmi_assert parsed;
    if (!spmi_parse_assert(record->text, &parsed))
        return 0;
    const uint64_t key[] = {keep(&asserts->texts, &parsed.file),
                            keep(&asserts->texts, &parsed.expression), parsed.line};
    const uint32_t cause = strtab_add(&asserts->keys, (struct str){(const char *)key, sizeof key});
    if (key[0] == STRTAB_NONE || key[1] == STRTAB_NONE || cause == STRTAB_NONE ||
        keep(&asserts->texts, &parsed.method) == STRTAB_NONE ||
        keep(&asserts->texts, &parsed.phase) == STRTAB_NONE)
        return FAIL_MEMORY(err);
    parsed.context = record->head.context;
    const struct spmi_occurrence occurrence = {parsed, worker, cause, record->head.inferred != 0,
                                               asserts->occurrences.count};
    return ARRAY_PUSH(&asserts->occurrences, occurrence) ? 0 : FAIL_MEMORY(err);
}

static int compare_occurrences(const void *left, const void *right)
{
    const struct spmi_occurrence *a = left, *b = right;
    if (a->cause != b->cause)
        return COMPARE(a->cause, b->cause);
    if (a->parsed.il_size != b->parsed.il_size)
        return COMPARE(a->parsed.il_size, b->parsed.il_size);
    /* Less one, so that an unknown context, which cannot be replayed, comes last. */
    const int order = COMPARE(a->parsed.context - 1, b->parsed.context - 1);
    return order ? order : COMPARE(a->serial, b->serial);
}

static int compare_causes(const void *left, const void *right)
{
    const struct spmi_cause *a = left, *b = right;
    return a->methods != b->methods ? COMPARE(b->methods, a->methods)
                                    : COMPARE(a->occurrences->cause, b->occurrences->cause);
}

static bool same_method(const struct spmi_assert *a, const struct spmi_assert *b)
{
    return a->context == b->context &&
           (a->context != SPMI_NO_CONTEXT || str_equal(a->method, b->method));
}

int spmi_asserts_finish(struct spmi_asserts *asserts, struct error *err)
{
    struct spmi_occurrence *occurrences = asserts->occurrences.items;
    array_sort(occurrences, asserts->occurrences.count, sizeof *occurrences, compare_occurrences);
    for (size_t i = 0; i < asserts->occurrences.count;) {
        struct spmi_cause cause = {&occurrences[i], 1, 1};
        for (i++;
             i < asserts->occurrences.count && occurrences[i].cause == cause.occurrences->cause;
             i++) {
            cause.count++;
            cause.methods += !same_method(&occurrences[i].parsed, &occurrences[i - 1].parsed);
        }
        if (!ARRAY_PUSH(&asserts->causes, cause))
            return FAIL_MEMORY(err);
    }
    array_sort(asserts->causes.items, asserts->causes.count, sizeof(struct spmi_cause),
               compare_causes);
    struct spmi_cause *causes = asserts->causes.items;
    for (size_t i = 1; i < asserts->causes.count; i++)
        causes[i].before = causes[i - 1].before + causes[i - 1].count;
    return 0;
}

const struct spmi_occurrence *spmi_occurrence_at(const struct spmi_asserts *asserts, size_t index)
{
    size_t after;
    BISECT(after, asserts->causes.count, asserts->causes.items[after].before <= index);
    const struct spmi_cause *cause = &asserts->causes.items[after - 1];
    return &cause->occurrences[index - cause->before];
}

size_t spmi_asserts_cost(const struct spmi_asserts *asserts)
{
    return asserts->causes.capacity * sizeof *asserts->causes.items +
           asserts->occurrences.capacity * sizeof *asserts->occurrences.items +
           strtab_cost(&asserts->texts) + strtab_cost(&asserts->keys);
}

void spmi_asserts_release(struct spmi_asserts *asserts)
{
    free(asserts->causes.items);
    free(asserts->occurrences.items);
    strtab_release(&asserts->texts);
    strtab_release(&asserts->keys);
}
