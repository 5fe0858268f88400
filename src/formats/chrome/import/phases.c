#include "formats/chrome/import/phases.h"

#include "base/date.h"
#include "base/escape.h"
#include "base/hash.h"
#include "formats/chrome/derive/names.h"

#include <math.h>
#include <stdlib.h>

#define MOST_NAME_BYTES ((size_t)64 << 20) /* for one file's events, and for its tracks */
/* From time 0 to a trace, in lengths of it, for events there to be strays. */
#define LEAST_GAP 100
#define LONGEST_COUNTER_NAME 4096 /* it is repeated in the name of each of its values */

static int refuse(struct event_parser *parser, const struct written_event *event, const char *why)
{
    problems_add(parser->problems, SEVERITY_ERROR, parser->file, AT_BYTE(event->offset),
                 "an event is left out: %s", why);
    return 0;
}

/* A value's bytes, in `scratch` if they need decoding. Check the scratch buffers afterwards. */
static struct str text_of(const struct json_value *value, struct buf *scratch)
{
    if (value->plain)
        return value->text;
    scratch->size = 0;
    json_decode(value, scratch);
    return buf_str(scratch);
}

static struct str id_of(const struct json_value *value, struct buf *scratch)
{
    return value->plain ? id_text(value) : text_of(value, scratch);
}

static int check_scratch(const struct event_parser *parser, struct error *err)
{
    const bool failed = parser->name.failed || parser->category.failed || parser->pid.failed ||
                        parser->tid.failed || parser->args.failed;
    return failed ? FAIL_MEMORY(err) : 0;
}

/* 1 with the index of the event's track, or 0 if there are too many. */
static int find_track(struct event_parser *parser, const struct written_event *event,
                      enum track_kind kind, uint32_t *track, struct error *err)
{
    const struct str pid = id_of(field_of(event, FIELD_PID), &parser->pid);
    struct str tid = STR("");
    if (kind == TRACK_THREAD || kind == TRACK_ASYNCHRONOUS)
        tid = id_of(field_of(event, kind == TRACK_THREAD ? FIELD_TID : FIELD_CAT), &parser->tid);
    *track = tracks_get(&parser->tracks, kind, pid, tid);
    if (*track == TOO_MANY_TRACKS)
        fault_count_add(&parser->without_track, event->offset);
    return *track == STRTAB_NONE ? FAIL_MEMORY(err) : *track != TOO_MANY_TRACKS;
}

/* STRTAB_NONE without memory. */
static uint32_t find_name(struct event_parser *parser, struct str name, uint64_t offset)
{
    const uint32_t known = strtab_find(&parser->names, name);
    if (known != STRTAB_NONE)
        return known;
    if (strtab_cost(&parser->names) + name.size > MOST_NAME_BYTES) {
        fault_count_add(&parser->without_name, offset);
        return NAME_BEYOND_LIMIT;
    }
    return strtab_add(&parser->names, name);
}

static struct str name_of(struct event_parser *parser, const struct written_event *event)
{
    const struct str name = text_of(field_of(event, FIELD_NAME), &parser->name);
    return name.size ? name : STR("(unnamed)");
}

/* In valid UTF-8. */
static struct str category_of(struct event_parser *parser, const struct written_event *event)
{
    const struct json_value *category = field_of(event, FIELD_CAT);
    if (category->plain)
        return category->text;
    parser->category.size = 0;
    escape_utf8(&parser->category, text_of(category, &parser->name));
    return buf_str(&parser->category);
}

/* Always an object, or empty. */
static struct str args_of(struct event_parser *parser, const struct written_event *event)
{
    const struct json_value *args = field_of(event, FIELD_ARGS);
    if (args->type == JSON_OBJECT || args->type == JSON_ABSENT)
        return args->type == JSON_OBJECT && args->text.size > 2 ? args->text : STR("");
    parser->args.size = 0;
    buf_text(&parser->args, "{\"args\":");
    buf_str_add(&parser->args, args->text);
    buf_char(&parser->args, '}');
    return buf_str(&parser->args);
}

