#include "formats/superpmi/output_writer.h"

#include "formats/superpmi/csv.h"

#include <stdlib.h>

enum {
    /* How many failures without an assert may lie before the one that an assert caused. */
    LOOK_AHEAD = 1024,
    MOST_HELD_BYTES = 1 << 16
};

/* One file on its way into a stream. */
struct copy {
    const struct spmi_output_writer *writer;
    const struct input *input;
    struct spool_writer *stream;
    struct buf held; /* records that are not yet written */
    uint32_t last_context;
    bool unordered;
};

/* The failures in a worker's stderr, which give the asserts of old eras their contexts. */
struct failures {
    struct spmi_message *items;
    size_t count, capacity;
    size_t next; /* the first that no assert has taken */
    struct claim claim;
};

/* 1, or 0 if there is nothing to read. */
static int copy_open(struct copy *copy, const struct spmi_output_writer *writer,
                     enum spmi_role role, struct error *err)
{
    *copy = (struct copy){.writer = writer, .input = writer->worker->files[role]};
    if (!copy->input || copy->input->size == 0)
        return 0;
    copy->stream = spool_writer(writer->spool, writer->index * SPMI_ROLES + role, err);
    if (!copy->stream)
        return error_code(err);
    spool_scan(copy->stream)->own[0] = writer->index;
    spool_scan(copy->stream)->own[1] = role;
    return 1;
}

/* Writes the held records. Those without a context get `context`, if that is one. */
static int copy_write(struct copy *copy, uint32_t context, struct error *err)
{
    int result = buf_check(&copy->held, err);
    struct str rest = buf_str(&copy->held);
    struct spmi_record record;
    for (char *at = copy->held.data; result == 0 && spmi_take_record(&rest, &record);) {
        const size_t size = sizeof record.head + record.text.size;
        if (record.head.context == SPMI_NO_CONTEXT && context != SPMI_NO_CONTEXT) {
            record.head.context = context;
            record.head.inferred = true;
            memcpy(at, &record.head, sizeof record.head);
        }
        result = spool_add(copy->stream, record.head.context, (struct str){at, size}, err);
        at += size;
    }
    copy->held.size = 0;
    return result;
}

static int copy_close(struct copy *copy, int result, struct error *err)
{
    if (result == 0)
        result = copy_write(copy, SPMI_NO_CONTEXT, err);
    buf_release(&copy->held);
    return result == 0 ? spool_flush(copy->stream, err) : result;
}

static void note_context(struct copy *copy, uint32_t context, uint64_t line)
{
    const struct spmi_output_writer *writer = copy->writer;
    struct spmi_facts *facts = writer->facts;
    if (context == SPMI_NO_CONTEXT || context == copy->last_context)
        return;
    if (context < copy->last_context && !copy->unordered) {
        copy->unordered = facts->unordered = true;
        problems_add(writer->problems, SEVERITY_NOTE, copy->input->path, AT_LINE(line),
                     "context %u follows %u; files sorted by context keep this order", context,
                     copy->last_context);
    }
    const uint32_t first = writer->worker->number + 1;
    facts->stride = context < first ? 1 : common_divisor(context - first, facts->stride);
    facts->mentions++;
    facts->last_context = MAX(facts->last_context, context);
    copy->last_context = context;
}

static void copy_hold(struct copy *copy, struct spmi_head head, struct str text)
{
    note_context(copy, head.context, head.line);
    head.size = (uint32_t)text.size;
    buf_add(&copy->held, &head, sizeof head);
    buf_str_add(&copy->held, text);
}

/* An assert fails its method, and both lines give the method's IL size. */
static uint32_t take_failure(struct failures *failures, uint64_t il_size, uint32_t earliest)
{
    while (failures->next < failures->count && failures->items[failures->next].context < earliest)
        failures->next++;
    const size_t end = MIN(failures->count, failures->next + LOOK_AHEAD);
    for (size_t i = failures->next; i < end; i++) {
        if (failures->items[i].il_size == il_size) {
            failures->next = i + 1;
            return failures->items[i].context;
        }
    }
    return SPMI_NO_CONTEXT;
}

/* What a line says of its worker. */
static struct spmi_message study_line(struct copy *copy, const struct lines *lines)
{
    struct spmi_facts *facts = copy->writer->facts;
    if (facts->lines[SPMI_USAGE])
        return (struct spmi_message){.kind = SPMI_OTHER};
    if (spmi_parse_counts(lines->text, &facts->counts)) {
        facts->counts_unended = !lines->ended;
        return (struct spmi_message){.kind = SPMI_OTHER};
    }
    struct spmi_message message = spmi_classify(lines->text);
    const bool summary_like = str_starts(lines->text, "Loaded ");
    struct problems *problems = copy->writer->problems;
    if (!lines->ended && (message.cut || summary_like)) {
        facts->cut = true;
        problems_add(problems, SEVERITY_UNFINISHED, copy->input->path, AT_LINE(lines->number),
                     "ends in the middle of a line");
    } else if (message.cut && message.kind == SPMI_ASSERT) {
        problems_add(problems, SEVERITY_NOTE, copy->input->path, AT_LINE(lines->number),
                     "is an assert of an unknown form, so it is in no group");
    } else if (summary_like && str_find(lines->text, "Jitted")) {
        problems_add(problems, SEVERITY_ERROR, copy->input->path, AT_LINE(lines->number),
                     "expected a summary of up to %d names, each with a number",
                     SPMI_MOST_COUNTERS);
    }
    facts->lines[message.kind]++;
    facts->old |= message.old;
    return message;
}

