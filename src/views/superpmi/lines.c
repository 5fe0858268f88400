#include "views/superpmi/views.h"

#include "base/hash.h"
#include "formats/superpmi/csv.h"
#include "formats/superpmi/output.h"
#include "merge/merge.h"
#include "views/table/tsv.h"

#include <stdlib.h>

static void format_labelled(const struct spmi_record *record, uint32_t worker, struct buf *out)
{
    buf_char(out, '[');
    buf_u64(out, worker);
    buf_text(out, "] ");
    buf_str_add(out, record->text);
    buf_char(out, '\n');
}

static const struct column message_columns[] = {{"context", COLUMN_U64},
                                                {"kind"},
                                                {"worker", COLUMN_U64},
                                                {"stream"},
                                                {"line", COLUMN_U64},
                                                {"basis"},
                                                {"message"},
                                                {0}};

static void message_row(const struct spmi_record *record, uint32_t worker, enum spmi_role role,
                        struct table *out)
{
    const struct spmi_head *head = &record->head;
    const char *kind = spmi_kind_name(head->kind);
    if (!kind)
        return;
    table_u64_if(out, head->context != SPMI_NO_CONTEXT, head->context);
    table_text(out, kind);
    table_u64(out, worker);
    table_text(out, role == SPMI_STDOUT ? "stdout" : "stderr");
    table_u64(out, head->line);
    table_text(out, spmi_basis(head->context, head->inferred));
    table_str(out, str_trim_end(record->text));
    table_end_row(out);
}

static void format_row(const struct spmi_record *record, uint32_t worker, struct buf *out)
{
    (void)worker;
    buf_str_add(out, record->text);
    buf_char(out, '\n');
}

static const struct layout {
    const char *name;
    enum spmi_role first, last;
    /* NULL for the table of messages. */
    void (*format)(const struct spmi_record *record, uint32_t worker, struct buf *out);
    bool by_context; /* else worker by worker */
} layouts[] = {
    [SPMI_LINES_STDOUT] = {"stdout", SPMI_STDOUT, SPMI_STDOUT, format_labelled, false},
    [SPMI_LINES_STDERR] = {"stderr", SPMI_STDERR, SPMI_STDERR, format_labelled, false},
    [SPMI_LINES_MESSAGES] = {"messages", SPMI_STDOUT, SPMI_STDERR, NULL, true},
    [SPMI_LINES_DETAILS] = {"details", SPMI_DETAILS, SPMI_DETAILS, format_row, false},
    [SPMI_LINES_SORTED_DETAILS] = {"sorted", SPMI_DETAILS, SPMI_DETAILS, format_row, true},
    [SPMI_LINES_DIFFS] = {"diffs", SPMI_DIFFS_INFO, SPMI_DIFFS_INFO, format_row, false},
};

struct view {
    const struct layout *layout;
    const struct spmi_output *output; /* pinned */
    const struct selection *selection;
};

static int render_records(const struct view *view, const struct source_span *input,
                          struct items *items, struct table *messages, struct error *err)
{
    const enum spmi_role role = spmi_stream_role(input->source->stream);
    struct str bytes = {input->bytes, input->span->length};
    int64_t key = input->span->first_key;
    for (struct spmi_record record; spmi_take_record(&bytes, &record);) {
        key = MAX(key, record.head.context);
        if (!items_want(items, key) || !spmi_is_selected(view->selection, record.head.context))
            continue;
        const size_t start = items->text.size;
        const uint32_t worker = (uint32_t)input->source->id;
        if (view->layout->format)
            view->layout->format(&record, worker, &items->text);
        else
            message_row(&record, worker, role, messages);
        const char *end = items_room(items, 1, 0);
        if (!end || items->text.failed)
            return FAIL_MEMORY(err);
        if (items->text.size == start)
            continue;
        items->text.size = start;
        items_commit(items, key, end);
    }
    return 0;
}

static int render(const void *view, const struct source_span *input, struct items *items,
                  struct error *err)
{
    struct tsv tsv;
    table_columns(tsv_begin(&tsv, &items->text), message_columns);
    tsv.without_header = true;
    const int result = render_records(view, input, items, &tsv.table, err);
    tsv_end(&tsv);
    return result < 0 ? result : buf_check(&items->text, err);
}

static uint64_t context_hash(const void *arg, const struct source_span *input)
{
    const struct view *view = arg;
    const uint64_t parts[] = {input->source->id, spmi_stream_role(input->source->stream),
                              selection_hash(view->selection)};
    return hash_bytes(0, parts, sizeof parts);
}

static void release(void *view)
{
    memo_put(((struct view *)view)->output);
    free(view);
}

static void plan_sources(struct merge_plan *plan, const struct view *view)
{
    const struct spmi_output *output = view->output;
    const bool selected = view->selection->given & SELECT_CONTEXT;
    bool unordered = false;
    for (size_t i = 0; i < output->streams.count; i++) {
        const struct stream *stream = &output->streams.items[i];
        const enum spmi_role role = spmi_stream_role(stream);
        const size_t worker = spmi_stream_worker(stream);
        if (role < view->layout->first || role > view->layout->last)
            continue;
        /* Keys are contexts, so this puts all of one worker's before the next one's. */
        const int64_t shift = view->layout->by_context || selected ? 0 : (int64_t)worker << 32;
        plan->sources[plan->source_count++] =
            (struct merge_source){stream, shift, output->worker_list.items[worker].number};
        unordered |= output->facts[worker].unordered;
    }
    if (selected) {
        plan->from = (int64_t)MIN(view->selection->context, UINT32_MAX);
        plan->to = unordered ? INT64_MAX : plan->from + 1;
        plan->slot = 0;
    }
}

struct content *spmi_lines_open(const struct scope *scope, enum spmi_lines which, struct error *err)
{
    static const struct view_ops ops = {
        .render = render, .context_hash = context_hash, .release = release};
    const struct layout *layout = &layouts[which];
    const struct spmi_output *output = spmi_output_get(scope, err);
    if (!output)
        return NULL;
    struct buf header = {0};
    if (!layout->format)
        tsv_header(message_columns, &header);
    spmi_columns_format(&output->columns[layout->first], &header);
    struct view *view = malloc(sizeof *view);
    struct merge_source *sources = array_new(output->streams.count, sizeof *sources);
    if (!view || !sources || header.failed) {
        free(view);
        free(sources);
        buf_release(&header);
        memo_put(output);
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *view = (struct view){layout, output, scope->selection};
    struct merge_plan plan = {.env = scope->env,
                              .ops = &ops,
                              .sources = sources,
                              .from = INT64_MIN,
                              .to = INT64_MAX,
                              .header = header,
                              .slot = run_slot(scope->run, layout->name),
                              .expansion = 1,
                              .identity = hash_text(scope_key(scope), layout->name)};
    plan_sources(&plan, view);
    plan.view = view;
    return merge_open(&plan, err);
}
