#include "formats/cilk/recording.h"

#include "formats/cilk/find.h"

#include <stdlib.h>

/* Every file with the recording's prefix, leftovers too. */
struct loader {
    const struct run *run;
    struct cilk_log *logs; /* as the run's inputs, which are in numeric order */
    struct cilk_recording *recording;
    struct cilk_spill *spill;
    uint32_t named; /* one more than the highest file's number */
    struct buf path;
};

static uint32_t number_of(const struct loader *loader, size_t index)
{
    return loader->run->inputs[index].role;
}

static int read_log(void *arg, size_t index, struct error *err)
{
    struct loader *loader = arg;
    struct cilk_log log = {.input = &loader->run->inputs[index].file};
    const int result =
        cilk_log_read(&log, number_of(loader, index), loader->named, loader->spill, err);
    loader->logs[index] = log;
    return result;
}

static const char *path_of(struct loader *loader, uint32_t worker)
{
    loader->path.size = 0;
    cilk_path(loader->run, worker, &loader->path);
    return buf_cstr(&loader->path);
}

/*
 * The runtime's own threads have no work until they steal, and a user's thread has work from the
 * start. So the first log that opens with no Steal is the main thread's, and that is worker P-1.
 */
static uint32_t workers_by_records(const struct loader *loader)
{
    for (size_t i = 0; i < loader->run->input_count; i++) {
        const struct cilk_log *log = &loader->logs[i];
        if (log->record_count && log->first_type != CILK_STEAL)
            return number_of(loader, i) < CILK_MOST_WORKERS ? number_of(loader, i) + 1 : 0;
    }
    return 0;
}

/* True if a log that would be a user's thread, with so many workers, opens with a Steal. */
static bool has_too_many_thieves(const struct loader *loader, uint32_t workers)
{
    for (size_t i = 0; i < loader->run->input_count; i++) {
        const struct cilk_log *log = &loader->logs[i];
        const uint32_t number = number_of(loader, i);
        if (number + 1 >= workers && number < cilk_usual_files(workers) && log->record_count)
            return log->first_type == CILK_STEAL;
    }
    return false;
}

static uint32_t files_by_names(const struct loader *loader)
{
    uint32_t count = 1;
    for (size_t i = 0; i < loader->run->input_count; i++)
        if (number_of(loader, i) < CILK_MOST_FILES)
            count = number_of(loader, i) + 1;
    return count;
}

static void check_header(struct loader *loader, const struct cilk_log *first)
{
    struct problems *fatal = &loader->recording->problems[CILK_FATAL];
    if (first->header.values[1] != CILK_VERSION)
        problems_add(fatal, SEVERITY_ERROR, first->input->path, AT_LINE(first->header_line),
                     "has format version %lld, but only %d is known",
                     (long long)first->header.values[1], CILK_VERSION);
    if (!cilk_header_workers(&first->header))
        problems_add(fatal, SEVERITY_ERROR, first->input->path, AT_LINE(first->header_line),
                     "expected 1 to %d workers, which is the limit", CILK_MOST_WORKERS);
}

static void count_workers(struct loader *loader)
{
    struct cilk_recording *recording = loader->recording;
    const struct cilk_log *first = number_of(loader, 0) == 0 ? &loader->logs[0] : NULL;
    const uint32_t deduced = workers_by_records(loader);
    const bool confirmed = deduced && cilk_usual_files(deduced) == loader->named;
    recording->has_header = first && first->header_line;
    if (!recording->has_header) {
        recording->workers = deduced;
        recording->has_header = confirmed;
        recording->header = (struct cilk_line){CILK_HEADER, .values = {deduced, CILK_VERSION}};
        /* Worker 0 writes the header first, so a file without any record has lost more. */
        const bool emptied = first && first->record_count == 0;
        problems_add(&recording->problems[emptied ? CILK_RISKY : CILK_HARMLESS], SEVERITY_ERROR,
                     path_of(loader, 0), first ? AT_LINE(1) : NOWHERE,
                     "the Workers header is lost, so the prefix and the number of workers are "
                     "deduced%s",
                     emptied ? "; if records went with it, replay may hang" : "");
        return;
    }
    check_header(loader, first);
    recording->header = first->header;
    const uint32_t stated = cilk_header_workers(&first->header);
    /* Leftovers of a wider run also deduce and confirm its count, but refute nothing. */
    const bool refuted = confirmed && (deduced < stated || has_too_many_thieves(loader, stated));
    recording->workers = refuted || !stated ? deduced : stated;
    if (stated && stated != recording->workers)
        problems_add(&recording->problems[CILK_FATAL], SEVERITY_ERROR, first->input->path,
                     AT_LINE(first->header_line),
                     "says %u workers, but the records and the %u files are those of %u; the "
                     "runtime refuses any other number than the header's",
                     stated, cilk_usual_files(deduced), deduced);
}

