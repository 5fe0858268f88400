/* Fails one allocation or read. The linker puts this between the library and libc, with --wrap. */
#ifndef RANKFS_TESTS_FAULTS_H
#define RANKFS_TESTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum fault {
    FAULT_ALLOCATION,
    FAULT_READ
};

/* The `nth` such call from now on fails. With 0 none does, and each call's stack is noted. */
void fault_arm(enum fault fault, size_t nth);

/* Returns how many blocks were allocated since fault_arm, and not freed. */
size_t fault_disarm(void);

bool fault_struck(void);
int fault_code(void); /* the errno that it gives */

/* Prints where it struck, as addresses for addr2line. */
void fault_describe(void);

/* A hash of the stack of each call that was noted. */
const uint64_t *fault_stacks(size_t *count);

#endif
