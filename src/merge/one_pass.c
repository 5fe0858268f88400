#include "merge/one_pass.h"

#include "merge/merge_input.h"

#include <stdlib.h>

enum {
    BYTES_PER_THREAD = 2 << 20, /* of a round */
    MOST_ROUND = 8 << 20,
    LEAST_QUOTA = 8 << 10,
    LEAST_MEAN_INPUT = 32 << 10,
    SLICE_BYTES = 512 << 10,       /* so that its sort stays in the processor's cache */
    LEAST_RECORDS_PER_QUEUE = 128, /* in a slice, or finding its edges costs more than that gains */
    MOST_SLICES = 32
};

/* The part of a round that one thread merges. */
struct slice {
    int64_t most_key;
    size_t offset, size;
};

/* Merged bytes on their way to the sink: slices of one or more rounds, with gaps between them. */
struct output {
    struct buf memory;
    ARRAY(struct slice) slices;
};

struct one_pass {
    const struct one_pass_plan *plan;
    struct env *env;
    size_t round_size;
    struct merge_input *inputs;
    struct bundle_writer index;
    ARRAY(struct merge_input *) low;
    ARRAY(struct record_queue) ready; /* what this round merges */
    size_t first_slice;               /* this round's, in the output */
    enum merge_input_state state;     /* ended once all inputs are, and stuck once one is */

    struct output outputs[2];
    struct output *output; /* the one that is being made */

    /* One thread makes the outputs, and the caller's sends them. */
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t changed;
    size_t made, sent;
    bool finished, unwanted;
    int result;
    struct error error;
};

static size_t round_size(const struct options *options)
{
    if (options->block_size)
        return options->block_size;
    return MIN(MIN((size_t)options->threads * BYTES_PER_THREAD, MOST_ROUND), options->memory / 16);
}

bool one_pass_suits(const struct scope *scope)
{
    const struct options *options = scope->env->options;
    uint64_t bytes = 0, held = 0;
    for (size_t i = 0; i < scope->run->input_count; i++) {
        const uint64_t size = scope->run->inputs[i].file.size;
        bytes += size;
        held +=
            MIN(size, LEAST_QUOTA + 2 * span_wanted(options, size)) + sizeof(struct merge_input);
    }
    return !(scope->selection->given & ~(unsigned)SELECT_RANKS) && !scope->env->share.members &&
           held <= options->memory / 4 &&
           (options->block_size || bytes >= scope->run->input_count * (uint64_t)LEAST_MEAN_INPUT);
}

/* Inputs cover about the same time, so each gets a part of the round that goes by its size. */
static int open_inputs(struct one_pass *pass, struct error *err)
{
    const struct one_pass_plan *plan = pass->plan;
    pass->inputs = array_new(plan->source_count, sizeof *pass->inputs);
    if (!pass->inputs || !ARRAY_RESERVE(&pass->low, plan->source_count) ||
        !ARRAY_RESERVE(&pass->ready, plan->source_count))
        return FAIL_MEMORY(err);
    uint64_t total = 1;
    for (size_t i = 0; i < plan->source_count; i++)
        total += plan->sources[i].input->file.size;
    for (size_t i = 0; i < plan->source_count; i++) {
        const double part = (double)plan->sources[i].input->file.size / (double)total;
        const size_t quota =
            MAX((size_t)(part * (double)pass->round_size), MIN(LEAST_QUOTA, pass->round_size));
        if (merge_input_open(&pass->inputs[i], plan, i, quota, &pass->index, err) < 0)
            return error_code(err);
    }
    pass->env->work_planned += total - 1;
    return 0;
}

static int fill_one(void *arg, size_t i, struct error *err)
{
    return merge_input_fill(((struct one_pass *)arg)->low.items[i], err);
}

static int top_up(struct one_pass *pass, struct error *err)
{
    pass->low.count = 0;
    for (struct merge_input *input = pass->inputs; input != pass->inputs + pass->plan->source_count;
         input++) {
        if (merge_input_runs_low(input))
            pass->low.items[pass->low.count++] = input;
        else if (input->state == INPUT_ENDED && !record_queue_count(&input->queue))
            merge_input_drop_records(input);
    }
    return pool_for(env_readers(pass->env), pass->low.count, fill_one, pass, err);
}

