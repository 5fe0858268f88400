/* What the user is told about modules: where their names came from, and how to get the rest. */
#include "formats/hpctoolkit/profile.h"

#include "base/escape.h"
#include "base/table.h"

#include <math.h>

#define MODULE_COLUMNS "module\tfile\tnames\tshare\tmetric\taddresses\tnamed\tnote\n"

static void cell_share(const struct hpc_profile *profile, const char *module, struct buf *out)
{
    const struct metric *metric = profile->main_metric;
    cell_double(out, metric && module ? hpc_module_share(profile, module) : NAN);
    cell_str(out, metric ? metric->name : STR(""));
}

static void database_rows(const struct hpc_profile *profile, struct buf *out)
{
    const struct strtab *modules = &profile->symbols->database->modules;
    for (uint32_t i = 0; i < strtab_count(modules); i++) {
        cell_str(out, strtab_get(modules, i));
        cell_text(out, profile->symbols->origins->survey->layout->experiment->path);
        cell_text(out, "database");
        cell_share(profile, strtab_get(modules, i).data, out);
        for (int column = 0; column < 3; column++)
            cell_unknown(out);
        row_end(out);
    }
}

void hpc_modules_table(const struct hpc_profile *profile, struct buf *out)
{
    static const char *const kinds[] = {[ORIGIN_UNUSED] = "unused",
                                        [ORIGIN_MISSING] = "missing",
                                        [ORIGIN_STRUCTURE] = "hpcstruct",
                                        [ORIGIN_BINARY] = RANKFS_HAVE_LIBDW ? "binary" : "unread",
                                        [ORIGIN_KERNEL] = "kernel"};
    const struct hpc_origins *origins = profile->symbols->origins;
    buf_text(out, MODULE_COLUMNS);
    database_rows(profile, out);
    size_t kernels = 0;
    for (size_t i = 0; i < origins->survey->modules.count; i++) {
        const struct hpc_module *module = &origins->survey->modules.items[i];
        const struct origin *origin = &origins->modules[i];
        const char *counted_as = module->path;
        if (is_kernel_module(module->path) && origin->kind != ORIGIN_UNUSED)
            counted_as = kernels++ ? NULL : KERNEL_MODULE;
        cell_text(out, module->path);
        cell_text(out, origin->count ? origins->files.items[origin->first].path : NULL);
        cell_text(out, kinds[origin->kind]);
        cell_share(profile, counted_as, out);
        cell_u64(out, module->places.count);
        cell_u64(out, profile->symbols->modules[i].named);
        cell_text(out, origin->newer ? "newer than the run" : NULL);
        row_end(out);
    }
}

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
    const struct hpc_module *modules = profile->symbols->origins->survey->modules.items;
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
    const char *path = profile->symbols->origins->survey->modules.items[pick->module].path;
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
    const struct hpc_origins *origins = profile->symbols->origins;
    const char *found = origins->files.items[origins->modules[pick->module].first].path;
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
    const struct hpc_origins *origins = profile->symbols->origins;
    const struct hpc_survey *survey = origins->survey;
    struct pick missing = {0}, moved = {0}, newer = {0}, unread = {0};
    for (size_t i = 0; i < survey->modules.count; i++) {
        const struct origin *origin = &origins->modules[i];
        const char *path = survey->modules.items[i].path;
        if (origin->kind == ORIGIN_MISSING && !is_kernel_module(path))
            consider(&missing, profile, i);
        if (origin->kind == ORIGIN_BINARY && !RANKFS_HAVE_LIBDW)
            consider(&unread, profile, i);
        else if (origin->newer)
            consider(&newer, profile, i);
        if (origin->by_name && path[0] == '/' && !is_saved_module(path))
            consider(&moved, profile, i);
    }
    if (missing.count)
        remark_missing(&missing, profile, out);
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
    if (survey->formulas.count)
        buf_text(out, "The metrics that are computed by a formula are in profile/formulas.tsv.\n");
}
