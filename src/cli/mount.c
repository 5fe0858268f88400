/* rankfs mount: starts the daemon, and returns once the mount answers. */
#include "cli/cli.h"

#include "base/buf.h"
#include "base/io.h"
#include "cli/mountpoint.h"
#include "fuse/server.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

enum {
    DIRECTORIES_LOOKED_AT = 64,
    RUNS_SHOWN = 12
};

struct mount {
    const char *results_typed, *mountpoint_typed;
    char results[PATH_MAX], mountpoint[PATH_MAX];
    struct words own_options, fuse_options;
    bool shared, direct_io, read_only, writable;
    bool hides; /* the mount point is not empty */
    struct rankfs *fs;
    int parent;       /* the pipe to the process that waits for the mount, or -1 */
    bool detached;    /* messages go to syslog */
    struct buf shown; /* the first few runs, a line each */
    size_t runs;
    int missed;              /* as from rankfs_runs, */
    struct rankfs_error err; /* and why, if that is negative */
};

static bool sort_options(struct mount *mount, const struct words *options)
{
    for (size_t i = 0; i < options->count; i++) {
        struct str rest = str_of(options->items[i]);
        struct nearest nearest = {.typed = str_take_until(&rest, '=')};
        const struct str name = nearest.typed;
        if (str_starts(name, "x-") || str_is(name, "comment")) /* fstab's notes to other programs */
            continue;
        const bool own = offer_names(&nearest, rankfs_option_name);
        if (!own && !offer_names(&nearest, server_option_name)) {
            refuse_option(name, &nearest, "");
            return false;
        }
        struct words *list = own ? &mount->own_options : &mount->fuse_options;
        if (!ARRAY_PUSH(list, options->items[i])) {
            complain("out of memory");
            return false;
        }
        mount->shared |= str_is(name, "allow_other") || str_is(name, "allow_root");
        mount->direct_io |= str_is(name, "direct_io");
        mount->read_only |= str_is(name, "ro");
        mount->writable |= str_is(name, "writable");
    }
    return true;
}

static void log_line(void *arg, const char *line)
{
    const struct mount *mount = arg;
    if (mount->detached)
        syslog(LOG_WARNING, "%s: %s", mount->mountpoint, line);
    else
        fprintf(stderr, "rankfs: %s\n", line);
}

static int note_run(void *arg, const struct rankfs_run *run)
{
    struct mount *mount = arg;
    if (++mount->runs > RUNS_SHOWN)
        return 0;
    const char *slash = str_ends(str_of(mount->mountpoint_typed), "/") ? "" : "/";
    buf_printf(&mount->shown, "%s%s%s  (%s, %zu file%s)", mount->mountpoint_typed, slash, run->path,
               run->title, run->inputs, run->inputs == 1 ? "" : "s");
    buf_char(&mount->shown, '\0');
    return mount->shown.failed ? -ENOMEM : 0;
}

static void announce(const struct mount *mount)
{
    const int missed = mount->missed;
    for (struct str rest = buf_str(&mount->shown); !mount->shown.failed && rest.size;) {
        print_name(str_take_until(&rest, '\0').data);
        putchar('\n');
    }
    if (mount->runs > RUNS_SHOWN)
        printf("... and %zu more\n", mount->runs - RUNS_SHOWN);
    fflush(stdout);
    if (missed < 0)
        complain("%s", mount->err.message);
    else if (missed & RANKFS_STOPPED_SHORT)
        complain(
            "looked at the nearest %d directories; any other that holds a run has a merged/ too",
            DIRECTORIES_LOOKED_AT);
    else if (mount->runs == 0)
        complain(
            "found no run in %s yet; merged/README.txt in the mount says what rankfs looks for",
            mount->results_typed);
    const bool in_place = strcmp(mount->results, mount->mountpoint) == 0;
    if (in_place && mount->writable)
        complain("writes to %s pass through; a shell that is inside it must cd there again",
                 mount->results_typed);
    else if (in_place)
        complain(
            "%s is read-only until you unmount it; a shell that is inside it must cd there again",
            mount->results_typed);
    else if (mount->hides)
        complain("the files in %s are hidden until you unmount it", mount->mountpoint_typed);
}

