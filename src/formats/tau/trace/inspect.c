#include "formats/tau/trace/inspect.h"

#include "base/codec.h"
#include "base/hash.h"
#include "base/holes.h"
#include "formats/tau/trace/ends.h"
#include "index/parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* How much of each end is looked at. Each is a multiple of both record sizes. */
enum {
    GLANCE = 96 * 32,
    SMALL_FILE = 96 * 512,   /* is read whole */
    CLOSE_LOOK = 96 * 16384, /* where ids are likely to be undefined: one of TAU's flushes */
    MOST_PLACEHOLDERS = 4096 /* for one file; any further ids share one */
};

struct findings {
    struct map undefined; /* from an id to where it was first seen + 1 */
    struct problems problems;
};

static void release_findings(struct findings *findings)
{
    map_release(&findings->undefined);
    problems_release(&findings->problems);
}

struct inspection {
    struct tau_catalog *catalog;
    struct env *env;
    struct findings *findings;
    ARRAY(size_t) compressed; /* indexes of files */
};

struct looker {
    const struct inspection *inspection;
    struct tau_file *file;
    const struct input *input;
    struct findings *findings;
    struct buf bytes;
    uint64_t size;        /* of the file, once it is decoded */
    struct tau_ends ends; /* of a compressed one */
    struct hole hole;     /* the first one */
};

static int look_at(struct looker *looker, uint64_t offset, uint64_t size, struct error *err)
{
    looker->bytes.size = 0;
    char *room = buf_room(&looker->bytes, (size_t)size);
    if (!room)
        return FAIL_MEMORY(err);
    looker->bytes.size = (size_t)size;
    if (looker->file->compressed) {
        memcpy(room, tau_ends_at(&looker->ends, offset, (size_t)size), (size_t)size);
        return 0;
    }
    return input_read(&looker->inspection->env->files, looker->input, room, (size_t)size, offset,
                      err);
}

static int note_undefined(struct looker *looker, uint64_t offset, struct error *err)
{
    const struct tau_catalog *catalog = looker->inspection->catalog;
    const struct tau_ids *ids = &catalog->nodes.items[looker->file->node].ids;
    struct map *undefined = &looker->findings->undefined;
    const size_t size = tau_record_size(looker->file->layout);
    for (size_t at = 0; at + size <= looker->bytes.size; at += size) {
        const int32_t id = tau_record_at(looker->bytes.data + at, looker->file->layout).id;
        const bool defined =
            ids->count && tau_global_id(&catalog->dictionary, ids,
                                        catalog->dictionary.pairs.items + ids->first, id);
        if (defined || undefined->count >= MOST_PLACEHOLDERS)
            continue;
        uint64_t *first = map_put(undefined, (uint32_t)id);
        if (!first)
            return FAIL_MEMORY(err);
        *first = *first ? MIN(*first, offset + at + 1) : offset + at + 1;
    }
    return 0;
}

/* Looks at up to `size` bytes of whole records at one end of the file. */
static int look_at_end(struct looker *looker, bool tail, uint64_t size, struct error *err)
{
    const uint64_t length = looker->file->records * tau_record_size(looker->file->layout);
    size = MIN(size, length);
    const uint64_t offset = tail ? length - size : 0;
    return look_at(looker, offset, size, err) < 0 ? error_code(err)
                                                  : note_undefined(looker, offset, err);
}

static bool ends_properly(const struct looker *looker)
{
    const unsigned layout = looker->file->layout;
    const size_t size = tau_record_size(layout), count = looker->bytes.size / size;
    return count >= 2 &&
           tau_record_at(looker->bytes.data + (count - 2) * size, layout).id ==
               TAU_ID_FLUSH_CLOSE &&
           tau_record_at(looker->bytes.data + (count - 1) * size, layout).id == TAU_ID_WALL_CLOCK;
}

