#include "formats/chrome/reader.h"

#include "base/array.h"
#include "base/hash.h"
#include "base/lines.h"

#include <inttypes.h>

enum {
    FIRST_READ = 4 << 10, /* small, for those who want only the header */
    USUAL_READ = 256 << 10,
    LONGEST_KEY = 32 /* of those that are looked for behind damage */
};

enum outcome {
    SCANNED,
    MALFORMED,
    RAN_OUT, /* the file ends in it */
    TOO_LONG
};

void reader_open(struct reader *reader, struct files *files, const struct input *input,
                 uint64_t most, struct problems *problems)
{
    *reader = (struct reader){
        .input = input, .problems = problems, .most = most, .json = json_of(STR(""))};
    byte_reader_open(&reader->source, files, input);
}

void reader_close(struct reader *reader)
{
    byte_reader_close(&reader->source);
    buf_release(&reader->window);
    event_scanner_release(&reader->scanner);
}

static size_t unread(const struct json *json)
{
    return (size_t)(json->end - json->at);
}

static uint64_t offset_of(const struct reader *reader, const struct json *json)
{
    return reader->source.produced - unread(json);
}

/* Keeps the unread bytes, and appends at least as many again, up to LONGEST_EVENT in all. */
static int refill(struct reader *reader, struct error *err)
{
    const size_t kept = unread(&reader->json);
    const size_t usual = (size_t)MIN(MAX(reader->source.produced, FIRST_READ), USUAL_READ);
    const size_t wanted = (size_t)MIN(MIN(MAX(kept, usual), LONGEST_EVENT - kept),
                                      reader->most - reader->source.produced);
    if (kept)
        memmove(reader->window.data, reader->json.at, kept);
    reader->window.size = kept;
    const ssize_t got = byte_reader_append(&reader->source, wanted, &reader->window, err);
    if (got < 0)
        return (int)got;
    reader->drained = (size_t)got < wanted || reader->source.produced == reader->most;
    reader->json = json_of(buf_str(&reader->window));
    return 0;
}

/* Skips white space and commas. Then LONGEST_KEY bytes are in the window, or all that are left. */
static int skip_separators(struct reader *reader, struct error *err)
{
    for (;;) {
        while (json_take(&reader->json, ','))
            continue;
        if (reader->drained || unread(&reader->json) >= LONGEST_KEY)
            return 0;
        if (refill(reader, err) < 0)
            return error_code(err);
    }
}

typedef bool scan_function(struct reader *reader, struct json *json, void *out);

/* Scans with as large a window as it takes. Consumes nothing: `stop` is where the scan got to. */
static int attempt(struct reader *reader, scan_function *scan, void *out, struct json *stop,
                   struct error *err)
{
    for (;;) {
        *stop = (struct json){.at = reader->json.at, .end = reader->json.end};
        const bool good = scan(reader, stop, out);
        if (reader->scanner.args.failed)
            return FAIL_MEMORY(err);
        if (unread(stop) >= JSON_LOOKAHEAD)
            return good ? SCANNED : MALFORMED;
        if (reader->drained)
            return good ? SCANNED : RAN_OUT;
        if (unread(&reader->json) >= LONGEST_EVENT)
            return TOO_LONG;
        if (refill(reader, err) < 0)
            return error_code(err);
    }
}

static bool scan_event(struct reader *reader, struct json *json, void *out)
{
    return event_scan(&reader->scanner, json, out);
}

struct member {
    struct json_value key, value;
};

/* A key beside the events, with its value; of the events themselves, only the opening bracket. */
static bool scan_member(struct reader *reader, struct json *json, void *out)
{
    struct member *member = out;
    if (json_peek(json) != '"' || !json_scan(json, &member->key) || !json_take(json, ':'))
        return false;
    const struct str key = member->key.text;
    reader->facts.has_trace_keys |= str_is(key, "distributedInfo");
    if (!str_is(key, "traceEvents"))
        return json_scan(json, &member->value);
    return json_take(json, '[');
}