static void on_mounted(void *arg)
{
    struct mount *mount = arg;
    announce(mount);
    if (chdir("/") < 0)
        complain("cannot leave the working directory: %s", strerror(errno));
    if (mount->parent < 0)
        return;
    setsid();
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    if (nothing > STDERR_FILENO)
        close(nothing);
    openlog("rankfs", LOG_PID, LOG_DAEMON);
    mount->detached = true;
    write_all(mount->parent, "", 1);
    close(mount->parent);
}

static void lift_limit(unsigned resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool hides_results(const struct mount *mount)
{
    struct str rest = str_of(mount->results);
    return str_take(&rest, mount->mountpoint) && (rest.size == 0 || rest.data[0] == '/');
}

static int serve(struct mount *mount, bool debug)
{
    struct rankfs_error err;
    struct rankfs_options *options = parse_options(&mount->own_options);
    if (!options)
        return EXIT_USAGE;
    rankfs_options_log(options, log_line, mount);
    mount->writable = !mount->read_only && (mount->writable || hides_results(mount));
    /* What jobs have open, the daemon has open too, and its limits would become theirs. */
    lift_limit(RLIMIT_NOFILE);
    if (mount->writable) {
        rankfs_options_writable(options);
        lift_limit(RLIMIT_FSIZE);
    }
    if (rankfs_options_mount(options, mount->mountpoint, mount->shared, &err) < 0)
        rankfs_options_free(options);
    else
        mount->fs = rankfs_open(mount->results, options, &err);
    if (!mount->fs) {
        complain("%s", err.message);
        return EXIT_USAGE;
    }
    /* Before mounting, since a job would have to wait for it. */
    mount->missed = rankfs_runs(mount->fs, DIRECTORIES_LOOKED_AT, note_run, mount, &mount->err);
    const struct server_setup setup = {.fs = mount->fs,
                                       .source = mount->results,
                                       .mountpoint = mount->mountpoint,
                                       .options = mount->fuse_options.items,
                                       .option_count = mount->fuse_options.count,
                                       .shared = mount->shared,
                                       .writable = mount->writable,
                                       .direct_io = mount->direct_io,
                                       .debug = debug,
                                       .log = log_line,
                                       .mounted = on_mounted,
                                       .arg = mount};
    const bool served = server_run(&setup);
    if (!served)
        complain("cannot mount on %s; where FUSE is not allowed, rankfs ls and rankfs cat give the "
                 "same files",
                 mount->mountpoint_typed);
    rankfs_close(mount->fs);
    return served ? 0 : EXIT_TROUBLE;
}

/* The fork comes first, since threads do not survive one. */
static int serve_in_background(struct mount *mount)
{
    int ends[2];
    const pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0) {
        complain("cannot start the daemon: %s", strerror(errno));
        return EXIT_TROUBLE;
    }
    close(ends[child ? 1 : 0]);
    if (child == 0) {
        mount->parent = ends[1];
        return serve(mount, false);
    }
    char byte;
    int status;
    struct statfs answer;
    const bool mounted = read(ends[0], &byte, 1) == 1;
    close(ends[0]);
    if (!mounted)
        return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status)
                                                                        : EXIT_TROUBLE;
    /* If the daemon has given up already, it is the bare folder that answers. */
    const bool answers = statfs(mount->mountpoint, &answer) == 0;
    if (answers && mountpoint_is_ours(mount->mountpoint))
        return 0;
    complain("the mount at %s does not answer: %s", mount->mountpoint_typed,
             answers ? "the daemon has ended; -f shows why" : strerror(errno));
    return EXIT_TROUBLE;
}

int command_mount(const struct invocation *invocation)
{
    struct mount mount = {invocation->operands.items[0], invocation->operands.items[1],
                          .parent = -1};
    int status = EXIT_USAGE;
    if (sort_options(&mount, &invocation->options) &&
        mountpoint_prepare(mount.mountpoint_typed, mount.mountpoint)) {
        mount.hides = mountpoint_has_files(mount.mountpoint);
        if (!realpath(mount.results_typed, mount.results))
            complain("%s: %s", mount.results_typed, strerror(errno));
        else if (invocation->flags['f'] || invocation->flags['d'])
            status = serve(&mount, invocation->flags['d']);
        else
            status = serve_in_background(&mount);
    }
    buf_release(&mount.shown);
    free(mount.own_options.items);
    free(mount.fuse_options.items);
    return status;
}
