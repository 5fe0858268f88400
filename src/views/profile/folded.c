#include "views/profile/folded.h"

#include "analysis/profile/outline.h"
#include "base/escape.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>

enum {
    BLOCK_SIZE = 256 * 1024
};

#define NO_CALLER UINT32_MAX

/* A row of the outline. Its line is "caller;...;name value\n", or nothing if the value is 0. */
struct frame {
    uint32_t caller; /* a frame, or NO_CALLER */
    uint32_t function;
    uint64_t stack_size; /* the bytes of its line up to the end of its name */
    uint64_t line_end;   /* in the file */
    double value;
};

struct folded {
    struct content content;
    struct env *env;
    struct str *names; /* by function; escaped, in `arena` */
    struct arena arena;
    struct frame *frames;
    size_t count;
    uint64_t size;
};

/* A semicolon would start another frame. */
static void add_name(struct buf *out, struct str name)
{
    for (const char *semicolon; (semicolon = str_find(name, ";"));) {
        const size_t size = (size_t)(semicolon - name.data);
        escape_plain(out, (struct str){name.data, size});
        buf_text(out, "\\x3b");
        name = str_from(name, size + 1);
    }
    escape_plain(out, name);
}

/* Readers of folded stacks know no exponents. */
static void add_decimal(struct buf *out, double value)
{
    const double size = fabs(value);
    if (size >= 1e-4 && size < 1e15) {
        buf_double(out, value);
    } else if (size < 1) {
        buf_printf(out, "%.*f", 14 - (int)floor(log10(size)), value);
        while (!out->failed && out->data[out->size - 1] == '0')
            out->size--;
    } else {
        buf_printf(out, "%.0f", value);
    }
}

/* What follows the stack in a line. Valid until `scratch` changes. */
static struct str line_tail(struct buf *scratch, double value)
{
    scratch->size = 0;
    buf_char(scratch, ' ');
    add_decimal(scratch, value);
    buf_char(scratch, '\n');
    return buf_str(scratch);
}

/* False if memory is out. */
static bool escape_names(struct folded *folded, const struct profile *profile)
{
    struct buf name = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < profile->functions.specs.count; i++) {
        name.size = 0;
        add_name(&name, profile_function(profile, i)->name);
        folded->names[i] = (struct str){arena_copy(&folded->arena, buf_str(&name)), name.size};
        ok = !name.failed && folded->names[i].data;
        folded->content.fingerprint = hash_bytes(folded->content.fingerprint, name.data, name.size);
    }
    buf_release(&name);
    return ok;
}

/* False if memory is out. */
static bool measure_lines(struct folded *folded, const struct outline *outline)
{
    uint32_t callers[DEEPEST_NODE + 2] = {NO_CALLER}; /* by depth */
    struct buf scratch = {0};
    for (uint32_t i = 0; i < outline->count; i++) {
        const struct outline_row *row = &outline->rows[i];
        struct frame frame = {callers[row->depth], row->function, .value = row->exclusive};
        callers[row->depth + 1] = i;
        frame.stack_size = folded->names[frame.function].size;
        if (frame.caller != NO_CALLER)
            frame.stack_size += folded->frames[frame.caller].stack_size + strlen(";");
        if (frame.value != 0)
            folded->size += frame.stack_size + line_tail(&scratch, frame.value).size;
        frame.line_end = folded->size;
        folded->frames[folded->count++] = frame;
    }
    const bool ok = !scratch.failed;
    buf_release(&scratch);
    return ok;
}

/* Some bytes of the file. A memo value. */
struct block {
    char *bytes;
    uint64_t start, end;
};

/* Copies the part of `text` that lies in the block, if `text` is at offset `at` of the file. */
static void block_put(const struct block *block, uint64_t at, struct str text)
{
    const uint64_t from = MAX(at, block->start), to = MIN(at + text.size, block->end);
    if (from < to)
        memcpy(block->bytes + (from - block->start), text.data + (from - at), (size_t)(to - from));
}

