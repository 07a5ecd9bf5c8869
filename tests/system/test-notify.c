/* planctl approve --notify tells a command of each question, as data, and never waits for it. */
#include "client.h"
#include "value-nodes.h"

#include <signal.h>

#define HOOK "/srv/test/hook"
#define NOTES PBT_SCRATCH "/notes"
#define ID AS_ROOT(RUN("'id'"))
/* Keeps all that it is given, and then adds a line to the log. */
#define RECORD                                                                                     \
    "name=$PLANBROKER_JOB_ID-$PLANBROKER_QUESTION-$PLANBROKER_EVENT\n"                             \
    "cat >$name.json; env >$name.env; printf '[%s]' \"$@\" >$name.argv; echo $name >>log\n"

static void write_hook(const char *script)
{
    g_autofree char *text = g_strconcat("#!/bin/sh\ncd " NOTES "\n", script, NULL);

    pbt_write("root", HOOK, 0755, text);
    pbt_shell("root", "mkdir -pm 777 " NOTES "; install -m 666 /dev/null " NOTES "/log");
}

static PbtProcess *start_watcher(const char *user, const char *command, const char *whose)
{
    PbtProcess *watcher = pbt_start(user, NULL, PLANCTL("approve", "--notify", command));

    pbt_expect(watcher, whose);
    return watcher;
}

static gboolean log_has(const char *text)
{
    g_autofree char *log = pbt_read(NOTES "/log");

    return strstr(log, text) != NULL;
}

/* `event` is such as "1-waiting". */
static char *await_note(const char *job, const char *event, const char *kind)
{
    g_autofree char *name = g_strdup_printf("%s-%s", job, event);
    g_autofree char *path = g_strdup_printf(NOTES "/%s.%s", name, kind);

    PBT_WAIT_UNTIL(log_has(name));
    return pbt_read(path);
}

static void assert_told(const char *job, const char *event, const char *pattern)
{
    g_autofree char *text = await_note(job, event, "json");
    g_autoptr(JsonObject) object = pbt_parse(text);

    pbt_assert_json(object, "%s", pattern);
}

static void test_a_plan_is_announced_and_withdrawn(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, "{'reason':'Who am I?','label':'bot','plan':" ID "}");
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");

    write_hook(RECORD);
    g_autoptr(PbtProcess) watcher = start_watcher("root", HOOK, "everybody's plans");
    g_autofree char *text = await_note(job, "1-waiting", "json");
    g_autofree char *environment = await_note(job, "1-waiting", "env");
    g_autoptr(JsonObject) told = pbt_parse(text);

    pbt_assert_json(told,
                    "{'event':'waiting','job':'%s','question':1,'state':'pending','label':'bot',"
                    "'requester':'alice','reason':'Who am I?','summary':'[ROOT] /usr/bin/id',"
                    "'approve':'planctl approve %s'}",
                    job, job);
    g_assert_cmpint(pbt_int(told, "expires_in"), >, 0);
    pbt_assert_contains(environment, "PLANBROKER_REQUESTER=alice\n");
    pbt_assert_contains(environment, "PLANBROKER_REASON=Who am I?\n");
    pbt_assert_lacks(environment, "PLANBROKER_JOB=");

    pbt_shell("root", "planctl deny %s", job);
    assert_told(job, "1-decided", "{'event':'decided','state':'denied','reason':'Who am I?'}");
    kill(watcher->pid, SIGTERM);
    pbt_assert_status(watcher, 128 + SIGTERM);
    pbt_shell("root", "test $(wc -l <" NOTES "/log) = 2");
}

static void test_the_watcher_neither_starts_nor_keeps_the_daemon(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_configure("IdleTimeout=1");
    write_hook(RECORD);
    g_autoptr(PbtProcess) watcher = start_watcher("root", HOOK, "everybody's plans");
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);

    for (int round = 0; round < 2; round++) {
        g_autofree char *job = pbt_submit(alice, ID);

        assert_told(job, "1-waiting", "{}");
        pbt_approve(job);
        assert_told(job, "1-decided", "{}");
        PBT_WAIT_UNTIL(pbt_daemon_pid() == 0);
    }
    /* Nothing wakes it, and so nothing can start the daemon. */
    pbt_shell("root",
              "count() { cat /proc/%d/task/*/status | grep ctxt_switches; }\n"
              "until before=$(count); sleep 2; [[ $before == $(count) ]]; do :; done",
              watcher->pid);
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
    g_assert_false(pbt_poll(watcher));
}

