/*
 * tauprofile.xml: a series of <profile_xml> documents with NUL bytes between them. One defines the
 * metrics and events, and each thread has one with rows of numbers. They are parsed as the children
 * of one made-up root, and after damage parsing starts again at the next of them. TAU's own totals
 * (<derivedprofile>) are not needed.
 */
#include "base/hash.h"
#include "base/lines.h"
#include "formats/tau/profile/read.h"
#include "formats/tau/profile/rows.h"

#include <expat.h>
#include <stdlib.h>

enum kind {
    KIND_METRIC,
    KIND_EVENT,
    KIND_USER_EVENT,
    KIND_NONE
};

enum {
    MOST_METRICS = 256, /* TAU itself stops at 25 */
    DEEPEST_ELEMENT = 64
};

struct definition {
    uint32_t name, groups; /* in the reader's `texts` */
};

static uint64_t definition_key(enum kind kind, uint64_t id)
{
    return id * KIND_NONE + kind;
}

struct reader {
    const struct scope *scope;
    const char *path;
    struct profile *profile;
    struct ranges *ranks;
    struct error *err;
    int result; /* once negative, all else is skipped */

    XML_Parser parser; /* NULL while looking for a place to start again */
    uint64_t line;
    unsigned depth;
    struct buf clean, text;
    bool collecting;
    uint64_t text_line;

    struct strtab texts;
    struct map definitions; /* from kind and id to a packed struct definition */
    enum kind defining;
    uint64_t defining_id;
    struct definition definition;

    struct worker worker; /* of the last <thread> */
    bool has_worker, in_profile;
    struct map seen;   /* threads, to tell one that comes twice */
    struct map listed; /* the definitions that this thread has had a row for */
    struct worker_profile thread;
    struct tau_rows rows[MOST_METRICS];
    size_t metric_count;
};

static void complain(struct reader *reader, uint64_t line, const char *message)
{
    problems_add(&reader->profile->problems, SEVERITY_ERROR, reader->path, AT_LINE(line), "%s",
                 message);
}

static void check_memory(struct reader *reader, bool ok)
{
    if (!ok && reader->result == 0)
        reader->result = FAIL_MEMORY(reader->err);
}

static struct str attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return str_of(attributes[1]);
    return STR("");
}

static bool to_id(struct str text, uint64_t *id)
{
    return str_to_u64(text, id) && *id < UINT32_MAX;
}

/* False if there is none with that id. */
static bool look_up(const struct reader *reader, enum kind kind, uint64_t id, struct str *name,
                    struct str *groups)
{
    const uint64_t *found = map_find(&reader->definitions, definition_key(kind, id));
    if (!found)
        return false;
    *name = strtab_get(&reader->texts, (uint32_t)(*found >> 32));
    *groups = strtab_get(&reader->texts, (uint32_t)*found);
    return true;
}

/*
 * Looks up the id that a row starts with. A thread has one row for each: more would count twice,
 * and let a few bytes each repeat a long name.
 */
static bool take_event(struct reader *reader, enum kind kind, struct str *row, struct str *name,
                       struct str *groups)
{
    uint64_t number;
    if (!to_id(str_take_word(row), &number) || !look_up(reader, kind, number, name, groups))
        return false;
    uint64_t *rows = map_put(&reader->listed, definition_key(kind, number));
    check_memory(reader, rows != NULL);
    return rows && (*rows)++ == 0;
}

static uint32_t keep_text(struct reader *reader, struct str text)
{
    const uint32_t id = strtab_add(&reader->texts, text);
    check_memory(reader, id != STRTAB_NONE);
    return id;
}

static enum kind kind_of(const char *element)
{
    static const char *const elements[] = {"metric", "event", "userevent"};
    enum kind kind = KIND_METRIC;
    while (kind < KIND_NONE && strcmp(element, elements[kind]) != 0)
        kind++;
    return kind;
}

static void start_definition(struct reader *reader, enum kind kind, const char **attributes)
{
    if (!to_id(attribute(attributes, "id"), &reader->defining_id)) {
        complain(reader, reader->line, "expected a number as the id");
        return;
    }
    reader->defining = kind;
    reader->definition.name = reader->definition.groups = keep_text(reader, STR(""));
}

static void end_definition(struct reader *reader)
{
    uint64_t *packed =
        map_put(&reader->definitions, definition_key(reader->defining, reader->defining_id));
    check_memory(reader, packed != NULL);
    if (packed)
        *packed = (uint64_t)reader->definition.name << 32 | reader->definition.groups;
    reader->defining = KIND_NONE;
}

static void start_thread(struct reader *reader, const char **attributes)
{
    uint64_t node, context, thread;
    reader->has_worker = to_id(attribute(attributes, "node"), &node) &&
                         to_id(attribute(attributes, "context"), &context) &&
                         to_id(attribute(attributes, "thread"), &thread);
    if (reader->has_worker)
        reader->worker = (struct worker){(uint32_t)node, (uint32_t)thread, (uint32_t)context};
}

