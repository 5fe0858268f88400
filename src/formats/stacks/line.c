#include "formats/stacks/line.h"

#include "base/words.h"

#define LARGEST_COUNT 1e100 /* so that sums of squares stay finite */

enum {
    FEWEST_FRAMES_OF_A_LONG_LINE = 4
};

bool folded_line_is_empty(struct str text)
{
    return !str_trim(text).size || str_starts(text, "# ") || str_is(text, "#");
}

bool folded_line_parse(struct str text, struct folded_line *line)
{
    text = str_trim_end(text);
    size_t size = text.size;
    while (size && !is_blank(text.data[size - 1]))
        size--;
    line->frames = str_trim((struct str){text.data, size});
    return size && is_digit(text.data[size]) && str_to_double(str_from(text, size), &line->count) &&
           line->count <= LARGEST_COUNT;
}

/* In prose a blank follows a semicolon, and in a table or a terminal's colour code a number does.
 */
static size_t count_calls(struct str frames)
{
    size_t calls = 0;
    for (size_t i = 0; i + 1 < frames.size; i++) {
        const char next = frames.data[i + 1];
        const bool is_address = str_starts(str_from(frames, i + 1), "0x");
        calls += frames.data[i] == ';' && !is_blank(next) && next != '-' &&
                 (!is_digit(next) || is_address);
    }
    return calls;
}

bool looks_folded(struct str head)
{
    if (!str_find(head, "\n") && count_calls(head) >= FEWEST_FRAMES_OF_A_LONG_LINE - 1)
        return !is_digit(head.data[0]) && !memchr(head.data, '\0', head.size);
    size_t stacks = 0, with_calls = 0, others = 0;
    while (str_find(head, "\n")) {
        const struct str text = str_take_until(&head, '\n');
        struct folded_line line;
        if (folded_line_is_empty(text))
            continue;
        if (!folded_line_parse(text, &line) || is_digit(text.data[0])) {
            others++;
            continue;
        }
        stacks++;
        with_calls += count_calls(line.frames) > 0;
    }
    /* A single deep stack may fill the rest. */
    with_calls += stacks && count_calls(head) >= FEWEST_FRAMES_OF_A_LONG_LINE - 1;
    return with_calls && 4 * with_calls >= stacks && 2 * others <= stacks;
}

struct function_spec function_of_frame(struct str frame)
{
    struct function_spec spec = {.name = frame};
    const char *open = str_ends(frame, ")") ? memrchr(frame.data, '(', frame.size) : NULL;
    if (!open || open - frame.data < 2 || open[-1] != ' ')
        return spec;
    const struct str place = {open + 1, (size_t)(frame.data + frame.size - open) - 2};
    const char *colon = memrchr(place.data, ':', place.size);
    const struct str file = {place.data, colon ? (size_t)(colon - place.data) : place.size};
    uint64_t line = 0;
    if (colon ? !str_to_u64(str_from(place, file.size + 1), &line) || line > UINT32_MAX
              : !str_ends(file, ".py"))
        return spec;
    spec.file = file;
    spec.line = (uint32_t)line;
    spec.suffix_size = place.size + strlen(" ()");
    return spec;
}
