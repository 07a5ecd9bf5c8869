/* Reading in planbroker-review, its states and its files. */
#include "build-config.h"
#include "changing.h"
#include "reviewing.h"
#include "value-nodes.h"
#include "window-story.h"

#include <signal.h>

static void test_a_long_plan_is_approved_with_one_password_and_undone(void)
{
    story_play(AGENT_MATE);
}

static void test_a_requesters_text_stays_text(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        pbt_submit(alice, "{'reason':'<b>a_b</b> &amp; \\u05d0\\n2. x','plan':" AS_ROOT(SEQ(
                              RUN("'printf','<i>\\\\033[2J\\\\342\\\\200\\\\256\\\\377</i>\\\\n'"),
                              "{'op':'write-file','path':'" PBT_SCRATCH
                              "/<u>','text':'<s>\\t\\u05d0 \\n'}")) "}");

    review_open(job);
    review_wait_for(ROLE_LABEL, "“<b>a_b</b> &amp; \\u05d0\\n2. x”");
    g_assert_true(review_shows(ROLE_LABEL, "/usr/bin/printf '<i>\\033[2J"));
    g_assert_true(review_shows(ROLE_LABEL, "<s>\\t\\u05d0\\x20"));

    pbt_approve(job);
    review_wait_for_output("<i>\\x1b[2J\\u202e\ufffd</i>\n");
    review_wait_for(ROLE_BUTTON, "Undo…");
    review_keys("alt+h");
    review_wait_for(ROLE_LABEL, "'" PBT_SCRATCH "/<u>'");
    g_assert_true(review_shows(ROLE_LABEL, "<s>\\t\\u05d0"));
}

static void test_only_what_needs_the_answer_is_marked(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("return id == 'run-as-self' ? YES : null;");

    g_autofree char *job = pbt_submit(alice, SEQ(RUN("'true'"), AS_USER("postgres", RUN("'id'")),
                                                 AS_ROOT(TO_FILE(CONF, AS_SELF(RUN("'date'"))))));
    review_open(job);
    review_wait_for(ROLE_ITEM, "needs an answer: 2. [as postgres] /usr/bin/id");
    g_assert_true(review_shows(ROLE_ITEM, "needs an answer: stdout to " CONF));
    g_assert_true(review_shows(ROLE_ITEM, "1. [as alice] /usr/bin/true"));
    g_assert_false(review_shows(ROLE_ITEM, "needs an answer: 1."));
    g_assert_false(review_shows(ROLE_ITEM, "needs an answer: 3."));
}

static guint count_items(void)
{
    g_autoptr(GPtrArray) widgets = widgets_list(desktop_get_widgets());
    guint count = 0;

    for (guint i = 0; i < widgets->len; i++)
        count += ((const Widget *)widgets->pdata[i])->role == ROLE_ITEM;
    return count;
}

static void test_a_thousand_steps_and_a_huge_argument_can_be_read(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GString) steps = g_string_new(NULL);
    g_autofree char *huge = g_strnfill(100000, 'x');

    for (int step = 1; step < 1000; step++)
        g_string_append_printf(steps, RUN("'true','%d'") ",", step);

    g_autofree char *job =
        pbt_submit(alice, AS_ROOT(SEQ("%s" RUN("'true','%s','last'"))), steps->str, huge);
    review_open(job);
    review_wait_for(ROLE_ITEM, "alice asks to run 1000 steps");
    g_assert_cmpuint(count_items(), <, 50);
    review_keys("Page_Down Page_Down Page_Down");
    PBT_WAIT_UNTIL(!review_shows(ROLE_ITEM, ": 1. [ROOT]"));
    g_assert_false(review_is_ready("Approve"));
    review_keys("End");
    review_wait_for(ROLE_ITEM, "xxx last");
    review_wait_until_ready("Approve");
}

