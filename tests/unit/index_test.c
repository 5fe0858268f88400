/* Streams, cuts through them, and the way a spool is loaded or written. */
#include "support/fixture.h"

#include "base/pool.h"
#include "index/spool.h"
#include "merge/cuts.h"
#include "tree/tree.h"

/* A span of one byte for each record. */
static void append(struct stream *stream, int64_t first_key, int64_t last_key, uint32_t count)
{
    const struct span span = {stream_length(stream), first_key, last_key, .length = count,
                              .count = count};
    stream_append(stream, span, "abcdefgh");
}

static void a_stream_answers_for_its_spans(void **state)
{
    (void)state;
    struct stream stream = {.spool = -1, .scan = EMPTY_SCAN};
    append(&stream, INT64_MIN, INT64_MIN, 1);
    append(&stream, INT64_MIN, 20, 2);
    const uint64_t hash_of_two = stream_hash(&stream);
    append(&stream, 30, 40, 4);
    assert_int_equal(stream_size(&stream), 7);
    assert_int_equal(stream_records(&stream), 7);
    assert_int_equal(stream_bytes(&stream, 1, 3), 6);
    assert_true(stream_verify(&stream, 2, "abcd") && !stream_verify(&stream, 2, "abcD"));

    stream_raise_keys(&stream, 10);
    stream_shift_keys(&stream, 100);
    const int64_t keys[][2] = {{110, 110}, {110, 120}, {130, 140}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_int_equal(stream_span(&stream, i).first_key, keys[i][0]);
        assert_int_equal(stream_span(&stream, i).last_key, keys[i][1]);
    }
    assert_int_equal(stream_seek(&stream, 120), 1);
    assert_int_equal(stream_seek(&stream, 121), 2);
    assert_int_equal(stream_seek(&stream, 141), 3);

    stream_truncate(&stream, 2);
    assert_int_equal(stream_hash(&stream), hash_of_two);
    stream_release(&stream);
}

/* Each search that ends behind the last span leaves a hint that is no span's index. */
static int seek_both_ends(void *stream, size_t index, struct error *err)
{
    (void)index;
    for (int i = 0; i < 100000; i++)
        if (stream_seek(stream, 0) != 0 || stream_seek(stream, 50) != 2)
            return FAIL(err, EIO, "a search went astray");
    return 0;
}

static void threads_search_a_stream_at_once(void **state)
{
    (void)state;
    struct stream stream = {.spool = -1, .scan = EMPTY_SCAN};
    append(&stream, 10, 20, 2);
    append(&stream, 30, 40, 4);
    struct pool *pool = pool_new(2);
    struct error err;
    assert_int_equal(pool_for(pool, 2, seek_both_ends, &stream, &err), 0);
    assert_int_equal(stream_check(&stream, &err), 0);
    pool_free(pool);
    stream_release(&stream);
}

static void the_example_in_cuts_h_holds(void **state)
{
    (void)state;
    struct stream streams[3] = {{.spool = -1}, {.spool = -1}, {.spool = -1}};
    append(&streams[0], 1, 5, 3);
    append(&streams[0], 5, 9, 3);
    append(&streams[1], 2, 4, 2);
    append(&streams[1], 5, 7, 3);
    append(&streams[2], 4, 6, 3);
    struct merge_source sources[] = {{&streams[0]}, {&streams[1]}, {&streams[2]}};
    const struct merge_plan plan = {.sources = sources, .source_count = COUNT_OF(sources)};
    const struct cut cut = {.key = 5, .source = 1, .span = 1};
    const size_t first[] = {1, 1, 0}, end[] = {2, 1, 1};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        assert_int_equal(cut_first_span(&plan, i, cut), first[i]);
        assert_int_equal(cut_end_span(&plan, i, cut), end[i]);
        stream_release(&streams[i]);
    }
}

static void nothing_is_made_of_a_stream_that_has_failed(void **state)
{
    static const struct view_ops ops = {0};
    struct rankfs *fs = fixture_open(*state, NULL);
    struct stream stream = {.spool = -1};
    append(&stream, 1, 2, 2);
    stream.failed = true;
    struct error err;
    struct span_reader reader = {&fs->env, &stream, 1};
    assert_null(span_read(&reader, 0, &err));
    struct merge_plan plan = {&fs->env, &ops, .sources = array_new(1, sizeof *plan.sources),
                              .source_count = 1, .to = INT64_MAX};
    assert_non_null(plan.sources);
    plan.sources[0].stream = &stream;
    assert_null(merge_open(&plan, &err));
    stream_release(&stream);
    rankfs_close(fs);
}

struct trial {
    unsigned writes;
    bool fits, readable;
    uint64_t metadata;
};

static int write_spool(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    pack_u64(metadata, ++((struct trial *)arg)->writes);
    struct spool_writer *writer = spool_writer(spool, 0, err);
    return writer ? spool_add(writer, 7, STR("record"), err) : error_code(err);
}

static bool fits(void *arg, const struct streams *streams)
{
    return streams->count == 1 && ((const struct trial *)arg)->fits;
}

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *in)
{
    (void)streams;
    struct trial *trial = arg;
    trial->metadata = unpack_u64(in);
    in->failed |= !trial->readable;
}

/* Which write the spool came from, counted from 1; or 0 if it was refused. */
static uint64_t get_spool(struct env *env, struct trial *trial, uint64_t version)
{
    const struct spool_recipe recipe = {42, version, trial, write_spool, fits, read_metadata};
    struct streams streams = {0};
    struct error err;
    const bool got = spool_get(&streams, env, &recipe, &err) == 0;
    if (got) {
        struct span_reader reader = {env, streams.items, 1};
        assert_memory_equal(span_read(&reader, 0, &err), "record", 6);
        span_reader_release(&reader);
    }
    streams_release(&streams);
    return got ? trial->metadata : 0;
}

static void a_spool_is_written_only_if_the_cache_has_no_good_one(void **state)
{
    struct rankfs *fs = fixture_open(*state, NULL);
    struct trial trial = {.fits = true, .readable = true};
    assert_int_equal(get_spool(&fs->env, &trial, 1), 1);
    assert_int_equal(get_spool(&fs->env, &trial, 1), 1);
    assert_int_equal(get_spool(&fs->env, &trial, 2), 2);
    trial.fits = false;
    assert_int_equal(get_spool(&fs->env, &trial, 2), 3);
    trial.fits = true;
    trial.readable = false;
    assert_int_equal(get_spool(&fs->env, &trial, 2), 0);
    trial.readable = true;
    assert_int_equal(get_spool(&fs->env, &trial, 2), 4);
    rankfs_close(fs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_answers_for_its_spans),
        cmocka_unit_test(threads_search_a_stream_at_once),
        cmocka_unit_test(the_example_in_cuts_h_holds),
        FIXTURE_TEST(nothing_is_made_of_a_stream_that_has_failed),
        FIXTURE_TEST(a_spool_is_written_only_if_the_cache_has_no_good_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
