/* The processes and tracks of one file, and what its metadata events call them. */
#ifndef RANKFS_FORMATS_CHROME_TRACKS_H
#define RANKFS_FORMATS_CHROME_TRACKS_H

#include "base/map.h"
#include "base/strtab.h"

#define MOST_TRACKS 65536 /* in one file, counting each process as one too */
#define TOO_MANY_TRACKS (STRTAB_NONE - 1)
#define NO_SORT_INDEX INT64_MAX

enum track_kind {
    TRACK_THREAD,
    TRACK_ASYNCHRONOUS, /* of one process and category */
    TRACK_COUNTERS,     /* of one process */
    TRACK_PROCESS       /* has no events, only the metadata of a process */
};

/* Its texts are terminated, and empty if the file does not give them. */
struct track {
    enum track_kind kind;
    const char *pid, *tid; /* as written; an asynchronous track's `tid` is its category */
    const char *name, *labels;
    int64_t sort_index;
    uint32_t process; /* the index of its TRACK_PROCESS */
    uint32_t lane_count;
    bool has_kernels; /* or other work of a GPU */
};

/* A zeroed one is empty. */
struct tracks {
    ARRAY(struct track) all;
    struct map by_ids; /* from a hash of kind, pid and tid, to an index */
    struct strtab texts;
};

/* The track's index, which is added if new; else TOO_MANY_TRACKS, or STRTAB_NONE without memory. */
uint32_t tracks_get(struct tracks *tracks, enum track_kind kind, struct str pid, struct str tid);

/* A lasting copy of a track's name or labels, or NULL without memory. */
const char *tracks_keep(struct tracks *tracks, struct str text);

/* Only `all` is usable after unpacking. Lack of memory fails `in`. */
void tracks_pack(const struct tracks *tracks, struct buf *out);
void tracks_unpack(struct tracks *tracks, struct unpacker *in);

size_t tracks_lane_count(const struct tracks *tracks);
size_t tracks_cost(const struct tracks *tracks);
void tracks_release(struct tracks *tracks);

#endif
