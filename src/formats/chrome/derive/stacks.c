#include "formats/chrome/derive/stacks.h"

#include <stdlib.h>

/* Whether a thread that records nothing for a while may be waiting for an operation. */
enum gap {
    GAP_WORKS,
    GAP_WAITS_IF_WOKEN, /* only if it goes on soon after the operation's end */
    GAP_WAITS
};

struct frame {
    int64_t end;
    uint32_t path;
    enum role role;
    bool is_annotation; /* so it may have any code within it, of which nothing is recorded */
};

struct thread_stack {
    ARRAY(struct frame) stack;
    uint32_t path;
    enum gap gap;
    int64_t since;
    struct writer writer; /* zeroed if the thread has no stream */
};

static void write_waits(struct thread_stack *thread, int64_t until)
{
    struct wait_span wait;
    while (thread->gap != GAP_WORKS && writer_find_wait(&thread->writer, until, &wait) &&
           (thread->gap == GAP_WAITS || until - wait.to <= (wait.to - wait.from) / 4))
        writer_wait(&thread->writer, &wait, thread->path);
}

static struct thread_stack *main_thread(const struct stacks *stacks)
{
    return &stacks->threads[stacks->draft->main_track];
}

static struct origin host_origin(const struct stacks *stacks)
{
    const struct thread_stack *thread = main_thread(stacks);
    return (struct origin){thread->path, job_step_at(&stacks->draft->rank, thread->since)};
}

/* The thread's stack has changed at `time`. */
static void move(struct stacks *stacks, struct thread_stack *thread, int64_t time, enum gap gap)
{
    const uint32_t path =
        thread->stack.count ? thread->stack.items[thread->stack.count - 1].path : EMPTY_PATH;
    if (stacks->device.writer && thread == main_thread(stacks)) {
        device_advance(&stacks->device, time, host_origin(stacks));
    } else if (thread->writer.draft) {
        write_waits(thread, time);
        writer_move(&thread->writer, time, path);
    }
    thread->path = path;
    thread->gap = gap;
    thread->since = time;
}

static bool blocks(enum role role)
{
    return role == ROLE_BLOCKING || role == ROLE_ENQUEUE;
}

static void pop(struct stacks *stacks, struct thread_stack *thread, int64_t time)
{
    const struct frame *left = &thread->stack.items[--thread->stack.count];
    const struct frame *caller = thread->stack.count ? left - 1 : NULL;
    enum gap gap = GAP_WAITS;
    if (caller && caller->role == ROLE_GLOO)
        gap = GAP_WORKS; /* it is a wait as it stands */
    else if (caller && !caller->is_annotation && !blocks(caller->role) && !blocks(left->role))
        gap = GAP_WAITS_IF_WOKEN;
    move(stacks, thread, time, gap);
}

static void pop_ended(struct stacks *stacks, struct thread_stack *thread, int64_t time)
{
    while (thread->stack.count && thread->stack.items[thread->stack.count - 1].end <= time)
        pop(stacks, thread, thread->stack.items[thread->stack.count - 1].end);
}

/* Makes the slice fit into the thread's stack, and returns its end. */
static int64_t make_room(struct stacks *stacks, struct thread_stack *thread,
                         const struct slice *slice)
{
    pop_ended(stacks, thread, slice->start);
    while (thread->stack.count) {
        const int64_t outer_end = thread->stack.items[thread->stack.count - 1].end;
        if (outer_end >= slice->end)
            break;
        /* A GPU is busy until its last kernel ends. */
        if (outer_end - slice->start > slice->end - outer_end && !runs_on_device(slice->category))
            return outer_end;
        pop(stacks, thread, slice->start);
    }
    return slice->end;
}

/* Autograd's threads work for the main one, which is in backward() meanwhile. */
static void note_launch(struct stacks *stacks, struct thread_stack *thread,
                        const struct slice *launch)
{
    struct thread_stack *main = main_thread(stacks);
    pop_ended(stacks, main, launch->start);
    move(stacks, main, launch->start, main->gap);
    struct origin origin = host_origin(stacks);
    for (size_t i = 0; thread != main && i < thread->stack.count; i++)
        origin.path = paths_extend(&stacks->paths, origin.path,
                                   path_at(&stacks->paths, thread->stack.items[i].path).name);
    device_launch(&stacks->device, launch->correlation, origin);
}

