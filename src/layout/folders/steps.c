#include "layout/folders/steps.h"

#include "views/gpu/views.h"
#include "views/steps/views.h"

static int render_picture(const struct place *place, struct buf *out, struct error *err)
{
    const struct step_costs *costs = step_costs_get(&place->scope, err);
    if (!costs)
        return error_code(err);
    steps_svg(costs, out);
    memo_put(costs);
    return 0;
}

static const struct entry step_files[] = {
    {"steps.tsv", "each rank's work and waiting in each step, and the waiting that it caused",
     .long_table = steps_table},
    {"steps.svg", "ranks against steps, coloured by the waiting that they caused",
     .render = render_picture},
    {0}};

static const struct entry gpu_files[] = {
    {"time.tsv", "each GPU's idle, compute, communication and memory time",
     .table = gpu_time_table},
    {"kernels.tsv", "each kernel's time, and how it varies over ranks",
     .long_table = gpu_kernels_table},
    {0}};

const struct entry steps_entries[] = {
    {"steps", "who was late in which step", TRAIT_STEPS, .children = step_files},
    {"gpu", "what the GPUs did", TRAIT_STEPS, .children = gpu_files},
    {0}};