struct str id_text(const struct json_value *id)
{
    const bool padded = id->type == JSON_NUMBER && id->text.size > 2 &&
                        memcmp(id->text.data + id->text.size - 2, ".0", 2) == 0;
    return (struct str){id->text.data, id->text.size - (padded ? 2 : 0)};
}

static bool to_rank(struct json_value value, uint32_t *rank)
{
    uint64_t number;
    if (!str_to_u64(id_text(&value), &number) || number > HIGHEST_RANK)
        return false;
    *rank = (uint32_t)number;
    return true;
}

uint64_t group_id(struct str name, struct str ranks)
{
    uint64_t hash = hash_bytes(0, name.data, name.size), number;
    while (ranks.size)
        if (str_take_u64(&ranks, &number))
            hash = hash_u64(hash, number);
        else
            ranks = str_from(ranks, 1);
    /* Most names count the groups, and these then keep their order. */
    return str_to_u64(name, &number) && number <= INT32_MAX ? number << 32 | hash >> 32
                                                            : hash >> 2 | UINT64_C(1) << 63;
}

static void take_groups(struct file_facts *facts, struct json_value list)
{
    struct json json = json_of(list.text);
    struct json_value group;
    for (char before = '['; json_take(&json, before) && json_scan(&json, &group); before = ',') {
        const struct json_value backend = json_find(&group, "backend_config");
        if (backend.type != JSON_ABSENT && !str_find(backend.text, "gloo"))
            continue;
        if (facts->group_count == MOST_GROUPS) {
            facts->group_count = 0;
            return;
        }
        facts->groups[facts->group_count++] =
            group_id(json_find(&group, "pg_name").text, json_find(&group, "ranks").text);
    }
}

void facts_take_rank(struct file_facts *facts, const struct json_value *info)
{
    if (!facts->has_rank) {
        facts->has_rank = to_rank(json_find(info, "rank"), &facts->rank);
        to_rank(json_find(info, "world_size"), &facts->world_size);
        facts->group_count = 0;
        take_groups(facts, json_find(info, "pg_config"));
    }
}

static void take_base(struct reader *reader, struct json_value value)
{
    int64_t base;
    if (value.type == JSON_ABSENT)
        return;
    if (json_to_fixed(&value, 0, &base) && base > -TIME_LIMIT && base < TIME_LIMIT) {
        reader->facts.base = base;
        reader->facts.has_base = true;
    } else {
        problems_add(reader->problems, SEVERITY_ERROR, reader->input->path,
                     AT_BYTE(offset_of(reader, &reader->json)),
                     "baseTimeNanoseconds is no time in nanoseconds, and is not applied");
    }
}

static void take_viztracer_metadata(struct reader *reader, const struct json_value *metadata)
{
    take_base(reader, json_find(metadata, "baseTimeNanoseconds"));
    if (str_is(json_find(metadata, "overflow").text, "true"))
        problems_add(reader->problems, SEVERITY_NOTE, reader->input->path, NOWHERE,
                     "lacks its earliest events, since viztracer's buffer was full (see its "
                     "--tracer_entries)");
}

static void take_member(struct reader *reader, const struct member *member)
{
    if (str_is(member->key.text, "traceEvents")) {
        reader->facts.has_trace_keys = true;
        reader->state = READ_EVENTS;
    } else if (str_is(member->key.text, "distributedInfo")) {
        facts_take_rank(&reader->facts, &member->value);
    } else if (str_is(member->key.text, "baseTimeNanoseconds")) {
        take_base(reader, member->value);
    } else if (str_is(member->key.text, "viztracer_metadata")) {
        take_viztracer_metadata(reader, &member->value);
    }
}

static bool at_known_key(const struct json *json)
{
    const struct str rest = {json->at, unread(json)};
    return str_starts(rest, "\"traceEvents\"") || str_starts(rest, "\"distributedInfo\"") ||
           str_starts(rest, "\"baseTimeNanoseconds\"") ||
           str_starts(rest, "\"viztracer_metadata\"");
}

/*
 * Good events may lie in what a failed scan has passed over, so the search goes through that again.
 * In nested text it would do so once for each bracket. When that has cost more than the reading
 * itself, it goes on from the last byte of the scan.
 */
