#include "analysis/failures/ending.h"

#include "analysis/logs/signature.h"
#include "base/clock.h"
#include "base/hash.h"
#include "model/phrases/finished.h"

#include <stdlib.h>

enum {
    MOST_PARTING_LINES = 50, /* that a process may write while it ends */
    FINISHING_LINES = 2,     /* the one that says so, and a summary */
    LONGEST_RECENT = 1000
};

struct scan_state {
    struct log_reading *out;
    const struct log *log;
    struct error_matcher matcher;
    struct incident_draft draft;
    struct statement_reader launcher;
    struct map seen;                      /* an error's signature and place */
    struct buf error_text, outlived_text; /* of the ending, while they may change */
    size_t first_later;                   /* the sightings from here on follow the decisive error */
    unsigned lines_after;
    struct buf recent[RECENT_LINES]; /* a ring */
    struct buf closing;              /* the last line, if that may not be the error's */
    bool failed;
};

static const char *keep(struct scan_state *scan, struct str text)
{
    const char *kept = arena_copy(&scan->out->arena, text);
    scan->failed |= !kept;
    return kept ? kept : "";
}

static void add_sighting(struct scan_state *scan, struct incident incident, enum error_place place)
{
    const uint64_t key = hash_u64(incident.signature, place);
    if (place != PLACE_DECISIVE &&
        (map_find(&scan->seen, key) || scan->out->sightings.count >= MOST_DISTINCT_ERRORS))
        return;
    incident.text = keep(scan, str_of(incident.text));
    scan->failed |= !map_put(&scan->seen, key) ||
                    !ARRAY_PUSH(&scan->out->sightings, (struct sighting){incident, place});
}

/* The decisive error so far turns out not to be that, and neither are those behind it the end. */
static void pass_error(struct scan_state *scan)
{
    struct log_reading *out = scan->out;
    size_t kept = scan->first_later;
    for (size_t i = kept; i < out->sightings.count; i++) {
        struct sighting sighting = out->sightings.items[i];
        map_remove(&scan->seen, hash_u64(sighting.incident.signature, PLACE_LATER));
        sighting.place = PLACE_EARLIER;
        const uint64_t key = hash_u64(sighting.incident.signature, PLACE_EARLIER);
        if (!map_find(&scan->seen, key))
            out->sightings.items[kept++] = sighting;
        scan->failed |= !map_put(&scan->seen, key);
    }
    out->sightings.count = kept;
    if (out->ending.error.kind)
        add_sighting(scan, out->ending.error, PLACE_EARLIER);
    scan->first_later = out->sightings.count;
    out->ending.error = (struct incident){0};
}

/* Whether `next` tells better than `error` why the log ends, with no work between the two. */
static bool supersedes(const struct incident *next, const struct incident *error)
{
    if (!error->kind || error->kind == PHRASE_REPORT)
        return true;
    if (next->kind == PHRASE_REPORT || next->kind == PHRASE_ABORT)
        return false;
    if (error->fatal && error->traceback)
        return next->fatal && next->traceback; /* a process dies once, so this is a restart */
    if (error->kind == PHRASE_ABORT)
        return next->kind > PHRASE_FAULT || next->fatal;
    if (error->kind == PHRASE_NOTIFIED)
        return incident_is_consequence(next) || next->kind == PHRASE_FAULT;
    if (error->fatal || !incident_is_own(error))
        return false;
    const bool together =
        error->stamped && next->stamped && (uint64_t)next->time - (uint64_t)error->time <= SECOND;
    return next->fatal || !incident_is_own(next) || !together;
}

static void add_incident(struct scan_state *scan, struct incident incident)
{
    struct incident *error = &scan->out->ending.error;
    scan->lines_after = 0;
    if (!log_worker_timed(scan->out->ending.worker))
        incident.time = incident.stamped ? incident.time : NO_TIME;
    if (!supersedes(&incident, error)) {
        error->fatal |= incident.fatal && incident.kind != PHRASE_REPORT;
        if (incident.signature != error->signature)
            add_sighting(scan, incident, PLACE_LATER);
        return;
    }
    incident.fatal |= error->kind == PHRASE_ABORT && error->fatal;
    const struct incident passed = *error;
    const bool same = passed.kind && passed.signature == incident.signature;
    const bool leads_up = passed.kind == PHRASE_ABORT || passed.kind == PHRASE_NOTIFIED;
    if (same || leads_up)
        error->kind = PHRASE_NONE;
    if (!same)
        pass_error(scan);
    if (leads_up && !same)
        add_sighting(scan, passed, PLACE_LATER);
    struct buf *text = &scan->error_text;
    text->size = 0;
    buf_text(text, incident.text);
    *error = incident;
    error->text = buf_cstr(text);
}

