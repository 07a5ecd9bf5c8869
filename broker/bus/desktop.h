/* Whether a review window stands in for a caller's polkit dialog.
 *
 * A window announces itself by owning its user's name on the bus, which outlasts any daemon. Anybody
 * can take that name, so it counts only for a process of that user, in the login whose agent polkit
 * would ask. It decides where a question is shown, and never what the answer is. */
#pragma once

#include "bus/peer.h"

gboolean pb_desktop_has_window(const PbPeer *caller);

/* Calls `gone` when that window leaves, until g_bus_unwatch_name() gets the result. */
guint pb_desktop_watch_window(const PbPeer *caller, GBusNameVanishedCallback gone, gpointer data);
