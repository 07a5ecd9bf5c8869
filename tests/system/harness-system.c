/* The machine's state: rules, configuration, the daemon, files and the journal. */
#include "harness-private.h"

#include "build-config.h"

#include <glib/gstdio.h>
#include <polkit/polkit.h>
#include <systemd/sd-journal.h>

#define RULES_FILE "/etc/polkit-1/rules.d/10-test.rules"
#define PROBE_ACTION "org.freedesktop.policykit.exec"

static guint64 test_began_at;

/* Asks polkitd about this process, as if it were alice's: root is allowed everything. */
static gboolean rules_are_live(const char *stamp)
{
    static PolkitAuthority *authority;
    g_autoptr(PolkitDetails) details = polkit_details_new();
    g_autoptr(PolkitAuthorizationResult) result = NULL;
    g_autoptr(PolkitSubject) subject =
        polkit_unix_process_new_for_owner(getpid(), 0, (int)pbt_account("alice")->pw_uid);

    /* These calls have no time limit of their own. */
    alarm(PBT_PATIENCE_SECONDS);
    if (!authority)
        authority = polkit_authority_get_sync(NULL, NULL);
    polkit_details_insert(details, "stamp", stamp);
    result = polkit_authority_check_authorization_sync(authority, subject, PROBE_ACTION, details,
                                                       POLKIT_CHECK_AUTHORIZATION_FLAGS_NONE, NULL,
                                                       NULL);
    alarm(0);
    return result && polkit_authorization_result_get_is_authorized(result);
}

void pbt_rules_file(const char *text)
{
    g_autofree char *stamp = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    /* The stamp's rule comes first, so that no other answers the probe. Only a file that ran to its
     * end makes it say yes. */
    g_autofree char *stamped =
        g_strdup_printf("var testStamp = null;\n"
                        "polkit.addRule(function (action) {\n"
                        "    var stamp = action.lookup('stamp');\n"
                        "    if (stamp) return polkit.Result[stamp === testStamp ? 'YES' : 'NO'];\n"
                        "});\n%s\ntestStamp = '%s';\n",
                        text, stamp);

    if (rules_are_live(stamp))
        return;
    pbt_write("root", RULES_FILE, 0644, stamped);
    PBT_WAIT_UNTIL(rules_are_live(stamp));
}

void pbt_rule(const char *format, ...)
{
    PBT_FORMATTED(body, g_strdup_vprintf, format);
    g_autofree char *text = g_strdup_printf(
        "polkit.addRule(function (action, subject) {\n"
        "    var YES = polkit.Result.YES, NO = polkit.Result.NO, ASK = polkit.Result.AUTH_ADMIN;\n"
        "    if (action.id.indexOf('org.planbroker.') !== 0) return polkit.Result.NOT_HANDLED;\n"
        "    var id = action.id.substring('org.planbroker.'.length);\n%s\n});",
        body);

    pbt_rules_file(text);
}

void pbt_allow_all(void)
{
    pbt_rule("if (/^run-|-file$|^list-/.test(id)) return YES;");
}

void pbt_configure(const char *format, ...)
{
    PBT_FORMATTED(lines, g_strdup_vprintf, format);
    g_autofree char *text = g_strdup_printf("[Broker]\n%s\n", lines);

    pbt_write("root", PB_CONFIG_FILE, 0644, text);
    pbt_daemon_stop();
}

void pbt_daemon_stop(void)
{
    /* reset-failed also forgets the starts that count towards the unit's rate limit. */
    pbt_shell("root", LET_A_START_END "systemctl stop planbroker; systemctl reset-failed");
}

GPid pbt_daemon_pid(void)
{
    g_autofree char *pid = pbt_shell_output("root", "systemctl show -P MainPID planbroker");

    return (GPid)g_ascii_strtoll(pid, NULL, 10);
}

static void make_directory(const char *user, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);

    if (pbt_exists(path))
        return;
    make_directory(user, parent);
    g_assert_no_errno(g_mkdir(path, 0755));
    g_assert_no_errno(chown(path, pbt_account(user)->pw_uid, pbt_account(user)->pw_gid));
}

void pbt_write(const char *user, const char *path, int mode, const char *text)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_autoptr(GError) error = NULL;

    make_directory(user, parent);
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, mode, &error);
    g_assert_no_error(error);
    g_assert_no_errno(chown(path, pbt_account(user)->pw_uid, pbt_account(user)->pw_gid));
    g_assert_no_errno(g_chmod(path, mode));
}

char *pbt_read(const char *path)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, &error);
    g_assert_no_error(error);
    return text;
}

gboolean pbt_exists(const char *path)
{
    GStatBuf status;

    return g_lstat(path, &status) == 0;
}

