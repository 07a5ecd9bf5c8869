#include "agent-client/doctor/checks.h"

#include "agent-client/connection/follow.h"
#include "agent-client/connection/submit.h"
#include "agent-client/doctor/bypass.h"
#include "agent-client/doctor/sandbox.h"
#include "agent-client/setup/link.h"
#include "agent-client/terminal/tty-agent.h"
#include "base/caller.h"
#include "base/names.h"
#include "base/setting.h"
#include "build-config.h"

#include <glib/gi18n.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROBE                                                                                      \
    "{\"label\":\"planctl doctor\",\"ask\":false,\"privileged\":true,"                             \
    "\"plan\":{\"op\":\"run\",\"argv\":[\"true\"]}}"

typedef struct {
    GDBusConnection *bus;
    gboolean broker_answers;
    PbSnapshot *probe; /* the probe's result, once it got past the escalator */
    PbFinding finding;
} Exam;

static void clear_finding(gpointer data)
{
    PbFinding *finding = data;

    g_free(finding->text);
    g_free(finding->mend);
}

/* Replaces what this check has found so far. */
G_GNUC_PRINTF(4, 5)
static void find(Exam *exam, PbHealth health, const char *mend, const char *format, ...)
{
    va_list arguments;

    clear_finding(&exam->finding);
    va_start(arguments, format);
    exam->finding = (PbFinding){NULL, health, g_strdup_vprintf(format, arguments), g_strdup(mend)};
    va_end(arguments);
}

static gboolean is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

static void check_bus(Exam *exam)
{
    g_autoptr(GError) error = NULL;

    exam->bus = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, &error);
    if (exam->bus)
        find(exam, PB_HEALTH_OK, NULL, _("the system bus answers"));
    else
        find(exam, PB_HEALTH_BROKEN,
             _("Install dbus and run \"systemctl start dbus\". Inside a container or sandbox, "
               "/run/dbus/system_bus_socket must be reachable."),
             "%s", error->message);
}

static gboolean lists_action(GVariant *reply, const char *wanted)
{
    g_autoptr(GVariant) actions = g_variant_get_child_value(reply, 0);

    for (gsize i = 0; i < g_variant_n_children(actions); i++) {
        g_autoptr(GVariant) action = g_variant_get_child_value(actions, i);
        const char *id;

        g_variant_get_child(action, 0, "&s", &id);
        if (g_str_equal(id, wanted))
            return TRUE;
    }
    return FALSE;
}

static void check_polkit(Exam *exam)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = NULL;

    if (!exam->bus)
        return;
    reply = g_dbus_connection_call_sync(
        exam->bus, PB_POLKIT_NAME, PB_POLKIT_PATH, PB_POLKIT_INTERFACE, "EnumerateActions",
        g_variant_new("(s)", ""), G_VARIANT_TYPE("(a(ssssssuuua{ss}))"), G_DBUS_CALL_FLAGS_NONE, -1,
        NULL, &error);
    if (!reply) {
        g_dbus_error_strip_remote_error(error);
        find(exam, PB_HEALTH_BROKEN,
             _("Install polkitd (polkit on Fedora), and see \"systemctl status polkit\"."),
             _("polkitd does not answer: %s"), error->message);
    } else if (!lists_action(reply, "org.planbroker.run-as-root")) {
        find(exam, PB_HEALTH_BROKEN,
             _("Reinstall planbroker, so that /usr/share/polkit-1/actions holds "
               "org.planbroker.policy."),
             _("polkitd does not know planbroker's actions"));
    } else {
        find(exam, PB_HEALTH_OK, NULL, _("polkitd knows planbroker's actions"));
    }
}

