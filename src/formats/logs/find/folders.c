/* Logs in a folder for each rank, as Open MPI's rank.N/stdout. */
#include "formats/logs/find/find.h"

#include "base/words.h"

static bool is_stream_name(struct str name)
{
    return word_is_among(name, " stdout stderr stddiag log.txt stdout.txt stderr.txt ") ||
           (word_is_among(extension_of(name), " log out err ") && !has_digit(name));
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
        for (const struct listed *file = inside->items; file < inside->items + inside->count;
             file++) {
            const struct str name = input_name(file->name);
            if (may_be_log(inside, file) && is_stream_name(name) &&
                add_log(finder, name, folder, file->name, role_of(ROLE_RANK, (uint32_t)rank), err) <
                    0)
                return error_code(err);
        }
    }
    return 0;
}