void pbt_assert_file(const char *path, const char *text)
{
    g_autofree char *content = pbt_read(path);

    if (!g_str_equal(content, text))
        g_error("%s holds \"%.2000s\", not \"%s\"", path, content, text);
}

int pbt_count_processes(const char *pattern)
{
    g_autoptr(PbtProcess) pgrep =
        pbt_run("root", NULL, PBT_ARGV("pgrep", "--count", "--full", "--exact", pattern));

    g_assert_cmpint(pgrep->status, <=, 1);
    return (int)g_ascii_strtoll(pgrep->out, NULL, 10);
}

void pbt_wait_at_gate(void)
{
    PBT_WAIT_UNTIL(pbt_count_processes(PBT_BIN "/gate") > 0);
}

void pbt_daemon_kill(void)
{
    const GPid daemon = pbt_daemon_pid();

    g_assert_cmpint(daemon, >, 0);
    g_assert_no_errno(kill(daemon, SIGKILL));
    PBT_WAIT_UNTIL(pbt_daemon_pid() != daemon);
}

void pbt_open_gate(void)
{
    pbt_write("root", PBT_SCRATCH "/gate-is-open", 0644, "");
}

static void match_field(sd_journal *journal, const char *name, const char *value)
{
    g_autofree char *match = g_strconcat(name, "=", value, NULL);

    if (value)
        g_assert_cmpint(sd_journal_add_match(journal, match, 0), ==, 0);
}

static JsonObject *read_record(sd_journal *journal)
{
    JsonObject *record = json_object_new();
    const void *data;
    size_t length;

    SD_JOURNAL_FOREACH_DATA(journal, data, length)
    {
        g_autofree char *field = g_strndup(data, length);
        g_auto(GStrv) parts = g_strsplit(field, "=", 2);

        json_object_set_string_member(record, parts[0], parts[1]);
    }
    return record;
}

JsonArray *pbt_journal(const char *job, const char *event)
{
    g_autofree char *uid = g_strdup_printf("%u", pbt_account(PB_BROKER_USER)->pw_uid);
    JsonArray *records = json_array_new();
    sd_journal *journal;

    pbt_shell("root", "journalctl --sync");
    g_assert_cmpint(sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY), ==, 0);
    sd_journal_set_data_threshold(journal, 0);
    match_field(journal, "_UID", uid);
    match_field(journal, "SYSLOG_IDENTIFIER", "planbroker");
    match_field(journal, "PLANBROKER_JOB", job);
    match_field(journal, "PLANBROKER_EVENT", event);
    while (sd_journal_next(journal) > 0) {
        guint64 time = 0;

        sd_journal_get_realtime_usec(journal, &time);
        if (time >= test_began_at)
            json_array_add_object_element(records, read_record(journal));
    }
    sd_journal_close(journal);
    return records;
}

guint pbt_count_records(const char *job, const char *event)
{
    g_autoptr(JsonArray) records = pbt_journal(job, event);

    return json_array_get_length(records);
}

gboolean pbt_has_sudo_rs(void)
{
    return pbt_exists("/usr/bin/sudo.ws");
}

gboolean pbt_broker_may_sudo(void)
{
    g_autoptr(PbtProcess) list = pbt_run("planbroker", NULL, PBT_ARGV("sudo", "-n", "-l"));

    return list->status == 0;
}

static void set_installed(const char *escalator, gboolean installed)
{
    g_autofree char *path = g_build_filename("/usr/bin", escalator, NULL);
    g_autofree char *hidden = g_build_filename("/root", escalator, NULL);

    if (pbt_exists(path) != installed)
        g_assert_no_errno(installed ? g_rename(hidden, path) : g_rename(path, hidden));
}

void pbt_system_reset(const char *removed_escalator)
{
    g_autofree char *package_configuration = pbt_read(PBT_SOURCE "/data/planbroker.conf");

    pbt_write("root", PB_CONFIG_FILE, 0644, package_configuration);
    pbt_shell("root",
              LET_A_START_END "systemctl kill --signal=KILL planbroker 2>/dev/null || true\n"
                              "pkill -KILL --uid alice,bob,admin,postgres,service || true\n"
                              "systemctl stop planbroker 'planbroker-*'\n"
                              "systemctl reset-failed\n"
                              "shopt -s dotglob\n"
                              "rm -rf " PB_STATE_DIR
                              "/* /run/planbroker/* /home/{alice,bob,admin}/* " PBT_SCRATCH "\n"
                              "mkdir " PBT_SCRATCH);
    set_installed("sudo", g_strcmp0(removed_escalator, "sudo") != 0);
    set_installed("pkexec", g_strcmp0(removed_escalator, "pkexec") != 0);
    pbt_rules_file("");
    test_began_at = g_get_real_time();
}
