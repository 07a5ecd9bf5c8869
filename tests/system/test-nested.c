/* sudo inside a step of the requester's own. */
#include "client.h"

#define INSTALLER "/home/alice/install.sh"
#define OWN_STEPS "if (action.lookup('user') == 'alice') return YES;"

static void write_installer(void)
{
    pbt_write("alice", INSTALLER, 0755, "#!/bin/sh\nsudo id -un\n");
    pbt_write("alice", "/home/alice/Makefile", 0644, "install:\n\t@sudo id -un\n");
}

static void test_it_names_its_parent(void)
{
    static const char *const SCRIPTS[] = {"./install.sh", "make install",
                                          "echo -un | xargs sudo id", "PATH=/usr/bin ./install.sh"};

    write_installer();
    pbt_rule(OWN_STEPS);
    for (gsize i = 0; i < G_N_ELEMENTS(SCRIPTS); i++) {
        g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "-c", SCRIPTS[i]));
        g_autofree char *job = expect_pending(run);
        g_autofree char *parent =
            pbt_shell_output("alice", "planctl jobs --quiet | tail -n 2 | sed -n 1p");
        g_autoptr(JsonObject) result = result_of(job);
        g_autoptr(JsonArray) records = pbt_journal(job, "requested");

        pbt_assert_json(result, "{'parent':'%s','state':'pending'}", parent);
        pbt_assert_json(json_array_get_object_element(records, 0), "{'PLANBROKER_PARENT':'%s'}",
                        parent);
        pbt_shell("root", "planctl show %s | grep -x 'Part of job %s'", job, parent);
        pbt_approve(job);
        pbt_finish(run);
        pbt_assert_status(run, 0);
        g_assert_cmpstr(run->out, ==, "root\n");
    }
}

static void test_it_ends_with_its_parent(void)
{
    pbt_allow_all();
    pbt_write("alice", INSTALLER, 0755, "#!/bin/sh\nsudo " PBT_BIN "/gate\n");
    g_autofree char *parent = pbt_shell_output("alice", "planctl run --detach -- " INSTALLER);

    pbt_wait_at_gate();
    g_autofree char *job = newest_job("alice");

    pbt_shell("alice", "planctl cancel %s", parent);
    g_autoptr(JsonObject) result = outcome_of(job);
    pbt_assert_json(result, "{'parent':'%s','state':'cancelled'}", parent);
}

static void test_only_an_own_job_is_a_parent(void)
{
    pbt_allow_all();
    g_autoptr(JsonObject) bobs = pbt_execute("bob", RUN("'true'"));
    g_autofree char *message =
        pbt_refused("alice", "InvalidRequest", "{'parent':'%s','plan':" RUN("'true'") "}",
                    pbt_string(bobs, "job"));

    pbt_assert_contains(message, "/parent: you have no job");
    pbt_shell("alice", "PLANBROKER_JOB=gone planctl sudo true; planctl sudo planctl sudo true");
    pbt_shell("root", "test $(planctl jobs --json | jq '[.[].parent | values] | length') = 0");
}

static void test_the_dialog_goes_to_the_parents_agent(void)
{
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(admin);

    pbt_rule("if (action.lookup('user') == 'admin') return YES;");
    g_autofree char *parent = pbt_submit(admin, SH("sudo id -un"));
    g_autofree char *line = g_strdup_printf("job %s.", parent);

    pbt_expect(agent, line);
    pbt_type_password(agent, "admin");
    g_autoptr(JsonObject) result = pbt_wait(admin, parent);
    pbt_assert_json(result, "{'state':'succeeded','stdout':'root\\n'}");
}

static void test_the_parent_lends_no_rule(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = NULL;

    pbt_rule(OWN_STEPS "if (id == 'approve-plan' && subject.pid == %d) return YES;",
             pbt_client_pid(alice));
    g_autofree char *parent = pbt_submit(alice, SH("sudo id -un"));

    PBT_WAIT_UNTIL(pbt_count_records(NULL, "requested") == 2);
    job = newest_job("alice");
    g_autoptr(JsonObject) result = pbt_wait_for_approval(alice, job, "console");
    pbt_assert_json(result, "{'parent':'%s','approval':{'why':'no-agent'}}", parent);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/nested/sudo-in-a-step-is-a-job-that-names-its-parent", test_it_names_its_parent);
    pbt_add("/nested/it-ends-with-its-parent", test_it_ends_with_its_parent);
    pbt_add("/nested/only-an-own-job-is-a-parent", test_only_an_own_job_is_a_parent);
    pbt_add("/nested/the-dialog-goes-to-the-parents-agent",
            test_the_dialog_goes_to_the_parents_agent);
    pbt_add("/nested/the-parent-lends-no-rule", test_the_parent_lends_no_rule);
    return g_test_run();
}
