/* All that calls libotf2. It runs in a process of its own, which is why it may have globals. */
#include "formats/otf2/child/library.h"

#include "base/array.h"
#include "base/io.h"

#include <errno.h>
#include <malloc.h>
#include <otf2/otf2.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

/* The callbacks' signatures are the library's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static struct {
    size_t count;
    uint64_t words[8192];
    OTF2_ErrorCode first_error;
} answer;

static void flush(void)
{
    if (write_all(CHILD_ANSWER, answer.words, answer.count * sizeof *answer.words) < 0)
        _exit(EXIT_FAILURE);
    answer.count = 0;
}

/* What was read before a crash is good. */
static void on_crash(int signal)
{
    flush();
    _exit(EXIT_FAILURE);
}

static void put(uint64_t word)
{
    if (answer.count == COUNT_OF(answer.words))
        flush();
    answer.words[answer.count++] = word;
}

/* The caller puts `more` further words. */
static OTF2_CallbackCode begin(enum record_kind kind, size_t more, const uint64_t *words,
                               size_t count)
{
    put((uint64_t)(count + more) << 8 | kind);
    for (size_t i = 0; i < count; i++)
        put(words[i]);
    return OTF2_CALLBACK_SUCCESS;
}

#define BEGIN(kind, more, ...)                                                                     \
    begin(kind, more, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))
#define EMIT(kind, ...) BEGIN(kind, 0, __VA_ARGS__)

static OTF2_CallbackCode emit_text(enum record_kind kind, uint64_t first, const char *text)
{
    const size_t size = strlen(text);
    BEGIN(kind, size / 8 + 1, first);
    for (size_t at = 0; at <= size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, text + at, MIN(size - at, 8));
        put(word);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_clock(void *arg, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date)
{
    return EMIT(RECORD_CLOCK, resolution, offset);
}

static OTF2_CallbackCode on_string(void *arg, OTF2_StringRef self, const char *text)
{
    return emit_text(RECORD_STRING, self, text);
}

static OTF2_CallbackCode on_process(void *arg, OTF2_LocationGroupRef self, OTF2_StringRef name,
                                    OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                    OTF2_LocationGroupRef creator)
{
    return EMIT(RECORD_PROCESS, self, type == OTF2_LOCATION_GROUP_TYPE_PROCESS ? NO_ID : creator);
}

/* A location that is neither a thread nor a metric is a device's; OTF2 3.0 renamed that type. */
static enum worker_kind worker_kind_of(OTF2_LocationType type)
{
    if (type == OTF2_LOCATION_TYPE_CPU_THREAD || type == OTF2_LOCATION_TYPE_UNKNOWN)
        return WORKER_THREAD;
    return type == OTF2_LOCATION_TYPE_METRIC ? WORKER_METRIC : WORKER_GPU_STREAM;
}

static OTF2_CallbackCode on_location(void *arg, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef process)
{
    return EMIT(RECORD_LOCATION, self, name, process, type == OTF2_LOCATION_TYPE_CPU_THREAD,
                events > 0, worker_kind_of(type));
}

static struct call_type call_type_of_region(OTF2_Paradigm paradigm, OTF2_RegionRole role)
{
    static const struct {
        OTF2_Paradigm paradigm;
        OTF2_RegionRole role;
        struct call_type call;
    } known[] = {
        {OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_COLL_ALL2ALL, {CALL_ALL_TO_ALL, PARADIGM_MPI}},
        {OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_COLL_ONE2ALL, {CALL_ONE_TO_ALL, PARADIGM_MPI}},
        {OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_COLL_ALL2ONE, {CALL_ALL_TO_ONE, PARADIGM_MPI}},
        {OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_PARALLEL, {CALL_PARALLEL_REGION, PARADIGM_OPENMP}},
        {OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_BARRIER, {CALL_TEAM_BARRIER, PARADIGM_OPENMP}},
        {OTF2_PARADIGM_OPENMP,
         OTF2_REGION_ROLE_IMPLICIT_BARRIER,
         {CALL_TEAM_BARRIER, PARADIGM_OPENMP}},
        {OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_TASK, {CALL_TASK, PARADIGM_OPENMP}},
        {OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_TASK_WAIT, {CALL_TASK_WAIT, PARADIGM_OPENMP}},
        {OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_CRITICAL, {CALL_LOCK_WAIT, PARADIGM_OPENMP}},
        {OTF2_PARADIGM_OPENMP,
         OTF2_REGION_ROLE_CRITICAL_SBLOCK,
         {CALL_CRITICAL_SECTION, PARADIGM_OPENMP}},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].paradigm == paradigm && known[i].role == role)
            return known[i].call;
    const bool in_mpi = paradigm == OTF2_PARADIGM_MPI && role != OTF2_REGION_ROLE_ARTIFICIAL;
    return (struct call_type){.paradigm = in_mpi ? PARADIGM_MPI : PARADIGM_NONE};
}

