/* The nodes keep and undo, and the times that the history takes. */
#include "agent-client/request/filter.h"
#include "tests/system/changing.h"
#include "tests/unit/plans.h"

static void test_a_keep_stands_around_the_whole_plan(void)
{
    pbt_plan_assert_valid("{'privileged':true,'cwd':'/etc','plan':" ATOMIC(PBT_RUN) "}");
    pbt_plan_assert_invalid("/steps/0: a plan has one keep*", SEQ(ATOMIC(PBT_RUN), PBT_RUN));
    pbt_plan_assert_invalid("/do: a plan has one keep*", ATOMIC(ATOMIC(PBT_RUN)));
    pbt_plan_assert_invalid("/do: this op cannot stand inside a sandbox*",
                            "{'op':'sandbox','workspace':'/srv/a','do':" UNDO("a") "}");
}

static void test_its_members_fit_together(void)
{
    pbt_plan_assert_invalid("*does nothing; add*", KEEP("'atomic':false", PBT_RUN));
    pbt_plan_assert_invalid("/after_undo: *", KEEP("'paths':['a'],'after_undo':" PBT_RUN, PBT_RUN));
    pbt_plan_assert_invalid("/confirm: *", KEEP("'atomic':false,'confirm':1", PBT_RUN));
    pbt_plan_assert_invalid("/paths: path 2 cannot be kept*",
                            KEEP("'paths':['a','a/../b']", PBT_RUN));
}

static void test_each_path_that_may_go_back_is_shown(void)
{
    g_autofree char *text = pbt_plan_render(
        CHDIR("/etc", KEEP("'confirm':120,'paths':['a b'],'after_undo':" AS_ROOT(PBT_RUN),
                           SEQ(AS_USER("postgres", RUN("'rm','c'")), RUN("'rm','own'"),
                               AS_ROOT(TO_FILE("d\\n", PBT_RUN))))));

    g_assert_true(
        g_pattern_match_simple("in /etc:\n"
                               "undone if it fails or is not confirmed within 2 minutes:\n"
                               "  (may put back) [ROOT] '/etc/a b'\n"
                               "  (may put back) [as postgres] /etc/c\n"
                               "  (may put back) [ROOT] $'/etc/d\\n'\n"
                               "  in order, *\n"
                               "only after that undo:\n"
                               "  4. [ROOT] /usr/bin/true\n",
                               text));
}

static void test_a_time_is_read_as_people_write_it(void)
{
    static const struct {
        const char *text;
        gint64 ago;
    } CASES[] = {
        {"90s", 90},
        {"5 min", 300},
        {"3H", 3 * 3600},
        {" 2 days ago ", 2 * 86400},
        {"-1w", 7 * 86400},
        {"today", 3600},
        {"Yesterday", 25 * 3600},
        {"2026-03-10", 3600},
        {"2026-03-10 00:30", 1800},
        {"2026-03-10T00:30:10", 1790},
        {"2026-03-09T22:00:00Z", 3600},
    };
    static const char *const WRONG[] = {"",           "5",          "noon", "3 months",
                                        "2026-02-30", "10/03/2026", "\xff"};
    g_autoptr(GDateTime) now = g_date_time_new_from_iso8601("2026-03-10T01:00:00+02", NULL);
    gint64 seconds = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_assert_true(pb_filter_parse_time(CASES[i].text, now, &seconds, NULL));
        g_assert_cmpint(g_date_time_to_unix(now) - seconds, ==, CASES[i].ago);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(WRONG); i++)
        g_assert_false(pb_filter_parse_time(WRONG[i], now, &seconds, NULL));
}

static void test_the_case_of_a_path_counts(void)
{
    g_autoptr(PbPlan) device = pbt_plan_command("root", "/", "tee /dev/NULL");
    g_autoptr(PbPlan) program = pbt_plan_command("root", "/", "/usr/BIN/rm /etc/a");
    const PbEffects *effects = pb_plan_get_step(device, 0)->effects;

    g_assert_true(effects->spots->len > 0 || !effects->is_whole);
    g_assert_false(pb_plan_get_step(program, 0)->effects->is_whole);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/keep/a-keep-stands-around-the-whole-plan",
                    test_a_keep_stands_around_the_whole_plan);
    g_test_add_func("/keep/its-members-fit-together", test_its_members_fit_together);
    g_test_add_func("/keep/each-path-that-may-go-back-is-shown",
                    test_each_path_that_may_go_back_is_shown);
    g_test_add_func("/keep/a-time-is-read-as-people-write-it",
                    test_a_time_is_read_as_people_write_it);
    g_test_add_func("/keep/the-case-of-a-path-counts", test_the_case_of_a_path_counts);
    return g_test_run();
}
