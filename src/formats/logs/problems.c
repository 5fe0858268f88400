#include "formats/logs/problems.h"

#include "base/lines.h"
#include "formats/logs/find/find.h"
#include "formats/logs/streams/spans.h"
#include "formats/logs/torchrun/failure.h"

#include <inttypes.h>

enum {
    HEAD_SIZE = 4096
};

static void report_file(struct problems *problems, const struct log_worker *worker)
{
    const struct stream *stream = worker->stream;
    const uint64_t *summary = stream->scan.own;
    const char *path = worker->input->file.path;
    if (stream->error)
        problems_add(problems, SEVERITY_ERROR, path, NOWHERE, "%s", input_trouble(stream->error));
    if (role_kind(worker->input->role) == ROLE_LABELLED)
        return; /* the rest is about a file of one rank */
    if (worker->id.twin && role_kind(worker->input->role) != ROLE_CONTINUED)
        problems_add(problems, SEVERITY_NOTE, path, NOWHERE, "has the same rank, %u, as %s",
                     worker->id.rank, worker[-1].input->file.path);
    if (summary[SUMMARY_LINES] && !log_worker_timed(worker))
        problems_add(problems, SEVERITY_NOTE, path, NOWHERE,
                     "has no timestamps, so it is kept in one piece, %s",
                     role_kind(worker->input->role) == ROLE_CONTINUED ? "behind its older parts"
                                                                      : "at the run's start");
    if (summary[SUMMARY_STEPS_BACK])
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(summary[SUMMARY_FIRST_STEP_BACK]),
                     "time steps back; lines that are older than one before them (%" PRIu64
                     " in all) keep their place",
                     summary[SUMMARY_STEPS_BACK]);
    if (summary[SUMMARY_FIRST_WILD])
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(summary[SUMMARY_FIRST_WILD]),
                     "has a time far ahead of the lines around it; that time is ignored, as are "
                     "any more like it");
    if (summary[SUMMARY_FIRST_BROKEN])
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(summary[SUMMARY_FIRST_BROKEN]),
                     "is longer than the limit of %zu MiB, and is shown as several lines",
                     LONGEST_LOG_LINE >> 20);
    if (stream->span_count && stream_span(stream, stream->span_count - 1).state & SPAN_UNENDED)
        problems_add(problems, SEVERITY_NOTE, path, AT_LINE(summary[SUMMARY_LINES]),
                     "has no line end, and may still be being written");
}

/* A progress bar begins each redraw with a CR. Old Macs and some editors end each line with one. */
static int report_line_ends(struct problems *problems, const struct log_worker *worker,
                            struct env *env, struct error *err)
{
    if (worker->line_count != 1 || worker->shares_input ||
        !(stream_span(worker->stream, worker->stream->span_count - 1).state & SPAN_UNENDED))
        return 0;
    struct buf head = {0};
    const int result = text_head(&env->files, &worker->input->file, HEAD_SIZE, &head, err);
    struct str rest = buf_str(&head);
    if (!str_find(rest, "\n") && str_take_until(&rest, '\r').size && str_find(rest, "\r"))
        problems_add(problems, SEVERITY_NOTE, worker->input->file.path, NOWHERE,
                     "has only CR for line ends, so it counts as one line that is redrawn; convert "
                     "it with tr '\\r' '\\n'");
    buf_release(&head);
    return result;
}

void log_report_assumptions(struct problems *problems, const struct log_syntax *syntax)
{
    if (syntax->format_unused)
        problems_add(problems, SEVERITY_NOTE, "", NOWHERE,
                     "stamp=%s fits none of the first and last lines of these logs",
                     syntax->stamps.style.format);
    if (syntax->doubts.order[0])
        problems_add(problems, SEVERITY_NOTE, "", NOWHERE, "%s", syntax->doubts.order);
    if (syntax->doubts.zone[0])
        problems_add(problems, SEVERITY_NOTE, "", NOWHERE, "%s", syntax->doubts.zone);
    if (syntax_counts_from_start(syntax) && !syntax->stamps.style.format)
        problems_add(
            problems, SEVERITY_NOTE, "", NOWHERE,
            "a rising number on the lines is taken for the time since the start, and all "
            "ranks for having started at once; to name another stamp, give -o stamp=FORMAT");
}

static void report_ranks(struct problems *problems, const struct ranges *ranks, const char *what)
{
    struct buf text = {0};
    ranges_format(ranks, &text);
    if (ranks->count)
        problems_add(problems, SEVERITY_NOTE, "", NOWHERE, "%s: %s", what, buf_cstr(&text));
    problems->failed |= text.failed;
    buf_release(&text);
}

int log_find_problems(struct log *log, struct env *env, struct error *err)
{
    struct ranges assigned = {0};
    int result = 0;
    for (size_t i = 0; i < log->workers.count && result == 0; i++) {
        const struct log_worker *worker = &log->workers.items[i];
        report_file(&log->problems, worker);
        if (worker->basis == RANK_ASSIGNED)
            log->problems.failed |= !ranges_add(&assigned, worker->id.rank, worker->id.rank);
        struct log_failure failure = {0};
        result = report_line_ends(&log->problems, worker, env, err);
        if (result == 0 && worker->failure)
            result = torchrun_failure(&failure, &env->files, &worker->failure->file, &log->problems,
                                      err);
        buf_release(&failure.text);
    }
    report_ranks(&log->problems, &log->missing, "ranks without a file");
    report_ranks(&log->problems, &assigned,
                 "ranks that no log names, and that are assigned in the order of the files' names");
    ranges_release(&assigned);
    return result < 0 ? result : problems_check(&log->problems, err);
}
