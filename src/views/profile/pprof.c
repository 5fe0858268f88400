/* profile.pb.gz: the call tree as a gzipped `perftools.profiles.Profile`, which pprof reads. */
#include "analysis/profile/outline.h"
#include "base/escape.h"
#include "views/profile/views.h"
#include "views/protobuf/wire.h"

#include <math.h>
#define ZLIB_CONST
#include <zlib.h>

/* Field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUE = 2,
    MAPPING_ID = 1,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_ID = 1,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_LINE = 5
};

struct writer {
    struct buf profile, message, inner; /* each is built, and then wrapped into the one before */
    uint64_t string_count;
};

/* Its index in the string table, whose entries may lie between the other fields. */
static uint64_t add_string(struct writer *writer, struct str text)
{
    if (!text.size && writer->string_count)
        return 0;
    escape_utf8(&writer->inner, text);
    protobuf_nested(&writer->profile, PROFILE_STRING, &writer->inner);
    return writer->string_count++;
}

static void add_sample_type(struct writer *writer, struct str name, const char *unit)
{
    protobuf_number(&writer->message, TYPE_NAME, add_string(writer, name));
    protobuf_number(&writer->message, TYPE_UNIT, add_string(writer, str_of(unit)));
    protobuf_nested(&writer->profile, PROFILE_SAMPLE_TYPE, &writer->message);
}

/* Each function has one location, with the same id. */
static void add_function(struct writer *writer, const struct function_spec *function, uint64_t id)
{
    struct buf *message = &writer->message;
    protobuf_number(message, FUNCTION_ID, id);
    protobuf_number(message, FUNCTION_NAME, add_string(writer, function->name));
    protobuf_number(message, FUNCTION_FILE, add_string(writer, function->file));
    protobuf_number(message, FUNCTION_LINE, function->line);
    protobuf_nested(&writer->profile, PROFILE_FUNCTION, message);

    protobuf_number(message, LOCATION_ID, id);
    protobuf_number(message, LOCATION_MAPPING, 1);
    protobuf_number(&writer->inner, LINE_FUNCTION, id);
    protobuf_number(&writer->inner, LINE_NUMBER, function->line);
    protobuf_nested(message, LOCATION_LINE, &writer->inner);
    protobuf_nested(&writer->profile, PROFILE_LOCATION, message);
}

/* pprof has only integers. What rounding takes from one value goes to the next, so totals hold. */
static uint64_t round_carrying(double value, double *carry)
{
    if (value == 0 || !(fabs(value) < 9e18))
        return (uint64_t)(value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0);
    const double whole = nearbyint(value + *carry);
    *carry += value - whole;
    return (uint64_t)(int64_t)whole;
}

static void add_samples(struct writer *writer, const struct outline *outline, bool with_calls,
                        double scale)
{
    uint32_t stack[DEEPEST_NODE + 1] = {0};
    double calls_carry = 0, value_carry = 0;
    for (size_t i = 0; i < outline->count; i++) {
        const struct outline_row *row = &outline->rows[i];
        stack[row->depth] = row->function;
        if (row->exclusive == 0 && row->calls == 0)
            continue;
        for (size_t depth = row->depth + 1; depth-- > 0;)
            protobuf_varint(&writer->inner, stack[depth] + 1ULL);
        protobuf_nested(&writer->message, SAMPLE_LOCATIONS, &writer->inner);
        if (with_calls)
            protobuf_number(&writer->message, SAMPLE_VALUE,
                            round_carrying(row->calls, &calls_carry));
        protobuf_number(&writer->message, SAMPLE_VALUE,
                        round_carrying(row->exclusive * scale, &value_carry));
        protobuf_nested(&writer->profile, PROFILE_SAMPLE, &writer->message);
    }
}

static void add_profile(struct writer *writer, const struct profile *profile,
                        const struct metric *metric, const struct outline *outline)
{
    const double seconds = metric_seconds(metric);
    const bool counted = !*metric->unit || strcmp(metric->unit, "counts") == 0;
    add_string(writer, STR(""));
    if (profile->counts_calls)
        add_sample_type(writer, STR("calls"), "count");
    /* The last type is the one that pprof shows unless told otherwise. */
    add_sample_type(writer, metric->name,
                    seconds != 0 ? "nanoseconds"
                    : counted    ? "count"
                                 : metric->unit);

    /* This keeps pprof from looking for a binary to name the functions by. */
    protobuf_number(&writer->message, MAPPING_ID, 1);
    protobuf_number(&writer->message, MAPPING_HAS_FUNCTIONS, 1);
    protobuf_nested(&writer->profile, PROFILE_MAPPING, &writer->message);

    for (uint32_t i = 0; i < profile->functions.specs.count; i++)
        add_function(writer, profile_function(profile, i), i + 1ULL);
    add_samples(writer, outline, profile->counts_calls,
                seconds != 0 ? nearbyint(seconds * 1e9) : 1);
}

static int add_gzipped(struct buf *out, struct str bytes, struct error *err)
{
    enum {
        GZIP_WINDOW = 16 + MAX_WBITS,
        STEP = 1 << 16
    };
    z_stream stream = {0};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return FAIL_MEMORY(err);
    int status = Z_OK;
    for (char *room; status == Z_OK && (room = buf_room(out, STEP));) {
        const uInt offered = (uInt)MIN(bytes.size, STEP);
        stream.next_in = (const Bytef *)bytes.data;
        stream.avail_in = offered;
        stream.next_out = (Bytef *)room;
        stream.avail_out = STEP;
        status = deflate(&stream, offered == bytes.size ? Z_FINISH : Z_NO_FLUSH);
        bytes = str_from(bytes, offered - stream.avail_in);
        out->size += STEP - stream.avail_out;
    }
    deflateEnd(&stream);
    return status == Z_STREAM_END ? 0 : FAIL_MEMORY(err);
}

int metric_pprof(const struct profile *profile, const struct metric *metric, struct buf *out,
                 struct error *err)
{
    struct outline outline;
    int result = outline_build(&outline, profile, metric, err);
    if (result < 0)
        return result;
    struct writer writer = {0};
    add_profile(&writer, profile, metric, &outline);
    outline_release(&outline);
    result = buf_check(&writer.profile, err);
    if (result == 0)
        result = add_gzipped(out, buf_str(&writer.profile), err);
    buf_release(&writer.profile);
    buf_release(&writer.message);
    buf_release(&writer.inner);
    return result;
}
