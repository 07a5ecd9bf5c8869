#include "desktop.h"

#include "widgets.h"

#include <signal.h>

#define DRAWN_TEXT PBT_SCRATCH "/drawn-text"
#define XDOTOOL "DISPLAY=:1 xdotool "
#define LIST_DIALOGS XDOTOOL "search --onlyvisible --name '^Authenticat' || true"

#define SESSION_BUS "unix:path=/home/alice/bus"
#define TITLE_BAR_HEIGHT 40

#define PRELOAD                                                                                    \
    "NO_AT_BRIDGE=1 DRAWN_TEXT=" DRAWN_TEXT " LD_PRELOAD=" PBT_BIN "/drawn-text.so exec "

static const struct {
    const char *command;
    const char *refusal; /* part of what it says to a wrong password */
    gboolean accessible; /* it is read through widgets.h, and not through drawn-text.c */
} AGENTS[] = {
    [AGENT_MATE] = {PRELOAD "/usr/libexec/polkit-mate-authentication-agent-1", "unsuccessful"},
    [AGENT_LXDE] = {PRELOAD "lxpolkit", "Wrong password"},
    [AGENT_GNOME] = {"XDG_CURRENT_DESKTOP=GNOME exec gnome-shell --x11", "try again", TRUE},
    [AGENT_KDE] = {"openbox & XDG_CURRENT_DESKTOP=KDE QT_QUICK_BACKEND=software "
                   "QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1 "
                   "exec /usr/lib/*/libexec/polkit-kde-authentication-agent-1",
                   "try again", TRUE},
};

struct Desktop {
    Agent kind;
    PbtProcess *server;
    PbtProcess *session_bus;
    GDBusConnection *widgets;
    PbtProcess *window_manager;
    PbtProcess *agent;
};

static Desktop *current;

