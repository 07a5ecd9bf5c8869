#include "bus/desktop.h"

#include "base/names.h"
#include "bus/connection.h"

#include <systemd/sd-login.h>

static char *name_window(const PbPeer *caller)
{
    return g_strdup_printf(PB_WINDOW_NAME_FORMAT, pb_peer_get_subject(caller).uid);
}

/* As polkit finds it: a process of a user's own systemd belongs to their graphical login. */
static char *find_login(pid_t pid)
{
    char *session = NULL;
    uid_t owner = 0;

    if (pid > 0 && sd_pid_get_session(pid, &session) < 0 && sd_pid_get_owner_uid(pid, &owner) >= 0)
        sd_uid_get_display(owner, &session);
    return session;
}

gboolean pb_desktop_has_window(const PbPeer *caller)
{
    g_autofree char *login = find_login(pb_peer_get_pid(caller));
    g_autofree char *name = name_window(caller);
    uid_t uid = 0;
    pid_t pid = 0;

    if (!login || !pb_bus_find_owner(name, &uid, &pid) || uid != pb_peer_get_subject(caller).uid)
        return FALSE;

    g_autofree char *windows_login = find_login(pid);
    return g_strcmp0(login, windows_login) == 0;
}

guint pb_desktop_watch_window(const PbPeer *caller, GBusNameVanishedCallback gone, gpointer data)
{
    g_autofree char *name = name_window(caller);

    return g_bus_watch_name(G_BUS_TYPE_SYSTEM, name, G_BUS_NAME_WATCHER_FLAGS_NONE, NULL, gone,
                            data, NULL);
}
