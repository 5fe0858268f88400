#include "model/finding.h"

#include "base/buf.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_LISTED_RANGES = 8,
    LONGEST_NAME = 200
};

static double weight_of(const struct finding *finding)
{
    const double lost = isnan(finding->lost_s) ? 0 : finding->lost_s;
    if (finding->kind != FINDING_TRANSFER)
        return lost;
    return finding->beside_straggler ? lost / 4 : lost * 2 / 3;
}

int finding_compare(const struct finding *a, const struct finding *b)
{
    if (a->kind != b->kind && !(finding_is_slowness(a) && finding_is_slowness(b)))
        return COMPARE(a->kind, b->kind);
    return COMPARE(weight_of(b), weight_of(a));
}

void evidence_init(struct evidence *evidence)
{
    *evidence = (struct evidence){.start = NO_NUMBER, .end = NO_NUMBER};
}

void evidence_release(struct evidence *evidence)
{
    for (size_t i = 0; i < evidence->findings.count; i++)
        ranges_release(&evidence->findings.items[i].ranks);
    free(evidence->findings.items);
    free(evidence->fates.items);
    arena_release(&evidence->arena);
}

struct finding finding_blank(enum finding_kind kind, enum basis basis)
{
    return (struct finding){.kind = kind,
                            .basis = basis,
                            .step = NO_NUMBER,
                            .collective = NO_NUMBER,
                            .waiting_s = NAN,
                            .lost_s = NAN};
}

struct finding *evidence_add(struct evidence *evidence, enum finding_kind kind, enum basis basis)
{
    if (ARRAY_PUSH(&evidence->findings, finding_blank(kind, basis)))
        return &evidence->findings.items[evidence->findings.count - 1];
    evidence->failed = true;
    return NULL;
}

/* Moves the text into the arena. */
static const char *keep(struct evidence *evidence, struct buf *text)
{
    const char *kept = text->failed ? NULL : arena_copy(&evidence->arena, buf_str(text));
    evidence->failed |= !kept;
    buf_release(text);
    return kept ? kept : "";
}

const char *evidence_printf(struct evidence *evidence, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return keep(evidence, &text);
}

const char *evidence_ranks(struct evidence *evidence, const struct ranges *ranks, bool capital)
{
    struct ranges listed = *ranks;
    listed.count = MIN(ranks->count, (size_t)MOST_LISTED_RANGES);
    const uint64_t count = ranges_size(ranks), rest = count - ranges_size(&listed);
    struct buf text = {0};
    buf_printf(&text, "%cank%s ", capital ? 'R' : 'r', count == 1 ? "" : "s");
    ranges_format(&listed, &text);
    if (rest)
        buf_printf(&text, " and %" PRIu64 " more", rest);
    return keep(evidence, &text);
}

const char *evidence_name(struct evidence *evidence, struct str name)
{
    const bool cut = name.size > LONGEST_NAME;
    name.size = MIN(name.size, LONGEST_NAME);
    while (cut && name.size && (name.data[name.size] & 0xc0) == 0x80)
        name.size--;
    return evidence_printf(evidence, "%.*s%s", STR_ARG(name), cut ? "..." : "");
}

const char *evidence_time(struct evidence *evidence, double ns)
{
    if (ns < 1e6)
        return evidence_printf(evidence, "%.3g ms", ns / 1e6);
    return evidence_printf(evidence, ns < 100e9 ? "%.3g s" : "%.0f s", ns / 1e9);
}

int evidence_check(const struct evidence *evidence, struct error *err)
{
    return evidence->failed ? FAIL_MEMORY(err) : 0;
}

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const names[] = {[FINDING_CRASH] = "crash",
                                        [FINDING_KILLED] = "killed",
                                        [FINDING_MISMATCH] = "mismatch",
                                        [FINDING_HANG] = "hang",
                                        [FINDING_NAN] = "nan",
                                        [FINDING_STRAGGLER] = "straggler",
                                        [FINDING_IMBALANCE] = "imbalance",
                                        [FINDING_TRANSFER] = "transfer",
                                        [FINDING_UNKNOWN] = "unknown",
                                        [FINDING_NONE] = "none"};
    return names[kind];
}

const char *basis_name(enum basis basis)
{
    static const char *const names[] = {"exact", "assumed", "unknown"};
    return names[basis];
}
