#include "formats/logs/lines/prefix.h"

#include "base/lines.h"

enum {
    LONGEST_PREFIX = 200,
    LONGEST_BAR = 1000,
    LEAST_EPOCH = 1000000000, /* such a number is a time, and no label */
    ESCAPE = 0x1b
};

/* NULs are what a crash, or a file truncated under its writer, leaves in front of a line. */
static void skip_invisible(struct str *text)
{
    while (text->size) {
        if (text->data[0] == '\0' || text->data[0] == '\r')
            *text = str_from(*text, 1);
        else if (!take_terminal_escape(text) &&
                 !(text->data[0] == '\xef' && str_take(text, UTF8_BOM)))
            return;
    }
}

/*
 * The size of Open MPI's "Tue Mar  4 09:15:02 2025[1,3]<stdout>:", in any of its forms, at the
 * front of `text`; or 0. `*stamp` is set only if there is such a tag, with a time.
 */
static size_t tag_size(struct str text, struct stamp *stamp)
{
    const char *stream = memchr(text.data, '<', MIN(text.size, LONGEST_PREFIX));
    if (!stream)
        return 0;
    struct str front = {text.data, (size_t)(stream - text.data)}, rest = str_from(text, front.size);
    if (!str_take(&rest, "<stdout>:") && !str_take(&rest, "<stderr>:") &&
        !str_take(&rest, "<stddiag>:"))
        return 0;
    struct stamp found;
    const bool bracketed = str_take(&front, "[");
    const bool stamped = front.size && is_letter(front.data[0]) &&
                         stamp_take(&front, &(struct stamp_style){0}, SURE_STAMP_KINDS, &found);
    /* A line that was flushed in halves has a tag in its middle. */
    if (front.size && (!str_ends(front, "]") || !(bracketed || stamped)))
        return 0;
    if (stamped)
        *stamp = found;
    return text.size - rest.size;
}

/* "[rank3]:", "[default3]:", MPICH's "[3] " and srun's " 3: ". */
static bool take_label(struct str *text, struct line_prefix *line)
{
    struct str rest = *text, role = STR("");
    uint64_t number;
    if (str_take(&rest, "[")) {
        role.data = rest.data;
        while (role.size < MIN(rest.size, LONGEST_PREFIX) && is_letter(rest.data[role.size]))
            role.size++;
        rest = str_from(rest, role.size);
        if (!str_take_u64(&rest, &number) || !str_take(&rest, role.size ? "]:" : "]"))
            return false;
        str_take(&rest, " ");
    } else {
        while (rest.size && rest.data[0] == ' ')
            rest = str_from(rest, 1);
        if (!rest.size || !is_digit(rest.data[0]) || !str_take_u64(&rest, &number) ||
            !str_take(&rest, ": "))
            return false;
    }
    if (!role.size) {
        if (line->label_count == MOST_LOG_COUNTERS || number >= LEAST_EPOCH)
            return false;
        line->labels[line->label_count++] = number;
    } else if (str_is(role, "rank") && number < NO_RANK) {
        line->rank = (uint32_t)number;
    }
    *text = rest;
    return true;
}

static bool is_level(struct str word)
{
    return word.size == 1 ? strchr("DIWEF", word.data[0]) != NULL
                          : log_level_named(word) != LEVEL_NONE;
}

/* Whether a word names something, as the fields of a prefix do, rather than begins a sentence. */
static bool is_field(struct str word, struct str rest)
{
    if (has_digit(word))
        return !is_digit(word.data[0]) ||
               !str_starts(rest, "  "); /* unless it is the index of a table's row */
    static const struct keyword keys[] = {
        {"rank", 1}, {"node", 1},      {"host", 1},    {"pid", 1},      {"tid", 1},   {"thread", 1},
        {"task", 1}, {"worker", 1},    {"proc", 1},    {"pe", 1},       {"level", 1}, {"time", 1},
        {"ts", 1},   {"timestamp", 1}, {"asctime", 1}, {"levelname", 1}};
    if (is_level(word) || keyword_meaning(word, keys, COUNT_OF(keys)))
        return true;
    if (rest.size > 1 && rest.data[0] == ':' && !is_blank(rest.data[1]))
        return true; /* the logger in WARNING:root: */
    while (take_terminal_escape(&rest) || str_take(&rest, " "))
        continue;
    return str_starts(rest, "- ") || str_starts(rest, "|") || is_level(take_name_word(&rest));
}

