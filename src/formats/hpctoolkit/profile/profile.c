#include "formats/hpctoolkit/profile/profile.h"

#include "base/hash.h"
#include "formats/hpctoolkit/metadb/metadb.h"
#include "model/profile/parts.h"

#include <stdlib.h>

static const char *unit_of(struct str metric)
{
    static const struct {
        const char *suffix, *unit;
    } units[] = {{"(sec)", "s"},
                 {"(s)", "s"},
                 {"(ms)", "ms"},
                 {"(usec)", "us"},
                 {"(us)", "us"},
                 {"(ns)", "ns"},
                 {"cpu-clock", "ns"},
                 {"task-clock", "ns"},
                 {"(B)", "bytes"},
                 {"Bytes Read", "bytes"},
                 {"Bytes Written", "bytes"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_ends(metric, units[i].suffix))
            return units[i].unit;
    return "";
}

/* Carries values over to a worker's profile, which gets only the frames that lead to one. */
struct filler {
    struct worker_profile *profile;
    const struct hpc_names *names;
    const struct hpc_frames *frames;
    uint32_t top;            /* the parent of the outermost frames */
    struct map nodes;        /* from a frame's index + 1 to the profile's node */
    struct map functions;    /* to the profile's function + 1 */
    ARRAY(uint32_t) missing; /* scratch */
};

static uint32_t node_of(const struct filler *filler, uint32_t frame)
{
    return frame ? (uint32_t)*map_find(&filler->nodes, frame) : filler->top;
}

static bool add_node(struct filler *filler, uint32_t index)
{
    const struct hpc_frame *frame = &filler->frames->items[index];
    uint64_t *function = map_put(&filler->functions, frame->function);
    if (!function)
        return false;
    if (!*function)
        *function =
            1 + (uint64_t)worker_profile_function(
                    filler->profile, &filler->names->functions.specs.items[frame->function]);
    const uint32_t parent = node_of(filler, frame->caller);
    uint64_t *node = map_put(&filler->nodes, index + 1);
    if (node)
        *node = worker_profile_node(filler->profile, parent, (uint32_t)(*function - 1));
    return node != NULL;
}

static bool charge(struct filler *filler, struct hpc_charge value)
{
    struct worker_profile *profile = filler->profile;
    if (!value.frame) {
        const struct function_spec nowhere = {STR("<no call path>"), STR(""), STR("")};
        worker_profile_charge(
            profile,
            worker_profile_node(profile, filler->top, worker_profile_function(profile, &nowhere)),
            value.metric, value.amount, 0);
        return true;
    }
    const struct hpc_frame *frames = filler->frames->items;
    const struct hpc_frame *frame = &frames[value.frame - 1];
    if (value.has_line && frame->file != NO_FILE)
        worker_profile_charge_line(profile, strtab_get(&filler->names->files, frame->file),
                                   frame->line, value.metric, value.amount);
    if (value.only_line)
        return true;
    for (uint32_t at = value.frame; at && !map_find(&filler->nodes, at); at = frames[at - 1].caller)
        if (!ARRAY_PUSH(&filler->missing, at - 1))
            return false;
    while (filler->missing.count)
        if (!add_node(filler, filler->missing.items[--filler->missing.count]))
            return false;
    worker_profile_charge(profile, node_of(filler, value.frame), value.metric, value.amount, 0);
    return true;
}

/* The charges' metrics are the profile's. */
static int fill_profile(struct filler filler, const struct hpc_charges *charges, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < charges->count; i++)
        ok = charge(&filler, charges->items[i]);
    map_release(&filler.nodes);
    map_release(&filler.functions);
    free(filler.missing.items);
    return ok ? 0 : FAIL_MEMORY(err);
}

/* A frame above all others, which keeps the processes of one program from those of another. */
static uint32_t program_node(struct worker_profile *profile, struct str program, struct buf *name)
{
    buf_text(name, "<process ");
    buf_str_add(name, program);
    buf_char(name, '>');
    const struct function_spec function = {buf_str(name), STR(""), STR("")};
    return worker_profile_node(profile, ROOT_NODE, worker_profile_function(profile, &function));
}

static bool gather_charges(const struct named_cct *named, struct worker_profile *profile,
                           struct hpc_charges *charges)
{
    const struct cct *cct = &named->cct;
    uint32_t *metrics = array_new(cct->metrics.count, sizeof *metrics);
    const bool ok = metrics && ARRAY_RESERVE(charges, cct->values.count);
    for (size_t i = 0; ok && i < cct->metrics.count; i++) {
        const struct cct_metric *metric = &cct->metrics.items[i];
        if (!metric->formula.size)
            metrics[i] = worker_profile_metric(profile, metric->name, unit_of(metric->name));
    }
    for (size_t i = 0; ok && i < cct->values.count; i++) {
        const struct cct_value *value = &cct->values.items[i];
        charges->items[charges->count++] =
            (struct hpc_charge){named->frame_of[value->node], metrics[value->metric], value->amount,
                                !cct->metrics.items[value->metric].per_function};
    }
    free(metrics);
    return ok;
}

