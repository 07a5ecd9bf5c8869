/* The other ways to install planbroker, from what tests/packaging/build made. */
#include "harness.h"

#define PACKAGES "/opt/tests/packages"

/* The steps that docs/install.md gives for after "meson install". */
#define ACTIVATE "systemd-sysusers; systemctl daemon-reload; systemctl reload dbus"

static void purge_the_debian_package(void)
{
    pbt_shell("root", "dpkg --purge planbroker");
    pbt_allow_all();
}

static void restore_the_debian_package(void)
{
    pbt_shell("root", "dpkg --install /opt/tests/install/*.deb");
}

static void assert_works(const char *planctl, const char *configuration)
{
    static const char *const ESCALATORS[] = {"sudo", "pkexec"};
    g_autofree char *complaints = pbt_shell_output(
        "root",
        "visudo --check >/dev/null; systemd-analyze verify --man=no planbroker.service 2>&1");

    g_assert_cmpstr(complaints, ==, "");
    pbt_write("alice", "/home/alice/work/file", 0644, "");
    for (gsize i = 0; i < G_N_ELEMENTS(ESCALATORS); i++) {
        pbt_shell("root", "echo Escalator=%s >>%s", ESCALATORS[i], configuration);
        pbt_daemon_stop();
        g_autofree char *uid = pbt_shell_output("alice", "%s run --root -- id -u", planctl);
        g_autoptr(JsonArray) started = pbt_journal(NULL, "step-started");

        g_assert_cmpstr(uid, ==, "0");
        pbt_assert_json(json_array_get_object_element(started, json_array_get_length(started) - 1),
                        "{'PLANBROKER_ESCALATOR':'%s'}", ESCALATORS[i]);
        pbt_shell("root", "sed -i '$d' %s", configuration);
    }
    pbt_assert_outcome("alice",
                       SEQ("{'op':'write-file','path':'/home/alice/work/new','text':'text'},"
                           "{'op':'sandbox','workspace':'/home/alice/work','do':" RUN(
                               "'cat','/workspace/new'") "}"),
                       "{'stdout':'text'}");
    /* Only planbroker's own PAM file has pam_access. */
    pbt_shell("root", "echo -:bob:ALL >/etc/security/access.conf");
    pbt_assert_outcome("bob", RUN("'true'"), "{'error':{'code':'account-denied'}}");
    pbt_shell("root", "truncate --size=0 /etc/security/access.conf");
}

static void assert_tree_works(const char *name, const char *planctl, const char *configuration)
{
    g_autofree char *stale = pbt_shell_output(
        "root",
        "cd " PACKAGES "/%s; grep -rlE 'planbroker-checkout|@[A-Z]+DIR@' . || true\n"
        "grep -rlE '(^|[^a-z])/(usr/libexec|etc)/planbroker' --exclude-dir=doc . || true",
        name);

    g_assert_cmpstr(stale, ==, "");
    purge_the_debian_package();
    /* Like meson, and unlike tar, cp leaves alone the directories that polkitd is watching. */
    pbt_shell("root", "cp -dr " PACKAGES "/%s/. /; " ACTIVATE, name);
    assert_works(planctl, configuration);
    pbt_daemon_stop();
    pbt_shell("root", "find " PACKAGES "/%s ! -type d -printf '/%%P\\n' | xargs rm -f", name);
    restore_the_debian_package();
}

static void test_a_clone_installs_with_the_default_directories(void)
{
    assert_tree_works("clone", "/usr/local/bin/planctl",
                      "/usr/local/etc/planbroker/planbroker.conf");
}

static void test_the_archive_installs_with_other_directories(void)
{
    assert_tree_works("archive", "/opt/broker/bin/planctl",
                      "/etc/opt/broker/planbroker/planbroker.conf");
}

static void test_the_rpm_installs_and_erases(void)
{
    purge_the_debian_package();
    /* rpm makes the account from version 4.19, which is newer than Debian 12's. */
    pbt_shell("root", "[[ $(rpm --version) == *' 4.18.'* ]] || userdel planbroker");
    pbt_write("root", "/etc/pam.d/system-auth", 0644, "account required pam_unix.so\n");
    pbt_shell("root", "rpm --install --nodeps " PACKAGES "/planbroker-*.$(uname -m).rpm\n"
                      "grep -q system-auth /etc/pam.d/planbroker\n"
                      "/usr/libexec/planbroker/shim/sudo -u postgres true");
    assert_works("/usr/bin/planctl", "/etc/planbroker/planbroker.conf");

    pbt_shell("root", "echo '# edited' >>/etc/sudoers.d/planbroker\n"
                      "! rpm --query planbroker-gtk || planbroker-review --version\n"
                      "rpm --erase --nodeps $(rpm --query --all 'planbroker*')");
    g_assert_false(pbt_broker_may_sudo());
    g_assert_false(pbt_exists("/usr/share/polkit-1/rules.d/50-planbroker.rules"));
    restore_the_debian_package();
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/installs/a-clone-installs-with-the-default-directories",
            test_a_clone_installs_with_the_default_directories);
    pbt_add("/installs/the-archive-installs-with-other-directories",
            test_the_archive_installs_with_other_directories);
    pbt_add("/installs/the-rpm-installs-and-erases", test_the_rpm_installs_and_erases);
    return g_test_run();
}
