#include "formats/chrome/phases.h"

#include "base/escape.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

#define MOST_NAME_BYTES ((size_t)64 << 20) /* for one file's events, and for its tracks */
#define LONGEST_COUNTER_NAME 4096          /* it is repeated in the name of each of its values */

static int refuse(struct intake *intake, const struct written_event *event, const char *why)
{
    problems_add(intake->problems, SEVERITY_ERROR, intake->file, AT_BYTE(event->offset),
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

static int check_scratch(const struct intake *intake, struct error *err)
{
    const bool failed = intake->name.failed || intake->category.failed || intake->pid.failed ||
                        intake->tid.failed || intake->args.failed;
    return failed ? FAIL_MEMORY(err) : 0;
}

/* 1 with the index of the event's track, or 0 if there are too many. */
static int find_track(struct intake *intake, const struct written_event *event,
                      enum track_kind kind, uint32_t *track, struct error *err)
{
    const struct str pid = id_of(field_of(event, FIELD_PID), &intake->pid);
    struct str tid = STR("");
    if (kind == TRACK_THREAD || kind == TRACK_ASYNCHRONOUS)
        tid = id_of(field_of(event, kind == TRACK_THREAD ? FIELD_TID : FIELD_CAT), &intake->tid);
    *track = tracks_get(&intake->tracks, kind, pid, tid);
    if (*track == TOO_MANY_TRACKS)
        tally_add(&intake->trackless, event->offset);
    return *track == STRTAB_NONE ? FAIL_MEMORY(err) : *track != TOO_MANY_TRACKS;
}

/* STRTAB_NONE without memory. */
static uint32_t find_name(struct intake *intake, struct str name, uint64_t offset)
{
    const uint32_t known = strtab_find(&intake->names, name);
    if (known != STRTAB_NONE)
        return known;
    if (strtab_cost(&intake->names) + name.size > MOST_NAME_BYTES) {
        tally_add(&intake->nameless, offset);
        return NAME_BEYOND_LIMIT;
    }
    return strtab_add(&intake->names, name);
}

static struct str name_of(struct intake *intake, const struct written_event *event)
{
    const struct str name = text_of(field_of(event, FIELD_NAME), &intake->name);
    return name.size ? name : STR("(unnamed)");
}

/* In valid UTF-8. */
static struct str category_of(struct intake *intake, const struct written_event *event)
{
    const struct json_value *category = field_of(event, FIELD_CAT);
    if (category->plain)
        return category->text;
    intake->category.size = 0;
    escape_utf8(&intake->category, text_of(category, &intake->name));
    return buf_str(&intake->category);
}

/* Always an object, or empty. */
static struct str args_of(struct intake *intake, const struct written_event *event)
{
    const struct json_value *args = field_of(event, FIELD_ARGS);
    if (args->type == JSON_OBJECT || args->type == JSON_ABSENT)
        return args->type == JSON_OBJECT && args->text.size > 2 ? args->text : STR("");
    intake->args.size = 0;
    buf_text(&intake->args, "{\"args\":");
    buf_str_add(&intake->args, args->text);
    buf_char(&intake->args, '}');
    return buf_str(&intake->args);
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

static void take_bound_flow(const struct intake *intake, const struct written_event *event,
                            struct piece_head *head)
{
    if (field_of(event, FIELD_BIND_ID)->type == JSON_ABSENT)
        return;
    const bool in = str_is(field_of(event, FIELD_FLOW_IN)->text, "true");
    const bool out = str_is(field_of(event, FIELD_FLOW_OUT)->text, "true");
    head->flow_phase = in && out ? FLOW_STEP : in ? FLOW_END : out ? FLOW_START : FLOW_NONE;
    head->id = hash_id(intake->salt, field_of(event, FIELD_BIND_ID));
}

/* Completes a piece that has its time and kind, and passes it on. */
static int add_piece(struct intake *intake, const struct written_event *event,
                     struct chrome_piece *piece, struct error *err)
{
    struct piece_head *head = &piece->head;
    const int found = find_track(
        intake, event, head->asynchronous ? TRACK_ASYNCHRONOUS : TRACK_THREAD, &head->track, err);
    if (found <= 0)
        return found;
    if (head->kind != PIECE_END || head->asynchronous)
        head->name = find_name(intake, name_of(intake, event), event->offset);
    struct event_detail detail = {category_of(intake, event)};
    const bool flow = head->kind == PIECE_FLOW || head->kind == PIECE_FLOW_TO_NEXT;
    detail.args = flow ? STR("") : args_of(intake, event);
    if (head->name == STRTAB_NONE || check_scratch(intake, err) < 0)
        return FAIL_MEMORY(err);
    if (flow) {
        const struct str category = detail.category;
        head->id = hash_bytes(hash_u64(head->id, head->name), category.data, category.size);
    }
    const bool half = head->kind == PIECE_BEGIN || head->kind == PIECE_END;
    return piece_add(half ? intake->halves : intake->pieces, piece, detail, err);
}

static int take_complete(struct intake *intake, const struct written_event *event,
                         struct chrome_piece *piece, struct error *err)
{
    int64_t *duration = &piece->head.duration;
    if (!read_time(field_of(event, FIELD_DUR), duration) || *duration < 0 ||
        piece->time + *duration >= TIME_LIMIT)
        return refuse(
            intake, event,
            "its \"dur\" is missing, negative or no time in microseconds that ends within 2^62 ns");
    intake->last_time = MAX(intake->last_time, piece->time + *duration);
    take_bound_flow(intake, event, &piece->head);
    return add_piece(intake, event, piece, err);
}

/* Each member of "args" is a counter of its own, named as viewers name it. */
static int take_counters(struct intake *intake, const struct written_event *event,
                         struct chrome_piece *piece, struct error *err)
{
    const struct json_value *args = field_of(event, FIELD_ARGS), *id = field_of(event, FIELD_ID);
    if (args->type != JSON_OBJECT)
        return refuse(intake, event, "a counter needs its values in \"args\"");
    const int found = find_track(intake, event, TRACK_COUNTERS, &piece->head.track, err);
    if (found <= 0)
        return found;
    struct buf *name = &intake->name;
    name->size = 0;
    json_decode(field_of(event, FIELD_NAME), name);
    if (id->type != JSON_ABSENT) {
        buf_text(name, " id: ");
        json_decode(id, name);
    }
    if (name->size > LONGEST_COUNTER_NAME)
        return refuse(intake, event, "a counter's name is longer than the limit of 4096 bytes");
    buf_char(name, ' ');
    const size_t prefix = name->size;
    struct json json = json_of(str_from(args->text, 1));
    struct json_value key, value;
    /* The offset also orders pieces of equal time, so each value gets one of its own. */
    for (; json_member(&json, &key) > 0 && json_scan(&json, &value); piece->offset++) {
        if (!str_to_double(value.text, &piece->head.value) || !isfinite(piece->head.value)) {
            problems_add(intake->problems, SEVERITY_ERROR, intake->file, AT_BYTE(event->offset),
                         "a counter's value is no number, and is left out");
            continue;
        }
        name->size = prefix;
        json_decode(&key, name);
        piece->head.name = find_name(intake, buf_str(name), event->offset);
        if (piece->head.name == STRTAB_NONE || check_scratch(intake, err) < 0)
            return FAIL_MEMORY(err);
        if (piece_add(intake->pieces, piece, NO_DETAIL, err) < 0)
            return error_code(err);
    }
    return 0;
}

static int take_metadata(struct intake *intake, const struct written_event *event,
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
        return refuse(intake, event, "it lacks the value that its name calls for in \"args\"");
    uint32_t index;
    const int found =
        find_track(intake, event, of_thread ? TRACK_THREAD : TRACK_PROCESS, &index, err);
    if (found <= 0)
        return found;
    struct track *track = &intake->tracks.all.items[index];
    if (str_is(what, "sort_index")) {
        json_to_fixed(&value, 0, &track->sort_index);
        return check_scratch(intake, err);
    }
    if (tracks_cost(&intake->tracks) > MOST_NAME_BYTES) {
        tally_add(&intake->nameless, event->offset);
        return check_scratch(intake, err);
    }
    const char *text = tracks_keep(&intake->tracks, str_trim(text_of(&value, &intake->name)));
    if (!text)
        return FAIL_MEMORY(err);
    *(str_is(what, "name") ? &track->name : &track->labels) = text;
    return check_scratch(intake, err);
}

/* S, T, p and F are the old forms of b, n and e; I and R are those of i. */
static const struct phase {
    bool known, asynchronous;
    uint8_t kind, flow_phase;
} phases[128] = {
    ['X'] = {true, false, PIECE_SLICE},
    ['B'] = {true, false, PIECE_BEGIN},
    ['E'] = {true, false, PIECE_END},
    ['i'] = {true, false, PIECE_MARK},
    ['I'] = {true, false, PIECE_MARK},
    ['R'] = {true, false, PIECE_MARK},
    ['C'] = {true, false, PIECE_VALUE},
    ['s'] = {true, false, PIECE_FLOW, FLOW_START},
    ['t'] = {true, false, PIECE_FLOW, FLOW_STEP},
    ['f'] = {true, false, PIECE_FLOW, FLOW_END},
    ['b'] = {true, true, PIECE_BEGIN},
    ['S'] = {true, true, PIECE_BEGIN},
    ['n'] = {true, true, PIECE_MARK},
    ['T'] = {true, true, PIECE_MARK},
    ['p'] = {true, true, PIECE_MARK},
    ['e'] = {true, true, PIECE_END},
    ['F'] = {true, true, PIECE_END},
};

int intake_event(struct intake *intake, const struct written_event *event, struct error *err)
{
    const struct json_value *ph = field_of(event, FIELD_PH);
    if (ph->type != JSON_STRING || ph->text.size != 1 || !ph->plain)
        return refuse(intake, event, "its \"ph\" is missing, or not one letter");
    if (ph->text.data[0] == 'M')
        return take_metadata(intake, event, err);
    const struct phase phase = phases[(unsigned char)ph->text.data[0]];
    if (!phase.known) {
        tally_add(&intake->unknown, event->offset);
        return 0;
    }
    struct chrome_piece piece = {.head = {.id = intake->salt,
                                          .kind = phase.kind,
                                          .flow_phase = phase.flow_phase,
                                          .asynchronous = phase.asynchronous},
                                 .offset = event->offset};
    if (!read_time(field_of(event, FIELD_TS), &piece.time))
        return refuse(intake, event,
                      "its \"ts\" is missing, or no time in microseconds within 2^62 ns");
    if ((phase.asynchronous || phase.flow_phase) && !hash_event_id(event, &piece.head.id))
        return refuse(intake, event, "it has no \"id\"");
    intake->last_time = MAX(intake->last_time, piece.time);
    if (phase.kind == PIECE_SLICE)
        return take_complete(intake, event, &piece, err);
    if (phase.kind == PIECE_VALUE)
        return take_counters(intake, event, &piece, err);
    if (phase.kind == PIECE_BEGIN && !phase.asynchronous)
        take_bound_flow(intake, event, &piece.head);
    if (phase.flow_phase == FLOW_END && !str_is(field_of(event, FIELD_BP)->text, "e"))
        piece.head.kind = PIECE_FLOW_TO_NEXT;
    return add_piece(intake, event, &piece, err);
}

int intake_start(struct intake *intake, struct error *err)
{
    intake->last_time = INT64_MIN;
    const bool named = find_name(intake, STR("flow"), 0) == NAME_OF_BOUND_FLOWS &&
                       find_name(intake, STR("(too many names)"), 0) == NAME_BEYOND_LIMIT;
    return named ? 0 : FAIL_MEMORY(err);
}

void intake_finish(const struct intake *intake)
{
    tally_report(&intake->unknown, intake->problems, SEVERITY_NOTE, intake->file,
                 "an event whose phase is not shown, such as an object or a sample, is left out");
    tally_report(&intake->trackless, intake->problems, SEVERITY_ERROR, intake->file,
                 "an event is left out, since the file has reached the limit of 65536 tracks");
    tally_report(&intake->nameless, intake->problems, SEVERITY_ERROR, intake->file,
                 "an event or a track loses its name, since the file has reached the limit of 64 "
                 "MiB of names");
}

void intake_release(struct intake *intake)
{
    tracks_release(&intake->tracks);
    strtab_release(&intake->names);
    struct buf *const scratch[] = {&intake->name, &intake->category, &intake->pid, &intake->tid,
                                   &intake->args};
    for (size_t i = 0; i < COUNT_OF(scratch); i++)
        buf_release(scratch[i]);
}
