#include "formats/logs/find/is_log.h"

#include "base/lines.h"
#include "formats/logs/find/find.h"
#include "formats/logs/lines/prefix.h"

enum {
    NARROWEST_SAMPLE_NUMBER = 5 /* digits, in the names of a data set */
};

/* Such as figure1.png.txt, which says something about figure1.png. */
static bool is_sidecar(struct str name)
{
    const struct str extension = extension_of(name);
    name.size -= extension.size + (extension.size > 0);
    return !word_is_among(extension, " log out err ") &&
           word_is_among(extension_of(name), " png jpg jpeg gif svg tif tiff pdf wav mp3 mp4 ");
}

bool may_be_named_as_log(struct str name)
{
    static const char others[] =
        /* Source and documents: */
        " c h cc cpp cxx hpp hh cu cuh hip cl f for f77 f90 f95 f03 f08 py pyc ipynb jl r m rs go "
        "java js ts cs lua pl rb sh bash csh bat ps1 sbatch slurm pbs job s asm ll mk cmake sql "
        "tex md rst html htm css patch diff license licence spdx "
        /* Settings and data: */
        "csv tsv xml yaml yml toml ini cfg conf in inp nml dat xyz pdb gro vtk "
        "vtu pvtu vti msh obj ply stl fasta fastq folded sha256 md5 pid lock "
        /* Binary: */
        "o a so mod exe bin npy npz pt pth ckpt pkl safetensors h5 hdf5 nc parquet db sqlite png "
        "jpg jpeg gif svg pdf ps eps zip tar tgz zst xz bz2 lz4 "
        /* Other tools': */
        "edf trc def evt otf2 mcl cilklog hpcrun hpctrace hpcstruct metric-db prof ";
    const struct str stem = without_last_number(name);
    return !word_is_among(extension_of(stem), others) && !is_sidecar(stem) &&
           !is_foreign_output(name);
}

bool is_named_as_output(struct str name)
{
    const struct str extension = extension_of(name);
    return str_find(name, "log") || str_find(name, "out") || str_find(name, "err") ||
           (extension.size >= 2 && strchr("oe", extension.data[0]) &&
            (is_digit(extension.data[1]) || extension.data[1] == 'N'));
}

bool is_named_as_json(struct str name)
{
    return word_is_among(extension_of(without_last_number(name)), " json jsonl ndjson ");
}

static bool is_row_of_numbers(struct str line)
{
    size_t count = 0;
    double number;
    for (struct str word; (word = str_take_word(&line)).size; count++)
        if (!str_to_double(word, &number) && !word_is_among(word, " nan -nan inf -inf "))
            return false;
    return count >= 2;
}

bool has_rows_of_numbers(struct str head)
{
    size_t rows = 0;
    for (struct str line; str_ends(line = take_whole_line(&head), "\n");)
        rows =
            is_row_of_numbers(str_trim_end((struct str){line.data, line.size - 1})) ? rows + 1 : 0;
    return rows >= 2;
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
           str_starts(head, "<!") || str_starts(head, "/*") || str_find(head, "\n#include ") ||
           str_starts(head, "SPDX-") || str_starts(head, "# callgrind format");
}

/* Whether one of the keys has a text for its value. */
static bool has_json_text(struct str line, const char *keys)
{
    for (str_take_until(&line, '"'); line.size; str_take_until(&line, '"')) {
        const struct str key = str_take_until(&line, '"');
        struct str rest = str_trim(line);
        if (str_take(&rest, ":") && str_starts(str_trim(rest), "\"") && word_is_among(key, keys))
            return true;
    }
    return false;
}

/* Whether the first line is an object with a message. Without one, it is a row of a table. */
static bool is_json_log(struct str head)
{
    const struct str line = take_whole_line(&head);
    if (!str_starts(line, "{"))
        return false;
    if (has_json_text(line, " message msg @message @m log "))
        return true;
    /* A data set has a text too, and a row of metrics may name its event. */
    if (has_json_text(line, " level levelname lvl severity "))
        return has_json_text(line, " event text body ");
    return has_json_text(line, " event ") && !str_find(line, "step\"");
}

/* A label or a caption, as in 000123.txt or img_000123.txt. */
static bool is_of_data_set(struct str name, struct str head)
{
    uint64_t number;
    if (!str_ends(name, ".txt") || is_named_as_output(name) || str_find(name, "rank"))
        return false;
    name.size -= strlen(".txt");
    struct str stem = name;
    return take_last_number(&stem, &number) && name.size - stem.size >= NARROWEST_SAMPLE_NUMBER &&
           !has_stamp(head);
}

bool is_log(struct str name, struct str head)
{
    const bool named_as_json = is_named_as_json(name);
    if (!head.size) /* a job that has written nothing yet */
        return is_named_as_output(name) && !named_as_json;
    str_take(&head, UTF8_BOM);
    if (is_binary(head))
        return has_stamp(head);
    if (str_is(extension_of(name), "log"))
        return true;
    if (named_as_json || is_json(head))
        return is_json_log(head);
    return !is_source(head) && !is_table(head, ',') && !is_table(head, ';') &&
           !is_of_data_set(name, head);
}
