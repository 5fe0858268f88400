/* The logs as the runtime wants them for CILK_REPLAY_LOG. */
#include "views/cilk/views.h"

#include "base/number.h"
#include "formats/cilk/names.h"
#include "views/output/rows.h"

#include <inttypes.h>
#include <stdio.h>

int cilk_replay_names(const struct cilk_recording *recording, struct strtab *names,
                      struct error *err)
{
    struct buf path = {0};
    for (uint32_t worker = 0; worker < recording->log_count && !path.failed; worker++) {
        path.size = 0;
        cilk_path(recording->run, worker, &path);
        path.failed |= strtab_add(names, str_of(path_base(buf_cstr(&path)))) == STRTAB_NONE;
    }
    const int result = buf_check(&path, err);
    buf_release(&path);
    return result;
}

static void write_record(const void *recording, size_t index, struct buf *out)
{
    const struct cilk_record *record = cilk_record_at(recording, index);
    if (record->type == CILK_ORPHANED && !record->matched)
        return;
    buf_text(out, cilk_type_names[record->type]);
    buf_char(out, ' ');
    cilk_add_pedigree(out, record->key);
    buf_char(out, ' ');
    buf_i64(out, record->type == CILK_STEAL ? (int64_t)record->victim : -1);
    buf_text(out, " -1\n");
}

struct content *cilk_replay_open(struct env *env, const struct cilk_recording *recording,
                                 const char *name, struct error *err)
{
    struct str rest = str_of(name);
    rest = str_from(rest, MIN(cilk_prefix(recording->run).size, rest.size));
    uint64_t worker;
    if (!str_take_u64(&rest, &worker) || worker >= recording->log_count) {
        error_set(err, ENOENT, "%s is no file of this recording", name);
        return NULL;
    }
    char header[2 * NUMBER_ROOM] = "";
    if (worker == 0 && recording->has_header)
        snprintf(header, sizeof header, "Workers 0 %" PRId64 " %" PRId64 "\n",
                 recording->header.values[0], recording->header.values[1]);
    const struct cilk_log *log = &recording->logs[worker];
    const struct rows rows = {recording, header, write_record, log->records.count,
                              log->records_before};
    return rows_open(env, rows, err);
}
