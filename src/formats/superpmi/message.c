#include "formats/superpmi/message.h"

#include "base/array.h"

#include <stdio.h>

#define ESCAPE '\033'
#define ASSERT_START "ISSUE: <ASSERT> "

enum {
    /* The JIT formats an assert's text in 8 KiB, and cuts off what does not fit. */
    LEAST_CUT_ASSERT = 8000
};

/* The first that fits a line counts. */
static const struct form {
    const char *start;
    const char *after_context; /* if a context follows `start`, what the rest must hold */
    const char *end;
    enum spmi_kind kind;
    bool old;
} forms[] = {
    {"MISSING: Method context ", "", "", SPMI_MISSING},
    {"MISSING: ", NULL, "", SPMI_MISSING},
    {"ISSUE: <ASM_DIFF> main method ", "", " differs", SPMI_ASM_DIFF},
    {ASSERT_START "#", " ", "", SPMI_ASSERT},
    {ASSERT_START, NULL, "", SPMI_ASSERT},
    {"main method ", " excluded", ".", SPMI_EXCLUDED},
    {"ERROR: Method ", " failed to load", ".", SPMI_FAILURE},
    {"ERROR: main method ", " failed to load", ".", SPMI_FAILURE, true},
    {"ERROR: JIT2 main method ", " failed to load", ".", SPMI_FAILURE, true},
    {"ERROR: method ", " ", "", SPMI_ERROR},
    {"ERROR: Exception thrown: ", NULL, "", SPMI_EXCEPTION},
    {"ERROR: More than ", NULL, "", SPMI_LIMIT},
    {"ERROR: ", NULL, "", SPMI_ERROR},
    {"WARNING: ", NULL, "", SPMI_WARNING},
    {"SuperPMI is a JIT compiler testing tool.", NULL, "", SPMI_USAGE},
};

const char *spmi_kind_name(enum spmi_kind kind)
{
    static const char *const names[SPMI_KINDS] = {
        [SPMI_MISSING] = "missing",   [SPMI_ASM_DIFF] = "asm diff", [SPMI_ASSERT] = "assert",
        [SPMI_EXCLUDED] = "excluded", [SPMI_WARNING] = "warning",   [SPMI_FAILURE] = "error",
        [SPMI_EXCEPTION] = "error",   [SPMI_LIMIT] = "error",       [SPMI_ERROR] = "error"};
    return names[kind];
}

/* The size of the sequence, like ESC [ 3 1 m or ESC ( B, that opens `text`; 0 if it is none. */
static size_t escape_size(struct str text)
{
    const bool control = text.size > 1 && text.data[1] == '[';
    const char last_inner = control ? '?' : '/';
    size_t size = control ? 2 : 1;
    while (size < text.size && text.data[size] >= ' ' && text.data[size] <= last_inner)
        size++;
    const bool ended = size < text.size && text.data[size] > last_inner && text.data[size] <= '~';
    return ended && size > 1 ? size + 1 : 0;
}

struct str spmi_without_colours(struct str line, struct buf *room)
{
    if (!memchr(line.data, ESCAPE, line.size))
        return line;
    room->size = 0;
    while (line.size) {
        const size_t size = line.data[0] == ESCAPE ? escape_size(line) : 0;
        if (size == 0)
            buf_char(room, line.data[0]);
        line = str_from(line, MAX(size, 1));
    }
    return buf_str(room);
}

/* A number at the very end of a line may have lost digits, and is not taken. */
static bool take_context(struct str *text, uint32_t *context)
{
    uint64_t value;
    if (!str_take_u64(text, &value) || value > UINT32_MAX || text->size == 0)
        return false;
    *context = (uint32_t)value;
    return true;
}

static bool starts_some_form(struct str line)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const size_t size = MIN(line.size, strlen(forms[i].start));
        if (memcmp(line.data, forms[i].start, size) == 0)
            return true;
    }
    return false;
}

struct spmi_message spmi_classify(struct str line)
{
    line = str_trim_end(line);
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        struct spmi_message message = {.kind = form->kind, .old = form->old};
        struct str rest = line;
        if (!str_take(&rest, form->start))
            continue;
        if (form->after_context &&
            (!take_context(&rest, &message.context) || !str_find(rest, form->after_context)))
            continue;
        message.cut = !str_ends(rest, form->end);
        if (str_take(&rest, " of size "))
            str_take_u64(&rest, &message.il_size);
        if (form->kind == SPMI_ASSERT) {
            struct spmi_assert parsed = {0};
            message.cut = !spmi_parse_assert(line, &parsed);
            message.il_size = parsed.il_size;
        }
        return message;
    }
    return (struct spmi_message){.kind = SPMI_OTHER, .cut = starts_some_form(line)};
}

/* Cuts `text` at the last `separator`, and gives what came after it. */
static bool take_last(struct str *text, const char *separator, struct str *after)
{
    const size_t size = strlen(separator);
    for (size_t end = text->size; end >= size; end--) {
        if (text->data[end - size] == separator[0] &&
            memcmp(text->data + end - size, separator, size) == 0) {
            *after = str_from(*text, end);
            text->size = end - size;
            return true;
        }
    }
    return false;
}

