#include "run/merged_copy.h"

#include "base/words.h"

enum {
    MOST_PARTS = 8,
    PART_HEAD = 1024,
    COPY_HEAD = 256 << 10,
    LINES_COMPARED = 8
};

/* Whether `whole` has the first lines of `part`, in their order. */
static bool has_lines_of(struct str whole, struct str part)
{
    for (int i = 0; i < LINES_COMPARED; i++) {
        struct str line = take_whole_line(&part);
        if (!str_ends(line, "\n"))
            return i > 0;
        line = str_trim((struct str){line.data, line.size - 1});
        const char *found =
            line.size ? memmem(whole.data, whole.size, line.data, line.size) : whole.data;
        if (!found)
            return false;
        whole = str_from(whole, (size_t)(found - whole.data) + line.size);
    }
    return true;
}

int is_merged_copy(const struct finder *finder, const struct sibling_set *set, struct error *err)
{
    struct buf whole = {0}, part = {0};
    size_t parts = 0, held = 0;
    uint64_t together = 0;
    int result = finder_peek_text(finder, set->unnumbered, COPY_HEAD, &whole, err);
    for (size_t i = 0; i < MIN(set->count, MOST_PARTS) && result == 0; i++) {
        const char *path = set->items[i * set->count / MIN(set->count, MOST_PARTS)].path;
        part.size = 0;
        result = finder_peek_text(finder, path, PART_HEAD, &part, err);
        parts += part.size > 0;
        held += part.size && has_lines_of(buf_str(&whole), buf_str(&part));
        together += MAX(part.size, finder_size(finder, path));
    }
    const bool enough = whole.size < COPY_HEAD ? held == parts : held > 0;
    const uint64_t size = MAX(whole.size, finder_size(finder, set->unnumbered));
    buf_release(&whole);
    buf_release(&part);
    /* A table's header is in the copy only once. */
    return result < 0 ? result : parts >= 2 && enough && size >= together - together / 4;
}
