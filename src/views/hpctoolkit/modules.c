#include "views/hpctoolkit/views.h"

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
        cell_text(out, profile->symbols->inputs->experiment->path);
        cell_text(out, "database");
        cell_share(profile, strtab_get(modules, i).data, out);
        for (int column = 0; column < 3; column++)
            cell_unknown(out);
        row_end(out);
    }
}

void hpc_modules_table(const struct hpc_profile *profile, struct buf *out)
{
    static const char *const kinds[] = {[MODULE_UNUSED] = "unused",
                                        [MODULE_MISSING] = "missing",
                                        [MODULE_STRUCTURE] = "hpcstruct",
                                        [MODULE_BINARY] = RANKFS_HAVE_LIBDW ? "binary" : "unread",
                                        [MODULE_KERNEL] = "kernel"};
    const struct hpc_symbol_files *symbol_files = profile->symbols->symbol_files;
    buf_text(out, MODULE_COLUMNS);
    database_rows(profile, out);
    size_t kernels = 0;
    for (size_t i = 0; i < symbol_files->scan->modules.count; i++) {
        const struct hpc_module *module = &symbol_files->scan->modules.items[i];
        const struct module_files *found = &symbol_files->modules[i];
        const char *counted_as = module->path;
        if (is_kernel_module(module->path) && found->kind != MODULE_UNUSED)
            counted_as = kernels++ ? NULL : KERNEL_MODULE;
        cell_text(out, module->path);
        cell_text(out, found->count ? symbol_files->files.items[found->first].path : NULL);
        cell_text(out, kinds[found->kind]);
        cell_share(profile, counted_as, out);
        cell_u64(out, module->places.count);
        cell_u64(out, profile->symbols->modules[i].named);
        cell_text(out, found->newer ? "newer than the run" : NULL);
        row_end(out);
    }
}