/* The records end at a hole, before the zeros that fill the block in front of it. */
static int count_records(struct looker *looker, struct error *err)
{
    struct files *files = &looker->inspection->env->files;
    const size_t size = tau_record_size(looker->file->layout);
    if (looker->file->compressed) {
        looker->hole = (struct hole){looker->size, looker->size};
        looker->file->records = looker->size / size;
        return 0;
    }
    if (hole_find(files, looker->input, 0, &looker->hole, err) < 0)
        return error_code(err);
    struct hole zeros = looker->hole;
    if (hole_widen(files, looker->input, 0, &zeros, err) < 0)
        return error_code(err);
    looker->file->records = MIN(howmany(zeros.start, size), looker->hole.start / size);
    looker->bytes.size = (size_t)MIN(looker->bytes.size, looker->file->records * size);
    return 0;
}

static int find_codec(struct looker *looker, struct error *err)
{
    if (look_at(looker, 0, MIN(looker->input->size, CODEC_MAGIC_SIZE), err) < 0)
        return error_code(err);
    looker->file->compressed = codec_of(buf_str(&looker->bytes)) != NULL;
    return 0;
}

static int measure(struct looker *looker, struct error *err)
{
    looker->size = looker->input->size;
    if (!looker->file->compressed)
        return 0;
    /* The last record may be partial. */
    const int result = tau_ends_read(&looker->ends, &looker->inspection->env->files, looker->input,
                                     CLOSE_LOOK + GLANCE, err);
    looker->size = looker->ends.size;
    return result;
}

static int look(struct looker *looker, struct error *err)
{
    const struct tau_catalog *catalog = looker->inspection->catalog;
    struct tau_file *file = looker->file;
    const struct input *input = looker->input;
    if (measure(looker, err) < 0)
        return error_code(err);
    const bool small = looker->size <= SMALL_FILE;
    if (look_at(looker, 0, small ? looker->size : GLANCE, err) < 0)
        return error_code(err);
    file->layout = tau_detect_layout(buf_str(&looker->bytes));
    const size_t size = tau_record_size(file->layout);
    if (count_records(looker, err) < 0)
        return error_code(err);
    file->head = file->records ? hash_bytes(0, looker->bytes.data, size) : 0;
    if (file->records && !catalog->merged &&
        tau_record_at(looker->bytes.data, file->layout).id != TAU_ID_INIT)
        problems_add(&looker->findings->problems, SEVERITY_ERROR, input->path, AT_BYTE(0),
                     "the first record is no init event; read as records of %zu bytes all the same",
                     size);
    if (note_undefined(looker, 0, err) < 0 ||
        (!small && look_at_end(looker, true, GLANCE, err) < 0))
        return error_code(err);

    file->finished = file->records * size == looker->size &&
                     (catalog->merged ? file->records : ends_properly(looker));
    const bool suspect = !file->finished || !catalog->nodes.items[file->node].whole ||
                         looker->findings->undefined.count;
    if (!small && suspect &&
        (look_at_end(looker, false, CLOSE_LOOK, err) < 0 ||
         (looker->size > CLOSE_LOOK && look_at_end(looker, true, CLOSE_LOOK, err) < 0)))
        return error_code(err);
    return 0;
}

/* A file that turns out to be compressed is only marked so, and inspected by a second call. */
static int inspect_one(void *arg, size_t i, struct error *err)
{
    const struct inspection *inspection = arg;
    struct tau_file *file = &inspection->catalog->files.items[i];
    const struct input *input = &inspection->catalog->run->inputs[file->input].file;
    struct looker looker = {inspection, file, input, &inspection->findings[i]};
    struct problems *problems = &looker.findings->problems;
    const bool second = file->compressed;
    int result = second ? 0 : find_codec(&looker, err);
    const bool postponed = file->compressed && !second;
    if (result == 0 && !postponed)
        result = look(&looker, err);
    buf_release(&looker.bytes);
    tau_ends_release(&looker.ends);
    if (result < 0) {
        file->records = 0;
        return run_blame(input, err, problems);
    }
    if (postponed)
        return 0;
    file->readable = true;
    const uint64_t length = file->records * tau_record_size(file->layout);
    if (looker.ends.flaw.code)
        return run_blame_at(input, AT_BYTE(length), &looker.ends.flaw, problems);
    if (looker.size == 0)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, NOWHERE, "is empty");
    else if (looker.hole.start < looker.size)
        problems_add(problems, SEVERITY_ERROR, input->path, AT_BYTE(length),
                     "has a hole that was never written, up to byte %" PRIu64
                     "; reading ends there",
                     looker.hole.end);
    else if (length < looker.size)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(length),
                     "ends in a partial record of %u bytes, which is left out",
                     (unsigned)(looker.size - length));
    else if (!file->finished)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(length),
                     "ends without TAU's closing records: the job is still running, or was killed");
    return 0;
}

