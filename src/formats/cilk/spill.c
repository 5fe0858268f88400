#include "formats/cilk/spill.h"

#include <stdlib.h>

enum {
    LEAST_FAN_IN = 4
};

void cilk_batch_release(struct cilk_batch *batch)
{
    free(batch->records.items);
    arena_release(&batch->keys);
    *batch = (struct cilk_batch){0};
}

static int add_run(struct cilk_spill *spill, struct cilk_record *const *records, size_t count,
                   struct error *err)
{
    pthread_mutex_lock(&spill->lock);
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = cilk_store_add(&spill->runs, records[i], err);
    if (result == 0 && !ARRAY_PUSH(&spill->run_ends, spill->runs.count))
        result = FAIL_MEMORY(err);
    pthread_mutex_unlock(&spill->lock);
    return result;
}

int cilk_spill_write(struct cilk_spill *spill, struct cilk_batch *batch, struct error *err)
{
    const size_t count = batch->records.count;
    struct cilk_record **order = array_new(count, sizeof *order);
    for (size_t i = 0; order && i < count; i++)
        order[i] = &batch->records.items[i];
    int result = order ? cilk_sort(order, count, err) : FAIL_MEMORY(err);
    if (result == 0 && count)
        result = add_run(spill, order, count, err);
    free(order);
    spill->held -= batch->counted;
    cilk_batch_release(batch);
    return result;
}

int cilk_spill_offer(struct cilk_spill *spill, struct cilk_batch *batch, bool complete,
                     struct error *err)
{
    const size_t cost =
        batch->records.count * (sizeof(struct cilk_record) + CILK_SORTING_COST) + batch->keys.cost;
    spill->held += cost - batch->counted;
    batch->counted = cost;
    /* Complete batches may fill the budget. The last quarter lets the others make long runs. */
    const size_t quarter = spill->env->options->memory / 4;
    const bool is_worth_a_run = complete || cost >= quarter / pool_threads(spill->env->cpus);
    return spill->held > 3 * quarter && is_worth_a_run ? cilk_spill_write(spill, batch, err) : 0;
}

/* What is left of a run. */
struct source {
    const struct cilk_record *head;
    size_t next, end;
    struct cilk_reader *reader;
};

static void sift_down(struct source *heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child +=
            child + 1 < count && cilk_record_compare(heap[child + 1].head, heap[child].head) < 0;
        if (cilk_record_compare(heap[child].head, heap[at].head) >= 0)
            break;
        const struct source parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static int drain(const struct cilk_spill *spill, struct source *heap, size_t count,
                 uint32_t workers, struct cilk_store *out, struct error *err)
{
    for (size_t i = count; i-- > 0;)
        sift_down(heap, count, i);
    while (count) {
        if (heap->head->worker < workers && cilk_store_add(out, heap->head, err) < 0)
            return error_code(err);
        if (heap->next < heap->end)
            heap->head = cilk_store_at(&spill->runs, heap->reader, heap->next++);
        else
            *heap = heap[--count];
        sift_down(heap, count, 0);
    }
    return pool_check(spill->env->cpus, err);
}

/* Appends the runs from `first` up to `end` to `out` as one. */
static int merge_runs(const struct cilk_spill *spill, size_t first, size_t end, uint32_t workers,
                      struct cilk_store *out, struct error *err)
{
    struct cilk_reader *readers = array_new(end - first, sizeof *readers);
    struct source *heap = array_new(end - first, sizeof *heap);
    size_t count = 0;
    for (size_t run = first; readers && heap && run < end; run++) {
        const size_t start = run ? spill->run_ends.items[run - 1] : 0;
        if (start == spill->run_ends.items[run])
            continue;
        heap[count] = (struct source){cilk_store_at(&spill->runs, &readers[count], start),
                                      start + 1, spill->run_ends.items[run], &readers[count]};
        count++;
    }
    int result = readers && heap ? drain(spill, heap, count, workers, out, err) : FAIL_MEMORY(err);
    for (size_t i = 0; i < count; i++)
        if (cilk_reader_close(&readers[i], err) < 0)
            result = error_code(err);
    free(readers);
    free(heap);
    return result;
}

/* Merges as many runs at a time as there is memory for. */
static int merge_pass(struct cilk_spill *spill, uint32_t workers, struct error *err)
{
    const size_t fan_in = MAX(spill->env->options->memory / 2 / CILK_READER_COST, LEAST_FAN_IN);
    struct cilk_spill merged = {0};
    int result = cilk_store_seal(&spill->runs, err);
    for (size_t first = 0; first < spill->run_ends.count && result == 0; first += fan_in) {
        result = merge_runs(spill, first, MIN(first + fan_in, spill->run_ends.count), workers,
                            &merged.runs, err);
        if (result == 0 && !ARRAY_PUSH(&merged.run_ends, merged.runs.count))
            result = FAIL_MEMORY(err);
    }
    cilk_store_release(&spill->runs);
    free(spill->run_ends.items);
    spill->runs = merged.runs;
    spill->run_ends = merged.run_ends;
    return result;
}

int cilk_spill_merge(struct cilk_spill *spill, uint32_t workers, struct error *err)
{
    do {
        if (merge_pass(spill, workers, err) < 0)
            return error_code(err);
    } while (spill->run_ends.count > 1);
    return cilk_store_seal(&spill->runs, err);
}

void cilk_spill_release(struct cilk_spill *spill)
{
    cilk_store_release(&spill->runs);
    free(spill->run_ends.items);
    pthread_mutex_destroy(&spill->lock);
}
