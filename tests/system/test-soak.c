/* One daemon serves thousands of jobs of every ending, and keeps nothing of them. */
#include "fault.h"

enum {
    ROUNDS = 1250,
};

static void run_round(PbtClient *client, int round)
{
    static const char *const CASES[][2] = {
        {AS_ROOT(RUN("'id','-u'")), "{'state':'succeeded','stdout':'0\\n'}"},
        {PIPE(RUN("'seq','20000'") "," RUN("'wc','-l'")), "{'stdout':'20000\\n'}"},
        {TO_FILE("/home/alice/out", FROM_TEXT("x", RUN("'cat'"))), "{'state':'succeeded'}"},
        {FINALLY(RUN("'false'"), RUN("'true'")), "{'state':'failed','exit_code':1}"},
        {SEQ(RUN("'true'") "," RUN("'no-such-program'")), "{'exit_code':127}"},
        {AS_USER("bob", RUN("'true'")), "{'error':{'code':'policy-denied'}}"},
    };
    g_autofree char *approved =
        pbt_submit(client, "{'id':'%d','plan':" AS_USER("postgres", RUN("'true'")) "}", round);
    g_autofree char *cancelled = pbt_submit(client, GATE);

    pbt_approve(approved);
    pbt_cancel(client, cancelled);
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        pbt_assert_outcome("alice", CASES[i][0], CASES[i][1]);

    g_autoptr(JsonObject) ran = pbt_wait(client, approved);
    g_autoptr(JsonObject) stopped = pbt_wait(client, cancelled);
    pbt_assert_json(ran, "{'state':'succeeded'}");
    pbt_assert_json(stopped, "{'state':'cancelled'}");
}

static gint64 count(const char *what, GPid daemon)
{
    g_autofree char *text = pbt_shell_output("root", "daemon=%d; %s | wc -l", daemon, what);

    return g_ascii_strtoll(text, NULL, 10);
}

static void test_ten_thousand_jobs_leave_nothing(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(
        "if (/^run-/.test(id)) return {bob: NO, postgres: ASK}[action.lookup('user')] || YES;");
    pbt_configure("MaxKeptJobsPerUser=100");
    run_round(alice, 0);

    const GPid daemon = pbt_daemon_pid();
    const gint64 descriptors = count("ls /proc/$daemon/fd", daemon);
    for (int round = 1; round < ROUNDS; round++)
        run_round(alice, round);

    g_assert_cmpint(pbt_daemon_pid(), ==, daemon);
    pbt_wait_for_no_step();
    PBT_WAIT_UNTIL(count("ls /proc/$daemon/fd", daemon) <= descriptors);
    PBT_WAIT_UNTIL(count("pgrep --parent $daemon", daemon) == 1);
    g_assert_cmpint(count("ls /var/lib/planbroker/jobs/*.{ran,void}", daemon), <=, ROUNDS + 110);
    g_assert_cmpuint(pbt_count_records(NULL, "finished"), ==, (guint64)ROUNDS * 8);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/soak/ten-thousand-jobs-leave-nothing", test_ten_thousand_jobs_leave_nothing);
    return g_test_run();
}