/* Viewers read a string as hexadecimal, so 16 and "0x10" are one id. */
static uint64_t hash_id(uint64_t hash, const struct json_value *id)
{
    uint64_t number = 0;
    if (id->type != JSON_STRING)
        return str_to_u64(id_text(id), &number) ? hash_u64(hash, number)
                                                : hash_bytes(~hash, id->text.data, id->text.size);
    char digits[20] = "", *end;
    memcpy(digits, id->text.data, MIN(id->text.size, sizeof digits - 1));
    errno = 0;
    number = strtoull(digits, &end, 16);
    const bool whole = errno == 0 && (size_t)(end - digits) == id->text.size;
    return whole ? hash_u64(hash, number) : hash_bytes(~hash, id->text.data, id->text.size);
}

/* Extends `hash` by the event's "id" or "id2". False if it has neither. */
static bool hash_event_id(const struct written_event *event, uint64_t *hash)
{
    struct json_value id = *field_of(event, FIELD_ID);
    if (id.type == JSON_ABSENT)
        id = json_find(field_of(event, FIELD_ID2), "global");
    if (id.type == JSON_ABSENT) {
        const struct str pid = field_of(event, FIELD_PID)->text;
        id = json_find(field_of(event, FIELD_ID2), "local");
        *hash = hash_bytes(*hash, pid.data, pid.size);
    }
    *hash = hash_id(*hash, &id);
    return id.type != JSON_ABSENT;
}

static bool read_time(const struct json_value *value, int64_t *ns)
{
    return json_to_fixed(value, 3, ns) && *ns > -TIME_LIMIT && *ns < TIME_LIMIT;
}

static void take_bound_flow(const struct event_parser *parser, const struct written_event *event,
                            struct parsed_head *head)
{
    if (field_of(event, FIELD_BIND_ID)->type == JSON_ABSENT)
        return;
    const bool in = str_is(field_of(event, FIELD_FLOW_IN)->text, "true");
    const bool out = str_is(field_of(event, FIELD_FLOW_OUT)->text, "true");
    head->flow_phase = in && out ? FLOW_STEP : in ? FLOW_END : out ? FLOW_START : FLOW_NONE;
    head->flow = hash_id(parser->salt, field_of(event, FIELD_BIND_ID));
}

/* Completes an event that has its time and kind, and passes it on. */
static int add_parsed(struct event_parser *parser, const struct written_event *event,
                      struct parsed_event *parsed, struct error *err)
{
    struct parsed_head *head = &parsed->head;
    const int found = find_track(
        parser, event, head->asynchronous ? TRACK_ASYNCHRONOUS : TRACK_THREAD, &head->track, err);
    if (found <= 0)
        return found;
    if (head->kind != PARSED_END || head->asynchronous)
        head->name = find_name(parser, name_of(parser, event), event->offset);
    struct event_detail detail = {category_of(parser, event)};
    const bool flow = head->kind == PARSED_FLOW || head->kind == PARSED_FLOW_TO_NEXT;
    detail.args = flow ? STR("") : args_of(parser, event);
    if (head->name == STRTAB_NONE || check_scratch(parser, err) < 0)
        return FAIL_MEMORY(err);
    if (head->kind == PARSED_SLICE && runs_on_device(category_named(detail.category)))
        parser->tracks.all.items[head->track].has_kernels = true;
    const struct str category = detail.category;
    if (flow)
        head->flow = hash_bytes(hash_u64(head->id, head->name), category.data, category.size);
    else if (head->global)
        head->id = hash_bytes(head->id, category.data, category.size);
    const bool half = head->kind == PARSED_BEGIN || head->kind == PARSED_END;
    return parsed_add(half ? parser->unpaired : parser->events, parsed, detail, err);
}

static int take_complete(struct event_parser *parser, const struct written_event *event,
                         struct parsed_event *parsed, struct error *err)
{
    int64_t *duration = &parsed->head.duration;
    if (!read_time(field_of(event, FIELD_DUR), duration) || *duration < 0 ||
        parsed->time + *duration >= TIME_LIMIT)
        return refuse(
            parser, event,
            "its \"dur\" is missing, negative or no time in microseconds that ends within 2^62 ns");
    parser->last_time = MAX(parser->last_time, parsed->time + *duration);
    take_bound_flow(parser, event, &parsed->head);
    return add_parsed(parser, event, parsed, err);
}

