#include "model/profile/parts.h"

#include "base/hash.h"
#include "model/profile/worker_pack.h"

/* A part is one stream of one span. Its metadata would do, but could not be unpacked in parallel.
 */
struct reading {
    struct env *env;
    const struct profile_recipe *recipe;
    struct streams streams; /* by worker */
};

static struct part_source source_of(void *arg, size_t index)
{
    const struct profile_recipe *recipe = ((const struct reading *)arg)->recipe;
    return recipe->source(recipe->arg, index);
}

static int pack_worker(const struct profile_recipe *recipe, size_t index, struct buf *out,
                       struct error *err)
{
    struct worker_profile profile = {0};
    const bool done = recipe->read(recipe->arg, index, &profile, err) == 0 &&
                      worker_profile_finish(&profile, err) == 0;
    if (done)
        worker_profile_pack(&profile, out);
    worker_profile_release(&profile);
    return done ? buf_check(out, err) : error_code(err);
}

static int write_part(void *arg, struct part_draft *draft, struct error *err)
{
    const struct profile_recipe *recipe = ((const struct reading *)arg)->recipe;
    struct spool_writer *writer = spool_writer(draft->spool, draft->first_place, err);
    struct buf packed = {0};
    const bool done = writer && pack_worker(recipe, draft->index, &packed, err) == 0 &&
                      spool_add_span(writer, (struct span){0}, buf_str(&packed), err) == 0;
    buf_release(&packed);
    if (recipe->extra) {
        size_t size;
        const void *extra = recipe->extra(recipe->arg, draft->index, &size);
        buf_add(&draft->metadata, extra, size);
    }
    return done ? 0 : error_code(err);
}

static void read_part(void *arg, size_t index, struct part *part)
{
    const struct profile_recipe *recipe = ((const struct reading *)arg)->recipe;
    part->metadata.failed |= part->stream_count != 1 || part->streams->span_count != 1;
    if (recipe->extra) {
        size_t size;
        void *extra = recipe->extra(recipe->arg, index, &size);
        unpack(&part->metadata, extra, size);
    }
}

static int unpack_worker(const void *arg, size_t index, struct worker_profile *profile,
                         struct error *err)
{
    const struct reading *reading = arg;
    struct span_reader reader = {reading->env, &reading->streams.items[index], 1};
    const char *bytes = span_read(&reader, 0, err);
    struct unpacker in = {{bytes, reader.span.length}};
    if (bytes)
        worker_profile_unpack(profile, &in);
    span_reader_release(&reader);
    if (in.failed)
        return parts_fail_wrong(reading->env, &reading->streams.items[index], err);
    return bytes ? 0 : error_code(err);
}

/* Each worker that is being read is in memory twice, and how large it is cannot be known before. */
static unsigned workers_at_once(const struct env *env)
{
    const uint64_t room_of_one = 64 << 20;
    return (unsigned)MAX(MIN(env->options->memory / room_of_one, pool_threads(env->cpus)), 1);
}

int profile_read_parts(struct profile *profile, const struct scope *scope,
                       const struct profile_recipe *recipe, struct error *err)
{
    struct env *env = scope->env;
    struct reading reading = {env, recipe};
    const struct parts_recipe parts = {
        .slot = hash_u64(run_slot(scope->run, recipe->name), selection_hash(scope->selection)),
        .version = hash_u64(recipe->version, options_hash(env->options)),
        .count = recipe->count,
        .arg = &reading,
        .source = source_of,
        .write = write_part,
        .read = read_part,
        .at_once = workers_at_once(env)};
    if (!recipe->keep && !env->share.members && !parts_exist(env, &parts))
        return profile_read(profile, env, recipe->count, recipe->read, recipe->arg, err);
    int result = parts_get(&reading.streams, env, &parts, err);
    if (result == 0)
        result = profile_read(profile, env, recipe->count, unpack_worker, &reading, err);
    streams_release(&reading.streams);
    return result;
}
