#include "agent-client/console/keys.h"

#include <errno.h>
#include <gio/gio.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

struct PbKeys {
    int milliseconds;
    PbKeyFunc take;
    gpointer data;
    GCancellable *stopped;
    struct termios modes;
    GThread *thread;
};

static char read_key(const PbKeys *keys)
{
    char key = '\0';

    if (read(STDIN_FILENO, &key, 1) != 1 || (cc_t)key == keys->modes.c_cc[VEOF])
        return 'q';
    return key ? g_ascii_tolower(key) : ' ';
}

static gpointer read_keys(gpointer data)
{
    const PbKeys *keys = data;
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN},
                               {g_cancellable_get_fd(keys->stopped), POLLIN}};
    gboolean goes_on = TRUE;

    while (goes_on) {
        if (poll(sources, G_N_ELEMENTS(sources), keys->milliseconds) < 0)
            goes_on = errno == EINTR;
        else
            goes_on = !sources[1].revents &&
                      keys->take(sources[0].revents ? read_key(keys) : '\0', keys->data);
    }
    g_cancellable_release_fd(keys->stopped);
    return NULL;
}

PbKeys *pb_keys_listen(guint seconds, PbKeyFunc take, gpointer data)
{
    PbKeys *keys = g_new(PbKeys, 1);
    struct termios single;

    *keys = (PbKeys){seconds ? (int)seconds * 1000 : -1, take, data, g_cancellable_new()};
    tcgetattr(STDIN_FILENO, &keys->modes);
    single = keys->modes;
    single.c_lflag &= ~(ICANON | ECHO);
    single.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &single);
    keys->thread = g_thread_new("keys", read_keys, keys);
    return keys;
}

void pb_keys_stop(PbKeys *keys)
{
    g_cancellable_cancel(keys->stopped);
    g_thread_join(keys->thread);
    tcsetattr(STDIN_FILENO, TCSANOW, &keys->modes);
    g_object_unref(keys->stopped);
    g_free(keys);
}
