#include "formats/otf2/definitions.h"

#include "formats/otf2/reader.h"

#include <math.h>
#include <stdlib.h>

#define USUAL_RESOLUTION 1000000000

static bool define(struct map *map, uint64_t id, uint64_t value)
{
    uint64_t *slot = map_put(map, id);
    if (slot)
        *slot = value;
    return slot;
}

static bool define_list(struct definitions *all, struct map *map, const struct record *record,
                        size_t skipped, enum group_kind kind)
{
    const struct id_list list = {all->ids.count, record->count - skipped, kind};
    if (!ARRAY_RESERVE(&all->ids, list.count))
        return false;
    for (size_t i = skipped; i < record->count; i++)
        all->ids.items[all->ids.count++] = (uint32_t)MIN(record->words[i], NO_ID);
    return define(map, record->words[0], all->lists.count) && ARRAY_PUSH(&all->lists, list);
}

static bool define_counter(struct definitions *all, const uint64_t *word)
{
    const double scale = pow((double)word[2], (double)(int64_t)word[3]);
    uint64_t bits;
    memcpy(&bits, &scale, sizeof bits);
    return define(&all->counters, word[0], word[1]) &&
           (word[3] == 0 || !isnormal(scale) || define(&all->scales, word[0], bits));
}

static bool define_world(struct definitions *all, const struct record *record)
{
    all->world.count = 0;
    for (size_t i = 0; i < record->count; i++)
        if (!ARRAY_PUSH(&all->world, record->words[i]))
            return false;
    return true;
}

/* False if memory is out. */
static bool take(struct definitions *all, const struct record *record)
{
    const uint64_t *word = record->words;
    switch (record->kind) {
    case RECORD_CLOCK:
        all->resolution = word[0];
        all->first_tick = word[1];
        all->date = word[2] <= INT64_MAX ? (int64_t)word[2] : 0;
        return true;
    case RECORD_STRING: {
        const uint32_t text = strtab_add(&all->texts, record_text(record));
        return text != STRTAB_NONE && define(&all->strings, word[0], text);
    }
    case RECORD_PROCESS:
        return define(&all->creators, word[0], word[1]);
    case RECORD_LOCATION:
        return ARRAY_PUSH(&all->locations,
                          (struct location){word[0], (uint32_t)word[1], (uint32_t)word[2], true,
                                            word[3], word[4], .kind = (enum worker_kind)word[5]});
    case RECORD_REGION:
        return define(&all->regions, word[0], word[2] << 32 | word[1]);
    case RECORD_CONTEXT:
        return define(&all->contexts, word[0], word[2] << 32 | word[1]);
    case RECORD_WORLD:
        return define_world(all, record);
    case RECORD_OTHER_WORLD:
        return all->world.count || define_world(all, record);
    case RECORD_GROUP:
        return define_list(all, &all->groups, record, 2, (enum group_kind)word[1]);
    case RECORD_COMMUNICATOR:
        return define(&all->communicators, word[0], word[2] << 32 | word[1]);
    case RECORD_COUNTER:
        return define_counter(all, word);
    case RECORD_WINDOW:
        return define(&all->windows, word[0], word[1]);
    case RECORD_NODE:
        return define(&all->nodes, word[0], word[1]);
    case RECORD_COUNTER_SET:
        return define_list(all, &all->counter_sets, record, 1, GROUP_LOCAL_RANKS);
    case RECORD_COUNTER_SET_USE:
        return define(&all->counter_set_uses, word[0], word[1]) &&
               define(&all->scopes, word[0], word[2] << 56 | (word[3] << 8 >> 8));
    default:
        return true;
    }
}

/* `file` is NULL if there is none: the anchor is tried all the same. */
static int read_records(struct definitions *all, const struct scope *scope,
                        const struct input *file, uint64_t count, struct error *err)
{
    const struct input *anchor = &scope->run->inputs[0].file;
    struct reader reader = {0};
    struct record record = {RECORD_DONE};
    bool opened = false;
    int status = otf2_reader_open(&reader, scope, (struct order){.definitions = count}, err);
    while (status == 0 && (status = otf2_reader_next(&reader, &record, err)) == 0 &&
           record.kind != RECORD_DONE && record.kind != RECORD_FAILED) {
        opened = true;
        status = take(all, &record) ? 0 : FAIL_MEMORY(err);
    }
    if (status == 0 && record.kind == RECORD_FAILED)
        problems_add(&all->problems, SEVERITY_ERROR, (opened && file ? file : anchor)->path,
                     NOWHERE, "libotf2 cannot read %s: %s",
                     opened ? "all the definitions" : "the archive", reader.failure);
    if (!opened)
        all->chunk_sizes = (struct chunk_sizes){0};
    otf2_reader_close(&reader);
    if (status == 0)
        status = check_unchanged(scope->env, anchor, err);
    return status < 0 || !file ? status : check_unchanged(scope->env, file, err);
}

