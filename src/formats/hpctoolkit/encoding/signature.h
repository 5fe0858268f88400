/* Tells what a file is from its first 24 bytes, and words what is wrong with them. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_ENCODING_SIGNATURE_H
#define RANKFS_FORMATS_HPCTOOLKIT_ENCODING_SIGNATURE_H

#include "formats/hpctoolkit/encoding/bytes.h"
#include "run/problem.h"

enum hpc_kind {
    HPC_PROFILE,
    HPC_TRACE,
    HPC_METRIC_DB,
    HPC_FLAT,
    HPC_NO_KIND
};

enum hpc_kind hpc_kind_of(struct str head);

/*
 * The version of a file that should be of this kind, like 400 for "04.00". If it is cut short, of
 * another kind or of an unknown version, adds that problem and returns 0.
 */
unsigned hpc_version(struct str head, enum hpc_kind kind, const char *file,
                     struct problems *problems);

#endif
