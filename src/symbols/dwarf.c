#include "symbols/lookup.h"

#if RANKFS_HAVE_LIBDW

#include "symbols/demangle.h"
#include "symbols/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <setjmp.h>

enum {
    DEEPEST_ENTRY = 512
};

struct unit {
    struct lookup *lookup;
    Dwarf_Die die;
    const char *folder; /* where it was compiled; may be NULL */
};

static uint32_t file_string(const struct unit *unit, const char *file)
{
    char path[PATH_MAX];
    if (!file)
        return 0;
    /* libdw has already joined the unit's folder to the files that lie directly in it. */
    const bool joined = file[0] != '/' && unit->folder && unit->folder[0] == '/' &&
                        path_join(path, unit->folder, file);
    return lookup_string(unit->lookup, str_of(joined ? path : file));
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Where an entry was declared or called. The unit that has the attribute numbers the file. */
static struct source_line line_of(const struct unit *unit, Dwarf_Die *die, unsigned file_name,
                                  unsigned line_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0, index;
    Dwarf_Die owner;
    Dwarf_Files *files;
    dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &line);
    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return (struct source_line){0};
    return (struct source_line){file_string(unit, dwarf_filesrc(files, index, NULL, NULL)),
                                (uint32_t)line};
}

static uint32_t add_routine(const struct unit *unit, Dwarf_Die *die, uint32_t host)
{
    const char *name = text_attribute(die, DW_AT_name);
    const char *linked = text_attribute(die, DW_AT_linkage_name);
    if (!linked)
        linked = text_attribute(die, DW_AT_MIPS_linkage_name);
    struct routine routine = {.start = line_of(unit, die, DW_AT_decl_file, DW_AT_decl_line)};
    if (linked || name)
        routine.name = lookup_function_name(unit->lookup, linked ? linked : name, name);
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine) {
        routine.host = host;
        routine.call = line_of(unit, die, DW_AT_call_file, DW_AT_call_line);
    }
    return lookup_add_routine(unit->lookup, routine);
}

/* Steps through the wanted addresses that an entry's code covers. Zero it, then set `die`. */
struct coverage {
    Dwarf_Die *die;
    ptrdiff_t range;
    Dwarf_Addr base, end;
    size_t index;
};

static bool next_covered(const struct lookup *lookup, struct coverage *coverage)
{
    for (coverage->index++;
         coverage->index >= lookup->count || lookup->addresses[coverage->index] >= coverage->end;) {
        Dwarf_Addr start;
        coverage->range =
            dwarf_ranges(coverage->die, coverage->range, &coverage->base, &start, &coverage->end);
        if (coverage->range <= 0)
            return false;
        /* The linker moves the code that it has discarded to address 0. */
        coverage->index = start ? lookup_seek(lookup, start) : lookup->count;
    }
    return true;
}

/* Inner entries come later, and so take their addresses over from the outer. */
static void walk_entries(const struct unit *unit, Dwarf_Die *parent, uint32_t host, unsigned depth)
{
    Dwarf_Die die;
    if (dwarf_child(parent, &die) != 0)
        return;
    if (depth >= DEEPEST_ENTRY) {
        unit->lookup->too_deep = true;
        return;
    }
    do {
        const int tag = dwarf_tag(&die);
        uint32_t routine = 0;
        if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
            for (struct coverage c = {&die}; next_covered(unit->lookup, &c);) {
                if (!routine)
                    routine = add_routine(unit, &die, host);
                unit->lookup->answers[c.index].routine = routine;
            }
        }
        /* Even a function that covers nothing may hold others: lambdas, and OpenMP regions. */
        if (routine || tag != DW_TAG_inlined_subroutine)
            walk_entries(unit, &die, routine ? routine : host, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void read_unit(struct unit *unit)
{
    bool any = false;
    unit->folder = text_attribute(&unit->die, DW_AT_comp_dir);
    for (struct coverage c = {&unit->die}; next_covered(unit->lookup, &c); any = true) {
        Dwarf_Line *line = dwarf_getsrc_die(&unit->die, unit->lookup->addresses[c.index]);
        int number;
        if (line && dwarf_lineno(line, &number) == 0)
            unit->lookup->answers[c.index].at = (struct source_line){
                file_string(unit, dwarf_linesrc(line, NULL, NULL)), (uint32_t)number};
    }
    if (any)
        walk_entries(unit, &unit->die, 0, 0);
}

static bool read_units(struct lookup *lookup, Dwarf *dwarf)
{
    struct unit unit = {lookup};
    int status;
    for (Dwarf_CU *cu = NULL;
         (status = dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit.die, NULL)) == 0;)
        if (unit.die.cu)
            read_unit(&unit);
    return status > 0;
}

/* Without memory, libdw calls a handler that must not return. Its own one ends the process. */
static _Thread_local jmp_buf out_of_memory;

static __attribute__((noreturn)) void abandon_units(void)
{
    longjmp(out_of_memory, 1);
}

static bool try_units(struct lookup *lookup, Dwarf *dwarf, Dwarf *shared)
{
    if (setjmp(out_of_memory)) {
        lookup->failed = true;
        return false;
    }
    dwarf_new_oom_handler(dwarf, abandon_units);
    if (shared) {
        dwarf_new_oom_handler(shared, abandon_units);
        dwarf_setalt(dwarf, shared);
    }
    return read_units(lookup, dwarf);
}

bool lookup_in_dwarf(struct lookup *lookup, Elf *debug, Elf *shared)
{
    Dwarf *dwarf = dwarf_begin_elf(debug, DWARF_C_READ, NULL);
    Dwarf *part = shared ? dwarf_begin_elf(shared, DWARF_C_READ, NULL) : NULL;
    const bool whole = dwarf && (part || !shared) && try_units(lookup, dwarf, part);
    dwarf_end(dwarf);
    dwarf_end(part);
    return whole;
}

#endif
