/* Tells traces from other JSON files, by their names and their first bytes. */
#include "formats/chrome/chrome.h"

#include "formats/chrome/heads.h"
#include "formats/chrome/reader.h"
#include "run/file_names.h"
#include "run/worker_files.h"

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

static int judge_head(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct examination *request = arg;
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
    struct candidate *candidate = &search->candidates.items[index];
    if (candidate->verdict == A_TRACE)
        return 0;
    const void *verdict;
    const int result =
        finder_examine(search->finder, candidate->name, &head_type, 0, &verdict, err);
    if (verdict)
        candidate->verdict = *(const enum verdict *)verdict;
    memo_put(verdict);
    return result;
}

static bool is_named_as_json(struct str name)
{
    return str_ends(name, ".json");
}

static int add_candidate(void *arg, const char *path, struct error *err)
{
    struct search *search = arg;
    const struct candidate candidate = {arena_copy(&search->arena, str_of(path)),
                                        str_ends(input_name(path), ".pt.trace.json") ? A_TRACE
                                                                                     : UNCLEAR};
    return candidate.name && ARRAY_PUSH(&search->candidates, candidate) ? 0 : FAIL_MEMORY(err);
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

static int add_run(struct finder *finder, struct trace_file *files, size_t count, struct error *err)
{
    struct found *run = finder_run(finder, "chrome", err);
    int result = run ? mark_merged_copies(finder, files, count, err) : error_code(err);
    for (size_t i = 0; run && i < count && result == 0; i++)
        result = files[i].is_copy ? unread_copy(finder, run, files[i].path, err)
                                  : finder_add(finder, run, files[i].path, 0, err);
    return result;
}

static int add_traces(struct search *search, struct error *err)
{
    array_sort(search->candidates.items, search->candidates.count, sizeof(struct candidate),
               compare_candidates);
    ARRAY(struct trace_file) files = {0};
    int result = 0;
    for (size_t i = 0; i < search->candidates.count && result == 0; i++) {
        const struct candidate *candidate = &search->candidates.items[i];
        if (candidate->verdict == A_TRACE &&
            !ARRAY_PUSH(&files, (struct trace_file){candidate->name}))
            result = FAIL_MEMORY(err);
    }
    if (result == 0 && files.count)
        result = add_run(search->finder, files.items, files.count, err);
    free(files.items);
    return result;
}

int chrome_find(struct finder *finder, struct error *err)
{
    static const struct worker_files traces = {.wants = is_named_as_json,
                                               .overlap = traces_overlap};
    uint64_t rank;
    if (is_rank_folder_name(path_base(finder->directory), &rank))
        return 0; /* its files belong to the run in its parent */
    struct search search = {.finder = finder};
    const bool done =
        worker_files_visit(finder, &traces, add_candidate, &search, err) == 0 &&
        pool_for(finder->env->waiters, search.candidates.count, judge, &search, err) == 0 &&
        adopt_siblings(&search, err) == 0 && add_traces(&search, err) == 0;
    free(search.candidates.items);
    arena_release(&search.arena);
    return done ? 0 : error_code(err);
}
