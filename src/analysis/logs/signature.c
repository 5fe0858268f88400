#include "analysis/logs/signature.h"

#include "base/hash.h"

#include <pthread.h>
#include <strings.h>

enum {
    LOWEST_PID = 100,      /* that a bare number in a prefix is taken for */
    LOWEST_HOST_PID = 1000 /* the same behind a host, where it might be a line number */
};

/* What the word before says that the next one is. */
enum expected {
    ANYTHING,
    A_RANK,
    AN_ID, /* of a process, a thread or a device */
    A_HOST,
    A_PLACE, /* after "on": a host, if it has a digit */
};

struct masking {
    char *out;     /* has room for two bytes for each one that is left */
    uint32_t rank; /* or NO_RANK, if the number that the program knows it by is unknown */
    enum durations durations;
    enum expected expected;
    bool in_prefix; /* no word of the message has come yet */
    char opener;    /* the last byte of punctuation since the word before, or 0 */
};

static const struct keyword keywords[] = {
    {"rank", A_RANK},        {"myrank", A_RANK},     {"my_rank", A_RANK},   {"myid", A_RANK},
    {"global_rank", A_RANK}, {"world_rank", A_RANK}, {"mpi_rank", A_RANK},  {"process", A_RANK},
    {"proc", A_RANK},        {"task", A_RANK},       {"worker", A_RANK},    {"pe", A_RANK},
    {"image", A_RANK},       {"pid", AN_ID},         {"ppid", AN_ID},       {"tid", AN_ID},
    {"lwp", AN_ID},          {"thread", AN_ID},      {"local_rank", AN_ID}, {"node_rank", AN_ID},
    {"gpu", AN_ID},          {"cuda", AN_ID},        {"cudadev", AN_ID},    {"device", AN_ID},
    {"host", A_HOST},        {"hostname", A_HOST},   {"node", A_HOST},      {"nodename", A_HOST},
    {"processor", A_HOST},   {"machine", A_HOST},    {"on", A_PLACE}};

/* By first letter: a bit for each size that a keyword has. It turns most words down. */
static uint16_t keyword_sizes[32];

static void note_keyword_sizes(void)
{
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        keyword_sizes[keywords[i].text[0] & 31] |= (uint16_t)(1U << strlen(keywords[i].text));
}

static enum expected expectation(struct str word)
{
    if (!word.size || word.size >= sizeof keywords->text ||
        !(keyword_sizes[word.data[0] & 31] >> word.size & 1))
        return ANYTHING;
    return (enum expected)keyword_meaning(word, keywords, COUNT_OF(keywords));
}

static bool is_own_rank(const struct masking *masking, uint64_t number)
{
    return number == masking->rank || masking->rank == NO_RANK;
}

static char next_mark(struct str rest)
{
    str_take(&rest, " ");
    return (char)(rest.size ? rest.data[0] : 0);
}

/* Whether what follows a word shows it to be a field of the prefix. */
static bool precedes_field(struct str rest)
{
    const char mark = next_mark(rest);
    if (mark && strchr(":[]|-", mark))
        return true;
    str_take(&rest, " ");
    struct str word = take_name_word(&rest);
    uint64_t pid;
    if (str_to_u64(word, &pid) && str_take(&rest, " "))
        word = take_name_word(&rest);
    return log_level_named(word) || expectation(word) || str_starts(rest, "[") ||
           str_starts(rest, ":");
}

static bool masks_number(const struct masking *masking, uint64_t number, struct str rest)
{
    if (str_starts(rest, "%"))
        return false;
    if (masking->expected == AN_ID || masking->expected == A_HOST)
        return true;
    if (masking->expected == A_RANK && is_own_rank(masking, number))
        return true;
    /* A field of the prefix that is the rank, or large enough for a pid; but not file.cc:188. */
    if (!masking->in_prefix || masking->opener == ':' ||
        (number < LOWEST_PID && !is_own_rank(masking, number)))
        return false;
    return precedes_field(rest) ||
           (masking->opener == '[' && next_mark(rest) == ',' && number >= LOWEST_PID);
}

