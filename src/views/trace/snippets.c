#include "views/trace/snippets.h"

#include <stdlib.h>

const struct trace_writer *const event_writers[EVENT_FORMATS] = {&tsv_writer, &json_writer,
                                                                 &perfetto_writer};

static int build_snippets(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct calls *calls = ((const struct calls_scope *)arg)->calls;
    const struct trace *trace = calls->trace;
    struct snippets *snippets = value;
    const uint32_t names = strtab_count(&trace->names);
    const size_t places = names + trace->worker_count;
    for (size_t format = 0; format < EVENT_FORMATS; format++) {
        const struct trace_writer *writer = event_writers[format];
        const size_t count = places + (format == TRACE_TSV ? strtab_count(&calls->categories) : 0);
        struct buf *text = &snippets->text[format];
        struct snippet *all = snippets->names[format] = array_new(count, sizeof *all);
        if (!all)
            return FAIL_MEMORY(err);
        snippets->places[format] = all + names;
        for (size_t i = 0; i < count; i++) {
            const size_t before = text->size;
            if (i < names)
                writer->name(text, strtab_get(&trace->names, (uint32_t)i), (uint32_t)i);
            else if (i < places)
                writer->place(text, trace, i - names);
            else
                writer->name(text, strtab_get(&calls->categories, (uint32_t)(i - places)), 0);
            all[i].size = text->size - before;
        }
        buf_add(text, (const char[SPAN_SLACK]){0}, SPAN_SLACK);
        if (text->failed)
            return FAIL_MEMORY(err);
        for (size_t i = 0, at = 0; i < count; at += all[i++].size)
            all[i].data = text->data + at;
        *cost += text->capacity + count * sizeof *all;
    }
    snippets->categories = snippets->names[TRACE_TSV] + places;
    return 0;
}

static void release_snippets(void *value)
{
    struct snippets *snippets = value;
    for (size_t format = 0; format < EVENT_FORMATS; format++) {
        free(snippets->names[format]);
        buf_release(&snippets->text[format]);
    }
}

const struct snippets *snippets_get(const struct timeline *timeline, struct error *err)
{
    static const struct memo_type type = {sizeof(struct snippets), build_snippets,
                                          release_snippets};
    const struct scope whole = scope_whole(&timeline->scope);
    return calls_memo(&whole, timeline->trace, &type, err);
}
