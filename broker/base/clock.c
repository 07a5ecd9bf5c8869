#include "base/clock.h"

#include <time.h>

/* The main loop's own clock stands still in a suspend, so a timer never sleeps for longer. */
#define LONGEST_SLEEP (5 * G_TIME_SPAN_SECOND)

typedef struct {
    GSource source;
    gint64 end;
    GSourceOnceFunc handler;
    gpointer data;
} Timer;

gint64 pb_clock_now(void)
{
    struct timespec now = {0};

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (now.tv_sec * G_TIME_SPAN_SECOND) + (now.tv_nsec / 1000);
}

gint64 pb_clock_in(guint64 seconds)
{
    return pb_clock_now() + ((gint64)seconds * G_TIME_SPAN_SECOND);
}

guint pb_clock_count_seconds_until(gint64 end)
{
    const gint64 left = end - pb_clock_now();

    return left > 0 ? (guint)((left + G_TIME_SPAN_SECOND - 1) / G_TIME_SPAN_SECOND) : 0;
}

static gboolean dispatch(GSource *source, GSourceFunc unused, gpointer no_data)
{
    const Timer *timer = (const Timer *)source;
    const gint64 left = timer->end - pb_clock_now();

    if (left > 0)
        g_source_set_ready_time(source, g_get_monotonic_time() + MIN(left, LONGEST_SLEEP));
    else
        timer->handler(timer->data);
    return left > 0;
}

guint pb_clock_add_timer(gint64 end, GSourceOnceFunc handler, gpointer data)
{
    static GSourceFuncs functions = {.dispatch = dispatch};
    g_autoptr(GSource) source = g_source_new(&functions, sizeof(Timer));
    Timer *timer = (Timer *)source;

    timer->end = end;
    timer->handler = handler;
    timer->data = data;
    g_source_set_ready_time(source, 0);
    return g_source_attach(source, NULL);
}