/* A word with a digit that is no number: node17, rank3, train.3.log, fp16. */
static bool masks_name(const struct masking *masking, struct str word, struct str rest)
{
    if (masking->expected == A_HOST || (masking->expected == A_PLACE && is_letter(word.data[0])))
        return true;
    struct str letters = {word.data, 0};
    while (is_letter(word.data[letters.size]))
        letters.size++;
    if (word_is_among(letters, " node nid host cn compute ip dgx gpu pid localhost "))
        return true;
    return masking->in_prefix && letters.size && precedes_field(rest) &&
           (masking->opener == '[' || next_mark(rest) != ':');
}

/* Adds a word, with the rank masked in the likes of "ckpt/rank_3.pt". */
static void add_word(struct masking *masking, struct str word)
{
    for (size_t i = 0; i + 4 < word.size; i++) {
        if ((word.data[i] | 0x20) != 'r' || strncasecmp(word.data + i, "rank", 4) != 0)
            continue;
        struct str rest = str_from(word, i + 4);
        uint64_t number;
        rest = str_from(rest, rest.data[0] == '_' || rest.data[0] == '-' || rest.data[0] == '.');
        if (str_take_u64(&rest, &number) && is_own_rank(masking, number)) {
            masking->out = mempcpy(masking->out, word.data, i + 4);
            word = rest;
            break;
        }
    }
    masking->out = mempcpy(masking->out, word.data, word.size);
}

/* NCCL's "node1:4711:4720 [0]" and Open MPI's "[node1:4711]", whatever the host is called. */
static bool take_host_and_pid(const struct masking *masking, struct str word, struct str *rest)
{
    struct str after = *rest;
    uint64_t number;
    if (!masking->in_prefix || !str_take(&after, ":") || !str_take_u64(&after, &number))
        return false;
    if (str_take(&after, ":") && str_take_u64(&after, &number) && str_take(&after, " ["))
        str_take_u64(&after, &number);
    else if (masking->opener != '[' || number < LOWEST_HOST_PID ||
             memchr(word.data, '.', word.size))
        return false; /* a source file and its line, perhaps */
    *rest = after;
    return true;
}

/* syslog's "alpha train[4711]:" */
static bool precedes_tag(struct str rest)
{
    uint64_t pid;
    return str_take(&rest, " ") && take_name_word(&rest).size && str_take(&rest, "[") &&
           str_take_u64(&rest, &pid) && str_take(&rest, "]:");
}

/* Each process has its memory somewhere else. Error codes and flags are shorter. */
static bool is_address(struct str word)
{
    return word.size >= STR("0x7f0000000000").size && str_starts(word, "0x");
}

static bool is_duration(struct str word, struct str rest)
{
    if (!is_digit(word.data[0]))
        return false;
    while (word.size && (is_digit(word.data[0]) || word.data[0] == '.'))
        word = str_from(word, 1);
    if (!word.size && str_take(&rest, " "))
        word = take_name_word(&rest);
    return word_is_among(word, " ns us ms s sec secs seconds milliseconds microseconds ");
}

static void mask_word(struct masking *masking, struct str word, struct str *rest)
{
    uint64_t number;
    enum expected next = ANYTHING;
    bool masked;
    if (take_host_and_pid(masking, word, rest) || is_address(word) ||
        (masking->durations >= ANY_DURATIONS && is_duration(word, *rest)) ||
        (masking->durations == ANY_MEASUREMENTS && is_digit(word.data[0]) &&
         memchr(word.data, '.', word.size))) {
        masked = true;
    } else if (is_digit(word.data[0]) && !masking->in_prefix && !masking->expected) {
        masked = false; /* as most numbers are */
    } else if (is_digit(word.data[0]) && str_to_u64(word, &number)) {
        masked = masks_number(masking, number, *rest);
    } else if (has_digit(word)) {
        masked = masks_name(masking, word, *rest);
    } else {
        next = expectation(word);
        masked =
            (masking->expected == A_HOST && (masking->opener == '=' || masking->opener == ':')) ||
            (masking->in_prefix && precedes_tag(*rest));
        if (masking->in_prefix && !masked && !next && !log_level_named(word))
            masking->in_prefix =
                masking->opener == '[' || (next_mark(*rest) && strchr(":[]|-", next_mark(*rest)));
    }
    if (masked)
        *masking->out++ = '#';
    else
        add_word(masking, word);
    *masking->out++ = ' ';
    masking->expected = masked ? ANYTHING : next;
    masking->opener = 0;
}

