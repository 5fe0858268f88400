#include "analysis/failures/incident.h"

#include "base/escape.h"
#include "base/hash.h"
#include "base/json.h"

enum {
    LONGEST_QUOTE = 300,
    MOST_REASONS = 3,
    LONG_FIELD = 60
};

static bool is_decoration(char c)
{
    return is_blank(c) || (c && strchr("-=*#%!~>:|", c));
}

/* Drops what leads up to the words: rules, and fields such as "[node3:4711]". */
static struct str without_fields(struct str message)
{
    for (struct str rest = message; rest.size;) {
        const char *end = rest.data[0] == '[' ? memchr(rest.data, ']', rest.size) : NULL;
        struct str behind = rest;
        if (end && (end + 1 == rest.data + rest.size || end[1] != ','))
            rest = str_from(rest, (size_t)(end + 1 - rest.data));
        else if (log_level_named(take_name_word(&behind)) == LEVEL_BENIGN && behind.size)
            rest = behind;
        else if (is_decoration(rest.data[0]))
            rest = str_from(rest, 1);
        else
            return rest;
    }
    return message;
}

/* "[/home/build/gloo/transport/tcp/pair.cc:553] " says nothing to the program's author. */
static struct str find_long_field(struct str text)
{
    const char *open = memchr(text.data, '[', text.size);
    struct str field = str_from(text, open ? (size_t)(open - text.data) : text.size);
    const char *end = str_find(field, "] ");
    const size_t size = end ? (size_t)(end - field.data) + 2 : 0;
    field.size = size >= LONG_FIELD && memchr(field.data, '/', size) ? size : 0;
    return field;
}

static void add_within(struct buf *out, struct str text)
{
    size_t size = 0;
    while (size < text.size && out->size + size < LONGEST_QUOTE)
        size += MAX(utf8_size(str_from(text, size)), 1);
    for (size_t i = 0; i < size; i++)
        buf_char(out, (char)(text.data[i] ? text.data[i] : ' '));
    if (size < text.size && !str_ends(buf_str(out), "..."))
        buf_text(out, "...");
}

struct str words_of(const struct log_record *record)
{
    static const char *const keys[] = {"message", "msg", "event"};
    struct json json = json_of(record->output);
    struct json_value object;
    if (!str_starts(record->output, "{") || !json_scan(&json, &object))
        return record->message;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct json_value value = json_find(&object, keys[i]);
        if (value.type == JSON_STRING)
            return value.text;
    }
    return record->output;
}

void quote_message(struct buf *out, struct str message)
{
    message = without_fields(message);
    while (message.size && message.data[message.size - 1] != ':' &&
           is_decoration(message.data[message.size - 1]))
        message.size--;
    const struct str field = find_long_field(message);
    const size_t before = (size_t)(field.data - message.data);
    add_within(out, (struct str){message.data, before});
    add_within(out, str_from(message, before + field.size));
}

/* Words with a digit count as one and the same. */
static uint64_t signature_of(struct str text)
{
    uint64_t hash = 0;
    while (text.size) {
        const struct str word = take_name_word(&text);
        if (!word.size)
            text = str_from(text, 1);
        else if (!has_digit(word))
            hash = hash_bytes(hash, word.data, word.size);
    }
    return hash;
}

/* What a line says by itself. */
struct reading {
    enum phrase_kind kind;
    bool fatal, goes_on, heading;
    bool of_launcher;
};

static struct reading read_line(struct str text)
{
    struct reading reading = {0};
    bool of_peers = false, waited = false;
    for (struct phrase phrase; phrase_next(&text, &phrase);) {
        of_peers |= phrase.kind == PHRASE_PEERS;
        waited |= phrase.traits & PHRASE_WAITED;
        reading.fatal |= phrase.traits & PHRASE_FATAL;
        reading.heading |= phrase.traits & PHRASE_HEADING;
        reading.goes_on |= phrase.traits & PHRASE_GOES_ON;
        reading.of_launcher |= phrase_is_of_launcher(phrase.kind);
        if (phrase_is_of_error(phrase.kind))
            reading.kind = MAX(reading.kind, phrase.kind);
    }
    if (reading.of_launcher)
        reading.kind = PHRASE_REPORT;
    else if (reading.kind == PHRASE_BROKEN && of_peers)
        reading.kind = waited ? PHRASE_TIMEOUT : PHRASE_PEER_LOST;
    return reading;
}

static bool is_hooked(const struct log_record *record)
{
    const struct str prefix = {record->text.data, record->text.size - record->output.size};
    return !record->stamped && str_find(prefix, "[rank");
}

/* PyTorch raises a worker's exception again, with the worker's traceback in its message. */
static bool is_original(const struct log_record *record)
{
    return str_starts(record->message, "Original Traceback");
}

bool incident_is_parted(const struct incident_draft *draft, const struct error_matcher *matcher,
                        const struct log_record *record)
{
    const struct incident *incident = &draft->incident;
    if (!incident->kind || draft->wraps)
        return false;
    if (matcher->line == LINE_TRACEBACK)
        return draft->last != LINE_CHAIN && !is_original(record) &&
               (incident->traceback || incident->fatal || is_hooked(record));
    if (matcher->line > LINE_REASON || incident->kind == PHRASE_REPORT)
        return false;
    const struct reading reading = read_line(record->output);
    return reading.of_launcher || (reading.fatal && incident->traceback);
}

