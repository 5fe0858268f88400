/* Writes one worker's files into the transcript's spool. For transcript.c alone. */
#ifndef RANKFS_FORMATS_SUPERPMI_SCRIBE_H
#define RANKFS_FORMATS_SUPERPMI_SCRIBE_H

#include "formats/superpmi/transcript.h"
#include "index/spool.h"
#include "run/memory_limit.h"

struct spmi_scribe {
    struct files *files;
    struct spool *spool;
    struct memory_limit *limit;
    size_t index; /* in the roster */
    const struct spmi_worker *worker;
    struct spmi_facts *facts;
    struct problems *problems;
};

/* The greatest; that of 0 and b is b. */
static inline uint32_t common_divisor(uint32_t a, uint32_t b)
{
    while (b) {
        const uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

int spmi_transcribe_logs(const struct spmi_scribe *scribe, struct error *err);

/* `crashed` is as in struct spmi_csv. */
int spmi_transcribe_table(const struct spmi_scribe *scribe, enum spmi_role role,
                          const struct strtab *columns, bool crashed, struct error *err);

#endif
