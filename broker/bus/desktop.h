/* Finds the review window that stands in for a caller's polkit dialog.
 *
 * A window announces itself by owning its user's name on the bus, which outlasts any daemon.
 * Anybody can take that name, so it counts only for a process of that user, in the login whose
 * agent polkit would ask, and only for jobs that it may see. This decides where a question is
 * shown, and never what the answer is. */
#pragma once

#include "bus/peer.h"

/* A bus name that lasts as long as the window can show the caller's jobs, or NULL. */
char *pb_desktop_find_window(const PbPeer *caller);
