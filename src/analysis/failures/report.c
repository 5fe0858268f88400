#include "analysis/failures/report.h"

#include "base/hash.h"
#include "formats/format.h"

#include <stdlib.h>

enum {
    BATCH = 64 /* logs that are read side by side, and then added in their order */
};

struct building {
    struct log_report *report;
    struct env *env;
    size_t first; /* the worker that the batch begins with */
    struct log_reading readings[BATCH];
    struct map errors; /* a signature and a place, to an index + 1 */
    bool failed;
};

static void keep(struct building *building, const char **text)
{
    if (!*text)
        return;
    *text = arena_copy(&building->report->arena, str_of(*text));
    building->failed |= !*text;
}

static const struct incident *keep_incident(struct building *building,
                                            const struct incident *incident)
{
    struct incident *kept = arena_alloc(&building->report->arena, sizeof *kept);
    building->failed |= !kept;
    if (kept) {
        *kept = *incident;
        keep(building, &kept->text);
    }
    return kept;
}

static void add_sighting(struct building *building, uint32_t rank, struct sighting sighting)
{
    struct log_report *report = building->report;
    const uint64_t key = hash_u64(sighting.incident.signature, sighting.place);
    if (sighting.place != PLACE_DECISIVE && report->errors.count >= MOST_REPORTED_ERRORS &&
        !map_find(&building->errors, key))
        return;
    uint64_t *at = map_put(&building->errors, key);
    if (at && !*at && ARRAY_PUSH(&report->errors, (struct shared_error){.place = sighting.place}))
        *at = report->errors.count;
    struct shared_error *error = at && *at ? &report->errors.items[*at - 1] : NULL;
    building->failed |= !error || !ranges_add(&error->ranks, rank, rank);
    const int64_t time = sighting.incident.time;
    if (error && (!error->incident.kind || (time != NO_TIME && time < error->incident.time))) {
        error->incident = sighting.incident;
        keep(building, &error->incident.text);
    }
}

static void add_reading(struct building *building, const struct log_reading *reading)
{
    struct log_report *report = building->report;
    struct log_ending ending = reading->ending;
    keep(building, &ending.error.text);
    keep(building, &ending.outlived.text);
    keep(building, &ending.watchdog.operation);
    keep(building, &ending.accused);
    keep(building, &ending.last_words);
    building->failed |= !ARRAY_PUSH(&report->endings, ending);
    for (size_t i = 0; i < reading->sightings.count; i++)
        add_sighting(building, ending.worker->id.rank, reading->sightings.items[i]);
    for (size_t i = 0; i < reading->statements.count; i++) {
        struct statement statement = reading->statements.items[i];
        keep(building, &statement.text);
        statement.error = statement.error ? keep_incident(building, statement.error) : NULL;
        building->failed |= !ARRAY_PUSH(&report->statements, statement);
    }
}

static int read_log(void *arg, size_t index, struct error *err)
{
    struct building *building = arg;
    const struct log *log = building->report->log;
    return log_read_ending(&building->readings[index], building->env, log,
                           &log->workers.items[building->first + index], err);
}

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct scope *scope = arg;
    struct log_report *report = value;
    report->log = scope->run->format->log(scope, err);
    if (!report->log)
        return error_code(err);
    struct building building = {report, scope->env};
    int result = 0;
    for (const size_t all = report->log->workers.count; result == 0 && building.first < all;
         building.first += BATCH) {
        const size_t count = MIN(all - building.first, BATCH);
        result = pool_for(scope->env->cpus, count, read_log, &building, err);
        for (size_t i = 0; i < count; i++) {
            if (result == 0)
                add_reading(&building, &building.readings[i]);
            log_reading_release(&building.readings[i]);
        }
    }
    map_release(&building.errors);
    *cost = report->arena.cost + report->endings.capacity * sizeof(struct log_ending) +
            report->errors.capacity * sizeof(struct shared_error) +
            report->statements.capacity * sizeof(struct statement);
    for (size_t i = 0; i < report->errors.count; i++)
        *cost += report->errors.items[i].ranks.capacity * sizeof(struct range);
    return result == 0 && building.failed ? FAIL_MEMORY(err) : result;
}

static void release(void *value)
{
    struct log_report *report = value;
    for (size_t i = 0; i < report->errors.count; i++)
        ranges_release(&report->errors.items[i].ranks);
    free(report->errors.items);
    free(report->endings.items);
    free(report->statements.items);
    arena_release(&report->arena);
    memo_put(report->log);
}

const struct log_report *log_report_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct log_report), build, release};
    return run_memo(scope, &type, err);
}
