/*
 * Decides what the columns of a group are. If one of them numbers the files, it is the rank. If a
 * rank comes twice, another column tells jobs apart, and each job is settled in turn. What is left
 * differs in hosts, pids or ids, and gets assigned ranks.
 */
#include "run/siblings/group.h"

#include "base/hash.h"
#include "base/words.h"

#include <stdlib.h>

#define HIGHEST_PID (1U << 22)

enum {
    FEWEST_NAMED_BY_WORDS = 3 /* if nothing but a word differs */
};

struct settling {
    struct name_group *group;
    uint64_t *scratch; /* room for a number for each row */
    size_t workers;    /* the rows, without rotated parts */
    const struct name_column *varying[MOST_NAME_FIELDS];
    size_t varying_count;
};

static uint64_t value_in(const struct name_group *group, size_t row,
                         const struct name_column *column)
{
    return group->rows[row].values[column - group->columns];
}

static struct str text_before(const struct name_group *group, const struct name_column *column)
{
    return (struct str){group->name.data, column->field.start};
}

static struct str text_after(const struct name_group *group, const struct name_column *column)
{
    return str_from(group->name, column->field.end);
}

static bool is_in_folder(const struct name_group *group, const struct name_column *column)
{
    return str_find(text_after(group, column), "/");
}

static bool is_place(const struct name_column *column)
{
    return column->field.meaning == MEANS_HOST || column->field.meaning == MEANS_DEVICE;
}

static bool is_id(const struct name_column *column)
{
    return column->highest >= HASHED_VALUE && column->field.meaning != MEANS_WORD;
}

/* As the 3 of "out.3" and "worker3", and not that of "dgx3". */
static bool is_plain_number(const struct name_group *group, const struct name_column *column)
{
    struct str before = text_before(group, column);
    return column->field.meaning == MEANS_WORKER ||
           (column->field.meaning == MEANS_NOTHING && !take_last_letters(&before).size);
}

/* Dates, and the numbers that batch systems give to jobs. */
static bool counts_jobs(const struct name_group *group, const struct name_column *column)
{
    const struct str before = text_before(group, column), after = text_after(group, column);
    struct str rest = before;
    uint64_t job;
    if (column->field.meaning == MEANS_DATE ||
        (str_take(&rest, "slurm-") &&
         (!rest.size || (str_take_u64(&rest, &job) && str_is(rest, "_")))))
        return true; /* sbatch's own names, for jobs and for the jobs of an array */
    if (column->lowest < LOWEST_ID || column->highest >= HASHED_VALUE ||
        column->field.meaning == MEANS_PID || is_place(column))
        return false;
    return column->lowest > HIGHEST_PID || column->field.meaning == MEANS_JOB ||
           str_ends(after, ".out") || str_ends(after, ".err") || str_ends(before, ".o") ||
           str_ends(before, ".e") || str_find(before, "job") || str_find(before, "slurm");
}

