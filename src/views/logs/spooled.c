#include "views/logs/spooled.h"

#include "base/hash.h"
#include "merge/merge.h"
#include "views/check/problems.h"

#include <assert.h>
#include <stdlib.h>

/* In front of each entry's text, unaligned. */
struct entry_header {
    int64_t key;
    uint64_t size;
};

void spooled_entry_begin(struct buf *entry)
{
    entry->size = 0;
    buf_add(entry, &(struct entry_header){0}, sizeof(struct entry_header));
}

int spooled_entry_end(struct buf *entry, struct spool_writer *writer, int64_t key,
                      struct error *err)
{
    if (buf_check(entry, err) < 0)
        return error_code(err);
    assert(entry->size >= sizeof(struct entry_header) && key >= spool_scan(writer)->key);
    const struct entry_header header = {key, entry->size - sizeof header};
    memcpy(entry->data, &header, sizeof header);
    return spool_add(writer, key, buf_str(entry), err);
}

static int render(const void *view, const struct source_span *input, struct items *items,
                  struct error *err)
{
    (void)view;
    char *out = items_room(items, input->span->count, input->span->length);
    if (!out)
        return FAIL_MEMORY(err);
    struct unpacker in = {{input->bytes, input->span->length}};
    for (uint32_t i = 0; i < input->span->count; i++) {
        const int64_t key = (int64_t)unpack_u64(&in);
        const struct str text = unpack_bytes(&in);
        if (text.size && items_want(items, key)) {
            out = mempcpy(out, text.data, text.size);
            items_commit(items, key, out);
        }
    }
    return 0;
}

static uint64_t size_before(const void *view, const struct merge_source *source, size_t span)
{
    (void)view;
    const struct span_totals before = stream_totals(source->stream, span);
    return before.bytes - before.records * sizeof(struct entry_header);
}

static void release(void *view)
{
    streams_release(view);
    free(view);
}

/* How the text is cut into spans depends on what the cache had, so the logs stand for it. */
static uint64_t identity_of(const struct log *log, const struct spooled_view *kind)
{
    uint64_t hash = hash_text(log->identity, kind->name);
    for (size_t i = 0; i < log->workers.count; i++)
        hash = hash_u64(hash, stream_hash(log->workers.items[i].stream));
    return hash;
}

static int plan_view(struct merge_plan *plan, const struct scope *scope, const struct log *log,
                     const struct spooled_view *kind, struct error *err)
{
    struct streams *streams = plan->view = calloc(1, sizeof *streams);
    if (!streams)
        return FAIL_MEMORY(err);
    const uint64_t slot =
        hash_u64(run_slot(scope->run, kind->name), selection_hash(scope->selection));
    if (kind->get(streams, scope, log, slot, err) < 0)
        return error_code(err);
    plan->sources = array_new(streams->count, sizeof *plan->sources);
    if (!plan->sources)
        return FAIL_MEMORY(err);
    for (; plan->source_count < streams->count; plan->source_count++)
        plan->sources[plan->source_count].stream = &streams->items[plan->source_count];
    plan->view_cost = streams_cost(streams);
    problems_banner(&log->problems, &plan->header);
    return buf_check(&plan->header, err);
}

struct content *spooled_view_open(const struct scope *scope, const struct log *log,
                                  const struct spooled_view *kind, struct error *err)
{
    static const struct view_ops ops = {
        .render = render, .size_before = size_before, .release = release};
    struct merge_plan plan = {.env = scope->env,
                              .ops = &ops,
                              .from = INT64_MIN,
                              .to = INT64_MAX,
                              .expansion = 1,
                              .identity = identity_of(log, kind),
                              .derived = true};
    if (plan_view(&plan, scope, log, kind, err) == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}
