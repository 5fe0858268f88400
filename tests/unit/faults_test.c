/*
 * Reads every merged file of a run while the Nth allocation, or the Nth read, fails. The answer
 * must be right or an error, right when it is asked again, and nothing may leak.
 *
 * A small TAU run gets every N. Each folder of tests/data/ gets a sample that is spread over the
 * distinct call stacks, or every N with RANKFS_EVERY_FAULT=1. RANKFS_FAULTS_IN picks one folder.
 */
#include "base/array.h"
#include "base/listing.h"
#include "base/map.h"
#include "support/fixture.h"
#include "tree/tree.h"
#include "unit/faults.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/times.h>
#include <unistd.h>

enum {
    SAMPLED_TRIALS = 60,
    SAMPLE_MILLISECONDS = 500 /* of processor time; where a trial is slow, there are fewer */
};

/* A file and its bytes, or a folder and its names. */
struct item {
    char *path;
    struct buf expected;
};

struct subject {
    const struct fixture *fixture;
    const char *results;
    ARRAY(struct item) items;
    size_t most_trials;
};

static struct rankfs *open_tree(const struct subject *subject, struct rankfs_error *err)
{
    char cache[sizeof subject->fixture->cache + 8];
    snprintf(cache, sizeof cache, "cache=%s", subject->fixture->cache);
    *err = (struct rankfs_error){ENOMEM, "out of memory"};
    struct rankfs_options *options = rankfs_options_new();
    if (!options || rankfs_options_set(options, cache, err) < 0 ||
        rankfs_options_set(options, "threads=1", err) < 0) {
        rankfs_options_free(options);
        return NULL;
    }
    rankfs_options_freeze(options);
    options->chosen.span_size = subject->fixture->span_size;
    options->chosen.block_size = subject->fixture->block_size;
    return rankfs_open(subject->results, options, err);
}

static int add_bytes(void *arg, const void *bytes, size_t size)
{
    struct buf *out = arg;
    buf_add(out, bytes, size);
    return out->failed ? -ENOMEM : 0;
}

static int add_name(void *arg, const char *name, uint64_t id, mode_t type)
{
    (void)id, (void)type;
    return add_bytes(arg, name, strlen(name) + 1);
}

static int read_file(struct rankfs_node *node, off_t size, struct buf *out,
                     struct rankfs_error *err)
{
    struct rankfs_file *file = rankfs_file_open(node, err);
    const int64_t got = file ? rankfs_file_send(file, 0, UINT64_MAX, add_bytes, out, err) : -1;
    rankfs_file_close(file);
    if (got >= 0 && got != size)
        *err = (struct rankfs_error){EDOM, "its size was not exact"};
    return got == size ? 0 : -1;
}

/* Fills `out`, and returns the type of what is at `path`, or 0 after an error. */
static mode_t fetch(struct rankfs *fs, const char *path, struct buf *out, struct rankfs_error *err)
{
    struct stat st = {0};
    out->size = 0;
    struct rankfs_node *node = rankfs_lookup(fs, path, err);
    int result = node ? rankfs_node_stat(node, &st, err) : -1;
    if (result == 0)
        result = S_ISDIR(st.st_mode) ? rankfs_node_list(node, add_name, out, err)
                                     : read_file(node, st.st_size, out, err);
    rankfs_node_release(node);
    return result < 0 ? 0 : st.st_mode & S_IFMT;
}

static void add_items(struct subject *subject, struct rankfs *fs, const char *path)
{
    struct rankfs_error err;
    assert_true(ARRAY_RESERVE(&subject->items, 1));
    struct item *item = &subject->items.items[subject->items.count++];
    *item = (struct item){strdup(path)};
    const mode_t type = fetch(fs, path, &item->expected, &err);
    if (!type)
        fail_msg("%s: %s", path, err.message);
    char below[PATH_MAX];
    for (struct str names = buf_str(&item->expected); type == S_IFDIR && names.size;) {
        assert_true(path_join(below, path, str_take_until(&names, '\0').data));
        add_items(subject, fs, below);
    }
}

struct exploring {
    struct subject *subject;
    struct rankfs *fs;
    const char *const *selected; /* paths to try under each run; NULL ends them */
};

static int add_run(void *arg, const struct rankfs_run *run)
{
    const struct exploring *exploring = arg;
    add_items(exploring->subject, exploring->fs, run->path);
    for (const char *const *name = exploring->selected; *name; name++) {
        char path[PATH_MAX];
        struct rankfs_error err;
        assert_true(path_join(path, run->path, *name));
        struct rankfs_node *node = rankfs_lookup(exploring->fs, path, &err);
        if (node)
            add_items(exploring->subject, exploring->fs, path);
        rankfs_node_release(node);
    }
    return 0;
}