/* polkit finds a caller's agent by its login, and the login by the caller's cgroup. */
void desktop_log_in(const char *name)
{
    g_autofree char *setting = g_strconcat("--setenv=XDG_SESSION_DESKTOP=", name, NULL);
    g_autoptr(PbtProcess) login =
        pbt_start("root", NULL,
                  PBT_ARGV("systemd-run", "--quiet", "--pipe", "--collect", "--uid=alice",
                           "--property=PAMName=login", "--setenv=XDG_SESSION_TYPE=x11",
                           "--setenv=XDG_SESSION_CLASS=user", setting, "sh", "-c",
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

static PbtProcess *start_in_session(const char *bus, const char *command)
{
    g_autofree char *script =
        g_strdup_printf("export DISPLAY=:1 DBUS_SESSION_BUS_ADDRESS=%s; %s", bus, command);

    return pbt_start("alice", NULL, PBT_ARGV("bash", "-c", script));
}

PbtProcess *desktop_start(const char *command)
{
    return start_in_session(SESSION_BUS, command);
}

GDBusConnection *desktop_get_widgets(void)
{
    return current->widgets;
}

static Desktop *start_desktop(Agent agent, const char *screen, gboolean is_whole)
{
    Desktop *desktop = current = g_new0(Desktop, 1);

    desktop->kind = agent;
    /* As alice, so that the next test's reset ends a server that a failed test left. */
    desktop->server = pbt_start("alice", NULL,
                                PBT_ARGV("Xvfb", ":1", "-displayfd", "1", "-noreset", "-dpi", "96",
                                         "-fbdir", "/home/alice", "-screen", "0", screen));
    pbt_expect(desktop->server, "1\n");
    desktop_forget_drawn();
    if (is_whole || AGENTS[agent].accessible) {
        desktop->session_bus =
            desktop_start("exec dbus-daemon --session --print-address --address=" SESSION_BUS);
        pbt_expect(desktop->session_bus, SESSION_BUS);
        desktop->widgets = widgets_connect(SESSION_BUS);
    }
    if (is_whole && !AGENTS[agent].accessible) {
        desktop->window_manager = desktop_start("exec openbox --startup 'echo managing'");
        pbt_expect(desktop->window_manager, "managing\n");
    }
    desktop->agent =
        start_in_session(desktop->widgets ? SESSION_BUS : "disabled:", AGENTS[agent].command);
    PBT_WAIT_UNTIL(has_agent_registered(desktop->agent->pid));
    /* Before that, GNOME Shell cannot take the keyboard, and dismisses a dialog at once. */
    if (agent == AGENT_GNOME)
        pbt_expect(desktop->agent, "GNOME Shell started");
    return desktop;
}

Desktop *desktop_new(Agent agent)
{
    return start_desktop(agent, G_STRINGIFY(DESKTOP_WIDTH) "x" G_STRINGIFY(DESKTOP_HEIGHT) "x24",
                         FALSE);
}

Desktop *desktop_new_whole(Agent agent)
{
    return start_desktop(agent, "1366x768x24", TRUE);
}

void desktop_free(Desktop *desktop)
{
    g_clear_pointer(&desktop->window_manager, pbt_process_free);
    pbt_process_free(desktop->agent);
    g_clear_object(&desktop->widgets);
    g_clear_pointer(&desktop->session_bus, pbt_process_free);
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

void desktop_forget_drawn(void)
{
    pbt_write("alice", DRAWN_TEXT, 0644, "");
}

guint desktop_count_drawn(const char *part)
{
    return find_drawn(part, NULL);
}

static gboolean is_showing(Role role, const char *part)
{
    g_autoptr(GPtrArray) widgets = widgets_list(current->widgets);

    return widgets_find(widgets, role, part) != NULL;
}

guint desktop_count_dialogs(void)
{
    if (AGENTS[current->kind].accessible)
        return is_showing(ROLE_BUTTON, "Cancel");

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
static gboolean asks_for_password_after(const char *part)
{
    g_autofree char *drawn = pbt_read(DRAWN_TEXT);
    const char *found = strstr(drawn, part);

    return found && strstr(found, "Password");
}

gboolean desktop_has_refused_password(void)
{
    const char *refusal = AGENTS[current->kind].refusal;

    if (AGENTS[current->kind].accessible)
        return is_showing(ROLE_LABEL, refusal);
    return current->kind == AGENT_MATE ? asks_for_password_after(refusal)
                                       : desktop_count_drawn(refusal) > 0;
}

static void read_window(Dialog *dialog, const char *part)
{
    PBT_WAIT_UNTIL(asks_for_password_after(part));
    g_assert_cmpuint(find_drawn(part, &dialog->text), >, 0);
    dialog->window = pbt_shell_output("alice", LIST_DIALOGS);
    g_assert_true(g_regex_match_simple("^[0-9]+$", dialog->window, 0, 0));
    dialog->height = read_size(dialog, "HEIGHT");
    dialog->fits = read_size(dialog, "WIDTH") <= DESKTOP_WIDTH &&
                   dialog->height <= DESKTOP_HEIGHT - TITLE_BAR_HEIGHT;
}

static gboolean is_on_screen(const Widget *widget)
{
    return widget->x >= 0 && widget->x + widget->width <= DESKTOP_WIDTH && widget->y >= 0 &&
           widget->y + widget->height <= DESKTOP_HEIGHT;
}

/* Returns TRUE once the dialog waits for the password, and is as it was at the last call. */
static gboolean read_widgets(Dialog *dialog, const char *part)
{
    g_autoptr(GPtrArray) widgets = widgets_list(current->widgets);
    const Widget *heading = widgets_find(widgets, ROLE_HEADING, part); /* in KDE 6 */
    const Widget *message = heading ? heading : widgets_find(widgets, ROLE_LABEL, part);
    const Widget *field = widgets_find(widgets, ROLE_PASSWORD, "");
    const Widget *button = widgets_find(widgets, ROLE_BUTTON, "Cancel");
    const int last_height = dialog->height;

    if (!message || !field || !field->focused || !button)
        return FALSE;

    GString *text = g_string_new(message->name);
    if (heading)
        g_string_replace(text, "\u2029", "", 0); /* it draws nothing for them */
    g_free(dialog->text);
    dialog->text = g_string_free(text, FALSE);
    dialog->text_height = message->height;
    dialog->height = button->y + button->height - message->y;
    dialog->fits = is_on_screen(message) && is_on_screen(field) && is_on_screen(button) &&
                   message->y + message->height <= field->y;
    return dialog->height == last_height;
}

Dialog *desktop_wait_for_dialog(const char *part)
{
    Dialog *dialog = g_new0(Dialog, 1);

    if (AGENTS[current->kind].accessible)
        PBT_WAIT_UNTIL(read_widgets(dialog, part));
    else
        read_window(dialog, part);
    return dialog;
}

void dialog_free(Dialog *dialog)
{
    g_free(dialog->window);
    g_free(dialog->text);
    g_free(dialog);
}

/* Only GNOME and KDE have a window manager to give a new window the keyboard. */
static void focus(const Dialog *dialog)
{
    if (dialog->window)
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
        if (AGENTS[current->kind].accessible)
            pbt_shell("alice", XDOTOOL "key Escape");
        else
            pbt_shell("alice",
                      "for window in $(" XDOTOOL "search --onlyvisible --class polkit); do\n"
                      "    " XDOTOOL "windowfocus $window key Escape || true\n"
                      "done");
        pbt_pause(since, "the last dialog's end");
    }
}
