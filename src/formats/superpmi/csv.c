#include "formats/superpmi/csv.h"

#include <stdlib.h>

static size_t count_commas(struct str text)
{
    enum {
        BLOCK = 32 /* a fixed size lets the compiler use vectors */
    };
    size_t count = 0, at = 0;
    for (; text.size - at >= BLOCK; at += BLOCK) {
        unsigned char in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (unsigned char)(in_block + (text.data[at + i] == ','));
        count += in_block;
    }
    for (; at < text.size; at++)
        count += text.data[at] == ',';
    return count;
}

size_t spmi_split(struct str row, struct str *cells, size_t most)
{
    /* Past the last quote, commas alone count the cells; there are up to 160 metrics. */
    const char *const last_quote = memrchr(row.data, '"', row.size);
    struct csv_line line = {row, ','};
    size_t count = 0;
    for (struct str cell; !line.ended; count++) {
        if (count >= most && (!last_quote || last_quote < line.rest.data))
            return count + count_commas(line.rest) + 1;
        csv_take_cell(&line, count < most ? &cells[count] : &cell);
    }
    return line.open_quote ? 0 : count;
}

struct str spmi_plain_cell(struct str cell)
{
    const struct str inside = csv_unwrap(cell);
    return str_find(inside, ",") || str_find(inside, "\"") ? str_trim(cell) : inside;
}

/* Skips blank lines, and the rows of empty cells that a spreadsheet makes of them. */
static int next_filled_line(struct lines *lines, struct error *err)
{
    int result;
    while ((result = lines_next(lines, err)) > 0) {
        lines->text = str_trim_end(lines->text);
        for (size_t i = 0; i < lines->text.size; i++)
            if (lines->text.data[i] != ',')
                return 1;
    }
    return result;
}

/* Every era's tables have one of these two columns. */
static bool is_header(struct str line)
{
    const size_t count = spmi_split(line, NULL, 0);
    return count >= 2 && count <= SPMI_MOST_COLUMNS && !is_digit(line.data[0]) &&
           !memchr(line.data, '\0', line.size) &&
           (str_find(line, "Context") || str_find(line, "Successful compiles"));
}

/* Skips what stands above the header. Stops at a row as well, should the header be lost. */
static int seek_header(struct lines *lines, struct problems *problems, struct error *err)
{
    int result;
    while ((result = next_filled_line(lines, err)) > 0 && lines->ended && !is_header(lines->text) &&
           !is_digit(lines->text.data[0]))
        if (problems)
            problems_add(problems, SEVERITY_ERROR, lines->bytes.input->path, AT_LINE(lines->number),
                         "expected a header of at most %d names between commas, with 'Context' "
                         "or 'Successful compiles'",
                         SPMI_MOST_COLUMNS);
    return result;
}

/* Fills the empty `names`, unless the line is no header. A repeated name gets a suffix. */
static int parse_header(struct str line, struct strtab *names, struct error *err)
{
    const size_t count = is_header(line) ? spmi_split(line, NULL, 0) : 0;
    struct buf name = {0};
    struct csv_line cells = {line, ','};
    struct str cell;
    for (size_t i = 0; i < count && !name.failed && csv_take_cell(&cells, &cell); i++) {
        name.size = 0;
        buf_str_add(&name, spmi_plain_cell(cell));
        if (strtab_find(names, buf_str(&name)) != STRTAB_NONE)
            buf_printf(&name, "\n%zu", i);
        name.failed |= strtab_add(names, buf_str(&name)) == STRTAB_NONE;
    }
    const int result = buf_check(&name, err);
    buf_release(&name);
    return result;
}

/* Adds a file's columns. A header without a line end may be cut, and counts only if `unended`. */
static int gather_from(struct strtab *columns, struct files *files, const struct input *input,
                       bool unended, struct error *err)
{
    struct lines lines;
    struct strtab names = {0};
    lines_open(&lines, files, input);
    int result = input->error ? 0 : seek_header(&lines, NULL, err);
    if (result > 0 && (lines.ended || unended))
        result = parse_header(lines.text, &names, err);
    else
        result = ignore_input_problem(result, err);
    for (uint32_t i = 0; i < strtab_count(&names) && result >= 0; i++)
        if (strtab_count(columns) < SPMI_MOST_COLUMNS &&
            strtab_add(columns, strtab_get(&names, i)) == STRTAB_NONE)
            result = FAIL_MEMORY(err);
    strtab_release(&names);
    lines_close(&lines);
    return MIN(result, 0);
}

int spmi_columns_gather(struct strtab *columns, struct files *files,
                        const struct spmi_worker_list *worker_list, enum spmi_role role,
                        struct error *err)
{
    int result = 0;
    for (size_t i = 0; i < worker_list->count && result == 0; i++)
        if (worker_list->items[i].files[role])
            result = gather_from(columns, files, worker_list->items[i].files[role], false, err);
    for (size_t i = 0; i < worker_list->count && result == 0 && !strtab_count(columns); i++)
        if (worker_list->items[i].files[role])
            result = gather_from(columns, files, worker_list->items[i].files[role], true, err);
    return result;
}

