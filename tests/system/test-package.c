/* The Debian package's life: install, upgrade, remove and purge. */
#include "harness.h"

#include "build-config.h"

#define INSTALL "dpkg --install /opt/tests/install/*.deb"
#define ONCE "{'id':'once','plan':" AS_ROOT(SH("echo ran | tee -a /srv/test/runs")) "}"

static void assert_works(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(RUN("'id','-u'")), "{'stdout':'0\\n'}");
}

static void test_the_system_accepts_its_files(void)
{
    g_autofree char *complaints =
        pbt_shell_output("root", "visudo --check --strict 2>&1 >/dev/null\n"
                                 "systemd-analyze verify planbroker.service 2>&1");

    g_assert_cmpstr(complaints, ==, "");
}

static void test_there_is_one_version_number(void)
{
    g_autofree char *versions =
        pbt_shell_output("alice", "{ dpkg-query -W -f '${Version}\\n' planbroker\n"
                                  "planctl --version\n" PB_PKGLIBEXECDIR "/planbrokerd --version\n"
                                  "grep ^Version: " PBT_SOURCE "/rpm/planbroker.spec\n"
                                  "} | awk '{ print $NF }'");

    g_assert_cmpstr(versions, ==, PB_VERSION "\n" PB_VERSION "\n" PB_VERSION "\n" PB_VERSION);
}

static void test_autopkgtest_passes(void)
{
    /* debian/files marks a tree as built, for which autopkgtest needs no dpkg-dev. */
    pbt_shell("root", "cp -r " PBT_SOURCE "/debian /srv/test; touch /srv/test/debian/files\n"
                      "autopkgtest --no-built-binaries --ignore-restrictions=isolation-container "
                      "/srv/test/ -- null");
}

static void test_a_plan_upgrades_the_broker_that_runs_it(void)
{
    pbt_allow_all();
    pbt_configure("ApprovalTimeout=77");
    pbt_shell("root", "cd /srv/test; dpkg-deb --raw-extract /opt/tests/install/*.deb new\n"
                      "sed -i 's/^Version: .*/&+1/' new/DEBIAN/control\n"
                      "printf '#!/bin/sh\\necho upgraded\\n' >new/usr/bin/new-tool\n"
                      "chmod 755 new/usr/bin/new-tool; dpkg-deb -Znone --build new new.deb");
    pbt_assert_outcome("alice", ONCE, "{'state':'succeeded'}");
    const GPid daemon = pbt_daemon_pid();

    pbt_assert_outcome(
        "alice",
        AS_ROOT(SEQ(REDIRECT("stdout", "'to':'dev-null'",
                             RUN("'dpkg','-i','/srv/test/new.deb'")) "," RUN("'new-tool'"))),
        "{'state':'succeeded','stdout':'upgraded\\n'}");
    g_assert_cmpint(pbt_daemon_pid(), ==, daemon);
    pbt_assert_file(PB_CONFIG_FILE, "[Broker]\nApprovalTimeout=77\n");

    pbt_daemon_stop();
    pbt_assert_outcome("alice", ONCE, "{'stdout':'ran\\n'}");
    pbt_assert_file("/srv/test/runs", "ran\n");
    pbt_shell("root", INSTALL);
}

static void test_removal_takes_every_grant_away(void)
{
    assert_works();
    pbt_configure("ApprovalTimeout=77");
    pbt_assert_outcome("alice", ONCE, "{'state':'succeeded'}");
    g_assert_true(pbt_broker_may_sudo());
    pbt_shell("root", "echo '# edited' >>/etc/sudoers.d/planbroker; dpkg --remove planbroker");

    g_autofree char *rules = pbt_shell_output(
        "root", "grep -rl planbroker /{etc,usr/share}/{polkit-1,dbus-1} | grep -v 10-test || true");
    g_assert_false(pbt_broker_may_sudo());
    g_assert_cmpstr(rules, ==, "");
    PBT_WAIT_UNTIL(pbt_count_processes(".*/usr/libexec/planbroker/.*") == 0);

    pbt_shell("root", INSTALL "; grep -q edited /etc/sudoers.d/planbroker");
    pbt_assert_file(PB_CONFIG_FILE, "[Broker]\nApprovalTimeout=77\n");
    pbt_assert_outcome("alice", ONCE, "{'stdout':'ran\\n'}");
    pbt_assert_file("/srv/test/runs", "ran\n");
    assert_works();
}

static void test_purge_leaves_only_the_account(void)
{
    assert_works();
    pbt_shell("root", "dpkg --purge planbroker");
    g_autofree char *left = pbt_shell_output(
        "root", "find /etc /usr /var/lib -iname '*planbroker*' ! -name '*-test-*'");

    g_assert_cmpstr(left, ==, "");
    pbt_shell("root", INSTALL);
    assert_works();
}

static void test_either_escalator_satisfies_it(void)
{
    static const char *const ESCALATORS[] = {"sudo", "pkexec"};

    for (gsize i = 0; i < G_N_ELEMENTS(ESCALATORS); i++) {
        /* The machine's desktop agents depend on pkexec. The link to sudo-rs is in no package. */
        pbt_shell("root",
                  "dpkg --purge planbroker\n"
                  "SUDO_FORCE_REMOVE=yes dpkg --purge --force-depends %s; " INSTALL "\n"
                  "find /usr/bin/ -name %s -exec mv {} /root/link ';'",
                  ESCALATORS[i], ESCALATORS[i]);
        assert_works();
        pbt_shell("root",
                  "[[ ! -L /root/link ]] || mv /root/link /usr/bin/%s\n"
                  "dpkg --install /var/cache/optional/%s_*.deb",
                  ESCALATORS[i], ESCALATORS[i]);
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/package/the-system-accepts-its-files", test_the_system_accepts_its_files);
    pbt_add("/package/there-is-one-version-number", test_there_is_one_version_number);
    pbt_add("/package/autopkgtest-passes", test_autopkgtest_passes);
    pbt_add_for_each_escalator("/package/a-plan-upgrades-the-broker-that-runs-it",
                               test_a_plan_upgrades_the_broker_that_runs_it);
    pbt_add("/package/removal-takes-every-grant-away", test_removal_takes_every_grant_away);
    pbt_add("/package/purge-leaves-only-the-account", test_purge_leaves_only_the_account);
    pbt_add("/package/either-escalator-satisfies-it", test_either_escalator_satisfies_it);
    return g_test_run();
}
