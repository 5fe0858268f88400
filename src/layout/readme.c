#include "layout/readme.h"

#include "base/escape.h"
#include "layout/entries.h"
#include "layout/formats.h"

static void pad_to(struct buf *out, size_t line_start, size_t column)
{
    do
        buf_char(out, ' ');
    while (!out->failed && out->size < line_start + column);
}

void readme_of_unread(const char *heading, const struct problems *unread, struct buf *out)
{
    const size_t most = 100;
    out->failed |= unread->failed;
    if (unread->count)
        buf_printf(out, "\n%s:\n\n", heading);
    for (size_t i = 0; i < MIN(unread->count, most); i++) {
        buf_text(out, "  ");
        escape_plain(out, str_of(unread->items[i].file));
        buf_text(out, "\n      ");
        escape_plain(out, str_of(unread->items[i].message));
        buf_char(out, '\n');
    }
    if (unread->count > most)
        buf_text(out, "  and more, which `rankfs check` names\n");
}

void readme_of_directory(const struct finder *finder, const char *below, struct buf *out)
{
    buf_text(out, "The files under this folder take no space: rankfs computes them when they are "
                  "read.\n\n");
    size_t own_runs = 0;
    for (size_t i = 0; i < finder->runs.count; i++) {
        const struct found *run = finder->runs.items[i];
        if (run->is_subset)
            continue;
        const size_t start = out->size;
        buf_text(out, "  ");
        escape_plain(out, str_of(run->folder));
        buf_char(out, '/');
        pad_to(out, start, 28);
        buf_text(out, run->format->title);
        if (!run->format->gathers)
            buf_printf(out, ", from %zu file%s", run->inputs.count,
                       run->inputs.count == 1 ? "" : "s");
        buf_char(out, '\n');
        own_runs += !run->format->gathers;
    }
    if (own_runs)
        buf_text(out, "\nEach has a README.txt of its own.\n");
    struct problems unread = {0};
    unread_problems(finder, true, &unread);
    readme_of_unread("Not read", &unread, out);
    problems_release(&unread);
    buf_text(out, below ? below : "");
    if (own_runs)
        return;
    if (!below || !str_starts(str_of(below), README_RUNS_BELOW))
        buf_text(out, "\nNo run was found in this directory itself. Any directory below it that "
                      "holds one\nhas a merged/ of its own.\n");
    buf_text(out, "\nrankfs looks for:\n\n");
    for (size_t i = 0; format_at(i); i++)
        if (!format_at(i)->gathers)
            buf_printf(out, "  %-20s %s\n", format_at(i)->title, format_at(i)->looks_for);
}

struct describing {
    const struct scope *scope;
    struct buf *out;
    const char *folder;
};

static int describe(void *arg, const struct entry *entry)
{
    const struct describing *above = arg;
    char path[PATH_MAX];
    path_join(path, above->folder, entry->name);
    if (entry->about) {
        const size_t start = above->out->size;
        buf_printf(above->out, "  %s%s", path, entry->children ? "/" : "");
        pad_to(above->out, start, 40);
        buf_printf(above->out, "%s\n", entry->about);
    }
    struct describing here = {above->scope, above->out, path};
    return entry->children ? entries_each(entry->children, above->scope, describe, &here) : 0;
}

int readme_of_run(const struct place *place, struct buf *out, struct error *err)
{
    const struct scope *scope = &place->scope;
    const struct format *format = scope->run->format;
    buf_printf(out, "%s%s. Each file is computed when it is read.\n\n", format->title,
               format->gathers ? "" : ", merged by rankfs");
    struct describing top = {scope, out, ""};
    entries_each_at_top(scope, describe, &top);

    unsigned open = scope->run->selectors & ~scope->selection->given;
    if (!(open & SELECT_TIME))
        open &= ~(unsigned)SELECT_DATES;
    if (open) {
        buf_text(out, "\nSelectors are folders that no listing shows. Each holds the files "
                      "for a part\nof the run, and they combine in any order:\n\n");
        selectors_describe(open, out);
    }
    return buf_check(out, err);
}