static bool starts_with_stamp(struct str text, const struct stamp_rules *rules,
                              struct line_prefix *line)
{
    if (!stamp_take(&text, &rules->style, rules->kinds, &line->own))
        return false;
    line->message = text;
    return true;
}

static void find_own_stamp(struct str text, const struct stamp_rules *rules,
                           struct line_prefix *line)
{
    if (text.size && is_blank(text.data[0]) && !str_starts(text, " ["))
        return; /* part of a traceback, a table or the like */
    const char *const start = text.data;
    bool bracketed = false, prose = false; /* prose is allowed in brackets, but hides their rest */
    while (text.size && text.data - start < LONGEST_PREFIX) {
        const char c = text.data[0];
        if (take_terminal_escape(&text))
            continue;
        if (!is_word_byte(c)) {
            if (c == '[' || c == '(' || c == '<')
                bracketed = true;
            else if (c == ']' || c == ')' || c == '>')
                bracketed = prose = false;
            text = str_from(text, 1);
            continue;
        }
        if (!prose && starts_with_stamp(text, rules, line))
            return;
        const struct str word = take_name_word(&text);
        if (is_field(word, text))
            continue;
        if (!bracketed)
            return;
        prose = true;
    }
}

static struct str trim_line_end(struct str text)
{
    while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
        text.size--;
    return text;
}

/* A bar has no line end, so a logger's next line touches it. Its own "ETA 09:15:02" does not. */
static void find_stamp_behind_bar(struct str bar, const struct stamp_rules *rules,
                                  struct line_prefix *line)
{
    bar.size = MIN(bar.size, LONGEST_BAR);
    for (size_t at = 1; at < bar.size && !line->own.kind; at++) {
        struct str rest = str_from(bar, at);
        const char before = bar.data[at - 1];
        if (before == ']') {
            find_own_stamp(rest, rules, line);
        } else if (stamp_take(&rest, &rules->style, SURE_STAMP_KINDS, &line->own)) {
            at = bar.size - rest.size;
            if (!strchr(" =:<(", before) && rest.size)
                line->message = rest;
            else
                line->own.kind = STAMP_NONE;
        }
    }
}

/* tqdm's, in text whose CR is gone. memchr is much the faster, and most lines end there. */
static bool has_bar(struct str text)
{
    return memchr(text.data, '%', text.size) && str_find(text, "%|");
}

/* A logger's line may have been drawn over a progress bar, or behind one. */
static void find_stamp_at_bar(struct str text, const struct stamp_rules *rules,
                              struct line_prefix *line)
{
    text = trim_line_end(text);
    const char *const end = text.data + text.size, *redraw = memrchr(text.data, '\r', text.size);
    if (redraw) {
        text = str_from(text, (size_t)(redraw + 1 - text.data));
        find_own_stamp(text, rules, line);
    }
    if (!line->own.kind && (redraw || has_bar(text))) {
        find_stamp_behind_bar(text, rules, line);
        if (line->own.kind)
            line->message.size = (size_t)(end - line->message.data);
    }
}

/* Where the stamp is a key's value or in a sentence, there is a message on both sides of it. */
static bool find_placed_stamp(const struct stamp_rules *rules, struct line_prefix *line)
{
    const struct stamp_place *place = &rules->place;
    struct str rest = line->output;
    if (!place->kinds || !stamp_take_at(&rest, place, &rules->style, &line->own))
        return false;
    if (!place->key[0] && place->column != ANY_COLUMN && (place->mark || place->column < 3))
        line->message = rest;
    return true;
}

static void begin_line(struct str text, const struct stamp_rules *rules, struct line_prefix *line)
{
    line->forwarded.kind = line->own.kind = STAMP_NONE;
    line->rank = NO_RANK;
    line->label_count = 0;
    line->output = text;
    line->regular = !rules->place.kinds;
    line->tag_size = 0;
}

