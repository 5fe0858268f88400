#include "formats/tables/roles.h"

#include "base/words.h"

/* Consumes a word of a name like "step_time", "stepTime" or "Step time (ms)". Empty at the end. */
static struct str take_word(struct str *name)
{
    while (name->size && !is_letter(name->data[0]))
        *name = str_from(*name, 1);
    size_t size = MIN(name->size, 1);
    while (size < name->size && is_letter(name->data[size]) &&
           !(name->data[size] < 'a' && name->data[size - 1] >= 'a'))
        size++;
    const struct str word = {name->data, size};
    *name = str_from(*name, size);
    return word;
}

static bool has_word(struct str name, const char *list)
{
    for (struct str word; (word = take_word(&name)).size;)
        if (word_is_among(word, list))
            return true;
    return false;
}

/* Whether it has one of the `needed` words, and no others than those and the `allowed` ones. */
static bool is_made_of(struct str name, const char *needed, const char *allowed)
{
    const bool has_needed = has_word(name, needed);
    for (struct str word; (word = take_word(&name)).size;)
        if (!word_is_among(word, needed) && !word_is_among(word, allowed))
            return false;
    return has_needed;
}

#define STEP_QUALIFIERS " global train trainer training current n no num number id idx index "
#define UNITS " s sec secs second seconds ms msec millis us ns "

unsigned step_name_score(struct str name)
{
    if (is_made_of(name, " step istep nstep timestep iteration iter it cycle ", STEP_QUALIFIERS))
        return has_word(name, " global ") ? 4 : 3;
    return is_made_of(name, " batch update ", STEP_QUALIFIERS)  ? 2
           : is_made_of(name, " epoch round ", STEP_QUALIFIERS) ? 1
                                                                : 0;
}

unsigned clock_name_score(struct str name)
{
    static const char qualifiers[] = UNITS "unix utc epoch wall clock total at date time ";
    if (is_made_of(name, " timestamp ts datetime walltime wallclock stamp created ", qualifiers))
        return 3;
    return is_made_of(name, " time ", qualifiers)                                  ? 2
           : is_made_of(name, " t elapsed runtime seconds secs wall ", qualifiers) ? 1
                                                                                   : 0;
}

bool names_rank(struct str name)
{
    return is_made_of(name, " rank ", " global world mpi id ");
}

static enum column_role role_of(struct str name)
{
    static const char steps[] = " step iter iteration it batch timestep cycle ";
    static const char times[] = UNITS "time duration latency elapsed wall walltime ";
    if (is_made_of(name, " rank pid gpu device node host worker seed ",
                   " local global world mpi id index "))
        return ROLE_IDENTITY;
    /* A rank that waits long is a victim, and rates and sums are no durations. */
    if (has_word(name, " wait waiting comm communication sync reduce allreduce gather barrier idle "
                       "backward bwd mpi nccl halo exchange total cumulative eta ") ||
        str_ends(name, "per_s") || str_find(name, "per_sec") || str_ends(name, "/s") ||
        str_ends(name, "/sec"))
        return ROLE_VALUE;
    if (is_made_of(name, " steptime itertime duration ", times) ||
        (has_word(name, " ms ") && is_made_of(name, " dt ", " ms ")))
        return ROLE_STEP_TIME;
    if (!has_word(name, times))
        return ROLE_VALUE;
    if (has_word(name, " data load loader loading dataloader io read compute computation work "))
        return ROLE_WORK_TIME;
    /* A solver's "time step" is the length of a step in simulated time. */
    struct str rest = name;
    const bool is_time_step = word_is_among(take_word(&rest), " time ") &&
                              word_is_among(take_word(&rest), " step ") && !str_find(name, "/");
    return has_word(name, steps) && !is_time_step ? ROLE_STEP_TIME : ROLE_VALUE;
}

struct series_column column_of_name(struct str name)
{
    return (struct series_column){role_of(name), has_word(name, " ms msec millis ") ? 1e-3
                                                 : has_word(name, " us ")           ? 1e-6
                                                 : has_word(name, " ns ")           ? 1e-9
                                                                                    : 1};
}
