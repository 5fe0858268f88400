#include "base/json.h"

#include "base/array.h"
#include "base/escape.h"

#include <endian.h>
#include <math.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    SAFE_DIGITS = 19 /* so many always fit into 64 bits without a sign */
};

/* The first quote, backslash, control character or byte beyond ASCII; else `end`. */
static inline const char *skip_plain(const char *at, const char *end)
{
#ifdef __SSE2__
    for (; end - at >= 16; at += 16) {
        const __m128i bytes = _mm_loadu_si128((const void *)at);
        const __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                           _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        /* The comparison is signed, so it also finds the bytes from 0x80 on. */
        const int found =
            _mm_movemask_epi8(_mm_or_si128(marks, _mm_cmplt_epi8(bytes, _mm_set1_epi8(' '))));
        if (found)
            return at + __builtin_ctz((unsigned)found);
    }
#endif
    while (at < end && *at != '"' && *at != '\\' && (signed char)*at >= ' ')
        at++;
    return at;
}

static bool take_code_unit(struct str *s, uint32_t *unit)
{
    if (s->size < 6 || !str_starts(*s, "\\u"))
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        const int c = s->data[i] | 0x20;
        if (!is_digit(s->data[i]) && (c < 'a' || c > 'f'))
            return false;
        *unit = *unit << 4 | (uint32_t)(c >= 'a' ? c - 'a' + 10 : c - '0');
    }
    *s = str_from(*s, 6);
    return true;
}

/* The size of the valid escape at the front of `s`, or 0. Half a surrogate pair is not valid. */
static size_t escape_size(struct str s, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (s.size < 2 || s.data[0] != '\\')
        return 0;
    const char *letter = memchr(letters, s.data[1], sizeof letters - 1);
    if (letter) {
        *code = (unsigned char)meanings[letter - letters];
        return 2;
    }
    if (!take_code_unit(&s, code))
        return 0;
    if (*code < 0xd800 || *code > 0xdfff)
        return 6;
    uint32_t low;
    if (*code > 0xdbff || !take_code_unit(&s, &low) || low < 0xdc00 || low > 0xdfff)
        return 0;
    *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    return 12;
}

/* The closing quote of a string that is not plain; else `end`. */
static const char *skip_unusual(struct json *json, const char *at)
{
    while (at < json->end && *at != '"') {
        const struct str rest = {at, (size_t)(json->end - at)};
        uint32_t code;
        const size_t size = *at == '\\'  ? escape_size(rest, &code)
                            : *at & 0x80 ? utf8_size(rest)
                                         : 0;
        json->flawed |= size == 0;
        at = skip_plain(at + MAX(size, 1), json->end);
    }
    return at;
}

static inline bool scan_string(struct json *json, struct json_value *value)
{
    const char *start = json->at + 1, *stop = skip_plain(start, json->end);
    const bool plain = stop < json->end && *stop == '"';
    if (!plain)
        stop = skip_unusual(json, stop);
    *value = (struct json_value){{start, (size_t)(stop - start)}, JSON_STRING, plain};
    json->at = stop + (stop < json->end);
    return stop < json->end;
}

static inline bool take_digits(struct json *json)
{
    const char *start = json->at, *at = start;
    while (at < json->end && is_digit(*at))
        at++;
    json->at = at;
    return at > start;
}

static inline bool take_either(struct json *json, char a, char b)
{
    const bool there = json->at < json->end && (*json->at == a || *json->at == b);
    json->at += there;
    return there;
}

static bool scan_word(struct json *json, struct json_value *value, bool *strict)
{
    static const char *const words[] = {"true",     "false",     "null", "NaN",  "nan",
                                        "Infinity", "-Infinity", "inf",  "-inf", "-nan"};
    const struct str rest = {json->at, (size_t)(json->end - json->at)};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (str_starts(rest, words[i])) {
            *value = (struct json_value){{json->at, strlen(words[i])}, JSON_WORD, true};
            *strict = i < 3;
            json->at += value->text.size;
            return true;
        }
    }
    return false;
}

/* A number or a word. It is `strict` if every reader of JSON takes it as it is written. */
static inline bool scan_bare(struct json *json, struct json_value *value, bool *strict)
{
    const char *start = json->at;
    const char *digits = start + take_either(json, '-', '-');
    if (!take_digits(json)) {
        json->at = start;
        return scan_word(json, value, strict);
    }
    *strict = *digits != '0' || json->at == digits + 1;
    if (take_either(json, '.', '.') && !take_digits(json))
        return false;
    const bool scaled = take_either(json, 'e', 'E');
    if (scaled) {
        take_either(json, '+', '-');
        if (!take_digits(json))
            return false;
    }
    *value = (struct json_value){{start, (size_t)(json->at - start)}, JSON_NUMBER, true};
    double real;
    if (scaled || value->text.size > 300)
        *strict &= str_to_double(value->text, &real) && isfinite(real);
    return true;
}

