/*
 * Properties of the merge, on random TAU runs with ties, steps back in time and continuations,
 * and with spans and blocks so small that a few records cross every boundary.
 */
#include "base/array.h"
#include "base/pool.h"
#include "formats/tau/trace/record.h"
#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 40,
    MOST_WORKERS = 13,
    MOST_RECORDS = 150,
    EPOCH = 1000000,
    COUNTER = 4,
    ID_SEND = TAU_ID_RECV - 1
};

/* All ranks share it, so an id's global one is its line's number. */
static const char edf[] = "8 dynamic_trace_events\n"
                          "1 G 0 \"a \" EntryExit\n"
                          "2 G 0 \"a longer name \" EntryExit\n"
                          "3 MPI 0 \"MPI_Barrier() \" EntryExit\n"
                          "4 TAUEVENT 0 \"counter\" TriggerValue\n"
                          "60000 TRACER 0 \"EV_INIT\" none\n"
                          "60006 TRACER 0 \"CONT_EVENT\" none\n"
                          "60007 TAU_MESSAGE -7 \"MESSAGE_SEND\" par\n"
                          "60008 TAU_MESSAGE -8 \"MESSAGE_RECV\" par\n";

static int32_t global_id(int32_t id)
{
    return id < TAU_ID_INIT ? id : id == TAU_ID_INIT ? 5 : id - TAU_ID_CONTINUATION + 6;
}

struct worker_file {
    char name[40];
    struct tau_record records[MOST_RECORDS + 3];
    size_t count;
};

struct random_run {
    struct worker_file files[MOST_WORKERS]; /* in bytewise order of their names */
    size_t count;
};

static void invent_records(struct worker_file *file, uint16_t rank, uint16_t thread, uint64_t *seed)
{
    const uint64_t pace = UINT64_C(1) << random_below(seed, 5) * 3;
    struct tau_record record = {TAU_ID_INIT, rank, thread, 3, EPOCH + random_below(seed, 20)};
    file->count = 0;
    for (const size_t wanted = random_below(seed, MOST_RECORDS); file->count < wanted;) {
        file->records[file->count++] = record;
        if (record.id == COUNTER) {
            file->records[file->count] = record;
            file->records[file->count++].parameter = (int64_t)random_below(seed, 3) * 1000;
            file->records[file->count++] = record;
        } else if (random_below(seed, 12) == 0) {
            file->records[file->count++] =
                (struct tau_record){TAU_ID_CONTINUATION, 0, 0, 7, random_next(seed)};
        }
        record.time +=
            random_below(seed, pace + 1) - (random_below(seed, 25) ? 0 : random_below(seed, 30));
        const uint64_t kind = random_below(seed, 6);
        record.id = kind < COUNTER ? (int32_t)kind + 1 : ID_SEND + (int32_t)kind - COUNTER;
        record.parameter = record.id < COUNTER    ? (random_below(seed, 2) ? 1 : -1)
                           : record.id == COUNTER ? 0
                                                  : (int64_t)(random_below(seed, 4) << 24 | 8);
    }
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct worker_file *)a)->name, ((const struct worker_file *)b)->name);
}

static struct str bytes_of(const struct worker_file *file)
{
    return (struct str){(const char *)file->records, file->count * sizeof *file->records};
}

static struct random_run *invent_run(struct fixture *fixture, uint64_t *seed)
{
    static struct random_run run;
    fixture_clear(fixture);
    fixture->span_size = 1 + random_below(seed, 300);
    fixture->block_size = 1 + random_below(seed, 1500);
    run.count = 1 + random_below(seed, MOST_WORKERS);
    const size_t threads = 1 + random_below(seed, 2);
    for (size_t i = 0; i < run.count; i++) {
        struct worker_file *file = &run.files[i];
        invent_records(file, (uint16_t)(i / threads), (uint16_t)(i % threads), seed);
        snprintf(file->name, sizeof file->name, "events.%zu.edf", i / threads);
        fixture_write(fixture, file->name, str_of(edf));
        snprintf(file->name, sizeof file->name, "tautrace.%zu.0.%zu.trc", i / threads, i % threads);
        fixture_write(fixture, file->name, bytes_of(file));
    }
    qsort(run.files, run.count, sizeof *run.files, compare_files);
    return &run;
}

