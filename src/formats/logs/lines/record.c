#include "formats/logs/lines/record.h"

#include "formats/logs/lines/level.h"
#include "formats/logs/lines/prefix.h"

/* Only a tag with a full date means the same wherever it stands. */
static void remember_tag(struct stamp_cache *cache, struct str bytes,
                         const struct line_prefix *line, const struct calendar *calendar)
{
    if (line->forwarded.kind != STAMP_DATED || line->tag_size > sizeof cache->tag)
        return;
    memcpy(cache->tag, bytes.data, line->tag_size);
    cache->tag_size = line->tag_size;
    cache->tag_time = stamp_time(&line->forwarded, calendar, NO_TIME);
}

static bool has_known_tag(const struct stamp_cache *cache, struct str bytes)
{
    return cache->tag_size && bytes.size >= cache->tag_size &&
           memcmp(bytes.data, cache->tag, cache->tag_size) == 0;
}

int64_t record_read_time(const struct log_syntax *syntax, struct str bytes, int64_t before,
                         struct stamp_cache *cache, struct line_prefix *line)
{
    /* What comes before a JSON line's key differs from line to line, so the cache starts there. */
    struct str cached = bytes;
    if (syntax->stamps.place.key[0] && str_starts(bytes, "{")) {
        cached = stamp_place_key(&syntax->stamps.place, bytes);
        const int64_t time = stamp_cache_time(cache, cached);
        line->rank = NO_RANK;
        line->own.kind = line->forwarded.kind = STAMP_NONE;
        if (time != NO_TIME)
            return time;
    }
    if (has_known_tag(cache, bytes)) {
        prefix_parse_tagged(bytes, cache->tag_size, &syntax->stamps, line);
        return prefix_time_near(line, &syntax->calendar, cache->tag_time);
    }
    prefix_parse_by(bytes, &syntax->stamps, line);
    remember_tag(cache, bytes, line, &syntax->calendar);
    const int64_t time = prefix_time(line, &syntax->calendar, before);
    if (line->own.kind && line->regular && !line->forwarded.kind)
        stamp_cache_set(cache, cached, &line->own, &syntax->stamps.style, time);
    return time;
}

int64_t record_time(const struct log_syntax *syntax, struct str bytes, int64_t before,
                    struct stamp_cache *cache)
{
    struct line_prefix line;
    return record_read_time(syntax, bytes, before, cache, &line);
}

/* What follows the stamp, and glog's "4711 file.cc:88] ". */
static struct str message_of(const struct line_prefix *line)
{
    struct str message = line->message;
    if (!line->own.kind)
        return message;
    if (line->own.level)
        str_take_until(&message, ']');
    str_take(&message, "]");
    str_take(&message, " ");
    return message;
}

void record_parse(const struct log_syntax *syntax, struct log_record *record,
                  enum log_detail detail)
{
    struct line_prefix line;
    static const struct stamp_rules launcher_only;
    prefix_parse_by(record->text, detail >= LOG_MESSAGE ? &syntax->stamps : &launcher_only, &line);
    record->output = line.output;
    record->launcher_stamped = line.forwarded.kind;
    record->counter_count = 0;
    for (unsigned i = 0; i < line.label_count; i++)
        if (syntax->counting_labels >> i & 1)
            record->counters[record->counter_count++] = line.labels[i];
    record->stamped = line.own.kind;
    record->stamp = line.own.kind ? line.own.text : STR("");
    record->message = message_of(&line);
    if (detail >= LOG_LEVEL)
        record_find_level(record, (char)(line.own.kind ? line.own.level : 0));
}

bool record_take_stamp(const struct log_syntax *syntax, struct str *text, char *level)
{
    const struct stamp_rules *rules = &syntax->stamps;
    const unsigned kinds = (rules->kinds | rules->place.kinds) & ~(1U << STAMP_ELAPSED);
    struct stamp stamp;
    if (!stamp_take(text, &rules->style, kinds, &stamp))
        return false;
    *level = stamp.level;
    return true;
}
