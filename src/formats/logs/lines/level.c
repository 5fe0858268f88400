#include "formats/logs/lines/level.h"

#include "base/json.h"

enum {
    PYTHON_ERROR = 40, /* as numbers */
    BUNYAN_ERROR = 50,
    SYSLOG_ERROR = 3,
    SYSLOG_DEBUG = 7,
    MOST_FIELDS = 3 /* between a stamp and its letter, such as Android's pid and tid */
};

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
    if (str_starts(rest, "\":") && !str_starts(str_trim(str_from(rest, 2)), "\""))
        return LEVEL_NONE; /* a key whose value is no text */
    const enum log_level level =
        is_set_off(word, rest, before) ? log_level_named(word) : LEVEL_NONE;
    if (level == LEVEL_BENIGN)
        return level;
    const bool exception = rest.size && rest.data[0] == ':' &&
                           (str_ends(word, "Error") || str_ends(word, "Exception"));
    return (level == LEVEL_ERROR || exception) && !precedes_real(rest) ? LEVEL_ERROR : LEVEL_NONE;
}

/* The first word that tells decides: "INFO retrying after error: ..." is no error. */
static void find_in_words(struct log_record *record)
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

static enum log_level level_of_letter(char letter)
{
    return strchr("EFC", letter)      ? LEVEL_ERROR
           : strchr("TVDINW", letter) ? LEVEL_BENIGN
                                      : LEVEL_NONE;
}

static enum log_level level_of_value(struct str key, const struct json_value *value)
{
    uint64_t number;
    if (!str_to_u64(value->text, &number)) {
        if (value->text.size == 1 && is_letter(value->text.data[0]))
            return level_of_letter((char)(value->text.data[0] & ~0x20));
        return word_is_among(value->text, " alert emergency emerg ") ? LEVEL_ERROR
               : value->type == JSON_STRING                          ? log_level_named(value->text)
                                                                     : LEVEL_NONE;
    }
    if (number <= SYSLOG_DEBUG)
        return number <= SYSLOG_ERROR && word_is_among(key, " priority severity ") ? LEVEL_ERROR
                                                                                   : LEVEL_NONE;
    return number >= (str_is(key, "levelno") ? PYTHON_ERROR : BUNYAN_ERROR) ? LEVEL_ERROR
                                                                            : LEVEL_BENIGN;
}

/* The key may be at any depth, and it counts wherever it stands: "error": null says nothing. */
static bool find_in_json(struct log_record *record)
{
    for (struct str rest = record->output; rest.size;) {
        str_take_until(&rest, '"');
        const struct str key = str_take_until(&rest, '"');
        struct json json = json_of(rest);
        struct json_value value;
        if (!word_is_among(key, " level levelname level_name levelno lvl loglevel log_level "
                                "log.level severity severity_text sev priority l @l s ") ||
            !json_take(&json, ':') || !json_scan(&json, &value))
            continue;
        if (value.type == JSON_OBJECT)
            value = json_find(&value, "name");
        record->level = level_of_value(key, &value);
        if (record->level)
            return true;
        rest = str_from(rest, (size_t)(json.at - rest.data));
    }
    return false;
}

/* What follows a letter that is no level: "E = -3.2" or "E -76.4". */
static bool is_variable(struct str rest)
{
    return str_starts(str_trim(rest), "=") || precedes_real(rest);
}

/* "[E] text", "E/tag: text", or "E" as a field next to the stamp. */
static bool find_letter(struct log_record *record)
{
    const char *const stamp_end = record->stamp.data + record->stamp.size;
    struct str rest = record->output;
    for (unsigned fields = 0; rest.size && fields <= MOST_FIELDS;) {
        if (record->stamped && rest.data == record->stamp.data) {
            rest = str_from(rest, (size_t)(stamp_end - rest.data));
            continue;
        }
        const char before = (char)(rest.data > record->output.data ? rest.data[-1] : 0);
        const struct str word = take_name_word(&rest);
        if (!word.size) {
            rest = str_from(rest, 1);
            continue;
        }
        const bool tagged = word.size > 2 && word.data[1] == '/' && str_starts(rest, ":");
        if ((word.size == 1 || tagged) && word.data[0] >= 'A' && word.data[0] <= 'Z') {
            const bool enclosed = before && strchr("[<(|", before) && rest.size && rest.data[0] &&
                                  strchr("]>)|", rest.data[0]);
            if ((record->stamped || enclosed) && !is_variable(rest))
                record->level = level_of_letter(word.data[0]);
            record->level_end = record->output.size - rest.size;
            return record->level != LEVEL_NONE;
        }
        if (!has_digit(word) && !str_starts(rest, "]"))
            return false;
        fields++;
    }
    return false;
}

void record_find_level(struct log_record *record, char letter)
{
    record->level = LEVEL_NONE;
    record->level_end = 0;
    if (letter)
        record->level = level_of_letter(letter) == LEVEL_ERROR ? LEVEL_ERROR : LEVEL_BENIGN;
    else if (!(str_starts(record->output, "{") && find_in_json(record)) && !find_letter(record))
        find_in_words(record);
}
