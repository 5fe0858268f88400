#include "model/phrases/finished.h"

#include "base/words.h"

static const char subjects[] = " training run job simulation program solver calculation "
                               "computation execution benchmark all rank worker ";
static const char endings[] = " finished complete completed done succeeded ";
static const char fillers[] = " is has successfully normally info ";

/* The words since the last colon or the like. */
struct clause {
    bool has_subject, has_ending;
    bool has_other; /* so it is about something else than the program */
};

bool says_finished(struct str message)
{
    struct clause clause = {0};
    bool has_topic = false; /* an earlier clause may be what this one is about */
    while (message.size) {
        const struct str word = take_name_word(&message);
        if (!word.size) {
            const bool parts = message.data[0] && strchr(":]|,", message.data[0]);
            message = str_from(message, 1);
            if (parts && clause.has_ending)
                break;
            has_topic |= parts && clause.has_other;
            clause = parts ? (struct clause){0} : clause;
        } else if (clause.has_ending && word_is_among(word, " in after ")) {
            break;
        } else if (word_is_among(word, endings)) {
            clause.has_ending = true;
        } else if (word_is_among(word, subjects)) {
            clause.has_subject = true;
        } else if (!word_is_among(word, fillers)) {
            clause.has_other |= !has_digit(word) || clause.has_ending;
        }
    }
    return clause.has_ending && !clause.has_other && (clause.has_subject || !has_topic);
}
