#include "formats/logs/labelled/label.h"

#include "base/hash.h"
#include "base/lines.h"
#include "run/siblings/fields.h"

#include <strings.h>

enum {
    LONGEST_TAG = 200,
    LONGEST_NAME = 80,
    HIGHEST_LABEL = (1 << 24) - 1,
    LOW_RANK = 64,   /* any job has a rank below that, and pids lie above */
    MANY_LINES = 64, /* so many labels are no list that happens to be numbered */
    LEAST_SHARE = 4  /* fewer must be on one line in so many */
};

static bool take_label_number(struct str *text, uint32_t *number)
{
    struct str rest = *text;
    uint64_t value;
    if (!str_take_u64(&rest, &value) || value > HIGHEST_LABEL)
        return false;
    *number = (uint32_t)value;
    *text = rest;
    return true;
}

static struct str take_letters(struct str *text)
{
    struct str word = {text->data, 0};
    while (word.size < text->size && is_letter(text->data[word.size]))
        word.size++;
    *text = str_from(*text, word.size);
    return word;
}

static void skip_blanks(struct str *text)
{
    while (text->size && text->data[0] == ' ')
        *text = str_from(*text, 1);
}

/* Open MPI's "[1,3]<stdout>:", with a time in front or a host behind, and with any job or none. */
static bool take_tag(struct str *text, struct line_labels *labels)
{
    const char *stream = memchr(text->data, '<', MIN(text->size, LONGEST_TAG));
    struct str front = {text->data, stream ? (size_t)(stream - text->data) : 0};
    struct str rest = str_from(*text, front.size);
    if (!str_ends(front, "]") || (!str_take(&rest, "<stdout>:") && !str_take(&rest, "<stderr>:") &&
                                  !str_take(&rest, "<stddiag>:")))
        return false;
    for (str_take_until(&front, '['); front.size; str_take_until(&front, '[')) {
        struct str field = str_take_until(&front, ']');
        if (memchr(field.data, ',', field.size))
            str_take_until(&field, ',');
        if (take_label_number(&field, &labels->task) && !field.size) {
            str_take(&rest, " ");
            *text = rest;
            labels->form = labels->trust = LABEL_TAG;
            return true;
        }
    }
    return false;
}

/* torchrun's "[default3]:", with any role, and PyTorch's "[rank3]:". */
static bool take_inner(struct str *text, struct line_labels *labels)
{
    struct str rest = *text;
    uint32_t number;
    const struct str role = str_take(&rest, "[") ? take_letters(&rest) : STR("");
    if (!role.size || !take_label_number(&rest, &number) || !str_take(&rest, "]:"))
        return false;
    *(str_is(role, "rank") ? &labels->global : &labels->local) = number;
    *text = rest;
    return true;
}

/* Cray's PALS puts the host first, and srun the component of a heterogeneous job. */
static bool take_host(struct str *text)
{
    struct str rest = *text;
    const struct str word = take_name_word(&rest);
    if (!word.size || !is_letter(word.data[0]) || !has_digit(word) || !str_take(&rest, " "))
        return false;
    skip_blanks(&rest);
    if (!rest.size || !is_digit(rest.data[0]))
        return false;
    *text = rest;
    return true;
}

static char take_one_of(struct str *text, const char *marks)
{
    if (!text->size || !text->data[0] || !strchr(marks, text->data[0]))
        return 0;
    *text = str_from(*text, 1);
    return text->data[-1];
}

/* Behind "09:", as in "09:15:02" and "09:15 ". A label's "3:2025-03-04" does not. */
static bool goes_on_as_clock(struct str rest)
{
    return rest.size > 2 && is_digit(rest.data[0]) && is_digit(rest.data[1]) &&
           !is_digit(rest.data[2]);
}

/* A number that marks set off: " 3: ", "[3] ", "3> ", "(3) ", "[rank 3/8] ", "PE 3: ". */
static bool take_numbered(struct str *text, struct line_labels *labels)
{
    struct str rest = *text;
    uint32_t size;
    skip_blanks(&rest);
    const bool hosted = take_host(&rest);
    const char opener = take_one_of(&rest, "[(<{");
    const struct str word = take_letters(&rest);
    if (word.size && !word_is_among(word, " rank r pe p proc process task worker mpi image "))
        return false;
    take_one_of(&rest, word.size ? "=:_-#" : "");
    skip_blanks(&rest);
    if (!take_label_number(&rest, &labels->task) ||
        (opener && str_take(&rest, "/") && !take_label_number(&rest, &size)))
        return false;
    const char closer = take_one_of(&rest, opener ? "])>}" : ":>|");
    const bool colon = opener && str_take(&rest, ":");
    if (!closer || (closer == ':' && goes_on_as_clock(rest)))
        return false;
    const bool spaced = str_take(&rest, " ") || !str_trim_end(rest).size || rest.data[0] == '\n';
    const bool known = !hosted && !colon && (opener ? opener == '[' : closer == ':' && spaced);
    const char marks[] = {(char)hosted, opener, closer, (char)colon, (char)(opener || spaced)};
    labels->form = hash_bytes(hash_bytes(0, word.data, word.size), marks, sizeof marks) | 4;
    labels->trust = word.size > 1 ? LABEL_WORDED : known && !word.size ? LABEL_BARE : LABEL_FOREIGN;
    *text = rest;
    return true;
}

