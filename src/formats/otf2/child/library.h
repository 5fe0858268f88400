/* Carries out an order with libotf2. */
#ifndef RANKFS_FORMATS_OTF2_CHILD_LIBRARY_H
#define RANKFS_FORMATS_OTF2_CHILD_LIBRARY_H

#include "formats/otf2/records.h"

/* Writes the answer to CHILD_ANSWER, and ends the process. */
_Noreturn void library_run(const char *anchor, const struct order *order);

#endif
