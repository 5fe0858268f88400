#include "base/zone.h"

#include "base/array.h"
#include "base/date.h"
#include "base/hash.h"
#include "base/spawn.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* child/zone_changes.c, which the build embeds. */
extern const unsigned char zone_changes[];
extern const size_t zone_changes_size;

/*
 * The C library knows one zone for the whole process, and that is our host's. So a child asks it.
 * Returns the number of changes.
 */
static ssize_t list_changes(const char *setting, struct zone_change changes[MOST_ZONE_CHANGES],
                            struct error *err)
{
    const int fds[] = {open_in_memory("zone", str_of(setting)), open_in_memory("changes", STR(""))};
    const struct str image = {(const char *)zone_changes, zone_changes_size};
    const pid_t child =
        fds[0] < 0 || fds[1] < 0 ? -1 : spawn_image("rankfs-zone", image, fds, COUNT_OF(fds));
    while (child >= 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    const ssize_t size =
        child < 0 ? -1 : pread(fds[1], changes, MOST_ZONE_CHANGES * sizeof *changes, 0);
    const ssize_t result = size < 0    ? FAIL_ERRNO(err, "cannot look up the zone")
                           : size == 0 ? FAIL(err, EIO, "cannot look up the zone")
                                       : size / (ssize_t)sizeof *changes;
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return result;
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
    if (snprintf(setting, sizeof setting, ":%s/%s", folder ? folder : "/usr/share/zoneinfo",
                 name) >= (int)sizeof setting ||
        strchr(name, '.') || !is_zone_file(setting + 1))
        return FAIL(err, EINVAL,
                    "expected an offset from UTC, like +02:00 or -08:00, or the name of an "
                    "installed zone, like Europe/Berlin");
    struct zone_change changes[MOST_ZONE_CHANGES];
    const ssize_t count = list_changes(setting, changes, err);
    return count < 0 ? error_code(err) : set_changes(zone, changes, (size_t)count, err);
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
