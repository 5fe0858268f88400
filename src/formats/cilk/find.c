#include "formats/cilk/find.h"

#include "base/lines.h"
#include "formats/cilk/line.h"
#include "run/file_names.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    HEAD_BYTES = 256,
    MOST_NUMBER_DIGITS = 9
};

struct search {
    struct finder *finder;
    ARRAY(struct str) stems; /* the logs' names without their extension */
    struct strtab prefixes;
    ARRAY(uint32_t) file_counts; /* by prefix: what its header implies, or 0 without one */
};

struct name {
    char text[NAME_MAX + 32];
};

static struct name name_of(struct str start, const char *rest)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%.*s%s" CILK_EXTENSION, STR_ARG(start), rest);
    return name;
}

static const struct listed *find_log(const struct search *search, struct str start,
                                     const char *rest)
{
    return find_input(&search->finder->listing, str_of(name_of(start, rest).text));
}

/* How many files the header that opens this log implies; 0 if there is none. */
static int peek_header(const struct search *search, struct str stem, uint32_t *files,
                       struct error *err)
{
    struct buf head = {0};
    const struct listed *log = find_log(search, stem, "");
    const int result =
        log ? finder_peek_text(search->finder, log->name, HEAD_BYTES, &head, err) : 0;
    const char *text = buf_cstr(&head);
    text += strspn(text, UTF8_BOM " \t\r\n");
    struct cilk_line line;
    const bool whole = !cilk_parse_line((struct str){text, strcspn(text, "\r\n")}, &line);
    *files =
        line.type == CILK_HEADER ? cilk_usual_files(whole ? cilk_header_workers(&line) : 0) : 0;
    const int failed = result < 0 ? result : buf_check(&head, err);
    buf_release(&head);
    return failed;
}

static int add_prefix(struct search *search, struct str prefix, uint32_t files, struct error *err)
{
    const uint32_t id = strtab_add(&search->prefixes, prefix);
    if (id == STRTAB_NONE ||
        (id == search->file_counts.count && !ARRAY_PUSH(&search->file_counts, 0)))
        return FAIL_MEMORY(err);
    search->file_counts.items[id] = MAX(search->file_counts.items[id], files);
    return 0;
}

/* A log that ends in 0 and opens with a header is a worker 0, unless all logs have a header. */
static int consider_header(struct search *search, struct str stem, struct error *err)
{
    uint32_t files = 0, files_of_other = 0;
    int result = str_ends(stem, "0") ? peek_header(search, stem, &files, err) : 0;
    if (result < 0 || files == 0)
        return result;
    struct str other = stem;
    while (str_ends(other, "0"))
        other.size--;
    if (other.size && is_digit(other.data[other.size - 1]))
        result = peek_header(search, other, &files_of_other, err);
    if (result < 0 || files_of_other)
        return result;
    return add_prefix(search, (struct str){stem.data, stem.size - 1}, files, err);
}

/* If run110 follows run19 and there is no run109, then run1 is a prefix, header or not. */
static int consider_carry(struct search *search, struct str stem, struct error *err)
{
    if (stem.size < 3 || !str_ends(stem, "10") || !is_digit(stem.data[stem.size - 3]))
        return 0;
    const struct str prefix = {stem.data, stem.size - 2};
    const bool carried = find_log(search, prefix, "9") && !find_log(search, prefix, "09");
    return carried ? add_prefix(search, prefix, 0, err) : 0;
}

/*
 * How many digits at the end of `stem` are its worker's number, or 0 if no known prefix fits. A
 * recording that expects the file wins; of two that do, the longer prefix, since its header would
 * not have survived had it been the earlier.
 */
static size_t choose_split(const struct search *search, struct str stem)
{
    size_t fallback = 0;
    for (size_t digits = 1; digits <= MIN(stem.size, MOST_NUMBER_DIGITS); digits++) {
        const struct str prefix = {stem.data, stem.size - digits},
                         text = str_from(stem, prefix.size);
        uint64_t number;
        if (!str_to_u64(text, &number))
            break;
        const uint32_t id = strtab_find(&search->prefixes, prefix);
        if (id == STRTAB_NONE || (digits > 1 && text.data[0] == '0'))
            continue;
        if (number < search->file_counts.items[id])
            return digits;
        fallback = fallback ? fallback : digits;
    }
    return fallback;
}

/* Some prefixes make no folder's name. They get a "_", and so do those they might then equal. */
static bool needs_mark(struct str prefix)
{
    while (str_take(&prefix, "_"))
        continue;
    return prefix.size == 0 || str_is(prefix, ".") || str_is(prefix, "..");
}

static int assign(struct search *search, struct str stem, struct error *err)
{
    const size_t digits = choose_split(search, stem);
    /* Shorter names came first, so one that nothing fits is among the first ten of its own run. */
    const struct str prefix = {stem.data, stem.size - MAX(digits, 1)};
    if (digits == 0 && add_prefix(search, prefix, 0, err) < 0)
        return error_code(err);
    uint64_t number = 0;
    str_to_u64(str_from(stem, prefix.size), &number);

    struct name folder;
    snprintf(folder.text, sizeof folder.text, "cilk/%s%.*s", needs_mark(prefix) ? "_" : "",
             STR_ARG(prefix));
    struct found *run = finder_run(search->finder, folder.text, err);
    if (!run)
        return error_code(err);
    run->selectors = SELECT_AGAINST;
    return finder_add(search->finder, run, stem.data, (unsigned)number, err);
}

static int compare_stems(const void *left, const void *right)
{
    const struct str *a = left, *b = right;
    return a->size != b->size ? COMPARE(a->size, b->size) : str_compare(*a, *b);
}

static int gather_stems(struct search *search, struct error *err)
{
    const struct listing *listing = &search->finder->listing;
    for (size_t i = 0; i < listing->count; i++) {
        struct str stem = input_name(listing->items[i].name);
        if (!str_ends(stem, CILK_EXTENSION) || listing->items[i].type == DT_DIR ||
            finder_is_claimed(search->finder, stem.data) || is_compressed_copy(listing, stem.data))
            continue;
        stem.size -= strlen(CILK_EXTENSION);
        if (stem.size && is_digit(stem.data[stem.size - 1]) && !ARRAY_PUSH(&search->stems, stem))
            return FAIL_MEMORY(err);
    }
    array_sort(search->stems.items, search->stems.count, sizeof(struct str), compare_stems);
    return 0;
}

int cilk_find(struct finder *finder, struct error *err)
{
    static int (*const passes[])(struct search *, struct str,
                                 struct error *) = {consider_header, consider_carry, assign};
    struct search search = {.finder = finder};
    int result = gather_stems(&search, err);
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++)
        for (size_t i = 0; i < search.stems.count && result == 0; i++)
            result = passes[pass](&search, search.stems.items[i], err);
    free(search.stems.items);
    free(search.file_counts.items);
    strtab_release(&search.prefixes);
    return result;
}

struct str cilk_prefix(const struct run *run)
{
    const struct str folder = str_of(path_base(run->folder));
    return str_from(folder, needs_mark(folder));
}

void cilk_path(const struct run *run, uint32_t worker, struct buf *out)
{
    buf_printf(out, "%s%s%.*s%u" CILK_EXTENSION, run->directory, run->directory[0] ? "/" : "",
               STR_ARG(cilk_prefix(run)), worker);
}
