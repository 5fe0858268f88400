#include "formats/superpmi/transcript.h"

#include "formats/superpmi/csv.h"
#include "formats/superpmi/metrics.h"
#include "formats/superpmi/scribe.h"

#include <stdlib.h>

/* So many contexts do not all fit a wider stride by chance. */
enum {
    MENTIONS_THAT_PROVE_A_STRIDE = 32
};

struct pass {
    struct env *env;
    struct spmi_transcript *transcript;
    struct spool *spool;
    struct memory_limit *limit;
    struct problems *problems; /* for each worker */
    bool has_summaries;
};

bool spmi_has_summaries(const struct spmi_transcript *transcript)
{
    for (size_t i = 0; i < transcript->roster.count; i++)
        if (transcript->facts[i].tally.count)
            return true;
    return false;
}

uint32_t spmi_stride(const struct spmi_transcript *transcript)
{
    const struct spmi_roster *roster = &transcript->roster;
    const uint32_t named = roster->count ? roster->items[roster->count - 1].number + 1 : 1;
    uint32_t stride = 0;
    uint64_t mentions = 0;
    for (size_t i = 0; i < roster->count; i++) {
        stride = common_divisor(stride, transcript->facts[i].stride);
        mentions += transcript->facts[i].mentions;
    }
    return mentions >= MENTIONS_THAT_PROVE_A_STRIDE ? MAX(stride, named) : named;
}

static struct spmi_scribe scribe_of(const struct pass *pass, size_t index)
{
    return (struct spmi_scribe){.files = &pass->env->files,
                                .spool = pass->spool,
                                .limit = pass->limit,
                                .index = index,
                                .worker = &pass->transcript->roster.items[index],
                                .facts = &pass->transcript->facts[index],
                                .problems = &pass->problems[index]};
}

static int transcribe_logs(void *pass, size_t index, struct error *err)
{
    const struct spmi_scribe scribe = scribe_of(pass, index);
    return spmi_transcribe_logs(&scribe, err);
}

static int transcribe_tables(void *arg, size_t index, struct error *err)
{
    const struct pass *pass = arg;
    const struct spmi_scribe scribe = scribe_of(pass, index);
    const bool crashed =
        pass->has_summaries && scribe.worker->files[SPMI_STDOUT] && !scribe.facts->tally.count;
    int result = 0;
    for (enum spmi_role role = SPMI_DETAILS; role <= SPMI_DIFFS_INFO && result == 0; role++)
        result =
            spmi_transcribe_table(&scribe, role, &pass->transcript->columns[role], crashed, err);
    return result;
}

/* A summary that is cut between two counters still parses, but is shorter than the others. */
static void drop_cut_summaries(const struct pass *pass)
{
    struct spmi_transcript *transcript = pass->transcript;
    size_t most = 0;
    for (size_t i = 0; i < transcript->roster.count; i++)
        most = MAX(most, transcript->facts[i].tally.count);
    for (size_t i = 0; i < transcript->roster.count; i++)
        if (transcript->facts[i].tally_unended && transcript->facts[i].tally.count < most)
            transcript->facts[i].tally = (struct spmi_tally){0};
}

static int read_files(struct pass *pass, struct error *err)
{
    struct spmi_transcript *transcript = pass->transcript;
    const struct spmi_roster *roster = &transcript->roster;
    struct files *files = &pass->env->files;
    int result = pool_for(pass->env->cpus, roster->count, transcribe_logs, pass, err);
    drop_cut_summaries(pass);
    pass->has_summaries = spmi_has_summaries(transcript);
    for (enum spmi_role role = SPMI_DETAILS; role <= SPMI_DIFFS_INFO && result == 0; role++)
        result = spmi_columns_gather(&transcript->columns[role], files, roster, role, err);
    if (result == 0)
        result = pool_for(pass->env->cpus, roster->count, transcribe_tables, pass, err);
    for (size_t i = 0; i < roster->count; i++)
        problems_join(&transcript->problems, &pass->problems[i]);
    for (enum spmi_role role = SPMI_BASE_METRICS; role <= SPMI_DIFF_METRICS && result == 0; role++)
        result = spmi_metrics_sum(files, roster, role, &transcript->sums[role],
                                  &transcript->problems, err);
    return result == 0 ? problems_check(&transcript->problems, err) : result;
}

