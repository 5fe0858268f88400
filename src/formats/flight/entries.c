/* A dump's entries: what each call is, whether it has finished, and where it was made. */
#include "formats/flight/dump.h"

#include "base/byte_reader.h"
#include "base/clock.h"
#include "base/hash.h"

enum {
    LONGEST_SIZES = 120, /* bytes of the text; all sizes count for the comparison */
    MOST_FRAMES = 200
};

enum field {
    GROUP,
    PG_ID,
    SEQUENCE,
    OLD_SEQUENCE,
    TRANSFER,
    OP_ID,
    RECORD_ID,
    NAME,
    SIZES,
    TYPES,
    STATE,
    RETIRED,
    IS_P2P,
    TIME,
    TIMEOUT,
    FRAMES,
    FIELDS
};

#define KEY(literal)                                                                               \
    {                                                                                              \
        literal, sizeof(literal) - 1                                                               \
    }

static const struct str keys[FIELDS] = {[GROUP] = KEY("process_group"),
                                        [PG_ID] = KEY("pg_id"),
                                        [SEQUENCE] = KEY("collective_seq_id"),
                                        [OLD_SEQUENCE] = KEY("seq_id"),
                                        [TRANSFER] = KEY("p2p_seq_id"),
                                        [OP_ID] = KEY("op_id"),
                                        [RECORD_ID] = KEY("record_id"),
                                        [NAME] = KEY("profiling_name"),
                                        [SIZES] = KEY("input_sizes"),
                                        [TYPES] = KEY("input_dtypes"),
                                        [STATE] = KEY("state"),
                                        [RETIRED] = KEY("retired"),
                                        [IS_P2P] = KEY("is_p2p"),
                                        [TIME] = KEY("time_created_ns"),
                                        [TIMEOUT] = KEY("timeout_ms"),
                                        [FRAMES] = KEY("frames")};

struct known_call {
    struct str name;
    enum operation_kind kind;
    bool same_input; /* all members pass as many elements, of the same type */
};

/* Of any other collective, nothing is assumed but that all members give it the same name. */
static const struct known_call known_calls[] = {
    {KEY("all_reduce"), OPERATION_MEETING, true},
    {KEY("all_gather"), OPERATION_MEETING, true},
    {KEY("_all_gather_base"), OPERATION_MEETING, true},
    {KEY("_reduce_scatter_base"), OPERATION_MEETING, true},
    {KEY("broadcast"), OPERATION_ROOTED, true},
    {KEY("reduce"), OPERATION_ROOTED, true},
    {KEY("reduce_scatter"), OPERATION_MEETING, true},
    {KEY("all_gather_single"), OPERATION_MEETING, true},
    {KEY("reduce_scatter_single"), OPERATION_MEETING, true},
    {KEY("allreduce_coalesced"), OPERATION_MEETING, true},
    {KEY("all_gather_into_tensor_coalesced"), OPERATION_MEETING, true},
    {KEY("reduce_scatter_tensor_coalesced"), OPERATION_MEETING, true},
    {KEY("barrier"), OPERATION_MEETING},
    {KEY("all_reduce_barrier"), OPERATION_MEETING},
    {KEY("all_to_all"), OPERATION_MEETING},
    {KEY("all_to_all_single"), OPERATION_MEETING},
    {KEY("send"), OPERATION_SEND},
    {KEY("recv"), OPERATION_RECEIVE}};

struct walk {
    struct dump *dump;
    struct datum fields[FIELDS]; /* of the entry at hand */
    int64_t next_record;
    size_t open; /* the operations from here on may be a batch that an entry will close */
    size_t gaps; /* so far */
    bool knows_states, retires, gloo, bad_size;
};

static void read_fields(struct walk *walk, struct datum entry)
{
    memset(walk->fields, 0, sizeof walk->fields);
    const struct items items = dump_items(walk->dump, entry, DATUM_DICT);
    for (size_t i = 0; i < items.count; i += 2) {
        const struct str key = datum_text(items.at[i]);
        for (size_t field = 0; field < FIELDS; field++) {
            if (str_equal(key, keys[field])) {
                walk->fields[field] = items.at[i + 1];
                break;
            }
        }
    }
    if (!walk->fields[SEQUENCE].type)
        walk->fields[SEQUENCE] = walk->fields[OLD_SEQUENCE];
}

static struct known_call find_call(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(known_calls); i++)
        if (str_equal(name, known_calls[i].name))
            return known_calls[i];
    return (struct known_call){name, OPERATION_ROOTED};
}

