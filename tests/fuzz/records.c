#include "fuzz/records.h"

#include "base/array.h"
#include "base/io.h"
#include "fuzz/files.h"
#include "index/cache.h"
#include "tree/tree.h"

#include <unistd.h>

/* The words at the end of a cache file. */
enum {
    SLOT = 2,
    VERSION,
    BODY_SIZE,
    TRAILER_WORDS = 7
};

enum {
    EDITS = 0x80
};

struct kept_record {
    uint64_t slot, version, body_size;
    struct buf file; /* without its trailer */
};

static ARRAY(struct kept_record) kept;

static struct str record_of(const struct kept_record *record)
{
    return str_from(buf_str(&record->file), record->body_size);
}

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct kept_record *)a)->file.size,
                   ((const struct kept_record *)b)->file.size);
}

/* Whether small files are kept depends on the time that they took; so here only indexes are. */
static void fill_cache(const struct fixture *fixture)
{
    struct rankfs *fs = open_alone(fixture, NULL);
    fs->env.worth_keeping = INT64_MAX;
    assert_true(read_all(fs, "merged", false));
    rankfs_close(fs);
}

void records_note(const struct fixture *fixture)
{
    while (kept.count)
        buf_release(&kept.items[--kept.count].file);
    fill_cache(fixture);
    struct listing listing = list_folder(fixture->cache);
    assert_true(listing.count > 0);
    for (size_t i = 0; i < listing.count; i++) {
        struct buf file = {0};
        uint64_t trailer[TRAILER_WORDS];
        read_file(fixture->cache, listing.items[i].name, &file);
        file.size -= sizeof trailer;
        memcpy(trailer, buf_str(&file).data + file.size, sizeof trailer);
        const struct kept_record record = {trailer[SLOT], trailer[VERSION], trailer[BODY_SIZE],
                                           file};
        assert_true(ARRAY_PUSH(&kept, record));
    }
    listing_release(&listing);
    /* Slots differ with the scratch folder, so they cannot give the order. */
    array_sort(kept.items, kept.count, sizeof *kept.items, compare_sizes);
}

void records_write_seeds(const char *folder)
{
    for (size_t i = 0; i < kept.count; i++) {
        struct buf seed = {0};
        buf_char(&seed, (char)i);
        buf_str_add(&seed, record_of(&kept.items[i]));
        write_seed(folder, i, buf_str(&seed));
        const char edits[] = {(char)(EDITS | i), 0, 0, 0};
        write_seed(folder, EDITS | i, (struct str){edits, sizeof edits});
        buf_release(&seed);
    }
}

static void forge(struct buf *record, struct str input)
{
    if (!(input.data[0] & EDITS)) {
        record->size = 0;
        buf_str_add(record, str_from(input, 1));
        return;
    }
    const unsigned char *bytes = (const unsigned char *)input.data;
    for (size_t at = 1; record->size && at + 3 <= input.size; at += 3)
        record->data[(bytes[at] | (size_t)bytes[at + 1] << 8) % record->size] = (char)bytes[at + 2];
}

/* As it was, if `input` is empty. */
static void plant(struct cache *cache, const struct kept_record *place, struct str input)
{
    struct buf record = {0};
    struct temp_file temp;
    struct error err;
    buf_str_add(&record, record_of(place));
    if (input.size)
        forge(&record, input);
    assert_int_equal(cache_create_temp(cache, &temp, &err), 0);
    assert_int_equal(write_all(temp.fd, place->file.data, place->body_size), 0);
    cache_publish(cache, &temp, place->slot, place->version, place->body_size, &record);
    close(temp.fd);
    buf_release(&record);
}

bool try_record(const struct fuzz_try *try)
{
    char path[sizeof try->fixture->cache];
    const struct options options = {.cache = memcpy(path, try->fixture->cache, sizeof path),
                                    .cache_max = 1 << 30};
    struct cache *cache = cache_open(&options, NULL);
    struct cache_usage left;
    struct error err;
    cache_trim(cache, 0, &left, &err);
    const bool lies = try->input.size;
    const size_t chosen = lies ? (size_t)(try->input.data[0] & (EDITS - 1)) % kept.count : 0;
    for (size_t i = 0; i < kept.count; i++)
        plant(cache, &kept.items[i], i == chosen ? try->input : STR(""));
    cache_close(cache);
    /* A record that lies may cause an error, but no crash. */
    return read_runs(try->fixture, NULL, try->depth, lies) || lies;
}
