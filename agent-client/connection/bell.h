/* Tells when the pending jobs of this host's broker may have changed. It makes no call to the
 * daemon, so it neither starts one nor keeps one running. Unlike the rest of this directory, it
 * needs the main loop of the thread that makes it. */
#pragma once

#include <gio/gio.h>

/* Called once at the start, and then for each change. No job waits while no daemon runs, and a call
 * would only start one. */
typedef void (*PbBellFunc)(gboolean daemon_runs, gpointer data);

typedef struct PbBell PbBell;

PbBell *pb_bell_new(PbBellFunc ring, gpointer data);
void pb_bell_free(PbBell *bell);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbBell, pb_bell_free)
