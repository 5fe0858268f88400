#include "fuzz/target.h"

#include "base/io.h"
#include "formats/hpctoolkit/measurements/formula.h"
#include "formats/otf2/framing.h"
#include "formats/otf2/otf2.h"
#include "fuzz/files.h"
#include "fuzz/records.h"
#include "run/siblings.h"
#include "tree/id_log.h"
#include "tree/tree.h"

#include <stdlib.h>
#include <unistd.h>

static bool try_file(const struct fuzz_try *try)
{
    fixture_write(try->fixture, try->target->file, try->input);
    return read_runs(try->fixture, "cache_max=0", try->depth, false);
}

static struct buf prefixed(const char *prefix, struct str input)
{
    struct buf text = {0};
    buf_text(&text, prefix);
    buf_str_add(&text, input);
    return text;
}

/* The input is a path under merged/. */
static bool try_path(const struct fuzz_try *try)
{
    struct rankfs_error err;
    struct buf path = prefixed("merged/", try->input);
    struct rankfs *fs = open_alone(try->fixture, "cache_max=0");
    struct rankfs_node *node = rankfs_lookup(fs, buf_cstr(&path), &err);
    const bool sound = node ? try->depth == PARSERS_ONLY || read_all(fs, buf_cstr(&path), false)
                            : err.code == ENOENT || err.code == ENOTDIR || err.code == ENAMETOOLONG;
    rankfs_node_release(node);
    rankfs_close(fs);
    buf_release(&path);
    return sound;
}

/* 0, or the code of the refusal. */
static int set_option(const char *option)
{
    struct rankfs_error err;
    struct rankfs_options *options = rankfs_options_new();
    const int code = rankfs_options_set(options, option, &err) == 0 ? 0 : err.code;
    rankfs_options_free(options);
    return code;
}

static bool try_option(const struct fuzz_try *try)
{
    struct buf option = prefixed("", try->input);
    const int code = set_option(buf_cstr(&option));
    buf_release(&option);
    return code == 0 || code == ENOENT || code == EINVAL;
}

static bool try_log_pattern(const struct fuzz_try *try)
{
    struct buf option = prefixed("logs=", try->input);
    const int code = set_option(buf_cstr(&option));
    const bool sound =
        code ? code == EINVAL : read_runs(try->fixture, buf_cstr(&option), try->depth, false);
    buf_release(&option);
    return sound;
}

/* The input is a format, a line end, and a log. Without a valid format, the stamps are learnt. */
static bool try_stamps(const struct fuzz_try *try)
{
    struct str log = try->input;
    struct buf option = prefixed("stamp=", str_take_until(&log, '\n'));
    const int code = set_option(buf_cstr(&option));
    fixture_write(try->fixture, "out.0.log", log);
    fixture_write(try->fixture, "out.1.log", log);
    const bool sound =
        (!code || code == EINVAL) &&
        read_runs(try->fixture, code ? "cache_max=0" : buf_cstr(&option), try->depth, false);
    buf_release(&option);
    return sound;
}

static int count_names(void *count, const struct sibling_set *set, struct error *err)
{
    *(size_t *)count += set->count;
    return 0;
}

/* The input is a name in each line. None may end up in two sets. */
static bool try_names(const struct fuzz_try *try)
{
    size_t reported = 0;
    struct sibling_search search = {.each = count_names, .arg = &reported};
    struct strtab names = {0};
    for (struct str rest = try->input; rest.size;) {
        const struct str name = str_take_until(&rest, '\n');
        if (name.size && name.size <= NAME_MAX && !memchr(name.data, '\0', name.size))
            strtab_add(&names, name);
    }
    for (uint32_t i = 0; i < strtab_count(&names); i++)
        siblings_offer(&search, strtab_get(&names, i).data);
    struct error err;
    const bool sound = siblings_sort(&search, &err) == 0 && reported <= strtab_count(&names);
    siblings_release(&search);
    strtab_release(&names);
    return sound;
}