static void put_line(const struct folded *folded, size_t index, const struct block *block,
                     struct buf *scratch)
{
    const struct frame *own = &folded->frames[index];
    const uint64_t start = index ? own[-1].line_end : 0;
    block_put(block, start + own->stack_size, line_tail(scratch, own->value));
    for (size_t at = index; at != NO_CALLER; at = folded->frames[at].caller) {
        const struct frame *frame = &folded->frames[at];
        const struct str name = folded->names[frame->function];
        block_put(block, start + frame->stack_size - name.size, name);
        if (frame != own)
            block_put(block, start + frame->stack_size, STR(";"));
    }
}

struct block_request {
    const struct folded *folded;
    uint64_t start;
};

static int build_block(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct block_request *request = arg;
    const struct folded *folded = request->folded;
    struct block *block = value;
    *cost = (size_t)MIN(folded->size - request->start, BLOCK_SIZE);
    *block = (struct block){malloc(*cost), request->start, request->start + *cost};
    if (!block->bytes)
        return FAIL_MEMORY(err);

    struct buf scratch = {0};
    size_t at;
    BISECT(at, folded->count, folded->frames[at].line_end <= block->start);
    for (uint64_t done = block->start; done < block->end; done = folded->frames[at++].line_end)
        if (folded->frames[at].value != 0)
            put_line(folded, at, block, &scratch);
    const int result = buf_check(&scratch, err);
    buf_release(&scratch);
    return result;
}

static void release_block(void *value)
{
    free(((struct block *)value)->bytes);
}

static int folded_chunk(struct content *content, uint64_t offset, struct chunk *chunk,
                        struct error *err)
{
    static const struct memo_type type = {sizeof(struct block), build_block, release_block};
    const struct folded *folded = (const struct folded *)content;
    *chunk = (struct chunk){STR(""), NULL};
    if (offset >= folded->size)
        return 0;
    const struct block_request request = {folded, offset - offset % BLOCK_SIZE};
    const struct block *block =
        memo_get(folded->env->blocks, &type, hash_u64(content->fingerprint, request.start),
                 &request, NULL, err);
    if (!block)
        return error_code(err);
    *chunk = (struct chunk){{block->bytes + (offset - block->start), (size_t)(block->end - offset)},
                            block};
    return 0;
}

static int folded_size(struct content *content, uint64_t *size, struct error *err)
{
    (void)err;
    *size = ((const struct folded *)content)->size;
    return 0;
}

static void folded_close(struct content *content)
{
    struct folded *folded = (struct folded *)content;
    arena_release(&folded->arena);
    free(folded->names);
    free(folded->frames);
    free(folded);
}

/* False if memory is out. */
static bool lay_out(struct folded *folded, const struct profile *profile,
                    const struct outline *outline)
{
    const size_t functions = profile->functions.specs.count;
    folded->names = array_new(functions, sizeof *folded->names);
    folded->frames = array_new(outline->count, sizeof *folded->frames);
    const bool ok = folded->names && folded->frames && escape_names(folded, profile) &&
                    measure_lines(folded, outline);
    const size_t frames_size = folded->count * sizeof *folded->frames;
    folded->content.fingerprint =
        hash_bytes(folded->content.fingerprint, folded->frames, frames_size);
    folded->content.cost =
        sizeof *folded + frames_size + functions * sizeof *folded->names + folded->arena.cost;
    return ok;
}

struct content *folded_open(struct env *env, const struct profile *profile,
                            const struct metric *metric, struct error *err)
{
    static const struct content_ops ops = {folded_size, folded_chunk, folded_close};
    struct outline outline;
    if (outline_build(&outline, profile, metric, err) < 0)
        return NULL;
    struct folded *folded = malloc(sizeof *folded);
    if (folded)
        *folded = (struct folded){{&ops}, env};
    const bool ok = folded && lay_out(folded, profile, &outline);
    outline_release(&outline);
    if (ok)
        return &folded->content;
    if (folded)
        folded_close(&folded->content);
    error_set(err, ENOMEM, "out of memory");
    return NULL;
}
