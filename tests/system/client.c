#include "client.h"

char *expect_pending(PbtProcess *planctl)
{
    g_autoptr(GRegex) notice =
        g_regex_new("planctl approve (?:--host \\S+ )?(\\w+)\n", G_REGEX_DEFAULT, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    pbt_expect(planctl, "planctl approve ");
    pbt_expect(planctl, "\n");
    g_assert_true(g_regex_match(notice, *planctl->err ? planctl->err : planctl->out, 0, &match));
    return g_match_info_fetch(match, 1);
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

void assert_state(const char *job, const char *state)
{
    g_autoptr(JsonObject) result = result_of(job);

    g_assert_cmpstr(pbt_string(result, "state"), ==, state);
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
