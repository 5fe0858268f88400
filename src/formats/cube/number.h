/* The numbers in a metric's members, which have the byte order of the machine that wrote them. */
#ifndef RANKFS_FORMATS_CUBE_NUMBER_H
#define RANKFS_FORMATS_CUBE_NUMBER_H

#include "base/str.h"

struct number_type {
    enum {
        NUMBER_UNKNOWN,
        NUMBER_EXTREME, /* a minimum or a maximum, which cannot be added up */
        NUMBER_REAL,
        NUMBER_SIGNED,
        NUMBER_UNSIGNED
    } kind;
    unsigned size;
    bool big_endian;
};

/* From a metric's <dtype>. It is little-endian. */
struct number_type number_type_of(struct str name);

uint64_t unsigned_at(const char *bytes, unsigned size, bool big_endian);

/* For a type that can be added up. NaN for a real that no measurement can have. */
double number_at(const char *bytes, struct number_type type);

#endif
