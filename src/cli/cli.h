/* What the commands share. Data goes to stdout, and messages go to stderr. */
#ifndef RANKFS_CLI_CLI_H
#define RANKFS_CLI_CLI_H

#include "base/array.h"
#include "base/error.h"
#include "base/str.h"
#include "rankfs/rankfs.h"

enum {
    EXIT_TROUBLE = 1, /* the work failed; for check, the input is damaged */
    EXIT_USAGE = 2    /* the command could not run at all */
};

struct words {
    char **items; /* they point into argv */
    size_t count, capacity;
};

/* A parsed command line. */
struct invocation {
    struct words operands;
    struct words options; /* each -o, split at its commas */
    bool flags[128];      /* by letter */
    bool help;
};

/* Fills a zeroed invocation, or complains and returns false. Call it once. --version is flag V. */
bool parse_arguments(int argc, char **argv, struct invocation *invocation);

/* Sets the limits and the allocator that suit this work. */
void tune_process(void);

/* Each returns the exit status. */
int command_mount(const struct invocation *invocation);
int command_unmount(const struct invocation *invocation);
int command_ls(const struct invocation *invocation);
int command_cat(const struct invocation *invocation);
int command_export(const struct invocation *invocation);
int command_index(const struct invocation *invocation);
int command_check(const struct invocation *invocation);
int command_why(const struct invocation *invocation);
int command_cache(const struct invocation *invocation);

/* Prints "rankfs: ", the message with its control characters escaped, and a line end. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* Offers `nearest` each of `names`, such as rankfs_option_name. True if one is what was typed. */
bool offer_names(struct nearest *nearest, const char *(*names)(size_t index));

/* Complains of the option `shown`. If the best match is close, names that behind `prefix`. */
void refuse_option(struct str shown, const struct nearest *nearest, const char *prefix);

/* Copies a file of the tree to stdout. Returns false after complaining. */
bool print_file(struct rankfs *fs, const char *path);

/* Prints a name to stdout. On a terminal, its control characters are escaped. */
void print_name(const char *name);

/* Like "1.5 MiB". */
struct size_text {
    char text[24];
};
struct size_text size_text(uint64_t bytes);

enum logging {
    LOG_NOTHING,
    LOG_WARNINGS, /* but not the inputs' problems */
    LOG_ALL
};

/* Both complain and return NULL on failure. RESULTS is the first operand, and is opened frozen. */
struct rankfs_options *parse_options(const struct words *words);
struct rankfs *open_results(const struct invocation *invocation, enum logging logging);

/* The names in a folder, each owned. Returns false after complaining. */
struct names {
    char **items;
    size_t count, capacity;
};
bool list_names(struct rankfs_node *folder, struct names *names);
bool names_add(struct names *names, const char *name);
void names_release(struct names *names);

/* The path of each run. Returns as rankfs_runs, and complains of an error or of finding none. */
int list_runs(struct rankfs *fs, const char *results, struct names *paths);

#endif