static void check_broker(Exam *exam)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = NULL;

    if (!getpwnam(PB_BROKER_USER)) {
        find(exam, PB_HEALTH_BROKEN, _("Run \"systemd-sysusers\" as root."),
             _("there is no account %s"), PB_BROKER_USER);
        return;
    }
    if (!exam->bus)
        return;
    reply =
        g_dbus_connection_call_sync(exam->bus, PB_BUS_NAME, PB_BUS_PATH, PB_BUS_NAME, "ListJobs",
                                    NULL, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, &error);
    exam->broker_answers = reply != NULL;
    if (reply) {
        find(exam, PB_HEALTH_OK, NULL, _("planbrokerd answers"));
        return;
    }
    g_dbus_error_strip_remote_error(error);
    find(exam, PB_HEALTH_BROKEN,
         _("\"journalctl -u planbroker\" says why, and names a wrong line in planbroker.conf. "
           "After an installation from source, run \"systemctl daemon-reload\" and "
           "\"systemctl reload dbus\"."),
         _("planbrokerd does not start: %s"), error->message);
}

static gboolean uses_sudo(void)
{
    g_autofree char *chosen = pb_setting_peek(PB_CONFIG_FILE, "Escalator");

    if (chosen && g_ascii_strcasecmp(chosen, "pkexec") == 0)
        return FALSE;
    return (chosen && g_ascii_strcasecmp(chosen, "sudo") == 0) || is_program("/usr/bin/sudo");
}

static PbSnapshot *send_probe(PbConnection *broker, GError **error)
{
    g_autofree char *job = pb_submit_request(broker, PROBE, NULL, error);

    return job ? pb_follow_job(broker, job, &(PbFollower){NULL}, error) : NULL;
}

/* Says what the broker knows of a setting of sudo's that breaks the helpers, if it knows of one. */
static void check_obstacle(Exam *exam, PbConnection *broker)
{
    const PbHealth health = exam->finding.health;
    g_autofree char *escalator = NULL;
    g_autofree char *obstacle = NULL;
    g_autofree char *mend = NULL;

    if (!pb_broker_get_escalator(broker, &escalator, &obstacle, &mend, NULL) || !*obstacle ||
        (health != PB_HEALTH_OK && health != PB_HEALTH_BROKEN))
        return;

    g_autofree char *advice = g_strdup_printf(_("To use sudo, %s."), mend);
    if (health == PB_HEALTH_OK)
        find(exam, health, advice, _("%s is used, because %s"), escalator, obstacle);
    else
        find(exam, health, advice, "%s", obstacle);
}

/* The broker's account check goes through the escalator, so the probe tries its permission even
 * when policy then wants a person. */
static void check_permission(Exam *exam, const char *program, const char *mend)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    g_autoptr(PbSnapshot) result = send_probe(broker, &error);

    if (!result) {
        find(exam, PB_HEALTH_UNKNOWN, NULL, _("not checked: %s"), error->message);
    } else if (result->error == PB_ERROR_ESCALATOR_FAILED) {
        find(exam, PB_HEALTH_BROKEN, mend, "%s", result->error_message);
    } else if (result->error != PB_ERROR_POLKIT_UNAVAILABLE) {
        find(exam, PB_HEALTH_OK, NULL, _("%s starts the broker's helpers"), program);
        exam->probe = g_steal_pointer(&result);
    }
    check_obstacle(exam, broker);
}

static void check_escalator(Exam *exam)
{
    const gboolean sudo = uses_sudo();
    const char *program = sudo ? "/usr/bin/sudo" : "/usr/bin/pkexec";
    struct stat status;

    if (stat(program, &status) < 0)
        find(exam, PB_HEALTH_BROKEN,
             _("Install sudo or pkexec, and see that Escalator in planbroker.conf is \"auto\" or "
               "names it."),
             _("%s is not installed"), program);
    else if (!(status.st_mode & S_ISUID))
        find(exam, PB_HEALTH_BROKEN, _("Reinstall its package."), _("%s is not setuid"), program);
    else if (exam->broker_answers)
        check_permission(
            exam, program,
            sudo ? _("Restore /etc/sudoers.d/planbroker from the package, see that "
                     "/etc/sudoers includes that directory, and run \"visudo -c\".")
                 : _("Restore /usr/share/polkit-1/rules.d/50-planbroker.rules from the "
                     "package, and see that no earlier rule refuses the broker pkexec."));
}

