#include "formats/logs/torchrun/ranks.h"

#include "base/lines.h"
#include "formats/logs/find/find.h"
#include "formats/logs/lines/prefix.h"
#include "formats/logs/streams/spans.h"

enum {
    SIBLING_PEEK = 32 * 1024
};

static uint32_t local_rank(const struct log_worker *worker)
{
    return role_number(worker->input->role);
}

/* The attempt's folder: the path without LOCAL_RANK/FILE. */
static struct str node_of(const struct log_worker *worker)
{
    struct str path = str_of(worker->input->name);
    for (int slashes = 0; path.size && slashes < 2;)
        slashes += path.data[--path.size] == '/';
    return path;
}

static size_t node_end(const struct log *log, size_t first)
{
    size_t end = first + 1;
    while (end < log->workers.count &&
           str_equal(node_of(&log->workers.items[end]), node_of(&log->workers.items[first])))
        end++;
    return end;
}

/* PyTorch names the rank in its logger's lines, which come early, and in a traceback at the end. */
static int rank_in_sibling(struct files *files, const struct input *input, uint32_t *rank,
                           struct error *err)
{
    struct buf text = {0};
    int result = text_head(files, input, SIBLING_PEEK, &text, err);
    *rank = prefix_first_rank(buf_str(&text));
    if (result == 0 && *rank == NO_RANK && text.size >= SIBLING_PEEK &&
        input->size > SIBLING_PEEK) {
        result = input_read(files, input, text.data, SIBLING_PEEK, input->size - SIBLING_PEEK, err);
        *rank = prefix_first_rank((struct str){text.data, SIBLING_PEEK});
    }
    buf_release(&text);
    return result;
}

/* The rank's other log, which follows its own among the run's inputs; or NULL. */
static const struct input *sibling_of(const struct run *run, const struct log_worker *worker)
{
    const struct run_input *next = worker->input + 1;
    const bool there = next < run->inputs + run->input_count;
    return there && role_kind(next->role) == ROLE_SIBLING ? &next->file : NULL;
}

/* The global rank of the node's local rank 0, or NO_RANK. */
static int find_base(const struct scope *scope, const struct log_worker *node, size_t count,
                     uint32_t *base, struct error *err)
{
    *base = NO_RANK;
    for (size_t i = 0; i < 2 * count && *base == NO_RANK; i++) {
        const struct log_worker *worker = &node[i % count];
        const struct input *sibling = sibling_of(scope->run, worker);
        uint32_t rank = NO_RANK;
        if (i < count)
            rank = (uint32_t)(worker->stream->scan.own[SUMMARY_RANK] - 1);
        else if (sibling && rank_in_sibling(&scope->env->files, sibling, &rank, err) < 0)
            return error_code(err);
        if (rank <= HIGHEST_RANK && rank >= local_rank(worker))
            *base = rank - local_rank(worker);
    }
    return 0;
}

static int number_known_node(const struct scope *scope, struct log_worker *node, size_t count,
                             struct ranges *taken, struct error *err)
{
    uint32_t base;
    if (find_base(scope, node, count, &base, err) < 0)
        return error_code(err);
    for (struct log_worker *worker = node; worker < node + count; worker++) {
        const uint64_t named = worker->stream->scan.own[SUMMARY_RANK] - 1;
        worker->basis = base == NO_RANK         ? RANK_ASSIGNED
                        : named <= HIGHEST_RANK ? RANK_FROM_LINES
                                                : RANK_FROM_NODE;
        if (worker->basis == RANK_ASSIGNED)
            continue;
        worker->id.rank =
            worker->basis == RANK_FROM_LINES ? (uint32_t)named : base + local_rank(worker);
        if (!ranges_add(taken, worker->id.rank, worker->id.rank))
            return FAIL_MEMORY(err);
    }
    return 0;
}

/* Each node that names no rank gets the lowest block of ranks that is free. */
static void assign_other_nodes(struct log *log, const struct ranges *taken, uint32_t per_node)
{
    uint32_t base = 0;
    size_t next = 0;
    for (size_t first = 0, end; first < log->workers.count; first = end) {
        end = node_end(log, first);
        if (log->workers.items[first].basis != RANK_ASSIGNED)
            continue;
        for (; next < taken->count && taken->items[next].first < base + per_node; next++)
            base = MAX(base, (taken->items[next].last / per_node + 1) * per_node);
        for (size_t i = first; i < end; i++)
            log->workers.items[i].id.rank = base + local_rank(&log->workers.items[i]);
        base += per_node;
    }
}

int torchrun_ranks(struct log *log, const struct scope *scope, uint32_t *per_node,
                   struct error *err)
{
    *per_node = 1;
    for (size_t i = 0; i < log->workers.count; i++)
        *per_node = MAX(*per_node, local_rank(&log->workers.items[i]) + 1);
    struct ranges taken = {0};
    int result = 0;
    for (size_t first = 0, end; first < log->workers.count && result == 0; first = end) {
        end = node_end(log, first);
        result = number_known_node(scope, &log->workers.items[first], end - first, &taken, err);
    }
    assign_other_nodes(log, &taken, *per_node);
    ranges_release(&taken);
    return result;
}
