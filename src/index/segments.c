#include "index/segments.h"

#include "index/spool_file.h"

#define LABEL_MAGIC UINT64_C(0x9d3c7a1be5f08264)
#define LABEL_PLACE (UINT64_C(1) << 31)

/* What a label's summary has in its `own` part. */
enum {
    OWN_MAGIC,
    OWN_NAME,
    OWN_VERSION
};

bool segment_next(struct segment *segment, size_t *cursor, struct stored_part *part,
                  struct part_source *source)
{
    uint64_t size = 0;
    for (const size_t first = *cursor; *cursor < segment->streams.count;) {
        const struct stream *stream = &segment->streams.items[(*cursor)++];
        const uint64_t *own = stream->scan.own;
        size += stream_size(stream) + sizeof *stream;
        if (own[OWN_MAGIC] == LABEL_MAGIC && stream->span_count == 1) {
            *part = (struct stored_part){segment, first, *cursor - 1};
            *source = (struct part_source){own[OWN_NAME], own[OWN_VERSION], size};
            return true;
        }
    }
    return false;
}

int segment_add_label(struct spool *spool, uint64_t first_place, struct part_source source,
                      const struct buf *metadata, struct error *err)
{
    struct spool_writer *writer = spool_writer(spool, first_place + LABEL_PLACE, err);
    if (!writer || buf_check(metadata, err) < 0)
        return error_code(err);
    uint64_t *own = spool_scan(writer)->own;
    own[OWN_MAGIC] = LABEL_MAGIC;
    own[OWN_NAME] = source.name;
    own[OWN_VERSION] = source.version;
    return spool_add_span(writer, (struct span){0}, buf_str(metadata), err);
}

int segment_copy(struct spool *spool, uint64_t first_place, struct env *env,
                 const struct stored_part *part, struct error *err)
{
    struct span_reader reader = {env};
    int result = 0;
    for (size_t i = part->first; result == 0 && i <= part->label; i++)
        result = spool_copy(spool, first_place + (i - part->first),
                            &part->segment->streams.items[i], &reader, err);
    span_reader_release(&reader);
    return result;
}

int segment_read(const struct stored_part *stored, struct span_reader *reader, struct part *part,
                 struct error *err)
{
    struct stream *streams = stored->segment->streams.items;
    span_reader_aim(reader, &streams[stored->label], 1);
    const char *metadata = span_read(reader, 0, err);
    if (!metadata)
        return error_code(err);
    *part = (struct part){
        &streams[stored->first], stored->label - stored->first, {{metadata, reader->span.length}}};
    return 0;
}

/* MOST_SEGMENTS if all are retiring. */
static size_t smallest_staying(const struct segment segments[MOST_SEGMENTS])
{
    size_t smallest = MOST_SEGMENTS;
    for (size_t i = 0; i < MOST_SEGMENTS; i++)
        if (!segments[i].retiring &&
            (smallest == MOST_SEGMENTS || segments[i].live < segments[smallest].live))
            smallest = i;
    return smallest;
}

size_t segments_make_room(struct segment segments[MOST_SEGMENTS])
{
    size_t room = MOST_SEGMENTS;
    for (size_t i = MOST_SEGMENTS; i-- > 0;) {
        segments[i].retiring = segments[i].live * 2 < segments[i].size || !segments[i].live;
        room = segments[i].retiring ? i : room;
    }
    /* The smallest is joined by each next one that is not much larger than all before it. */
    if (room == MOST_SEGMENTS) {
        room = smallest_staying(segments);
        uint64_t joined = segments[room].live;
        for (size_t i = room; i < MOST_SEGMENTS && segments[i].live <= 2 * joined;
             i = smallest_staying(segments)) {
            segments[i].retiring = true;
            joined += i == room ? 0 : segments[i].live;
        }
    }
    return room;
}
