#include "views/profile/sources.h"

#include "base/escape.h"
#include "base/lines.h"

#include <stdlib.h>

struct source_order {
    const char *recorded;
    uint32_t file;
};

static int compare_recorded(const void *left, const void *right)
{
    const struct source_order *a = left, *b = right;
    return strcmp(a->recorded, b->recorded);
}

/* Each recorded file, by name; or NULL if memory is out. */
static struct source_order *sort_sources(const struct sources *sources)
{
    const uint32_t count = strtab_count(sources->recorded);
    struct source_order *order = array_new(count, sizeof *order);
    if (!order)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct source_order){strtab_get(sources->recorded, i).data, i};
    array_sort(order, count, sizeof *order, compare_recorded);
    return order;
}

static void add_if_lost(const struct sources *sources, uint32_t file, struct buf *out)
{
    if (sources_shown(sources, sources->path_of[file]))
        return;
    escape_plain(out, strtab_get(sources->recorded, file));
    buf_char(out, '\n');
}

static void add_table_row(const struct sources *sources, uint32_t file, struct table *out)
{
    const struct input *shown = sources_shown(sources, sources->path_of[file]);
    table_text(out, strtab_get(sources->recorded, file).data);
    table_text(out, shown ? shown->path : NULL);
    table_text(out, shown ? strtab_get(&sources->paths, sources->path_of[file]).data : NULL);
    table_end_row(out);
}

void view_lost_sources(const struct sources *sources, struct buf *out)
{
    struct source_order *order = sort_sources(sources);
    out->failed |= !order;
    for (uint32_t i = 0; order && i < strtab_count(sources->recorded); i++)
        add_if_lost(sources, order[i].file, out);
    free(order);
}

void view_sources_table(const struct sources *sources, struct table *out)
{
    static const struct column columns[] = {{"source"}, {"file"}, {"path"}, {0}};
    table_columns(out, columns);
    struct source_order *order = sort_sources(sources);
    out->failed |= !order;
    for (uint32_t i = 0; order && i < strtab_count(sources->recorded); i++)
        add_table_row(sources, order[i].file, out);
    free(order);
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

static bool find_margins(struct margins *margins, const struct sources *sources, uint32_t path,
                         const struct profile *profile, const struct metric *metric)
{
    bool *is_here = array_new(strtab_count(&profile->files), sizeof *is_here);
    bool ok = is_here != NULL;
    for (uint32_t i = 0; ok && i < strtab_count(&profile->files); i++) {
        const uint32_t file = strtab_find(sources->recorded, strtab_get(&profile->files, i));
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

int view_annotated_source(const struct sources *sources, const char *path,
                          const struct profile *profile, const struct metric *metric,
                          struct files *files, struct buf *out, struct error *err)
{
    const uint32_t id = strtab_find(&sources->paths, str_of(path));
    struct margins margins = {.total = metric->total};
    int result = find_margins(&margins, sources, id, profile, metric) ? 1 : FAIL_MEMORY(err);
    double elsewhere = take_cost(&margins, 0);
    struct lines lines;
    lines_open(&lines, files, sources_shown(sources, id));
    while (result > 0 && (result = lines_next(&lines, err)) > 0)
        add_line(&margins, take_cost(&margins, lines.number), lines.text, out);
    lines_close(&lines);
    elsewhere += take_cost(&margins, UINT64_MAX);
    if (elsewhere != 0)
        add_line(&margins, elsewhere, STR("[on lines that this file does not have]"), out);
    free(margins.lines.items);
    return result;
}
