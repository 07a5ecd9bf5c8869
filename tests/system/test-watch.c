/* Waiting from a cursor, the signal, and the debug messages that show what a client asks. */
#include "client.h"

#include <string.h>

#define DEBUG "G_MESSAGES_DEBUG=planbroker"
#define DROP_IN "/run/systemd/system/planbroker.service.d"

enum {
    /* Longer than a call's patience, so a Watch that is not woken fails the test. */
    FOREVER = 2000 * PBT_PATIENCE_SECONDS,
    MOMENT = 300,
};

/* Replaces `cursor`, and gives the first member of the reply. */
static GVariant *watch(PbtClient *client, const char *job, GVariant *arguments, GString *cursor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, job, "Watch", arguments, &error);
    const char *next;

    g_assert_no_error(error);
    g_variant_get_child(reply, 1, "&s", &next);
    g_string_assign(cursor, next);
    return g_variant_get_child_value(reply, 0);
}

static GVariant *ask_for(const GString *cursor, const char *topic, guint milliseconds)
{
    return g_variant_new("(s^asu)", cursor->str, PBT_ARGV(topic), milliseconds);
}

/* `topic` may be NULL. */
static void assert_news(PbtClient *client, const char *job, GString *cursor, const char *topic,
                        guint milliseconds, const char *pattern)
{
    g_autoptr(GVariant) text = watch(client, job, ask_for(cursor, topic, milliseconds), cursor);
    g_autoptr(JsonObject) result = pbt_parse(g_variant_get_string(text, NULL));

    pbt_assert_json(result, "%s", pattern);
}

/* `job` is the only pending one, or NULL for none. */
static void assert_pending(PbtClient *client, GString *cursor, guint milliseconds, const char *job)
{
    g_autoptr(GVariant) list =
        watch(client, NULL, g_variant_new("(su)", cursor->str, milliseconds), cursor);
    g_autofree const char **paths = g_variant_get_objv(list, NULL);
    g_autofree char *path = job ? g_strconcat(PBT_BUS_PATH "/jobs/", job, NULL) : NULL;

    g_assert_cmpstrv(paths, PBT_ARGV(path));
}

static char *submit_pending(PbtClient *client, const char *request)
{
    char *job = pbt_submit(client, "%s", request);

    json_object_unref(pbt_wait_for_approval(client, job, "console"));
    return job;
}

static void test_a_change_between_two_calls_is_not_missed(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GString) cursor = g_string_new(NULL);
    g_autofree char *job = submit_pending(alice, AS_ROOT(GATE));

    assert_news(alice, job, cursor, NULL, FOREVER, "{'state':'pending'}");
    pbt_approve(job);
    pbt_wait_at_gate();
    assert_news(alice, job, cursor, NULL, FOREVER, "{'state':'running'}");
    pbt_open_gate();
    assert_news(alice, job, cursor, NULL, FOREVER, "{'state':'succeeded'}");
    assert_news(alice, job, cursor, NULL, FOREVER, "{'state':'succeeded'}");
}

static void test_steps_and_output_wake_those_who_ask_for_them(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GString) cursor = g_string_new(NULL);

    pbt_allow_all();
    g_autofree char *job = pbt_submit(alice, SEQ(GATE "," SH("echo said; exec sleep 600")));
    pbt_wait_at_gate();
    assert_news(alice, job, cursor, NULL, FOREVER, "{'state':'running','stdout':''}");
    g_autoptr(GString) for_steps = g_string_new(cursor->str);
    g_autoptr(GString) for_state = g_string_new(cursor->str);

    pbt_open_gate();
    assert_news(alice, job, cursor, "output", FOREVER, "{'stdout':'said\\n'}");
    assert_news(alice, job, for_steps, "steps", FOREVER,
                "{'steps':[{'state':'exited'},{'state':'running'}]}");
    const gint64 since = g_get_monotonic_time();
    assert_news(alice, job, for_state, NULL, MOMENT, "{'state':'running'}");
    assert_news(alice, job, cursor, "output", MOMENT, "{'stdout':'said\\n'}");
    g_assert_cmpint(g_get_monotonic_time() - since, >=, G_TIME_SPAN_MILLISECOND * 2 * MOMENT);

    g_free(pbt_call_fails(alice, job, "Watch", ask_for(cursor, "gossip", 0), "InvalidRequest"));
    g_string_assign(cursor, "of another daemon");
    assert_news(alice, job, cursor, NULL, FOREVER, "{'state':'running'}");
    pbt_cancel(alice, job);
}