static int read_archive(struct definitions *all, const struct scope *scope, struct error *err)
{
    const struct run *run = scope->run;
    const struct input *anchor = &run->inputs[0].file;
    if (!RANKFS_HAVE_OTF2) {
        problems_add(&all->problems, SEVERITY_ERROR, anchor->path, NOWHERE,
                     "cannot be read: this rankfs was built without libotf2");
        return 0;
    }
    if (check_anchor(scope->env, anchor, &all->chunk_sizes, &all->problems, err) < 0)
        return error_code(err);
    if (!all->chunk_sizes.events)
        return 0;
    if (run->input_count < 2 || run->inputs[1].role != OTF2_ROLE_DEFINITIONS) {
        problems_add(&all->problems, SEVERITY_ERROR, anchor->path, NOWHERE,
                     "the .def file of the same name is missing, so names and ranks are unknown");
        return read_records(all, scope, NULL, 0, err);
    }
    const struct run_input *input = &run->inputs[1];
    struct framing framing;
    if (check_framing(scope->env, input, &all->chunk_sizes, &framing, &all->problems, err) < 0 ||
        read_records(all, scope, &input->file, framing.records, err) < 0)
        return error_code(err);
    if (!all->resolution && all->chunk_sizes.events)
        problems_add(&all->problems, SEVERITY_ERROR, input->file.path, NOWHERE,
                     "the clock is not defined; its ticks are taken for nanoseconds");
    return 0;
}

/* Calls `visit` for each map, and adds up what it returns. */
static size_t each_map(struct definitions *all, size_t (*visit)(struct map *))
{
    struct map *const maps[] = {&all->strings,
                                &all->creators,
                                &all->regions,
                                &all->contexts,
                                &all->communicators,
                                &all->counters,
                                &all->counter_set_uses,
                                &all->groups,
                                &all->counter_sets,
                                &all->windows,
                                &all->nodes,
                                &all->scales,
                                &all->scopes};
    size_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        sum += visit(maps[i]);
    return sum;
}

static size_t cost_of_map(struct map *map)
{
    return map->capacity * sizeof *map->slots;
}

static size_t release_map(struct map *map)
{
    map_release(map);
    return 0;
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct definitions *all = value;
    if (read_archive(all, scope, err) < 0 || locations_settle(all, scope->run, err) < 0 ||
        problems_check(&all->problems, err) < 0)
        return error_code(err);
    if (!all->resolution)
        all->resolution = USUAL_RESOLUTION;
    env_report(scope->env, &all->problems);
    *cost = each_map(all, cost_of_map) + strtab_cost(&all->texts) + problems_cost(&all->problems) +
            all->locations.capacity * sizeof(struct location) +
            all->world.capacity * sizeof(uint64_t) + all->ids.capacity * sizeof(uint32_t) +
            all->lists.capacity * sizeof(struct id_list);
    return 0;
}

static void release(void *value)
{
    struct definitions *all = value;
    each_map(all, release_map);
    strtab_release(&all->texts);
    problems_release(&all->problems);
    free(all->locations.items);
    free(all->world.items);
    free(all->ids.items);
    free(all->lists.items);
}

const struct definitions *definitions_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct definitions), build, release};
    return run_memo(scope, &type, err);
}

const char *definitions_string(const struct definitions *definitions, uint64_t id)
{
    const uint64_t text = defined(&definitions->strings, id);
    return text == NO_ID ? NULL : strtab_get(&definitions->texts, (uint32_t)text).data;
}

const struct id_list *definitions_list(const struct definitions *definitions, const struct map *map,
                                       uint64_t id)
{
    const uint64_t index = defined(map, id);
    return index == NO_ID ? NULL : &definitions->lists.items[index];
}
