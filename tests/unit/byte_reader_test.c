#include "support/fixture.h"

#include "base/array.h"
#include "base/codec.h"
#include "base/lines.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

/* Each writes one member into `room`, and returns its size. */
typedef size_t compressor(struct buf *text, char *room, size_t size);

static size_t gzip(struct buf *text, char *room, size_t size)
{
    z_stream stream = {(const Bytef *)text->data, (uInt)text->size, .avail_out = (uInt)size};
    stream.next_out = (Bytef *)room;
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static size_t zstd(struct buf *text, char *room, size_t size)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, room, size, text->data, text->size);
    ZSTD_freeCCtx(context);
    assert_false(ZSTD_isError(size));
    return size;
}

static size_t xz(struct buf *text, char *room, size_t size)
{
    size_t made = 0;
    assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (uint8_t *)text->data,
                                             text->size, (uint8_t *)room, &made, size),
                     LZMA_OK);
    return made;
}

static size_t bzip2(struct buf *text, char *room, size_t size)
{
    unsigned made = (unsigned)size;
    assert_int_equal(
        BZ2_bzBuffToBuffCompress(room, &made, text->data, (unsigned)text->size, 1, 0, 0), BZ_OK);
    return made;
}

static const struct format {
    const char *name;
    compressor *compress;
    size_t magic;    /* bytes */
    size_t checksum; /* how far before the member's end a byte of it lies */
} formats[] = {
    {"gzip", gzip, 3, 5}, {"zstd", zstd, 4, 1}, {"xz", xz, 5, 12}, {"bzip2", bzip2, 10, 2}};

static void add_member(const struct format *format, struct buf *file, struct str text)
{
    struct buf copy = {0};
    buf_str_add(&copy, text);
    buf_cstr(&copy);
    const size_t size = text.size * 2 + 1024;
    char *room = buf_room(file, size);
    file->size += format->compress(&copy, room, size);
    buf_release(&copy);
}

struct opened {
    struct files files;
    struct input input;
    struct error err;
};

static void open_file(const struct fixture *fixture, struct str bytes, struct opened *file)
{
    fixture_write(fixture, "file", bytes);
    file->input = (struct input){.path = "file"};
    assert_int_equal(files_init(&file->files, fixture->results, &file->err), 0);
    assert_int_equal(input_stat(&file->files, &file->input, &file->err), 0);
}

struct ending {
    struct error err; /* of byte_reader_check, or with the code 0 */
    uint64_t produced;
    const char *codec;
};

/* Replaces `out`, unless it is NULL, by all that the file gives in reads of `step` bytes. */
static struct ending read_back(const struct fixture *fixture, struct str bytes, size_t step,
                               struct buf *out)
{
    struct opened file;
    open_file(fixture, bytes, &file);
    struct byte_reader reader;
    byte_reader_open(&reader, &file.files, &file.input);
    struct buf chunk = {0};
    if (out)
        out->size = 0;
    for (ssize_t got = (ssize_t)step; got == (ssize_t)step; chunk.size = 0) {
        got = byte_reader_append(&reader, step, out ? out : &chunk, &file.err);
        assert_in_range(got, 0, step);
    }
    struct ending ending = {.produced = reader.produced,
                            .codec = reader.codec ? reader.codec->name : "none"};
    byte_reader_check(&reader, &ending.err);
    byte_reader_close(&reader);
    buf_release(&chunk);
    files_release(&file.files);
    return ending;
}

static bool is_prefix(const struct buf *part, struct str whole)
{
    return part->size <= whole.size && memcmp(buf_str(part).data, whole.data, part->size) == 0;
}

static void plain_files_pass_through(void **state)
{
    struct buf out = {0};
    const char *const texts[] = {"", "\x1f", "\x1f\x8b", "some text\n", "BZh9 is no bzip2 file\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (size_t step = 3; step < 20; step += 8) {
            assert_string_equal(read_back(*state, str_of(texts[i]), step, &out).codec, "none");
            assert_buf_equal(&out, texts[i]);
        }
    }
    buf_release(&out);
}

static void members_are_joined_over_padding(void **state)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        struct buf file = {0}, out = {0};
        add_member(format, &file, STR(""));
        add_member(format, &file, STR("one one "));
        buf_add(&file, "\0\0\0", 3);
        add_member(format, &file, STR("two"));
        buf_add(&file, "\0", 1);
        for (size_t step = 1; step < 14; step++) {
            const struct ending ending = read_back(*state, buf_str(&file), step, &out);
            assert_int_equal(ending.err.code, 0);
            assert_string_equal(ending.codec, format->name);
            assert_buf_equal(&out, "one one two");
        }
        buf_release(&file);
        buf_release(&out);
    }
}

static void a_cut_at_any_byte_is_told(void **state)
{
    const struct str text = STR("a line that is cut at every byte\n");
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        struct buf file = {0}, out = {0};
        add_member(format, &file, text);
        for (size_t size = format->magic; size < file.size; size++) {
            const struct ending ending = read_back(*state, (struct str){file.data, size}, 7, &out);
            assert_int_equal(ending.err.code, INPUT_TRUNCATED);
            assert_true(is_prefix(&out, text));
        }
        assert_buf_equal(&out, text.data);
        buf_release(&file);
        buf_release(&out);
    }
}

