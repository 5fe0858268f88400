#include "formats/tau/inspect.h"

#include "base/hash.h"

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
    struct map undefined; /* from an id to where it was first seen */
    struct problems problems;
};

struct inspection {
    struct tau_catalog *catalog;
    struct env *env;
    struct findings *findings;
};

struct looker {
    const struct inspection *inspection;
    struct tau_file *file;
    const struct input *input;
    struct findings *findings;
    struct buf bytes;
};

static int look_at(struct looker *looker, uint64_t offset, uint64_t size, struct error *err)
{
    looker->bytes.size = 0;
    char *room = buf_room(&looker->bytes, (size_t)size);
    if (!room)
        return FAIL_MEMORY(err);
    looker->bytes.size = (size_t)size;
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

static int look(struct looker *looker, struct error *err)
{
    const struct tau_catalog *catalog = looker->inspection->catalog;
    struct tau_file *file = looker->file;
    const struct input *input = looker->input;
    const bool small = input->size <= SMALL_FILE;
    if (look_at(looker, 0, small ? input->size : GLANCE, err) < 0)
        return error_code(err);
    file->layout = tau_detect_layout(buf_str(&looker->bytes));
    const size_t size = tau_record_size(file->layout);
    file->records = input->size / size;
    file->head = file->records ? hash_bytes(0, looker->bytes.data, size) : 0;
    if (file->records && !catalog->merged &&
        tau_record_at(looker->bytes.data, file->layout).id != TAU_ID_INIT)
        problems_add(&looker->findings->problems, SEVERITY_ERROR, input->path, AT_BYTE(0),
                     "the first record is no init event; read as records of %zu bytes all the same",
                     size);
    if (note_undefined(looker, 0, err) < 0 ||
        (!small && look_at_end(looker, true, GLANCE, err) < 0))
        return error_code(err);

    file->finished =
        input->size % size == 0 && (catalog->merged ? file->records : ends_properly(looker));
    const bool suspect = !file->finished || !catalog->nodes.items[file->node].whole ||
                         looker->findings->undefined.count;
    if (!small && suspect &&
        (look_at_end(looker, false, CLOSE_LOOK, err) < 0 ||
         (input->size > CLOSE_LOOK && look_at_end(looker, true, CLOSE_LOOK, err) < 0)))
        return error_code(err);
    return 0;
}

static int inspect_one(void *arg, size_t i, struct error *err)
{
    const struct inspection *inspection = arg;
    struct tau_file *file = &inspection->catalog->files.items[i];
    const struct input *input = &inspection->catalog->run->inputs[file->input].file;
    struct looker looker = {inspection, file, input, &inspection->findings[i]};
    struct problems *problems = &looker.findings->problems;
    const int result = look(&looker, err);
    buf_release(&looker.bytes);
    if (result < 0) {
        file->records = 0;
        return run_blame(input, err, problems);
    }
    file->readable = true;
    const uint64_t length = file->records * tau_record_size(file->layout);
    if (input->size == 0)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, NOWHERE, "is empty");
    else if (length < input->size)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(length),
                     "ends in a partial record of %u bytes, which is left out",
                     (unsigned)(input->size - length));
    else if (!file->finished)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(length),
                     "ends without TAU's closing records: the job is still running, or was killed");
    return 0;
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

/* Names the undefined ids that one file uses, and reports them. */
static int patch(struct tau_catalog *catalog, const struct tau_file *file,
                 const struct findings *findings, const char *edf_name, struct error *err)
{
    struct tau_node *node = &catalog->nodes.items[file->node];
    int32_t *missing = array_new(findings->undefined.count, sizeof *missing);
    if (!missing)
        return FAIL_MEMORY(err);
    size_t count = 0;
    uint64_t first = UINT64_MAX;
    int32_t first_id = 0;
    for (size_t i = 0; i < findings->undefined.capacity; i++) {
        const struct map_slot *slot = &findings->undefined.slots[i];
        if (slot->used && (int32_t)slot->key >= 0)
            missing[count++] = (int32_t)slot->key;
        if (slot->used && slot->value - 1 < first) {
            first = slot->value - 1;
            first_id = (int32_t)slot->key;
        }
    }
    array_sort(missing, count, sizeof *missing, compare_ids);
    const int result = tau_dictionary_patch(&catalog->dictionary, &node->ids, missing, count,
                                            edf_name, catalog->merged, err);
    /* TAU rewrites an edf for a new timer, but for a new user event only at the end. */
    if (node->edf != TAU_NO_INPUT)
        problems_add(&catalog->problems,
                     file->finished && !node->cut_short ? SEVERITY_ERROR : SEVERITY_UNFINISHED,
                     catalog->run->inputs[file->input].file.path, AT_BYTE(first),
                     "uses event id %d%s, which %s does not define; shown as <unknown event ...>",
                     first_id, findings->undefined.count > 1 ? " and others" : "", edf_name);
    free(missing);
    return result;
}

static int conclude(struct tau_catalog *catalog, const struct findings *findings, struct error *err)
{
    bool patched = false;
    uint32_t reported_node = UINT32_MAX;
    for (size_t i = 0; i < catalog->files.count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        char edf_name[32] = "tau.edf", edf_path[PATH_MAX];
        if (!catalog->merged)
            snprintf(edf_name, sizeof edf_name, "events.%u.edf", file->worker.rank);
        problems_join(&catalog->problems, &findings[i].problems);
        if (file->records && catalog->nodes.items[file->node].edf == TAU_NO_INPUT &&
            reported_node != file->node && path_join(edf_path, catalog->run->directory, edf_name)) {
            problems_add(&catalog->problems, file->finished ? SEVERITY_ERROR : SEVERITY_UNFINISHED,
                         edf_path, NOWHERE,
                         "is missing, so events are shown as <unknown event ...>");
            reported_node = file->node;
        }
        if (findings[i].undefined.count && patch(catalog, file, &findings[i], edf_name, err) < 0)
            return error_code(err);
        patched = patched || findings[i].undefined.count;
    }
    return tau_dictionary_finish(&catalog->dictionary, patched, err);
}

int tau_inspect_files(struct tau_catalog *catalog, struct env *env, struct error *err)
{
    const size_t count = catalog->files.count;
    struct inspection inspection = {catalog, env, array_new(count, sizeof(struct findings))};
    if (!inspection.findings)
        return FAIL_MEMORY(err);
    int result = pool_for(env->waiters, count, inspect_one, &inspection, err);
    if (result == 0)
        result = conclude(catalog, inspection.findings, err);
    for (size_t i = 0; i < count; i++) {
        map_release(&inspection.findings[i].undefined);
        problems_release(&inspection.findings[i].problems);
    }
    free(inspection.findings);
    return result;
}
