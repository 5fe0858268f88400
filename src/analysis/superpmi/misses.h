/* MISSING lines, by the map that they found lacking. A whole collection may miss, so it is lean. */
#ifndef RANKFS_ANALYSIS_SUPERPMI_MISSES_H
#define RANKFS_ANALYSIS_SUPERPMI_MISSES_H

#include "formats/superpmi/contexts.h"
#include "formats/superpmi/output.h"

struct spmi_map {
    struct str name;               /* empty for the lines that name none */
    uint32_t serial;               /* in order of first appearance */
    struct spmi_contexts contexts; /* normalized at the finish */
    size_t count;                  /* of lines */
    size_t methods;                /* a line that names no context counts as one */
};

/* A zeroed one is empty. */
struct spmi_misses {
    ARRAY(struct spmi_map) maps; /* once finished, those with most methods first */
    struct strtab names;
    size_t count; /* of lines */
};

int spmi_misses_add(struct spmi_misses *misses, const struct spmi_record *record,
                    struct error *err);
int spmi_misses_finish(struct spmi_misses *misses, struct error *err); /* add nothing afterwards */
size_t spmi_misses_cost(const struct spmi_misses *misses);
void spmi_misses_release(struct spmi_misses *misses);

#endif