static void explore(struct subject *subject, const char *const *selected)
{
    struct rankfs_error err;
    struct exploring exploring = {subject, open_tree(subject, &err), selected};
    assert_non_null(exploring.fs);
    add_items(subject, exploring.fs, "merged/README.txt");
    assert_int_equal(rankfs_runs(exploring.fs, 100, add_run, &exploring, &err), 0);
    rankfs_close(exploring.fs);
    assert_true(subject->items.count > 1);
}

/* One error is due once the fault has struck. */
static bool is_excused(const struct rankfs_error *err, bool *excused)
{
    const bool first = !*excused;
    *excused = true;
    return first && fault_struck() && err->code == fault_code();
}

static bool read_everything(const struct subject *subject, struct buf *bytes)
{
    struct rankfs_error err;
    bool excused = false, right = true;
    struct rankfs *fs = open_tree(subject, &err);
    if (!fs && is_excused(&err, &excused))
        return true;
    assert_non_null(fs);
    for (size_t i = 0; right && i < subject->items.count; i++) {
        const struct item *item = &subject->items.items[i];
        const bool fetched = fetch(fs, item->path, bytes, &err) ||
                             (is_excused(&err, &excused) && fetch(fs, item->path, bytes, &err));
        right = fetched && str_equal(buf_str(bytes), buf_str(&item->expected));
        if (!right)
            print_error("%s: %s\n", item->path, fetched ? "wrong bytes" : err.message);
    }
    rankfs_close(fs);
    return right;
}

