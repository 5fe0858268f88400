#include "formats/hpctoolkit/profile/sources.h"

#include "formats/hpctoolkit/metadb/metadb.h"
#include "formats/hpctoolkit/naming/symbols.h"

struct hpc_sources {
    struct sources sources;
    const struct hpc_symbols *symbols; /* pinned */
};

struct sources_request {
    const struct scope *scope;
    const struct hpc_symbols *symbols;
};

static int build_sources(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_sources *own = value;
    const struct sources_request *request = arg;
    own->symbols = memo_hold(request->symbols);
    const struct hpc_inputs *inputs = own->symbols->inputs;
    struct source_copies copies = {""};
    if (inputs->metadb)
        copies.folder = DB_SOURCES;
    else if (inputs->database)
        copies.prefix = "./src/";
    const int result =
        sources_find(&own->sources, request->scope, &own->symbols->names->files, copies, err);
    *cost = sources_cost(&own->sources);
    return result;
}

static void release_sources(void *value)
{
    struct hpc_sources *own = value;
    sources_release(&own->sources);
    memo_put(own->symbols);
}

const struct sources *hpc_sources_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_sources), build_sources,
                                          release_sources};
    const struct hpc_symbols *symbols = hpc_symbols_get(scope, err);
    if (!symbols)
        return NULL;
    const struct sources *sources =
        fingerprint_get(scope->env, &type, symbols->symbol_files->identity,
                        &(struct sources_request){scope, symbols}, NULL, err);
    memo_put(symbols);
    return sources;
}
