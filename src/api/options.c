/* The public functions that collect options, before a tree is opened. */
#include "api/error.h"
#include "tree/tree.h"

#include <stdlib.h>

struct rankfs_options *rankfs_options_new(void)
{
    struct rankfs_options *options = calloc(1, sizeof *options);
    if (options)
        options_init(&options->chosen);
    return options;
}

void rankfs_options_free(struct rankfs_options *options)
{
    if (options)
        options_release(&options->chosen);
    free(options);
}

int rankfs_options_set(struct rankfs_options *options, const char *option, struct rankfs_error *err)
{
    struct error why;
    return options_set(&options->chosen, option, &why) < 0 ? publish_error(&why, err) : 0;
}

const char *rankfs_option_name(size_t index)
{
    return options_name(index);
}

void rankfs_options_log(struct rankfs_options *options, void (*log)(void *arg, const char *line),
                        void *arg)
{
    options->log = log;
    options->log_arg = arg;
}

void rankfs_options_freeze(struct rankfs_options *options)
{
    options->frozen = true;
}

void rankfs_options_writable(struct rankfs_options *options)
{
    options->writable = true;
}

int rankfs_options_mount(struct rankfs_options *options, const char *mountpoint, bool shared,
                         struct rankfs_error *err)
{
    struct error why;
    options->shared = shared;
    if (realpath(mountpoint, options->mountpoint))
        return 0;
    options->mountpoint[0] = '\0';
    return publish_error(error_set_errno(&why, errno, "%s", mountpoint), err);
}
