#include "agent-client/doctor/bypass.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum {
    FIRST_ORDINARY_UID = 1000,
    LAST_ORDINARY_UID = 60000,
    MAX_ACCOUNTS = 100,
};

/* A member can have a disk or the host's files handed to a process that runs as root. */
static const char *const POWERFUL_GROUPS[] = {"disk", "docker", "incus-admin", "libvirt", "lxd"};

static gboolean is_member(const char *user, const char *name)
{
    const struct passwd *account = getpwnam(user);
    const struct group *group = account ? getgrnam(name) : NULL;

    return group && (group->gr_gid == account->pw_gid ||
                     g_strv_contains((const char *const *)group->gr_mem, user) ||
                     (getuid() != 0 && group_member(group->gr_gid)));
}

/* sudo lists a user's own rights without a password only if one of them needs none. */
static char *ask_sudo(const char *user)
{
    const char *const argv[] = {
        "/usr/bin/sudo", "-n", "-k", "-l", getuid() == 0 ? "-U" : NULL, user, NULL};
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(
        G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
    g_autoptr(GSubprocess) sudo = NULL;
    char *listing = NULL;

    g_subprocess_launcher_setenv(launcher, "LC_ALL", "C", TRUE);
    sudo = g_subprocess_launcher_spawnv(launcher, argv, NULL);
    if (sudo)
        g_subprocess_communicate_utf8(sudo, NULL, NULL, &listing, NULL, NULL);
    return listing;
}

/* What the user may run through sudo without a password, or NULL. */
static char *find_free_command(const char *user)
{
    g_autoptr(GRegex) tagged = g_regex_new("NOPASSWD: (?:[A-Z_]+: )*(.*)", 0, 0, NULL);
    g_autofree char *listing = ask_sudo(user);
    g_autoptr(GMatchInfo) match = NULL;

    if (!listing)
        return NULL;
    if (g_regex_match(tagged, listing, 0, &match))
        return g_match_info_fetch(match, 1);
    return strstr(listing, "!authenticate") && strstr(listing, "may run") ? g_strdup("commands")
                                                                          : NULL;
}

static void add_ways(GPtrArray *ways, const char *user)
{
    g_autofree char *command = find_free_command(user);

    if (command)
        g_ptr_array_add(
            ways, g_strdup_printf(_("sudo lets %s run %s without a password"), user, command));
    for (gsize i = 0; i < G_N_ELEMENTS(POWERFUL_GROUPS); i++) {
        if (is_member(user, POWERFUL_GROUPS[i]))
            g_ptr_array_add(ways,
                            g_strdup_printf(_("%s is in the group %s"), user, POWERFUL_GROUPS[i]));
    }
}

static GPtrArray *list_users(void)
{
    GPtrArray *users = g_ptr_array_new_with_free_func(g_free);

    if (getuid() != 0) {
        g_ptr_array_add(users, g_strdup(g_get_user_name()));
        return users;
    }
    setpwent();
    for (const struct passwd *account; users->len < MAX_ACCOUNTS && (account = getpwent());) {
        if (account->pw_uid >= FIRST_ORDINARY_UID && account->pw_uid <= LAST_ORDINARY_UID)
            g_ptr_array_add(users, g_strdup(account->pw_name));
    }
    endpwent();
    return users;
}

GStrv pb_bypass_list(void)
{
    g_autoptr(GPtrArray) users = list_users();
    GPtrArray *ways = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (guint i = 0; i < users->len; i++)
        add_ways(ways, users->pdata[i]);
    return (GStrv)g_ptr_array_free(ways, FALSE);
}
