/* An ordinary playbook with become, under a grant. */
#include "client.h"

#define PLAYBOOK PBT_SOURCE "/tests/clients/ansible/site.yml"

static void play(const char *pipelining)
{
    g_autoptr(PbtProcess) task = pbt_start(
        "alice", NULL,
        PBT_ARGV("env", pipelining, "planctl", "task", "--allow-opaque", "-u", "root", "-u",
                 "postgres", "--", "ansible-playbook", "-i", "localhost,", "-c", "local", "-e",
                 "ansible_python_interpreter=/usr/bin/python3", (PLAYBOOK)));
    g_autofree char *grant = expect_pending(task);

    pbt_approve(grant);
    pbt_finish(task);
    pbt_assert_status(task, 0);
    pbt_assert_contains(task->out, "changed=4");
    pbt_assert_file(PBT_SCRATCH "/app/conf", "by root\n");
    pbt_assert_file(PBT_SCRATCH "/app/who", "postgres\n");
    pbt_shell("alice", "planctl jobs --json | jq -e '.[1:] | length > 4 and all(.grant == \"%s\")'",
              grant);
}

static void test_without_pipelining(void)
{
    play("ANSIBLE_PIPELINING=false");
    pbt_shell("alice", "planctl jobs --json | grep -F AnsiballZ");
}

static void test_with_pipelining(void)
{
    play("ANSIBLE_PIPELINING=true");
    pbt_shell("alice", "test -z \"$(planctl jobs --json | grep -F AnsiballZ)\"");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/ansible/a-playbook-takes-one-question", test_without_pipelining);
    pbt_add("/ansible/so-it-does-with-pipelining", test_with_pipelining);
    return g_test_run();
}
