#include "formats/hpctoolkit/sources.h"

#include "base/escape.h"
#include "base/lines.h"
#include "base/table.h"

#include <stdlib.h>
#include <unistd.h>

static int is_showable(struct env *env, const struct input *file, struct error *err)
{
    if (file->size > LARGEST_SOURCE)
        return 0;
    const int fd = input_open(&env->files, file, err);
    if (fd < 0)
        return input_is_unreadable(err) ? 0 : fd;
    close(fd);
    return 1;
}

static bool place_file(struct hpc_sources *sources, uint32_t file, struct buf *path)
{
    struct str recorded = str_of(sources->files[file].recorded);
    if (sources->symbols->origins->survey->layout->experiment)
        str_take(&recorded, "./src/"); /* where hpcprof has put its copy */
    path->size = 0;
    path_tidy(recorded, path);
    const uint32_t id = path->failed ? STRTAB_NONE : strtab_add(&sources->paths, buf_str(path));
    if (id == STRTAB_NONE || (id == sources->shown.count && !ARRAY_PUSH(&sources->shown, NO_FILE)))
        return false;
    sources->path_of[file] = id;
    if (sources->files[file].found.path && sources->shown.items[id] == NO_FILE)
        sources->shown.items[id] = file;
    return true;
}

/* A path cannot be shown if a name in it is too long, or if a folder on its way is a file. */
static bool can_be_shown(const struct hpc_sources *sources, struct str path)
{
    for (struct str rest = path; rest.size;) {
        const struct str name = str_take_until(&rest, '/');
        const struct str way = {path.data, (size_t)(name.data - path.data) + name.size};
        const uint32_t other = rest.size ? strtab_find(&sources->paths, way) : STRTAB_NONE;
        if (name.size > NAME_MAX || str_is(way, LOST_SOURCES) ||
            (other != STRTAB_NONE && sources->shown.items[other] != NO_FILE))
            return false;
    }
    return path.size > 0;
}

static int place_files(struct hpc_sources *sources, struct error *err)
{
    struct buf path = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < sources->count; i++)
        ok = place_file(sources, i, &path);
    buf_release(&path);
    for (uint32_t i = 0; ok && i < sources->shown.count; i++)
        if (!can_be_shown(sources, strtab_get(&sources->paths, i)))
            sources->shown.items[i] = NO_FILE;
    return ok ? 0 : FAIL_MEMORY(err);
}

struct sources_request {
    const struct scope *scope;
    const struct hpc_symbols *symbols;
};

static int build_sources(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_sources *sources = value;
    const struct sources_request *request = arg;
    sources->symbols = memo_hold(request->symbols);
    const struct strtab *recorded = &sources->symbols->names->files;
    sources->files = array_new(strtab_count(recorded), sizeof *sources->files);
    sources->path_of = array_new(strtab_count(recorded), sizeof *sources->path_of);
    if (!sources->files || !sources->path_of)
        return FAIL_MEMORY(err);
    sources->count = strtab_count(recorded);
    for (uint32_t i = 0; i < sources->count; i++)
        sources->files[i].recorded = strtab_get(recorded, i).data;
    const struct search search = {request->scope, sources->files,  sources->count,    false,
                                  is_showable,    &sources->arena, &sources->problems};
    if (search_files(&search, err) < 0 || place_files(sources, err) < 0)
        return error_code(err);
    *cost = 2 * sources->arena.cost + strtab_cost(&sources->paths) +
            sources->count * sizeof *sources->files;
    sighting_start(&sources->sighting);
    for (size_t i = 0; i < sources->count; i++)
        if (sources->files[i].found.path)
            sighting_add(&sources->sighting, &sources->files[i].found);
    sighting_seal(&sources->sighting);
    return 0;
}

static void release_sources(void *value)
{
    struct hpc_sources *sources = value;
    for (size_t i = 0; i < sources->count; i++)
        input_release(&sources->files[i].found);
    free(sources->files);
    free(sources->path_of);
    free(sources->shown.items);
    strtab_release(&sources->paths);
    problems_release(&sources->problems);
    arena_release(&sources->arena);
    memo_put(sources->symbols);
}

const struct hpc_sources *hpc_sources_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_sources), build_sources,
                                          release_sources};
    const struct hpc_symbols *symbols = hpc_symbols_get(scope, err);
    if (!symbols)
        return NULL;
    const struct hpc_sources *sources =
        sighting_get(scope->env, &type, symbols->origins->identity,
                     &(struct sources_request){scope, symbols}, NULL, err);
    memo_put(symbols);
    return sources;
}

static const struct input *shown_at(const struct hpc_sources *sources, uint32_t path)
{
    const uint32_t file = path == STRTAB_NONE ? NO_FILE : sources->shown.items[path];
    return file == NO_FILE ? NULL : &sources->files[file].found;
}

const struct input *hpc_source_at(const struct hpc_sources *sources, const char *path)
{
    return shown_at(sources, strtab_find(&sources->paths, str_of(path)));
}

