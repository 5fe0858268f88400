#include "formats/otf2/child/answer.h"
#include "formats/otf2/child/callbacks.h"

/* The callbacks' signatures are the library's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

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
    return EMIT(RECORD_SEND, time, peer, communicator, tag, bytes, request);
}

static OTF2_CallbackCode on_isend_complete(EVENT, uint64_t request)
{
    return EMIT(RECORD_SEND_DONE, time, request);
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request)
{
    return EMIT(RECORD_CANCELLED, time, request);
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

#define COLLECTIVE uint32_t root, uint64_t sent, uint64_t received

/* Freeing a communicator is collective only in name: nobody waits. */
static OTF2_CallbackCode on_collective_end(EVENT, OTF2_CollectiveOp operation,
                                           OTF2_CommRef communicator, COLLECTIVE)
{
    return operation == OTF2_COLLECTIVE_OP_DESTROY_HANDLE
               ? OTF2_CALLBACK_SUCCESS
               : EMIT(RECORD_COLLECTIVE_END, time, communicator, root, sent);
}

static OTF2_CallbackCode on_window_collective_end(EVENT, OTF2_CollectiveOp operation,
                                                  OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                                  COLLECTIVE)
{
    return EMIT(RECORD_WINDOW_COLLECTIVE_END, time, window, root, sent);
}

static OTF2_CallbackCode on_group_sync(EVENT, OTF2_RmaSyncLevel level, OTF2_RmaWinRef window,
                                       OTF2_GroupRef group)
{
    return EMIT(RECORD_PARTNERS, time, group);
}

static OTF2_CallbackCode on_join(EVENT, uint64_t request)
{
    return EMIT(RECORD_JOIN, time, request);
}

static enum call_kind kind_of(OTF2_CollectiveOp operation)
{
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return CALL_ONE_TO_ALL;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return CALL_ALL_TO_ONE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return CALL_SOME_TO_SOME;
    default:
        return CALL_ALL_TO_ALL;
    }
}

static OTF2_CallbackCode on_join_done(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef communicator,
                                      COLLECTIVE, uint64_t request)
{
    return EMIT(RECORD_JOIN_DONE, time, communicator, root, sent, request, kind_of(operation));
}

#define TASK OTF2_CommRef team, uint32_t creator, uint32_t generation

/* Generation 0 is a thread's own share of the region. */
static uint64_t task_id(uint32_t creator, uint32_t generation)
{
    return generation ? (uint64_t)creator << 32 | generation : 0;
}

static OTF2_CallbackCode on_task_create(EVENT, TASK)
{
    return EMIT(RECORD_TASK_CREATE, time, task_id(creator, generation));
}

static OTF2_CallbackCode on_task_switch(EVENT, TASK)
{
    return EMIT(RECORD_TASK_SWITCH, time, task_id(creator, generation));
}

static OTF2_CallbackCode on_task_complete(EVENT, TASK)
{
    return EMIT(RECORD_TASK_COMPLETE, time, task_id(creator, generation));
}

static OTF2_CallbackCode on_sample(EVENT, OTF2_CallingContextRef context, uint32_t distance,
                                   OTF2_InterruptGeneratorRef generator)
{
    return EMIT(RECORD_SAMPLE, time, context);
}

static OTF2_CallbackCode on_unknown(EVENT)
{
    return EMIT(RECORD_MARK, time, MARK_UNKNOWN);
}

static OTF2_CallbackCode on_values(EVENT, OTF2_MetricRef set, uint8_t count, const OTF2_Type *types,
                                   const OTF2_MetricValue *values)
{
    BEGIN(RECORD_VALUES, 2 * (size_t)count, time, set);
    for (unsigned i = 0; i < count; i++) {
        answer_put(types[i] == OTF2_TYPE_DOUBLE  ? VALUE_KIND_REAL
                   : types[i] == OTF2_TYPE_INT64 ? VALUE_KIND_SIGNED
                                                 : VALUE_KIND_UNSIGNED);
        answer_put(values[i].unsigned_int);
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
    return EMIT(RECORD_FLUSH, time, end);
}

static OTF2_CallbackCode on_switch(EVENT, OTF2_MeasurementMode mode)
{
    return EMIT(RECORD_MARK, time,
                mode == OTF2_MEASUREMENT_ON ? MARK_MEASUREMENT_ON : MARK_MEASUREMENT_OFF);
}

/* NOLINTEND(misc-unused-parameters) */

bool listen_for_events(OTF2_Reader *reader, OTF2_EvtReader *events)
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
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(on, on_isend_complete);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(on, on_cancelled);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(on, on_join);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(on, on_join_done);
    OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback(on, on_window_collective_end);
    OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback(on, on_group_sync);
    OTF2_EvtReaderCallbacks_SetThreadTaskCreateCallback(on, on_task_create);
    OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(on, on_task_switch);
    OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback(on, on_task_complete);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(on, on_sample);
    OTF2_EvtReaderCallbacks_SetUnknownCallback(on, on_unknown);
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