static void start_profile(struct reader *reader)
{
    if (!reader->has_worker) {
        complain(reader, reader->line,
                 "a profile is left out: no <thread> with a node, context "
                 "and thread comes before it");
        return;
    }
    const struct worker worker = reader->worker;
    uint64_t *seen = map_put(&reader->seen, hash_bytes(0, &worker, sizeof worker));
    check_memory(reader, seen && ranges_add(reader->ranks, worker.rank, worker.rank));
    if (!seen || !selection_has_rank(reader->scope->selection, worker.rank))
        return;
    if ((*seen)++) {
        complain(reader, reader->line, "a second profile of the same thread is left out");
        return;
    }
    reader->thread.id = worker;
    reader->thread.file = reader->path;
    reader->in_profile = true;
}

static void finish_rows(struct reader *reader)
{
    for (size_t i = 0; i < reader->metric_count; i++)
        tau_rows_finish(&reader->rows[i]);
    reader->metric_count = 0;
}

static void end_profile(struct reader *reader)
{
    finish_rows(reader);
    if (reader->in_profile && reader->result == 0)
        reader->result = profile_add(reader->profile, &reader->thread, reader->err);
    if (reader->result == 0)
        reader->result =
            profile_check_memory(reader->scope->env, profile_cost(reader->profile), reader->err);
    worker_profile_release(&reader->thread);
    map_release(&reader->listed);
    reader->in_profile = false;
}

static bool start_intervals(struct reader *reader, struct str metrics)
{
    finish_rows(reader);
    for (struct str id, name, groups; (id = str_take_word(&metrics)).size;) {
        uint64_t number;
        if (reader->metric_count == MOST_METRICS || !to_id(id, &number) ||
            !look_up(reader, KIND_METRIC, number, &name, &groups)) {
            complain(reader, reader->line,
                     "timers are left out: a metric is not defined, or there are more than 256");
            return false;
        }
        reader->rows[reader->metric_count++] = (struct tau_rows){
            .profile = &reader->thread, .metric = tau_metric(&reader->thread, name)};
    }
    return true;
}

/* "event calls children", then "exclusive inclusive" for each metric. */
static bool read_interval(struct reader *reader, struct str text)
{
    struct tau_row row;
    double numbers[2 + 2 * MOST_METRICS];
    if (!take_event(reader, KIND_EVENT, &text, &row.name, &row.groups) ||
        !tau_numbers(text, numbers, 2 + 2 * reader->metric_count))
        return false;
    row.calls = numbers[0];
    for (size_t i = 0; i < reader->metric_count; i++) {
        row.exclusive = numbers[2 + 2 * i];
        row.inclusive = numbers[3 + 2 * i];
        /* Every thread lists every event, also those that it never had. */
        if (row.calls != 0 || row.inclusive != 0)
            tau_rows_add(&reader->rows[i], row);
    }
    return true;
}

static bool read_atomic(struct reader *reader, struct str text)
{
    struct str name, groups;
    double numbers[5];
    if (!take_event(reader, KIND_USER_EVENT, &text, &name, &groups) ||
        !tau_numbers(text, numbers, COUNT_OF(numbers)))
        return false;
    tau_user_event(&reader->thread, name, numbers);
    return true;
}

static void read_rows(struct reader *reader, bool (*read)(struct reader *, struct str))
{
    struct str rest = buf_str(&reader->text);
    for (uint64_t line = reader->text_line; rest.size; line++) {
        const struct str text = str_trim(str_take_until(&rest, '\n'));
        if (text.size && !read(reader, text))
            complain(reader, line, "expected the id of a defined event, once, and its numbers");
    }
}

static void XMLCALL on_start(void *arg, const char *element, const char **attributes)
{
    struct reader *reader = arg;
    if (++reader->depth > DEEPEST_ELEMENT || reader->result < 0) {
        XML_StopParser(reader->parser, XML_FALSE);
        return;
    }
    reader->text.size = 0;
    reader->text_line = reader->line;
    reader->collecting = false;
    if (reader->defining != KIND_NONE)
        reader->collecting = true;
    else if (reader->in_profile && strcmp(element, "interval_data") == 0)
        reader->collecting = start_intervals(reader, attribute(attributes, "metrics"));
    else if (reader->in_profile)
        reader->collecting = strcmp(element, "atomic_data") == 0;
    else if (strcmp(element, "thread") == 0)
        start_thread(reader, attributes);
    else if (strcmp(element, "profile") == 0)
        start_profile(reader);
    else if (kind_of(element) != KIND_NONE)
        start_definition(reader, kind_of(element), attributes);
}

static void XMLCALL on_end(void *arg, const char *element)
{
    struct reader *reader = arg;
    const bool collected = reader->collecting;
    reader->collecting = false;
    reader->depth--;
    check_memory(reader, !reader->text.failed);
    if (reader->result < 0)
        return;
    if (collected && strcmp(element, "name") == 0)
        reader->definition.name = keep_text(reader, buf_str(&reader->text));
    else if (collected && strcmp(element, "group") == 0)
        reader->definition.groups = keep_text(reader, buf_str(&reader->text));
    else if (collected && strcmp(element, "interval_data") == 0)
        read_rows(reader, read_interval);
    else if (collected && strcmp(element, "atomic_data") == 0)
        read_rows(reader, read_atomic);
    else if (reader->defining != KIND_NONE && reader->defining == kind_of(element))
        end_definition(reader);
    else if (strcmp(element, "profile") == 0)
        end_profile(reader);
}

