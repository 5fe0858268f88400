#include "run/run.h"

#include "base/byte_reader.h"
#include "base/hash.h"

struct scope scope_whole(const struct scope *scope)
{
    static const struct selection everything;
    return (struct scope){.env = scope->env, .run = scope->run, .selection = &everything};
}

uint64_t scope_key(const struct scope *scope)
{
    const uint64_t parts[] = {scope->run->version, selection_hash(scope->selection),
                              scope->against ? scope->against->version : 0};
    return hash_bytes(0, parts, sizeof parts);
}

const void *scope_memo(const struct scope *scope, const struct memo_type *type, struct error *err)
{
    return memo_get(scope->env->models, type, scope_key(scope), scope, scope->run, err);
}

const void *run_memo(const struct scope *scope, const struct memo_type *type, struct error *err)
{
    const struct scope whole = scope_whole(scope);
    return scope_memo(&whole, type, err);
}

uint64_t run_slot(const struct run *run, const char *purpose)
{
    return hash_text(run->id, purpose);
}

int run_blame_at(const struct input *input, struct position position, const struct error *err,
                 struct problems *problems)
{
    if (is_content_error(err))
        problems_add(problems, err->code == INPUT_TRUNCATED ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
                     input->path, position, "%s", err->message);
    else if (input_is_unreadable(err))
        problems_add(problems, SEVERITY_ERROR, input->path, NOWHERE, "%s",
                     input_trouble(err->code));
    else
        return error_code(err);
    return 0;
}

int run_blame(const struct input *input, const struct error *err, struct problems *problems)
{
    return run_blame_at(input, NOWHERE, err, problems);
}