static const char *find_missing_service(void)
{
    static const char *const SERVICES[] = {"planbroker", "planbroker-session"};

    for (gsize i = 0; i < G_N_ELEMENTS(SERVICES); i++) {
        g_autofree char *own = g_build_filename("/etc/pam.d", SERVICES[i], NULL);
        g_autofree char *vendors = g_build_filename("/usr/lib/pam.d", SERVICES[i], NULL);

        if (access(own, F_OK) < 0 && access(vendors, F_OK) < 0)
            return SERVICES[i];
    }
    return NULL;
}

static void check_pam(Exam *exam)
{
    const char *missing = find_missing_service();
    g_autofree char *restore =
        missing ? g_strdup_printf(_("Restore /etc/pam.d/%s from the package."), missing) : NULL;

    if (missing)
        find(exam, PB_HEALTH_BROKEN, restore,
             _("there is no PAM service %s, so PAM falls back on \"other\""), missing);
    else if (exam->probe && exam->probe->error == PB_ERROR_ACCOUNT_DENIED)
        find(exam, PB_HEALTH_BROKEN,
             _("See \"chage -l\" for the account, access.conf and time.conf in /etc/security, "
               "and the modules in /etc/pam.d/planbroker."),
             "%s", exam->probe->error_message);
    else if (exam->probe)
        find(exam, PB_HEALTH_OK, NULL, _("PAM accepts your account"));
}

/* polkit does not tell who has registered, but every desktop's agent uses its agent library. */
static gboolean is_agent_running(void)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    const char *name;

    while (processes && (name = g_dir_read_name(processes))) {
        g_autofree char *path = g_build_filename("/proc", name, "maps", NULL);
        g_autofree char *maps = NULL;
        struct stat status;

        if (stat(path, &status) == 0 && status.st_uid == getuid() &&
            g_file_get_contents(path, &maps, NULL, NULL) && strstr(maps, "/libpolkit-agent-1."))
            return TRUE;
    }
    return FALSE;
}

/* From there, neither other processes nor the broker's sandboxes can be judged. */
static gboolean is_out_of_sight(Exam *exam)
{
    if (pb_caller_get_uid() == getuid())
        return FALSE;
    find(exam, PB_HEALTH_UNKNOWN, NULL,
         _("not checked, because planctl runs in a user namespace; run it outside"));
    return TRUE;
}

static void check_agent(Exam *exam)
{
    if (is_out_of_sight(exam))
        return;
    if (!is_program(PB_TTY_AGENT))
        find(exam, PB_HEALTH_LIMITED,
             _("Reinstall polkitd. Until then, approve with \"sudo planctl approve\"."),
             _("%s is missing, so no password can be asked for on a terminal"), PB_TTY_AGENT);
    else if (is_agent_running())
        find(exam, PB_HEALTH_OK, NULL, _("a polkit agent is running"));
    else if (g_getenv("DISPLAY") || g_getenv("WAYLAND_DISPLAY"))
        find(exam, PB_HEALTH_LIMITED,
             _("Start your desktop's polkit agent, or install one such as mate-polkit. Until "
               "then, run \"planctl approve\"."),
             _("no polkit agent seems to run on this desktop, so no dialog will open"));
    else
        find(exam, PB_HEALTH_OK, NULL, _("no desktop here; \"planctl approve\" takes its place"));
}

static void check_cgroups(Exam *exam)
{
    static const char *const NEEDED[] = {"memory", "cpu", "pids"};
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autofree char *text = NULL;
    g_auto(GStrv) present = NULL;

    g_file_get_contents("/sys/fs/cgroup/cgroup.controllers", &text, NULL, NULL);
    present = g_strsplit_set(text ? text : "", " \n", -1);
    for (gsize i = 0; i < G_N_ELEMENTS(NEEDED); i++) {
        if (!g_strv_contains((const char *const *)present, NEEDED[i]))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", NEEDED[i]);
    }
    if (missing->len == 0)
        find(exam, PB_HEALTH_OK, NULL, _("memory, CPU and task limits can be enforced"));
    else
        find(exam, PB_HEALTH_LIMITED,
             _("Boot with systemd.unified_cgroup_hierarchy=1 and without cgroup_disable=. In a "
               "container, have the host delegate the controllers."),
             _("plans with limits that need these missing controllers are refused: %s"),
             missing->str);
}

