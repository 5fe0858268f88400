#include "fuse/task.h"

#include "base/clock.h"
#include "base/pool.h"
#include "fuse/dirents.h"
#include "fuse/process.h"

#include <errno.h>
#include <stdlib.h>

#define POLL_INTERVAL (40 * MILLISECOND)

/* A task on its way through a background thread. Its handler frees it, unless it has given up. */
struct handoff {
    struct background_work work; /* first, so that one is the other */
    struct session *session;
    task_function *function;
    struct task task;
    struct rankfs_error err;
    int result;
    pthread_cond_t finished;
    bool done;              /* guarded by the session's lock */
    struct purpose purpose; /* is abandoned under that lock */
};

void task_release(struct task *task)
{
    rankfs_file_close(task->file);
    rankfs_node_release(task->node);
    dirents_put(task->dirents);
}

static void handoff_free(struct handoff *handoff)
{
    pthread_cond_destroy(&handoff->finished);
    free(handoff);
}

static void run_handoff(struct background_work *work)
{
    struct handoff *handoff = (struct handoff *)work;
    purpose_begin(&handoff->purpose);
    handoff->result =
        handoff->function(handoff->session->setup->fs, &handoff->task, true, &handoff->err);
    purpose_end(&handoff->purpose);
}

static void finish_handoff(struct background_work *work)
{
    struct handoff *handoff = (struct handoff *)work;
    struct session *session = handoff->session;
    pthread_mutex_lock(&session->lock);
    const bool abandoned = handoff->purpose.abandoned;
    handoff->done = true;
    pthread_cond_signal(&handoff->finished);
    pthread_mutex_unlock(&session->lock);
    if (abandoned) {
        task_release(&handoff->task);
        handoff_free(handoff);
    }
}

/* 0 to go on waiting, or a negative errno. */
static int reason_to_stop(fuse_req_t request, int64_t deadline)
{
    if (fuse_session_exited(session_of(request)->fuse) ||
        (fuse_req_interrupted(request) && process_is_told_to_end(fuse_req_ctx(request)->pid)))
        return -EINTR;
    return clock_ns(CLOCK_MONOTONIC) >= deadline ? -ETIMEDOUT : 0;
}

/* Negative if the caller no longer waits; the handoff then belongs to its thread. */
static int await_handoff(fuse_req_t request, struct handoff *handoff, int64_t patience)
{
    struct session *session = handoff->session;
    const int64_t deadline = patience ? clock_ns(CLOCK_MONOTONIC) + patience : INT64_MAX;
    int reason = 0;
    pthread_mutex_lock(&session->lock);
    while (!handoff->done && reason == 0) {
        const struct timespec poll_at = ns_timespec(clock_ns(CLOCK_REALTIME) + POLL_INTERVAL);
        if (pthread_cond_timedwait(&handoff->finished, &session->lock, &poll_at) == 0)
            continue;
        pthread_mutex_unlock(&session->lock);
        reason = reason_to_stop(request, deadline);
        pthread_mutex_lock(&session->lock);
    }
    const bool done = handoff->done;
    handoff->purpose.abandoned = !done;
    pthread_mutex_unlock(&session->lock);
    return done ? 0 : reason;
}

/* Without memory or threads, the handler does the work itself. */
static int run_in_background(fuse_req_t request, struct task *task, task_function *function,
                             struct rankfs_error *err)
{
    struct session *session = session_of(request);
    struct handoff *handoff = malloc(sizeof *handoff);
    if (!handoff)
        return function(session->setup->fs, task, true, err);
    *handoff = (struct handoff){{run_handoff, finish_handoff}, session, function, *task};
    pthread_cond_init(&handoff->finished, NULL);
    int reason = 0;
    if (background_submit(&session->background, &handoff->work))
        reason = await_handoff(request, handoff, task->patience);
    else
        run_handoff(&handoff->work);
    if (reason < 0) {
        *task = (struct task){0};
        *err = (struct rankfs_error){-reason, "no longer waited for"};
        return reason; /* NOLINT(clang-analyzer-unix.Malloc): its thread frees the handoff */
    }
    const int result = handoff->result;
    *task = handoff->task;
    *err = handoff->err;
    handoff_free(handoff);
    return result;
}

int task_attempt(fuse_req_t request, struct task *task, task_function *function,
                 struct rankfs_error *err)
{
    const int result = function(session_of(request)->setup->fs, task, false, err);
    return result == -EAGAIN ? run_in_background(request, task, function, err) : result;
}

bool task_run(fuse_req_t request, struct task *task, task_function *function)
{
    struct rankfs_error err;
    if (task_attempt(request, task, function, &err) >= 0)
        return true;
    reply_error(request, &err);
    task_release(task);
    return false;
}
