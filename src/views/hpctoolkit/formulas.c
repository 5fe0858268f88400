#include "views/hpctoolkit/views.h"

#include "analysis/hpctoolkit/formulas.h"

static void add_row(void *out, const struct formula_value *value)
{
    table_text(out, value->formula->name);
    table_str(out, value->function ? value->function->name : STR(""));
    table_real(out, value->exclusive);
    table_real(out, value->inclusive);
    table_str(out, value->function ? value->function->module : STR(""));
    table_text(out, value->formula->text);
    table_end_row(out);
}

int hpc_formulas_table(const struct scope *scope, struct table *out, struct error *err)
{
    static const struct column columns[] = {{"metric"},
                                            {"function"},
                                            {"exclusive", COLUMN_REAL},
                                            {"inclusive", COLUMN_REAL},
                                            {"module"},
                                            {"formula"},
                                            {0}};
    const struct hpc_profile *profile = table_keep(out, hpc_profile_get(scope, err));
    if (!profile)
        return error_code(err);
    table_columns(out, columns);
    return formulas_evaluate(profile, add_row, out, err);
}
