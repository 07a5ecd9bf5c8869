/* sudo -b: a second process attends the job, and the caller's own returns once that runs. */
#pragma once

#include <glib.h>

/* Call it before any thread runs. Returns TRUE in the new process. In the caller's it waits, and
 * gives 0, or the status with which the other ended before it had called the second function. */
gboolean pb_background_fork(int *status);
void pb_background_detach(void);
