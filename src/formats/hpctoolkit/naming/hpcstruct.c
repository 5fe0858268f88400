/* An hpcstruct file has nested procedures, loops and inlined calls, with statements that cover
 * code. */
#include "formats/hpctoolkit/naming/hpcstruct.h"

#include "run/xml.h"

#include <stdlib.h>

#define ROOT_ELEMENT "HPCToolkitStructure"

enum {
    DEEPEST_STRUCTURE = 1024 /* every address costs a frame for each inlining around it */
};

struct stored {
    size_t offset, size; /* in the walk's `texts` */
};

/* An open element. It costs the lookup nothing until a statement inside it covers an address. */
struct level {
    enum {
        LEVEL_OTHER,
        LEVEL_PROCEDURE,
        LEVEL_CALL_SITE,
        LEVEL_INLINED
    } kind;
    size_t texts_before;
    struct stored name, file; /* the file is inherited */
    uint32_t line;
    /* Once it is among the walk's `settled` levels: */
    uint32_t routine;
    struct source_line call;
};

struct walk {
    struct lookup *lookup;
    const char *path;
    ARRAY(struct level) levels;
    size_t settled;
    struct buf texts;
    unsigned modules;
    size_t *skips; /* by address, and one more: 0, or how many from there on are known as covered */
};

static struct stored store(struct walk *walk, struct str text)
{
    buf_str_add(&walk->texts, text);
    return (struct stored){walk->texts.size - text.size, text.size};
}

static uint32_t intern(struct walk *walk, struct stored text)
{
    return lookup_string(walk->lookup,
                         (struct str){buf_str(&walk->texts).data + text.offset, text.size});
}

/* Makes routines of the open elements. */
static void settle(struct walk *walk)
{
    for (; walk->settled < walk->levels.count; walk->settled++) {
        struct level *level = &walk->levels.items[walk->settled];
        const struct level outer = walk->settled ? level[-1] : (struct level){0};
        const struct source_line here = {intern(walk, level->file), level->line};
        level->routine = outer.routine;
        level->call = level->kind == LEVEL_CALL_SITE ? here : outer.call;
        if (level->kind != LEVEL_PROCEDURE && level->kind != LEVEL_INLINED)
            continue;
        const uint32_t host = level->kind == LEVEL_INLINED ? outer.routine : 0;
        level->routine = lookup_add_routine(
            walk->lookup, (struct routine){intern(walk, level->name), here, host, outer.call});
        level->call = (struct source_line){0};
    }
}

/* The first address from `index` on that no statement has yet. Statements may overlap at will. */
static size_t next_uncovered(struct walk *walk, size_t index)
{
    size_t *skips = walk->skips;
    while (skips[index]) {
        skips[index] += skips[index + skips[index]];
        index += skips[index];
    }
    return index;
}

static void cover(struct walk *walk, uint64_t start, uint64_t end)
{
    struct lookup *lookup = walk->lookup;
    const struct level *statement = &walk->levels.items[walk->levels.count - 1];
    for (size_t i = next_uncovered(walk, lookup_seek(lookup, start));
         i < lookup->count && lookup->addresses[i] < end; i = next_uncovered(walk, i)) {
        walk->skips[i] = 1;
        settle(walk);
        lookup->answers[i] =
            (struct answer){statement->routine, {intern(walk, statement->file), statement->line}};
    }
}

/* Like "{[0x11b0-0x11f0) [0x1206-0x1215)}". False if it is not. */
static bool cover_ranges(struct walk *walk, const char *ranges)
{
    for (const char *at = ranges; (at = strchr(at, '['));) {
        char *rest;
        const uint64_t start = strtoull(at + 1, &rest, 16);
        if (*rest != '-')
            return false;
        const uint64_t end = strtoull(rest + 1, &rest, 16);
        if (*rest != ')')
            return false;
        cover(walk, start, end);
        at = rest;
    }
    return true;
}

