/* Finding archives. */
#include "formats/otf2/otf2.h"

#include "formats/otf2/framing.h"

#include <stdio.h>

bool otf2_parse_location_file(const char *name, uint64_t *location, enum otf2_role *role)
{
    struct str rest = str_of(name);
    if ((name[0] == '0' && name[1] != '.') || !str_take_u64(&rest, location))
        return false;
    *role = str_is(rest, ".evt") ? OTF2_ROLE_EVENTS : OTF2_ROLE_LOCAL_DEFINITIONS;
    return str_is(rest, ".evt") || str_is(rest, ".def");
}

static int add_locations(struct finder *finder, struct found *run, const char *folder,
                         struct error *err)
{
    const struct listed *listed = listing_find(&finder->listing, folder);
    if (!listed || listed->type != DT_DIR)
        return 0;
    const struct listing *listing = finder_list(finder, folder, err);
    if (!listing)
        return error_code(err);
    for (size_t i = 0; i < listing->count; i++) {
        uint64_t location;
        enum otf2_role role;
        char path[PATH_MAX];
        if (otf2_parse_location_file(listing->items[i].name, &location, &role) &&
            path_join(path, folder, listing->items[i].name) &&
            finder_add(finder, run, path, role, err) < 0)
            return error_code(err);
    }
    return 0;
}

/* 1 if the file begins as an anchor does. Programs, too, are sometimes named NAME.otf2. */
static int is_anchor(const struct finder *finder, const char *name, struct error *err)
{
    struct buf head = {0};
    const int status = finder_peek(finder, name, ANCHOR_HEAD_SIZE, &head, err);
    const bool found = has_anchor_magic(buf_str(&head));
    buf_release(&head);
    return status < 0 ? status : found;
}

static int add_archive(struct finder *finder, const char *anchor, struct error *err)
{
    char stem[NAME_MAX + 1], definitions[NAME_MAX + 8], folder[NAME_MAX + 8];
    snprintf(stem, sizeof stem, "%.*s", (int)(strlen(anchor) - strlen(".otf2")), anchor);
    snprintf(definitions, sizeof definitions, "%s.def", stem);
    snprintf(folder, sizeof folder, "otf2/%s", stem);
    if (!stem[0] || !strcmp(stem, ".") || !strcmp(stem, ".."))
        return 0;
    const bool has_definitions = listing_find(&finder->listing, definitions);
    const int found = has_definitions ? 1 : is_anchor(finder, anchor, err);
    if (found <= 0)
        return found;

    struct found *run = finder_run(finder, folder, err);
    if (!run || finder_add(finder, run, anchor, OTF2_ROLE_ANCHOR, err) < 0 ||
        (has_definitions && finder_add(finder, run, definitions, OTF2_ROLE_DEFINITIONS, err) < 0))
        return error_code(err);
    run->selectors = SELECT_RANKS | SELECT_TIME | SELECT_CLOCK; /* also without libotf2 */
    return add_locations(finder, run, stem, err);
}

int otf2_find(struct finder *finder, struct error *err)
{
    for (size_t i = 0; i < finder->listing.count; i++) {
        const struct listed *listed = &finder->listing.items[i];
        if (listed->type != DT_DIR && str_ends(str_of(listed->name), ".otf2") &&
            !finder_is_claimed(finder, listed->name) && add_archive(finder, listed->name, err) < 0)
            return error_code(err);
    }
    return 0;
}
