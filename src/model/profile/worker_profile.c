#include "model/profile/worker_profile.h"

#include "model/profile/entry_index.h"

#include <assert.h>
#include <stdlib.h>

/* Summing up a tree costs metrics times nodes, though the file holds only metrics plus nodes. */
enum {
    MOST_SUMMED_NODES = 1 << 30,
    MOST_CALLER_STATEMENTS = 1 << 20 /* beyond one for each charge */
};

enum {
    LARGEST_KEPT_INDEX = 128 << 10 /* bytes; a smaller one serves the next worker */
};

/* What an id is after a failure. Nothing looks at it, since failure is sticky. */
static uint32_t fail(struct worker_profile *profile)
{
    profile->failed = true;
    return 0;
}

/* The profile is not finished, and has given out this id among `count`. */
#define ASSERT_ID(profile, id, count)                                                              \
    assert((profile)->failed || (!(profile)->costs && (id) < (count)))

uint32_t worker_profile_metric(struct worker_profile *profile, struct str name, const char *unit)
{
    assert(!profile->costs);
    const uint32_t id = profile->failed ? STRTAB_NONE : strtab_add(&profile->metrics, name);
    if (id == STRTAB_NONE)
        return fail(profile);
    if (id < profile->units.count)
        return id;
    const uint32_t text = strtab_add(&profile->texts, str_of(unit));
    return text != STRTAB_NONE && ARRAY_PUSH(&profile->units, text) ? id : fail(profile);
}

uint32_t worker_profile_function(struct worker_profile *profile, const struct function_spec *spec)
{
    assert(!profile->costs);
    const size_t known = profile->functions.specs.count;
    const uint32_t id =
        profile->failed ? STRTAB_NONE : function_table_add(&profile->functions, spec);
    if (id == STRTAB_NONE)
        return fail(profile);
    if (id == known && spec->call.paradigm == PARADIGM_NONE && spec->call.kind == CALL_WORK)
        profile->functions.specs.items[id].call = call_type_of(spec->name);
    return id;
}

uint32_t worker_profile_node(struct worker_profile *profile, uint32_t parent, uint32_t function)
{
    ASSERT_ID(profile, function, profile->functions.specs.count);
    if (parent != ROOT_NODE)
        ASSERT_ID(profile, parent, profile->nodes.count);
    const struct call_node node = {parent, function};
    const size_t count = profile->nodes.count;
    const size_t at = profile->failed
                          ? SIZE_MAX
                          : node_index_find(&profile->children, profile->nodes.items, count, node);
    if (at == SIZE_MAX || (at == count && !ARRAY_PUSH(&profile->nodes, node)))
        return fail(profile);
    return (uint32_t)at;
}

void worker_profile_reserve(struct worker_profile *profile, size_t functions, size_t nodes)
{
    if (!ARRAY_RESERVE(&profile->functions.specs, functions) ||
        !ARRAY_RESERVE(&profile->functions.keys.strings, functions) ||
        !ARRAY_RESERVE(&profile->statements, functions) || !ARRAY_RESERVE(&profile->nodes, nodes) ||
        !ARRAY_RESERVE(&profile->charges, nodes))
        fail(profile);
}

static void add_figure(struct worker_profile *profile, bool stated, struct worker_figure more)
{
    const uint64_t key = (uint64_t)more.subject << 32 | more.metric << 1 | stated;
    struct worker_figure *figures = stated ? profile->statements.items : profile->charges.items;
    const size_t count = stated ? profile->statements.count : profile->charges.count;
    size_t at = more.subject;
    if (profile->failed)
        return;
    if (at >= count || figures[at].subject != at || figures[at].metric != more.metric)
        at = entry_index(&profile->charged, key, at, count);
    if (at < count) {
        figures[at].calls += more.calls;
        figures[at].exclusive += more.exclusive;
        figures[at].inclusive += more.inclusive;
    } else if (at == SIZE_MAX || !(stated ? ARRAY_PUSH(&profile->statements, more)
                                          : ARRAY_PUSH(&profile->charges, more))) {
        fail(profile);
    }
}

void worker_profile_charge(struct worker_profile *profile, uint32_t node, uint32_t metric,
                           double value, double calls)
{
    ASSERT_ID(profile, metric, profile->units.count);
    if (node != ROOT_NODE)
        ASSERT_ID(profile, node, profile->nodes.count);
    if (node != ROOT_NODE && (value != 0 || calls != 0))
        add_figure(profile, false, (struct worker_figure){node, metric, calls, value, 0});
}