static void set_text(struct incident_draft *draft, struct str message, enum phrase_kind kind)
{
    draft->text.size = 0;
    quote_message(&draft->text, message);
    draft->text_kind = kind;
}

/*
 * Of chained exceptions, the first tells who is to blame: an error in a handler is not the rank's
 * fault if a timeout led there, and a timeout is no excuse if the rank's own error did.
 */
static void add_exception(struct incident_draft *draft, struct str message, enum phrase_kind kind)
{
    struct incident *incident = &draft->incident;
    kind = kind ? kind : PHRASE_ERROR;
    const bool both_own = incident_is_own(incident) && kind <= PHRASE_FAULT;
    if (draft->has_exception && !both_own && incident->kind != PHRASE_BROKEN)
        return;
    if (!draft->has_exception || incident->kind != PHRASE_BROKEN || kind > PHRASE_BROKEN)
        incident->kind = kind;
    set_text(draft, message, kind);
    draft->has_exception = true;
}

static void add_text(struct incident_draft *draft, const struct error_matcher *matcher,
                     struct str message, enum phrase_kind kind)
{
    struct incident *incident = &draft->incident;
    const bool reason = matcher->line == LINE_REASON;
    if (incident->kind == PHRASE_REPORT || (draft->has_exception && kind < PHRASE_PEER_LOST))
        return;
    incident->kind = MAX(incident->kind, reason && !kind ? PHRASE_ABORT : kind);
    const struct str text = buf_str(&draft->text);
    if (reason && !str_ends(text, ".") && draft->reasons++ < MOST_REASONS) {
        const bool goes_on = draft->reasons > 1 || str_starts(message, "with ");
        buf_text(&draft->text, goes_on || str_ends(text, ":") ? " " : ": ");
        quote_message(&draft->text, message);
        draft->text_kind = MAX(draft->text_kind, kind);
    } else if (kind > draft->text_kind &&
               (kind > PHRASE_BROKEN || draft->text_kind < PHRASE_ERROR)) {
        set_text(draft, message, kind);
    }
}

static void copy_within(char *out, size_t room, struct str text)
{
    if (text.size >= room)
        text.size = 0; /* half a name is none */
    memcpy(out, text.data, text.size);
    out[text.size] = '\0';
}

/* Of Python's `File "/job/train.py", line 57, in check_batch`, unless that is a library's. */
static void add_frame(struct code_place *place, struct str frame)
{
    uint64_t line;
    frame = str_trim(frame);
    if (!str_take(&frame, "File \""))
        return;
    struct str file = str_take_until(&frame, '"');
    if (!str_take(&frame, ", line ") || !str_take_u64(&frame, &line) || !str_take(&frame, ", in "))
        return;
    if (str_ends(file, "/distributed_c10d.py") && !place->call[0])
        copy_within(place->call, sizeof place->call, frame);
    if (str_starts(file, "<") || str_find(file, "-packages/") || str_find(file, "/lib/python"))
        return;
    *place = (struct code_place){0};
    const char *slash = memrchr(file.data, '/', file.size);
    copy_within(place->file, sizeof place->file,
                str_from(file, slash ? (size_t)(slash + 1 - file.data) : 0));
    copy_within(place->function, sizeof place->function, frame);
    place->line = line;
}

void incident_add_line(struct incident_draft *draft, const struct error_matcher *matcher,
                       const struct log_record *record)
{
    struct incident *incident = &draft->incident;
    const enum error_line line = draft->last = matcher->line;
    const struct str message =
        matcher->margin ? str_from(record->message, matcher->margin) : words_of(record);
    const struct reading reading =
        line == LINE_SOURCE ? (struct reading){0} : read_line(record->output);
    if (!incident->kind) {
        *incident = (struct incident){.kind = reading.kind ? reading.kind : PHRASE_ERROR,
                                      .stamped = record->stamped || record->launcher_stamped,
                                      .time = record->time};
        set_text(draft, message, incident->kind);
    } else if (line == LINE_SOURCE && !draft->has_exception) {
        add_frame(&incident->place, message);
    } else if (line == LINE_EXCEPTION) {
        add_exception(draft, message, reading.kind);
        draft->wraps = reading.heading;
    } else if (line <= LINE_DETAIL && !draft->wraps) {
        add_text(draft, matcher, message, reading.kind);
    }
    if (line == LINE_TRACEBACK) {
        incident->traceback = true;
        draft->has_exception &= !is_original(record) && !draft->wraps;
        draft->wraps = false;
        incident->hooked = is_hooked(record);
    }
    incident->goes_on |= reading.goes_on;
    /* A logger's line in front of a traceback shows that a handler wrote it. */
    const bool logged = incident->stamped && !record->launcher_stamped && !incident->hooked;
    incident->fatal |= reading.fatal || (line == LINE_EXCEPTION && matcher->uncaught && !logged);
}

struct incident incident_finish(struct incident_draft *draft)
{
    struct incident incident = draft->incident;
    incident.signature = signature_of(buf_str(&draft->text));
    incident.text = buf_cstr(&draft->text);
    *draft = (struct incident_draft){.text = draft->text};
    return incident;
}

struct incident incident_of_line(struct incident_draft *draft, struct str line)
{
    const enum phrase_kind kind = read_line(line).kind;
    draft->incident = (struct incident){kind ? kind : PHRASE_ERROR, .fatal = true, .time = NO_TIME};
    set_text(draft, line, kind);
    return incident_finish(draft);
}
