#include "formats/cilk/log.h"

#include "base/lines.h"
#include "run/run.h"

enum {
    /* The runtime's buffer, without its NUL. No more than its 256 terms fit in that. */
    LONGEST_LOADABLE_PEDIGREE = 511
};

/* What is said only once about a file. */
enum remark {
    REMARK_BLANK,
    REMARK_COMMENT,
    REMARK_NUMBERED,
    REMARKS
};

struct reader {
    struct cilk_log *log;
    uint32_t worker, files;
    struct lines lines;
    struct cilk_spill *spill;
    bool remarked[REMARKS];
};

static void report(struct reader *reader, enum cilk_effect effect, enum severity severity,
                   const char *what, const char *consequence)
{
    problems_add(&reader->log->problems[effect], severity, reader->log->input->path,
                 AT_LINE(reader->lines.number), "%s; %s", what, consequence);
}

static void remark(struct reader *reader, enum remark which)
{
    static const char *const texts[REMARKS] = {"is blank, which aborts the runtime",
                                               "is a comment, which aborts the runtime",
                                               "has a fifth field, which aborts the runtime"};
    if (!reader->remarked[which])
        report(reader, CILK_FIXED, SEVERITY_NOTE, texts[which], "replay/ drops all of them");
    reader->remarked[which] = true;
}

static void reject(struct reader *reader, enum cilk_type type, const char *fault)
{
    if (!reader->lines.ended)
        report(reader, CILK_RISKY, SEVERITY_UNFINISHED, "the last line is torn",
               "replay/ drops it, and replay may hang");
    else if (type == CILK_TYPES || type == CILK_HEADER)
        report(reader, CILK_RISKY, SEVERITY_ERROR, fault, "replay/ drops it, and replay may hang");
    else
        report(reader, CILK_FATAL, SEVERITY_ERROR, fault, "the record is lost");
}

static int add_record(struct reader *reader, const struct cilk_line *line, struct error *err)
{
    struct cilk_log *log = reader->log;
    char *key = arena_alloc(&log->held.keys, line->pedigree.size + 2);
    if (!key)
        return FAIL_MEMORY(err);
    const char *end = cilk_put_key(key, line->pedigree);
    if (!end) {
        reject(reader, line->type, "expected a pedigree of 64-bit numbers, like 0_3_1");
        return cilk_spill_offer(reader->spill, &log->held, false, err); /* the key is waste */
    }
    if (end - key - 2 > LONGEST_LOADABLE_PEDIGREE)
        report(reader, CILK_FATAL, SEVERITY_ERROR, "the pedigree is longer than 511 bytes",
               "it overflows the runtime's buffer");
    const struct cilk_record record = {.key = key,
                                       .worker = reader->worker,
                                       .line = (uint32_t)reader->lines.number,
                                       .victim =
                                           line->type == CILK_STEAL ? (uint32_t)line->values[0] : 0,
                                       .type = line->type};
    if (!log->record_count++)
        log->first_type = record.type;
    if (record.victim < reader->files)
        log->highest_victim = MAX(log->highest_victim, record.victim);
    return ARRAY_PUSH(&log->held.records, record) ? cilk_spill_check(reader->spill, &log->held, err)
                                                  : FAIL_MEMORY(err);
}

static int add_line(struct reader *reader, struct error *err)
{
    const struct str text = str_trim(reader->lines.text);
    if (text.size == 0 || text.data[0] == '#') {
        remark(reader, text.size ? REMARK_COMMENT : REMARK_BLANK);
        return 0;
    }
    struct cilk_line line;
    const char *fault = cilk_parse_line(text, &line);
    if (fault) {
        reject(reader, line.type, fault);
        return 0;
    }
    if (line.numbered)
        remark(reader, REMARK_NUMBERED);
    if (line.type != CILK_HEADER)
        return add_record(reader, &line, err);
    if (!reader->log->header_line) {
        line.pedigree = STR("");
        reader->log->header = line;
        reader->log->header_line = (uint32_t)reader->lines.number;
    }
    return 0;
}

/* The runtime reads plain bytes, and counts LFs. */
static void check_encoding(struct cilk_log *log, const struct lines *lines)
{
    const char *what = lines->bytes.codec         ? "is compressed"
                       : lines->unit              ? "is in UTF-16 or UTF-32"
                       : lines->marked            ? "starts with a byte order mark"
                       : lines->separator == '\r' ? "ends its lines with CR alone"
                                                  : NULL;
    if (what)
        problems_add(&log->problems[CILK_FIXED], SEVERITY_NOTE, log->input->path, AT_LINE(1),
                     "%s, which the runtime cannot read; replay/ is plain text", what);
}

static int read_lines(struct reader *reader, struct error *err)
{
    int result = lines_next(&reader->lines, err);
    check_encoding(reader->log, &reader->lines);
    for (; result > 0; result = lines_next(&reader->lines, err)) {
        if (reader->lines.number > UINT32_MAX)
            return FAIL(err, EFBIG, "has more than the limit of %u lines", UINT32_MAX);
        if (add_line(reader, err) < 0)
            return error_code(err);
    }
    return result;
}

int cilk_log_read(struct cilk_log *log, uint32_t worker, uint32_t files, struct cilk_spill *spill,
                  struct error *err)
{
    if (log->input->error)
        problems_add(&log->problems[CILK_RISKY], SEVERITY_ERROR, log->input->path, NOWHERE,
                     "%s; replay/ has an empty file instead, and replay may hang",
                     input_trouble(log->input->error));
    if (log->input->size == 0)
        return 0;
    struct reader reader = {log, worker, files, .spill = spill};
    lines_open(&reader.lines, &spill->env->files, log->input);
    const int result = read_lines(&reader, err);
    lines_close(&reader.lines);
    if (result < 0 && run_blame(log->input, err, &log->problems[CILK_RISKY]) < 0)
        return error_code(err);
    return cilk_spill_offer(spill, &log->held, true, err);
}

size_t cilk_log_cost(const struct cilk_log *log)
{
    return sizeof *log + log->held.records.capacity * sizeof(struct cilk_record) +
           log->held.keys.cost;
}

void cilk_log_release(struct cilk_log *log)
{
    cilk_batch_release(&log->held);
    for (size_t effect = 0; effect < CILK_EFFECTS; effect++)
        problems_release(&log->problems[effect]);
    *log = (struct cilk_log){0};
}