static void test_a_cursor_tells_only_of_the_callers_pending_jobs(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autoptr(GString) hers = g_string_new(NULL);
    g_autoptr(GString) his = g_string_new(NULL);

    assert_pending(alice, hers, FOREVER, NULL);
    assert_pending(bob, his, FOREVER, NULL);
    g_autofree char *before = g_strdup(his->str);
    g_autofree char *job = submit_pending(alice, AS_ROOT(RUN("'true'")));

    assert_pending(alice, hers, FOREVER, job);
    assert_pending(bob, his, MOMENT, NULL);
    g_assert_cmpstr(his->str, ==, before);
    g_free(pbt_call_fails(bob, job, "Watch", ask_for(his, NULL, 0), "NotFound"));
    pbt_cancel(alice, job);
    assert_pending(alice, hers, FOREVER, NULL);
}

/* A console whose call reached the next daemon would wait there, unknown, and miss others' plans.
 */
static void test_a_cursor_of_the_last_daemon_waits_for_nothing(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GString) cursor = g_string_new(NULL);

    assert_pending(alice, cursor, FOREVER, NULL);
    pbt_daemon_stop();
    assert_pending(alice, cursor, FOREVER, NULL);
}

static void on_signal(GDBusConnection *bus, const char *sender, const char *path,
                      const char *interface, const char *name, GVariant *content, gpointer heard)
{
    g_assert_cmpstr(path, ==, PBT_BUS_PATH);
    g_assert_cmpstr(name, ==, "PendingChanged");
    g_assert_cmpstr(g_variant_get_type_string(content), ==, "()");
    ++*(int *)heard;
}

static void expect_signal(int *heard)
{
    PBT_WAIT_UNTIL((g_main_context_iteration(NULL, FALSE), *heard > 0));
    g_assert_cmpint(*heard, ==, 1);
    *heard = 0;
}

static void test_the_signal_has_no_content_and_outlasts_the_daemon(void)
{
    static int heard;
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    g_dbus_connection_signal_subscribe(pbt_client_connection(bob), NULL, PBT_BUS_NAME, NULL, NULL,
                                       NULL, G_DBUS_SIGNAL_FLAGS_NONE, on_signal, &heard, NULL);
    /* The bus has the subscription once it has passed on a later call. */
    g_variant_unref(pbt_call(bob, NULL, "ListJobs", NULL, NULL));
    for (int daemon = 0; daemon < 2; daemon++) {
        g_autofree char *job = submit_pending(alice, AS_ROOT(RUN("'true'")));

        expect_signal(&heard);
        pbt_cancel(alice, job);
        expect_signal(&heard);
        pbt_daemon_stop();
    }
}

static guint count_calls(PbtProcess *planctl)
{
    pbt_finish(planctl);

    g_autofree char *both = g_strconcat(planctl->out, planctl->err, NULL);
    g_auto(GStrv) parts = g_strsplit(both, ": calling ", -1);

    g_assert_cmpuint(g_strv_length(parts), >, 1);
    return g_strv_length(parts) - 1;
}

static void test_planctl_asks_nothing_while_nothing_happens(void)
{
    pbt_configure("ApprovalTimeout=4");
    g_autoptr(PbtProcess) run =
        pbt_start("alice", NULL, PBT_ARGV("env", DEBUG, "planctl", "run", "--root", "--", "true"));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtProcess) logs =
        pbt_start("alice", NULL, PBT_ARGV("env", DEBUG, "planctl", "logs", "-f", job));
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("root", PBT_ARGV("env", DEBUG, "planctl", "approve", job));

    pbt_expect(console, "[y/N]");
    pbt_expect(console, "no longer pending: approval-timeout");
    g_assert_cmpuint(count_calls(run), <=, 5);
    g_assert_cmpuint(count_calls(logs), <=, 3);
    g_assert_cmpuint(count_calls(console), <=, 7);
}

