/* fail.mcl and diff.mcl. */
#ifndef RANKFS_VIEWS_SUPERPMI_LIST_H
#define RANKFS_VIEWS_SUPERPMI_LIST_H

#include "formats/superpmi/files.h"
#include "model/content.h"

/*
 * For SPMI_FAIL_LIST or SPMI_DIFF_LIST: the workers' own lists, which need no other file; or, if
 * they wrote none, what their other files imply.
 */
struct content *spmi_list_open(const struct scope *scope, enum spmi_role role, struct error *err);

#endif
