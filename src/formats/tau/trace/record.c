#include "formats/tau/trace/record.h"

#include "base/array.h"

#define WRAP (INT64_C(1) << 32)

enum {
    INIT_PARAMETER = 3,
    RECORDS_JUDGED = 8,
    LARGEST_LIKELY_ID = 1 << 22,
    LARGEST_STEP_BACK = 1 << 24 /* over a wrap: about 17 s */
};

static uint64_t load(const char *bytes, size_t size, bool swapped)
{
    if (size == sizeof(uint16_t)) {
        uint16_t value;
        memcpy(&value, bytes, sizeof value);
        return swapped ? __builtin_bswap16(value) : value;
    }
    if (size == sizeof(uint32_t)) {
        uint32_t value;
        memcpy(&value, bytes, sizeof value);
        return swapped ? __builtin_bswap32(value) : value;
    }
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return swapped ? __builtin_bswap64(value) : value;
}

struct tau_record tau_record_convert(const char *bytes, unsigned layout)
{
    const bool swapped = layout & TAU_SWAPPED, wide = layout & TAU_WIDE;
    const uint64_t id = wide ? load(bytes, 8, swapped) : load(bytes, 4, swapped);
    const char *const place = bytes + (wide ? 8 : 4), *const rest = bytes + (wide ? 16 : 8);
    return (struct tau_record){id <= INT32_MAX ? (int32_t)id : -1,
                               (uint16_t)load(place, 2, swapped),
                               (uint16_t)load(place + 2, 2, swapped),
                               (int64_t)load(rest, 8, swapped), load(rest + 8, 8, swapped)};
}

unsigned tau_detect_layout(struct str head)
{
    unsigned best = TAU_NATIVE, best_score = 0;
    for (unsigned layout = 0; layout < TAU_LAYOUTS; layout++) {
        const size_t size = tau_record_size(layout);
        unsigned score = 0;
        for (size_t i = 0; i < MIN(head.size / size, RECORDS_JUDGED); i++) {
            const struct tau_record record = tau_record_at(head.data + i * size, layout);
            /* An init event decides. Its id alone cannot, since a merge renumbers it. */
            if (i == 0 && record.parameter == INIT_PARAMETER)
                score += record.id == TAU_ID_INIT ? 8 * RECORDS_JUDGED : 2;
            score +=
                record.id > 0 && record.id < LARGEST_LIKELY_ID && record.time <= TAU_LATEST_TIME;
        }
        if (score > best_score) {
            best = layout;
            best_score = score;
        }
    }
    return best;
}

int64_t tau_clock_jump(struct tau_clock *clock, uint64_t raw)
{
    int64_t time = (int64_t)MIN(raw, TAU_LATEST_TIME);
    if (time < WRAP && clock->key >= 0 && clock->key / WRAP == clock->wraps) {
        time += clock->wraps * WRAP;
        if (clock->key - time > WRAP / 2 && time < TAU_LATEST_TIME - WRAP) {
            clock->wraps++;
            time += WRAP;
        } else if (clock->wraps && time - clock->key > WRAP - LARGEST_STEP_BACK) {
            time -= WRAP;
        }
    }
    clock->key = MAX(clock->key, time);
    return time;
}
