#include "base/stamp/place.h"

#include "base/array.h"
#include "base/words.h"

enum {
    FARTHEST_START = 400, /* of a stamp without a key */
    FARTHEST_KEY = 4096,  /* while learning */
    LAST_PREFIX_COLUMN = 4
};

#define COUNT_KINDS (1U << STAMP_EPOCH | 1U << STAMP_DIGITS)

/* Walks the words of a line. Each is a place where a stamp may start. */
struct word_walk {
    struct str rest;     /* from the word on */
    struct str word;     /* empty before the first */
    struct str previous; /* word */
    struct str gap;      /* between the two */
    char mark;
    size_t column;
};

static bool is_plain(char c)
{
    return is_letter(c) || is_digit(c) || c == '_';
}

/* "a.py" and "10.0.0.1" are one word, but a date may follow "INFO-". */
static size_t word_size(struct str text)
{
    size_t size = 1;
    for (; size < text.size; size++) {
        const char c = text.data[size];
        const bool joint = (c == '.' || c == '/' || c == '-') && size + 1 < text.size &&
                           is_plain(text.data[size + 1]) &&
                           !(is_letter(text.data[size - 1]) && is_digit(text.data[size + 1]));
        if (!is_plain(c) && !joint)
            break;
    }
    return size;
}

static bool next_word(struct word_walk *walk)
{
    walk->column += walk->word.size != 0;
    walk->previous = walk->word;
    walk->mark = 0;
    struct str rest = str_from(walk->rest, walk->word.size);
    walk->gap.data = rest.data;
    while (rest.size && !is_plain(rest.data[0]))
        if (!take_terminal_escape(&rest)) {
            if (!is_blank(rest.data[0]))
                walk->mark = rest.data[0];
            rest = str_from(rest, 1);
        }
    walk->gap.size = (size_t)(rest.data - walk->gap.data);
    walk->rest = rest;
    walk->word = (struct str){rest.data, rest.size ? word_size(rest) : 0};
    return rest.size;
}

/* Consumes what parts a key from its value: `=`, `": "`, `': ` and the like. */
static bool take_assignment(struct str *text)
{
    bool assigns = false;
    for (; text->size; *text = str_from(*text, 1)) {
        const char c = text->data[0];
        if (c == ':' || c == '=')
            assigns = true;
        else if (c != ' ' && c != '"' && c != '\'' && c != '+')
            break;
    }
    return assigns;
}

/* memmem takes longer to prepare its search than this takes for a whole line. */
static const char *find_short(struct str text, struct str wanted)
{
    for (const char *at; text.size >= wanted.size &&
                         (at = memchr(text.data, wanted.data[0], text.size - wanted.size + 1));
         text = str_from(text, (size_t)(at + 1 - text.data)))
        if (at[wanted.size - 1] == wanted.data[wanted.size - 1] &&
            memcmp(at, wanted.data, wanted.size) == 0)
            return at;
    return NULL;
}

struct str stamp_place_key(const struct stamp_place *place, struct str line)
{
    const size_t size = strlen(place->key);
    struct str rest = line;
    for (const char *key; size && (key = find_short(rest, (struct str){place->key, size}));) {
        rest = str_from(rest, (size_t)(key - rest.data) + size);
        if ((key == line.data || !is_plain(key[-1])) && take_assignment(&rest))
            return str_from(line, (size_t)(key - line.data));
    }
    return str_from(line, line.size);
}

/* The unit of a count is often in its key: "elapsed_ms". */
static bool take_value(struct str *text, struct str key, const struct stamp_style *style,
                       unsigned kinds, struct stamp *stamp)
{
    static const struct {
        char ending[8];
        int per_second;
    } units[] = {
        {"_ms", 1000}, {"Ms", 1000}, {"illis", 1000}, {"_us", 1000000}, {"_ns", 1000000000}};
    if (!stamp_take(text, style, kinds, stamp))
        return false;
    for (size_t i = 0; stamp->kind == STAMP_ELAPSED && i < COUNT_OF(units); i++)
        if (str_ends(key, units[i].ending))
            stamp->ns /= units[i].per_second;
    return true;
}

static bool take_behind_key(struct str *line, const struct stamp_place *place,
                            const struct stamp_style *style, struct stamp *stamp)
{
    const struct str key = str_of(place->key);
    for (struct str rest = *line; (rest = stamp_place_key(place, rest)).size;) {
        rest = str_from(rest, key.size);
        take_assignment(&rest);
        if (take_value(&rest, key, style, place->kinds, stamp)) {
            *line = rest;
            return true;
        }
    }
    return false;
}

