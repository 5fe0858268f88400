#include "analysis/calls/calls.h"

#include "analysis/calls/calls_pack.h"
#include "base/hash.h"
#include "index/share.h"
#include "model/detail.h"

#include <stdlib.h>

static size_t depth_at(const struct worker_calls *own, size_t span)
{
    const uint32_t innermost = own->checkpoints[span].frame;
    return innermost ? own->frames.items[innermost - 1].depth + 1 : 0;
}

static int restore(struct call_tracker *tracker, const struct trace *trace,
                   const struct worker_calls *own, size_t worker, size_t span, struct error *err)
{
    const struct checkpoint *checkpoint = &own->checkpoints[span];
    tracker->stack.count = 0;
    if (tracker_reserve(tracker, depth_at(own, span), err) < 0)
        return error_code(err);
    tracker->stack.count = depth_at(own, span);
    for (uint32_t at = checkpoint->frame; at; at = own->frames.items[at - 1].caller) {
        const struct frame *frame = &own->frames.items[at - 1];
        tracker->stack.items[frame->depth] = frame->name;
        tracker->timers.items[frame->depth] =
            (struct call_timer){frame->start, frame->inner, frame->category};
    }
    tracker->trace = trace;
    tracker->worker = worker;
    tracker->decoder = checkpoint->decoder;
    tracker->floor = checkpoint->floor;
    tracker->overflow = checkpoint->overflow;
    tracker->lowest = tracker->stack.count;
    return 0;
}

int tracker_seek(struct call_tracker *tracker, const struct calls *calls, size_t worker,
                 size_t span, struct error *err)
{
    return restore(tracker, calls->trace, &calls->workers[worker], worker, span, err);
}

/* The pass over one worker. */
struct worker_pass {
    struct worker_calls *own;
    struct call_tracker tracker;
    struct strtab *categories;
    struct map counters;
    struct events events;
};

static int remember_counters(struct worker_pass *state, struct error *err)
{
    for (size_t i = 0; i < state->own->counters.count; i++)
        if (!map_put(&state->counters, state->own->counters.items[i]))
            return FAIL_MEMORY(err);
    return 0;
}

/* The innermost frame of the checkpoint before that the tracker still has, unchanged. */
static uint32_t shared_frame(const struct worker_pass *state, size_t span)
{
    uint32_t at = state->own->checkpoints[span - 1].frame;
    for (; at; at = state->own->frames.items[at - 1].caller) {
        const struct frame *frame = &state->own->frames.items[at - 1];
        if (frame->depth < state->tracker.lowest &&
            frame->inner == state->tracker.timers.items[frame->depth].inner)
            break;
    }
    return at;
}

static int set_checkpoint(struct worker_pass *state, size_t span, struct error *err)
{
    struct call_tracker *tracker = &state->tracker;
    struct worker_calls *own = state->own;
    uint32_t caller = shared_frame(state, span);
    for (uint32_t depth = caller ? own->frames.items[caller - 1].depth + 1 : 0;
         depth < tracker->stack.count; depth++) {
        const struct call_timer *call = &tracker->timers.items[depth];
        const struct frame frame = {
            call->start, call->inner, caller, tracker->stack.items[depth], call->category, depth};
        if (!ARRAY_PUSH(&own->frames, frame))
            return FAIL_MEMORY(err);
        caller = (uint32_t)own->frames.count;
    }
    tracker->lowest = tracker->stack.count;
    own->checkpoints[span] = (struct checkpoint){tracker->decoder, tracker->floor, caller,
                                                 tracker->overflow, own->totals.name_bytes};
    return 0;
}

static bool add_category(struct worker_pass *state, const struct event *enter)
{
    const struct str category = detail_at(enter->detail).category;
    return category.size == 0 || strtab_add(state->categories, category) != STRTAB_NONE;
}

static int count_events(struct worker_pass *state, struct error *err)
{
    const struct trace *trace = state->tracker.trace;
    const struct str *const names = trace->names.strings.items;
    struct call_totals totals = state->own->totals;
    for (size_t i = 0; i < state->events.count; i++) {
        const struct event *event = &state->events.items[i];
        totals.name_bytes += names[event->name].size;
        if (event->detailed && event->kind == EVENT_ENTER && !add_category(state, event))
            return FAIL_MEMORY(err);
        if (event->kind <= EVENT_LEAVE)
            continue;
        totals.messages += event->kind == EVENT_SEND || event->kind == EVENT_RECV;
        if (event->kind == EVENT_MARK && totals.sync_mark == NO_TIME &&
            trace->name_info.items[event->name].flags & NAME_SYNC_MARK)
            totals.sync_mark = event->time;
        if (event->kind == EVENT_VALUE && !map_find(&state->counters, event->name) &&
            !(map_put(&state->counters, event->name) &&
              ARRAY_PUSH(&state->own->counters, event->name)))
            return FAIL_MEMORY(err);
    }
    totals.events += state->events.count;
    state->own->totals = totals;
    return 0;
}