struct reading {
    struct env *env;
    const struct hpc_symbols *symbols;
    ARRAY(const struct hpc_worker *) workers;
};

static int read_measurement(const struct reading *reading, const struct input *input,
                            struct worker_profile *profile, struct error *err)
{
    const struct hpc_symbols *symbols = reading->symbols;
    struct named_cct named = {0};
    struct hpc_charges charges = {0};
    struct buf name = {0};
    int result =
        named_cct_read(&named, symbols, &reading->env->files, input, &profile->problems, err);
    profile->absent = !named.cct.whole && !named.cct.values.count;
    if (result == 0 && !profile->absent) {
        struct filler filler = {profile, symbols->names, &named.frames, ROOT_NODE};
        const struct str program = named.cct.header.program;
        if (symbols->scan->several_programs && program.size && named.cct.values.count)
            filler.top = program_node(profile, program, &name);
        result = !name.failed && gather_charges(&named, profile, &charges)
                     ? fill_profile(filler, &charges, err)
                     : FAIL_MEMORY(err);
    }
    buf_release(&name);
    free(charges.items);
    named_cct_release(&named);
    return result;
}

static int fill_from_database(const struct hpc_database *database,
                              const struct hpc_charges *charges, struct worker_profile *profile,
                              struct error *err)
{
    /* They are distinct and come in order, so the profile gives them the same ids. */
    for (uint32_t i = 0; i < strtab_count(&database->metrics); i++) {
        const struct str name = strtab_get(&database->metrics, i);
        worker_profile_metric(profile, name, unit_of(name));
    }
    return fill_profile((struct filler){profile, &database->names, &database->frames, ROOT_NODE},
                        charges, err);
}

static int read_worker(const void *arg, size_t index, struct worker_profile *profile,
                       struct error *err)
{
    const struct reading *reading = arg;
    const struct hpc_worker *worker = reading->workers.items[index];
    const bool in_database = reading->symbols->inputs->database;
    profile->id = worker->id;
    profile->file = hpc_worker_file(worker);
    if (!worker->values) {
        profile->absent = true;
        if (!in_database)
            hpc_report_orphan(worker, &profile->problems);
        return 0;
    }
    if (!in_database)
        return read_measurement(reading, worker->values, profile, err);
    const struct hpc_database *database = reading->symbols->database;
    struct hpc_charges charges = {0};
    struct files *files = &reading->env->files;
    int result =
        worker->stored
            ? metadb_read_values(database, files, worker, &charges, &profile->problems, err)
            : metric_db_read(database, files, worker->values, &charges, &profile->problems, err);
    profile->absent = result == 0;
    if (result > 0)
        result = fill_from_database(database, &charges, profile, err);
    free(charges.items);
    return result;
}

static struct part_source source_of(const void *arg, size_t index)
{
    const struct hpc_worker *worker = ((const struct reading *)arg)->workers.items[index];
    struct part_source source = part_of_input(worker->values ? worker->values : worker->trace);
    source.version = hash_bytes(source.version, &worker->id, sizeof worker->id);
    if (worker->stored) {
        source.name = worker->stored->number;
        source.size = worker->stored->value_count * sizeof(double);
    }
    return source;
}

static bool has_only_sums(const struct hpc_inputs *inputs)
{
    if (inputs->metadb)
        return inputs->workers.count == 1 && inputs->workers.items[0].stored->is_summary;
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (inputs->workers.items[i].values)
            return false;
    return inputs->database != NULL;
}

static int read_sums(const struct hpc_symbols *symbols, struct env *env,
                     struct worker_profile *profile, struct error *err)
{
    const struct hpc_worker *summary = symbols->inputs->workers.items;
    if (symbols->inputs->metadb)
        return read_worker(&(struct reading){env, symbols, {&summary, 1, 1}}, 0, profile, err);
    return fill_from_database(symbols->database, &symbols->database->sums, profile, err);
}

static int add_sums(struct hpc_profile *own, const struct scope *scope, struct error *err)
{
    struct worker_profile profile = {.id = {0, NO_THREAD},
                                     .file = own->symbols->inputs->database->path,
                                     .absent = scope->selection->given & SELECT_RANKS};
    const char *text =
        profile.absent ? "ranks= cannot be applied to them" : "they are shown as one worker";
    problems_add(&profile.problems, SEVERITY_NOTE, profile.file, NOWHERE,
                 "has only sums over all workers, and no %s: %s",
                 own->symbols->inputs->metadb ? "threads' profiles" : "metric-db files", text);
    buf_printf(&own->profile.remarks, "This database has only sums over all workers: %s.\n", text);
    int result = profile.absent ? 0 : read_sums(own->symbols, scope->env, &profile, err);
    if (result == 0)
        result = profile_add(&own->profile, &profile, err);
    worker_profile_release(&profile);
    return result;
}

