#include "formats/logs/labelled/owners.h"

#include "base/hash.h"
#include "formats/logs/find/find.h"
#include "model/phrases/phrase.h"

#define SEVERAL_BASES UINT64_MAX

static uint64_t node_key(const struct line_labels *labels, uint32_t file)
{
    return labels->task == NO_RANK ? file : hash_u64(labels->form, labels->task);
}

static bool is_agents(struct str line)
{
    for (struct phrase phrase; phrase_next(&line, &phrase);)
        if (phrase.traits & PHRASE_AGENT)
            return true;
    return false;
}

void owners_learn(struct owners *owners, struct str line, const struct line_labels *labels,
                  uint32_t file)
{
    census_add(&owners->census, labels);
    if (labels->task != NO_RANK && !map_find(&owners->nested, labels->form) &&
        (labels->local != NO_RANK ||
         (labels->global != NO_RANK ? labels->global != labels->task : is_agents(line))))
        owners->failed |= !map_put(&owners->nested, labels->form);
    if (labels->local == NO_RANK)
        return;
    owners->per_node = MAX(owners->per_node, labels->local + 1);
    if (labels->global == NO_RANK || labels->global < labels->local)
        return;
    const uint64_t stated = labels->global - labels->local + 1ULL;
    uint64_t *base = map_put(&owners->bases, node_key(labels, file));
    owners->failed |= !base;
    if (base)
        *base = !*base || *base == stated ? stated : SEVERAL_BASES;
    owners->mixed |= base && *base == SEVERAL_BASES;
}

void owners_settle(struct owners *owners)
{
    owners->form = census_form(&owners->census);
}

uint32_t owner_of(const struct owners *owners, const struct line_labels *labels, uint32_t file,
                  enum rank_basis *basis)
{
    const bool has_task = labels->task != NO_RANK;
    *basis = RANK_FROM_LINES;
    if (labels->global != NO_RANK)
        return labels->global;
    if (labels->local == NO_RANK)
        return has_task && labels->form == owners->form && !map_find(&owners->nested, labels->form)
                   ? labels->task
                   : LAUNCHER_RANK;
    const uint64_t *base = map_find(&owners->bases, node_key(labels, file));
    if (base)
        return *base == SEVERAL_BASES ? LAUNCHER_RANK : (uint32_t)(*base - 1 + labels->local);
    const uint64_t node = has_task ? labels->task : file == NO_RANK ? 0 : file;
    const uint64_t rank = node * owners->per_node + labels->local;
    *basis = node ? RANK_ASSIGNED : RANK_FROM_LINES;
    return rank <= HIGHEST_RANK ? (uint32_t)rank : LAUNCHER_RANK;
}

void owners_release(struct owners *owners)
{
    map_release(&owners->bases);
    map_release(&owners->nested);
}