/* A schedule with `repeat` records some steps, exports them, and later records some more. */
static void note_resumption(struct stacks *stacks, int64_t time)
{
    const struct step *steps = stacks->draft->rank.steps.items;
    const size_t count = stacks->draft->rank.steps.count;
    size_t next;
    BISECT(next, count, steps[next].host_end <= time);
    if (next <= stacks->resumed || next == count ||
        steps[next].number - 1 == steps[next - 1].number ||
        time - steps[next - 1].host_end < steps[next].host_start - time)
        return;
    stacks->resumed = next;
    struct thread_stack *main = main_thread(stacks);
    main->gap = GAP_WORKS;
    move(stacks, main, time, GAP_WORKS);
    writer_resume(&main->writer);
}

void stacks_push(struct stacks *stacks, const struct slice *slice)
{
    struct thread_stack *thread = &stacks->threads[slice->track];
    const struct draft_name *name = &stacks->draft->names.items[slice->name];
    const int64_t end = make_room(stacks, thread, slice);
    if (stacks->aspect == ASPECT_RANKS && thread == main_thread(stacks) && !thread->stack.count)
        note_resumption(stacks, slice->start);
    if (stacks->device.writer && slice->correlation != NO_CORRELATION)
        note_launch(stacks, thread, slice);
    const bool computes = slice->category == CATEGORY_OPERATOR ||
                          slice->category == CATEGORY_RUNTIME || name->role == ROLE_BUILT_IN ||
                          name->role == ROLE_GLOO;
    const struct frame frame = {
        end, paths_extend(&stacks->paths, thread->path, name->function), name->role,
        slice->category == CATEGORY_ANNOTATION || slice->category == CATEGORY_OTHER};
    stacks->paths.failed |= !ARRAY_PUSH(&thread->stack, frame);
    const enum gap gap = computes ? GAP_WORKS : GAP_WAITS_IF_WOKEN;
    move(stacks, thread, slice->start, blocks(name->role) ? GAP_WAITS : gap);
}

void stacks_value(struct stacks *stacks, const struct slice *slice, double value)
{
    writer_value(&stacks->threads[slice->track].writer, slice->start,
                 stacks->draft->names.items[slice->name].function, value);
}

int stacks_open(struct stacks *stacks, struct rank_draft *draft, enum trace_aspect aspect,
                struct spool *spool, uint64_t place, struct error *err)
{
    *stacks = (struct stacks){.draft = draft, .aspect = aspect};
    stacks->threads = array_new(draft->rank.track_count, sizeof *stacks->threads);
    if (!stacks->threads)
        return FAIL_MEMORY(err);
    struct writer *main = &main_thread(stacks)->writer;
    if (aspect == ASPECT_RANKS) {
        if (draft->rank.has_device)
            stacks->device = (struct device){&draft->rank, &stacks->paths, main};
        writer_open(main, draft, &stacks->paths, OPERATIONS_LINKED, spool, place, err);
        return 0;
    }
    for (uint32_t track = 0; track < draft->rank.track_count; track++)
        writer_open(&stacks->threads[track].writer, draft, &stacks->paths,
                    track == draft->main_track ? OPERATIONS_AWAITED : OPERATIONS_NONE, spool,
                    place + track, err);
    return 0;
}

int stacks_close(struct stacks *stacks, struct error *err)
{
    const uint32_t count = stacks->threads ? stacks->draft->rank.track_count : 0;
    for (uint32_t track = 0; track < count; track++)
        pop_ended(stacks, &stacks->threads[track], INT64_MAX);
    if (stacks->device.writer)
        device_finish(&stacks->device);
    else if (count && stacks->aspect == ASPECT_RANKS)
        write_waits(main_thread(stacks), INT64_MAX);
    int result = stacks->paths.failed ? FAIL_MEMORY(err) : 0;
    for (uint32_t track = 0; track < count; track++) {
        const int closed = writer_close(&stacks->threads[track].writer);
        result = MIN(result, closed);
        free(stacks->threads[track].stack.items);
    }
    device_release(&stacks->device);
    paths_release(&stacks->paths);
    free(stacks->threads);
    return result;
}
