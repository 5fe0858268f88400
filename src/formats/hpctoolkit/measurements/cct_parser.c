#include "formats/hpctoolkit/measurements/cct_parser.h"

#include <math.h>

enum {
    METRIC_FLAGS_SIZE = 16,
    METRIC_TAIL_SIZE = 20,
    STORED_AS_REAL = 2
};

static void keep_pair(struct cct_header *header, struct str name, struct str value)
{
    /* Not "program-path": up to 2020, hpcrun often wrote the path of the vDSO there. */
    if (str_is(name, "program-name"))
        header->program = value;
    else if (str_is(name, "mpi-rank"))
        str_to_u64(value, &header->rank);
    else if (str_is(name, "thread-id"))
        str_to_u64(value, &header->thread);
    else if (str_is(name, "trace-max-time"))
        str_to_u64(value, &header->last_time);
    else if (str_is(name, "trace-disorder"))
        str_to_u64(value, &header->disorder);
}

bool parse_header(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    parser->part = "header";
    for (uint32_t left = take_u32(in); left && !in->ran_out; left--) {
        const struct str name = take_string(in);
        keep_pair(&parser->cct->header, name, take_string(in));
    }
    return !in->ran_out;
}

static void decode_flags(struct cct_metric *metric, struct str flags)
{
    const unsigned char *bytes = (const unsigned char *)flags.data;
    /* The earliest files packed the fields into the low nibbles of the first eight bytes. */
    const bool packed = bytes[0] == 0;
    metric->real = (packed ? bytes[6] & 0xf : bytes[2]) == STORED_AS_REAL;
    metric->per_function = !packed && bytes[3] == 1;
}

bool parse_metrics(struct cct_parser *parser, bool with_tail)
{
    struct fields *in = &parser->in;
    parser->part = "metric table";
    for (uint32_t left = take_u32(in); left; left--) {
        struct cct_metric metric = {.name = take_string(in)};
        take_string(in); /* its description */
        const struct str flags = take_bytes(in, METRIC_FLAGS_SIZE);
        metric.period = take_u64(in);
        metric.formula = take_string(in);
        take_string(in); /* how to print it */
        take_bytes(in, with_tail ? METRIC_TAIL_SIZE : 0);
        if (in->ran_out)
            break;
        decode_flags(&metric, flags);
        metric.per_function &= parser->cct->header.version >= 400;
        if (!ARRAY_PUSH(&parser->cct->metrics, metric))
            return parser_no_memory(parser);
    }
    return !in->ran_out;
}

bool parse_load_map(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    parser->part = "load map";
    map_release(&parser->module_ids);
    for (uint32_t left = take_u32(in); left; left--) {
        const uint16_t id = take_u16(in);
        const struct str path = take_string(in);
        take_u64(in); /* flags */
        if (in->ran_out)
            break;
        uint64_t *slot = map_put(&parser->module_ids, id);
        if (!slot || !ARRAY_PUSH(&parser->cct->modules, path))
            return parser_no_memory(parser);
        *slot = parser->cct->modules.count;
    }
    return !in->ran_out;
}

bool parser_add_node(struct cct_parser *parser, uint32_t id, uint32_t parent_id, uint16_t module_id,
                     uint64_t address)
{
    struct cct *cct = parser->cct;
    struct cct_node node = {.module = NO_MODULE, .address = address};
    if (parent_id) {
        const uint64_t *parent = map_find(&cct->ids, parent_id);
        if (!parent)
            return parser_damage(parser, "a node's parent does not come before it");
        node.parent = (uint32_t)*parent;
    }
    if (module_id) {
        const uint64_t *module = map_find(&parser->module_ids, module_id);
        if (!module)
            return parser_damage(parser, "a node's module is not in the load map");
        node.module = (uint32_t)*module - 1;
    }
    uint64_t *slot = map_put(&cct->ids, id);
    if (!slot || !ARRAY_PUSH(&cct->nodes, node))
        return parser_no_memory(parser);
    *slot = cct->nodes.count;
    return true;
}

bool parser_add_value(struct cct_parser *parser, size_t node, size_t metric, uint64_t stored)
{
    const struct cct_metric *of = &parser->cct->metrics.items[metric];
    const double amount = (of->real ? real_of_bits(stored) : (double)stored) * (double)of->period;
    if (amount == 0 || of->formula.size)
        return true;
    if (!isfinite(amount)) {
        parser->bad_values++;
        return true;
    }
    return ARRAY_PUSH(&parser->cct->values,
                      (struct cct_value){(uint32_t)node, (uint32_t)metric, amount}) ||
           parser_no_memory(parser);
}
