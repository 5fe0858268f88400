/* The rankfs program: reads the command line, and runs one command. */
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>

static const struct command {
    const char *name, *usage, *about;
    const char *flags;
    size_t least_operands, most_operands;
    int (*run)(const struct invocation *invocation);
} commands[] = {
    /* mount(8) passes -s, -n and -v on to its helpers. */
    {"mount", "[mount] RESULTS MOUNTPOINT [-f]",
     "Mount RESULTS with its merged files. -f stays in the foreground.", "fdsnv", 2, 2,
     command_mount},
    {"unmount", "unmount MOUNTPOINT", "Unmount it again.", "", 1, 1, command_unmount},
    {"why", "why RESULTS", "Say which rank made the job slow, hang or die, and where.", "", 1, 1,
     command_why},
    {"ls", "ls [-l] [-R] RESULTS [PATH]",
     "List the same tree without a mount. -l adds sizes, and -R all below.", "lR", 1, 2,
     command_ls},
    {"cat", "cat RESULTS PATH...", "Print files of that tree.", "", 2, SIZE_MAX, command_cat},
    {"export", "export RESULTS PATH DEST",
     "Copy a file or folder out. DEST appears only when it is complete.", "", 3, 3, command_export},
    {"index", "index RESULTS", "Build the indexes ahead of time.", "", 1, 1, command_index},
    {"check", "check RESULTS",
     "Read every input and print each problem. Exits 1 if any is more than a note.", "", 1, 1,
     command_check},
    {"cache", "cache [prune]", "Show the cache, or trim it to cache_max.", "", 0, 1, command_cache},
};

static const char options_help[] =
    "\nOptions, for every command, as -o NAME[=VALUE],...\n"
    "  cache=DIR        where indexes are kept ($XDG_CACHE_HOME/rankfs, or ~/.cache/rankfs)\n"
    "  cache_max=SIZE   how large the cache may grow (16G)\n"
    "  memory=SIZE      about how much memory to use (512M)\n"
    "  threads=N        how many threads compute (one a core, up to 16)\n"
    "  strict           fail on damaged or unfinished input\n"
    "  writable         let a separate mount point pass writes through, as one over RESULTS does\n"
    "  direct_io        mount with no page cache: faster large reads, and slower small ones\n"
    "  outside          let a mount with allow_other read outside RESULTS\n"
    "  zone=ZONE        of log times that name none, like +02:00 or Europe/Berlin (UTC)\n"
    "  stamp=FORMAT     of log times, like '%d/%m/%y %H:%M:%S.%f' (learnt from the logs)\n"
    "  logs=PATTERN     more per-rank logs, like out.%r.txt; repeatable\n"
    "  source=DIR       where sources and binaries are; DIR/* searches below; repeatable\n"
    "  struct=FILE      an hpcstruct file; repeatable\n"
    "  map=OLD=NEW      rewrite a prefix of recorded paths; repeatable\n"
    "A mount also takes the options of libfuse, such as ro and allow_other.\n"
    "\nA part of a run is chosen in the path, by selectors such as ranks=0-3 and time=1s..2s.\n"
    "Each run's README.txt lists its files and its selectors.\n"
    "\nExamples\n"
    "  rankfs why results\n"
    "  mkdir mnt && rankfs results mnt && cat mnt/merged/README.txt\n"
    "  rankfs cat results merged/tau/ranks=0-3/time=1s..2s/trace/events.tsv\n";

/* Of one command, or of all if it is NULL. */
static void print_help(const struct command *only)
{
    if (!only)
        puts("rankfs says which rank made a parallel job slow, hang or die, and shows the job's\n"
             "per-worker files as merged files.\n");
    puts("Usage");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!only || only == &commands[i])
            printf("  rankfs %s\n      %s\n", commands[i].usage, commands[i].about);
    if (!only)
        puts("  rankfs --help | --version");
    fputs(options_help, stdout);
}

/* Takes the command's name off the operands, if they start with one. */
static const struct command *take_command(struct words *operands)
{
    for (size_t i = 0; operands->count && i < COUNT_OF(commands); i++) {
        if (strcmp(operands->items[0], commands[i].name) == 0) {
            memmove(operands->items, operands->items + 1,
                    --operands->count * sizeof *operands->items);
            return &commands[i];
        }
    }
    return NULL;
}

static bool is_absent(const char *path)
{
    struct stat st;
    return stat(path, &st) < 0 && errno == ENOENT;
}

/* A first word that is no command and no directory is most likely a mistyped command. */
static bool is_mistyped_command(const char *word)
{
    if (strchr(word, '/') || !is_absent(word))
        return false;
    struct nearest nearest = {.typed = str_of(word)};
    nearest_offer(&nearest, STR("--help"));
    nearest_offer(&nearest, STR("--version"));
    for (size_t i = COUNT_OF(commands); i-- > 0;) /* the first of equals wins: umount is unmount */
        nearest_offer(&nearest, str_of(commands[i].name));
    if (nearest.distance <= 2)
        complain("'%s' is no command and no directory; did you mean '%s'?", word, nearest.best);
    else
        complain("'%s' is no command and no directory; see rankfs --help", word);
    return true;
}

/* Whoever knows the mount writes RESULTS/PATH for RESULTS PATH. */
static bool is_joined_path(const char *word)
{
    const char *slash = strstr(word, "/merged");
    if (!slash || slash == word || !is_absent(word))
        return false;
    char results[PATH_MAX];
    snprintf(results, sizeof results, "%.*s", (int)(slash - word), word);
    if (is_absent(results))
        return false;
    complain("%s does not exist; without a mount, RESULTS and PATH are two words: %s %s", word,
             results, slash + 1);
    return true;
}

static int run(struct invocation *invocation)
{
    const struct words *operands = &invocation->operands;
    const struct command *command = take_command(&invocation->operands);
    if (invocation->flags['V']) {
        printf("rankfs %s\n", rankfs_version());
        return 0;
    }
    /* ls -lh asks for no help. */
    if (invocation->help || (invocation->flags['h'] && !invocation->flags['l'])) {
        print_help(command);
        return 0;
    }
    if (!command && operands->count && is_mistyped_command(operands->items[0]))
        return EXIT_USAGE;
    if (command && strstr(command->usage, "PATH") && operands->count &&
        is_joined_path(operands->items[0]))
        return EXIT_USAGE;
    command = command ? command : &commands[0];
    for (int letter = 1; letter < (int)COUNT_OF(invocation->flags); letter++) {
        if (invocation->flags[letter] && !strchr(command->flags, letter)) {
            complain("unknown option '-%c'; usage: rankfs %s", letter, command->usage);
            return EXIT_USAGE;
        }
    }
    if (operands->count < command->least_operands || operands->count > command->most_operands) {
        complain("usage: rankfs %s [-o OPTION,...]; see rankfs --help", command->usage);
        return EXIT_USAGE;
    }
    return command->run(invocation);
}

int main(int argc, char **argv)
{
    tune_process();
    struct invocation invocation = {0};
    int status = parse_arguments(argc, argv, &invocation) ? run(&invocation) : EXIT_USAGE;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write: %s", strerror(errno));
        status = MAX(status, EXIT_TROUBLE);
    }
    free(invocation.operands.items);
    free(invocation.options.items);
    return status;
}
