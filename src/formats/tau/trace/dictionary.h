/* The events of a whole run. Ranks give one event different ids; here each name has one. */
#ifndef RANKFS_FORMATS_TAU_TRACE_DICTIONARY_H
#define RANKFS_FORMATS_TAU_TRACE_DICTIONARY_H

#include "base/strtab.h"
#include "formats/tau/trace/edf.h"
#include "formats/tau/trace/record.h"

/* What an event's records mean. */
enum tau_meaning {
    TAU_UNDEFINED,    /* no edf says */
    TAU_TIMER,        /* 1 enters, -1 leaves */
    TAU_USER_EVENT,   /* three records: 0, the value, 0 */
    TAU_MESSAGE_SIZE, /* a user event with the uncut length of the message that follows */
    TAU_METADATA,     /* a user event named "key | value" */
    TAU_READING,      /* one record with a value */
    TAU_MARK,
    TAU_SEND,
    TAU_RECV,
    TAU_FLUSH,
    TAU_BOOKKEEPING,
    TAU_MEANINGS
};

struct tau_definition {
    uint32_t group, kind; /* in `words` */
    int32_t tag;
    uint32_t meaning;
};

struct tau_pair {
    int32_t local;
    uint32_t global;
    uint32_t hash; /* of the names and meanings of this pair and of those before it */
};

/* One edf's ids. */
struct tau_ids {
    uint64_t first, count; /* its pairs, ascending */
    uint32_t dense;        /* so many at the start have consecutive ids */
    uint32_t fixed[TAU_FIXED_IDS];
};

/* Global ids count from 1, as tau_merge gives them. A zeroed one is empty. */
struct tau_dictionary {
    struct strtab names, words;
    ARRAY(struct tau_definition) definitions;
    ARRAY(struct tau_pair) pairs;
    struct buf comment;
    uint32_t unknown; /* the global id for all that is not in the pairs; 0 if there is none */
};

static inline struct str tau_name(const struct tau_dictionary *dictionary, uint32_t global)
{
    return strtab_get(&dictionary->names, global - 1);
}

/* Numbers the names that are new, and appends the edf's pairs. */
int tau_dictionary_add(struct tau_dictionary *dictionary, const struct edf *edf,
                       struct tau_ids *ids, struct error *err);

/*
 * Gives each of these ids, which the edf lacks, a name that says so. TAU's fixed ids get theirs. An
 * id may come twice.
 */
int tau_dictionary_patch(struct tau_dictionary *dictionary, struct tau_ids *ids,
                         const int32_t *missing, size_t count, const char *edf_name, bool merged,
                         struct error *err);

/* Sets `unknown`, if an edf has TAU's own name for it or if it is `needed`. */
int tau_dictionary_finish(struct tau_dictionary *dictionary, bool needed, struct error *err);

/* The global id, or 0. */
uint32_t tau_search_id(const struct tau_dictionary *dictionary, const struct tau_ids *ids,
                       int32_t local);

/* For loops over records: `pairs` is the edf's first. */
static inline uint32_t tau_global_id(const struct tau_dictionary *dictionary,
                                     const struct tau_ids *ids, const struct tau_pair *pairs,
                                     int32_t local)
{
    const uint32_t index = (uint32_t)local - (uint32_t)pairs->local;
    if (index < ids->dense)
        return pairs[index].global;
    const uint32_t fixed = (uint32_t)local - TAU_ID_INIT;
    return fixed < TAU_FIXED_IDS ? ids->fixed[fixed] : tau_search_id(dictionary, ids, local);
}

/* A hash of what the edf says of the ids up to `largest`, and of the fixed ones. */
uint64_t tau_ids_hash(const struct tau_dictionary *dictionary, const struct tau_ids *ids,
                      int32_t largest);

/* tau.edf, as tau_merge writes it. */
int tau_dictionary_write(const struct tau_dictionary *dictionary, struct buf *out,
                         struct error *err);

size_t tau_dictionary_cost(const struct tau_dictionary *dictionary);
void tau_dictionary_pack(const struct tau_dictionary *dictionary, struct buf *out);
void tau_dictionary_unpack(struct tau_dictionary *dictionary, struct unpacker *in);
bool tau_ids_are_valid(const struct tau_dictionary *dictionary, const struct tau_ids *ids);
void tau_dictionary_release(struct tau_dictionary *dictionary);

#endif