static void test_a_later_question_shows_what_has_run(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, SEQ(CAPTURE("word", AS_ROOT(RUN("'echo','found'"))),
                                                 AS_ROOT(RUN("'echo'", V("word")))));

    review_open(job);
    review_wait_for(ROLE_ITEM, "template The step holds a value that is not known yet");
    g_assert_false(review_shows(ROLE_ITEM, "late The program"));
    pbt_approve(job);
    review_wait_for(ROLE_ITEM, "needs an answer: 2. [ROOT] /usr/bin/echo found");
    g_assert_true(review_shows(ROLE_ITEM, "1. (ran, status 0) [ROOT] /usr/bin/echo found"));
    g_assert_true(review_shows(ROLE_LABEL, "Part of this plan has already run."));
    review_keys("End");
    review_press("Approve");
    review_give_password("question 2");
    review_wait_for_output("found\n");
}

static void test_a_flood_of_output_shows_its_end(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_configure("MaxOutputBytes=1M");

    g_autofree char *job = pbt_run_to_gate(alice, SEQ(GATE, RUN("'seq','3000000'")));
    review_open(job);
    review_wait_for(ROLE_LABEL, "No Output Yet");
    pbt_open_gate();
    review_wait_for_output("2999999\n3000000\n");
    review_wait_for_output("left out");
}

static void test_empty_busy_and_gone_say_so(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_variant_unref(pbt_call(alice, NULL, "ListJobs", NULL, NULL));
    kill(pbt_daemon_pid(), SIGSTOP);
    review_open("");
    review_wait_for(ROLE_LABEL, "Asking the Broker…");
    kill(pbt_daemon_pid(), SIGCONT);
    review_wait_for(ROLE_LABEL, "No Plan Is Waiting");

    pbt_configure("Escalator=<none>");
    review_wait_for(ROLE_LABEL, "The Broker Has Stopped");
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
    review_press("Try Again");
    review_wait_for(ROLE_LABEL, "Escalator");
    g_assert_true(review_shows(ROLE_LABEL, "Broker Not Available"));
    PBT_WAIT_UNTIL(pbt_daemon_pid() == 0);
    g_assert_true(review_shows(ROLE_LABEL, "Escalator"));
    pbt_configure("%s", "");
    review_press("Try Again");
    review_wait_for(ROLE_LABEL, "No Plan Is Waiting");

    review_open("nosuchid");
    review_wait_for(ROLE_LABEL, "There is no job nosuchid that you may see");
}

static void test_a_crash_of_the_daemon_ends_the_question(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, AS_ROOT(RUN("'id'")));

    review_open(job);
    review_wait_for(ROLE_BUTTON, "Approve");
    pbt_daemon_kill();
    review_wait_for(ROLE_LABEL, "The Broker Has Stopped");
    review_press("Try Again");
    review_wait_for(ROLE_ITEM, "Interrupted, alice");
    review_wait_for(ROLE_ITEM, "alice asked to run 1 step");
    g_assert_false(review_shows(ROLE_BUTTON, "Approve"));
    g_free(pbt_submit(alice, AS_ROOT(RUN("'date'"))));
    review_wait_for(ROLE_ITEM, "Waiting for an answer, alice, [ROOT] /usr/bin/date");
}

static void assert_named_and_within(int width)
{
    g_autoptr(GPtrArray) widgets = widgets_list(desktop_get_widgets());

    for (guint i = 0; i < widgets->len; i++) {
        const Widget *widget = widgets->pdata[i];
        int x = 0;
        int y = 0;

        if (widget->role != ROLE_BUTTON && widget->role != ROLE_TOGGLE &&
            widget->role != ROLE_ITEM && widget->role != ROLE_TAB && widget->role != ROLE_TEXT)
            continue;
        widgets_locate(desktop_get_widgets(), widget, &x, &y);
        g_assert_cmpstr(widget->name, !=, "");
        g_assert_cmpint(x + widget->width, <=, width);
    }
}

