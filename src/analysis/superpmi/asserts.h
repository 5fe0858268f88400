/* Assert messages, grouped by their cause: the file, line and expression. */
#ifndef RANKFS_ANALYSIS_SUPERPMI_ASSERTS_H
#define RANKFS_ANALYSIS_SUPERPMI_ASSERTS_H

#include "formats/superpmi/output.h"

/* One message. */
struct spmi_occurrence {
    struct spmi_assert parsed;
    uint32_t worker, cause; /* causes are numbered in order of first appearance */
    bool inferred;          /* see struct spmi_head */
    size_t serial;
};

struct spmi_cause {
    const struct spmi_occurrence *occurrences; /* the smallest method first, then by context */
    size_t count;
    size_t methods; /* fewer, where two JITs or repeats say the same of one method */
    size_t before;  /* how many occurrences the causes before it have */
};

/* A zeroed one is empty. */
struct spmi_asserts {
    ARRAY(struct spmi_cause) causes; /* those with most methods first */
    ARRAY(struct spmi_occurrence) occurrences;
    struct strtab texts, keys;
};

/* Leaves out a line that it cannot parse, which spmi_output has noted. */
int spmi_asserts_add(struct spmi_asserts *asserts, uint32_t worker,
                     const struct spmi_record *record, struct error *err);

/* Fills `causes`. Nothing may be added afterwards. */
int spmi_asserts_finish(struct spmi_asserts *asserts, struct error *err);

/* Counting cause by cause. */
const struct spmi_occurrence *spmi_occurrence_at(const struct spmi_asserts *asserts, size_t index);

size_t spmi_asserts_cost(const struct spmi_asserts *asserts);
void spmi_asserts_release(struct spmi_asserts *asserts);

#endif
