/* All numbers are varints, which keeps a packed profile near the size of the file that it is from.
 */
#include "model/profile/worker_pack.h"

#include "base/varint.h"

#include <assert.h>

static void put_number(struct buf *out, uint64_t number)
{
    char *room = buf_room(out, LONGEST_VARINT);
    if (room)
        out->size += (size_t)((char *)put_varint(room, number) - room);
}

static uint64_t take_number(struct unpacker *in)
{
    uint64_t number = 0;
    for (size_t i = 0; !in->failed && i < MIN(in->rest.size, LONGEST_VARINT); i++) {
        const uint8_t byte = (uint8_t)in->rest.data[i];
        number |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            in->rest = (struct str){in->rest.data + i + 1, in->rest.size - i - 1};
            return number;
        }
    }
    in->failed = true;
    return 0;
}

/* Fails `in` unless it is below `count`. */
static uint32_t take_id(struct unpacker *in, size_t count)
{
    const uint64_t id = take_number(in);
    in->failed |= id >= count;
    return in->failed ? 0 : (uint32_t)id;
}

/* With its bytes reversed, since the low ones of a round number are zero. */
static void put_real(struct buf *out, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    put_number(out, __builtin_bswap64(bits));
}

static double take_real(struct unpacker *in)
{
    const uint64_t bits = __builtin_bswap64(take_number(in));
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static void pack_functions(const struct function_table *functions, struct buf *out)
{
    struct strtab paths = {0};
    struct buf rows = {0};
    for (size_t i = 0; i < functions->specs.count; i++) {
        const struct function_spec *spec = &functions->specs.items[i];
        const uint32_t module = strtab_add(&paths, spec->module);
        const uint32_t file = strtab_add(&paths, spec->file);
        const uint64_t numbers[] = {module,          file,
                                    spec->line,      spec->suffix_size,
                                    spec->call.kind, spec->call.paradigm,
                                    spec->overlaps};
        rows.failed |= module == STRTAB_NONE || file == STRTAB_NONE;
        pack_bytes(&rows, spec->name.data, spec->name.size);
        for (size_t j = 0; j < COUNT_OF(numbers); j++)
            put_number(&rows, numbers[j]);
    }
    strtab_pack(&paths, out);
    put_number(out, functions->specs.count);
    buf_str_add(out, buf_str(&rows));
    out->failed |= rows.failed;
    buf_release(&rows);
    strtab_release(&paths);
}

static struct str take_text(struct unpacker *in, const struct strtab *texts)
{
    const uint32_t id = take_id(in, strtab_count(texts));
    return in->failed ? STR("") : strtab_get(texts, id);
}

static void unpack_functions(struct function_table *functions, struct unpacker *in)
{
    struct strtab paths = {0};
    strtab_unpack(&paths, in);
    for (uint64_t i = 0, count = take_number(in); i < count && !in->failed; i++) {
        struct function_spec spec = {.name = unpack_bytes(in)};
        spec.module = take_text(in, &paths);
        spec.file = take_text(in, &paths);
        spec.line = (uint32_t)take_number(in);
        spec.suffix_size = take_id(in, spec.name.size + 1);
        spec.call.kind = (enum call_kind)take_id(in, CALL_KIND_COUNT);
        spec.call.paradigm = (enum paradigm)take_id(in, PARADIGM_COUNT);
        spec.overlaps = take_number(in);
        in->failed = in->failed || function_table_add(functions, &spec) != i;
    }
    strtab_release(&paths);
}

static void pack_metrics(const struct worker_profile *profile, struct buf *out)
{
    strtab_pack(&profile->metrics, out);
    for (size_t i = 0; i < profile->units.count; i++) {
        put_number(out, profile->units.items[i]);
        put_real(out, profile->costs[i].total);
        put_real(out, profile->costs[i].waiting);
    }
}

static void unpack_metrics(struct worker_profile *profile, struct unpacker *in)
{
    strtab_unpack(&profile->metrics, in);
    profile->costs = array_new(strtab_count(&profile->metrics), sizeof *profile->costs);
    in->failed |= !profile->costs;
    for (size_t i = 0; profile->costs && i < strtab_count(&profile->metrics) && !in->failed; i++) {
        const uint32_t unit = take_id(in, strtab_count(&profile->texts));
        profile->costs[i].total = take_real(in);
        profile->costs[i].waiting = take_real(in);
        in->failed |= !ARRAY_PUSH(&profile->units, unit);
    }
}

static void pack_nodes(const struct worker_profile *profile, struct buf *out)
{
    put_number(out, profile->nodes.count);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct call_node node = profile->nodes.items[i];
        put_number(out, node.parent == ROOT_NODE ? 0 : i - node.parent);
        put_number(out, node.function);
    }
}

