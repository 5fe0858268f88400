/* A job's whole output in one file, such as slurm-JOB.out: the ranks' lines, or the launcher's. */
#include "formats/logs/find/find.h"

#include "formats/logs/find/is_log.h"
#include "formats/logs/labelled/label.h"
#include "model/phrases/phrase.h"

enum {
    PEEK = 16 * 1024,   /* at each end */
    MOST_OUTPUTS = 256, /* that are looked into, in one directory */
    MOST_TEXTS = 8      /* the same for files that are not named as output */
};

/* What the ends of a file show. */
struct sample {
    struct label_census census;
    uint32_t first_local, first_global; /* + 1 */
    bool several_inner;                 /* of torchrun's or PyTorch's labels */
    bool launcher, agent, aborted;
};

static bool differs(uint32_t *first, uint32_t label)
{
    if (label == NO_RANK)
        return false;
    *first = *first ? *first : label + 1;
    return *first != label + 1;
}

static void sample_lines(struct sample *sample, struct str text)
{
    while (text.size) {
        struct str line = take_whole_line(&text);
        const struct line_labels labels = labels_of(line);
        census_add(&sample->census, &labels);
        sample->several_inner |= differs(&sample->first_local, labels.local) ||
                                 differs(&sample->first_global, labels.global);
        for (struct phrase phrase; phrase_next(&line, &phrase);) {
            sample->launcher |= phrase_is_of_launcher(phrase.kind) && phrase.kind != PHRASE_STATUS;
            sample->aborted |= phrase.traits & PHRASE_OF_JOB;
            sample->agent |= phrase.traits & PHRASE_AGENT;
        }
    }
}

static int take_sample(const struct finder *finder, const char *path, struct sample *sample,
                       struct error *err)
{
    struct buf text = {0};
    int result = finder_peek_text(finder, path, PEEK, &text, err);
    const struct str name = input_name(path_base(path));
    const bool wanted =
        result == 0 && is_log(is_named_as_json(name) ? name : STR("output.log"), buf_str(&text));
    if (wanted)
        sample_lines(sample, buf_str(&text));
    const uint64_t head = text.size, size = wanted && head >= PEEK ? finder_size(finder, path) : 0;
    if (size > head) {
        text.size = 0;
        result = finder_peek_tail(finder, path, MIN(PEEK, size - head), &text, err);
        struct str tail = buf_str(&text);
        take_whole_line(&tail);
        sample_lines(sample, tail);
        if (tail.size)
            census_scale(&sample->census, size / (head + tail.size));
    }
    buf_release(&text);
    return result;
}

static bool is_shared(const struct sample *sample)
{
    return sample->several_inner || sample->launcher || census_form(&sample->census);
}

int is_shared_output(const struct finder *finder, const char *path, struct error *err)
{
    struct sample sample = {0};
    const int result = take_sample(finder, path, &sample, err);
    return result < 0 ? result : is_shared(&sample);
}

int is_node_output(const struct finder *finder, const char *path, struct error *err)
{
    struct sample sample = {0};
    const int result = take_sample(finder, path, &sample, err);
    return result < 0 ? result : sample.several_inner || sample.agent;
}

int find_labelled(struct finder *finder, struct error *err)
{
    size_t budgets[] = {MOST_TEXTS, MOST_OUTPUTS};
    /* From the end, where the latest job's name is. */
    for (size_t i = finder->listing.count; i-- > 0;) {
        const struct listed *item = &finder->listing.items[i];
        const struct str name = input_name(item->name);
        size_t *budget = &budgets[is_named_as_output(name)];
        if (!*budget || !may_be_log(&finder->listing, item) || !may_be_named_as_log(name) ||
            finder_is_claimed(finder, item->name))
            continue;
        --*budget;
        struct sample sample = {0};
        if (take_sample(finder, item->name, &sample, err) < 0 ||
            ((is_shared(&sample) || sample.aborted) &&
             add_log(finder, name, "", item->name, role_of(ROLE_LABELLED, 0), err) < 0))
            return error_code(err);
    }
    return 0;
}
