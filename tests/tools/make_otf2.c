/*
 * make_otf2 DIR: writes DIR/traces.otf2, laid out as Score-P's, from lines on standard input.
 *
 *     comm RANK...                 the next communicator; the first must be the world
 *     bridge COMM COMM             an inter-communicator; its id follows those of all `comm` lines
 *     location RANK THREAD         whose events follow
 *     enter TIME NAME              and leave; times are in microseconds
 *     send TIME PEER COMM TAG      and recv; PEER is a rank within COMM
 *     post TIME REQUEST
 *     irecv TIME PEER COMM TAG REQUEST
 *     isend TIME PEER COMM TAG REQUEST
 *     sent TIME REQUEST            and cancel
 *     collective TIME COMM ROOT
 *     join TIME REQUEST            starts a non-blocking all-reduce
 *     joined TIME COMM REQUEST
 *     partners TIME COMM           a one-sided call synchronises with its members
 *     create TIME TASK             and switch and complete
 *     flush TIME LENGTH
 */
#include <stdio.h>
#include <stdlib.h>

#if RANKFS_HAVE_OTF2

#include "base/strtab.h"

#include <otf2/otf2.h>

struct members {
    uint64_t *items;
    size_t count, capacity;
};

struct script {
    OTF2_Archive *archive;
    OTF2_EvtWriter *events;
    struct strtab regions;
    struct members locations;
    ARRAY(struct members) communicators;
    struct members bridged; /* communicators, in pairs */
};

