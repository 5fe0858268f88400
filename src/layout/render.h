/* For a table of entries whose files are all made in a few ways. */
#ifndef RANKFS_LAYOUT_RENDER_H
#define RANKFS_LAYOUT_RENDER_H

#include "layout/entry.h"

/* Defines the render_function `name` as how(place, ..., out, err). */
#define RENDER(name, how, ...)                                                                     \
    static int name(const struct place *place, struct buf *out, struct error *err)                 \
    {                                                                                              \
        return how(place, __VA_ARGS__, out, err);                                                  \
    }

/* Defines the open_function `name` as how(scope, ..., err). */
#define OPEN(name, how, ...)                                                                       \
    static struct content *name(const struct place *place, struct error *err)                      \
    {                                                                                              \
        return how(&place->scope, __VA_ARGS__, err);                                               \
    }

#endif
