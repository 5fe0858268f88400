/* HPCToolkit's measurements and databases. */
#include "formats/format.h"

#include "formats/hpctoolkit/metadb/metadb.h"
#include "formats/hpctoolkit/profile/profile.h"
#include "formats/hpctoolkit/profile/sources.h"
#include "formats/hpctoolkit/trace/trace.h"

static const struct profile *get_profile(const struct scope *scope, struct error *err)
{
    const struct hpc_profile *own = hpc_profile_get(scope, err);
    return own ? &own->profile : NULL;
}

static const struct trace *get_trace(const struct scope *scope, struct error *err)
{
    return scope->run->traits & TRAIT_METADB ? metadb_trace_get(scope, err)
                                             : hpc_trace_get(scope, err);
}

static int depend_on_binaries(const struct scope *scope, struct dependencies *out,
                              struct error *err)
{
    const struct hpc_symbol_files *symbol_files = hpc_symbol_files_get(scope, err);
    if (!symbol_files)
        return error_code(err);
    dependencies_add(out, &symbol_files->fingerprint.all);
    memo_put(symbol_files);
    return 0;
}

const struct format hpctoolkit_format = {
    .name = HPC_FOLDER,
    .title = "HPCToolkit",
    .looks_for = "*.hpcrun, *.hpctrace, flat profiles, meta.db, or experiment.xml",
    .find = hpc_find,
    .depends = depend_on_binaries,
    .trace = get_trace,
    .profile = get_profile,
    .sources = hpc_sources_get,
};