/* The "node3" of pdsh's "node3: ", and the same in "worker-3  | " and "[pod/train-3/main] ". */
static struct str take_set_off_name(struct str *text)
{
    const char opener = take_one_of(text, "[(");
    if (!text->size || !is_letter(text->data[0]))
        return STR("");
    if (!opener) {
        const struct str name = take_name_word(text);
        if (str_take(text, ": "))
            return name;
        skip_blanks(text);
        return str_take(text, "| ") ? name : STR("");
    }
    const char *end = memchr(text->data, opener == '[' ? ']' : ')', MIN(text->size, LONGEST_NAME));
    const struct str name = {text->data, end ? (size_t)(end - text->data) : 0};
    *text = str_from(*text, name.size + 1);
    return str_take(text, " ") && !memchr(name.data, ':', name.size) ? name : STR("");
}

/* A name whose first number is that of a worker or its place, as it would be in a file's name. */
static bool take_named(struct str *text, struct line_labels *labels)
{
    struct str rest = *text;
    const struct str name = take_set_off_name(&rest);
    if (!has_digit(name))
        return false;
    struct name_fields fields;
    name_fields_parse(name, STR(""), &fields);
    const struct name_field *field = fields.items;
    if (!fields.count || !field->start || field->value > HIGHEST_LABEL ||
        field->meaning > MEANS_PID || (!field->meaning && name.data[field->start - 1] != '-'))
        return false;
    labels->task = (uint32_t)field->value;
    labels->form = hash_bytes(LABEL_NAMED, name.data, field->start) | 4;
    labels->trust = LABEL_NAMED;
    *text = rest;
    return true;
}

/* A logger's field, wherever it stands: "[rank 3]", "| rank=3", or the key of a JSON line. */
static bool find_rank_field(struct str line, struct line_labels *labels)
{
    const struct str word = STR("rank");
    for (size_t at = 0; at + word.size < MIN(line.size, LONGEST_TAG); at++) {
        if ((line.data[at] | 0x20) != 'r' || strncasecmp(line.data + at, word.data, word.size) != 0)
            continue;
        const char before = (char)(at ? line.data[at - 1] : ' ');
        struct str rest = str_from(line, at + word.size);
        str_take(&rest, "\"");
        const char marks[] = {before, take_one_of(&rest, "=:")};
        skip_blanks(&rest);
        if (!is_word_byte(before) && (marks[1] || before == '[' || before == '(') &&
            take_label_number(&rest, &labels->task)) {
            labels->form = hash_bytes(0, marks, sizeof marks) | 4;
            labels->trust = LABEL_NAMED;
            return true;
        }
    }
    return false;
}

static bool take_task(struct str *text, struct line_labels *labels)
{
    return take_tag(text, labels) || take_numbered(text, labels) || take_named(text, labels) ||
           find_rank_field(*text, labels);
}

struct line_labels labels_of(struct str line)
{
    struct line_labels labels = {.local = NO_RANK, .global = NO_RANK};
    struct str rest = line;
    str_take(&rest, UTF8_BOM);
    if (take_inner(&rest, &labels) || !take_task(&rest, &labels))
        labels.task = NO_RANK;
    else
        labels.size = line.size - rest.size;
    while (take_inner(&rest, &labels))
        continue;
    return labels;
}

void census_add(struct label_census *census, const struct line_labels *labels)
{
    census->lines++;
    census->has_inner |= labels->local != NO_RANK || labels->global != NO_RANK;
    if (labels->task == NO_RANK)
        return;
    struct form_count *count = census->forms;
    for (struct form_count *other = count; other < census->forms + MOST_LABEL_FORMS; other++)
        if (count->form != labels->form &&
            (other->form == labels->form || other->lines < count->lines))
            count = other;
    if (count->form != labels->form)
        *count = (struct form_count){labels->form, 0, labels->trust, labels->task, labels->task};
    count->repeats |= count->lines && labels->task == count->last;
    count->falls |= count->lines && labels->task < count->last;
    count->least = MIN(count->least, labels->task);
    count->most = MAX(count->most, labels->task);
    count->last = labels->task;
    count->lines++;
}

void census_scale(struct label_census *census, uint64_t factor)
{
    for (struct form_count *count = census->forms; count < census->forms + MOST_LABEL_FORMS;
         count++)
        count->repeats |=
            2 * count->lines > census->lines && count->lines * factor > 2 * (count->most + 1ULL);
}

/* Steps only rise, and a table's numbers start anywhere. */
static bool are_ranks(const struct label_census *census, const struct form_count *count)
{
    if (count->trust == LABEL_TAG)
        return true;
    if (count->least == count->most)
        return census->has_inner && count->trust == LABEL_BARE;
    const bool common = count->lines >= MANY_LINES || LEAST_SHARE * count->lines >= census->lines;
    if (count->trust == LABEL_NAMED)
        return 2 * count->lines >= census->lines && !count->least &&
               (count->falls || count->repeats);
    if (count->trust == LABEL_WORDED)
        return 2 * count->lines >= census->lines;
    return common && count->least < MAX(LOW_RANK, count->most / LOW_RANK) &&
           (count->falls || (count->repeats && count->trust == LABEL_BARE));
}

uint64_t census_form(const struct label_census *census)
{
    const struct form_count *best = NULL;
    for (const struct form_count *count = census->forms; count < census->forms + MOST_LABEL_FORMS;
         count++)
        if (count->lines && are_ranks(census, count) && (!best || count->lines > best->lines))
            best = count;
    return best ? best->form : 0;
}
