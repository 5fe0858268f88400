#include "analysis/logs/error_matcher.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/words.h"
#include "model/phrases/phrase.h"

enum {
    /* An exception's message may have several lines, but a program's prints go on for ever. */
    MOST_LOOSE_LINES = 20,
    MOST_REPORT_LINES = 1000, /* of a launcher, which lists the ranks that failed */
    SHAPE_WORDS = 3,
    SHORT_RULE = 3, /* as in "*** ERROR ***" */
    LONG_RULE = 8,
    SHORTEST_ADDRESS = 8
};

#define TRACEBACK "Traceback (most recent call last)"
#define SIGNAL_BEGINS "Process received signal"
#define SIGNAL_ENDS "End of error message"

/* A hash of the first words that have no digit; 0 without any. */
static uint32_t shape_of(struct str message)
{
    uint32_t shape = 0, word = 0;
    bool counts = true;
    for (size_t i = 0, words = 0; i <= message.size && words < SHAPE_WORDS; i++) {
        const char c = (char)(i < message.size ? message.data[i] : ' ');
        if (is_word_byte(c)) {
            word = word * 31 + (unsigned char)c;
            counts &= !is_digit(c);
            continue;
        }
        if (word && counts) {
            shape = shape * 0x9e3779b1 + word;
            words++;
        }
        word = 0;
        counts = true;
    }
    return shape;
}

static bool is_remembered(const struct error_matcher *matcher, uint32_t shape)
{
    bool found = false;
    for (size_t i = 0; i < REMEMBERED_SHAPES; i++)
        found |= matcher->shapes[i] == shape;
    return found && shape;
}

static void remember(struct error_matcher *matcher, uint32_t shape)
{
    if (shape && !matcher->familiar)
        matcher->shapes[matcher->next_shape++ % REMEMBERED_SHAPES] = shape;
}

/* How often the message begins with one of the marks that rules are drawn with. */
static size_t rule_size(struct str message)
{
    message = str_trim(message);
    size_t size = 0;
    if (message.size && message.data[0] && !is_word_byte(message.data[0]) &&
        strchr("-=*#%!~+>", message.data[0]))
        while (size < message.size && message.data[size] == message.data[0])
            size++;
    return size;
}

/* As what follows "Error in " does in "Error in L2 norm = 1.2e-09". */
static bool is_measurement(struct str rest)
{
    const char *sign = memrchr(rest.data, '=', rest.size);
    return sign && !memchr(rest.data, ':', rest.size) &&
           precedes_real(str_from(rest, (size_t)(sign - rest.data)));
}

/* The traits of its phrases. Whatever tells first decides: "INFO after CUDA error" is no error. */
static unsigned traits_of(const struct log_record *record)
{
    const bool benign = record->level == LEVEL_BENIGN;
    unsigned traits = record->level == LEVEL_ERROR ? PHRASE_ALARMS : 0;
    struct str rest = record->output;
    if (benign)
        rest.size = record->level_end;
    for (struct phrase phrase; phrase_next(&rest, &phrase);)
        if (phrase.kind != PHRASE_ERROR || phrase.traits != PHRASE_ALARMS || !is_measurement(rest))
            traits |= phrase.traits;
    return traits;
}

/* True if no reason follows the level, or the line ends with a colon. */
static bool is_heading(const struct log_record *record)
{
    if (str_ends(record->output, ":"))
        return true;
    if (record->level != LEVEL_ERROR || !record->level_end)
        return false;
    for (struct str rest = str_from(record->output, record->level_end); rest.size;) {
        const struct str word = take_name_word(&rest);
        if (!word.size)
            rest = str_from(rest, 1);
        else if (!has_digit(word) && !str_starts(rest, "=") && !log_level_named(word))
            return false;
    }
    return true;
}

/* Like 0x7f3a21c4 or 00000000004A11B4. */
static bool has_address(struct str message)
{
    size_t run = 0;
    for (size_t i = 0; i < message.size && run < SHORTEST_ADDRESS; i++) {
        const char c = message.data[i];
        const bool hex = is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f');
        const char before = (char)(i ? message.data[i - 1] : 0);
        run = hex && (run || before == 'x' || (before == ' ' && c == '0')) ? run + 1 : 0;
    }
    return run == SHORTEST_ADDRESS;
}

static bool is_chain(struct str message)
{
    return str_starts(message, "During handling of the above") ||
           str_starts(message, "The above exception was");
}

