#include "tree/runs_below.h"

#include "base/escape.h"
#include "layout/readme.h"

#include <stdlib.h>

enum {
    MOST_LEVELS = 6,
    MOST_DIRECTORIES = 1024,
    MOST_LINES = 100
};

/* The runs of one name, in folders that differ only in their last number. */
struct series {
    const char *first, *last; /* the folders */
    const char *merged, *run, *title;
    size_t folders, files;
};

struct search {
    bool shared;
    struct visibility readers;
    struct strtab names; /* of the series, with N for the number */
    ARRAY(struct series) series;
    struct problems unread;
    struct buf scratch;
    struct arena arena;
};

static void name_series(struct str folder, const char *merged, const char *run, struct buf *out)
{
    size_t end = folder.size;
    while (end && !is_digit(folder.data[end - 1]))
        end--;
    size_t start = end;
    while (start && is_digit(folder.data[start - 1]))
        start--;
    buf_printf(out, "%.*s%s%.*s/%s/%s", (int)start, folder.data, end ? "N" : "",
               STR_ARG(str_from(folder, end)), merged, run);
}

static bool add_run(struct search *search, const struct directory *dir, const struct found *run)
{
    const char *folder = arena_copy(&search->arena, str_of(dir->finder.directory));
    search->scratch.size = 0;
    name_series(str_of(dir->finder.directory), dir->merged, run->folder, &search->scratch);
    const uint32_t id = strtab_add(&search->names, buf_str(&search->scratch));
    if (!folder || search->scratch.failed || id == STRTAB_NONE)
        return false;
    if (id == search->series.count) {
        const struct series series = {
            folder, folder, arena_copy(&search->arena, str_of(dir->merged)),
            arena_copy(&search->arena, str_of(run->folder)), run->format->title};
        if (!series.merged || !series.run || !ARRAY_PUSH(&search->series, series))
            return false;
    }
    struct series *series = &search->series.items[id];
    series->first = compare_naturally(folder, series->first) < 0 ? folder : series->first;
    series->last = compare_naturally(folder, series->last) > 0 ? folder : series->last;
    series->folders++;
    series->files += run->inputs.count;
    return true;
}

static int visit(void *arg, const struct directory *dir, struct error *err)
{
    struct search *search = arg;
    const struct finder *finder = &dir->finder;
    if (!finder->directory[0]) {
        search->readers = directory_visibility(dir);
        return 0;
    }
    if (search->shared && visibility_intersect(search->readers, directory_visibility(dir)).kind !=
                              search->readers.kind)
        return 0;
    unread_problems(finder, false, &search->unread);
    for (size_t i = 0; i < finder->runs.count; i++)
        if (found_is_listed(finder->runs.items[i]) && !add_run(search, dir, finder->runs.items[i]))
            return FAIL_MEMORY(err);
    return 0;
}

static void describe_series(const struct series *series, struct str name, struct buf *out)
{
    buf_text(out, "  ../");
    if (series->folders == 1) {
        escape_plain(out, str_of(series->first));
        buf_printf(out, "/%s/", series->merged);
        escape_plain(out, str_of(series->run));
        buf_printf(out, "/\n      %s, from %zu file%s\n", series->title, series->files,
                   series->files == 1 ? "" : "s");
        return;
    }
    escape_plain(out, name);
    buf_printf(out, "/\n      %s, a series of %zu: ", series->title, series->folders);
    escape_plain(out, str_of(series->first));
    buf_text(out, " to ");
    escape_plain(out, str_of(series->last));
    buf_char(out, '\n');
}

static void describe(const struct search *search, bool stopped_short, struct buf *out)
{
    if (search->series.count)
        buf_text(out, README_RUNS_BELOW);
    for (uint32_t i = 0; i < MIN(search->series.count, MOST_LINES); i++)
        describe_series(&search->series.items[i], strtab_get(&search->names, i), out);
    if (search->series.count > MOST_LINES)
        buf_printf(out, "  and %zu more\n", search->series.count - MOST_LINES);
    readme_of_unread("Not read in the folders below", &search->unread, out);
    if (stopped_short)
        buf_printf(out, "\nOnly the nearest %d folders were searched. `rankfs ls -R` shows all.\n",
                   MOST_DIRECTORIES);
}

int runs_below_describe(struct rankfs *fs, struct buf *out, struct error *err)
{
    struct search search = {fs->options->shared};
    int result = directory_walk(fs, "", MOST_LEVELS, MOST_DIRECTORIES, visit, &search, err);
    if (result >= 0) {
        describe(&search, result & RANKFS_STOPPED_SHORT, out);
        result = buf_check(out, err);
    }
    strtab_release(&search.names);
    free(search.series.items);
    problems_release(&search.unread);
    buf_release(&search.scratch);
    arena_release(&search.arena);
    return result;
}
