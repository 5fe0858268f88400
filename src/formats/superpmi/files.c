#include "formats/superpmi/files.h"

#include "run/file_names.h"

#include <stdio.h>
#include <stdlib.h>

#define STEM "ParallelSuperPMI-"

static const struct {
    const char *kind, *extension;
} patterns[SPMI_ROLES] = {
    [SPMI_STDOUT] = {"stdout-", ".txt"},
    [SPMI_STDERR] = {"stderr-", ".txt"},
    [SPMI_DETAILS] = {"Details-", ".csv"},
    [SPMI_DIFFS_INFO] = {"Diff-", ".mcl"},
    [SPMI_BASE_METRICS] = {"BaseMetricsSummary-", ".csv"},
    [SPMI_DIFF_METRICS] = {"DiffMetricsSummary-", ".csv"},
    [SPMI_FAIL_LIST] = {"", ".mcl"},
    [SPMI_DIFF_LIST] = {"Diff-", ".mcl"},
};

struct name {
    uint32_t tag, worker;
};

/* Numbers are never padded, so no two names mean the same file. */
static bool take_number(struct str *text, uint32_t *number)
{
    uint64_t value;
    const bool padded = text->size > 1 && text->data[0] == '0' && is_digit(text->data[1]);
    if (padded || !str_take_u64(text, &value) || value > UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

static bool parse_name(const char *text, enum spmi_role role, struct name *name)
{
    struct str rest = input_name(text);
    return str_take(&rest, STEM) && str_take(&rest, patterns[role].kind) &&
           take_number(&rest, &name->tag) && str_take(&rest, "-") &&
           take_number(&rest, &name->worker) && name->worker < INT32_MAX &&
           str_is(rest, patterns[role].extension);
}

/* Adds the trait that a Diff file's first word gives away, in whatever encoding. */
static int sniff_diff_file(struct finder *finder, struct found *run, const char *path,
                           struct error *err)
{
    struct buf head = {0};
    const int result = finder_peek_text(finder, path, 256, &head, err);
    size_t size = 0;
    for (size_t i = 0; i < head.size; i++)
        if (head.data[i] > ' ' && head.data[i] <= '~' && head.data[i] != '"')
            head.data[size++] = head.data[i];
    head.size = size;
    if (str_starts(buf_str(&head), "Context,"))
        run->traits |= SPMI_HAS(SPMI_DIFFS_INFO);
    else if (size && is_digit(head.data[0]))
        run->traits |= SPMI_HAS(SPMI_DIFF_LIST);
    buf_release(&head);
    return result < 0 ? result : 0;
}

static int add_file(struct finder *finder, const char *path, enum spmi_role role, uint32_t tag,
                    struct error *err)
{
    char folder[32];
    snprintf(folder, sizeof folder, "superpmi/%u", tag);
    struct found *run = finder_run(finder, folder, err);
    if (!run)
        return error_code(err);
    run->selectors = SELECT_CONTEXT;
    if (role != SPMI_DIFFS_INFO) {
        run->traits |= SPMI_HAS(role);
    } else if (!(run->traits & (SPMI_HAS(SPMI_DIFFS_INFO) | SPMI_HAS(SPMI_DIFF_LIST)))) {
        const int result = sniff_diff_file(finder, run, path, err);
        if (result < 0)
            return result;
    }
    return finder_add(finder, run, path, role, err);
}

int spmi_find(struct finder *finder, struct error *err)
{
    const struct listing *listing = &finder->listing;
    for (size_t i = listing_seek(listing, STEM); i < listing->count; i++) {
        const char *path = listing->items[i].name;
        if (!str_starts(str_of(path), STEM))
            break;
        struct name name;
        enum spmi_role role = SPMI_STDOUT;
        while (role < SPMI_ROLES && !parse_name(path, role, &name))
            role++;
        if (role == SPMI_ROLES || listing->items[i].type == DT_DIR ||
            finder_is_claimed(finder, path) || is_compressed_copy(listing, path))
            continue;
        const int result = add_file(finder, path, role, name.tag, err);
        if (result < 0)
            return result;
    }
    return 0;
}

static int compare_workers(const void *a, const void *b)
{
    return COMPARE(((const struct spmi_worker *)a)->number,
                   ((const struct spmi_worker *)b)->number);
}

static int enrol(struct spmi_worker_list *worker_list, struct map *places, const struct run *run,
                 const struct run_input *input, struct error *err)
{
    /* One Diff file with a header makes tables of all, since a crash leaves a table empty. */
    enum spmi_role role = input->role;
    if (role == SPMI_DIFFS_INFO && !(run->traits & SPMI_HAS(SPMI_DIFFS_INFO)))
        role = SPMI_DIFF_LIST;
    struct name name;
    if (!parse_name(input->name, role, &name))
        return 0;
    uint64_t *place = map_put(places, name.worker);
    if (!place)
        return FAIL_MEMORY(err);
    if (*place == 0)
        *place = ++worker_list->count;
    worker_list->items[*place - 1].number = name.worker;
    worker_list->items[*place - 1].files[role] = &input->file;
    return 0;
}

int spmi_worker_list_build(struct spmi_worker_list *worker_list, const struct run *run,
                           struct error *err)
{
    *worker_list =
        (struct spmi_worker_list){array_new(run->input_count, sizeof *worker_list->items), 0};
    if (!worker_list->items)
        return FAIL_MEMORY(err);
    struct map places = {0};
    int result = 0;
    for (size_t i = 0; i < run->input_count && result == 0; i++)
        result = enrol(worker_list, &places, run, &run->inputs[i], err);
    map_release(&places);
    array_sort(worker_list->items, worker_list->count, sizeof *worker_list->items, compare_workers);
    return result;
}

const char *spmi_worker_path(const struct spmi_worker *worker)
{
    for (size_t role = 0; role < SPMI_ROLES; role++)
        if (worker->files[role])
            return worker->files[role]->path;
    return "";
}

void spmi_path(const struct run *run, enum spmi_role role, uint32_t worker, struct buf *out)
{
    buf_printf(out, "%s%s" STEM "%s%s-%u%s", run->directory, run->directory[0] ? "/" : "",
               patterns[role].kind, path_base(run->folder), worker, patterns[role].extension);
}