static void test_a_plan_is_withdrawn_when_the_daemon_dies(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    write_hook(RECORD);
    g_autoptr(PbtProcess) watcher = start_watcher("root", HOOK, "everybody's plans");
    g_autofree char *job = pbt_submit(alice, ID);

    assert_told(job, "1-waiting", "{}");
    pbt_daemon_kill();
    assert_told(job, "1-decided", "{'state':'unknown'}");
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
}

#define SHELL_SYNTAX "$(touch " NOTES "/made); touch " NOTES "/made"

static void test_hostile_text_stays_data_and_no_shell_reads_the_command(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    write_hook(RECORD);
    g_autoptr(PbtProcess) watcher =
        start_watcher("root", HOOK " 'a b' $PLANBROKER_REASON * ; true", "everybody's plans");
    g_autofree char *job =
        pbt_submit(alice, "{'reason':'" SHELL_SYNTAX "\\nA=\\u001b[2J\\u202e','plan':%s}",
                   AS_ROOT(RUN("'echo','\\nB=" SHELL_SYNTAX "'")));
    g_autofree char *arguments = await_note(job, "1-waiting", "argv");
    g_autofree char *environment = await_note(job, "1-waiting", "env");

    g_assert_cmpstr(arguments, ==, "[a b][$PLANBROKER_REASON][*][;][true]");
    pbt_assert_contains(environment, "PLANBROKER_REASON=" SHELL_SYNTAX "\\nA=\\x1b[2J\\u202e\n");
    pbt_assert_lacks(environment, "\nB=");
    assert_told(job, "1-waiting", "{'reason':'" SHELL_SYNTAX "\\nA=\\u001b[2J\\u202e'}");
    g_assert_false(pbt_exists(NOTES "/made"));
}

static void test_each_later_question_is_announced(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    write_hook(RECORD);
    g_autoptr(PbtProcess) watcher = start_watcher("root", HOOK, "everybody's plans");
    g_autofree char *job =
        pbt_submit(alice, SEQ(ID, FETCH("v", "/a"), AS_ROOT(RUN("'basename'," V("v")))));
    g_autofree char *order = g_strdup_printf(
        "%s-1-waiting\n%s-1-decided\n%s-2-waiting\n%s-2-decided\n", job, job, job, job);

    assert_told(job, "1-waiting", "{'state':'pending'}");
    pbt_approve(job);
    assert_told(job, "2-waiting", "{'state':'running','question':2}");
    pbt_approve(job);
    assert_told(job, "2-decided", "{}");
    pbt_assert_file(NOTES "/log", order);
}

static void test_a_command_that_hangs_or_fails_holds_up_no_other_job(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    write_hook("case $PLANBROKER_EVENT-$PLANBROKER_REASON in\n"
               "waiting-hang) sleep 4711 & sleep 4711 ;;\n"
               "waiting-fail) exit 3 ;;\n"
               "esac\n" RECORD);
    g_autoptr(PbtProcess) watcher = start_watcher("root", HOOK, "everybody's plans");
    g_autofree char *hangs = pbt_submit(alice, "{'reason':'hang','plan':" ID "}");

    PBT_WAIT_UNTIL(pbt_count_processes("sleep 4711") == 2);
    pbt_cancel(alice, hangs);
    g_autofree char *fails = pbt_submit(alice, "{'reason':'fail','plan':" ID "}");
    pbt_expect(watcher, "failed: Child process exited with code 3");
    pbt_cancel(alice, fails);
    assert_told(fails, "1-decided", "{'state':'cancelled'}");
    g_assert_false(log_has(hangs));

    pbt_expect(watcher, "was killed at its limit of 20 s");
    assert_told(hangs, "1-decided", "{'state':'cancelled'}");
    PBT_WAIT_UNTIL(pbt_count_processes("sleep 4711") == 0);
}

static void test_a_watcher_that_ends_leaves_no_command(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) watcher = start_watcher("alice", "sleep 4712", "your own plans");
    g_autofree char *job = pbt_submit(alice, ID);

    PBT_WAIT_UNTIL(pbt_count_processes(".*/sleep 4712") == 1);
    kill(watcher->pid, SIGTERM);
    pbt_assert_status(watcher, 128 + SIGTERM);
    g_assert_cmpint(pbt_count_processes(".*/sleep 4712"), ==, 0);
}

static void assert_sees(const char *user, const char *const *argv, const char *whose,
                        gboolean everybody)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *other = pbt_submit(alice, ID);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, other, "console");
    g_autoptr(PbtProcess) watcher = pbt_start(user, NULL, argv);
    g_autofree char *own = pbt_submit(bob, ID);

    pbt_expect(watcher, whose);
    assert_told(own, "1-waiting", "{'requester':'bob'}");
    if (everybody)
        assert_told(other, "1-waiting", "{'requester':'alice'}");
    kill(watcher->pid, SIGTERM);
    pbt_finish(watcher);
    g_assert_cmpint(log_has(other), ==, everybody);
    pbt_cancel(alice, other);
    pbt_cancel(bob, own);
}

