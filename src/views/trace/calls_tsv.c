#include "views/trace/calls_tsv.h"

const struct column call_columns[] = {{"start_ns", COLUMN_I64},
                                      {"duration_ns", COLUMN_I64},
                                      {"exclusive_ns", COLUMN_I64},
                                      {"rank", COLUMN_U64},
                                      {"thread", COLUMN_U64},
                                      {"depth", COLUMN_U64},
                                      {"name"},
                                      {"caller"},
                                      {"category"},
                                      {0}};

enum {
    SEPARATORS = 6 /* besides the three in the worker's place */
};

struct call_texts {
    struct snippet name, caller, category;
};

static inline struct call_texts texts_of(const struct call_writing *writing,
                                         const struct ended_call *call)
{
    static const char nothing[SNIPPET_STEP];
    const struct snippet empty = {nothing, 0};
    const uint32_t category = call_category(writing->calls, call);
    return (struct call_texts){writing->tsv.names[call->name],
                               call->caller == NO_CALLER ? empty : writing->tsv.names[call->caller],
                               category == STRTAB_NONE ? empty : writing->categories[category]};
}

static inline size_t texts_size(const struct call_writing *writing, struct call_texts texts)
{
    return writing->tsv.place.size + texts.name.size + texts.caller.size + texts.category.size;
}

int calls_tsv_write(const struct call_writing *writing, const struct ended_call *calls,
                    size_t count, struct items *items, struct error *err)
{
    for (const struct ended_call *call = calls; call != calls + count; call++) {
        const struct call_times times = call_times(call, writing->tsv.origin, writing->tsv.tick);
        const struct call_texts texts = texts_of(writing, call);
        char *out = items_room(items, 1, EVENT_ROOM + texts_size(writing, texts));
        if (!out)
            return FAIL_MEMORY(err);
        out = put_i64(PUT(put_i64(out, times.start), "\t"), times.duration);
        out = put_snippet(put_i64(PUT(out, "\t"), times.own), writing->tsv.place);
        out = put_snippet(PUT(put_u64(out, call->depth), "\t"), texts.name);
        out = put_snippet(PUT(out, "\t"), texts.caller);
        out = put_snippet(PUT(out, "\t"), texts.category);
        items_commit(items, call->key, PUT(out, "\n"));
    }
    return 0;
}

uint64_t calls_tsv_measure(const struct call_writing *writing, const struct ended_call *calls,
                           size_t count)
{
    uint64_t size = 0;
    for (const struct ended_call *call = calls; call != calls + count; call++) {
        const struct call_times times = call_times(call, writing->tsv.origin, writing->tsv.tick);
        size += i64_size(times.start) + i64_size(times.duration) + i64_size(times.own) +
                u64_size(call->depth) + texts_size(writing, texts_of(writing, call)) + SEPARATORS;
    }
    return size;
}
