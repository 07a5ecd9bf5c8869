/* What a step finds around it, and what becomes of its output. */
#include "harness.h"

#define PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\\n"
#define SUDO "SUDO_GID=1000\\nSUDO_UID=1000\\nSUDO_USER=alice\\n"
#define SORTED_ENVIRONMENT PIPE(RUN("'printenv'") "," RUN("'sort'"))

static void test_the_environment_is_built_fresh(void)
{
    g_autoptr(JsonObject) root = NULL;
    g_autoptr(JsonObject) own = NULL;

    pbt_allow_all();
    root = pbt_execute("alice",
                       AS_ROOT(SETENV("DEBIAN_FRONTEND", "noninteractive", SORTED_ENVIRONMENT)));
    pbt_assert_json(root,
                    "{'stdout':'DEBIAN_FRONTEND=noninteractive\\nHOME=/root\\nLANG=C.UTF-8\\n"
                    "LOGNAME=root\\n" PATH "PLANBROKER_JOB=%s\\nSHELL=/bin/bash\\n" SUDO
                    "USER=root\\n'}",
                    pbt_string(root, "job"));
    own = pbt_execute("alice", SORTED_ENVIRONMENT);
    pbt_assert_json(own,
                    "{'stdout':'HOME=/home/alice\\nLANG=C.UTF-8\\nLOGNAME=alice\\n" PATH
                    "PLANBROKER_JOB=%s\\nSHELL=/bin/bash\\nUSER=alice\\n'}",
                    pbt_string(own, "job"));
}

static void test_nothing_else_is_inherited(void)
{
    static const char *const USERS[] = {"root", "alice", "admin"};

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(USERS); i++) {
        g_autofree char *ids = pbt_shell_output("root", "id %s", USERS[i]);
        /* ls itself has the directory open as 3. */
        g_autoptr(JsonObject) result = pbt_execute(
            "alice",
            AS_USER("%s", SEQ(RUN("'id'") "," RUN("'ls','/proc/self/fd'") "," RUN(
                              "'grep','-E','^(Umask|SigBlk|SigIgn)','/proc/self/status'"))),
            USERS[i]);

        pbt_assert_json(result,
                        "{'stdout':'%s\\n0\\n1\\n2\\n3\\nUmask:\\t0022\\n"
                        "SigBlk:\\t0000000000000000\\nSigIgn:\\t0000000000000000\\n'}",
                        ids);
    }
}

static void test_an_account_needs_no_home_and_no_shell(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_USER("service", RUN("'printenv','USER','HOME','SHELL'")),
                       "{'stdout':'service\\n/nonexistent\\n/usr/sbin/nologin\\n'}");
    pbt_assert_outcome("service", AS_ROOT(RUN("'printenv','SUDO_USER'")),
                       "{'stdout':'service\\n'}");
}

#define BY_NAME SH("echo out >/dev/stdout; echo err >/dev/stderr")

static void test_streams_open_by_name(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", BY_NAME, "{'stdout':'out\\n','stderr':'err\\n'}");
    pbt_assert_outcome("alice", SEQ(AS_USER("service", BY_NAME) "," BY_NAME),
                       "{'stdout':'out\\nout\\n','stderr':'err\\nerr\\n'}");
    pbt_assert_outcome("alice", PIPE(AS_USER("service", BY_NAME) "," RUN("'cat','/dev/stdin'")),
                       "{'stdout':'out\\n','stderr':'err\\n'}");
}

static void test_a_caller_needs_only_the_bus(void)
{
    g_autoptr(PbtProcess) caller = NULL;

    pbt_allow_all();
    caller = pbt_run("alice", NULL,
                     PBT_ARGV("setpriv", "--no-new-privs", "planctl", "run", "--root", "--", "grep",
                              "-E", "^(Uid|NoNewPrivs)", "/proc/self/status"));
    pbt_assert_status(caller, 0);
    g_assert_cmpstr(caller->out, ==, "Uid:\t0\t0\t0\t0\nNoNewPrivs:\t0\n");
}

