/* A dump's groups and counters. entries.c has its entries. */
#include "formats/flight/dump.h"

#include "base/byte_reader.h"

#include <stdlib.h>

enum {
    /* A real dump needs 3 of each byte, mostly for the texts that its entries share. */
    WORK_PER_BYTE = 32,
    LEAST_WORK = 1 << 20
};

static bool spend(struct dump *dump, size_t work)
{
    dump->budget -= MIN(dump->budget, work);
    return dump->budget;
}

struct items dump_items(struct dump *dump, struct datum datum, enum datum_type type)
{
    const struct items items = data_items(dump->data, datum, type);
    return spend(dump, items.count) ? items : (struct items){0};
}

struct str dump_text(struct dump *dump, struct datum datum)
{
    const struct str text = datum_text(datum);
    return spend(dump, text.size) ? text : STR("");
}

struct datum dump_find(struct dump *dump, struct datum dict, const char *key)
{
    const struct items items = dump_items(dump, dict, DATUM_DICT);
    for (size_t i = 0; i < items.count; i += 2)
        if (str_is(datum_text(items.at[i]), key))
            return items.at[i + 1];
    return (struct datum){0};
}

struct str dump_keep_scratch(struct dump *dump)
{
    const size_t size = dump->scratch.size;
    const char *kept = arena_copy(&dump->texts, buf_str(&dump->scratch));
    dump->failed |= !kept || dump->scratch.failed;
    dump->scratch.size = 0;
    return kept ? (struct str){kept, size} : STR("");
}

uint32_t dump_group(struct dump *dump, struct str name, struct str description)
{
    const uint32_t index = strtab_add(&dump->group_names, name);
    if (index < dump->groups.count)
        return index;
    const struct recorded_group group = {
        name, str_is(description, "undefined") ? STR("") : description,
        .everyone = str_is(description, "default_pg") || str_is(name, "0")};
    const struct dump_group facts = {.pg_id = -1, .completed = -1, .last_sequence = -1};
    if (index != STRTAB_NONE && ARRAY_RESERVE(&dump->groups, 1) &&
        ARRAY_PUSH(&dump->group_facts, facts) && ARRAY_PUSH(&dump->groups, group))
        return index;
    dump->failed = true;
    return STRTAB_NONE;
}

static void add_member(struct dump *dump, uint32_t group, uint64_t rank)
{
    if (rank < MOST_FLIGHT_RANKS)
        dump->failed |= !ARRAY_PUSH(&dump->group_facts.items[group].peers, (uint32_t)rank);
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* `ranks` is a text like "[0, 2]". A tool that has rewritten the dump may have made it a list. */
static void read_members(struct dump *dump, uint32_t group, struct datum ranks)
{
    uint64_t rank;
    for (struct str text = dump_text(dump, ranks); text.size;) {
        if (is_digit(text.data[0]) && str_take_u64(&text, &rank))
            add_member(dump, group, rank);
        else
            text = str_from(text, 1);
    }
    const struct items items = dump_items(dump, ranks, DATUM_LIST);
    for (size_t i = 0; i < items.count; i++)
        add_member(dump, group, (uint64_t)datum_count(items.at[i]));
}

/* Ranges are built in ascending order, in which the ranks nearly always come. */
static void make_ranges(struct dump *dump, const struct dump_group *facts, struct ranges *out)
{
    const uint32_t *ranks = facts->peers.items;
    const size_t count = facts->peers.count;
    size_t rising = 1;
    while (rising < count && ranks[rising - 1] < ranks[rising])
        rising++;
    if (rising < count) {
        buf_add(&dump->scratch, ranks, count * sizeof *ranks);
        if (dump->scratch.failed)
            return;
        array_sort(dump->scratch.data, count, sizeof *ranks, compare_ranks);
        ranks = (const void *)dump->scratch.data;
    }
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && ranks[last + 1] - ranks[last] <= 1)
            last++;
        dump->failed |= !ranges_add(out, ranks[first], ranks[last]);
    }
    dump->scratch.size = 0;
}

/* gloo lists its ranks under the name "", which no entry has. They show the job's size. */
static void read_config(struct dump *dump, struct items config)
{
    for (size_t i = 0; i < config.count && !dump->failed; i += 2) {
        const size_t known = dump->groups.count;
        const struct datum about = config.at[i + 1];
        const uint32_t group = dump_group(dump, dump_text(dump, config.at[i]),
                                          dump_text(dump, dump_find(dump, about, "desc")));
        if (group != known)
            continue;
        read_members(dump, group, dump_find(dump, about, "ranks"));
        make_ranges(dump, &dump->group_facts.items[group], &dump->groups.items[group].ranks);
    }
}

struct numbered {
    int64_t number;
    size_t index;
};

static int compare_numbered(const void *a, const void *b)
{
    const struct numbered *left = a, *right = b;
    return left->number != right->number ? COMPARE(left->number, right->number)
                                         : COMPARE(left->index, right->index);
}

/* A dictionary's keys as numbers, in order; -1 for any other. NULL if memory is out. */
static struct numbered *sort_keys(struct dump *dump, struct items dict)
{
    struct numbered *keys = array_new(dict.count / 2, sizeof *keys);
    dump->failed |= !keys;
    for (size_t i = 0; keys && i < dict.count / 2; i++)
        keys[i] = (struct numbered){datum_count(dict.at[2 * i]), i};
    if (keys)
        array_sort(keys, dict.count / 2, sizeof *keys, compare_numbered);
    return keys;
}

