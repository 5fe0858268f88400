#include "formats/logs/torchrun.h"

#include "base/json.h"
#include "formats/logs/find.h"
#include "formats/logs/source.h"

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

static uint32_t rank_in(struct str text)
{
    struct log_line line = {.rank = NO_RANK};
    while (text.size && line.rank == NO_RANK)
        line_parse(take_line(&text), 0, &line);
    return line.rank;
}

/* PyTorch names the rank in its logger's lines, which come early, and in a traceback at the end. */
static int rank_in_sibling(struct files *files, const struct input *input, uint32_t *rank,
                           struct error *err)
{
    struct buf text = {0};
    int result = source_head(files, input, SIBLING_PEEK, &text, err);
    *rank = rank_in(buf_str(&text));
    if (result == 0 && *rank == NO_RANK && text.size >= SIBLING_PEEK &&
        input->size > SIBLING_PEEK) {
        result = input_read(files, input, text.data, SIBLING_PEEK, input->size - SIBLING_PEEK, err);
        *rank = rank_in((struct str){text.data, SIBLING_PEEK});
    }
    buf_release(&text);
    return result;
}

/* The global rank of the node's local rank 0, or NO_RANK. */
static int find_base(struct files *files, const struct log_worker *node, size_t count,
                     uint32_t *base, struct error *err)
{
    *base = NO_RANK;
    for (size_t i = 0; i < 2 * count && *base == NO_RANK; i++) {
        const struct log_worker *worker = &node[i % count];
        uint32_t rank = NO_RANK;
        if (i < count)
            rank = (uint32_t)(worker->stream->scan.own[FACT_RANK] - 1);
        else if (worker->sibling && rank_in_sibling(files, &worker->sibling->file, &rank, err) < 0)
            return error_code(err);
        if (rank <= HIGHEST_RANK && rank >= local_rank(worker))
            *base = rank - local_rank(worker);
    }
    return 0;
}

static int number_known_node(struct files *files, struct log_worker *node, size_t count,
                             struct ranges *taken, struct error *err)
{
    uint32_t base;
    if (find_base(files, node, count, &base, err) < 0)
        return error_code(err);
    for (struct log_worker *worker = node; worker < node + count; worker++) {
        const uint64_t named = worker->stream->scan.own[FACT_RANK] - 1;
        worker->basis = base == NO_RANK         ? RANK_ASSIGNED
                        : named <= HIGHEST_RANK ? RANK_FROM_LINES
                                                : RANK_FROM_NODE;
        if (worker->basis == RANK_ASSIGNED)
            continue;
        worker->worker.rank =
            worker->basis == RANK_FROM_LINES ? (uint32_t)named : base + local_rank(worker);
        if (!ranges_add(taken, worker->worker.rank, worker->worker.rank))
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
            log->workers.items[i].worker.rank = base + local_rank(&log->workers.items[i]);
        base += per_node;
    }
}

int torchrun_number(struct log *log, struct env *env, uint32_t *per_node, struct error *err)
{
    *per_node = 1;
    for (size_t i = 0; i < log->workers.count; i++)
        *per_node = MAX(*per_node, local_rank(&log->workers.items[i]) + 1);
    struct ranges taken = {0};
    int result = 0;
    for (size_t first = 0, end; first < log->workers.count && result == 0; first = end) {
        end = node_end(log, first);
        result =
            number_known_node(&env->files, &log->workers.items[first], end - first, &taken, err);
    }
    assign_other_nodes(log, &taken, *per_node);
    ranges_release(&taken);
    return result;
}

/* {"message": {"message": TEXT, "extraInfo": {"py_callstack": TEXT, "timestamp": "SECONDS"}}} */
static bool parse_failure(struct failure *failure, struct str text)
{
    struct json json = json_of(text);
    struct json_value whole;
    if (!json_scan(&json, &whole))
        return false;
    const struct json_value outer = json_find(&whole, "message");
    const struct json_value message =
        outer.type == JSON_OBJECT ? json_find(&outer, "message") : outer;
    if (message.type != JSON_STRING)
        return false;
    const struct json_value extra = json_find(&outer, "extraInfo");
    const struct json_value stack = json_find(&extra, "py_callstack");
    const struct json_value stamp = json_find(&extra, "timestamp");
    if (!json_to_fixed(&stamp, 9, &failure->time) || failure->time <= 0)
        failure->time = NO_TIME;
    buf_text(&failure->text, "error.json: ");
    json_decode(&message, &failure->text);
    if (stack.type == JSON_STRING) {
        buf_char(&failure->text, '\n');
        json_decode(&stack, &failure->text);
    }
    return true;
}

int failure_read(struct failure *failure, struct files *files, const struct input *input,
                 struct problems *problems, struct error *err)
{
    failure->time = NO_TIME;
    struct buf text = {0};
    int result = 0;
    if (input->size > LONGEST_FAILURE) {
        problems_add(problems, SEVERITY_ERROR, input->path, NOWHERE,
                     "is longer than the limit of %zu MiB", LONGEST_FAILURE >> 20);
    } else if (input_load(files, input, LONGEST_FAILURE, &text, err) < 0) {
        result = run_blame(input, err, problems);
    } else if (text.size && !parse_failure(failure, buf_str(&text))) {
        problems_add(problems, SEVERITY_ERROR, input->path, NOWHERE,
                     "is not JSON with a \"message\"; errors.log shows it as it is");
        buf_text(&failure->text, "error.json: ");
        buf_str_add(&failure->text, buf_str(&text));
    }
    buf_release(&text);
    return result < 0 ? result : buf_check(&failure->text, err);
}
