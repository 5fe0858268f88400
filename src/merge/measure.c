#include "merge/measure.h"

#include "merge/block.h"

#include <stdlib.h>

enum {
    STEP_BYTES = 2 * 1024 * 1024,
    BATCH_SPANS = 8 * 1024
};

static int measure_one(const struct measurer *measurer, struct measurement *task,
                       struct span_reader *reader, struct items *items, struct error *err)
{
    const struct merge_plan *plan = measurer->plan;
    items_clear(items);
    if (measurer->whole && plan->ops->measure) {
        const struct source_span input = {&plan->sources[task->source], task->span, &reader->span,
                                          span_read(reader, task->span, err)};
        items->least = INT64_MIN;
        items->most = INT64_MAX;
        return input.bytes ? plan->ops->measure(plan->view, &input, items, task->sizes, err)
                           : error_code(err);
    }
    const int result =
        render_between(plan, task->source, task->span, (struct cut){.key = plan->from},
                       (struct cut){.key = plan->to}, reader, items, err);
    task->sizes[plan->column] = items->text.size;
    return result;
}

static int measure_step(void *arg, size_t step, struct error *err)
{
    const struct measurer *measurer = arg;
    const struct merge_plan *plan = measurer->plan;
    struct measurement *const first =
        &measurer->batch.items[step ? measurer->steps.items[step - 1] : 0];
    struct measurement *const end = &measurer->batch.items[measurer->steps.items[step]];
    struct span_reader reader = {.env = plan->env};
    struct items items = {0};
    int result = 0;
    for (struct measurement *task = first, *run_end = first; result == 0 && task < end; task++) {
        if (task == run_end) { /* read ahead only over spans that are due */
            for (run_end++; run_end < end && run_end->source == task->source &&
                            run_end->span == run_end[-1].span + 1;)
                run_end++;
            span_reader_aim(&reader, plan->sources[task->source].stream, run_end[-1].span + 1);
        }
        result = measure_one(measurer, task, &reader, &items, err);
        plan->env->work_done += measurer->whole ? reader.span.length : 0;
    }
    items_release(&items);
    span_reader_release(&reader);
    return result;
}

int measurer_add(struct measurer *measurer, size_t source, size_t span, struct error *err)
{
    if (measurer->batch.count == BATCH_SPANS && measurer_flush(measurer, err) < 0)
        return error_code(err);
    const bool new_step = measurer->steps.count == 0 || measurer->step_bytes >= STEP_BYTES;
    if ((new_step && !ARRAY_PUSH(&measurer->steps, 0)) ||
        !ARRAY_PUSH(&measurer->batch, (struct measurement){source, span}))
        return FAIL_MEMORY(err);
    measurer->steps.items[measurer->steps.count - 1] = measurer->batch.count;
    measurer->step_bytes = (new_step ? 0 : measurer->step_bytes) +
                           stream_span(measurer->plan->sources[source].stream, span).length;
    return 0;
}

int measurer_flush(struct measurer *measurer, struct error *err)
{
    int result = pool_for(env_readers(measurer->plan->env), measurer->steps.count, measure_step,
                          measurer, err);
    for (size_t i = 0; result == 0 && i < measurer->batch.count; i++)
        result = measurer->take(measurer->arg, &measurer->batch.items[i], err);
    measurer->batch.count = measurer->steps.count = 0;
    return result < 0 ? result : merge_plan_check(measurer->plan, err);
}

void measurer_release(struct measurer *measurer)
{
    free(measurer->batch.items);
    free(measurer->steps.items);
}
