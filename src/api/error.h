/* Inside, errors are a `struct error`. The public functions copy it out as they return. */
#ifndef RANKFS_API_ERROR_H
#define RANKFS_API_ERROR_H

#include "base/error.h"
#include "rankfs/rankfs.h"

#include <string.h>

_Static_assert(sizeof(struct rankfs_error) == sizeof(struct error), "each message fits");

/* Hands an error to the caller of a public function, and gives what to return. */
static inline int publish_error(const struct error *from, struct rankfs_error *to)
{
    to->code = from->code;
    memcpy(to->message, from->message, strlen(from->message) + 1);
    return error_code(from);
}

#endif
