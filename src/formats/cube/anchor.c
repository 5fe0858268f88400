/* Reads anchor.xml. Most properties are the texts of child elements: <region><name>main</name>. */
#include "formats/cube/cube.h"

#include "run/xml.h"

#include <stdlib.h>

enum {
    DEEPEST_ELEMENT = 10000
};

enum tag {
    TAG_OTHER,
    TAG_METRIC,
    TAG_REGION,
    TAG_PATH,
    TAG_GROUP,
    TAG_LOCATION,
    TAG_SYSTEM,
    TAG_ATTRIBUTE,
    /* Properties: */
    TAG_NAME,
    TAG_UNIQUE_NAME,
    TAG_DATA_TYPE,
    TAG_UNIT,
    TAG_PARADIGM,
    TAG_ROLE,
    TAG_RANK,
    TAG_TYPE,
    TAG_COUNT
};

struct open_element {
    enum tag tag;
    uint32_t index; /* of what it defines, in the cube's array of those */
};

struct reading {
    struct cube *cube;
    struct map *regions;
    ARRAY(struct open_element) open; /* the first stands for the document */
    struct buf text;                 /* of the open property */
    bool failed;                     /* memory ran out */
};

static enum tag tag_of(const char *name)
{
    static const char *const names[TAG_COUNT] = {
        [TAG_METRIC] = "metric",     [TAG_REGION] = "region",
        [TAG_PATH] = "cnode",        [TAG_GROUP] = "locationgroup",
        [TAG_LOCATION] = "location", [TAG_SYSTEM] = "system",
        [TAG_ATTRIBUTE] = "attr",    [TAG_NAME] = "name",
        [TAG_DATA_TYPE] = "dtype",   [TAG_UNIQUE_NAME] = "uniq_name",
        [TAG_UNIT] = "uom",          [TAG_PARADIGM] = "paradigm",
        [TAG_ROLE] = "role",         [TAG_RANK] = "rank",
        [TAG_TYPE] = "type"};
    for (enum tag tag = TAG_OTHER + 1; tag < TAG_COUNT; tag++)
        if (strcmp(name, names[tag]) == 0)
            return tag;
    return TAG_OTHER;
}

static struct open_element innermost(const struct reading *reading)
{
    return reading->open.items[reading->open.count - 1];
}

static struct str keep(struct reading *reading, struct str text)
{
    const char *copy = arena_copy(&reading->cube->arena, text);
    reading->failed |= !copy;
    return copy ? (struct str){copy, text.size} : STR("");
}

static uint32_t number_in(struct str text)
{
    uint64_t value;
    return str_to_u64(str_trim(text), &value) && value < CUBE_NONE ? (uint32_t)value : CUBE_NONE;
}

static size_t add_metric(struct reading *reading, const struct xml_element *element)
{
    const struct cube_metric metric = {number_in(xml_text(element, "id")), STR(""),
                                       keep(reading, xml_text(element, "type")), STR(""), STR("")};
    reading->failed |= !ARRAY_PUSH(&reading->cube->metrics, metric);
    return reading->cube->metrics.count - 1;
}

static size_t add_region(struct reading *reading, const struct xml_element *element)
{
    struct cube_region region = {
        {STR(""), STR(""), STR(""), xml_number(element, "begin")}, STR(""), STR("")};
    /* For a library's functions it is a word like "MPI". */
    const struct str source = keep(reading, xml_text(element, "mod"));
    if (region.function.line || strpbrk(source.data, "./"))
        region.function.file = source;
    else
        region.function.module = source;
    uint64_t *at = map_put(reading->regions, number_in(xml_text(element, "id")));
    if (at && ARRAY_PUSH(&reading->cube->regions, region))
        *at = reading->cube->regions.count;
    else
        reading->failed = true;
    return reading->cube->regions.count - 1;
}

static size_t add_path(struct reading *reading, const struct xml_element *element)
{
    const struct open_element outer = innermost(reading);
    const struct cube_path path = {outer.tag == TAG_PATH ? outer.index : CUBE_NONE,
                                   number_in(xml_text(element, "calleeId"))};
    reading->failed |= !ARRAY_PUSH(&reading->cube->paths, path);
    return reading->cube->paths.count - 1;
}

static size_t add_group(struct reading *reading)
{
    const struct cube_group group = {CUBE_NONE, STR(""), STR("")};
    reading->failed |= !ARRAY_PUSH(&reading->cube->groups, group);
    return reading->cube->groups.count - 1;
}

static size_t add_location(struct reading *reading, const struct xml_element *element)
{
    const struct open_element outer = innermost(reading);
    const struct cube_location location = {.id = {CUBE_NONE, NO_THREAD},
                                           .column = number_in(xml_text(element, "Id")),
                                           .group =
                                               outer.tag == TAG_GROUP ? outer.index : CUBE_NONE};
    reading->failed |= !ARRAY_PUSH(&reading->cube->locations, location);
    return reading->cube->locations.count - 1;
}