/* Names are bytes, so the parser is told that they are Latin-1. This undoes its conversion. */
static void XMLCALL on_text(void *arg, const char *text, int size)
{
    struct reader *reader = arg;
    for (int i = 0; reader->collecting && i < size; i++) {
        char c = text[i];
        if ((c == '\xc2' || c == '\xc3') && i + 1 < size)
            c = (char)((c & 3) << 6 | (text[++i] & 0x3f));
        buf_char(&reader->text, c);
    }
}

/* A thread whose document is not whole is left out whole. */
static void stop_parser(struct reader *reader)
{
    if (reader->parser)
        XML_ParserFree(reader->parser);
    reader->parser = NULL;
    reader->in_profile = reader->has_worker = reader->collecting = false;
    reader->defining = KIND_NONE;
    reader->depth = 0;
    end_profile(reader);
}

static void feed(struct reader *reader, struct str text)
{
    if (XML_Parse(reader->parser, text.data, (int)text.size, XML_FALSE) == XML_STATUS_OK)
        return;
    const enum XML_Error code = XML_GetErrorCode(reader->parser);
    check_memory(reader, code != XML_ERROR_NO_MEMORY);
    problems_add(&reader->profile->problems, SEVERITY_ERROR, reader->path, AT_LINE(reader->line),
                 "is no valid XML (%s); all up to the next <profile_xml> is left out",
                 code == XML_ERROR_ABORTED ? "elements nest too deep" : XML_ErrorString(code));
    stop_parser(reader);
}

static void start_parser(struct reader *reader)
{
    reader->parser = XML_ParserCreate("ISO-8859-1");
    check_memory(reader, reader->parser != NULL);
    if (!reader->parser)
        return;
    XML_SetUserData(reader->parser, reader);
    XML_SetElementHandler(reader->parser, on_start, on_end);
    XML_SetCharacterDataHandler(reader->parser, on_text);
    feed(reader, STR("<documents>"));
}

static void read_line(struct reader *reader, struct str text)
{
    const char *start = reader->parser ? text.data : str_find(text, "<profile_xml");
    if (!start)
        return;
    struct buf *clean = &reader->clean;
    clean->size = 0;
    buf_str_add(clean, str_from(text, (size_t)(start - text.data)));
    /* TAU copies control characters, which XML cannot hold. */
    for (size_t i = 0; i < clean->size; i++)
        if ((unsigned char)clean->data[i] < ' ' && clean->data[i] != '\t')
            clean->data[i] = ' ';
    buf_char(clean, '\n');
    check_memory(reader, !clean->failed);
    if (!reader->parser && reader->result == 0)
        start_parser(reader);
    if (reader->parser && reader->result == 0)
        feed(reader, buf_str(clean));
}

static void read_end(struct reader *reader, bool in_a_line)
{
    struct problems *problems = &reader->profile->problems;
    const struct position end = reader->line ? AT_LINE(reader->line) : NOWHERE;
    if (reader->depth > 1 || in_a_line || !reader->line || (reader->parser && !reader->seen.count))
        problems_add(problems, SEVERITY_UNFINISHED, reader->path, end,
                     "is cut short; the whole threads before that are counted");
    else if (!reader->seen.count && !problems->count)
        complain(reader, 1, "is no TAU profile: expected <profile_xml>");
}

static int read_lines(struct reader *reader, const struct input *input)
{
    struct lines lines;
    lines_open(&lines, &reader->scope->env->files, input);
    int result = 0;
    bool in_a_line = false;
    while (reader->result == 0 && (result = lines_next(&lines, reader->err)) > 0) {
        reader->line = lines.number;
        in_a_line = !lines.ended && str_find(lines.text, "<") && !str_ends(lines.text, ">");
        /* A line end would turn a cut into bad XML. */
        if (!in_a_line)
            read_line(reader, lines.text);
        if (reader->result == 0)
            reader->result = pool_check(reader->scope->env->cpus, reader->err);
    }
    lines_close(&lines);
    if (reader->result < 0)
        return reader->result;
    if (result < 0)
        return run_blame(input, reader->err, &reader->profile->problems);
    read_end(reader, in_a_line);
    return 0;
}

int tau_profile_read_xml(const struct scope *scope, const struct input *input,
                         struct profile *profile, struct ranges *ranks, struct error *err)
{
    struct reader *reader = malloc(sizeof *reader);
    if (!reader)
        return FAIL_MEMORY(err);
    *reader = (struct reader){.scope = scope,
                              .path = input->path,
                              .profile = profile,
                              .ranks = ranks,
                              .err = err,
                              .defining = KIND_NONE};
    const int result = read_lines(reader, input);
    stop_parser(reader);
    buf_release(&reader->clean);
    buf_release(&reader->text);
    strtab_release(&reader->texts);
    map_release(&reader->definitions);
    map_release(&reader->seen);
    free(reader);
    return result;
}