/* The textbook merge: always the smallest head, and on a tie the first file. */
static void merge_naively(const struct random_run *run, uint16_t last_rank, struct buf *out)
{
    size_t at[MOST_WORKERS] = {0};
    for (out->size = 0;;) {
        const struct worker_file *best = NULL;
        size_t *next = NULL;
        for (size_t i = 0; i < run->count; i++) {
            const struct worker_file *file = &run->files[i];
            if (at[i] < file->count && file->records[0].node <= last_rank &&
                (!best || file->records[at[i]].time < best->records[*next].time)) {
                best = file;
                next = &at[i];
            }
        }
        if (!best)
            return;
        do {
            struct tau_record record = best->records[(*next)++];
            record.id = global_id(record.id);
            buf_add(out, &record, sizeof record);
        } while (*next < best->count && best->records[*next].id == TAU_ID_CONTINUATION);
    }
}

static void assert_same(const struct buf *got, const struct buf *wanted)
{
    assert_int_equal(got->size, wanted->size);
    assert_true(str_equal(buf_str(got), buf_str(wanted)));
}

static void tau_trc_equals_a_naive_merge(void **state)
{
    struct buf got = {0}, wanted = {0};
    for (uint64_t round = 0, seed = 10; round < ROUNDS; round++) {
        const struct random_run *run = invent_run(*state, &seed);
        struct rankfs *fs = fixture_open(*state, round % 2 ? "threads=1" : "threads=3");
        merge_naively(run, UINT16_MAX, &wanted);
        read_whole(fs, "merged/tau/tau.trc", &got);
        assert_same(&got, &wanted);
        merge_naively(run, 2, &wanted);
        read_whole(fs, "merged/tau/ranks=0-2/tau.trc", &got);
        assert_same(&got, &wanted);
        rankfs_close(fs);
    }
    buf_release(&got);
    buf_release(&wanted);
}

/* Cuts a file short, or fills a record with noise: an undefined id, and any time at all. */
static void damage(const struct fixture *fixture, struct worker_file *file, uint64_t *seed)
{
    struct str bytes = bytes_of(file);
    if (random_below(seed, 2))
        bytes.size = random_below(seed, bytes.size);
    else if (file->count > 1)
        file->records[1 + random_below(seed, file->count - 1)] = (struct tau_record){
            (int32_t)random_next(seed), .time = random_next(seed) >> random_below(seed, 64)};
    fixture_write(fixture, file->name, bytes);
}

static void tau_trc_in_one_pass_equals_the_indexed_one(void **state)
{
    const struct fixture *fixture = *state;
    struct buf got = {0}, wanted = {0};
    size_t early = 0;
    for (uint64_t round = 0, seed = 50; round < 2 * ROUNDS; round++) {
        struct random_run *run = invent_run(*state, &seed);
        for (uint64_t left = random_below(&seed, 4); left; left--)
            damage(fixture, &run->files[random_below(&seed, run->count)], &seed);
        const char *path = round % 4 ? "merged/tau/tau.trc" : "merged/tau/ranks=0-2/tau.trc";
        struct rankfs *indexed = fixture_open(fixture, "cache=/dev/null/none");
        struct rankfs *fs = fixture_open(fixture, round % 3 ? "threads=3" : "threads=1");
        read_whole(indexed, path, &wanted);
        early += send_whole(fs, path, &got);
        assert_same(&got, &wanted);
        rankfs_close(fs);

        fs = fixture_open(fixture, NULL); /* on the index that the pass has left */
        assert_false(send_whole(fs, path, &got));
        assert_same(&got, &wanted);
        uint64_t done, planned;
        rankfs_progress(fs, &done, &planned);
        assert_true(planned == 0 || round % 4 == 0);
        read_whole(indexed, "merged/tau/check/problems.tsv", &wanted);
        read_whole(fs, "merged/tau/check/problems.tsv", &got);
        assert_same(&got, &wanted);
        rankfs_close(fs);
        rankfs_close(indexed);
    }
    assert_true(early > ROUNDS);
    buf_release(&got);
    buf_release(&wanted);
}

static const char *const large_files[] = {"merged/tau/tau.trc",
                                          "merged/tau/trace/events.tsv",
                                          "merged/tau/trace/trace.json",
                                          "merged/tau/trace/trace.pftrace",
                                          "merged/tau/time=15us..400us/tau.trc",
                                          "merged/tau/time=15us..400us/trace/trace.json",
                                          "merged/tau/clock=sync/ranks=1-9/trace/events.tsv"};

struct probing {
    struct rankfs_file *file;
    const struct buf *wanted;
    uint64_t seed;
};

