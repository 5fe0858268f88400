/* C++ symbols as people read them. Only for builds with RANKFS_HAVE_LIBDW. */
#ifndef RANKFS_SYMBOLS_DEMANGLE_H
#define RANKFS_SYMBOLS_DEMANGLE_H

#include "symbols/lookup.h"

/* The lookup's string for a C++ symbol, demangled; for any other, `plain`, or if NULL the symbol.
 */
uint32_t lookup_function_name(struct lookup *lookup, const char *symbol, const char *plain);

#endif