/* Writes "Float[64,32] Long[1]". Shapes may differ, and so may the split into tensors of a type. */
static uint64_t read_sizes(struct walk *walk, uint64_t terms)
{
    struct dump *dump = walk->dump;
    struct buf *text = &dump->scratch;
    const struct items tensors = dump_items(dump, walk->fields[SIZES], DATUM_LIST);
    const struct items types = dump_items(dump, walk->fields[TYPES], DATUM_LIST);
    for (size_t i = 0; i < tensors.count; i++) {
        const struct str type = i < types.count ? dump_text(dump, types.at[i]) : STR("");
        const struct items sizes = dump_items(dump, tensors.at[i], DATUM_LIST);
        uint64_t elements = 1;
        for (size_t j = 0; j < sizes.count; j++) {
            const int64_t size = datum_count(sizes.at[j]);
            walk->bad_size |= size < 0;
            elements *= (uint64_t)size;
        }
        terms += elements * (hash_bytes(0, type.data, type.size) | 1);
        if (text->size > LONGEST_SIZES)
            continue;
        buf_text(text, i ? " " : "");
        buf_str_add(text, type);
        buf_char(text, '[');
        for (size_t j = 0; j < sizes.count && text->size <= LONGEST_SIZES; j++) {
            buf_text(text, j ? "," : "");
            buf_i64(text, datum_count(sizes.at[j]));
        }
        buf_char(text, ']');
    }
    if (text->size > LONGEST_SIZES) {
        text->size = LONGEST_SIZES;
        buf_text(text, "...");
    }
    return terms;
}

/* From "1->2" or "3<-0", which count within the group. */
static uint32_t read_peer(const struct dump *dump, uint32_t group, struct str route)
{
    const struct dump_group *facts = &dump->group_facts.items[group];
    uint64_t own, peer;
    if (!str_take_u64(&route, &own) || !(str_take(&route, "->") || str_take(&route, "<-")) ||
        !str_take_u64(&route, &peer))
        return NO_PEER;
    if (peer < facts->peers.count)
        return facts->peers.items[peer];
    const bool global = !facts->peers.count && dump->groups.items[group].everyone;
    return global && peer < MOST_FLIGHT_RANKS ? (uint32_t)peer : NO_PEER;
}

static enum operation_state read_state(struct walk *walk)
{
    const struct str state = datum_text(walk->fields[STATE]);
    walk->retires |= datum_count(walk->fields[RETIRED]) > 0;
    if (!str_is(state, "completed") && !str_is(state, "started"))
        return OPERATION_QUEUED;
    walk->knows_states = true;
    return str_is(state, "started") ? OPERATION_STARTED : OPERATION_FINISHED;
}

/* A dump of only the unfinished entries has gaps, and one whose ring has wrapped starts late. */
static void follow_record_ids(struct walk *walk)
{
    struct dump *dump = walk->dump;
    const int64_t id = datum_count(walk->fields[RECORD_ID]);
    if (id != walk->next_record) {
        walk->gaps++;
        for (; walk->open < dump->entries.count; walk->open++)
            dump->entries.items[walk->open].before_gap = true;
    }
    walk->next_record = id < INT64_MAX ? id + 1 : id;
}

/* The sends and receives of a batch share their numbers with the entry that follows them. */
static bool continues_batch(const struct walk *walk, uint32_t group, const struct dump_entry *entry)
{
    const struct dump *dump = walk->dump;
    if (walk->open == dump->entries.count)
        return false;
    const struct dump_entry *first = &dump->entries.items[walk->open];
    return dump->operations.items[walk->open].group == group &&
           first->sequence == entry->sequence && first->transfer == entry->transfer;
}

/* Only that last entry knows whether they have finished. */
static void close_batch(struct walk *walk, enum operation_state state)
{
    struct dump *dump = walk->dump;
    for (; walk->open < dump->operations.count; walk->open++) {
        dump->operations.items[walk->open].state = state;
        dump->operations.items[walk->open].batched = true;
    }
}

/* Older versions spend a collective's number on each batch, or on each send and receive. */
static void follow_numbers(struct walk *walk, uint32_t group, int64_t sequence, bool is_transfer)
{
    struct dump_group *facts = &walk->dump->group_facts.items[group];
    if (is_transfer && facts->last_sequence >= 0 && sequence > facts->last_sequence &&
        facts->gaps_before == walk->gaps)
        walk->dump->groups.items[group].miscounted = true;
    facts->last_sequence = sequence;
    facts->gaps_before = walk->gaps;
    facts->pg_id = datum_count(walk->fields[PG_ID]);
}

static void add_operation(struct walk *walk, struct recorded_operation *operation,
                          const struct dump_entry *entry, struct str route)
{
    struct dump *dump = walk->dump;
    const struct known_call call = find_call(operation->name);
    const int64_t timeout = datum_count(walk->fields[TIMEOUT]);
    operation->kind = call.kind;
    operation->time = MAX(datum_count(walk->fields[TIME]), 0);
    operation->timeout =
        timeout > 0 && timeout < INT64_MAX / MILLISECOND ? timeout * MILLISECOND : 0;
    operation->terms = hash_bytes(0, call.name.data, call.name.size);
    if (call.same_input) {
        operation->terms = read_sizes(walk, operation->terms);
        operation->sizes = dump_keep_scratch(dump);
    }
    const bool is_collective = is_collective_kind(call.kind);
    operation->peer = is_collective ? NO_PEER : read_peer(dump, operation->group, route);
    operation->sequence = is_collective ? (uint64_t)entry->sequence : 0;
    if (!continues_batch(walk, operation->group, entry))
        walk->open = dump->entries.count;
    dump->failed |= !ARRAY_RESERVE(&dump->entries, 1) ||
                    !ARRAY_PUSH(&dump->operations, *operation) ||
                    !ARRAY_PUSH(&dump->entries, *entry);
    if (is_collective)
        walk->open = dump->entries.count;
}

