#include "index/cache_draft.h"

#include "base/io.h"

#include <assert.h>

void cache_draft_init(struct cache_draft *draft, struct env *env, uint64_t slot)
{
    *draft = (struct cache_draft){.env = env, .slot = slot};
    pthread_mutex_init(&draft->lock, NULL);
}

void cache_draft_release(struct cache_draft *draft)
{
    cache_discard(draft->env->cache, &draft->temp);
    cache_let_go(draft->file);
    pthread_mutex_destroy(&draft->lock);
}

struct held_file *cache_draft_file(struct cache_draft *draft, struct error *err)
{
    struct cache *cache = draft->env->cache;
    pthread_mutex_lock(&draft->lock);
    if (!draft->file && cache_create_temp(cache, &draft->temp, err) == 0) {
        draft->file = cache_hold(cache, draft->temp.fd, draft->slot);
        if (!draft->file) {
            cache_discard(cache, &draft->temp);
            error_set(err, ENOMEM, "out of memory");
        }
    }
    struct held_file *file = draft->file;
    pthread_mutex_unlock(&draft->lock);
    if (!file)
        draft->failed = true;
    return file;
}

uint64_t cache_draft_reserve(struct cache_draft *draft, uint64_t size)
{
    pthread_mutex_lock(&draft->lock);
    const uint64_t offset = draft->reserved;
    draft->reserved += size;
    pthread_mutex_unlock(&draft->lock);
    return offset;
}

int cache_draft_write(struct cache_draft *draft, struct str bytes, uint64_t offset,
                      struct error *err)
{
    int result = 0;
    pthread_mutex_lock(&draft->lock);
    assert(draft->file && offset + bytes.size <= draft->reserved);
    while (result == 0 && write_at(draft->temp.fd, bytes.data, bytes.size, offset) < 0)
        result = cache_move_to_tmpdir(draft->env->cache, &draft->temp, draft->written, err);
    if (result < 0)
        draft->failed = true;
    else if (bytes.size)
        draft->written = MAX(draft->written, offset + bytes.size);
    pthread_mutex_unlock(&draft->lock);
    return result;
}

void cache_draft_publish(struct cache_draft *draft, uint64_t version, const struct buf *record)
{
    struct cache *cache = draft->env->cache;
    if (!draft->file) {
        cache_store(cache, draft->slot, version, record);
        return;
    }
    cache_publish(cache, &draft->temp, draft->slot, version, draft->reserved, record);
    cache_recount(draft->file);
}
