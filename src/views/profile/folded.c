#include "views/profile/folded.h"

#include "analysis/profile/outline.h"
#include "base/escape.h"
#include "base/hash.h"
#include "merge/pager.h"

#include <math.h>
#include <stdlib.h>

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
    struct str *names; /* by function; escaped, in `arena` */
    struct arena arena;
    struct frame *frames;
    size_t count;
    uint64_t size, fingerprint;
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
        folded->fingerprint = hash_bytes(folded->fingerprint, name.data, name.size);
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

/* Some bytes of the file. */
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

/* A line can be far longer than a page, so the parts are not lines but runs of PAGE_BYTES. */
static uint64_t locate(const void *source, uint64_t *offset)
{
    (void)source;
    const uint64_t part = *offset / PAGE_BYTES;
    *offset %= PAGE_BYTES;
    return part;
}

static int render_page(void *source, uint64_t *part, struct buf *out, struct error *err)
{
    const struct folded *folded = source;
    const uint64_t start = *part * PAGE_BYTES;
    const size_t size = (size_t)MIN(folded->size - start, PAGE_BYTES);
    const struct block *block = &(struct block){buf_room(out, size), start, start + size};
    if (!block->bytes)
        return FAIL_MEMORY(err);
    out->size = size;
    ++*part;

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

static void release(void *source)
{
    struct folded *folded = source;
    arena_release(&folded->arena);
    free(folded->names);
    free(folded->frames);
    free(folded);
}

/* NULL if memory is out. */
static struct folded *lay_out(const struct profile *profile, const struct outline *outline)
{
    struct folded *folded = calloc(1, sizeof *folded);
    if (!folded)
        return NULL;
    folded->names = array_new(profile->functions.specs.count, sizeof *folded->names);
    folded->frames = array_new(outline->count, sizeof *folded->frames);
    if (folded->names && folded->frames && escape_names(folded, profile) &&
        measure_lines(folded, outline))
        return folded;
    release(folded);
    return NULL;
}

struct content *folded_open(struct env *env, const struct profile *profile,
                            const struct metric *metric, struct error *err)
{
    struct outline outline;
    if (outline_build(&outline, profile, metric, err) < 0)
        return NULL;
    struct folded *folded = lay_out(profile, &outline);
    outline_release(&outline);
    struct pages pages = {folded, render_page, release, locate};
    if (folded) {
        const size_t frames_size = folded->count * sizeof *folded->frames;
        pages.size = folded->size;
        pages.fingerprint = hash_bytes(folded->fingerprint, folded->frames, frames_size);
        pages.cost = sizeof *folded + frames_size + folded->arena.cost +
                     profile->functions.specs.count * sizeof *folded->names;
    }
    return pager_open(env, pages, err);
}
