#include "formats/otf2/framing.h"

#include "formats/otf2/otf2.h"

#include <inttypes.h>
#include <stdlib.h>

/* A file is a series of chunks of one size. Each has a header, and then records. */
enum {
    TAG_END_OF_CHUNK = 0,
    TAG_END_OF_BUFFER = 1, /* follows the next */
    TAG_END_OF_FILE = 2,
    TAG_CHUNK = 3,
    TAG_TIME = 5,       /* among events only; eight bytes follow */
    TAG_ATTRIBUTES = 6, /* among events only; belongs to the next */
    LITTLE_END = 0x42,
    BIG_END = 0x23,
    LONG_LENGTH = 0xff, /* eight bytes of length follow */
    CHUNK_HEADER_SIZE = 18,
    LEAST_CHUNK = 256 << 10,
    LARGEST_CHUNK = 16 << 20,
    WINDOW_SIZE = 64 << 10
};

/* Events that are one number, whose first byte is its length, or LONG_LENGTH for "undefined". */
static const bool is_single_number[UINT8_MAX + 1] = {
    [12] = true, /* ENTER */
    [13] = true, /* LEAVE */
    [16] = true, /* MPI_ISEND_COMPLETE */
    [17] = true, /* MPI_IRECV_REQUEST */
    [20] = true, /* MPI_REQUEST_TEST */
    [21] = true, /* MPI_REQUEST_CANCELLED */
    [24] = true, /* OMP_FORK */
    [28] = true, /* OMP_TASK_CREATE */
    [29] = true, /* OMP_TASK_SWITCH */
    [30] = true, /* OMP_TASK_COMPLETE */
};

static uint64_t read_u64(const uint8_t *bytes, uint8_t order)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < 8; i++)
        value = value << 8 | bytes[order == BIG_END ? i : 7 - i];
    return value;
}

static bool begins_chunk(const uint8_t *bytes)
{
    return bytes[0] == TAG_CHUNK && (bytes[1] == LITTLE_END || bytes[1] == BIG_END);
}

bool has_anchor_magic(struct str head)
{
    return head.size >= 2 + sizeof "OTF2" && begins_chunk((const uint8_t *)head.data) &&
           memcmp(head.data + 2, "OTF2", sizeof "OTF2") == 0;
}

/* 1, with a problem, if libotf2 must not open the file. */
static int refuse(const struct env *env, const struct input *input, struct problems *problems,
                  struct error *err)
{
    if (input->error) {
        problems_add(problems, SEVERITY_ERROR, input->path, NOWHERE, "%s",
                     input_trouble(input->error));
        return 1;
    }
    /* It follows links by itself. This is no problem of the archive, and must not be cached. */
    const struct root *root = &env->files.root;
    if (input->resolved && input->resolved[0] != '/' && strcmp(root->mountpoint, root->path) == 0)
        return FAIL(err, EIO,
                    "%s is a link that could lead libotf2 into the mount itself; mount somewhere "
                    "else to read it",
                    input->path);
    return 0;
}

int check_anchor(struct env *env, const struct input *input, struct chunk_sizes *sizes,
                 struct problems *problems, struct error *err)
{
    enum {
        AT_CHUNK_SIZES = 12,
        AT_SUBSTRATE = 28,
        PLAIN_FILES = 1
    };
    *sizes = (struct chunk_sizes){0};
    uint8_t head[ANCHOR_HEAD_SIZE] = {0};
    const int refused = refuse(env, input, problems, err);
    if (refused)
        return MIN(refused, 0);
    if (input->size >= sizeof head && input_read(&env->files, input, head, sizeof head, 0, err) < 0)
        return run_blame(input, err, problems);

    const struct chunk_sizes read = {read_u64(head + AT_CHUNK_SIZES, head[1]),
                                     read_u64(head + AT_CHUNK_SIZES + 8, head[1])};
    if (input->size < sizeof head)
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(input->size),
                     "the anchor file is cut short, so the archive cannot be read");
    else if (!has_anchor_magic((struct str){(const char *)head, sizeof head}))
        problems_add(problems, SEVERITY_ERROR, input->path, AT_BYTE(0),
                     "is no OTF2 anchor file, so the archive cannot be read");
    else if (MIN(read.events, read.definitions) < LEAST_CHUNK ||
             MAX(read.events, read.definitions) > LARGEST_CHUNK)
        problems_add(problems, SEVERITY_ERROR, input->path, AT_BYTE(AT_CHUNK_SIZES),
                     "the chunk sizes are not between 256 KiB and 16 MiB");
    else if (head[AT_SUBSTRATE] != PLAIN_FILES)
        problems_add(problems, SEVERITY_ERROR, input->path, AT_BYTE(AT_SUBSTRATE),
                     "the archive is not stored as plain files; SIONlib's cannot be read");
    else
        *sizes = read;
    return 0;
}

