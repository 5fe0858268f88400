#include "run/finder.h"

#include "base/hash.h"
#include "base/lines.h"

#include <assert.h>
#include <stdlib.h>

const struct listing *finder_list(struct finder *finder, const char *path, struct error *err)
{
    if (!path[0])
        return &finder->listing;
    const uint32_t known = strtab_find(&finder->sublisted, str_of(path));
    if (known != STRTAB_NONE)
        return finder->sublistings.items[known];

    struct listing *listing = arena_alloc(&finder->arena, sizeof *listing);
    if (!listing || !ARRAY_RESERVE(&finder->sublistings, 1) ||
        strtab_add(&finder->sublisted, str_of(path)) == STRTAB_NONE) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    finder->sublistings.items[finder->sublistings.count++] = listing;
    char real[PATH_MAX];
    if (path_join(real, finder->directory, path) &&
        listing_read(listing, &finder->env->files.root, real, err) < 0) {
        listing_release(listing);
        if (!input_is_unreadable(err))
            return NULL;
    }
    finder->changed = MAX(finder->changed, listing->changed);
    return listing;
}

enum peek_kind {
    PEEK_BYTES,
    PEEK_TEXT,
    PEEK_TAIL,
    PEEK_KINDS
};

int finder_examine(const struct finder *finder, const char *path, const struct memo_type *type,
                   uint64_t detail, const void **value, struct error *err)
{
    char full[PATH_MAX];
    *value = NULL;
    if (!path_join(full, finder->directory, path))
        return 0;
    struct input input = {.path = full};
    int result = input_stat(&finder->env->files, &input, err);
    if (result == 0 && input.size) {
        const struct examination examination = {&finder->env->files, &input, detail};
        *value = memo_get(finder->env->models, type, input_hash(detail, &input), &examination, NULL,
                          err);
        if (!*value && !input_is_unreadable(err) && err->code != ESTALE)
            result = error_code(err);
    }
    input_release(&input);
    return result;
}

static int read_tail(const struct examination *peek, size_t most, struct buf *out,
                     struct error *err)
{
    if (input_load(peek->files, peek->input, TEXT_PEEK, out, err) < 0)
        return error_code(err);
    const size_t size = text_needs_decoding(buf_str(out)) ? 0 : MIN(peek->input->size, most);
    out->size = 0;
    char *room = buf_room(out, size);
    if (!room)
        return FAIL_MEMORY(err);
    out->size = size;
    return input_read(peek->files, peek->input, room, size, peek->input->size - size, err);
}

static int read_head(void *value, const void *arg, size_t *cost, struct error *err)
{
    const struct examination *peek = arg;
    const size_t most = peek->detail / PEEK_KINDS;
    const enum peek_kind kind = peek->detail % PEEK_KINDS;
    struct buf *head = value;
    const int result = kind == PEEK_TAIL   ? read_tail(peek, most, head, err)
                       : kind == PEEK_TEXT ? text_head(peek->files, peek->input, most, head, err)
                                           : input_load(peek->files, peek->input, most, head, err);
    *cost = head->capacity;
    return result;
}

static int peek_at(const struct finder *finder, const char *path, size_t most, enum peek_kind kind,
                   struct buf *out, struct error *err)
{
    static const struct memo_type head_type = {sizeof(struct buf), read_head, buf_release_value};
    const void *head;
    const int result =
        finder_examine(finder, path, &head_type, PEEK_KINDS * most + kind, &head, err);
    if (head)
        buf_str_add(out, buf_str(head));
    memo_put(head);
    return result < 0 ? result : buf_check(out, err);
}

int finder_peek(const struct finder *finder, const char *path, size_t most, struct buf *out,
                struct error *err)
{
    return peek_at(finder, path, most, PEEK_BYTES, out, err);
}

int finder_peek_text(const struct finder *finder, const char *path, size_t size, struct buf *out,
                     struct error *err)
{
    return peek_at(finder, path, size, PEEK_TEXT, out, err);
}

int finder_peek_tail(const struct finder *finder, const char *path, size_t size, struct buf *out,
                     struct error *err)
{
    return peek_at(finder, path, size, PEEK_TAIL, out, err);
}

