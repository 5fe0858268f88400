#include "formats/hpctoolkit/metadb/metadb.h"

static bool is_present(const struct finder *finder, const char *name)
{
    const struct listed *item = listing_find(&finder->listing, name);
    return item && item->type != DT_DIR && !finder_is_claimed(finder, name);
}

/* Other programs use these names too. One file with the magic vouches for a damaged neighbour. */
static int find_magic(const struct finder *finder, const char **name, struct error *err)
{
    struct buf head = {0};
    int result = 0;
    *name = NULL;
    for (enum db_kind kind = 0; kind < DB_KINDS && result == 0 && !*name; kind++) {
        head.size = 0;
        if (is_present(finder, db_file_name(kind)))
            result = finder_peek(finder, db_file_name(kind), MAGIC_SIZE, &head, err);
        if (str_starts(buf_str(&head), DB_MAGIC))
            *name = db_file_name(kind);
    }
    buf_release(&head);
    return result;
}

int metadb_find(struct finder *finder, bool measured, struct error *err)
{
    const char *name;
    const int result = find_magic(finder, &name, err);
    if (result < 0 || !name)
        return result;
    if (measured) {
        struct sibling file = {.path = name};
        return unread_add(finder, &(struct sibling_set){.name = name, .items = &file, .count = 1},
                          err,
                          "the other files of HPCToolkit's in its folder are read instead; move "
                          "the database into a folder of its own");
    }
    struct found *run = finder_run(finder, HPC_FOLDER, err);
    if (!run)
        return error_code(err);
    run->traits |= TRAIT_METADB | TRAIT_SECONDARY | TRAIT_PROFILE;
    if (is_present(finder, db_file_name(DB_TRACE)))
        run->traits |= TRAIT_TRACE;
    for (enum db_kind kind = 0; kind < DB_KINDS; kind++)
        if (is_present(finder, db_file_name(kind)) &&
            finder_add(finder, run, db_file_name(kind), kind, err) < 0)
            return error_code(err);
    return 0;
}
