/*
 * ELF files: DWARF for lines and inlining, and the symbol table where there is none.
 *
 * libdw only ever gets descriptors. Left to itself it would map files, open whichever others they
 * name and ask servers for more, so libdwfl is not used, and split units are not followed.
 */
#include "symbols/binary.h"

#include "run/run.h"

static void report_unread(struct lookup *lookup, const struct input *binary, const char *why)
{
    problems_add(&lookup->problems, SEVERITY_NOTE, binary->path, NOWHERE, "%s%s%s", why,
                 lookup->advice ? "; " : "", lookup->advice ? lookup->advice : "");
}

#if RANKFS_HAVE_LIBDW

#include "symbols/demangle.h"
#include "symbols/dwarf.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

struct image {
    int fd;
    Elf *elf; /* NULL if it is no ELF file */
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

/* The part of the debugging information that dwz has split off. */
struct shared_part {
    bool exists;
    struct str path, build_id;
};

static struct shared_part shared_part(Elf *elf)
{
    Elf_Scn *section = find_section(elf, ".gnu_debugaltlink");
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    struct str rest = data && data->d_buf ? (struct str){data->d_buf, data->d_size} : STR("");
    const struct str path = str_take_until(&rest, '\0');
    return (struct shared_part){section != NULL, path, rest};
}

/* Empty if it has none. */
static struct str build_id(Elf *elf)
{
    const void *id;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return size > 0 ? (struct str){id, (size_t)size} : STR("");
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
        const struct str part = shared_part(elf).path;
        if (!part.size)
            return true;
        buf_printf(&path, "%.*s%.*s", part.data[0] == '/' ? 0 : folder_size, real, STR_ARG(part));
        return add_path(paths, &path);
    }
    const struct str id = build_id(elf);
    if (id.size > 1) {
        buf_text(&path, DEBUG_FOLDER "/.build-id/");
        for (size_t i = 0; i < id.size; i++)
            buf_printf(&path, "%02x%s", (unsigned char)id.data[i], i ? "" : "/");
        buf_text(&path, ".debug");
        if (!add_path(paths, &path))
            return false;
    }
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    static const char *const folders[] = {"", ".debug/"};
    /* A debug file in .debug/ often has the name of its binary, which is not to be taken for it. */
    const bool same_name = link && strcmp(path_base(link), path_base(real)) == 0;
    for (size_t i = same_name ? 1 : 0; link && i < COUNT_OF(folders); i++) {
        buf_printf(&path, "%.*s%s%s", folder_size, real, folders[i], path_base(link));
        if (!add_path(paths, &path))
            return false;
    }
    return true;
}

int binary_debug_paths(struct env *env, const struct input *binary, struct strtab *paths,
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
            named->name = named->name ? named->name : lookup_function_name(lookup, name, NULL);
            continue;
        }
        if (!routine)
            routine = lookup_add_routine(
                lookup,
                (struct routine){lookup_function_name(lookup, name, NULL), {answer->at.file, 0}});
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
    return !build_id(binary).size || str_equal(build_id(binary), build_id(debug));
}

/* `next` is the file that was found for the shared part, or NULL. False if something is amiss. */
static bool read_dwarf(struct lookup *lookup, Elf *debug, Elf *next)
{
    const struct shared_part part = shared_part(debug);
    if (!part.exists)
        return lookup_in_dwarf(lookup, debug, NULL);
    return next && str_equal(build_id(next), part.build_id) && !shared_part(next).exists &&
           lookup_in_dwarf(lookup, debug, next);
}

/* In these, each function counts from 0 until it is loaded, so all would claim the same addresses.
 */
static bool is_unplaced(Elf *elf)
{
    GElf_Ehdr header;
    return gelf_getehdr(elf, &header) && (header.e_type == ET_REL || header.e_machine == EM_CUDA);
}

static void read_images(struct lookup *lookup, struct image *images, const struct input *files,
                        size_t count)
{
    if (is_unplaced(images[0].elf)) {
        report_unread(lookup, &files[0], "is GPU or object code whose addresses are not final");
        return;
    }
    size_t debug = 0;
    if (!has_dwarf(images[0].elf) && count > 1 && images[1].elf) {
        debug = is_same_build(images[0].elf, images[1].elf);
        if (!debug)
            problems_add(&lookup->problems, SEVERITY_NOTE, files[1].path, NOWHERE,
                         "is from another build of %s, and is not used", files[0].path);
    }
    Elf *next = debug + 1 < count ? images[debug + 1].elf : NULL;
    if (has_dwarf(images[debug].elf) && !read_dwarf(lookup, images[debug].elf, next))
        problems_add(&lookup->problems, SEVERITY_NOTE, files[debug].path, NOWHERE,
                     "has debugging information that is damaged or incomplete, so lines may be "
                     "missing");
    if (lookup->too_deep)
        problems_add(&lookup->problems, SEVERITY_NOTE, files[debug].path, NOWHERE,
                     "has debugging information that nests deeper than the limit of 512; the "
                     "deeper inlined calls count as their caller");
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

int binary_debug_paths(struct env *env, const struct input *binary, struct strtab *paths,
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
    report_unread(lookup, &files[0], "is not read, because this rankfs was built without libdw");
    return problems_check(&lookup->problems, err);
}

#endif
