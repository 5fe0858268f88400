/* The program that runs libotf2 for reader.c. It is not installed: the library holds its bytes. */
#include "formats/otf2/child/library.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The library's host may have left anything open. Nor is anyone to see what libotf2 prints. */
static void close_inherited(void)
{
    for (int fd = 0; fd < FIRST_PASSED_FD; fd++)
        close(fd);
#ifdef SYS_close_range
    if (syscall(SYS_close_range, CHILD_FDS_END, INT_MAX, 0) == 0)
        return;
#endif
    const long limit = sysconf(_SC_OPEN_MAX);
    for (int fd = CHILD_FDS_END; fd < limit; fd++)
        close(fd);
}

int main(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, CHILD_NAME);
    close_inherited();
    const size_t size = (size_t)lseek(CHILD_ORDER, 0, SEEK_END);
    const struct order_head *head = mmap(NULL, size, PROT_READ, MAP_PRIVATE, CHILD_ORDER, 0);
    if (head == MAP_FAILED)
        return EXIT_FAILURE;

    /* By descriptor, since the name of RESULTS may lead into the mount that waits for this. */
    char anchor[PATH_MAX + 32];
    snprintf(anchor, sizeof anchor, "/proc/self/fd/%d/%s", CHILD_RESULTS, head->anchor);
    const struct order order = {head->definitions, (const void *)(head + 1), head->location_count};
    library_run(anchor, &order);
}
