/* rankfs index, rankfs check and rankfs cache. */
#include "cli/cli.h"

#include "cli/progress.h"

#include <stdio.h>
#include <string.h>

/* Calls `work` on each run. Returns how many there were, or -1 if anything failed. */
static long for_each_run(struct rankfs *fs, const char *results,
                         int (*work)(struct rankfs_node *run, void *arg, struct rankfs_error *err),
                         void *arg)
{
    struct rankfs_error err;
    struct names runs = {0};
    bool failed = list_runs(fs, results, &runs) != 0; /* a directory left out may hold damage */
    for (size_t i = 0; i < runs.count; i++) {
        struct rankfs_node *run = rankfs_lookup(fs, runs.items[i], &err);
        if (!run || work(run, arg, &err) < 0) {
            complain("%s: %s", runs.items[i], err.message);
            failed = true;
        }
        rankfs_node_release(run);
    }
    const long count = (long)runs.count;
    names_release(&runs);
    return failed ? -1 : count;
}

static int index_run(struct rankfs_node *run, void *arg, struct rankfs_error *err)
{
    (void)arg;
    return rankfs_index(run, err);
}

int command_index(const struct invocation *invocation)
{
    struct rankfs *fs = open_results(invocation, LOG_ALL);
    if (!fs)
        return EXIT_USAGE;
    struct progress progress = {0};
    progress_start(&progress, fs);
    const long count = for_each_run(fs, invocation->operands.items[0], index_run, NULL);
    progress_stop(&progress);
    rankfs_close(fs);
    return count < 0 ? EXIT_TROUBLE : 0;
}

static void print_problem(void *arg, enum rankfs_severity severity, const char *line)
{
    size_t *counts = arg;
    counts[severity]++;
    puts(line);
}

static int check_run(struct rankfs_node *run, void *arg, struct rankfs_error *err)
{
    return rankfs_check(run, print_problem, arg, err);
}

int command_check(const struct invocation *invocation)
{
    struct rankfs *fs = open_results(invocation, LOG_WARNINGS);
    if (!fs)
        return EXIT_USAGE;
    size_t counts[RANKFS_NOTE + 1] = {0};
    const long runs = for_each_run(fs, invocation->operands.items[0], check_run, counts);
    struct rankfs_error err;
    const int searched = rankfs_check_unread(fs, SIZE_MAX, print_problem, counts, &err);
    if (searched < 0 && runs >= 0)
        complain("%s", err.message);
    rankfs_close(fs);
    if (runs < 0 || searched < 0 || fflush(stdout) != 0 || ferror(stdout))
        return EXIT_USAGE;
    if (runs)
        complain("checked %ld run%s: %zu error%s, %zu unfinished, %zu note%s", runs,
                 runs == 1 ? "" : "s", counts[RANKFS_ERROR], counts[RANKFS_ERROR] == 1 ? "" : "s",
                 counts[RANKFS_UNFINISHED], counts[RANKFS_NOTE],
                 counts[RANKFS_NOTE] == 1 ? "" : "s");
    return counts[RANKFS_ERROR] || counts[RANKFS_UNFINISHED] ? EXIT_TROUBLE : 0;
}

int command_cache(const struct invocation *invocation)
{
    const bool prune = invocation->operands.count > 0;
    if (prune && strcmp(invocation->operands.items[0], "prune") != 0) {
        complain("unknown word '%s'; did you mean 'prune'? With -o cache_max=0, that empties the "
                 "cache. To mount a directory named cache, write ./cache",
                 invocation->operands.items[0]);
        return EXIT_USAGE;
    }
    struct rankfs_options *options = parse_options(&invocation->options);
    if (!options)
        return EXIT_USAGE;
    struct rankfs_error err;
    struct rankfs_cache_usage usage;
    const int result = rankfs_cache(options, prune, &usage, &err);
    rankfs_options_free(options);
    if (result < 0) {
        complain("%s", err.message);
        return EXIT_TROUBLE;
    }
    print_name(usage.path);
    printf(": %llu file%s, %s of at most %s\n", (unsigned long long)usage.files,
           usage.files == 1 ? "" : "s", size_text(usage.bytes).text,
           size_text(usage.most_bytes).text);
    return 0;
}
