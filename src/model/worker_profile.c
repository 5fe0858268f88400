#include "model/worker_profile.h"

#include <math.h>
#include <stdlib.h>

/* Summing up a tree costs metrics times nodes, though the file holds only metrics plus nodes. */
enum {
    MOST_SUMMED_NODES = 1 << 30,
    MOST_CALLER_STATEMENTS = 1 << 20 /* beyond one for each charge */
};

/* What an id is after a failure. Nothing looks at it, since failure is sticky. */
static uint32_t fail(struct worker_profile *sheet)
{
    sheet->failed = true;
    return 0;
}

uint32_t sheet_metric(struct worker_profile *sheet, struct str name, const char *unit)
{
    const uint32_t id = sheet->failed ? STRTAB_NONE : strtab_add(&sheet->metrics, name);
    if (id == STRTAB_NONE)
        return fail(sheet);
    if (id < sheet->units.count)
        return id;
    const uint32_t text = strtab_add(&sheet->texts, str_of(unit));
    return text != STRTAB_NONE && ARRAY_PUSH(&sheet->units, text) ? id : fail(sheet);
}

uint32_t sheet_function(struct worker_profile *sheet, const struct function_spec *spec)
{
    const size_t known = sheet->functions.specs.count;
    const uint32_t id = sheet->failed ? STRTAB_NONE : function_table_add(&sheet->functions, spec);
    if (id == STRTAB_NONE)
        return fail(sheet);
    if (id == known)
        sheet->functions.specs.items[id].flags |= function_flags(spec->name);
    return id;
}

uint32_t sheet_node(struct worker_profile *sheet, uint32_t parent, uint32_t function)
{
    uint64_t *at =
        sheet->failed ? NULL : map_put(&sheet->children, (uint64_t)parent << 32 | function);
    if (!at)
        return fail(sheet);
    if (!*at) {
        if (!ARRAY_PUSH(&sheet->nodes, (struct call_node){parent, function}))
            return fail(sheet);
        *at = sheet->nodes.count;
    }
    return (uint32_t)*at - 1;
}

static void add_figure(struct worker_profile *sheet, bool stated, struct worker_figure more)
{
    const uint64_t key = (uint64_t)more.subject << 32 | more.metric << 1 | stated;
    uint64_t *at = sheet->failed ? NULL : map_put(&sheet->charged, key);
    if (!at) {
        fail(sheet);
    } else if (*at) {
        struct worker_figure *figure =
            &(stated ? sheet->statements.items : sheet->charges.items)[*at - 1];
        figure->calls += more.calls;
        figure->exclusive += more.exclusive;
        figure->inclusive += more.inclusive;
    } else {
        sheet->failed =
            !(stated ? ARRAY_PUSH(&sheet->statements, more) : ARRAY_PUSH(&sheet->charges, more));
        *at = stated ? sheet->statements.count : sheet->charges.count;
    }
}

void sheet_charge(struct worker_profile *sheet, uint32_t node, uint32_t metric, double value,
                  double calls)
{
    if (node != ROOT_NODE && (value != 0 || calls != 0))
        add_figure(sheet, false, (struct worker_figure){node, metric, calls, value, 0});
}

void sheet_state(struct worker_profile *sheet, uint32_t function, uint32_t metric, double calls,
                 double exclusive, double inclusive)
{
    add_figure(sheet, true, (struct worker_figure){function, metric, calls, exclusive, inclusive});
}

void sheet_charge_line(struct worker_profile *sheet, struct str file, uint32_t line,
                       uint32_t metric, double value)
{
    if (sheet->failed || value == 0)
        return;
    const uint32_t text = strtab_add(&sheet->texts, file);
    if (text == STRTAB_NONE ||
        !ARRAY_PUSH(&sheet->lines, (struct worker_line){text, line, metric, value}))
        fail(sheet);
}

