#include "formats/tau/trace/dictionary.h"

#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    TAG_GROWS = 1,
    TAG_SEND = -7,
    TAG_RECV = -8
};

/* After a merge the fixed ids are gone, so events are known by name, kind and tag. */
static enum tau_meaning meaning_of(const struct edf_line *line)
{
    const struct str name = line->name;
    if (line->kind.size == 0)
        return TAU_UNDEFINED;
    if (str_is(line->group, "TRACER"))
        return str_is(name, "FLUSH") ? TAU_FLUSH : TAU_BOOKKEEPING;
    if (str_is(line->kind, "EntryExit"))
        return TAU_TIMER;
    if (line->tag == TAG_SEND || line->tag == TAG_RECV)
        return line->tag == TAG_SEND ? TAU_SEND : TAU_RECV;
    if (!str_is(line->kind, "TriggerValue") || str_starts(name, "TauTraceClockOffset") ||
        str_starts(name, "ONESIDED_MESSAGE"))
        return TAU_MARK;
    if (line->tag == TAG_GROWS)
        return TAU_READING;
    if (str_is(name, "Message size sent to all nodes") ||
        str_is(name, "Message size received from all nodes"))
        return TAU_MESSAGE_SIZE;
    return str_find(name, " | ") ? TAU_METADATA : TAU_USER_EVENT;
}

/* The global id of a line's name, which keeps the rest of its first line. 0 without memory. */
static uint32_t define(struct tau_dictionary *dictionary, const struct edf_line *line)
{
    const uint32_t index = strtab_add(&dictionary->names, line->name);
    if (index != dictionary->definitions.count)
        return index + 1;
    const struct tau_definition definition = {strtab_add(&dictionary->words, line->group),
                                              strtab_add(&dictionary->words, line->kind), line->tag,
                                              meaning_of(line)};
    const bool added = definition.group != STRTAB_NONE && definition.kind != STRTAB_NONE &&
                       ARRAY_PUSH(&dictionary->definitions, definition);
    return added ? index + 1 : 0;
}

/* Until they are settled, `hash` holds the order of arrival. */
static int compare_pairs(const void *a, const void *b)
{
    const struct tau_pair *left = a, *right = b;
    return left->local != right->local ? COMPARE(left->local, right->local)
                                       : COMPARE(left->hash, right->hash);
}

/* Makes the pairs from `ids->first` to the end of the array those of `ids`. */
static void settle(struct tau_dictionary *dictionary, struct tau_ids *ids)
{
    struct tau_pair *pairs = dictionary->pairs.items + ids->first;
    const size_t count = dictionary->pairs.count - ids->first;
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        pairs[i].hash = (uint32_t)i;
        sorted = sorted && (i == 0 || pairs[i - 1].local <= pairs[i].local);
    }
    if (!sorted)
        array_sort(pairs, count, sizeof *pairs, compare_pairs);
    *ids = (struct tau_ids){.first = ids->first};
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && pairs[i + 1].local == pairs[i].local)
            continue; /* the later line wins */
        struct tau_pair pair = pairs[i];
        const struct str name = tau_name(dictionary, pair.global);
        const uint64_t seed =
            (uint64_t)pair.local << 8 | dictionary->definitions.items[pair.global - 1].meaning;
        pair.hash = hash += (uint32_t)hash_bytes(seed, name.data, name.size);
        pairs[ids->count++] = pair;
        ids->dense += (uint64_t)(pair.local - pairs[0].local) + 1 == ids->count;
        if (pair.local >= TAU_ID_INIT && pair.local < TAU_ID_INIT + TAU_FIXED_IDS)
            ids->fixed[pair.local - TAU_ID_INIT] = pair.global;
    }
    dictionary->pairs.count = ids->first + ids->count;
}

int tau_dictionary_add(struct tau_dictionary *dictionary, const struct edf *edf,
                       struct tau_ids *ids, struct error *err)
{
    if (edf->comment.size) {
        dictionary->comment.size = 0;
        buf_str_add(&dictionary->comment, edf->comment);
    }
    if (!ARRAY_RESERVE(&dictionary->pairs, edf->lines.count))
        return FAIL_MEMORY(err);
    ids->first = dictionary->pairs.count;
    for (size_t i = 0; i < edf->lines.count; i++) {
        const struct tau_pair pair = {edf->lines.items[i].id,
                                      define(dictionary, &edf->lines.items[i])};
        if (!pair.global)
            return FAIL_MEMORY(err);
        dictionary->pairs.items[dictionary->pairs.count++] = pair;
    }
    settle(dictionary, ids);
    return buf_check(&dictionary->comment, err);
}

