#include "tree/family.h"

/* In the order in which they may claim files. NAME stands for NAME_family in families/NAME.c. */
/* clang-format off */
#define FAMILIES(X) \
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

#define DECLARE(name) extern const struct family name##_family;
#define LIST(name) &name##_family,

FAMILIES(DECLARE)

const struct family *const families[] = {FAMILIES(LIST) NULL};
