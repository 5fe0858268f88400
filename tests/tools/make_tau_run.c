/*
 * make_tau_run DIR RANKS EVENTS: writes the trace of a made-up MPI program, with about EVENTS
 * records in all. Each step computes, exchanges a message around a ring, and now and then reduces.
 * Ranks number their events differently, as they do under TAU.
 */
#include "base/array.h"
#include "formats/tau/trace/record.h"
#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum event_id {
    APPLICATION,
    INIT,
    FINALIZE,
    STEP,
    KERNEL,
    SEND = KERNEL + 8,
    RECV,
    ALLREDUCE,
    SYNC,
    TIMERS,
    SENT_SIZE = TIMERS,
    RECEIVED_SIZE,
    CLOCK_START,
    EVENT_IDS
};

static const char *const names[EVENT_IDS] = {".TAU application ",
                                             "MPI_Init()  ",
                                             "MPI_Finalize()  ",
                                             "time_step ",
                                             "compute_fluxes ",
                                             "apply_boundary ",
                                             "update_state ",
                                             "smooth ",
                                             "restrict ",
                                             "prolong ",
                                             "pack_halo ",
                                             "residual ",
                                             "MPI_Send()  ",
                                             "MPI_Recv()  ",
                                             "MPI_Allreduce()  ",
                                             "MPI Collective Sync ",
                                             "Message size sent to all nodes",
                                             "Message size received from all nodes",
                                             "TauTraceClockOffsetStart"};

enum {
    CALLS_PER_STEP = 42,
    RECORDS_PER_STEP = 2 * CALLS_PER_STEP + 15,
    STEP_TIME = 1000,
    STEPS_PER_REDUCTION = 4,
    MESSAGE_BYTES = 8192
};

static const uint64_t epoch = UINT64_C(1700000000000000);

struct writer {
    FILE *file;
    unsigned rank;
    uint64_t time;
};

static int32_t local_id(unsigned rank, int event)
{
    return event >= TAU_ID_INIT ? event
           : event >= TIMERS    ? event + 1
                                : (int32_t)((event + rank) % TIMERS) + 1;
}

static void put(struct writer *writer, int event, int64_t parameter)
{
    const struct tau_record record = {local_id(writer->rank, event), (uint16_t)writer->rank, 0,
                                      parameter, epoch + writer->time};
    fwrite_unlocked(&record, sizeof record, 1, writer->file);
}

static void put_message(struct writer *writer, int call, uint64_t peer, uint64_t step, uint64_t end)
{
    const int size_event = call == SEND ? SENT_SIZE : RECEIVED_SIZE;
    put(writer, call, 1);
    writer->time = call == RECV ? end : writer->time;
    put(writer, size_event, 0);
    put(writer, size_event, MESSAGE_BYTES);
    put(writer, size_event, 0);
    put(writer, call == SEND ? TAU_ID_RECV - 1 : TAU_ID_RECV,
        (int64_t)((peer >> 8) << 56 | (peer & 0xff) << 24 | step % 4 << 16 | MESSAGE_BYTES));
    writer->time = end;
    put(writer, call, -1);
}

static void put_step(struct writer *writer, unsigned ranks, uint64_t step, uint64_t *seed)
{
    const uint64_t start = (step + 1) * STEP_TIME;
    writer->time = start + random_below(seed, 5);
    put(writer, STEP, 1);
    for (unsigned i = 0; i < CALLS_PER_STEP; i++) {
        const int kernel = KERNEL + (int)random_below(seed, SEND - KERNEL);
        writer->time += random_below(seed, 4);
        put(writer, kernel, 1);
        writer->time += 1 + random_below(seed, 14 + writer->rank % 4);
        put(writer, kernel, -1);
    }
    put_message(writer, SEND, (writer->rank + 1) % ranks, step, writer->time + 3);
    put_message(writer, RECV, (writer->rank + ranks - 1) % ranks, step,
                start + 900 + random_below(seed, 40));
    if (step % STEPS_PER_REDUCTION == 0) {
        put(writer, ALLREDUCE, 1);
        put(writer, SYNC, 1);
        writer->time = start + 960;
        put(writer, SYNC, -1);
        writer->time += 10;
        put(writer, ALLREDUCE, -1);
    }
    put(writer, STEP, -1);
}

