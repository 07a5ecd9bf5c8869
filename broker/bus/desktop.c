#include "bus/desktop.h"

#include "base/names.h"
#include "bus/connection.h"

#include <systemd/sd-login.h>

/* As polkit finds it: a process of a user's own systemd belongs to their graphical login. */
static char *find_login(pid_t pid)
{
    char *session = NULL;
    uid_t owner = 0;

    if (pid > 0 && sd_pid_get_session(pid, &session) < 0 && sd_pid_get_owner_uid(pid, &owner) >= 0)
        sd_uid_get_display(owner, &session);
    return session;
}

char *pb_desktop_find_window(const PbPeer *caller)
{
    g_autofree char *login = find_login(pb_peer_get_pid(caller));
    uid_t person = 0;
    uid_t owner = 0;
    pid_t pid = 0;

    if (!login || sd_session_get_uid(login, &person) < 0)
        return NULL;

    g_autofree char *name = g_strdup_printf(PB_WINDOW_NAME_FORMAT, person);
    g_autofree char *windows_login =
        pb_bus_find_owner(name, &owner, &pid) && owner == person ? find_login(pid) : NULL;

    if (g_strcmp0(login, windows_login) != 0)
        return NULL;
    return pb_peer_get_subject(caller).uid == person ? g_steal_pointer(&name)
                                                     : g_strdup(pb_bus_find_reviewer(pid));
}
