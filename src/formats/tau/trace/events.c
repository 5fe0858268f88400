#include "formats/tau/trace/events.h"

#include "formats/tau/trace/streams.h"

#include <inttypes.h>
#include <stdlib.h>

/* How a global id's records are shown. */
struct shown {
    uint32_t name;
    uint32_t meaning;
};

struct tau_trace {
    struct trace trace;
    const struct tau_streams *streams; /* pinned */
    struct shown *shown;               /* by global id; 0 is for ids that have none */
};

/* The decoder's state, unpacked. */
struct state {
    int32_t triple; /* the id of the user event whose three records are under way */
    unsigned phase; /* how many of them have come */
    uint32_t depth; /* of timers */
    int64_t size;   /* the last message size, which the next message may use */
};

static struct state unpack_state(struct decoder_state packed)
{
    return (struct state){(int32_t)packed.own[0], (unsigned)(packed.own[0] >> 32 & 3),
                          (uint32_t)(packed.own[0] >> 34), (int64_t)packed.own[1]};
}

static struct decoder_state pack_state(struct state state)
{
    return (struct decoder_state){
        {(uint32_t)state.triple | (uint64_t)state.phase << 32 | (uint64_t)state.depth << 34,
         (uint64_t)state.size}};
}

/*
 * Follows a user event's records 0, value, 0, between which TAU may flush, and says which one
 * holds the value. A true zero is 0, 0, 0, so only counting can tell.
 */
static inline bool carries_value(struct state *state, const struct tau_record *record)
{
    const unsigned phase = state->triple == record->id ? state->phase : 0;
    state->triple = record->id;
    state->phase = phase == 0 ? record->parameter == 0 : phase == 1 ? 2 : 0;
    return phase == 1 || record->parameter != 0;
}

static inline void unpack_message(struct event *event, uint64_t bits, struct state *state)
{
    const int64_t length = (int64_t)((bits & 0xffff) | (bits >> 32 & 0x3ff) << 16);
    event->peer = (uint32_t)((bits >> 24 & 0xff) | (bits >> 56) << 8);
    event->channel = (uint32_t)((bits >> 16 & 0xff) | (bits >> 48 & 0xff) << 8);
    event->tag = (int32_t)event->channel;
    /* The record has only 26 bits of the length. */
    event->bytes = state->size > 0 && (state->size & 0x3ffffff) == length ? state->size : length;
    state->size = 0;
}

/* Completes the event, and says whether the record is one. */
static inline __attribute__((always_inline)) bool interpret(struct event *event,
                                                            const struct tau_record *record,
                                                            enum tau_meaning meaning,
                                                            struct state *state)
{
    if (meaning == TAU_UNDEFINED) {
        const bool in_triple = state->triple == record->id && state->phase;
        meaning = !in_triple && (record->parameter == 1 || record->parameter == -1)
                      ? TAU_TIMER
                      : TAU_USER_EVENT;
    }
    if (__builtin_expect(meaning == TAU_TIMER, 1)) {
        /* Enters and leaves alternate at random, so no branch tells them apart. */
        const uint32_t enters = record->parameter > 0;
        event->kind = (uint8_t)(EVENT_LEAVE - enters);
        state->depth += enters - (!enters & (state->depth > 0));
        return true;
    }
    switch (meaning) {
    case TAU_SEND:
    case TAU_RECV:
        event->kind = meaning == TAU_SEND ? EVENT_SEND : EVENT_RECV;
        unpack_message(event, (uint64_t)record->parameter, state);
        return true;
    case TAU_FLUSH:
        event->kind = record->parameter > 0 ? EVENT_MARK : EVENT_LINK;
        event->link = LINK_RESUME;
        return true;
    case TAU_BOOKKEEPING:
        return false;
    default:
        break;
    }
    event->kind = meaning == TAU_MARK ? EVENT_MARK : EVENT_VALUE;
    event->value_type = VALUE_INTEGER;
    event->integer = record->parameter;
    if (meaning == TAU_MARK || meaning == TAU_READING)
        return true;
    if (!carries_value(state, record))
        return false;
    if (meaning == TAU_MESSAGE_SIZE)
        state->size = record->parameter;
    /* TAU triggers its metadata with 1, after the last timer. A user's own "a | b" is a counter. */
    return meaning != TAU_METADATA || record->parameter != 1 || state->depth;
}

