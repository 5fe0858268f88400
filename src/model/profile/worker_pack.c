#include "model/profile/worker_pack.h"

#include <assert.h>

/* For an ARRAY whose items have no padding. */
#define PACK_ARRAY(out, array) pack_bytes(out, (array).items, (array).count * sizeof *(array).items)
#define UNPACK_ARRAY(in, array)                                                                    \
    unpack_items(in, &(array).items, &(array).count, &(array).capacity, sizeof *(array).items)

static void unpack_items(struct unpacker *in, void *items_pointer, size_t *count, size_t *capacity,
                         size_t item_size)
{
    const struct str bytes = unpack_bytes(in);
    const size_t wanted = bytes.size / item_size;
    in->failed |= wanted > *capacity && !array_grow(items_pointer, capacity, 0, wanted, item_size);
    if (in->failed || !wanted)
        return;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    memcpy(items, bytes.data, wanted * item_size);
    *count = wanted;
}

/* What a function has besides its texts. It has no padding. */
struct packed_function {
    uint32_t line, suffix_size;
    uint16_t kind;
    uint8_t paradigm, overlaps;
};

static void pack_functions(const struct function_table *functions, struct buf *out)
{
    pack_u64(out, functions->specs.count);
    for (size_t i = 0; i < functions->specs.count; i++) {
        const struct function_spec *spec = &functions->specs.items[i];
        const struct packed_function packed = {spec->line, (uint32_t)spec->suffix_size,
                                               spec->call.kind, spec->call.paradigm,
                                               spec->overlaps};
        buf_add(out, &packed, sizeof packed);
        pack_bytes(out, spec->name.data, spec->name.size);
        pack_bytes(out, spec->module.data, spec->module.size);
        pack_bytes(out, spec->file.data, spec->file.size);
    }
}

static void unpack_functions(struct function_table *functions, struct unpacker *in)
{
    const size_t count = unpack_count(in, sizeof(struct packed_function));
    for (size_t i = 0; i < count && !in->failed; i++) {
        struct packed_function packed;
        unpack(in, &packed, sizeof packed);
        struct function_spec spec = {.name = unpack_bytes(in), .line = packed.line};
        spec.module = unpack_bytes(in);
        spec.file = unpack_bytes(in);
        spec.call = (struct call_type){(enum call_kind)packed.kind, (enum paradigm)packed.paradigm};
        spec.overlaps = packed.overlaps;
        spec.suffix_size = packed.suffix_size;
        in->failed = in->failed || packed.kind >= CALL_KIND_COUNT ||
                     packed.paradigm >= PARADIGM_COUNT || spec.suffix_size > spec.name.size ||
                     function_table_add(functions, &spec) != i;
    }
}

static void pack_lines(const struct worker_profile *profile, struct buf *out)
{
    pack_u64(out, profile->lines.count);
    for (size_t i = 0; i < profile->lines.count; i++) {
        const struct worker_line *line = &profile->lines.items[i];
        buf_add(out, (const uint32_t[]){line->file, line->line, line->metric}, sizeof(uint32_t[3]));
        buf_add(out, &line->value, sizeof line->value);
    }
}

static void unpack_lines(struct worker_profile *profile, struct unpacker *in)
{
    uint32_t ids[3];
    double value;
    for (size_t left = unpack_count(in, sizeof ids + sizeof value); left && !in->failed; left--) {
        unpack(in, ids, sizeof ids);
        unpack(in, &value, sizeof value);
        in->failed |=
            ids[0] >= strtab_count(&profile->texts) || ids[2] >= profile->units.count ||
            !ARRAY_PUSH(&profile->lines, (struct worker_line){ids[0], ids[1], ids[2], value});
    }
}

void worker_profile_pack(const struct worker_profile *profile, struct buf *out)
{
    assert(profile->costs);
    const char *file = profile->file ? profile->file : "";
    buf_add(out, &profile->id, sizeof profile->id);
    buf_add(out, &profile->absent, sizeof profile->absent);
    problems_pack(&profile->problems, out);
    pack_functions(&profile->functions, out);
    strtab_pack(&profile->metrics, out);
    strtab_pack(&profile->texts, out);
    strtab_pack(&profile->counter_names, out);
    pack_bytes(out, file, strlen(file));
    PACK_ARRAY(out, profile->units);
    PACK_ARRAY(out, profile->nodes);
    PACK_ARRAY(out, profile->charges);
    PACK_ARRAY(out, profile->statements);
    PACK_ARRAY(out, profile->counters);
    pack_lines(profile, out);
    buf_add(out, profile->costs, profile->units.count * sizeof *profile->costs);
}

static bool figures_are_valid(const struct worker_figure *figures, size_t count, size_t subjects,
                              size_t metrics)
{
    for (size_t i = 0; i < count; i++)
        if (figures[i].subject >= subjects || figures[i].metric >= metrics)
            return false;
    return true;
}

static bool ids_are_valid(const struct worker_profile *profile)
{
    const size_t metrics = profile->units.count, functions = profile->functions.specs.count;
    for (size_t i = 0; i < metrics; i++)
        if (profile->units.items[i] >= strtab_count(&profile->texts))
            return false;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct call_node node = profile->nodes.items[i];
        if ((node.parent != ROOT_NODE && node.parent >= i) || node.function >= functions)
            return false;
    }
    return metrics == strtab_count(&profile->metrics) &&
           profile->counters.count == strtab_count(&profile->counter_names) &&
           figures_are_valid(profile->charges.items, profile->charges.count, profile->nodes.count,
                             metrics) &&
           figures_are_valid(profile->statements.items, profile->statements.count, functions,
                             metrics);
}

void worker_profile_unpack(struct worker_profile *profile, struct unpacker *in)
{
    assert(!profile->costs);
    unpack(in, &profile->id, sizeof profile->id);
    profile->absent = unpack_bool(in);
    problems_unpack(&profile->problems, in);
    unpack_functions(&profile->functions, in);
    strtab_unpack(&profile->metrics, in);
    strtab_unpack(&profile->texts, in);
    strtab_unpack(&profile->counter_names, in);
    const uint32_t file = strtab_add(&profile->texts, unpack_bytes(in));
    profile->file = file == STRTAB_NONE ? NULL : strtab_get(&profile->texts, file).data;
    UNPACK_ARRAY(in, profile->units);
    UNPACK_ARRAY(in, profile->nodes);
    UNPACK_ARRAY(in, profile->charges);
    UNPACK_ARRAY(in, profile->statements);
    UNPACK_ARRAY(in, profile->counters);
    unpack_lines(profile, in);
    profile->costs = array_new(profile->units.count, sizeof *profile->costs);
    if (profile->costs)
        unpack(in, profile->costs, profile->units.count * sizeof *profile->costs);
    in->failed |= !profile->costs || !profile->file || !ids_are_valid(profile);
}
