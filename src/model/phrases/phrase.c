#include "model/phrases/table.h"

#include "base/array.h"
#include "base/word_bits.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>

/* As signal.h and strsignal name them. Slurm's "Out Of Memory" is the kernel's SIGKILL. */
static const struct {
    int number;
    const char *name, *description;
} signals[] = {{SIGHUP, "SIGHUP", "Hangup"},
               {SIGINT, "SIGINT", "Interrupt"},
               {SIGILL, "SIGILL", "Illegal instruction"},
               {SIGABRT, "SIGABRT", "Aborted"},
               {SIGBUS, "SIGBUS", "Bus error"},
               {SIGFPE, "SIGFPE", "Floating point exception"},
               {SIGKILL, "SIGKILL", "Killed"},
               {SIGKILL, "SIGKILL", "Out Of Memory"},
               {SIGSEGV, "SIGSEGV", "Segmentation fault"},
               {SIGPIPE, "SIGPIPE", "Broken pipe"},
               {SIGTERM, "SIGTERM", "Terminated"},
               {SIGXCPU, "SIGXCPU", "CPU time limit exceeded"}};

const char *signal_name(int64_t number)
{
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i].number == number)
            return signals[i].name;
    return NULL;
}

static bool take_signal_name(struct str *text, int64_t *status)
{
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (str_take(text, signals[i].name) || str_take(text, signals[i].description)) {
            *status = -signals[i].number;
            return true;
        }
    return false;
}

static bool take_number(struct str *text, int64_t *number)
{
    return str_take_i64(text, number) && *number != NO_VALUE;
}

bool phrase_take_ranks(struct str *ranks, uint32_t *first, uint32_t *last)
{
    struct str rest = *ranks;
    uint64_t low, high;
    if (str_take(&rest, ","))
        str_take(&rest, " ");
    if (!str_take_u64(&rest, &low))
        return false;
    high = low;
    if ((str_take(&rest, "-") && !str_take_u64(&rest, &high)) || high < low || high > INT32_MAX)
        return false;
    *first = (uint32_t)low;
    *last = (uint32_t)high;
    *ranks = rest;
    return true;
}

static bool take_rank_list(struct str *text, struct str *ranks)
{
    ranks->data = text->data;
    for (uint32_t first, last; phrase_take_ranks(text, &first, &last);)
        continue;
    ranks->size = (size_t)(text->data - ranks->data);
    return ranks->size > 0;
}

/* Up to a blank, or to the byte that the pattern goes on with. */
static bool take_any_word(struct str *text, char end)
{
    const size_t longest = 256;
    size_t size = 0;
    while (size < MIN(text->size, longest) && text->data[size] != end &&
           !is_blank(text->data[size]))
        size++;
    *text = str_from(*text, size);
    return size > 0;
}

/* `code` points behind a pattern's %. */
static bool take_value(struct str *text, const char *code, struct phrase *phrase)
{
    int64_t number;
    switch (*code) {
    case 'r':
        return take_rank_list(text, &phrase->ranks);
    case 'l':
        return take_number(text, &phrase->local_rank);
    case 'p':
        return take_number(text, &phrase->pid);
    case 'c':
        return take_number(text, &phrase->status);
    case 's':
        if (!take_number(text, &number))
            return false;
        phrase->status = -number;
        return true;
    case 'S':
        return take_signal_name(text, &phrase->status);
    case 'g':
        phrase->group = take_name_word(text);
        return phrase->group.size > 0;
    case 'o':
        phrase->operation = take_name_word(text);
        return phrase->operation.size > 0;
    case 'q':
        return take_number(text, &phrase->sequence);
    case 'z':
        return take_number(text, &phrase->elements);
    case 'e':
        return take_number(text, &phrase->enqueued);
    case 'd':
        return take_number(text, &phrase->completed);
    case 't':
        phrase->time = str_take_word(text);
        return phrase->time.size > 0;
    case 'w':
        return take_any_word(text, code[1]);
    default:
        assert(*code == 'n');
        return take_number(text, &number);
    }
}

