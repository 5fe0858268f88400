#include "formats/logs/launch.h"

#include "base/hash.h"
#include "formats/logs/find/find.h"

enum {
    SHORTEST_JOB_ID = 4,
    RANDOM_SUFFIX = 9 /* the "_abcdefgh" by which the nodes' folders differ */
};

/* Of RUNID_RANDOM/attempt_K/LOCAL_RANK/FILE, whose first parts may be out of sight. */
static uint64_t attempt_of(const struct run *run)
{
    struct str path = str_of(run->inputs[0].name), job = STR("");
    struct str folder = str_take_until(&path, '/');
    if (!str_starts(folder, "attempt_")) {
        job = (struct str){folder.data, folder.size - MIN(folder.size, RANDOM_SUFFIX)};
        folder = str_take_until(&path, '/');
    }
    const uint64_t hash = hash_bytes(hash_text(0, run->directory), job.data, job.size);
    return hash_bytes(hash, folder.data, str_starts(folder, "attempt_") ? folder.size : 0);
}

/* Consumes the rest of a date and its time, if they begin with `number`. */
static bool take_rest_of_date(struct str *name, uint64_t number)
{
    const bool year = number / 100 == 20 && name->size > 3 && strchr("-_.", name->data[0]) &&
                      is_digit(name->data[1]) && name->data[3] == name->data[0];
    if (!year && number / 1000000 != 20)
        return false;
    while (name->size && (is_digit(name->data[0]) || strchr("-_.:T", name->data[0])))
        *name = str_from(*name, 1);
    return true;
}

/* The first long number that is no date, with an array's index behind it; 0 without one. */
static uint64_t job_id_in(struct str name)
{
    while (name.size) {
        const char *start = name.data;
        uint64_t number;
        if (!str_take_u64(&name, &number)) {
            name = str_from(name, 1);
        } else if (name.data - start >= SHORTEST_JOB_ID && !take_rest_of_date(&name, number)) {
            uint64_t index = 0;
            if (str_take(&name, "_") && str_take_u64(&name, &index))
                index++;
            return hash_u64(number, index);
        }
    }
    return 0;
}

/* The same for job.out and job.err, for job.o7 and job.e7, and for stdout and stderr. */
static uint64_t stem_of(struct str name)
{
    uint64_t hash = 1;
    while (name.size)
        if (!str_take(&name, "output") && !str_take(&name, "error") && !str_take(&name, "out") &&
            !str_take(&name, "err") && !str_take(&name, "log") && !str_take(&name, "txt")) {
            if (!strchr("oe", name.data[0]))
                hash = hash_bytes(hash, name.data, 1);
            name = str_from(name, 1);
        }
    return hash;
}

void log_identify_launch(struct log *log, const struct run *run)
{
    if (!log->workers.count)
        return;
    const enum log_role kind = role_kind(run->inputs[0].role);
    if (kind == ROLE_LOCAL) {
        log->launch = attempt_of(run);
        return;
    }
    log->batch = job_id_in(str_of(run->folder));
    if (!log->batch && kind == ROLE_LABELLED && log->workers.items[0].id.rank != LAUNCHER_RANK)
        log->batch = stem_of(str_of(run->folder));
}