static void unpack_nodes(struct worker_profile *profile, struct unpacker *in)
{
    for (uint32_t i = 0, count = take_id(in, UINT32_MAX); i < count && !in->failed; i++) {
        const uint32_t back = take_id(in, (size_t)i + 1);
        const struct call_node node = {back ? i - back : ROOT_NODE,
                                       take_id(in, profile->functions.specs.count)};
        in->failed |= !ARRAY_PUSH(&profile->nodes, node);
    }
}

static void pack_figures(const struct worker_figure *figures, size_t count, struct buf *out)
{
    put_number(out, count);
    for (size_t i = 0; i < count; i++) {
        put_number(out, figures[i].subject);
        put_number(out, figures[i].metric);
        put_real(out, figures[i].calls);
        put_real(out, figures[i].exclusive);
        put_real(out, figures[i].inclusive);
    }
}

static void unpack_figures(struct worker_profile *profile, bool stated, struct unpacker *in)
{
    const size_t subjects = stated ? profile->functions.specs.count : profile->nodes.count;
    for (uint64_t left = take_number(in); left && !in->failed; left--) {
        struct worker_figure figure = {.subject = take_id(in, subjects)};
        figure.metric = take_id(in, profile->units.count);
        figure.calls = take_real(in);
        figure.exclusive = take_real(in);
        figure.inclusive = take_real(in);
        in->failed |= !(stated ? ARRAY_PUSH(&profile->statements, figure)
                               : ARRAY_PUSH(&profile->charges, figure));
    }
}

static void pack_lines(const struct worker_profile *profile, struct buf *out)
{
    put_number(out, profile->lines.count);
    for (size_t i = 0; i < profile->lines.count; i++) {
        const struct worker_line *line = &profile->lines.items[i];
        put_number(out, line->file);
        put_number(out, line->line);
        put_number(out, line->metric);
        put_real(out, line->value);
    }
}

static void unpack_lines(struct worker_profile *profile, struct unpacker *in)
{
    for (uint64_t left = take_number(in); left && !in->failed; left--) {
        struct worker_line line = {.file = take_id(in, strtab_count(&profile->texts))};
        line.line = (uint32_t)take_number(in);
        line.metric = take_id(in, profile->units.count);
        line.value = take_real(in);
        in->failed |= !ARRAY_PUSH(&profile->lines, line);
    }
}

static void unpack_counters(struct worker_profile *profile, struct unpacker *in)
{
    strtab_unpack(&profile->counter_names, in);
    for (size_t left = strtab_count(&profile->counter_names); left && !in->failed; left--) {
        struct tally tally;
        unpack(in, &tally, sizeof tally);
        in->failed |= !ARRAY_PUSH(&profile->counters, tally);
    }
}

void worker_profile_pack(const struct worker_profile *profile, struct buf *out)
{
    assert(profile->costs);
    const char *file = profile->file ? profile->file : "";
    buf_add(out, &profile->id, sizeof profile->id);
    put_number(out, profile->absent);
    problems_pack(&profile->problems, out);
    strtab_pack(&profile->texts, out);
    pack_bytes(out, file, strlen(file));
    strtab_pack(&profile->counter_names, out);
    for (size_t i = 0; i < profile->counters.count; i++)
        buf_add(out, &profile->counters.items[i], sizeof(struct tally));
    pack_metrics(profile, out);
    pack_functions(&profile->functions, out);
    pack_nodes(profile, out);
    pack_figures(profile->charges.items, profile->charges.count, out);
    pack_figures(profile->statements.items, profile->statements.count, out);
    pack_lines(profile, out);
}

void worker_profile_unpack(struct worker_profile *profile, struct unpacker *in)
{
    assert(!profile->costs);
    unpack(in, &profile->id, sizeof profile->id);
    profile->absent = take_number(in);
    problems_unpack(&profile->problems, in);
    strtab_unpack(&profile->texts, in);
    const uint32_t file = strtab_add(&profile->texts, unpack_bytes(in));
    in->failed |= file == STRTAB_NONE;
    profile->file = in->failed ? NULL : strtab_get(&profile->texts, file).data;
    unpack_counters(profile, in);
    unpack_metrics(profile, in);
    unpack_functions(&profile->functions, in);
    unpack_nodes(profile, in);
    unpack_figures(profile, false, in);
    unpack_figures(profile, true, in);
    unpack_lines(profile, in);
}
