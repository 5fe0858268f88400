#include "symbols/demangle.h"

#if RANKFS_HAVE_LIBDW

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it anew */
#include <demangle.h>
#include <setjmp.h>

enum {
    LONGEST_DEMANGLED = 64 << 10
};

struct demangling {
    struct buf text;
    jmp_buf too_long;
};

/* A few bytes more of a symbol can double its text. The demangler holds nothing on the heap. */
static void add_demangled(const char *part, size_t size, void *arg)
{
    struct demangling *demangling = arg;
    buf_add(&demangling->text, part, size);
    if (demangling->text.size > LONGEST_DEMANGLED || demangling->text.failed)
        longjmp(demangling->too_long, 1);
}

static bool demangle(const char *symbol, struct demangling *demangling)
{
    if (setjmp(demangling->too_long))
        return false;
    return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI, add_demangled, demangling);
}

uint32_t lookup_function_name(struct lookup *lookup, const char *symbol, const char *plain)
{
    struct demangling demangling = {0};
    const struct str name =
        demangle(symbol, &demangling) ? buf_str(&demangling.text) : str_of(plain ? plain : symbol);
    lookup->failed |= demangling.text.failed;
    const uint32_t id = lookup_string(lookup, name);
    buf_release(&demangling.text);
    return id;
}

#endif