/* The first byte has matched. */
static bool match(const struct known_phrase *known, struct str *text, struct phrase *phrase)
{
    struct str rest = str_from(*text, 1);
    const char *pattern = known->pattern + 1;
    for (; *pattern != ' ' && *pattern != '%' && *pattern; pattern++, rest = str_from(rest, 1))
        if (!rest.size || rest.data[0] != *pattern)
            return false;
    *phrase = (struct phrase){
        known->kind,          known->traits,        text->data,           .local_rank = NO_VALUE,
        .pid = NO_VALUE,      .status = NO_VALUE,   .sequence = NO_VALUE, .elements = NO_VALUE,
        .enqueued = NO_VALUE, .completed = NO_VALUE};
    for (; *pattern; pattern++) {
        if (*pattern == '%') {
            if (!take_value(&rest, ++pattern, phrase))
                return false;
            continue;
        }
        if (!rest.size || rest.data[0] != *pattern)
            return false;
        do
            rest = str_from(rest, 1);
        while (*pattern == ' ' && rest.size && rest.data[0] == ' ');
    }
    *text = rest;
    return true;
}

/*
 * Every word of every line is looked up, so the patterns are chained by their first two bytes. An
 * entry is an index into the table + 1, and 0 ends a chain.
 */
enum {
    CHAINS = 1 << 10,
    MOST_PHRASES = 512
};
static uint16_t chains[CHAINS], next_in_chain[MOST_PHRASES];

/* By chain: the bytes that its patterns allow in the third and fourth place, as from byte_bit. */
static struct {
    uint32_t third, fourth;
} allowed[CHAINS];

static uint32_t byte_bit(char c)
{
    return UINT32_C(1) << (c & 31);
}

static void allow(const char *pattern, size_t chain)
{
    const bool any_third = !pattern[2] || pattern[2] == '%';
    const bool any_fourth = any_third || pattern[2] == ' ' || !pattern[3] || pattern[3] == '%';
    allowed[chain].third |= any_third ? UINT32_MAX : byte_bit(pattern[2]);
    allowed[chain].fourth |= any_fourth ? UINT32_MAX : byte_bit(pattern[3]);
}

static size_t chain_of(const char *bytes)
{
    return (size_t)(bytes[0] & 31) << 5 | (size_t)(bytes[1] & 31);
}

/* False for nearly all words. */
static bool may_start_phrase(struct str text)
{
    if (text.size < 4)
        return text.size >= 2;
    const size_t chain = chain_of(text.data);
    return allowed[chain].third & byte_bit(text.data[2]) &&
           allowed[chain].fourth & byte_bit(text.data[3]);
}

static void build_chains(void)
{
    uint16_t count = 0;
    while (known_phrases[count].pattern)
        count++;
    assert(count <= MOST_PHRASES);
    for (; count; count--) {
        const char *pattern = known_phrases[count - 1].pattern;
        assert(is_letter(pattern[0]) && is_letter(pattern[1]));
        next_in_chain[count - 1] = chains[chain_of(pattern)];
        chains[chain_of(pattern)] = count;
        allow(pattern, chain_of(pattern));
    }
}

static bool match_any(struct str *text, struct phrase *phrase)
{
    for (unsigned at = chains[chain_of(text->data)]; at; at = next_in_chain[at - 1]) {
        const struct known_phrase *known = &known_phrases[at - 1];
        const char first = known->pattern[0];
        if ((first == text->data[0] || first == (text->data[0] | 0x20)) &&
            match(known, text, phrase))
            return true;
    }
    return false;
}

bool phrase_next(struct str *text, struct phrase *phrase)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_chains);
    unsigned in_word = 0; /* the byte before these */
    for (size_t at = 0; at < text->size; at += WORD_BITS) {
        const struct word_bits bits = word_bits_at(*text, at);
        const unsigned inside = (bits.word | bits.slashes) << 1 | in_word;
        for (unsigned starts = bits.letters & ~inside; starts; starts &= starts - 1) {
            struct str rest = str_from(*text, at + (size_t)__builtin_ctz(starts));
            if (may_start_phrase(rest) && match_any(&rest, phrase)) {
                *text = rest;
                return true;
            }
        }
        in_word = inside >> WORD_BITS;
    }
    *text = str_from(*text, text->size);
    return false;
}
