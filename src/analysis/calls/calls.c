#include "analysis/calls/calls.h"

#include "analysis/calls/calls_pack.h"
#include "base/hash.h"
#include "index/share.h"
#include "model/detail.h"

#include <stdlib.h>

struct written_frame {
    uint32_t number;
    uint64_t inner;
};

/* The pass over one worker. */
struct worker_pass {
    struct worker_calls *own;
    struct call_tracker tracker;
    struct strtab *categories;
    struct cache_draft *draft;
    struct map counters;
    struct map names; /* from the trace's ids to the frames' own + 1 */
    /* The frames of the last checkpoint, outermost first. */
    ARRAY(struct written_frame) written;
    struct events events;
};

static int resume(struct worker_pass *state, const struct calls *calls, size_t worker, size_t span,
                  struct error *err)
{
    const struct worker_calls *own = state->own;
    if (tracker_seek(&state->tracker, calls, worker, span, err) < 0)
        return error_code(err);
    for (size_t i = 0; i < own->counters.count; i++)
        if (!map_put(&state->counters, own->counters.items[i]))
            return FAIL_MEMORY(err);
    for (size_t i = 0; i < own->names.count; i++) {
        uint64_t *number = map_put(&state->names, own->names.items[i]);
        if (!number)
            return FAIL_MEMORY(err);
        *number = i + 1;
    }
    if (!ARRAY_RESERVE(&state->written, state->tracker.stack.count))
        return FAIL_MEMORY(err);
    state->written.count = state->tracker.stack.count;
    uint32_t at = calls_checkpoint(calls, worker, span).frame;
    for (size_t depth = state->written.count; at && depth-- > 0;) {
        const struct frame frame = calls_frame(calls, worker, at);
        state->written.items[depth] = (struct written_frame){at, frame.inner};
        at = frame.caller;
    }
    return 0;
}

static uint32_t innermost_written(const struct worker_pass *state)
{
    return state->written.count ? state->written.items[state->written.count - 1].number : 0;
}

/* Writes the outermost open call that has no frame yet. */
static int write_frame(struct worker_pass *state, struct error *err)
{
    struct worker_calls *own = state->own;
    const uint32_t depth = (uint32_t)state->written.count, name = state->tracker.stack.items[depth];
    uint64_t *number = map_put(&state->names, name);
    if (!number || (!*number && !ARRAY_PUSH(&own->names, name)))
        return FAIL_MEMORY(err);
    *number = *number ? *number : own->names.count;
    const struct call_timer *call = &state->tracker.timers.items[depth];
    const struct frame frame = {call->start,           call->inner,    innermost_written(state),
                                (uint32_t)*number - 1, call->category, depth};
    if (own->frames.count == UINT32_MAX)
        return FAIL(err, EFBIG, "a worker has more than 2^32 calls that are open at checkpoints");
    if (!paged_append(&own->frames, &frame) ||
        !ARRAY_PUSH(&state->written,
                    (struct written_frame){(uint32_t)own->frames.count, call->inner}))
        return FAIL_MEMORY(err);
    return paged_spill(&own->frames, state->draft, err);
}

static int add_checkpoint(struct worker_pass *state, struct error *err)
{
    struct call_tracker *tracker = &state->tracker;
    struct worker_calls *own = state->own;
    /* The frames that the tracker still has, unchanged, are shared. */
    size_t shared = MIN(state->written.count, tracker->lowest);
    while (shared &&
           state->written.items[shared - 1].inner != tracker->timers.items[shared - 1].inner)
        shared--;
    for (state->written.count = shared; state->written.count < tracker->stack.count;)
        if (write_frame(state, err) < 0)
            return error_code(err);
    tracker->lowest = tracker->stack.count;
    const struct checkpoint checkpoint = {tracker->decoder, tracker->floor,
                                          innermost_written(state), tracker->overflow,
                                          own->totals.name_bytes};
    return paged_append(&own->checkpoints, &checkpoint)
               ? paged_spill(&own->checkpoints, state->draft, err)
               : FAIL_MEMORY(err);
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
    struct bundle_writer writer;
};

