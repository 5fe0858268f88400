#include "formats/chrome/import/pairs.h"

#include <stdlib.h>

enum {
    MOST_OPEN = 100000,   /* begins that wait for their end, on one thread or with one id */
    FARTHEST_BEGIN = 1000 /* how far an asynchronous end looks for the begin of its name */
};

struct begun {
    struct parsed_event parsed; /* without its detail */
    char *detail;               /* owned */
};

struct pairer {
    const struct pairing *pairing;
    ARRAY(struct begun) open;
    struct buf args;
    struct fault_count unended, unbegun, too_deep;
};

/* The members of both objects. */
static struct str join_args(struct buf *joined, struct str first, struct str second)
{
    if (first.size == 0 || second.size == 0)
        return first.size ? first : second;
    joined->size = 0;
    buf_add(joined, first.data, first.size - 1);
    buf_char(joined, ',');
    buf_str_add(joined, str_from(second, 1));
    return buf_str(joined);
}

static int end_slice(struct pairer *pairer, size_t index, int64_t time, struct str args,
                     struct error *err)
{
    struct begun *begun = &pairer->open.items[index];
    struct parsed_event slice = begun->parsed;
    slice.head.kind = PARSED_SLICE;
    slice.head.duration = time - slice.time;
    struct event_detail detail = detail_at(begun->detail);
    detail.args = join_args(&pairer->args, detail.args, args);
    const int result = pairer->args.failed
                           ? FAIL_MEMORY(err)
                           : parsed_add(pairer->pairing->events, &slice, detail, err);
    free(begun->detail);
    memmove(begun, begun + 1, (--pairer->open.count - index) * sizeof *begun);
    return result;
}

static int end_all(struct pairer *pairer, struct error *err)
{
    while (pairer->open.count) {
        const size_t top = pairer->open.count - 1;
        fault_count_add(&pairer->unended, pairer->open.items[top].parsed.offset);
        if (end_slice(pairer, top, pairer->pairing->last_time, STR(""), err) < 0)
            return error_code(err);
    }
    return 0;
}

static int take_begin(struct pairer *pairer, const struct parsed_event *half, struct error *err)
{
    if (pairer->open.count == MOST_OPEN) {
        fault_count_add(&pairer->too_deep, half->offset);
        return 0;
    }
    const size_t size = detail_size(detail_at(half->detail));
    char *detail = ARRAY_RESERVE(&pairer->open, 1) ? malloc(size) : NULL;
    if (!detail)
        return FAIL_MEMORY(err);
    memcpy(detail, half->detail, size);
    pairer->open.items[pairer->open.count++] = (struct begun){*half, detail};
    return 0;
}

static int take_end(struct pairer *pairer, const struct parsed_event *half, struct error *err)
{
    const size_t count = pairer->open.count;
    if (count == 0) {
        fault_count_add(&pairer->unbegun, half->offset);
        return 0;
    }
    size_t index = count - 1;
    for (size_t back = 1; half->head.asynchronous && back <= MIN(count, FARTHEST_BEGIN); back++) {
        if (pairer->open.items[count - back].parsed.head.name == half->head.name) {
            index = count - back;
            break;
        }
    }
    return end_slice(pairer, index, half->time, detail_at(half->detail).args, err);
}

static int pair_all(struct pairer *pairer, struct error *err)
{
    struct parsed_event half;
    uint64_t unmatched_ends = 0; /* of the begins that were too deep */
    int result = sorter_finish(pairer->pairing->unpaired, err);
    while (result >= 0 && (result = parsed_next(pairer->pairing->unpaired, &half, err)) > 0) {
        if (pairer->open.count &&
            parsed_stack(&pairer->open.items[0].parsed.head) != parsed_stack(&half.head)) {
            unmatched_ends = 0;
            if (end_all(pairer, err) < 0)
                return error_code(err);
        }
        if (half.head.kind == PARSED_BEGIN) {
            unmatched_ends += pairer->open.count == MOST_OPEN;
            result = take_begin(pairer, &half, err);
        } else if (unmatched_ends) {
            unmatched_ends--;
        } else {
            result = take_end(pairer, &half, err);
        }
    }
    return result < 0 ? result : end_all(pairer, err);
}

int pair_slices(const struct pairing *pairing, struct error *err)
{
    struct pairer pairer = {.pairing = pairing};
    const int result = pair_all(&pairer, err);
    fault_count_report(&pairer.unended, pairing->problems, SEVERITY_NOTE, pairing->file,
                       "a slice that never ends is closed at the file's last time");
    fault_count_report(&pairer.unbegun, pairing->problems, SEVERITY_NOTE, pairing->file,
                       "the end of a slice that never began is left out");
    fault_count_report(&pairer.too_deep, pairing->problems, SEVERITY_ERROR, pairing->file,
                       "a slice that nests deeper than the limit of 100000 is left out");
    for (size_t i = 0; i < pairer.open.count; i++)
        free(pairer.open.items[i].detail);
    free(pairer.open.items);
    buf_release(&pairer.args);
    return result;
}
