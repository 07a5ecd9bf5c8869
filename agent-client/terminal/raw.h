/* The caller's terminal on standard input, while it stands for a step's: each key goes there as it
 * is typed, and so does the window's size. For the main thread. */
#pragma once

#include "agent-client/connection/connection.h"

/* The option of StreamWith for the window's size, or NULL if that is not known. */
char *pb_raw_spell_window(void);

/* Once in a process. */
void pb_raw_begin(PbConnection *broker, const char *job);

/* Gives the terminal back, stops the process group as Ctrl-Z would have, and takes the terminal
 * again once that is continued. */
void pb_raw_suspend(void);

/* Gives the terminal back, if it was taken. */
void pb_raw_end(void);
