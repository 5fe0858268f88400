/* Joins the begins and ends of one file (B and E, b and e) into whole slices. */
#ifndef RANKFS_FORMATS_CHROME_IMPORT_PAIRS_H
#define RANKFS_FORMATS_CHROME_IMPORT_PAIRS_H

#include "formats/chrome/import/parsed.h"

struct pairing {
    struct sorter *unpaired; /* not yet finished */
    struct sorter *events;   /* gains the slices */
    int64_t last_time;       /* where a slice that never ends is closed */
    const char *file;
    struct problems *problems;
};

int pair_slices(const struct pairing *pairing, struct error *err);

#endif
