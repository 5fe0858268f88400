#include "formats/superpmi/output.h"

#include "formats/superpmi/csv.h"
#include "formats/superpmi/metrics.h"
#include "formats/superpmi/output_writer.h"

#include <stdlib.h>

/* So many contexts do not all fit a wider stride by chance. */
enum {
    MENTIONS_THAT_PROVE_A_STRIDE = 32
};

struct pass {
    struct env *env;
    struct spmi_output *output;
    struct spool *spool;
    struct memory_limit *limit;
    struct problems *problems; /* for each worker */
    bool has_summaries;
};

bool spmi_has_summaries(const struct spmi_output *output)
{
    for (size_t i = 0; i < output->worker_list.count; i++)
        if (output->facts[i].counts.count)
            return true;
    return false;
}

uint32_t spmi_stride(const struct spmi_output *output)
{
    const struct spmi_worker_list *worker_list = &output->worker_list;
    const uint32_t named =
        worker_list->count ? worker_list->items[worker_list->count - 1].number + 1 : 1;
    uint32_t stride = 0;
    uint64_t mentions = 0;
    for (size_t i = 0; i < worker_list->count; i++) {
        stride = common_divisor(stride, output->facts[i].stride);
        mentions += output->facts[i].mentions;
    }
    return mentions >= MENTIONS_THAT_PROVE_A_STRIDE ? MAX(stride, named) : named;
}

static struct spmi_output_writer writer_of(const struct pass *pass, size_t index)
{
    return (struct spmi_output_writer){.files = &pass->env->files,
                                       .spool = pass->spool,
                                       .limit = pass->limit,
                                       .index = index,
                                       .worker = &pass->output->worker_list.items[index],
                                       .facts = &pass->output->facts[index],
                                       .problems = &pass->problems[index]};
}

static int write_logs(void *pass, size_t index, struct error *err)
{
    const struct spmi_output_writer writer = writer_of(pass, index);
    return spmi_write_logs(&writer, err);
}

static int write_tables(void *arg, size_t index, struct error *err)
{
    const struct pass *pass = arg;
    const struct spmi_output_writer writer = writer_of(pass, index);
    const bool crashed =
        pass->has_summaries && writer.worker->files[SPMI_STDOUT] && !writer.facts->counts.count;
    int result = 0;
    for (enum spmi_role role = SPMI_DETAILS; role <= SPMI_DIFFS_INFO && result == 0; role++)
        result = spmi_write_table(&writer, role, &pass->output->columns[role], crashed, err);
    return result;
}

/* A summary that is cut between two counters still parses, but is shorter than the others. */
static void drop_cut_summaries(const struct pass *pass)
{
    struct spmi_output *output = pass->output;
    size_t most = 0;
    for (size_t i = 0; i < output->worker_list.count; i++)
        most = MAX(most, output->facts[i].counts.count);
    for (size_t i = 0; i < output->worker_list.count; i++)
        if (output->facts[i].counts_unended && output->facts[i].counts.count < most)
            output->facts[i].counts = (struct spmi_counts){0};
}

static int read_files(struct pass *pass, struct error *err)
{
    struct spmi_output *output = pass->output;
    const struct spmi_worker_list *worker_list = &output->worker_list;
    struct files *files = &pass->env->files;
    int result = pool_for(pass->env->cpus, worker_list->count, write_logs, pass, err);
    drop_cut_summaries(pass);
    pass->has_summaries = spmi_has_summaries(output);
    for (enum spmi_role role = SPMI_DETAILS; role <= SPMI_DIFFS_INFO && result == 0; role++)
        result = spmi_columns_gather(&output->columns[role], files, worker_list, role, err);
    if (result == 0)
        result = pool_for(pass->env->cpus, worker_list->count, write_tables, pass, err);
    for (size_t i = 0; i < worker_list->count; i++)
        problems_join(&output->problems, &pass->problems[i]);
    for (enum spmi_role role = SPMI_BASE_METRICS; role <= SPMI_DIFF_METRICS && result == 0; role++)
        result =
            spmi_metrics_sum(files, worker_list, role, &output->sums[role], &output->problems, err);
    return result == 0 ? problems_check(&output->problems, err) : result;
}

static void pack_metadata(const struct spmi_output *output, struct buf *out)
{
    buf_add(out, output->facts, output->worker_list.count * sizeof *output->facts);
    for (size_t role = 0; role < SPMI_ROLES; role++) {
        strtab_pack(&output->columns[role], out);
        pack_bytes(out, output->sums[role].data, output->sums[role].size);
    }
    problems_pack(&output->problems, out);
}

static bool are_sound(const struct spmi_facts *facts)
{
    const bool *const flags[] = {&facts->cut, &facts->counts_unended, &facts->old,
                                 &facts->unordered};
    bool sound = facts->counts.count <= SPMI_MOST_COUNTERS;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        sound = sound && *(const unsigned char *)flags[i] <= 1;
    for (size_t i = 0; sound && i < facts->counts.count; i++)
        sound = memchr(facts->counts.counters[i].name, '\0', sizeof facts->counts.counters[i].name);
    return sound;
}