static int index_worker(void *arg, size_t step, struct error *err)
{
    struct pass *pass = arg;
    const size_t worker = pass->due.items[step].index;
    const struct trace *trace = pass->calls->trace;
    const struct stream *stream = trace->workers[worker].stream;
    struct calls_progress *progress = &pass->progress[worker];
    struct worker_pass state = {
        &pass->calls->workers[worker],
        {.problems = &progress->problems, .categories = &progress->categories},
        &progress->categories,
        &pass->writer.draft};
    struct span_reader reader = {pass->env, stream, stream->span_count};
    int result = resume(&state, pass->calls, worker, progress->spans, err);
    for (size_t i = progress->spans; result == 0 && i < stream->span_count; i++) {
        progress->before_last =
            (struct calls_mark){state.own->totals, state.own->frames.count,
                                state.own->counters.count, progress->problems.count};
        const char *bytes = span_read(&reader, i, err);
        if (!bytes || tracker_decode(&state.tracker, &reader.span, bytes, &state.events, err) < 0 ||
            count_events(&state, err) < 0 ||
            tracker_nest(&state.tracker, state.events.items, state.events.count, NULL, err) < 0 ||
            add_checkpoint(&state, err) < 0)
            result = error_code(err);
        pass->env->work_done += reader.span.length;
    }
    if (result == 0 && (paged_seal(&state.own->checkpoints, state.draft, err) < 0 ||
                        paged_seal(&state.own->frames, state.draft, err) < 0))
        result = error_code(err);
    span_reader_release(&reader);
    tracker_release(&state.tracker);
    free(state.events.items);
    free(state.written.items);
    map_release(&state.counters);
    map_release(&state.names);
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

static int report_open_calls(struct calls *calls, size_t worker, struct error *err)
{
    const struct trace_worker *info = &calls->trace->workers[worker];
    const uint32_t innermost = calls_checkpoint(calls, worker, info->stream->span_count).frame;
    const struct frame frame =
        innermost ? calls_frame(calls, worker, innermost) : (struct frame){0};
    const int result = stream_check(info->stream, err);
    if (!innermost || result < 0)
        return result;
    const size_t depth = frame.depth + 1;
    const struct str name = strtab_get(&calls->trace->names, frame.name);
    problems_add(
        &calls->problems, info->unfinished ? SEVERITY_UNFINISHED : SEVERITY_NOTE, info->file,
        stream_is_spooled(info->stream) ? NOWHERE : AT_BYTE(stream_length(info->stream)),
        "worker %s ends inside '%.*s' with %zu call%s still open, closed at its last event",
        worker_name(info->id).text, (int)MIN(name.size, 120), name.data, depth,
        depth == 1 ? "" : "s");
    return 0;
}

static int add_paradigms(struct strtab *categories, struct error *err)
{
    for (int i = PARADIGM_NONE + 1; i < PARADIGM_COUNT; i++)
        if (strtab_add(categories, str_of(paradigm_name((enum paradigm)i))) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    return 0;
}

/* Makes a worker's own categories stand for those of all. */
static int join_categories(struct calls *calls, size_t worker, const struct strtab *own,
                           struct error *err)
{
    struct id_list *ids = &calls->workers[worker].categories;
    for (ids->count = 0; ids->count < strtab_count(own);) {
        const uint32_t id = strtab_add(&calls->categories, strtab_get(own, (uint32_t)ids->count));
        if (id == STRTAB_NONE || !ARRAY_PUSH(ids, id))
            return FAIL_MEMORY(err);
    }
    return 0;
}

static int plan_pass(struct pass *pass, const struct bundle *kept, struct error *err)
{
    const struct trace *trace = pass->calls->trace;
    for (size_t i = 0; i < trace->worker_count; i++) {
        const struct stream *stream = trace->workers[i].stream;
        if (calls_recall(kept, trace, i, &pass->calls->workers[i], &pass->progress[i], err) < 0)
            return error_code(err);
        const struct work_item item = {
            i, stream_bytes(stream, pass->progress[i].spans, stream->span_count)};
        if (pass->progress[i].spans < stream->span_count && !ARRAY_PUSH(&pass->due, item))
            return FAIL_MEMORY(err);
    }
    return 0;
}

static int run_pass(struct pass *pass, struct error *err)
{
    struct env *env = pass->env;
    if (share_choose(env, &pass->due, err) < 0 ||
        pool_for(env_readers(env), pass->due.count, index_worker, pass, err) < 0)
        return error_code(err);
    const bool sharing = env->share.members != 0;
    for (size_t i = 0; i < (sharing ? pass->due.count : pass->calls->trace->worker_count); i++) {
        const size_t worker = sharing ? pass->due.items[i].index : i;
        calls_pack(pass->calls, worker, &pass->progress[worker], &pass->writer);
    }
    return bundle_store(&pass->writer, err);
}

static size_t cost_of(const struct worker_calls *own)
{
    return sizeof *own + paged_cost(&own->checkpoints) + paged_cost(&own->frames) +
           (own->names.capacity + own->categories.capacity + own->counters.capacity) *
               sizeof(uint32_t);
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
    bundle_writer_init(&pass.writer, pass.env, slot, 0);
    if (result == 0 && pass.due.count)
        result = run_pass(&pass, err);
    bundle_writer_release(&pass.writer);

    if (result == 0)
        result = add_paradigms(&calls->categories, err);
    problems_join(&calls->problems, &trace->problems);
    for (size_t i = 0; i < trace->worker_count; i++) {
        join_problems(calls, i, &pass.progress[i].problems);
        if (result == 0)
            result = join_categories(calls, i, &pass.progress[i].categories, err);
        strtab_release(&pass.progress[i].categories);
        if (result == 0)
            result = report_open_calls(calls, i, err);
        *cost += cost_of(&calls->workers[i]);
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
    for (size_t i = 0; calls->workers && i < calls->trace->worker_count; i++)
        worker_calls_release(&calls->workers[i]);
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
