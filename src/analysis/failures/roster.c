#include "analysis/failures/roster.h"

#include "analysis/failures/outcomes.h"

#include <stdlib.h>

enum {
    LOWEST_PID = 1000,          /* files whose numbers start so high are not numbered by rank */
    MOST_STATED_RANKS = 1 << 20 /* that a launcher alone may add, however large its numbers are */
};

struct roster_rank *roster_find(const struct roster *roster, uint32_t rank)
{
    size_t at;
    BISECT(at, roster->ranks.count, roster->ranks.items[at].rank < rank);
    return at < roster->ranks.count && roster->ranks.items[at].rank == rank
               ? &roster->ranks.items[at]
               : NULL;
}

struct gathering {
    struct roster *roster;
    const struct testimony *testimonies;
    size_t count;
    bool has_agents;   /* so an outer launcher's tasks are nodes, and no ranks */
    bool has_global;   /* an agent has listed ranks by their numbers in the whole job */
    size_t ranks_left; /* how many more ranks the statements may name, all told */
};

static bool is_in_time(const struct testimony *testimony, const struct statement *statement)
{
    return statement->time == NO_TIME ||
           (statement->time >= testimony->from && statement->time < testimony->to);
}

typedef bool statement_function(struct gathering *gathering, const struct statement *statement,
                                size_t source, void *arg);

/* False as soon as `each` is. */
static bool each_statement(struct gathering *gathering, statement_function *each, void *arg)
{
    gathering->ranks_left = MOST_STATED_RANKS;
    for (size_t i = 0; i < gathering->count; i++) {
        const struct testimony *testimony = &gathering->testimonies[i];
        const struct statements *statements = &testimony->report->statements;
        for (size_t j = 0; j < statements->count; j++)
            if (is_in_time(testimony, &statements->items[j]) &&
                !each(gathering, &statements->items[j], i, arg))
                return false;
    }
    return true;
}

static bool note_statement(struct gathering *gathering, const struct statement *statement,
                           size_t source, void *arg)
{
    (void)arg;
    const bool agents = statement->traits & PHRASE_AGENT;
    gathering->has_agents |= agents;
    gathering->has_global |= agents && statement->kind == PHRASE_EXIT && !statement->local;
    gathering->roster->stated[statement->kind] = statement;
    gathering->roster->stated_source[statement->kind] = source;
    return true;
}

static bool names_ranks(struct gathering *gathering, const struct statement *statement)
{
    const size_t size = (size_t)statement->last - statement->first + 1;
    if ((statement->kind != PHRASE_EXIT && statement->kind != PHRASE_ABORT) ||
        (gathering->has_agents && statement->traits & PHRASE_OUTER) ||
        (statement->local && gathering->has_global) || size > gathering->ranks_left)
        return false;
    gathering->ranks_left -= size;
    return true;
}

static bool add_stated_ranks(struct gathering *gathering, const struct statement *statement,
                             size_t source, void *ranks)
{
    (void)source;
    return !names_ranks(gathering, statement) ||
           ranges_add(ranks, statement->first, statement->last);
}

static bool list_ranks(struct gathering *gathering)
{
    struct roster *roster = gathering->roster;
    struct ranges all = {0}, gaps = {0};
    bool ok = true;
    for (size_t i = 0; i < gathering->count; i++) {
        const struct log *log = gathering->testimonies[i].report->log;
        ok = ok && ranges_join(&gaps, &log->missing);
        for (size_t j = 0; ok && j < log->workers.count; j++) {
            const uint32_t rank = log->workers.items[j].id.rank;
            ok = rank == LAUNCHER_RANK || ranges_add(&all, rank, rank);
        }
    }
    const bool from_zero = !all.count || all.items[0].first < LOWEST_PID || gaps.count;
    const uint32_t end = gaps.count ? gaps.items[gaps.count - 1].last + 1 : 0;
    ok = ok && each_statement(gathering, add_stated_ranks, &all) &&
         (!from_zero || ranges_gaps(&all, end, &roster->unlisted));
    for (size_t i = 0; i < all.count; i++)
        for (uint64_t rank = all.items[i].first; ok && rank <= all.items[i].last; rank++)
            ok = ARRAY_PUSH(&roster->ranks, (struct roster_rank){(uint32_t)rank});
    ranges_release(&all);
    ranges_release(&gaps);
    return ok;
}

/* An abort says more than the exit that follows, and a rank's own end more than a signal. */
static bool add_exit(struct gathering *gathering, const struct statement *statement, size_t source,
                     void *arg)
{
    (void)arg;
    if (!names_ranks(gathering, statement))
        return true;
    for (uint64_t number = statement->first; number <= statement->last; number++) {
        struct roster_rank *rank = roster_find(gathering->roster, (uint32_t)number);
        if (rank->exit && (rank->exit->kind == PHRASE_ABORT || statement->sent))
            continue;
        rank->exit = statement;
        rank->source = rank->error.kind ? rank->source : source;
    }
    return true;
}

