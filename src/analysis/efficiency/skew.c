#include "analysis/efficiency/skew.h"

enum {
    ROWS_AT_ONCE = 256
};

static int64_t skew_of(const struct collective_row *row)
{
    return row->last_arrival - row->start;
}

int collectives_most_skewed(const struct causes *causes, struct collective_row *rows, size_t most,
                            size_t *count, struct error *err)
{
    *count = 0;
    for (uint64_t first = 0; first < causes->collective_count; first += ROWS_AT_ONCE) {
        struct collective_row batch[ROWS_AT_ONCE];
        const size_t size = MIN(causes->collective_count - first, ROWS_AT_ONCE);
        if (causes_read_collectives(causes, first, size, batch, err) < 0)
            return error_code(err);
        for (size_t i = 0; i < size; i++) {
            size_t at;
            BISECT(at, *count, skew_of(&rows[at]) >= skew_of(&batch[i]));
            if (at == most)
                continue;
            *count = MIN(*count + 1, most);
            memmove(&rows[at + 1], &rows[at], (*count - 1 - at) * sizeof *rows);
            rows[at] = batch[i];
        }
    }
    return 0;
}
