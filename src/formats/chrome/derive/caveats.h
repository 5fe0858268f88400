/* What had to be assumed, or is not known, about who waited for whom. */
#ifndef RANKFS_FORMATS_CHROME_DERIVE_CAVEATS_H
#define RANKFS_FORMATS_CHROME_DERIVE_CAVEATS_H

#include "formats/chrome/derive/job.h"

/* Of a job whose operations are matched. The texts go into `arena`. False without memory. */
bool caveats_add(struct trace *trace, const struct job *job, struct arena *arena);

#endif
