#include "layout/run_type.h"

/* In the order in which they may claim files. NAME stands for NAME_run_type in runs/NAME.c. */
/* clang-format off */
#define RUN_TYPES(X) \
    X(tau) \
    X(hpctoolkit) \
    X(otf2) \
    X(chrome) \
    X(pop) \
    X(superpmi) \
    X(cilk) \
    X(logs) \
    X(compare)
/* clang-format on */

#define DECLARE(name) extern const struct run_type name##_run_type;
#define LIST(name) &name##_run_type,

RUN_TYPES(DECLARE)

const struct run_type *const run_types[] = {RUN_TYPES(LIST) NULL};
