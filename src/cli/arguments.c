/* Takes a command line apart. Options may stand anywhere in it. */
#include "cli/cli.h"

#include <getopt.h>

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

enum {
    OPERAND = 1, /* what getopt_long returns for one */
    LONG_HELP = 256,
    LONG_VERSION
};

static const struct option long_options[] = {{"help", optional_argument, NULL, LONG_HELP},
                                             {"version", optional_argument, NULL, LONG_VERSION},
                                             {0}};

/* Refuses abbreviations too, which a later option could make ambiguous. */
static bool check_long_option(const char *word)
{
    struct str rest = str_of(word + 2);
    struct nearest nearest = {.typed = str_take_until(&rest, '=')};
    for (const struct option *option = long_options; option->name; option++)
        nearest_offer(&nearest, str_of(option->name));
    const size_t to_long_option = nearest.distance;
    if (to_long_option == 0)
        return true;
    offer_names(&nearest, rankfs_option_name);
    refuse_option(str_of(word), &nearest, nearest.distance < to_long_option ? "-o " : "--");
    return false;
}

static bool check_memory(bool enough)
{
    if (!enough)
        complain("out of memory");
    return enough;
}

/* Takes what getopt_long found in `word`. */
static bool take(int found, const char *word, struct invocation *invocation)
{
    if (str_starts(str_of(word), "--") && !check_long_option(word))
        return false;
    switch (found) {
    case OPERAND:
        return check_memory(ARRAY_PUSH(&invocation->operands, optarg));
    case 'o':
        return check_memory(split_options(optarg, &invocation->options));
    case ':':
        complain("-o needs an option, like -o memory=1G");
        return false;
    case LONG_HELP:
        invocation->help = true;
        return true;
    case LONG_VERSION:
        invocation->flags['V'] = true;
        return true;
    default: /* any other letter: the command, which may come later, says which it takes */
        if ((unsigned char)optopt >= COUNT_OF(invocation->flags)) {
            complain("unknown option '%s'; see rankfs --help", word);
            return false;
        }
        invocation->flags[optopt] = true;
        return true;
    }
}

bool parse_arguments(int argc, char **argv, struct invocation *invocation)
{
    /* The "-" keeps the order and goes on past operands, even under POSIXLY_CORRECT: mount.fuse
     * puts -o last. The ":" leaves the messages to us. */
    for (int at = optind, found;
         (found = getopt_long(argc, argv, "-:o:", long_options, NULL)) != -1; at = optind)
        if (!take(found, argv[at], invocation))
            return false;
    for (int at = optind; at < argc; at++) /* those behind "--" */
        if (!check_memory(ARRAY_PUSH(&invocation->operands, argv[at])))
            return false;
    return true;
}
