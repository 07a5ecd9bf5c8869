#include "api/signal.h"

#include "bus/activity.h"
#include "bus/connection.h"

/* The bus daemon charges the broker for signals that a listener leaves unread, and no ping can tell
 * who that is. So the gap grows: in a month without a pause, a daemon sends under 250,000. */
enum {
    LEAST_GAP_MILLISECONDS = 100,
    SIGNALS_PER_EXTRA_MILLISECOND = 10,
};

static guint sent;
static guint gap_timer;
static gboolean owed;

static void on_gap_ended(gpointer unused)
{
    gap_timer = 0;
    pb_signal_flush();
}

void pb_signal_flush(void)
{
    if (!owed)
        return;
    owed = FALSE;
    pb_bus_broadcast("PendingChanged");
    g_clear_handle_id(&gap_timer, g_source_remove);
    gap_timer = g_timeout_add_once(LEAST_GAP_MILLISECONDS + sent++ / SIGNALS_PER_EXTRA_MILLISECOND,
                                   on_gap_ended, NULL);
    pb_activity_release();
}

void pb_signal_pending_changed(void)
{
    if (!owed)
        pb_activity_hold();
    owed = TRUE;
    if (!gap_timer)
        pb_signal_flush();
}
