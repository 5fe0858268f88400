#include "formats/hpctoolkit/encoding/signature.h"

#include "base/array.h"

static const struct {
    const char *magic, *title;
} kinds[] = {
    [HPC_PROFILE] = {PROFILE_MAGIC, "profile"},
    [HPC_TRACE] = {TRACE_MAGIC, "trace"},
    [HPC_METRIC_DB] = {METRIC_DB_MAGIC, "metric-db file"},
    [HPC_FLAT] = {FLAT_MAGIC, "flat profile"},
};

static const struct {
    const char *text;
    enum hpc_kind kind;
    unsigned number;
} versions[] = {
    {"02.00b", HPC_PROFILE, 200}, {"03.00b", HPC_PROFILE, 300}, {"04.00b", HPC_PROFILE, 400},
    {"01.00b", HPC_TRACE, 100},   {"01.01b", HPC_TRACE, 101},   {"00.10b", HPC_METRIC_DB, 10},
    {"01.00l", HPC_FLAT, 100},
};

enum hpc_kind hpc_kind_of(struct str head)
{
    enum hpc_kind kind = HPC_PROFILE;
    while (kind < HPC_NO_KIND && !str_starts(head, kinds[kind].magic))
        kind++;
    return kind;
}

static void refuse_version(struct str version, enum hpc_kind kind, const char *file,
                           struct problems *problems)
{
    char known[VERSION_SIZE * 2 * COUNT_OF(versions)], *end = known;
    for (size_t i = 0; i < COUNT_OF(versions); i++)
        if (versions[i].kind == kind)
            end = stpcpy(stpcpy(end, end == known ? "" : ", "), versions[i].text);
    problems_add(problems, SEVERITY_ERROR, file, AT_BYTE(MAGIC_SIZE),
                 "is a %s of version %.*s, which rankfs does not know (it reads %.*s)",
                 kinds[kind].title, STR_ARG(version), (int)(end - known), known);
}

unsigned hpc_version(struct str head, enum hpc_kind kind, const char *file,
                     struct problems *problems)
{
    const enum hpc_kind found = hpc_kind_of(head);
    if (found != kind && found != HPC_NO_KIND) {
        problems_add(problems, SEVERITY_ERROR, file, AT_BYTE(0), "is named like a %s, but is a %s",
                     kinds[kind].title, kinds[found].title);
    } else if (memcmp(head.data, kinds[kind].magic, MIN(head.size, MAGIC_SIZE)) != 0) {
        problems_add(problems, SEVERITY_ERROR, file, AT_BYTE(0),
                     "is no HPCToolkit %s: it does not start with %s", kinds[kind].title,
                     kinds[kind].magic);
    } else if (head.size < SIGNATURE_SIZE) {
        problems_add(problems, SEVERITY_UNFINISHED, file, AT_BYTE(head.size), "%s",
                     head.size ? "ends inside its header" : "is empty");
    } else {
        const struct str version = {head.data + MAGIC_SIZE, VERSION_SIZE};
        for (size_t i = 0; i < COUNT_OF(versions); i++)
            if (versions[i].kind == kind && str_is(version, versions[i].text))
                return versions[i].number;
        refuse_version(version, kind, file, problems);
    }
    return 0;
}
