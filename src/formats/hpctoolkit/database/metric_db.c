/* A metric-db file: one worker's matrix, with a row for each node of experiment.xml. */
#include "formats/hpctoolkit/database/database.h"

#include "base/byte_reader.h"
#include "formats/hpctoolkit/encoding/signature.h"

#include <inttypes.h>
#include <math.h>

enum {
    HEADER_SIZE = SIGNATURE_SIZE + 8,
    CHUNK_CELLS = 2048
};

struct matrix {
    const struct hpc_database *database;
    const struct input *input;
    uint32_t rows, columns;
    struct problems *problems;
};

static bool add_cell(const struct matrix *matrix, uint64_t cell, double amount,
                     struct hpc_charges *out)
{
    const uint64_t *metric = map_find(&matrix->database->columns, cell % matrix->columns);
    const uint64_t *frame = map_find(&matrix->database->rows, cell / matrix->columns + 1);
    if (!metric || !frame)
        return true;
    if (isfinite(amount))
        return ARRAY_PUSH(out,
                          (struct hpc_charge){(uint32_t)*frame, (uint32_t)*metric, amount, true});
    problems_add(matrix->problems, SEVERITY_ERROR, matrix->input->path,
                 AT_BYTE(HEADER_SIZE + cell * 8), "has a value that is no finite number");
    return true;
}

static int read_cells(const struct matrix *matrix, struct byte_reader *reader,
                      struct hpc_charges *out, struct error *err)
{
    const uint64_t wanted = (uint64_t)matrix->rows * matrix->columns;
    char chunk[CHUNK_CELLS * 8];
    uint64_t cell = 0;
    for (ssize_t got = sizeof chunk;
         got == sizeof chunk && reader->produced == HEADER_SIZE + cell * 8;) {
        got = byte_reader_read(reader, chunk, sizeof chunk, err);
        if (got < 0)
            return (int)got;
        struct fields in = {{chunk, (size_t)got}};
        for (; in.at + 8 <= in.bytes.size && cell < wanted; cell++) {
            const uint64_t bits = take_u64(&in);
            if (bits && !add_cell(matrix, cell, real_of_bits(bits), out))
                return FAIL_MEMORY(err);
        }
    }
    const uint64_t end = HEADER_SIZE + cell * 8;
    if (byte_reader_check(reader, err) < 0)
        return run_blame(matrix->input, err, matrix->problems) < 0 ? error_code(err) : 1;
    if (cell < wanted || reader->produced > end)
        problems_add(matrix->problems, cell < wanted ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
                     matrix->input->path, AT_BYTE(end),
                     "%s the end of its %" PRIu32 " rows of %" PRIu32 " values",
                     cell < wanted ? "stops before" : "goes on after", matrix->rows,
                     matrix->columns);
    return 1;
}

static int read_matrix(const struct hpc_database *database, struct byte_reader *reader,
                       struct hpc_charges *out, struct problems *problems, struct error *err)
{
    const struct input *input = reader->input;
    char header[HEADER_SIZE];
    const ssize_t got = byte_reader_read(reader, header, sizeof header, err);
    if (got < 0)
        return run_blame(input, err, problems);
    struct fields in = {{header, (size_t)got}, .at = SIGNATURE_SIZE};
    if (!hpc_version(in.bytes, HPC_METRIC_DB, input->path, problems))
        return 0;
    struct matrix matrix = {database, input, take_u32(&in), 0, problems};
    matrix.columns = take_u32(&in);
    if (in.ran_out) {
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(reader->produced),
                     "ends inside its header");
        return 0;
    }
    if (matrix.rows < database->rows.count || matrix.columns < database->columns.count ||
        (matrix.columns && !database->columns.count)) {
        problems_add(problems, SEVERITY_ERROR, input->path, AT_BYTE(SIGNATURE_SIZE),
                     "has %" PRIu32 " rows of %" PRIu32
                     " values, which does not fit experiment.xml",
                     matrix.rows, matrix.columns);
        return 0;
    }
    return read_cells(&matrix, reader, out, err);
}

int metric_db_read(const struct hpc_database *database, struct files *files,
                   const struct input *input, struct hpc_charges *out, struct problems *problems,
                   struct error *err)
{
    struct byte_reader reader;
    byte_reader_open(&reader, files, input);
    const int result = read_matrix(database, &reader, out, problems, err);
    byte_reader_close(&reader);
    return result;
}
