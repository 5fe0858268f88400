/* tau.trc in one pass. Its ids come from the catalog, so no byte depends on a later record. */
#include "formats/tau/trace/trc.h"

#include "base/hash.h"
#include "formats/tau/trace/streams.h"
#include "merge/one_pass.h"

#include <stdlib.h>

static int renumber(const void *arg, const struct run_input *input, const struct span *span,
                    char *bytes, struct error *err)
{
    const struct tau_catalog *catalog = arg;
    const struct tau_file *file = &catalog->files.items[input - catalog->run->inputs];
    if (span->offset == 0 && hash_bytes(0, bytes, sizeof(struct tau_record)) != file->head)
        return FAIL(err, ESTALE, "%s changed while it was being read", input->file.path);
    const struct tau_dictionary *dictionary = &catalog->dictionary;
    const struct tau_ids ids = catalog->nodes.items[file->node].ids;
    const struct tau_pair *pairs = dictionary->pairs.items + ids.first;
    for (const char *end = bytes + span->length; bytes != end; bytes += sizeof(struct tau_record)) {
        const uint32_t global =
            tau_global_id(dictionary, &ids, pairs, tau_record_at(bytes, TAU_NATIVE).id);
        const uint32_t shown = global ? global : dictionary->unknown;
        memcpy(bytes, &shown, sizeof shown);
    }
    return 0;
}

static int send_files(const struct scope *scope, const struct tau_catalog *catalog,
                      struct sink *sink, struct error *err)
{
    struct one_pass_source *sources = array_new(catalog->files.count, sizeof *sources);
    if (!sources)
        return FAIL_MEMORY(err);
    const struct scanner scanner = tau_scanner(catalog);
    struct one_pass_plan plan = {scope, &scanner, sources, .record_size = sizeof(struct tau_record),
                                 .edit = renumber};
    bool plain = !(catalog->merged && scope->selection->given);
    for (size_t i = 0; plain && i < catalog->files.count; i++) {
        const struct tau_file *file = &catalog->files.items[i];
        if (!selection_has_rank(scope->selection, file->worker.rank))
            continue;
        plain = file->readable && !file->compressed && file->layout == TAU_NATIVE;
        sources[plan.source_count++] = (struct one_pass_source){&catalog->run->inputs[i]};
    }
    const int result = plain ? one_pass_send(&plan, sink, err) : 0;
    free(sources);
    return result;
}

int tau_trc_send(const struct scope *scope, struct sink *sink, struct error *err)
{
    if (!one_pass_suits(scope))
        return 0;
    const struct tau_catalog *catalog = tau_catalog_get(scope, err);
    const int result = catalog ? send_files(scope, catalog, sink, err) : error_code(err);
    memo_put(catalog);
    return result;
}
