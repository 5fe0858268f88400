#include "base/hash.h"

#include <string.h>
#include <xxhash.h>
#if RANKFS_HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* picks AVX2 or AVX-512 at run time */
#endif

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, hash);
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

uint64_t hash_u64(uint64_t hash, uint64_t value)
{
    /* Both go in as data: XXH3 only XORs a seed into so short an input. */
    const uint64_t pair[] = {hash, value};
    return hash_bytes(0, pair, sizeof pair);
}