static void require(bool done)
{
    if (!done) {
        fputs("make_otf2: failed\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static OTF2_FlushType always_flush(void *arg __attribute__((unused)),
                                   OTF2_FileType type __attribute__((unused)),
                                   OTF2_LocationRef location __attribute__((unused)),
                                   void *caller __attribute__((unused)),
                                   bool final __attribute__((unused)))
{
    return OTF2_FLUSH;
}

static uint64_t number(struct str *line)
{
    uint64_t value;
    require(str_to_u64(str_take_word(line), &value));
    return value;
}

static OTF2_ErrorCode write_event(struct script *script, struct str verb, struct str line)
{
    OTF2_EvtWriter *out = script->events;
    const uint64_t time = number(&line);
    if (str_is(verb, "enter") || str_is(verb, "leave"))
        return (str_is(verb, "enter") ? OTF2_EvtWriter_Enter : OTF2_EvtWriter_Leave)(
            out, NULL, time, strtab_add(&script->regions, str_trim(line)));
    uint32_t n[4] = {0};
    for (size_t i = 0; i < COUNT_OF(n) && str_trim(line).size; i++)
        n[i] = (uint32_t)number(&line);
    if (str_is(verb, "post"))
        return OTF2_EvtWriter_MpiIrecvRequest(out, NULL, time, n[0]);
    if (str_is(verb, "irecv"))
        return OTF2_EvtWriter_MpiIrecv(out, NULL, time, n[0], n[1], n[2], 8, n[3]);
    if (str_is(verb, "isend"))
        return OTF2_EvtWriter_MpiIsend(out, NULL, time, n[0], n[1], n[2], 8, n[3]);
    if (str_is(verb, "sent"))
        return OTF2_EvtWriter_MpiIsendComplete(out, NULL, time, n[0]);
    if (str_is(verb, "cancel"))
        return OTF2_EvtWriter_MpiRequestCancelled(out, NULL, time, n[0]);
    if (str_is(verb, "join"))
        return OTF2_EvtWriter_NonBlockingCollectiveRequest(out, NULL, time, n[0]);
    if (str_is(verb, "joined"))
        return OTF2_EvtWriter_NonBlockingCollectiveComplete(
            out, NULL, time, OTF2_COLLECTIVE_OP_ALLREDUCE, n[0], UINT32_MAX, 8, 8, n[1]);
    if (str_is(verb, "partners"))
        return OTF2_EvtWriter_RmaGroupSync(out, NULL, time, 0, 0, n[0] + 1);
    if (str_is(verb, "create"))
        return OTF2_EvtWriter_ThreadTaskCreate(out, NULL, time, 0, 0, n[0]);
    if (str_is(verb, "switch"))
        return OTF2_EvtWriter_ThreadTaskSwitch(out, NULL, time, 0, 0, n[0]);
    if (str_is(verb, "complete"))
        return OTF2_EvtWriter_ThreadTaskComplete(out, NULL, time, 0, 0, n[0]);
    if (str_is(verb, "flush"))
        return OTF2_EvtWriter_BufferFlush(out, NULL, time, time + n[0]);
    if (str_is(verb, "collective"))
        return OTF2_EvtWriter_MpiCollectiveEnd(out, NULL, time, OTF2_COLLECTIVE_OP_BARRIER, n[0],
                                               n[1], 0, 0);
    return (str_is(verb, "send") ? OTF2_EvtWriter_MpiSend
                                 : OTF2_EvtWriter_MpiRecv)(out, NULL, time, n[0], n[1], n[2], 8);
}

static void obey(struct script *script, struct str line)
{
    const struct str verb = str_take_word(&line);
    if (str_is(verb, "comm")) {
        struct members members = {0};
        while (str_trim(line).size)
            require(ARRAY_PUSH(&members, number(&line)));
        require(ARRAY_PUSH(&script->communicators, members));
    } else if (str_is(verb, "bridge")) {
        for (int side = 0; side < 2; side++)
            require(ARRAY_PUSH(&script->bridged, number(&line)));
    } else if (str_is(verb, "location")) {
        const uint64_t rank = number(&line), location = number(&line) << 32 | rank;
        require(!script->events || !OTF2_Archive_CloseEvtWriter(script->archive, script->events));
        script->events = OTF2_Archive_GetEvtWriter(script->archive, location);
        require(script->events && ARRAY_PUSH(&script->locations, location));
        OTF2_Archive_CloseDefWriter(script->archive,
                                    OTF2_Archive_GetDefWriter(script->archive, location));
    } else {
        require(!write_event(script, verb, line));
    }
}

static void write_definitions(const struct script *script)
{
    OTF2_GlobalDefWriter *out = OTF2_Archive_GetGlobalDefWriter(script->archive);
    require(out && script->communicators.count);
    const uint32_t other = strtab_count(&script->regions);
    OTF2_GlobalDefWriter_WriteClockProperties(out, 1000000, 0, 0, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(out, other, "thread");
    for (uint32_t i = 0; i < other; i++) {
        OTF2_GlobalDefWriter_WriteString(out, i, strtab_get(&script->regions, i).data);
        OTF2_GlobalDefWriter_WriteRegion(out, i, i, i, other, OTF2_REGION_ROLE_FUNCTION,
                                         OTF2_PARADIGM_USER, 0, other, 0, 0);
    }
    const struct members *world = &script->communicators.items[0];
    for (uint32_t rank = 0; rank < world->count; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(out, rank, other, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                0, OTF2_UNDEFINED_LOCATION_GROUP);
    for (size_t i = 0; i < script->locations.count; i++)
        OTF2_GlobalDefWriter_WriteLocation(out, script->locations.items[i], other,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, 1,
                                           (uint32_t)script->locations.items[i]);
    OTF2_GlobalDefWriter_WriteGroup(out, 0, other, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, (uint32_t)world->count, world->items);
    for (uint32_t i = 0; i < script->communicators.count; i++) {
        const struct members *members = &script->communicators.items[i];
        OTF2_GlobalDefWriter_WriteGroup(out, i + 1, other, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, 0, (uint32_t)members->count,
                                        members->items);
        OTF2_GlobalDefWriter_WriteComm(out, i, other, i + 1, OTF2_UNDEFINED_COMM, 0);
    }
    const uint64_t *sides = script->bridged.items;
    for (size_t i = 0; i < script->bridged.count; i += 2)
        OTF2_GlobalDefWriter_WriteInterComm(out, (uint32_t)(script->communicators.count + i / 2),
                                            other, (uint32_t)sides[i] + 1,
                                            (uint32_t)sides[i + 1] + 1, 0, 0);
}

int main(int argc, char **argv)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static struct script script;
    require(argc == 2);
    script.archive =
        OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    require(script.archive && !OTF2_Archive_SetFlushCallbacks(script.archive, &flushing, NULL) &&
            !OTF2_Archive_SetSerialCollectiveCallbacks(script.archive) &&
            !OTF2_Archive_OpenEvtFiles(script.archive) &&
            !OTF2_Archive_OpenDefFiles(script.archive));
    for (char line[1 << 16]; fgets(line, sizeof line, stdin);)
        obey(&script, (struct str){line, strcspn(line, "\n")});
    write_definitions(&script);
    require(!OTF2_Archive_Close(script.archive));
    return 0;
}

#else

int main(void)
{
    fputs("make_otf2: built without libotf2\n", stderr);
    return EXIT_FAILURE;
}

#endif
