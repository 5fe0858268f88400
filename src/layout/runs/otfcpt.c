/* merged/pop/PREFIX/: the scaling of a series of OTF-CPT's reports. */
#include "layout/folders/scaling.h"

const struct layout otfcpt_layout = {.entries = scaling_entries};
