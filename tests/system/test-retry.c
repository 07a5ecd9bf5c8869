/* The same input under the same id joins the first job, however the machine has changed. */
#include "client.h"
#include "model.h"

#include <signal.h>

#define COUNT "/home/alice/count"
/* What it prints and runs depends on the machine, and a second run leaves a second line. */
#define SCRIPT "ls -d *.log; cat $WHICH; tee -a ~/count <<<ran"

static void set_up(void)
{
    pbt_allow_all();
    pbt_shell("alice", "mkdir app; echo one >app/a.log; echo two >app/b.txt");
}

static void assert_joins(const char *user, const char *line)
{
    g_autofree char *output = pbt_shell_output(user, "%s", line);

    g_assert_cmpstr(output, ==, "a.log\none\nran");
    pbt_assert_file(COUNT, "ran\n");
}

static void test_a_script_joins_whatever_has_changed(void)
{
#define SEND "planctl run --id k -c 'set -u; " SCRIPT "'"
    set_up();
    assert_joins("alice", "cd app; WHICH=a.log " SEND);
    assert_joins("alice", "cd app; touch c.log; WHICH=a.log " SEND);
    assert_joins("alice", "cd app; umask 077; WHICH=b.txt " SEND);
    assert_joins("alice", "cd app; ! planctl check -c 'set -u; " SCRIPT "' >&2 && " SEND);
    pbt_daemon_stop();
    assert_joins("alice", "cd app; rm -r ../app; WHICH=a.log " SEND);
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 1);
    g_assert_cmpuint(pbt_count_records(NULL, "rejected"), ==, 0);
}

static void test_a_command_and_a_file_join_without_their_directory(void)
{
    set_up();
    pbt_shell("alice", "echo '{\"id\":\"f\",\"pipeline\":[[\"cat\",\"a.log\"]]}' >plan; cd app;"
                       "planctl run ../plan; planctl run --id c -- cat b.txt");
    g_autofree char *output =
        pbt_shell_output("alice", "jq -S . plan >same; cd app; rm -r ../app;"
                                  "planctl run ~/same; planctl run --id c -- cat b.txt");

    g_assert_cmpstr(output, ==, "one\ntwo");
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 2);
}

static void test_another_script_or_option_is_a_conflict(void)
{
    static const char *const OTHERS[] = {"-c 'id -u'", "--root -c 'id -un'", "--cwd / -c 'id -un'",
                                         "--timeout 9 -c 'id -un'", "-- id -un"};

    set_up();
    pbt_shell("alice", "planctl run --id k -c 'id -un'");
    for (gsize i = 0; i < G_N_ELEMENTS(OTHERS); i++) {
        g_autofree char *output =
            pbt_shell_output("alice", "planctl run --id k %s 2>&1 || echo $?", OTHERS[i]);

        pbt_assert_contains(output, "has this id and another request");
        g_assert_true(g_str_has_suffix(output, "\n125"));
    }
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 1);
}

static void test_a_pending_job_is_joined_with_its_input(void)
{
    const char *const *argv =
        PLANCTL("run", "--id", "k", "--cwd", "app", "--stdin", "-c", "sudo cat");
    g_autoptr(PbtProcess) first = NULL;
    g_autoptr(PbtProcess) again = NULL;

    pbt_shell("alice", "mkdir app");
    first = pbt_start("alice", "first\n", argv);
    g_autofree char *job = expect_pending(first);
    g_assert_no_errno(kill(first->pid, SIGKILL));
    again = pbt_start("alice", "second\n", argv);
    g_autofree char *joined = expect_pending(again);

    g_assert_cmpstr(joined, ==, job);
    pbt_approve(job);
    pbt_assert_status(again, 0);
    g_assert_cmpstr(again->out, ==, "second\n");
}

static void test_a_job_that_ran_nothing_is_sent_anew(void)
{
    const char *const *argv = PLANCTL("run", "--id", "k", "-c", "sudo id -un");

    pbt_rule("return NO;");
    g_autoptr(PbtProcess) denied = pbt_run("alice", NULL, argv);
    pbt_allow_all();
    g_autoptr(PbtProcess) allowed = pbt_run("alice", NULL, argv);

    pbt_assert_status(denied, 125);
    g_assert_cmpstr(allowed->out, ==, "root\n");
}

