#include "formats/logs/digest.h"

#include "base/hash.h"
#include "merge/merge.h"

#include <stdlib.h>

/* In front of each piece's text, unaligned. */
struct piece_header {
    int64_t key;
    uint64_t size;
};

void piece_begin(struct buf *piece)
{
    piece->size = 0;
    buf_add(piece, &(struct piece_header){0}, sizeof(struct piece_header));
}

int piece_end(struct buf *piece, struct spool_writer *writer, int64_t key, struct error *err)
{
    if (buf_check(piece, err) < 0)
        return error_code(err);
    const struct piece_header header = {key, piece->size - sizeof header};
    memcpy(piece->data, &header, sizeof header);
    return spool_add(writer, key, buf_str(piece), err);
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

static uint64_t borrowed(const void *view, const struct source_span *input)
{
    (void)view;
    (void)input;
    return 0;
}

static uint64_t size(const void *view, const struct source_span *input)
{
    (void)view;
    return input->span->length - input->span->count * sizeof(struct piece_header);
}

static void release(void *view)
{
    streams_release(view);
    free(view);
}

static int obtain_streams(struct streams *streams, const struct scope *scope, const struct log *log,
                          const struct digest_kind *kind, struct error *err)
{
    const uint64_t slot =
        hash_u64(run_slot(scope->run, kind->name), selection_hash(scope->selection));
    const uint64_t version = scope_key(scope);
    struct buf notes = {0};
    int result = 0;
    if (!spool_load(streams, scope->env, slot, version, &notes)) {
        struct spool *spool = spool_new(scope->env, slot, err);
        result = spool ? kind->write(scope, log, spool, err) : error_code(err);
        if (result == 0)
            result = spool_finish(spool, version, &notes, streams, err);
        spool_free(spool);
    }
    buf_release(&notes);
    return result;
}

static int plan_digest(struct merge_plan *plan, const struct scope *scope, const struct log *log,
                       const struct digest_kind *kind, struct error *err)
{
    struct streams *streams = plan->view = calloc(1, sizeof *streams);
    if (!streams)
        return FAIL_MEMORY(err);
    if (obtain_streams(streams, scope, log, kind, err) < 0)
        return error_code(err);
    plan->sources = array_new(streams->count, sizeof *plan->sources);
    if (!plan->sources)
        return FAIL_MEMORY(err);
    for (; plan->source_count < streams->count; plan->source_count++)
        plan->sources[plan->source_count].stream = &streams->items[plan->source_count];
    problems_banner(&log->problems, &plan->header);
    return buf_check(&plan->header, err);
}

struct content *digest_open(const struct scope *scope, const struct digest_kind *kind,
                            struct error *err)
{
    static const struct view_ops ops = {
        .render = render, .borrowed = borrowed, .size = size, .release = release};
    const struct log *log = log_get(scope, err);
    if (!log)
        return NULL;
    struct merge_plan plan = {.env = scope->env,
                              .ops = &ops,
                              .from = INT64_MIN,
                              .to = INT64_MAX,
                              .expansion = 1,
                              .identity = hash_text(0, kind->name)};
    const int result = plan_digest(&plan, scope, log, kind, err);
    memo_put(log);
    if (result == 0)
        return merge_open(&plan, err);
    merge_plan_release(&plan);
    return NULL;
}
