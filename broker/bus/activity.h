/* Whether the daemon has anything to do. Each call, job and stream holds it up. */
#pragma once

#include <glib.h>

void pb_activity_hold(void);
void pb_activity_release(void);

/* Calls `handler` once nothing has been held for this long. Replaces the earlier handler. */
void pb_activity_on_idle(guint milliseconds, GSourceOnceFunc handler, gpointer data);
