/* A call tree with names, from measurements or a database. Profiles and traces are made of it. */
#ifndef RANKFS_FORMATS_HPCTOOLKIT_NAMING_FRAMES_H
#define RANKFS_FORMATS_HPCTOOLKIT_NAMING_FRAMES_H

#include "model/profile/function_table.h"

/* The frame of a trace's records between samples. It is no call. */
#define IDLE_NAME "<no activity>"

/* All functions and source files of a run. A zeroed one is empty. */
struct hpc_names {
    struct function_table functions;
    struct strtab files; /* as recorded */
};

#define NO_FILE UINT32_MAX

/* A function, and the line that it is at. */
struct hpc_frame {
    uint32_t caller; /* an earlier frame's index + 1, or 0 */
    uint32_t function, file, line;
};

struct hpc_frames {
    struct hpc_frame *items;
    size_t count, capacity;
};

/*
 * Sets the frame's function and file. HPCToolkit's stand-ins for a file, like "[libc.so.6]",
 * become unknown. False if memory is out.
 */
bool hpc_name_frame(struct hpc_names *names, struct function_spec function, struct str file,
                    struct hpc_frame *frame);

/* The same for its file alone. */
bool hpc_name_file(struct hpc_names *names, struct str file, struct hpc_frame *frame);

size_t hpc_names_cost(const struct hpc_names *names);
void hpc_names_release(struct hpc_names *names);

#endif
