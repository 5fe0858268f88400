#include "model/profile/memo.h"

struct request {
    const struct scope *scope;
    profile_filler *fill;
};

static int build(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct profile *profile = value;
    const struct request *request = arg;
    if (request->fill(profile, request->scope, err) < 0 || profile_seal(profile, cost, err) < 0)
        return error_code(err);
    env_report(request->scope->env, &profile->problems);
    return 0;
}

static void release(void *value)
{
    profile_release(value);
}

const struct profile *profile_memo(const struct scope *scope, profile_filler *fill,
                                   struct error *err)
{
    static const struct memo_type type = {sizeof(struct profile), build, release};
    const struct request request = {scope, fill};
    return memo_get(scope->env->models, &type, scope_key(scope), &request, scope->run, err);
}
