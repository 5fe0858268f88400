/*
 * meta.db's tree of contexts, as frames. A context that was called or inlined begins a frame. The
 * loops, lines and instructions that are nested in it belong to that frame:
 *
 *     <main thread>            a frame
 *       main                   a frame, called
 *         loop at a.c:7        main's frame
 *           a.c:8              a copy of main's frame, with this line
 *             solve            a frame, whose caller is main
 */
#include "formats/hpctoolkit/metadb/metadb.h"

#include "formats/hpctoolkit/naming/placeholders.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CONTEXT_SIZE = 32, /* and then its words */
    WORD_SIZE = 8,
    FUNCTION_SIZE = 36,
    PATH_ENTRY_SIZE = 16,
    FILE_IS_COPIED = 1 << 0,
    HAS_FUNCTION = 1 << 0,
    HAS_LINE = 1 << 1,
    HAS_ADDRESS = 1 << 2,
    RELATION_NESTED = 0,
    LEXICAL_LINE = 2,
    /* Strings may overlap, so a small file could spell out names without end. */
    NAMES_FLOOR = 64 << 20,
    NAMES_RATIO = 32
};

struct context {
    uint64_t at, size;
    uint32_t id;
    bool is_call, is_line;
    uint64_t function, file, module; /* offsets, or 0 */
    uint64_t address;
    uint32_t line;
};

/* Contexts that follow each other in the file, and are still to be read. */
struct siblings {
    uint64_t at, end;
    uint32_t frame; /* the one that they are in or are called from */
};

struct walk {
    struct hpc_database *database;
    const struct db_file *file;
    struct str bytes;
    ARRAY(struct siblings) pending;
    struct map functions; /* from an offset in the file to an id + 1 */
    struct buf name;
    uint64_t visits_left; /* a pointer may lead back, but the file holds only so many contexts */
};

static uint64_t number(const struct walk *walk, uint64_t offset, size_t size)
{
    return db_number(walk->bytes, offset, size);
}

/* Of a module's or a file's entry. */
static struct str path_at(const struct walk *walk, uint64_t at)
{
    if (!at)
        return STR("");
    const struct str path =
        db_holds(walk->file, at, 1, PATH_ENTRY_SIZE) ? metadb_string(walk->bytes, at + 8) : STR("");
    if (!path.size && !db_holds(walk->file, number(walk, at + 8, 8), 1, 1))
        db_report(walk->file, at, "the path of a module or source file");
    return path;
}

/* A source that was copied gets its original path back, which is what measurements call it. */
static struct str source_at(const struct walk *walk, uint64_t at)
{
    const struct str path = path_at(walk, at);
    const bool copied = number(walk, at, 4) & FILE_IS_COPIED && str_starts(path, DB_SOURCES "/");
    return copied ? str_from(path, strlen(DB_SOURCES)) : path;
}

/* False if it does not fit into `room`, or its words do not fit into it. */
static bool parse_context(const struct walk *walk, uint64_t at, uint64_t room,
                          struct context *context)
{
    const uint64_t flags = number(walk, at + 20, 1);
    *context = (struct context){
        at, CONTEXT_SIZE + WORD_SIZE * number(walk, at + 23, 1), (uint32_t)number(walk, at + 16, 4),
        number(walk, at + 21, 1) != RELATION_NESTED, number(walk, at + 22, 1) == LEXICAL_LINE};
    if (context->size > room)
        return false;
    struct fields words = {{walk->bytes.data + at, context->size}, CONTEXT_SIZE, .little = true};
    if (flags & HAS_FUNCTION)
        context->function = take_u64(&words);
    if (flags & HAS_LINE) {
        context->file = take_u64(&words);
        context->line = (uint32_t)take_u64(&words);
    }
    if (flags & HAS_ADDRESS) {
        context->module = take_u64(&words);
        context->address = take_u64(&words);
    }
    return !words.ran_out;
}

/* By the name without the module that hpcprof may add, as in "sched_yield [libc.so.6]". */
static struct call_type type_of(struct str name)
{
    const char *bracket = str_ends(name, "]") ? memrchr(name.data, '[', name.size) : NULL;
    if (bracket)
        name = str_trim_end((struct str){name.data, (size_t)(bracket - name.data)});
    return str_starts(name, "<") ? placeholder_type(name) : call_type_of(name);
}

static struct str name_by_address(struct walk *walk, struct str module, uint64_t address)
{
    if (!module.size)
        return STR("<unknown procedure>");
    const char *slash = memrchr(module.data, '/', module.size);
    walk->name.size = 0;
    buf_str_add(&walk->name, slash ? str_from(module, (size_t)(slash - module.data) + 1) : module);
    buf_printf(&walk->name, "+0x%" PRIx64, address);
    return buf_str(&walk->name);
}

/* Without a structure file, a frame is a bare instruction. */
static struct function_spec function_of(struct walk *walk, const struct context *context)
{
    const uint64_t at = context->function;
    struct function_spec function = {STR("")};
    uint64_t address = context->address;
    if (at && db_holds(walk->file, at, 1, FUNCTION_SIZE)) {
        function = (struct function_spec){
            metadb_string(walk->bytes, at), path_at(walk, number(walk, at + 8, 8)),
            source_at(walk, number(walk, at + 24, 8)), (uint32_t)number(walk, at + 32, 4)};
        address = number(walk, at + 16, 8);
        if (number(walk, at, 8) >= walk->bytes.size)
            db_report(walk->file, at, "a function's name");
    } else {
        function.module = path_at(walk, context->module);
        function.file = source_at(walk, context->file);
        if (at)
            db_report(walk->file, context->at, "a context's function");
    }
    if (!function.name.size)
        function.name = name_by_address(walk, function.module, address);
    function.call = type_of(function.name);
    return function;
}

