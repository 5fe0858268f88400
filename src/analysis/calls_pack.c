#include "analysis/calls_pack.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    NAMES_KEY = 0
};

static uint64_t key_of(const struct trace_worker *worker)
{
    return hash_bytes(hash_text(0, worker->file), &worker->id, sizeof worker->id);
}

/* Stands for all that the checkpoint after the first `spans` spans depends on. */
static uint64_t check_of(const struct trace *trace, size_t worker, size_t spans)
{
    const struct span *last = spans ? &trace->workers[worker].stream->spans[spans - 1] : NULL;
    return last ? hash_u64(last->hash, trace_borrowed(trace, worker, last)) : 0;
}

void calls_pack_load(struct calls_pack *kept, const struct scope *scope, const struct trace *trace)
{
    pack_load(&kept->pack, scope->env->cache, run_slot(scope->run, "calls"), 0);
    struct unpacker in = pack_find(&kept->pack, NAMES_KEY);
    for (size_t left = unpack_count(&in, sizeof(uint64_t)); left && !in.failed; left--)
        in.failed = !ARRAY_PUSH(&kept->names, strtab_find(&trace->names, unpack_bytes(&in)));
}

void calls_pack_release(struct calls_pack *kept)
{
    pack_release(&kept->pack);
    free(kept->names.items);
}

static bool translate(const struct calls_pack *kept, uint32_t *name)
{
    *name = *name < kept->names.count ? kept->names.items[*name] : STRTAB_NONE;
    return *name != STRTAB_NONE;
}

static bool unpack_worker(const struct calls_pack *kept, struct unpacker *in, size_t spans,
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

    bool valid = !in->failed && own->frames.items && own->counters.items &&
                 progress->before_last.counters <= own->counters.count &&
                 progress->before_last.problems <= progress->problems.count;
    for (size_t i = 0; valid && i < own->frames.count; i++)
        valid = own->frames.items[i].caller <= i && translate(kept, &own->frames.items[i].name);
    for (size_t i = 0; valid && i < own->counters.count; i++)
        valid = translate(kept, &own->counters.items[i]);
    for (size_t i = 0; valid && i <= spans; i++)
        valid = own->checkpoints[i].frame <= own->frames.count;
    return valid;
}

void calls_recall(const struct calls_pack *kept, const struct trace *trace, size_t worker,
                  struct worker_calls *own, struct calls_progress *progress)
{
    const size_t span_count = trace->workers[worker].stream->span_count;
    struct unpacker in = pack_find(&kept->pack, key_of(&trace->workers[worker]));
    const uint64_t spans = unpack_u64(&in), whole = unpack_u64(&in), all_but_last = unpack_u64(&in);
    if (spans && spans <= span_count && all_but_last == check_of(trace, worker, spans - 1) &&
        unpack_worker(kept, &in, spans, own, progress)) {
        progress->spans = spans;
        if (whole == check_of(trace, worker, spans) && spans == span_count)
            return;
        progress->spans--;
        own->totals = progress->before_last.totals;
        own->counters.count = progress->before_last.counters;
        problems_truncate(&progress->problems, progress->before_last.problems);
        return;
    }
    own->checkpoints[0] = (struct checkpoint){.floor = INT64_MIN};
    own->totals = (struct call_totals){.sync_mark = NO_TIME};
    own->frames.count = own->counters.count = 0;
    progress->spans = 0;
    problems_release(&progress->problems);
}

static void pack_name(struct strtab *used, const struct trace *trace, uint32_t name,
                      struct buf *out)
{
    const uint32_t id = strtab_add(used, strtab_get(&trace->names, name));
    out->failed |= id == STRTAB_NONE;
    buf_add(out, &id, sizeof id);
}

void calls_pack_store(const struct scope *scope, const struct calls *calls,
                      const struct calls_progress *progress)
{
    const struct trace *trace = calls->trace;
    struct strtab used = {0};
    struct buf out = {0};
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct worker_calls *own = &calls->workers[i];
        const size_t spans = trace->workers[i].stream->span_count;
        if (spans == 0)
            continue;
        const size_t begun = pack_begin_entry(&out, key_of(&trace->workers[i]));
        pack_u64(&out, spans);
        pack_u64(&out, check_of(trace, i, spans));
        pack_u64(&out, check_of(trace, i, spans - 1));
        buf_add(&out, &own->totals, sizeof own->totals);
        buf_add(&out, &progress[i].before_last, sizeof progress[i].before_last);
        buf_add(&out, own->checkpoints, (spans + 1) * sizeof *own->checkpoints);
        pack_u64(&out, own->frames.count * sizeof(struct frame));
        for (size_t j = 0; j < own->frames.count; j++) {
            buf_add(&out, &own->frames.items[j].caller, sizeof(uint32_t));
            pack_name(&used, trace, own->frames.items[j].name, &out);
        }
        pack_u64(&out, own->counters.count * sizeof(uint32_t));
        for (size_t j = 0; j < own->counters.count; j++)
            pack_name(&used, trace, own->counters.items[j], &out);
        problems_pack(&progress[i].problems, &out);
        pack_end_entry(&out, begun);
    }
    const size_t begun = pack_begin_entry(&out, NAMES_KEY);
    strtab_pack(&used, &out);
    pack_end_entry(&out, begun);
    cache_store(scope->env->cache, run_slot(scope->run, "calls"), 0, &out);
    strtab_release(&used);
    buf_release(&out);
}
