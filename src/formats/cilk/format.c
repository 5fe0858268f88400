/* Cilk Plus's logs for record and replay. */
#include "formats/format.h"

#include "formats/cilk/find.h"

const struct format cilk_format = {
    .name = "cilk",
    .title = "Cilk Plus",
    .looks_for = "PREFIX<n>.cilklog, which CILK_RECORD_LOG=PREFIX writes",
    .find = cilk_find,
};
