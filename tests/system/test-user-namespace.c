/* planctl in a user namespace that maps its user to uid 0, as agents' sandboxes do. */
#include "client.h"

#define INSIDE(...) PBT_ARGV("unshare", "-r", "planctl", __VA_ARGS__)

static void test_the_user_is_who_they_are_outside(void)
{
    static const char *const cases[][2] = {
        {"unshare -r planctl run -- id -un", "alice"},
        {"unshare -r unshare -r planctl run -- id -un", "alice"},
        {"unshare --map-user=4321 --map-group=4321 planctl run -- id -un", "alice"},
        {"echo in | unshare -r planctl sudo cat", "in"},
        {"unshare -r planctl sudo printenv SUDO_USER", "alice"},
        {"unshare -r planctl sudo bash -c 'echo $SUDO_USER $SUDO_UID'", "alice 1000"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *said = pbt_shell_output("alice", "%s", cases[i][0]);

        g_assert_cmpstr(said, ==, cases[i][1]);
    }
}

static void test_each_command_reaches_the_broker(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/commands", 0644,
              "set -e\n"
              "planctl check -- id\n"
              "job=$(planctl run --detach -- echo hello)\n"
              "planctl wait $job; planctl show $job; planctl logs $job | grep hello\n"
              "planctl jobs | grep $job\n"
              "job=$(planctl run --detach -- sleep 600)\n"
              "planctl cancel $job; planctl show $job | grep cancelled\n");
    pbt_shell("alice", "unshare -r sh commands");
}

static void test_uid_0_there_is_not_root(void)
{
    g_autoptr(PbtProcess) asker = pbt_start("alice", NULL, INSIDE("run", "--root", "--", "id"));
    g_autofree char *job = expect_pending(asker);
    g_autoptr(PbtProcess) stranger = pbt_run("bob", NULL, INSIDE("cancel", job));
    g_autoptr(PbtProcess) reader = pbt_run("bob", NULL, INSIDE("audit"));

    pbt_assert_contains(reader->err, "you may not read");
    pbt_assert_status(stranger, 125);
    assert_state(job, "pending");
    pbt_approve(job);
    g_assert_cmpint(pbt_finish(asker), ==, 0);
}

static void test_no_prompt_is_attempted(void)
{
    g_autoptr(PbtProcess) asker =
        pbt_start_on_terminal("alice", INSIDE("run", "--root", "--", "id"));
    g_autofree char *job = expect_pending(asker);

    pbt_approve(job);
    g_assert_cmpint(pbt_finish(asker), ==, 0);
    pbt_assert_lacks(asker->out, "authentication agent");
}

static void test_doctor_blames_nothing(void)
{
    g_autoptr(PbtProcess) doctor =
        pbt_run("alice", NULL,
                PBT_ARGV("env", "DISPLAY=:7", "unshare", "-r", "planctl", "doctor", "--json"));
    g_autoptr(JsonObject) findings = pbt_parse(doctor->out);

    pbt_assert_status(doctor, 0);
    pbt_assert_json(findings, "{'escalator':{'health':'ok'},'pam':{'health':'ok'},"
                              "'agent':{'health':'unknown'},'bubblewrap':{'health':'unknown'}}");
    pbt_assert_contains(pbt_string(findings, "bubblewrap.message"), "user namespace");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/user-namespace/the-user-is-who-they-are-outside",
            test_the_user_is_who_they_are_outside);
    pbt_add("/user-namespace/each-command-reaches-the-broker",
            test_each_command_reaches_the_broker);
    pbt_add("/user-namespace/uid-0-there-is-not-root", test_uid_0_there_is_not_root);
    pbt_add("/user-namespace/no-prompt-is-attempted", test_no_prompt_is_attempted);
    pbt_add("/user-namespace/doctor-blames-nothing", test_doctor_blames_nothing);
    return g_test_run();
}
