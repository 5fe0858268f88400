#include "formats/tau/trace/trc.h"

#include "base/hash.h"
#include "formats/tau/trace/streams.h"
#include "merge/merge.h"

#include <stdlib.h>

struct trc_view {
    const struct tau_streams *streams; /* pinned */
    struct selection selection; /* a copy: blocks may be rendered ahead after the scope is gone */
    const struct selection *filter; /* that, if ranks are chosen record by record */
    int64_t origin;
    bool retimed;
};

/* The usual case, with nothing in its loop that it does not need. */
static void copy_records(struct tau_walk walk, int64_t continuation, struct items *items, char *out)
{
    const uint32_t unknown = walk.dictionary->unknown;
    const int64_t least = items->least, most = items->most;
    const struct tau_ids ids = *walk.ids;
    struct item *item = items->items + items->count;
    uint32_t offset = (uint32_t)items->text.size;
    for (; walk.at < walk.end; walk.at += sizeof(struct tau_record)) {
        const struct tau_record record = tau_record_at(walk.at, TAU_NATIVE);
        if (record.id != continuation)
            tau_clock_step(&walk.clock, record.time);
        if (walk.clock.key < least)
            continue;
        if (walk.clock.key > most)
            break;
        const uint32_t global = tau_global_id(walk.dictionary, &ids, walk.pairs, record.id);
        memcpy(out, walk.at, sizeof record);
        memcpy(out, global ? &global : &unknown, sizeof global);
        *item++ = (struct item){walk.clock.key, offset, sizeof record};
        out += sizeof record;
        offset += (uint32_t)sizeof record;
    }
    items->count = (size_t)(item - items->items);
    items->text.size = offset;
}

static int render(const void *arg, const struct source_span *input, struct items *items,
                  struct error *err)
{
    const struct trc_view *view = arg;
    struct tau_walk walk = tau_walk(view->streams, input->source->id, input->span, input->bytes);
    char *out =
        items_room(items, input->span->count, input->span->count * sizeof(struct tau_record));
    if (!out)
        return FAIL_MEMORY(err);
    if (walk.layout == TAU_NATIVE && !view->filter && !view->retimed) {
        copy_records(walk, view->streams->continuation, items, out);
        return 0;
    }
    for (; walk.at < walk.end; walk.at += walk.size) {
        struct tau_record record = tau_record_at(walk.at, walk.layout);
        if (record.id != view->streams->continuation) {
            const uint64_t time = (uint64_t)tau_clock_step(&walk.clock, record.time);
            if (view->retimed)
                record.time = time + (uint64_t)input->source->shift - (uint64_t)view->origin;
        }
        if (!items_want(items, walk.clock.key) ||
            (view->filter && !selection_has_rank(view->filter, record.node)))
            continue;
        const uint32_t global = tau_global_id(walk.dictionary, walk.ids, walk.pairs, record.id);
        record.id = (int32_t)(global ? global : walk.dictionary->unknown);
        out = mempcpy(out, &record, sizeof record);
        items_commit(items, walk.clock.key, out);
    }
    return 0;
}

static uint64_t size_before(const void *view, const struct merge_source *source, size_t span)
{
    (void)view;
    return stream_totals(source->stream, span).records * sizeof(struct tau_record);
}

static uint64_t context_hash(const void *view, const struct source_span *input)
{
    (void)input;
    const struct selection *filter = ((const struct trc_view *)view)->filter;
    return hash_bytes(0, filter->ranks.items, filter->ranks.count * sizeof(struct range));
}

static void release_view(void *arg)
{
    struct trc_view *view = arg;
    memo_put(view->streams);
    selection_release(&view->selection);
    free(view);
}

static void choose_sources(struct merge_plan *plan, struct trc_view *view,
                           const struct selection *selection, const int64_t *shifts)
{
    const struct streams *streams = &view->streams->streams;
    int64_t start = TAU_LATEST_TIME, first_key = TAU_LATEST_TIME;
    for (size_t i = 0; i < streams->count; i++) {
        const struct merge_source source = {&streams->items[i], shifts ? shifts[i] : 0, i};
        if (source.stream->span_count == 0)
            continue;
        start = MIN(start, MIN(source.stream->scan.earliest, TAU_LATEST_TIME) + source.shift);
        first_key = MIN(first_key, stream_span(source.stream, 0).first_key + source.shift);
        if (view->filter || selection_has_rank(selection, tau_worker_of(view->streams, i).rank))
            plan->sources[plan->source_count++] = source;
    }
    view->origin = selection->given & SELECT_ORIGIN ? first_key : 0;
    view->retimed = selection->given & SELECT_ORIGIN || shifts;
    selection_ticks(selection, start, 1000, &plan->from, &plan->to);
}

