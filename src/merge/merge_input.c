#include "merge/merge_input.h"

#include <stdlib.h>

enum {
    LONGEST_HELD_RECORD = 1 << 20
};

_Static_assert((int)MERGE_SLACK <= (int)SPAN_SLACK, "the merge reads behind a window");

int merge_input_open(struct merge_input *input, const struct one_pass_plan *plan, size_t source,
                     size_t quota, struct bundle_writer *index, struct error *err)
{
    input->plan = plan;
    input->source = &plan->sources[source];
    input->quota = quota;
    input->last_key = input->source->least_key;
    input->stream = (struct stream){
        .input = &input->source->input->file, .spool = -1, .slot = index->slot, .scan = EMPTY_SCAN};
    input->indexer = (struct indexer){plan->scope->env, plan->scanner, &input->stream, index};
    if (indexer_begin(&input->indexer, input->source->input, err) < 0)
        return error_code(err);
    input->indexer.window.items = &input->items;
    input->indexer.longest = LONGEST_HELD_RECORD;
    return 0;
}

/* Very short records count by their items. */
static size_t weight_of(size_t bytes, size_t records)
{
    return MAX(bytes, records * sizeof(struct item));
}

bool merge_input_runs_low(const struct merge_input *input)
{
    return input->state == INPUT_OPEN &&
           weight_of(record_queue_text_size(&input->queue), record_queue_count(&input->queue)) <=
               input->quota / 2;
}

static int add_span(struct merge_input *input, const struct span *span, struct error *err)
{
    const struct one_pass_plan *plan = input->plan;
    struct item *const end = input->items.items + input->items.count;
    for (struct item *item = end - span->count; item != end && item->key < input->last_key; item++)
        item->key = input->last_key;
    input->last_key = MAX(input->last_key, span->last_key);
    input->indexer.kept += span->length;
    plan->scope->env->work_done += span->length;
    return plan->edit ? plan->edit(plan->scanner->arg, input->source->input, span,
                                   indexer_behind(&input->indexer, span->length), err)
                      : 0;
}

/* A last line without a line end is in no span, and gets one here. */
static int add_unended_line(struct merge_input *input, struct error *err)
{
    const struct scanner *scanner = input->plan->scanner;
    struct indexer *indexer = &input->indexer;
    const struct str line = indexer->window.bytes;
    if (!scanner->scan_unended || !line.size)
        return 0;
    struct scan scan = input->stream.scan;
    struct span span = {0};
    scanner->scan_unended(scanner->arg, line, &scan, &span);
    const struct item item = {MAX(span.last_key, input->last_key), (uint32_t)indexer->window.offset,
                              (uint32_t)line.size + 1};
    indexer_behind(indexer, 0)[line.size] = '\n';
    return ARRAY_PUSH(&input->items, item) ? 0 : FAIL_MEMORY(err);
}

/* As for an index that is kept, a longer file counts as appended to if it begins as it did. */
static int check_unchanged(const struct merge_input *input, struct error *err)
{
    struct env *env = input->plan->scope->env;
    const struct input *file = input->stream.input;
    struct input now = {.path = file->path};
    int result = input_stat(&env->files, &now, err);
    const bool same = result == 0 && input_hash(0, &now) == input_hash(0, file);
    input_release(&now);
    if (result < 0 || same)
        return result;
    if (input_check(&env->files, file, err) < 0)
        return error_code(err);
    struct span_reader reader = {env, &input->stream, 1};
    if (input->stream.span_count && !span_read(&reader, 0, err))
        result = error_code(err);
    span_reader_release(&reader);
    return result;
}

int merge_input_fill(struct merge_input *input, struct error *err)
{
    struct indexer *indexer = &input->indexer;
    struct item_list *items = &input->items;
    indexer->kept = record_queue_text_size(&input->queue);
    items->count = record_queue_count(&input->queue);
    if (items->count)
        memmove(items->items, input->queue.next, items->count * sizeof *items->items);
    indexer->read_size = input->quota - MIN(indexer->kept, input->quota);

    struct span span;
    int found;
    do {
        found = indexer_next(indexer, &span, err);
        if (found < 0 || (found && add_span(input, &span, err) < 0))
            return error_code(err);
    } while (found &&
             (weight_of(indexer->kept, items->count) < input->quota / 2 ||
              (weight_of(0, items->count) < input->quota && indexer_has_next_span(indexer))));
    if (!found)
        input->state = indexer_has_read_all(indexer) ? INPUT_ENDED : INPUT_STUCK;
    if (input->state == INPUT_ENDED && add_unended_line(input, err) < 0)
        return error_code(err);
    if (items->count)
        input->queue = (struct record_queue){
            items->items, items->items + items->count, indexer_behind(indexer, indexer->kept),
            input->source->prefix.size ? &input->source->prefix : NULL};
    return check_unchanged(input, err);
}

size_t merge_input_cost(const struct merge_input *input)
{
    return input->indexer.memory.capacity + input->items.capacity * sizeof *input->items.items;
}

void merge_input_drop_records(struct merge_input *input)
{
    indexer_release(&input->indexer);
    free(input->items.items);
    input->items = (struct item_list){0};
    input->queue = (struct record_queue){0};
}

void merge_input_release(struct merge_input *input)
{
    merge_input_drop_records(input);
    stream_release(&input->stream);
}
