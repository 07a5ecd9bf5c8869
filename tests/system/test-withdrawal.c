/* A prompt that is no longer wanted. polkitd 122 deadlocks if it gets CancelCheckAuthorization just
 * as the prompt's agent fails, so the broker never sends that. */
#include "client.h"

#include <signal.h>

#define CANCEL "CancelCheckAuthorization"
#define MARK PBT_SCRATCH "/ran"

static PbtProcess *overhear(const char *match)
{
    PbtProcess *monitor = pbt_start("root", NULL, PBT_ARGV("busctl", "monitor", "--match", match));

    pbt_expect(monitor, "Monitoring");
    return monitor;
}

static void assert_a_killed_prompt_gets_no_cancel(const char *user, const char *const *argv)
{
    g_autoptr(PbtProcess) monitor = overhear("type=method_call,member=" CANCEL);
    g_autoptr(PbtProcess) killed = pbt_start_on_terminal(user, argv);

    pbt_expect(killed, "Password: ");
    g_assert_no_errno(kill(killed->pid, SIGKILL));

    /* A user's next prompt opens only when the broker is done with the last. */
    g_autoptr(PbtProcess) next = pbt_start_on_terminal(user, argv);
    pbt_expect(next, "Password: ");
    g_assert_false(pbt_poll(monitor));
    pbt_assert_lacks(monitor->out, CANCEL);
}

static void test_a_console_is_killed_at_its_prompt(void)
{
    assert_a_killed_prompt_gets_no_cancel("admin", PLANCTL("approve"));
}

static void test_a_requester_is_killed_at_its_prompt(void)
{
    assert_a_killed_prompt_gets_no_cancel("alice", PLANCTL("run", "--root", "--", "true"));
}

static void test_a_prompt_is_closed_without_a_cancel(void)
{
    g_autoptr(PbtProcess) monitor = overhear("type=method_call");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job = pbt_submit(alice, AS_ROOT(RUN("'true'")));

    pbt_expect(agent, "Password: ");
    pbt_cancel(alice, job);
    pbt_expect(monitor, "CancelAuthentication");
    pbt_assert_lacks(monitor->out, CANCEL);
}

/* The agent hears nothing while it reads a password. */
static void test_an_answer_to_a_withdrawn_prompt_does_not_count(void)
{
    g_autoptr(PbtClient) first = pbt_client_new("alice");
    g_autoptr(PbtClient) second = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(first);
    g_autofree char *job = pbt_submit(first, AS_ROOT(RUN("'touch','" MARK "'")));

    PBT_WAIT_UNTIL(!pbt_poll(agent) && strstr(agent->out, "Password: "));
    g_variant_unref(pbt_call(second, job, "Ask", NULL, NULL));
    pbt_type_password(agent, "admin");
    pbt_expect(agent, "==== AUTHENTICATION ");
    json_object_unref(pbt_wait_for_approval(second, job, "console"));
    assert_state(job, "pending");
    g_assert_false(pbt_exists(MARK));
}

/* The daemon is stopped, so that it finds polkit's "no" and the news of the death together. */
static void test_a_requester_that_dies_with_its_agent_has_refused_nothing(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job = pbt_submit(alice, "{'id':'k','plan':" AS_ROOT(RUN("'true'")) "}");
    g_autoptr(PbtClient) root = pbt_client_new("root");
    const GPid daemon = pbt_daemon_pid();

    pbt_expect(agent, "Password: ");
    g_autoptr(PbtProcess) monitor =
        overhear("type=method_return,sender=org.freedesktop.PolicyKit1");
    g_assert_no_errno(kill(daemon, SIGSTOP));
    g_assert_no_errno(kill(agent->pid, SIGKILL));
    pbt_expect(monitor, "BOOLEAN false");
    g_autoptr(PbtProcess) departures = overhear("member=NameOwnerChanged");
    g_autofree char *name =
        g_strdup_printf("\"%s\"", g_dbus_connection_get_unique_name(pbt_client_connection(alice)));
    g_clear_pointer(&alice, pbt_client_free);
    pbt_expect(departures, name);
    g_assert_no_errno(kill(daemon, SIGCONT));

    g_autoptr(JsonObject) result = pbt_wait_for_approval(root, job, "console");
    pbt_assert_json(result, "{'state':'pending','approval':{'why':'requester-left'}}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/withdrawal/a-console-is-killed-at-its-prompt",
            test_a_console_is_killed_at_its_prompt);
    pbt_add("/withdrawal/a-requester-is-killed-at-its-prompt",
            test_a_requester_is_killed_at_its_prompt);
    pbt_add("/withdrawal/a-prompt-is-closed-without-a-cancel",
            test_a_prompt_is_closed_without_a_cancel);
    pbt_add("/withdrawal/an-answer-to-a-withdrawn-prompt-does-not-count",
            test_an_answer_to_a_withdrawn_prompt_does_not_count);
    pbt_add("/withdrawal/a-requester-that-dies-with-its-agent-has-refused-nothing",
            test_a_requester_that_dies_with_its_agent_has_refused_nothing);
    return g_test_run();
}