static void pack_metadata(const struct spmi_transcript *transcript, struct buf *out)
{
    buf_add(out, transcript->facts, transcript->roster.count * sizeof *transcript->facts);
    for (size_t role = 0; role < SPMI_ROLES; role++) {
        strtab_pack(&transcript->columns[role], out);
        pack_bytes(out, transcript->sums[role].data, transcript->sums[role].size);
    }
    problems_pack(&transcript->problems, out);
}

static bool are_sound(const struct spmi_facts *facts)
{
    const bool *const flags[] = {&facts->cut, &facts->tally_unended, &facts->old,
                                 &facts->unordered};
    bool sound = facts->tally.count <= SPMI_MOST_COUNTERS;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        sound = sound && *(const unsigned char *)flags[i] <= 1;
    for (size_t i = 0; sound && i < facts->tally.count; i++)
        sound = memchr(facts->tally.counters[i].name, '\0', sizeof facts->tally.counters[i].name);
    return sound;
}

struct request {
    const struct scope *scope;
    struct spmi_transcript *transcript;
};

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *in)
{
    struct spmi_transcript *transcript = ((const struct request *)arg)->transcript;
    unpack(in, transcript->facts, transcript->roster.count * sizeof *transcript->facts);
    for (size_t i = 0; i < transcript->roster.count; i++)
        in->failed |= !are_sound(&transcript->facts[i]);
    for (size_t i = 0; i < streams->count; i++) {
        const struct stream *stream = &streams->items[i];
        in->failed |= spmi_stream_worker(stream) >= transcript->roster.count ||
                      spmi_stream_role(stream) >= SPMI_ROLES;
    }
    for (size_t role = 0; role < SPMI_ROLES; role++) {
        strtab_unpack(&transcript->columns[role], in);
        buf_str_add(&transcript->sums[role], unpack_bytes(in));
        in->failed |= transcript->sums[role].failed;
    }
    problems_unpack(&transcript->problems, in);
}

static void release_totals(struct spmi_transcript *transcript)
{
    for (size_t role = 0; role < SPMI_ROLES; role++) {
        strtab_release(&transcript->columns[role]);
        buf_release(&transcript->sums[role]);
    }
    problems_release(&transcript->problems);
}

static int transcribe(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    const struct request *request = arg;
    struct spmi_transcript fresh = {.roster = request->transcript->roster,
                                    .facts = request->transcript->facts};
    struct memory_limit limit = {request->scope, "failures"};
    struct pass pass = {request->scope->env, &fresh, spool, &limit};
    pass.problems = array_new(fresh.roster.count, sizeof *pass.problems);
    if (!pass.problems)
        return FAIL_MEMORY(err);
    const int result = read_files(&pass, err);
    pack_metadata(&fresh, metadata);
    release_totals(&fresh);
    for (size_t i = 0; i < fresh.roster.count; i++)
        problems_release(&pass.problems[i]);
    free(pass.problems);
    return result;
}

static int build_transcript(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct spmi_transcript *transcript = value;
    const struct scope *scope = arg;
    int result = spmi_roster_build(&transcript->roster, scope->run, err);
    if (result < 0)
        return result;
    transcript->facts = array_new(transcript->roster.count, sizeof *transcript->facts);
    if (!transcript->facts)
        return FAIL_MEMORY(err);

    struct request request = {scope, transcript};
    const struct spool_recipe recipe = {run_slot(scope->run, "transcript"), scope->run->version,
                                        &request, transcribe, .read = read_metadata};
    result = spool_get(&transcript->streams, scope->env, &recipe, err);
    if (result == 0)
        env_report(scope->env, &transcript->problems);
    *cost = scope->run->input_count * sizeof *transcript->roster.items +
            transcript->roster.count * sizeof *transcript->facts +
            streams_cost(&transcript->streams) + problems_cost(&transcript->problems);
    return result;
}

static void release_transcript(void *value)
{
    struct spmi_transcript *transcript = value;
    free(transcript->roster.items);
    free(transcript->facts);
    streams_release(&transcript->streams);
    release_totals(transcript);
}

const struct spmi_transcript *spmi_transcript_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct spmi_transcript), build_transcript,
                                          release_transcript};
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

int spmi_visit(const struct scope *scope, const struct spmi_transcript *transcript,
               enum spmi_role role, spmi_visitor *visitor, void *arg, struct error *err)
{
    struct span_reader reader = {.env = scope->env};
    int result = 0;
    for (size_t i = 0; i < transcript->streams.count && result == 0; i++) {
        const struct stream *stream = &transcript->streams.items[i];
        if (spmi_stream_role(stream) != role)
            continue;
        const bool unordered = transcript->facts[spmi_stream_worker(stream)].unordered;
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
