/*
 * The entry for libFuzzer. RANKFS_FUZZ_TARGET names the target; without it, the targets are listed.
 * If RANKFS_FUZZ_SEEDS names a folder, the target's valid inputs are put there first. If
 * RANKFS_FUZZ_VIEWS is set, each try reads every merged file.
 */
#include "fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const struct fuzz_target *target;
static void *fixture;
static enum depth depth;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_clock_gettime(clockid_t clock, struct timespec *now);

/* Each try would otherwise wait for the end of the tick in which its input was written. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    const int result = __real_clock_gettime(clock, now);
    now->tv_sec += clock == CLOCK_REALTIME_COARSE;
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void clean_up(void)
{
    fixture_teardown(&fixture);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) /* NOLINT(readability-non-const-parameter) */
{
    (void)argc, (void)argv;
    const char *name = getenv("RANKFS_FUZZ_TARGET"), *seeds = getenv("RANKFS_FUZZ_SEEDS");
    depth = getenv("RANKFS_FUZZ_VIEWS") ? ALL_VIEWS : PARSERS_ONLY;
    for (target = fuzz_targets; target->name && !(name && strcmp(name, target->name) == 0);
         target++)
        if (!name)
            printf("%s%s\n", target->name, fuzz_is_present(target) ? "" : " absent");
    if (!target->name || fixture_setup(&fixture) < 0 || atexit(clean_up) != 0)
        exit(name != NULL);
    fuzz_prepare(target, fixture);
    if (seeds)
        fuzz_write_seeds(target, fixture, seeds);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!target->try(&(struct fuzz_try){target, fixture, depth, {(const char *)data, size}}))
        abort();
    return 0;
}