static int probe(void *arg, size_t index, struct error *err)
{
    const struct probing *probing = arg;
    uint64_t seed = probing->seed + index;
    const size_t offset = random_below(&seed, probing->wanted->size + 10);
    char bytes[700];
    const size_t size = random_below(&seed, sizeof bytes);
    struct rankfs_error why;
    const ssize_t got = rankfs_file_read(probing->file, bytes, size, offset, &why);
    if (got < 0)
        return FAIL(err, EIO, "%s", why.message);
    struct str wanted = str_from(buf_str(probing->wanted), MIN(offset, probing->wanted->size));
    wanted.size = MIN(wanted.size, size);
    return str_equal((struct str){bytes, (size_t)got}, wanted)
               ? 0
               : FAIL(err, EIO, "wrong at %zu", offset);
}

static void any_offset_from_any_thread_gives_the_same_bytes(void **state)
{
    struct fixture *fixture = *state;
    struct buf wanted[COUNT_OF(large_files)] = {{0}};
    struct pool *pool = pool_new(4);
    for (uint64_t round = 0, seed = 20; round < ROUNDS / 2; round++) {
        invent_run(fixture, &seed);
        const struct fixture tiny = *fixture;
        /* With the usual sizes, each of these files is a single block of whole streams. */
        fixture->span_size = fixture->block_size = 0;
        struct rankfs *fs = fixture_open(fixture, "cache_max=0");
        for (size_t i = 0; i < COUNT_OF(large_files); i++)
            read_whole(fs, large_files[i], &wanted[i]);
        rankfs_close(fs);

        for (int kept_cache = 0; kept_cache < 2; kept_cache++) {
            fs = fixture_open(&tiny, "memory=1M");
            for (size_t i = 0; i < COUNT_OF(large_files); i++) {
                struct rankfs_error why;
                struct rankfs_node *node = rankfs_lookup(fs, large_files[i], &why);
                assert_non_null(node);
                struct probing probing = {rankfs_file_open(node, &why), &wanted[i],
                                          random_next(&seed)};
                struct error err;
                assert_non_null(probing.file);
                if (pool_for(pool, 16, probe, &probing, &err) < 0)
                    fail_msg("round %d, %s: %s", (int)round, large_files[i], err.message);
                rankfs_file_close(probing.file);
                rankfs_node_release(node);
            }
            rankfs_close(fs);
        }
    }
    pool_free(pool);
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        buf_release(&wanted[i]);
}

static void adjacent_slices_hold_exactly_the_whole(void **state)
{
    static const char *const names[] = {"tau.trc", "trace/events.tsv"};
    struct buf whole = {0}, joined = {0}, slice = {0};
    for (uint64_t round = 0, seed = 30; round < ROUNDS; round++) {
        invent_run(*state, &seed);
        struct rankfs *fs = fixture_open(*state, NULL);
        char path[200];
        const char *const clock = round % 3 ? "" : "clock=sync/", *const name = names[round % 2];
        snprintf(path, sizeof path, "merged/tau/%s%s", clock, name);
        read_whole(fs, path, &whole);
        joined.size = 0;
        for (unsigned part = 0, from = 0; part < 6; part++) {
            const unsigned to = from + (unsigned)random_below(&seed, UINT64_C(30000) << 2 * part);
            snprintf(path, sizeof path, "merged/tau/%stime=%uns..%.*u%s/%s", clock, from, part < 5,
                     part < 5 ? to : 0, part < 5 ? "ns" : "", name);
            read_whole(fs, path, &slice);
            struct str rows = buf_str(&slice);
            if (part && round % 2)
                str_take_until(&rows, '\n');
            buf_str_add(&joined, rows);
            from = to;
        }
        assert_same(&joined, &whole);
        rankfs_close(fs);
    }
    buf_release(&whole);
    buf_release(&joined);
    buf_release(&slice);
}

/* read_whole compares each size, which comes from tables that other slices left, with the bytes. */
static void overlapping_slices_share_their_sizes(void **state)
{
    static const char *const names[] = {"events.tsv", "calls.tsv", "trace.json"};
    struct fixture *fixture = *state;
    struct buf slice = {0};
    for (uint64_t round = 0, seed = 50; round < ROUNDS / 4; round++) {
        invent_run(fixture, &seed);
        fixture->span_size = 1 + random_below(&seed, 50);
        struct rankfs *fs = fixture_open(fixture, NULL);
        for (unsigned turn = 0; turn < 9; turn++) {
            const uint64_t scale = UINT64_C(20) << turn, from = random_below(&seed, scale);
            char path[200];
            snprintf(path, sizeof path, "merged/tau/time=%uus..%uus/trace/%s", (unsigned)from,
                     (unsigned)(from + 1 + random_below(&seed, 2 * scale)), names[turn % 3]);
            read_whole(fs, path, &slice);
        }
        rankfs_close(fs);
    }
    buf_release(&slice);
}

