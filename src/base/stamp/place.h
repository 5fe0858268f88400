/*
 * Where the stamp stands in lines that do not begin with it, and how that is learnt.
 *
 *     {"id": 7, "at": "2025-03-04T09:15:02"}      behind the key "at"
 *     ME(7301:28,main):2025-03-04 09:15:02 up     behind 4 words and the mark ':'
 *     step 7 ended at 2025-03-04 09:15:02         the first one anywhere
 *
 * Whatever in a sample reads as a stamp votes for the places that describe it. A place wins if
 * many lines have a stamp there, and those stamps rise as a clock's do.
 */
#ifndef RANKFS_BASE_STAMP_PLACE_H
#define RANKFS_BASE_STAMP_PLACE_H

#include "base/stamp/stamp.h"

enum {
    ANY_COLUMN = UINT8_MAX,
    MOST_PLACES = 96
};

/* A zeroed one is nowhere. It has no padding, so it can be compared and hashed as bytes. */
struct stamp_place {
    char key[29];   /* if it is not empty, the next two are 0 */
    char mark;      /* the last punctuation between the word before and the stamp, or 0 */
    uint8_t column; /* how many words come before it, or ANY_COLUMN */
    uint8_t kinds;  /* that count here */
};

/* The line from the place's key on, or an empty text. */
struct str stamp_place_key(const struct stamp_place *place, struct str line);

/* As stamp_take, for the stamp at this place. What comes before it is consumed too. */
bool stamp_take_at(struct str *line, const struct stamp_place *place,
                   const struct stamp_style *style, struct stamp *stamp);

/* Zero it, then set the style. Its size and the work for each line are bounded. */
struct place_learner {
    struct stamp_style style;

    /* Private: */
    struct place_votes {
        struct stamp_place place;
        bool named, given;    /* by a word such as "time"; in the user's format */
        size_t count, shared; /* lines; those whose known stamp it is */
        size_t extended;      /* those whose known stamp is only a part of it */
        size_t rises, falls;
        size_t file, line; /* of the last */
        int64_t time;
    } places[MOST_PLACES];
    size_t place_count, lines, unindented, known;
};

/* `known` is where the caller has found the line's stamp by rules of its own, or NULL. */
void place_learner_add(struct place_learner *learner, size_t file, struct str line,
                       const char *known);

/* The best place; nowhere, unless it does clearly better than the caller's own rules. */
struct stamp_place place_learner_choose(const struct place_learner *learner);

#endif
