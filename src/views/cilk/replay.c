/* The logs as the runtime wants them for CILK_REPLAY_LOG. */
#include "views/cilk/views.h"

#include "formats/cilk/find.h"
#include "merge/pager.h"

#include <inttypes.h>
#include <stdlib.h>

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

static void write_record(const struct cilk_record *record, struct buf *out)
{
    if (record->type == CILK_ORPHANED && !record->matched)
        return;
    buf_text(out, cilk_type_names[record->type]);
    buf_char(out, ' ');
    cilk_add_pedigree(out, record->key);
    buf_char(out, ' ');
    buf_i64(out, record->type == CILK_STEAL ? (int64_t)record->victim : -1);
    buf_text(out, " -1\n");
}

struct replay {
    const struct cilk_recording *recording; /* pinned */
    size_t worker;
};

static int render_page(void *source, uint64_t *next, struct buf *out, struct error *err)
{
    const struct replay *replay = source;
    const struct cilk_recording *recording = replay->recording;
    const struct cilk_log *log = &recording->logs[replay->worker];
    if (*next == 0 && replay->worker == 0 && recording->has_header)
        buf_printf(out, "Workers 0 %" PRId64 " %" PRId64 "\n", recording->header.values[0],
                   recording->header.values[1]);
    struct cilk_cursor cursor = {recording, CILK_BY_WORKER};
    for (; *next < log->record_count && !page_is_full(out); ++*next)
        write_record(cilk_record_at(&cursor, log->records_before + *next), out);
    if (*next == log->record_count)
        *next = NO_MORE_PAGES;
    return cilk_cursor_close(&cursor, err);
}

static void release_replay(void *replay)
{
    memo_put(((struct replay *)replay)->recording);
    free(replay);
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
    struct replay *replay = malloc(sizeof *replay);
    if (replay)
        *replay = (struct replay){memo_hold(recording), worker};
    return pager_open(env, (struct pages){replay, render_page, release_replay}, err);
}
