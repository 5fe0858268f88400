/*
 * PyTorch's flight recorder dumps: one file for each rank, whose name alone says which.
 *
 * An input's role is its rank. The inputs are in the order of ranks, and a rank may have several.
 */
#ifndef RANKFS_FORMATS_FLIGHT_FLIGHT_H
#define RANKFS_FORMATS_FLIGHT_FLIGHT_H

#include "formats/format.h"
#include "model/history/history.h"

#define PICKLE_START "\x80"

int flight_find(struct finder *finder, struct error *err);

/* Pinned, or NULL. */
const struct history *flight_history(const struct scope *scope, struct error *err);

#endif