static void report_unnamed(const struct trace *trace, const struct decoding *decoding, int32_t id,
                           uint64_t position)
{
    const struct trace_worker *worker = &trace->workers[decoding->worker];
    problems_add(decoding->problems, SEVERITY_UNFINISHED, worker->file,
                 stream_is_spooled(worker->stream) ? NOWHERE : AT_BYTE(position),
                 "uses event id %d, which its edf does not define; shown as .TAU <unknown event>",
                 id);
}

static inline __attribute__((always_inline)) void decode_as(const struct trace *trace,
                                                            struct tau_walk walk, unsigned layout,
                                                            struct decoding *decoding,
                                                            struct events *out)
{
    const struct tau_trace *own = (const struct tau_trace *)trace;
    const size_t size = tau_record_size(layout);
    struct state state = unpack_state(decoding->state);
    const struct tau_ids ids = *walk.ids;
    const struct shown *const shown = own->shown;
    const int64_t continuation = own->streams->continuation;
    bool may_report = decoding->problems != NULL;
    struct event *event = out->items + out->count;
    for (uint64_t position = decoding->span->offset; walk.at < walk.end;
         walk.at += size, position += size) {
        const struct tau_record record = tau_record_at(walk.at, layout);
        if (record.id == continuation)
            continue;
        const int64_t time = tau_clock_step(&walk.clock, record.time);
        const uint32_t global = tau_global_id(walk.dictionary, &ids, walk.pairs, record.id);
        if (__builtin_expect(!global && may_report, 0)) {
            report_unnamed(trace, decoding, record.id, position);
            may_report = false;
        }
        *event = (struct event){
            .key = walk.clock.key, .time = time, .position = position, .name = shown[global].name};
        event += interpret(event, &record, shown[global].meaning, &state);
    }
    out->count = (size_t)(event - out->items);
    decoding->state = pack_state(state);
}

static void decode(const struct trace *trace, struct decoding *decoding, struct events *out)
{
    const struct tau_walk walk = tau_walk(((const struct tau_trace *)trace)->streams,
                                          decoding->worker, decoding->span, decoding->bytes);
    if (walk.layout == TAU_NATIVE)
        decode_as(trace, walk, TAU_NATIVE, decoding, out);
    else
        decode_as(trace, walk, walk.layout, decoding, out);
}

static uint64_t context_hash(const struct trace *trace, size_t worker, const struct span *span)
{
    const struct tau_streams *streams = ((const struct tau_trace *)trace)->streams;
    const struct tau_catalog *catalog = streams->catalog;
    return tau_ids_hash(&catalog->dictionary,
                        &catalog->nodes.items[tau_file_of(streams, worker)->node].ids,
                        streams->split ? INT32_MAX : tau_span_largest_id(span));
}

/* With TAU_TRACK_SIGNALS, TAU records an event like "TAU_SIGNAL (Terminated)", and then exits. */
static unsigned flags_of(enum tau_meaning meaning, struct str name)
{
    static const char *const faults[] = {"Segmentation fault", "Bus error", "Illegal instruction",
                                         "Floating point exception", "Aborted"};
    if (meaning == TAU_FLUSH)
        return NAME_FLUSH;
    if (meaning == TAU_MARK && str_is(name, "TauTraceClockOffsetStart"))
        return NAME_SYNC_MARK;
    if (!str_take(&name, "TAU_SIGNAL (") || str_find(name, " : ")) /* its twin with a call path */
        return 0;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (str_starts(name, faults[i]))
            return NAME_SIGNAL | NAME_FAULT;
    return NAME_SIGNAL;
}

static uint32_t add_name(struct trace *trace, const struct tau_dictionary *dictionary,
                         uint32_t global, struct str name)
{
    const struct tau_definition *definition = &dictionary->definitions.items[global - 1];
    const struct call_type pause = {CALL_TRACER_PAUSE, PARADIGM_TRACER};
    if (definition->meaning == TAU_FLUSH && trace_call_name(trace, name, pause) == STRTAB_NONE)
        return STRTAB_NONE;
    if (definition->meaning != TAU_TIMER)
        return trace_name(trace, name, flags_of(definition->meaning, name));
    const bool in_mpi = str_is(strtab_get(&dictionary->words, definition->group), "MPI");
    const struct call_type recorded = {.paradigm = in_mpi ? PARADIGM_MPI : PARADIGM_NONE};
    return trace_call_name(trace, name, call_type_recorded(name, recorded));
}