void tally_join(struct tally *tally, struct tally more)
{
    if (more.count <= 0)
        return;
    if (tally->count <= 0) {
        *tally = more;
        return;
    }
    /* Chan's update: a sum of squares would lose a small spread around a large mean. */
    const double count = tally->count + more.count, step = more.mean - tally->mean;
    tally->squares += more.squares + step * step * tally->count * more.count / count;
    tally->mean += step * more.count / count;
    tally->min = fmin(tally->min, more.min);
    tally->max = fmax(tally->max, more.max);
    tally->count = count;
}

void sheet_count(struct worker_profile *sheet, struct str counter, struct tally tally)
{
    const uint32_t id = sheet->failed ? STRTAB_NONE : strtab_add(&sheet->counter_names, counter);
    if (id == STRTAB_NONE ||
        (id == sheet->counters.count && !ARRAY_PUSH(&sheet->counters, (struct tally){0})))
        fail(sheet);
    else
        tally_join(&sheet->counters.items[id], tally);
}

/* What summing needs to know of a node. Links are an index + 1, or 0. */
struct node_facts {
    uint32_t child, sibling;
    bool waits;     /* it or an ancestor is a wait */
    bool outermost; /* no ancestor is the same function */
    double inclusive;
};

/* `open` is zeroed, and has a place for each function. */
static void mark_outermost(const struct worker_profile *sheet, struct node_facts *facts,
                           uint32_t *open)
{
    const struct call_node *nodes = sheet->nodes.items;
    uint32_t first = 0;
    for (uint32_t i = 0; i < sheet->nodes.count; i++) {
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
static void state_charges_alone(struct worker_profile *sheet, const struct worker_figure *charges,
                                size_t count)
{
    for (size_t i = 0; i < count; i++)
        sheet_state(sheet, sheet->nodes.items[charges[i].subject].function, charges[i].metric,
                    charges[i].calls, charges[i].exclusive, charges[i].exclusive);
}

/* States the functions of one metric, whose charges these are. */
static void state_metric(struct worker_profile *sheet, struct node_facts *facts,
                         const struct worker_figure *charges, size_t count)
{
    const struct call_node *nodes = sheet->nodes.items;
    const uint32_t metric = charges->metric;
    for (size_t i = 0; i < count; i++) {
        facts[charges[i].subject].inclusive = charges[i].exclusive;
        sheet_state(sheet, nodes[charges[i].subject].function, metric, charges[i].calls,
                    charges[i].exclusive, 0);
    }
    for (size_t i = charges[count - 1].subject + 1; i-- > 0;) {
        if (facts[i].inclusive == 0)
            continue;
        if (facts[i].outermost)
            sheet_state(sheet, nodes[i].function, metric, 0, 0, facts[i].inclusive);
        if (nodes[i].parent != ROOT_NODE)
            facts[nodes[i].parent].inclusive += facts[i].inclusive;
        facts[i].inclusive = 0;
    }
}

static void state_from_tree(struct worker_profile *sheet, struct node_facts *facts)
{
    uint32_t *open = array_new(sheet->functions.specs.count, sizeof *open);
    if (!open) {
        fail(sheet);
        return;
    }
    mark_outermost(sheet, facts, open);
    free(open);
    struct worker_figure *charges = sheet->charges.items;
    array_sort(charges, sheet->charges.count, sizeof *charges, by_metric);
    size_t first = 0;
    for (size_t end = 0, summed = 0; first < sheet->charges.count && summed <= MOST_SUMMED_NODES &&
                                     sheet->statements.count <= first + MOST_CALLER_STATEMENTS;
         first = end) {
        while (end < sheet->charges.count && charges[end].metric == charges[first].metric)
            end++;
        state_metric(sheet, facts, &charges[first], end - first);
        summed += charges[end - 1].subject + 1;
    }
    if (first == sheet->charges.count)
        return;
    state_charges_alone(sheet, &charges[first], sheet->charges.count - first);
    problems_add(&sheet->problems, SEVERITY_ERROR, sheet->file ? sheet->file : "", NOWHERE,
                 "is past the limit of 2^30 for metrics times nodes, or of 2^20 for metrics times "
                 "callers; from the metric '%s' on, inclusive values leave out callees",
                 strtab_get(&sheet->metrics, charges[first].metric).data);
}

static void sum_costs(struct worker_profile *sheet, struct node_facts *facts)
{
    const struct function_spec *functions = sheet->functions.specs.items;
    for (size_t i = 0; i < sheet->nodes.count; i++) {
        const struct call_node node = sheet->nodes.items[i];
        facts[i].waits = (functions[node.function].flags & FUNCTION_WAITS) ||
                         (node.parent != ROOT_NODE && facts[node.parent].waits);
    }
    for (size_t i = 0; i < sheet->charges.count; i++) {
        const struct worker_figure *charge = &sheet->charges.items[i];
        if (facts[charge->subject].waits)
            sheet->costs[charge->metric].waiting += charge->exclusive;
    }
    for (size_t i = 0; i < sheet->statements.count; i++) {
        const struct worker_figure *statement = &sheet->statements.items[i];
        if (!(functions[statement->subject].flags & FUNCTION_OVERLAPS))
            sheet->costs[statement->metric].total += statement->exclusive;
    }
}

int sheet_finish(struct worker_profile *sheet, struct error *err)
{
    if (!sheet->costs && !sheet->failed) {
        sheet->costs = array_new(sheet->units.count, sizeof *sheet->costs);
        struct node_facts *facts = array_new(sheet->nodes.count, sizeof *facts);
        sheet->failed = !sheet->costs || !facts;
        if (!sheet->failed && !sheet->statements.count)
            state_from_tree(sheet, facts);
        if (!sheet->failed)
            sum_costs(sheet, facts);
        free(facts);
    }
    return sheet->failed ? FAIL_MEMORY(err) : problems_check(&sheet->problems, err);
}

size_t sheet_cost(const struct worker_profile *sheet)
{
    return sizeof *sheet + function_table_cost(&sheet->functions) + strtab_cost(&sheet->texts) +
           strtab_cost(&sheet->counter_names) + sheet->nodes.capacity * sizeof(struct call_node) +
           (sheet->charges.capacity + sheet->statements.capacity) * sizeof(struct worker_figure) +
           sheet->lines.capacity * sizeof(struct worker_line) +
           (sheet->children.capacity + sheet->charged.capacity) * sizeof(struct map_slot);
}

void sheet_clear(struct worker_profile *sheet)
{
    problems_release(&sheet->problems);
    strtab_clear(&sheet->functions.keys);
    strtab_clear(&sheet->metrics);
    strtab_clear(&sheet->texts);
    strtab_clear(&sheet->counter_names);
    map_clear(&sheet->children);
    map_clear(&sheet->charged);
    sheet->functions.specs.count = sheet->units.count = sheet->nodes.count = 0;
    sheet->charges.count = sheet->statements.count = sheet->lines.count = sheet->counters.count = 0;
    free(sheet->costs);
    sheet->costs = NULL;
    sheet->id = (struct worker){0};
    sheet->file = NULL;
    sheet->absent = false;
}

void sheet_release(struct worker_profile *sheet)
{
    problems_release(&sheet->problems);
    function_table_release(&sheet->functions);
    strtab_release(&sheet->metrics);
    strtab_release(&sheet->texts);
    strtab_release(&sheet->counter_names);
    map_release(&sheet->children);
    map_release(&sheet->charged);
    free(sheet->units.items);
    free(sheet->nodes.items);
    free(sheet->charges.items);
    free(sheet->statements.items);
    free(sheet->lines.items);
    free(sheet->counters.items);
    free(sheet->costs);
    *sheet = (struct worker_profile){0};
}