static void check_bubblewrap(Exam *exam)
{
    const char *mend = NULL;
    g_autofree char *fault = NULL;

    if (is_out_of_sight(exam))
        return;
    fault = pb_sandbox_find_fault(&mend);
    if (fault)
        find(exam, PB_HEALTH_LIMITED, mend, "%s", fault);
    else
        find(exam, PB_HEALTH_OK, NULL, _("a program ran in a sandbox"));
}

static void check_bypass(Exam *exam)
{
    g_auto(GStrv) ways = is_out_of_sight(exam) ? NULL : pb_bypass_list();
    g_autofree char *list = ways ? g_strjoinv("; ", ways) : NULL;

    if (ways && ways[0])
        find(exam, PB_HEALTH_WARNING,
             _("An agent under such an account can go round the broker, unseen and unrecorded. "
               "Take that away, or give the agent an account of its own."),
             "%s", list);
    else if (ways)
        find(exam, PB_HEALTH_OK, NULL, _("no passwordless sudo, and no group that leads to root"));
}

/* An agent that is not connected is no fault of the broker's. */
static void check_link(Exam *exam, const PbAgent *agent)
{
    g_autofree char *mend = g_strdup_printf(_("Run \"planctl setup %s\"."), agent->name);
    g_autoptr(GError) error = NULL;
    PbLink link;

    if (!pb_link_examine(agent, &link, &error))
        find(exam, PB_HEALTH_UNKNOWN, NULL, "%s", error->message);
    else if (!link.has_server && link.hooks == 0)
        find(exam, PB_HEALTH_LIMITED, mend, _("%s is not connected"), agent->title);
    else if (!link.has_server || link.missing_hooks > 0)
        find(exam, PB_HEALTH_LIMITED, mend,
             link.has_server ? _("%s has the MCP server, but lacks a hook for sudo")
                             : _("%s lacks the MCP server"),
             agent->title);
    else if (link.awaits_trust)
        find(exam, PB_HEALTH_LIMITED, _("Type /hooks there, and trust planctl's."),
             _("%s is connected, but does not run the hook for sudo yet"), agent->title);
    else
        find(exam, PB_HEALTH_OK, NULL, _("%s is connected"), agent->title);
}

static void add_links(GArray *findings)
{
    for (const PbAgent *agent = PB_AGENTS; agent->name; agent++) {
        Exam exam = {0};

        if (!pb_agent_is_installed(agent))
            continue;
        check_link(&exam, agent);
        exam.finding.subject = agent->name;
        g_array_append_val(findings, exam.finding);
    }
}

GArray *pb_checks_run(void)
{
    /* A check that finds nothing lacked what an earlier one found broken. */
    static const struct {
        const char *subject;
        void (*check)(Exam *exam);
    } CHECKS[] = {
        {"bus", check_bus},         {"polkit", check_polkit},
        {"broker", check_broker},   {"escalator", check_escalator},
        {"pam", check_pam},         {"agent", check_agent},
        {"cgroups", check_cgroups}, {"bubblewrap", check_bubblewrap},
        {"bypass", check_bypass},
    };
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(PbFinding));
    Exam exam = {0};

    g_array_set_clear_func(findings, clear_finding);
    for (gsize i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        exam.finding = (PbFinding){NULL};
        CHECKS[i].check(&exam);
        if (!exam.finding.text)
            find(&exam, PB_HEALTH_UNKNOWN, NULL, _("not checked, because of a fault above"));
        exam.finding.subject = CHECKS[i].subject;
        g_array_append_val(findings, exam.finding);
    }
    add_links(findings);
    g_clear_object(&exam.bus);
    g_clear_pointer(&exam.probe, pb_snapshot_free);
    return findings;
}
