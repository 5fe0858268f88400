#include "formats/otf2/child/answer.h"
#include "formats/otf2/child/callbacks.h"

/* The callbacks' signatures are the library's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static OTF2_CallbackCode on_clock(void *arg, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t date)
{
    return EMIT(RECORD_CLOCK, resolution, offset, date == OTF2_UNDEFINED_TIMESTAMP ? 0 : date);
}

static OTF2_CallbackCode on_string(void *arg, OTF2_StringRef self, const char *text)
{
    return answer_text(RECORD_STRING, self, text);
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

/* The libraries whose ranks reach into each other's memory all count as SHMEM. */
static enum paradigm library_of(OTF2_Paradigm paradigm)
{
    if (paradigm == OTF2_PARADIGM_MPI)
        return PARADIGM_MPI;
    const bool shares_memory = paradigm == OTF2_PARADIGM_SHMEM || paradigm == OTF2_PARADIGM_UPC ||
                               paradigm == OTF2_PARADIGM_GASPI;
    return shares_memory ? PARADIGM_SHMEM : PARADIGM_NONE;
}

static enum call_kind collective_of_role(OTF2_RegionRole role)
{
    switch (role) {
    case OTF2_REGION_ROLE_BARRIER:
    case OTF2_REGION_ROLE_COLL_ALL2ALL:
        return CALL_ALL_TO_ALL;
    case OTF2_REGION_ROLE_COLL_ONE2ALL:
        return CALL_ONE_TO_ALL;
    case OTF2_REGION_ROLE_COLL_ALL2ONE:
        return CALL_ALL_TO_ONE;
    default:
        return CALL_WORK;
    }
}

static struct call_type call_type_of_region(OTF2_Paradigm paradigm, OTF2_RegionRole role)
{
    if (library_of(paradigm) != PARADIGM_NONE && role != OTF2_REGION_ROLE_ARTIFICIAL)
        return (struct call_type){collective_of_role(role), library_of(paradigm)};
    static const struct {
        OTF2_Paradigm paradigm;
        OTF2_RegionRole role;
        struct call_type call;
    } known[] = {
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
    return (struct call_type){CALL_WORK, PARADIGM_NONE};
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
    return EMIT(RECORD_CONTEXT, self, region, parent);
}

static OTF2_CallbackCode on_group(void *arg, OTF2_GroupRef self, OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    if (library_of(paradigm) == PARADIGM_NONE)
        return OTF2_CALLBACK_SUCCESS;
    if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
        return answer_begin(paradigm == OTF2_PARADIGM_MPI ? RECORD_WORLD : RECORD_OTHER_WORLD, 0,
                            members, count);
    if (type == OTF2_GROUP_TYPE_COMM_SELF)
        return EMIT(RECORD_GROUP, self, GROUP_SELF);
    BEGIN(RECORD_GROUP, count, self,
          flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS ? GROUP_WORLD_RANKS : GROUP_LOCAL_RANKS);
    for (uint32_t i = 0; i < count; i++)
        answer_put(members[i]);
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
    return EMIT(RECORD_COUNTER, self, name, base == OTF2_BASE_BINARY ? 2 : 10, (uint64_t)exponent);
}

static OTF2_CallbackCode on_counter_set(void *arg, OTF2_MetricRef self, uint8_t count,
                                        const OTF2_MetricMemberRef *members,
                                        OTF2_MetricOccurrence occurrence, OTF2_RecorderKind kind)
{
    BEGIN(RECORD_COUNTER_SET, count, self);
    for (unsigned i = 0; i < count; i++)
        answer_put(members[i]);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_counter_set_use(void *arg, OTF2_MetricRef self, OTF2_MetricRef set,
                                            OTF2_LocationRef recorder, OTF2_MetricScope kind,
                                            uint64_t scope)
{
    const enum scope_kind where = kind == OTF2_SCOPE_SYSTEM_TREE_NODE ? SCOPE_NODE
                                  : kind == OTF2_SCOPE_LOCATION_GROUP ? SCOPE_PROCESS
                                  : kind == OTF2_SCOPE_GROUP          ? SCOPE_GROUP
                                  : scope == recorder                 ? SCOPE_RECORDER
                                                                      : SCOPE_LOCATION;
    return EMIT(RECORD_COUNTER_SET_USE, self, set, where, scope);
}

static OTF2_CallbackCode on_node(void *arg, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 OTF2_StringRef class, OTF2_SystemTreeNodeRef parent)
{
    return EMIT(RECORD_NODE, self, name);
}

static OTF2_CallbackCode on_window(void *arg, OTF2_RmaWinRef self, OTF2_StringRef name,
                                   OTF2_CommRef communicator, OTF2_RmaWinFlag flags)
{
    return EMIT(RECORD_WINDOW, self, communicator);
}

/* NOLINTEND(misc-unused-parameters) */

bool listen_for_definitions(OTF2_Reader *reader, OTF2_GlobalDefReader *definitions)
{
    OTF2_GlobalDefReaderCallbacks *on = OTF2_GlobalDefReaderCallbacks_New();
    if (!on)
        return false;
    OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(on, on_node);
    OTF2_GlobalDefReaderCallbacks_SetRmaWinCallback(on, on_window);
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
    return ready;
}
