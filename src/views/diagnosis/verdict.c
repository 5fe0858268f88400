/* verdict.txt: the first finding in full, and a line for each further one, on one screen. */
#include "views/diagnosis/views.h"

#include "views/text/human.h"

#include <inttypes.h>
#include <limits.h>

enum {
    MOST_SENTENCES = 10,
    MOST_PATHS = 5,
    MOST_FURTHER = 5,
    LONGEST_SENTENCE = 400
};

/* A line break in a user's text must not start a sentence. */
static void add_line(struct buf *out, const char *text)
{
    for (; *text; text++)
        buf_char(out, (char)(*text == '\n' ? ' ' : *text));
    buf_char(out, '\n');
}

static void add_last_words(const struct conclusion *conclusion, struct buf *out)
{
    const struct rank_fate *culprit = conclusion->culprit;
    if (!culprit || strstr(conclusion->finding.text, culprit->last_words))
        return;
    buf_printf(out, "Rank %" PRIu32 " last said: ", culprit->rank);
    add_line(out, culprit->last_words);
}

void conclusion_sentences(const struct diagnosis *diagnosis, const struct conclusion *conclusion,
                          struct buf *out)
{
    const struct finding *finding = &conclusion->finding;
    add_line(out, finding->text);
    if (finding->unconfirmed)
        buf_text(out, "The job has stopped here, or is still running: these files cannot tell "
                      "which.\n");
    add_last_words(conclusion, out);
    if (finding->details)
        buf_text(out, finding->details);
    for (size_t i = 1; i < conclusion->citation_count; i++) {
        const char *text = conclusion->citations[i].finding->text;
        if (!str_find(buf_str(out), text))
            add_line(out, text);
    }
    if (diagnosis->job_count > 1)
        buf_printf(out,
                   "The files here are of %zu jobs or attempts. This is about the one below.\n",
                   diagnosis->job_count);
}

void conclusion_paths(const struct conclusion *conclusion, struct buf *out)
{
    for (size_t i = 0; i < conclusion->citation_count; i++) {
        const struct citation *citation = &conclusion->citations[i];
        const char *const *paths = citation->finding->paths;
        for (size_t j = 0; j == 0 || (i == 0 && j < MOST_FINDING_PATHS && paths[j]); j++)
            buf_printf(out, "%s/%s\n", citation->source->path, paths[j] ? paths[j] : "README.txt");
    }
}

/* Prints and empties `lines`. The first gets `lead` in front, and the others as many blanks. */
static void print_lines(struct buf *lines, const char *lead, size_t most, size_t longest,
                        struct buf *out)
{
    struct str rest = buf_str(lines);
    for (size_t i = 0; i < most && rest.size; i++) {
        buf_printf(out, "%*s", (int)strlen(lead), i ? "" : lead);
        name_within(out, str_take_until(&rest, '\n'), longest);
        buf_char(out, '\n');
    }
    out->failed |= lines->failed;
    lines->size = 0;
}

static void print_further(const struct diagnosis *diagnosis, const char *merged, struct buf *lines,
                          struct buf *out)
{
    const size_t further = diagnosis->conclusions.count - 1;
    if (further)
        buf_text(out, "\nAlso:\n");
    for (size_t i = 1; i <= MIN(further, (size_t)MOST_FURTHER); i++) {
        const struct conclusion *conclusion = &diagnosis->conclusions.items[i];
        if (diagnosis->job_count > 1)
            buf_printf(lines, "%s: ", conclusion_source(conclusion)->path);
        add_line(lines, conclusion->finding.text);
        if (conclusion->finding.lost_s > 0 && lines->size) {
            lines->size--;
            buf_printf(lines, " That costs %s.\n", human_seconds(conclusion->finding.lost_s).text);
        }
        print_lines(lines, "  ", 1, LONGEST_SENTENCE / 2, out);
    }
    if (further > MOST_FURTHER)
        buf_printf(out, "  and %zu more, in %s/diagnosis/findings.tsv\n", further - MOST_FURTHER,
                   merged);
}

void diagnosis_verdict(const struct diagnosis *diagnosis, const char *merged, struct buf *out)
{
    const struct conclusion *first = &diagnosis->conclusions.items[0];
    struct buf lines = {0};
    conclusion_sentences(diagnosis, first, &lines);
    print_lines(&lines, "", MOST_SENTENCES, LONGEST_SENTENCE, out);
    if (diagnosis->damaged)
        buf_printf(out,
                   "The inputs have %zu error%s, so this may not be all; see "
                   "%s/diagnosis/check/problems.tsv.\n",
                   diagnosis->damaged, plural(diagnosis->damaged), merged);

    conclusion_paths(first, &lines);
    if (!lines.size)
        buf_printf(&lines, "%s/README.txt\n", merged);
    buf_char(out, '\n');
    print_lines(&lines, "  see  ", MOST_PATHS, PATH_MAX, out);
    print_further(diagnosis, merged, &lines, out);
    buf_release(&lines);
}
