#include "base/zone.h"

#include "base/array.h"
#include "base/date.h"
#include "base/hash.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_CHANGES = 1024,
    PROBE_SECONDS = 6 * 24 * 3600, /* no offset has lasted less than a week */
    PATIENCE_SECONDS = 2,
    MOST_TRIES = 5
};

struct change_list {
    struct zone_change changes[MOST_CHANGES];
    size_t count;
    bool complete;
};

static int64_t local_offset(time_t time)
{
    struct tm fields;
    return localtime_r(&time, &fields) ? fields.tm_gmtoff * SECOND : 0;
}

/* Finds each change of the process's own zone, to the second. */
static void list_local_changes(struct change_list *list)
{
    const time_t end = date_time(LAST_YEAR, 1, 1) / SECOND;
    int64_t offset = local_offset(0);
    list->changes[list->count++] = (struct zone_change){0, offset};
    for (time_t time = 0; time < end && list->count < MOST_CHANGES;) {
        time_t same = time;
        time += PROBE_SECONDS;
        if (local_offset(time) == offset)
            continue;
        while (time - same > 1) {
            const time_t middle = same + (time - same) / 2;
            *(local_offset(middle) == offset ? &same : &time) = middle;
        }
        offset = local_offset(time);
        list->changes[list->count++] = (struct zone_change){time * SECOND, offset};
    }
    list->complete = true;
}

/*
 * The C library knows one zone for the whole process, and that is our host's. So a child asks it.
 * The alarm ends a child that was forked while another thread held the library's lock; then the
 * list is not complete.
 */
static int list_in_child(struct change_list *shared, char *setting, struct error *err)
{
    shared->count = 0;
    const pid_t child = fork();
    if (child < 0)
        return FAIL_ERRNO(err, "cannot look up the zone");
    if (child == 0) {
        char *variables[] = {setting, NULL};
        environ = variables;
        sigset_t others;
        sigfillset(&others);
        sigdelset(&others, SIGALRM);
        signal(SIGALRM, SIG_DFL);
        pthread_sigmask(SIG_SETMASK, &others, NULL);
        alarm(PATIENCE_SECONDS);
        tzset();
        list_local_changes(shared);
        _exit(0);
    }
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return 0;
}

/* The C library silently takes anything else for UTC. */
static bool is_zone_file(const char *path)
{
    char magic[4];
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool found =
        read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, "TZif", sizeof magic) == 0;
    close(fd);
    return found;
}

static int set_changes(struct zone *zone, const struct zone_change *changes, size_t count,
                       struct error *err)
{
    struct zone_change *copy = array_new(count, sizeof *copy);
    if (!copy)
        return FAIL_MEMORY(err);
    zone_release(zone);
    *zone = (struct zone){memcpy(copy, changes, count * sizeof *copy), count};
    return 0;
}

int zone_load(struct zone *zone, const char *name, struct error *err)
{
    struct str rest = str_of(name);
    int seconds;
    if (rest.size == STR("+02:00").size && zone_take(&rest, &seconds) && !rest.size)
        return set_changes(zone, &(struct zone_change){0, seconds * SECOND}, 1, err);

    const char *folder = getenv("TZDIR");
    char setting[PATH_MAX];
    if (snprintf(setting, sizeof setting, "TZ=:%s/%s", folder ? folder : "/usr/share/zoneinfo",
                 name) >= (int)sizeof setting ||
        strchr(name, '.') || !is_zone_file(setting + STR("TZ=:").size))
        return FAIL(err, EINVAL,
                    "expected an offset from UTC, like +02:00 or -08:00, or the name of an "
                    "installed zone, like Europe/Berlin");
    struct change_list *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return FAIL_MEMORY(err);
    int result = 0;
    for (int i = 0; i < MOST_TRIES && result == 0 && !shared->complete; i++)
        result = list_in_child(shared, setting, err);
    if (result == 0)
        result = shared->complete ? set_changes(zone, shared->changes, shared->count, err)
                                  : FAIL(err, EIO, "cannot look up the zone");
    munmap(shared, sizeof *shared);
    return result;
}

void zone_release(struct zone *zone)
{
    free(zone->changes);
    *zone = (struct zone){0};
}

uint64_t zone_hash(const struct zone *zone)
{
    return zone->count ? hash_bytes(0, zone->changes, zone->count * sizeof *zone->changes) : 0;
}

int64_t zone_offset(const struct zone *zone, int64_t time)
{
    size_t next;
    BISECT(next, zone->count, zone->changes[next].time <= time);
    return zone->count ? zone->changes[next - (next > 0)].offset : 0;
}

int64_t zone_to_utc(const struct zone *zone, int64_t local, int64_t before)
{
    const int64_t old = zone_offset(zone, local - DAY), new = zone_offset(zone, local + DAY);
    const int64_t by_old = local - old, by_new = local - new;
    if (old == new || zone_offset(zone, by_new) != new)
        return by_old;
    /* Threads write their lines a little out of order. */
    return zone_offset(zone, by_old) != old || by_old + MINUTE < before ? by_new : by_old;
}
