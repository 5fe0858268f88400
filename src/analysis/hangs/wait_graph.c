/*
 * To find cycles: from each waiting rank that has no colour yet, its own colour spreads to all who
 * wait for it, directly or not. So all of one colour reach its root. If all that the root waits for
 * has that colour too, then those nodes reach each other and nothing else.
 */
#include "analysis/hangs/wait_graph.h"

#include <stdlib.h>

/* The neighbours of node n are targets[starts[n]] up to targets[starts[n + 1]]. */
struct adjacency {
    uint32_t *starts, *targets;
};

struct search {
    struct adjacency forward, backward;
    uint32_t *colours; /* the root's index + 1; or 0 */
    uint32_t *queue;
    bool *reached;
};

void wait_graph_add(struct wait_graph *graph, uint32_t from, uint32_t to)
{
    graph->failed |= !ARRAY_PUSH(&graph->waits, (struct wait){from, to});
}

void wait_graph_release(struct wait_graph *graph)
{
    free(graph->waits.items);
    free(graph->in_cycle);
}

static bool index_waits(struct adjacency *out, const struct wait_graph *graph, size_t nodes,
                        bool backward)
{
    out->starts = array_new(nodes + 2, sizeof *out->starts);
    out->targets = array_new(graph->waits.count, sizeof *out->targets);
    if (!out->starts || !out->targets)
        return false;
    const struct wait *waits = graph->waits.items;
    for (size_t i = 0; i < graph->waits.count; i++)
        out->starts[(backward ? waits[i].to : waits[i].from) + 2]++;
    for (size_t node = 0; node < nodes; node++)
        out->starts[node + 2] += out->starts[node + 1];
    for (size_t i = 0; i < graph->waits.count; i++) {
        const uint32_t from = backward ? waits[i].to : waits[i].from;
        out->targets[out->starts[from + 1]++] = backward ? waits[i].from : waits[i].to;
    }
    return true;
}

static void spread_colour(struct search *search, uint32_t root)
{
    const struct adjacency *edges = &search->backward;
    size_t count = 1;
    search->queue[0] = root;
    search->colours[root] = root + 1;
    for (size_t i = 0; i < count; i++) {
        const uint32_t node = search->queue[i];
        for (uint32_t edge = edges->starts[node]; edge < edges->starts[node + 1]; edge++) {
            const uint32_t next = edges->targets[edge];
            if (!search->colours[next]) {
                search->colours[next] = root + 1;
                search->queue[count++] = next;
            }
        }
    }
}

/* Leaves in the queue what the root waits for, and returns how many; 0 if any has another colour.
 */
static size_t gather_closed(struct search *search, uint32_t root)
{
    const struct adjacency *edges = &search->forward;
    size_t count = 1;
    search->queue[0] = root;
    search->reached[root] = true;
    for (size_t i = 0; i < count; i++) {
        const uint32_t node = search->queue[i];
        for (uint32_t edge = edges->starts[node]; edge < edges->starts[node + 1]; edge++) {
            const uint32_t next = edges->targets[edge];
            if (search->colours[next] != root + 1)
                return 0;
            if (!search->reached[next]) {
                search->reached[next] = true;
                search->queue[count++] = next;
            }
        }
    }
    return count;
}

static void mark_cycle(struct wait_graph *graph, const uint32_t *nodes, size_t count)
{
    size_t ranks = 0;
    for (size_t i = 0; i < count; i++)
        ranks += nodes[i] < graph->rank_count;
    for (size_t i = 0; ranks > 1 && i < count; i++)
        if (nodes[i] < graph->rank_count)
            graph->in_cycle[nodes[i]] = true;
}

int wait_graph_find_cycles(struct wait_graph *graph, struct error *err)
{
    const size_t ranks = graph->rank_count, nodes = graph->node_count;
    struct search search = {.colours = array_new(nodes, sizeof *search.colours),
                            .queue = array_new(nodes, sizeof *search.queue),
                            .reached = array_new(nodes, sizeof *search.reached)};
    graph->in_cycle = array_new(ranks, sizeof *graph->in_cycle);
    const bool fits = !graph->failed && graph->in_cycle && search.colours && search.queue &&
                      search.reached && index_waits(&search.forward, graph, nodes, false) &&
                      index_waits(&search.backward, graph, nodes, true);
    for (uint32_t rank = 0; fits && rank < ranks; rank++) {
        if (search.colours[rank] || search.forward.starts[rank] == search.forward.starts[rank + 1])
            continue;
        spread_colour(&search, rank);
        mark_cycle(graph, search.queue, gather_closed(&search, rank));
    }
    free(search.forward.starts);
    free(search.forward.targets);
    free(search.backward.starts);
    free(search.backward.targets);
    free(search.colours);
    free(search.queue);
    free(search.reached);
    return fits ? 0 : FAIL_MEMORY(err);
}
