/*
 * What the files of one run say about why its job was slow, hung or died. The analysis of each
 * model fills a `struct evidence`, and analysis/diagnosis/ joins those of a job into one verdict.
 *
 * A wrong name is worse than none: where the files cannot tell, add FINDING_UNKNOWN, and say what
 * to record next time. Texts are raw bytes, which views escape.
 */
#ifndef RANKFS_MODEL_FINDING_H
#define RANKFS_MODEL_FINDING_H

#include "base/arena.h"
#include "base/array.h"
#include "base/ranges.h"

/* From the best to the worst, so that a result has the largest basis among its inputs. */
enum basis {
    BASIS_EXACT,
    BASIS_ASSUMED,
    BASIS_UNKNOWN
};

/* In the order of importance, except that slowness is ordered by the time lost. */
enum finding_kind {
    FINDING_CRASH,    /* the ranks failed with an error of their own */
    FINDING_KILLED,   /* they ended by a signal that the launcher did not send */
    FINDING_MISMATCH, /* they called another collective, or other sizes, than their group */
    FINDING_HANG,     /* others wait for them, and they for nobody or for each other */
    FINDING_NAN,      /* a metric stops being finite on them first */
    FINDING_STRAGGLER,
    FINDING_IMBALANCE,
    FINDING_TRANSFER,
    FINDING_UNKNOWN,
    FINDING_NONE
};

/* Of the runtime. Two runs of one program often differ by less, so less is not worth a name. */
#define LEAST_LOSS (1.0 / 20)

#define NO_NUMBER INT64_MIN

enum {
    MOST_FINDING_PATHS = 3
};

/* Its texts lie in the arena of its evidence. What does not apply is NULL, NO_NUMBER or NaN. */
struct finding {
    enum finding_kind kind;
    enum basis basis;
    struct ranges ranks;  /* those at fault, and never the victims */
    const char *function; /* the program's own */
    int64_t step, collective;
    double waiting_s, lost_s;

    const char *text;    /* one sentence */
    const char *details; /* a few more for the verdict, each on a line that ends with \n */

    /* What to open next, from the run's folder, like "step=8/trace/trace.pftrace". */
    const char *paths[MOST_FINDING_PATHS];

    /* Of a hang: nothing here shows that the job has stopped, so it may still be running. */
    bool unconfirmed;
    /* Of an unknown: the job has failed, and it is only the culprit that is unknown. */
    bool stopped;
    /* Of a transfer: the same run has a straggler. */
    bool beside_straggler;
};

/* One in which nothing applies yet. */
struct finding finding_blank(enum finding_kind kind, enum basis basis);

static inline bool finding_stops_job(const struct finding *finding)
{
    return finding->kind <= FINDING_HANG || finding->stopped;
}

static inline bool finding_is_slowness(const struct finding *finding)
{
    return finding->kind >= FINDING_STRAGGLER && finding->kind <= FINDING_TRANSFER;
}

/*
 * Negative if `a` is the more important. Slowness goes by the time lost, of which transfer counts
 * two thirds: it is what is left over, and includes any waiting that a trace does not show.
 * Beside a straggler it counts a quarter: healthy jobs have it too, and the straggler is the fault.
 */
int finding_compare(const struct finding *a, const struct finding *b);

/* What one run knows of how a rank ended. Those further down say more. */
enum fate {
    FATE_UNKNOWN,
    FATE_SILENT,  /* it left no sign of its end, though others did */
    FATE_STOPPED, /* the launcher ended it */
    FATE_VICTIM,  /* it waited for another rank, or lost its connection to one */
    FATE_FAILED,  /* by an error or a signal of its own */
    FATE_FINISHED
};

struct rank_fate {
    uint32_t rank;
    enum fate fate;
    const char *last_words; /* what it said last; may be NULL */
    const char *place;      /* where it stopped, like "all_reduce #27"; may be NULL */
};

struct evidence {
    ARRAY(struct finding) findings; /* the most important first */
    ARRAY(struct rank_fate) fates;  /* ascending; may be empty */
    int64_t start, end;             /* in ns since 1970; NO_NUMBER if the files do not say */
    int64_t zone_error;             /* by how much those seem ahead of UTC, if they name no zone */
    /* Runs that differ in one of these are of different jobs. Each is 0 if unknown. */
    uint64_t launch;  /* an attempt of a launcher that restarts the ranks */
    uint64_t batch;   /* what the batch system calls the job */
    bool of_launcher; /* it has only a launcher's output, which may cover several attempts */
    bool timed_out;   /* a rank gave up waiting, or the job ran out of time */
    bool failed;      /* memory ran out; sticky, as in a buf */
    struct arena arena;
};

void evidence_init(struct evidence *evidence);
void evidence_release(struct evidence *evidence);

/*
 * Appends a finding in which nothing applies yet, and returns it until the next call. NULL if
 * memory is out.
 */
struct finding *evidence_add(struct evidence *evidence, enum finding_kind kind, enum basis basis);

/* A text for one of its findings; "" if memory is out. */
const char *evidence_printf(struct evidence *evidence, const char *format, ...) PRINTF_LIKE(2, 3);

/* "Rank 3" or "ranks 0-1,3", cut short if the list is long. */
const char *evidence_ranks(struct evidence *evidence, const struct ranges *ranks, bool capital);

/* A name for a sentence, cut short if it is long. */
const char *evidence_name(struct evidence *evidence, struct str name);

/* Three digits and a unit, with no exponent for the times that runs take. */
const char *evidence_time(struct evidence *evidence, double ns);

int evidence_check(const struct evidence *evidence, struct error *err);

/* As the tables spell them: "straggler", "assumed". */
const char *finding_kind_name(enum finding_kind kind);
const char *basis_name(enum basis basis);

#endif
