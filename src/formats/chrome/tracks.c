#include "formats/chrome/tracks.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    LONGEST_TEXT = 1024 /* longer ids and names of tracks are shown cut */
};

const char *tracks_keep(struct tracks *tracks, struct str text)
{
    text.size = MIN(text.size, LONGEST_TEXT);
    const uint32_t id = strtab_add(&tracks->texts, text);
    return id == STRTAB_NONE ? NULL : strtab_get(&tracks->texts, id).data;
}

uint32_t tracks_get(struct tracks *tracks, enum track_kind kind, struct str pid, struct str tid)
{
    const uint64_t key = hash_bytes(hash_bytes(0, pid.data, pid.size), tid.data, tid.size) + kind;
    const uint64_t *known = map_find(&tracks->by_ids, key);
    if (known)
        return (uint32_t)*known;
    const uint32_t process = kind == TRACK_PROCESS
                                 ? (uint32_t)tracks->all.count
                                 : tracks_get(tracks, TRACK_PROCESS, pid, STR(""));
    if (process >= TOO_MANY_TRACKS)
        return process;
    if (tracks->all.count == MOST_TRACKS)
        return TOO_MANY_TRACKS;
    const struct track track = {
        kind, tracks_keep(tracks, pid), tracks_keep(tracks, tid), "", "", NO_SORT_INDEX, process};
    if (!track.pid || !track.tid || !ARRAY_PUSH(&tracks->all, track))
        return STRTAB_NONE;
    uint64_t *index = map_put(&tracks->by_ids, key);
    if (!index)
        return STRTAB_NONE;
    *index = tracks->all.count - 1;
    return (uint32_t)*index;
}

void tracks_pack(const struct tracks *tracks, struct buf *out)
{
    pack_u64(out, tracks->all.count);
    for (size_t i = 0; i < tracks->all.count; i++) {
        const struct track *track = &tracks->all.items[i];
        const char *const texts[] = {track->pid, track->tid, track->name, track->labels};
        for (size_t t = 0; t < COUNT_OF(texts); t++)
            pack_bytes(out, texts[t], strlen(texts[t]));
        pack_u64(out, track->kind);
        pack_u64(out, (uint64_t)track->sort_index);
        pack_u64(out, track->process);
        pack_u64(out, track->lane_count);
        pack_u64(out, track->has_kernels);
    }
}

void tracks_unpack(struct tracks *tracks, struct unpacker *in)
{
    for (size_t left = unpack_count(in, sizeof(uint64_t)); left && !in->failed; left--) {
        struct track track;
        const char **const texts[] = {&track.pid, &track.tid, &track.name, &track.labels};
        for (size_t t = 0; t < COUNT_OF(texts); t++) {
            *texts[t] = tracks_keep(tracks, unpack_bytes(in));
            in->failed |= !*texts[t];
        }
        const uint64_t kind = unpack_u64(in);
        track.kind = (enum track_kind)MIN(kind, TRACK_PROCESS);
        track.sort_index = (int64_t)unpack_u64(in);
        track.process = (uint32_t)unpack_u64(in);
        track.lane_count = (uint32_t)unpack_u64(in);
        track.has_kernels = unpack_u64(in) != 0;
        in->failed |= !ARRAY_PUSH(&tracks->all, track);
    }
    for (size_t i = 0; i < tracks->all.count; i++)
        in->failed |= tracks->all.items[i].process >= tracks->all.count;
}

size_t tracks_lane_count(const struct tracks *tracks)
{
    size_t count = 0;
    for (size_t i = 0; i < tracks->all.count; i++)
        count += tracks->all.items[i].lane_count;
    return count;
}

size_t tracks_cost(const struct tracks *tracks)
{
    return tracks->all.capacity * sizeof *tracks->all.items +
           tracks->by_ids.capacity * sizeof *tracks->by_ids.slots + strtab_cost(&tracks->texts);
}

void tracks_release(struct tracks *tracks)
{
    free(tracks->all.items);
    map_release(&tracks->by_ids);
    strtab_release(&tracks->texts);
    *tracks = (struct tracks){0};
}
