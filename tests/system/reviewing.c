#include "reviewing.h"

#include <signal.h>

#define PACKAGE "/opt/tests/window/*.deb"
#define PICTURES "/var/tmp/pictures"
#define AUTOSTART "/etc/xdg/autostart/org.planbroker.Review.Watch.desktop"
#define WINDOW "$(xdotool search --onlyvisible --name '^Plan Review$' | tail -n 1)"

struct Review {
    Desktop *desktop;
    PbtProcess *notifier; /* NULL under GNOME */
    PbtProcess *watcher;
};

static Review *current;

static void assert_alive(void)
{
    if (current->watcher && pbt_poll(current->watcher))
        g_error("planbroker-review has ended: %s", current->watcher->err);
}

G_GNUC_PRINTF(1, 2) static char *run(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(PbtProcess) process = desktop_start(command);
    pbt_finish(process);
    assert_alive();
    pbt_assert_status(process, 0);
    return g_strchomp(g_strdup(process->out));
}

static gboolean has_output(const char *command, const char *output)
{
    g_autofree char *given = run("%s || true", command);

    return g_str_equal(given, output);
}

void review_start_watcher(const char *variables)
{
    g_autofree char *command =
        g_strconcat("G_DEBUG=fatal-criticals GSK_RENDERER=cairo GSETTINGS_BACKEND=memory ",
                    variables, " exec $(sed -n 's/^Exec=//p' " AUTOSTART ")", NULL);

    current->watcher = desktop_start(command);
    PBT_WAIT_UNTIL(
        has_output("busctl status org.planbroker.Window.u$UID &>/dev/null && echo yes", "yes"));
}

void review_stop_watcher(void)
{
    g_autoptr(PbtProcess) watcher = g_steal_pointer(&current->watcher);

    kill(watcher->pid, SIGTERM);
    pbt_finish(watcher);
    pbt_assert_status(watcher, 0);
    pbt_assert_lacks(watcher->err, "Gtk-WARNING");
    pbt_assert_lacks(watcher->err, "Adwaita-WARNING");
    pbt_assert_lacks(watcher->err, "Pango-WARNING");
}

Review *review_new(Agent agent)
{
    /* A build without packages has installed it already. */
    pbt_shell("root",
              "[[ -e " AUTOSTART " ]] || { dpkg --install " PACKAGE "; systemctl reload dbus; }");
    current = g_new0(Review, 1);
    /* Without animations, GNOME Shell shows no banner that was queued behind this one of its own.
     */
    pbt_write("alice", "/home/alice/.local/share/gnome-shell/lock-warning-shown", 0644, "");
    current->desktop = desktop_new_whole(agent);
    if (agent == AGENT_GNOME) {
        review_keys("Escape"); /* leaves the overview */
    } else {
        /* Debian's Rust stdbuf does not start it. */
        current->notifier =
            desktop_start("exec $(command -v gnustdbuf || echo stdbuf) -oL dunst -print");
        PBT_WAIT_UNTIL(has_output(
            "busctl --user status org.freedesktop.Notifications &>/dev/null && echo yes", "yes"));
    }
    review_start_watcher("");
    return current;
}

void review_free(Review *review)
{
    if (review->watcher)
        review_stop_watcher();
    g_clear_pointer(&review->notifier, pbt_process_free);
    desktop_free(review->desktop);
    g_free(review);
}

static GPtrArray *list_widgets(void)
{
    assert_alive();
    return widgets_list(desktop_get_widgets());
}

static void wait_for_keyboard(void)
{
    PBT_WAIT_UNTIL(has_output("xdotool getactivewindow getwindowname", "Plan Review"));
}

void review_open(const char *job)
{
    g_free(run("planbroker-review %s", job));
    review_wait_for(ROLE_FRAME, "Plan Review");
    g_free(run("xdotool windowactivate " WINDOW));
    wait_for_keyboard();
}

void review_close(void)
{
    review_keys("ctrl+w");
    PBT_WAIT_UNTIL(!review_shows(ROLE_FRAME, "Plan Review"));
}

void review_resize(int width, int height)
{
    g_free(run("xdotool windowsize --sync " WINDOW " %d %d", width, height));
}

const char *review_get_notices(void)
{
    pbt_poll(current->notifier);
    return current->notifier->out;
}

guint review_count_notices(void)
{
    g_autofree char *count = run("dunstctl count displayed");

    return (guint)g_ascii_strtoull(count, NULL, 10);
}

static void click_on_screen(const char *part)
{
    g_autoptr(GPtrArray) widgets = list_widgets();
    const Widget *title = widgets_find(widgets, ROLE_LABEL, part);

    g_assert_nonnull(title);
    g_free(run("xdotool mousemove %d %d sleep 0.2 click 1", title->x + title->width / 2,
               title->y + title->height / 2));
}

static gboolean is_on_screen(const char *part)
{
    g_autoptr(GPtrArray) widgets = list_widgets();
    const Widget *title = widgets_find(widgets, ROLE_LABEL, part);

    return title && title->y > 2 * title->height;
}

void review_click_notice(const char *part)
{
    if (current->notifier) {
        pbt_expect(current->notifier, part);
        PBT_WAIT_UNTIL(review_count_notices() > 0);
        g_free(run("dunstctl action 0"));
    } else {
        PBT_WAIT_UNTIL(is_on_screen(part));
        click_on_screen(part);
    }
    wait_for_keyboard();
}

gboolean review_shows(Role role, const char *part)
{
    g_autoptr(GPtrArray) widgets = list_widgets();

    return widgets_find(widgets, role, part) != NULL;
}