static bool tells_jobs(const struct name_group *group, const struct name_column *column)
{
    return column->field.meaning == MEANS_JOB || counts_jobs(group, column);
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* How many different rows there are, if only these columns count. */
static size_t count_distinct(const struct settling *settling,
                             const struct name_column *const *columns, size_t count)
{
    const struct name_group *group = settling->group;
    uint64_t *hashes = settling->scratch;
    for (size_t row = 0; row < group->count; row++) {
        hashes[row] = 0;
        for (size_t i = 0; i < count; i++)
            hashes[row] = hash_u64(hashes[row], value_in(group, row, columns[i]));
    }
    array_sort(hashes, group->count, sizeof *hashes, compare_numbers);
    size_t distinct = 1;
    for (size_t row = 1; row < group->count; row++)
        distinct += hashes[row] != hashes[row - 1];
    return distinct;
}

static bool is_unique(const struct settling *settling, const struct name_column *column)
{
    return count_distinct(settling, &column, 1) == settling->workers;
}

/* Compares the first row with the last that differs from it in this column. */
static int overlap_across(const struct name_group *group, const struct name_column *column,
                          struct error *err)
{
    size_t other = group->count - 1;
    while (other && value_in(group, other, column) == value_in(group, 0, column))
        other--;
    return other ? names_overlap(group->search, group->rows[0].name, group->rows[other].name, err)
                 : OVERLAP_UNKNOWN;
}

/* 1 if the contents allow one job, or with `proof` show it; else 0 or an error. */
static int is_one_job(const struct name_group *group, const struct name_column *column, bool proof,
                      struct error *err)
{
    const int overlap = overlap_across(group, column, err);
    return overlap < 0 ? overlap : proof ? overlap == OVERLAP_YES : overlap != OVERLAP_NO;
}

/* Rotation counts from 1, and leaves the newest part without a number. */
static int is_rotated(const struct name_group *group, const struct name_column *column,
                      struct error *err)
{
    struct str before = text_before(group, column);
    const struct str after = text_after(group, column);
    if (!column->lowest || !take_last_separator(&before))
        return 0;
    const struct offered_name *newest = find_offered(group->search, before, after);
    if (!newest && (after.size || !str_ends(before, ".log")))
        return 0;
    const int overlap = newest && !column_varies(column)
                            ? names_overlap(group->search, newest, group->rows[0].name, err)
                            : overlap_across(group, column, err);
    return overlap < 0 ? overlap : overlap != OVERLAP_YES;
}

/* For names that differ in one column at most. */
static int settle_by(struct name_group *group, const struct name_column *column, struct error *err)
{
    const enum field_meaning meaning = column->field.meaning;
    if (meaning == MEANS_RANK)
        return group_report(group, SIBLINGS_LABELLED, column, err);
    if (counts_jobs(group, column))
        return group_report(group, SIBLINGS_JOBS, NULL, err);
    const int rotated = is_rotated(group, column, err);
    if (rotated)
        return rotated < 0 ? rotated : group_report(group, SIBLINGS_ROTATED, NULL, err);

    const bool in_folder = is_in_folder(group, column);
    const bool padded = group->name.data[column->field.start] == '0'; /* gpu01 is a host */
    const bool names_host = meaning == MEANS_HOST || (meaning == MEANS_DEVICE && padded);
    const bool is_rank = column->lowest < LOWEST_ID && meaning != MEANS_PID && !is_id(column) &&
                         (!column->lowest || meaning == MEANS_WORKER || !(in_folder || names_host));
    if (is_rank)
        return group_report(group, SIBLINGS_NUMBERED, column, err);
    const int one_job = in_folder || is_id(column) ? is_one_job(group, column, in_folder, err) : 1;
    return one_job < 0
               ? one_job
               : group_report(group, one_job ? SIBLINGS_ASSIGNED : SIBLINGS_JOBS, NULL, err);
}

/* Whether the numbers are like ranks, if other columns vary too. */
static bool looks_like_ranks(const struct settling *settling, const struct name_column *column)
{
    const struct name_group *group = settling->group;
    if (column->field.meaning == MEANS_RANK)
        return true;
    if (group->pick_word)
        return !column->lowest && column->highest < settling->workers;
    return column->highest / 2 <= settling->workers &&
           (!column->lowest || is_plain_number(group, column));
}

/* The column that is most like a rank, or NULL. Between equals, the later one. */
static const struct name_column *pick_rank(const struct settling *settling)
{
    const struct name_group *group = settling->group;
    const struct name_column *best = NULL;
    unsigned best_score = 0;
    for (size_t i = 0; i < settling->varying_count; i++) {
        const struct name_column *column = settling->varying[i];
        const enum field_meaning meaning = column->field.meaning;
        if (meaning != MEANS_RANK &&
            (column->lowest >= LOWEST_ID || column->highest >= HASHED_VALUE ||
             meaning == MEANS_PID || counts_jobs(group, column)))
            continue;
        const bool unique = is_unique(settling, column);
        const bool fits = !column->lowest || (unique && looks_like_ranks(settling, column));
        const unsigned score = meaning == MEANS_RANK
                                   ? 32
                                   : 16U * (meaning != MEANS_JOB) + 8U * fits + 4U * unique +
                                         2U * !is_place(column) + !column->lowest;
        if (score >= best_score) {
            best = column;
            best_score = score;
        }
    }
    return best;
}

/* The column that best parts the rows into jobs of several workers, or NULL. */
static const struct name_column *pick_divider(const struct settling *settling,
                                              const struct name_column *rank)
{
    const struct name_column *best = NULL;
    size_t best_score = 0;
    for (size_t i = 0; i < settling->varying_count; i++) {
        const struct name_column *column = settling->varying[i], *both[] = {column, rank};
        const size_t parts = count_distinct(settling, both, 1);
        const size_t workers = rank ? count_distinct(settling, both, 2) : settling->workers;
        const bool of_jobs = tells_jobs(settling->group, column);
        if (column == rank || parts == (of_jobs ? settling->workers : workers))
            continue;
        const size_t kind = of_jobs ? 2 : !is_place(column);
        const size_t score = kind * 2 * settling->workers + 2 * workers - parts;
        if (score > best_score) {
            best = column;
            best_score = score;
        }
    }
    return best;
}

static int divide(struct name_group *group, const struct name_column *divider, struct error *err)
{
    for (size_t row = 0; row < group->count; row++)
        group->rows[row].key = value_in(group, row, divider);
    group_sort(group);
    int result = 0;
    for (size_t first = 0, end = 0; first < group->count && result == 0; first = end) {
        while (end < group->count && group->rows[end].key == group->rows[first].key)
            end++;
        struct name_group part = {group->search, group->rows + first, end - first, group->pick_word,
                                  group->word_place};
        result = group_settle(&part, err);
    }
    return result;
}

static const struct name_column *word_column(const struct settling *settling)
{
    for (size_t i = 0; i < settling->varying_count; i++)
        if (settling->varying[i]->field.meaning == MEANS_WORD)
            return settling->varying[i];
    return NULL;
}

/* 1 if a column in which no number comes twice is the rank; else 0 or an error. */
static int is_rank(const struct settling *settling, const struct name_column *rank,
                   struct error *err)
{
    const struct name_group *group = settling->group;
    if (rank->field.meaning == MEANS_RANK)
        return 1;
    if (rank->field.meaning == MEANS_JOB || !looks_like_ranks(settling, rank))
        return 0;
    /* A name's first word is more often the program than the host. */
    const struct name_column *word = word_column(settling);
    return is_one_job(group, rank, word && !word->field.start, err);
}

/* 1 if rows that have no rank are the workers of one job; else 0 or an error. */
static int are_workers(const struct settling *settling, struct error *err)
{
    const struct name_group *group = settling->group;
    const struct name_column *doubtful = NULL;
    size_t jobs = 0, ids = 0;
    for (size_t i = 0; i < settling->varying_count; i++) {
        const struct name_column *column = settling->varying[i];
        jobs += tells_jobs(group, column);
        ids += is_id(column);
        if (column->field.meaning == MEANS_WORD || is_in_folder(group, column) ||
            (tells_jobs(group, column) && !ids))
            doubtful = column;
    }
    if (jobs == settling->varying_count)
        return 0;
    return is_one_job(group, doubtful ? doubtful : settling->varying[0], doubtful, err);
}

/* 1 if `divider` tells hosts apart and not jobs, so that `rank` counts within a host. */
static int divides_hosts(const struct settling *settling, const struct name_column *divider,
                         const struct name_column *rank, struct error *err)
{
    const struct name_group *group = settling->group;
    const bool from_0 = rank && !rank->lowest;
    if (divider->field.meaning == MEANS_DATE && !from_0)
        return is_one_job(group, divider, true, err); /* they started in different seconds */
    if (tells_jobs(group, divider))
        return 0;
    bool has_pids = rank && rank->field.meaning != MEANS_RANK && rank->lowest > settling->workers &&
                    is_unique(settling, rank);
    for (size_t i = 0; i < settling->varying_count; i++)
        has_pids |= settling->varying[i]->lowest >= LOWEST_ID && settling->varying[i] != divider &&
                    settling->varying[i] != rank;
    const bool local = rank && is_place(rank);
    if (((has_pids || local) && !from_0) || (local && is_place(divider)))
        return are_workers(settling, err);
    const bool may_be_host = !is_plain_number(group, divider) || divider > rank;
    return is_place(divider) || (local && may_be_host) ? is_one_job(group, divider, true, err) : 0;
}

static int settle_by_several(const struct settling *settling, struct error *err)
{
    struct name_group *group = settling->group;
    const struct name_column *rank = pick_rank(settling);
    const bool labelled = rank && rank->field.meaning == MEANS_RANK;
    const enum sibling_kind ranked = labelled ? SIBLINGS_LABELLED : SIBLINGS_NUMBERED;
    const bool unique = rank && is_unique(settling, rank);
    int yes = unique ? is_rank(settling, rank, err) : 0;
    if (yes)
        return yes < 0 ? yes : group_report(group, ranked, rank, err);

    const struct name_column *divider = pick_divider(settling, rank);
    /* Ranks that were started again, under new pids. */
    if (!divider && rank && !unique &&
        (labelled || (!rank->lowest && is_plain_number(group, rank))))
        return group->pick_word ? 0 : group_report(group, ranked, rank, err);
    yes = divider ? divides_hosts(settling, divider, rank, err) : are_workers(settling, err);
    if (yes)
        return yes < 0 ? yes : group_report(group, SIBLINGS_ASSIGNED, NULL, err);
    return divider ? divide(group, divider, err) : group_report(group, SIBLINGS_JOBS, NULL, err);
}

/* Like "gpu12", which has siblings of its own; not like the random "a7k2p". */
static bool is_numbered(struct str word)
{
    const size_t size = word.size;
    while (word.size && is_digit(word.data[word.size - 1]))
        word.size--;
    return word.size < size && !has_digit(word);
}

/* For names that differ in nothing but a word. Only their contents can make them workers. */
static int settle_by_word(const struct settling *settling, struct error *err)
{
    struct name_group *group = settling->group;
    const struct name_column *word = settling->varying[0];
    if (!word->field.start || group->count < FEWEST_NAMED_BY_WORDS)
        return 0;
    size_t numbered = 0;
    for (size_t row = 0; row < group->count; row++)
        numbered += is_numbered(group->pick_word(group->rows[row].name->stem, group->word_place));
    if (2 * numbered > group->count)
        return 0;
    const int yes = is_one_job(group, word, true, err);
    return yes <= 0 ? yes : group_report(group, SIBLINGS_ASSIGNED, NULL, err);
}

/* Fills in the columns, and returns the one that a file without siblings is numbered by. */
static const struct name_column *describe(struct settling *settling)
{
    struct name_group *group = settling->group;
    struct name_fields fields;
    group->name = group->rows[0].name->stem;
    group_parse(group, group->name, &fields);
    group->column_count = fields.count;
    for (size_t i = 0; i < fields.count; i++) {
        struct name_column *column = &group->columns[i];
        *column = (struct name_column){fields.items[i], UINT64_MAX, 0};
        for (size_t row = 0; row < group->count; row++) {
            column->lowest = MIN(column->lowest, value_in(group, row, column));
            column->highest = MAX(column->highest, value_in(group, row, column));
        }
        if (column_varies(column))
            settling->varying[settling->varying_count++] = column;
    }
    const struct name_field *rank = rank_field(&fields);
    return &group->columns[rank ? (size_t)(rank - fields.items) : fields.count - 1];
}

int group_settle(struct name_group *group, struct error *err)
{
    struct settling settling = {group};
    const struct name_column *lone = describe(&settling);
    if (group->pick_word && !word_column(&settling))
        return 0;
    /* All are rank 0, or all rank 1, each of another launch. */
    if (!group->pick_word && lone->field.meaning == MEANS_RANK && !column_varies(lone) &&
        lone->lowest <= 1 && settling.varying_count && settling.varying[0]->lowest >= LOWEST_ID)
        return divide(group, settling.varying[0], err);
    if (settling.varying_count <= 1)
        return group->pick_word
                   ? settle_by_word(&settling, err)
                   : settle_by(group, settling.varying_count ? settling.varying[0] : lone, err);
    settling.scratch = array_new(group->count, sizeof *settling.scratch);
    if (!settling.scratch)
        return FAIL_MEMORY(err);
    settling.workers = count_distinct(&settling, settling.varying, settling.varying_count);
    const int result = settle_by_several(&settling, err);
    free(settling.scratch);
    return result;
}