/* These return a frame's index + 1, or 0 without memory. */
static uint32_t add_frame(struct walk *walk, struct hpc_frame frame)
{
    struct hpc_frames *frames = &walk->database->frames;
    return ARRAY_PUSH(frames, frame) ? (uint32_t)frames->count : 0;
}

static uint32_t add_call(struct walk *walk, const struct context *context, uint32_t caller)
{
    uint64_t unshared = 0;
    uint64_t *known = context->function ? map_put(&walk->functions, context->function) : &unshared;
    struct hpc_frame frame = {caller, .file = NO_FILE};
    if (!known)
        return 0;
    if (*known)
        frame.function = (uint32_t)*known - 1;
    else if (!hpc_name_frame(&walk->database->names, function_of(walk, context), STR(""), &frame) ||
             walk->name.failed)
        return 0;
    *known = frame.function + 1;
    return add_frame(walk, frame);
}

static uint32_t add_line(struct walk *walk, const struct context *context, uint32_t frame)
{
    struct hpc_frame line = walk->database->frames.items[frame - 1];
    line.line = context->line;
    return hpc_name_file(&walk->database->names, source_at(walk, context->file), &line)
               ? add_frame(walk, line)
               : 0;
}

/* Gives the context at `at`, or an entry point, its meaning, and has its children read next. */
static bool enter(struct walk *walk, uint64_t at, uint32_t id, uint64_t meaning)
{
    uint64_t *known = map_put(&walk->database->trace_ids, id);
    if (!known)
        return false;
    *known = meaning;
    const uint64_t size = number(walk, at, 8), first = number(walk, at + 8, 8);
    const bool whole = db_holds(walk->file, first, size, 1);
    if (!whole)
        db_report(walk->file, at, "a part of the call tree");
    if (!whole && !(walk->file->cut_short && db_holds(walk->file, first, 1, 1)))
        return true;
    const uint64_t end = whole ? first + size : walk->bytes.size;
    return !size || ARRAY_PUSH(&walk->pending, (struct siblings){first, end, (uint32_t)meaning});
}

/* 0 is the whole program, above the entry points. */
static bool is_new(const struct walk *walk, uint64_t at, uint32_t id)
{
    if (id && !map_find(&walk->database->trace_ids, id))
        return true;
    db_report(walk->file, at, "a context's id");
    return false;
}

static bool add_context(struct walk *walk, const struct context *context, uint32_t frame)
{
    uint64_t meaning = 0;
    if (context->is_call) {
        frame = add_call(walk, context, frame);
        meaning |= CONTEXT_IS_CALL;
    }
    if (frame && context->is_line) {
        frame = add_line(walk, context, frame);
        meaning |= CONTEXT_IS_LINE;
    }
    return frame && enter(walk, context->at, context->id, meaning | frame);
}

static bool is_within_limits(struct walk *walk, uint64_t at)
{
    if (!walk->visits_left)
        return false;
    if (hpc_names_cost(&walk->database->names) > NAMES_FLOOR + NAMES_RATIO * walk->bytes.size) {
        problems_add(walk->file->problems, SEVERITY_ERROR, walk->file->input->path, AT_BYTE(at),
                     "its names take more than the limit of 64 MiB and 32 times its size; the "
                     "rest of the call tree is left out");
        walk->visits_left = 0;
        return false;
    }
    walk->visits_left--;
    return true;
}

static bool read_pending(struct walk *walk)
{
    while (walk->pending.count) {
        struct siblings *next = &walk->pending.items[walk->pending.count - 1];
        const struct siblings siblings = *next;
        struct context context;
        if (siblings.at == siblings.end || !is_within_limits(walk, siblings.at)) {
            walk->pending.count--;
        } else if (!parse_context(walk, siblings.at, siblings.end - siblings.at, &context)) {
            db_report(walk->file, siblings.at, "a part of the call tree");
            walk->pending.count--;
        } else {
            next->at += context.size;
            if (is_new(walk, context.at, context.id) &&
                !add_context(walk, &context, siblings.frame))
                return false;
        }
    }
    return true;
}

static bool read_entry_point(struct walk *walk, uint64_t at)
{
    const uint32_t id = (uint32_t)number(walk, at + 16, 4);
    if (!is_within_limits(walk, at) || !is_new(walk, at, id))
        return true;
    const struct str name = metadb_string(walk->bytes, at + 24);
    walk->name.size = 0;
    buf_printf(&walk->name, "<%.*s>", STR_ARG(name.size ? name : STR("unknown entry")));
    const struct function_spec function = {buf_str(&walk->name), STR(""), STR("")};
    struct hpc_frame frame = {0};
    if (walk->name.failed || !hpc_name_frame(&walk->database->names, function, STR(""), &frame))
        return false;
    const uint32_t added = add_frame(walk, frame);
    return added && enter(walk, at, id, CONTEXT_IS_CALL | added) && read_pending(walk);
}

int metadb_read_tree(struct hpc_database *database, const struct db_file *file, struct str bytes,
                     struct error *err)
{
    static const struct db_section section = {"the top of the call tree", 3, 2, 1, 32};
    struct db_array entries;
    if (db_find_array(file, &section, &entries, err) < 0)
        return error_code(err);
    struct walk walk = {database, file, bytes, .visits_left = 2 * bytes.size / CONTEXT_SIZE};
    bool ok = true;
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = read_entry_point(&walk, entries.offset + i * entries.stride);
    free(walk.pending.items);
    map_release(&walk.functions);
    buf_release(&walk.name);
    return ok ? 0 : FAIL_MEMORY(err);
}
