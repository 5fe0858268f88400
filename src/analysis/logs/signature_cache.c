#include "analysis/logs/signature_cache.h"

#include "base/hash.h"

enum {
    STRIDE = 16, /* a fixed count, which the compiler makes one vector */
    LONGEST_REMEMBERED = 1024
};

static bool stride_fits(const char *text, const char *known, const char *loose)
{
    unsigned char differs = 0;
    for (size_t i = 0; i < STRIDE; i++)
        differs |= (unsigned char)((text[i] != known[i]) & ~(loose[i] & is_digit(text[i])));
    return !differs;
}

static bool fits(const struct remembered_line *line, const struct log_record *record)
{
    const struct str output = record->output;
    if (line->output.size != output.size || line->stamp_size != record->stamp.size)
        return false;
    for (size_t next = 0; next < output.size; next += STRIDE) {
        const size_t at = MIN(next, output.size - STRIDE);
        if (!stride_fits(output.data + at, line->output.data + at, line->loose.data + at))
            return false;
    }
    return true;
}

static void loosen(struct remembered_line *line, size_t from, size_t size)
{
    for (size_t i = from; i < from + size; i++)
        line->loose.data[i] = (char)is_digit(line->output.data[i]);
}

static uint64_t remember(struct signature_cache *cache, struct remembered_line *line,
                         const struct log_record *record)
{
    const struct str output = record->output, stamp = record->stamp;
    const uint64_t signature = log_signature_with_numbers(cache->log, cache->worker, record,
                                                          &line->hashed, &line->numbers);
    line->output.size = 0;
    if (line->hashed.failed || !buf_room(&line->output, output.size) ||
        !buf_room(&line->loose, output.size)) {
        cache->failed = true;
        return 0;
    }
    buf_str_add(&line->output, output);
    memset(line->loose.data, 0, output.size);
    line->stamp_size = stamp.size;
    if (line->numbers.masks_stamp)
        loosen(line, (size_t)(stamp.data - output.data), stamp.size);
    for (size_t i = 0; i < line->numbers.count; i++)
        loosen(line, line->numbers.items[i].from, line->numbers.items[i].size);
    return signature;
}

uint64_t signature_cache_get(struct signature_cache *cache, const struct log_record *record)
{
    const struct str output = record->output;
    if (output.size < STRIDE || output.size > LONGEST_REMEMBERED || record->counter_count) {
        const uint64_t signature =
            log_signature(cache->log, cache->worker, record, EXACT_DURATIONS, &cache->scratch);
        cache->failed |= cache->scratch.failed;
        return signature;
    }
    struct remembered_line *line = &cache->by_size[output.size % REMEMBERED_LINES];
    if (!fits(line, record))
        return remember(cache, line, record);
    for (size_t i = 0; i < line->numbers.count; i++) {
        const struct plain_number *number = &line->numbers.items[i];
        memcpy(line->hashed.data + number->to, output.data + number->from, number->size);
    }
    return hash_bytes(0, line->hashed.data, line->hashed.size);
}

void signature_cache_release(struct signature_cache *cache)
{
    for (size_t i = 0; i < REMEMBERED_LINES; i++) {
        buf_release(&cache->by_size[i].output);
        buf_release(&cache->by_size[i].loose);
        buf_release(&cache->by_size[i].hashed);
    }
    buf_release(&cache->scratch);
}
