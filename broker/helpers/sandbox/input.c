#include "helpers/sandbox/input.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

int pb_sandbox_input_divert(PbSandboxInput *input)
{
    struct stat st;
    int ends[2];

    *input = (PbSandboxInput){-1, -1};
    if (fstat(STDIN_FILENO, &st) < 0)
        return -1;
    if (!S_ISREG(st.st_mode) && !S_ISBLK(st.st_mode))
        return 0;

    /* A plan's input text is sealed already. */
    const int seals = fcntl(STDIN_FILENO, F_GET_SEALS);
    if (seals >= 0 && (seals & F_SEAL_WRITE))
        return 0;

    input->file = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (input->file < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return -1;

    pb_autofd int reader = ends[0];
    input->pipe = ends[1];
    return dup2(reader, STDIN_FILENO) < 0 ? -1 : 0;
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static int feed_once(PbSandboxInput *input, off_t *fed)
{
    char chunk[PIPE_BUF];
    const ssize_t got = read(input->file, chunk, sizeof chunk);

    if (got <= 0 || write(input->pipe, chunk, (size_t)got) != got) {
        pb_fd_close(&input->pipe);
        return got == 0 ? 0 : -1;
    }
    *fed += got;
    return 0;
}

int pb_sandbox_input_feed(PbSandboxInput *input, int until)
{
    int result = 0;
    int unread = 0;
    off_t fed = 0;

    if (input->file < 0)
        return 0;
    for (;;) {
        struct pollfd waits[] = {{until, POLLIN}, {input->pipe, POLLOUT}};

        if (poll(waits, PB_COUNT(waits), -1) < 0 || waits[0].revents)
            break;
        if (feed_once(input, &fed) < 0)
            result = errno;
    }
    if (ioctl(STDIN_FILENO, FIONREAD, &unread) == 0 && unread <= fed)
        (void)lseek(input->file, -unread, SEEK_CUR);
    pb_fd_close(&input->pipe);
    errno = result;
    return result == 0 ? 0 : -1;
}
