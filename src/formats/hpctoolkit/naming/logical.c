/*
 * After the magic, each function has an id, a name, a byte that says whether that is a C++ symbol,
 * a file and a line. The first versions lack that byte, and nothing marks them.
 */
#include "formats/hpctoolkit/naming/logical.h"

#include "base/byte_reader.h"
#include "formats/hpctoolkit/encoding/bytes.h"
#include "run/run.h"
#include "symbols/demangle.h"

#define MAGIC "HPCLOGICAL"

enum {
    LARGEST_FILE = 64 << 20,
    MANGLED = 1
};

struct stanza {
    uint32_t id, line;
    struct str name, file;
    uint64_t mangling;
};

bool is_logical_module(const char *path)
{
    const struct str folder = {path, (size_t)(path_base(path) - path)};
    const char *dot = strrchr(path_base(path), '.');
    return (str_is(folder, "logical/") || str_ends(folder, "/logical/")) && dot && dot[1] &&
           !dot[1 + strspn(dot + 1, "0123456789abcdef")];
}

/* False at the end or at damage, and then `in` stays in front of that. */
static bool take_stanza(struct fields *in, bool has_mangling, struct stanza *stanza)
{
    struct fields rest = *in;
    stanza->id = take_u32(&rest);
    stanza->name = take_string(&rest);
    stanza->mangling = has_mangling ? take_number(&rest, 1) : 0;
    stanza->file = take_string(&rest);
    stanza->line = take_u32(&rest);
    if (rest.ran_out || !stanza->id || stanza->mangling > MANGLED)
        return false;
    *in = rest;
    return true;
}

static size_t readable_size(struct fields in, bool has_mangling)
{
    struct stanza stanza;
    while (take_stanza(&in, has_mangling, &stanza))
        continue;
    return in.at;
}

/* Code outside every function has no name, and goes by its file. */
static uint32_t name_of(struct lookup *lookup, const struct stanza *stanza)
{
    const uint32_t name = lookup_string(lookup, stanza->name.size ? stanza->name : stanza->file);
#if RANKFS_HAVE_LIBDW
    if (stanza->mangling == MANGLED)
        return lookup_function_name(lookup, strtab_get(&lookup->strings, name).data, NULL);
#endif
    return name;
}

static void answer(struct lookup *lookup, const struct stanza *stanza)
{
    size_t at = lookup_seek(lookup, (uint64_t)stanza->id << 32);
    if (at == lookup->count || lookup->addresses[at] >> 32 != stanza->id ||
        lookup->answers[at].routine)
        return;
    const uint32_t file = lookup_string(lookup, stanza->file);
    const uint32_t routine =
        lookup_add_routine(lookup, (struct routine){name_of(lookup, stanza), {file, stanza->line}});
    for (; at < lookup->count && lookup->addresses[at] >> 32 == stanza->id; at++)
        lookup->answers[at] = (struct answer){routine, {file, (uint32_t)lookup->addresses[at]}};
}

static void parse(struct lookup *lookup, const char *path, struct str bytes)
{
    struct fields in = {bytes};
    if (!str_is(take_bytes(&in, strlen(MAGIC)), MAGIC)) {
        problems_add(&lookup->problems, bytes.size ? SEVERITY_ERROR : SEVERITY_UNFINISHED, path,
                     NOWHERE, "%s, so its functions have no names",
                     bytes.size ? "does not begin with " MAGIC : "is empty until its process ends");
        return;
    }
    const bool has_mangling = readable_size(in, true) >= readable_size(in, false);
    for (struct stanza stanza; take_stanza(&in, has_mangling, &stanza);)
        answer(lookup, &stanza);
    if (in.at < bytes.size)
        problems_add(&lookup->problems, SEVERITY_ERROR, path, AT_BYTE(in.at),
                     "%s, so the functions from here on have no names",
                     bytes.size == LARGEST_FILE ? "exceeds the limit of 64 MiB"
                                                : "is cut short or damaged");
}

int lookup_in_logical(struct lookup *lookup, struct env *env, const struct input *file,
                      struct error *err)
{
    struct byte_reader reader;
    struct buf bytes = {0};
    byte_reader_open(&reader, &env->files, file);
    ssize_t got;
    do
        got = byte_reader_append(&reader, LARGEST_FILE >> 10, &bytes, err);
    while (got > 0 && bytes.size < LARGEST_FILE);
    if (got >= 0)
        parse(lookup, file->path, buf_str(&bytes));
    const bool failed = got < 0 || byte_reader_check(&reader, err) < 0;
    byte_reader_close(&reader);
    buf_release(&bytes);
    return failed ? run_blame(file, err, &lookup->problems) : 0;
}