/* Each member of "args" is a counter of its own, named as viewers name it. */
static int take_counters(struct event_parser *parser, const struct written_event *event,
                         struct parsed_event *parsed, struct error *err)
{
    const struct json_value *args = field_of(event, FIELD_ARGS), *id = field_of(event, FIELD_ID);
    if (args->type != JSON_OBJECT)
        return refuse(parser, event, "a counter needs its values in \"args\"");
    const int found = find_track(parser, event, TRACK_COUNTERS, &parsed->head.track, err);
    if (found <= 0)
        return found;
    struct buf *name = &parser->name;
    name->size = 0;
    json_decode(field_of(event, FIELD_NAME), name);
    if (id->type != JSON_ABSENT) {
        buf_text(name, " id: ");
        json_decode(id, name);
    }
    if (name->size > LONGEST_COUNTER_NAME)
        return refuse(parser, event, "a counter's name is longer than the limit of 4096 bytes");
    buf_char(name, ' ');
    const size_t prefix = name->size;
    struct json json = json_of(str_from(args->text, 1));
    struct json_value key, value;
    /* The offset also orders events of equal time, so each value gets one of its own. */
    for (; json_member(&json, &key) > 0 && json_scan(&json, &value); parsed->offset++) {
        if (!str_to_double(value.text, &parsed->head.value) || !isfinite(parsed->head.value)) {
            problems_add(parser->problems, SEVERITY_ERROR, parser->file, AT_BYTE(event->offset),
                         "a counter's value is no number, and is left out");
            continue;
        }
        name->size = prefix;
        json_decode(&key, name);
        parsed->head.name = find_name(parser, buf_str(name), event->offset);
        if (parsed->head.name == STRTAB_NONE || check_scratch(parser, err) < 0)
            return FAIL_MEMORY(err);
        if (parsed_add(parser->events, parsed, NO_DETAIL, err) < 0)
            return error_code(err);
    }
    return 0;
}

static int take_metadata(struct event_parser *parser, const struct written_event *event,
                         struct error *err)
{
    struct str what = field_of(event, FIELD_NAME)->text;
    const bool of_thread = str_take(&what, "thread_");
    if ((!of_thread && !str_take(&what, "process_")) ||
        (!str_is(what, "name") && !str_is(what, "labels") && !str_is(what, "sort_index")))
        return 0;
    char key[sizeof "sort_index"] = "";
    memcpy(key, what.data, what.size);
    const struct json_value value = json_find(field_of(event, FIELD_ARGS), key);
    if (value.type == JSON_ABSENT)
        return refuse(parser, event, "it lacks the value that its name calls for in \"args\"");
    uint32_t index;
    const int found =
        find_track(parser, event, of_thread ? TRACK_THREAD : TRACK_PROCESS, &index, err);
    if (found <= 0)
        return found;
    struct track *track = &parser->tracks.all.items[index];
    if (str_is(what, "sort_index")) {
        json_to_fixed(&value, 0, &track->sort_index);
        return check_scratch(parser, err);
    }
    if (tracks_cost(&parser->tracks) > MOST_NAME_BYTES) {
        fault_count_add(&parser->without_name, event->offset);
        return check_scratch(parser, err);
    }
    const char *text = tracks_keep(&parser->tracks, str_trim(text_of(&value, &parser->name)));
    if (!text)
        return FAIL_MEMORY(err);
    *(str_is(what, "name") ? &track->name : &track->labels) = text;
    return check_scratch(parser, err);
}

/* S, T, p and F are the old forms of b, n and e; I and R are those of i. */
static const struct phase {
    bool known, asynchronous;
    uint8_t kind, flow_phase;
} phases[128] = {
    ['X'] = {true, false, PARSED_SLICE},
    ['B'] = {true, false, PARSED_BEGIN},
    ['E'] = {true, false, PARSED_END},
    ['i'] = {true, false, PARSED_MARK},
    ['I'] = {true, false, PARSED_MARK},
    ['R'] = {true, false, PARSED_MARK},
    ['C'] = {true, false, PARSED_VALUE},
    ['s'] = {true, false, PARSED_FLOW, FLOW_START},
    ['t'] = {true, false, PARSED_FLOW, FLOW_STEP},
    ['f'] = {true, false, PARSED_FLOW, FLOW_END},
    ['b'] = {true, true, PARSED_BEGIN},
    ['S'] = {true, true, PARSED_BEGIN},
    ['n'] = {true, true, PARSED_MARK},
    ['T'] = {true, true, PARSED_MARK},
    ['p'] = {true, true, PARSED_MARK},
    ['e'] = {true, true, PARSED_END},
    ['F'] = {true, true, PARSED_END},
};

