#include "formats/logs/find/find.h"

#include <stdio.h>

int logs_find(struct finder *finder, struct error *err)
{
    static int (*const layouts[])(struct finder *, struct error *) = {
        find_by_patterns, find_torchrun, find_rank_folders, find_hpctoolkit_logs,
        find_glog,        find_numbered, find_labelled};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i](finder, err) < 0)
            return error_code(err);
    return 0;
}

int add_log(struct finder *finder, struct str name, const char *folder, const char *file,
            unsigned role, struct error *err)
{
    char path[PATH_MAX], run_folder[sizeof "logs/" + NAME_MAX];
    if (!path_join(path, folder, file) ||
        (role_kind(role) < ROLE_LOCAL && finder_is_claimed(finder, path)))
        return 0;
    snprintf(run_folder, sizeof run_folder, "logs/%.*s", STR_ARG(name));
    struct found *run = finder_run(finder, run_folder, err);
    if (!run)
        return error_code(err);
    return finder_add(finder, run, path, role, err);
}

bool may_be_log(const struct listing *listing, const struct listed *item)
{
    return (item->type == DT_REG || item->type == DT_LNK) && item->name[0] != '.' &&
           !is_compressed_copy(listing, item->name);
}

bool take_last_number(struct str *name, uint64_t *number)
{
    size_t start = name->size;
    while (start && is_digit(name->data[start - 1]))
        start--;
    if (!str_to_u64(str_from(*name, start), number))
        return false;
    name->size = start;
    return true;
}
