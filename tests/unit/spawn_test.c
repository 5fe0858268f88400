/* Running a program from memory. The program is this test, which knows its part by its name. */
#include "support/fixture.h"

#include "base/io.h"
#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD "spawned"

/* The child's exit status has the digit in each of its files, in base 4. */
static int be_child(void)
{
    int status = 0;
    for (int i = 0; i < MOST_PASSED_FDS; i++) {
        char digit = '0';
        read_at(FIRST_PASSED_FD + i, &digit, 1, 0);
        status = status * 4 + (digit - '0');
    }
    return status;
}

static void load_self(struct buf *image)
{
    const int fd = open("/proc/self/exe", O_RDONLY);
    image->size = 0;
    const size_t size = (size_t)lseek(fd, 0, SEEK_END);
    assert_int_equal(read_at(fd, buf_room(image, size), size, 0), size);
    image->size = size;
    close(fd);
}

/* The files have the lowest free numbers, which are those that the child is to get. */
static void descriptors_arrive_in_order_whatever_their_numbers(void **state)
{
    static const int orders[][MOST_PASSED_FDS] = {
        {0, 1, 2, 3}, {3, 2, 1, 0}, {1, 2, 3, 0}, {2, 2, 0, 1}};
    struct buf image = {0};
    load_self(&image);
    int files[MOST_PASSED_FDS];
    for (int i = 0; i < MOST_PASSED_FDS; i++)
        files[i] = open_in_memory("digit", (struct str){&"0123"[i], 1});
    for (size_t o = 0; o < sizeof orders / sizeof *orders; o++) {
        int fds[MOST_PASSED_FDS], expected = 0, status;
        for (int i = 0; i < MOST_PASSED_FDS; i++) {
            fds[i] = files[orders[o][i]];
            expected = expected * 4 + orders[o][i];
        }
        const pid_t child = spawn_image(CHILD, buf_str(&image), fds, MOST_PASSED_FDS);
        assert_true(child > 0);
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status));
        assert_int_equal(WEXITSTATUS(status), expected);
    }
    for (int i = 0; i < MOST_PASSED_FDS; i++)
        close(files[i]);
    buf_release(&image);
}

static void what_is_no_program_fails_and_leaves_nothing(void **state)
{
    const int lowest = dup(STDOUT_FILENO);
    close(lowest);
    assert_int_equal(spawn_image(CHILD, STR("text"), (int[]){STDOUT_FILENO}, 1), -1);
    assert_int_equal(errno, ENOEXEC);
    assert_int_equal(fcntl(lowest, F_GETFD), -1);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[0], CHILD) == 0)
        return be_child();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descriptors_arrive_in_order_whatever_their_numbers),
        cmocka_unit_test(what_is_no_program_fails_and_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