/* The input whose unread records may come first; NULL if all have been read. */
static const struct merge_input *find_horizon(struct one_pass *pass)
{
    const struct merge_input *horizon = NULL;
    size_t cost = 0;
    for (const struct merge_input *input = pass->inputs;
         input != pass->inputs + pass->plan->source_count; input++) {
        if (input->state != INPUT_ENDED && (!horizon || input->last_key < horizon->last_key))
            horizon = input;
        cost += merge_input_cost(input);
    }
    pass->state = !horizon                                ? INPUT_ENDED
                  : cost > pass->env->options->memory / 2 ? INPUT_STUCK
                                                          : horizon->state;
    return horizon;
}

static void take_ready(struct one_pass *pass)
{
    const struct merge_input *horizon = find_horizon(pass);
    const int64_t key = horizon ? horizon->last_key : INT64_MAX;
    pass->ready.count = 0;
    for (struct merge_input *input = pass->inputs; input != pass->inputs + pass->plan->source_count;
         input++) {
        const bool loses_ties = horizon && input > horizon;
        if (!record_queue_count(&input->queue) || (loses_ties && key == INT64_MIN))
            continue;
        const struct record_queue front = record_queue_take(&input->queue, key - loses_ties);
        if (record_queue_count(&front))
            pass->ready.items[pass->ready.count++] = front;
    }
}

/* Divides the round at keys of its longest queue, and makes room for it. */
static int plan_slices(struct one_pass *pass, size_t *merged, struct error *err)
{
    const struct record_queue *longest = pass->ready.items;
    size_t records = 0;
    *merged = 0;
    for (size_t i = 0; i < pass->ready.count; i++) {
        const struct record_queue *queue = &pass->ready.items[i];
        *merged += record_queue_merged_size(queue);
        records += record_queue_count(queue);
        longest = record_queue_count(queue) > record_queue_count(longest) ? queue : longest;
    }
    const size_t by_bytes = *merged / MIN(SLICE_BYTES, pass->round_size / 4 + 1);
    const size_t by_records =
        pass->env->options->block_size ? records : records / LEAST_RECORDS_PER_QUEUE;
    const size_t count = MIN(MIN(by_bytes, by_records / pass->ready.count), MOST_SLICES - 1) + 1;
    *merged += count * MERGE_SLACK;
    struct output *output = pass->output;
    if (!ARRAY_RESERVE(&output->slices, count) || !buf_room(&output->memory, *merged))
        return FAIL_MEMORY(err);
    pass->first_slice = output->slices.count;
    for (size_t i = 1; i <= count; i++)
        output->slices.items[output->slices.count++] = (struct slice){
            i == count ? INT64_MAX : longest->next[record_queue_count(longest) * i / count].key};
    return 0;
}

static int merge_slice(void *arg, size_t index, struct error *err)
{
    const struct one_pass *pass = arg;
    struct slice *slice = &pass->output->slices.items[pass->first_slice + index];
    struct record_queue *queues = malloc(pass->ready.count * sizeof *queues);
    if (!queues)
        return FAIL_MEMORY(err);
    size_t count = 0, offset = pass->output->memory.size + index * MERGE_SLACK, size = 0;
    for (size_t i = 0; i < pass->ready.count; i++) {
        struct record_queue rest = pass->ready.items[i];
        if (index) {
            const struct record_queue before = record_queue_take(&rest, slice[-1].most_key);
            offset += record_queue_merged_size(&before);
        }
        queues[count] = record_queue_take(&rest, slice->most_key);
        size += record_queue_merged_size(&queues[count]);
        count += record_queue_count(&queues[count]) != 0;
    }
    slice->offset = offset;
    slice->size = size;
    const int result = radix_merge(queues, count, pass->plan->record_size,
                                   pass->output->memory.data + offset, err);
    free(queues);
    return result;
}

static int merge_round(struct one_pass *pass, struct error *err)
{
    if (top_up(pass, err) < 0)
        return error_code(err);
    take_ready(pass);
    if (pass->ready.count == 0)
        return 0;
    size_t size;
    if (plan_slices(pass, &size, err) < 0 ||
        pool_for(pass->env->cpus, pass->output->slices.count - pass->first_slice, merge_slice, pass,
                 err) < 0)
        return error_code(err);
    pass->output->memory.size += size;
    return 0;
}

