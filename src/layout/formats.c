#include "layout/formats.h"

#include "layout/folders/log.h"
#include "layout/folders/profile.h"
#include "layout/folders/trace.h"

#include <assert.h>

/*
 * In the order in which they may claim files. NAME stands for NAME_format in formats/NAME/format.c.
 * One with files of its own also has NAME_layout in layout/runs/NAME.c.
 */
/* clang-format off */
#define FORMATS(PLAIN, WITH_FILES) \
    WITH_FILES(tau) \
    WITH_FILES(hpctoolkit) \
    PLAIN(otf2) \
    PLAIN(cube) \
    WITH_FILES(flight) \
    WITH_FILES(chrome) \
    WITH_FILES(otfcpt) \
    WITH_FILES(superpmi) \
    WITH_FILES(cilk) \
    PLAIN(stacks) \
    PLAIN(logs) \
    WITH_FILES(tables) \
    WITH_FILES(compare) \
    WITH_FILES(diagnosis)
/* clang-format on */

#define DECLARE(name) extern const struct format name##_format;
#define DECLARE_WITH_FILES(name) DECLARE(name) extern const struct layout name##_layout;
#define ROW(name) {&name##_format, &no_layout},
#define ROW_WITH_FILES(name) {&name##_format, &name##_layout},

FORMATS(DECLARE, DECLARE_WITH_FILES)

static const struct layout no_layout = {0};

static const struct {
    const struct format *format;
    const struct layout *layout;
} table[] = {FORMATS(ROW, ROW_WITH_FILES)};

const struct format *format_at(size_t index)
{
    return index < COUNT_OF(table) ? table[index].format : NULL;
}

static const struct layout *layout_of(const struct run *run)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(table) && table[i].format != run->format)
        i++;
    assert(table[i].format == run->format);
    return table[i].layout;
}

const struct entry *run_own_entries(const struct run *run)
{
    return layout_of(run)->entries;
}

int run_workers(const struct scope *scope, struct table *out, struct error *err)
{
    const struct layout *layout = layout_of(scope->run);
    return (layout->workers ? layout->workers : scope->run->format->workers)(scope, out, err);
}

int run_check_selection(const struct scope *scope, struct error *err)
{
    const struct layout *layout = layout_of(scope->run);
    return layout->check_selection ? layout->check_selection(scope, err) : 0;
}

int run_problems(const struct scope *scope, struct problems *out, struct error *err)
{
    const struct format *format = scope->run->format;
    const struct layout *layout = layout_of(scope->run);
    problems_join(out, &scope->run->notes);
    if (layout->problems)
        return layout->problems(scope, out, err);
    if (trace_problems(scope, out, err) < 0 || profile_problems(scope, out, err) < 0 ||
        log_problems(scope, out, err) < 0)
        return error_code(err);
    return format->problems ? format->problems(scope, out, err) : 0;
}
