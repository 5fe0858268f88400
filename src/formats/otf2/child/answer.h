/* Writes records (see records.h) to CHILD_ANSWER. A failure to write ends the process. */
#ifndef RANKFS_FORMATS_OTF2_CHILD_ANSWER_H
#define RANKFS_FORMATS_OTF2_CHILD_ANSWER_H

#include "base/array.h"
#include "formats/otf2/records.h"

#include <otf2/otf2.h>

void answer_put(uint64_t word);
void answer_flush(void);

/* The caller puts `more` further words. Both return what a callback of libotf2 should. */
OTF2_CallbackCode answer_begin(enum record_kind kind, size_t more, const uint64_t *words,
                               size_t count);
OTF2_CallbackCode answer_text(enum record_kind kind, uint64_t first, const char *text);

#define BEGIN(kind, more, ...)                                                                     \
    answer_begin(kind, more, (const uint64_t[]){__VA_ARGS__},                                      \
                 COUNT_OF(((const uint64_t[]){__VA_ARGS__})))
#define EMIT(kind, ...) BEGIN(kind, 0, __VA_ARGS__)

#endif