static struct content *open_merge(const struct scope *scope, const int64_t *shifts,
                                  struct error *err)
{
    static const struct view_ops all_records = {render, NULL, size_before, NULL, release_view};
    static const struct view_ops some_records = {render, context_hash, NULL, NULL, release_view};
    /* Every other selector goes by the whole run's start. */
    const struct tau_streams *streams = shifts ? tau_workers_get(scope, err)
                                        : scope->selection->given == SELECT_RANKS
                                            ? tau_selected_files_get(scope, err)
                                            : tau_files_get(scope, err);
    if (!streams)
        return NULL;
    struct trc_view *view = calloc(1, sizeof *view);
    struct merge_source *sources = array_new(streams->streams.count, sizeof *sources);
    if (!view || !sources || !selection_copy(&view->selection, scope->selection)) {
        memo_put(streams);
        if (view)
            release_view(view);
        free(sources);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    view->streams = streams;
    if (streams->catalog->merged && !streams->split && scope->selection->given & SELECT_RANKS)
        view->filter = &view->selection;
    struct merge_plan plan = {.env = scope->env,
                              .ops = view->filter ? &some_records : &all_records,
                              .view = view,
                              .sources = sources,
                              .slot = view->filter ? run_slot(scope->run, "tau.trc sizes") : 0,
                              .partial = true,
                              .record_size = sizeof(struct tau_record),
                              .expansion = 1,
                              .identity = streams->catalog->identity};
    choose_sources(&plan, view, scope->selection, shifts);
    return merge_open(&plan, err);
}

/* Its size follows from the files' sizes, so that listing it needs no index. */
struct promised {
    struct content content;
    const struct scope *scope;
    const struct tau_catalog *catalog; /* pinned */
    uint64_t size;
    pthread_mutex_t lock;
    _Atomic(struct content *) merge; /* set once, under the lock */
};

static int promised_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct promised *)content)->size;
    return 0;
}

static int promised_prepare(struct content *content, struct error *err)
{
    struct promised *promised = (struct promised *)content;
    if (promised->merge)
        return 0;
    pthread_mutex_lock(&promised->lock);
    if (!promised->merge)
        promised->merge = open_merge(promised->scope, NULL, err);
    const bool ready = promised->merge != NULL;
    pthread_mutex_unlock(&promised->lock);
    return ready ? 0 : error_code(err);
}

static int promised_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                          struct error *err)
{
    if (promised_prepare(content, err) < 0)
        return error_code(err);
    struct content *merge = ((struct promised *)content)->merge;
    return merge->ops->chunk(merge, offset, chunk, err);
}

static void promised_close(struct content *content)
{
    struct promised *promised = (struct promised *)content;
    content_close(promised->merge);
    memo_put(promised->catalog);
    pthread_mutex_destroy(&promised->lock);
    free(promised);
}

struct content *tau_trc_open(const struct scope *scope, const int64_t *shifts, struct error *err)
{
    static const struct content_ops ops = {promised_size, promised_chunk, promised_close,
                                           promised_prepare};
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    if (!catalog)
        return NULL;
    const unsigned given = scope->selection->given;
    if (shifts || given & SELECT_TIME || (catalog->merged && given & SELECT_RANKS)) {
        struct content *merge = open_merge(scope, shifts, err);
        memo_put(catalog);
        return merge;
    }
    struct promised *promised = malloc(sizeof *promised);
    if (!promised) {
        memo_put(catalog);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *promised = (struct promised){{&ops, catalog->identity}, scope, catalog};
    pthread_mutex_init(&promised->lock, NULL);
    for (size_t i = 0; i < catalog->files.count; i++)
        if (selection_has_rank(scope->selection, catalog->files.items[i].worker.rank))
            promised->size += catalog->files.items[i].records * sizeof(struct tau_record);
    const size_t per_source = 256;
    promised->content.cost = catalog->files.count * per_source;
    return &promised->content;
}

int tau_edf_write(const struct scope *scope, struct buf *out, struct error *err)
{
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    const int result =
        catalog ? tau_dictionary_write(&catalog->dictionary, out, err) : error_code(err);
    memo_put(catalog);
    return result;
}
