/* Logs in a folder for each rank, as Open MPI's rank.N/stdout. */
#include "formats/logs/find/find.h"

#include "base/words.h"

#include <stdio.h>

static bool is_stream_name(struct str name)
{
    return word_is_among(name, " stdout stderr stddiag log.txt stdout.txt stderr.txt ") ||
           (word_is_among(extension_of(name), " log out err ") && !has_digit(name));
}

/* The file's part that was rotated so many times, or NULL. */
static const struct listed *find_part(const struct listing *listing, struct str name, unsigned age)
{
    char part[NAME_MAX + 16];
    snprintf(part, sizeof part, "%.*s.%u", STR_ARG(name), age);
    return find_input(listing, age ? str_of(part) : name);
}

static int add_stream(struct finder *finder, const struct listing *inside, const char *folder,
                      struct str name, uint32_t rank, struct error *err)
{
    char path[PATH_MAX];
    if (!path_join(path, folder, find_part(inside, name, 0)->name) ||
        finder_is_claimed(finder, path))
        return 0;
    unsigned oldest = 0;
    while (find_part(inside, name, oldest + 1) &&
           path_join(path, folder, find_part(inside, name, oldest + 1)->name) &&
           !finder_is_claimed(finder, path))
        oldest++;
    for (unsigned age = oldest + 1; age-- > 0;)
        if (add_log(finder, name, folder, find_part(inside, name, age)->name,
                    role_of(age == oldest ? ROLE_RANK : ROLE_CONTINUED, rank), err) < 0)
            return error_code(err);
    return 0;
}

int find_rank_folders(struct finder *finder, struct error *err)
{
    const struct listing *listing = &finder->listing;
    for (size_t i = listing_seek(listing, "rank");
         i < listing->count && str_starts(str_of(listing->items[i].name), "rank"); i++) {
        const char *folder = listing->items[i].name;
        uint64_t rank;
        if (listing->items[i].type != DT_DIR || !is_rank_folder_name(folder, &rank) ||
            rank > HIGHEST_RANK)
            continue;
        const struct listing *inside = finder_list(finder, folder, err);
        if (!inside)
            return error_code(err);
        for (size_t at = 0; at < inside->count; at++) {
            const struct listed *file = &inside->items[at];
            const struct str name = input_name(file->name);
            if (file->name[0] != '.' && !is_compressed_copy(inside, file->name) &&
                is_stream_name(name) &&
                add_stream(finder, inside, folder, name, (uint32_t)rank, err) < 0)
                return error_code(err);
        }
    }
    return 0;
}
