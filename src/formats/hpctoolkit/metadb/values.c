/*
 * One thread's values in profile.db. They are sums already: what is stored as exclusive at a frame
 * covers its loops and lines. So frames and lines are each charged their own value, and the rest is
 * skipped. That includes ids that hpcprof has left out of the tree, about half of all.
 */
#include "formats/hpctoolkit/metadb/metadb.h"

#include <math.h>
#include <stdlib.h>

/* By how much the frames' values may miss the total, which hpcprof added up in another order. */
#define ROUNDING 1e-6

struct metric_sums {
    double stated, charged, magnitude;
    bool is_stated;
};

struct reading {
    const struct hpc_database *database;
    const struct metadb_thread *thread;
    struct db_file file;
    struct buf values, index;
    struct metric_sums *sums; /* by metric */
    struct hpc_charges *out;
};

static bool charge(struct reading *reading, struct hpc_charge charge)
{
    if (!charge.only_line) {
        reading->sums[charge.metric].charged += charge.amount;
        reading->sums[charge.metric].magnitude += fabs(charge.amount);
    }
    return ARRAY_PUSH(reading->out, charge);
}

static bool add_value(struct reading *reading, uint64_t context, uint64_t column, double amount)
{
    const uint32_t frame = (uint32_t)context, metric = (uint32_t)column;
    if (!(column & COLUMN_IS_CHARGED))
        return true;
    if (!(column & COLUMN_IS_INCLUSIVE))
        return charge(reading, (struct hpc_charge){frame, metric, amount, context & CONTEXT_IS_LINE,
                                                   !(context & CONTEXT_IS_CALL)});
    /* What a call includes is not its caller's own. */
    const uint32_t caller = reading->database->frames.items[frame - 1].caller;
    return !(context & CONTEXT_IS_CALL) ||
           (charge(reading, (struct hpc_charge){frame, metric, amount}) &&
            (!caller || charge(reading, (struct hpc_charge){caller, metric, -amount})));
}

static bool read_context(struct reading *reading, uint64_t id, uint64_t first, uint64_t end)
{
    const struct hpc_database *database = reading->database;
    const uint64_t *context = map_find(&database->trace_ids, id);
    if (id && !(context && *context & (CONTEXT_IS_CALL | CONTEXT_IS_LINE)))
        return true;
    const struct str values = buf_str(&reading->values);
    const uint64_t of_summary = reading->thread->is_summary ? COLUMN_OF_SUMMARY : 0;
    for (uint64_t at = first * DB_VALUE_SIZE; at < end * DB_VALUE_SIZE; at += DB_VALUE_SIZE) {
        const uint64_t *column =
            map_find(&database->columns, db_number(values, at, 2) | of_summary);
        const double amount = real_of_bits(db_number(values, at + 2, 8));
        if (!column)
            continue;
        if (!isfinite(amount)) {
            db_report(&reading->file, reading->thread->values + at, "a value");
        } else if (context) {
            if (!add_value(reading, *context, *column, amount))
                return false;
        } else if (*column & COLUMN_IS_INCLUSIVE) {
            reading->sums[(uint32_t)*column].stated = amount;
            reading->sums[(uint32_t)*column].is_stated = true;
        }
    }
    return true;
}

/* A context's values end where the next one's begin. */
static bool read_contexts(struct reading *reading)
{
    const struct metadb_thread *thread = reading->thread;
    const struct str index = buf_str(&reading->index);
    uint64_t done = 0;
    for (uint64_t at = 0; at < index.size; at += DB_INDEX_ENTRY_SIZE) {
        const uint64_t next = at + DB_INDEX_ENTRY_SIZE, first = db_number(index, at + 4, 8);
        const uint64_t end =
            next < index.size ? db_number(index, next + 4, 8) : thread->value_count;
        if (first < done || first > end || end > thread->value_count) {
            db_report(&reading->file, thread->index + at, "the index of a thread's values");
            continue;
        }
        if (!read_context(reading, db_number(index, at, 4), first, end))
            return false;
        done = end;
    }
    return true;
}

/* The files have no checksums, but they do have each thread's totals. */
static void check_totals(const struct reading *reading)
{
    const struct strtab *metrics = &reading->database->metrics;
    for (uint32_t i = 0; i < strtab_count(metrics); i++) {
        const struct metric_sums *sums = &reading->sums[i];
        if (sums->is_stated &&
            !(fabs(sums->charged - sums->stated) <= ROUNDING * sums->magnitude)) {
            problems_add(reading->file.problems, SEVERITY_ERROR, reading->file.input->path,
                         AT_BYTE(reading->thread->values),
                         "a thread's functions add up to %g of %s, but its total is %g",
                         sums->charged, strtab_get(metrics, i).data, sums->stated);
            return;
        }
    }
}

int metadb_read_values(const struct hpc_database *database, struct files *files,
                       const struct hpc_worker *worker, struct hpc_charges *out,
                       struct problems *problems, struct error *err)
{
    const struct metadb_thread *thread = worker->stored;
    if (!thread->has_values || !database->frames.count)
        return 0;
    struct reading reading = {database, thread, {files, worker->values, problems}, .out = out};
    reading.sums = array_new(strtab_count(&database->metrics), sizeof *reading.sums);
    int result = reading.sums ? db_read(&reading.file, thread->values,
                                        thread->value_count * DB_VALUE_SIZE, &reading.values, err)
                              : FAIL_MEMORY(err);
    if (result > 0)
        result = db_read(&reading.file, thread->index, thread->context_count * DB_INDEX_ENTRY_SIZE,
                         &reading.index, err);
    if (result > 0 && !read_contexts(&reading))
        result = FAIL_MEMORY(err);
    if (result > 0 && !problems->count && !problems_count(&database->problems, SEVERITY_ERROR))
        check_totals(&reading);
    free(reading.sums);
    buf_release(&reading.values);
    buf_release(&reading.index);
    return result;
}
