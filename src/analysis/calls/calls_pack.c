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

struct names {
    uint32_t *items; /* from an entry's ids to the trace's */
    size_t count, capacity;
};

static bool translate(const struct names *names, uint32_t *name)
{
    *name = *name < names->count ? names->items[*name] : STRTAB_NONE;
    return *name != STRTAB_NONE;
}

static bool is_sound(const struct worker_calls *own, size_t index, const struct strtab *categories)
{
    const struct frame *frame = &own->frames.items[index];
    return frame->caller <= index && frame->category <= strtab_count(categories) &&
           frame->depth < DEEPEST_CALL &&
           frame->depth == (frame->caller ? own->frames.items[frame->caller - 1].depth + 1 : 0);
}

static bool unpack_worker(const struct trace *trace, struct unpacker *in, size_t spans,
                          struct worker_calls *own, struct calls_progress *progress)
{
    unpack(in, &own->totals, sizeof own->totals);
    unpack(in, &progress->before_last, sizeof progress->before_last);
    unpack(in, own->checkpoints, (spans + 1) * sizeof *own->checkpoints);
    own->frames.items = unpack_array(in, sizeof *own->frames.items, &own->frames.count);
    own->frames.capacity = own->frames.count;
    own->counters.items = unpack_array(in, sizeof *own->counters.items, &own->counters.count);
    own->counters.capacity = own->counters.count;
    problems_unpack(&progress->problems, in);
    strtab_unpack(&progress->categories, in);
    struct names names = {0};
    for (size_t left = unpack_count(in, sizeof(uint64_t)); left && !in->failed; left--)
        if (!ARRAY_PUSH(&names, strtab_find(&trace->names, unpack_bytes(in))))
            in->failed = true;

    bool valid = !in->failed && own->frames.items && own->counters.items &&
                 progress->before_last.frames <= own->frames.count &&
                 progress->before_last.counters <= own->counters.count &&
                 progress->before_last.problems <= progress->problems.count;
    for (size_t i = 0; valid && i < own->frames.count; i++)
        valid = is_sound(own, i, &progress->categories) &&
                translate(&names, &own->frames.items[i].name);
    for (size_t i = 0; valid && i < own->counters.count; i++)
        valid = translate(&names, &own->counters.items[i]);
    for (size_t i = 0; valid && i <= spans; i++)
        valid = own->checkpoints[i].frame <=
                (i < spans ? progress->before_last.frames : own->frames.count);
    free(names.items);
    return valid;
}

void calls_recall(const struct bundle *kept, const struct trace *trace, size_t worker,
                  struct worker_calls *own, struct calls_progress *progress)
{
    const size_t span_count = trace->workers[worker].stream->span_count;
    struct unpacker in = bundle_find(kept, key_of(&trace->workers[worker]));
    const uint64_t spans = unpack_u64(&in), whole = unpack_u64(&in), all_but_last = unpack_u64(&in);
    if (spans && spans <= span_count && all_but_last == check_of(trace, worker, spans - 1) &&
        unpack_worker(trace, &in, spans, own, progress)) {
        progress->spans = spans;
        if (whole == check_of(trace, worker, spans) && spans == span_count)
            return;
        progress->spans--;
        own->totals = progress->before_last.totals;
        own->frames.count = progress->before_last.frames;
        own->counters.count = progress->before_last.counters;
        problems_truncate(&progress->problems, progress->before_last.problems);
        return;
    }
    own->checkpoints[0] = (struct checkpoint){.floor = INT64_MIN};
    own->totals = (struct call_totals){.sync_mark = NO_TIME};
    own->frames.count = own->counters.count = 0;
    progress->spans = 0;
    problems_release(&progress->problems);
    strtab_release(&progress->categories);
}

static uint32_t own_id(struct strtab *used, const struct trace *trace, uint32_t name,
                       struct buf *out)
{
    const uint32_t id = strtab_add(used, strtab_get(&trace->names, name));
    out->failed |= id == STRTAB_NONE;
    return id;
}

void calls_pack(const struct calls *calls, size_t worker, const struct calls_progress *progress,
                struct buf *out)
{
    const struct trace *trace = calls->trace;
    const struct worker_calls *own = &calls->workers[worker];
    const size_t spans = trace->workers[worker].stream->span_count;
    if (spans == 0)
        return;
    struct strtab used = {0};
    const size_t begun = bundle_begin_entry(out, key_of(&trace->workers[worker]));
    pack_u64(out, spans);
    pack_u64(out, check_of(trace, worker, spans));
    pack_u64(out, check_of(trace, worker, spans - 1));
    buf_add(out, &own->totals, sizeof own->totals);
    buf_add(out, &progress->before_last, sizeof progress->before_last);
    buf_add(out, own->checkpoints, (spans + 1) * sizeof *own->checkpoints);
    pack_u64(out, own->frames.count * sizeof(struct frame));
    for (size_t i = 0; i < own->frames.count; i++) {
        struct frame frame = own->frames.items[i];
        frame.name = own_id(&used, trace, frame.name, out);
        buf_add(out, &frame, sizeof frame);
    }
    pack_u64(out, own->counters.count * sizeof(uint32_t));
    for (size_t i = 0; i < own->counters.count; i++) {
        const uint32_t name = own_id(&used, trace, own->counters.items[i], out);
        buf_add(out, &name, sizeof name);
    }
    problems_pack(&progress->problems, out);
    strtab_pack(&progress->categories, out);
    strtab_pack(&used, out);
    bundle_end_entry(out, begun);
    strtab_release(&used);
}
