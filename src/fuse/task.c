#include "fuse/task.h"

#include "base/clock.h"
#include "fuse/dirents.h"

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
    bool done, abandoned; /* guarded by the session's lock */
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
    handoff->result =
        handoff->function(handoff->session->setup->fs, &handoff->task, true, &handoff->err);
}

static void finish_handoff(struct background_work *work)
{
    struct handoff *handoff = (struct handoff *)work;
    struct session *session = handoff->session;
    pthread_mutex_lock(&session->lock);
    const bool abandoned = handoff->abandoned;
    handoff->done = true;
    pthread_cond_signal(&handoff->finished);
    pthread_mutex_unlock(&session->lock);
    if (abandoned) {
        task_release(&handoff->task);
        handoff_free(handoff);
    }
}

/* False if the caller no longer waits; the handoff then belongs to its thread. */
static bool await_handoff(fuse_req_t request, struct handoff *handoff)
{
    struct session *session = handoff->session;
    pthread_mutex_lock(&session->lock);
    while (!handoff->done && !handoff->abandoned) {
        const struct timespec poll_at = ns_timespec(clock_ns(CLOCK_REALTIME) + POLL_INTERVAL);
        pthread_cond_timedwait(&handoff->finished, &session->lock, &poll_at);
        handoff->abandoned =
            !handoff->done && (fuse_req_interrupted(request) || fuse_session_exited(session->fuse));
    }
    const bool done = handoff->done;
    pthread_mutex_unlock(&session->lock);
    return done;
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
    if (!background_submit(&session->background, &handoff->work)) {
        run_handoff(&handoff->work);
    } else if (!await_handoff(request, handoff)) {
        *task = (struct task){0};
        *err = (struct rankfs_error){EINTR, "interrupted"};
        return -EINTR; /* NOLINT(clang-analyzer-unix.Malloc): its thread frees the handoff */
    }
    const int result = handoff->result;
    *task = handoff->task;
    *err = handoff->err;
    handoff_free(handoff);
    return result;
}

bool task_run(fuse_req_t request, struct task *task, task_function *function)
{
    struct rankfs_error err;
    int result = function(session_of(request)->setup->fs, task, false, &err);
    if (result == -EAGAIN)
        result = run_in_background(request, task, function, &err);
    if (result >= 0)
        return true;
    reply_error(request, &err);
    task_release(task);
    return false;
}