static void end_incident(struct scan_state *scan)
{
    if (scan->draft.incident.kind)
        add_incident(scan, incident_finish(&scan->draft));
}

static bool is_anothers_abort(const struct log_worker *worker, struct phrase phrase)
{
    uint32_t first, last;
    return phrase.traits & PHRASE_OF_JOB && worker->own_rank != NO_RANK &&
           phrase_take_ranks(&phrase.ranks, &first, &last) && first != worker->own_rank;
}

/* Only the first timeout counts: the CPU runs ahead, so later collectives time out behind it. */
static void add_values(struct scan_state *scan, const struct phrase *phrase)
{
    struct log_ending *ending = &scan->out->ending;
    struct watchdog *watchdog = &ending->watchdog;
    if ((phrase->kind == PHRASE_TIMEOUT || phrase->kind == PHRASE_PEERS) && phrase->ranks.size &&
        !ending->accused)
        ending->accused = keep(scan, phrase->ranks);
    if (is_anothers_abort(ending->worker, *phrase))
        scan->draft.incident.kind = PHRASE_STOPPED;
    if (phrase->operation.size && !watchdog->operation) {
        *watchdog = (struct watchdog){
            0,       keep(scan, phrase->operation), phrase->sequence, phrase->elements, NO_VALUE,
            NO_VALUE};
    } else if (phrase->group.size && watchdog->enqueued == NO_VALUE) {
        watchdog->group = hash_bytes(0, phrase->group.data, phrase->group.size);
    } else if (phrase->enqueued != NO_VALUE && watchdog->enqueued == NO_VALUE) {
        watchdog->enqueued = phrase->enqueued;
        watchdog->completed = phrase->completed;
    }
}