/* zstd and bzip2 decode whole blocks, here of at most 128 KiB, so a cut costs its block too. */
static void damage_costs_only_what_follows(void **state)
{
    struct buf text = {0};
    for (uint64_t i = 0; text.size < 640 << 10; i++)
        buf_printf(&text, "step %llu\n", (unsigned long long)(i * 0x9e3779b97f4a7c15 >> 24));
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        struct buf file = {0}, out = {0};
        add_member(format, &file, buf_str(&text));
        const struct str half = {file.data, file.size / 2};
        assert_int_equal(read_back(*state, half, 1 << 20, &out).err.code, INPUT_TRUNCATED);
        assert_true(is_prefix(&out, buf_str(&text)));
        assert_in_range(out.size, text.size / 2 - (136 << 10), text.size / 2 + (8 << 10));

        const size_t whole = file.size;
        buf_text(&file, "this is no member");
        assert_int_equal(read_back(*state, buf_str(&file), 1 << 20, &out).err.code, INPUT_DAMAGED);
        assert_true(str_equal(buf_str(&out), buf_str(&text)));

        file.size = whole;
        file.data[whole - format->checksum] ^= 1;
        assert_int_equal(read_back(*state, buf_str(&file), 1 << 20, &out).err.code, INPUT_DAMAGED);
        assert_true(str_equal(buf_str(&out), buf_str(&text)));
        buf_release(&file);
        buf_release(&out);
    }
    buf_release(&text);
}

static void a_bomb_is_refused_early(void **state)
{
    static const char zeros[1 << 20];
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        struct buf member = {0}, file = {0};
        add_member(format, &member, (struct str){zeros, sizeof zeros});
        for (int i = 0; i < 1024; i++)
            buf_str_add(&file, buf_str(&member));
        const struct ending ending = read_back(*state, buf_str(&file), 100000, NULL);
        assert_int_equal(ending.err.code, EFBIG);
        assert_in_range(ending.produced, sizeof zeros, 2 * sizeof zeros);
        assert_non_null(strstr(ending.err.message, " bomb"));
        buf_release(&member);
        buf_release(&file);
    }
}

static void ordinary_data_between_dense_stretches_is_kept(void **state)
{
    static const char zeros[4 << 20];
    struct buf dense = {0}, noise = {0}, file = {0};
    add_member(&formats[1], &dense, (struct str){zeros, sizeof zeros});
    for (uint64_t seed = 1; noise.size < 1 << 16;)
        pack_u64(&noise, random_next(&seed));
    buf_str_add(&file, buf_str(&dense));
    add_member(&formats[1], &file, buf_str(&noise));
    buf_str_add(&file, buf_str(&dense));
    assert_int_equal(read_back(*state, buf_str(&file), 100000, NULL).produced,
                     2 * sizeof zeros + noise.size);
    for (int i = 0; i < 64; i++)
        buf_str_add(&file, buf_str(&dense));
    const struct ending ending = read_back(*state, buf_str(&file), 100000, NULL);
    assert_int_equal(ending.err.code, EFBIG);
    assert_in_range(ending.produced, sizeof zeros + noise.size, 2 * sizeof zeros);
    buf_release(&dense);
    buf_release(&noise);
    buf_release(&file);
}

static void a_window_over_the_limit_is_refused(void **state)
{
    const struct str asks_for_1_gib = STR("\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x");
    assert_string_equal(read_back(*state, asks_for_1_gib, 16, NULL).err.message,
                        "takes more than the limit of 128 MiB to unpack");
}

static void a_file_that_shrinks_is_stale(void **state)
{
    struct opened file;
    open_file(*state, STR("a longer text"), &file);
    fixture_write(*state, "file", STR("short"));
    struct byte_reader reader;
    char bytes[32];
    byte_reader_open(&reader, &file.files, &file.input);
    assert_int_equal(byte_reader_read(&reader, bytes, sizeof bytes, &file.err), -ESTALE);
    byte_reader_close(&reader);
    files_release(&file.files);
}

static void text_is_decoded_on_top_and_a_cut_comes_last(void **state)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        struct buf bytes = {0}, out = {0};
        add_member(format, &bytes, STR("\xff\xfe\xe9\0\r\0\n\0z\0"));
        bytes.size--;
        struct opened file;
        open_file(*state, buf_str(&bytes), &file);
        struct lines lines;
        lines_open(&lines, &file.files, &file.input);
        assert_int_equal(lines_next(&lines, &file.err), 1);
        assert_true(str_is(lines.text, "\xc3\xa9"));
        assert_int_equal(lines_next(&lines, &file.err), 1);
        assert_true(str_is(lines.text, "z") && !lines.ended);
        assert_int_equal(lines_next(&lines, &file.err), -INPUT_TRUNCATED);
        lines_close(&lines);

        assert_int_equal(text_head(&file.files, &file.input, 100, &out, &file.err), 0);
        assert_buf_equal(&out, "\xc3\xa9\nz");
        files_release(&file.files);
        buf_release(&bytes);
        buf_release(&out);
    }
}

static void one_suffix_is_stripped(void **state)
{
    const char *const names[][2] = {{"a.log.gz", "a.log"}, {"a.zst", "a"},      {"a.xz", "a"},
                                    {"a.bz2", "a"},        {"a.gz.xz", "a.gz"}, {"a.tgz", "a.tgz"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_true(str_is(without_compression_suffix(names[i][0]), names[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(plain_files_pass_through),
                                       FIXTURE_TEST(members_are_joined_over_padding),
                                       FIXTURE_TEST(a_cut_at_any_byte_is_told),
                                       FIXTURE_TEST(damage_costs_only_what_follows),
                                       FIXTURE_TEST(a_bomb_is_refused_early),
                                       FIXTURE_TEST(ordinary_data_between_dense_stretches_is_kept),
                                       FIXTURE_TEST(a_window_over_the_limit_is_refused),
                                       FIXTURE_TEST(a_file_that_shrinks_is_stale),
                                       FIXTURE_TEST(text_is_decoded_on_top_and_a_cut_comes_last),
                                       cmocka_unit_test(one_suffix_is_stripped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
