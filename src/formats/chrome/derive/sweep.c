#include "formats/chrome/derive/sweep.h"

#include "formats/chrome/derive/stacks.h"
#include "index/sorter.h"

enum {
    CHECK_EVERY = 1 << 16 /* slices between two looks at whether the work was cancelled */
};

struct sweep {
    struct rank_draft *draft;
    struct sorter *sorter;
    uint64_t serial;
    struct stacks threads, whole; /* for ASPECT_THREADS and ASPECT_RANKS */
};

/* What goes through the sorter. */
struct item {
    struct slice slice;
    bool is_value;
    double value;
};

static int add_item(struct sweep *sweep, const struct item *item, struct error *err)
{
    const struct slice *slice = &item->slice;
    const struct sort_key key = {0, slice->start,
                                 UINT64_MAX - (uint64_t)(slice->end - slice->start),
                                 UINT64_MAX - sweep->serial++}; /* a caller is read last */
    char *room = sorter_add(sweep->sorter, &key, sizeof *item, err);
    if (room)
        memcpy(room, item, sizeof *item);
    return room ? 0 : error_code(err);
}

static int take_value(void *arg, const struct slice *slice, double value, struct error *err)
{
    return add_item(arg, &(struct item){*slice, true, value}, err);
}

/* The writer has such slices as operations. */
static bool is_operation(const struct draft_name *name)
{
    return name->role == ROLE_GLOO || name->role == ROLE_NCCL_LAUNCH ||
           name->role == ROLE_NCCL_KERNEL;
}

static int take_slice(void *arg, const struct slice *slice, struct str args, struct error *err)
{
    (void)args;
    struct sweep *sweep = arg;
    const struct draft_name *name = &sweep->draft->names.items[slice->name];
    if (runs_on_device(slice->category) && !is_operation(name))
        device_add(&sweep->whole.device,
                   (struct kernel){slice->start, slice->end, slice->correlation, name->function});
    return add_item(sweep, &(struct item){*slice}, err);
}

/* A rank's progress is measured from its first step to its last. The rest is the profiler's. */
static bool clip_to_steps(const struct job_rank *rank, struct slice *slice)
{
    if (!rank->steps.count)
        return true;
    slice->start = MAX(slice->start, rank->steps.items[0].host_start);
    slice->end = MIN(slice->end, rank->steps.items[rank->steps.count - 1].host_end);
    return slice->start <= slice->end;
}

/* Other threads matter to the rank only by what they launch. */
static void push_slice(struct sweep *sweep, struct slice slice)
{
    const struct rank_draft *draft = sweep->draft;
    stacks_push(&sweep->threads, &slice);
    if (!runs_on_device(slice.category) && !is_operation(&draft->names.items[slice.name]) &&
        (draft->rank.has_device || slice.track == draft->main_track) &&
        clip_to_steps(&draft->rank, &slice))
        stacks_push(&sweep->whole, &slice);
}

static int write_items(struct sweep *sweep, struct error *err)
{
    device_start(&sweep->whole.device);
    struct sorted record;
    int result = sorter_finish(sweep->sorter, err);
    for (uint64_t n = 1; result >= 0 && (result = sorter_next(sweep->sorter, &record, err)) > 0;
         n++) {
        struct item item;
        memcpy(&item, record.bytes.data, sizeof item);
        if (item.is_value)
            stacks_value(&sweep->threads, &item.slice, item.value);
        else
            push_slice(sweep, item.slice);
        if (n % CHECK_EVERY == 0)
            result = pool_check(sweep->draft->env->cpus, err);
    }
    return result;
}

int sweep_rank(struct rank_draft *draft, struct spool *spool, uint64_t first_place, size_t budget,
               struct error *err)
{
    struct sweep sweep = {draft, sorter_new(draft->env, budget, err)};
    const uint64_t last_place = first_place + draft->rank.track_count;
    bool done = sweep.sorter &&
                stacks_open(&sweep.threads, draft, ASPECT_THREADS, spool, first_place, err) == 0 &&
                stacks_open(&sweep.whole, draft, ASPECT_RANKS, spool, last_place, err) == 0 &&
                draft_read(draft, take_slice, take_value, &sweep, err) == 0 &&
                write_items(&sweep, err) == 0;
    done &= stacks_close(&sweep.threads, err) == 0;
    done &= stacks_close(&sweep.whole, err) == 0;
    sorter_free(sweep.sorter);
    return done ? 0 : error_code(err);
}
