/* Logs that the user has named: see run/worker_files.h. */
#include "formats/logs/find/find.h"

#include "formats/logs/find/is_log.h"
#include "run/worker_files.h"

/* Columns of numbers in plain text are left to be read as a table as well. */
static int may_be_table(const struct finder *finder, const char *path, struct error *err)
{
    struct buf head = {0};
    const int result = finder_peek_text(finder, path, WORKER_FILE_HEAD, &head, err);
    const bool numbers = has_rows_of_numbers(buf_str(&head));
    buf_release(&head);
    return result < 0 ? result : numbers;
}

static int add_set(struct finder *finder, const struct sibling_set *set, struct found **run,
                   struct error *err)
{
    /* With one torchrun on each node, the number in a file's name is that of the node. */
    const int of_nodes = set->count > 1 && set->count == set->ranks
                             ? is_node_output(finder, set->items[0].path, err)
                             : 0;
    if (of_nodes < 0)
        return of_nodes;
    const int shared = may_be_table(finder, set->items[0].path, err);
    if (shared < 0)
        return shared;
    const enum log_role kind = of_nodes                         ? ROLE_LABELLED
                               : set->kind == SIBLINGS_LABELLED ? ROLE_RANK
                               : set->kind == SIBLINGS_NUMBERED ? ROLE_NUMBERED
                                                                : ROLE_ASSIGNED;
    *run = worker_files_run(finder, "logs", set, err);
    if (!*run)
        return error_code(err);
    for (const struct sibling *item = set->items; item < set->items + set->count; item++) {
        const unsigned role = role_of(item->continues ? ROLE_CONTINUED : kind, item->rank);
        if ((shared ? finder_share : finder_add)(finder, *run, item->path, role, err) < 0)
            return error_code(err);
    }
    return of_nodes ? 0 : add_subsets(finder, *run, set, err);
}

/* Folders whose logs are of different times, or each a job's whole output, are plainly jobs. */
static int explain_folders(struct finder *finder, const struct sibling_set *set, struct error *err)
{
    const char *first = set->items[0].path, *last = set->items[set->count - 1].path;
    const int overlap = logs_overlap(finder, first, last, err);
    const int apart = overlap == OVERLAP_UNKNOWN ? is_shared_output(finder, first, err) : overlap;
    if (apart)
        return MIN(apart, 0);
    return unread_add(finder, set, err,
                      "no timestamps show that these folders are of one job; if they are ranks', "
                      "give -o logs='%s'",
                      set->pattern);
}

static int explain(struct finder *finder, const struct sibling_set *set, struct error *err)
{
    if (strchr(set->name, '/'))
        return set->kind == SIBLINGS_JOBS && set->count >= 2 &&
                       is_named_as_output(str_of(path_base(set->name)))
                   ? explain_folders(finder, set, err)
                   : 0;
    if (set->kind == SIBLINGS_TOO_HIGH)
        return unread_add(finder, set, err,
                          "the number in the name is beyond the highest rank, %u; rename it if it "
                          "is a rank's log",
                          HIGHEST_RANK);
    if (!is_named_as_output(str_of(set->name)))
        return 0;
    if (set->kind == SIBLINGS_LABELLED)
        return unread_add(finder, set, err,
                          "no other rank has such a file; to read it alone, give -o logs='%s'",
                          set->pattern);
    if (set->kind < SIBLINGS_JOBS || set->ranks < 2)
        return 0;
    return unread_add(finder, set, err, "named like %s; if they are ranks' logs, give -o logs='%s'",
                      set->kind == SIBLINGS_JOBS ? "the outputs of separate jobs"
                                                 : "the rotated parts of one log",
                      set->pattern);
}

int find_numbered(struct finder *finder, struct error *err)
{
    static const struct worker_files logs = {.wants = may_be_named_as_log,
                                             .holds = is_log,
                                             .add = add_set,
                                             .overlap = logs_overlap,
                                             .is_shared = is_shared_output,
                                             .pass_over = explain};
    return worker_files_find(finder, &logs, err);
}
