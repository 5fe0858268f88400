/* What the parsers of the profile versions share. Private to them. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_CCT_PARSER_H
#define RANKFS_FORMATS_HPCTOOLKIT_MEASUREMENTS_CCT_PARSER_H

#include "formats/hpctoolkit/encoding/bytes.h"
#include "formats/hpctoolkit/measurements/cct.h"

/* The functions below return false once parsing must stop, and this says why. */
struct cct_parser {
    struct cct *cct;
    struct fields in;
    struct map module_ids; /* of the current load map: to the module's index + 1 */
    const char *part;      /* what is being read: "load map" */
    const char *damage;    /* what is wrong at `in.at`, or NULL */
    bool out_of_memory;
    uint64_t bad_values; /* left out, as they are not finite */
};

static inline bool parser_damage(struct cct_parser *parser, const char *damage)
{
    if (!parser->in.ran_out)
        parser->damage = damage;
    return false;
}

static inline bool parser_no_memory(struct cct_parser *parser)
{
    parser->out_of_memory = true;
    return false;
}

bool parse_header(struct cct_parser *parser);
bool parse_metrics(struct cct_parser *parser, bool with_tail);
bool parse_load_map(struct cct_parser *parser);

/* Appends a node that is given by the file's own ids. Module 0 makes it a placeholder. */
bool parser_add_node(struct cct_parser *parser, uint32_t id, uint32_t parent_id, uint16_t module_id,
                     uint64_t address);
bool parser_add_value(struct cct_parser *parser, size_t node, size_t metric, uint64_t stored);

/* Each reads on from behind the signature. */
bool parse_dense(struct cct_parser *parser, bool with_tail); /* 02.00 and 03.00 */
bool parse_sparse(struct cct_parser *parser);                /* 04.00 */
bool parse_flat(struct cct_parser *parser);

#endif