static int add_workers(struct hpc_profile *own, const struct scope *scope, struct error *err)
{
    const struct hpc_inputs *inputs = own->symbols->inputs;
    if (has_only_sums(inputs))
        return add_sums(own, scope, err);
    struct reading reading = {scope->env, own->symbols};
    if (!ARRAY_RESERVE(&reading.workers, inputs->workers.count))
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < inputs->workers.count; i++)
        if (selection_has_rank(scope->selection, inputs->workers.items[i].id.rank))
            reading.workers.items[reading.workers.count++] = &inputs->workers.items[i];
    /* A database is written once, and measurements come in one after another. */
    const struct profile_recipe recipe = {
        .name = "hpctoolkit profiles",
        .version = inputs->database
                       ? scope->run->version
                       : hpc_naming_hash(own->symbols->symbol_files, scope->env->options),
        .count = reading.workers.count,
        .arg = &reading,
        .source = source_of,
        .read = read_worker,
        .keep = !inputs->database && !scope->selection->given};
    const int result = profile_read_parts(&own->profile, scope, &recipe, err);
    free(reading.workers.items);
    return result;
}

static void report_formulas(const struct hpc_scan *scan, struct problems *problems)
{
    for (size_t i = 0; i < scan->formulas.count; i++) {
        const struct hpc_formula *formula = &scan->formulas.items[i];
        if (!formula->understood)
            problems_add(problems, SEVERITY_NOTE,
                         hpc_worker_file(&scan->inputs->workers.items[formula->worker]), NOWHERE,
                         "the metric %s is left out: rankfs cannot evaluate its formula %.200s",
                         formula->name, formula->text);
    }
}

static bool add_shares(struct hpc_profile *own)
{
    const struct profile *profile = &own->profile;
    for (size_t i = 0; i < profile->metrics.count && !own->main_metric; i++)
        if (profile->metrics.items[i].total > 0)
            own->main_metric = &profile->metrics.items[i];
    for (size_t i = 0; own->main_metric && i < own->main_metric->functions.count; i++) {
        const struct function_cost *cost = &own->main_metric->functions.items[i];
        const uint32_t module =
            strtab_add(&own->modules, profile_function(profile, cost->function)->module);
        if (module == STRTAB_NONE || (module == own->shares.count && !ARRAY_PUSH(&own->shares, 0)))
            return false;
        own->shares.items[module] += cost->exclusive;
    }
    for (size_t i = 0; own->main_metric && i < own->shares.count; i++)
        own->shares.items[i] /= own->main_metric->total;
    return true;
}

double hpc_module_share(const struct hpc_profile *profile, const char *module)
{
    const uint32_t id = strtab_find(&profile->modules, str_of(module));
    return id == STRTAB_NONE ? 0 : profile->shares.items[id];
}

struct profile_request {
    const struct scope *scope;
    const struct hpc_symbols *symbols;
};

static int build_profile(void *value, const void *arg, size_t *cost, struct error *err)
{
    struct hpc_profile *own = value;
    const struct profile_request *request = arg;
    struct env *env = request->scope->env;
    own->symbols = memo_hold(request->symbols);
    problems_join(&own->profile.problems, &own->symbols->problems);
    report_formulas(own->symbols->scan, &own->profile.problems);
    if (add_workers(own, request->scope, err) < 0 || profile_seal(&own->profile, cost, err) < 0)
        return error_code(err);
    if (!add_shares(own))
        return FAIL_MEMORY(err);
    hpc_remarks(own, env, &own->profile.remarks);
    env_report(env, &own->profile.problems);
    return buf_check(&own->profile.remarks, err);
}

static void release_profile(void *value)
{
    struct hpc_profile *own = value;
    profile_release(&own->profile);
    strtab_release(&own->modules);
    free(own->shares.items);
    memo_put(own->symbols);
}

const struct hpc_profile *hpc_profile_get(const struct scope *scope, struct error *err)
{
    static const struct memo_type type = {sizeof(struct hpc_profile), build_profile,
                                          release_profile};
    const struct hpc_symbols *symbols = hpc_symbols_get(scope, err);
    if (!symbols)
        return NULL;
    const uint64_t key =
        hash_u64(symbols->symbol_files->identity, selection_hash(scope->selection));
    const struct hpc_profile *profile = memo_get(
        scope->env->models, &type, key, &(struct profile_request){scope, symbols}, NULL, err);
    memo_put(symbols);
    return profile;
}