void worker_profile_state(struct worker_profile *profile, uint32_t function, uint32_t metric,
                          double calls, double exclusive, double inclusive)
{
    ASSERT_ID(profile, metric, profile->units.count);
    ASSERT_ID(profile, function, profile->functions.specs.count);
    add_figure(profile, true,
               (struct worker_figure){function, metric, calls, exclusive, inclusive});
}

void worker_profile_charge_line(struct worker_profile *profile, struct str file, uint32_t line,
                                uint32_t metric, double value)
{
    ASSERT_ID(profile, metric, profile->units.count);
    if (profile->failed || value == 0)
        return;
    const uint32_t text = strtab_add(&profile->texts, file);
    if (text == STRTAB_NONE ||
        !ARRAY_PUSH(&profile->lines, (struct worker_line){text, line, metric, value}))
        fail(profile);
}

void worker_profile_count(struct worker_profile *profile, struct str counter, struct tally tally)
{
    assert(!profile->costs);
    const uint32_t id =
        profile->failed ? STRTAB_NONE : strtab_add(&profile->counter_names, counter);
    if (id == STRTAB_NONE ||
        (id == profile->counters.count && !ARRAY_PUSH(&profile->counters, (struct tally){0})))
        fail(profile);
    else
        tally_join(&profile->counters.items[id], tally);
}

/* What summing needs to know of a node. Links are an index + 1, or 0. */
struct node_facts {
    uint32_t child, sibling;
    bool waits;     /* it or an ancestor is a wait */
    bool outermost; /* no ancestor is the same function */
    double inclusive;
};

/* `open` is zeroed, and has a place for each function. */
static void mark_outermost(const struct worker_profile *profile, struct node_facts *facts,
                           uint32_t *open)
{
    const struct call_node *nodes = profile->nodes.items;
    uint32_t first = 0;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        uint32_t *head = nodes[i].parent == ROOT_NODE ? &first : &facts[nodes[i].parent].child;
        facts[i].sibling = *head;
        *head = i + 1;
    }
    for (uint32_t next = first; next;) {
        uint32_t at = next - 1;
        facts[at].outermost = open[nodes[at].function]++ == 0;
        next = facts[at].child;
        for (; !next && at != ROOT_NODE; at = nodes[at].parent) {
            open[nodes[at].function]--;
            next = facts[at].sibling;
        }
    }
}

static int by_metric(const void *left, const void *right)
{
    const struct worker_figure *a = left, *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->subject, b->subject);
}

/* For a metric that is not summed: a function's own value is the least that it can include. */
static void state_charges_alone(struct worker_profile *profile, const struct worker_figure *charges,
                                size_t count)
{
    for (size_t i = 0; i < count; i++)
        worker_profile_state(profile, profile->nodes.items[charges[i].subject].function,
                             charges[i].metric, charges[i].calls, charges[i].exclusive,
                             charges[i].exclusive);
}

/* States the functions of one metric, whose charges these are. */
static void state_metric(struct worker_profile *profile, struct node_facts *facts,
                         const struct worker_figure *charges, size_t count)
{
    const struct call_node *nodes = profile->nodes.items;
    const uint32_t metric = charges->metric;
    for (size_t i = 0; i < count; i++) {
        facts[charges[i].subject].inclusive = charges[i].exclusive;
        worker_profile_state(profile, nodes[charges[i].subject].function, metric, charges[i].calls,
                             charges[i].exclusive, 0);
    }
    for (size_t i = charges[count - 1].subject + 1; i-- > 0;) {
        if (facts[i].inclusive == 0)
            continue;
        if (facts[i].outermost)
            worker_profile_state(profile, nodes[i].function, metric, 0, 0, facts[i].inclusive);
        if (nodes[i].parent != ROOT_NODE)
            facts[nodes[i].parent].inclusive += facts[i].inclusive;
        facts[i].inclusive = 0;
    }
}