bool stamp_take_at(struct str *line, const struct stamp_place *place,
                   const struct stamp_style *style, struct stamp *stamp)
{
    stamp->kind = STAMP_NONE;
    if (place->key[0])
        return take_behind_key(line, place, style, stamp);
    const bool anywhere = place->column == ANY_COLUMN;
    struct word_walk walk = {*line};
    while (place->kinds && next_word(&walk) && walk.column <= place->column &&
           walk.rest.data - line->data < FARTHEST_START)
        if (walk.mark == place->mark && (anywhere || walk.column == place->column) &&
            stamp_take(&walk.rest, style, place->kinds, stamp)) {
            *line = walk.rest;
            return true;
        }
    return false;
}

/* One stamp of the sample. */
struct vote {
    const struct stamp *stamp;
    size_t file;
    bool named, shared, extended;
};

/* Threads write a little out of order, and no clock leaps by months as a counter's digits do. */
static void count_step(struct place_votes *votes, const struct stamp *stamp)
{
    const bool first = votes->time == NO_TIME;
    struct stamp clock = *stamp;
    if (stamp->separator != DATE_CLEAR)
        clock.kind = STAMP_CLOCK; /* the order of its date is not known yet */
    const int64_t time = stamp_time(&clock, &(struct calendar){.anchor = HALF_YEAR}, votes->time);
    const int64_t step = first ? 0 : time - votes->time;
    const bool counted = COUNT_KINDS >> stamp->kind & 1;
    if (step < (stamp->kind == STAMP_ELAPSED ? 0 : -2 * SECOND) || (counted && step > 30 * DAY))
        votes->falls++;
    else
        votes->rises += step > 0;
    votes->time = time;
}

static void cast(struct place_learner *learner, const struct stamp_place *place,
                 const struct vote *vote)
{
    struct place_votes *votes = learner->places;
    const struct place_votes *end = votes + learner->place_count;
    while (votes < end && memcmp(&votes->place, place, sizeof *place) != 0)
        votes++;
    if (votes == learner->places + MOST_PLACES)
        return;
    if (votes == end) {
        learner->place_count++;
        *votes = (struct place_votes){*place, .named = true, .given = true, .time = NO_TIME};
    }
    if (votes->line == learner->lines)
        return;
    if (votes->file != vote->file)
        votes->time = NO_TIME;
    votes->file = vote->file;
    votes->line = learner->lines;
    votes->count++;
    votes->shared += vote->shared;
    votes->extended += vote->extended;
    votes->named &= vote->named;
    votes->given &= vote->stamp->given;
    count_step(votes, vote->stamp);
}

