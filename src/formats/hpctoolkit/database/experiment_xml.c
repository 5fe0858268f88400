#include "formats/hpctoolkit/database/database.h"

#include "run/xml.h"

#include <math.h>
#include <stdlib.h>

enum {
    DEEPEST_EXPERIMENT = 1000000 /* each call on a path nests twice */
};

enum table {
    TABLE_MODULES,
    TABLE_FILES,
    TABLE_PROCEDURES,
    TABLE_METRICS
};

/* What an open element passes on to those inside it. */
struct context {
    struct function_spec function; /* no name outside all of them */
    struct str file;
    uint32_t caller; /* the frame that called the function */
    uint32_t frame;  /* if the element is a call or a statement */
};

struct reading {
    struct hpc_database *database;
    const char *path;
    struct strtab texts;
    struct map tables; /* from a table and an id to a text, or for metrics to a metric */
    ARRAY(struct context) contexts;
};

static uint64_t table_key(enum table table, uint32_t id)
{
    return (uint64_t)table << 32 | id;
}

static bool put(struct map *map, uint64_t key, uint32_t value)
{
    uint64_t *slot = value == STRTAB_NONE ? NULL : map_put(map, key);
    if (slot)
        *slot = value;
    return slot != NULL;
}

static bool define(struct reading *reading, enum table table, const struct xml_element *element)
{
    const struct str name = xml_text(element, "n");
    if (table == TABLE_MODULES && strtab_add(&reading->database->modules, name) == STRTAB_NONE)
        return false;
    return put(&reading->tables, table_key(table, xml_number(element, "i")),
               strtab_add(&reading->texts, name));
}

static struct str refer(const struct reading *reading, enum table table,
                        const struct xml_element *element, const char *attribute)
{
    const uint64_t *text =
        xml_text(element, attribute).size
            ? map_find(&reading->tables, table_key(table, xml_number(element, attribute)))
            : NULL;
    return text ? strtab_get(&reading->texts, (uint32_t)*text) : STR("");
}

static bool drop_suffix(struct str *text, const char *suffix)
{
    const bool found = str_ends(*text, suffix);
    text->size -= found ? strlen(suffix) : 0;
    return found;
}

/* Inclusive values follow from the tree. Means, minima and the like cannot be added up. */
static bool define_metric(struct reading *reading, const struct xml_element *element, bool column)
{
    struct hpc_database *database = reading->database;
    struct str name = xml_text(element, "n");
    drop_suffix(&name, " (E)");
    const bool adds_up =
        drop_suffix(&name, ":Sum") || !str_starts(xml_text(element, "v"), "derived");
    if (!adds_up || !str_is(xml_text(element, "t"), "exclusive"))
        return true;
    const uint32_t metric = strtab_add(&database->metrics, name);
    return column
               ? put(&database->columns, xml_number(element, "db-id"), metric)
               : put(&reading->tables, table_key(TABLE_METRICS, xml_number(element, "i")), metric);
}

static bool add_frame(struct reading *reading, struct context *context, uint32_t line)
{
    struct hpc_database *database = reading->database;
    struct function_spec function = context->function;
    if (!function.name.size)
        function.name = STR("<unknown procedure>");
    struct hpc_frame frame = {.caller = context->caller, .line = line};
    if (!hpc_name_frame(&database->names, function, context->file, &frame) ||
        !ARRAY_PUSH(&database->frames, frame))
        return false;
    context->frame = (uint32_t)database->frames.count;
    return true;
}

static bool enter_procedure(struct reading *reading, struct context *context, uint32_t call,
                            const struct xml_element *element)
{
    /* An inlined procedure lies directly in its host, with no call between them. */
    if (!call && context->function.name.size) {
        if (!add_frame(reading, context, 0))
            return false;
        call = context->frame;
    }
    const struct str file = refer(reading, TABLE_FILES, element, "f");
    const struct str name = refer(reading, TABLE_PROCEDURES, element, "n");
    *context = (struct context){.function = {name.size ? name : STR("<unknown procedure>"),
                                             refer(reading, TABLE_MODULES, element, "lm"), file,
                                             xml_number(element, "l")},
                                .file = file,
                                .caller = call};
    return true;
}

