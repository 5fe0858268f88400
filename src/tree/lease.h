/*
 * Lets cp succeed on a merged file while the job is writing.
 *
 * Such a file has a new version every moment. But cp stats a file, opens it, and fails if that is
 * no longer the same file. So a version is leased, in two ways:
 *
 * - To its name, until a second after its size is first known, and a little longer if a lookup has
 *   not yet been followed by an open.
 * - To each caller that was just given it, for 400 ms. With many readers, one of them is always
 *   between its stat and its open when the name moves on.
 *
 * A version whose inputs turn out to be gone loses its leases at once.
 */
#ifndef RANKFS_TREE_LEASE_H
#define RANKFS_TREE_LEASE_H

#include "tree/node.h"

/*
 * Takes over the pin on the newest node of a merged file, and returns the pinned node that this
 * caller is to get. `caller` is 0 for none in particular.
 */
struct rankfs_node *lease_version(struct rankfs_node *newest, uint64_t caller);

#endif