/* Returns what the entry lacks, or NULL. */
static const char *read_entry(struct walk *walk)
{
    struct dump *dump = walk->dump;
    const struct items names = dump_items(dump, walk->fields[GROUP], DATUM_LIST);
    const struct dump_entry entry = {walk->fields[FRAMES], datum_count(walk->fields[SEQUENCE]),
                                     datum_count(walk->fields[TRANSFER])};
    struct str rest = dump_text(dump, walk->fields[NAME]); /* "nccl:send 1->2" */
    if (!names.count || !rest.size || entry.sequence < 0)
        return keys[!names.count ? GROUP : !rest.size ? NAME : SEQUENCE].data;
    if (memchr(rest.data, ':', rest.size))
        walk->gloo |= str_is(str_take_until(&rest, ':'), "gloo");
    struct recorded_operation operation = {
        dump_group(dump, dump_text(dump, names.at[0]),
                   names.count > 1 ? dump_text(dump, names.at[1]) : STR("")),
        .state = read_state(walk), .name = str_take_until(&rest, ' ')};
    if (operation.group == STRTAB_NONE)
        return NULL;
    follow_record_ids(walk);
    const bool is_transfer = !is_collective_kind(find_call(operation.name).kind);
    const bool closes = !is_transfer && (datum_count(walk->fields[IS_P2P]) > 0 ||
                                         str_is(operation.name, "coalesced"));
    follow_numbers(walk, operation.group, entry.sequence, is_transfer);
    if (closes && continues_batch(walk, operation.group, &entry))
        close_batch(walk, operation.state);
    else if (!is_transfer && (datum_count(walk->fields[IS_P2P]) > 0 || entry.sequence == 0))
        return NULL;                            /* it closes a batch that has left the ring */
    else if (!str_ends(operation.name, "_oop")) /* the parts of a collective, which follows them */
        add_operation(walk, &operation, &entry, rest);
    dump->record.unrecorded_transfers |=
        walk->gloo && datum_count(walk->fields[OP_ID]) > entry.sequence;
    return walk->bad_size ? keys[SIZES].data : NULL;
}

int dump_read_entries(struct dump *dump, struct items entries, struct error *err)
{
    struct walk walk = {dump};
    for (size_t i = 0; i < entries.count && !dump->failed; i++) {
        read_fields(&walk, entries.at[i]);
        const char *lacking = read_entry(&walk);
        if (lacking)
            return FAIL(err, INPUT_DAMAGED, "entry %zu has no valid %s", i, lacking);
    }
    /* gloo says `scheduled` of everything, and retires what has timed out like what has worked. */
    dump->blind = !walk.knows_states && (walk.gloo || walk.retires);
    for (size_t i = 0; dump->blind && i < dump->operations.count; i++)
        dump->operations.items[i].state = OPERATION_ENTERED;
    dump->record.complete = entries.count && !walk.gaps && (dump->blind || walk.retires);
    return 0;
}

static bool is_library(struct str file)
{
    return str_find(file, "/site-packages/") || str_find(file, "/dist-packages/") ||
           str_find(file, "/lib/python") || str_find(file, "torch/distributed/") ||
           !str_ends(file, ".py");
}

static void add_location(struct dump *dump, struct datum frame, struct str file)
{
    buf_str_add(&dump->scratch, file);
    buf_char(&dump->scratch, ':');
    buf_i64(&dump->scratch, MAX(datum_count(dump_find(dump, frame, "line")), 0));
}

/* A line of the stack must stay one line. */
static struct str frame_text(struct dump *dump, struct datum frame, const char *key)
{
    struct str text = dump_text(dump, dump_find(dump, frame, key));
    return str_take_until(&text, '\n');
}

void dump_read_stack(struct dump *dump, struct datum list)
{
    struct rank_record *record = &dump->record;
    const struct items frames = dump_items(dump, list, DATUM_LIST); /* innermost first */
    const size_t count = MIN(frames.count, (size_t)MOST_FRAMES);
    for (size_t i = count; i-- > 0;) {
        buf_str_add(&dump->scratch, frame_text(dump, frames.at[i], "name"));
        buf_text(&dump->scratch, " (");
        add_location(dump, frames.at[i], frame_text(dump, frames.at[i], "filename"));
        buf_text(&dump->scratch, ")\n");
    }
    record->stack = dump_keep_scratch(dump);
    for (size_t i = 0; i < count && !record->function.size; i++) {
        struct str file = frame_text(dump, frames.at[i], "filename");
        if (is_library(file))
            continue;
        while (memchr(file.data, '/', file.size))
            str_take_until(&file, '/');
        record->function = frame_text(dump, frames.at[i], "name");
        add_location(dump, frames.at[i], file);
        record->location = dump_keep_scratch(dump);
    }
}
