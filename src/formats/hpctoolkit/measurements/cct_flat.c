/* Flat profiles, from the retired hpcrun-flat: a histogram of addresses per module and event. */
#include "formats/hpctoolkit/measurements/cct_parser.h"

static bool parse_event(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    struct cct *cct = parser->cct;
    struct cct_metric metric = {.name = take_string(in)};
    take_string(in); /* its description */
    metric.period = take_u64(in);
    if (in->ran_out)
        return false;
    if (!ARRAY_PUSH(&cct->metrics, metric))
        return parser_no_memory(parser);
    for (uint64_t left = take_u64(in); left; left--) {
        const uint32_t count = take_u32(in);
        const struct cct_node node = {0, (uint32_t)cct->modules.count - 1, take_u64(in)};
        if (in->ran_out)
            return false;
        if (!ARRAY_PUSH(&cct->nodes, node))
            return parser_no_memory(parser);
        if (!parser_add_value(parser, cct->nodes.count - 1, cct->metrics.count - 1, count))
            return false;
    }
    return !in->ran_out;
}

/*
 * A bucket is an offset from the load address. For a shared object that is the ELF address. An
 * executable at a fixed address needs that address added, and is told by lying low in memory.
 */
static uint64_t address_base(uint64_t load_address)
{
    return load_address <= 0x10000000 ? load_address : 0;
}

static bool parse_module(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    struct cct *cct = parser->cct;
    const struct str path = take_string(in);
    const uint64_t base = address_base(take_u64(in));
    if (!ARRAY_PUSH(&cct->modules, path))
        return parser_no_memory(parser);
    const size_t first = cct->nodes.count;
    uint32_t left = take_u32(in);
    while (left && parse_event(parser))
        left--;
    for (size_t i = first; i < cct->nodes.count; i++)
        cct->nodes.items[i].address += base;
    return !left && !in->ran_out;
}

bool parse_flat(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    in->little = true;
    parser->part = "histograms";
    for (uint32_t left = take_u32(in); left; left--)
        if (!parse_module(parser))
            return false;
    if (in->ran_out || in->at < in->bytes.size)
        return parser_damage(parser, "more follows the last module");
    return true;
}