static void mask_stamp(struct masking *masking, char level)
{
    *masking->out++ = (char)(level ? level : '@');
    masking->expected = level ? AN_ID : ANYTHING; /* glog's thread id */
    masking->opener = 0;
}

static void mask_mark(struct masking *masking, char mark)
{
    *masking->out++ = masking->opener = mark;
    if (mark && mark != ':' && mark != '=' && mark != '#' && mark != '[' && mark != '(')
        masking->expected = ANYTHING;
}

/* Consumes a stamp as log_ops.take_stamp does, or the line's own, which its place shows to be one.
 */
static bool take_any_stamp(const struct log *log, const struct log_worker *worker,
                           const struct log_record *record, struct str *text, char *level)
{
    const bool own = record->stamp.size && text->data == record->stamp.data;
    /* One that starts with a digit has no level, and need not be read again. */
    if (!(own && is_digit(text->data[0])) && log->ops->take_stamp(worker->syntax, text, level))
        return true;
    *level = 0;
    *text = str_from(*text, own ? record->stamp.size : 0);
    return own;
}

/* Like 12 or 0.5, and neither a count of seconds since 1970 nor the start of a clock. */
static bool is_plain_number(const struct masking *masking, struct str word, struct str rest)
{
    if (masking->in_prefix || masking->expected || str_starts(rest, ":"))
        return false;
    size_t whole = 0;
    while (whole < word.size && is_digit(word.data[whole]))
        whole++;
    for (size_t i = whole; i < word.size; i++)
        if (i == whole ? word.data[i] != '.' : !is_digit(word.data[i]))
            return false;
    return whole < STR("1741079702").size;
}

static uint64_t sign(const struct log *log, const struct log_worker *worker,
                     const struct log_record *record, enum durations durations, struct buf *scratch,
                     struct plain_numbers *numbers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_keyword_sizes);
    scratch->size = 0;
    char *const start = buf_room(scratch, 1 + sizeof record->counters + 2 * record->output.size);
    if (!start)
        return 0;
    struct masking masking = {start, worker->own_rank, durations, .in_prefix = true};
    if (worker->id.rank == LAUNCHER_RANK)
        *masking.out++ = '\n'; /* so no rank shares its lines */
    for (unsigned i = 0; i < record->counter_count; i++)
        masking.out = mempcpy(masking.out, &record->counters[i], sizeof *record->counters);
    for (struct str text = record->output; text.size;) {
        const char *const from = text.data;
        char level;
        if (is_blank(text.data[0])) {
            /* Blanks pad numbers of different widths, so they only part words. */
            text = str_from(text, 1);
        } else if (take_any_stamp(log, worker, record, &text, &level)) {
            mask_stamp(&masking, level);
            if (numbers && from == record->stamp.data)
                numbers->masks_stamp = text.data == from + record->stamp.size;
        } else if (is_word_byte(text.data[0])) {
            const struct str word = take_name_word(&text);
            if (numbers && numbers->count < MOST_PLAIN_NUMBERS &&
                is_plain_number(&masking, word, text))
                numbers->items[numbers->count++] =
                    (struct plain_number){(size_t)(word.data - record->output.data),
                                          (size_t)(masking.out - start), word.size};
            mask_word(&masking, word, &text);
        } else {
            mask_mark(&masking, text.data[0]);
            text = str_from(text, 1);
        }
    }
    scratch->size = (size_t)(masking.out - start);
    return hash_bytes(0, start, scratch->size);
}

uint64_t log_signature(const struct log *log, const struct log_worker *worker,
                       const struct log_record *record, enum durations durations,
                       struct buf *scratch)
{
    return sign(log, worker, record, durations, scratch, NULL);
}

uint64_t log_signature_with_numbers(const struct log *log, const struct log_worker *worker,
                                    const struct log_record *record, struct buf *scratch,
                                    struct plain_numbers *numbers)
{
    numbers->count = 0;
    numbers->masks_stamp = false;
    return sign(log, worker, record, EXACT_DURATIONS, scratch, numbers);
}