struct request {
    const struct scope *scope;
    struct spmi_output *output;
};

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *in)
{
    struct spmi_output *output = ((const struct request *)arg)->output;
    unpack(in, output->facts, output->worker_list.count * sizeof *output->facts);
    for (size_t i = 0; i < output->worker_list.count; i++)
        in->failed |= !are_sound(&output->facts[i]);
    for (size_t i = 0; i < streams->count; i++) {
        const struct stream *stream = &streams->items[i];
        in->failed |= spmi_stream_worker(stream) >= output->worker_list.count ||
                      spmi_stream_role(stream) >= SPMI_ROLES;
    }
    for (size_t role = 0; role < SPMI_ROLES; role++) {
        strtab_unpack(&output->columns[role], in);
        buf_str_add(&output->sums[role], unpack_bytes(in));
        in->failed |= output->sums[role].failed;
    }
    problems_unpack(&output->problems, in);
}

static void release_totals(struct spmi_output *output)
{
    for (size_t role = 0; role < SPMI_ROLES; role++) {
        strtab_release(&output->columns[role]);
        buf_release(&output->sums[role]);
    }
    problems_release(&output->problems);
}

static int write_spool(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    const struct request *request = arg;
    struct spmi_output fresh = {.worker_list = request->output->worker_list,
                                .facts = request->output->facts};
    struct memory_limit limit = {request->scope, "failures"};
    struct pass pass = {request->scope->env, &fresh, spool, &limit};
    pass.problems = array_new(fresh.worker_list.count, sizeof *pass.problems);
    if (!pass.problems)
        return FAIL_MEMORY(err);
    const int result = read_files(&pass, err);
    pack_metadata(&fresh, metadata);
    release_totals(&fresh);
    for (size_t i = 0; i < fresh.worker_list.count; i++)
        problems_release(&pass.problems[i]);
    free(pass.problems);
    return result;
}

static int build_output(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct spmi_output *output = value;
    const struct scope *scope = arg;
    int result = spmi_worker_list_build(&output->worker_list, scope->run, err);
    if (result < 0)
        return result;
    output->facts = array_new(output->worker_list.count, sizeof *output->facts);
    if (!output->facts)
        return FAIL_MEMORY(err);

    struct request request = {scope, output};
    const struct spool_recipe recipe = {run_slot(scope->run, "transcript"), scope->run->version,
                                        &request, write_spool, .read = read_metadata};
    result = spool_get(&output->streams, scope->env, &recipe, err);
    if (result == 0)
        env_report(scope->env, &output->problems);
    *cost = scope->run->input_count * sizeof *output->worker_list.items +
            output->worker_list.count * sizeof *output->facts + streams_cost(&output->streams) +
            problems_cost(&output->problems);
    return result;
}

static void release_output(void *value)
{
    struct spmi_output *output = value;
    free(output->worker_list.items);
    free(output->facts);
    streams_release(&output->streams);
    release_totals(output);
}

const struct spmi_output *spmi_output_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct spmi_output), build_output, release_output};
    return run_memo(scope, &type, err);
}

bool spmi_take_record(struct str *bytes, struct spmi_record *record)
{
    if (bytes->size < sizeof record->head)
        return false;
    memcpy(&record->head, bytes->data, sizeof record->head);
    const struct str rest = str_from(*bytes, sizeof record->head);
    if (record->head.size > rest.size || record->head.kind >= SPMI_KINDS)
        return false;
    record->text = (struct str){rest.data, record->head.size};
    *bytes = str_from(rest, record->head.size);
    return true;
}

/* Aims the reader at the spans that can hold a selected record, and returns the first. */
static size_t aim(struct span_reader *reader, const struct selection *selection,
                  const struct stream *stream, bool unordered)
{
    size_t first = 0, end = stream->span_count;
    if (selection->given & SELECT_CONTEXT) {
        const int64_t key = (int64_t)MIN(selection->context, UINT32_MAX);
        first = stream_seek(stream, key);
        if (!unordered)
            end = MIN(stream_seek(stream, key + 1) + 1, end);
    }
    span_reader_aim(reader, stream, end);
    return first;
}

int spmi_visit(const struct scope *scope, const struct spmi_output *output, enum spmi_role role,
               spmi_visitor *visitor, void *arg, struct error *err)
{
    struct span_reader reader = {.env = scope->env};
    int result = 0;
    for (size_t i = 0; i < output->streams.count && result == 0; i++) {
        const struct stream *stream = &output->streams.items[i];
        if (spmi_stream_role(stream) != role)
            continue;
        const bool unordered = output->facts[spmi_stream_worker(stream)].unordered;
        size_t span = aim(&reader, scope->selection, stream, unordered);
        for (; span < reader.end && result == 0; span++) {
            const char *data = span_read(&reader, span, err);
            struct str bytes = {data, reader.span.length};
            result = bytes.data ? pool_check(scope->env->cpus, err) : error_code(err);
            for (struct spmi_record record; result == 0 && spmi_take_record(&bytes, &record);)
                if (spmi_is_selected(scope->selection, record.head.context))
                    result = visitor(arg, stream, &record, err);
        }
    }
    span_reader_release(&reader);
    return result;
}
