/* XXH3, for checksums, cache keys and node ids. Each function extends the hash that it is given. */
#ifndef RANKFS_BASE_HASH_H
#define RANKFS_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
uint64_t hash_text(uint64_t hash, const char *text);
uint64_t hash_u64(uint64_t hash, uint64_t value);

#endif
