#include "formats/hpctoolkit/trace/samples.h"

#include "base/number.h"
#include "formats/hpctoolkit/encoding/signature.h"
#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FLAG_DATA_CENTRIC = 1 << 0, /* a record also has a metric */
    FLAG_ANCESTORS = 1 << 1,    /* changes nothing in a record's layout */
    FLAG_INTERVALS = 1 << 2,
    KNOWN_FLAGS = FLAG_DATA_CENTRIC | FLAG_ANCESTORS | FLAG_INTERVALS,
    RECORD_SIZE = 12,
    DATA_CENTRIC_RECORD_SIZE = 16,
    BATCH_RECORDS = 8192
};

static void report_cut(struct samples *samples, uint64_t offset, const char *where)
{
    samples->cut_short = true;
    problems_add(samples->problems, SEVERITY_UNFINISHED, samples->input->path, AT_BYTE(offset),
                 "ends %s", where);
}

/* Leaves `record_size` 0 if nothing can be read. */
static int read_header(struct samples *samples, struct error *err)
{
    const struct input *input = samples->input;
    struct buf *header = &samples->bytes;
    byte_reader_open(&samples->reader, &samples->env->files, input);
    if (byte_reader_append(&samples->reader, SIGNATURE_SIZE, header, err) < 0)
        return run_blame(input, err, samples->problems);
    const unsigned version =
        hpc_version(buf_str(header), HPC_TRACE, input->path, samples->problems);
    if (version > 100 && byte_reader_append(&samples->reader, sizeof(uint64_t), header, err) < 0)
        return error_code(err);
    struct fields in = {buf_str(header), .at = SIGNATURE_SIZE};
    const uint64_t flags = version > 100 ? take_u64(&in) : 0;
    if (in.ran_out)
        report_cut(samples, header->size, "inside its header");
    if (flags > KNOWN_FLAGS)
        problems_add(samples->problems, SEVERITY_ERROR, input->path, AT_BYTE(SIGNATURE_SIZE),
                     "has the flags 0x%" PRIx64 ", which rankfs does not know", flags);
    if (!version || in.ran_out || flags > KNOWN_FLAGS)
        return 0;
    samples->intervals = flags & FLAG_INTERVALS;
    samples->record_size = flags & FLAG_DATA_CENTRIC ? DATA_CENTRIC_RECORD_SIZE : RECORD_SIZE;
    return 0;
}

/*
 * One damaged time far ahead would drag all later records with it. A profile 04.00 is written after
 * the last record, and gives its time; an older one may have been begun long before.
 */
static int64_t latest_possible(const struct cct_header *profile)
{
    const int64_t last = trace_time_ns(profile->last_time, profile->version);
    return profile->version >= 400 && last > 0 ? add_saturating(last, DISORDER_SLACK) : INT64_MAX;
}

void samples_add(struct samples *samples, struct sample sample, uint64_t recorded, bool plausible)
{
    /* Zeros are what a crash leaves of blocks that were never written. */
    if (plausible && sample.time > 0)
        samples->batch.items[samples->batch.count++] = sample;
    else
        problems_add(samples->problems, SEVERITY_ERROR, samples->input->path,
                     AT_BYTE(sample.offset), "has a record with the impossible time %" PRIu64,
                     recorded);
}

static int read_records(struct samples *samples, uint64_t most, struct error *err)
{
    const uint64_t offset = samples->reader.produced;
    samples->bytes.size = 0;
    if (byte_reader_append(&samples->reader, most * samples->record_size, &samples->bytes, err) < 0)
        return error_code(err);
    const size_t count = samples->bytes.size / samples->record_size;
    const size_t size = count * samples->record_size;
    if (!ARRAY_RESERVE(&samples->batch, count))
        return FAIL_MEMORY(err);
    samples->exhausted = count < most;
    if (size < samples->bytes.size)
        report_cut(samples, offset + size, "inside a record");
    const int64_t latest = latest_possible(samples->profile);
    for (size_t at = 0; at < size; at += samples->record_size) {
        struct fields in = {{samples->bytes.data + at, samples->record_size}};
        const uint64_t time = take_u64(&in);
        const struct sample sample = {trace_time_ns(time, samples->profile->version), offset + at,
                                      take_u32(&in)};
        samples_add(samples, sample, time, sample.time <= latest);
    }
    return pool_check(samples->env->cpus, err);
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->offset, b->offset);
}

static void keep_time_rising(struct samples *samples)
{
    for (size_t i = 0; i < samples->ready; i++) {
        struct sample *sample = &samples->batch.items[i];
        if (sample->time < samples->floor && !samples->late++)
            problems_add(samples->problems, SEVERITY_NOTE, samples->input->path,
                         AT_BYTE(sample->offset),
                         "its time steps back; such records get the time of the one before%s",
                         samples->profile->disorder > MOST_DISORDER
                             ? ", since sorting has a limit of 1048576 places"
                             : "");
        sample->time = samples->floor = MAX(sample->time, samples->floor);
    }
}

static int check_end(struct samples *samples, struct error *err)
{
    if (byte_reader_check(&samples->reader, err) < 0) {
        samples->cut_short = true;
        return run_blame(samples->input, err, samples->problems);
    }
    /* A cut between two records shows only in this way. */
    const struct cct_header *profile = samples->profile;
    if (!samples->cut_short && samples->floor < trace_time_ns(profile->last_time, profile->version))
        report_cut(samples, samples->reader.produced,
                   "before the last sample that its profile names");
    return 0;
}

int samples_next(struct samples *samples, struct error *err)
{
    if (!samples->read) {
        if (read_header(samples, err) < 0)
            return error_code(err);
        if (!samples->record_size)
            return 0;
        samples->read = read_records;
    }
    if (samples->exhausted)
        return samples->record_size ? check_end(samples, err) : 0;
    /* The last records of a batch may belong after some that are still to be read. */
    const size_t disorder = MIN(samples->profile->disorder, MOST_DISORDER);
    samples->batch.count -= samples->ready;
    if (samples->ready)
        memmove(samples->batch.items, samples->batch.items + samples->ready,
                samples->batch.count * sizeof *samples->batch.items);
    if (samples->read(samples, BATCH_RECORDS + disorder, err) < 0)
        return error_code(err);
    if (disorder)
        array_sort(samples->batch.items, samples->batch.count, sizeof *samples->batch.items,
                   compare_samples);
    const size_t held = samples->exhausted ? 0 : MIN(disorder, samples->batch.count);
    samples->ready = samples->batch.count - held;
    keep_time_rising(samples);
    return 1;
}

void samples_release(struct samples *samples)
{
    byte_reader_close(&samples->reader);
    free(samples->batch.items);
    buf_release(&samples->bytes);
}