static void empty_cache(const struct fixture *fixture)
{
    DIR *dir = opendir(fixture->cache);
    assert_non_null(dir);
    for (const struct dirent *entry; (entry = readdir(dir));)
        unlinkat(dirfd(dir), entry->d_name, 0);
    closedir(dir);
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    for (int fd = 0; fd < 128; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static bool survives(const struct subject *subject, enum fault fault, size_t nth, bool cold,
                     struct buf *bytes)
{
    if (cold)
        empty_cache(subject->fixture);
    const size_t descriptors = count_descriptors();
    fault_arm(fault, nth);
    const bool right = read_everything(subject, bytes);
    const size_t leaked = fault_disarm() + count_descriptors() - descriptors;
    if (leaked)
        print_error("%zu blocks or descriptors leaked\n", leaked);
    if (!right || leaked)
        fault_describe();
    return right && !leaked;
}

static size_t milliseconds_used(void)
{
    struct tms used;
    times(&used);
    return (size_t)((used.tms_utime + used.tms_stime + used.tms_cutime + used.tms_cstime) * 1000 /
                    sysconf(_SC_CLK_TCK));
}

/* Returns how many trials went wrong. */
static size_t try_faults(const struct subject *subject, enum fault fault, bool cold)
{
    struct buf bytes = {0};
    for (size_t i = 0; i < subject->items.count; i++) /* so that the test never allocates */
        assert_non_null(buf_room(&bytes, subject->items.items[i].expected.size + 1));
    const size_t began = milliseconds_used();
    assert_true(survives(subject, fault, 0, cold, &bytes));
    const size_t affordable = 3 + SAMPLE_MILLISECONDS / (1 + milliseconds_used() - began);

    size_t calls;
    const uint64_t *stacks = fault_stacks(&calls);
    assert_true(calls > 0);
    ARRAY(size_t) trials = {0};
    struct map seen = {0};
    for (size_t i = 0; i < calls; i++)
        if ((*map_put(&seen, stacks[i]))++ == 0 || subject->most_trials == SIZE_MAX)
            assert_true(ARRAY_PUSH(&trials, i + 1));

    size_t wrong = 0;
    const size_t most = subject->most_trials;
    const size_t count = most == SIZE_MAX ? trials.count : MIN(trials.count, MIN(most, affordable));
    for (size_t i = 0; i < count; i++)
        wrong += !survives(subject, fault, trials.items[i * trials.count / count], cold, &bytes);
    print_message("%s, %s cache: failed %zu of %zu %s\n", path_base(subject->results),
                  cold ? "cold" : "warm", count, calls,
                  fault == FAULT_READ ? "reads" : "allocations");
    map_release(&seen);
    free(trials.items);
    buf_release(&bytes);
    return wrong;
}

static size_t try_subject(struct subject *subject, const char *const *selected)
{
    explore(subject, selected);
    size_t wrong = try_faults(subject, FAULT_ALLOCATION, true);
    wrong += try_faults(subject, FAULT_READ, true);
    /* With a warm cache only the loading differs, and that comes first in each model. */
    if (!getenv("RANKFS_EVERY_FAULT"))
        subject->most_trials = SAMPLED_TRIALS / 2;
    wrong += try_faults(subject, FAULT_ALLOCATION, false);
    wrong += try_faults(subject, FAULT_READ, false);
    for (size_t i = 0; i < subject->items.count; i++) {
        free(subject->items.items[i].path);
        buf_release(&subject->items.items[i].expected);
    }
    free(subject->items.items);
    return wrong;
}

/* Rank 0 sends a message to rank 1, whose last record is torn. */
static void write_tau_rank(const struct fixture *fixture, uint16_t rank)
{
    const struct {
        int32_t id;
        uint16_t node, thread;
        int64_t parameter;
        uint64_t time;
    } records[] = {{60000, rank, 0, 3, 100},
                   {60005, rank, 0, 0, 100},
                   {1, rank, 0, 1, 110},
                   {2, rank, 0, 1, 120 + rank},
                   {rank ? 60008 : 60007, rank, 0, rank ? 8 : 8 + (1 << 24), 130 + rank},
                   {2, rank, 0, -1, 140},
                   {3, rank, 0, 42, 145},
                   {1, rank, 0, -1, 150},
                   {60003, rank, 0, 0, 150},
                   {60005, rank, 0, 0, 150}};
    char name[32];
    snprintf(name, sizeof name, "tautrace.%d.0.0.trc", rank);
    fixture_write(fixture, name, (struct str){(const char *)records, sizeof records - 5 * rank});
    snprintf(name, sizeof name, "events.%d.edf", rank);
    fixture_write(fixture, name,
                  STR("9 dynamic_trace_events\n"
                      "# FunctionId Group Tag \"Name Type\" Parameters\n"
                      "1 TAU_DEFAULT 0 \"main \" EntryExit\n"
                      "2 MPI 0 \"MPI_Sendrecv() \" EntryExit\n"
                      "3 TAUEVENT 0 \"Heap\" TriggerValue\n"
                      "60000 TRACER 0 \"EV_INIT\" none\n"
                      "60003 TRACER 0 \"FLUSH_CLOSE\" none\n"
                      "60005 TRACER 0 \"WALL_CLOCK\" none\n"
                      "60007 TAU_MESSAGE -7 \"MESSAGE_SEND\" par\n"
                      "60008 TAU_MESSAGE -8 \"MESSAGE_RECV\" par\n"));
}

static void every_fault_in_a_small_run(void **state)
{
    struct fixture *fixture = *state;
    fixture->span_size = 100;
    fixture->block_size = 300;
    write_tau_rank(fixture, 0);
    write_tau_rank(fixture, 1);
    static const char *const selected[] = {"ranks=1/time=15us..45us/trace/trace.json",
                                           "clock=sync/tau.trc", NULL};
    struct subject subject = {fixture, fixture->results, .most_trials = SIZE_MAX};
    assert_int_equal(try_subject(&subject, selected), 0);
}

static void faults_in_each_format(void **state)
{
    static const char *const selected[] = {"ranks=0-1", "context=4", "against=fib", NULL};
    const char *only = getenv("RANKFS_FAULTS_IN");
    struct root root;
    struct listing folders = {0};
    struct error err;
    assert_int_equal(root_init(&root, SOURCE_DIR "/tests/data", &err), 0);
    assert_int_equal(listing_read(&folders, &root, "", &err), 0);
    size_t wrong = 0;
    for (size_t i = 0; i < folders.count; i++) {
        char results[PATH_MAX];
        assert_true(path_join(results, root.path, folders.items[i].name));
        struct subject subject = {*state, results, .most_trials = SAMPLED_TRIALS};
        if (getenv("RANKFS_EVERY_FAULT"))
            subject.most_trials = SIZE_MAX;
        if (folders.items[i].type == DT_DIR && (!only || strcmp(only, folders.items[i].name) == 0))
            wrong += try_subject(&subject, selected);
    }
    listing_release(&folders);
    root_release(&root);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(every_fault_in_a_small_run),
                                       FIXTURE_TEST(faults_in_each_format)};
    if (getenv("RANKFS_FAULTS_IN"))
        cmocka_set_test_filter("faults_in_each_format");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
