/* Programs have no fixed words for their end, so this goes by how they tend to put it. */
#ifndef RANKFS_MODEL_PHRASES_FINISHED_H
#define RANKFS_MODEL_PHRASES_FINISHED_H

#include "base/str.h"

/*
 * True if a line's message says that the whole program has done its work, as "train: training
 * finished in 3 s" and "Done." do. "step 5 done" and "loading: done" do not.
 */
bool says_finished(struct str message);

#endif
