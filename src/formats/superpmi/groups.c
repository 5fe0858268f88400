#include "formats/superpmi/groups.h"

#include <stdlib.h>

/* Points `text` at a copy that lasts, and returns its id. */
static uint32_t keep(struct strtab *texts, struct str *text)
{
    const uint32_t id = strtab_add(texts, *text);
    if (id != STRTAB_NONE)
        *text = strtab_get(texts, id);
    return id;
}

static int add(struct spmi_groups *groups, struct spmi_assert said, uint32_t worker,
               const struct spmi_record *record, struct error *err)
{
    const uint64_t key[] = {keep(&groups->texts, &said.file),
                            keep(&groups->texts, &said.expression), said.line};
    const uint32_t cause = strtab_add(&groups->keys, (struct str){(const char *)key, sizeof key});
    if (key[0] == STRTAB_NONE || key[1] == STRTAB_NONE || cause == STRTAB_NONE ||
        keep(&groups->texts, &said.method) == STRTAB_NONE ||
        keep(&groups->texts, &said.phase) == STRTAB_NONE)
        return FAIL_MEMORY(err);
    said.context = record->head.context;
    const struct spmi_sighting sighting = {said, worker, cause, record->head.inferred != 0,
                                           groups->sightings.count};
    return ARRAY_PUSH(&groups->sightings, sighting) ? 0 : FAIL_MEMORY(err);
}

int spmi_groups_add_assert(struct spmi_groups *groups, uint32_t worker,
                           const struct spmi_record *record, struct error *err)
{
    struct spmi_assert said;
    return spmi_parse_assert(record->text, &said) ? add(groups, said, worker, record, err) : 0;
}

int spmi_groups_add_miss(struct spmi_groups *groups, uint32_t worker,
                         const struct spmi_record *record, struct error *err)
{
    const struct spmi_assert said = {.file = STR(""),
                                     .expression = spmi_missing_map(record->text),
                                     .method = STR(""),
                                     .phase = STR("")};
    return add(groups, said, worker, record, err);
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

int spmi_groups_finish(struct spmi_groups *groups, struct error *err)
{
    struct spmi_sighting *sightings = groups->sightings.items;
    array_sort(sightings, groups->sightings.count, sizeof *sightings, compare_sightings);
    for (size_t i = 0; i < groups->sightings.count;) {
        struct spmi_cause cause = {&sightings[i], 1, 1};
        for (i++; i < groups->sightings.count && sightings[i].cause == cause.sightings->cause;
             i++) {
            cause.count++;
            cause.methods += !same_method(&sightings[i].said, &sightings[i - 1].said);
        }
        if (!ARRAY_PUSH(&groups->causes, cause))
            return FAIL_MEMORY(err);
    }
    array_sort(groups->causes.items, groups->causes.count, sizeof(struct spmi_cause),
               compare_causes);
    return 0;
}

size_t spmi_groups_cost(const struct spmi_groups *groups)
{
    return groups->causes.capacity * sizeof *groups->causes.items +
           groups->sightings.capacity * sizeof *groups->sightings.items +
           strtab_cost(&groups->texts) + strtab_cost(&groups->keys);
}

void spmi_groups_release(struct spmi_groups *groups)
{
    free(groups->causes.items);
    free(groups->sightings.items);
    strtab_release(&groups->texts);
    strtab_release(&groups->keys);
}