static void limit_rescanning(struct reader *reader, const struct json *stop)
{
    const size_t passed = (size_t)(stop->at - reader->json.at);
    if (reader->wasted <= LONGEST_EVENT + offset_of(reader, &reader->json))
        reader->wasted += passed;
    else if (passed)
        reader->json.at = stop->at - 1;
}

/* 1 if an event starts here, be it malformed too. Objects inside events have no "ph". */
static int at_event(struct reader *reader, struct error *err)
{
    struct written_event event;
    struct json stop;
    const int outcome = attempt(reader, scan_event, &event, &stop, err);
    if (outcome < 0)
        return outcome;
    if (field_of(&event, FIELD_PH) == &event.fields[FIELD_PH])
        return 1;
    limit_rescanning(reader, &stop);
    return 0;
}

/* Moves on to the next event or known key. 0 if there is none; `last` is then the last byte. */
static int recover(struct reader *reader, char *last, struct error *err)
{
    for (;;) {
        *last = *reader->json.at++;
        if (skip_separators(reader, err) < 0)
            return error_code(err);
        if (unread(&reader->json) == 0)
            return 0;
        if (*reader->json.at == '"' && !reader->bare && at_known_key(&reader->json)) {
            reader->state = READ_KEYS;
            return 1;
        }
        const int found = *reader->json.at == '{' ? at_event(reader, err) : 0;
        if (found) {
            reader->state = READ_EVENTS;
            return found;
        }
    }
}

/* Ends the reading. A fault of the compression explains more than `message`, which may be NULL. */
static void stop_reading(struct reader *reader, enum severity severity, uint64_t offset,
                         const char *message)
{
    struct error fault;
    if (byte_reader_check(&reader->source, &fault) < 0) {
        severity = fault.code == INPUT_TRUNCATED ? SEVERITY_UNFINISHED : SEVERITY_ERROR;
        message = fault.message;
    }
    if (message)
        problems_add(reader->problems, severity, reader->input->path, AT_BYTE(offset), "%s",
                     message);
    reader->facts.cut_short = reader->state != READ_END && severity != SEVERITY_NOTE;
    reader->state = READ_DONE;
}

static int skip_damage(struct reader *reader, int outcome, const struct json *stop,
                       struct error *err)
{
    const uint64_t start = offset_of(reader, &reader->json), fault = offset_of(reader, stop);
    const bool event = reader->state == READ_EVENTS, exhausted = unread(stop) == 0;
    const char *what = event ? "an event" : "a key beside the events";
    limit_rescanning(reader, stop);
    char last;
    const int found = recover(reader, &last, err);
    if (found < 0)
        return found;
    const bool closed = last == '}' || last == ']';
    if (!found && outcome == RAN_OUT && (exhausted || !closed)) {
        stop_reading(reader, SEVERITY_UNFINISHED, start,
                     event ? "ends inside an event" : "ends before its closing brace");
        return 0;
    }
    const char *path = reader->input->path;
    if (outcome == TOO_LONG)
        problems_add(reader->problems, event ? SEVERITY_ERROR : SEVERITY_NOTE, path, AT_BYTE(start),
                     "%s is longer than the limit of %zu MiB, and is left out", what,
                     LONGEST_EVENT >> 20);
    else if (stop->too_deep)
        problems_add(reader->problems, SEVERITY_ERROR, path, AT_BYTE(start),
                     "%s nests deeper than the limit of %d, and is left out", what, DEEPEST_JSON);
    else
        problems_add(reader->problems, SEVERITY_ERROR, path, AT_BYTE(start),
                     "%s is malformed JSON at byte %" PRIu64 ", and is left out", what, fault);
    if (!found) {
        stop_reading(reader, SEVERITY_NOTE, reader->source.produced, NULL);
        reader->facts.cut_short |= !closed; /* as by the zeros that a crash leaves */
    }
    return 0;
}