static PbtProcess *try_to_run(const char *user)
{
    return pbt_run(user, NULL, PBT_ARGV("env", DEBUG, "planctl", "run", "--root", "--", "true"));
}

/* Both are Busy on the bus. */
static void test_planctl_tells_a_restart_from_a_full_quota(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_configure("MaxPendingPerUser=1");
    pbt_rule("if (id === 'run-as-self') return YES;");
    g_autofree char *pending = submit_pending(alice, AS_ROOT(RUN("'true'")));
    g_autoptr(PbtProcess) over_quota = try_to_run("alice");

    pbt_assert_status(over_quota, 125);
    pbt_assert_contains(over_quota->err, "Stream failed");
    pbt_assert_lacks(over_quota->err, "attempt 2");

    pbt_cancel(alice, pending);
    g_free(pbt_submit(alice, GATE));
    pbt_wait_at_gate();
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("root", PBT_ARGV("env", DEBUG, "planctl", "approve"));
    pbt_expect(console, "Waiting for plans");
    pbt_shell("root", "systemctl restart --no-block planbroker");
    pbt_expect(console, "Watch failed");
    g_autoptr(PbtProcess) too_early = try_to_run("bob");

    pbt_assert_contains(too_early->err, "attempt 2");
    pbt_open_gate();
    pbt_expect(console, "The broker was restarted");
    /* A daemon that is killed as it starts would hold up the next test's calls for 25 s. */
    pbt_expect(console, "Waiting for plans");
}

static void test_debug_messages_hold_nothing_of_a_plan(void)
{
    pbt_allow_all();
    pbt_write("root", DROP_IN "/debug.conf", 0644, "[Service]\nEnvironment=" DEBUG "\n");
    pbt_shell("root", "systemctl daemon-reload");
    g_autoptr(PbtProcess) run = pbt_run(
        "alice", NULL,
        PBT_ARGV(
            "env", DEBUG, "planctl", "run", "--json", "--reason", "tell-tale", "--label",
            "tell-tale", "--id", "tell-tale", "-c",
            "sudo TZ=tell-tale cat <<<tell-tale >tell-tale; sudo /tell-tale; sudo ls tell-tale"));
    g_autoptr(JsonObject) result = pbt_parse(run->out);

    g_free(pbt_refused("alice", "InvalidRequest", "{'op':'tell-tale'}"));
    pbt_daemon_stop();
    pbt_shell("root", "rm -r " DROP_IN "; systemctl daemon-reload; journalctl --sync");
    g_autofree char *log =
        pbt_shell_output("root", "journalctl -u planbroker -p debug..debug -o cat");
    g_autofree char *turn =
        g_strdup_printf("job %s: allowed, so it is running", pbt_string(result, "job"));

    pbt_assert_contains(log, turn);
    pbt_assert_contains(log, "fails with org.planbroker.Error.InvalidRequest");
    pbt_assert_lacks(log, "tell-tale");
    pbt_assert_contains(run->err, "calling Submit");
    pbt_assert_lacks(run->err, "tell-tale");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/watch/a-change-between-two-calls-is-not-missed",
            test_a_change_between_two_calls_is_not_missed);
    pbt_add("/watch/steps-and-output-wake-those-who-ask-for-them",
            test_steps_and_output_wake_those_who_ask_for_them);
    pbt_add("/watch/a-cursor-tells-only-of-the-callers-pending-jobs",
            test_a_cursor_tells_only_of_the_callers_pending_jobs);
    pbt_add("/watch/a-cursor-of-the-last-daemon-waits-for-nothing",
            test_a_cursor_of_the_last_daemon_waits_for_nothing);
    pbt_add("/watch/the-signal-has-no-content-and-outlasts-the-daemon",
            test_the_signal_has_no_content_and_outlasts_the_daemon);
    pbt_add("/watch/planctl-asks-nothing-while-nothing-happens",
            test_planctl_asks_nothing_while_nothing_happens);
    pbt_add("/watch/planctl-tells-a-restart-from-a-full-quota",
            test_planctl_tells_a_restart_from_a_full_quota);
    pbt_add("/watch/debug-messages-hold-nothing-of-a-plan",
            test_debug_messages_hold_nothing_of_a_plan);
    return g_test_run();
}
