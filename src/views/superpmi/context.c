#include "views/superpmi/views.h"

#include "base/escape.h"
#include "formats/superpmi/csv.h"
#include "views/check/problems.h"

#include <inttypes.h>
#include <stdlib.h>

struct telling {
    const struct spmi_output *output;
    struct buf *out;
    struct str *cells; /* room for SPMI_MOST_COLUMNS */
    size_t told;
};

static void add_cells(const struct telling *telling, const struct strtab *columns, struct str row)
{
    const size_t count = spmi_split(row, telling->cells, SPMI_MOST_COLUMNS);
    for (uint32_t i = 0; i < MIN(count, strtab_count(columns)); i++) {
        struct str name = strtab_get(columns, i), value = csv_unwrap(telling->cells[i]);
        buf_text(telling->out, "  ");
        escape_plain(telling->out, str_take_until(&name, '\n'));
        buf_text(telling->out, ": ");
        for (const char *pair; (pair = str_find(value, "\"\""));) {
            const size_t size = (size_t)(pair - value.data) + 1;
            escape_plain(telling->out, (struct str){value.data, size});
            value = str_from(value, size + 1);
        }
        escape_plain(telling->out, value);
        buf_char(telling->out, '\n');
    }
}

static int tell(void *arg, const struct stream *stream, const struct spmi_record *record,
                struct error *err)
{
    struct telling *telling = arg;
    const struct spmi_output *output = telling->output;
    const enum spmi_role role = spmi_stream_role(stream);
    const struct input *input = output->worker_list.items[spmi_stream_worker(stream)].files[role];
    buf_printf(telling->out, "\n%s, line %" PRIu64 "%s:\n", path_base(input->path),
               record->head.line, record->head.inferred ? " (the context is inferred)" : "");
    if (role >= SPMI_DETAILS) {
        add_cells(telling, &output->columns[role], record->text);
    } else {
        buf_text(telling->out, "  ");
        escape_plain(telling->out, record->text);
        buf_char(telling->out, '\n');
    }
    telling->told++;
    return buf_check(telling->out, err);
}

static int add_lists(const struct spmi_analysis *analysis, uint64_t context, struct buf *out,
                     struct error *err)
{
    bool listed = false;
    for (enum spmi_mcl which = SPMI_MCL_FAIL; which < SPMI_MCLS; which++) {
        const ssize_t count = spmi_sorted_count(spmi_mcl_contexts(analysis, which), context, err);
        if (count < 0)
            return error_code(err);
        if (count == 0)
            continue;
        buf_printf(out, "%s %s", listed ? "," : "It is in", spmi_mcl_name(which));
        if (count > 1)
            buf_printf(out, " (%zd times)", count);
        listed = true;
    }
    buf_text(out, listed ? ".\n" : "It is in no list.\n");
    return 0;
}

int spmi_context_summary(const struct scope *scope, const struct spmi_analysis *analysis,
                         struct buf *out, struct error *err)
{
    const uint64_t context = scope->selection->context;
    problems_banner(&analysis->problems, out);
    if (context == SPMI_NO_CONTEXT) {
        buf_text(out, "There is no context 0: contexts count from 1.\n");
        return 0;
    }
    buf_printf(out, "Context %" PRIu64 " is in the stride of worker %" PRIu64 " of %u.\n", context,
               (context - 1) % analysis->stride, analysis->stride);
    if (add_lists(analysis, context, out, err) < 0)
        return error_code(err);

    struct telling telling = {analysis->output, out,
                              array_new(SPMI_MOST_COLUMNS, sizeof(struct str))};
    int result = telling.cells ? 0 : FAIL_MEMORY(err);
    for (enum spmi_role role = SPMI_STDOUT; role <= SPMI_DIFFS_INFO && result == 0; role++)
        result = spmi_visit(scope, analysis->output, role, tell, &telling, err);
    if (telling.told == 0)
        buf_text(out, "No log or table mentions it.\n");
    free(telling.cells);
    return result;
}
