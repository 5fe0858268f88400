#include "views/compare/compare.h"

#include "views/text/human.h"

enum {
    NAME_WIDTH = 80
};

static void say_change(const struct headline *headline, const char *run, struct buf *out)
{
    const struct change *change = &headline->change;
    const struct metric *metric = &headline->metric->metric;
    buf_text(out, "In ");
    name_within(out, str_of(run), NAME_WIDTH);
    if (!change->function) {
        buf_text(out, ", no function changed");
        return;
    }
    buf_text(out, ", ");
    name_within(out, function_label(change->function), NAME_WIDTH);
    buf_printf(out, " changed most%s, from %s to %s",
               change->outdone ? " apart from starting and ending" : "",
               human_amount(metric, change->before).text, human_amount(metric, change->after).text);
    if (metric_seconds(metric) == 0) {
        buf_text(out, " in ");
        metric_title(out, metric);
    }
}

static void say_cause(struct evidence *evidence, const struct finding *cause, struct buf *out)
{
    if (cause->kind == FINDING_TRANSFER) {
        buf_text(out, "the transfer of data");
        return;
    }
    const bool names_ranks = cause->kind == FINDING_STRAGGLER && cause->ranks.count;
    buf_text(out, names_ranks ? evidence_ranks(evidence, &cause->ranks, false) : "uneven work");
    out->failed |= evidence->failed;
    if (cause->function) {
        buf_text(out, " in ");
        name_within(out, str_of(cause->function), NAME_WIDTH);
    }
}

static void say_causes(struct headline *headline, struct buf *out)
{
    const struct finding *before = cause_of_waiting(&headline->before);
    const struct finding *after = cause_of_waiting(&headline->after);
    if (!before || !after) {
        buf_text(out, "the files cannot show whether the cause of waiting has moved");
    } else if (before->kind == FINDING_NONE && after->kind == FINDING_NONE) {
        buf_text(out, "neither run has a cause of waiting");
    } else if (before->kind == FINDING_NONE) {
        buf_text(out, "there is a new cause of waiting: ");
        say_cause(&headline->after, after, out);
    } else if (after->kind == FINDING_NONE) {
        buf_text(out, "the cause of waiting is gone, which was ");
        say_cause(&headline->before, before, out);
    } else if (is_same_cause(before, after)) {
        buf_text(out, "the cause of waiting is still ");
        say_cause(&headline->after, before->function ? after : before, out); /* what both say */
    } else {
        buf_text(out, "the cause of waiting has moved from ");
        say_cause(&headline->before, before, out);
        buf_text(out, " to ");
        say_cause(&headline->after, after, out);
    }
}

void compare_headline(const struct comparison *comparison, struct headline *headline,
                      struct buf *out)
{
    if (!headline->metric) {
        buf_text(out, "No other job has a metric in common with it.\n");
        return;
    }
    say_change(headline, column_run(comparison, headline->metric, headline->change.column)->name,
               out);
    buf_text(out, ", and ");
    say_causes(headline, out);
    buf_text(out, ".\n");
}
