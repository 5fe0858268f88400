#include "fuse/errand.h"

#include "base/clock.h"
#include "fuse/dirents.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#define POLL_INTERVAL (40 * MILLISECOND)

/* Whichever of the two threads is last with it frees it. */
struct job {
    struct session *session;
    errand_work *work;
    struct errand errand;
    struct rankfs_error err;
    int result;
    bool done, abandoned;
};

void errand_release(struct errand *errand)
{
    rankfs_file_close(errand->file);
    rankfs_node_release(errand->node);
    dirents_put(errand->dirents);
}

static void *run_job(void *arg)
{
    struct job *job = arg;
    struct session *session = job->session;
    job->result = job->work(session->setup->fs, &job->errand, &job->err);
    pthread_mutex_lock(&session->lock);
    job->done = true;
    if (job->abandoned) {
        pthread_mutex_unlock(&session->lock);
        errand_release(&job->errand);
        free(job);
        pthread_mutex_lock(&session->lock);
    }
    session->errands--;
    pthread_cond_broadcast(&session->errand_done);
    pthread_mutex_unlock(&session->lock);
    return NULL;
}

static bool start_job(struct job *job)
{
    struct session *session = job->session;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    pthread_mutex_lock(&session->lock);
    const bool started = pthread_create(&thread, NULL, run_job, job) == 0;
    session->errands += started;
    pthread_mutex_unlock(&session->lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

/* False if the caller no longer waits; the job then belongs to its thread. */
static bool await_job(fuse_req_t request, struct job *job)
{
    struct session *session = job->session;
    pthread_mutex_lock(&session->lock);
    struct timespec poll_at = ns_timespec(clock_ns(CLOCK_REALTIME) + POLL_INTERVAL);
    while (!job->done && !job->abandoned) {
        if (pthread_cond_timedwait(&session->errand_done, &session->lock, &poll_at) != ETIMEDOUT)
            continue;
        job->abandoned =
            !job->done && (fuse_req_interrupted(request) || fuse_session_exited(session->fuse));
        poll_at = ns_timespec(clock_ns(CLOCK_REALTIME) + POLL_INTERVAL);
    }
    const bool done = job->done;
    pthread_mutex_unlock(&session->lock);
    return done;
}

bool errand_run(fuse_req_t request, struct errand *errand, errand_work *work, bool may_be_slow)
{
    struct session *session = session_of(request);
    struct rankfs_error err;
    int result;
    struct job *job = may_be_slow ? malloc(sizeof *job) : NULL;
    if (job)
        *job = (struct job){session, work, *errand};
    if (job && start_job(job)) {
        if (!await_job(request, job)) {
            fuse_reply_err(request, EINTR);
            return false; /* NOLINT(clang-analyzer-unix.Malloc): its thread frees the job */
        }
        *errand = job->errand;
        err = job->err;
        result = job->result;
    } else {
        result = work(session->setup->fs, errand, &err);
    }
    free(job);
    if (result >= 0)
        return true;
    reply_error(request, &err);
    errand_release(errand);
    return false;
}
