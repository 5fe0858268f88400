#include "formats/tables/dialect.h"

#include "base/array.h"
#include "base/csv.h"
#include "base/json.h"
#include "base/words.h"
#include "formats/tables/cells.h"

struct line_counts {
    size_t width; /* up to its last cell that is not empty */
    size_t numbers, words;
};

bool take_comment_mark(struct str *line)
{
    *line = str_trim_end(*line);
    return str_take(line, "#") || str_take(line, "//");
}

static struct line_counts count_cells(struct str line, char separator)
{
    struct line_counts counts = {0};
    struct csv_line cells = {line, separator};
    size_t index = 0;
    for (struct str cell; csv_take_cell(&cells, &cell); index++) {
        struct number number;
        cell = csv_unwrap(cell);
        counts.width = cell.size ? index + 1 : counts.width;
        if (number_parse(cell, &number))
            counts.numbers++;
        else
            counts.words += !cell_is_missing(cell);
    }
    return counts;
}

/* Returns the number of columns, and more if the lines bear the guess out. */
static size_t try_separator(struct str head, struct dialect *dialect)
{
    struct line_counts header = {0};
    bool header_is_comment = false;
    const char line_end = str_find(head, "\n") ? '\n' : '\r';
    for (uint64_t number = 1; head.size; number++) {
        struct str line = str_take_until(&head, line_end);
        const bool is_comment = take_comment_mark(&line);
        const struct line_counts counts = count_cells(line, dialect->separator);
        const bool is_row = !is_comment && counts.numbers;
        if (is_row && header.width >= counts.width && 2 * counts.width >= header.width) {
            dialect->has_header = dialect->has_rows = true;
            return 2 * (header.numbers + header.words + counts.numbers) +
                   (header.width == counts.width);
        }
        if (is_row && counts.words == 0) {
            *dialect = (struct dialect){DIALECT_CSV, dialect->separator, false, true, number};
            return counts.numbers;
        }
        /* A comment between the header and the rows is no header, nor is a line of units. */
        const bool follows_header =
            !header_is_comment && header.words > 1 &&
            (is_comment || (header.words == header.width && counts.width == header.width));
        if (counts.words > counts.numbers && !follows_header) {
            header = counts;
            header_is_comment = is_comment;
            dialect->line = number;
        }
    }
    dialect->has_header = header.words && !header.numbers;
    return dialect->has_header && header.words > 1 && dialect->separator != CSV_BLANKS;
}

/* A line of a data set has text, and a label at the most. */
static bool is_json_row(struct str line)
{
    struct json json = json_of(line);
    struct json_value key, value;
    size_t numbers = 0, strings = 0;
    if (!json_take(&json, '{'))
        return false;
    while (json_member(&json, &key) > 0 && json_scan(&json, &value)) {
        struct number number;
        if (value.type == JSON_OBJECT || number_parse(value.text, &number))
            numbers++;
        else
            strings += value.type != JSON_WORD;
    }
    return numbers > 1 || numbers > strings;
}

/* One value over many lines. */
static bool is_json_document(struct str head)
{
    struct json json = json_of(head);
    json_take(&json, '[');
    return json_take(&json, '{');
}

struct dialect dialect_guess(struct str head, bool is_whole)
{
    static const char separators[] = {'\t', ';', ',', '|', CSV_BLANKS};
    struct dialect best = {DIALECT_UNKNOWN};
    struct str rest = head;
    for (uint64_t number = 1; rest.size && best.kind != DIALECT_JSON; number++) {
        const struct str line = str_trim(str_take_until(&rest, '\n'));
        if (str_starts(line, "{") && str_find(line, "\":"))
            best = (struct dialect){DIALECT_JSON, .line = number};
    }
    for (rest = head; best.kind == DIALECT_JSON && rest.size && !best.has_rows;)
        best.has_rows = is_json_row(str_take_until(&rest, '\n'));
    if (best.kind == DIALECT_JSON || is_json_document(head))
        return best;

    const char *last_end = head.size ? memrchr(head.data, '\n', head.size) : NULL;
    if (!is_whole && last_end)
        head.size = (size_t)(last_end - head.data);
    size_t best_score = 0;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        struct dialect dialect = {DIALECT_CSV, separators[i]};
        const size_t score = try_separator(head, &dialect);
        /* Blanks also part the words of a name, so they serve only if nothing else does. */
        const bool is_last_resort = separators[i] == CSV_BLANKS && best.has_rows;
        if (score > best_score && !is_last_resort) {
            best = dialect;
            best_score = score;
        }
    }
    return best;
}
