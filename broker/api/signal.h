/* PendingChanged, the broker's one signal. Anybody can hear it, so it has no content. Every change
 * is followed by one, but changes that come close together share it. */
#pragma once

void pb_signal_pending_changed(void);

/* Sends at once what is still owed, for a daemon that stops. */
void pb_signal_flush(void);
