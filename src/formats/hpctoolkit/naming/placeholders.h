/* The names of frames that are no code of the program, as hpcviewer shows them. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_PLACEHOLDERS_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_PLACEHOLDERS_H

#include "model/profile/function_table.h"

/* One that is not known is spelled out in `scratch`, which the result then borrows. */
struct function_spec placeholder_function(uint64_t placeholder, struct buf *scratch);

/* For a name that hpcprof has given. The program's own work if it is no placeholder's. */
struct call_type placeholder_type(struct str name);

/* Before 04.00 these frames were functions of hpcrun's own. Leaves all others as they are. */
void rename_old_placeholder(struct function_spec *function);

#endif
