#include "formats/chrome/event_scan.h"

#include "base/array.h"
#include "base/hash.h"

#include <stdlib.h>

static enum field field_named(struct str key)
{
    static const struct str names[FIELD_COUNT] = {
        {"ph", 2},   {"ts", 2},      {"dur", 3},     {"pid", 3},     {"tid", 3},
        {"name", 4}, {"cat", 3},     {"args", 4},    {"id", 2},      {"id2", 3},
        {"bp", 2},   {"bind_id", 7}, {"flow_in", 7}, {"flow_out", 8}};
#pragma GCC unroll 16
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (key.size == names[field].size &&
            memcmp(key.data, names[field].data, names[field].size) == 0)
            return field;
    return FIELD_COUNT;
}

static void drop_if_null(struct written_event *event, enum field field,
                         const struct json_value *value)
{
    if (value->type == JSON_WORD && str_is(value->text, "null"))
        event->present = (event->present & ~(1U << field)) | 1U << FIELD_COUNT;
}

static bool scan_field(struct event_scanner *scanner, struct json *json,
                       struct written_event *event, enum field field)
{
    struct json_value other, *value = field < FIELD_COUNT ? &event->fields[field] : &other;
    event->present |= 1U << field;
    if (field == FIELD_ARGS) {
        scanner->args.size = 0;
        if (!json_copy(json, value, &scanner->args))
            return false;
        value->text = buf_str(&scanner->args);
    } else if (!json_scan(json, value)) {
        return false;
    }
    drop_if_null(event, field, value);
    return true;
}

bool event_scan_portable(struct event_scanner *scanner, struct json *json,
                         struct written_event *event)
{
    event->present = 0;
    if (!json_take(json, '{'))
        return false;
    struct json_value key;
    int more;
    while ((more = json_member(json, &key)) > 0)
        if (!scan_field(scanner, json, event, field_named(key.text)))
            return false;
    return more == 0;
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi")))

enum {
    VECTOR = 32,
    LONGEST_SEPARATOR = 2 * VECTOR,
    LOOKAHEAD = 3 * VECTOR, /* a separator, and the start of its value */
    SEPARATOR_COUNT = 256,
    FOLLOWER_COUNT = 4,
    FIRST_EVENTS = 16 /* get no table, for those who read only a file's head */
};

/* From an opening brace or the end of a value, up to the next value or the closing brace. */
struct separator {
    char text[LONGEST_SEPARATOR];
    char copy[LONGEST_SEPARATOR]; /* as json_copy would write it */
    uint64_t mask;                /* a bit for each byte of `text` */
    uint8_t size, copy_size;
    uint8_t field;
    bool opens, closes;
    uint8_t followers[FOLLOWER_COUNT]; /* guesses: they may have been replaced since */
};

struct separators {
    struct separator by_hash[SEPARATOR_COUNT];
    struct separator before_event; /* only its followers count */
};

static inline AVX2 __m256i load(const char *bytes)
{
    return _mm256_loadu_si256((const void *)bytes);
}

static inline AVX2 uint32_t bits_of(__m256i comparison)
{
    return (uint32_t)_mm256_movemask_epi8(comparison);
}

static inline AVX2 bool is_at(const struct separator *separator, const char *at)
{
    const uint64_t low = bits_of(_mm256_cmpeq_epi8(load(at), load(separator->text)));
    const uint64_t high =
        bits_of(_mm256_cmpeq_epi8(load(at + VECTOR), load(separator->text + VECTOR)));
    return !(separator->mask & ~(high << VECTOR | low));
}

/* Parses the separator at the front of `text`. NULL if it is malformed, long or unusual. */
static struct separator *learn(struct separators *table, struct separator *before, struct str text,
                               bool opens)
{
    struct json json = json_of(str_from(text, opens));
    struct json_value key = {.plain = true};
    const int more = json_member(&json, &key);
    if (more > 0)
        json_peek(&json);
    const size_t size = (size_t)(json.at - text.data);
    if (more < 0 || !key.plain || size >= LONGEST_SEPARATOR)
        return NULL;

    const uint8_t index = (uint8_t)(hash_bytes(0, text.data, size) % SEPARATOR_COUNT);
    memmove(before->followers + 1, before->followers, FOLLOWER_COUNT - 1);
    before->followers[0] = index;
    struct separator *separator = &table->by_hash[index];
    memcpy(separator->text, text.data, size);
    separator->mask = (UINT64_C(1) << size) - 1;
    separator->size = (uint8_t)size;
    separator->field = (uint8_t)field_named(key.text);
    separator->opens = opens;
    separator->closes = !more;
    char *copy = separator->copy;
    if (opens || more)
        *copy++ = opens ? '{' : ',';
    if (more)
        copy = mempcpy(copy, key.text.data - 1, key.text.size + 2);
    *copy++ = more ? ':' : '}';
    separator->copy_size = (uint8_t)(copy - separator->copy);
    return separator;
}

/* The place of a scan, kept apart from `json` so that it stays in registers. */
struct position {
    const char *at, *end;
    struct separators *table;
    struct separator *last;
};

/* Moves on to the next value, or out of the object. False if it cannot tell. */
static inline AVX2 bool take_separator(struct position *p, bool opens)
{
    if (p->end - p->at < LOOKAHEAD)
        return false;
    for (size_t i = 0; i < FOLLOWER_COUNT; i++) {
        struct separator *guess = &p->table->by_hash[p->last->followers[i]];
        if (is_at(guess, p->at) && guess->opens == opens && guess->size) {
            p->last = guess;
            p->at += guess->size;
            return true;
        }
    }
    p->last = learn(p->table, p->last, (struct str){p->at, LOOKAHEAD}, opens);
    if (p->last)
        p->at += p->last->size;
    return p->last;
}

/* With its quotes. 0 unless the string is plain. */
static inline AVX2 size_t plain_string_size(const char *start, const char *end)
{
    for (const char *at = start + 1; end - at >= VECTOR; at += VECTOR) {
        const __m256i bytes = load(at);
        const uint32_t quotes = bits_of(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')));
        /* The comparison is signed, so it also finds the bytes from 0x80 on. */
        const uint32_t unusual =
            bits_of(_mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')),
                                    _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes)));
        if (unusual & (quotes - 1) & ~quotes)
            break;
        if (quotes)
            return (size_t)(at - start) + _tzcnt_u32(quotes) + 1;
    }
    return 0;
}

