/* planctl audit. */
#include "client.h"

#define FORGE                                                                                      \
    "printf '%%s\\n' SYSLOG_IDENTIFIER=planbroker PLANBROKER_EVENT=decided PLANBROKER_JOB=%s "     \
    "MESSAGE=forged | "

static char *run_job(const char *user)
{
    pbt_shell(user, "planctl run --root --reason 'the reason' -- id -u");
    g_autofree char *job = newest_job(user);

    pbt_shell("root",
              "until journalctl PLANBROKER_JOB=%s PLANBROKER_EVENT=finished -o json | "
              "grep -q .; do :; done",
              job);
    return g_steal_pointer(&job);
}

static void test_it_tells_a_jobs_story(void)
{
    pbt_allow_all();
    g_autofree char *job = run_job("alice");
    g_autoptr(PbtProcess) story = pbt_planctl("admin", "audit", job);
    g_autofree char *events =
        pbt_shell_output("admin", "planctl audit --json %s | jq -r '.[].event' | xargs", job);
    g_autofree char *step = pbt_shell_output(
        "admin", "planctl audit --json %s | jq -c '.[2] | [.step, .user, .argv[1]]'", job);

    pbt_assert_status(story, 0);
    pbt_assert_contains(story->out, "the reason");
    pbt_assert_contains(story->out, "1. [ROOT] /usr/bin/id -u");
    g_assert_cmpstr(events, ==, "requested decided step-started step-finished finished");
    g_assert_cmpstr(step, ==, "[1,\"root\",\"-u\"]");
}

static void test_user_and_time_narrow_it(void)
{
    pbt_allow_all();
    g_autofree char *alices = run_job("alice");
    g_autofree char *bobs = run_job("bob");
    g_autoptr(PbtProcess) by_user = pbt_planctl("admin", "audit", "--user", "bob");
    g_autoptr(PbtProcess) later = pbt_planctl("admin", "audit", "--since", "tomorrow", "--json");
    g_autoptr(PbtProcess) never = pbt_planctl("admin", "audit", "--since", "whenever");
    g_autoptr(PbtProcess) unknown = pbt_planctl("admin", "audit", "nosuch");

    pbt_assert_contains(by_user->out, bobs);
    pbt_assert_lacks(by_user->out, alices);
    g_assert_cmpstr(later->out, ==, "[]\n");
    pbt_assert_status(never, 125);
    pbt_assert_status(unknown, 125);
}

static void test_a_user_who_may_not_read_is_told_so(void)
{
    pbt_allow_all();
    g_free(run_job("alice"));
    g_autoptr(PbtProcess) audit = pbt_planctl("alice", "audit");

    pbt_assert_status(audit, 125);
    pbt_assert_contains(audit->err, "systemd-journal");
}

/* The second comes from a step, and so from the broker's own unit. */
static void forge_records(const char *job)
{
    pbt_shell("alice", FORGE "logger --journald", job);
    pbt_shell("alice", FORGE "planctl run --stdin -u postgres -- logger --journald", job);
    pbt_shell("root",
              "until [ $(journalctl -q PLANBROKER_JOB=%s MESSAGE=forged | wc -l) = 2 ]; do :; done",
              job);
}

static void test_forged_records_are_left_out(void)
{
    pbt_allow_all();
    g_autofree char *job = run_job("alice");

    forge_records(job);
    g_autoptr(PbtProcess) audit = pbt_planctl("admin", "audit", job);

    pbt_assert_status(audit, 0);
    pbt_assert_lacks(audit->out, "forged");
    pbt_assert_contains(audit->err, "left out 2 records");
}

static void test_another_machines_journal_is_judged_by_its_own_accounts(void)
{
    pbt_allow_all();
    g_autofree char *job = run_job("alice");

    forge_records(job);
    pbt_shell("root",
              "set -o pipefail; journalctl -o export SYSLOG_IDENTIFIER=planbroker | sed "
              "-e 's/^_MACHINE_ID=.*/_MACHINE_ID=%032d/; s/^_HOSTNAME=.*/_HOSTNAME=web1/' "
              "-e s/^_UID=$(id -u planbroker)'$/_UID=321/' | "
              "/lib/systemd/systemd-journal-remote -o " PBT_SCRATCH "/web1.journal -",
              1);
    g_autoptr(PbtProcess) audit = pbt_planctl("root", "audit", "--directory", PBT_SCRATCH, job);

    pbt_assert_status(audit, 0);
    pbt_assert_contains(audit->out, " web1 ");
    pbt_assert_contains(audit->out, "1. [ROOT] /usr/bin/id -u");
    pbt_assert_lacks(audit->out, "forged");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/audit-command/it-tells-a-jobs-story", test_it_tells_a_jobs_story);
    pbt_add("/audit-command/user-and-time-narrow-it", test_user_and_time_narrow_it);
    pbt_add("/audit-command/a-user-who-may-not-read-is-told-so",
            test_a_user_who_may_not_read_is_told_so);
    pbt_add("/audit-command/forged-records-are-left-out", test_forged_records_are_left_out);
    pbt_add("/audit-command/another-machines-journal-is-judged-by-its-own-accounts",
            test_another_machines_journal_is_judged_by_its_own_accounts);
    return g_test_run();
}
