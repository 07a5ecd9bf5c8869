/* System calls that a step can hold up for as long as it likes. Each gets a thread at once, so
 * none waits for another. */
#pragma once

#include <glib.h>

/* Calls `work` in a thread, and then `done`, unless that is NULL, from the main loop. */
void pb_aside_run(GSourceOnceFunc work, GSourceOnceFunc done, gpointer data);
