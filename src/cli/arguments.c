/* Takes a command line apart. Options may stand anywhere in it. */
#include "cli/cli.h"

#include "base/str.h"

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
        invocation->flags[word[2] == 'h' ? 'h' : 'V'] = true;
        return true;
    }
    const size_t to_flag = nearest.distance;
    for (size_t i = 0; rankfs_option_name(i); i++)
        nearest_offer(&nearest, str_of(rankfs_option_name(i)));
    complain("unknown option '%s'; did you mean '%s%s'?", word,
             nearest.distance < to_flag ? "-o " : "--", nearest.best);
    return false;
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
            for (word++; *word && *word != 'o'; word++)
                invocation->flags[*word & 127] = true;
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