static void test_it_fits_a_narrow_window_and_names_its_controls(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtProcess) planctl = review_run_long_plan();
    g_autofree char *job = expect_pending(planctl);

    review_open(job);
    review_wait_for(ROLE_BUTTON, "Approve");
    assert_named_and_within(1366);
    review_resize(372, 700);
    PBT_WAIT_UNTIL(!review_shows(ROLE_LABEL, "alice · "));
    assert_named_and_within(372);
    review_keys("End");
    review_wait_until_ready("Approve");
    pbt_approve(job);
    review_wait_for_output("/srv/shop/15");
    assert_named_and_within(372);
    review_keys("ctrl+l");
    review_wait_for(ROLE_ITEM, "Running, alice");
    pbt_open_gate();
}

static void test_a_translation_does_not_change_what_is_approved(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("root", PBT_SCRATCH "/xx.po", 0644,
              "msgid \"_Approve\"\nmsgstr \"_Evorppa\"\n"
              "msgid \"in order, stopping at the first failure:\"\nmsgstr \"redro ni:\"\n"
              "msgid \"/usr/bin/id\"\nmsgstr \"harmless\"\n");
    pbt_shell("root",
              "localedef --no-archive -i C -f UTF-8 xx_XX.UTF-8\n"
              "mkdir -p " PB_LOCALEDIR "/xx/LC_MESSAGES\n"
              "msgfmt -o " PB_LOCALEDIR "/xx/LC_MESSAGES/planbroker.mo " PBT_SCRATCH "/xx.po");
    review_stop_watcher();
    review_start_watcher("LC_ALL=xx_XX.UTF-8");

    g_autofree char *job = pbt_submit(alice, AS_ROOT(SEQ(RUN("'id'"), RUN("'true'"))));
    review_open(job);
    review_wait_for(ROLE_ITEM, "redro ni:");
    g_assert_true(review_shows(ROLE_ITEM, "1. [ROOT] /usr/bin/id"));
    review_press("Evorppa");
    review_give_password("/usr/bin/id");
    review_wait_for_output("uid=0(root)");
}

static void test_its_files_are_valid_and_the_broker_needs_no_gtk(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autofree char *complaints = pbt_shell_output(
        "alice",
        "desktop-file-validate {/usr/share/applications,/etc/xdg/autostart}/org.planbroker.*\n"
        "appstreamcli validate --no-net --strict /usr/share/metainfo/org.planbroker.* >&2\n"
        "man --warnings --where planbroker-review >/dev/null\n"
        "{ ldd /usr/bin/planctl " PB_PKGLIBEXECDIR "/planbrokerd\n"
        "  dpkg-query -W -f '${Depends} ${Recommends}' planbroker || true; } |\n"
        "    grep -E 'gtk|adwaita' || true");

    g_assert_cmpstr(complaints, ==, "");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("mate");
    pbt_add("/window/a-long-plan-is-approved-with-one-password-and-undone",
            test_a_long_plan_is_approved_with_one_password_and_undone);
    pbt_add("/window/a-requesters-text-stays-text", test_a_requesters_text_stays_text);
    pbt_add("/window/only-what-needs-the-answer-is-marked",
            test_only_what_needs_the_answer_is_marked);
    pbt_add("/window/a-thousand-steps-and-a-huge-argument-can-be-read",
            test_a_thousand_steps_and_a_huge_argument_can_be_read);
    pbt_add("/window/a-later-question-shows-what-has-run",
            test_a_later_question_shows_what_has_run);
    pbt_add("/window/a-flood-of-output-shows-its-end", test_a_flood_of_output_shows_its_end);
    pbt_add("/window/empty-busy-and-gone-say-so", test_empty_busy_and_gone_say_so);
    pbt_add("/window/a-crash-of-the-daemon-ends-the-question",
            test_a_crash_of_the_daemon_ends_the_question);
    pbt_add("/window/it-fits-a-narrow-window-and-names-its-controls",
            test_it_fits_a_narrow_window_and_names_its_controls);
    pbt_add("/window/a-translation-does-not-change-what-is-approved",
            test_a_translation_does_not_change_what_is_approved);
    pbt_add("/window/its-files-are-valid-and-the-broker-needs-no-gtk",
            test_its_files_are_valid_and_the_broker_needs_no_gtk);
    return g_test_run();
}
