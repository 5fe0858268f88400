#include "run/options.h"

#include "base/hash.h"
#include "base/root.h"
#include "base/stamp/format.h"
#include "base/str.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)

enum {
    MOST_THREADS = 1024,
    MOST_DEFAULT_THREADS = 16 /* login nodes are shared */
};

void options_init(struct options *options)
{
    cpu_set_t cpus;
    const int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 4;
    *options = (struct options){.cache_max = 16384 * MIB,
                                .memory = 512 * MIB,
                                .threads = (unsigned)MIN(count, MOST_DEFAULT_THREADS)};
}

static int parse_size(const char *value, uint64_t *size, struct error *err)
{
    static const char units[] = "KMGTkmgt";
    struct str rest = str_of(value);
    uint64_t number = 0;
    const bool has_number = str_take_u64(&rest, &number);
    const char *unit = rest.size ? strchr(units, rest.data[0]) : NULL;
    const unsigned shift = unit ? 10 * (1 + (unsigned)(unit - units) % 4) : 0;
    if (unit)
        rest = str_from(rest, 1);
    if (!has_number || number > UINT64_MAX >> 2 >> shift ||
        (rest.size && !str_is(rest, "B") && !(unit && str_is(rest, "iB"))))
        return FAIL(err, EINVAL, "expected a size, like 512M or 2G");
    *size = number << shift;
    return 0;
}

/*
 * A daemon leaves its working directory, so paths are kept absolute. A shell leaves the tilde in
 * "strict,cache=~/x" alone, and a folder named "~" is a trap for whoever removes it.
 */
static int make_absolute(char out[static PATH_MAX], const char *path, struct error *err)
{
    const char *home = getenv("HOME");
    out[0] = '\0';
    if (home && home[0] == '/' && (strcmp(path, "~") == 0 || str_starts(str_of(path), "~/"))) {
        snprintf(out, PATH_MAX, "%s", home);
        path += path[1] ? 2 : 1;
    } else if (path[0] != '/' && !getcwd(out, PATH_MAX)) {
        return FAIL_ERRNO(err, "cannot find the working directory");
    }
    return path_join(out, out, path) ? 0 : FAIL(err, EINVAL, "the path is too long");
}

static int add_text(struct option_list *list, const char *value, struct error *err)
{
    if (!ARRAY_RESERVE(list, 1))
        return FAIL_MEMORY(err);
    list->items[list->count] = strdup(value);
    if (!list->items[list->count])
        return FAIL_MEMORY(err);
    list->count++;
    return 0;
}

static int add_path(struct option_list *list, const char *value, struct error *err)
{
    char path[PATH_MAX];
    const int result = make_absolute(path, value, err);
    return result < 0 ? result : add_text(list, path, err);
}

static int set_cache(struct options *options, const char *value, struct error *err)
{
    char path[PATH_MAX];
    const int result = make_absolute(path, value, err);
    if (result < 0)
        return result;
    free(options->cache);
    options->cache = strdup(path);
    return options->cache ? 0 : FAIL_MEMORY(err);
}

static int set_cache_max(struct options *options, const char *value, struct error *err)
{
    return parse_size(value, &options->cache_max, err);
}

static int set_memory(struct options *options, const char *value, struct error *err)
{
    const int result = parse_size(value, &options->memory, err);
    if (result == 0 && options->memory < MIB)
        return FAIL(err, EINVAL, "expected at least 1M");
    return result;
}

static int set_threads(struct options *options, const char *value, struct error *err)
{
    uint64_t count;
    if (!str_to_u64(str_of(value), &count) || count < 1 || count > MOST_THREADS)
        return FAIL(err, EINVAL, "expected a number from 1 to %d", MOST_THREADS);
    options->threads = (unsigned)count;
    return 0;
}

static int set_zone(struct options *options, const char *value, struct error *err)
{
    return zone_load(&options->zone, value, err);
}

static int set_stamp(struct options *options, const char *value, struct error *err)
{
    if (stamp_format_check(value, err) < 0)
        return error_code(err);
    free(options->stamp);
    options->stamp = strdup(value);
    return options->stamp ? 0 : FAIL_MEMORY(err);
}