/* The request is the one that planctl sent before it knew of sources. */
static void test_a_job_that_was_stored_without_a_source_is_joined(void)
{
    set_up();
    pbt_assert_outcome("alice",
                       "{'id':'k','cwd':'/home/alice','plan':" AS_ROOT(RUN("'mkdir','made'")) "}",
                       "{'state':'succeeded'}");
    pbt_daemon_stop();
    pbt_shell("alice", "umask 022; planctl run --id k --root -- mkdir made");
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 1);
}

static void test_a_source_tells_nobody_else_anything(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    set_up();
    g_autofree char *job =
        pbt_submit(alice, "{'id':'k','source':'tell-tale','plan':" RUN("'id'") "}");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    g_autoptr(GVariant) found =
        pbt_call(alice, NULL, "Find", g_variant_new("(ss)", "k", "tell-tale"), NULL);
    g_autofree char *path = g_variant_print(found, FALSE);
    g_autofree char *referred = pbt_submit(alice, "{'id':'k','source':'tell-tale'}");

    pbt_assert_json(result, "{'state':'succeeded'}");
    pbt_assert_contains(path, job);
    g_assert_cmpstr(referred, ==, job);
    g_free(pbt_call_fails(alice, NULL, "Find", g_variant_new("(ss)", "k", "other"), "NotFound"));
    g_free(pbt_refused("alice", "NotFound", "{'id':'k','source':'other'}"));
    g_free(pbt_refused("alice", "InvalidRequest", "{'id':'k','source':'other','plan':1}"));
    g_free(pbt_call_fails(bob, NULL, "Find", g_variant_new("(ss)", "k", "tell-tale"), "NotFound"));
    g_free(pbt_refused("bob", "NotFound", "{'id':'k','source':'tell-tale'}"));

    g_autofree char *visible = pbt_shell_output(
        "root", "journalctl --sync; journalctl --all --output=verbose; planctl show --json %s",
        job);
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, "source:tell-tale", -1);
    pbt_shell("root", "grep -rq %s /var/lib/planbroker", hash);
    pbt_shell("bob", "! ls /var/lib/planbroker");
    pbt_assert_lacks(visible, "tell-tale");
    pbt_assert_lacks(visible, hash);
}

static void test_a_script_for_another_host_joins(void)
{
#define SEND_FAR "planctl run --host far --id k --cwd app -c 'WHICH=a.log; " SCRIPT "'"
    set_up();
    set_up_ssh("bob", "alice");
    assert_joins("bob", SEND_FAR);
    pbt_shell("alice", "rm -r app");
    assert_joins("bob", SEND_FAR);
    pbt_shell("bob", "! planctl run --host far --id k -c 'id -un'");
}

static void test_a_models_command_joins(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");

    set_up();
    for (int i = 0; i < 2; i++) {
        g_autoptr(JsonObject) answer =
            call(agent, "execute", "'id':'k','cwd':'app','command':'WHICH=a.log; " SCRIPT "'");

        pbt_assert_json(answer,
                        "{'isError':false,'structuredContent':{'stdout':'a.log\\none\\nran\\n'}}");
        pbt_shell("alice", "rm -rf app");
    }
    pbt_assert_file(COUNT, "ran\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/retry/a-script-joins-whatever-has-changed", test_a_script_joins_whatever_has_changed);
    pbt_add("/retry/a-command-and-a-file-join-without-their-directory",
            test_a_command_and_a_file_join_without_their_directory);
    pbt_add("/retry/another-script-or-option-is-a-conflict",
            test_another_script_or_option_is_a_conflict);
    pbt_add("/retry/a-pending-job-is-joined-with-its-input",
            test_a_pending_job_is_joined_with_its_input);
    pbt_add("/retry/a-job-that-ran-nothing-is-sent-anew", test_a_job_that_ran_nothing_is_sent_anew);
    pbt_add("/retry/a-job-that-was-stored-without-a-source-is-joined",
            test_a_job_that_was_stored_without_a_source_is_joined);
    pbt_add("/retry/a-source-tells-nobody-else-anything", test_a_source_tells_nobody_else_anything);
    pbt_add("/retry/a-script-for-another-host-joins", test_a_script_for_another_host_joins);
    pbt_add("/retry/a-models-command-joins", test_a_models_command_joins);
    return g_test_run();
}