uint64_t finder_size(const struct finder *finder, const char *path)
{
    char full[PATH_MAX];
    struct input input = {.path = full};
    struct error ignored;
    const bool known = path_join(full, finder->directory, path) &&
                       input_stat(&finder->env->files, &input, &ignored) == 0;
    const uint64_t size = known ? input.size : 0;
    input_release(&input);
    return size;
}

struct found *finder_run(struct finder *finder, const char *folder, struct error *err)
{
    assert(folder[0] && strchr(folder, '/') == strrchr(folder, '/'));
    const uint32_t known = strtab_find(&finder->folders, str_of(folder));
    if (known != STRTAB_NONE)
        return finder->runs.items[known];
    struct found *run = arena_alloc(&finder->arena, sizeof *run);
    const char *copy = arena_copy(&finder->arena, str_of(folder));
    if (!run || !copy || !ARRAY_RESERVE(&finder->runs, 1) ||
        strtab_add(&finder->folders, str_of(folder)) == STRTAB_NONE) {
        error_set(err, ENOMEM, "out of memory");
        return NULL;
    }
    *run = (struct found){.format = finder->format, .folder = copy};
    finder->runs.items[finder->runs.count++] = run;
    return run;
}

static int add_input(struct finder *finder, struct found *run, const char *path, unsigned role,
                     struct error *err)
{
    const char *name = arena_copy(&finder->arena, str_of(path));
    if (!name || !ARRAY_PUSH(&run->inputs, (struct found_input){name, role}) ||
        (strchr(path, '/') && strtab_add(&finder->below, str_of(path)) == STRTAB_NONE))
        return FAIL_MEMORY(err);
    return 0;
}

int finder_add(struct finder *finder, struct found *run, const char *path, unsigned role,
               struct error *err)
{
    return add_input(finder, run, path, role, err) < 0 ? error_code(err)
                                                       : finder_claim(finder, path, err);
}

int finder_share(struct finder *finder, struct found *run, const char *path, unsigned role,
                 struct error *err)
{
    return add_input(finder, run, path, role, err) < 0 ? error_code(err)
                                                       : unread_exempt(&finder->unread, path, err);
}

int finder_claim(struct finder *finder, const char *path, struct error *err)
{
    return strtab_add(&finder->claimed, str_of(path)) == STRTAB_NONE ? FAIL_MEMORY(err) : 0;
}

bool finder_is_claimed(const struct finder *finder, const char *path)
{
    return strtab_find(&finder->claimed, str_of(path)) != STRTAB_NONE;
}

bool finder_reads_below(const struct finder *finder, const char *folder, const char *file)
{
    char path[PATH_MAX];
    return path_join(path, folder, file) &&
           strtab_find(&finder->below, str_of(path)) != STRTAB_NONE;
}

void finder_settle(struct finder *finder, const struct finder *above)
{
    unread_settle(finder, above);
    for (size_t i = 0; above && i < finder->runs.count; i++) {
        struct found *run = finder->runs.items[i];
        if (run->is_subset)
            continue;
        run->covered = run->inputs.count;
        for (size_t j = 0; j < run->inputs.count && run->covered; j++)
            run->covered =
                finder_reads_below(above, path_base(finder->directory), run->inputs.items[j].name);
    }
}

void finder_finish(struct finder *finder)
{
    for (size_t i = 0; i < finder->sublistings.count; i++)
        listing_release(finder->sublistings.items[i]);
    finder->sublistings.count = 0;
    strtab_release(&finder->sublisted);
    strtab_release(&finder->claimed);
    strtab_release(&finder->folders);
}

size_t finder_cost(const struct finder *finder)
{
    size_t cost = listing_cost(&finder->listing) + finder->arena.cost +
                  strtab_cost(&finder->below) + unread_cost(&finder->unread);
    for (size_t i = 0; i < finder->runs.count; i++)
        cost += finder->runs.items[i]->inputs.capacity * sizeof(struct found_input);
    return cost;
}

void finder_release(struct finder *finder)
{
    finder_finish(finder);
    for (size_t i = 0; i < finder->runs.count; i++) {
        free(finder->runs.items[i]->inputs.items);
        problems_release(&finder->runs.items[i]->notes);
    }
    unread_release(&finder->unread);
    strtab_release(&finder->below);
    free(finder->runs.items);
    free(finder->sublistings.items);
    listing_release(&finder->listing);
    arena_release(&finder->arena);
}
