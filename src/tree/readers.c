#include "tree/readers.h"

#include "base/clock.h"
#include "tree/directory.h"

#define CHECK_EVERY (100 * MILLISECOND)

enum {
    WORK_PER_CHECK = 10 /* times what the check took, since it may stat thousands of files */
};

void reader_add(struct rankfs *fs, struct reader *reader)
{
    pthread_mutex_lock(&fs->readers.lock);
    LIST_INSERT_HEAD(&fs->readers.all, reader, link);
    pthread_mutex_unlock(&fs->readers.lock);
}

void reader_remove(struct rankfs *fs, struct reader *reader)
{
    pthread_mutex_lock(&fs->readers.lock);
    LIST_REMOVE(reader, link);
    pthread_mutex_unlock(&fs->readers.lock);
}

static void touch_run(struct files *files, const struct run *run, struct map *seen)
{
    uint64_t *times = map_put(seen, run->version);
    if (times && (*times)++)
        return;
    for (size_t i = 0; i < run->input_count; i++)
        input_touch(files, &run->inputs[i].file);
    for (size_t i = 0; i < run->parts.count; i++)
        touch_run(files, run->parts.items[i], seen);
}

void readers_touch_inputs(struct rankfs *fs)
{
    struct map seen = {0};
    pthread_mutex_lock(&fs->readers.lock);
    for (const struct reader *reader = LIST_FIRST(&fs->readers.all); reader;
         reader = LIST_NEXT(reader, link)) {
        if (reader->run)
            touch_run(&fs->env.files, reader->run, &seen);
        else if (reader->mirrored)
            input_touch(&fs->env.files, reader->mirrored);
    }
    pthread_mutex_unlock(&fs->readers.lock);
    map_release(&seen);
}

/*
 * True if nobody waits for any of this version's work. That holds too once it has been stopped,
 * since the kernel may know the version's nodes for a moment longer.
 */
static bool is_abandoned(struct readers *readers, const struct run *run)
{
    size_t requests = 0, abandoned = 0;
    pthread_mutex_lock(&readers->lock);
    for (const struct reader *reader = LIST_FIRST(&readers->all); reader;
         reader = LIST_NEXT(reader, link)) {
        if (reader->run == run && reader->purpose) {
            requests++;
            abandoned += purpose_is_abandoned(reader->purpose);
        }
    }
    const bool had_work = requests || readers->given_up == run->version;
    pthread_mutex_unlock(&readers->lock);
    return had_work && abandoned == requests;
}

static bool is_gone(const struct files *files, const struct run *run)
{
    for (size_t i = 0; i < run->input_count; i++)
        if (input_is_gone(files, &run->inputs[i].file))
            return true;
    for (size_t i = 0; i < run->parts.count; i++)
        if (is_gone(files, run->parts.items[i]))
            return true;
    return false;
}

static bool is_useless(struct rankfs *fs, const struct run *run)
{
    return run && is_abandoned(&fs->readers, run) && is_gone(&fs->env.files, run);
}

static int fail_gone(struct rankfs *fs, const struct run *run, struct error *err)
{
    pthread_mutex_lock(&fs->readers.lock);
    fs->readers.given_up = run->version;
    pthread_mutex_unlock(&fs->readers.lock);
    directory_expire(fs, run);
    return FAIL(err, ESTALE, "%s: an input has been removed, replaced or cut short", run->folder);
}

static int check_work(struct purpose *purpose, struct error *err)
{
    struct request_work *work = (struct request_work *)purpose;
    if (!purpose_is_abandoned(purpose))
        return 0;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    int_fast64_t due = work->next_check;
    if (now >= due && atomic_compare_exchange_strong(&work->next_check, &due, INT64_MAX)) {
        work->given_up = is_useless(work->fs, work->reader.run);
        if (!work->given_up)
            work->next_check =
                now + MAX(CHECK_EVERY, (clock_ns(CLOCK_MONOTONIC) - now) * WORK_PER_CHECK);
    }
    return work->given_up ? fail_gone(work->fs, work->reader.run, err) : 0;
}

int work_begin(struct request_work *work, struct rankfs *fs, const struct run *run,
               struct error *err)
{
    /* Waiting for such a version would keep its work going. On ESTALE, the kernel asks anew. */
    if (is_useless(fs, run))
        return fail_gone(fs, run, err);
    *work = (struct request_work){{check_work}, fs, {.run = run, .purpose = &work->purpose}};
    purpose_begin(&work->purpose);
    reader_add(fs, &work->reader);
    return 0;
}

void work_end(struct request_work *work)
{
    reader_remove(work->fs, &work->reader);
    purpose_end(&work->purpose);
}