struct pass {
    struct env *env;
    struct calls *calls;
    struct calls_progress *progress;
    struct work_list due;
};

static int index_worker(void *arg, size_t step, struct error *err)
{
    const struct pass *pass = arg;
    const size_t worker = pass->due.items[step].index;
    const struct trace *trace = pass->calls->trace;
    const struct stream *stream = trace->workers[worker].stream;
    struct calls_progress *progress = &pass->progress[worker];
    struct worker_pass state = {
        &pass->calls->workers[worker],
        {.problems = &progress->problems, .categories = &progress->categories},
        &progress->categories};
    struct span_reader reader = {pass->env, stream, stream->span_count};
    int result = restore(&state.tracker, trace, state.own, worker, progress->spans, err);
    if (result == 0)
        result = remember_counters(&state, err);
    for (size_t i = progress->spans; result == 0 && i < stream->span_count; i++) {
        progress->before_last =
            (struct calls_mark){state.own->totals, state.own->frames.count,
                                state.own->counters.count, progress->problems.count};
        const char *bytes = span_read(&reader, i, err);
        if (!bytes || tracker_decode(&state.tracker, &reader.span, bytes, &state.events, err) < 0 ||
            count_events(&state, err) < 0 ||
            tracker_nest(&state.tracker, state.events.items, state.events.count, NULL, err) < 0 ||
            set_checkpoint(&state, i + 1, err) < 0)
            result = error_code(err);
        pass->env->work_done += reader.span.length;
    }
    span_reader_release(&reader);
    tracker_release(&state.tracker);
    free(state.events.items);
    map_release(&state.counters);
    return result < 0 ? result : problems_check(&progress->problems, err);
}

/* What a running job might yet have mended is an error once its worker has finished. */
static void join_problems(struct calls *calls, size_t worker, struct problems *found)
{
    for (size_t i = 0; !calls->trace->workers[worker].unfinished && i < found->count; i++)
        if (found->items[i].severity == SEVERITY_UNFINISHED)
            found->items[i].severity = SEVERITY_ERROR;
    problems_join(&calls->problems, found);
    problems_release(found);
}

static void report_open_calls(struct calls *calls, size_t worker)
{
    const struct trace_worker *info = &calls->trace->workers[worker];
    const struct worker_calls *own = &calls->workers[worker];
    const uint32_t innermost = own->checkpoints[info->stream->span_count].frame;
    const size_t depth = depth_at(own, info->stream->span_count);
    if (depth == 0)
        return;
    const struct str name = strtab_get(&calls->trace->names, own->frames.items[innermost - 1].name);
    problems_add(
        &calls->problems, info->unfinished ? SEVERITY_UNFINISHED : SEVERITY_NOTE, info->file,
        stream_is_spooled(info->stream) ? NOWHERE : AT_BYTE(stream_length(info->stream)),
        "worker %s ends inside '%.*s' with %zu call%s still open, closed at its last event",
        worker_name(info->id).text, (int)MIN(name.size, 120), name.data, depth,
        depth == 1 ? "" : "s");
}

