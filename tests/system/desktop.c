#include "desktop.h"

#include <signal.h>

#define DRAWN_TEXT PBT_SCRATCH "/drawn-text"
#define XDOTOOL "DISPLAY=:1 xdotool "
#define LIST_DIALOGS XDOTOOL "search --onlyvisible --name '^Authenticat' || true"

static const char *const AGENTS[] = {
    [AGENT_MATE] = "/usr/libexec/polkit-mate-authentication-agent-1",
    [AGENT_LXDE] = "/usr/bin/lxpolkit",
};

struct Desktop {
    PbtProcess *server;
    PbtProcess *agent;
};

/* polkit finds a caller's agent by its login, and the login by the caller's cgroup. */
void desktop_log_in(void)
{
    g_autoptr(PbtProcess) login =
        pbt_start("root", NULL,
                  PBT_ARGV("systemd-run", "--quiet", "--pipe", "--collect", "--uid=alice",
                           "--property=PAMName=login", "sh", "-c",
                           "grep ^0:: /proc/self/cgroup; exec sleep infinity"));

    pbt_expect(login, ".scope\n");
    g_autofree char *cgroup = g_strchomp(g_strdup(strchr(login->out, '/')));

    pbt_shell("root",
              "for tree in /sys/fs/cgroup{,/systemd,/unified}; do\n"
              "    [[ ! -d $tree%s ]] || echo %d >$tree%s/cgroup.procs\n"
              "done",
              cgroup, getpid(), cgroup);
}

static gboolean has_agent_registered(GPid pid)
{
    g_autofree char *count = pbt_shell_output(
        "root",
        "name=$(busctl list --unique --no-legend | awk '$2 == %d { print $1 }')\n"
        "journalctl --unit=polkit --output=cat --lines=50 |\n"
        "    grep -c \"^Registered Authentication Agent .*bus name $name \" || true",
        pid);

    return !g_str_equal(count, "0");
}

Desktop *desktop_new(Agent agent)
{
    Desktop *desktop = g_new0(Desktop, 1);

    /* As alice, so that the next test's reset ends a server that a failed test left. */
    desktop->server =
        pbt_start("alice", NULL,
                  PBT_ARGV("Xvfb", ":1", "-displayfd", "1", "-noreset", "-dpi", "96", "-screen",
                           "0", G_STRINGIFY(DESKTOP_WIDTH) "x" G_STRINGIFY(DESKTOP_HEIGHT) "x24"));
    pbt_expect(desktop->server, "1\n");
    pbt_write("alice", DRAWN_TEXT, 0644, "");
    desktop->agent =
        pbt_start("alice", NULL,
                  PBT_ARGV("env", "DISPLAY=:1", "NO_AT_BRIDGE=1",
                           "DBUS_SESSION_BUS_ADDRESS=disabled:", "DRAWN_TEXT=" DRAWN_TEXT,
                           "LD_PRELOAD=" PBT_BIN "/drawn-text.so", AGENTS[agent]));
    PBT_WAIT_UNTIL(has_agent_registered(desktop->agent->pid));
    return desktop;
}

void desktop_free(Desktop *desktop)
{
    pbt_process_free(desktop->agent);
    kill(desktop->server->pid, SIGTERM);
    pbt_finish(desktop->server);
    pbt_process_free(desktop->server);
    g_free(desktop);
}

/* Returns how many drawn texts hold `part`, and the last of them. */
static guint find_drawn(const char *part, char **last)
{
    g_autofree char *drawn = pbt_read(DRAWN_TEXT);
    g_auto(GStrv) texts = g_strsplit(drawn, "\f", -1);
    const char *found = NULL;
    guint count = 0;

    for (gsize i = 0; texts[i] && texts[i + 1]; i++) {
        if (strstr(texts[i], part)) {
            found = texts[i];
            count++;
        }
    }
    if (last)
        *last = g_strdup(found);
    return count;
}

guint desktop_count_drawn(const char *part)
{
    return find_drawn(part, NULL);
}

guint desktop_count_dialogs(void)
{
    g_autofree char *count = pbt_shell_output("alice", "{ " LIST_DIALOGS "; } | wc -l");

    return (guint)g_ascii_strtoull(count, NULL, 10);
}

static int read_size(const Dialog *dialog, const char *name)
{
    g_autofree char *size =
        pbt_shell_output("alice", "eval \"$(" XDOTOOL "getwindowgeometry --shell %s)\"; echo $%s",
                         dialog->window, name);

    return (int)g_ascii_strtoll(size, NULL, 10);
}

/* mate-polkit shows the field once PAM has asked, and can hang on a key or a cancel before that. */
gboolean desktop_asks_for_password_after(const char *part)
{
    g_autofree char *drawn = pbt_read(DRAWN_TEXT);
    const char *found = strstr(drawn, part);

    return found && strstr(found, "Password");
}

Dialog *desktop_wait_for_dialog(const char *part)
{
    Dialog *dialog = g_new0(Dialog, 1);

    PBT_WAIT_UNTIL(desktop_asks_for_password_after(part));
    g_assert_cmpuint(find_drawn(part, &dialog->text), >, 0);
    dialog->window = pbt_shell_output("alice", LIST_DIALOGS);
    g_assert_true(g_regex_match_simple("^[0-9]+$", dialog->window, 0, 0));
    dialog->width = read_size(dialog, "WIDTH");
    dialog->height = read_size(dialog, "HEIGHT");
    return dialog;
}

void dialog_free(Dialog *dialog)
{
    g_free(dialog->window);
    g_free(dialog->text);
    g_free(dialog);
}

/* No window manager is there to give a new window the keyboard. */
static void focus(const Dialog *dialog)
{
    pbt_shell("alice", XDOTOOL "windowfocus --sync %s", dialog->window);
}

void dialog_type_password(const Dialog *dialog, const char *user)
{
    focus(dialog);
    pbt_shell("alice", XDOTOOL "type --delay 1 --args 1 %s-password key Return", user);
}

void dialog_dismiss(const Dialog *dialog)
{
    focus(dialog);
    pbt_shell("alice", XDOTOOL "key Escape");
}

void desktop_dismiss_all(void)
{
    /* A window may close under the loop. */
    for (const gint64 since = g_get_monotonic_time(); desktop_count_dialogs() > 0;) {
        pbt_shell("alice", "for window in $(" XDOTOOL "search --onlyvisible --class polkit); do\n"
                           "    " XDOTOOL "windowfocus $window key Escape || true\n"
                           "done");
        pbt_pause(since, "the last dialog's end");
    }
}
