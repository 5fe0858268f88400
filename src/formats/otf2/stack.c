/* A location's open calls: those that are recorded, those of samples, and those of tasks. */
#include "formats/otf2/translation.h"

#include "base/hash.h"

enum {
    DEEPEST_SAMPLE = 1024, /* a damaged context may be its own parent */
    MOST_SUSPENDED_CALLS = 1024
};

static int enter(struct translator *t, uint32_t name, uint64_t tick, struct error *err)
{
    if (!ARRAY_PUSH(&t->stack, name))
        return FAIL_MEMORY(err);
    return emit_event(t, &(struct event){.kind = EVENT_ENTER, .name = name}, tick, err);
}

static int unwind(struct translator *t, size_t depth, uint64_t tick, struct error *err)
{
    while (t->stack.count > depth) {
        struct event leave = {.kind = EVENT_LEAVE, .name = t->stack.items[--t->stack.count]};
        if (emit_event(t, &leave, tick, err) < 0)
            return error_code(err);
    }
    return 0;
}

static int end_sample(struct translator *t, uint64_t tick, struct error *err)
{
    const bool was_sampled = t->in_sample;
    t->in_sample = false;
    return was_sampled ? unwind(t, 0, tick, err) : 0;
}

int take_call(struct translator *t, const struct record *record, struct error *err)
{
    const bool by_context =
        record->kind == RECORD_ENTER_CONTEXT || record->kind == RECORD_LEAVE_CONTEXT;
    const uint64_t tick = record->words[0], id = record->words[1];
    const uint32_t name =
        region_name(t, by_context ? (uint32_t)defined(&t->definitions->contexts, id) : id);
    t->has_calls = true;
    if (end_sample(t, tick, err) < 0)
        return error_code(err);
    if (record->kind == RECORD_ENTER || record->kind == RECORD_ENTER_CONTEXT)
        return enter(t, name, tick, err);
    struct event event = t->collective;
    event.kind = EVENT_LEAVE;
    event.name = name;
    t->collective = (struct event){0};
    t->stack.count -= t->stack.count > 0;
    return emit_event(t, &event, tick, err);
}

/* A sample's calls last until one shows otherwise. Within a recorded call it adds nothing. */
int take_sample(struct translator *t, const struct record *record, struct error *err)
{
    if (t->stack.count && !t->in_sample)
        return 0;
    uint32_t names[DEEPEST_SAMPLE]; /* the innermost is first */
    size_t count = 0, shared = 0;
    const struct map *contexts = &t->definitions->contexts;
    for (const uint64_t *context = map_find(contexts, record->words[1]);
         context && count < DEEPEST_SAMPLE; context = map_find(contexts, *context >> 32))
        names[count++] = region_name(t, (uint32_t)*context);
    while (shared < MIN(count, t->stack.count) &&
           t->stack.items[shared] == names[count - shared - 1])
        shared++;

    t->in_sample = true;
    t->sampled_at = record->words[0];
    int status = unwind(t, shared, t->sampled_at, err);
    for (size_t i = count - shared; status == 0 && i-- > 0;)
        status = enter(t, names[i], t->sampled_at, err);
    return status;
}

int end_stack(struct translator *t, struct error *err)
{
    t->trace->sampled |= t->in_sample && !t->has_calls;
    return end_sample(t, t->sampled_at, err);
}

static uint64_t call_key(uint64_t task, size_t depth)
{
    return hash_bytes(task, &depth, sizeof depth);
}

static int suspend_task(struct translator *t, uint64_t tick, struct error *err)
{
    for (size_t i = 0; i < MOST_SUSPENDED_CALLS && t->task_depth + i < t->stack.count; i++) {
        uint64_t *name = map_put(&t->suspended, call_key(t->task, i));
        if (!name)
            return FAIL_MEMORY(err);
        *name = t->stack.items[t->task_depth + i];
    }
    return unwind(t, t->task_depth, tick, err);
}

static int resume_task(struct translator *t, uint64_t tick, struct error *err)
{
    t->task_depth = t->stack.count;
    const uint64_t *name;
    for (size_t i = 0; (name = map_find(&t->suspended, call_key(t->task, i))); i++) {
        if (enter(t, (uint32_t)*name, tick, err) < 0)
            return error_code(err);
        map_remove(&t->suspended, call_key(t->task, i));
    }
    return 0;
}

/*
 * Calls nest only within a task. So those of a task that is suspended are left, and entered again
 * when it goes on. The thread's own calls stay open around them.
 */
int take_task_switch(struct translator *t, const struct record *record, struct error *err)
{
    const uint64_t tick = record->words[0];
    if (end_sample(t, tick, err) < 0 || (t->task && suspend_task(t, tick, err) < 0))
        return error_code(err);
    t->task = record->words[1];
    struct event link = link_event(t, LINK_TASK_SWITCH, t->task);
    return emit_event(t, &link, tick, err) < 0 ? error_code(err) : resume_task(t, tick, err);
}