static void read_start(struct reader *reader)
{
    struct str head = {reader->json.at, unread(&reader->json)};
    if (str_take(&head, UTF8_BOM)) {
        reader->json.at = head.data;
    } else if (json_take(&reader->json, '{')) {
        reader->state = READ_KEYS;
    } else if (json_take(&reader->json, '[')) {
        reader->state = READ_EVENTS;
        reader->bare = true;
    } else {
        stop_reading(reader, SEVERITY_ERROR, 0,
                     "is no Chrome trace: expected JSON in UTF-8 that starts with { or [");
    }
}

static int read_key(struct reader *reader, struct error *err)
{
    if (json_take(&reader->json, '}')) {
        reader->state = READ_END;
        return 0;
    }
    struct member member;
    struct json stop;
    const int outcome = attempt(reader, scan_member, &member, &stop, err);
    if (outcome != SCANNED)
        return outcome < 0 ? outcome : skip_damage(reader, outcome, &stop, err);
    /* A number that touches the end of the file may have lost digits. */
    if (unread(&stop) || stop.at[-1] == '[' || member.value.type != JSON_NUMBER)
        take_member(reader, &member);
    reader->json.at = stop.at;
    return 0;
}

static int read_event(struct reader *reader, struct written_event *event, struct error *err)
{
    if (json_take(&reader->json, ']')) {
        reader->state = reader->bare ? READ_END : READ_KEYS;
        return 0;
    }
    struct json stop;
    const int outcome = attempt(reader, scan_event, event, &stop, err);
    if (outcome != SCANNED)
        return outcome < 0 ? outcome : skip_damage(reader, outcome, &stop, err);
    event->offset = offset_of(reader, &reader->json);
    reader->json.at = stop.at;
    reader->has_events = true;
    if (!reader->facts.first_pid)
        to_rank(*field_of(event, FIELD_PID), &reader->facts.first_pid);
    if (stop.flawed && !reader->flaw_noted) {
        reader->flaw_noted = true;
        problems_add(reader->problems, SEVERITY_NOTE, reader->input->path, AT_BYTE(event->offset),
                     "has strings with control characters, stray backslashes or invalid UTF-8, "
                     "first in this event; they are kept as text");
    }
    return event->present != 0; /* JAX ends its array with {} */
}

static void read_end_of_file(struct reader *reader)
{
    const uint64_t size = reader->source.produced;
    if (reader->state == READ_START)
        stop_reading(reader, SEVERITY_UNFINISHED, 0, "is empty");
    else if (reader->state != READ_END && reader->bare && !reader->has_events)
        stop_reading(reader, SEVERITY_UNFINISHED, size, "ends before its first event");
    else if (reader->state != READ_END && reader->bare)
        stop_reading(reader, SEVERITY_NOTE, size, "leaves its array open, as the format allows");
    else if (reader->state != READ_END)
        stop_reading(reader, SEVERITY_UNFINISHED, size, "ends before its closing brace");
    else if (!reader->bare && !reader->facts.has_trace_keys)
        stop_reading(reader, SEVERITY_ERROR, 0, "is no Chrome trace: it has no traceEvents");
    else
        stop_reading(reader, SEVERITY_NOTE, size, NULL);
}

/* Something follows the closing bracket, so that may have been a stray one. */
static int read_surplus(struct reader *reader, struct error *err)
{
    problems_add(reader->problems, SEVERITY_ERROR, reader->input->path,
                 AT_BYTE(offset_of(reader, &reader->json)),
                 "goes on behind its closing bracket; only events are taken from there");
    int found = *reader->json.at == '{' ? at_event(reader, err) : 0;
    char last;
    if (found)
        reader->state = READ_EVENTS;
    else
        found = recover(reader, &last, err);
    return MIN(found, 0);
}

int reader_next(struct reader *reader, struct written_event *event, struct error *err)
{
    int result = 0;
    while (result == 0 && reader->state != READ_DONE) {
        if (skip_separators(reader, err) < 0)
            return error_code(err);
        if (unread(&reader->json) == 0)
            read_end_of_file(reader);
        else if (reader->state == READ_EVENTS)
            result = read_event(reader, event, err);
        else if (reader->state == READ_KEYS)
            result = read_key(reader, err);
        else if (reader->state == READ_START)
            read_start(reader);
        else
            result = read_surplus(reader, err);
    }
    return result;
}
