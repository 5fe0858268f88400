#include "formats/tau/find.h"

#include "run/file_names.h"
#include "run/run.h"

static bool take_number(struct str *rest, uint32_t *number)
{
    /* TAU pads nothing, so a leading zero makes it somebody's copy. */
    const bool padded = rest->size > 1 && rest->data[0] == '0' && is_digit(rest->data[1]);
    uint64_t value;
    if (padded || !str_take_u64(rest, &value) || value > INT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

bool tau_parse_name(const char *name, const char *prefix, const char *suffix, struct worker *worker)
{
    struct str rest = input_name(name);
    return str_take(&rest, prefix) && take_number(&rest, &worker->rank) && str_take(&rest, ".") &&
           take_number(&rest, &worker->twin) && str_take(&rest, ".") &&
           take_number(&rest, &worker->thread) && str_is(rest, suffix);
}

bool tau_parse_edf_name(const char *name, uint32_t *node)
{
    struct str rest = input_name(name);
    return str_take(&rest, "events.") && take_number(&rest, node) && str_is(rest, ".edf");
}

static int add(struct finder *finder, const char *path, enum tau_role role, struct error *err)
{
    struct found *run = finder_run(finder, "tau", err);
    if (!run)
        return error_code(err);
    if (role == TAU_PROFILE || role == TAU_PROFILE_XML) {
        run->traits |= TRAIT_PROFILE;
    } else {
        run->traits |= TRAIT_TRACE;
        run->selectors |= SELECT_ORIGIN;
    }
    return finder_add(finder, run, path, role, err);
}

static int add_named(struct finder *finder, const char *name, enum tau_role role, struct error *err)
{
    const struct listed *found = find_input(&finder->listing, str_of(name));
    return found ? add(finder, found->name, role, err) : 0;
}

/* Adds the files of one role in a folder, and returns how many there were. */
static long add_numbered(struct finder *finder, const char *folder, enum tau_role role,
                         struct error *err)
{
    const char *prefix = role == TAU_TRACE ? "tautrace." : role == TAU_EDF ? "events." : "profile.";
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    long count = 0;
    for (size_t i = listing_seek(listing, prefix);
         i < listing->count && str_starts(str_of(listing->items[i].name), prefix); i++) {
        const char *name = listing->items[i].name;
        struct worker worker;
        char path[PATH_MAX];
        if (role == TAU_EDF
                ? !tau_parse_edf_name(name, &worker.rank)
                : !tau_parse_name(name, prefix, role == TAU_TRACE ? ".trc" : "", &worker))
            continue;
        if (is_compressed_copy(listing, name))
            continue;
        if (path_join(path, folder, name) && add(finder, path, role, err) < 0)
            return error_code(err);
        count++;
    }
    return count;
}

static int find_traces(struct finder *finder, struct error *err)
{
    const long traces = add_numbered(finder, "", TAU_TRACE, err);
    if (traces < 0)
        return error_code(err);
    if (traces || !find_input(&finder->listing, STR("tau.trc")))
        return add_numbered(finder, "", TAU_EDF, err) < 0 ? error_code(err) : 0;
    if (add_named(finder, "tau.trc", TAU_MERGED_TRACE, err) < 0)
        return error_code(err);
    return add_named(finder, "tau.edf", TAU_MERGED_EDF, err);
}

static int find_profiles(struct finder *finder, struct error *err)
{
    const struct listing *listing = &finder->listing;
    if (str_starts(str_of(path_base(finder->directory)), TAU_METRIC_PREFIX)) {
        /* These belong to the run in the directory above, and are nobody else's either. */
        for (size_t i = 0; i < listing->count; i++)
            if (str_starts(str_of(listing->items[i].name), "profile.") &&
                finder_claim(finder, listing->items[i].name, err) < 0)
                return error_code(err);
        return 0;
    }
    if (add_numbered(finder, "", TAU_PROFILE, err) < 0)
        return error_code(err);
    for (size_t i = listing_seek(listing, TAU_METRIC_PREFIX);
         i < listing->count && str_starts(str_of(listing->items[i].name), TAU_METRIC_PREFIX); i++)
        if (listing->items[i].type == DT_DIR &&
            add_numbered(finder, listing->items[i].name, TAU_PROFILE, err) < 0)
            return error_code(err);
    return add_named(finder, "tauprofile.xml", TAU_PROFILE_XML, err);
}

int tau_find(struct finder *finder, struct error *err)
{
    return find_traces(finder, err) < 0 ? error_code(err) : find_profiles(finder, err);
}
