#include "analysis/calls/calls_pack.h"

#include "base/hash.h"

#include <stdlib.h>

static uint64_t key_of(const struct trace_worker *worker)
{
    return hash_bytes(hash_text(0, worker->file), &worker->id, sizeof worker->id);
}

/* Stands for all that the checkpoint after the first `spans` spans depends on. */
static uint64_t check_of(const struct trace *trace, size_t worker, size_t spans)
{
    if (spans == 0)
        return 0;
    const struct span last = stream_span(trace->workers[worker].stream, spans - 1);
    return hash_u64(last.hash, trace_context_hash(trace, worker, &last));
}

void worker_calls_release(struct worker_calls *own)
{
    paged_release(&own->checkpoints);
    paged_release(&own->frames);
    free(own->names.items);
    free(own->categories.items);
    free(own->counters.items);
    *own = (struct worker_calls){PAGED_ARRAY(struct checkpoint), PAGED_ARRAY(struct frame),
                                 .totals.sync_mark = NO_TIME};
}

static void pack_names(const struct id_list *names, const struct trace *trace, struct buf *out)
{
    pack_u64(out, names->count);
    for (size_t i = 0; i < names->count; i++) {
        const struct str name = strtab_get(&trace->names, names->items[i]);
        pack_bytes(out, name.data, name.size);
    }
}

static void unpack_names(struct id_list *names, const struct trace *trace, struct unpacker *in)
{
    for (size_t left = unpack_count(in, sizeof(uint64_t)); left && !in->failed; left--) {
        const uint32_t id = strtab_find(&trace->names, unpack_bytes(in));
        in->failed |= id == STRTAB_NONE || !ARRAY_PUSH(names, id);
    }
}

static bool unpack_rest(const struct trace *trace, struct unpacker *in, struct worker_calls *own,
                        struct calls_progress *progress)
{
    unpack(in, &own->totals, sizeof own->totals);
    unpack(in, &progress->before_last, sizeof progress->before_last);
    unpack_names(&own->names, trace, in);
    unpack_names(&own->counters, trace, in);
    problems_unpack(&progress->problems, in);
    strtab_unpack(&progress->categories, in);
    /* Until the pass has ended, the worker's categories stand for themselves. */
    for (uint32_t i = 0; !in->failed && i < strtab_count(&progress->categories); i++)
        in->failed = !ARRAY_PUSH(&own->categories, i);
    return !in->failed && progress->before_last.frames <= own->frames.count &&
           progress->before_last.counters <= own->counters.count &&
           progress->before_last.problems <= progress->problems.count;
}

static void drop_last_span(struct worker_calls *own, struct calls_progress *progress)
{
    paged_truncate(&own->checkpoints, progress->spans--);
    paged_truncate(&own->frames, progress->before_last.frames);
    own->totals = progress->before_last.totals;
    own->counters.count = progress->before_last.counters;
    problems_truncate(&progress->problems, progress->before_last.problems);
}

int calls_recall(const struct bundle *kept, const struct trace *trace, size_t worker,
                 struct worker_calls *own, struct calls_progress *progress, struct error *err)
{
    const size_t span_count = trace->workers[worker].stream->span_count;
    struct unpacker in = bundle_find(kept, key_of(&trace->workers[worker]));
    worker_calls_release(own);
    paged_unpack(&own->checkpoints, &in, kept->file);
    paged_unpack(&own->frames, &in, kept->file);
    const size_t spans = own->checkpoints.count ? own->checkpoints.count - 1 : 0;
    const uint64_t whole = unpack_u64(&in), all_but_last = unpack_u64(&in);
    if (spans && spans <= span_count && all_but_last == check_of(trace, worker, spans - 1) &&
        unpack_rest(trace, &in, own, progress)) {
        progress->spans = spans;
        if (whole != check_of(trace, worker, spans) || spans < span_count)
            drop_last_span(own, progress);
        return 0;
    }
    worker_calls_release(own);
    progress->spans = 0;
    problems_release(&progress->problems);
    strtab_release(&progress->categories);
    return paged_append(&own->checkpoints, &(struct checkpoint){.floor = INT64_MIN})
               ? 0
               : FAIL_MEMORY(err);
}

void calls_pack(struct calls *calls, size_t worker, const struct calls_progress *progress,
                struct bundle_writer *writer)
{
    const struct trace *trace = calls->trace;
    struct worker_calls *own = &calls->workers[worker];
    const size_t spans = trace->workers[worker].stream->span_count;
    if (spans == 0)
        return;
    struct buf *out = &writer->record;
    const size_t begun = bundle_begin_entry(writer, key_of(&trace->workers[worker]), 2);
    paged_pack(&own->checkpoints, &writer->draft, out);
    paged_pack(&own->frames, &writer->draft, out);
    pack_u64(out, check_of(trace, worker, spans));
    pack_u64(out, check_of(trace, worker, spans - 1));
    buf_add(out, &own->totals, sizeof own->totals);
    buf_add(out, &progress->before_last, sizeof progress->before_last);
    pack_names(&own->names, trace, out);
    pack_names(&own->counters, trace, out);
    problems_pack(&progress->problems, out);
    strtab_pack(&progress->categories, out);
    bundle_end_entry(writer, begun);
}
