#include "formats/cube/number.h"

#include "base/array.h"

#include <assert.h>
#include <math.h>

#define LARGEST_REAL 1e100 /* so that sums of squares stay finite */

struct number_type number_type_of(struct str name)
{
    static const struct {
        const char *name;
        struct number_type type;
    } types[] = {{"DOUBLE", {NUMBER_REAL, 8}},       {"FLOAT", {NUMBER_REAL, 8}},
                 {"MINDOUBLE", {NUMBER_EXTREME, 8}}, {"MAXDOUBLE", {NUMBER_EXTREME, 8}},
                 {"INT8", {NUMBER_SIGNED, 1}},       {"UINT8", {NUMBER_UNSIGNED, 1}},
                 {"INT16", {NUMBER_SIGNED, 2}},      {"UINT16", {NUMBER_UNSIGNED, 2}},
                 {"INT32", {NUMBER_SIGNED, 4}},      {"UINT32", {NUMBER_UNSIGNED, 4}},
                 {"INT64", {NUMBER_SIGNED, 8}},      {"UINT64", {NUMBER_UNSIGNED, 8}},
                 {"CHAR", {NUMBER_UNSIGNED, 1}},     {"SHORT INT", {NUMBER_SIGNED, 2}},
                 {"INT", {NUMBER_SIGNED, 4}},        {"INTEGER", {NUMBER_SIGNED, 8}}};
    name = str_trim(name);
    const bool is_unsigned = str_take(&name, "UNSIGNED ");
    str_take(&name, "SIGNED ");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i].name))
            return is_unsigned ? (struct number_type){NUMBER_UNSIGNED, types[i].type.size}
                               : types[i].type;
    return (struct number_type){NUMBER_UNKNOWN};
}

uint64_t unsigned_at(const char *bytes, unsigned size, bool big_endian)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | (unsigned char)bytes[big_endian ? i : size - 1 - i];
    return value;
}

double number_at(const char *bytes, struct number_type type)
{
    assert(type.kind >= NUMBER_REAL && type.size >= 1 && type.size <= sizeof(uint64_t));
    const uint64_t bits = unsigned_at(bytes, type.size, type.big_endian);
    if (type.kind == NUMBER_UNSIGNED) /* hardware counters sometimes step back below zero */
        return bits > INT64_MAX ? 0 : (double)bits;
    if (type.kind == NUMBER_SIGNED) {
        const uint64_t sign = (uint64_t)1 << (8 * type.size - 1) % 64;
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    double real;
    memcpy(&real, &bits, sizeof real);
    return fabs(real) <= LARGEST_REAL ? real : NAN;
}
