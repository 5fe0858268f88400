/*
 * The checks that a file passes before libotf2 opens it. The library does not notice where a file
 * is cut short, and reads on through uninitialised memory. So the records are first counted by
 * their lengths alone, and it is asked for no more than are whole.
 */
#ifndef RANKFS_FORMATS_OTF2_FRAMING_H
#define RANKFS_FORMATS_OTF2_FRAMING_H

#include "run/run.h"

enum {
    ANCHOR_HEAD_SIZE = 30
};

bool has_anchor_magic(struct str head);

/* Both are 0 if the archive cannot be read. */
struct chunk_sizes {
    uint64_t events, definitions;
};

/* These add what is wrong with the file to `problems`. */
int check_anchor(struct env *env, const struct input *input, struct chunk_sizes *sizes,
                 struct problems *problems, struct error *err);

struct framing {
    uint64_t records; /* whole ones before any damage */
    bool complete;
};

int check_framing(struct env *env, const struct run_input *input, const struct chunk_sizes *sizes,
                  struct framing *framing, struct problems *problems, struct error *err);

#endif
