/* planctl doctor, with each thing that it checks broken in turn. */
#include "client.h"

#include "build-config.h"

static JsonObject *examine_as(const char *user, const char *prefix, int status)
{
    g_autofree char *line = g_strconcat(prefix, " planctl doctor --json", NULL);
    g_autoptr(PbtProcess) doctor = pbt_run(user, NULL, PBT_ARGV("sh", "-c", line));

    pbt_assert_status(doctor, status);
    return pbt_parse(doctor->out);
}

static JsonObject *examine(const char *prefix, int status)
{
    return examine_as("alice", prefix, status);
}

static void assert_finding(JsonObject *findings, const char *subject, const char *health,
                           const char *mend)
{
    JsonObject *finding = json_object_get_object_member(findings, subject);

    pbt_assert_json(finding, "{'health':'%s'}", health);
    pbt_assert_contains(pbt_string(finding, "mend"), mend);
}

static JsonObject *examine_broken(const char *breaking, const char *mending, int status)
{
    JsonObject *findings;

    pbt_shell("root", "%s", breaking);
    findings = examine("", status);
    pbt_shell("root", "%s", mending);
    return findings;
}

#define WITHOUT(path) "mv " path " /root/away", "mv /root/away " path
#define THEN_RESTART_POLKIT " && systemctl reset-failed && systemctl restart polkit"

static void test_a_fresh_installation_is_sound(void)
{
    g_autoptr(JsonObject) findings = examine("", 0);
    g_autoptr(PbtProcess) text = pbt_planctl("root", "doctor");

    pbt_assert_json(findings, "{'bus':{'health':'ok'},'polkit':{'health':'ok'},"
                              "'broker':{'health':'ok'},'escalator':{'health':'ok'},"
                              "'pam':{'health':'ok'},'agent':{'health':'ok'},"
                              "'bubblewrap':{'health':'ok'},'bypass':{'health':'ok'}}");
    pbt_assert_contains(pbt_string(findings, "escalator.message"), pbt_escalator());
    pbt_assert_status(text, 0);
    pbt_assert_contains(text->out, "ok       broker      planbrokerd answers\n");
}

static void test_no_bus(void)
{
    g_autoptr(JsonObject) findings = examine_broken("chmod 0 /run/dbus/system_bus_socket",
                                                    "chmod 666 /run/dbus/system_bus_socket", 1);

    assert_finding(findings, "bus", "broken", "systemctl start dbus");
    pbt_assert_json(findings, "{'polkit':{'health':'unknown'},'escalator':{'health':'unknown'}}");
}

static void test_no_polkit(void)
{
    g_autoptr(JsonObject) findings =
        examine_broken("systemctl mask --runtime --now polkit",
                       "systemctl unmask --runtime polkit" THEN_RESTART_POLKIT, 1);

    assert_finding(findings, "polkit", "broken", "Install polkitd");
}

static void test_no_actions(void)
{
    g_autoptr(JsonObject) findings = examine_broken(
        "mv /usr/share/polkit-1/actions/org.planbroker.policy /root" THEN_RESTART_POLKIT,
        "mv /root/org.planbroker.policy /usr/share/polkit-1/actions" THEN_RESTART_POLKIT, 1);

    assert_finding(findings, "polkit", "broken", "org.planbroker.policy");
}

static void test_a_bad_configuration(void)
{
    pbt_configure("Escalater=sudo");
    g_autoptr(JsonObject) findings = examine("", 1);

    assert_finding(findings, "broker", "broken", "planbroker.conf");
}

static void test_no_escalator(void)
{
    pbt_configure("Escalator=pkexec");
    g_autoptr(JsonObject) absent = examine_broken(WITHOUT("/usr/bin/pkexec"), 1);
    g_autoptr(JsonObject) powerless =
        examine_broken("chmod u-s /usr/bin/pkexec", "chmod u+s /usr/bin/pkexec", 1);

    assert_finding(absent, "escalator", "broken", "Install sudo or pkexec");
    assert_finding(powerless, "escalator", "broken", "Reinstall");
}

