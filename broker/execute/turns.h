/* Working out values takes the main loop's time. So only one node does that in a turn of the loop,
 * and the users who have such nodes take turns. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* `take` is called from the main loop, and cannot be called off. */
void pb_turns_wait(uid_t user, GSourceOnceFunc take, gpointer data);
