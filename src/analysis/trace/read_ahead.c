#include "analysis/trace/read_ahead.h"

#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* Waking a thread costs a part of a span's time, so it is woken for several. */
    MOST_BEFORE_WAKING = 8
};

struct read_ahead {
    struct cursor_buffers own_buffers, helper_buffers;
    size_t open_feeds; /* the follower's */
    int (*follow)(void *arg, struct error *err);
    void *arg;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t queued, filled;
    TAILQ_HEAD(, feed) queue;
    size_t queue_length;
    bool following, over;
    struct error error; /* of the last feed that the second thread failed to fill */
};

struct read_ahead *read_ahead_new(struct error *err)
{
    struct read_ahead *ahead = calloc(1, sizeof *ahead);
    if (!ahead) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->queued, NULL);
    pthread_cond_init(&ahead->filled, NULL);
    TAILQ_INIT(&ahead->queue);
    return ahead;
}

void read_ahead_free(struct read_ahead *ahead)
{
    if (!ahead)
        return;
    cursor_buffers_release(&ahead->own_buffers);
    cursor_buffers_release(&ahead->helper_buffers);
    pthread_cond_destroy(&ahead->queued);
    pthread_cond_destroy(&ahead->filled);
    pthread_mutex_destroy(&ahead->lock);
    free(ahead);
}

static void fill(struct feed *feed, struct cursor_buffers *buffers, struct error *err)
{
    feed->next.size = 0;
    cursor_swap_buffers(&feed->cursor, buffers);
    feed->status = cursor_next(&feed->cursor, err);
    if (feed->status > 0 && feed->pack(&feed->cursor.batch, &feed->state, &feed->next, err) < 0)
        feed->status = error_code(err);
    cursor_swap_buffers(&feed->cursor, buffers);
}

static void dequeue(struct read_ahead *ahead, struct feed *feed)
{
    TAILQ_REMOVE(&ahead->queue, feed, link);
    ahead->queue_length--;
}

/* Called, and returns, with the lock held. */
static void help(struct read_ahead *ahead)
{
    while (!ahead->over) {
        struct feed *feed = TAILQ_FIRST(&ahead->queue);
        if (!feed) {
            pthread_cond_wait(&ahead->queued, &ahead->lock);
            continue;
        }
        dequeue(ahead, feed);
        feed->stage = FEED_FILLING;
        pthread_mutex_unlock(&ahead->lock);
        struct error err;
        fill(feed, &ahead->helper_buffers, &err);
        pthread_mutex_lock(&ahead->lock);
        if (feed->status < 0)
            ahead->error = err;
        feed->stage = FEED_FILLED;
        pthread_cond_signal(&ahead->filled);
    }
}

/* The first thread to come follows, so the second never waits for one that does not come. */
static int take_part(void *arg, size_t index, struct error *err)
{
    (void)index;
    struct read_ahead *ahead = arg;
    int status = 0;
    pthread_mutex_lock(&ahead->lock);
    if (ahead->following) {
        help(ahead);
    } else {
        ahead->following = true;
        pthread_mutex_unlock(&ahead->lock);
        status = ahead->follow(ahead->arg, err);
        pthread_mutex_lock(&ahead->lock);
        ahead->over = true;
        pthread_cond_signal(&ahead->queued);
    }
    pthread_mutex_unlock(&ahead->lock);
    return status;
}

int read_ahead_run(struct read_ahead *ahead, struct pool *pool,
                   int (*follow)(void *arg, struct error *err), void *arg, struct error *err)
{
    ahead->follow = follow;
    ahead->arg = arg;
    ahead->following = ahead->over = false;
    return pool_for(pool, 2, take_part, ahead, err);
}

void feed_open(struct feed *feed, struct read_ahead *ahead, const struct timeline *timeline,
               size_t worker, batch_packer *pack)
{
    *feed = (struct feed){ahead, pack};
    cursor_open(&feed->cursor, timeline, worker);
    ahead->open_feeds++;
}

/* Takes the feed away from the second thread. True if that has filled it, or failed to. */
static bool take_back(struct feed *feed, struct error *err)
{
    struct read_ahead *ahead = feed->ahead;
    pthread_mutex_lock(&ahead->lock);
    while (feed->stage == FEED_FILLING)
        pthread_cond_wait(&ahead->filled, &ahead->lock);
    if (feed->stage == FEED_QUEUED)
        dequeue(ahead, feed);
    const bool filled = feed->stage == FEED_FILLED;
    if (filled && feed->status < 0)
        *err = ahead->error;
    feed->stage = FEED_EMPTY;
    pthread_mutex_unlock(&ahead->lock);
    return filled;
}

static void hand_over(struct feed *feed)
{
    struct read_ahead *ahead = feed->ahead;
    pthread_mutex_lock(&ahead->lock);
    feed->stage = FEED_QUEUED;
    TAILQ_INSERT_TAIL(&ahead->queue, feed, link);
    if (++ahead->queue_length >= MIN(ahead->open_feeds / 2, MOST_BEFORE_WAKING))
        pthread_cond_signal(&ahead->queued);
    pthread_mutex_unlock(&ahead->lock);
}

int feed_next(struct feed *feed, struct buf *packed, struct error *err)
{
    if (!take_back(feed, err))
        fill(feed, &feed->ahead->own_buffers, err);
    if (feed->status <= 0)
        return feed->status < 0 ? error_code(err) : 0;
    const struct buf spare = *packed;
    *packed = feed->next;
    feed->next = spare;
    hand_over(feed);
    return 1;
}

void feed_close(struct feed *feed)
{
    if (!feed->ahead)
        return;
    struct error unwanted;
    take_back(feed, &unwanted);
    feed->ahead->open_feeds--;
    cursor_close(&feed->cursor);
    buf_release(&feed->next);
    *feed = (struct feed){0};
}
