/*
 * What the scan needs of one profile, as bytes for the cache: its header, its metrics, its modules
 * and the addresses in them. The tree and the values, which are most of the file, are left out.
 */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_OUTLINE_H
#define RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_OUTLINE_H

#include "formats/hpctoolkit/measurements/cct.h"

void cct_pack_outline(const struct cct *cct, struct buf *out);

/* Fills the empty `cct`, whose strings then point into `in`. Its nodes have no parents. */
void cct_unpack_outline(struct cct *cct, struct unpacker *in);

#endif
