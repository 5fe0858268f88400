#include "formats/otf2/child/answer.h"

#include "base/io.h"

#include <stdlib.h>
#include <unistd.h>

static struct {
    size_t count;
    uint64_t words[8192];
} answer;

void answer_flush(void)
{
    if (write_all(CHILD_ANSWER, answer.words, answer.count * sizeof *answer.words) < 0)
        _exit(EXIT_FAILURE);
    answer.count = 0;
}

void answer_put(uint64_t word)
{
    if (answer.count == COUNT_OF(answer.words))
        answer_flush();
    answer.words[answer.count++] = word;
}

OTF2_CallbackCode answer_begin(enum record_kind kind, size_t more, const uint64_t *words,
                               size_t count)
{
    answer_put((uint64_t)(count + more) << 8 | kind);
    for (size_t i = 0; i < count; i++)
        answer_put(words[i]);
    return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode answer_text(enum record_kind kind, uint64_t first, const char *text)
{
    const size_t size = strlen(text);
    BEGIN(kind, size / 8 + 1, first);
    for (size_t at = 0; at <= size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, text + at, MIN(size - at, 8));
        answer_put(word);
    }
    return OTF2_CALLBACK_SUCCESS;
}
