#include "formats/hpctoolkit/measurements/outline.h"

static void pack_str(struct buf *out, struct str text)
{
    pack_bytes(out, text.data, text.size);
}

/* An address that is in several modules may be repeated, which does no harm. */
static void pack_addresses(const struct cct *cct, struct buf *out)
{
    struct map last_module = {0}; /* by address: the module + 1 */
    for (size_t i = 0; i < cct->nodes.count && !out->failed; i++) {
        const struct cct_node *node = &cct->nodes.items[i];
        uint64_t *last = map_put(&last_module, node->address);
        out->failed |= !last;
        if (!last || *last == node->module + UINT64_C(1))
            continue;
        *last = node->module + UINT64_C(1);
        buf_add(out, &node->module, sizeof node->module);
        pack_u64(out, node->address);
    }
    map_release(&last_module);
}

void cct_pack_outline(const struct cct *cct, struct buf *out)
{
    pack_u64(out, cct->header.version);
    pack_u64(out, cct->header.last_time);
    pack_str(out, cct->header.program);
    pack_u64(out, cct->metrics.count);
    for (size_t i = 0; i < cct->metrics.count; i++) {
        pack_str(out, cct->metrics.items[i].name);
        pack_str(out, cct->metrics.items[i].formula);
    }
    pack_u64(out, cct->modules.count);
    for (size_t i = 0; i < cct->modules.count; i++)
        pack_str(out, cct->modules.items[i]);
    pack_addresses(cct, out);
}

void cct_unpack_outline(struct cct *cct, struct unpacker *in)
{
    cct->header.version = (unsigned)unpack_u64(in);
    cct->header.last_time = unpack_u64(in);
    cct->header.program = unpack_bytes(in);
    for (size_t left = unpack_count(in, 2 * sizeof(uint64_t)); left && !in->failed; left--) {
        struct cct_metric metric = {.name = unpack_bytes(in)};
        metric.formula = unpack_bytes(in);
        in->failed |= !ARRAY_PUSH(&cct->metrics, metric);
    }
    for (size_t left = unpack_count(in, sizeof(uint64_t)); left && !in->failed; left--) {
        const struct str path = unpack_bytes(in);
        in->failed |= !ARRAY_PUSH(&cct->modules, path);
    }
    while (in->rest.size && !in->failed) {
        struct cct_node node = {0};
        unpack(in, &node.module, sizeof node.module);
        node.address = unpack_u64(in);
        in->failed |= (node.module != NO_MODULE && node.module >= cct->modules.count) ||
                      !ARRAY_PUSH(&cct->nodes, node);
    }
}