static void parse_behind_tag(struct str whole, const struct stamp_rules *rules,
                             struct line_prefix *line)
{
    struct str text = str_from(whole, line->tag_size);
    if (line->tag_size)
        str_take(&text, " ");
    do
        skip_invisible(&text);
    while (take_label(&text, line));
    line->output = line->message = text;
    if (!rules->kinds)
        return;
    if (find_placed_stamp(rules, line)) {
        line->regular = true;
        return;
    }
    find_own_stamp(text, rules, line);
    if (line->own.kind)
        return;
    line->regular = false;
    find_stamp_at_bar(whole, rules, line);
}

void prefix_parse_by(struct str text, const struct stamp_rules *rules, struct line_prefix *line)
{
    begin_line(text, rules, line);
    if (rules->kinds && line->regular && text.size && is_digit(text.data[0]) &&
        starts_with_stamp(text, rules, line))
        return; /* by far the commonest case */

    struct str visible = text;
    skip_invisible(&visible);
    const size_t size = tag_size(visible, &line->forwarded);
    line->tag_size = size ? text.size - visible.size + size : 0;
    parse_behind_tag(text, rules, line);
}

void prefix_parse_tagged(struct str text, size_t size, const struct stamp_rules *rules,
                         struct line_prefix *line)
{
    begin_line(text, rules, line);
    line->tag_size = size;
    parse_behind_tag(text, rules, line);
}

void prefix_parse(struct str text, unsigned kinds, struct line_prefix *line)
{
    prefix_parse_by(text, &(struct stamp_rules){kinds}, line);
}

uint32_t prefix_first_rank(struct str lines)
{
    struct line_prefix line = {.rank = NO_RANK};
    while (lines.size && line.rank == NO_RANK)
        prefix_parse(take_whole_line(&lines), 0, &line);
    return line.rank;
}

/* The launcher has one clock for all ranks, but only whole seconds. */
int64_t prefix_time_near(const struct line_prefix *line, const struct calendar *calendar,
                         int64_t coarse)
{
    const int64_t fine = line->own.kind ? stamp_time(&line->own, calendar, coarse) : coarse;
    return fine > coarse - 2 * SECOND && fine < coarse + SECOND ? fine : coarse;
}

int64_t prefix_time(const struct line_prefix *line, const struct calendar *calendar, int64_t before)
{
    if (!line->forwarded.kind)
        return line->own.kind ? stamp_time(&line->own, calendar, before) : NO_TIME;
    return prefix_time_near(line, calendar, stamp_time(&line->forwarded, calendar, before));
}

/* Open MPI tags each half of a line that was flushed in halves. All its tags are equally long. */
static struct str join_halves(struct str text, struct buf *scratch)
{
    struct stamp stamp;
    const size_t size = tag_size(text, &stamp);
    if (!size)
        return text;
    scratch->size = 0;
    buf_add(scratch, text.data, size);
    struct str rest = str_from(text, size);
    for (const char *mark; (mark = str_find(rest, ">:"));) {
        const struct str part = {rest.data, (size_t)(mark - rest.data) + STR(">:").size};
        const bool tagged =
            part.size >= size && tag_size(str_from(part, part.size - size), &stamp) == size;
        buf_add(scratch, part.data, tagged ? part.size - size : part.size);
        rest = str_from(rest, part.size);
    }
    buf_str_add(scratch, rest);
    return buf_str(scratch);
}

/* `text` may lie in `scratch`. */
static struct str without_escapes(struct str text, struct buf *scratch)
{
    if (!memchr(text.data, ESCAPE, text.size))
        return text;
    scratch->size = 0;
    char *out = buf_room(scratch, text.size);
    while (out && text.size)
        if (!take_terminal_escape(&text)) {
            out[scratch->size++] = text.data[0];
            text = str_from(text, 1);
        }
    return buf_str(scratch);
}

struct str visible_text(struct str text, struct buf *scratch)
{
    skip_invisible(&text);
    text = str_trim_end(trim_line_end(without_escapes(join_halves(text, scratch), scratch)));
    const char *redraw = memrchr(text.data, '\r', text.size);
    return redraw ? str_from(text, (size_t)(redraw + 1 - text.data)) : text;
}
