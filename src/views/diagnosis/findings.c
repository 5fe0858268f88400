/* findings.tsv */
#include "views/diagnosis/views.h"

static void add_evidence(const struct conclusion *conclusion, struct table *out)
{
    const struct diagnosed_run *source = conclusion_source(conclusion);
    const char *path = conclusion->finding.paths[0];
    if (!source)
        return;
    buf_printf(table_draft(out), "%s/%s", source->path, path ? path : "README.txt");
    table_add_draft(out);
}

void findings_table(const struct diagnosis *diagnosis, struct table *out)
{
    static const struct column columns[] = {{"kind"},
                                            {"ranks"},
                                            {"function"},
                                            {"step", COLUMN_I64},
                                            {"collective", COLUMN_I64},
                                            {"waiting_s", COLUMN_REAL},
                                            {"lost_s", COLUMN_REAL},
                                            {"basis"},
                                            {"text"},
                                            {"evidence"},
                                            {0}};
    table_columns(out, columns);
    for (size_t i = 0; i < diagnosis->conclusions.count; i++) {
        const struct conclusion *conclusion = &diagnosis->conclusions.items[i];
        const struct finding *finding = &conclusion->finding;
        table_text(out, finding_kind_name(finding->kind));
        ranges_format(&finding->ranks, table_draft(out));
        table_add_draft(out);
        table_text(out, finding->function);
        table_i64_if(out, finding->step != NO_NUMBER, finding->step);
        table_i64_if(out, finding->collective != NO_NUMBER, finding->collective);
        table_real(out, finding->waiting_s);
        table_real(out, finding->lost_s);
        table_text(out, basis_name(finding->basis));
        table_text(out, finding->text);
        add_evidence(conclusion, out);
        table_end_row(out);
    }
}
