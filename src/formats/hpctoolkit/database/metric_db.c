/* A metric-db file: one worker's matrix, with a row for each node of experiment.xml. */
#include "formats/hpctoolkit/database/database.h"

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

static int read_cells(const struct matrix *matrix, struct files *files, struct hpc_charges *out,
                      struct error *err)
{
    const struct input *input = matrix->input;
    const uint64_t wanted = (uint64_t)matrix->rows * matrix->columns;
    const uint64_t present = (input->size - HEADER_SIZE) / 8, count = MIN(wanted, present);
    if (present < wanted || input->size > HEADER_SIZE + count * 8)
        problems_add(matrix->problems, present < wanted ? SEVERITY_UNFINISHED : SEVERITY_ERROR,
                     input->path, AT_BYTE(HEADER_SIZE + count * 8),
                     "%s the end of its %" PRIu32 " rows of %" PRIu32 " values",
                     present < wanted ? "stops before" : "goes on after", matrix->rows,
                     matrix->columns);
    char chunk[CHUNK_CELLS * 8];
    for (uint64_t cell = 0; cell < count;) {
        struct fields in = {{chunk, MIN(count - cell, CHUNK_CELLS) * 8}};
        if (input_read(files, input, chunk, in.bytes.size, HEADER_SIZE + cell * 8, err) < 0)
            return error_code(err);
        for (; in.at < in.bytes.size; cell++) {
            const uint64_t bits = take_u64(&in);
            if (bits && !add_cell(matrix, cell, real_of_bits(bits), out))
                return FAIL_MEMORY(err);
        }
    }
    return 1;
}

int metric_db_read(const struct hpc_database *database, struct files *files,
                   const struct input *input, struct hpc_charges *out, struct problems *problems,
                   struct error *err)
{
    char header[HEADER_SIZE];
    struct fields in = {{header, MIN(input->size, HEADER_SIZE)}, .at = SIGNATURE_SIZE};
    if (input_read(files, input, header, in.bytes.size, 0, err) < 0)
        return run_blame(input, err, problems);
    if (!hpc_version(in.bytes, HPC_METRIC_DB, input->path, problems))
        return 0;
    struct matrix matrix = {database, input, take_u32(&in), 0, problems};
    matrix.columns = take_u32(&in);
    if (in.ran_out) {
        problems_add(problems, SEVERITY_UNFINISHED, input->path, AT_BYTE(input->size),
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
    return read_cells(&matrix, files, out, err);
}
