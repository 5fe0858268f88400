/* Each line is "ADDRESS TYPE NAME [MODULE]". */
#include "symbols/kallsyms.h"

#include "base/lines.h"
#include "run/run.h"

#include <stdlib.h>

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

static int read_symbols(struct listing_pass *pass, struct env *env, const struct input *input,
                        struct error *err)
{
    struct lines lines;
    lines_open(&lines, &env->files, input);
    int result;
    while ((result = lines_next(&lines, err)) > 0)
        offer_line(pass, lines.text);
    const struct position end = AT_BYTE(lines.bytes.offset);
    lines_close(&lines);
    /* With some symbols missing, the nearest one would be a wrong name. */
    if (result < 0 && is_content_error(err))
        problems_add(&pass->lookup->problems, SEVERITY_ERROR, input->path, end,
                     "%s, so the kernel's functions have no names", err->message);
    else if (result < 0)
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
