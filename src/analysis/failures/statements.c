#include "analysis/failures/statements.h"

#include <signal.h>

enum {
    MOST_STATEMENTS = 1 << 20,
    SHELL_SIGNAL = 128 /* a shell exits with this + the signal that ended its child */
};

static const char *keep(struct statement_reader *reader, struct str text)
{
    const char *kept = reader->draft.text.failed ? NULL : arena_copy(reader->arena, text);
    reader->failed |= !kept;
    return kept ? kept : "";
}

static int64_t time_of(struct statement_reader *reader, const struct phrase *phrase,
                       const struct log_record *record)
{
    if (phrase->time.size)
        return reader->log->ops->time(reader->worker->syntax, phrase->time, NO_TIME,
                                      &(struct stamp_cache){0});
    const bool agents = phrase->traits & PHRASE_AGENT;
    reader->agent_stamped |= agents && record->stamped;
    return record->stamped || (agents && reader->agent_stamped) ? record->time : NO_TIME;
}

static struct statement statement_of(struct statement_reader *reader, const struct phrase *phrase,
                                     const struct log_record *record)
{
    reader->draft.text.size = 0;
    quote_message(&reader->draft.text, record->message);
    return (struct statement){phrase->kind,
                              phrase->traits,
                              .status = phrase->status,
                              .pid = phrase->pid,
                              .time = time_of(reader, phrase, record),
                              .text = keep(reader, buf_str(&reader->draft.text))};
}

/* An agent announces each signal, unless its log level hides that. Others announce the end. */
static bool was_sent(const struct statement_reader *reader, const struct statement *exit)
{
    const bool terminated = exit->status == -SIGTERM || exit->status == -SIGINT;
    if (!(exit->traits & PHRASE_AGENT))
        return (exit->traits & PHRASE_OUTER && terminated) ||
               (reader->stopping && (terminated || exit->status == -SIGKILL));
    if (!reader->signalled.count)
        return terminated;
    return map_find(&reader->signalled, (uint64_t)exit->pid) &&
           (terminated || exit->status == -SIGKILL || exit->status >= 0);
}

static void add(struct statement_reader *reader, struct statement statement)
{
    const int64_t passed_on = statement.status > SHELL_SIGNAL ? statement.status - SHELL_SIGNAL : 0;
    statement.status = signal_name(passed_on) ? -passed_on : statement.status;
    statement.sent = statement.kind == PHRASE_EXIT && was_sent(reader, &statement);
    reader->failed |= !ARRAY_PUSH(reader->out, statement);
}

static void add_for_ranks(struct statement_reader *reader, struct statement statement,
                          const struct phrase *phrase)
{
    const uint32_t own = reader->worker->id.rank;
    if (!phrase->ranks.size && phrase->local_rank == NO_VALUE) {
        /* A shell says so of its child, which is the rank whose log this is, if any. */
        statement.kind = own == LAUNCHER_RANK ? PHRASE_REPORT : PHRASE_EXIT;
        statement.first = statement.last = own;
        add(reader, statement);
    } else if (phrase->local_rank >= 0 && phrase->local_rank <= INT32_MAX) {
        statement.local = true;
        statement.first = statement.last = (uint32_t)phrase->local_rank;
        add(reader, statement);
    }
    for (struct str ranks = phrase->ranks;
         phrase_take_ranks(&ranks, &statement.first, &statement.last);)
        add(reader, statement);
}

static void add_status(struct statement_reader *reader, const struct phrase *phrase,
                       const struct log_record *record)
{
    struct statement exit = reader->subject;
    struct buf *text = &reader->draft.text;
    text->size = 0;
    quote_message(text, record->message);
    exit.text = keep(reader, buf_str(text));
    reader->subject.kind = PHRASE_NONE;
    exit.kind = PHRASE_EXIT;
    exit.traits |= phrase->traits;
    exit.status = phrase->status;
    exit.pid = phrase->pid;
    add(reader, exit);
    reader->in_entry = !reader->failed && exit.traits & PHRASE_AGENT;
}

static void take_phrase(struct statement_reader *reader, struct phrase *phrase,
                        const struct log_record *record)
{
    if (phrase->kind == PHRASE_SIGNALLED) {
        reader->failed |= !map_put(&reader->signalled, (uint64_t)phrase->pid);
    } else if (phrase->kind == PHRASE_STATUS) {
        if (reader->subject.kind)
            add_status(reader, phrase, record);
    } else if (phrase->kind == PHRASE_SUBJECT) {
        reader->in_entry = false;
        reader->subject = statement_of(reader, phrase, record);
        phrase_take_ranks(&phrase->ranks, &reader->subject.first, &reader->subject.last);
    } else if (phrase->kind == PHRASE_EXIT ||
               (phrase->kind == PHRASE_ABORT && phrase->ranks.size &&
                (reader->worker->id.rank == LAUNCHER_RANK ||
                 (phrase->traits & PHRASE_OF_JOB && reader->worker->own_rank != NO_RANK)))) {
        add_for_ranks(reader, statement_of(reader, phrase, record), phrase);
    } else if (phrase_is_of_launcher(phrase->kind)) {
        reader->stopping |= phrase->kind == PHRASE_STOPPING || phrase->kind >= PHRASE_TIME_LIMIT;
        add(reader, statement_of(reader, phrase, record));
    }
}

/* In torchrun's report, a rank's entry ends with its traceback, all indented. */
static void read_entry(struct statement_reader *reader, const struct log_record *record)
{
    reader->in_entry = !record->output.size || is_blank(record->output.data[0]);
    if (!reader->in_entry || record->level != LEVEL_ERROR)
        return;
    struct statement *entry = &reader->out->items[reader->out->count - 1];
    if (entry->error && incident_is_consequence(entry->error))
        return;
    struct incident *error = arena_alloc(reader->arena, sizeof *error);
    reader->failed |= !error;
    if (!error)
        return;
    *error = incident_of_line(&reader->draft, record->output);
    error->text = keep(reader, str_of(error->text));
    entry->error = error;
}

void statements_read(struct statement_reader *reader, const struct log_record *record)
{
    if (reader->out->count >= MOST_STATEMENTS)
        return;
    if (reader->in_entry)
        read_entry(reader, record);
    struct str text = record->output;
    for (struct phrase phrase; phrase_next(&text, &phrase);)
        take_phrase(reader, &phrase, record);
}

void statement_reader_release(struct statement_reader *reader)
{
    map_release(&reader->signalled);
    buf_release(&reader->draft.text);
}