/* 0 unless it is like 12 or 0.5, and ends within one vector. */
static inline AVX2 size_t simple_number_size(const char *at)
{
    const __m256i digits = _mm256_sub_epi8(load(at), _mm256_set1_epi8('0'));
    const uint32_t others =
        ~bits_of(_mm256_cmpeq_epi8(_mm256_min_epu8(digits, _mm256_set1_epi8(9)), digits));
    const size_t whole = _tzcnt_u32(others);
    if (whole == 0 || whole == VECTOR || (at[0] == '0' && whole > 1))
        return 0;
    const size_t size = at[whole] == '.' ? _tzcnt_u32(_blsr_u32(others)) : whole;
    return size == whole + 1 || size == VECTOR || (at[size] | 0x20) == 'e' ? 0 : size;
}

/* Of a value that needs neither decoding nor mending; 0 for any other. */
static inline AVX2 size_t simple_value_size(const struct position *p)
{
    return *p->at == '"' ? plain_string_size(p->at, p->end) : simple_number_size(p->at);
}

static inline AVX2 bool copy_args(struct position *p, struct json *json, struct buf *out)
{
    out->size = 0;
    for (bool opens = true; take_separator(p, opens); opens = false) {
        char *room = buf_room(out, LOOKAHEAD);
        if (!room)
            return false;
        memcpy(room, p->last->copy, LONGEST_SEPARATOR);
        out->size += p->last->copy_size;
        if (p->last->closes)
            return true;
        const size_t size = simple_value_size(p);
        if (size && size <= VECTOR) {
            memcpy(room + p->last->copy_size, p->at, VECTOR);
            out->size += size;
            p->at += size;
            continue;
        }
        struct json inner = {p->at, p->end, .depth = json->depth + 1};
        struct json_value value;
        if (!json_copy(&inner, &value, out))
            return false;
        json->flawed |= inner.flawed;
        p->at = inner.at;
    }
    return false;
}

static inline AVX2 bool take_field(struct event_scanner *scanner, struct position *p,
                                   struct json *json, struct written_event *event)
{
    const enum field field = p->last->field;
    event->present |= 1U << field;
    if (field == FIELD_ARGS && *p->at == '{') {
        const bool good = copy_args(p, json, &scanner->args);
        event->fields[field] = (struct json_value){buf_str(&scanner->args), JSON_OBJECT};
        return good;
    }
    const size_t size = field == FIELD_ARGS ? 0 : simple_value_size(p);
    if (!size) {
        json->at = p->at;
        const bool good = scan_field(scanner, json, event, field);
        p->at = json->at;
        return good;
    }
    if (field < FIELD_COUNT)
        event->fields[field] = *p->at == '"'
                                   ? (struct json_value){{p->at + 1, size - 2}, JSON_STRING, true}
                                   : (struct json_value){{p->at, size}, JSON_NUMBER, true};
    p->at += size;
    return true;
}

/* False also for a sound event that is unusual, or near the text's end. `json` is then as it was.
 */
static AVX2 bool scan_with_avx2(struct event_scanner *scanner, struct json *json,
                                struct written_event *event)
{
    struct json own = *json;
    if (json_peek(&own) != '{')
        return false;
    struct position p = {own.at, own.end, scanner->separators, &scanner->separators->before_event};
    event->present = 0;
    for (bool opens = true; take_separator(&p, opens); opens = false) {
        if (p.last->closes) {
            json->at = p.at;
            json->flawed = own.flawed;
            return true;
        }
        if (!take_field(scanner, &p, &own, event))
            break;
    }
    return false;
}

static bool suits_avx2(struct event_scanner *scanner)
{
    if (!scanner->separators && ++scanner->scanned == FIRST_EVENTS &&
        __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
        scanner->separators = calloc(1, sizeof *scanner->separators);
        scanner->args.failed |= !scanner->separators;
    }
    return scanner->separators;
}
#endif

bool event_scan(struct event_scanner *scanner, struct json *json, struct written_event *event)
{
#ifdef __x86_64__
    if (suits_avx2(scanner) && scan_with_avx2(scanner, json, event))
        return true;
#endif
    return event_scan_portable(scanner, json, event);
}

void event_scanner_release(struct event_scanner *scanner)
{
    buf_release(&scanner->args);
    free(scanner->separators);
    *scanner = (struct event_scanner){0};
}