static bool looks_like_frame(struct str message)
{
    static const char *const starts[] = {
        " ",          "\t",          "frame #",           "Caused by", "Exception raised from",
        "Backtrace",  "Stack trace", "Current thread 0x", "Thread 0x", "*** ",
        "goroutine ", "Image  "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (str_starts(message, starts[i]))
            return true;
    return (message.size > 1 && message.data[0] == '#' && is_digit(message.data[1])) ||
           is_chain(message);
}

static void begin_traceback(struct error_matcher *matcher, struct str message)
{
    matcher->prefix_size = (size_t)(str_find(message, TRACEBACK) - message.data);
    matcher->prefix_hash = hash_bytes(0, message.data, matcher->prefix_size);
    matcher->in_traceback = matcher->at_top = true;
    matcher->uncaught = matcher->lacks_reason = matcher->in_banner = false;
    matcher->line = LINE_TRACEBACK;
}

/* A handler prints only the frames below its own. */
static void continue_traceback(struct error_matcher *matcher, const struct log_record *record)
{
    struct str message = record->message;
    if (message.size >= matcher->prefix_size &&
        hash_bytes(0, message.data, matcher->prefix_size) == matcher->prefix_hash)
        matcher->margin = matcher->prefix_size;
    message = str_from(message, matcher->margin);
    if (looks_like_frame(message)) {
        matcher->line = LINE_SOURCE;
        matcher->uncaught |= matcher->at_top && (str_find(message, "in <module>") ||
                                                 str_find(message, "in _run_module_as_main"));
        matcher->at_top = false;
        return;
    }
    matcher->line = LINE_EXCEPTION;
    matcher->in_traceback = false;
    if (matcher->uncaught)
        matcher->loose = MOST_LOOSE_LINES;
    for (struct phrase phrase; phrase_next(&message, &phrase);)
        if (phrase.kind == PHRASE_REPORT)
            matcher->loose = MOST_REPORT_LINES;
}

static bool takes_loose_line(struct error_matcher *matcher, const struct log_record *record)
{
    if (matcher->familiar)
        return false;
    const bool announced = matcher->lacks_reason || matcher->in_banner;
    if (record->stamped && !matcher->in_banner &&
        (record->level == LEVEL_BENIGN || !(announced || matcher->fatal)))
        return false;
    if (!matcher->lacks_reason && !matcher->loose)
        return false;
    matcher->loose -= matcher->loose > 0;
    matcher->line = announced ? LINE_REASON : LINE_TEXT;
    matcher->lacks_reason = false;
    return true;
}

static bool continues(struct error_matcher *matcher, const struct log_record *record)
{
    const struct str message = record->message;
    const bool stamped = record->stamped;
    matcher->line = matcher->lacks_reason ? LINE_REASON : LINE_DETAIL;
    if (matcher->in_signal) {
        matcher->in_signal = !str_find(message, SIGNAL_ENDS);
        matcher->loose *= matcher->in_signal;
        matcher->lacks_reason = false;
        return str_starts(message, "[");
    }
    if (stamped && !matcher->stamped)
        return false;
    if (matcher->in_traceback) {
        continue_traceback(matcher, record);
        return true;
    }
    if (stamped && (uint64_t)record->time - (uint64_t)matcher->time > SECOND)
        return false;
    if (matcher->in_banner && rule_size(message) >= LONG_RULE) {
        matcher->line = LINE_DETAIL;
        matcher->in_banner = matcher->lacks_reason;
        matcher->loose *= matcher->in_banner;
        return true;
    }
    if (!looks_like_frame(message) && !(matcher->fatal && has_address(message)))
        return takes_loose_line(matcher, record);
    if (stamped && !(traits_of(record) & PHRASE_ALARMS) &&
        (record->level == LEVEL_BENIGN || !(matcher->fatal || matcher->lacks_reason)))
        return false;
    if (is_chain(message))
        matcher->line = LINE_CHAIN;
    else if (matcher->in_banner)
        matcher->line = LINE_REASON;
    matcher->lacks_reason = false;
    return true;
}

static void begin(struct error_matcher *matcher, const struct log_record *record, unsigned traits)
{
    const size_t rule = rule_size(record->message);
    const bool heading = traits & PHRASE_HEADING || is_heading(record);
    matcher->line = LINE_TEXT;
    matcher->stamped = record->stamped;
    matcher->time = record->time;
    matcher->fatal = traits & PHRASE_FATAL;
    matcher->in_traceback = matcher->uncaught = false;
    matcher->in_signal = str_find(record->message, SIGNAL_BEGINS);
    matcher->in_banner = rule >= LONG_RULE || (heading && rule >= SHORT_RULE) ||
                         (matcher->after_rule && (heading || matcher->fatal));
    /* "--> FATAL ERROR: (build 7)" has words behind its level, but they are no reason. */
    matcher->lacks_reason =
        heading || rule >= LONG_RULE || (matcher->fatal && str_starts(record->message, "-"));
    const bool lax = matcher->after_stamp || matcher->fatal || matcher->in_banner;
    matcher->loose = lax ? MOST_LOOSE_LINES : 0;
}

static enum error_part classify(struct error_matcher *matcher, const struct log_record *record)
{
    const struct str message = record->message;
    const bool traceback = memchr(message.data, '(', message.size) &&
                           str_find(message, TRACEBACK) &&
                           !(matcher->open && matcher->loose > MOST_LOOSE_LINES);
    const bool same =
        matcher->open && ((traceback && !record->stamped) || continues(matcher, record));
    if (!same) {
        const unsigned traits = traits_of(record);
        matcher->open = traceback || traits & PHRASE_ALARMS;
        if (!matcher->open)
            return ERROR_NONE;
        begin(matcher, record, traits);
    } else if (matcher->line <= LINE_REASON && traits_of(record) & PHRASE_FATAL) {
        matcher->fatal = true;
        matcher->loose = MAX(matcher->loose, MOST_LOOSE_LINES);
    }
    if (traceback)
        begin_traceback(matcher, message);
    return same ? ERROR_CONTINUES : ERROR_BEGINS;
}

enum error_part error_match(struct error_matcher *matcher, const struct log_record *record)
{
    matcher->after_stamp |= record->stamped;
    if (!record->stamped && !record->message.size)
        return ERROR_BLANK;
    matcher->margin = 0;
    const uint32_t shape = shape_of(record->message);
    matcher->familiar = is_remembered(matcher, shape);
    const enum error_part part = classify(matcher, record);
    if (part == ERROR_NONE || (part == ERROR_CONTINUES && matcher->line == LINE_TEXT &&
                               matcher->loose <= MOST_LOOSE_LINES))
        remember(matcher, shape);
    matcher->after_rule = rule_size(record->message) >= LONG_RULE;
    return part;
}
