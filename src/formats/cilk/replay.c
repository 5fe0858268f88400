#include "formats/cilk/replay.h"

#include "formats/cilk/names.h"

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

int cilk_replay_log(const struct cilk_recording *recording, const char *name, struct buf *out,
                    struct error *err)
{
    struct str rest = str_of(name);
    rest = str_from(rest, MIN(cilk_prefix(recording->run).size, rest.size));
    uint64_t worker;
    if (!str_take_u64(&rest, &worker) || worker >= recording->log_count)
        return FAIL(err, ENOENT, "%s is no file of this recording", name);

    if (worker == 0 && recording->has_header)
        buf_printf(out, "Workers 0 %lld %lld\n", (long long)recording->header.values[0],
                   (long long)recording->header.values[1]);
    const struct cilk_log *log = &recording->logs[worker];
    for (size_t i = 0; i < log->records.count; i++) {
        const struct cilk_record *record = &log->records.items[i];
        if (record->type == CILK_ORPHANED && !record->matched)
            continue;
        buf_text(out, cilk_type_names[record->type]);
        buf_char(out, ' ');
        cilk_add_pedigree(out, record->key);
        buf_char(out, ' ');
        buf_i64(out, record->type == CILK_STEAL ? (int64_t)record->victim : -1);
        buf_text(out, " -1\n");
    }
    return 0;
}