/* Cuts `text` at the first `separator`, and gives what came after it. */
static bool take_first(struct str *text, const char *separator, struct str *after)
{
    const char *found = str_find(*text, separator);
    if (!found)
        return false;
    *after = str_from(*text, (size_t)(found - text->data) + strlen(separator));
    text->size = (size_t)(found - text->data);
    return true;
}

/* An expression holds quotes and brackets of its own, so a whole text is read from its end. */
static bool parse_whole_text(struct str text, struct spmi_assert *out)
{
    struct spmi_assert whole = *out;
    struct str size;
    if (!str_ends(text, ")") || !take_last(&text, "' (IL size ", &size) ||
        !str_take_u64(&size, &whole.il_size) || !take_last(&text, "' in '", &whole.method))
        return false;
    take_last(&whole.method, "' during '", &whole.phase);
    whole.expression = text;
    *out = whole;
    return true;
}

/* It has as many of the parts as there was room for. */
static void parse_cut_text(struct str text, struct spmi_assert *out)
{
    struct str rest;
    if (take_first(&text, "' in '", &out->method)) {
        take_first(&out->method, "' (", &rest);
        take_first(&out->method, "' during '", &out->phase);
    }
    out->expression = text;
}

bool spmi_parse_assert(struct str line, struct spmi_assert *out)
{
    static const char lead[] = "Assertion failed '";
    *out = (struct spmi_assert){.il_size = SPMI_UNKNOWN, .method = STR(""), .phase = STR("")};
    struct str text, number;
    if (!str_take(&line, ASSERT_START))
        return false;
    if (str_take(&line, "#") && !(take_context(&line, &out->context) && str_take(&line, " ")))
        return false;
    if (!take_first(&line, ") - ", &text) || !take_last(&line, " (", &number) ||
        !str_to_u64(number, &out->line))
        return false;
    out->file = line;
    const bool fills_buffer = text.size >= LEAST_CUT_ASSERT;
    out->expression = text = str_trim_end(text);
    /* Without a current method, the JIT prints the expression alone. */
    if (memcmp(text.data, lead, MIN(text.size, strlen(lead))) != 0)
        return true;
    if (!str_take(&text, lead) || parse_whole_text(text, out))
        return out->il_size != SPMI_UNKNOWN;
    parse_cut_text(text, out);
    return fills_buffer;
}

struct str spmi_missing_map(struct str line)
{
    static const char *const leads[] = {" in map ", "(missing map ", "SuperPMI assertion '"};
    for (size_t i = 0; i < COUNT_OF(leads); i++) {
        const char *lead = str_find(line, leads[i]);
        if (!lead)
            continue;
        struct str name = str_from(line, (size_t)(lead - line.data) + strlen(leads[i]));
        for (size_t size = 0; size < name.size; size++)
            if (strchr(" )'-.", name.data[size]))
                return (struct str){name.data, size};
    }
    return STR("");
}

static size_t counter_index(const struct spmi_counts *counts, const char *name)
{
    size_t index = 0;
    while (index < counts->count && strcmp(counts->counters[index].name, name) != 0)
        index++;
    return index;
}

uint64_t spmi_counts_get(const struct spmi_counts *counts, const char *name)
{
    const size_t index = counter_index(counts, name);
    return index < counts->count ? counts->counters[index].value : SPMI_UNKNOWN;
}

bool spmi_counts_add(struct spmi_counts *counts, const char *name, uint64_t value)
{
    const size_t index = counter_index(counts, name);
    if (index == SPMI_MOST_COUNTERS)
        return false;
    struct spmi_counter *counter = &counts->counters[index];
    if (index == counts->count) {
        snprintf(counter->name, sizeof counter->name, "%s", name);
        counts->count++;
    }
    if (__builtin_add_overflow(counter->value, value, &counter->value))
        counter->value = SPMI_UNKNOWN;
    return true;
}

static bool copy_name(struct str word, struct spmi_counter *counter)
{
    if (word.size >= sizeof counter->name)
        return false;
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] <= ' ' || word.data[i] > '~')
            return false;
        counter->name[i] = word.data[i];
    }
    return true;
}

bool spmi_parse_counts(struct str line, struct spmi_counts *out)
{
    if (!str_starts(line, "Loaded "))
        return false;
    struct spmi_counts counts = {0};
    for (struct str word; (word = str_take_word(&line)).size;) {
        struct spmi_counter counter = {0};
        if (!copy_name(word, &counter) || !str_to_u64(str_take_word(&line), &counter.value) ||
            !spmi_counts_add(&counts, counter.name, counter.value))
            return false;
    }
    if (spmi_counts_get(&counts, "FailedCompile") == SPMI_UNKNOWN)
        return false;
    *out = counts;
    return true;
}

void spmi_counts_format(const struct spmi_counts *counts, struct buf *out)
{
    for (size_t i = 0; i < counts->count; i++) {
        const struct spmi_counter *counter = &counts->counters[i];
        /* The counters of the first era stand two blanks apart, and later additions one. */
        const bool wide = i < 3 || (i == 3 && strcmp(counter->name, "Diffs") == 0);
        buf_printf(out, "%s%s ", i == 0 ? "" : wide ? "  " : " ", counter->name);
        if (counter->value == SPMI_UNKNOWN)
            buf_char(out, '?');
        else
            buf_u64(out, counter->value);
    }
}
