#include "formats/chrome/ranks.h"

#include "base/codec.h"
#include "base/strtab.h"
#include "run/file_names.h"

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

/* The next number's digits, or nothing. */
static struct str take_number(struct str *s)
{
    while (s->size && !is_digit(s->data[0]))
        *s = str_from(*s, 1);
    const struct str digits = {s->data, count_digits(*s)};
    *s = str_from(*s, digits.size);
    return digits;
}

/* Writers whose names differ only in numbers. */
struct kin {
    struct str first;
    uint64_t varying; /* a bit for each of those numbers; the last stands for all from there on */
    bool implausible;
};

static uint64_t differing_numbers(struct str a, struct str b)
{
    uint64_t bits = 0;
    for (unsigned i = 0; a.size; i = MIN(i + 1, 63))
        bits |= (uint64_t)!str_equal(take_number(&a), take_number(&b)) << i;
    return bits;
}

/* The one number that varies among its kin; or, if it has none, its only one, like "trace_3". */
static bool own_number(struct str writer, const struct kin *kin, uint64_t *number)
{
    struct str rest = writer, digits = take_number(&rest);
    if (kin->varying == 0)
        return rest.size == 0 && str_to_u64(digits, number) &&
               (digits.data == writer.data || is_separator(digits.data[-1]));
    for (int skipped = __builtin_ctzll(kin->varying); skipped; skipped--)
        digits = take_number(&rest);
    return __builtin_popcountll(kin->varying) == 1 && str_to_u64(digits, number);
}

/* Fills `kin_of` for each input, and `kins` for each shape of name. */
static int find_kin(const struct run *run, uint32_t *kin_of, struct kin *kins, struct error *err)
{
    struct strtab shapes = {0};
    struct buf shape = {0};
    int result = 0;
    for (size_t i = 0; i < run->input_count && result == 0; i++) {
        const struct str writer = writer_of(run->inputs[i].name);
        shape.size = 0;
        name_pattern(writer, &shape);
        kin_of[i] = strtab_add(&shapes, buf_str(&shape));
        if (kin_of[i] == STRTAB_NONE || shape.failed) {
            result = FAIL_MEMORY(err);
        } else if (kins[kin_of[i]].first.data) {
            kins[kin_of[i]].varying |= differing_numbers(kins[kin_of[i]].first, writer);
        } else {
            kins[kin_of[i]].first = writer;
        }
    }
    buf_release(&shape);
    strtab_release(&shapes);
    return result;
}

/* PyTorch's own name is HOST_PID.TIME.pt.trace.json, and in a container pids are small. */
static bool is_own_pid(const char *name, uint64_t number, uint32_t pid)
{
    const struct str rest = str_from(str_of(name), writer_of(name).size);
    return pid && number == pid && rest.size > 1 && is_digit(rest.data[1]);
}

static void take_from_names(const struct run *run, const uint32_t *kin_of, struct kin *kins,
                            struct file_rank *ranks)
{
    uint64_t number;
    for (size_t i = 0; i < run->input_count; i++) {
        struct kin *kin = &kins[kin_of[i]];
        /* A number that contradicts a sibling's own word is no rank. */
        kin->implausible |= !own_number(writer_of(run->inputs[i].name), kin, &number) ||
                            number > MAX(PLAUSIBLE_RANK, 2 * run->input_count) ||
                            is_own_pid(run->inputs[i].name, number, ranks[i].pid) ||
                            (ranks[i].source == RANK_FROM_INFO && ranks[i].rank != number);
    }
    for (size_t i = 0; i < run->input_count; i++) {
        const struct kin *kin = &kins[kin_of[i]];
        if (ranks[i].source == RANK_FROM_INFO)
            continue;
        if (rank_in_name(str_of(run->inputs[i].name), &ranks[i].rank))
            ranks[i].source = RANK_FROM_NAME;
        else if (!kin->implausible && own_number(writer_of(run->inputs[i].name), kin, &number))
            ranks[i] = (struct file_rank){(uint32_t)number, RANK_FROM_NAME};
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
    uint32_t *kin_of = array_new(run->input_count, sizeof *kin_of);
    struct kin *kins = array_new(run->input_count, sizeof *kins);
    struct strtab writers = {0};
    struct map rank_of_writer = {0}, taken = {0};
    int result = kin_of && kins ? find_kin(run, kin_of, kins, err) : FAIL_MEMORY(err);
    if (result == 0) {
        take_from_names(run, kin_of, kins, ranks);
        result = assign(run, ranks, &writers, &rank_of_writer, &taken) ? 0 : FAIL_MEMORY(err);
    }
    map_release(&taken);
    map_release(&rank_of_writer);
    strtab_release(&writers);
    free(kins);
    free(kin_of);
    return result;
}
