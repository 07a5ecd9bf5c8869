#include "bus/activity.h"

static struct {
    guint holds;
    guint timer;
    guint milliseconds;
    GSourceOnceFunc handler;
    gpointer data;
} activity;

static void on_idle(gpointer unused)
{
    activity.timer = 0;
    activity.handler(activity.data);
}

static void restart_timer(void)
{
    g_clear_handle_id(&activity.timer, g_source_remove);
    if (activity.holds == 0 && activity.handler)
        activity.timer = g_timeout_add_once(activity.milliseconds, on_idle, NULL);
}

void pb_activity_hold(void)
{
    activity.holds++;
    restart_timer();
}

void pb_activity_release(void)
{
    activity.holds--;
    restart_timer();
}

void pb_activity_on_idle(guint milliseconds, GSourceOnceFunc handler, gpointer data)
{
    activity.milliseconds = milliseconds;
    activity.handler = handler;
    activity.data = data;
    restart_timer();
}
