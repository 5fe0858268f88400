/* Tells traces from other JSON files, by their names and their first bytes. */
#include "formats/chrome/chrome.h"

#include "formats/chrome/reader.h"
#include "run/file_names.h"

#include <stdlib.h>

enum {
    HEAD_SIZE = 64 << 10,
    EVENTS_TRIED = 3
};

enum verdict {
    NO_TRACE,
    UNCLEAR, /* empty, unreadable or damaged: a trace if its siblings are */
    A_TRACE
};

struct candidate {
    const char *name;
    enum verdict verdict;
};

struct search {
    struct finder *finder;
    ARRAY(struct candidate) candidates;
    struct arena arena;
};

struct head_request {
    struct files *files;
    const struct input *input;
};

static int judge_head(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct head_request *request = arg;
    enum verdict *verdict = value;
    struct problems problems = {0};
    struct reader reader;
    struct written_event event;
    reader_open(&reader, request->files, request->input, HEAD_SIZE, &problems);
    int result = 1;
    for (int tried = 0; tried < EVENTS_TRIED && result > 0 && *verdict != A_TRACE; tried++) {
        result = reader_next(&reader, &event, err);
        if (reader.facts.has_trace_keys ||
            (result > 0 && field_of(&event, FIELD_PH)->type == JSON_STRING &&
             (field_of(&event, FIELD_TS)->type || field_of(&event, FIELD_PID)->type)))
            *verdict = A_TRACE;
    }
    if (*verdict != A_TRACE && reader.facts.cut_short && reader.source.produced < HEAD_SIZE)
        *verdict = UNCLEAR;
    *cost = sizeof *verdict;
    reader_close(&reader);
    problems_release(&problems);
    return MIN(result, 0);
}

static int judge(void *arg, size_t index, struct error *err)
{
    static const struct memo_type head_type = {sizeof(enum verdict), judge_head};
    const struct search *search = arg;
    struct env *env = search->finder->env;
    struct candidate *candidate = &search->candidates.items[index];
    char path[PATH_MAX];
    if (candidate->verdict == A_TRACE ||
        !path_join(path, search->finder->directory, candidate->name))
        return 0;
    struct input input = {.path = path};
    int result = input_stat(&env->files, &input, err);
    if (result == 0 && input.size) {
        const struct head_request request = {&env->files, &input};
        const enum verdict *verdict =
            memo_get(env->models, &head_type, input_hash(0, &input), &request, NULL, err);
        if (verdict)
            candidate->verdict = *verdict;
        else if (!input_is_unreadable(err) && err->code != ESTALE)
            result = error_code(err);
        memo_put(verdict);
    }
    input_release(&input);
    return result;
}

static int gather(struct search *search, const char *folder, struct error *err)
{
    const struct listing *listing = finder_list(search->finder, folder, err);
    if (!listing)
        return error_code(err);
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed *item = &listing->items[i];
        const struct str name = input_name(item->name);
        char path[PATH_MAX];
        uint64_t rank;
        if (item->type == DT_DIR && !folder[0] && is_rank_folder_name(item->name, &rank) &&
            gather(search, item->name, err) < 0)
            return error_code(err);
        if ((item->type != DT_REG && item->type != DT_LNK) || item->name[0] == '.' ||
            !str_ends(name, ".json") || is_compressed_copy(listing, item->name) ||
            !path_join(path, folder, item->name) || finder_is_claimed(search->finder, path))
            continue;
        const struct candidate candidate = {arena_copy(&search->arena, str_of(path)),
                                            str_ends(name, ".pt.trace.json") ? A_TRACE : UNCLEAR};
        if (!candidate.name || !ARRAY_PUSH(&search->candidates, candidate))
            return FAIL_MEMORY(err);
    }
    return 0;
}

/* A rank that died early leaves an empty or broken file, which must not vanish unreported. */
static int adopt_siblings(struct search *search, struct error *err)
{
    struct strtab shapes = {0};
    struct buf shape = {0};
    bool failed = false;
    for (enum verdict turn = A_TRACE; turn != NO_TRACE; turn--) {
        for (size_t i = 0; i < search->candidates.count; i++) {
            struct candidate *candidate = &search->candidates.items[i];
            if (candidate->verdict != turn)
                continue;
            shape.size = 0;
            name_pattern(input_name(candidate->name), &shape);
            if (turn == A_TRACE)
                failed |= strtab_add(&shapes, buf_str(&shape)) == STRTAB_NONE;
            else if (strtab_find(&shapes, buf_str(&shape)) != STRTAB_NONE)
                candidate->verdict = A_TRACE;
        }
    }
    failed |= shape.failed;
    buf_release(&shape);
    strtab_release(&shapes);
    return failed ? FAIL_MEMORY(err) : 0;
}

static int compare_candidates(const void *a, const void *b)
{
    const char *left = ((const struct candidate *)a)->name;
    const char *right = ((const struct candidate *)b)->name;
    const int order = compare_naturally(left, right);
    return order ? order : strcmp(left, right);
}

static int add_traces(struct search *search, struct error *err)
{
    struct found *run = NULL;
    array_sort(search->candidates.items, search->candidates.count, sizeof(struct candidate),
               compare_candidates);
    for (size_t i = 0; i < search->candidates.count; i++) {
        const struct candidate *candidate = &search->candidates.items[i];
        if (candidate->verdict == A_TRACE &&
            (!(run = finder_run(search->finder, "chrome", err)) ||
             finder_add(search->finder, run, candidate->name, 0, err) < 0))
            return error_code(err);
    }
    return 0;
}

int chrome_find(struct finder *finder, struct error *err)
{
    uint64_t rank;
    if (is_rank_folder_name(path_base(finder->directory), &rank))
        return 0; /* its files belong to the run in its parent */
    struct search search = {.finder = finder};
    const bool done =
        gather(&search, "", err) == 0 &&
        pool_for(finder->env->waiters, search.candidates.count, judge, &search, err) == 0 &&
        adopt_siblings(&search, err) == 0 && add_traces(&search, err) == 0;
    free(search.candidates.items);
    arena_release(&search.arena);
    return done ? 0 : error_code(err);
}
