/* What the user is told about modules: where their names came from, and how to get the rest. */
#include "formats/hpctoolkit/profile/profile.h"

#include "base/escape.h"
#include "formats/hpctoolkit/naming/logical.h"

static void add_map_side(struct buf *out, struct str path)
{
    for (bool more = true; more;) {
        more = memchr(path.data, '=', path.size) != NULL;
        escape_plain(out, str_take_until(&path, '='));
        buf_text(out, more ? "\\=" : "");
    }
}

static struct str folder_of(const char *path)
{
    const size_t size = (size_t)(path_base(path) - path);
    return (struct str){path, size > 1 ? size - 1 : size};
}

/* Of some modules, the one that matters most. */
struct pick {
    size_t count, module;
    double share, top_share;
};

static void consider(struct pick *pick, const struct hpc_profile *profile, size_t module)
{
    const struct hpc_module *modules = profile->symbols->scan->modules.items;
    const double share = hpc_module_share(profile, modules[module].path);
    if (!pick->count++ || share > pick->top_share ||
        (share == pick->top_share &&
         modules[module].places.count > modules[pick->module].places.count)) {
        pick->module = module;
        pick->top_share = share;
    }
    pick->share += share;
}

/* Begins a sentence, like "libm.so and 2 more modules were". */
static const char *name_pick(const struct pick *pick, const struct hpc_profile *profile,
                             struct buf *out)
{
    const char *path = profile->symbols->scan->modules.items[pick->module].path;
    escape_plain(out, str_of(path_base(path)));
    if (pick->count > 1)
        buf_printf(out, " and %zu more module%s", pick->count - 1, pick->count > 2 ? "s" : "");
    if (profile->main_metric)
        buf_printf(out, " (%.1f%% of the samples)", 100 * pick->share);
    buf_text(out, pick->count > 1 ? " were" : " was");
    return path;
}

static void remark_missing(const struct pick *pick, const struct hpc_profile *profile,
                           struct buf *out)
{
    const char *path = name_pick(pick, profile, out);
    buf_text(out, " not found; see profile/modules.tsv.\n  For names, add -o ");
    if (folder_of(path).size) {
        buf_text(out, "map=");
        add_map_side(out, folder_of(path));
        buf_text(out, "=DIR");
    } else {
        buf_text(out, "source=DIR");
    }
    buf_text(out, ", where DIR holds ");
    escape_plain(out, str_of(path_base(path)));
    buf_text(out, ".\n");
}

static void remark_moved(const struct pick *pick, const struct hpc_profile *profile,
                         const struct env *env, struct buf *out)
{
    const struct hpc_symbol_files *symbol_files = profile->symbols->symbol_files;
    const char *found = symbol_files->files.items[symbol_files->modules[pick->module].first].path;
    char whole[PATH_MAX];
    if (!path_join(whole, found[0] == '/' ? "" : env->files.root.path, found))
        return;
    const char *path = name_pick(pick, profile, out);
    buf_text(out, " found only by name.\n  If the sources moved too, add -o map=");
    add_map_side(out, folder_of(path));
    buf_char(out, '=');
    add_map_side(out, folder_of(whole));
    buf_char(out, '\n');
}

void hpc_remarks(const struct hpc_profile *profile, const struct env *env, struct buf *out)
{
    const struct hpc_symbol_files *symbol_files = profile->symbols->symbol_files;
    const struct hpc_scan *scan = symbol_files->scan;
    struct pick missing = {0}, moved = {0}, newer = {0}, unread = {0};
    bool lacks_logical = false;
    for (size_t i = 0; i < scan->modules.count; i++) {
        const struct module_files *found = &symbol_files->modules[i];
        const char *path = scan->modules.items[i].path;
        if (found->kind == MODULE_MISSING && hpc_merged_module(path) == path)
            consider(&missing, profile, i);
        lacks_logical |= found->kind == MODULE_MISSING && is_logical_module(path);
        if (found->kind == MODULE_BINARY && !RANKFS_HAVE_LIBDW)
            consider(&unread, profile, i);
        else if (found->newer)
            consider(&newer, profile, i);
        if (found->by_name && path[0] == '/' && !is_saved_module(path))
            consider(&moved, profile, i);
    }
    if (missing.count)
        remark_missing(&missing, profile, out);
    if (lacks_logical)
        buf_text(out,
                 "Interpreted functions lack names: copy logical/ along with the measurements.\n");
    if (moved.count)
        remark_moved(&moved, profile, env, out);
    if (newer.count) {
        name_pick(&newer, profile, out);
        buf_text(out, " changed after the run: names may be wrong.\n");
    }
    if (unread.count) {
        name_pick(&unread, profile, out);
        buf_text(out, " not read: this rankfs has no libdw. Run hpcstruct.\n");
    }
    if (scan->formulas.count)
        buf_text(out, "The metrics that are computed by a formula are in profile/formulas.tsv.\n");
}