/* Does this member's share of the next pass. False if none is left. */
static bool index_share(struct rankfs *fs, unsigned member, unsigned members)
{
    struct rankfs_error why;
    rankfs_share(fs, member, members);
    struct rankfs_node *node = rankfs_lookup(fs, "merged/tau/trace/trace.json", &why);
    assert_non_null(node);
    const int result = rankfs_index_shareable(node, &why);
    assert_true(result == 0 || result == -EINPROGRESS);
    rankfs_node_release(node);
    rankfs_share(fs, 0, 0);
    return result != 0;
}

static void shares_of_an_index_join_with_their_pages(void **state)
{
    const struct fixture *fixture = *state;
    struct buf got = {0}, wanted = {0};
    for (uint64_t round = 0, seed = 60; round < ROUNDS / 8; round++) {
        invent_run(*state, &seed);
        struct rankfs *first = fixture_open(fixture, NULL), *second = fixture_open(fixture, NULL);
        while (index_share(first, 0, 2)) {
            assert_true(index_share(second, 1, 2));
            assert_true(rankfs_share_join(first, 2));
        }
        rankfs_close(first);
        rankfs_close(second);
        struct rankfs *joined = fixture_open(fixture, NULL);
        struct rankfs *fresh = fixture_open(fixture, "cache=/dev/null/none");
        read_whole(joined, "merged/tau/trace/trace.json", &got);
        read_whole(fresh, "merged/tau/trace/trace.json", &wanted);
        assert_same(&got, &wanted);
        uint64_t done, planned;
        rankfs_progress(joined, &done, &planned);
        assert_int_equal(planned, 0);
        rankfs_close(joined);
        rankfs_close(fresh);
    }
    buf_release(&got);
    buf_release(&wanted);
}

static void blocks_made_in_groups_equal_those_made_alone(void **state)
{
    struct fixture *fixture = *state;
    struct buf got = {0}, wanted = {0};
    for (uint64_t round = 0, seed = 70; round < ROUNDS / 4; round++) {
        invent_run(fixture, &seed);
        fixture->span_size = 100 + random_below(&seed, 200);
        fixture->block_size = 0;
        struct rankfs *alone = fixture_open(fixture, NULL);
        fixture->block_size = 20 + random_below(&seed, 100); /* far less than a span of each */
        struct rankfs *grouped = fixture_open(fixture, round % 2 ? "threads=1" : "threads=3");
        for (size_t i = 0; i < COUNT_OF(large_files); i++) {
            read_whole(alone, large_files[i], &wanted);
            read_whole(grouped, large_files[i], &got);
            assert_same(&got, &wanted);
        }
        rankfs_close(alone);
        rankfs_close(grouped);
    }
    buf_release(&got);
    buf_release(&wanted);
}

static void an_index_that_grew_equals_a_fresh_one(void **state)
{
    const struct fixture *fixture = *state;
    struct buf got = {0}, wanted = {0};
    for (uint64_t round = 0, seed = 40; round < ROUNDS / 4; round++) {
        const struct random_run *run = invent_run(*state, &seed);
        for (size_t quarters = 1; quarters <= 4; quarters++) {
            for (size_t i = 0; i < run->count; i++) {
                struct str bytes = bytes_of(&run->files[i]);
                bytes.size = bytes.size * quarters / 4; /* often in the middle of a record */
                fixture_write(fixture, run->files[i].name, bytes);
            }
            struct rankfs *growing = fixture_open(fixture, NULL);
            struct rankfs *fresh = fixture_open(fixture, "cache=/dev/null/none");
            for (size_t i = 0; i <= COUNT_OF(large_files); i++) {
                const char *path =
                    i < COUNT_OF(large_files) ? large_files[i] : "merged/tau/check/problems.tsv";
                read_whole(growing, path, &got);
                read_whole(fresh, path, &wanted);
                assert_same(&got, &wanted);
            }
            rankfs_close(growing);
            rankfs_close(fresh);
        }
    }
    buf_release(&got);
    buf_release(&wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(tau_trc_equals_a_naive_merge),
        FIXTURE_TEST(tau_trc_in_one_pass_equals_the_indexed_one),
        FIXTURE_TEST(any_offset_from_any_thread_gives_the_same_bytes),
        FIXTURE_TEST(adjacent_slices_hold_exactly_the_whole),
        FIXTURE_TEST(overlapping_slices_share_their_sizes),
        FIXTURE_TEST(shares_of_an_index_join_with_their_pages),
        FIXTURE_TEST(blocks_made_in_groups_equal_those_made_alone),
        FIXTURE_TEST(an_index_that_grew_equals_a_fresh_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
