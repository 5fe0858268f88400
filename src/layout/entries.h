/* Reading the tables of entries that describe a run's tree. */
#ifndef RANKFS_LAYOUT_ENTRIES_H
#define RANKFS_LAYOUT_ENTRIES_H

#include "layout/entry.h"

/* Calls `each` for the entries of a list that exist in this scope, until it returns other than 0.
 */
int entries_each(const struct entry *list, const struct scope *scope,
                 int (*each)(void *arg, const struct entry *entry), void *arg);

/* The same for the top of the run's folder: the format's own, its models', and the common files. */
int entries_each_at_top(const struct scope *scope,
                        int (*each)(void *arg, const struct entry *entry), void *arg);

/* What a variable entry stands for. A memo value. */
struct variants {
    struct strtab table;
    struct str *sorted; /* bytewise */
};

/* `key` tells this entry's place, and the version of all it depends on, from any other. */
const struct variants *variants_get(const struct entry *entry, const struct place *place,
                                    uint64_t key, struct error *err);

/* The same if they are already listed, else NULL. */
const struct variants *variants_find(const struct entry *entry, const struct place *place,
                                     uint64_t key);

/* The index of the first name that is not before `name`. */
size_t variants_seek(const struct variants *variants, struct str name);

/* True if the entry is made from more than the run's inputs. Finding out what may be slow. */
bool entry_has_dependencies(const struct entry *entry, const struct run *run);

/* Adds what that is. */
int entry_depends(const struct entry *entry, const struct place *place, struct dependencies *out,
                  struct error *err);

/* A file's bytes: a large one is opened, and a small one rendered whole. */
bool entry_is_large(const struct entry *entry);
struct content *entry_open(const struct entry *entry, const struct place *place, struct error *err);
int entry_render(const struct entry *entry, const struct place *place, struct buf *out,
                 struct error *err);

#endif