static int add_paradigms(struct strtab *categories, struct error *err)
{
    for (int i = PARADIGM_NONE + 1; i < PARADIGM_COUNT; i++)
        if (strtab_add(categories, str_of(paradigm_name((enum paradigm)i))) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    return 0;
}

/* Moves a worker's frames from its own categories to those of all. */
static int join_categories(struct calls *calls, size_t worker, const struct strtab *own,
                           struct error *err)
{
    for (uint32_t i = 0; i < strtab_count(own); i++)
        if (strtab_add(&calls->categories, strtab_get(own, i)) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    for (size_t i = 0; strtab_count(own) && i < calls->workers[worker].frames.count; i++) {
        uint32_t *category = &calls->workers[worker].frames.items[i].category;
        if (*category)
            *category = strtab_find(&calls->categories, strtab_get(own, *category - 1)) + 1;
    }
    return 0;
}

static int plan_pass(struct pass *pass, const struct bundle *kept, struct error *err)
{
    const struct trace *trace = pass->calls->trace;
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct stream *stream = trace->workers[i].stream;
        struct worker_calls *own = &pass->calls->workers[i];
        own->checkpoints = malloc((stream->span_count + 1) * sizeof *own->checkpoints);
        if (!own->checkpoints)
            return FAIL_MEMORY(err);
        calls_recall(kept, trace, i, own, &pass->progress[i]);
        const struct work_item item = {
            i, stream_bytes(stream, pass->progress[i].spans, stream->span_count)};
        if (pass->progress[i].spans < stream->span_count && !ARRAY_PUSH(&pass->due, item))
            return FAIL_MEMORY(err);
    }
    return 0;
}

static int run_pass(struct pass *pass, uint64_t slot, struct error *err)
{
    struct env *env = pass->env;
    if (share_choose(env, &pass->due, err) < 0 ||
        pool_for(env_readers(env), pass->due.count, index_worker, pass, err) < 0)
        return error_code(err);
    const bool sharing = env->share.members != 0;
    struct buf record = {0};
    for (size_t i = 0; i < (sharing ? pass->due.count : pass->calls->trace->worker_count); i++) {
        const size_t worker = sharing ? pass->due.items[i].index : i;
        calls_pack(pass->calls, worker, &pass->progress[worker], &record);
    }
    const int result = sharing ? share_leave(env, slot, 0, &record, err) : 0;
    if (!sharing)
        cache_store(env->cache, slot, 0, &record);
    buf_release(&record);
    return result;
}

static int compare_workers(const void *a, const void *b, void *arg)
{
    const struct trace_worker *workers = arg;
    const size_t left = *(const size_t *)a, right = *(const size_t *)b;
    const int order = worker_compare(workers[left].id, workers[right].id);
    return order ? order : COMPARE(left, right);
}

struct request {
    const struct scope *scope;
    const struct trace *trace;
};

static int build_calls(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct request *request = arg;
    struct calls *calls = value;
    const struct trace *trace = calls->trace = memo_hold(request->trace);
    struct pass pass = {request->scope->env, calls,
                        array_new(trace->worker_count, sizeof *pass.progress)};
    calls->workers = array_new(trace->worker_count, sizeof *calls->workers);
    calls->order = array_new(trace->worker_count, sizeof *calls->order);
    if (!pass.progress || !calls->workers || !calls->order) {
        free(pass.progress);
        return FAIL_MEMORY(err);
    }
    for (size_t i = 0; i < trace->worker_count; i++)
        calls->order[i] = i;
    qsort_r(calls->order, trace->worker_count, sizeof *calls->order, compare_workers,
            trace->workers);

    const uint64_t slot = run_slot(request->scope->run, "calls") + trace->aspect;
    struct bundle kept = {0};
    bundle_load(&kept, pass.env->cache, slot, 0);
    int result = plan_pass(&pass, &kept, err);
    bundle_release(&kept);
    if (result == 0 && pass.due.count)
        result = run_pass(&pass, slot, err);

    if (result == 0)
        result = add_paradigms(&calls->categories, err);
    problems_join(&calls->problems, &trace->problems);
    for (size_t i = 0; i < trace->worker_count; i++) {
        join_problems(calls, i, &pass.progress[i].problems);
        if (result == 0)
            result = join_categories(calls, i, &pass.progress[i].categories, err);
        strtab_release(&pass.progress[i].categories);
        if (result == 0)
            report_open_calls(calls, i);
        *cost += sizeof *calls->workers + calls->workers[i].frames.capacity * sizeof(struct frame) +
                 (trace->workers[i].stream->span_count + 1) * sizeof(struct checkpoint);
    }
    *cost += problems_cost(&calls->problems) + strtab_cost(&calls->categories);
    free(pass.progress);
    free(pass.due.items);
    if (result == 0)
        env_report(pass.env, &calls->problems);
    return result < 0 ? result : problems_check(&calls->problems, err);
}

static void release_calls(void *value)
{
    struct calls *calls = value;
    for (size_t i = 0; calls->workers && i < calls->trace->worker_count; i++) {
        free(calls->workers[i].checkpoints);
        free(calls->workers[i].frames.items);
        free(calls->workers[i].counters.items);
    }
    free(calls->workers);
    free(calls->order);
    strtab_release(&calls->categories);
    problems_release(&calls->problems);
    memo_put(calls->trace);
}

const struct calls *calls_get(const struct scope *scope, const struct trace *trace,
                              struct error *err)
{
    static const struct memo_type type = {sizeof(struct calls), build_calls, release_calls};
    const struct request request = {scope, trace};
    return memo_get(scope->env->models, &type, hash_u64(scope->run->version, trace->identity),
                    &request, NULL, err);
}

const void *calls_memo(const struct scope *scope, const struct trace *trace,
                       const struct memo_type *type, struct error *err)
{
    const struct calls_scope request = {scope, calls_get(scope, trace, err)};
    if (!request.calls)
        return NULL;
    const void *value =
        memo_get(scope->env->models, type, hash_u64(scope_key(scope), trace->identity), &request,
                 request.calls, err);
    memo_put(request.calls);
    return value;
}
