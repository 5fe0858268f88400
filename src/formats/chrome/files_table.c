/* workers.tsv. Listing the run's folder computes it, so it reads only the ends of large files. */
#include "formats/chrome/chrome.h"

#include "formats/chrome/ranks.h"
#include "formats/chrome/reader.h"

#include <stdlib.h>

enum {
    SMALL_FILE = 64 << 10, /* is read whole */
    FIRST_TAIL = 16 << 10,
    LONGEST_END = 4 << 20 /* the most that is read of the keys before or behind the events */
};

struct glance {
    struct file_facts facts;
    size_t index;
    struct file_rank rank;
    bool sure; /* no "distributedInfo" can have been missed */
};

struct glances {
    const struct scope *scope;
    struct glance *items;
};

/* Searches ever longer tails, until one has the rank or reaches back to the events. */
static int glance_at_tail(struct files *files, const struct input *input, struct glance *glance,
                          struct buf *tail, struct error *err)
{
    static const char key[] = "\"distributedInfo\"";
    for (size_t wanted = FIRST_TAIL; wanted <= LONGEST_END && !glance->sure; wanted *= 4) {
        const size_t size = (size_t)MIN(wanted, input->size);
        char *bytes = buf_room(tail, size);
        if (!bytes)
            return FAIL_MEMORY(err);
        if (input_read(files, input, bytes, size, input->size - size, err) < 0)
            return error_code(err);
        const struct str text = {bytes, size};
        const char *found = str_find(text, key);
        if (found) {
            struct json json = {found + sizeof key - 1, bytes + size};
            struct json_value info;
            if (json_take(&json, ':') && json_scan(&json, &info))
                facts_take_rank(&glance->facts, &info);
        }
        glance->sure = found || size == input->size || str_find(text, "\"ph\"");
    }
    return 0;
}

static int glance_at(void *arg, size_t index, struct error *err)
{
    const struct glances *glances = arg;
    struct glance *glance = &glances->items[index];
    struct files *files = &glances->scope->env->files;
    const struct input *input = &glances->scope->run->inputs[index].file;
    const bool small = input->size <= SMALL_FILE;
    struct problems unreported = {0};
    struct reader reader;
    struct written_event event;
    struct buf tail = {0};
    reader_open(&reader, files, input, small ? UINT64_MAX : LONGEST_END, &unreported);
    int result = reader_next(&reader, &event, err);
    while (result > 0 && small && !reader.facts.has_rank)
        result = reader_next(&reader, &event, err);
    *glance = (struct glance){reader.facts, index, .sure = small || reader.facts.has_rank};
    if (result >= 0 && !reader.source.codec)
        result = glance_at_tail(files, input, glance, &tail, err);
    result = result < 0 ? run_blame(input, err, &unreported) : 0;
    buf_release(&tail);
    reader_close(&reader);
    problems_release(&unreported);
    return result;
}

static int compare_glances(const void *a, const void *b)
{
    const struct glance *left = a, *right = b;
    return left->rank.rank != right->rank.rank ? COMPARE(left->rank.rank, right->rank.rank)
                                               : COMPARE(left->index, right->index);
}

static void write_rows(const struct scope *scope, const struct glance *glances, struct table *out)
{
    static const struct column columns[] = {
        {"rank_source"}, {"rank_final", COLUMN_BOOL}, {"world_size", COLUMN_U64}, {0}};
    static const char *const sources[] = {[RANK_ASSIGNED] = "assigned",
                                          [RANK_FROM_NAME] = "name",
                                          [RANK_FROM_INFO] = "distributedInfo"};
    table_worker_columns(out, columns);
    uint32_t twin = 0;
    for (size_t i = 0; i < scope->run->input_count; i++) {
        const struct glance *glance = &glances[i];
        twin = i && glance[-1].rank.rank == glance->rank.rank ? twin + 1 : 0;
        if (!selection_has_rank(scope->selection, glance->rank.rank))
            continue;
        table_worker(out, (struct worker){glance->rank.rank, NO_THREAD, twin},
                     scope->run->inputs[glance->index].file.path);
        table_text(out, sources[glance->rank.source]);
        table_bool(out, glance->sure);
        table_u64_if(out, glance->facts.world_size, glance->facts.world_size);
        table_end_row(out);
    }
}

static int fill_table(struct glances *glances, struct file_rank *ranks, struct table *out,
                      struct error *err)
{
    const struct run *run = glances->scope->run;
    if (pool_for(glances->scope->env->cpus, run->input_count, glance_at, glances, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < run->input_count; i++)
        ranks[i] = rank_of_facts(&glances->items[i].facts);
    if (ranks_complete(run, ranks, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < run->input_count; i++)
        glances->items[i].rank = ranks[i];
    array_sort(glances->items, run->input_count, sizeof *glances->items, compare_glances);
    write_rows(glances->scope, glances->items, out);
    return 0;
}

int chrome_files_table(const struct scope *scope, struct table *out, struct error *err)
{
    struct glances glances = {scope, array_new(scope->run->input_count, sizeof *glances.items)};
    struct file_rank *ranks = array_new(scope->run->input_count, sizeof *ranks);
    const int result =
        glances.items && ranks ? fill_table(&glances, ranks, out, err) : FAIL_MEMORY(err);
    free(ranks);
    free(glances.items);
    return result;
}
