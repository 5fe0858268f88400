/*
 * Binaries and sources are no inputs of a run, so its version does not cover them. A fingerprint
 * tells how they were at one moment, and what holds one is looked up anew when it has aged.
 */
#ifndef RANKFS_SYMBOLS_FINGERPRINT_H
#define RANKFS_SYMBOLS_FINGERPRINT_H

#include "run/env.h"

/* The first member of a memo value. Start it, add each file, and seal it. */
struct fingerprint {
    int64_t time;     /* monotonic; 0 until fingerprint_seal */
    struct input all; /* no real file: it changes when one of them does, and is as private */
};

void fingerprint_start(struct fingerprint *fingerprint);
void fingerprint_add(struct fingerprint *fingerprint, const struct input *file);
void fingerprint_seal(struct fingerprint *fingerprint);

/* As memo_get, but a value that is too old for the promise of freshness is built again. */
const void *fingerprint_get(struct env *env, const struct memo_type *type, uint64_t key,
                            const void *arg, const void *parent, struct error *err);

#endif
