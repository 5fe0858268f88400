#include "formats/logs/find/is_log.h"

#include "base/lines.h"
#include "formats/logs/find/find.h"
#include "formats/logs/lines/prefix.h"

enum {
    PEEK = 1024,
    MOST_PEEKS = 8,
    ENOUGH_VOTES = 2
};

bool is_named_as_no_log(struct str name)
{
    static const char others[] =
        /* Source and documents: */
        " c h cc cpp cxx hpp hh cu cuh hip cl f for f77 f90 f95 f03 f08 py pyc ipynb jl r m rs go "
        "java js ts cs lua pl rb sh bash csh bat ps1 sbatch slurm pbs job s asm ll mk cmake sql "
        "tex md rst html htm css patch diff "
        /* Settings and data: */
        "csv tsv json jsonl ndjson xml yaml yml toml ini cfg conf in inp nml dat xyz pdb gro vtk "
        "vtu pvtu vti msh obj ply stl fasta fastq folded sha256 md5 pid lock "
        /* Binary: */
        "o a so mod exe bin npy npz pt pth ckpt pkl safetensors h5 hdf5 nc parquet db sqlite png "
        "jpg jpeg gif svg pdf ps eps zip tar tgz zst xz bz2 lz4 "
        /* Other tools': */
        "edf trc def evt otf2 mcl cilklog hpcrun hpctrace hpcstruct metric-db prof ";
    /* "data.csv.3" is as little a log as "data.3.csv". */
    uint64_t number;
    struct str stem = name;
    if (take_last_number(&stem, &number) && stem.size && strchr("._-", stem.data[stem.size - 1]))
        name.size = stem.size - 1;
    return word_is_among(extension_of(name), others);
}

/* A log may have NULs and other control bytes, but few; a hole of NULs counts as one. */
static bool is_binary(struct str head)
{
    size_t odd = 0, ordinary = 0;
    for (size_t i = 0; i < head.size; i++) {
        const unsigned char c = (unsigned char)head.data[i];
        if (c >= ' ' || (c >= '\a' && c <= '\r') || c == 0x1b)
            ordinary++;
        else if (c || !i || head.data[i - 1])
            odd++;
    }
    return !ordinary || odd > 1 + ordinary / 24 || str_starts(head, "\177ELF");
}

static bool has_stamp(struct str head)
{
    while (head.size) {
        struct line_prefix line;
        prefix_parse(take_whole_line(&head), SURE_STAMP_KINDS, &line);
        if (line.own.kind || line.forwarded.kind)
            return true;
    }
    return false;
}

static bool is_json(struct str head)
{
    size_t depth = 0;
    for (size_t i = 0; i < head.size; i++) {
        const char c = head.data[i];
        if (c == '{' || c == '[')
            depth++;
        else if (!is_blank(c) && c != '\n' && c != '\r')
            return depth && (c == '"' || c == '}' || depth > 1);
    }
    return false;
}

/* Those in a launcher's prefix and in prose do not count. */
static size_t count_separators(struct str text, char separator)
{
    struct line_prefix line;
    prefix_parse(text, 0, &line);
    size_t count = 0;
    for (size_t i = 0; i + 1 < line.output.size; i++)
        count += line.output.data[i] == separator && line.output.data[i + 1] != ' ';
    return count;
}

/* In a table, a separator follows a time. The comma in Python's 09:15:02,123 is none. */
static bool starts_as_log(struct str head, char separator)
{
    struct line_prefix line;
    prefix_parse(take_whole_line(&head), SURE_STAMP_KINDS, &line);
    return line.own.kind && line.message.size &&
           (is_blank(line.message.data[0]) || line.message.data[0] == ']' ||
            count_separators(line.output, separator) == 1);
}

/* Whether all whole lines have the same number of separators. */
static bool is_table(struct str head, char separator)
{
    if (starts_as_log(head, separator))
        return false;
    size_t rows = 0, columns = 0;
    for (struct str line; str_ends(line = take_whole_line(&head), "\n"); rows++) {
        const size_t count = count_separators(line, separator);
        if (!count || (rows && count != columns))
            return false;
        columns = count;
    }
    return rows >= 2;
}

static bool is_source(struct str head)
{
    return str_starts(head, "#!") || str_starts(head, "#include") || str_starts(head, "<?xml") ||
           str_starts(head, "<!") || str_starts(head, "/*") || str_find(head, "\n#include ");
}

static bool is_log(struct str name, struct str head)
{
    str_take(&head, UTF8_BOM);
    if (is_binary(head))
        return has_stamp(head);
    if (str_is(extension_of(name), "log"))
        return true;
    return !is_json(head) && !is_source(head) && !is_table(head, ',') && !is_table(head, ';');
}

int are_logs(const struct finder *finder, const char *const *names, size_t count, struct error *err)
{
    struct buf head = {0};
    size_t votes[2] = {0};
    const size_t peeks = MIN(count, MOST_PEEKS);
    int result = 0;
    for (size_t i = 0; i < peeks && result == 0 && MAX(votes[0], votes[1]) < ENOUGH_VOTES; i++) {
        const char *name = names[i * count / peeks];
        head.size = 0;
        result = finder_peek_text(finder, name, PEEK, &head, err);
        if (head.size)
            votes[is_log(input_name(name), buf_str(&head))]++;
    }
    buf_release(&head);
    if (result < 0)
        return result;
    if (votes[false] || votes[true])
        return votes[true] >= votes[false];
    /* A job that has written nothing yet. */
    return strstr(names[0], "log") || strstr(names[0], "out") || strstr(names[0], "err");
}
