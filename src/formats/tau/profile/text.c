/*
 * One profile.N.C.T:
 *
 *     2 templated_functions_MULTI_TIME
 *     # Name Calls Subrs Excl Incl ProfileCalls # <metadata>...</metadata>
 *     "main" 1 1 20 50 0 GROUP="TAU_USER"
 *     "solve" 1 0 30 30 0 GROUP="TAU_USER"
 *     0 aggregates
 *     1 userevents
 *     # eventname numevents max min mean sumsqr
 *     "Message size" 2 8 4 6 80
 *
 * Older writers name no metric, lack the second line or the groups, add a column SumExclSqr, or
 * follow a row with a line for each of its ProfileCalls. Nothing in a name is escaped, so rows are
 * taken apart from the right.
 */
#include "base/lines.h"
#include "formats/tau/profile/read.h"
#include "formats/tau/profile/rows.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_METADATA = 64 << 10
};

struct reader {
    const char *path;
    struct worker_profile *profile;
    struct tau_origin *origin;
    struct tau_rows rows;
    enum {
        AT_TITLE,
        IN_TIMERS,
        AFTER_AGGREGATES,
        IN_EVENTS,
        GIVEN_UP
    } state;
    uint64_t line;
    uint64_t promised, found; /* rows of the current section */
    uint64_t call_lines;      /* still to come for the last timer */
    bool has_squares, is_wall_time;
    double longest;
    struct buf metadata; /* its start */
};

static void complain(struct reader *reader, const char *message)
{
    problems_add(&reader->profile->problems, SEVERITY_ERROR, reader->path, AT_LINE(reader->line),
                 "%s", message);
}

static void read_title(struct reader *reader, struct str text)
{
    struct worker_profile *profile = reader->profile;
    reader->state = GIVEN_UP;
    const bool counted = str_to_u64(str_take_word(&text), &reader->promised);
    text = str_trim(text);
    struct str metric = STR("TIME");
    if (counted && str_take(&text, "templated_functions_MULTI_")) {
        metric = text;
    } else if (counted && str_is(text, "templated_functions_hw_counters")) {
        metric = STR("HW_COUNTERS");
    } else if (!counted || !str_is(text, "templated_functions")) {
        complain(reader, "is no TAU profile: expected a count and \"templated_functions\"");
        return;
    }
    if (strtab_find(&profile->metrics, metric) != STRTAB_NONE) {
        problems_add(&profile->problems, SEVERITY_ERROR, reader->path, AT_LINE(reader->line),
                     "is left out, because another file has this thread's %.*s", STR_ARG(metric));
        return;
    }
    reader->rows = (struct tau_rows){.profile = profile, .metric = tau_metric(profile, metric)};
    reader->is_wall_time = str_is(metric, "TIME");
    reader->state = IN_TIMERS;
    profile->absent = false;
}

/* The search starts at `*from`, where the last one ended, and goes round. 0 if there is none. */
static uint64_t metadata_number(struct str metadata, size_t *from, const char *opening)
{
    const char *found = str_find(str_from(metadata, *from), opening);
    if (!found)
        found = str_find((struct str){metadata.data, *from}, opening);
    if (!found)
        return 0;
    *from = (size_t)(found - metadata.data) + strlen(opening);
    struct str rest = str_from(metadata, *from);
    uint64_t value = 0;
    return str_take_u64(&rest, &value) ? value : 0;
}

static void read_columns(struct reader *reader, struct str text)
{
    reader->has_squares = str_starts(text, "# Name Calls Subrs Excl Incl SumExclSqr");
    buf_add(&reader->metadata, text.data, MIN(text.size, MOST_METADATA));
    /* In the order in which TAU writes them: this line is most of a small file. */
    size_t from = 0;
    reader->origin->start = metadata_number(text, &from, ">Starting Timestamp</name><value>");
    reader->origin->pid = metadata_number(text, &from, ">pid</name><value>");
    reader->origin->end = metadata_number(text, &from, ">Ending Timestamp</name><value>");
}

/* Cuts `text` at its last quote, and gives what followed. */
static bool cut_at_last_quote(struct str *text, struct str *after)
{
    const char *quote = memrchr(text->data, '"', text->size);
    if (!quote)
        return false;
    *after = str_from(*text, (size_t)(quote - text->data) + 1);
    text->size = (size_t)(quote - text->data);
    return true;
}

/* `text` starts behind the opening quote. */
static bool read_timer(struct reader *reader, struct str text)
{
    struct tau_row row = {.groups = STR("")};
    struct str figures;
    if (text.size && text.data[text.size - 1] == '"') {
        text.size--;
        if (!cut_at_last_quote(&text, &row.groups) || !str_ends(text, "GROUP="))
            return false;
        text.size -= strlen("GROUP=");
    }
    double numbers[6];
    const size_t count = reader->has_squares ? 6 : 5;
    if (!cut_at_last_quote(&text, &figures))
        return false;
    if (!tau_numbers(figures, numbers, count)) {
        /* The oldest files name no columns, and have no ProfileCalls. */
        numbers[count - 1] = 0;
        if (row.groups.size || !tau_numbers(figures, numbers, count - 1))
            return false;
    }
    row.name = text;
    row.calls = numbers[0];
    row.exclusive = numbers[2];
    row.inclusive = numbers[3];
    tau_rows_add(&reader->rows, row);
    reader->longest = MAX(reader->longest, row.inclusive);
    reader->call_lines = (uint64_t)MAX(MIN(numbers[count - 1], 1e18), 0);
    return true;
}

