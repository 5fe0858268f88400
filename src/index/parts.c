#include "index/parts.h"

#include "base/hash.h"
#include "index/cache.h"
#include "index/segments.h"
#include "index/spool_file.h"

#include <assert.h>
#include <stdlib.h>

struct wanted {
    struct part_source source;
    struct stored_part stored, earlier;
};

struct assembly {
    struct env *env;
    const struct parts_recipe *recipe;
    struct wanted *wanted; /* by part */
    struct map by_name;    /* an index + 1 */
    struct segment segments[MOST_SEGMENTS], fresh;

    struct spool *spool; /* becomes `fresh` */
    struct work_list due;
    atomic_size_t next; /* the first of those that nobody has taken */
};

struct part_source part_of_input(const struct input *input)
{
    return (struct part_source){hash_text(0, input->path), input_hash(0, input), input->size};
}

void part_add_input(struct part_source *source, const struct input *input)
{
    source->version = input_hash(source->version, input);
    source->size += input->size;
}

static uint64_t segment_slot(const struct assembly *assembly, size_t number)
{
    return hash_u64(hash_text(assembly->recipe->slot, "segment"), number);
}

/* What a shared mount may not read is missing from its parts. */
static uint64_t version_of(const struct assembly *assembly)
{
    return hash_text(assembly->recipe->version + assembly->env->files.root.confined,
                     RANKFS_VERSION);
}

static uint64_t first_place(size_t index)
{
    return (uint64_t)index << 32;
}

