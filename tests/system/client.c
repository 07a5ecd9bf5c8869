#include "client.h"

char *expect_pending(PbtProcess *planctl)
{
    g_autoptr(GRegex) notice =
        g_regex_new("planctl approve (?:--host \\S+ )?(\\w+)\n", G_REGEX_DEFAULT, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    char *job = NULL;

    pbt_expect(planctl, "planctl approve ");
    pbt_expect(planctl, "\n");
    g_assert_true(g_regex_match(notice, *planctl->err ? planctl->err : planctl->out, 0, &match));
    do {
        g_free(job);
        job = g_match_info_fetch(match, 1);
    } while (g_match_info_next(match, NULL));
    return job;
}

char *newest_job(const char *user)
{
    return pbt_shell_output(user, "planctl jobs --quiet | tail -n 1");
}

JsonObject *result_of(const char *job)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");

    return pbt_result(root, job);
}

JsonObject *outcome_of(const char *job)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");

    return pbt_wait(root, job);
}

gboolean has_question(PbtClient *client, const char *job, int number)
{
    g_autoptr(JsonObject) result = pbt_result(client, job);

    if (pbt_find(result, "exit_code"))
        pbt_assert_json(result, "{'state':'running'}");
    return pbt_find(result, "approval.question") && pbt_int(result, "approval.question") == number;
}

void assert_state(const char *job, const char *state)
{
    g_autoptr(JsonObject) result = result_of(job);

    g_assert_cmpstr(pbt_string(result, "state"), ==, state);
}

void assert_decision_at(const char *place, const char *user, const char *request,
                        const char *decision)
{
    g_autoptr(JsonObject) preview = pbt_check(user, "%s", request);

    if (!g_str_equal(pbt_string(preview, "decision"), decision))
        g_error("%s: %s, not %s, for\n%s", place, pbt_string(preview, "decision"), decision,
                pbt_string(preview, "text"));
}

static gboolean is_in_force(PbtClient *root, const char *grant)
{
    g_autoptr(JsonObject) result = pbt_result(root, grant);

    pbt_assert_json(result, "{'exit_code':null}");
    return pbt_find(result, "terms.expires_in") != NULL;
}

void wait_until_in_force(const char *grant)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");

    PBT_WAIT_UNTIL(is_in_force(root, grant));
}

char *give_grant(PbtClient *client, const char *terms)
{
    char *grant = pbt_submit(client, "{'grant':{%s}}", terms);

    pbt_approve(grant);
    wait_until_in_force(grant);
    return grant;
}

PbtProcess *open_session(const char *user)
{
    PbtProcess *console = pbt_start_on_terminal(user, PLANCTL("approve"));

    pbt_type_password(console, user);
    pbt_expect(console, "Waiting for plans");
    return console;
}

void answer_at(PbtProcess *console, const char *job, const char *line)
{
    g_autofree char *question = g_strconcat("Approve job ", job, NULL);

    pbt_expect(console, question);
    pbt_expect(console, QUESTION);
    pbt_type(console, line);
}

guint count_password_prompts(PbtProcess *terminal)
{
    guint count = 0;

    pbt_poll(terminal);
    for (const char *at = terminal->out; (at = strstr(at, "Password: ")); at++)
        count++;
    return count;
}

void type_admins_password_far(PbtProcess *console)
{
    pbt_shell("root", "until stty -F /proc/$(pgrep -nu admin pkttyagent)/fd/2 | grep -qw -- -echo;"
                      "do sleep 0.05; done 2>/dev/null");
    pbt_type_password(console, "admin");
}

void set_up_ssh(const char *user, const char *remote_user)
{
    g_autofree char *key = NULL;

    pbt_shell("root", "systemctl is-active --quiet ssh || { ssh-keygen -A && "
                      "systemctl unmask ssh && systemctl reset-failed && systemctl start ssh; }");
    key = pbt_shell_output(user,
                           "mkdir -p .ssh && ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519 && "
                           "printf '%%s\\n' 'Host far' 'HostName 127.0.0.1' 'User %s' "
                           "'KexAlgorithms curve25519-sha256' >.ssh/config && "
                           "echo 127.0.0.1 $(cat /etc/ssh/ssh_host_ed25519_key.pub) "
                           ">.ssh/known_hosts && cat .ssh/id_ed25519.pub",
                           remote_user);
    pbt_shell(remote_user, "mkdir -p .ssh && echo '%s' >>.ssh/authorized_keys", key);
}