void review_take_picture(const char *name)
{
    pbt_shell("alice",
              "mkdir -p " PICTURES "; xwdtopnm -quiet <Xvfb_screen0 | pnmdepth 255 |\n"
              "    pnmtopng -compression 9 >" PICTURES "/%s.png",
              name);
}

static void print_widgets(void)
{
    g_autoptr(GPtrArray) widgets = list_widgets();

    for (guint i = 0; i < widgets->len; i++) {
        const Widget *widget = widgets->pdata[i];

        if ((*widget->name && widget->role != ROLE_LABEL) || widget->focused)
            g_printerr("# %d%s%s %s\n", widget->role, widget->sensitive ? "" : " (off)",
                       widget->focused ? " (focus)" : "", widget->name);
    }
    g_printerr("%s", current->watcher ? current->watcher->err : "");
}

/* Says what is on the screen before it gives up. */
static void pause_for(gint64 since, const char *part)
{
    if (g_get_monotonic_time() - since > PBT_PATIENCE_SECONDS * G_TIME_SPAN_SECOND) {
        print_widgets();
        review_take_picture("failure");
        g_error("the window does not come to show: %s", part);
    }
    pbt_pause(since, part);
}

void review_wait_for(Role role, const char *part)
{
    for (const gint64 since = g_get_monotonic_time(); !review_shows(role, part);)
        pause_for(since, part);
}

static gboolean has_in_output(const char *part)
{
    g_autoptr(GPtrArray) widgets = list_widgets();
    const Widget *output = widgets_find(widgets, ROLE_TEXT, "Output");

    return output && output->text && strstr(output->text, part);
}

void review_wait_for_output(const char *part)
{
    for (const gint64 since = g_get_monotonic_time(); !has_in_output(part);)
        pause_for(since, part);
}

/* A dialog's buttons come after those that it covers. */
static const Widget *find_button(GPtrArray *widgets, const char *name)
{
    for (guint i = widgets->len; i-- > 0;) {
        const Widget *widget = widgets->pdata[i];

        if (widget->role == ROLE_BUTTON && g_str_equal(widget->name, name))
            return widget;
    }
    return NULL;
}

gboolean review_is_ready(const char *button)
{
    g_autoptr(GPtrArray) widgets = list_widgets();
    const Widget *found = find_button(widgets, button);

    return found && found->sensitive;
}

void review_wait_until_ready(const char *button)
{
    for (const gint64 since = g_get_monotonic_time(); !review_is_ready(button);)
        pause_for(since, button);
}

void review_press(const char *button)
{
    for (const gint64 since = g_get_monotonic_time();; pause_for(since, button)) {
        g_autoptr(GPtrArray) widgets = list_widgets();
        const Widget *found = find_button(widgets, button);

        if (found && found->sensitive) {
            widgets_press(desktop_get_widgets(), found);
            return;
        }
    }
}

/* What GTK tells a screen reader leaves out the window's shadow and border, and a widget's padding,
 * so the lower edge of that lies well within the widget. */
void review_click(Role role, const char *part)
{
    g_autoptr(GPtrArray) widgets = list_widgets();
    const Widget *widget = widgets_find(widgets, role, part);
    int x = 0;
    int y = 0;

    g_assert_nonnull(widget);
    widgets_locate(desktop_get_widgets(), widget, &x, &y);
    g_free(run("window=" WINDOW "\n"
               "read -r left _ top _ < <(xprop -id $window _GTK_FRAME_EXTENTS | tr -dc '0-9 ')\n"
               "xdotool mousemove --window $window $((left + %d)) $((top + %d)) click 1",
               x + widget->width / 2, y + widget->height));
}

void review_keys(const char *keys)
{
    g_free(run("xdotool key --delay 30 %s", keys));
}

void review_type(const char *text)
{
    g_autofree char *quoted = g_shell_quote(text);

    g_free(run("xdotool type %s", quoted));
}

void review_give_password(const char *part)
{
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(part);

    dialog_type_password(dialog, "admin");
    PBT_WAIT_UNTIL(!review_shows(ROLE_PASSWORD, "") &&
                   (!dialog->window || desktop_count_dialogs() == 0));
    desktop_forget_drawn();
    wait_for_keyboard();
}

static void add_sites(GString *steps, int first, int last)
{
    for (int site = first; site <= last; site++)
        g_string_append_printf(steps, RUN("'install','-v','-d','-o','www-data','/srv/shop/%d'") ",",
                               site);
}

PbtProcess *review_run_long_plan(void)
{
    g_autoptr(GString) text = g_string_new(NEW_ROTATION);
    g_autoptr(GString) steps = g_string_new(NULL);

    pbt_shell("root", "rm -rf /srv/shop; mkdir /srv/shop");
    pbt_write("root", ROTATION, 0644, OLD_ROTATION);
    g_string_replace(text, "\n", "\\n", 0);
    add_sites(steps, 1, 15);
    g_string_append(steps, GATE ",");
    add_sites(steps, 16, 34);

    /* clang-format off */
    g_autofree char *request = pbt_json(
        "{'reason':'keep two weeks of logs, and make room for the new shops','plan':" AS_ROOT(SEQ(
            "{'op':'write-file','path':'" ROTATION "','text':'%s','if_exists':'replace'}",
            PIPE(AS_USER("postgres", RUN("'id','-un'")), AS_SELF(RUN("'grep','-x','postgres'"))),
            SH("du -sh /var/log/* | sort -h | tail -n 3"),
            "%s" RUN("'systemctl','is-active','dbus'"))) "}",
        text->str, steps->str);
    /* clang-format on */

    pbt_write("alice", "/home/alice/plan.json", 0644, request);
    return pbt_start("alice", NULL,
                     PBT_ARGV("planctl", "run", "--cwd", "/", "/home/alice/plan.json"));
}
