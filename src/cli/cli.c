#include "cli/cli.h"

#include "base/escape.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *line_start(void)
{
    return isatty(STDERR_FILENO) ? "\r\033[K" : ""; /* over a progress bar */
}

void complain(const char *format, ...)
{
    struct buf message = {0}, safe = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    escape_plain(&safe, buf_str(&message));
    const bool whole = !message.failed && !safe.failed;
    fprintf(stderr, "%srankfs: %s\n", line_start(), whole ? buf_cstr(&safe) : "out of memory");
    buf_release(&message);
    buf_release(&safe);
}

bool offer_names(struct nearest *nearest, const char *(*names)(size_t index))
{
    for (size_t i = 0; names(i); i++)
        nearest_offer(nearest, str_of(names(i)));
    return nearest->distance == 0;
}

void refuse_option(struct str shown, const struct nearest *nearest, const char *prefix)
{
    const size_t longer = MAX(nearest->typed.size, strlen(nearest->best));
    if (nearest->distance <= longer / 2)
        complain("unknown option '%.*s'; did you mean '%s%s'?", STR_ARG(shown), prefix,
                 nearest->best);
    else
        complain("unknown option '%.*s'; see rankfs --help", STR_ARG(shown));
}

void print_name(const char *name)
{
    struct buf safe = {0};
    const bool terminal = isatty(STDOUT_FILENO);
    if (terminal)
        escape_plain(&safe, str_of(name));
    fputs(terminal ? buf_cstr(&safe) : name, stdout);
    buf_release(&safe);
}

struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, value, units[unit]);
    return size;
}

static bool set_option(struct rankfs_options *options, const char *option)
{
    struct str rest = str_of(option);
    struct nearest nearest = {.typed = str_take_until(&rest, '=')};
    struct rankfs_error err;
    if (!offer_names(&nearest, rankfs_option_name))
        refuse_option(nearest.typed, &nearest, "");
    else if (rankfs_options_set(options, option, &err) < 0)
        complain("%s", err.message);
    else
        return true;
    return false;
}

struct rankfs_options *parse_options(const struct words *words)
{
    struct rankfs_options *options = rankfs_options_new();
    if (!options)
        complain("out of memory");
    for (size_t i = 0; options && i < words->count; i++) {
        if (!set_option(options, words->items[i])) {
            rankfs_options_free(options);
            return NULL;
        }
    }
    return options;
}

static void log_line(void *arg, const char *line)
{
    (void)arg;
    fprintf(stderr, "%srankfs: %s\n", line_start(), line);
}

static void log_warning(void *arg, const char *line)
{
    if (str_starts(str_of(line), "warning:"))
        log_line(arg, line);
}

struct rankfs *open_results(const struct invocation *invocation, enum logging logging)
{
    struct rankfs_options *options = parse_options(&invocation->options);
    if (!options)
        return NULL;
    rankfs_options_freeze(options);
    if (logging != LOG_NOTHING)
        rankfs_options_log(options, logging == LOG_ALL ? log_line : log_warning, NULL);
    struct rankfs_error err;
    struct rankfs *fs = rankfs_open(invocation->operands.items[0], options, &err);
    if (!fs)
        complain("%s", err.message);
    return fs;
}

bool names_add(struct names *names, const char *name)
{
    char *copy = strdup(name);
    if (copy && ARRAY_PUSH(names, copy))
        return true;
    free(copy);
    return false;
}

static int add_name(void *arg, const char *name, uint64_t id, mode_t type)
{
    (void)id, (void)type;
    return names_add(arg, name) ? 0 : -ENOMEM;
}

bool list_names(struct rankfs_node *folder, struct names *names)
{
    struct rankfs_error err;
    if (rankfs_node_list(folder, add_name, names, &err) == 0)
        return true;
    complain("%s", err.message);
    return false;
}

static int add_run(void *arg, const struct rankfs_run *run)
{
    return names_add(arg, run->path) ? 0 : -ENOMEM;
}

int list_runs(struct rankfs *fs, const char *results, struct names *paths)
{
    struct rankfs_error err;
    const int missed = rankfs_runs(fs, SIZE_MAX, add_run, paths, &err);
    if (missed < 0)
        complain("%s", err.message);
    else if (paths->count == 0)
        complain("found no run; for what rankfs looks for, see: rankfs cat %s merged/README.txt",
                 results);
    return missed;
}

void names_release(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (struct names){0};
}

void tune_process(void)
{
    /* More descriptors save reopening inputs; any limit works. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 16384));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* A cache file that meets a limit on file sizes is a failed write, and no reason to die. */
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_MMAP_THRESHOLD
    /* Blocks come and go by the megabyte. Fresh pages for each would cost more than merging. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_ARENA_MAX, 4);
#endif
}
