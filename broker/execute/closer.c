#include "execute/closer.h"

#include "execute/aside.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_MILLISECONDS = 2000,
};

typedef struct {
    int fd;
    GSource *alarm;
} Closing;

static void close_and_ring(gpointer data)
{
    g_autofree Closing *closing = data;

    /* A helper or a new child may have the socket too, so the file is taken out. With no room for
     * descriptors, the kernel drops it. */
    (void)recv(closing->fd, NULL, 0, MSG_DONTWAIT);
    close(closing->fd);
    g_source_set_ready_time(closing->alarm, 0);
    g_source_unref(closing->alarm);
}

void pb_closer_close(int fd, GSourceOnceFunc done, gpointer data)
{
    const guint alarm = g_timeout_add_once(PATIENCE_MILLISECONDS, done, data);
    Closing *closing = g_new(Closing, 1);

    *closing = (Closing){fd, g_source_ref(g_main_context_find_source_by_id(NULL, alarm))};
    pb_aside_run(close_and_ring, NULL, closing);
}
