/* Keeps a file on standard input from being a way out.
 *
 * An open file belongs to the host's mounts. Through /proc/self/fd, a program could open it again
 * for writing, where the plan showed only that it is read. So the sandbox gets a pipe instead. */
#pragma once

typedef struct {
    int file; /* -1 when standard input is passed on as it is */
    int pipe; /* the end to write to; -1 once the file has ended */
} PbSandboxInput;

/* Puts a pipe in the place of such a file. Returns -1 with errno set. */
int pb_sandbox_input_divert(PbSandboxInput *input);

/* Feeds the pipe until `until` can be read. What the program left unread is given back to the file,
 * for the next step. Returns -1 with errno set if the file could not be read. */
int pb_sandbox_input_feed(PbSandboxInput *input, int until);