static void forget_values(struct log_ending *ending)
{
    ending->watchdog = (struct watchdog){0, NULL, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
    ending->accused = NULL;
}

static void add_error_line(struct scan_state *scan, const struct log_record *record,
                           enum error_part part)
{
    if (part == ERROR_BEGINS || incident_is_parted(&scan->draft, &scan->matcher, record))
        end_incident(scan);
    incident_add_line(&scan->draft, &scan->matcher, record);
    struct str text = record->output;
    for (struct phrase phrase; scan->matcher.line != LINE_SOURCE && phrase_next(&text, &phrase);)
        add_values(scan, &phrase);
}

/* The weightiest of the phrases that keep a line from being a sign of work; or PHRASE_NONE. */
static enum phrase_kind aside_in(struct str text)
{
    enum phrase_kind found = PHRASE_NONE;
    for (struct phrase phrase; phrase_next(&text, &phrase);)
        if (phrase.kind == PHRASE_CHATTER || phrase.kind == PHRASE_STOPPED ||
            phrase_is_of_launcher(phrase.kind))
            return PHRASE_CHATTER;
        else if (phrase.kind == PHRASE_WARNING)
            found = PHRASE_WARNING;
    return found;
}

static void add_ordinary_line(struct scan_state *scan, const struct log_record *record)
{
    struct log_ending *ending = &scan->out->ending;
    const enum phrase_kind aside = aside_in(record->output);
    if (aside == PHRASE_CHATTER || (aside && ending->error.kind))
        return;
    if (ending->error.kind && (scan->matcher.familiar || says_finished(words_of(record)) ||
                               ++scan->lines_after > MOST_PARTING_LINES)) {
        if (ending->error.fatal && ending->error.kind != PHRASE_REPORT) {
            ending->outlived = ending->error;
            scan->outlived_text.size = 0;
            buf_text(&scan->outlived_text, ending->error.text);
        }
        pass_error(scan);
        forget_values(ending);
    }
    if (record->stamped || record->launcher_stamped)
        ending->last_time = record->time;
    struct buf *slot = &scan->recent[ending->line_count++ % RECENT_LINES];
    slot->size = 0;
    buf_add(slot, record->text.data, MIN(record->text.size, LONGEST_RECENT));
}

static void add_record(struct scan_state *scan, const struct log_record *record)
{
    const enum error_part part = error_match(&scan->matcher, record);
    if (part != ERROR_NONE || scan->out->ending.worker->id.rank == LAUNCHER_RANK)
        statements_read(&scan->launcher, record);
    if (part == ERROR_NONE) {
        end_incident(scan);
        add_ordinary_line(scan, record);
    } else if (part != ERROR_BLANK) {
        add_error_line(scan, record, part);
    }
    if (part == ERROR_BLANK)
        return;
    scan->closing.size = 0;
    if (part == ERROR_NONE ? scan->lines_after > 0
                           : part == ERROR_CONTINUES && scan->matcher.line == LINE_TEXT)
        buf_add(&scan->closing, record->text.data, MIN(record->text.size, LONGEST_RECENT));
}

/* The launcher's file of the exception that ended the rank. It begins with that one's message. */
static int add_reported(struct scan_state *scan, struct env *env, struct error *err)
{
    struct incident *error = &scan->out->ending.error;
    struct log_failure failure = {0};
    const int result = scan->log->ops->read_failure(env, scan->out->ending.worker, &failure, err);
    struct str text = buf_str(&failure.text);
    if (result == 0 && text.size && !(error->fatal && error->traceback)) {
        str_take_word(&text); /* the file's name */
        add_incident(scan, incident_of_line(&scan->draft, str_take_until(&text, '\n')));
    }
    error->hooked |= failure.text.size > 0;
    if (failure.text.size && !error->stamped && failure.time != NO_TIME)
        error->time = failure.time;
    buf_release(&failure.text);
    return result;
}

/* Parses the record, which has only its text. */
static uint64_t signature_of(struct scan_state *scan, struct log_record *record)
{
    const struct log_worker *worker = scan->out->ending.worker;
    scan->log->ops->parse(worker->syntax, record, LOG_MESSAGE);
    return log_signature(scan->log, worker, record, ANY_MEASUREMENTS, &scan->draft.text);
}

static void sum_up_recent(struct scan_state *scan)
{
    struct log_ending *ending = &scan->out->ending;
    struct buf *scratch = &scan->draft.text;
    for (size_t i = 0; i < MIN(ending->line_count, RECENT_LINES); i++) {
        const struct buf *line = &scan->recent[(ending->line_count - 1 - i) % RECENT_LINES];
        struct log_record record = {.text = buf_str(line)};
        ending->recent[i] = signature_of(scan, &record);
        ending->finished |= i < FINISHING_LINES && says_finished(words_of(&record));
        scan->failed |= line->failed;
        if (i > 0)
            continue;
        scratch->size = 0;
        quote_message(scratch, words_of(&record));
        ending->last_words = keep(scan, buf_str(scratch));
    }
}

static void finish(struct scan_state *scan)
{
    struct log_ending *ending = &scan->out->ending;
    sum_up_recent(scan);
    if (scan->closing.size)
        ending->closing = signature_of(scan, &(struct log_record){.text = buf_str(&scan->closing)});
    scan->failed |= scan->closing.failed;
    if (ending->error.kind) {
        add_sighting(scan, ending->error, PLACE_DECISIVE);
        ending->error.text = keep(scan, str_of(ending->error.text));
    }
    if (ending->outlived.kind)
        ending->outlived.text = keep(scan, buf_str(&scan->outlived_text));
    scan->failed |= scan->draft.text.failed || scan->error_text.failed ||
                    scan->outlived_text.failed || scan->launcher.failed;
}

static void release_scan(struct scan_state *scan)
{
    buf_release(&scan->draft.text);
    buf_release(&scan->closing);
    buf_release(&scan->error_text);
    buf_release(&scan->outlived_text);
    statement_reader_release(&scan->launcher);
    map_release(&scan->seen);
    for (size_t i = 0; i < RECENT_LINES; i++)
        buf_release(&scan->recent[i]);
}

int log_read_ending(struct log_reading *reading, struct env *env, const struct log *log,
                    const struct log_worker *worker, struct error *err)
{
    reading->ending = (struct log_ending){worker, .last_time = NO_TIME};
    forget_values(&reading->ending);
    struct scan_state scan = {reading, log,
                              .launcher = {log, worker, &reading->statements, &reading->arena}};
    struct log_cursor cursor = {log};
    struct log_record record;
    log_cursor_seek(&cursor, env, worker, 0, worker->stream->span_count);
    int result;
    while ((result = log_cursor_next(&cursor, &record, err)) > 0) {
        log_cursor_parse(&cursor, &record, LOG_LEVEL);
        add_record(&scan, &record);
    }
    log_cursor_release(&cursor);
    end_incident(&scan);
    if (result == 0 && worker->failure)
        result = add_reported(&scan, env, err);
    finish(&scan);
    release_scan(&scan);
    return result == 0 && scan.failed ? FAIL_MEMORY(err) : result;
}

void log_reading_release(struct log_reading *reading)
{
    free(reading->sightings.items);
    free(reading->statements.items);
    arena_release(&reading->arena);
    *reading = (struct log_reading){0};
}