static void add_attribute(struct reading *reading, const struct xml_element *element)
{
    const struct open_element outer = innermost(reading);
    if (outer.tag == TAG_GROUP && str_is(xml_text(element, "key"), "Creating location group"))
        reading->cube->groups.items[outer.index].creator =
            keep(reading, xml_text(element, "value"));
}

/* Returns the index of what the element defines, if anything. */
static size_t define(struct reading *reading, enum tag tag, const struct xml_element *element)
{
    switch (tag) {
    case TAG_METRIC:
        return add_metric(reading, element);
    case TAG_REGION:
        return add_region(reading, element);
    case TAG_PATH:
        return add_path(reading, element);
    case TAG_GROUP:
        return add_group(reading);
    case TAG_LOCATION:
        return add_location(reading, element);
    case TAG_ATTRIBUTE:
        add_attribute(reading, element);
        return 0;
    default:
        return 0;
    }
}

static enum xml_verdict open_element(void *arg, const struct xml_element *element)
{
    struct reading *reading = arg;
    const enum tag tag = tag_of(element->name);
    const struct open_element opened = {tag, (uint32_t)define(reading, tag, element)};
    reading->text.size = 0;
    return !reading->failed && ARRAY_PUSH(&reading->open, opened) ? XML_GO_ON : XML_NO_MEMORY;
}

static enum xml_verdict add_text(void *arg, struct str part)
{
    struct reading *reading = arg;
    if (innermost(reading).tag >= TAG_NAME)
        buf_str_add(&reading->text, part);
    return reading->text.failed ? XML_NO_MEMORY : XML_GO_ON;
}

/* Where a property belongs that is kept as text; or NULL. */
static struct str *text_field(struct cube *cube, struct open_element owner, enum tag property)
{
    if (owner.tag == TAG_METRIC) {
        struct cube_metric *metric = &cube->metrics.items[owner.index];
        return property == TAG_UNIQUE_NAME ? &metric->name
               : property == TAG_DATA_TYPE ? &metric->data_type
               : property == TAG_UNIT      ? &metric->unit
                                           : NULL;
    }
    if (owner.tag == TAG_REGION) {
        struct cube_region *region = &cube->regions.items[owner.index];
        return property == TAG_NAME       ? &region->function.name
               : property == TAG_PARADIGM ? &region->paradigm
               : property == TAG_ROLE     ? &region->role
                                          : NULL;
    }
    return owner.tag == TAG_GROUP && property == TAG_NAME ? &cube->groups.items[owner.index].name
                                                          : NULL;
}

static void close_element(void *arg)
{
    struct reading *reading = arg;
    struct cube *cube = reading->cube;
    const enum tag closed = reading->open.items[--reading->open.count].tag;
    const struct open_element owner = innermost(reading);
    const struct str text = buf_str(&reading->text);
    struct str *field = text_field(cube, owner, closed);
    if (field)
        *field = keep(reading, text);
    else if (closed == TAG_RANK && owner.tag == TAG_GROUP)
        cube->groups.items[owner.index].rank = number_in(text);
    else if (closed == TAG_RANK && owner.tag == TAG_LOCATION)
        cube->locations.items[owner.index].id.thread = number_in(text);
    else if (closed == TAG_TYPE && owner.tag == TAG_LOCATION)
        cube->locations.items[owner.index].on_device = !str_find(text, "thread");
    else if (closed == TAG_SYSTEM)
        cube->columns = cube->locations.count;
}

int cube_read_anchor(struct cube *cube, struct env *env, struct map *regions, struct error *err)
{
    struct reading reading = {cube, regions};
    if (!ARRAY_PUSH(&reading.open, (struct open_element){TAG_OTHER}))
        return FAIL_MEMORY(err);
    const struct xml_handler handler = {"cube",        DEEPEST_ELEMENT, open_element,
                                        close_element, &reading,        add_text};
    const struct tar_member anchor = cube->archive.anchor;
    struct byte_reader reader;
    struct problems found = {0};
    byte_reader_open_part(&reader, &env->files, cube->input, anchor.offset, anchor.size);
    const int result = xml_read_from(env, &reader, &handler, &found, err);
    byte_reader_close(&reader);
    for (size_t i = 0; i < found.count; i++)
        problems_add(&cube->problems, found.items[i].severity, cube->input->path,
                     found.items[i].position, "its anchor.xml %s", found.items[i].message);
    reading.failed |= found.failed;
    problems_release(&found);
    free(reading.open.items);
    buf_release(&reading.text);
    return result == 0 && reading.failed ? FAIL_MEMORY(err) : result;
}