/* In tau.edf it is a user event, but its records may as well be calls. 0 without memory. */
static uint32_t define_placeholder(struct tau_dictionary *dictionary, struct str name)
{
    const struct edf_line line = {
        .group = STR("TAUEVENT"), .name = name, .kind = STR("TriggerValue")};
    const size_t known = dictionary->definitions.count;
    const uint32_t global = define(dictionary, &line);
    if (global > known)
        dictionary->definitions.items[global - 1].meaning = TAU_UNDEFINED;
    return global;
}

static uint32_t define_missing(struct tau_dictionary *dictionary, int32_t id, const char *edf_name,
                               bool merged)
{
    static const struct {
        const char *group, *name, *kind;
        int32_t tag;
    } fixed[TAU_FIXED_IDS] = {{"TRACER", "EV_INIT", "none"},
                              {"TRACER", "FLUSH", "EntryExit"},
                              {"TRACER", "FLUSH_EXIT", "none"},
                              {"TRACER", "FLUSH_CLOSE", "none"},
                              {"TRACER", "FLUSH_INITM", "none"},
                              {"TRACER", "WALL_CLOCK", "none"},
                              {"TRACER", "CONT_EVENT", "none"},
                              {"TAU_MESSAGE", "MESSAGE_SEND", "par", TAG_SEND},
                              {"TAU_MESSAGE", "MESSAGE_RECV", "par", TAG_RECV}};
    const uint32_t index = (uint32_t)id - TAU_ID_INIT;
    if (!merged && index < TAU_FIXED_IDS) {
        const struct edf_line line = {id, fixed[index].tag, str_of(fixed[index].group),
                                      str_of(fixed[index].name), str_of(fixed[index].kind)};
        return define(dictionary, &line);
    }
    char name[96];
    snprintf(name, sizeof name, "<unknown event %d of %s>", id, edf_name);
    return define_placeholder(dictionary, str_of(name));
}

int tau_dictionary_patch(struct tau_dictionary *dictionary, struct tau_ids *ids,
                         const int32_t *missing, size_t count, const char *edf_name, bool merged,
                         struct error *err)
{
    if (!ARRAY_RESERVE(&dictionary->pairs, ids->count + count))
        return FAIL_MEMORY(err);
    struct tau_pair *pairs = dictionary->pairs.items;
    if (ids->first + ids->count != dictionary->pairs.count) { /* only the last can grow */
        memcpy(pairs + dictionary->pairs.count, pairs + ids->first, ids->count * sizeof *pairs);
        ids->first = dictionary->pairs.count;
        dictionary->pairs.count += ids->count;
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t global = define_missing(dictionary, missing[i], edf_name, merged);
        if (!global)
            return FAIL_MEMORY(err);
        pairs[dictionary->pairs.count++] = (struct tau_pair){missing[i], global};
    }
    settle(dictionary, ids);
    return 0;
}

int tau_dictionary_finish(struct tau_dictionary *dictionary, bool needed, struct error *err)
{
    const struct str name = STR(".TAU <unknown event>");
    dictionary->unknown =
        needed ? define_placeholder(dictionary, name) : strtab_find(&dictionary->names, name) + 1;
    /* One pair more lets tau_global_id look at the first pair of an edf that has none. */
    if ((needed && !dictionary->unknown) || !ARRAY_PUSH(&dictionary->pairs, (struct tau_pair){0}))
        return FAIL_MEMORY(err);
    return 0;
}

/* How many of the edf's ids are at most `local`. */
static size_t count_up_to(const struct tau_pair *pairs, size_t count, int32_t local)
{
    size_t at;
    BISECT(at, count, pairs[at].local <= local);
    return at;
}

uint32_t tau_search_id(const struct tau_dictionary *dictionary, const struct tau_ids *ids,
                       int32_t local)
{
    if (ids->count == 0)
        return 0;
    const struct tau_pair *pairs = dictionary->pairs.items + ids->first;
    const size_t count = count_up_to(pairs, ids->count, local);
    return count && pairs[count - 1].local == local ? pairs[count - 1].global : 0;
}

uint64_t tau_ids_hash(const struct tau_dictionary *dictionary, const struct tau_ids *ids,
                      int32_t largest)
{
    const struct tau_pair *pairs = dictionary->pairs.items + ids->first;
    const size_t ends[] = {count_up_to(pairs, ids->count, largest),
                           count_up_to(pairs, ids->count, TAU_ID_INIT - 1), ids->count};
    uint32_t sums[COUNT_OF(ends)];
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        sums[i] = ends[i] ? pairs[ends[i] - 1].hash : 0;
    return (uint64_t)sums[0] << 32 | (sums[2] - sums[1]);
}

struct named {
    struct str name;
    uint32_t global;
};

