#include "formats/superpmi/asserts.h"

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
    struct spmi_assert said;
    if (!spmi_parse_assert(record->text, &said))
        return 0;
    const uint64_t key[] = {keep(&asserts->texts, &said.file),
                            keep(&asserts->texts, &said.expression), said.line};
    const uint32_t cause = strtab_add(&asserts->keys, (struct str){(const char *)key, sizeof key});
    if (key[0] == STRTAB_NONE || key[1] == STRTAB_NONE || cause == STRTAB_NONE ||
        keep(&asserts->texts, &said.method) == STRTAB_NONE ||
        keep(&asserts->texts, &said.phase) == STRTAB_NONE)
        return FAIL_MEMORY(err);
    said.context = record->head.context;
    const struct spmi_sighting sighting = {said, worker, cause, record->head.inferred != 0,
                                           asserts->sightings.count};
    return ARRAY_PUSH(&asserts->sightings, sighting) ? 0 : FAIL_MEMORY(err);
}

static int compare_sightings(const void *left, const void *right)
{
    const struct spmi_sighting *a = left, *b = right;
    if (a->cause != b->cause)
        return COMPARE(a->cause, b->cause);
    if (a->said.il_size != b->said.il_size)
        return COMPARE(a->said.il_size, b->said.il_size);
    /* Less one, so that an unknown context, which cannot be replayed, comes last. */
    const int order = COMPARE(a->said.context - 1, b->said.context - 1);
    return order ? order : COMPARE(a->serial, b->serial);
}

static int compare_causes(const void *left, const void *right)
{
    const struct spmi_cause *a = left, *b = right;
    return a->methods != b->methods ? COMPARE(b->methods, a->methods)
                                    : COMPARE(a->sightings->cause, b->sightings->cause);
}

static bool same_method(const struct spmi_assert *a, const struct spmi_assert *b)
{
    return a->context == b->context &&
           (a->context != SPMI_NO_CONTEXT || str_equal(a->method, b->method));
}

int spmi_asserts_finish(struct spmi_asserts *asserts, struct error *err)
{
    struct spmi_sighting *sightings = asserts->sightings.items;
    array_sort(sightings, asserts->sightings.count, sizeof *sightings, compare_sightings);
    for (size_t i = 0; i < asserts->sightings.count;) {
        struct spmi_cause cause = {&sightings[i], 1, 1};
        for (i++; i < asserts->sightings.count && sightings[i].cause == cause.sightings->cause;
             i++) {
            cause.count++;
            cause.methods += !same_method(&sightings[i].said, &sightings[i - 1].said);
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

const struct spmi_sighting *spmi_sighting_at(const struct spmi_asserts *asserts, size_t index)
{
    size_t after;
    BISECT(after, asserts->causes.count, asserts->causes.items[after].before <= index);
    const struct spmi_cause *cause = &asserts->causes.items[after - 1];
    return &cause->sightings[index - cause->before];
}

size_t spmi_asserts_cost(const struct spmi_asserts *asserts)
{
    return asserts->causes.capacity * sizeof *asserts->causes.items +
           asserts->sightings.capacity * sizeof *asserts->sightings.items +
           strtab_cost(&asserts->texts) + strtab_cost(&asserts->keys);
}

void spmi_asserts_release(struct spmi_asserts *asserts)
{
    free(asserts->causes.items);
    free(asserts->sightings.items);
    strtab_release(&asserts->texts);
    strtab_release(&asserts->keys);
}