static int weight_of(const struct incident *error)
{
    if (!error->kind || error->kind == PHRASE_REPORT)
        return 0;
    if (incident_is_consequence(error))
        return 5;
    if (error->kind == PHRASE_ABORT)
        return 1;
    return error->fatal ? 4 : incident_is_own(error) ? 2 : 3;
}

static void add_error(struct roster_rank *rank, const struct log_ending *ending, size_t source)
{
    const bool aborts = (rank->error.kind == PHRASE_ABORT && rank->error.fatal) ||
                        (ending->error.kind == PHRASE_ABORT && ending->error.fatal);
    if (weight_of(&ending->error) > weight_of(&rank->error)) {
        rank->error = ending->error;
        rank->erred = ending;
        rank->source = source;
    } else if (!rank->erred && ending->outlived.kind) {
        rank->erred = ending;
    }
    rank->error.fatal |= aborts;
}

/* Without times, a log that the rank seldom writes to has what was worth saying. */
static void add_words(struct roster_rank *rank, const struct log_ending *ending)
{
    const struct log_ending *other = rank->spoke;
    if (ending->last_words &&
        (!other || ending->last_time > other->last_time ||
         (ending->last_time == other->last_time && ending->line_count < other->line_count)))
        rank->spoke = ending;
    rank->finished |= ending->finished;
    rank->logged |= !ending->worker->stream->error;
}

static size_t most_talkative(const struct gathering *gathering)
{
    size_t best = 0;
    uint64_t most = 0;
    for (size_t i = 0; i < gathering->count; i++) {
        const struct log_report *report = gathering->testimonies[i].report;
        uint64_t lines = 0;
        for (size_t j = 0; j < report->endings.count; j++)
            if (report->endings.items[j].worker->id.rank != LAUNCHER_RANK)
                lines += report->endings.items[j].line_count;
        best = lines > most ? i : best;
        most = MAX(most, lines);
    }
    return best;
}

/* Then they are the same logs, of different nodes. */
static bool are_namesakes(const struct testimony *a, const struct testimony *b)
{
    return a == b || (a->name && b->name && strcmp(a->name, b->name) == 0);
}

/* There the ranks' lines are mixed, so usual lines behind an error may be other ranks'. */
static void add_unlabelled(struct roster *roster, const struct log_ending *ending, size_t source)
{
    const struct incident *error =
        ending->error.fatal && weight_of(&ending->error) ? &ending->error : &ending->outlived;
    if (error->kind && (!roster->unlabelled.kind || incident_is_own(error))) {
        roster->unlabelled = *error;
        roster->unlabelled_source = source;
    }
}

static void add_logs(struct gathering *gathering)
{
    const size_t main = most_talkative(gathering);
    for (size_t i = 0; i < gathering->count; i++) {
        const struct testimony *testimony = &gathering->testimonies[i];
        const bool is_main = are_namesakes(testimony, &gathering->testimonies[main]);
        for (size_t j = 0; j < testimony->report->endings.count; j++) {
            const struct log_ending *ending = &testimony->report->endings.items[j];
            struct roster_rank *rank = roster_find(gathering->roster, ending->worker->id.rank);
            if (!rank) {
                if (testimony->to == INT64_MAX)
                    add_unlabelled(gathering->roster, ending, i);
                continue;
            }
            if (is_main && (!rank->main || ending->last_time >= rank->main->last_time)) {
                rank->main = ending;
                rank->source = rank->error.kind ? rank->source : i;
            }
            add_error(rank, ending, i);
            add_words(rank, ending);
        }
    }
}

static bool note_survived(const struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->count; i++) {
        const struct log_report *report = gathering->testimonies[i].report;
        for (size_t j = 0; j < report->errors.count; j++)
            if (report->errors.items[j].place == PLACE_EARLIER &&
                !map_put(&gathering->roster->survived, report->errors.items[j].incident.signature))
                return false;
    }
    return true;
}

int roster_build(struct roster *roster, const struct testimony *testimonies, size_t count,
                 struct error *err)
{
    struct gathering gathering = {roster, testimonies, count};
    each_statement(&gathering, note_statement, NULL);
    if (!list_ranks(&gathering) || !note_survived(&gathering))
        return FAIL_MEMORY(err);
    add_logs(&gathering);
    each_statement(&gathering, add_exit, NULL);
    return decide_outcomes(roster) ? 0 : FAIL_MEMORY(err);
}

void roster_release(struct roster *roster)
{
    free(roster->ranks.items);
    ranges_release(&roster->unlisted);
    map_release(&roster->survived);
}
