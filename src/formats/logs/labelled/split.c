#include "formats/logs/labelled/split.h"

#include "base/hash.h"
#include "base/lines.h"
#include "base/number.h"
#include "formats/logs/find/find.h"
#include "formats/logs/labelled/owners.h"
#include "formats/logs/lines/record.h"
#include "formats/logs/streams/spans.h"
#include "index/spool.h"

#include <stdlib.h>

enum {
    READ_SIZE = 1 << 20,
    MOST_OWNERS = 1 << 20,
    FEW_STAMPS = 20,       /* less than one line in so many */
    MOST_BLOCKS = 1 << 18, /* each costs a span; a longer file keeps its order in blocks */
    PENDING_SHARE = 8      /* of memory= */
};

/* The lines of one rank, or of one file's launcher. */
struct output {
    uint64_t place; /* its rank, and below that its input's index */
    uint32_t input;
    enum rank_basis basis;
    struct spool_writer *writer;
    struct buf pending;
    uint64_t written;
    int64_t floor; /* no key of the pending lines is lower */
};

struct splitting {
    const struct scope *scope;
    const struct log_syntax *syntax;
    struct log *log;
    struct spool *spool;
    struct problems problems;
    struct owners owners;

    /* From the first pass: */
    uint64_t labelled, stamped; /* lines; the second of those that are labelled */
    int64_t first_stamp;

    /* Of the second: */
    ARRAY(struct output) outputs;
    struct map places; /* to an output's index + 1 */
    size_t pending;
    uint64_t line_number, next_block;
    uint64_t last_place; /* of the line before, if that went by its place */

    /* Of the file that is being read: */
    uint32_t input, node;
    int64_t clock;     /* its last stamp */
    int64_t place_key; /* for a line that goes by its place */
    struct stamp_cache cache;
};

typedef int line_function(struct splitting *splitting, struct str line, bool stamped,
                          struct error *err);

/* Takes whole lines from the front of the text, and the rest too if it is the last. */
static int take_lines(struct splitting *splitting, struct buf *text, bool last, line_function *each,
                      struct error *err)
{
    struct str rest = buf_str(text);
    while (rest.size &&
           (last || rest.size >= LONGEST_LOG_LINE || memchr(rest.data, '\n', rest.size))) {
        struct str front = {rest.data, MIN(rest.size, LONGEST_LOG_LINE)};
        const struct str line = take_whole_line(&front);
        rest = str_from(rest, line.size);
        int64_t time = stamp_cache_time(&splitting->cache, line);
        if (time == NO_TIME)
            time = record_time(splitting->syntax, line, splitting->clock, &splitting->cache);
        splitting->clock = time == NO_TIME ? splitting->clock : time;
        if (each(splitting, line, time != NO_TIME, err) < 0)
            return error_code(err);
    }
    if (rest.size)
        memmove(text->data, rest.data, rest.size);
    text->size = rest.size;
    return pool_check(splitting->scope->env->cpus, err);
}

static int read_input(struct splitting *splitting, line_function *each, struct problems *problems,
                      struct error *err)
{
    const struct run_input *input = &splitting->scope->run->inputs[splitting->input];
    splitting->node = splitting->scope->run->input_count > 1 ? role_number(input->role) : NO_RANK;
    splitting->clock = splitting->place_key = NO_TIME;
    struct lines lines;
    struct buf text = {0};
    lines_open(&lines, &splitting->scope->env->files, &input->file);
    int more = 1, result = 0;
    while (more > 0 && result == 0) {
        more = lines_append(&lines, MAX(READ_SIZE, text.size), &text, err);
        if (more < 0)
            result = run_blame(&input->file, err, problems);
        if (result == 0)
            result = take_lines(splitting, &text, more <= 0, each, err);
    }
    buf_release(&text);
    lines_close(&lines);
    return result;
}

static int read_inputs(struct splitting *splitting, line_function *each, struct error *err)
{
    problems_release(&splitting->problems); /* each pass meets the same ones */
    for (splitting->input = 0; splitting->input < splitting->scope->run->input_count;
         splitting->input++)
        if (read_input(splitting, each, &splitting->problems, err) < 0)
            return error_code(err);
    return 0;
}

static int learn_line(struct splitting *splitting, struct str line, bool stamped, struct error *err)
{
    const struct line_labels labels = labels_of(line);
    owners_learn(&splitting->owners, line, &labels, splitting->node);
    const bool labelled = labels.task != NO_RANK || labels.local != NO_RANK;
    splitting->labelled += labelled;
    splitting->stamped += labelled && stamped;
    if (splitting->first_stamp == NO_TIME)
        splitting->first_stamp = splitting->clock;
    return splitting->owners.failed ? FAIL_MEMORY(err) : 0;
}

