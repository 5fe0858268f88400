/* Streams an XML input through expat. */
#ifndef RANKFS_RUN_XML_H
#define RANKFS_RUN_XML_H

#include "base/byte_reader.h"
#include "run/env.h"

enum xml_verdict {
    XML_GO_ON,
    XML_ENOUGH,
    XML_NO_MEMORY
};

struct xml_element {
    const char *name;
    const char **attributes; /* names and values in turn, and then NULL */
    uint64_t line;
};

struct xml_handler {
    const char *root; /* the name that the outermost element must have */
    size_t deepest;   /* how many elements may be open at once */
    enum xml_verdict (*open)(void *arg, const struct xml_element *element);
    void (*close)(void *arg); /* once for each `open` that said to go on */
    void *arg;
    enum xml_verdict (*text)(void *arg, struct str part); /* between tags, in parts; may be NULL */
};

/* A file that is unreadable or malformed is added to `problems`, after all before the damage. */
int xml_read(struct env *env, const struct input *input, const struct xml_handler *handler,
             struct problems *problems, struct error *err);

/* The same from a reader that is open already, such as one of an archive's member. */
int xml_read_from(struct env *env, struct byte_reader *reader, const struct xml_handler *handler,
                  struct problems *problems, struct error *err);

struct str xml_text(const struct xml_element *element, const char *attribute); /* empty if absent */
/* The digits that the attribute starts with; 0 if there are none, or too many. */
uint32_t xml_number(const struct xml_element *element, const char *attribute);

#endif
