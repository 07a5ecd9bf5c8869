/* polkit's rules see all of a step or none of it, and polkitd stays within its 32 MiB. */
#include "authorize/weight.h"
#include "harness.h"

#define AS_ROOT_TRUE "planctl check --root -- true "

static gint64 measure_polkitd(void)
{
    g_autofree char *peak = pbt_shell_output(
        "root", "awk '/^VmHWM/ { print $2 }' /proc/$(systemctl show -P MainPID polkit)/status");

    g_test_message("polkitd has had %s KiB", peak);
    return g_ascii_strtoll(peak, NULL, 10) / 1024;
}

static void assert_refused(const char *words, const char *reason)
{
    g_autofree char *command = g_strconcat(AS_ROOT_TRUE, words, NULL);
    g_autoptr(PbtProcess) check = pbt_run("alice", NULL, PBT_ARGV("bash", "-c", command));

    pbt_assert_status(check, 125);
    pbt_assert_contains(check->err, reason);
}

static void test_a_step_too_large_for_a_rule_is_refused(void)
{
    pbt_allow_all();
    assert_refused("{1..60000}", "step 1 has 60000 arguments");
    /* In the command line, each of these characters becomes an escape. */
    assert_refused("$(printf '\\u00a9%.0s' {1..50000}){1..8}", "bytes to describe");
    g_assert_cmpint(measure_polkitd(), <, 32);
}

static void test_a_rule_sees_the_end_of_the_longest_step(void)
{
    static const char *const SEEN[] = {
        "action.lookup('argv.' + (action.lookup('argc') - 1)) === '--force'",
        "/ --force$/.test(action.lookup('command_line'))",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(SEEN); i++) {
        pbt_rule("return %s ? NO : YES;", SEEN[i]);
        pbt_shell("alice", AS_ROOT_TRUE "{2..%d} --force | grep -c 'Policy denies'",
                  PB_MAX_STEP_ARGUMENTS);
    }
    pbt_shell("alice", "planctl run --root -- true {1..%d}", PB_MAX_STEP_ARGUMENTS);
}

static void test_heavy_checks_take_turns(void)
{
    /* Each word counts in the command line too. */
    const int width = (PB_MAX_DETAILS_BYTES / PB_MAX_STEP_ARGUMENTS - PB_DETAIL_BYTES) / 2 - 1;

    pbt_allow_all();
    pbt_shell("alice",
              "for i in {1..4}; do\n"
              "    planctl check --root -- sh -c : $(seq -f %%0%d.0f 3 %d) &\n"
              "done | grep -c 'Policy allows' | grep -x 4",
              width, PB_MAX_STEP_ARGUMENTS);
    pbt_shell("alice",
              "for i in {1..4}; do planctl check --root -- sh -c : $(printf %%0128000d 0){1..8} &\n"
              "done | grep -c 'Policy allows' | grep -x 4");
    g_assert_cmpint(measure_polkitd(), <, 32);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/details/a-step-too-large-for-a-rule-is-refused",
            test_a_step_too_large_for_a_rule_is_refused);
    pbt_add("/details/a-rule-sees-the-end-of-the-longest-step",
            test_a_rule_sees_the_end_of_the_longest_step);
    pbt_add("/details/heavy-checks-take-turns", test_heavy_checks_take_turns);
    return g_test_run();
}