static struct part_source source_of(void *arg, size_t index)
{
    const struct inspection *inspection = arg;
    const struct tau_catalog *catalog = inspection->catalog;
    const struct tau_file *file = &catalog->files.items[inspection->compressed.items[index]];
    const uint32_t edf = catalog->nodes.items[file->node].edf;
    struct part_source source = part_of_input(&catalog->run->inputs[file->input].file);
    if (edf != TAU_NO_INPUT)
        source.version = input_hash(source.version, &catalog->run->inputs[edf].file);
    return source;
}

static int write_findings(void *arg, struct part_draft *draft, struct error *err)
{
    const struct inspection *inspection = arg;
    const size_t i = inspection->compressed.items[draft->index];
    struct findings *findings = &inspection->findings[i];
    const int result = inspect_one(arg, i, err);
    buf_add(&draft->metadata, &inspection->catalog->files.items[i], sizeof(struct tau_file));
    problems_pack(&findings->problems, &draft->metadata);
    for (size_t j = 0; j < findings->undefined.capacity; j++) {
        const struct map_slot *slot = &findings->undefined.slots[j];
        if (slot->used)
            buf_add(&draft->metadata, (const uint64_t[]){slot->key, slot->value},
                    sizeof(uint64_t[2]));
    }
    release_findings(findings);
    return result;
}

static void read_findings(void *arg, size_t index, struct part *part)
{
    const struct inspection *inspection = arg;
    const size_t i = inspection->compressed.items[index];
    struct tau_file *file = &inspection->catalog->files.items[i], kept;
    struct unpacker *in = &part->metadata;
    unpack(in, &kept, sizeof kept);
    in->failed |= kept.layout >= TAU_LAYOUTS;
    kept.input = file->input; /* these two change when other files come or go */
    kept.node = file->node;
    *file = kept;
    problems_unpack(&inspection->findings[i].problems, in);
    while (in->rest.size && !in->failed) {
        uint64_t *first = map_put(&inspection->findings[i].undefined, unpack_u64(in));
        in->failed |= !first;
        if (first)
            *first = unpack_u64(in);
    }
}