static void test_other_users_plans_take_a_rule(void)
{
    write_hook(RECORD);
    assert_sees("bob", PLANCTL("approve", "--notify", HOOK), "your own plans only; to see", FALSE);
    pbt_rule("if (id === 'review-jobs' && subject.user === 'bob') return YES;");
    assert_sees("bob", PLANCTL("approve", "--notify", HOOK), "everybody's plans", TRUE);
    assert_sees("bob", PLANCTL("approve", "--own", "--notify", HOOK), "own plans only\n", FALSE);
}

static void test_the_console_notifies_too_and_keeps_its_terminal(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, ID);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");

    write_hook(
        "echo scribble; echo scribble >&2\n"
        "if [ -t 0 ] || [ -t 1 ] || [ -t 2 ] || true </dev/tty; then touch terminal; fi\n" RECORD);
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("admin", PLANCTL("approve", "--notify", HOOK));

    pbt_type_password(console, "admin");
    assert_told(job, "1-waiting", "{'requester':'alice'}");
    answer_at(console, job, "y\n");
    assert_told(job, "1-decided", "{}");
    pbt_expect(console, "Waiting for plans");
    pbt_type(console, "\003");
    pbt_assert_status(console, 128 + SIGINT);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'succeeded'}");
    pbt_assert_lacks(console->out, "scribble");
    g_assert_false(pbt_exists(NOTES "/terminal"));
}

static void test_what_makes_no_sense_is_refused_at_the_start(void)
{
    static const char *const CASES[][3] = {
        {"no-such-program", NULL, "finds no program \"no-such-program\""},
        {"/etc/passwd", NULL, "finds no program"},
        {"echo 'a", NULL, "cannot be read"},
        {"", NULL, "cannot be read"},
        {"true", "k3f9x2ab", "takes no ID"},
        {"true", "--host=far", "only of this host's plans"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(PbtProcess) refused =
            pbt_planctl("alice", "approve", "--notify", CASES[i][0], CASES[i][1]);

        pbt_assert_status(refused, 125);
        pbt_assert_contains(refused->err, CASES[i][2]);
    }
}

static void test_the_unit_in_the_docs_works(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    write_hook(RECORD);
    pbt_shell("root", "sed -n '/^\\[Unit/,/^WantedBy/p' " PBT_SOURCE "/docs/notify.md "
                      ">/run/systemd/system/plan-notify.service\n"
                      "cp " HOOK " /usr/local/bin/plan-notify; systemctl start plan-notify");
    g_autofree char *job = pbt_submit(alice, ID);

    assert_told(job, "1-waiting", "{'requester':'alice'}");
    pbt_shell("root", "systemctl stop plan-notify; test $(systemctl show -P Result plan-notify) = "
                      "success\n"
                      "rm /run/systemd/system/plan-notify.service /usr/local/bin/plan-notify");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/notify/a-plan-is-announced-and-withdrawn", test_a_plan_is_announced_and_withdrawn);
    pbt_add("/notify/the-watcher-neither-starts-nor-keeps-the-daemon",
            test_the_watcher_neither_starts_nor_keeps_the_daemon);
    pbt_add("/notify/a-plan-is-withdrawn-when-the-daemon-dies",
            test_a_plan_is_withdrawn_when_the_daemon_dies);
    pbt_add("/notify/hostile-text-stays-data-and-no-shell-reads-the-command",
            test_hostile_text_stays_data_and_no_shell_reads_the_command);
    pbt_add("/notify/each-later-question-is-announced", test_each_later_question_is_announced);
    pbt_add("/notify/a-command-that-hangs-or-fails-holds-up-no-other-job",
            test_a_command_that_hangs_or_fails_holds_up_no_other_job);
    pbt_add("/notify/a-watcher-that-ends-leaves-no-command",
            test_a_watcher_that_ends_leaves_no_command);
    pbt_add("/notify/other-users-plans-take-a-rule", test_other_users_plans_take_a_rule);
    pbt_add("/notify/the-console-notifies-too-and-keeps-its-terminal",
            test_the_console_notifies_too_and_keeps_its_terminal);
    pbt_add("/notify/what-makes-no-sense-is-refused-at-the-start",
            test_what_makes_no_sense_is_refused_at_the_start);
    pbt_add("/notify/the-unit-in-the-docs-works", test_the_unit_in_the_docs_works);
    return g_test_run();
}
