#include "formats/stacks/profile.h"

#include "base/lines.h"
#include "formats/stacks/line.h"
#include "model/profile/memo.h"
#include "model/profile/parts.h"

#include <stdlib.h>

#define METRIC STR("samples")

struct reading {
    const struct scope *scope;
    ARRAY(size_t) firsts; /* the first input of each selected rank */
};

static void add_stack(struct worker_profile *profile, uint32_t metric, struct folded_line line)
{
    uint32_t node = ROOT_NODE;
    struct function_spec function;
    do {
        const struct str frame = str_take_until(&line.frames, ';');
        function = function_of_frame(frame.size ? frame : STR("[unknown]"));
        node = worker_profile_node(profile, node, worker_profile_function(profile, &function));
    } while (line.frames.size);
    worker_profile_charge(profile, node, metric, line.count, 0);
    if (function.line)
        worker_profile_charge_line(profile, function.file, function.line, metric, line.count);
    profile->absent = false;
}

static void add_line(struct worker_profile *profile, uint32_t metric, const struct lines *lines)
{
    const char *file = lines->bytes.input->path;
    struct folded_line line;
    if (folded_line_is_empty(lines->text))
        return;
    if (folded_line_parse(lines->text, &line))
        add_stack(profile, metric, line);
    else if (lines->ended)
        problems_add(&profile->problems, SEVERITY_ERROR, file, AT_LINE(lines->number),
                     "expected frames, a blank and a count, like 'main;solve 12'; it is left out");
    else
        problems_add(&profile->problems, SEVERITY_UNFINISHED, file, AT_LINE(lines->number),
                     "ends inside a stack, which is left out");
}

static int read_file(struct env *env, const struct input *input, struct worker_profile *profile,
                     struct error *err)
{
    const uint32_t metric = worker_profile_metric(profile, METRIC, "");
    struct lines lines;
    lines_open(&lines, &env->files, input);
    int result;
    while ((result = lines_next(&lines, err)) > 0 && (result = pool_check(env->cpus, err)) == 0)
        add_line(profile, metric, &lines);
    lines_close(&lines);
    return result < 0 ? run_blame(input, err, &profile->problems) : 0;
}

static int read_worker(const void *arg, size_t index, struct worker_profile *profile,
                       struct error *err)
{
    const struct reading *reading = arg;
    const struct run *run = reading->scope->run;
    const struct run_input *input = &run->inputs[reading->firsts.items[index]];
    profile->id = (struct worker){input->role, NO_THREAD};
    profile->file = input->file.path;
    profile->absent = true;
    for (; input < run->inputs + run->input_count && input->role == profile->id.rank; input++)
        if (read_file(reading->scope->env, &input->file, profile, err) < 0)
            return error_code(err);
    if (profile->absent && !profile->problems.count)
        problems_add(&profile->problems, SEVERITY_UNFINISHED, profile->file, NOWHERE,
                     "has no stack yet");
    return 0;
}

static struct part_source source_of(const void *arg, size_t index)
{
    const struct reading *reading = arg;
    const struct run *run = reading->scope->run;
    const struct run_input *input = &run->inputs[reading->firsts.items[index]];
    const uint32_t rank = input->role;
    struct part_source source = {.name = rank};
    for (; input < run->inputs + run->input_count && input->role == rank; input++)
        part_add_input(&source, &input->file);
    return source;
}

static int list_ranks(struct reading *reading, struct error *err)
{
    const struct run *run = reading->scope->run;
    for (size_t i = 0; i < run->input_count; i++) {
        const uint32_t rank = run->inputs[i].role;
        if ((i == 0 || rank != run->inputs[i - 1].role) &&
            selection_has_rank(reading->scope->selection, rank) && !ARRAY_PUSH(&reading->firsts, i))
            return FAIL_MEMORY(err);
    }
    return 0;
}

/* A rank that was killed has no file, and may be the one that the others wait for. */
static void note_gaps(const struct run *run, struct profile *profile)
{
    struct ranges present = {0}, gaps = {0};
    struct buf list = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < run->input_count; i++)
        ok = ranges_add(&present, run->inputs[i].role, run->inputs[i].role);
    /* Numbers in names may start at 1. */
    ok = ok && (run->inputs[0].role != 1 || ranges_add(&present, 0, 0)) &&
         ranges_gaps(&present, run->inputs[run->input_count - 1].role, &gaps);
    if (ok && gaps.count) {
        ranges_format(&gaps, &list);
        problems_add(&profile->problems, SEVERITY_NOTE, run->directory, NOWHERE,
                     "these ranks have no stacks: %s", buf_cstr(&list));
        buf_text(&profile->remarks, "Some ranks have no stacks; see check/problems.tsv.\n");
    }
    profile->problems.failed |= !ok || list.failed;
    ranges_release(&present);
    ranges_release(&gaps);
    buf_release(&list);
}

static int fill(struct profile *profile, const struct scope *scope, struct error *err)
{
    struct reading reading = {scope};
    struct metric *metric = profile_declare(profile, METRIC, "");
    if (!metric)
        return FAIL_MEMORY(err);
    metric->time_samples = true;
    note_gaps(scope->run, profile);
    int result = list_ranks(&reading, err);
    const struct profile_recipe recipe = {.name = "folded stacks",
                                          .count = reading.firsts.count,
                                          .arg = &reading,
                                          .source = source_of,
                                          .read = read_worker};
    if (result == 0)
        result = profile_read_parts(profile, scope, &recipe, err);
    free(reading.firsts.items);
    return result;
}

const struct profile *stacks_profile(const struct scope *scope, struct error *err)
{
    return profile_memo(scope, fill, err);
}