static struct level level_of(struct walk *walk, const struct xml_element *element, char tag)
{
    struct level level = {.texts_before = walk->texts.size, .line = xml_number(element, "l")};
    if (walk->levels.count)
        level.file = walk->levels.items[walk->levels.count - 1].file;
    if (tag == 'S' || tag == 'C')
        return level;
    const struct str name = xml_text(element, "n");
    const struct str file = tag == 'F' ? name : xml_text(element, "f");
    if (file.size)
        level.file = store(walk, file);
    if (tag == 'P' || tag == 'A') {
        level.kind = tag == 'P' ? LEVEL_PROCEDURE : name.size ? LEVEL_INLINED : LEVEL_CALL_SITE;
        level.name = store(walk, name);
    }
    return level;
}

static enum xml_verdict open_level(void *arg, const struct xml_element *element)
{
    struct walk *walk = arg;
    struct lookup *lookup = walk->lookup;
    if (strcmp(element->name, "LM") == 0 && walk->modules++) {
        problems_add(&lookup->problems, SEVERITY_NOTE, walk->path, AT_LINE(element->line),
                     "describes a second module; only the first is read");
        return XML_ENOUGH;
    }
    const char tag = (char)(element->name[1] ? '\0' : element->name[0]);
    const struct level level = level_of(walk, element, tag);
    if (walk->texts.failed || !ARRAY_PUSH(&walk->levels, level))
        return XML_NO_MEMORY;
    if ((tag == 'S' || tag == 'C') && !cover_ranges(walk, xml_text(element, "v").data))
        problems_add(&lookup->problems, SEVERITY_ERROR, walk->path, AT_LINE(element->line),
                     "has addresses that are not like {[0x10-0x20)}");
    return lookup->failed ? XML_NO_MEMORY : XML_GO_ON;
}

static void close_level(void *arg)
{
    struct walk *walk = arg;
    walk->texts.size = walk->levels.items[--walk->levels.count].texts_before;
    walk->settled = MIN(walk->settled, walk->levels.count);
}

int lookup_in_hpcstruct(struct lookup *lookup, struct env *env, const struct input *hpcstruct,
                        struct error *err)
{
    struct walk walk = {lookup, hpcstruct->path,
                        .skips = array_new(lookup->count + 1, sizeof *walk.skips)};
    if (!walk.skips)
        return FAIL_MEMORY(err);
    const struct xml_handler handler = {ROOT_ELEMENT, DEEPEST_STRUCTURE, open_level, close_level,
                                        &walk};
    const int result = xml_read(env, hpcstruct, &handler, &lookup->problems, err);
    free(walk.levels.items);
    free(walk.skips);
    buf_release(&walk.texts);
    return result;
}

static enum xml_verdict keep_module(void *path, const struct xml_element *element)
{
    if (strcmp(element->name, "LM") != 0)
        return XML_GO_ON;
    buf_str_add(path, xml_text(element, "n"));
    return XML_ENOUGH;
}

static void ignore_close(void *arg)
{
    (void)arg;
}

struct head_request {
    struct env *env;
    const struct input *hpcstruct;
};

static int build_head(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpcstruct_head *head = value;
    const struct head_request *request = arg;
    const struct xml_handler handler = {ROOT_ELEMENT, DEEPEST_STRUCTURE, keep_module, ignore_close,
                                        &head->module};
    if (xml_read(request->env, request->hpcstruct, &handler, &head->problems, err) < 0 ||
        buf_check(&head->module, err) < 0)
        return error_code(err);
    *cost = head->module.capacity;
    return problems_check(&head->problems, err);
}

static void release_head(void *value)
{
    struct hpcstruct_head *head = value;
    buf_release(&head->module);
    problems_release(&head->problems);
}

const struct hpcstruct_head *hpcstruct_head_get(struct env *env, const struct input *hpcstruct,
                                                struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpcstruct_head), build_head, release_head};
    return memo_get(env->models, &type, input_hash(hpcstruct->inode, hpcstruct),
                    &(struct head_request){env, hpcstruct}, NULL, err);
}
