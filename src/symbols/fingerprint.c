#include "symbols/fingerprint.h"

#include "base/clock.h"

#define FINGERPRINT_LIFETIME (500 * MILLISECOND)

void fingerprint_start(struct fingerprint *fingerprint)
{
    *fingerprint =
        (struct fingerprint){.all = {.path = "", .visibility.kind = VISIBLE_TO_EVERYONE}};
}

void fingerprint_add(struct fingerprint *fingerprint, const struct input *file)
{
    struct input *all = &fingerprint->all;
    all->size = input_hash(all->size, file);
    all->ctime = MAX(all->ctime, file->ctime);
    all->visibility = visibility_intersect(all->visibility, file->visibility);
}

void fingerprint_seal(struct fingerprint *fingerprint)
{
    fingerprint->time = clock_ns(CLOCK_MONOTONIC);
}

const void *fingerprint_get(struct env *env, const struct memo_type *type, uint64_t key,
                            const void *arg, const void *parent, struct error *err)
{
    const struct fingerprint *last = memo_find(env->models, type, key);
    if (last && clock_ns(CLOCK_MONOTONIC) - last->time < FINGERPRINT_LIFETIME)
        return last;
    if (last)
        memo_forget(env->models, type, key);
    memo_put(last);
    return memo_get(env->models, type, key, arg, parent, err);
}
