/* What is wrong with the inputs. Damage costs only what is damaged, and is always reported. */
#ifndef RANKFS_RUN_PROBLEM_H
#define RANKFS_RUN_PROBLEM_H

#include "base/buf.h"

enum severity {
    SEVERITY_ERROR,      /* data is lost or unreadable */
    SEVERITY_UNFINISHED, /* the job is running or was killed: the files cannot tell which */
    SEVERITY_NOTE
};

struct position {
    enum {
        POSITION_NONE,
        POSITION_BYTE,
        POSITION_LINE
    } unit;
    uint64_t value;
};

#define NOWHERE ((struct position){POSITION_NONE, 0})
#define AT_BYTE(offset) ((struct position){POSITION_BYTE, (offset)})
#define AT_LINE(number) ((struct position){POSITION_LINE, (number)})

struct problem {
    enum severity severity;
    struct position position;
    char *file;          /* owned; relative to RESULTS; empty for the run as a whole */
    const char *message; /* lives behind `file`; raw bytes, escaped only on output */
};

/* A zeroed one is empty. Not thread-safe: give each step its own, and join them in order. */
struct problems {
    struct problem *items;
    size_t count, capacity;
    size_t streak; /* how many in a row were about the last file */
    bool failed;   /* memory ran out; sticky, as in a buf */
};

/* After this many in a row about one file, one last problem says that there are more. */
enum {
    MOST_PROBLEMS_OF_A_FILE = 100
};

void problems_add(struct problems *problems, enum severity severity, const char *file,
                  struct position position, const char *format, ...) PRINTF_LIKE(5, 6);
void problems_join(struct problems *problems, const struct problems *more);
/* The same, but of those in `more` that are equal, only the first. */
void problems_join_distinct(struct problems *problems, const struct problems *more);
/* Keeps the first `count` of a list that is about one file. */
void problems_truncate(struct problems *problems, size_t count);
int problems_check(const struct problems *problems, struct error *err);
size_t problems_count(const struct problems *problems, enum severity severity);
size_t problems_cost(const struct problems *problems);
void problems_pack(const struct problems *problems, struct buf *out);
void problems_unpack(struct problems *problems, struct unpacker *in);
void problems_release(struct problems *problems);

const char *severity_name(enum severity severity);
void position_format(struct position position, struct buf *out);

/* "error: FILE: line 3: MESSAGE", safe for a terminal, with no line end. */
void problem_format(const struct problem *problem, struct buf *out);

#endif
