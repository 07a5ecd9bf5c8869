/* planctl's commands. Each gets its own name as argv[0], and returns the exit status. A --host
 * that stood before the name arrives as the first option. SIGPIPE is ignored. */
#pragma once

enum {
    PB_EXIT_REFUSED = 125, /* also for a wrong command line */
    PB_EXIT_SIGNAL = 128,
};

int pb_command_run(int argc, char **argv);