static int list_wanted(struct assembly *assembly, struct error *err)
{
    const struct parts_recipe *recipe = assembly->recipe;
    assembly->wanted = array_new(recipe->count, sizeof *assembly->wanted);
    if (!assembly->wanted || !ARRAY_RESERVE(&assembly->due, recipe->count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < recipe->count; i++) {
        struct part_source *source = &assembly->wanted[i].source;
        *source = recipe->source(recipe->arg, i);
        /* Inputs that are named twice are told apart by their order. */
        while (map_find(&assembly->by_name, source->name))
            source->name = hash_u64(source->name, i);
        uint64_t *index = map_put(&assembly->by_name, source->name);
        if (!index)
            return FAIL_MEMORY(err);
        *index = i + 1;
    }
    return 0;
}

/* Of the segments that have a part, the first one counts. */
static void find_parts(struct assembly *assembly, struct segment *segment)
{
    struct stored_part part;
    struct part_source source;
    for (size_t cursor = 0; segment_next(segment, &cursor, &part, &source);) {
        segment->size += source.size;
        const uint64_t *index = map_find(&assembly->by_name, source.name);
        struct wanted *wanted = index ? &assembly->wanted[*index - 1] : NULL;
        if (!wanted || wanted->stored.segment)
            continue;
        if (source.version == wanted->source.version) {
            wanted->stored = part;
            segment->live += source.size;
        } else if (!wanted->earlier.segment ||
                   segment->streams.spools->made > wanted->earlier.segment->streams.spools->made) {
            wanted->earlier = part;
        }
    }
}

static bool load_segment(const struct assembly *assembly, size_t number, struct streams *streams)
{
    struct buf none = {0};
    const bool found = spool_load(streams, assembly->env, segment_slot(assembly, number),
                                  version_of(assembly), &none);
    buf_release(&none);
    return found;
}

static void load_segments(struct assembly *assembly)
{
    for (size_t i = 0; i < MOST_SEGMENTS; i++)
        if (load_segment(assembly, i, &assembly->segments[i].streams))
            find_parts(assembly, &assembly->segments[i]);
}

bool parts_exist(struct env *env, const struct parts_recipe *recipe)
{
    const struct assembly assembly = {env, recipe};
    bool found = false;
    for (size_t i = 0; !found && i < MOST_SEGMENTS; i++) {
        struct streams streams = {0};
        found = load_segment(&assembly, i, &streams);
        streams_release(&streams);
    }
    return found;
}

static int write_part(struct assembly *assembly, size_t index, struct error *err)
{
    const struct parts_recipe *recipe = assembly->recipe;
    const struct wanted *wanted = &assembly->wanted[index];
    struct part_draft draft = {index, assembly->spool, first_place(index)};
    struct span_reader reader = {assembly->env};
    int result = pool_check(assembly->env->cpus, err);
    if (result == 0 && recipe->resumes && wanted->earlier.segment)
        result = segment_read(&wanted->earlier, &reader, &draft.earlier, err);
    if (result == 0)
        result = recipe->write(recipe->arg, &draft, err);
    if (result == 0)
        result =
            segment_add_label(draft.spool, draft.first_place, wanted->source, &draft.metadata, err);
    assembly->env->work_done += recipe->counts_as_done ? 0 : wanted->source.size;
    span_reader_release(&reader);
    buf_release(&draft.metadata);
    return result;
}

static int write_some(void *arg, size_t turn, struct error *err)
{
    (void)turn;
    struct assembly *assembly = arg;
    for (size_t i; (i = assembly->next++) < assembly->due.count;) {
        if (write_part(assembly, assembly->due.items[i].index, err) < 0) {
            assembly->next = assembly->due.count;
            return error_code(err);
        }
    }
    return 0;
}

static int write_due(struct assembly *assembly, struct error *err)
{
    const struct parts_recipe *recipe = assembly->recipe;
    struct pool *pool = assembly->env->cpus;
    if (share_choose(assembly->env, &assembly->due, err) < 0 ||
        (assembly->due.count && recipe->prepare &&
         recipe->prepare(recipe->arg, &assembly->due, err) < 0))
        return error_code(err);
    const size_t at_once = recipe->at_once ? recipe->at_once : pool_threads(pool);
    return pool_for(pool, MIN(at_once, assembly->due.count), write_some, assembly, err);
}

/* Among processes that share the work, the first does this. */
static int take_over(struct assembly *assembly, struct error *err)
{
    const struct share *share = &assembly->env->share;
    for (size_t i = 0; i < assembly->recipe->count; i++) {
        struct stored_part *stored = &assembly->wanted[i].stored;
        if (!stored->segment || !stored->segment->retiring)
            continue;
        if ((!share->members || share->member == 0) &&
            segment_copy(assembly->spool, first_place(i), assembly->env, stored, err) < 0)
            return error_code(err);
        stored->segment = NULL;
    }
    return 0;
}

static int write_segment(struct assembly *assembly, struct error *err)
{
    struct env *env = assembly->env;
    const uint64_t version = version_of(assembly);
    const size_t number = segments_make_room(assembly->segments);
    const uint64_t slot = segment_slot(assembly, number);
    assembly->spool = spool_new(env, share_slot(env, slot), err);
    if (!assembly->spool || write_due(assembly, err) < 0 || take_over(assembly, err) < 0)
        return error_code(err);
    if (env->share.members)
        return share_leave_spool(env, slot, version, assembly->spool, err);
    if (spool_finish(assembly->spool, version, &(struct buf){0}, &assembly->fresh.streams, err) < 0)
        return error_code(err);
    find_parts(assembly, &assembly->fresh);
    for (size_t i = 0; i < MOST_SEGMENTS; i++) {
        struct segment *segment = &assembly->segments[i];
        segment->live = segment->retiring ? 0 : segment->live;
        if (segment->retiring && segment->streams.spools && i != number)
            cache_remove(env->cache, segment_slot(assembly, i));
    }
    return 0;
}

int parts_fail_wrong(struct env *env, const struct stream *stream, struct error *err)
{
    cache_remove(env->cache, stream->slot);
    return FAIL(err, ENOMEM, "out of memory, or a file in the cache was wrong; try again");
}

/* Moves each part's streams into `streams`, and has the recipe read it. */
static int gather(struct assembly *assembly, struct streams *streams, struct error *err)
{
    const struct parts_recipe *recipe = assembly->recipe;
    size_t count = 0;
    for (size_t i = 0; i < recipe->count; i++)
        count += assembly->wanted[i].stored.label - assembly->wanted[i].stored.first;
    streams->items = array_new(count, sizeof *streams->items);
    struct span_reader reader = {assembly->env};
    int result = streams->items ? 0 : FAIL_MEMORY(err);
    for (size_t i = 0; result == 0 && i < recipe->count; i++) {
        const struct stored_part *stored = &assembly->wanted[i].stored;
        assert(stored->segment);
        struct part part;
        result = segment_read(stored, &reader, &part, err);
        if (result != 0)
            break;
        for (size_t j = 0; j < part.stream_count; j++) {
            streams->items[streams->count++] = part.streams[j];
            part.streams[j] = (struct stream){0};
        }
        part.streams = streams->items + streams->count - part.stream_count;
        if (recipe->read)
            recipe->read(recipe->arg, i, &part);
        if (part.metadata.failed)
            result = parts_fail_wrong(assembly->env, &stored->segment->streams.items[stored->label],
                                      err);
    }
    span_reader_release(&reader);
    return result;
}

/* The file of a segment that has a wanted part goes to `streams`. */
static void release_segment(struct segment *segment, struct streams *streams)
{
    if (segment->live) {
        segment->streams.spools->next = streams->spools;
        streams->spools = segment->streams.spools;
        segment->streams.spools = NULL;
    }
    streams_release(&segment->streams);
}

int parts_get(struct streams *streams, struct env *env, const struct parts_recipe *recipe,
              struct error *err)
{
    struct assembly assembly = {env, recipe};
    int result = list_wanted(&assembly, err);
    if (result == 0)
        load_segments(&assembly);
    for (size_t i = 0; result == 0 && i < recipe->count; i++)
        if (!assembly.wanted[i].stored.segment)
            assembly.due.items[assembly.due.count++] =
                (struct work_item){i, assembly.wanted[i].source.size};
    if (result == 0 && assembly.due.count)
        result = write_segment(&assembly, err);
    spool_free(assembly.spool);
    if (result == 0)
        result = gather(&assembly, streams, err);
    for (size_t i = 0; i < MOST_SEGMENTS; i++)
        release_segment(&assembly.segments[i], streams);
    release_segment(&assembly.fresh, streams);
    map_release(&assembly.by_name);
    free(assembly.wanted);
    free(assembly.due.items);
    return result;
}

int parts_get_metadata(struct env *env, const struct parts_recipe *recipe, struct error *err)
{
    struct streams none = {0};
    const int result = parts_get(&none, env, recipe, err);
    streams_release(&none);
    return result;
}