static void state_from_tree(struct worker_profile *profile, struct node_facts *facts)
{
    uint32_t *open = array_new(profile->functions.specs.count, sizeof *open);
    if (!open) {
        fail(profile);
        return;
    }
    mark_outermost(profile, facts, open);
    free(open);
    struct worker_figure *charges = profile->charges.items;
    size_t sorted = 1;
    while (sorted < profile->charges.count && by_metric(&charges[sorted - 1], &charges[sorted]) < 0)
        sorted++;
    if (sorted < profile->charges.count)
        array_sort(charges, profile->charges.count, sizeof *charges, by_metric);
    size_t first = 0;
    for (size_t end = 0, summed = 0;
         first < profile->charges.count && summed <= MOST_SUMMED_NODES &&
         profile->statements.count <= first + MOST_CALLER_STATEMENTS;
         first = end) {
        while (end < profile->charges.count && charges[end].metric == charges[first].metric)
            end++;
        state_metric(profile, facts, &charges[first], end - first);
        summed += charges[end - 1].subject + 1;
    }
    if (first == profile->charges.count)
        return;
    state_charges_alone(profile, &charges[first], profile->charges.count - first);
    problems_add(&profile->problems, SEVERITY_ERROR, profile->file ? profile->file : "", NOWHERE,
                 "is past the limit of 2^30 for metrics times nodes, or of 2^20 for metrics times "
                 "callers; from the metric '%s' on, inclusive values leave out callees",
                 strtab_get(&profile->metrics, charges[first].metric).data);
}

static void sum_costs(struct worker_profile *profile, struct node_facts *facts)
{
    const struct function_spec *functions = profile->functions.specs.items;
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct call_node node = profile->nodes.items[i];
        const struct call_type call = functions[node.function].call;
        const bool caller_waits = node.parent != ROOT_NODE && facts[node.parent].waits;
        facts[i].waits = call_waits(call) || (caller_waits && !call_resumes_work(call.kind));
    }
    for (size_t i = 0; i < profile->charges.count; i++) {
        const struct worker_figure *charge = &profile->charges.items[i];
        if (facts[charge->subject].waits)
            profile->costs[charge->metric].waiting += charge->exclusive;
    }
    for (size_t i = 0; i < profile->statements.count; i++) {
        const struct worker_figure *statement = &profile->statements.items[i];
        if (!functions[statement->subject].overlaps)
            profile->costs[statement->metric].total += statement->exclusive;
    }
}

int worker_profile_finish(struct worker_profile *profile, struct error *err)
{
    if (!profile->costs && !profile->failed) {
        if (node_index_cost(&profile->children) > LARGEST_KEPT_INDEX)
            node_index_release(&profile->children);
        struct node_facts *facts = array_new(profile->nodes.count, sizeof *facts);
        if (facts && !profile->statements.count)
            state_from_tree(profile, facts);
        profile->costs = array_new(profile->units.count, sizeof *profile->costs);
        profile->failed |= !profile->costs || !facts;
        if (!profile->failed)
            sum_costs(profile, facts);
        free(facts);
    }
    return profile->failed ? FAIL_MEMORY(err) : problems_check(&profile->problems, err);
}

size_t worker_profile_cost(const struct worker_profile *profile)
{
    return sizeof *profile + function_table_cost(&profile->functions) +
           strtab_cost(&profile->texts) + strtab_cost(&profile->counter_names) +
           profile->nodes.count * sizeof(struct call_node) +
           (profile->charges.count + profile->statements.count) * sizeof(struct worker_figure) +
           profile->lines.count * sizeof(struct worker_line) + node_index_cost(&profile->children) +
           profile->charged.capacity * sizeof(struct map_slot);
}

void worker_profile_clear(struct worker_profile *profile)
{
    problems_release(&profile->problems);
    strtab_clear(&profile->functions.keys);
    strtab_clear(&profile->metrics);
    strtab_clear(&profile->texts);
    strtab_clear(&profile->counter_names);
    node_index_clear(&profile->children);
    map_clear(&profile->charged);
    profile->functions.specs.count = profile->units.count = profile->nodes.count = 0;
    profile->charges.count = profile->statements.count = profile->lines.count =
        profile->counters.count = 0;
    free(profile->costs);
    profile->costs = NULL;
    profile->id = (struct worker){0};
    profile->file = NULL;
    profile->absent = false;
}

void worker_profile_release(struct worker_profile *profile)
{
    problems_release(&profile->problems);
    function_table_release(&profile->functions);
    strtab_release(&profile->metrics);
    strtab_release(&profile->texts);
    strtab_release(&profile->counter_names);
    node_index_release(&profile->children);
    map_release(&profile->charged);
    free(profile->units.items);
    free(profile->nodes.items);
    free(profile->charges.items);
    free(profile->statements.items);
    free(profile->lines.items);
    free(profile->counters.items);
    free(profile->costs);
    *profile = (struct worker_profile){0};
}
