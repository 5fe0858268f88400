#include "run/xml.h"

#include "run/run.h"

#include <expat.h>

enum {
    CHUNK_SIZE = 64 << 10,
    LONGEST_TAG = 16 << 20
};

struct reading {
    XML_Parser parser;
    const struct xml_handler *handler;
    const char *file;
    struct problems *problems;
    size_t depth;
    enum xml_verdict verdict;
};

static struct position position_of(const struct reading *reading)
{
    return AT_LINE(XML_GetCurrentLineNumber(reading->parser));
}

static enum xml_verdict judge(struct reading *reading, const struct xml_element *element)
{
    const struct xml_handler *handler = reading->handler;
    if (reading->depth == 0 && strcmp(element->name, handler->root) != 0)
        problems_add(reading->problems, SEVERITY_ERROR, reading->file, position_of(reading),
                     "starts with <%s> instead of <%s>", element->name, handler->root);
    else if (++reading->depth > handler->deepest)
        problems_add(reading->problems, SEVERITY_ERROR, reading->file, position_of(reading),
                     "nests deeper than the limit of %zu elements", handler->deepest);
    else
        return handler->open(handler->arg, element);
    return XML_ENOUGH;
}

static void on_open(void *arg, const char *name, const char **attributes)
{
    struct reading *reading = arg;
    if (reading->verdict != XML_GO_ON)
        return;
    const struct xml_element element = {name, attributes, position_of(reading).value};
    reading->verdict = judge(reading, &element);
    if (reading->verdict != XML_GO_ON)
        XML_StopParser(reading->parser, XML_FALSE);
}

static void on_close(void *arg, const char *name)
{
    (void)name;
    struct reading *reading = arg;
    if (reading->verdict != XML_GO_ON)
        return;
    reading->depth--;
    reading->handler->close(reading->handler->arg);
}

static void on_text(void *arg, const char *text, int size)
{
    struct reading *reading = arg;
    if (reading->verdict != XML_GO_ON)
        return;
    reading->verdict =
        reading->handler->text(reading->handler->arg, (struct str){text, (size_t)size});
    if (reading->verdict != XML_GO_ON)
        XML_StopParser(reading->parser, XML_FALSE);
}

static int explain_stop(const struct reading *reading, struct error *err)
{
    const enum XML_Error code = XML_GetErrorCode(reading->parser);
    if (reading->verdict == XML_NO_MEMORY || code == XML_ERROR_NO_MEMORY)
        return FAIL_MEMORY(err);
    if (reading->verdict == XML_ENOUGH)
        return 0;
    if (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
        code == XML_ERROR_PARTIAL_CHAR)
        problems_add(reading->problems, SEVERITY_UNFINISHED, reading->file, position_of(reading),
                     "ends before </%s>; what comes before is used", reading->handler->root);
    else
        problems_add(reading->problems, SEVERITY_ERROR, reading->file, position_of(reading),
                     "is no valid XML: %s; what comes before is used", XML_ErrorString(code));
    return 0;
}

static int feed(struct reading *reading, struct env *env, struct byte_reader *reader,
                struct error *err)
{
    for (bool last = false; !last;) {
        /* Expat scans an unfinished tag anew with each chunk, so those grow with the tag. */
        const uint64_t held =
            reader->produced - (uint64_t)MAX(XML_GetCurrentByteIndex(reading->parser), 0);
        if (held > LONGEST_TAG) {
            problems_add(reading->problems, SEVERITY_ERROR, reading->file, position_of(reading),
                         "has a tag longer than the limit of 16 MiB");
            return 0;
        }
        const size_t size = MAX(held, CHUNK_SIZE);
        void *room = XML_GetBuffer(reading->parser, (int)size);
        const ssize_t got = room ? byte_reader_read(reader, room, size, err) : FAIL_MEMORY(err);
        if (got < 0)
            return (int)got;
        last = (size_t)got < size;
        const int ending = last ? byte_reader_check(reader, err) : 0;
        if (XML_ParseBuffer(reading->parser, (int)got, last && !ending) != XML_STATUS_OK)
            return explain_stop(reading, err);
        if (ending < 0 || pool_check(env->cpus, err) < 0)
            return error_code(err);
    }
    return 0;
}

int xml_read_from(struct env *env, struct byte_reader *reader, const struct xml_handler *handler,
                  struct problems *problems, struct error *err)
{
    const struct input *input = reader->input;
    struct reading reading = {XML_ParserCreate(NULL), handler, input->path, problems};
    if (!reading.parser)
        return FAIL_MEMORY(err);
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, on_open, on_close);
    if (handler->text)
        XML_SetCharacterDataHandler(reading.parser, on_text);
    const int result = feed(&reading, env, reader, err);
    XML_ParserFree(reading.parser);
    return result < 0 ? run_blame(input, err, problems) : 0;
}

int xml_read(struct env *env, const struct input *input, const struct xml_handler *handler,
             struct problems *problems, struct error *err)
{
    struct byte_reader reader;
    byte_reader_open(&reader, &env->files, input);
    const int result = xml_read_from(env, &reader, handler, problems, err);
    byte_reader_close(&reader);
    return result;
}

struct str xml_text(const struct xml_element *element, const char *attribute)
{
    for (const char **pair = element->attributes; pair[0]; pair += 2)
        if (strcmp(pair[0], attribute) == 0)
            return str_of(pair[1]);
    return STR("");
}

uint32_t xml_number(const struct xml_element *element, const char *attribute)
{
    struct str text = xml_text(element, attribute);
    uint64_t value;
    return str_take_u64(&text, &value) && value <= UINT32_MAX ? (uint32_t)value : 0;
}
