#include "support/fixture.h"

#include "base/array.h"
#include "base/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

/* Appends one member that holds `text` so many times. */
static void add_member(struct buf *out, struct str text, size_t repeats)
{
    z_stream stream = {0};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    for (size_t i = 1; i <= repeats; i++) {
        const uInt room = (uInt)text.size * 2 + 65536;
        stream.next_in = (const Bytef *)text.data;
        stream.avail_in = (uInt)text.size;
        stream.next_out = (Bytef *)buf_room(out, room);
        stream.avail_out = room;
        assert_true(deflate(&stream, i == repeats ? Z_FINISH : Z_NO_FLUSH) >= 0);
        out->size += room - stream.avail_out;
    }
    deflateEnd(&stream);
}

/* Replaces `out`, unless it is NULL, by all that the file gives in reads of `step` bytes. */
static struct gunzip read_back(const struct fixture *fixture, struct str file, size_t step,
                               struct buf *out)
{
    fixture_write(fixture, "file", file);
    struct error err;
    struct files files;
    struct input input = {.path = "file"};
    assert_int_equal(files_init(&files, fixture->results, &err), 0);
    assert_int_equal(input_stat(&files, &input, &err), 0);
    struct gunzip gunzip;
    gunzip_open(&gunzip, &files, &input);
    struct buf chunk = {0};
    if (out)
        out->size = 0;
    for (ssize_t got = (ssize_t)step; got == (ssize_t)step;) {
        got = gunzip_read(&gunzip, buf_room(&chunk, step), step, &err);
        assert_in_range(got, 0, step);
        if (out)
            buf_add(out, chunk.data, (size_t)got);
    }
    gunzip_close(&gunzip);
    buf_release(&chunk);
    files_release(&files);
    return gunzip;
}

static void plain_files_pass_through(void **state)
{
    struct buf out = {0};
    const char *const texts[] = {"", "\x1f", "\x1f\x8b", "some text\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(read_back(*state, str_of(texts[i]), 3, &out).compressed);
        assert_buf_equal(&out, texts[i]);
    }
    buf_release(&out);
}

static void members_are_joined_over_padding(void **state)
{
    struct buf file = {0}, out = {0};
    add_member(&file, STR("one "), 2);
    add_member(&file, STR(""), 1);
    buf_add(&file, "\0\0\0", 3);
    add_member(&file, STR("two"), 1);
    buf_add(&file, "\0", 1);
    for (size_t step = 1; step < 14; step++) {
        assert_int_equal(read_back(*state, buf_str(&file), step, &out).end, GUNZIP_WHOLE);
        assert_buf_equal(&out, "one one two");
    }
    buf_release(&file);
    buf_release(&out);
}

static void damage_costs_only_what_follows(void **state)
{
    const struct str text = STR("a line that is cut at every byte\n");
    struct buf file = {0}, out = {0};
    add_member(&file, text, 1);
    for (size_t size = 3; size < file.size; size++) {
        assert_int_equal(read_back(*state, (struct str){file.data, size}, 7, &out).end,
                         GUNZIP_TRUNCATED);
        assert_true(str_starts(text, buf_cstr(&out)));
    }
    assert_buf_equal(&out, text.data);
    buf_text(&file, "garbage");
    assert_int_equal(read_back(*state, buf_str(&file), 7, &out).end, GUNZIP_DAMAGED);
    assert_buf_equal(&out, text.data);
    file.size -= strlen("garbage");
    file.data[file.size - 5] ^= 1; /* the checksum */
    assert_int_equal(read_back(*state, buf_str(&file), 7, &out).end, GUNZIP_DAMAGED);
    buf_release(&file);
    buf_release(&out);
}

static void a_bomb_is_refused_early(void **state)
{
    static const char zeros[1 << 20];
    struct buf member = {0}, file = {0};
    add_member(&member, (struct str){zeros, sizeof zeros}, 4);
    for (int i = 0; i < 1024; i++)
        buf_str_add(&file, buf_str(&member));
    const struct gunzip gunzip = read_back(*state, buf_str(&file), 100000, NULL);
    assert_int_equal(gunzip.end, GUNZIP_BOMB);
    assert_in_range(gunzip.produced, GUNZIP_FLOOR, 2 * GUNZIP_FLOOR);
    assert_non_null(strstr(gunzip_trouble(gunzip.end), "gzip bomb"));
    buf_release(&member);
    buf_release(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(plain_files_pass_through), FIXTURE_TEST(members_are_joined_over_padding),
        FIXTURE_TEST(damage_costs_only_what_follows), FIXTURE_TEST(a_bomb_is_refused_early)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
