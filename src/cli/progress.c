#include "cli/progress.h"

#include "base/clock.h"
#include "cli/cli.h"

#include <stdio.h>
#include <unistd.h>

static void draw(const char *doing, uint64_t done, uint64_t all)
{
    static const char full[] = "##############################";
    const int width = (int)sizeof full - 1;
    const double part = all ? MIN((double)done / (double)all, 1) : 0;
    fprintf(stderr, "\r\033[K%s [%-*.*s] %3.0f%%  %s of %s", doing, width, (int)(part * width),
            full, part * 100, size_text(done).text, size_text(all).text);
}

static void *keep_drawing(void *arg)
{
    struct progress *progress = arg;
    for (unsigned turn = 0; progress->running; turn++) {
        uint64_t done, planned;
        rankfs_progress(progress->fs, &done, &planned);
        if (turn % 5 == 0 && (done < planned || !progress->to_copy))
            draw("indexing", done, planned);
        else if (turn % 5 == 0)
            draw("copying ", progress->copied, progress->to_copy);
        nanosleep(&(struct timespec){.tv_nsec = 20 * MILLISECOND}, NULL);
    }
    fputs("\r\033[K", stderr);
    return NULL;
}

void progress_start(struct progress *progress, struct rankfs *fs)
{
    progress->fs = fs;
    progress->running = isatty(STDERR_FILENO);
    if (progress->running && pthread_create(&progress->thread, NULL, keep_drawing, progress) != 0)
        progress->running = false;
}

void progress_stop(struct progress *progress)
{
    if (atomic_exchange(&progress->running, false))
        pthread_join(progress->thread, NULL);
}