static bool some_operand(const void *arg, uint64_t index, double *value)
{
    (void)arg;
    *value = (double)index;
    return index < 100;
}

static bool try_formula(const struct fuzz_try *try)
{
    double value;
    return !formula_evaluate(try->input, some_operand, NULL, &value) ||
           try->input.size <= LONGEST_FORMULA;
}

/* Without libotf2, whose process takes a thousand times as long to start. */
static bool try_framing(const struct fuzz_try *try)
{
    fixture_write(try->fixture, try->target->file, try->input);
    struct rankfs *fs = open_alone(try->fixture, NULL);
    struct run_input input = {{.path = try->target->file}};
    struct problems problems = {0};
    struct chunk_sizes sizes;
    struct error err;
    bool sound = input_stat(&fs->env.files, &input.file, &err) == 0 &&
                 check_anchor(&fs->env, &input.file, &sizes, &problems, &err) == 0;
    sizes = (struct chunk_sizes){200, 200};
    for (input.role = OTF2_ROLE_LOCAL_DEFINITIONS; sound && input.role <= OTF2_ROLE_EVENTS;
         input.role++) {
        struct framing framing;
        sound = check_framing(&fs->env, &input, &sizes, &framing, &problems, &err) == 0 &&
                framing.records <= try->input.size / 2;
    }
    problems_release(&problems);
    rankfs_close(fs);
    return sound;
}

/* The input is the log of handles, which a daemon then asks for an id. */
static bool try_handles(const struct fuzz_try *try)
{
    enum {
        ID = 0x1234
    };
    struct rankfs_error err;
    struct rankfs *fs = open_alone(try->fixture, NULL);
    fs->id_log = id_log_open(&fs->env);
    struct listing listing = list_folder(try->fixture->cache);
    assert_int_equal(listing.count, 1);
    char log[PATH_MAX];
    assert_true(path_join(log, "../cache", listing.items[0].name));
    fixture_write(try->fixture, log, try->input);
    listing_release(&listing);

    struct rankfs_node *node = rankfs_lookup_id(fs, ID, &err);
    const bool sound = !node && err.code == ESTALE;
    rankfs_node_release(node);
    rankfs_close(fs);
    return sound;
}

#define DATA "tests/data/"
#define DATABASE "../shared/corpus/hpctoolkit/db-metricdb-mpi/results"

