/* Each line is "ADDRESS TYPE NAME [MODULE]". */
#include "symbols/kallsyms.h"

#include "base/lines.h"
#include "run/run.h"

#include <lzma.h>
#include <stdlib.h>

#define XZ_MAGIC "\3757zXZ"

enum {
    CHUNK_SIZE = 64 << 10,
    LONGEST_SYMBOL_LINE = 4096,
    MOST_DECODER_MEMORY = 128 << 20
};

#define LARGEST_SYMBOL_LIST ((uint64_t)1 << 30)

/* The highest symbol so far between a wanted address and the one before it. */
struct nearest_symbol {
    uint64_t address;
    struct buf name;
};

struct listing_pass {
    struct lookup *lookup;
    struct nearest_symbol *nearest; /* by wanted address */
    uint64_t symbols;
};

static void offer_line(struct listing_pass *pass, struct str line)
{
    char digits[17] = "", *end;
    const struct str number = str_take_word(&line), type = str_take_word(&line);
    const struct str name = str_take_word(&line), module = str_trim(line);
    if (number.size >= sizeof digits || !name.size || !(str_is(type, "t") || str_is(type, "T")))
        return;
    const uint64_t address = strtoull(memcpy(digits, number.data, number.size), &end, 16);
    if (*end || !address) /* a kernel that hides its addresses gives zeros */
        return;
    pass->symbols++;
    const size_t above = lookup_seek(pass->lookup, address);
    if (above == pass->lookup->count || pass->nearest[above].address >= address)
        return;
    struct nearest_symbol *nearest = &pass->nearest[above];
    nearest->address = address;
    nearest->name.size = 0;
    buf_str_add(&nearest->name, name);
    buf_char(&nearest->name, ' ');
    buf_str_add(&nearest->name, module.size ? module : STR("[vmlinux]"));
    pass->lookup->failed |= nearest->name.failed;
}

/* Offers the whole lines among the first `size` bytes, and moves the rest to the front. */
static size_t offer_lines(struct listing_pass *pass, char *text, size_t size)
{
    struct str rest = {text, size};
    while (memchr(rest.data, '\n', rest.size))
        offer_line(pass, str_take_until(&rest, '\n'));
    if (rest.size > LONGEST_SYMBOL_LINE)
        return 0;
    memmove(text, rest.data, rest.size);
    return rest.size;
}

static int decompress(struct listing_pass *pass, lzma_stream *xz, struct env *env,
                      const struct input *input, char *chunks, struct error *err)
{
    char *const text = chunks + CHUNK_SIZE;
    size_t held = 0;
    lzma_ret status = lzma_stream_decoder(xz, MOST_DECODER_MEMORY, LZMA_CONCATENATED);
    while (status == LZMA_OK && xz->total_out <= LARGEST_SYMBOL_LIST) {
        if (!xz->avail_in) {
            xz->next_in = (const uint8_t *)chunks;
            xz->avail_in = MIN(input->size - xz->total_in, CHUNK_SIZE);
            if (input_read(&env->files, input, chunks, xz->avail_in, xz->total_in, err) < 0)
                return error_code(err);
        }
        xz->next_out = (uint8_t *)text + held;
        xz->avail_out = CHUNK_SIZE - held;
        status = lzma_code(xz, xz->avail_in ? LZMA_RUN : LZMA_FINISH);
        held = offer_lines(pass, text, CHUNK_SIZE - xz->avail_out);
    }
    if (status == LZMA_MEM_ERROR)
        return FAIL_MEMORY(err);
    if (status == LZMA_STREAM_END) {
        offer_line(pass, (struct str){text, held});
        return 0;
    }
    /* With some symbols missing, the nearest one would be a wrong name. */
    problems_add(&pass->lookup->problems, SEVERITY_ERROR, input->path, AT_BYTE(xz->total_in),
                 "%s, so the kernel's functions have no names",
                 status == LZMA_OK               ? "unpacks to more than the limit of 1 GiB"
                 : status == LZMA_MEMLIMIT_ERROR ? "takes more than the limit of 128 MiB to unpack"
                                                 : "is a damaged or incomplete xz file");
    return 0;
}

static int read_compressed(struct listing_pass *pass, struct env *env, const struct input *input,
                           struct error *err)
{
    lzma_stream xz = LZMA_STREAM_INIT;
    char *chunks = malloc(2 * CHUNK_SIZE);
    const int result = chunks ? decompress(pass, &xz, env, input, chunks, err) : FAIL_MEMORY(err);
    lzma_end(&xz);
    free(chunks);
    return result;
}

static int read_plain(struct listing_pass *pass, struct env *env, const struct input *input,
                      struct error *err)
{
    struct lines lines;
    lines_open(&lines, &env->files, input);
    int result;
    while ((result = lines_next(&lines, err)) > 0)
        offer_line(pass, lines.text);
    lines_close(&lines);
    return result;
}

static int read_symbols(struct listing_pass *pass, struct env *env, const struct input *input,
                        struct error *err)
{
    struct buf head = {0};
    int result = input_load(&env->files, input, strlen(XZ_MAGIC), &head, err);
    if (result == 0)
        result = str_is(buf_str(&head), XZ_MAGIC) ? read_compressed(pass, env, input, err)
                                                  : read_plain(pass, env, input, err);
    buf_release(&head);
    if (result < 0)
        return run_blame(input, err, &pass->lookup->problems);
    if (!pass->symbols && !pass->lookup->problems.count)
        problems_add(&pass->lookup->problems, SEVERITY_NOTE, input->path, NOWHERE,
                     "has no addresses of functions; the kernel hides them unless "
                     "kernel.kptr_restrict is 0");
    return 0;
}

int lookup_in_kallsyms(struct lookup *lookup, struct env *env, const struct input *symbols,
                       struct error *err)
{
    struct listing_pass pass = {lookup, array_new(lookup->count, sizeof *pass.nearest)};
    if (!pass.nearest)
        return FAIL_MEMORY(err);
    const int result = read_symbols(&pass, env, symbols, err);
    uint32_t routine = 0;
    for (size_t i = 0; i < lookup->count; i++) {
        struct buf *name = &pass.nearest[i].name;
        if (name->size && !lookup->problems.count)
            routine =
                lookup_add_routine(lookup, (struct routine){lookup_string(lookup, buf_str(name))});
        lookup->answers[i].routine = routine;
        buf_release(name);
    }
    free(pass.nearest);
    return result;
}