struct source_order {
    const char *recorded;
    size_t file;
};

static int compare_recorded(const void *left, const void *right)
{
    const struct source_order *a = left, *b = right;
    return strcmp(a->recorded, b->recorded);
}

typedef void source_row(const struct hpc_sources *sources, size_t file, struct buf *out);

static void add_rows(const struct hpc_sources *sources, source_row *add_row, struct buf *out)
{
    struct source_order *order = array_new(sources->count, sizeof *order);
    out->failed |= !order;
    if (!order)
        return;
    for (size_t i = 0; i < sources->count; i++)
        order[i] = (struct source_order){sources->files[i].recorded, i};
    array_sort(order, sources->count, sizeof *order, compare_recorded);
    for (size_t i = 0; i < sources->count; i++)
        add_row(sources, order[i].file, out);
    free(order);
}

static void add_if_lost(const struct hpc_sources *sources, size_t file, struct buf *out)
{
    const uint32_t path = sources->path_of[file];
    if (path != STRTAB_NONE && sources->shown.items[path] != NO_FILE)
        return;
    escape_plain(out, str_of(sources->files[file].recorded));
    buf_char(out, '\n');
}

static void add_table_row(const struct hpc_sources *sources, size_t file, struct buf *out)
{
    const struct input *shown = shown_at(sources, sources->path_of[file]);
    cell_text(out, sources->files[file].recorded);
    cell_text(out, shown ? shown->path : NULL);
    cell_text(out, shown ? strtab_get(&sources->paths, sources->path_of[file]).data : NULL);
    row_end(out);
}

void hpc_lost_sources(const struct hpc_sources *sources, struct buf *out)
{
    add_rows(sources, add_if_lost, out);
}

void hpc_sources_table(const struct hpc_sources *sources, struct buf *out)
{
    buf_text(out, "source\tfile\tpath\n");
    add_rows(sources, add_table_row, out);
}

/* The lines of one source that have a cost, in order. Several spellings may repeat a line. */
struct margins {
    ARRAY(struct line_cost) lines;
    size_t next;
    double total; /* of the metric */
};

static int compare_lines(const void *left, const void *right)
{
    const struct line_cost *a = left, *b = right;
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->file, b->file);
}

static bool find_margins(struct margins *margins, const struct hpc_sources *sources, uint32_t path,
                         const struct profile *profile, const struct metric *metric)
{
    bool *is_here = array_new(strtab_count(&profile->files), sizeof *is_here);
    bool ok = is_here != NULL;
    for (uint32_t i = 0; ok && i < strtab_count(&profile->files); i++) {
        const uint32_t file =
            strtab_find(&sources->symbols->names->files, strtab_get(&profile->files, i));
        is_here[i] = file != STRTAB_NONE && sources->path_of[file] == path;
    }
    for (size_t i = 0; ok && i < metric->lines.count; i++)
        ok = !is_here[metric->lines.items[i].file] ||
             ARRAY_PUSH(&margins->lines, metric->lines.items[i]);
    free(is_here);
    array_sort(margins->lines.items, margins->lines.count, sizeof *margins->lines.items,
               compare_lines);
    return ok;
}

/* Takes the costs of all lines up to this one. */
static double take_cost(struct margins *margins, uint64_t line)
{
    double cost = 0;
    while (margins->next < margins->lines.count && margins->lines.items[margins->next].line <= line)
        cost += margins->lines.items[margins->next++].value;
    return cost;
}

static void add_line(const struct margins *margins, double cost, struct str text, struct buf *out)
{
    if (cost != 0)
        buf_printf(out, "%12.6g %6.2f%% |", cost,
                   margins->total != 0 ? 100 * cost / margins->total : 0);
    else
        buf_printf(out, "%20s |", "");
    buf_text(out, text.size ? "  " : ""); /* the text starts at a tab stop */
    buf_str_add(out, text);
    buf_char(out, '\n');
}

int hpc_annotate(const struct hpc_sources *sources, const char *path, const struct profile *profile,
                 const struct metric *metric, struct files *files, struct buf *out,
                 struct error *err)
{
    const uint32_t id = strtab_find(&sources->paths, str_of(path));
    struct margins margins = {.total = metric->total};
    int result = find_margins(&margins, sources, id, profile, metric) ? 1 : FAIL_MEMORY(err);
    double elsewhere = take_cost(&margins, 0);
    struct lines lines;
    lines_open(&lines, files, shown_at(sources, id));
    while (result > 0 && (result = lines_next(&lines, err)) > 0)
        add_line(&margins, take_cost(&margins, lines.number), lines.text, out);
    lines_close(&lines);
    elsewhere += take_cost(&margins, UINT64_MAX);
    if (elsewhere != 0)
        add_line(&margins, elsewhere, STR("[on lines that this file does not have]"), out);
    free(margins.lines.items);
    return result;
}
