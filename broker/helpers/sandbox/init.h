/* Process 1 of a sandbox: this same program, started by bubblewrap.
 *
 * bubblewrap's own process 1 cannot tell a program that did not start from one that exited with
 * 1, nor a signal from an exit code above 128. This one says which it was, over a pipe that the
 * program cannot reach. It stays until the last process of the sandbox has gone.
 *
 * It alone is outside the seccomp filter, and the others can neither trace nor read it. */
#pragma once

#include <stdbool.h>

#define PB_INIT_ARGUMENT "--init"

enum {
    PB_EXIT_CANNOT_START = 126,
    PB_EXIT_NOT_FOUND = 127,
};

/* Small enough to be written in one piece. Only the first one counts. */
typedef struct {
    int not_started; /* 126 or 127, with `why`; else 0, with the rest */
    char why[1024];
    int wait_status;
    bool others_remain;
} PbInitReport;

/* `arguments` are the pipe's descriptor, network or no-network, CWD, PROGRAM and its arguments. */
int pb_init_run(char **arguments);
