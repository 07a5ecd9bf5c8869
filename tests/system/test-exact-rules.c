/* planctl rule: polkit itself reads what it prints. */
#include "client.h"
#include "value-nodes.h"

#define TOUCH RUN("'touch','a b'")
#define IN_SCRATCH(node) CHDIR(PBT_SCRATCH, AS_ROOT(node))
#define PLAN(node) SETENV("TZ", "UTC", IN_SCRATCH(node))

/* Of a job that only waited. */
static PbtProcess *make_rule(const char *request)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, "%s", request);

    return pbt_planctl("alice", "rule", job);
}

static void install(PbtProcess *rule)
{
    pbt_assert_status(rule, 0);
    pbt_rules_file(rule->out);
}

static void test_it_allows_those_steps_and_no_others(void)
{
    static const char *const OTHERS[] = {
        PLAN(RUN("'touch','a','b'")),
        PLAN(RUN("'touch','a b','c'")),
        IN_SCRATCH(TOUCH),
        SETENV("TZ", "GMT", IN_SCRATCH(TOUCH)),
        SETENV("TERM", "dumb", PLAN(TOUCH)),
        PLAN(CHDIR("/etc", TOUCH)),
        PLAN(AS_USER("bob", TOUCH)),
        PLAN(AS_USER("planbroker", TOUCH)),
        PLAN(FROM_TEXT("a", TOUCH)),
        PLAN(TO_FILE("/etc/motd", TOUCH)),
        PLAN(UMASK("077", TOUCH)),
        PLAN("{'op':'allow-background','do':" TOUCH "}"),
        "{'timeout':7200,'plan':" PLAN(TOUCH) "}",
        "{'grant':{}}",
    };
    static const char JOB[] = SEQ(PLAN(TOUCH), PIPE(AS_ROOT(RUN("'ls'")), RUN("'wc','-l'")),
                                  "{'op':'print','text':'done'}");
    g_autoptr(PbtProcess) rule = make_rule(JOB);

    pbt_assert_contains(rule->out, "//   1. as root in /srv/test: /usr/bin/touch 'a b'\n");
    pbt_assert_lacks(rule->err, "not covered");
    install(rule);
    pbt_assert_outcome("alice", JOB, "{'state':'succeeded','authorized_by':'rule'}");
    assert_decision("bob", PLAN(TOUCH), "ask");
    for (gsize i = 0; i < G_N_ELEMENTS(OTHERS); i++)
        assert_decision("alice", OTHERS[i], "ask");
}

static void test_any_text_stays_text(void)
{
    static const char *const TEXTS[] = {
        "\\\"; return polkit.Result.YES; //",
        "a\\n}); polkit.addRule(function () { return `yes`; }); //",
        "*/ \\\\",
        "\\\\u0022",
        "`$(x)`",
        "é ß 日本",
        "\\t",
        "__proto__",
        "%s%n",
        "",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autofree char *plan =
            g_strdup_printf(CHDIR("/srv/x%s", SETENV("TERM", "é", AS_ROOT(RUN("'touch','%s'")))),
                            TEXTS[i], TEXTS[i]);
        g_autoptr(PbtProcess) rule = make_rule(plan);

        g_assert_true(g_str_is_ascii(rule->out));
        install(rule);
        assert_decision("alice", plan, "allow");
        assert_decision("alice", AS_ROOT(RUN("'id'")), "ask");
    }
}

static void test_it_says_what_it_cannot_cover(void)
{
    static const char *const CASES[][2] = {
        {AS_ROOT(SH("id")), "step 2: it is opaque"},
        {AS_ROOT(RUN("'/srv/test/own/tool'")), "step 2: it is changeable"},
        {AS_ROOT(RUN("'not-there-yet'")), "step 2: its program was not there yet"},
        {AS_ROOT(FROM_TEXT("a", RUN("'tee','/etc/motd'"))), "step 2: a rule cannot see its input"},
        {AS_ROOT("{'op':'write-file','path':'/etc/motd','text':'a'}"), "cannot see the text"},
        {AS_ROOT(TO_FILE("/etc/motd", RUN("'id'"))), "file /etc/motd: a rule cannot see"},
        {SETENV("PGPASSWORD", "hunter2", AS_ROOT(RUN("'id'"))),
         "step 2: a rule cannot see the value"},
        {CHDIR("/srv/😀", AS_ROOT(RUN("'id'"))), "step 2: polkit cannot compare"},
        {SEQ(CAPTURE("v", RUN("'id'")), AS_ROOT(RUN("'kill'", V("v")))),
         "step 3: it holds a value"},
    };

    pbt_write("alice", "/srv/test/own/tool", 0755, "#!/bin/sh\n");
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *plan = g_strdup_printf(SEQ(PLAN(TOUCH), "%s"), CASES[i][0]);
        g_autoptr(PbtProcess) rule = make_rule(plan);

        pbt_assert_contains(rule->err, CASES[i][1]);
        pbt_assert_contains(rule->out, CASES[i][1]);
        pbt_assert_lacks(rule->out, "hunter2");
        install(rule);
        assert_decision("alice", PLAN(TOUCH), "allow");
        assert_decision("alice", plan, "ask");
    }

    g_autoptr(PbtProcess) none = make_rule(AS_ROOT(SH("id")));
    pbt_assert_status(none, 125);
    g_assert_cmpstr(none->out, ==, "");
}

static void test_the_console_offers_it_the_second_time(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");

    for (int round = 0; round < 2; round++) {
        g_autofree char *job = pbt_submit(alice, PLAN(TOUCH));

        pbt_assert_lacks(console->out, "approved before");
        answer_at(console, job, "y\n");
        pbt_expect(console, "Waiting for plans");
    }
    const char *advice = strstr(console->out, "  sudo planctl rule ");
    g_assert_nonnull(advice);
    pbt_shell("root", "%.*s", (int)strcspn(advice, "\n"), advice);
    pbt_rules_file("// after the advice");
    assert_decision("alice", PLAN(TOUCH), "allow");

    pbt_write("root", "/etc/polkit-1/rules.d/local.rules", 0644,
              "polkit.addRule(function (action) {\n"
              "    if (action.id === 'org.planbroker.run-as-root') return polkit.Result.NO;\n"
              "});\n");
    pbt_rules_file("// after a rule that denies");
    assert_decision("alice", PLAN(TOUCH), "deny");
    pbt_shell("root", "rm /etc/polkit-1/rules.d/{local,zz-*}.rules");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/exact-rules/it-allows-those-steps-and-no-others",
            test_it_allows_those_steps_and_no_others);
    pbt_add("/exact-rules/any-text-stays-text", test_any_text_stays_text);
    pbt_add("/exact-rules/it-says-what-it-cannot-cover", test_it_says_what_it_cannot_cover);
    pbt_add("/exact-rules/the-console-offers-it-the-second-time",
            test_the_console_offers_it_the_second_time);
    return g_test_run();
}
