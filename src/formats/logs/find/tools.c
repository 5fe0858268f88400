/* Tools whose logs have names of their own. */
#include "formats/logs/find/find.h"

#include <stdio.h>
#include <stdlib.h>

/* Consumes the last field, and the separator before it. Empty if there is no separator. */
static struct str take_last_field(struct str *name, char separator)
{
    const char *cut = memrchr(name->data, separator, name->size);
    if (!cut)
        return STR("");
    const struct str field = str_from(*name, (size_t)(cut + 1 - name->data));
    name->size = (size_t)(cut - name->data);
    return field;
}

/* PROGRAM-RANK-THREAD-HOSTID-PID-GENERATION.log */
static bool is_hpctoolkit_log(struct str name, uint64_t *rank)
{
    uint64_t number;
    if (!str_is(take_last_field(&name, '.'), "log") ||
        !str_to_u64(take_last_field(&name, '-'), &number) ||
        !str_to_u64(take_last_field(&name, '-'), &number))
        return false;
    const struct str host = take_last_field(&name, '-'), thread = take_last_field(&name, '-');
    const struct str digits = take_last_field(&name, '-');
    return host.size >= 8 && strspn(host.data, "0123456789abcdef") == host.size &&
           thread.size >= 3 && str_to_u64(thread, &number) && digits.size >= 6 &&
           str_to_u64(digits, rank) && *rank <= HIGHEST_RANK;
}

int find_hpctoolkit_logs(struct finder *finder, struct error *err)
{
    for (size_t i = 0; i < finder->listing.count; i++) {
        const struct listed *item = &finder->listing.items[i];
        uint64_t rank;
        if (is_hpctoolkit_log(input_name(item->name), &rank) &&
            may_be_log(&finder->listing, item) &&
            add_log(finder, STR("hpctoolkit"), "", item->name, role_of(ROLE_RANK, (uint32_t)rank),
                    err) < 0)
            return error_code(err);
    }
    return 0;
}

/* PROGRAM.HOST.USER.log.SEVERITY.YYYYMMDD-HHMMSS.PID */
struct glog_file {
    const char *name;
    struct str program, origin; /* the second is PROGRAM.HOST.USER */
    size_t severity;
    uint64_t pid;
};

static const char *const severities[] = {"INFO", "WARNING", "ERROR", "FATAL"};

static bool parse_glog_name(const char *text, struct glog_file *file)
{
    struct str name = input_name(text);
    if (!str_to_u64(take_last_field(&name, '.'), &file->pid))
        return false;
    const struct str date = take_last_field(&name, '.'), severity = take_last_field(&name, '.');
    if (date.size != STR("YYYYMMDD-HHMMSS").size || date.data[8] != '-' ||
        !str_is(take_last_field(&name, '.'), "log"))
        return false;
    file->name = text;
    file->origin = name;
    file->program = str_take_until(&name, '.');
    for (file->severity = 0; file->severity < COUNT_OF(severities); file->severity++)
        if (str_is(severity, severities[file->severity]))
            return true;
    return false;
}

static int compare_processes(const struct glog_file *a, const struct glog_file *b)
{
    int order = str_compare(a->program, b->program);
    if (!order)
        order = COMPARE(a->origin.size, b->origin.size); /* node2 before node10 */
    if (!order)
        order = str_compare(a->origin, b->origin);
    return order ? order : COMPARE(a->pid, b->pid);
}

static int compare_glog_files(const void *left, const void *right)
{
    const struct glog_file *a = left, *b = right;
    const int order = compare_processes(a, b);
    return order                        ? order
           : a->severity != b->severity ? COMPARE(a->severity, b->severity)
                                        : strcmp(a->name, b->name);
}

/* A message is also in the file of each lower severity, so only a process's lowest is merged. */
static int add_program(struct finder *finder, const struct glog_file *files, size_t count,
                       struct error *err)
{
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%.*s.INFO", STR_ARG(files->program));
    const bool parallel = compare_processes(&files[0], &files[count - 1]) != 0;
    const struct glog_file *lowest = files;
    uint32_t rank = 0;
    for (const struct glog_file *file = files; file < files + count; file++) {
        if (compare_processes(lowest, file) != 0) {
            lowest = file;
            rank++;
        }
        const int result =
            parallel && file->severity == lowest->severity
                ? add_log(finder, str_of(name), "", file->name, role_of(ROLE_ASSIGNED, rank), err)
                : finder_claim(finder, file->name, err);
        if (result < 0)
            return result;
    }
    return 0;
}

int find_glog(struct finder *finder, struct error *err)
{
    ARRAY(struct glog_file) files = {0};
    int result = 0;
    for (size_t i = 0; i < finder->listing.count && result == 0; i++) {
        const struct listed *item = &finder->listing.items[i];
        struct glog_file file;
        if (parse_glog_name(item->name, &file) && may_be_log(&finder->listing, item) &&
            !ARRAY_PUSH(&files, file))
            result = FAIL_MEMORY(err);
    }
    array_sort(files.items, files.count, sizeof *files.items, compare_glog_files);
    for (size_t first = 0, end = 0; first < files.count && result == 0; first = end) {
        while (end < files.count && str_equal(files.items[end].program, files.items[first].program))
            end++;
        result = add_program(finder, files.items + first, end - first, err);
    }
    free(files.items);
    return result;
}
