/* The merged .mcl files. */
#ifndef RANKFS_VIEWS_SUPERPMI_LIST_H
#define RANKFS_VIEWS_SUPERPMI_LIST_H

#include "analysis/superpmi/analysis.h"
#include "merge/content.h"

/* A list that the workers wrote themselves needs none of their other files. */
struct content *spmi_list_open(const struct scope *scope, enum spmi_mcl which, struct error *err);

#endif