static inline void put(struct buf *out, const char *bytes, size_t size)
{
    char *room = out ? buf_room(out, size) : NULL;
    if (room) {
        memcpy(room, bytes, size);
        out->size += size;
    }
}

/*
 * Whether the string's writer escaped no backslashes, as in "torch\nn\modules". One that starts no
 * escape shows that; so does one within the path of a Python frame. A doubled one disproves it.
 */
static bool has_raw_backslashes(struct str text)
{
    const char *file_end = str_find(text, ".py(");
    const struct str file = {text.data, file_end ? (size_t)(file_end - text.data) : 0};
    if (str_find(file, " ") || str_find(file, "/"))
        file_end = NULL;
    bool raw = false;
    for (const char *mark; (mark = memchr(text.data, '\\', text.size));) {
        text = str_from(text, (size_t)(mark - text.data));
        uint32_t code;
        const size_t size = escape_size(text, &code);
        if (size && code == '\\')
            return false;
        struct str unit = text;
        raw |= size ? file_end && mark < file_end && code < ' ' && size == 2
                    : !take_code_unit(&unit, &code);
        text = str_from(text, MAX(size, 1));
    }
    return raw;
}

/* As escape_size. Among raw backslashes, what looks like a control character begins a name. */
static size_t meant_escape(struct str s, bool raw, uint32_t *code)
{
    const size_t size = escape_size(s, code);
    return raw && size == 2 && *code < ' ' ? 0 : size;
}

static void put_mended(struct buf *out, struct str text)
{
    const bool raw = has_raw_backslashes(text);
    buf_char(out, '"');
    while (text.size) {
        uint32_t code;
        size_t size = meant_escape(text, raw, &code);
        if (size) {
            buf_add(out, text.data, size);
        } else {
            const char *next = memchr(text.data + 1, '\\', text.size - 1);
            size = next ? (size_t)(next - text.data) : text.size;
            escape_json(out, (struct str){text.data, size});
        }
        text = str_from(text, size);
    }
    buf_char(out, '"');
}

static inline void put_string(struct buf *out, const struct json_value *string)
{
    if (string->plain)
        put(out, string->text.data - 1, string->text.size + 2);
    else if (out)
        put_mended(out, string->text);
}

/* As json_member, for either kind of bracket, up to where the next element starts. */
static inline int next_element(struct json *json, char open, char close)
{
    const bool separated = json->at[-1] == open || json_take(json, ',');
    if (json_take(json, close))
        return 0;
    return separated ? 1 : -1;
}

static inline bool scan_key(struct json *json, struct json_value *key)
{
    return json_peek(json) == '"' && scan_string(json, key) && json_take(json, ':');
}

int json_member(struct json *json, struct json_value *key)
{
    const int more = next_element(json, '{', '}');
    return more <= 0 || scan_key(json, key) ? more : -1;
}

static bool walk_nested(struct json *json, struct json_value *value, struct buf *out, int depth);

static inline bool walk(struct json *json, struct json_value *value, struct buf *out, int depth)
{
    const char first = json_peek(json);
    if (first == '{' || first == '[')
        return walk_nested(json, value, out, depth + 1);
    if (first == '"') {
        if (!scan_string(json, value))
            return false;
        put_string(out, value);
        return true;
    }
    bool strict;
    if (!scan_bare(json, value, &strict))
        return false;
    if (strict)
        put(out, value->text.data, value->text.size);
    else if (out)
        put_mended(out, value->text);
    return true;
}

static bool walk_nested(struct json *json, struct json_value *value, struct buf *out, int depth)
{
    if (depth > DEEPEST_JSON) {
        json->too_deep = true;
        return false;
    }
    const char *start = json->at++;
    const char open = *start, close = open == '{' ? '}' : ']';
    put(out, &open, 1);
    int more;
    for (bool first = true; (more = next_element(json, open, close)) > 0; first = false) {
        struct json_value inner;
        if (!first)
            put(out, ",", 1);
        if (open == '{') {
            if (!scan_key(json, &inner))
                return false;
            put_string(out, &inner);
            put(out, ":", 1);
        }
        if (!walk(json, &inner, out, depth))
            return false;
    }
    put(out, &close, 1);
    *value = (struct json_value){{start, (size_t)(json->at - start)},
                                 open == '{' ? JSON_OBJECT : JSON_ARRAY};
    return more == 0;
}

bool json_scan(struct json *json, struct json_value *value)
{
    return walk(json, value, NULL, json->depth);
}