static void test_it_reads_the_configuration_as_the_broker_does(void)
{
    static const char *const cases[][2] = {
        {"\ufeff[Broker]\r\nEscalator=pkexec\r\n", "pkexec starts"},
        {"#Escalator=sudo\r[Broker]\r Escalator = pkexec\r", "pkexec starts"},
        {"[Broker]\nEscalator=SUDO\n", "sudo starts"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pbt_daemon_stop();
        pbt_write("root", PB_CONFIG_FILE, 0644, cases[i][0]);
        g_autoptr(JsonObject) findings = examine("", 0);

        pbt_assert_contains(pbt_string(findings, "escalator.message"), cases[i][1]);
    }
}

static void test_no_grant_for_sudo(void)
{
    g_autoptr(JsonObject) findings = examine_broken(WITHOUT("/etc/sudoers.d/planbroker"), 1);

    assert_finding(findings, "escalator", "broken", "/etc/sudoers.d/planbroker");
}

static void test_no_grant_for_pkexec(void)
{
    pbt_configure("Escalator=pkexec");
    g_autoptr(JsonObject) findings = examine_broken(
        "mv /usr/share/polkit-1/rules.d/50-planbroker.rules /root" THEN_RESTART_POLKIT,
        "mv /root/50-planbroker.rules /usr/share/polkit-1/rules.d" THEN_RESTART_POLKIT, 1);

    assert_finding(findings, "escalator", "broken", "50-planbroker.rules");
}

static void test_faults_of_pam(void)
{
    g_autoptr(JsonObject) absent = examine_broken(WITHOUT("/etc/pam.d/planbroker"), 1);
    g_autoptr(JsonObject) session = examine_broken(WITHOUT("/etc/pam.d/planbroker-session"), 1);
    g_autoptr(JsonObject) expired = examine_broken("chage -E 1 alice", "chage -E -1 alice", 1);

    assert_finding(absent, "pam", "broken", "/etc/pam.d/planbroker");
    assert_finding(session, "pam", "broken", "/etc/pam.d/planbroker-session");
    assert_finding(expired, "pam", "broken", "chage -l");
}

static void test_no_agent(void)
{
    g_autoptr(JsonObject) terminal = examine_broken(WITHOUT("/usr/bin/pkttyagent"), 0);
    g_autoptr(JsonObject) desktop = examine("DISPLAY=:7", 0);
    g_autoptr(PbtProcess) agent =
        pbt_start_on_terminal("alice", PBT_ARGV("sh", "-c", "pkttyagent --process $$; :"));

    assert_finding(terminal, "agent", "limited", "sudo planctl approve");
    assert_finding(desktop, "agent", "limited", "polkit agent");
    pbt_shell("root", "until grep -qs polkit-agent /proc/$(pgrep -P %d)/maps; do :; done",
              agent->pid);
    g_autoptr(JsonObject) mended = examine("DISPLAY=:7", 0);

    pbt_assert_json(mended, "{'agent':{'health':'ok'}}");
}

static void test_it_agrees_with_the_broker_about_limits(void)
{
    g_autoptr(JsonObject) findings = examine("", 0);
    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "--memory", "64M", "--cpu", "50",
                                              "--tasks", "9", "--", "true");

    if (check->status == 0)
        pbt_assert_json(findings, "{'cgroups':{'health':'ok'}}");
    else
        assert_finding(findings, "cgroups", "limited", "delegate the controllers");
}

static void test_faults_of_bubblewrap(void)
{
    g_autoptr(JsonObject) absent = examine_broken(WITHOUT("/usr/bin/bwrap"), 0);
    g_autoptr(JsonObject) confined =
        examine_as("root", "systemd-run -qP --uid=alice -p RestrictNamespaces=yes", 0);

    assert_finding(absent, "bubblewrap", "limited", "Install bubblewrap");
    assert_finding(confined, "bubblewrap", "limited", "user namespaces");
}

