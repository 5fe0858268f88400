/* Writes one worker's files into the output's spool. For output.c alone. */
#ifndef RANKFS_FORMATS_SUPERPMI_OUTPUT_WRITER_H
#define RANKFS_FORMATS_SUPERPMI_OUTPUT_WRITER_H

#include "formats/superpmi/output.h"
#include "index/spool.h"
#include "run/memory_limit.h"

struct spmi_output_writer {
    struct files *files;
    struct spool *spool;
    struct memory_limit *limit;
    size_t index; /* in the worker list */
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

int spmi_write_logs(const struct spmi_output_writer *writer, struct error *err);

/* `crashed` is as in struct spmi_csv. */
int spmi_write_table(const struct spmi_output_writer *writer, enum spmi_role role,
                     const struct strtab *columns, bool crashed, struct error *err);

#endif
