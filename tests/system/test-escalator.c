/* The broker under each sudo that the machine has, and under a site's settings for sudo. */
#include "harness.h"

#define SITE "/etc/sudoers.d/site"
#define WHO AS_ROOT(SH("id -u"))
#define RAN "{'state':'succeeded','stdout':'0\\n'}"

static const char *const RUST[] = {"/usr/lib/cargo/bin/sudo", "/usr/lib/cargo/bin/visudo"};
static const char *const ORIGINAL[] = {"/root/sudo", "/root/visudo"};

/* Runs before any test, while /usr/bin/sudo is what the machine came with. */
static void keep_original_sudo(void)
{
    const char *suffix = pbt_has_sudo_rs() ? ".ws" : "";

    pbt_shell("root",
              "cp -a /etc/sudoers /root/sudoers; cp -a /usr/bin/sudo%s /root/sudo\n"
              "cp -a /usr/sbin/visudo%s /root/visudo",
              suffix, suffix);
}

static void switch_to(const char *const *programs)
{
    pbt_shell("root",
              "cp -aL --remove-destination %s /usr/bin/sudo\n"
              "cp -aL --remove-destination %s /usr/sbin/visudo",
              programs[0], programs[1]);
}

static void set_site(const char *settings)
{
    pbt_shell("root", "cp -a /root/sudoers /etc/sudoers; rm -f " SITE);
    if (settings)
        pbt_shell("root", "echo 'Defaults %s' >" SITE "; chmod 440 " SITE, settings);
}

/* Returns what started the step's helper. */
static char *run_a_step(void)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", WHO);
    g_autoptr(JsonArray) records = pbt_journal(pbt_string(result, "job"), "step-started");

    pbt_assert_json(result, RAN);
    return g_strdup(pbt_string(json_array_get_object_element(records, 0), "PLANBROKER_ESCALATOR"));
}

static void assert_step_runs_through(const char *escalator)
{
    g_autofree char *used = run_a_step();

    g_assert_cmpstr(used, ==, escalator);
}

static void assert_quiet_under(const char *const *programs)
{
    switch_to(programs);
    g_autoptr(PbtProcess) check = pbt_run("root", NULL, PBT_ARGV("visudo", "-c"));
    g_autoptr(PbtProcess) use = pbt_run("root", NULL, PBT_ARGV("sudo", "-u", "bob", "id", "-un"));

    pbt_assert_status(check, 0);
    g_assert_cmpstr(check->err, ==, "");
    pbt_assert_status(use, 0);
    g_assert_cmpstr(use->out, ==, "bob\n");
    g_assert_cmpstr(use->err, ==, "");
    assert_step_runs_through("sudo");
}

/* Debian 12 has no sudo-rs. The daemon runs on through each switch. */
static void test_no_sudo_warns_about_our_file(void)
{
    set_site(NULL);
    pbt_allow_all();
    assert_quiet_under(ORIGINAL);
    if (pbt_exists(RUST[0])) {
        assert_quiet_under(RUST);
        assert_quiet_under(ORIGINAL);
    }
}

static void test_most_settings_do_no_harm(void)
{
    static const char *const SETTINGS[] = {"use_pty", "log_output", "noexec", "intercept",
                                           "logfile=/var/log/sudo.log, umask=0077"};

    switch_to(ORIGINAL);
    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(SETTINGS); i++) {
        set_site(SETTINGS[i]);
        assert_step_runs_through("sudo");
    }
}

static const char *const OBSTACLES[] = {"requiretty", "log_input", "log_stdin", "log_subcmds"};

static JsonObject *examine(int status)
{
    g_autoptr(PbtProcess) doctor = pbt_planctl("alice", "doctor", "--json");

    pbt_assert_status(doctor, status);
    return pbt_parse(doctor->out);
}

static void test_pkexec_stands_in_while_a_setting_breaks_sudo(void)
{
    switch_to(ORIGINAL);
    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(OBSTACLES); i++) {
        set_site(OBSTACLES[i]);
        assert_step_runs_through("pkexec");
        g_autoptr(JsonObject) findings = examine(0);

        pbt_assert_contains(pbt_string(findings, "escalator.message"), "pkexec is used");
        pbt_assert_contains(pbt_string(findings, "escalator.message"), OBSTACLES[i]);
        set_site(NULL);
        assert_step_runs_through("sudo");
    }
}

static void test_the_error_names_the_setting_and_a_line_that_mends_it(void)
{
    switch_to(ORIGINAL);
    pbt_allow_all();
    pbt_configure("Escalator=sudo");
    for (gsize i = 0; i < G_N_ELEMENTS(OBSTACLES); i++) {
        set_site(OBSTACLES[i]);
        g_autoptr(PbtProcess) run =
            pbt_planctl("alice", "run", "--root", "--", "touch", "/srv/test/x");
        g_autoptr(JsonObject) findings = examine(1);
        g_auto(GStrv) parts = g_strsplit(pbt_string(findings, "escalator.mend"), "\"", 3);

        g_assert_cmpint(run->status, !=, 0);
        g_assert_false(pbt_exists("/srv/test/x"));
        pbt_assert_contains(run->err, OBSTACLES[i]);
        pbt_assert_contains(run->err, parts[1]);
        pbt_assert_contains(pbt_string(findings, "escalator.message"), OBSTACLES[i]);

        pbt_shell("root", "echo '%s' | EDITOR='tee -a' visudo", parts[1]);
        assert_step_runs_through("sudo");
        json_object_unref(examine(0));
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    keep_original_sudo();
    pbt_add("/escalator/no-sudo-warns-about-our-file", test_no_sudo_warns_about_our_file);
    pbt_add("/escalator/most-settings-do-no-harm", test_most_settings_do_no_harm);
    pbt_add("/escalator/pkexec-stands-in-while-a-setting-breaks-sudo",
            test_pkexec_stands_in_while_a_setting_breaks_sudo);
    pbt_add("/escalator/the-error-names-the-setting-and-a-line-that-mends-it",
            test_the_error_names_the_setting_and_a_line_that_mends_it);
    return g_test_run();
}
