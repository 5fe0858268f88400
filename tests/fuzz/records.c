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
        buf_release(&seed);
    }
}

static void plant(struct cache *cache, const struct kept_record *place, struct str bytes)
{
    struct buf record = {0};
    struct draft draft;
    struct error err;
    buf_str_add(&record, bytes);
    assert_int_equal(cache_draft(cache, &draft, &err), 0);
    assert_int_equal(write_all(draft.fd, place->file.data, place->body_size), 0);
    cache_publish(cache, &draft, place->slot, place->version, place->body_size, &record);
    close(draft.fd);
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
    const size_t chosen =
        try->input.size ? (unsigned char)try->input.data[0] % kept.count : SIZE_MAX;
    for (size_t i = 0; i < kept.count; i++)
        plant(cache, &kept.items[i],
              i == chosen ? str_from(try->input, 1) : record_of(&kept.items[i]));
    cache_close(cache);
    /* A record that lies may cause an error, but no crash. */
    const bool lies = chosen != SIZE_MAX;
    return read_runs(try->fixture, NULL, try->depth, lies) || lies;
}
