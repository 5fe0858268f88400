#include "formats/logs/lines/record.h"

#include "formats/logs/lines/prefix.h"

int64_t record_read_time(const struct log_syntax *syntax, struct str bytes, int64_t before,
                         struct stamp_cache *cache, struct line_prefix *line)
{
    /* What comes before a JSON line's key differs from line to line, so the cache starts there. */
    struct str cached = bytes;
    if (syntax->stamps.place.key[0] && str_starts(bytes, "{")) {
        cached = stamp_place_key(&syntax->stamps.place, bytes);
        const int64_t time = stamp_cache_time(cache, cached);
        line->rank = NO_RANK;
        line->own.kind = line->forwarded.kind = STAMP_NONE;
        if (time != NO_TIME)
            return time;
    }
    prefix_parse_by(bytes, &syntax->stamps, line);
    const int64_t time = prefix_time(line, &syntax->calendar, before);
    if (line->own.kind && line->regular && !line->forwarded.kind)
        stamp_cache_set(cache, cached, &line->own, &syntax->stamps.style, time);
    return time;
}

int64_t record_time(const struct log_syntax *syntax, struct str bytes, int64_t before,
                    struct stamp_cache *cache)
{
    struct line_prefix line;
    return record_read_time(syntax, bytes, before, cache, &line);
}

/* A level is in capitals, or is set off as in "error:", "[Error]" and "level=error". */
static bool is_set_off(struct str word, struct str rest, struct str before)
{
    const char next = (char)(rest.size ? rest.data[0] : 0);
    return (word.size > 1 && word.data[1] >= 'A' && word.data[1] <= 'Z') || next == ':' ||
           next == ']' || next == '"' || str_is(before, "level");
}

/* The name of an exception counts as a level. A solver's "L2 error: 1.2e-05" does not. */
static enum log_level level_of_word(struct str word, struct str rest, struct str before)
{
    const enum log_level level =
        is_set_off(word, rest, before) ? log_level_named(word) : LEVEL_NONE;
    if (level == LEVEL_BENIGN)
        return level;
    const bool exception = rest.size && rest.data[0] == ':' &&
                           (str_ends(word, "Error") || str_ends(word, "Exception"));
    return (level == LEVEL_ERROR || exception) && !precedes_real(rest) ? LEVEL_ERROR : LEVEL_NONE;
}

/* The first word that tells decides: "INFO retrying after error: ..." is no error. */
static void find_level(struct log_record *record)
{
    struct str rest = record->output, before = STR("");
    record->level = LEVEL_NONE;
    while (rest.size && !record->level) {
        const struct str word = take_name_word(&rest);
        if (!word.size) {
            rest = str_from(rest, 1);
        } else if (is_letter(word.data[0])) {
            record->level = level_of_word(word, rest, before);
            before = word;
        }
    }
    record->level_end = record->output.size - rest.size;
}

/* What follows the stamp, and glog's "4711 file.cc:88] ". */
static struct str message_of(const struct line_prefix *line)
{
    struct str message = line->message;
    if (!line->own.kind)
        return message;
    if (line->own.level)
        str_take_until(&message, ']');
    str_take(&message, "]");
    str_take(&message, " ");
    return message;
}

void record_parse(const struct log_syntax *syntax, struct log_record *record,
                  enum log_detail detail)
{
    struct line_prefix line;
    static const struct stamp_rules launcher_only;
    prefix_parse_by(record->text, detail >= LOG_MESSAGE ? &syntax->stamps : &launcher_only, &line);
    record->output = line.output;
    record->launcher_stamped = line.forwarded.kind;
    record->counter_count = 0;
    for (unsigned i = 0; i < line.label_count; i++)
        if (syntax->counting_labels >> i & 1)
            record->counters[record->counter_count++] = line.labels[i];
    record->stamped = line.own.kind;
    record->stamp = line.own.kind ? line.own.text : STR("");
    record->message = message_of(&line);
    if (detail < LOG_LEVEL)
        return;
    if (line.own.kind && line.own.level) {
        record->level = strchr("EFC", line.own.level) ? LEVEL_ERROR : LEVEL_BENIGN;
        record->level_end = 0;
    } else {
        find_level(record);
    }
}

bool record_take_stamp(const struct log_syntax *syntax, struct str *text, char *level)
{
    const struct stamp_rules *rules = &syntax->stamps;
    const unsigned kinds = (rules->kinds | rules->place.kinds) & ~(1U << STAMP_ELAPSED);
    struct stamp stamp;
    if (!stamp_take(text, &rules->style, kinds, &stamp))
        return false;
    *level = stamp.level;
    return true;
}