/* Turns the output's pending lines into spans: all, or else those that fill whole ones. */
static int write_spans(struct splitting *splitting, struct output *output, bool all,
                       struct error *err)
{
    struct str rest = buf_str(&output->pending);
    while (rest.size) {
        const struct scan_window window = {
            .bytes = rest,
            .wanted = span_wanted(splitting->scope->env->options, output->written),
            .seed = hash_u64(output->written, output->place),
            .last = all};
        struct scan scan = *spool_scan(output->writer);
        struct span span = {0};
        log_span_fill(splitting->syntax, &window, &scan, &span);
        if (!span.length && !all)
            break;
        if (!span.length)
            log_span_of_tail(splitting->syntax, rest, &scan, &span);
        span.first_key = MAX(span.first_key, output->floor);
        span.sample_key = MAX(span.sample_key, span.first_key);
        span.last_key = MAX(span.last_key, output->floor);
        if (spool_add_span(output->writer, span, (struct str){rest.data, span.length}, err) < 0)
            return error_code(err);
        *spool_scan(output->writer) = scan;
        output->written += span.length;
        rest = str_from(rest, span.length);
    }
    splitting->pending -= output->pending.size - rest.size;
    if (rest.size)
        memmove(output->pending.data, rest.data, rest.size);
    output->pending.size = rest.size;
    return 0;
}

static int write_all(struct splitting *splitting, struct error *err)
{
    for (size_t i = 0; i < splitting->outputs.count; i++) {
        struct output *output = &splitting->outputs.items[i];
        if (write_spans(splitting, output, true, err) < 0 || spool_flush(output->writer, err) < 0)
            return error_code(err);
        buf_release(&output->pending);
    }
    return 0;
}

/* NULL on failure. Beyond the limit, further ranks' lines count as the launcher's. */
static struct output *output_of(struct splitting *splitting, uint32_t rank, enum rank_basis basis,
                                struct error *err)
{
    const uint64_t place = (uint64_t)rank << 32 | splitting->input;
    const uint64_t *known = map_find(&splitting->places, place);
    if (known)
        return &splitting->outputs.items[*known - 1];
    if (rank != LAUNCHER_RANK && splitting->outputs.count >= MOST_OWNERS)
        return output_of(splitting, LAUNCHER_RANK, RANK_FROM_LINES, err);
    struct spool_writer *writer = spool_writer(splitting->spool, place, err);
    if (!writer)
        return NULL;
    uint64_t *at = map_put(&splitting->places, place);
    if (!at || !ARRAY_PUSH(&splitting->outputs, (struct output){place, splitting->input, basis,
                                                                writer, .floor = NO_TIME})) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *at = splitting->outputs.count;
    return &splitting->outputs.items[*at - 1];
}

/* Only a change of hands, or a new stamp, needs a new key. */
static int keep_place(struct splitting *splitting, struct output *output, struct error *err)
{
    const int64_t clock = splitting->clock != NO_TIME         ? splitting->clock
                          : splitting->first_stamp != NO_TIME ? splitting->first_stamp
                                                              : 0;
    const uint64_t block = splitting->owners.census.lines / MOST_BLOCKS + 1;
    if (output->place == splitting->last_place && output->floor != NO_TIME)
        return 0;
    if (splitting->line_number >= splitting->next_block) {
        splitting->next_block = splitting->line_number + block;
        splitting->place_key = add_saturating(MAX(splitting->place_key, clock), 1);
    }
    if (output->floor >= splitting->place_key)
        return 0;
    const int result = write_spans(splitting, output, true, err);
    output->floor = splitting->place_key;
    return result;
}

/* A launcher forwards each rank's lines in batches, so among stamped ones their place says little.
 */
static bool goes_by_place(const struct splitting *splitting, uint32_t rank,
                          const struct line_labels *labels)
{
    if (splitting->stamped * FEW_STAMPS <= splitting->labelled)
        return true;
    const bool forwarded =
        rank != LAUNCHER_RANK && (labels->task != NO_RANK || labels->local != NO_RANK);
    return !forwarded && splitting->clock != NO_TIME;
}

/* A label that the parser of lines does not know would hide what follows it. */
static bool hides_prefix(const struct splitting *splitting, const struct line_labels *labels)
{
    if (labels->task == NO_RANK || labels->trust == LABEL_BARE || labels->trust == LABEL_TAG)
        return false;
    return labels->form == splitting->owners.form ||
           (labels->trust == LABEL_NAMED && labels->global != NO_RANK);
}