static OTF2_CallbackCode on_region(void *arg, OTF2_RegionRef self, OTF2_StringRef name,
                                   OTF2_StringRef canonical, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   OTF2_RegionFlag flags, OTF2_StringRef file, uint32_t first_line,
                                   uint32_t last_line)
{
    return EMIT(RECORD_REGION, self, name, call_type_word(call_type_of_region(paradigm, role)));
}

static OTF2_CallbackCode on_context(void *arg, OTF2_CallingContextRef self, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef line, OTF2_CallingContextRef parent)
{
    return EMIT(RECORD_CONTEXT, self, region);
}

static OTF2_CallbackCode on_group(void *arg, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    if (paradigm != OTF2_PARADIGM_MPI)
        return OTF2_CALLBACK_SUCCESS;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        return begin(RECORD_WORLD, 0, members, count);
    if (type == OTF2_GROUP_TYPE_COMM_SELF)
        return EMIT(RECORD_GROUP, self, GROUP_SELF);
    BEGIN(RECORD_GROUP, count, self,
          flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS ? GROUP_WORLD_RANKS : GROUP_LOCAL_RANKS);
    for (uint32_t i = 0; i < count; i++)
        put(members[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_communicator(void *arg, OTF2_CommRef self, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent,
                                         OTF2_CommFlag flags)
{
    return EMIT(RECORD_COMMUNICATOR, self, group, NO_ID);
}

static OTF2_CallbackCode on_bridge(void *arg, OTF2_CommRef self, OTF2_StringRef name,
                                   OTF2_GroupRef group, OTF2_GroupRef other, OTF2_CommRef common,
                                   OTF2_CommFlag flags)
{
    return EMIT(RECORD_COMMUNICATOR, self, group, other);
}

static OTF2_CallbackCode on_counter(void *arg, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                    OTF2_StringRef description, OTF2_MetricType type,
                                    OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                    int64_t exponent, OTF2_StringRef unit)
{
    return EMIT(RECORD_COUNTER, self, name);
}

static OTF2_CallbackCode on_counter_set(void *arg, OTF2_MetricRef self, uint8_t count,
                                        const OTF2_MetricMemberRef *members,
                                        OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    BEGIN(RECORD_COUNTER_SET, count, self);
    for (unsigned i = 0; i < count; i++)
        put(members[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_counter_set_use(void *arg, OTF2_MetricRef self, OTF2_MetricRef set,
                                            OTF2_LocationRef recorder, OTF2_MetricScope kind,
                                            uint64_t scope)
{
    return EMIT(RECORD_COUNTER_SET_USE, self, set);
}

#define EVENT                                                                                      \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *arg,                  \
        OTF2_AttributeList *attributes

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region)
{
    return EMIT(RECORD_ENTER, time, region);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region)
{
    return EMIT(RECORD_LEAVE, time, region);
}

static OTF2_CallbackCode on_enter_context(EVENT, OTF2_CallingContextRef context, uint32_t distance)
{
    return EMIT(RECORD_ENTER_CONTEXT, time, context);
}

static OTF2_CallbackCode on_leave_context(EVENT, OTF2_CallingContextRef context)
{
    return EMIT(RECORD_LEAVE_CONTEXT, time, context);
}

#define MESSAGE uint32_t peer, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes

static OTF2_CallbackCode on_send(EVENT, MESSAGE)
{
    return EMIT(RECORD_SEND, time, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_isend(EVENT, MESSAGE, uint64_t request)
{
    return EMIT(RECORD_SEND, time, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_recv(EVENT, MESSAGE)
{
    return EMIT(RECORD_RECV, time, peer, communicator, tag, bytes);
}

static OTF2_CallbackCode on_irecv(EVENT, MESSAGE, uint64_t request)
{
    return EMIT(RECORD_RECV, time, peer, communicator, tag, bytes, request);
}

static OTF2_CallbackCode on_irecv_posted(EVENT, uint64_t request)
{
    return EMIT(RECORD_RECV_POSTED, time, request);
}

static OTF2_CallbackCode on_collective_end(EVENT, OTF2_CollectiveOp operation,
                                           OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                           uint64_t received)
{
    return EMIT(RECORD_COLLECTIVE_END, time, communicator, root);
}

static OTF2_CallbackCode on_values(EVENT, OTF2_MetricRef set, uint8_t count, const OTF2_Type *types,
                                   const OTF2_MetricValue *values)
{
    BEGIN(RECORD_VALUES, 2 * (size_t)count, time, set);
    for (unsigned i = 0; i < count; i++) {
        put(types[i] == OTF2_TYPE_DOUBLE  ? VALUE_KIND_REAL
            : types[i] == OTF2_TYPE_INT64 ? VALUE_KIND_SIGNED
                                          : VALUE_KIND_UNSIGNED);
        put(values[i].unsigned_int);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_begin(EVENT, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    return EMIT(RECORD_MARK, time, MARK_PROGRAM_BEGIN);
}

static OTF2_CallbackCode on_program_end(EVENT, int64_t status)
{
    return EMIT(RECORD_MARK, time, MARK_PROGRAM_END);
}

static OTF2_CallbackCode on_thread_begin(EVENT, OTF2_CommRef contingent, uint64_t sequence)
{
    return EMIT(RECORD_MARK, time, MARK_THREAD_BEGIN);
}

static OTF2_CallbackCode on_thread_end(EVENT, OTF2_CommRef contingent, uint64_t sequence)
{
    return EMIT(RECORD_MARK, time, MARK_THREAD_END);
}

static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp end)
{
    return EMIT(RECORD_MARK, time, MARK_BUFFER_FLUSH);
}

static OTF2_CallbackCode on_switch(EVENT, OTF2_MeasurementMode mode)
{
    return EMIT(RECORD_MARK, time,
                mode == OTF2_MEASUREMENT_ON ? MARK_MEASUREMENT_ON : MARK_MEASUREMENT_OFF);
}

/* Instead of printing. The first error is the cause of those that follow. */
static OTF2_ErrorCode on_error(void *arg, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list args)
{
    if (code > OTF2_SUCCESS && answer.first_error == OTF2_SUCCESS)
        answer.first_error = code;
    return code;
}

/* NOLINTEND(misc-unused-parameters) */

static bool read_definitions(OTF2_Reader *reader, uint64_t count)
{
    OTF2_GlobalDefReaderCallbacks *on = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReader *definitions = on ? OTF2_Reader_GetGlobalDefReader(reader) : NULL;
    if (!definitions)
        return false;
    OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(on, on_clock);
    OTF2_GlobalDefReaderCallbacks_SetStringCallback(on, on_string);
    OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(on, on_process);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(on, on_location);
    OTF2_GlobalDefReaderCallbacks_SetRegionCallback(on, on_region);
    OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(on, on_context);
    OTF2_GlobalDefReaderCallbacks_SetGroupCallback(on, on_group);
    OTF2_GlobalDefReaderCallbacks_SetCommCallback(on, on_communicator);
    OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(on, on_bridge);
    OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(on, on_counter);
    OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(on, on_counter_set);
    OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(on, on_counter_set_use);
    const bool ready = !OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, on, NULL);
    OTF2_GlobalDefReaderCallbacks_Delete(on);
    return ready && !OTF2_Reader_ReadGlobalDefinitions(reader, definitions, count, &count);
}

static bool listen_for_events(OTF2_Reader *reader, OTF2_EvtReader *events)
{
    OTF2_EvtReaderCallbacks *on = OTF2_EvtReaderCallbacks_New();
    if (!on)
        return false;
    OTF2_EvtReaderCallbacks_SetEnterCallback(on, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(on, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(on, on_enter_context);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(on, on_leave_context);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(on, on_send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(on, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(on, on_recv);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(on, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(on, on_irecv_posted);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(on, on_collective_end);
    OTF2_EvtReaderCallbacks_SetMetricCallback(on, on_values);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(on, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(on, on_program_end);
    OTF2_EvtReaderCallbacks_SetThreadBeginCallback(on, on_thread_begin);
    OTF2_EvtReaderCallbacks_SetThreadEndCallback(on, on_thread_end);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(on, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(on, on_switch);
    const bool ready = !OTF2_Reader_RegisterEvtCallbacks(reader, events, on, NULL);
    OTF2_EvtReaderCallbacks_Delete(on);
    return ready;
}

/* A location's own definitions map its ids and correct its clock; the library applies both. */
static bool read_location(OTF2_Reader *reader, const struct location_order *location)
{
    uint64_t count;
    if (OTF2_Reader_SelectLocation(reader, location->id) || OTF2_Reader_OpenEvtFiles(reader))
        return false;
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location->id);
    if (!events || !listen_for_events(reader, events))
        return false;
    if (location->definitions) {
        OTF2_DefReader *definitions = OTF2_Reader_OpenDefFiles(reader)
                                          ? NULL
                                          : OTF2_Reader_GetDefReader(reader, location->id);
        if (!definitions ||
            OTF2_Reader_ReadLocalDefinitions(reader, definitions, location->definitions, &count))
            return false;
    }
    return !OTF2_Reader_ReadLocalEvents(reader, events, location->events, &count);
}

/* The errno of a failure that is no fault of the archive, or 0. */
static int passing_trouble(OTF2_ErrorCode code)
{
    switch (code) {
    case OTF2_ERROR_MEM_ALLOC_FAILED:
    case OTF2_ERROR_MEM_FAULT:
    case OTF2_ERROR_ENOMEM: {
        /* A damaged count asks for gigabytes. No sound record needs more than this. */
        void *volatile probe = malloc((size_t)MOST_RECORD_WORDS * sizeof(uint64_t));
        const bool has_room = probe;
        free(probe);
        return has_room ? 0 : ENOMEM;
    }
    case OTF2_ERROR_EMFILE:
    case OTF2_ERROR_ENFILE:
        return EMFILE;
    case OTF2_ERROR_EIO:
    case OTF2_ERROR_EINTR:
    case OTF2_ERROR_ESTALE:
    case OTF2_ERROR_ETIMEDOUT:
        return EIO;
    default:
        return 0;
    }
}

/* Some damage sends the library into a loop. It gets hundreds of times what a record takes. */
static void allow_time_for(uint64_t records)
{
    const struct itimerval limit = {.it_value.tv_sec = (time_t)(1 + records / 10000)};
    setitimer(ITIMER_VIRTUAL, &limit, NULL);
}

static bool read_ordered(OTF2_Reader *reader, const struct order *order,
                         const struct location_order *location)
{
    allow_time_for(location ? location->definitions + location->events : order->definitions);
    if (location)
        return read_location(reader, location);
    put(RECORD_OPENED);
    return !order->definitions || read_definitions(reader, order->definitions);
}

/* Each location gets a reader of its own, since one reader takes quadratic time over many. */
static void read_part(const char *anchor, const struct order *order,
                      const struct location_order *location)
{
    answer.first_error = OTF2_SUCCESS;
    allow_time_for(0);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    if (reader && !OTF2_Reader_SetSerialCollectiveCallbacks(reader) &&
        read_ordered(reader, order, location)) {
        OTF2_Reader_Close(reader);
        put(RECORD_DONE);
        return;
    }
    const OTF2_ErrorCode code = answer.first_error ? answer.first_error : OTF2_ERROR_MEM_FAULT;
    emit_text(RECORD_FAILED, (uint64_t)passing_trouble(code), OTF2_Error_GetDescription(code));
    flush();
    _exit(EXIT_FAILURE);
}

/*
 * Each location takes buffers of up to 16 MiB, which cost less if their pages are kept. A hole at
 * the heap's start takes the small blocks, or one would split a free buffer and prevent its reuse.
 */
static void tune_heap(void)
{
#ifdef M_TRIM_THRESHOLD
    static void *volatile hole, *volatile fence;
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    hole = malloc(128 << 10);
    fence = malloc(1);
    free(hole);
    (void)fence;
#endif
}

void library_run(const char *anchor, const struct order *order)
{
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGVTALRM};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &(struct sigaction){.sa_handler = on_crash}, NULL);
    OTF2_Error_RegisterCallback(on_error, NULL);
    tune_heap();

    put(0);
    flush();
    if (!order->location_count)
        read_part(anchor, order, NULL);
    for (size_t i = 0; i < order->location_count; i++) {
        if (order->locations[i].events)
            read_part(anchor, order, &order->locations[i]);
        else
            put(RECORD_DONE);
    }
    flush();
    _exit(EXIT_SUCCESS);
}
