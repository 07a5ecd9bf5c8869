#include "agent-client/doctor/sandbox.h"

#include "build-config.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gi18n.h>
#include <grp.h>
#include <string.h>
#include <unistd.h>

#define BUBBLEWRAP "/usr/bin/bwrap"

enum {
    REPORT_FD = 3,
    WORKSPACE_FD = 4,
    NOBODY = 65534,
};

/* Kernel settings that keep user namespaces from ordinary users. */
static const struct {
    const char *path;
    const char *value;
    const char *cause;
    const char *mend;
} RESTRICTIONS[] = {
    {"/proc/sys/user/max_user_namespaces", "0\n", N_("the kernel allows no user namespaces"),
     N_("Set user.max_user_namespaces=10000 in a file in /etc/sysctl.d, and run "
        "\"sysctl --system\" as root.")},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
     N_("the kernel allows user namespaces only to root"),
     N_("Set kernel.unprivileged_userns_clone=1 in a file in /etc/sysctl.d, and run "
        "\"sysctl --system\" as root.")},
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
     N_("AppArmor restricts user namespaces"),
     N_("Load bubblewrap's profile, as root: apt-get install apparmor-profiles && "
        "cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
        "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict")},
};

/* A sandbox never runs as root, and none of the restrictions would apply to root. */
static void leave_root(gpointer unused)
{
    if (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0)
        _exit(EXIT_FAILURE);
}

/* Returns whether the program succeeded. `said` gets all that it printed, or why it did not start.
 */
static gboolean run(GSubprocessLauncher *launcher, const char *const *argv, char **said)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process = NULL;

    g_subprocess_launcher_set_flags(launcher, G_SUBPROCESS_FLAGS_STDOUT_PIPE |
                                                  G_SUBPROCESS_FLAGS_STDERR_MERGE);
    process = g_subprocess_launcher_spawnv(launcher, argv, &error);
    if (!process || !g_subprocess_communicate_utf8(process, NULL, NULL, said, NULL, &error)) {
        *said = g_strdup(error->message);
        return FALSE;
    }
    g_strstrip(g_strdelimit(*said, "\n", ' '));
    return g_subprocess_get_successful(process);
}

static gboolean start_sandbox(char **complaint)
{
    static const char *const ARGV[] = {
        (PB_PKGLIBEXECDIR "/sandbox-helper"), BUBBLEWRAP, "no-network", "/", "/bin/true", NULL};
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);

    /* bubblewrap's own complaint says more than the report. Any directory will do as workspace. */
    g_subprocess_launcher_take_fd(launcher, open("/dev/null", O_WRONLY | O_CLOEXEC), REPORT_FD);
    g_subprocess_launcher_take_fd(launcher, open("/usr", O_RDONLY | O_CLOEXEC), WORKSPACE_FD);
    if (geteuid() == 0)
        g_subprocess_launcher_set_child_setup(launcher, leave_root, NULL, NULL);
    return run(launcher, ARGV, complaint);
}

/* NULL if it is new enough. Distributions have added the option to older versions. */
static char *find_old_version(void)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    g_autofree char *help = NULL;
    char *version = NULL;

    if (run(launcher, (const char *const[]){BUBBLEWRAP, "--help", NULL}, &help) &&
        !strstr(help, "--bind-fd"))
        run(launcher, (const char *const[]){BUBBLEWRAP, "--version", NULL}, &version);
    return version;
}

static gboolean holds(const char *path, const char *value)
{
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL) && g_str_equal(text, value);
}

char *pb_sandbox_find_fault(const char **mend)
{
    g_autofree char *complaint = NULL;
    g_autofree char *old = NULL;

    if (access(BUBBLEWRAP, X_OK) < 0) {
        *mend = _("Install bubblewrap.");
        return g_strdup(_("bubblewrap is not installed, so plans with a sandbox are refused"));
    }
    if (start_sandbox(&complaint))
        return NULL;
    if ((old = find_old_version())) {
        *mend = _("Install your distribution's updates of bubblewrap, or version 0.10.0 or later.");
        return g_strdup_printf(_("no sandbox starts, because %s is too old: it lacks --bind-fd"),
                               old);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(RESTRICTIONS); i++) {
        if (holds(RESTRICTIONS[i].path, RESTRICTIONS[i].value)) {
            *mend = _(RESTRICTIONS[i].mend);
            return g_strdup_printf(_("no sandbox starts, and %s: %s"), _(RESTRICTIONS[i].cause),
                                   complaint);
        }
    }
    *mend = _("Allow user namespaces. If planctl runs in a container or in a sandbox of its own, "
              "run this outside: the broker's sandboxes may work.");
    return g_strdup_printf(_("no sandbox starts: %s"), complaint);
}
