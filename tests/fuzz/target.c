#include "fuzz/target.h"

#include "base/array.h"
#include "base/io.h"
#include "base/listing.h"
#include "index/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DATA "tests/data/"
#define DATABASE "../shared/corpus/hpctoolkit/db-metricdb-mpi/results"

const struct fuzz_target fuzz_targets[] = {
    {"selectors", DATA "tau", NULL},
    {"options", DATA "tau", NULL},
    {"cache", DATA "tau", NULL},
    {"tau-trace", DATA "tau", "tautrace.1.0.0.trc"},
    {"tau-edf", DATA "tau", "events.1.edf"},
    {"tau-merged", DATA "tau-merged", "tau.trc"},
    {"tau-profile", DATA "tau-profiles", "profile.1.0.0"},
    {"tau-xml", DATA "tau-profile-xml", "tauprofile.xml"},
    {"hpcrun", DATA "hpctoolkit", "ranks-000001-000-007f0100-3284-0.hpcrun"},
    {"hpctrace", DATA "hpctoolkit", "ranks-000001-000-007f0100-3284-0.hpctrace"},
    {"hpcstruct", DATA "hpctoolkit", "structs/ranks.hpcstruct"},
    {"experiment", DATABASE, "experiment.xml"},
    {"metric-db", DATABASE, "1.cpi-000001-000-a8c00270-160444-0.metric-db"},
    {"chrome", DATA "chrome", "rank-0.json"},
    {"pop-report", DATA "pop", "strong-4x2.txt"},
    {"superpmi-list", DATA "superpmi", "ParallelSuperPMI-7-0.mcl"},
    {"superpmi-table", DATA "superpmi", "ParallelSuperPMI-Details-7-0.csv"},
    {"superpmi-stdout", DATA "superpmi", "ParallelSuperPMI-stdout-7-0.txt"},
    {"superpmi-stderr", DATA "superpmi", "ParallelSuperPMI-stderr-7-0.txt"},
    {"cilk", DATA "cilk", "fib1.cilklog"},
    {"log", DATA "logs", "train.0.log"},
    {"gzip", DATA "logs", "train.1.log.gz"},
    {"torchrun-error", DATA "logs", "job_e5f6g7h8/attempt_0/0/error.json"},
    {0}};

/* Checksums would turn away all that a fuzzer makes, so its bytes are stored as proper records. */
struct kept_record {
    uint64_t slot, version, body_size;
    struct buf file;
};

static ARRAY(struct kept_record) kept_records;

static void read_file(const char *folder, const char *name, struct buf *out)
{
    char path[PATH_MAX];
    struct stat st = {0};
    const int fd = path_join(path, folder, name) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char *room = fstat(fd, &st) == 0 ? buf_room(out, (size_t)st.st_size) : NULL;
    assert_true(room && read_at(fd, room, (size_t)st.st_size, 0) == st.st_size);
    out->size += (size_t)st.st_size;
    close(fd);
}

static struct listing list(const char *folder)
{
    struct root root;
    struct listing listing = {0};
    struct error err;
    if (root_init(&root, folder, &err) == 0)
        listing_read(&listing, &root, "", &err);
    root_release(&root);
    return listing;
}

static void copy_folder(const char *from, const struct fixture *fixture, const char *to)
{
    struct listing listing = list(from);
    for (size_t i = 0; i < listing.count; i++) {
        char source[PATH_MAX], target[PATH_MAX];
        struct buf bytes = {0};
        assert_true(path_join(source, from, listing.items[i].name) &&
                    path_join(target, to, listing.items[i].name));
        if (listing.items[i].type == DT_DIR) {
            copy_folder(source, fixture, target);
            continue;
        }
        read_file(source, "", &bytes);
        fixture_write(fixture, target, buf_str(&bytes));
        buf_release(&bytes);
    }
    listing_release(&listing);
}

