/*
 * The entry for libFuzzer. RANKFS_FUZZ_TARGET names the target; without it, the targets are listed.
 * If RANKFS_FUZZ_SEEDS names a folder, the target's valid inputs are put there first.
 */
#include "fuzz/target.h"

#include "base/root.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct fuzz_target *target;
static void *fixture;

static void clean_up(void)
{
    fixture_teardown(&fixture);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) /* NOLINT(readability-non-const-parameter) */
{
    (void)argc, (void)argv;
    const char *name = getenv("RANKFS_FUZZ_TARGET"), *seeds = getenv("RANKFS_FUZZ_SEEDS");
    for (target = fuzz_targets; target->name && !(name && strcmp(name, target->name) == 0);
         target++) {
        char run[PATH_MAX];
        if (!name && path_join(run, SOURCE_DIR, target->run))
            printf("%s%s\n", target->name, access(run, F_OK) == 0 ? "" : " absent");
    }
    if (!target->name || fixture_setup(&fixture) < 0 || atexit(clean_up) != 0)
        exit(name != NULL);
    fuzz_prepare(target, fixture);
    if (seeds)
        fuzz_write_seeds(target, fixture, seeds);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!fuzz_try(target, fixture, (struct str){(const char *)data, size}))
        abort();
    return 0;
}
