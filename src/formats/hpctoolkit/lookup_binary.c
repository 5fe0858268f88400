/*
 * ELF files: DWARF for lines and inlining, and the symbol table where there is none.
 *
 * libdw only ever gets descriptors. Left to itself it would map files, open whichever others they
 * name and ask servers for more, so libdwfl is not used, and split units are not followed.
 */
#include "formats/hpctoolkit/lookup.h"

#include "model/run.h"

#if RANKFS_HAVE_LIBDW

#define HAVE_DECL_BASENAME 1 /* or libiberty declares it anew */
#include <demangle.h>
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

enum {
    DEEPEST_ENTRY = 512
};

struct image {
    int fd;
    Elf *elf; /* NULL if it is no ELF file */
    Dwarf *dwarf;
};

/* Neither library tells a failed system call from a damaged file, but errno does. */
static int check_errno(const struct input *input, struct error *err)
{
    return errno == ENOMEM || errno == EIO || errno == ESTALE ? FAIL_ERRNO(err, "%s", input->path)
                                                              : 0;
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static int image_open(struct image *image, struct env *env, const struct input *input,
                      struct error *err)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    *image = (struct image){.fd = input_open(&env->files, input, err)};
    if (image->fd < 0)
        return image->fd;
    errno = 0;
    image->elf = elf_begin(image->fd, ELF_C_READ, NULL);
    if (image->elf && elf_kind(image->elf) != ELF_K_ELF) {
        elf_end(image->elf);
        image->elf = NULL;
    }
    return check_errno(input, err);
}

static void image_close(struct image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
}

static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(elf, names, header.sh_name);
        if (name && strcmp(name, wanted) == 0)
            return section;
    }
    return NULL;
}

static bool has_dwarf(Elf *elf)
{
    return find_section(elf, ".debug_info") || find_section(elf, ".zdebug_info");
}

/* The path of the file that holds the part which dwz has split off; empty if there is none. */
static struct str shared_part(Elf *elf)
{
    Elf_Scn *section = find_section(elf, ".gnu_debugaltlink");
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return STR("");
    return (struct str){data->d_buf, strnlen(data->d_buf, data->d_size)};
}

static bool add_path(struct strtab *paths, struct buf *path)
{
    const bool added = !path->failed && strtab_add(paths, buf_str(path)) != STRTAB_NONE;
    buf_release(path);
    return added;
}

static bool add_next_files(Elf *elf, const char *real, struct strtab *paths)
{
    const int folder_size = (int)(path_base(real) - real);
    struct buf path = {0};
    if (has_dwarf(elf)) {
        const struct str part = shared_part(elf);
        if (!part.size)
            return true;
        buf_printf(&path, "%.*s%.*s", part.data[0] == '/' ? 0 : folder_size, real, STR_ARG(part));
        return add_path(paths, &path);
    }
    const void *id;
    const ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
    if (id_size > 1) {
        buf_text(&path, DEBUG_FOLDER "/.build-id/");
        for (ssize_t i = 0; i < id_size; i++)
            buf_printf(&path, "%02x%s", ((const unsigned char *)id)[i], i ? "" : "/");
        buf_text(&path, ".debug");
        if (!add_path(paths, &path))
            return false;
    }
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    static const char *const folders[] = {"", ".debug/"};
    for (size_t i = 0; link && i < COUNT_OF(folders); i++) {
        buf_printf(&path, "%.*s%s%s", folder_size, real, folders[i], path_base(link));
        if (!add_path(paths, &path))
            return false;
    }
    return true;
}

int binary_next_file(struct env *env, const struct input *binary, struct strtab *paths,
                     struct error *err)
{
    struct image image;
    int result = image_open(&image, env, binary, err);
    if (result == 0 && image.elf) {
        const char *real = binary->resolved ? binary->resolved : binary->path;
        result =
            add_next_files(image.elf, real, paths) ? check_errno(binary, err) : FAIL_MEMORY(err);
    }
    const bool is_elf = image.elf != NULL;
    image_close(&image);
    return result < 0 ? result : is_elf;
}

static void add_demangled(const char *part, size_t size, void *out)
{
    buf_add(out, part, size);
}

/* The name's id, demangled if it is C++; or `fallback`'s, if that is given and it is not. */
static uint32_t name_string(struct lookup *lookup, const char *name, const char *fallback)
{
    struct buf text = {0};
    const bool mangled =
        cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, add_demangled, &text);
    lookup->failed |= text.failed;
    const uint32_t id =
        lookup_string(lookup, mangled ? buf_str(&text) : str_of(fallback ? fallback : name));
    buf_release(&text);
    return id;
}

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

/* Where an entry was declared or called. The file is numbered by the unit that has the attribute.
 */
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
        routine.name = name_string(unit->lookup, linked ? linked : name, name);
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
    if (depth > DEEPEST_ENTRY || dwarf_child(parent, &die) != 0)
        return;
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