/*
 * pg_status goes by the process's own numbers for its groups, which only entries tie to names. But
 * both are given out in the order of creation. So if there are as many of each, and the entries
 * agree, that order ties the rest, and shows how far the rank is in groups without an entry.
 */
static void tie_groups(struct dump *dump, const struct numbered *names, const struct numbered *ids,
                       size_t count)
{
    struct dump_group *facts = dump->group_facts.items;
    if (dump->groups.count != count)
        return;
    for (size_t i = 0; i < count; i++) {
        const int64_t known = facts[names[i].index].pg_id;
        if (names[i].number < 0 || ids[i].number < 0 || (known >= 0 && known != ids[i].number))
            return;
    }
    for (size_t i = 0; i < count; i++)
        facts[names[i].index].pg_id = ids[i].number;
}

static void read_status(struct dump *dump, struct items config, struct items status)
{
    struct numbered *names = sort_keys(dump, config), *ids = sort_keys(dump, status);
    const size_t count = status.count / 2;
    if (names && ids && config.count == status.count && dump->listed_groups == count)
        tie_groups(dump, names, ids, count);
    for (size_t group = 0; ids && group < dump->groups.count; group++) {
        struct dump_group *facts = &dump->group_facts.items[group];
        size_t at;
        BISECT(at, count, ids[at].number < facts->pg_id);
        if (facts->pg_id < 0 || at == count || ids[at].number != facts->pg_id)
            continue;
        const struct datum counters = status.at[2 * ids[at].index + 1];
        const int64_t enqueued = datum_count(dump_find(dump, counters, "last_enqueued_collective"));
        facts->completed = datum_count(dump_find(dump, counters, "last_completed_collective"));
        if (enqueued > 0 && !dump->blind)
            dump->groups.items[group].count = (uint64_t)enqueued;
    }
    free(names);
    free(ids);
}

/*
 * A dump of only the unfinished entries also keeps the parts of finished batches, which have no
 * state of their own. There a gap follows them, and the group's counter has passed them.
 */
static void retire_leftovers(struct dump *dump)
{
    for (size_t i = 0; i < dump->operations.count; i++) {
        struct recorded_operation *operation = &dump->operations.items[i];
        const struct dump_entry *entry = &dump->entries.items[i];
        const int64_t completed = dump->group_facts.items[operation->group].completed;
        if (!is_collective_kind(operation->kind) && !operation->batched && entry->before_gap &&
            entry->transfer > 0 && entry->transfer <= completed && completed != entry->sequence)
            operation->state = OPERATION_FINISHED;
    }
}

static void clear_groups(struct dump *dump)
{
    for (size_t i = 0; i < dump->groups.count; i++) {
        ranges_release(&dump->groups.items[i].ranks);
        free(dump->group_facts.items[i].peers.items);
    }
    dump->groups.count = dump->group_facts.count = 0;
}

static void begin(struct dump *dump, const struct data *data, size_t size)
{
    clear_groups(dump);
    strtab_clear(&dump->group_names);
    arena_clear(&dump->texts);
    dump->operations.count = dump->entries.count = 0;
    dump->record = (struct rank_record){0};
    dump->data = data;
    dump->budget = LEAST_WORK + WORK_PER_BYTE * size;
    dump->blind = false;
}

static void complete_record(struct dump *dump)
{
    struct rank_record *record = &dump->record;
    record->groups = dump->groups.items;
    record->group_count = dump->groups.count;
    record->operations = dump->operations.items;
    record->operation_count = dump->operations.count;
    if (record->operation_count)
        dump_read_stack(dump, dump->entries.items[record_current(record)].frames);
}

int dump_read(struct dump *dump, const struct data *data, size_t size, struct error *err)
{
    begin(dump, data, size);
    const struct datum entries = dump_find(dump, data->root, "entries");
    if (entries.type != DATUM_LIST &&
        (entries.type || !dump_find(dump, data->root, "version").type))
        return FAIL(err, INPUT_DAMAGED, "it is no flight recorder dump: it has no list of entries");
    const struct items config =
        dump_items(dump, dump_find(dump, data->root, "pg_config"), DATUM_DICT);
    const struct items status =
        dump_items(dump, dump_find(dump, data->root, "pg_status"), DATUM_DICT);
    read_config(dump, config);
    dump->listed_groups = dump->groups.count;
    int result = dump_read_entries(dump, dump_items(dump, entries, DATUM_LIST), err);
    if (result == 0 && !dump->failed) {
        read_status(dump, config, status);
        retire_leftovers(dump);
        complete_record(dump);
    }
    if (dump->failed || dump->scratch.failed)
        return FAIL_MEMORY(err);
    if (!dump->budget)
        return FAIL(err, EFBIG, "its shared parts stand for more than %d times its size",
                    WORK_PER_BYTE);
    return result;
}

size_t dump_cost(const struct dump *dump)
{
    return dump->operations.count * (sizeof *dump->operations.items + sizeof *dump->entries.items) +
           dump->texts.cost;
}

void dump_release(struct dump *dump)
{
    clear_groups(dump);
    strtab_release(&dump->group_names);
    free(dump->groups.items);
    free(dump->group_facts.items);
    free(dump->operations.items);
    free(dump->entries.items);
    buf_release(&dump->scratch);
    arena_release(&dump->texts);
}