void spmi_columns_format(const struct strtab *columns, struct buf *out)
{
    for (uint32_t i = 0; i < strtab_count(columns); i++) {
        struct str name = strtab_get(columns, i);
        buf_str_add(out, str_take_until(&name, '\n'));
        buf_char(out, i + 1 < strtab_count(columns) ? ',' : '\n');
    }
}

static void report(struct spmi_csv *csv, enum severity severity, const char *message)
{
    problems_add(csv->problems, severity, csv->input->path, AT_LINE(csv->lines.number), "%s",
                 message);
}

/* Leaves `places` empty if the header is of no use. */
static int place_columns(struct spmi_csv *csv, const struct strtab *names, struct error *err)
{
    csv->rearranged = strtab_count(names) != strtab_count(csv->columns);
    for (uint32_t i = 0; i < strtab_count(names); i++) {
        const uint32_t place = strtab_find(csv->columns, strtab_get(names, i));
        if (place == STRTAB_NONE) {
            csv->places.count = 0;
            break;
        }
        if (!ARRAY_PUSH(&csv->places, place))
            return FAIL_MEMORY(err);
        csv->rearranged |= place != i;
    }
    csv->cut = !csv->lines.ended && (csv->rearranged || csv->places.count == 0);
    if (csv->cut)
        report(csv, SEVERITY_UNFINISHED, "ends in the middle of its header");
    else if (csv->places.count == 0)
        problems_add(csv->problems, SEVERITY_ERROR, csv->input->path, AT_LINE(csv->lines.number),
                     "takes the columns past the limit of %d; the file is left out",
                     SPMI_MOST_COLUMNS);
    else if (csv->rearranged)
        report(csv, SEVERITY_NOTE, "has other columns than other workers; they go by name");
    return 0;
}

/* For a file whose current line is a row, though no header came before it. */
static int assume_columns(struct spmi_csv *csv, struct error *err)
{
    report(csv, SEVERITY_ERROR,
           strtab_count(csv->columns) ? "is a row without a header; the other workers' is assumed"
                                      : "is a row without a header; the file is left out");
    csv->unread = true;
    for (uint32_t i = 0; i < strtab_count(csv->columns); i++)
        if (!ARRAY_PUSH(&csv->places, i))
            return FAIL_MEMORY(err);
    return 0;
}

int spmi_csv_open(struct spmi_csv *csv, struct files *files, struct error *err)
{
    lines_open(&csv->lines, files, csv->input);
    /* The second half is for a row in its own order. */
    csv->cells = array_new(2 * (size_t)strtab_count(csv->columns), sizeof *csv->cells);
    if (!csv->cells)
        return FAIL_MEMORY(err);
    int result = seek_header(&csv->lines, csv->problems, err);
    if (result <= 0)
        return result < 0 ? run_blame(csv->input, err, csv->problems) : 0;
    if (is_digit(csv->lines.text.data[0]))
        return assume_columns(csv, err);
    struct strtab names = {0};
    result = parse_header(csv->lines.text, &names, err);
    if (result == 0)
        result = place_columns(csv, &names, err);
    strtab_release(&names);
    return result;
}

static int rearrange(struct spmi_csv *csv, const struct str *own, struct error *err)
{
    const size_t count = strtab_count(csv->columns);
    for (size_t i = 0; i < count; i++)
        csv->cells[i] = STR("");
    for (size_t i = 0; i < csv->places.count; i++)
        csv->cells[csv->places.items[i]] = own[i];
    csv->text.size = 0;
    for (size_t i = 0; i < count; i++) {
        buf_text(&csv->text, i ? "," : "");
        buf_str_add(&csv->text, csv->cells[i]);
    }
    csv->row = buf_str(&csv->text);
    return csv->text.failed ? FAIL_MEMORY(err) : 1;
}

int spmi_csv_next(struct spmi_csv *csv, struct error *err)
{
    const size_t wanted = csv->places.count;
    struct str *own = csv->cells + (csv->rearranged ? strtab_count(csv->columns) : 0);
    const size_t split = csv->rearranged ? wanted : MIN(csv->needed, wanted);
    int result = 0;
    while (wanted && (csv->unread || (result = next_filled_line(&csv->lines, err)) > 0)) {
        csv->unread = false;
        csv->row = csv->lines.text;
        const size_t count = spmi_split(csv->row, own, split);
        if (!csv->lines.ended && (count < wanted || csv->crashed || str_ends(csv->row, ","))) {
            csv->cut = true;
            report(csv, SEVERITY_UNFINISHED, "ends in the middle of a row, which is left out");
        } else if (count == 0) {
            report(csv, SEVERITY_ERROR, "a quote is never closed; the row is left out");
        } else if (count != wanted) {
            problems_add(csv->problems, SEVERITY_ERROR, csv->input->path,
                         AT_LINE(csv->lines.number),
                         "expected %zu cells, but found %zu; the row is left out", wanted, count);
        } else {
            return csv->rearranged ? rearrange(csv, own, err) : 1;
        }
    }
    return result < 0 ? run_blame(csv->input, err, csv->problems) : 0;
}

void spmi_csv_close(struct spmi_csv *csv)
{
    lines_close(&csv->lines);
    free(csv->cells);
    free(csv->places.items);
    buf_release(&csv->text);
}