struct reading {
    struct rankfs *fs;
    const char *folder;
    bool sound;
};

static int discard(void *arg, const void *bytes, size_t size)
{
    (void)arg, (void)bytes, (void)size;
    return 0;
}

static bool read_all(struct rankfs *fs, const char *path);

static int read_child(void *arg, const char *name, uint64_t id, mode_t type)
{
    (void)id, (void)type;
    struct reading *reading = arg;
    char path[PATH_MAX];
    if (path_join(path, reading->folder, name) && strcmp(path, "merged/compare") != 0)
        reading->sound = read_all(reading->fs, path) && reading->sound;
    return 0;
}

static bool read_all(struct rankfs *fs, const char *path)
{
    struct rankfs_error err = {0, "its size is not what was read"};
    struct stat st;
    struct reading reading = {fs, path, true};
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    bool sound = node && rankfs_node_stat(node, &st, &err) == 0;
    if (sound && S_ISDIR(st.st_mode)) {
        sound = rankfs_node_list(node, read_child, &reading, &err) == 0;
    } else if (sound) {
        struct rankfs_file *file = rankfs_file_open(node, &err);
        sound = file && rankfs_file_send(file, 0, UINT64_MAX, discard, NULL, &err) == st.st_size;
        rankfs_file_close(file);
    }
    rankfs_node_release(node);
    if (!sound && kept_records.count == 0)
        fprintf(stderr, "%s: %s\n", path, err.message);
    return sound && reading.sound;
}

static bool read_everything(const struct fixture *fixture, const char *option)
{
    struct rankfs *fs = fixture_open(fixture, option);
    bool sound = read_all(fs, "merged");
    struct rankfs_error err;
    const char *const selected = "merged/tau/clock=sync/time=5us..25us/trace/trace.json";
    struct rankfs_node *node = rankfs_lookup(fs, selected, &err);
    sound = sound && (!node || read_all(fs, selected));
    rankfs_node_release(node);
    rankfs_close(fs);
    return sound;
}

enum {
    TRAILER_SIZE = 7 * sizeof(uint64_t)
};

static int compare_sizes(const void *a, const void *b)
{
    return COMPARE(((const struct kept_record *)a)->file.size,
                   ((const struct kept_record *)b)->file.size);
}

static void note_cache(const struct fixture *fixture)
{
    assert_true(read_everything(fixture, NULL));
    struct listing listing = list(fixture->cache);
    for (size_t i = 0; i < listing.count; i++) {
        struct kept_record record = {0};
        uint64_t trailer[TRAILER_SIZE / sizeof(uint64_t)];
        read_file(fixture->cache, listing.items[i].name, &record.file);
        record.file.size -= TRAILER_SIZE;
        memcpy(trailer, buf_str(&record.file).data + record.file.size, sizeof trailer);
        record.slot = trailer[2];
        record.version = trailer[3];
        record.body_size = trailer[4];
        assert_true(ARRAY_PUSH(&kept_records, record));
    }
    listing_release(&listing);
    array_sort(kept_records.items, kept_records.count, sizeof *kept_records.items, compare_sizes);
}

/* The input's first byte chooses the record that the rest replaces. */
static void plant_cache(const struct fixture *fixture, struct str input)
{
    char path[sizeof fixture->cache];
    const struct options options = {.cache = memcpy(path, fixture->cache, sizeof path),
                                    .cache_max = 1 << 30};
    struct cache *cache = cache_open(&options, NULL);
    struct cache_usage left;
    struct error err;
    cache_trim(cache, 0, &left, &err);
    for (size_t i = 0; i < kept_records.count; i++) {
        const struct kept_record *kept = &kept_records.items[i];
        const bool chosen = input.size && (unsigned char)input.data[0] % kept_records.count == i;
        struct buf record = {0};
        struct draft draft;
        buf_str_add(&record,
                    chosen ? str_from(input, 1) : str_from(buf_str(&kept->file), kept->body_size));
        assert_int_equal(cache_draft(cache, &draft, &err), 0);
        assert_int_equal(write_all(draft.fd, kept->file.data, kept->body_size), 0);
        cache_publish(cache, &draft, kept->slot, kept->version, kept->body_size, &record);
        close(draft.fd);
        buf_release(&record);
    }
    cache_close(cache);
}

