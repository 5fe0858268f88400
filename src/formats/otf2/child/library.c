/* Drives libotf2. It runs in a process of its own, which is why it may have globals. */
#include "formats/otf2/child/library.h"

#include "formats/otf2/child/answer.h"
#include "formats/otf2/child/callbacks.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

/* The callbacks' signatures are the library's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static OTF2_ErrorCode first_error;

/* What was read before a crash is good. */
static void on_crash(int signal)
{
    answer_flush();
    _exit(EXIT_FAILURE);
}

/* Instead of printing. The first error is the cause of those that follow. */
static OTF2_ErrorCode on_error(void *arg, const char *file, uint64_t line, const char *function,
                               OTF2_ErrorCode code, const char *format, va_list args)
{
    if (code > OTF2_SUCCESS && first_error == OTF2_SUCCESS)
        first_error = code;
    return code;
}

/* NOLINTEND(misc-unused-parameters) */

static bool read_definitions(OTF2_Reader *reader, uint64_t count)
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    return definitions && listen_for_definitions(reader, definitions) &&
           !OTF2_Reader_ReadGlobalDefinitions(reader, definitions, count, &count);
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
    answer_put(RECORD_OPENED);
    return !order->definitions || read_definitions(reader, order->definitions);
}

/* Each location gets a reader of its own, since one reader takes quadratic time over many. */
static void read_part(const char *anchor, const struct order *order,
                      const struct location_order *location)
{
    first_error = OTF2_SUCCESS;
    allow_time_for(0);
    OTF2_Reader *reader = OTF2_Reader_Open(anchor);
    if (reader && !OTF2_Reader_SetSerialCollectiveCallbacks(reader) &&
        read_ordered(reader, order, location)) {
        OTF2_Reader_Close(reader);
        answer_put(RECORD_DONE);
        return;
    }
    const OTF2_ErrorCode code = first_error ? first_error : OTF2_ERROR_MEM_FAULT;
    answer_text(RECORD_FAILED, (uint64_t)passing_trouble(code), OTF2_Error_GetDescription(code));
    answer_flush();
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

    answer_put(0);
    answer_flush();
    if (!order->location_count)
        read_part(anchor, order, NULL);
    for (size_t i = 0; i < order->location_count; i++) {
        if (order->locations[i].events)
            read_part(anchor, order, &order->locations[i]);
        else
            answer_put(RECORD_DONE);
    }
    answer_flush();
    _exit(EXIT_SUCCESS);
}