/* tau_merge sorts the names with their quotes, which puts "a b" before "a". */
static int compare_quoted(const void *a, const void *b)
{
    const struct str left = ((const struct named *)a)->name,
                     right = ((const struct named *)b)->name;
    const size_t common = MIN(left.size, right.size);
    const int order = memcmp(left.data, right.data, common);
    if (order || left.size == right.size)
        return order;
    if (left.size < right.size)
        return (unsigned char)right.data[common] < '"' ? 1 : -1;
    return (unsigned char)left.data[common] < '"' ? -1 : 1;
}

int tau_dictionary_write(const struct tau_dictionary *dictionary, struct buf *out,
                         struct error *err)
{
    const uint32_t count = strtab_count(&dictionary->names);
    struct named *sorted = array_new(count, sizeof *sorted);
    if (!sorted)
        return FAIL_MEMORY(err);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = (struct named){tau_name(dictionary, i + 1), i + 1};
    array_sort(sorted, count, sizeof *sorted, compare_quoted);

    buf_printf(out, "%u dynamic_trace_events\n", count);
    buf_str_add(out, dictionary->comment.size
                         ? buf_str(&dictionary->comment)
                         : STR("# FunctionId Group Tag \"Name Type\" Parameters"));
    buf_char(out, '\n');
    for (uint32_t i = 0; i < count; i++) {
        const struct tau_definition *definition =
            &dictionary->definitions.items[sorted[i].global - 1];
        buf_printf(out, "%u %s %d \"", sorted[i].global,
                   strtab_get(&dictionary->words, definition->group).data, definition->tag);
        buf_str_add(out, sorted[i].name);
        buf_printf(out, "\" %s\n", strtab_get(&dictionary->words, definition->kind).data);
    }
    free(sorted);
    return 0;
}

size_t tau_dictionary_cost(const struct tau_dictionary *dictionary)
{
    return strtab_cost(&dictionary->names) + strtab_cost(&dictionary->words) +
           dictionary->definitions.capacity * sizeof(struct tau_definition) +
           dictionary->pairs.capacity * sizeof(struct tau_pair);
}

void tau_dictionary_pack(const struct tau_dictionary *dictionary, struct buf *out)
{
    strtab_pack(&dictionary->names, out);
    strtab_pack(&dictionary->words, out);
    pack_bytes(out, dictionary->definitions.items,
               dictionary->definitions.count * sizeof(struct tau_definition));
    pack_bytes(out, dictionary->pairs.items, dictionary->pairs.count * sizeof(struct tau_pair));
    pack_bytes(out, dictionary->comment.data, dictionary->comment.size);
    pack_u64(out, dictionary->unknown);
}

void tau_dictionary_unpack(struct tau_dictionary *dictionary, struct unpacker *in)
{
    strtab_unpack(&dictionary->names, in);
    strtab_unpack(&dictionary->words, in);
    dictionary->definitions.items =
        unpack_array(in, sizeof(struct tau_definition), &dictionary->definitions.count);
    dictionary->definitions.capacity = dictionary->definitions.count;
    dictionary->pairs.items = unpack_array(in, sizeof(struct tau_pair), &dictionary->pairs.count);
    dictionary->pairs.capacity = dictionary->pairs.count;
    buf_str_add(&dictionary->comment, unpack_bytes(in));
    dictionary->unknown = (uint32_t)unpack_u64(in);

    const uint32_t names = strtab_count(&dictionary->names),
                   words = strtab_count(&dictionary->words);
    in->failed |= dictionary->comment.failed || dictionary->definitions.count != names ||
                  dictionary->pairs.count == 0 || dictionary->unknown > names;
    for (size_t i = 0; !in->failed && i < names; i++) {
        const struct tau_definition *definition = &dictionary->definitions.items[i];
        in->failed = definition->group >= words || definition->kind >= words ||
                     definition->meaning >= TAU_MEANINGS;
    }
    for (size_t i = 0; !in->failed && i + 1 < dictionary->pairs.count; i++)
        in->failed = dictionary->pairs.items[i].global - 1 >= names;
}

bool tau_ids_are_valid(const struct tau_dictionary *dictionary, const struct tau_ids *ids)
{
    for (size_t i = 0; i < TAU_FIXED_IDS; i++)
        if (ids->fixed[i] > strtab_count(&dictionary->names))
            return false;
    return ids->first < dictionary->pairs.count &&
           ids->count < dictionary->pairs.count - ids->first && ids->dense <= ids->count;
}

void tau_dictionary_release(struct tau_dictionary *dictionary)
{
    strtab_release(&dictionary->names);
    strtab_release(&dictionary->words);
    free(dictionary->definitions.items);
    free(dictionary->pairs.items);
    buf_release(&dictionary->comment);
    *dictionary = (struct tau_dictionary){0};
}