static int add_source(struct options *options, const char *value, struct error *err)
{
    return add_path(&options->sources, value, err);
}

static int add_struct(struct options *options, const char *value, struct error *err)
{
    return add_path(&options->structs, value, err);
}

static int add_map(struct options *options, const char *value, struct error *err)
{
    const char *replacement = value + 1;
    while (*replacement && (*replacement != '=' || replacement[-1] == '\\'))
        replacement++;
    if (!*replacement++)
        return FAIL(err, EINVAL, "expected map=OLD=NEW");
    char path[PATH_MAX] = "", map[2 * PATH_MAX];
    if (*replacement && make_absolute(path, replacement, err) < 0)
        return error_code(err);
    if (snprintf(map, sizeof map, "%.*s%s", (int)(replacement - value), value, path) >=
        (int)sizeof map)
        return FAIL(err, EINVAL, "the path is too long");
    return add_text(&options->maps, map, err);
}

static int add_logs(struct options *options, const char *value, struct error *err)
{
    if (!strstr(value, "%r") && !strpbrk(value, "*?["))
        return FAIL(err, EINVAL,
                    "expected a name with %%r for the rank, like out.%%r.txt, or with a wildcard");
    return add_text(&options->logs, value, err);
}

static const struct {
    const char *name;
    int (*set)(struct options *options, const char *value, struct error *err);
    size_t flag; /* where the bool is, if there is no `set` */
} known[] = {
    {"cache", set_cache, 0},
    {"cache_max", set_cache_max, 0},
    {"memory", set_memory, 0},
    {"threads", set_threads, 0},
    {"zone", set_zone, 0},
    {"stamp", set_stamp, 0},
    {"source", add_source, 0},
    {"struct", add_struct, 0},
    {"map", add_map, 0},
    {"logs", add_logs, 0},
    {"strict", NULL, offsetof(struct options, strict)},
    {"outside", NULL, offsetof(struct options, outside)},
    {"direct_io", NULL, offsetof(struct options, direct_io)},
    {"writable", NULL, offsetof(struct options, writable)},
};

const char *options_name(size_t index)
{
    return index < COUNT_OF(known) ? known[index].name : NULL;
}

int options_set(struct options *options, const char *option, struct error *err)
{
    struct str value = str_of(option);
    struct nearest nearest = {.typed = str_take_until(&value, '=')};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        nearest_offer(&nearest, str_of(known[i].name));
        if (!str_is(nearest.typed, known[i].name))
            continue;
        if (!known[i].set && strchr(option, '='))
            return FAIL(err, EINVAL, "option %s takes no value", known[i].name);
        if (!known[i].set) {
            *((bool *)options + known[i].flag) = true;
            return 0;
        }
        if (value.size == 0)
            return FAIL(err, EINVAL, "option %s needs a value", known[i].name);
        if (known[i].set(options, value.data, err) < 0)
            return FAIL(err, err->code, "option %s: %s", option, err->message);
        return 0;
    }
    return FAIL(err, ENOENT, "unknown option '%.*s'; did you mean '%s'?", STR_ARG(nearest.typed),
                nearest.best);
}

uint64_t options_hash(const struct options *options)
{
    const struct option_list *const lists[] = {&options->sources, &options->structs, &options->maps,
                                               &options->logs};
    uint64_t hash = hash_u64(options->strict, zone_hash(&options->zone));
    hash = hash_text(hash, options->stamp ? options->stamp : "");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            hash = hash_text(hash_u64(hash, i), lists[i]->items[j]);
    return hash;
}

void options_release(struct options *options)
{
    struct option_list *const lists[] = {&options->sources, &options->structs, &options->maps,
                                         &options->logs};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (size_t j = 0; j < lists[i]->count; j++)
            free(lists[i]->items[j]);
        free(lists[i]->items);
    }
    free(options->cache);
    free(options->stamp);
    zone_release(&options->zone);
    *options = (struct options){0};
}
