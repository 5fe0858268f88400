/* grouped.log: each group of lines once, behind its ranks. */
#include "views/logs/views.h"

#include "analysis/logs/groups.h"
#include "views/logs/label.h"
#include "views/logs/spooled.h"

enum {
    ENTRY_SIZE = 2048 /* short lines share an entry, which saves most of the merge's work */
};

struct output {
    struct spool_writer *writer;
    int64_t count; /* the entries come in order, so their number is their key */
    struct buf entry;
};

static int end_entry(struct output *output, struct error *err)
{
    const int result = spooled_entry_end(&output->entry, output->writer, output->count++, err);
    output->entry.size = 0;
    return result;
}

static int write_group(void *arg, const struct ranges *ranks, struct str text, struct error *err)
{
    struct output *output = arg;
    if (!output->entry.size)
        spooled_entry_begin(&output->entry);
    add_labelled_text(&output->entry, ranks, text);
    return output->entry.size < ENTRY_SIZE ? buf_check(&output->entry, err)
                                           : end_entry(output, err);
}

struct request {
    const struct scope *scope;
    const struct log *log;
};

static int write_groups(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    (void)metadata;
    const struct request *request = arg;
    struct output output = {spool_writer(spool, 0, err)};
    if (!output.writer)
        return error_code(err);
    int result = log_groups(request->scope, request->log, write_group, &output, err);
    if (result == 0 && output.entry.size)
        result = end_entry(&output, err);
    buf_release(&output.entry);
    return result;
}

static int get_groups(struct streams *streams, const struct scope *scope, const struct log *log,
                      uint64_t slot, struct error *err)
{
    const struct spool_recipe recipe = {slot, scope_key(scope), &(struct request){scope, log},
                                        write_groups};
    return spool_get(streams, scope->env, &recipe, err);
}

struct content *grouped_log_open(const struct scope *scope, const struct log *log,
                                 struct error *err)
{
    static const struct spooled_view kind = {"grouped.log", get_groups};
    return spooled_view_open(scope, log, &kind, err);
}