static int name_events(struct tau_trace *own, struct error *err)
{
    const struct tau_dictionary *dictionary = &own->streams->catalog->dictionary;
    const uint32_t count = strtab_count(&dictionary->names);
    own->shown = array_new((size_t)count + 1, sizeof *own->shown);
    if (!own->shown)
        return FAIL_MEMORY(err);
    own->shown[0] =
        (struct shown){trace_name(&own->trace, STR(".TAU <unknown event>"), 0), TAU_UNDEFINED};
    for (uint32_t global = 1; global <= count && own->shown[global - 1].name != STRTAB_NONE;
         global++) {
        struct str name = tau_name(dictionary, global);
        while (name.size && name.data[name.size - 1] == ' ')
            name.size--;
        own->shown[global] = (struct shown){add_name(&own->trace, dictionary, global, name),
                                            dictionary->definitions.items[global - 1].meaning};
    }
    for (uint32_t global = 0; global <= count; global++)
        if (own->shown[global].name == STRTAB_NONE)
            return FAIL_MEMORY(err);
    return 0;
}

static void add_worker(struct tau_trace *own, size_t i)
{
    const struct tau_streams *streams = own->streams;
    const struct tau_file *file = tau_file_of(streams, i);
    const struct stream *stream = &streams->streams.items[i];
    const struct input *input = &streams->catalog->run->inputs[file->input].file;
    const struct trace_worker worker = {
        .id = tau_worker_of(streams, i),
        .file = input->path,
        .stream = stream,
        .unfinished = streams->split ? !stream->scan.own[TAU_SCAN_CLOSED] : !file->finished,
        .unsettled = streams->catalog->nodes.items[file->node].cut_short,
        .marks_flushes = file->records * tau_record_size(file->layout) == input->size};
    own->trace.workers[own->trace.worker_count++] = worker;
    /* Times are from 1970, unless an old TAU kept only 32 bits of them. */
    own->trace.dated |= stream->span_count && stream->scan.earliest > UINT32_MAX;

    struct problems *problems = &own->trace.problems;
    if (streams->split && worker.unfinished)
        problems_add(problems, SEVERITY_UNFINISHED, worker.file, NOWHERE,
                     "worker %s ends without TAU's closing records", worker_name(worker.id).text);
    if (stream->scan.own[TAU_SCAN_STEPS_BACK])
        problems_add(problems, SEVERITY_NOTE, worker.file,
                     AT_BYTE(stream->scan.own[TAU_SCAN_FIRST_STEP_BACK]),
                     "the clock steps back, for %" PRIu64
                     " record%s in all; each stays after the one "
                     "before it, where tau_merge would move the rest of the file to the end",
                     stream->scan.own[TAU_SCAN_STEPS_BACK],
                     stream->scan.own[TAU_SCAN_STEPS_BACK] == 1 ? "" : "s");
    if (stream->scan.own[TAU_SCAN_WRAPS])
        problems_add(problems, SEVERITY_NOTE, worker.file, NOWHERE,
                     "its 32-bit clock wraps around; the order is kept");
}

static int build_trace(void *value, const void *arg, size_t *cost, struct error *err)
{
    static const struct trace_ops ops = {decode, context_hash};
    struct tau_trace *own = value;
    struct trace *trace = &own->trace;
    own->streams = tau_workers_get(arg, err);
    if (!own->streams || name_events(own, err) < 0)
        return error_code(err);
    trace->ops = &ops;
    trace->tick = 1000;
    trace->channel_count = 1 << 16;
    trace->workers = array_new(own->streams->streams.count, sizeof *trace->workers);
    if (!trace->workers)
        return FAIL_MEMORY(err);
    problems_join(&trace->problems, &own->streams->catalog->problems);
    for (size_t i = 0; i < own->streams->streams.count; i++)
        add_worker(own, i);
    *cost = trace_seal(trace) + strtab_count(&trace->names) * sizeof *own->shown;
    return problems_check(&trace->problems, err);
}

static void release_trace(void *value)
{
    struct tau_trace *own = value;
    trace_release(&own->trace);
    free(own->shown);
    memo_put(own->streams);
}

const struct trace *tau_trace_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct tau_trace), build_trace, release_trace};
    return run_memo(scope, &type, err);
}