const struct fuzz_target fuzz_targets[] = {
    {"selectors", try_path, DATA "tau"},
    {"log-selectors", try_path, DATA "logs"},
    {"superpmi-selectors", try_path, DATA "superpmi"},
    {"options", try_option},
    {"log-pattern", try_log_pattern, DATA "logs"},
    {"log-stamps", try_stamps},
    {"names", try_names},
    {"handles", try_handles, DATA "cilk"},
    {"cache", try_record, DATA "tau"},
    {"cache-tau-merged", try_record, DATA "tau-merged"},
    {"cache-hpctoolkit", try_record, DATA "hpctoolkit"},
    {"cache-hpctoolkit-database", try_record, DATA "hpctoolkit-database"},
    {"cache-otf2", try_record, DATA "otf2"},
    {"cache-chrome", try_record, DATA "chrome"},
    {"cache-superpmi", try_record, DATA "superpmi"},
    {"cache-logs", try_record, DATA "logs"},
    {"cache-tables", try_record, DATA "tables"},
    {"table-csv", try_file, DATA "tables", "metrics_rank1.csv"},
    {"table-json", try_file, DATA "tables", "eval.1.jsonl"},
    {"tau-trace", try_file, DATA "tau", "tautrace.1.0.0.trc"},
    {"tau-edf", try_file, DATA "tau", "events.1.edf"},
    {"tau-merged", try_file, DATA "tau-merged", "tau.trc"},
    {"tau-profile", try_file, DATA "tau-profiles", "profile.1.0.0"},
    {"tau-xml", try_file, DATA "tau-profile-xml", "tauprofile.xml"},
    {"hpcrun", try_file, DATA "hpctoolkit", "ranks-000001-000-007f0100-3284-0.hpcrun"},
    {"hpctrace", try_file, DATA "hpctoolkit", "ranks-000001-000-007f0100-3284-0.hpctrace"},
    {"hpcstruct", try_file, DATA "hpctoolkit", "structs/ranks.hpcstruct"},
    {"hpclogical", try_file, DATA "hpctoolkit-python", "logical/python.0badc0de"},
    {"meta-db", try_file, DATA "hpctoolkit-database", "meta.db"},
    {"profile-db", try_file, DATA "hpctoolkit-database", "profile.db"},
    {"trace-db", try_file, DATA "hpctoolkit-database", "trace.db"},
    {"formula", try_formula},
    {"experiment", try_file, DATABASE, "experiment.xml"},
    {"metric-db", try_file, DATABASE, "1.cpi-000001-000-a8c00270-160444-0.metric-db"},
    {"otf2-framing", try_framing, DATA "otf2", "eztrace_log/0.evt"},
    {"otf2-events", try_file, DATA "otf2", "eztrace_log/0.evt"},
    {"otf2-definitions", try_file, DATA "otf2", "eztrace_log.def"},
    {"cubex", try_file, DATA "cube", "profile.cubex"},
    {"cubex-zlib", try_file, DATA "cube", "packed.cubex"},
    {"stacks", try_file, DATA "stacks", "perf.1.folded"},
    {"chrome", try_file, DATA "chrome", "rank-0.json"},
    {"chrome-training", try_file, DATA "chrome-training", "rank1.json"},
    {"flight-pickle", try_file, DATA "flight", "simulated_1"},
    {"flight-json", try_file, DATA "flight", "simulated_2.json"},
    {"flight-gloo", try_file, DATA "flight/groups", "nccl_trace_rank_5"},
    {"pop-report", try_file, DATA "pop", "strong-4x2.txt"},
    {"superpmi-list", try_file, DATA "superpmi", "ParallelSuperPMI-7-0.mcl"},
    {"superpmi-table", try_file, DATA "superpmi", "ParallelSuperPMI-Details-7-0.csv"},
    {"superpmi-metrics", try_file, DATA "superpmi", "ParallelSuperPMI-BaseMetricsSummary-9-0.csv"},
    {"superpmi-stdout", try_file, DATA "superpmi", "ParallelSuperPMI-stdout-7-0.txt"},
    {"superpmi-stderr", try_file, DATA "superpmi", "ParallelSuperPMI-stderr-7-0.txt"},
    {"cilk", try_file, DATA "cilk", "fib1.cilklog"},
    {"log", try_file, DATA "logs", "train.0.log"},
    {"labelled-log", try_file, DATA "job-output", "slurm-7.out"},
    {"gzip", try_file, DATA "logs", "train.1.log.gz"},
    {"torchrun-error", try_file, DATA "logs", "job_e5f6g7h8/attempt_0/0/error.json"},
    {0}};

bool fuzz_is_present(const struct fuzz_target *target)
{
    char run[PATH_MAX];
    return !target->run || (path_join(run, SOURCE_DIR, target->run) && access(run, F_OK) == 0);
}

void fuzz_prepare(const struct fuzz_target *target, struct fixture *fixture)
{
    char run[PATH_MAX];
    fixture_clear(fixture);
    fixture->span_size = 200;
    fixture->block_size = 600;
    if (target->run && path_join(run, SOURCE_DIR, target->run))
        copy_folder(run, fixture, "");
    if (target->try == try_record)
        records_note(fixture);
}

void fuzz_write_seeds(const struct fuzz_target *target, const struct fixture *fixture,
                      const char *folder)
{
    if (target->try == try_record)
        records_write_seeds(folder);
    if (!target->file)
        return;
    struct buf seed = {0};
    read_file(fixture->results, target->file, &seed);
    write_seed(folder, 0, buf_str(&seed));
    buf_release(&seed);
}
