#include "formats/cube/archive.h"

#include "base/codec.h"
#include "base/holes.h"
#include "run/run.h"

#include <stdlib.h>

enum {
    BLOCK = 512,
    SEARCHED_AT_ONCE = 32 * BLOCK
};

struct tar_header {
    char name[100], mode_and_owner[24], size[12], time_and_checksum[20];
    char type, link[100], magic[5], rest[250];
};
_Static_assert(sizeof(struct tar_header) == BLOCK, "a header is one block");

struct walk {
    struct cube_archive *archive;
    struct env *env;
    const struct input *input;
    struct problems *problems;
    uint64_t at;
    uint64_t long_size; /* of the next member, from a pax header; or 0 */
};

static bool parse_header(const struct tar_header *header, uint64_t *size)
{
    const struct str digits =
        str_trim((struct str){header->size, strnlen(header->size, sizeof header->size)});
    *size = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '7')
            return false;
        *size = *size * 8 + (uint64_t)(digits.data[i] - '0');
    }
    return digits.size && memcmp(header->magic, "ustar", sizeof header->magic) == 0;
}

/* Moves on to the next sound header. 1 if there is one before the end or a hole; else 0. */
static int find_header(struct walk *walk, struct error *err)
{
    struct tar_header blocks[SEARCHED_AT_ONCE / BLOCK];
    struct hole hole;
    if (hole_find(&walk->env->files, walk->input, walk->at, &hole, err) < 0)
        return error_code(err);
    while (walk->at + BLOCK <= hole.start) {
        const size_t count = (size_t)MIN(COUNT_OF(blocks), (hole.start - walk->at) / BLOCK);
        if (input_read(&walk->env->files, walk->input, blocks, count * BLOCK, walk->at, err) < 0 ||
            pool_check(walk->env->cpus, err) < 0)
            return error_code(err);
        uint64_t size;
        for (size_t i = 0; i < count; i++, walk->at += BLOCK)
            if (parse_header(&blocks[i], &size))
                return 1;
    }
    return 0;
}

/* Its records are like "19 size=8589934592\n". */
static int read_pax_header(struct walk *walk, struct tar_member member, struct error *err)
{
    char text[2 * BLOCK];
    struct str records = {text, (size_t)MIN(member.size, sizeof text)};
    if (input_read(&walk->env->files, walk->input, text, records.size, member.offset, err) < 0)
        return error_code(err);
    while (records.size) {
        struct str record = str_take_until(&records, '\n');
        str_take_until(&record, ' ');
        if (str_take(&record, "size=") && !str_to_u64(record, &walk->long_size))
            walk->long_size = 0;
    }
    return 0;
}

static uint64_t key_of(uint64_t metric, enum metric_member which)
{
    return metric << 1 | which;
}

/* False if memory is out. */
static bool add_member(struct cube_archive *archive, struct str name, struct tar_member member)
{
    uint64_t metric;
    str_take(&name, "./");
    if (str_is(name, "anchor.xml"))
        archive->anchor = member;
    if (!str_take_u64(&name, &metric) || metric > UINT32_MAX ||
        !(str_is(name, ".index") || str_is(name, ".data")))
        return true;
    uint64_t *at = map_put(&archive->member_at,
                           key_of(metric, str_is(name, ".data") ? METRIC_DATA : METRIC_INDEX));
    if (!at || !ARRAY_PUSH(&archive->members, member))
        return false;
    *at = archive->members.count;
    return true;
}

static int take_member(struct walk *walk, const struct tar_header *header, uint64_t size,
                       struct error *err)
{
    const struct str name = {header->name, strnlen(header->name, sizeof header->name)};
    const uint64_t offset = walk->at + BLOCK, room = walk->input->size - offset;
    size = walk->long_size ? walk->long_size : size;
    const struct tar_member member = {offset, MIN(size, room), size > room};
    if (member.cut)
        problems_add(walk->problems, SEVERITY_UNFINISHED, walk->input->path, AT_BYTE(walk->at),
                     "ends inside its member %.*s", STR_ARG(name));
    /* If it is the size that is wrong, more members follow. */
    walk->at = offset + (member.cut ? 0 : (size + BLOCK - 1) / BLOCK * BLOCK);
    walk->long_size = 0;
    if (header->type == 'x')
        return read_pax_header(walk, member, err);
    return add_member(walk->archive, name, member) ? 0 : FAIL_MEMORY(err);
}

/* 1 if there may be more members. */
static int step(struct walk *walk, struct error *err)
{
    struct tar_header header;
    uint64_t size;
    const uint64_t start = walk->at;
    if (start + BLOCK > walk->input->size)
        return 0;
    if (input_read(&walk->env->files, walk->input, &header, BLOCK, start, err) < 0)
        return error_code(err);
    if (parse_header(&header, &size))
        return take_member(walk, &header, size, err) < 0 ? error_code(err) : 1;
    const int found = find_header(walk, err);
    if (found > 0)
        problems_add(walk->problems, SEVERITY_ERROR, walk->input->path, AT_BYTE(start),
                     "has a damaged tar header; that member is left out");
    return found;
}

/* Says why a file has no anchor. */
static int explain(const struct walk *walk, struct error *err)
{
    char head[CODEC_MAGIC_SIZE];
    const size_t size = (size_t)MIN(walk->input->size, sizeof head);
    if (input_read(&walk->env->files, walk->input, head, size, 0, err) < 0)
        return error_code(err);
    const struct codec *codec = codec_of((struct str){head, size});
    const char *file = walk->input->path;
    if (codec)
        problems_add(walk->problems, SEVERITY_ERROR, file, NOWHERE,
                     "is compressed as a whole, and so cannot be read in place; %s it",
                     codec->command);
    else if (walk->archive->members.count || walk->input->size < BLOCK)
        problems_add(walk->problems, SEVERITY_UNFINISHED, file, AT_BYTE(walk->input->size),
                     "ends before anchor.xml, without which its values mean nothing");
    else
        problems_add(walk->problems, SEVERITY_ERROR, file, AT_BYTE(0),
                     "is no CUBE4 file: expected a tar archive with an anchor.xml");
    return 0;
}

int cube_archive_read(struct cube_archive *archive, struct env *env, const struct input *input,
                      struct problems *problems, struct error *err)
{
    struct walk walk = {archive, env, input, problems};
    int result;
    do
        result = step(&walk, err);
    while (result > 0);
    if (result == 0 && !archive->anchor.offset)
        result = explain(&walk, err);
    return result < 0 ? run_blame(input, err, problems) : 0;
}

const struct tar_member *cube_archive_find(const struct cube_archive *archive, uint32_t metric,
                                           enum metric_member which)
{
    const uint64_t *at = map_find(&archive->member_at, key_of(metric, which));
    return at ? &archive->members.items[*at - 1] : NULL;
}

size_t cube_archive_cost(const struct cube_archive *archive)
{
    return archive->members.capacity * sizeof *archive->members.items +
           archive->member_at.capacity * sizeof(struct map_slot);
}

void cube_archive_release(struct cube_archive *archive)
{
    free(archive->members.items);
    map_release(&archive->member_at);
}
