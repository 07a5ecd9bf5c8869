/* Standard input for the released daemon, whose Stream hands out a pipe and knows no frames. */
#include "agent-client/terminal/supply.h"

#include <poll.h>
#include <unistd.h>

enum {
    PATIENCE_MILLISECONDS = 10000,
};

static gssize read_in_time(int fd, char *buffer, gsize size)
{
    g_assert_cmpint(poll(&(struct pollfd){fd, POLLIN}, 1, PATIENCE_MILLISECONDS), ==, 1);
    return read(fd, buffer, size);
}

static void test_a_pipe_gets_the_input_and_its_end(void)
{
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    char buffer[16];
    int input[2];
    int channel[2];

    g_assert_no_errno(pipe(input));
    g_assert_no_errno(pipe(channel));
    g_assert_no_errno(dup2(input[0], STDIN_FILENO));
    g_assert_cmpint(write(input[1], "text", 4), ==, 4);
    close(input[1]);

    pb_supply_start(broker, "job", pb_source_open(NULL), &(PbLivePipes){{channel[1], -1, -1}});
    g_assert_cmpint(read_in_time(channel[0], buffer, sizeof buffer), ==, 4);
    g_assert_cmpmem(buffer, 4, "text", 4);
    g_assert_cmpint(read_in_time(channel[0], buffer, sizeof buffer), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/supply/a-pipe-gets-the-input-and-its-end",
                    test_a_pipe_gets_the_input_and_its_end);
    return g_test_run();
}
