/* Takes a command line apart. Options may stand anywhere in it. */
#include "cli/cli.h"

/* Splits in place, at each comma that has no backslash before it. */
static bool split_options(char *text, struct words *options)
{
    for (char *start = text, *out = text;; text++) {
        if (*text && *text != ',') {
            text += text[0] == '\\' && text[1] == ',';
            *out++ = *text;
            continue;
        }
        const bool last = !*text;
        *out++ = '\0';
        if (*start && !ARRAY_PUSH(options, start))
            return false;
        if (last)
            return true;
        start = out;
    }
}

static bool take_long_flag(const char *word, struct invocation *invocation)
{
    struct nearest nearest = {.typed = str_of(word + 2)};
    nearest.typed = str_take_until(&nearest.typed, '=');
    nearest_offer(&nearest, STR("help"));
    nearest_offer(&nearest, STR("version"));
    if (nearest.distance == 0) {
        *(word[2] == 'h' ? &invocation->help : &invocation->flags['V']) = true;
        return true;
    }
    const size_t to_flag = nearest.distance;
    offer_names(&nearest, rankfs_option_name);
    refuse_option(str_of(word), &nearest, nearest.distance < to_flag ? "-o " : "--");
    return false;
}

/* Takes a word like -lR or -fo, and returns where its letters end: at the o, if it has one. */
static char *take_letters(char *word, struct invocation *invocation)
{
    char *letter = word + 1;
    for (; *letter && *letter != 'o'; letter++) {
        if ((unsigned char)*letter >= COUNT_OF(invocation->flags)) {
            complain("unknown option '%s'; see rankfs --help", word);
            return NULL;
        }
        invocation->flags[(unsigned char)*letter] = true;
    }
    return letter;
}

bool parse_arguments(int argc, char **argv, struct invocation *invocation)
{
    bool enough = true, only_operands = false;
    for (int i = 1; enough && i < argc; i++) {
        char *word = argv[i];
        if (only_operands || word[0] != '-' || !word[1]) {
            enough = ARRAY_PUSH(&invocation->operands, word);
        } else if (word[1] == '-') {
            only_operands = !word[2];
            if (word[2] && !take_long_flag(word, invocation))
                return false;
        } else {
            word = take_letters(word, invocation);
            if (!word)
                return false;
            if (*word && !word[1] && ++i == argc) {
                complain("-o needs an option, like -o memory=1G");
                return false;
            }
            enough = !*word || split_options(word[1] ? word + 1 : argv[i], &invocation->options);
        }
    }
    if (!enough)
        complain("out of memory");
    return enough;
}