/* The real program, with the option's name changed, answers as one from before it had the option.
 */
static void test_an_old_bubblewrap(void)
{
    g_autoptr(JsonObject) findings = examine_broken(
        "cp /usr/bin/bwrap /root/away; sed -i s/--bind-fd/--bind-xx/g /usr/bin/bwrap",
        "mv /root/away /usr/bin/bwrap", 0);

    assert_finding(findings, "bubblewrap", "limited", "0.10.0");
    pbt_assert_contains(pbt_string(findings, "bubblewrap.message"), "too old");
}

/* Debian's kernel lacks AppArmor's setting, so a file shows it, and systemd denies the namespace.
 */
static void test_apparmors_restriction_is_named(void)
{
    pbt_write("root", PBT_SCRATCH "/kernel/apparmor_restrict_unprivileged_userns", 0644, "1\n");
    pbt_shell("root", "cp /proc/sys/kernel/overflow?id " PBT_SCRATCH "/kernel");
    g_autoptr(JsonObject) findings =
        examine_as("root",
                   "systemd-run -qP -p RestrictNamespaces=yes "
                   "-p BindReadOnlyPaths=" PBT_SCRATCH "/kernel:/proc/sys/kernel",
                   0);

    assert_finding(findings, "bubblewrap", "limited", "bwrap-userns-restrict");
    pbt_assert_contains(pbt_string(findings, "bubblewrap.message"), "AppArmor");
}

static void test_ways_round_the_broker_are_named(void)
{
    pbt_write("root", "/etc/sudoers.d/free", 0440, "alice ALL=(ALL) NOPASSWD: ALL\n");
    pbt_shell("root", "groupadd --users bob docker");
    g_autoptr(JsonObject) alices = examine("", 0);
    g_autoptr(JsonObject) admins = examine_as("admin", "", 0);
    g_autoptr(JsonObject) roots = examine_as("root", "", 0);
    pbt_shell("root", "rm -f /etc/sudoers.d/free; groupdel docker");

    assert_finding(alices, "bypass", "warning", "an account of its own");
    g_assert_cmpstr(pbt_string(alices, "bypass.message"), ==,
                    "sudo lets alice run ALL without a password");
    pbt_assert_json(admins, "{'bypass':{'health':'ok'}}");
    g_assert_cmpstr(pbt_string(roots, "bypass.message"), ==,
                    "sudo lets alice run ALL without a password; bob is in the group docker");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/doctor/a-fresh-installation-is-sound",
                               test_a_fresh_installation_is_sound);
    pbt_add("/doctor/no-bus", test_no_bus);
    pbt_add("/doctor/no-polkit", test_no_polkit);
    pbt_add("/doctor/no-actions", test_no_actions);
    pbt_add("/doctor/a-bad-configuration", test_a_bad_configuration);
    pbt_add("/doctor/no-escalator", test_no_escalator);
    pbt_add("/doctor/it-reads-the-configuration-as-the-broker-does",
            test_it_reads_the_configuration_as_the_broker_does);
    pbt_add("/doctor/no-grant-for-sudo", test_no_grant_for_sudo);
    pbt_add("/doctor/no-grant-for-pkexec", test_no_grant_for_pkexec);
    pbt_add("/doctor/faults-of-pam", test_faults_of_pam);
    pbt_add("/doctor/no-agent", test_no_agent);
    pbt_add("/doctor/it-agrees-with-the-broker-about-limits",
            test_it_agrees_with_the_broker_about_limits);
    pbt_add("/doctor/faults-of-bubblewrap", test_faults_of_bubblewrap);
    pbt_add("/doctor/an-old-bubblewrap", test_an_old_bubblewrap);
    pbt_add("/doctor/apparmors-restriction-is-named", test_apparmors_restriction_is_named);
    pbt_add("/doctor/ways-round-the-broker-are-named", test_ways_round_the_broker_are_named);
    return g_test_run();
}
