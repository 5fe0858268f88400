/* last.log: who stopped first, and what each rank wrote last. */
#include "views/logs/views.h"

#include "analysis/logs/last_words.h"
#include "base/date.h"
#include "views/check/problems.h"
#include "views/logs/label.h"

#define HEADING "%-15s"

static void add_ranks(struct buf *out, const char *heading, const struct ranges *ranks)
{
    buf_printf(out, HEADING, heading);
    ranges_format(ranks, out);
    buf_text(out, ranks->count ? "\n" : "none\n");
}

static void add_stopped_first(struct buf *out, const struct last_words *words)
{
    buf_printf(out, HEADING, "stopped first:");
    if (!words->stopped_first.count) {
        buf_text(out, words->timed ? "none\n" : "unknown: no line has a time\n");
        return;
    }
    ranges_format(&words->stopped_first, out);
    buf_printf(out, " at %s, %.6g s before the next\n", time_text(words->stop_time).text,
               (double)words->pause / SECOND);
}

static void add_group(struct buf *out, const struct last_words_group *group)
{
    buf_printf(out, "\n%zu %s", group->rank_count, group->rank_count == 1 ? "rank" : "ranks");
    if (group->first_time != NO_TIME)
        buf_printf(out, ", at %s", time_text(group->first_time).text);
    if (group->last_time != NO_TIME && group->last_time != group->first_time)
        buf_printf(out, " to %s", time_text(group->last_time).text);
    buf_text(out, ":\n");
    for (struct str rest = buf_str(&group->lines); rest.size;)
        add_labelled_text(out, &group->ranks, str_take_until(&rest, '\n'));
}

int last_log_render(const struct scope *scope, const struct log *log, struct buf *out,
                    struct error *err)
{
    struct last_words words = {0};
    const int result = last_words_find(&words, scope, log, err);
    if (result == 0) {
        problems_banner(&log->problems, out);
        add_ranks(out, "missing:", &words.missing);
        if (words.unreadable.count)
            add_ranks(out, "unreadable:", &words.unreadable);
        add_ranks(out, "silent:", &words.silent);
        add_stopped_first(out, &words);
        for (size_t i = 0; i < words.groups.count; i++)
            add_group(out, &words.groups.items[i]);
    }
    last_words_release(&words);
    return result;
}
