/*
 * Reads an input from start to end in bounded memory, and decompresses it on the way if its first
 * bytes, not its name, say that it is compressed. base/lines.h reads text on top of it.
 * Not thread-safe.
 */
#ifndef RANKFS_BASE_BYTE_READER_H
#define RANKFS_BASE_BYTE_READER_H

#include "base/holes.h"

/*
 * The limit against bombs: at every point, a file may have inflated to BOMB_FLOOR plus BOMB_RATIO
 * times what has been read of it. Logs and traces shrink 5 to 30 times, bombs 1000 or more.
 *
 * Parsing that much takes seconds, and inflating it a moment. So where a file turns denser than
 * BOMB_RATIO, a second decoder goes ahead. If it meets the limit before the file turns ordinary
 * again, the file ends at once.
 */
#define BOMB_FLOOR ((uint64_t)64 << 20)
#define BOMB_RATIO 250

/* The codes of byte_reader_check, beside EFBIG for a limit. run_blame makes problems of them. */
enum {
    INPUT_TRUNCATED = EPIPE, /* the file is cut short, or still being written */
    INPUT_DAMAGED = EILSEQ   /* bad data, a wrong checksum, or something behind the last member */
};

struct byte_reader {
    const struct input *input;
    const struct codec *codec; /* NULL for a plain file; known after the first read */
    uint64_t offset;           /* how much of the file has been used */
    uint64_t produced;         /* how many bytes have been handed out */

    /*
     * A large hole (base/holes.h) is damage, and the file ends there. Set `skips_holes` before the
     * first read to have a plain file go on behind it, without the zeros around it.
     */
    bool skips_holes;
    uint64_t skipped, first_skipped; /* how many bytes that has left out, and from which offset */

    /* Private: */
    uint64_t begin, end; /* of the part of the file that is read */
    struct hole hole;    /* the next one; {0, 0} before the first read */
    struct files *files;
    struct buf raw; /* of a compressed file: its next bytes, from `raw_used` on */
    size_t raw_used;
    void *decoder;             /* owned; NULL between two members */
    uint64_t step_offset;      /* `offset` when the last MiB of output was complete */
    bool dense;                /* that MiB came from so few bytes */
    struct byte_reader *ahead; /* owned; NULL until it is needed */
    enum {
        BYTES_GOING,
        BYTES_WHOLE,
        BYTES_TRUNCATED,
        BYTES_DAMAGED,
        BYTES_BOMB,
        BYTES_TOO_LARGE
    } state;
};

void byte_reader_open(struct byte_reader *reader, struct files *files, const struct input *input);

/* The same for `size` bytes that lie within the file, as if they were a file of their own. */
void byte_reader_open_part(struct byte_reader *reader, struct files *files,
                           const struct input *input, uint64_t offset, uint64_t size);

/*
 * The next `size` bytes, and how many there were: fewer only at the end. All that precedes a cut or
 * damage is handed out, and there the file ends. A small read touches little of the file.
 * ESTALE if the file has shrunk since it was looked at.
 */
ssize_t byte_reader_read(struct byte_reader *reader, void *bytes, size_t size, struct error *err);

/* The same, at the end of `out`. */
ssize_t byte_reader_append(struct byte_reader *reader, size_t size, struct buf *out,
                           struct error *err);

/* Fails if a cut, damage or a limit has ended the file. The message follows the file's name. */
int byte_reader_check(const struct byte_reader *reader, struct error *err);

/* True for the errors that come from what a file holds, and not from reading it. */
static inline bool is_content_error(const struct error *err)
{
    return err->code == INPUT_TRUNCATED || err->code == INPUT_DAMAGED || err->code == EFBIG;
}

/* `result`, or 0 if its error is the input's problem: for a look that leaves reporting to others.
 */
static inline int ignore_input_problem(int result, const struct error *err)
{
    return result < 0 && (is_content_error(err) || input_is_unreadable(err)) ? 0 : result;
}

void byte_reader_close(struct byte_reader *reader);

#endif
