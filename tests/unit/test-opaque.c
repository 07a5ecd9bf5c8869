/* Which commands the table flags as running what they are handed. */
#include "plan/bound/opaque.h"
#include "tests/unit/plans.h"

static void assert_verdicts(const char *const *commands, gboolean escalated, gboolean opaque)
{
    for (; *commands; commands++) {
        g_auto(GStrv) argv = g_strsplit(*commands, " ", -1);

        if (pb_opaque_detect((const char *const *)argv, NULL, escalated) != opaque)
            g_error("\"%s\" should be %s", *commands, opaque ? "opaque" : "plain");
    }
}

#define ASSERT_OPAQUE(...) assert_verdicts((const char *const[]){__VA_ARGS__, NULL}, FALSE, TRUE)
#define ASSERT_PLAIN(...) assert_verdicts((const char *const[]){__VA_ARGS__, NULL}, TRUE, FALSE)

static void test_shells_and_runners_always_are(void)
{
    ASSERT_OPAQUE("sh", "/bin/bash script", "bash-5.2 -c a", "zsh5", "sudo id", "run0 id", "su -",
                  "ssh host", "xargs rm", "make", "awk 1", "chroot /mnt", "systemd-run id",
                  "linux32 id", "/lib64/ld-linux-x86-64.so.2 /tmp/a", "planctl run -");
    ASSERT_PLAIN("id", "sha256sum a", "shred a", "sshd -t", "ssh-keygen -l", "echo sh -c a",
                 "/opt/bash/ls", "7", "rm -rf /");
}

static void test_interpreters_are_unless_given_a_file(void)
{
    ASSERT_OPAQUE("python3", "python3.11 -c a", "python3 -u -c a", "python3 -uc a", "python3 -",
                  "python3 -m pip", "python3 -u", "python3 /dev/stdin", "perl /proc/self/fd/0",
                  "perl -we a", "perl -v -e a", "node --eval=a", "ruby -w", "php -r a",
                  "deno eval a", "bun -e a");
    ASSERT_PLAIN("python3 /opt/a.py -c b", "python3 -u a.py", "python3 --version", "python3 -V",
                 "perl -w a.pl", "node a.js");
}

static void test_options_that_run_code_are(void)
{
    ASSERT_OPAQUE("find . -exec rm {} ;", "find . -execdir a +", "find . -ok a ;",
                  "tar --to-command=a -xf b", "tar --checkpoint-action=exec=a", "tar -I a -xf b",
                  "rsync -e a b c:", "rsync --rsh=a b c:", "git -c core.pager=a log",
                  "apt-get -o APT::Update::Pre-Invoke::=a update",
                  "apt -oDir::Bin::dpkg=a install b", "apt-get -c a update",
                  "dpkg --pre-invoke=a -i b", "docker run a", "ip netns exec a b");
    ASSERT_PLAIN("find . -name a -delete", "tar -xzf a", "rsync -av --delete a b", "git status",
                 "apt-get install -y nginx", "apt-get -o Dpkg::Options::=--force-confold upgrade",
                 "dpkg -i a.deb", "docker ps", "ip addr");
}

static void test_such_an_option_is_found_in_a_cluster(void)
{
    ASSERT_OPAQUE("rsync -avze a b c:", "rsync -ve/tmp/a b c:", "tar -xI a -f b", "tar -cvF a b",
                  "apt-get -yc a update");
    ASSERT_PLAIN("rsync -avz --exclude=e a e", "tar -xf If", "tar -C/opt/IF -xf a");
}

static void test_wrappers_are_seen_through(void)
{
    ASSERT_OPAQUE("env sh", "env -i A=1 bash -c a", "env -u A -C / sh", "env -- sh", "nice sh",
                  "nice -n 5 sh", "nice -n5 sh", "nice -5 sh", "timeout 5 sh",
                  "timeout -s KILL -k 1 5 python3 -c a", "stdbuf -oL sh", "flock /a sh",
                  "taskset -c 1 sh", "busybox sh", "setsid -f nohup nice env timeout 1 xargs");
    ASSERT_PLAIN("env", "env A=1 id", "env -u sh id", "nice -n 5 /usr/bin/id", "timeout 5 echo sh",
                 "flock /tmp/sh id", "nice python3 a.py", "setsid -f id", "busybox ls", "nice -n");
}

static void test_a_wrapper_that_is_not_understood_is(void)
{
    g_autofree char *tower = pbt_repeat("nice", " ", 20);

    ASSERT_OPAQUE("env -S a", "env --split-string=a", "env -iS a", "timeout --signal=KILL 5 id",
                  "flock /a -c b", "fakeroot -f a id", tower);
}

static void test_variables_that_load_code_are(void)
{
    g_autoptr(PbPlan) plan = pbt_plan("{'env':{'LD_PRELOAD':'a'},'plan':" PBT_RUN "}");

    ASSERT_OPAQUE("env LD_PRELOAD=a id", "env A=1 BASH_ENV=a id", "env PERL5OPT=a id",
                  "nice env PYTHONPATH=a id", "env PATH=/tmp id");
    ASSERT_PLAIN("env OLD_PRELOAD=a id", "env ENVY=a id", "echo LD_PRELOAD=a");
    g_assert_cmpint(pb_plan_get_step(plan, 0)->flags, ==, PB_FLAG_OPAQUE);
}

static void test_an_escalated_wrapper_may_start_only_system_programs(void)
{
    static const char *const COMMANDS[] = {
        "nice /tmp/a",   "env ./a",        "timeout 5 /usr/bin/../../tmp/a",
        "nice /tmp/a=b", "nohup ./a=b id", NULL,
    };

    assert_verdicts(COMMANDS, TRUE, TRUE);
    assert_verdicts(COMMANDS, FALSE, FALSE);
}

static void test_a_link_does_not_hide_a_shell(void)
{
    static const char *const ARGV[] = {"/usr/local/bin/harmless", "-c", "a", NULL};

    g_assert_true(pb_opaque_detect(ARGV, "bash", FALSE));
    g_assert_true(pb_opaque_detect(ARGV, "python3.11", FALSE));
    g_assert_false(pb_opaque_detect(ARGV, "harmless", FALSE));
    /* It goes by the name that it was called by. */
    g_assert_false(pb_opaque_detect(ARGV, "busybox", FALSE));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/opaque/shells-and-runners-always-are", test_shells_and_runners_always_are);
    g_test_add_func("/opaque/interpreters-are-unless-given-a-file",
                    test_interpreters_are_unless_given_a_file);
    g_test_add_func("/opaque/options-that-run-code-are", test_options_that_run_code_are);
    g_test_add_func("/opaque/such-an-option-is-found-in-a-cluster",
                    test_such_an_option_is_found_in_a_cluster);
    g_test_add_func("/opaque/wrappers-are-seen-through", test_wrappers_are_seen_through);
    g_test_add_func("/opaque/a-wrapper-that-is-not-understood-is",
                    test_a_wrapper_that_is_not_understood_is);
    g_test_add_func("/opaque/variables-that-load-code-are", test_variables_that_load_code_are);
    g_test_add_func("/opaque/an-escalated-wrapper-may-start-only-system-programs",
                    test_an_escalated_wrapper_may_start_only_system_programs);
    g_test_add_func("/opaque/a-link-does-not-hide-a-shell", test_a_link_does_not_hide_a_shell);
    return g_test_run();
}
