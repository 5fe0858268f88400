/* For a run that gathers others, such as compare/: those of its parts that it has a use for. */
#ifndef RANKFS_LAYOUT_MEMBERS_H
#define RANKFS_LAYOUT_MEMBERS_H

#include "layout/entry.h"

struct member {
    struct scope scope;
    const char *name; /* its directory, and its folder if that directory has several members */
    bool repeats;     /* it has TRAIT_SECONDARY, and lies beside a member without that */
};

typedef bool member_test(const struct run *part);
typedef int member_visitor(const struct member *member, void *arg, struct error *err);

/* In natural order, so that np2 comes before np16; but those with TRAIT_SECONDARY last. */
int members_each(const struct scope *scope, member_test *wanted, member_visitor *visit, void *arg,
                 struct error *err);

/* What the gathering run's format and layout are asked for, from all members together. */
int members_depends(const struct scope *scope, member_test *wanted, struct dependencies *out,
                    struct error *err);
int members_workers(const struct scope *scope, member_test *wanted, struct table *out,
                    struct error *err);
int members_problems(const struct scope *scope, member_test *wanted, struct problems *out,
                     struct error *err);

/* As scope_memo, but the value is also built anew when what the members depend on changes. */
const void *members_memo(const struct scope *scope, const struct memo_type *type,
                         struct error *err);

#endif