static bool enter_statement(struct reading *reading, struct context *context,
                            const struct xml_element *element)
{
    struct hpc_database *database = reading->database;
    const uint32_t trace_id = xml_number(element, "it");
    return add_frame(reading, context, xml_number(element, "l")) &&
           put(&database->rows, xml_number(element, "i"), context->frame) &&
           (!trace_id || put(&database->trace_ids, trace_id, context->frame));
}

/* Procedures and loops only repeat the values of their statements. */
static bool add_sum(struct reading *reading, uint32_t frame, const struct xml_element *element)
{
    const uint64_t *metric =
        map_find(&reading->tables, table_key(TABLE_METRICS, xml_number(element, "n")));
    double amount;
    if (!frame || !metric)
        return true;
    if (str_to_double(xml_text(element, "v"), &amount) && isfinite(amount))
        return ARRAY_PUSH(&reading->database->sums,
                          (struct hpc_charge){frame, (uint32_t)*metric, amount, true});
    problems_add(&reading->database->problems, SEVERITY_ERROR, reading->path,
                 AT_LINE(element->line), "has a value that is no finite number");
    return true;
}

static bool read_element(struct reading *reading, struct context *context,
                         const struct xml_element *element)
{
    const struct str tag = str_of(element->name);
    const uint32_t outer_frame = context->frame;
    context->frame = 0;
    if (str_is(tag, "M"))
        return add_sum(reading, outer_frame, element);
    if (str_is(tag, "S") || str_is(tag, "C"))
        return enter_statement(reading, context, element);
    if (str_is(tag, "PF") || str_is(tag, "Pr"))
        return enter_procedure(reading, context, outer_frame, element);
    if (str_is(tag, "L") && xml_text(element, "f").size)
        context->file = refer(reading, TABLE_FILES, element, "f");
    if (str_is(tag, "Metric") || str_is(tag, "MetricDB"))
        return define_metric(reading, element, str_is(tag, "MetricDB"));
    if (str_is(tag, "LoadModule"))
        return define(reading, TABLE_MODULES, element);
    if (str_is(tag, "File"))
        return define(reading, TABLE_FILES, element);
    return !str_is(tag, "Procedure") || define(reading, TABLE_PROCEDURES, element);
}

static enum xml_verdict open_element(void *arg, const struct xml_element *element)
{
    struct reading *reading = arg;
    struct context context = {{STR(""), STR(""), STR("")}, STR("")};
    if (reading->contexts.count)
        context = reading->contexts.items[reading->contexts.count - 1];
    if (strcmp(element->name, "SecFlatProfile") == 0) {
        problems_add(&reading->database->problems, SEVERITY_ERROR, reading->path,
                     AT_LINE(element->line),
                     "is hpcprof-flat's database, which rankfs does not read; it reads the flat "
                     "profiles themselves");
        return XML_ENOUGH;
    }
    return read_element(reading, &context, element) && ARRAY_PUSH(&reading->contexts, context)
               ? XML_GO_ON
               : XML_NO_MEMORY;
}

static void close_element(void *arg)
{
    struct reading *reading = arg;
    reading->contexts.count--;
}

int experiment_read(struct hpc_database *database, struct env *env, const struct input *experiment,
                    struct error *err)
{
    struct reading reading = {database, experiment->path};
    const struct xml_handler handler = {"HPCToolkitExperiment", DEEPEST_EXPERIMENT, open_element,
                                        close_element, &reading};
    const int result = xml_read(env, experiment, &handler, &database->problems, err);
    strtab_release(&reading.texts);
    map_release(&reading.tables);
    free(reading.contexts.items);
    return result < 0 ? result : problems_check(&database->problems, err);
}
