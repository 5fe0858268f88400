/* make_logs FOLDER RANKS LINES: logs whose lines start with an ISO time, and no two the same. */
#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static bool write_log(const char *folder, uint64_t rank, uint64_t ranks, uint64_t lines)
{
    char path[PATH_MAX], second[32] = "";
    snprintf(path, sizeof path, "%s/train.%llu.log", folder, (unsigned long long)rank);
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    uint64_t seed = rank + 1, microseconds = UINT64_C(1741079702000000) / ranks * ranks + rank;
    time_t shown = 0;
    for (uint64_t step = 0; step < lines; step++) {
        microseconds += (1 + random_below(&seed, 1000)) * ranks;
        const time_t now = (time_t)(microseconds / 1000000);
        struct tm fields;
        if (now != shown)
            strftime(second, sizeof second, "%FT%T", gmtime_r(&now, &fields));
        shown = now;
        fprintf(file, "%s.%06u INFO trainer: step %llu loss 0.%04u tokens %u\n", second,
                (unsigned)(microseconds % 1000000), (unsigned long long)step,
                (unsigned)random_below(&seed, 10000), (unsigned)random_below(&seed, 100000));
    }
    return fclose(file) == 0;
}

int main(int argc, char **argv)
{
    uint64_t ranks, lines;
    if (argc != 4 || !str_to_u64(str_of(argv[2]), &ranks) || !str_to_u64(str_of(argv[3]), &lines)) {
        fputs("usage: make_logs FOLDER RANKS LINES\n", stderr);
        return EXIT_FAILURE;
    }
    for (uint64_t rank = 0; rank < ranks; rank++)
        if (!write_log(argv[1], rank, ranks, lines / ranks)) {
            perror(argv[1]);
            return EXIT_FAILURE;
        }
    return EXIT_SUCCESS;
}
