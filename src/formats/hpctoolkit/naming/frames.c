#include "formats/hpctoolkit/naming/frames.h"

static bool is_known(struct str file)
{
    return file.size && !str_starts(file, "<unknown") && !str_starts(file, "~unknown") &&
           !(str_starts(file, "[") && str_ends(file, "]"));
}

bool hpc_name_frame(struct hpc_names *names, struct function_spec function, struct str file,
                    struct hpc_frame *frame)
{
    if (!is_known(function.file))
        function.file = STR("");
    else if (strtab_add(&names->files, function.file) == STRTAB_NONE)
        return false;
    frame->function = function_table_add(&names->functions, &function);
    return frame->function != STRTAB_NONE && hpc_name_file(names, file, frame);
}

bool hpc_name_file(struct hpc_names *names, struct str file, struct hpc_frame *frame)
{
    frame->file = is_known(file) ? strtab_add(&names->files, file) : NO_FILE;
    return frame->file != STRTAB_NONE || !is_known(file);
}

size_t hpc_names_cost(const struct hpc_names *names)
{
    return function_table_cost(&names->functions) + strtab_cost(&names->files);
}

void hpc_names_release(struct hpc_names *names)
{
    function_table_release(&names->functions);
    strtab_release(&names->files);
}