bool json_copy(struct json *json, struct json_value *value, struct buf *out)
{
    return walk(json, value, out, json->depth);
}

struct json_value json_find(const struct json_value *object, const char *key)
{
    if (object->type == JSON_OBJECT) {
        struct json json = json_of(str_from(object->text, 1));
        struct json_value name, value;
        while (json_member(&json, &name) > 0 && json_scan(&json, &value))
            if (str_is(name.text, key))
                return value;
    }
    return (struct json_value){STR(""), JSON_ABSENT, true};
}

static char *put_utf8(char *out, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(leads[more] | code >> 6 * more);
    for (int i = more - 1; i >= 0; i--)
        *out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    return out;
}

char *json_put_decoded(char *out, const struct json_value *value)
{
    struct str text = value->text;
    const bool escaped = value->type == JSON_STRING && !value->plain;
    const bool raw = escaped && has_raw_backslashes(text);
    const char *mark;
    while (escaped && (mark = memchr(text.data, '\\', text.size))) {
        out = mempcpy(out, text.data, (size_t)(mark - text.data));
        text = str_from(text, (size_t)(mark - text.data));
        uint32_t code;
        const size_t size = meant_escape(text, raw, &code);
        out = put_utf8(out, size ? code : '\\');
        text = str_from(text, MAX(size, 1));
    }
    return mempcpy(out, text.data, text.size);
}

void json_decode(const struct json_value *value, struct buf *out)
{
    char *room = buf_room(out, value->text.size);
    if (room)
        out->size += (size_t)(json_put_decoded(room, value) - room);
}

/* The power of ten that ends a number, if `text` is such an ending or empty. */
static bool parse_exponent(struct str text, int64_t *exponent)
{
    *exponent = 0;
    if (text.size == 0)
        return true;
    if (!str_take(&text, "e") && !str_take(&text, "E"))
        return false;
    str_take(&text, "+");
    return str_to_i64(text, exponent) && *exponent > -1000 && *exponent < 1000;
}

/* Joins neighbouring digits, then pairs, then fours, each with one multiplication. */
static inline bool eight_digits(const char *at, uint64_t *value)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    uint64_t digits = le64toh(bytes) ^ ones * '0';
    if ((digits | (digits + ones * (0x80 - 10))) & ones * 0x80)
        return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    *value = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
    return true;
}

/* Appends the digits at `at` to `sum`, which may wrap around. Returns their end. */
static inline const char *add_digits(const char *at, const char *end, uint64_t *sum)
{
    uint64_t own = *sum;
    for (uint64_t eight; end - at >= 8 && eight_digits(at, &eight); at += 8)
        own = own * 100000000 + eight;
    for (; at < end && is_digit(*at); at++)
        own = own * 10 + (uint64_t)(*at - '0');
    *sum = own;
    return at;
}

/* For most numbers: no sign, no exponent, nothing to round, and too few digits to overflow. */
static bool simple_to_fixed(struct str text, int scale, int64_t *result)
{
    const char *const end = text.data + text.size;
    uint64_t sum = 0;
    const char *point = add_digits(text.data, end, &sum);
    if (point == text.data || point - text.data + scale > SAFE_DIGITS)
        return false;
    ptrdiff_t lacking = scale;
    if (point < end) {
        if (*point != '.' || add_digits(point + 1, end, &sum) < end)
            return false;
        lacking -= end - (point + 1);
    }
    for (ptrdiff_t i = 0; i < lacking; i++)
        sum *= 10;
    if (lacking < 0 || sum > INT64_MAX)
        return false;
    *result = (int64_t)sum;
    return true;
}

bool json_to_fixed(const struct json_value *value, int scale, int64_t *result)
{
    if (value->type != JSON_NUMBER && value->type != JSON_STRING)
        return false;
    if (simple_to_fixed(value->text, scale, result))
        return true;
    struct json json = json_of(value->text);
    const bool negative = take_either(&json, '-', '-');
    const char *digit = json.at;
    if (!take_digits(&json))
        return false;
    int64_t wanted = json.at - digit + scale, exponent;
    if (take_either(&json, '.', '.'))
        take_digits(&json);
    if (!parse_exponent((struct str){json.at, (size_t)(json.end - json.at)}, &exponent))
        return false;

    uint64_t sum = 0;
    for (wanted += exponent; wanted >= 0; wanted--) {
        digit += digit < json.at && *digit == '.';
        const unsigned next = digit < json.at ? (unsigned)(*digit++ - '0') : 0;
        if (wanted && sum > INT64_MAX / 10)
            return false;
        sum = wanted ? sum * 10 + next : sum + (next >= 5);
    }
    if (sum > INT64_MAX)
        return false;
    *result = negative ? -(int64_t)sum : (int64_t)sum;
    return true;
}