struct frame_reader {
    struct env *env;
    const struct input *input;
    bool has_events;
    uint64_t chunk_size, chunk_end, offset;
    uint8_t order;
    uint64_t window_start, window_end;
    uint8_t window[WINDOW_SIZE + CHUNK_HEADER_SIZE];
};

/* A chunk header's worth of bytes at the offset, with zeros behind the file's end; or NULL. */
static const uint8_t *peek(struct frame_reader *reader, struct error *err)
{
    const uint64_t file_size = reader->input->size;
    if (MIN(reader->offset + CHUNK_HEADER_SIZE, file_size) > reader->window_end) {
        const size_t size = MIN(file_size - reader->offset, WINDOW_SIZE);
        if (pool_check(reader->env->cpus, err) < 0 ||
            input_read(&reader->env->files, reader->input, reader->window, size, reader->offset,
                       err) < 0)
            return NULL;
        memset(reader->window + size, 0, CHUNK_HEADER_SIZE);
        reader->window_start = reader->offset;
        reader->window_end = reader->offset + size;
    }
    return reader->window + (reader->offset - reader->window_start);
}

/* Of the record or padding at the offset, with its tag. */
static uint64_t record_size(const struct frame_reader *reader, const uint8_t *bytes)
{
    if (bytes[0] == TAG_END_OF_CHUNK)
        return reader->chunk_end - reader->offset;
    if (reader->has_events && bytes[0] == TAG_TIME)
        return 1 + sizeof(uint64_t);
    if (bytes[1] != LONG_LENGTH)
        return 2u + bytes[1];
    if (reader->has_events && is_single_number[bytes[0]])
        return 2;
    return 2 + sizeof(uint64_t) + MIN(read_u64(bytes + 2, reader->order), LARGEST_CHUNK);
}

enum stop {
    STOP_AT_END,
    STOP_CUT_SHORT,
    STOP_DAMAGED
};

/* An enum stop, with the offset there. */
static int count_records(struct frame_reader *reader, uint64_t *records, struct error *err)
{
    while (reader->offset < reader->input->size) {
        const uint8_t *bytes = peek(reader, err);
        if (!bytes)
            return error_code(err);
        const uint64_t left = reader->input->size - reader->offset;
        if (reader->offset == reader->chunk_end) {
            if (left < CHUNK_HEADER_SIZE || !begins_chunk(bytes))
                return left < CHUNK_HEADER_SIZE ? STOP_CUT_SHORT : STOP_DAMAGED;
            reader->order = bytes[1];
            reader->chunk_end += reader->chunk_size;
            reader->offset += CHUNK_HEADER_SIZE;
            continue;
        }
        if (bytes[0] == TAG_END_OF_FILE)
            return left <= 2 || bytes[1] == TAG_END_OF_BUFFER ? STOP_AT_END : STOP_DAMAGED;
        const uint64_t size = record_size(reader, bytes);
        if ((bytes[0] != TAG_END_OF_CHUNK && bytes[0] < TAG_TIME) ||
            size > reader->chunk_end - reader->offset)
            return STOP_DAMAGED;
        if (size > left)
            return STOP_CUT_SHORT;
        *records += bytes[0] > (reader->has_events ? TAG_ATTRIBUTES : TAG_END_OF_CHUNK);
        reader->offset += size;
    }
    return STOP_CUT_SHORT;
}

int check_framing(struct env *env, const struct run_input *input, const struct chunk_sizes *sizes,
                  struct framing *framing, struct problems *problems, struct error *err)
{
    const struct input *file = &input->file;
    *framing = (struct framing){0};
    const int refused = refuse(env, file, problems, err);
    if (refused)
        return MIN(refused, 0);
    struct frame_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return FAIL_MEMORY(err);
    reader->env = env;
    reader->input = file;
    reader->has_events = input->role == OTF2_ROLE_EVENTS;
    reader->chunk_size = reader->has_events ? sizes->events : sizes->definitions;
    const int stop = count_records(reader, &framing->records, err);
    const struct position position = AT_BYTE(reader->offset);
    free(reader);

    framing->complete = stop == STOP_AT_END;
    if (stop == STOP_CUT_SHORT)
        problems_add(problems, SEVERITY_UNFINISHED, file->path, position,
                     "the file is cut short; the %" PRIu64 " whole records before this are used",
                     framing->records);
    else if (stop == STOP_DAMAGED)
        problems_add(problems, SEVERITY_ERROR, file->path, position,
                     "no OTF2 record begins here; only the %" PRIu64 " before this are used",
                     framing->records);
    return stop < 0 ? run_blame(file, err, problems) : 0;
}