static void note_time(struct event_parser *parser, int64_t time)
{
    parser->last_time = MAX(parser->last_time, time);
    parser->timed_count++;
    if (time < SECOND)
        parser->near_zero_count++;
    else
        parser->first_later = MIN(parser->first_later, time);
}

int64_t parser_first_time(const struct event_parser *parser)
{
    const int64_t first = parser->first_later;
    const bool lies_far_later =
        parser->near_zero_count < parser->timed_count - parser->near_zero_count &&
        first > 24 * HOUR && first / LEAST_GAP > parser->last_time - first;
    return lies_far_later ? first : INT64_MIN;
}

int parser_take(struct event_parser *parser, const struct written_event *event, struct error *err)
{
    const struct json_value *ph = field_of(event, FIELD_PH);
    if (ph->type != JSON_STRING || ph->text.size != 1 || !ph->plain)
        return refuse(parser, event, "its \"ph\" is missing, or not one letter");
    if (ph->text.data[0] == 'M')
        return take_metadata(parser, event, err);
    const struct phase phase = phases[(unsigned char)ph->text.data[0]];
    if (!phase.known) {
        fault_count_add(&parser->unknown, event->offset);
        return 0;
    }
    struct parsed_event parsed = {.head = {.id = parser->salt,
                                           .kind = phase.kind,
                                           .flow_phase = phase.flow_phase,
                                           .asynchronous = phase.asynchronous},
                                  .offset = event->offset};
    if (!read_time(field_of(event, FIELD_TS), &parsed.time))
        return refuse(parser, event,
                      "its \"ts\" is missing, or no time in microseconds within 2^62 ns");
    if ((phase.asynchronous || phase.flow_phase) && !hash_event_id(event, &parsed.head.id))
        return refuse(parser, event, "it has no \"id\"");
    parsed.head.global =
        phase.asynchronous && json_find(field_of(event, FIELD_ID2), "global").type != JSON_ABSENT;
    note_time(parser, parsed.time);
    if (phase.kind == PARSED_SLICE)
        return take_complete(parser, event, &parsed, err);
    if (phase.kind == PARSED_VALUE)
        return take_counters(parser, event, &parsed, err);
    if (phase.kind == PARSED_BEGIN || phase.kind == PARSED_MARK)
        take_bound_flow(parser, event, &parsed.head);
    if (phase.flow_phase == FLOW_END && !str_is(field_of(event, FIELD_BP)->text, "e"))
        parsed.head.kind = PARSED_FLOW_TO_NEXT;
    return add_parsed(parser, event, &parsed, err);
}

int parser_start(struct event_parser *parser, struct error *err)
{
    parser->last_time = INT64_MIN;
    parser->first_later = INT64_MAX;
    const bool named = find_name(parser, STR("flow"), 0) == NAME_OF_BOUND_FLOWS &&
                       find_name(parser, STR("(too many names)"), 0) == NAME_BEYOND_LIMIT;
    return named ? 0 : FAIL_MEMORY(err);
}

void parser_finish(const struct event_parser *parser)
{
    fault_count_report(
        &parser->unknown, parser->problems, SEVERITY_NOTE, parser->file,
        "an event whose phase is not shown, such as an object or a sample, is left out");
    fault_count_report(
        &parser->without_track, parser->problems, SEVERITY_ERROR, parser->file,
        "an event is left out, since the file has reached the limit of 65536 tracks");
    fault_count_report(
        &parser->without_name, parser->problems, SEVERITY_ERROR, parser->file,
        "an event or a track loses its name, since the file has reached the limit of 64 "
        "MiB of names");
}

void parser_release(struct event_parser *parser)
{
    tracks_release(&parser->tracks);
    strtab_release(&parser->names);
    struct buf *const scratch[] = {&parser->name, &parser->category, &parser->pid, &parser->tid,
                                   &parser->args};
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        buf_release(scratch[i]);
}
