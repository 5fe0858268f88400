/* The files of merged/diagnosis/. */
#ifndef RANKFS_VIEWS_DIAGNOSIS_VIEWS_H
#define RANKFS_VIEWS_DIAGNOSIS_VIEWS_H

#include "analysis/diagnosis/rank_groups.h"
#include "model/table.h"

/* verdict.txt. `merged` is the name of the folder that it lies under. */
void diagnosis_verdict(const struct diagnosis *diagnosis, const char *merged, struct buf *out);

/* findings.tsv */
void findings_table(const struct diagnosis *diagnosis, struct table *out);

/* index.html. `picture` is an SVG, or empty. */
void diagnosis_page(const struct diagnosis *diagnosis, struct str picture, struct buf *out);

/* A row for each group, with its ranks marked on a common scale. */
void rank_groups_svg(const struct rank_groups *groups, struct buf *out);

/* What those files share. Both append raw lines: the sentences, and the paths that show them. */
void conclusion_sentences(const struct diagnosis *diagnosis, const struct conclusion *conclusion,
                          struct buf *out);
void conclusion_paths(const struct conclusion *conclusion, struct buf *out);

#endif