static int add_line(struct copy *copy, const struct lines *lines, struct failures *failures,
                    struct error *err)
{
    const struct spmi_message message = study_line(copy, lines);
    struct spmi_head head = {
        .line = lines->number, .context = message.context, .kind = message.kind};
    struct spmi_facts *facts = copy->writer->facts;
    if (message.kind != SPMI_EXCLUDED && message.kind != SPMI_ERROR)
        facts->last_compiled = MAX(facts->last_compiled, message.context);
    if (message.kind == SPMI_FAILURE && !ARRAY_PUSH(failures, message))
        return FAIL_MEMORY(err);
    if (claim_raise(&failures->claim, failures->count * sizeof message, err) < 0)
        return error_code(err);
    if (message.kind == SPMI_ASSERT && !message.cut && message.context == SPMI_NO_CONTEXT) {
        head.context = take_failure(failures, message.il_size, copy->last_context);
        head.inferred = head.context != SPMI_NO_CONTEXT;
    }
    copy_hold(copy, head, lines->text);
    if (message.kind == SPMI_EXCEPTION && copy->held.size < MOST_HELD_BYTES)
        return 0;
    return copy_write(copy, message.kind == SPMI_FAILURE ? head.context : SPMI_NO_CONTEXT, err);
}

static int write_log(const struct spmi_output_writer *writer, enum spmi_role role,
                     struct failures *failures, struct error *err)
{
    struct copy copy;
    int result = copy_open(&copy, writer, role, err);
    if (result <= 0)
        return result;
    struct lines lines;
    struct buf plain = {0};
    lines_open(&lines, writer->files, copy.input);
    for (result = 0; result == 0;) {
        const int more = lines_next(&lines, err);
        if (more <= 0) {
            result = more < 0 ? run_blame(copy.input, err, writer->problems) : 0;
            break;
        }
        lines.text = spmi_without_colours(lines.text, &plain);
        result = buf_check(&plain, err);
        if (result == 0 && str_trim_end(lines.text).size)
            result = add_line(&copy, &lines, failures, err);
    }
    lines_close(&lines);
    buf_release(&plain);
    return copy_close(&copy, result, err);
}

int spmi_write_logs(const struct spmi_output_writer *writer, struct error *err)
{
    struct failures failures = {.claim = {writer->limit}};
    int result = write_log(writer, SPMI_STDERR, &failures, err);
    if (result == 0)
        result = write_log(writer, SPMI_STDOUT, &failures, err);
    free(failures.items);
    claim_release(&failures.claim);
    return result;
}

static int add_row(struct copy *copy, const struct spmi_csv *csv, uint32_t column,
                   struct error *err)
{
    uint64_t context;
    if (column == STRTAB_NONE || !str_to_u64(csv_unwrap(csv->cells[column]), &context) ||
        context > UINT32_MAX) {
        problems_add(csv->problems, SEVERITY_ERROR, csv->input->path, AT_LINE(csv->lines.number),
                     "expected a number under 'Context'; the row is left out");
        return 0;
    }
    if (csv->input == copy->writer->worker->files[SPMI_DETAILS]) {
        struct spmi_facts *facts = copy->writer->facts;
        facts->detailed += context != copy->last_context;
        facts->last_detailed = MAX(facts->last_detailed, (uint32_t)context);
    }
    copy_hold(copy, (struct spmi_head){.line = csv->lines.number, .context = (uint32_t)context},
              csv->row);
    return copy_write(copy, SPMI_NO_CONTEXT, err);
}

int spmi_write_table(const struct spmi_output_writer *writer, enum spmi_role role,
                     const struct strtab *columns, bool crashed, struct error *err)
{
    struct copy copy;
    int result = copy_open(&copy, writer, role, err);
    if (result <= 0)
        return result;
    struct spmi_csv csv = {
        .columns = columns, .problems = writer->problems, .input = copy.input, .crashed = crashed};
    const uint32_t column = strtab_find(columns, STR("Context"));
    csv.needed = (size_t)column + 1;
    result = spmi_csv_open(&csv, writer->files, err);
    while (result == 0 && (result = spmi_csv_next(&csv, err)) > 0)
        result = add_row(&copy, &csv, column, err);
    writer->facts->cut |= csv.cut;
    spmi_csv_close(&csv);
    return copy_close(&copy, result, err);
}