void fuzz_prepare(const struct fuzz_target *target, struct fixture *fixture)
{
    char run[PATH_MAX];
    assert_true(path_join(run, SOURCE_DIR, target->run));
    while (kept_records.count)
        buf_release(&kept_records.items[--kept_records.count].file);
    fixture_clear(fixture);
    fixture->span_size = 200;
    fixture->block_size = 600;
    copy_folder(run, fixture, "");
    if (strcmp(target->name, "cache") == 0)
        note_cache(fixture);
}

static void write_seed(const char *folder, size_t number, struct str bytes)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%zu", folder, number);
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    assert_int_equal(write_all(fd, bytes.data, bytes.size), 0);
    close(fd);
}

void fuzz_write_seeds(const struct fuzz_target *target, const struct fixture *fixture,
                      const char *folder)
{
    static const char *const texts[] = {"ranks=0-3,8/time=1.5us..2s/origin=zero/tau.trc",
                                        "clock=sync/time=..30000ns/trace/trace.json",
                                        "time=2025-03-04T09:15:02.5+01:00../context=7/against=x",
                                        "memory=2GiB",
                                        "zone=-08:00",
                                        "map=a\\=b=c"};
    struct buf seed = {0};
    if (target->file) {
        read_file(fixture->results, target->file, &seed);
        write_seed(folder, 0, buf_str(&seed));
    }
    for (size_t i = 0; strcmp(target->name, "cache") == 0 && i < kept_records.count; i++) {
        seed.size = 0;
        buf_char(&seed, (char)i);
        buf_str_add(
            &seed, str_from(buf_str(&kept_records.items[i].file), kept_records.items[i].body_size));
        write_seed(folder, i, buf_str(&seed));
    }
    for (size_t i = 0; !target->file && !kept_records.count && i < COUNT_OF(texts); i++)
        write_seed(folder, i, str_of(texts[i]));
    buf_release(&seed);
}

static bool try_selectors(const struct fixture *fixture, const char *path)
{
    struct rankfs_error err;
    struct rankfs *fs = fixture_open(fixture, "threads=1");
    struct rankfs_node *node = rankfs_lookup(fs, path, &err);
    const bool sound = node ? read_all(fs, path)
                            : err.code == ENOENT || err.code == ENOTDIR || err.code == ENAMETOOLONG;
    rankfs_node_release(node);
    rankfs_close(fs);
    return sound;
}

static bool try_option(const char *option)
{
    struct rankfs_error err;
    struct rankfs_options *options = rankfs_options_new();
    const bool sound =
        rankfs_options_set(options, option, &err) == 0 || err.code == ENOENT || err.code == EINVAL;
    rankfs_options_free(options);
    return sound;
}

bool fuzz_try(const struct fuzz_target *target, const struct fixture *fixture, struct str input)
{
    if (target->file) {
        fixture_write(fixture, target->file, input);
        return read_everything(fixture, "cache_max=0");
    }
    if (strcmp(target->name, "cache") == 0) {
        plant_cache(fixture, input);
        read_everything(fixture,
                        "threads=1"); /* a record that lies may cause an error, but no crash */
        return true;
    }
    const bool selectors = strcmp(target->name, "selectors") == 0;
    struct buf text = {0};
    buf_text(&text, selectors ? "merged/tau/" : "");
    buf_str_add(&text, input);
    const bool sound =
        selectors ? try_selectors(fixture, buf_cstr(&text)) : try_option(buf_cstr(&text));
    buf_release(&text);
    return sound;
}
