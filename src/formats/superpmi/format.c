/* The files that SuperPMI's parallel mode leaves. */
#include "formats/format.h"

#include "formats/superpmi/files.h"

const struct format superpmi_format = {
    .name = "superpmi",
    .title = "SuperPMI",
    .looks_for = "ParallelSuperPMI-*, which superpmi -p keeps with -skipCleanup",
    .find = spmi_find,
};