static int split_line(struct splitting *splitting, struct str line, bool stamped, struct error *err)
{
    const struct line_labels labels = labels_of(line);
    enum rank_basis basis;
    const uint32_t rank = owner_of(&splitting->owners, &labels, splitting->node, &basis);
    struct output *output = output_of(splitting, rank, basis, err);
    if (!output)
        return error_code(err);
    const bool by_place = goes_by_place(splitting, rank, &labels);
    if (by_place && !stamped && keep_place(splitting, output, err) < 0)
        return error_code(err);
    splitting->line_number++;
    splitting->last_place = by_place && !stamped ? output->place : UINT64_MAX;
    if (labels.size < line.size && hides_prefix(splitting, &labels))
        line = str_from(line, labels.size);
    buf_str_add(&output->pending, line);
    splitting->pending += line.size;
    if (buf_check(&output->pending, err) < 0)
        return error_code(err);
    const struct options *options = splitting->scope->env->options;
    if (splitting->pending > options->memory / PENDING_SHARE)
        return write_all(splitting, err);
    return output->pending.size < READ_SIZE + 2 * span_wanted(options, output->written)
               ? 0
               : write_spans(splitting, output, false, err);
}

static int compare_places(const void *left, const void *right)
{
    return COMPARE(((const struct output *)left)->place, ((const struct output *)right)->place);
}

/* The metadata is each stream's place and basis, and then the problems. */
static int write_spool(void *arg, struct spool *spool, struct buf *metadata, struct error *err)
{
    struct splitting *splitting = arg;
    splitting->spool = spool;
    if (read_inputs(splitting, learn_line, err) < 0)
        return error_code(err);
    owners_settle(&splitting->owners);
    if (read_inputs(splitting, split_line, err) < 0 || write_all(splitting, err) < 0)
        return error_code(err);
    if (splitting->owners.mixed)
        problems_add(&splitting->problems, SEVERITY_NOTE, "", NOWHERE,
                     "several nodes use the same local ranks, so lines without a [rankN]: count as "
                     "the launcher's; srun --label would tell the nodes apart");
    if (splitting->outputs.count >= MOST_OWNERS)
        problems_add(&splitting->problems, SEVERITY_NOTE, "", NOWHERE,
                     "the lines of ranks beyond the first %d count as the launcher's", MOST_OWNERS);
    struct output *outputs = splitting->outputs.items;
    array_sort(outputs, splitting->outputs.count, sizeof *outputs, compare_places);
    for (size_t i = 0; i < splitting->outputs.count; i++) {
        pack_u64(metadata, outputs[i].place);
        buf_char(metadata, (char)(outputs[i].basis == RANK_ASSIGNED));
    }
    problems_pack(&splitting->problems, metadata);
    return problems_check(&splitting->problems, err);
}

static void read_metadata(void *arg, const struct streams *streams, struct unpacker *metadata)
{
    const struct splitting *splitting = arg;
    const struct run *run = splitting->scope->run;
    struct log *log = splitting->log;
    log->workers.count = 0;
    for (uint64_t i = 0, last = 0; i < streams->count && !metadata->failed; i++) {
        const uint64_t place = unpack_u64(metadata);
        const uint32_t rank = (uint32_t)(place >> 32), input = (uint32_t)place;
        const enum rank_basis basis = unpack_bool(metadata) ? RANK_ASSIGNED : RANK_FROM_LINES;
        metadata->failed |=
            input >= run->input_count || (rank > HIGHEST_RANK && rank != LAUNCHER_RANK) ||
            (i && place <= last) ||
            !ARRAY_PUSH(&log->workers, (struct log_worker){{rank, NO_THREAD},
                                                           basis,
                                                           .input = &run->inputs[input],
                                                           .shares_input = true});
        last = place;
    }
    problems_unpack(&log->problems, metadata);
}

int split_labelled(struct streams *streams, struct log *log, const struct scope *scope,
                   const struct log_syntax *syntax, struct error *err)
{
    struct splitting splitting = {scope, syntax, log, .first_stamp = NO_TIME};
    const struct spool_recipe recipe = {run_slot(scope->run, "labelled"),
                                        hash_u64(scope->run->version, syntax_hash(syntax)),
                                        &splitting, .write = write_spool, .read = read_metadata};
    const int result = spool_get(streams, scope->env, &recipe, err);
    for (size_t i = 0; i < splitting.outputs.count; i++)
        buf_release(&splitting.outputs.items[i].pending);
    free(splitting.outputs.items);
    map_release(&splitting.places);
    owners_release(&splitting.owners);
    problems_release(&splitting.problems);
    return result;
}
