/* Profile 04.00: sections that a footer points to, with the values apart from the tree. */
#include "formats/hpctoolkit/measurements/cct_parser.h"

enum {
    FOOTER_SIZE = 112,
    VALUE_SIZE = 10,
    KIND_MASK = 0x3fff,
    KIND_GPU_CONTEXT = 5,
    KIND_GPU_STREAM = 6,
    /* Range profiling has nodes of its own, which are no code. */
    FIRST_RANGE_MODULE = 65531,
    LAST_RANGE_MODULE = 65533
};

#define PLACEHOLDER_GPU_RANGE UINT64_C(0x47505552616e6765) /* GPURange */

enum section {
    SECTION_HEADER,
    SECTION_LOAD_MAP,
    SECTION_TREE,
    SECTION_METRICS,
    SECTION_KINDS,
    SECTION_VALUES
};

static bool enter_section(struct cct_parser *parser, enum section section)
{
    const struct str file = buf_str(&parser->cct->bytes);
    parser->part = "footer";
    parser->in = (struct fields){file, .at = file.size - FOOTER_SIZE + 16 * (size_t)section};
    const uint64_t start = take_u64(&parser->in), end = take_u64(&parser->in);
    if (start > end || end > file.size - FOOTER_SIZE)
        return parser_damage(parser, "a section lies outside the file");
    parser->in = (struct fields){{file.data, end}, .at = start};
    return true;
}

static bool parse_tree(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    parser->part = "tree";
    for (uint64_t left = take_u64(in); left; left--) {
        const uint32_t id = take_u32(in), parent = take_u32(in);
        const uint16_t module = take_u16(in);
        const uint64_t address = take_u64(in);
        take_bytes(in, 1); /* whether it was unwound */
        const bool range = module >= FIRST_RANGE_MODULE && module <= LAST_RANGE_MODULE;
        if (in->ran_out || !parser_add_node(parser, id, parent, range ? 0 : module,
                                            range ? PLACEHOLDER_GPU_RANGE : address))
            return false;
    }
    return !in->ran_out;
}

static void parse_id_tuple(struct fields *in, struct cct_header *header)
{
    header->device = DEVICE_CPU;
    for (unsigned left = take_u16(in); left && !in->ran_out; left--) {
        const unsigned word = take_u16(in), kind = word & KIND_MASK;
        const uint64_t physical = take_u64(in), logical = take_u64(in);
        const bool only_physical = word >> 14 == 1 || word >> 14 == 2;
        if (kind == KIND_GPU_CONTEXT)
            header->gpu_context = only_physical ? physical : logical;
        if (kind == KIND_GPU_STREAM) {
            header->gpu_stream = only_physical ? physical : logical;
            header->device = DEVICE_GPU;
        }
    }
}

static bool add_values(struct cct_parser *parser, struct fields *values, uint64_t count,
                       size_t node)
{
    for (; count; count--) {
        const uint64_t stored = take_u64(values);
        const uint16_t metric = take_u16(values);
        if (metric >= parser->cct->metrics.count)
            return parser_damage(parser, "a value's metric is not in the metric table");
        if (!parser_add_value(parser, node, metric, stored))
            return false;
    }
    return true;
}

static bool parse_values(struct cct_parser *parser)
{
    struct fields *in = &parser->in;
    parser->part = "values";
    parse_id_tuple(in, &parser->cct->header);
    const uint64_t count = take_u64(in);
    uint32_t left = take_u32(in);
    struct fields values = {take_bytes(in, MIN(count, LARGEST_PROFILE) * VALUE_SIZE)};

    uint32_t id = take_u32(in);
    uint64_t first = take_u64(in);
    if (first != 0)
        return parser_damage(parser, "the first values belong to no node");
    for (; left; left--) {
        const uint64_t *node = map_find(&parser->cct->ids, id);
        id = take_u32(in);
        const uint64_t end = take_u64(in);
        if (in->ran_out || end < first || end > count)
            return parser_damage(parser, "a node's values are out of range");
        if (!node)
            return parser_damage(parser, "values belong to a node that is not in the tree");
        if (!add_values(parser, &values, end - first, *node - 1))
            return false;
        first = end;
    }
    return first == count ? !in->ran_out
                          : parser_damage(parser, "the last values belong to no node");
}

bool parse_sparse(struct cct_parser *parser)
{
    const struct str file = parser->in.bytes;
    if (!parse_header(parser))
        return false;
    if (file.size - parser->in.at < FOOTER_SIZE || !str_ends(file, "HPCRUNsm")) {
        parser->part = "sections, before the footer that locates them";
        parser->in.ran_out = true;
        return false;
    }
    if (enter_section(parser, SECTION_LOAD_MAP) && parse_load_map(parser) &&
        enter_section(parser, SECTION_METRICS) && parse_metrics(parser, true) &&
        enter_section(parser, SECTION_TREE) && parse_tree(parser) &&
        enter_section(parser, SECTION_VALUES) && parse_values(parser))
        return true;
    /* The footer is written last, so this file was not cut short. */
    if (parser->in.ran_out)
        parser->damage = "it runs past the end of its section";
    return false;
}
