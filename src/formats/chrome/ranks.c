#include "formats/chrome/ranks.h"

#include "base/codec.h"
#include "base/hash.h"
#include "base/strtab.h"
#include "run/file_names.h"
#include "run/siblings.h"

#include <stdlib.h>

/* A bare number in a name is a rank up to here, or to twice the files; a larger one is a pid. */
#define PLAUSIBLE_RANK 1023

static bool is_separator(char c)
{
    return c == '-' || c == '_' || c == '.' || c == '=';
}

/* The number behind the last "rank", as in "rank-3.json" or "rank.03/trace.json". */
static bool rank_in_name(struct str name, uint32_t *rank)
{
    bool found = false;
    for (struct rank_label label; take_rank_label(&name, &label);) {
        if (!label.local && label.rank <= HIGHEST_RANK) {
            *rank = (uint32_t)label.rank;
            found = true;
        }
    }
    return found;
}

static size_t count_digits(struct str s)
{
    size_t count = 0;
    while (count < s.size && is_digit(s.data[count]))
        count++;
    return count;
}

/* Who wrote the file: its name without the endings, and without PyTorch's time of export. */
static struct str writer_of(const char *name)
{
    static const char *const endings[] = {".json", ".trace", ".pt"};
    struct str stem = without_compression_suffix(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        stem.size -= str_ends(stem, endings[i]) ? strlen(endings[i]) : 0;
    const char *dot = memrchr(stem.data, '.', stem.size);
    if (dot) {
        const struct str last = str_from(stem, (size_t)(dot + 1 - stem.data));
        stem.size -= last.size >= 10 && count_digits(last) == last.size ? last.size + 1 : 0;
    }
    return stem;
}

struct number {
    uint32_t value;
    size_t set; /* from 1; 0 if its name has no number */
};

/* What the names say of each writer. */
struct numbering {
    struct strtab writers;
    struct number *numbers; /* by writer */
    bool *are_ranks;        /* by set */
    size_t sets;
    struct map set_of_pattern;
    struct buf pattern;
};

/* For a file without siblings: "trace_3" has a rank, and "resnet50" has not. */
static bool ends_in_its_only_number(struct str writer)
{
    const size_t start = strcspn(writer.data, "0123456789");
    return start + count_digits(str_from(writer, start)) == writer.size &&
           (!start || is_separator(writer.data[start - 1]));
}

static int note_set(void *arg, const struct sibling_set *set, struct error *err)
{
    struct numbering *numbering = arg;
    const size_t id = ++numbering->sets;
    const struct str first = str_of(set->items[0].path);
    numbering->are_ranks[id] = set->kind == SIBLINGS_NUMBERED && set->ranks == set->count &&
                               (set->count > 1 || ends_in_its_only_number(first));
    for (size_t i = 0; i < set->count; i++)
        numbering->numbers[strtab_find(&numbering->writers, str_of(set->items[i].path))] =
            (struct number){set->items[i].rank, id};

    /* All traces are one run. Where the names alone would make several, the ranks would clash. */
    struct buf *pattern = &numbering->pattern;
    pattern->size = 0;
    name_pattern(first, pattern);
    uint64_t *other =
        map_put(&numbering->set_of_pattern, hash_bytes(0, pattern->data, pattern->size));
    if (!other || pattern->failed)
        return FAIL_MEMORY(err);
    if (*other)
        numbering->are_ranks[id] = numbering->are_ranks[*other] = false;
    *other = id;
    return 0;
}

static int always_overlap(void *arg, const char *a, const char *b, struct error *err)
{
    (void)arg, (void)a, (void)b, (void)err;
    return OVERLAP_YES;
}

static int number_writers(const struct run *run, struct numbering *numbering, struct error *err)
{
    struct sibling_search search = {.each = note_set, .overlap = always_overlap, .arg = numbering};
    for (size_t i = 0; i < run->input_count; i++)
        if (strtab_add(&numbering->writers, writer_of(run->inputs[i].name)) == STRTAB_NONE)
            return FAIL_MEMORY(err);
    for (uint32_t i = 0; i < strtab_count(&numbering->writers); i++)
        siblings_offer(&search, strtab_get(&numbering->writers, i).data);
    const int result = siblings_sort(&search, err);
    siblings_release(&search);
    return result;
}

static struct number number_of(const struct numbering *numbering, const char *name)
{
    return numbering->numbers[strtab_find(&numbering->writers, writer_of(name))];
}

/* PyTorch's own name is HOST_PID.TIME.pt.trace.json, and in a container pids are small. */
static bool is_own_pid(const char *name, uint64_t number, uint32_t pid)
{
    const struct str rest = str_from(str_of(name), writer_of(name).size);
    return pid && number == pid && rest.size > 1 && is_digit(rest.data[1]);
}

static void take_from_names(const struct run *run, struct numbering *numbering,
                            struct file_rank *ranks)
{
    for (size_t i = 0; i < run->input_count; i++) {
        const struct number number = number_of(numbering, run->inputs[i].name);
        /* A number that contradicts a sibling's own word is no rank. */
        if (number.value > MAX(PLAUSIBLE_RANK, 2 * run->input_count) ||
            is_own_pid(run->inputs[i].name, number.value, ranks[i].pid) ||
            (ranks[i].source == RANK_FROM_INFO && ranks[i].rank != number.value))
            numbering->are_ranks[number.set] = false;
    }
    for (size_t i = 0; i < run->input_count; i++) {
        const struct number number = number_of(numbering, run->inputs[i].name);
        if (ranks[i].source == RANK_FROM_INFO)
            continue;
        if (rank_in_name(str_of(run->inputs[i].name), &ranks[i].rank))
            ranks[i].source = RANK_FROM_NAME;
        else if (numbering->are_ranks[number.set])
            ranks[i] = (struct file_rank){number.value, RANK_FROM_NAME};
    }
}

/* Gives each writer without a rank that of its other files, or else the lowest free one. */
static bool assign(const struct run *run, struct file_rank *ranks, struct strtab *writers,
                   struct map *rank_of_writer, struct map *taken)
{
    uint32_t next = 0;
    for (int assigning = 0; assigning <= 1; assigning++) {
        for (size_t i = 0; i < run->input_count; i++) {
            if ((ranks[i].source == RANK_ASSIGNED) != assigning)
                continue;
            const uint32_t writer = strtab_add(writers, writer_of(run->inputs[i].name));
            uint64_t *known = writer == STRTAB_NONE ? NULL : map_put(rank_of_writer, writer);
            if (!known)
                return false;
            while (assigning && map_find(taken, next))
                next++;
            if (*known == 0)
                *known = 1 + (uint64_t)(assigning ? next : ranks[i].rank);
            if (assigning)
                ranks[i].rank = (uint32_t)(*known - 1);
            if (!map_put(taken, ranks[i].rank))
                return false;
        }
    }
    return true;
}

int ranks_complete(const struct run *run, struct file_rank *ranks, struct error *err)
{
    struct numbering numbering = {.numbers = array_new(run->input_count, sizeof(struct number)),
                                  .are_ranks = array_new(1 + run->input_count, sizeof(bool))};
    struct map rank_of_writer = {0}, taken = {0};
    int result = numbering.numbers && numbering.are_ranks ? number_writers(run, &numbering, err)
                                                          : FAIL_MEMORY(err);
    if (result == 0) {
        take_from_names(run, &numbering, ranks);
        if (!assign(run, ranks, &numbering.writers, &rank_of_writer, &taken))
            result = FAIL_MEMORY(err);
    }
    map_release(&taken);
    map_release(&rank_of_writer);
    strtab_release(&numbering.writers);
    map_release(&numbering.set_of_pattern);
    buf_release(&numbering.pattern);
    free(numbering.numbers);
    free(numbering.are_ranks);
    return result;
}
