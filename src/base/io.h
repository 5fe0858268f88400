/* Whole reads and writes on descriptors. On failure each returns -1 and sets errno. */
#ifndef RANKFS_BASE_IO_H
#define RANKFS_BASE_IO_H

#include <stdint.h>
#include <sys/types.h>

/* Reads fewer than `size` bytes only at the end of the file. */
ssize_t read_at(int fd, void *bytes, size_t size, uint64_t offset);
int write_at(int fd, const void *bytes, size_t size, uint64_t offset);
int write_all(int fd, const void *bytes, size_t size);

/* A descriptor for a new file without a name, in $TMPDIR. */
int open_unlinked(void);

/* How many descriptors this process may have open. */
size_t descriptor_limit(void);

#endif
