#include "views/hpctoolkit/views.h"

#include <math.h>

static void share_cells(const struct hpc_profile *profile, const char *module, struct table *out)
{
    const struct metric *metric = profile->main_metric;
    table_real(out, metric && module ? hpc_module_share(profile, module) : NAN);
    table_str(out, metric ? metric->name : STR(""));
}

static void database_rows(const struct hpc_profile *profile, struct table *out)
{
    const struct strtab *modules = &profile->symbols->database->modules;
    for (uint32_t i = 0; i < strtab_count(modules); i++) {
        table_str(out, strtab_get(modules, i));
        table_text(out, profile->symbols->inputs->database->path);
        table_text(out, "database");
        share_cells(profile, strtab_get(modules, i).data, out);
        table_end_row(out);
    }
}

int hpc_modules_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const char *const kinds[] = {
        [MODULE_UNUSED] = "unused",       [MODULE_MISSING] = "missing",
        [MODULE_STRUCTURE] = "hpcstruct", [MODULE_BINARY] = RANKFS_HAVE_LIBDW ? "binary" : "unread",
        [MODULE_KERNEL] = "kernel",       [MODULE_LOGICAL] = "logical"};
    static const struct column columns[] = {{"module"},
                                            {"file"},
                                            {"names"},
                                            {"share", COLUMN_REAL},
                                            {"metric"},
                                            {"addresses", COLUMN_U64},
                                            {"named", COLUMN_U64},
                                            {"note"},
                                            {0}};
    const struct hpc_profile *profile = table_keep(out, hpc_profile_get(scope, err));
    if (!profile)
        return error_code(err);
    table_columns(out, columns);
    database_rows(profile, out);
    const struct hpc_symbol_files *symbol_files = profile->symbols->symbol_files;
    size_t kernels = 0, logicals = 0;
    for (size_t i = 0; i < symbol_files->scan->modules.count; i++) {
        const struct hpc_module *module = &symbol_files->scan->modules.items[i];
        const struct module_files *found = &symbol_files->modules[i];
        const char *counted_as =
            found->kind == MODULE_UNUSED ? module->path : hpc_merged_module(module->path);
        if (counted_as != module->path && (is_kernel_module(module->path) ? kernels++ : logicals++))
            counted_as = NULL;
        table_text(out, module->path);
        table_text(out, found->count ? symbol_files->files.items[found->first].path : NULL);
        table_text(out, kinds[found->kind]);
        share_cells(profile, counted_as, out);
        table_u64(out, module->places.count);
        table_u64(out, profile->symbols->modules[i].named);
        table_text(out, found->newer ? "newer than the run" : NULL);
        table_end_row(out);
    }
    return 0;
}