static int make_output(struct one_pass *pass, struct output *output, struct error *err)
{
    pass->output = output;
    output->memory.size = output->slices.count = 0;
    while (pass->state == INPUT_OPEN && output->memory.size <= pass->round_size / 2)
        if (merge_round(pass, err) < 0)
            return error_code(err);
    return 0;
}

static void *make_outputs(void *arg)
{
    struct one_pass *pass = arg;
    pthread_mutex_lock(&pass->lock);
    while (!pass->finished && !pass->unwanted) {
        if (pass->made - pass->sent == COUNT_OF(pass->outputs)) {
            pthread_cond_wait(&pass->changed, &pass->lock);
            continue;
        }
        struct output *output = &pass->outputs[pass->made % COUNT_OF(pass->outputs)];
        pthread_mutex_unlock(&pass->lock);
        const int result = make_output(pass, output, &pass->error);
        pthread_mutex_lock(&pass->lock);
        pass->result = result;
        pass->made += result == 0;
        pass->finished = result < 0 || pass->state != INPUT_OPEN;
        pthread_cond_signal(&pass->changed);
    }
    pthread_mutex_unlock(&pass->lock);
    return NULL;
}

static int send_output(const struct output *output, struct sink *sink, struct error *err)
{
    for (size_t i = 0; i < output->slices.count && !sink->done; i++) {
        const struct slice *slice = &output->slices.items[i];
        if (sink_write(sink, (struct str){output->memory.data + slice->offset, slice->size}, err) <
            0)
            return error_code(err);
    }
    return 0;
}

/* Without a thread it sends nothing. */
static int send_all(struct one_pass *pass, struct sink *sink, struct error *err)
{
    pthread_t maker;
    if (!thread_start(&maker, make_outputs, pass))
        return 0;
    int result = 0;
    pthread_mutex_lock(&pass->lock);
    while (!pass->unwanted && (pass->sent < pass->made || !pass->finished)) {
        if (pass->sent == pass->made) {
            pthread_cond_wait(&pass->changed, &pass->lock);
            continue;
        }
        const struct output *output = &pass->outputs[pass->sent % COUNT_OF(pass->outputs)];
        pthread_mutex_unlock(&pass->lock);
        result = send_output(output, sink, err);
        pthread_mutex_lock(&pass->lock);
        pass->sent++;
        pass->unwanted = result < 0 || sink->done;
        pthread_cond_signal(&pass->changed);
    }
    pthread_mutex_unlock(&pass->lock);
    pthread_join(maker, NULL);
    if (pass->unwanted || pass->result == 0)
        return result;
    *err = pass->error;
    return pass->result;
}

/* The reader has its bytes, so a failure here only costs the next one a pass. */
static void store_index(struct one_pass *pass)
{
    struct error ignored;
    for (size_t i = 0; i < pass->plan->source_count; i++)
        if (index_writer_add(&pass->inputs[i].indexer, &ignored) < 0)
            return;
    bundle_store(&pass->index, &ignored);
}

int one_pass_send(const struct one_pass_plan *plan, struct sink *sink, struct error *err)
{
    if (index_is_cached(plan->scope, plan->scanner))
        return 0;
    struct one_pass pass = {plan, plan->scope->env, round_size(plan->scope->env->options)};
    pthread_mutex_init(&pass.lock, NULL);
    pthread_cond_init(&pass.changed, NULL);
    index_writer_init(&pass.index, plan->scope, plan->scanner);
    int result = open_inputs(&pass, err);
    const bool planned = result == 0;
    if (result == 0)
        result = send_all(&pass, sink, err);
    if (result == 0 && pass.result == 0 && pass.state == INPUT_ENDED) {
        sink->done = true;
        store_index(&pass);
    }
    for (size_t i = 0; pass.inputs && i < plan->source_count; i++) {
        if (planned)
            pass.env->work_done +=
                plan->sources[i].input->file.size - pass.inputs[i].indexer.window.offset;
        merge_input_release(&pass.inputs[i]);
    }
    for (size_t i = 0; i < COUNT_OF(pass.outputs); i++) {
        buf_release(&pass.outputs[i].memory);
        free(pass.outputs[i].slices.items);
    }
    pthread_cond_destroy(&pass.changed);
    pthread_mutex_destroy(&pass.lock);
    bundle_writer_release(&pass.index);
    free(pass.inputs);
    free(pass.low.items);
    free(pass.ready.items);
    return result;
}
