#include "fuse/options.h"

#include "base/array.h"
#include "base/buf.h"

#include <limits.h>
#include <stdlib.h>

enum {
    /* Each caller that waits for an index takes one, and others must still be served. */
    MOST_THREADS = 512,
    /* A job must be served however many wait, also for its own locks. This is libfuse's limit. */
    WRITABLE_THREADS = 100000,
    MOST_IDLE_THREADS = 16
};

static const char *const passed[] = {
    "allow_other", "allow_root", "auto_unmount", "default_permissions",
    "fsname",      "max_read",   "debug",        "ro",
    "nosuid",      "nodev",      "exec",         "noexec",
    "noatime",     "async",      "sync",         "dirsync",
    "context",     "fscontext",  "defcontext",   "rootcontext"};

/* Ours to carry out, defaults, notes to mount(8), and those that would undo a promise. */
static const char *const kept_back[] = {"clone_fd",
                                        "max_idle_threads",
                                        "max_threads",
                                        "nosymfollow",
                                        "symfollow",
                                        "subtype",
                                        "rw",
                                        "suid",
                                        "dev",
                                        "defaults",
                                        "nofail",
                                        "_netdev",
                                        "auto",
                                        "noauto",
                                        "user",
                                        "nouser",
                                        "users",
                                        "nousers",
                                        "owner",
                                        "noowner",
                                        "group",
                                        "nogroup",
                                        "atime",
                                        "relatime",
                                        "norelatime",
                                        "strictatime",
                                        "nostrictatime",
                                        "diratime",
                                        "nodiratime",
                                        "lazytime",
                                        "nolazytime",
                                        "iversion",
                                        "noiversion",
                                        "nomand",
                                        "silent",
                                        "loud"};

const char *server_option_name(size_t index)
{
    if (index < COUNT_OF(passed))
        return passed[index];
    index -= COUNT_OF(passed);
    return index < COUNT_OF(kept_back) ? kept_back[index] : NULL;
}

/* True if libfuse is to see the option. It refuses a number that is none. */
static bool choose(const char *option, struct mount_choices *choices)
{
    struct str value = str_of(option);
    const struct str name = str_take_until(&value, '=');
    unsigned *const count = str_is(name, "max_idle_threads") ? &choices->idle_threads
                            : str_is(name, "max_threads")    ? &choices->threads
                            : str_is(name, "max_read")       ? &choices->max_read
                                                             : NULL;
    uint64_t number;
    if (count && !str_to_u64(value, &number))
        return true;
    if (count)
        *count = (unsigned)MIN(number, UINT_MAX);
    choices->clone_fd |= str_is(name, "clone_fd");
    if (str_is(name, "nosymfollow") || str_is(name, "symfollow"))
        choices->nosymfollow = str_is(name, "nosymfollow");
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (str_is(name, passed[i]))
            return true;
    return false;
}

bool mount_options_sort(const struct server_setup *setup, struct fuse_args *arguments,
                        struct mount_choices *choices)
{
    *choices = (struct mount_choices){.idle_threads = MOST_IDLE_THREADS, .threads = MOST_THREADS};
    struct buf source = {0};
    buf_printf(&source, "fsname=%s", setup->source);
    char *options = NULL;
    /* Sizes are exact only with default_permissions; see look_up in operations.c. */
    bool built = fuse_opt_add_opt(&options, "default_permissions,subtype=rankfs") == 0 &&
                 fuse_opt_add_opt(&options, setup->writable ? "rw" : "ro") == 0 &&
                 fuse_opt_add_opt_escaped(&options, buf_cstr(&source)) == 0 && !source.failed &&
                 (!setup->debug || fuse_opt_add_opt(&options, "debug") == 0);
    for (size_t i = 0; built && i < setup->option_count; i++)
        if (choose(setup->options[i], choices))
            built = fuse_opt_add_opt_escaped(&options, setup->options[i]) == 0;
    built = built && fuse_opt_add_arg(arguments, "rankfs") == 0 &&
            fuse_opt_add_arg(arguments, "-o") == 0 && fuse_opt_add_arg(arguments, options) == 0;
    free(options);
    buf_release(&source);
    choices->threads =
        setup->writable ? WRITABLE_THREADS : MIN(MAX(choices->threads, 2), MOST_THREADS);
    choices->idle_threads = MIN(choices->idle_threads, MIN(choices->threads, MOST_THREADS));
    return built;
}
