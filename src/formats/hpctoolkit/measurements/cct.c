#include "formats/hpctoolkit/measurements/cct.h"

#include "base/byte_reader.h"
#include "formats/hpctoolkit/encoding/signature.h"
#include "formats/hpctoolkit/measurements/cct_parser.h"
#include "run/run.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_HEADER = 64 << 10,
    LONGEST_HEADER = 1 << 20 /* it holds $PATH, which Linux lets have 128 KiB */
};

/* Parses from the start, whatever was parsed before. */
static struct cct_parser parse(struct cct *cct, enum hpc_kind kind, bool with_tail)
{
    cct->modules.count = cct->metrics.count = cct->nodes.count = cct->values.count = 0;
    map_release(&cct->ids);
    struct cct_parser parser = {cct, {buf_str(&cct->bytes), .at = SIGNATURE_SIZE}};
    cct->whole = kind == HPC_FLAT             ? parse_flat(&parser)
                 : cct->header.version >= 400 ? parse_sparse(&parser)
                                              : parse_dense(&parser, with_tail);
    map_release(&parser.module_ids);
    return parser;
}

/*
 * How well the file fits the layout that it was just parsed with. Under the wrong one a
 * tail of zeros looks like an empty load map, which no process has.
 */
static size_t fit(const struct cct_parser *parser)
{
    const struct cct *cct = parser->cct;
    if (!cct->modules.count && (cct->whole || cct->nodes.count))
        return 0;
    return cct->whole ? SIZE_MAX : 2 * cct->nodes.count + !parser->damage;
}

/* In 2017 the metrics of 02.00 gained a tail, and the version stayed. Only trying tells. */
static struct cct_parser parse_either_layout(struct cct *cct)
{
    const struct cct_parser newer = parse(cct, HPC_PROFILE, true);
    const size_t newer_fit = fit(&newer);
    if (newer_fit == SIZE_MAX || newer.out_of_memory)
        return newer;
    const struct cct_parser older = parse(cct, HPC_PROFILE, false);
    return fit(&older) > newer_fit || older.out_of_memory ? older : parse(cct, HPC_PROFILE, true);
}

static void report(const struct cct_parser *parser, const char *file, struct problems *problems)
{
    const char *kept = parser->cct->values.count ? "the values before that are counted"
                                                 : "none of its values could be read";
    if (parser->damage)
        problems_add(problems, SEVERITY_ERROR, file, AT_BYTE(parser->in.at),
                     "is damaged in its %s: %s; %s", parser->part, parser->damage, kept);
    else if (!parser->cct->whole)
        problems_add(problems, SEVERITY_UNFINISHED, file, AT_BYTE(parser->cct->bytes.size),
                     "ends inside its %s; %s", parser->part, kept);
    if (parser->bad_values)
        problems_add(problems, SEVERITY_ERROR, file, NOWHERE,
                     "has values that are no finite numbers, which are left out: %" PRIu64,
                     parser->bad_values);
}

static int refuse_size(struct error *err)
{
    return FAIL(err, EFBIG, "is larger than 2 GiB, the limit for one profile");
}

/* Appends the first `most` bytes, or as many as there are: in one read, unless they grow. */
static int load(struct files *files, const struct input *input, size_t most, struct buf *out,
                struct error *err)
{
    struct byte_reader reader;
    byte_reader_open(&reader, files, input);
    ssize_t got;
    size_t wanted;
    do {
        wanted = (size_t)MIN(MAX(input->size + 1, out->size), most - out->size);
        got = byte_reader_append(&reader, wanted, out, err);
    } while (got == (ssize_t)wanted && out->size < most);
    const int result = got < 0 ? (int)got : byte_reader_check(&reader, err);
    byte_reader_close(&reader);
    return result;
}

int cct_read(struct cct *cct, struct files *files, const struct input *input,
             struct problems *problems, struct error *err)
{
    int result = input->size > LARGEST_PROFILE
                     ? refuse_size(err)
                     : load(files, input, LARGEST_PROFILE + (size_t)1, &cct->bytes, err);
    if (cct->bytes.size > LARGEST_PROFILE)
        result = refuse_size(err);
    if (result < 0 && run_blame(input, err, problems) < 0)
        return result;
    if (result < 0 && (!cct->bytes.size || result == -EFBIG))
        return 0;

    const struct str bytes = buf_str(&cct->bytes);
    const enum hpc_kind kind = str_starts(bytes, "HPCRUN-F") ? HPC_FLAT : HPC_PROFILE;
    cct->header.version = hpc_version(bytes, kind, input->path, problems);
    if (!cct->header.version)
        return 0;
    const struct cct_parser parser =
        cct->header.version == 200 ? parse_either_layout(cct) : parse(cct, kind, true);
    if (parser.out_of_memory)
        return FAIL_MEMORY(err);
    report(&parser, input->path, problems);
    return 0;
}

int cct_read_header(struct cct *cct, struct files *files, const struct input *input,
                    struct error *err)
{
    static const size_t sizes[] = {USUAL_HEADER, LONGEST_HEADER};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        cct->bytes.size = 0;
        cct->header = (struct cct_header){0};
        if (ignore_input_problem(load(files, input, sizes[i], &cct->bytes, err), err) < 0)
            return error_code(err);
        struct cct_parser parser = {cct, {buf_str(&cct->bytes)}};
        if (hpc_kind_of(take_bytes(&parser.in, SIGNATURE_SIZE)) != HPC_PROFILE ||
            parse_header(&parser) || cct->bytes.size < sizes[i])
            break;
    }
    return 0;
}

void cct_release(struct cct *cct)
{
    buf_release(&cct->bytes);
    free(cct->modules.items);
    free(cct->metrics.items);
    free(cct->nodes.items);
    free(cct->values.items);
    map_release(&cct->ids);
    *cct = (struct cct){0};
}

int64_t trace_time_ns(uint64_t time, unsigned profile_version)
{
    const bool micro =
        profile_version ? profile_version < 300 : time < UINT64_C(100000000000000000);
    int64_t ns;
    return __builtin_mul_overflow(time, micro ? 1000 : 1, &ns) ? -1 : ns;
}