static void test_the_last_bytes_of_a_quick_step_arrive(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_shell("root", "head -c 200000 <(yes 0123456789abcdefghi) >/srv/test/data");
    g_autofree char *data = pbt_read("/srv/test/data");

    /* Four at a time, for the sake of the races as much as for speed. */
    for (int round = 0; round < 125; round++) {
        g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);

        for (int i = 0; i < 4; i++)
            g_ptr_array_add(jobs, pbt_submit(alice, AS_ROOT(RUN("'cat','/srv/test/data'"))));
        for (guint i = 0; i < jobs->len; i++) {
            g_autoptr(JsonObject) result = pbt_wait(alice, jobs->pdata[i]);

            pbt_assert_json(result, "{'state':'succeeded','stdout_bytes':200000}");
            g_assert_true(g_str_equal(pbt_string(result, "stdout"), data));
        }
    }
}

static GBytes *read_output(PbtClient *client, const char *job, guint64 offset, guint length)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, job, "ReadOutput",
                                         g_variant_new("(stu)", "stdout", offset, length), &error);

    g_assert_no_error(error);
    g_autoptr(GVariant) bytes = g_variant_get_child_value(reply, 0);
    return g_variant_get_data_as_bytes(bytes);
}

static void test_bytes_that_are_no_text_can_be_read_exactly(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autoptr(JsonObject) result = pbt_execute("alice", RUN("'printf','a\\\\377b'"));
    g_autoptr(GBytes) bytes = read_output(alice, pbt_string(result, "job"), 1, 100);

    pbt_assert_json(result, "{'stdout':'a\\ufffdb','stdout_bytes':3}");
    g_assert_cmpmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "\377b", 2);
}

static void test_long_output_keeps_its_start_and_end(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_configure("MaxOutputBytes=1M");
    g_autoptr(JsonObject) result = pbt_execute("alice", RUN("'seq','1000000'"));
    g_autoptr(GBytes) end = read_output(alice, pbt_string(result, "job"), 6888896 - 8, 100);
    g_autofree char *middle =
        pbt_call_fails(alice, pbt_string(result, "job"), "ReadOutput",
                       g_variant_new("(stu)", "stdout", (guint64)3000000, 1), "NotFound");

    pbt_assert_json(result, "{'state':'succeeded','stdout_bytes':6888896,'stdout_truncated':true}");
    g_assert_true(g_str_has_prefix(pbt_string(result, "stdout"), "1\n2\n"));
    g_assert_true(g_str_has_suffix(pbt_string(result, "stdout"), "\n1000000\n"));
    g_assert_cmpuint(strlen(pbt_string(result, "stdout")), <, 257 * 1024);
    g_assert_cmpmem(g_bytes_get_data(end, NULL), g_bytes_get_size(end), "1000000\n", 8);
}

static void test_the_configuration_sets_path_and_variables(void)
{
    g_autofree char *refusal =
        pbt_refused("alice", "InvalidRequest", SETENV("APP_MODE", "x", RUN("'true'")));

    pbt_assert_contains(refusal, "APP_MODE");
    pbt_allow_all();
    pbt_write("root", "/srv/test/bin/tool", 0755, "#!/bin/sh\necho $APP_MODE $PATH\n");
    pbt_configure("Path=/srv/test/bin:/usr/bin\nAllowEnvironment=APP_*");
    pbt_assert_outcome("alice", AS_ROOT(SETENV("APP_MODE", "x", RUN("'tool'"))),
                       "{'stdout':'x /srv/test/bin:/usr/bin\\n'}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/environment/the-environment-is-built-fresh",
                               test_the_environment_is_built_fresh);
    pbt_add_for_each_escalator("/environment/nothing-else-is-inherited",
                               test_nothing_else_is_inherited);
    pbt_add_for_each_escalator("/environment/an-account-needs-no-home-and-no-shell",
                               test_an_account_needs_no_home_and_no_shell);
    pbt_add_for_each_escalator("/environment/streams-open-by-name", test_streams_open_by_name);
    pbt_add_for_each_escalator("/environment/a-caller-needs-only-the-bus",
                               test_a_caller_needs_only_the_bus);
    pbt_add("/environment/the-last-bytes-of-a-quick-step-arrive",
            test_the_last_bytes_of_a_quick_step_arrive);
    pbt_add("/environment/bytes-that-are-no-text-can-be-read-exactly",
            test_bytes_that_are_no_text_can_be_read_exactly);
    pbt_add("/environment/long-output-keeps-its-start-and-end",
            test_long_output_keeps_its_start_and_end);
    pbt_add("/environment/the-configuration-sets-path-and-variables",
            test_the_configuration_sets_path_and_variables);
    return g_test_run();
}
