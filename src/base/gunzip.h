/*
 * Reads an input from start to end in bounded memory, and inflates it on the way if it is gzip.
 * Its first bytes decide that, not its name. Not thread-safe.
 */
#ifndef RANKFS_BASE_GUNZIP_H
#define RANKFS_BASE_GUNZIP_H

#include "base/input.h"
#include "base/listing.h"

/*
 * The limit against gzip bombs: at every point, a file may have inflated to GUNZIP_FLOOR plus
 * GUNZIP_RATIO times what has been read of it. Logs and traces shrink 5 to 30 times, bombs 1000.
 */
#define GUNZIP_FLOOR ((uint64_t)64 << 20)
#define GUNZIP_RATIO 250

enum gunzip_end {
    GUNZIP_WHOLE,     /* nothing is wrong, so far */
    GUNZIP_TRUNCATED, /* the file ends inside a member: it is cut short, or still being written */
    GUNZIP_DAMAGED,   /* bad data, a wrong checksum, or something else behind the last member */
    GUNZIP_BOMB,      /* over the limit */
};

struct gunzip {
    bool compressed;     /* known after the first read */
    uint64_t offset;     /* how much of the file has been used */
    uint64_t produced;   /* how many bytes have been handed out */
    enum gunzip_end end; /* final once a read has come short */

    /* Private: */
    struct files *files;
    const struct input *input;
    struct inflater *inflater; /* owned */
    bool started, finished;
};

/* True if a file that starts with `head` is gzip. */
static inline bool is_gzip(struct str head)
{
    return str_starts(head, "\x1f\x8b\x08");
}

struct str without_gz(const char *name);

/* True for a FILE.gz that lies beside its FILE, as `gzip -k` leaves it. */
bool is_gzipped_copy(const struct listing *listing, const char *name);

void gunzip_open(struct gunzip *gunzip, struct files *files, const struct input *input);

/*
 * The next `size` bytes, and how many there were: fewer only at the end. Damage is no error: all
 * that precedes it is handed out, and `end` names it. A small read touches little of the file.
 */
ssize_t gunzip_read(struct gunzip *gunzip, void *bytes, size_t size, struct error *err);

/* Words `end` for a problem's message, to follow the file's name. NULL for GUNZIP_WHOLE. */
const char *gunzip_trouble(enum gunzip_end end);

void gunzip_close(struct gunzip *gunzip);

#endif
