/* Profiles 02.00 and 03.00: epochs, each with a tree whose nodes hold every metric. */
#include "formats/hpctoolkit/measurements/cct_parser.h"

enum {
    EPOCH_LOGICAL = 1 << 0 /* nodes have further fields, for logical unwinding */
};

struct epoch {
    size_t first_metric, metric_count;
    bool logical;
};

static uint32_t magnitude(uint32_t id)
{
    return id >> 31 ? -id : id;
}

static uint64_t placeholder_for(uint64_t address)
{
    return address == 0   ? PLACEHOLDER_ROOT
           : address == 1 ? PLACEHOLDER_PARTIAL
                          : PLACEHOLDER_OUTSIDE;
}

static bool add_values(struct cct_parser *parser, const struct epoch *epoch, struct str values,
                       size_t node)
{
    struct fields in = {.bytes = values};
    for (size_t i = 0; i < epoch->metric_count; i++) {
        const uint64_t stored = take_u64(&in);
        if (stored && !parser_add_value(parser, node, epoch->first_metric + i, stored))
            return false;
    }
    return true;
}

static bool parse_node(struct cct_parser *parser, const struct epoch *epoch)
{
    struct fields *in = &parser->in;
    struct cct *cct = parser->cct;
    const uint32_t id = take_u32(in), parent = take_u32(in);
    take_bytes(in, epoch->logical ? 4 : 0);
    const uint16_t module = take_u16(in);
    const uint64_t address = take_u64(in);
    take_bytes(in, epoch->logical ? 16 : 0);
    const struct str values = take_bytes(in, (uint64_t)epoch->metric_count * 8);
    if (in->ran_out)
        return false;

    /* An interior node has a return address, which may already belong to the next line. */
    const bool returns = module && address && id == magnitude(id);
    if (!parser_add_node(parser, magnitude(id), magnitude(parent), module,
                         module ? address - returns : placeholder_for(address)))
        return false;

    /* Its own samples were taken at the address itself, so they get a node beside it. */
    const size_t node = cct->nodes.count - 1, had = cct->values.count;
    if (!returns)
        return add_values(parser, epoch, values, node);
    struct cct_node sampled = cct->nodes.items[node];
    sampled.address = address;
    if (!ARRAY_RESERVE(&cct->nodes, 1))
        return parser_no_memory(parser);
    if (!add_values(parser, epoch, values, node + 1))
        return false;
    if (cct->values.count > had)
        cct->nodes.items[cct->nodes.count++] = sampled;
    return true;
}

static bool parse_epoch(struct cct_parser *parser, bool with_tail)
{
    struct fields *in = &parser->in;
    parser->part = "epoch header";
    if (!str_is(take_bytes(in, 8), "EPOCH___"))
        return parser_damage(parser, "it does not start with EPOCH___");
    struct epoch epoch = {.first_metric = parser->cct->metrics.count,
                          .logical = take_u64(in) & EPOCH_LOGICAL};
    take_bytes(in, 12); /* granularity and return-address offset */
    for (uint64_t left = 2 * (uint64_t)take_u32(in); left && !in->ran_out; left--)
        take_string(in);
    if (in->ran_out || !parse_metrics(parser, with_tail) || !parse_load_map(parser))
        return false;
    epoch.metric_count = parser->cct->metrics.count - epoch.first_metric;

    parser->part = "tree";
    for (uint64_t left = take_u64(in); left; left--)
        if (!parse_node(parser, &epoch))
            return false;
    return !in->ran_out;
}

bool parse_dense(struct cct_parser *parser, bool with_tail)
{
    if (!parse_header(parser))
        return false;
    do {
        if (!parse_epoch(parser, with_tail))
            return false;
    } while (parser->in.at < parser->in.bytes.size);
    return true;
}