/* Not "time_per_step" or "data_time", which are durations; nor a total of them. */
static bool names_time(struct str word, enum stamp_kind kind)
{
    static const char *const units[] = {"_ms", "Ms", "_us", "_ns", "_s", "_sec", "_seconds"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        word.size -= str_ends(word, units[i]) ? strlen(units[i]) : 0;
    return word_is_among(word, " t ts time timestamp elapsed elapsed_time uptime runtime _runtime "
                               "walltime wall_time ") ||
           (kind != STAMP_ELAPSED &&
            word_is_among(word, " _time _timestamp date datetime asctime created when at epoch "));
}

static bool is_key(const struct word_walk *walk, bool named)
{
    struct str gap = walk->gap;
    const bool explicit =
        memchr(gap.data, '=', gap.size) || str_starts(gap, "\"") || str_starts(gap, "'");
    return (named || explicit) && walk->previous.size && !is_digit(walk->previous.data[0]) &&
           walk->previous.size < sizeof((struct stamp_place){0}).key && take_assignment(&gap) &&
           !gap.size;
}

/* As in "loss 0.5" or "bytes: 1741079702", where the word tells what the number is. */
static bool is_measurement(const struct word_walk *walk)
{
    const struct str word = walk->previous, gap = str_trim(walk->gap);
    return word.size && word.data[word.size - 1] >= 'a' &&
           (!gap.size || str_is(gap, ":") || str_is(gap, "="));
}

static bool has_message(struct str rest)
{
    for (struct word_walk walk = {rest}; next_word(&walk);)
        if (is_letter(walk.word.data[0]) && walk.word.size > 1)
            return true;
    return false;
}

/* Any number could be seconds since the start, so that needs a name or the looks of a prefix. */
static bool may_be_elapsed(const struct word_walk *walk, const struct stamp *stamp, bool named)
{
    const bool bare = stamp_field(stamp, 's').size == stamp->text.size;
    return named || (!bare && walk->column <= LAST_PREFIX_COLUMN && !is_measurement(walk) &&
                     (walk->mark || !walk->column || is_letter(walk->previous.data[0])) &&
                     walk->mark != '-' && has_message(str_from(walk->rest, stamp->text.size)));
}

static void vote_for_places(struct place_learner *learner, const struct word_walk *walk,
                            const struct vote *vote, bool near)
{
    const struct stamp *stamp = vote->stamp;
    const unsigned kind = 1U << stamp->kind;
    const unsigned kinds = kind & SURE_STAMP_KINDS ? SURE_STAMP_KINDS
                           : kind & COUNT_KINDS    ? COUNT_KINDS
                                                   : kind;
    const bool sure = kinds == SURE_STAMP_KINDS || (stamp->given && stamp->kind != STAMP_ELAPSED);
    if (stamp->kind == STAMP_ELAPSED && !stamp->given && !may_be_elapsed(walk, stamp, vote->named))
        return;
    struct stamp_place place = {.kinds = (uint8_t)kinds};
    if (is_key(walk, vote->named)) {
        memcpy(place.key, walk->previous.data, walk->previous.size);
        cast(learner, &place, vote);
        return;
    }
    /* The first word may be a host's name. */
    if (!near ||
        !(sure || vote->named || stamp->given || walk->column < 2 || !is_measurement(walk)))
        return;
    place.mark = walk->mark;
    place.column = (uint8_t)walk->column;
    cast(learner, &place, vote);
    place.column = ANY_COLUMN;
    if (sure || (stamp->kind != STAMP_ELAPSED && !is_measurement(walk)))
        cast(learner, &place, vote);
}

void place_learner_add(struct place_learner *learner, size_t file, struct str line,
                       const char *known)
{
    learner->lines++;
    learner->unindented += str_trim(line).size > 1 && !is_blank(line.data[0]);
    learner->known += known != NULL;
    const char *free_from = line.data; /* the end of the stamp before */
    for (struct word_walk walk = {line};
         next_word(&walk) && walk.rest.data - line.data < FARTHEST_KEY;) {
        struct str rest = walk.rest;
        struct stamp stamp;
        if (rest.data < free_from ||
            !take_value(&rest, walk.previous, &learner->style, ALL_STAMP_KINDS, &stamp))
            continue;
        free_from = rest.data;
        const struct vote vote = {&stamp, file, names_time(walk.previous, stamp.kind),
                                  walk.rest.data == known,
                                  known && known > walk.rest.data && known < rest.data};
        vote_for_places(learner, &walk, &vote, walk.rest.data - line.data < FARTHEST_START);
    }
}

static bool rises_like_a_clock(const struct place_votes *votes)
{
    if (votes->place.kinds == 1U << STAMP_ELAPSED)
        return votes->rises >= 3 && votes->falls * 16 <= votes->rises;
    return (votes->rises || votes->named) && votes->falls * 4 <= votes->count &&
           votes->falls * 3 <= votes->rises + 1;
}

/* The vaguer a place and its kind, the more lines must speak for it. */
static bool is_convincing(const struct place_learner *learner, const struct place_votes *votes)
{
    const struct stamp_place *place = &votes->place;
    const size_t gained = votes->count - votes->shared,
                 rivals = learner->known - votes->shared - votes->extended;
    if (votes->given)
        return gained > learner->known;
    const bool vague =
        place->column == ANY_COLUMN || !(place->key[0] || place->mark || !place->column);
    const size_t share = vague ? 2 : place->kinds == SURE_STAMP_KINDS ? 4 : 3;
    if (!gained || !rises_like_a_clock(votes))
        return false;
    /* A date that is on the lines is better than any count of seconds. */
    if (place->kinds == 1U << STAMP_ELAPSED ? rivals * 20 > votes->count
                                            : rivals * (vague ? 10 : 4) > votes->count)
        return false;
    return (place->key[0] && votes->shared) || gained * share >= learner->unindented;
}

/* Among equals the first wins, which is the leftmost and the most exact. */
static bool is_better(const struct place_votes *a, const struct place_votes *b)
{
    const bool a_absolute = a->place.kinds != 1U << STAMP_ELAPSED;
    const bool b_absolute = b->place.kinds != 1U << STAMP_ELAPSED;
    if (a->given != b->given)
        return a->given;
    if (a->given && rises_like_a_clock(a) != rises_like_a_clock(b))
        return rises_like_a_clock(a);
    if (a_absolute != b_absolute)
        return a_absolute;
    if (a->count * 10 < b->count * 9 || b->count * 10 < a->count * 9)
        return a->count > b->count;
    if (!a->rises != !b->rises)
        return a->rises;
    if (a->named != b->named && a->place.key[0] && b->place.key[0])
        return a->named;
    const bool a_sure = a->place.kinds == SURE_STAMP_KINDS,
               b_sure = b->place.kinds == SURE_STAMP_KINDS;
    return a_sure != b_sure ? a_sure : a->count > b->count;
}

struct stamp_place place_learner_choose(const struct place_learner *learner)
{
    const struct place_votes *best = NULL;
    for (const struct place_votes *votes = learner->places;
         votes < learner->places + learner->place_count; votes++)
        if (is_convincing(learner, votes) && (!best || is_better(votes, best)))
            best = votes;
    return best ? best->place : (struct stamp_place){0};
}