/* The usual number of files, unless a victim shows that CILK_MAX_USER_WORKERS raised it. */
static uint32_t count_files(const struct loader *loader)
{
    const uint32_t workers = loader->recording->workers, named = loader->named;
    const uint32_t usual = workers ? cilk_usual_files(workers) : named;
    for (size_t i = 0; i < loader->run->input_count && number_of(loader, i) < usual; i++)
        if (loader->logs[i].highest_victim >= usual)
            return named;
    return usual;
}

static void report_missing(struct loader *loader)
{
    struct cilk_recording *recording = loader->recording;
    for (uint32_t first = 0, end; first < recording->log_count; first = end + 1) {
        for (end = first; end < recording->log_count && !recording->logs[end].input;)
            end++;
        if (end == first)
            continue;
        struct buf others = {0};
        if (end - first > 1)
            buf_printf(&others, ", as are all up to worker %u", end - 1);
        problems_add(&recording->problems[CILK_RISKY], SEVERITY_ERROR, path_of(loader, first),
                     NOWHERE,
                     "is missing or belongs to another prefix%s; replay/ has an empty file "
                     "instead, and if the lost one had records, replay may hang",
                     buf_cstr(&others));
        recording->problems[CILK_RISKY].failed |= others.failed;
        buf_release(&others);
    }
}

static void report_leftovers(struct loader *loader, size_t first)
{
    const size_t count = loader->run->input_count;
    size_t filled = 0;
    for (size_t i = first; i < count; i++)
        filled += loader->logs[i].input->size != 0;
    if (first < count)
        problems_add(&loader->recording->problems[CILK_HARMLESS], SEVERITY_NOTE,
                     loader->logs[first].input->path, NOWHERE,
                     "is the first of %zu files beyond this recording's %u (%zu with records): "
                     "leftovers of a wider run, or of one that lost its header; they are ignored",
                     count - first, loader->recording->log_count, filled);
}

/* Moves the logs that belong to the recording into it. */
static int move_logs(struct loader *loader, struct error *err)
{
    struct cilk_recording *recording = loader->recording;
    const uint32_t count = count_files(loader);
    recording->logs = array_new(count, sizeof *recording->logs);
    if (!recording->logs)
        return FAIL_MEMORY(err);
    recording->log_count = count;
    size_t i = 0;
    for (; i < loader->run->input_count && number_of(loader, i) < count; i++) {
        struct cilk_log *log = &recording->logs[number_of(loader, i)];
        *log = loader->logs[i];
        loader->logs[i] = (struct cilk_log){0};
        for (size_t effect = 0; effect < CILK_EFFECTS; effect++) {
            problems_join(&recording->problems[effect], &log->problems[effect]);
            problems_release(&log->problems[effect]);
        }
    }
    for (uint32_t worker = 0; worker < count; worker++) {
        recording->logs[worker].records_before = recording->record_count;
        recording->record_count += recording->logs[worker].record_count;
    }
    report_missing(loader);
    report_leftovers(loader, i);
    return buf_check(&loader->path, err);
}

int cilk_load_logs(struct cilk_recording *recording, struct cilk_spill *spill, struct error *err)
{
    const struct run *run = recording->run;
    struct loader loader = {.run = run,
                            .logs = array_new(run->input_count, sizeof(struct cilk_log)),
                            .recording = recording,
                            .spill = spill};
    loader.named = files_by_names(&loader);
    if (!loader.logs)
        return FAIL_MEMORY(err);
    int result = pool_for(spill->env->cpus, run->input_count, read_log, &loader, err);
    if (result == 0) {
        count_workers(&loader);
        result = move_logs(&loader, err);
    }
    for (size_t i = 0; i < run->input_count; i++)
        cilk_log_release(&loader.logs[i]);
    free(loader.logs);
    buf_release(&loader.path);
    return result;
}