/* `images` are the one with the DWARF and those after it. False if it cannot be used. */
static bool read_dwarf(struct lookup *lookup, struct image *images, size_t count)
{
    images[0].dwarf = dwarf_begin_elf(images[0].elf, DWARF_C_READ, NULL);
    if (!images[0].dwarf)
        return false;
    if (find_section(images[0].elf, ".gnu_debugaltlink")) {
        if (count < 2 || !images[1].elf || find_section(images[1].elf, ".gnu_debugaltlink"))
            return false;
        images[1].dwarf = dwarf_begin_elf(images[1].elf, DWARF_C_READ, NULL);
        if (!images[1].dwarf)
            return false;
        dwarf_setalt(images[0].dwarf, images[1].dwarf);
    }
    struct unit unit = {lookup};
    int status;
    for (Dwarf_CU *cu = NULL;
         (status = dwarf_get_units(images[0].dwarf, cu, &cu, NULL, NULL, &unit.die, NULL)) == 0;)
        if (unit.die.cu)
            read_unit(&unit);
    return status > 0;
}

/* The function that an answer's routine was inlined into, or is. */
static struct routine *outermost(struct lookup *lookup, uint32_t routine)
{
    while (lookup->routines.items[routine - 1].host)
        routine = lookup->routines.items[routine - 1].host;
    return &lookup->routines.items[routine - 1];
}

static void apply_symbol(struct lookup *lookup, const GElf_Sym *symbol, const char *name)
{
    uint32_t routine = 0;
    for (size_t i = lookup_seek(lookup, symbol->st_value);
         i < lookup->count && lookup->addresses[i] - symbol->st_value < symbol->st_size; i++) {
        struct answer *answer = &lookup->answers[i];
        if (answer->routine) {
            struct routine *named = outermost(lookup, answer->routine);
            named->name = named->name ? named->name : name_string(lookup, name, NULL);
            continue;
        }
        if (!routine)
            routine = lookup_add_routine(
                lookup, (struct routine){name_string(lookup, name, NULL), {answer->at.file, 0}});
        answer->routine = routine;
    }
}

/* Names what DWARF has not. Of several names for one function, one without a leading _ is best. */
static void read_symbols(struct lookup *lookup, Elf *elf, const char *table, bool reserved)
{
    Elf_Scn *section = find_section(elf, table);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!data || !gelf_getshdr(section, &header))
        return;
    for (int i = 0; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
        const unsigned type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && name[0] && (name[0] == '_') == reserved)
            apply_symbol(lookup, &symbol, name);
    }
}

/* A debug file that was left over from another build would give wrong names. */
static bool is_same_build(Elf *binary, Elf *debug)
{
    const void *ours, *theirs;
    const ssize_t size = dwelf_elf_gnu_build_id(binary, &ours);
    return size <= 0 || (dwelf_elf_gnu_build_id(debug, &theirs) == size &&
                         memcmp(ours, theirs, (size_t)size) == 0);
}

static void read_images(struct lookup *lookup, struct image *images, const struct input *files,
                        size_t count)
{
    size_t debug = 0;
    if (!has_dwarf(images[0].elf) && count > 1 && images[1].elf) {
        debug = is_same_build(images[0].elf, images[1].elf);
        if (!debug)
            problems_add(&lookup->problems, SEVERITY_NOTE, files[1].path, NOWHERE,
                         "is from another build of %s, and is not used", files[0].path);
    }
    if (has_dwarf(images[debug].elf) && !read_dwarf(lookup, images + debug, count - debug))
        problems_add(&lookup->problems, SEVERITY_NOTE, files[debug].path, NOWHERE,
                     "has debugging information that is damaged or incomplete, so lines may be "
                     "missing");
    for (int reserved = 0; reserved < 2; reserved++) {
        read_symbols(lookup, images[debug].elf, ".symtab", reserved);
        read_symbols(lookup, images[0].elf, ".dynsym", reserved);
    }
}

int lookup_in_binary(struct lookup *lookup, struct env *env, const struct input *files,
                     size_t count, struct error *err)
{
    struct image images[MOST_BINARY_FILES];
    size_t opened = 0;
    int result = 0;
    for (; opened < count && result == 0; opened++)
        result = image_open(&images[opened], env, &files[opened], err);
    if (result == 0 && opened && images[0].elf) {
        read_images(lookup, images, files, count);
        result = check_errno(&files[0], err);
    }
    for (size_t i = 0; i < opened; i++)
        image_close(&images[i]);
    return result;
}

#else

int binary_next_file(struct env *env, const struct input *binary, struct strtab *paths,
                     struct error *err)
{
    (void)paths;
    struct buf head = {0};
    const int result = input_load(&env->files, binary, 4, &head, err);
    const bool is_elf = str_is(buf_str(&head), "\177ELF");
    buf_release(&head);
    return result < 0 ? result : is_elf;
}

int lookup_in_binary(struct lookup *lookup, struct env *env, const struct input *files,
                     size_t count, struct error *err)
{
    (void)env;
    (void)count;
    problems_add(&lookup->problems, SEVERITY_NOTE, files[0].path, NOWHERE,
                 "is not read, because this rankfs was built without libdw; run hpcstruct on the "
                 "measurements to name its functions");
    return problems_check(&lookup->problems, err);
}

#endif
