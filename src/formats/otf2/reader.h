/*
 * Records from libotf2. The library aborts or crashes on many kinds of damage, and must not take a
 * mount with it. So it runs in a program of its own (child/), which sends plain records through a
 * pipe. Not thread-safe.
 */
#ifndef RANKFS_FORMATS_OTF2_READER_H
#define RANKFS_FORMATS_OTF2_READER_H

#include "formats/otf2/records.h"
#include "run/run.h"

struct record {
    enum record_kind kind;
    const uint64_t *words; /* valid until the next call; at least as many as its kind always has */
    size_t count;
};

/* A zeroed one is closed. */
struct reader {
    char failure[128]; /* after RECORD_FAILED: why, for a problem's message */

    /* Private: */
    struct env *env;
    pid_t child;
    int fd;
    struct buf bytes;
    size_t used;
};

/* Every file that the order names must have passed framing.h. Close it even after a failure. */
int otf2_reader_open(struct reader *reader, const struct scope *scope, struct order order,
                     struct error *err);

/* A crash comes as RECORD_FAILED, and no record follows that. */
int otf2_reader_next(struct reader *reader, struct record *record, struct error *err);

void otf2_reader_close(struct reader *reader);

/* ESTALE unless the file is still the one that the run has: libotf2 has opened it by name. */
int check_unchanged(struct env *env, const struct input *input, struct error *err);

/* The text in a record's words from the second on. */
struct str record_text(const struct record *record);

#endif
