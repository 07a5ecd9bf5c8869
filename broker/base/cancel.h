/* Waiting for the first of several cancellations. */
#pragma once

#include <gio/gio.h>

/* Cancels `effect` with `cause`, until the result is given to g_cancellable_disconnect(). */
gulong pb_cancel_link(GCancellable *cause, GCancellable *effect);