static void write_trace(FILE *file, unsigned rank, unsigned ranks, uint64_t steps)
{
    struct writer writer = {file, rank, rank % 100};
    uint64_t seed = rank;
    put(&writer, TAU_ID_INIT, 3);
    put(&writer, TAU_ID_WALL_CLOCK, (int64_t)(epoch / 1000000));
    put(&writer, APPLICATION, 1);
    put(&writer, INIT, 1);
    writer.time = STEP_TIME;
    put(&writer, INIT, -1);
    put(&writer, CLOCK_START, 0);
    for (uint64_t step = 0; step < steps; step++)
        put_step(&writer, ranks, step, &seed);
    put(&writer, FINALIZE, 1);
    writer.time = (steps + 2) * STEP_TIME;
    put(&writer, FINALIZE, -1);
    put(&writer, APPLICATION, -1);
    put(&writer, TAU_ID_FLUSH_CLOSE, 0);
    put(&writer, TAU_ID_WALL_CLOCK, (int64_t)((epoch + writer.time) / 1000000));
}

static void write_edf(FILE *file, unsigned rank)
{
    fprintf(file,
            "%d dynamic_trace_events\n# FunctionId Group Tag \"Name Type\" Parameters\n"
            "0 TAUEVENT 0 \".TAU <unknown event>\" TriggerValue\n",
            EVENT_IDS + 9);
    for (int32_t id = 1; id <= EVENT_IDS; id++)
        for (int event = 0; event < EVENT_IDS; event++)
            if (local_id(rank, event) == id)
                fprintf(file, "%d %s 0 \"%s\" %s\n", id,
                        event >= TIMERS                         ? "TAUEVENT"
                        : strncmp(names[event], "MPI_", 4) == 0 ? "MPI"
                                                                : "TAU_DEFAULT",
                        names[event], event >= TIMERS ? "TriggerValue" : "EntryExit");
    fputs("60000 TRACER 0 \"EV_INIT\" none\n60001 TRACER 0 \"FLUSH\" EntryExit\n"
          "60003 TRACER 0 \"FLUSH_CLOSE\" none\n60004 TRACER 0 \"FLUSH_INITM\" none\n"
          "60005 TRACER 0 \"WALL_CLOCK\" none\n60006 TRACER 0 \"CONT_EVENT\" none\n"
          "60007 TAU_MESSAGE -7 \"MESSAGE_SEND\" par\n60008 TAU_MESSAGE -8 \"MESSAGE_RECV\" par\n",
          file);
}

int main(int argc, char **argv)
{
    uint64_t ranks, events;
    if (argc != 4 || !str_to_u64(str_of(argv[2]), &ranks) ||
        !str_to_u64(str_of(argv[3]), &events) || ranks == 0 || ranks > 65536) {
        fputs("usage: make_tau_run DIR RANKS EVENTS\n", stderr);
        return 2;
    }
    mkdir(argv[1], 0755);
    for (unsigned i = 0; i < 2 * ranks; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, i % 2 ? "%s/events.%u.edf" : "%s/tautrace.%u.0.0.trc", argv[1],
                 i / 2);
        FILE *file = fopen(path, "we");
        if (file && i % 2)
            write_edf(file, i / 2);
        else if (file)
            write_trace(file, i / 2, (unsigned)ranks, MAX(events / ranks / RECORDS_PER_STEP, 1));
        if (!file || ferror(file) | fclose(file)) {
            perror(path);
            return 1;
        }
    }
    return 0;
}
