/* The broker needs no client of its own. */
#include "harness.h"

#define BROKER "busctl --json=short call " PBT_BUS_NAME " " PBT_BUS_PATH " " PBT_BUS_NAME " "
#define JOB "busctl --json=short call " PBT_BUS_NAME " %s org.planbroker.Job1 "
#define VALUE " | jq -rc '.data[0]'"

static void test_busctl_alone_drives_a_job(void)
{
    g_autofree char *request = pbt_json("{'id':'b','plan':" AS_ROOT(RUN("'id','-u'")) "}");
    g_autofree char *digest =
        pbt_shell_output("alice", BROKER "Check s '%s'" VALUE " | jq -r .digest", request);
    g_autofree char *job = pbt_shell_output("alice", BROKER "Submit s '%s'" VALUE, request);
    g_autofree char *listed = pbt_shell_output("root", BROKER "WaitPending ao 0" VALUE);
    g_autofree char *shown =
        pbt_shell_output("root", JOB "Describe" VALUE " | jq -r .text | grep .", job);

    pbt_assert_contains(listed, job);
    g_assert_cmpstr(shown, ==, "1. [ROOT] /usr/bin/id -u");
    pbt_shell("root", JOB "Approve s %s", job, digest);

    g_autofree char *text = pbt_shell_output("alice", BROKER "Execute s '%s'" VALUE, request);
    g_autofree char *bytes = pbt_shell_output("alice", JOB "ReadOutput stu stdout 0 9" VALUE, job);
    g_autoptr(JsonObject) result = pbt_parse(text);

    pbt_assert_json(result, "{'state':'succeeded','stdout':'0\\n','digest':'%s'}", digest);
    g_assert_cmpstr(bytes, ==, "[48,10]");
}

static void test_the_interface_can_be_introspected(void)
{
    g_autofree char *methods =
        pbt_shell_output("alice", "busctl introspect " PBT_BUS_NAME " " PBT_BUS_PATH);

    g_assert_true(
        g_regex_match_simple("^\\.Stream +method +s +ohhh ", methods, G_REGEX_MULTILINE, 0));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/busctl/busctl-alone-drives-a-job", test_busctl_alone_drives_a_job);
    pbt_add("/busctl/the-interface-can-be-introspected", test_the_interface_can_be_introspected);
    return g_test_run();
}