/* A run that also traces has its metadata again as user events: "key | value", once, with 1. */
static bool is_metadata(const struct reader *reader, struct str name, const double *numbers)
{
    const char *bar = numbers[0] == 1 && numbers[1] == 1 ? str_find(name, " | ") : NULL;
    if (!bar)
        return false;
    char element[256];
    snprintf(element, sizeof element, "<name>%.*s</name>", (int)MIN(bar - name.data, 200),
             name.data);
    return str_find(buf_str(&reader->metadata), element) != NULL;
}

static bool read_user_event(struct reader *reader, struct str text)
{
    struct str figures;
    double numbers[5];
    if (!cut_at_last_quote(&text, &figures) || !tau_numbers(figures, numbers, COUNT_OF(numbers)))
        return false;
    if (!is_metadata(reader, text, numbers))
        tau_user_event(reader->profile, text, numbers);
    return true;
}

static void read_row(struct reader *reader, struct str text)
{
    reader->found++;
    if (reader->state == IN_TIMERS) {
        if (!read_timer(reader, text))
            complain(reader, "expected a timer: \"name\" calls subrs excl incl 0 GROUP=\"groups\", "
                             "with numbers up to 1e100");
    } else if (reader->state != IN_EVENTS || !read_user_event(reader, text)) {
        complain(
            reader,
            "expected a user event: \"name\" count max min mean sumsqr, with numbers up to 1e100");
    }
}

static void check_count(struct reader *reader, const char *what)
{
    if (reader->found != reader->promised)
        problems_add(&reader->profile->problems, SEVERITY_ERROR, reader->path,
                     AT_LINE(reader->line), "announces %" PRIu64 " %s, but has %" PRIu64,
                     reader->promised, what, reader->found);
}

/* "0 aggregates" or "3 userevents". */
static bool read_section(struct reader *reader, struct str text)
{
    uint64_t count;
    if (!str_to_u64(str_take_word(&text), &count))
        return false;
    const bool events = str_is(str_trim(text), "userevents");
    if (!events && !str_is(str_trim(text), "aggregates"))
        return false;
    if (reader->state == IN_TIMERS)
        check_count(reader, "timers");
    reader->state = events ? IN_EVENTS : AFTER_AGGREGATES;
    reader->promised = events ? count : 0;
    reader->found = reader->call_lines = 0;
    return true;
}

static void read_line(struct reader *reader, struct str text)
{
    double call[2];
    if (reader->state == AT_TITLE)
        read_title(reader, text);
    else if (text.data[0] == '"')
        read_row(reader, str_from(text, 1));
    else if (str_starts(text, "# Name "))
        read_columns(reader, text);
    else if (reader->call_lines && tau_numbers(text, call, COUNT_OF(call)))
        reader->call_lines--;
    else if (!str_starts(text, "#") && !read_section(reader, text))
        complain(reader, "expected a row that starts with a quoted name");
}

static void read_end(struct reader *reader, bool in_a_line)
{
    const char *missing = reader->state == AT_TITLE          ? "before its first line is whole"
                          : reader->state == IN_TIMERS       ? "among its timers"
                          : in_a_line                        ? "in a line without a line end"
                          : reader->found < reader->promised ? "among its user events"
                                                             : NULL;
    if (missing)
        problems_add(&reader->profile->problems, SEVERITY_UNFINISHED, reader->path,
                     reader->line ? AT_LINE(reader->line) : NOWHERE,
                     "is cut short %s; the whole rows before that are counted", missing);
    else if (reader->state == IN_EVENTS)
        check_count(reader, "user events");
}

int tau_profile_read_text(struct env *env, const struct input *input,
                          struct worker_profile *profile, struct tau_origin *origin,
                          struct error *err)
{
    struct reader reader = {.path = input->path, .profile = profile, .origin = origin};
    struct lines lines;
    lines_open(&lines, &env->files, input);
    int result = 0;
    bool in_a_line = false;
    while (reader.state != GIVEN_UP && (result = lines_next(&lines, err)) > 0) {
        const struct str text = str_trim(lines.text);
        reader.line = lines.number;
        in_a_line = text.size && !lines.ended;
        if (text.size && lines.ended)
            read_line(&reader, text);
    }
    lines_close(&lines);
    if (reader.metadata.failed)
        result = FAIL_MEMORY(err);
    buf_release(&reader.metadata);
    if (result == 0)
        read_end(&reader, in_a_line);
    if (reader.rows.profile)
        tau_rows_finish(&reader.rows);
    if (origin->start && !origin->end && reader.is_wall_time && reader.longest < 1e18)
        origin->end = origin->start + (uint64_t)reader.longest;
    return result < 0 ? run_blame(input, err, &profile->problems) : 0;
}
