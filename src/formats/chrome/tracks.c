#include "formats/chrome/tracks.h"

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

static struct str make_key(struct buf *key, enum track_kind kind, struct str pid, struct str tid)
{
    const uint32_t head = (uint32_t)pid.size << 2 | kind;
    char *room = buf_room(key, sizeof head + pid.size + tid.size);
    if (!room)
        return STR("");
    memcpy(mempcpy(mempcpy(room, &head, sizeof head), pid.data, pid.size), tid.data, tid.size);
    return (struct str){room, sizeof head + pid.size + tid.size};
}

uint32_t tracks_get(struct tracks *tracks, enum track_kind kind, struct str pid, struct str tid)
{
    const uint32_t known = strtab_find(&tracks->keys, make_key(&tracks->key, kind, pid, tid));
    if (known != STRTAB_NONE)
        return known;
    const uint32_t process = kind == TRACK_PROCESS
                                 ? (uint32_t)tracks->all.count
                                 : tracks_get(tracks, TRACK_PROCESS, pid, STR(""));
    if (process >= TOO_MANY_TRACKS)
        return process;
    if (tracks->all.count == MOST_TRACKS)
        return TOO_MANY_TRACKS;
    const struct track track = {
        kind, tracks_keep(tracks, pid), tracks_keep(tracks, tid), "", "", NO_SORT_INDEX, process};
    const struct str key = make_key(&tracks->key, kind, pid, tid);
    if (!track.pid || !track.tid || tracks->key.failed || !ARRAY_PUSH(&tracks->all, track))
        return STRTAB_NONE;
    return strtab_add(&tracks->keys, key);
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
        track.kind = (enum track_kind)unpack_u64(in);
        track.sort_index = (int64_t)unpack_u64(in);
        track.process = (uint32_t)unpack_u64(in);
        track.lane_count = (uint32_t)unpack_u64(in);
        in->failed |= !ARRAY_PUSH(&tracks->all, track);
    }
}

size_t tracks_cost(const struct tracks *tracks)
{
    return tracks->all.capacity * sizeof *tracks->all.items + strtab_cost(&tracks->keys) +
           strtab_cost(&tracks->texts);
}

void tracks_release(struct tracks *tracks)
{
    free(tracks->all.items);
    strtab_release(&tracks->keys);
    strtab_release(&tracks->texts);
    buf_release(&tracks->key);
    *tracks = (struct tracks){0};
}