/* Each takes a whole pass, so what it finds is kept apart, and processes can share the work. */
static int inspect_compressed(struct inspection *inspection, struct error *err)
{
    const struct tau_catalog *catalog = inspection->catalog;
    for (size_t i = 0; i < catalog->files.count; i++)
        if (catalog->files.items[i].compressed && !ARRAY_PUSH(&inspection->compressed, i))
            return FAIL_MEMORY(err);
    const struct parts_recipe recipe = {.slot = run_slot(catalog->run, "tau ends"),
                                        .count = inspection->compressed.count,
                                        .arg = inspection,
                                        .source = source_of,
                                        .write = write_findings,
                                        .read = read_findings};
    return recipe.count ? parts_get_metadata(inspection->env, &recipe, err) : 0;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

/* The name of the edf that a node has, or ought to have. */
struct edf_name {
    char text[32];
};

static struct edf_name edf_name_of(const struct tau_catalog *catalog, const struct tau_node *node)
{
    struct edf_name name = {"tau.edf"};
    if (!catalog->merged)
        snprintf(name.text, sizeof name.text, "events.%u.edf", node->rank);
    return name;
}

static void report_missing_edf(struct tau_catalog *catalog, const struct tau_file *file)
{
    const struct edf_name name = edf_name_of(catalog, &catalog->nodes.items[file->node]);
    char path[PATH_MAX];
    problems_add(&catalog->problems, file->finished ? SEVERITY_ERROR : SEVERITY_UNFINISHED,
                 path_join(path, catalog->run->directory, name.text) ? path : name.text, NOWHERE,
                 "is missing, so events are shown as <unknown event ...>");
}

static void report_undefined(struct tau_catalog *catalog, const struct tau_file *file,
                             const struct map *undefined)
{
    struct map_slot first = {.value = UINT64_MAX};
    for (size_t i = 0; i < undefined->capacity; i++)
        if (undefined->slots[i].used && undefined->slots[i].value < first.value)
            first = undefined->slots[i];
    /* TAU rewrites an edf for a new timer, but for a new user event only at the end. */
    const struct tau_node *node = &catalog->nodes.items[file->node];
    problems_add(&catalog->problems,
                 file->finished && !node->cut_short ? SEVERITY_ERROR : SEVERITY_UNFINISHED,
                 catalog->run->inputs[file->input].file.path, AT_BYTE(first.value - 1),
                 "uses event id %d%s, which %s does not define; shown as <unknown event ...>",
                 (int32_t)first.key, undefined->count > 1 ? " and others" : "",
                 edf_name_of(catalog, node).text);
}

static void report(struct tau_catalog *catalog, const struct findings *findings)
{
    uint32_t reported_node = UINT32_MAX;
    for (size_t i = 0; i < catalog->files.count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        problems_join(&catalog->problems, &findings[i].problems);
        if (catalog->nodes.items[file->node].edf != TAU_NO_INPUT) {
            if (findings[i].undefined.count)
                report_undefined(catalog, file, &findings[i].undefined);
        } else if (file->records && reported_node != file->node) {
            report_missing_edf(catalog, file);
            reported_node = file->node;
        }
    }
}

/* Names the undefined ids in the `count` files of one node. All at once, since that sorts its ids.
 */
static int patch_node(struct tau_catalog *catalog, struct tau_node *node,
                      const struct findings *findings, size_t count, struct error *err)
{
    ARRAY(int32_t) missing = {0};
    bool ok = true;
    for (size_t file = 0; file < count; file++) {
        const struct map *undefined = &findings[file].undefined;
        for (size_t i = 0; ok && i < undefined->capacity; i++)
            if (undefined->slots[i].used && (int32_t)undefined->slots[i].key >= 0)
                ok = ARRAY_PUSH(&missing, (int32_t)undefined->slots[i].key);
    }
    int result = ok ? 0 : FAIL_MEMORY(err);
    if (ok && missing.count) {
        array_sort(missing.items, missing.count, sizeof *missing.items, compare_ids);
        result =
            tau_dictionary_patch(&catalog->dictionary, &node->ids, missing.items, missing.count,
                                 edf_name_of(catalog, node).text, catalog->merged, err);
    }
    free(missing.items);
    return result;
}

static int patch(struct tau_catalog *catalog, const struct findings *findings, struct error *err)
{
    const struct tau_file *files = catalog->files.items;
    bool undefined = false;
    for (size_t first = 0, end = 0; first < catalog->files.count; first = end) {
        for (; end < catalog->files.count && files[end].node == files[first].node; end++)
            undefined = undefined || findings[end].undefined.count;
        if (patch_node(catalog, &catalog->nodes.items[files[first].node], &findings[first],
                       end - first, err) < 0)
            return error_code(err);
    }
    return tau_dictionary_finish(&catalog->dictionary, undefined, err);
}

int tau_inspect_files(struct tau_catalog *catalog, struct env *env, struct error *err)
{
    const size_t count = catalog->files.count;
    struct inspection inspection = {catalog, env, array_new(count, sizeof(struct findings))};
    if (!inspection.findings)
        return FAIL_MEMORY(err);
    int result = pool_for(env->waiters, count, inspect_one, &inspection, err);
    if (result == 0)
        result = inspect_compressed(&inspection, err);
    if (result == 0) {
        report(catalog, inspection.findings);
        result = patch(catalog, inspection.findings, err);
    }
    for (size_t i = 0; i < count; i++)
        release_findings(&inspection.findings[i]);
    free(inspection.compressed.items);
    free(inspection.findings);
    return result;
}
