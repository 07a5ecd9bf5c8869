/* The dialogs of two real polkit agents: what they draw, and what each answer does. */
#include "desktop.h"

#define COUNT AS_ROOT(SH("echo ran >>/srv/test/runs"))
#define ASKS "alice asks to run "
#define TITLE_BAR_HEIGHT 40

static Agent get_agent(void)
{
    return g_str_has_suffix(g_test_get_path(), "/lxpolkit") ? AGENT_LXDE : AGENT_MATE;
}

static void assert_refused(PbtClient *client, const char *job)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);

    pbt_assert_json(result, "{'state':'denied','error':{'code':'approval-refused'}}");
    g_assert_false(pbt_exists("/srv/test/runs"));
}

static void test_the_right_password_runs_what_was_shown(void)
{
    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        pbt_submit(alice, "{'reason':'to see who','plan':%s}",
                   SEQ(AS_ROOT(RUN("'id','-u'")) "," AS_USER("bob", SH("id -un"))));
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);
    g_autoptr(JsonObject) pending = pbt_result(alice, job);

    g_assert_cmpstr(dialog->text, ==,
                    "alice asks to run 2 steps.\n"
                    "! Step 2: can run any code (opaque).\n"
                    "Claimed: “to see who”\n"
                    "\n"
                    "Steps 1–2, until one fails:\n"
                    "1. [ROOT] /usr/bin/id -u\n"
                    "2. [as bob] (opaque) /usr/bin/sh -c\n"
                    "↳ 'id -un'");
    pbt_assert_json(pending, "{'state':'pending','approval':{'via':'dialog'},'stdout':''}");

    dialog_type_password(dialog, "admin");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','authorized_by':'human','stdout':'0\\nbob\\n'}");
}

/* Both agents offer another try. */
static void test_a_wrong_password_runs_nothing(void)
{
    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    dialog_type_password(dialog, "alice");
    PBT_WAIT_UNTIL(get_agent() == AGENT_MATE ? desktop_asks_for_password_after("unsuccessful")
                                             : desktop_count_drawn("Wrong password") > 0);
    g_autoptr(JsonObject) pending = pbt_result(alice, job);

    pbt_assert_json(pending, "{'state':'pending'}");
    desktop_dismiss_all();
    assert_refused(alice, job);
}

static void test_a_dismissal_runs_nothing(void)
{
    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    dialog_dismiss(dialog);
    assert_refused(alice, job);
}

static char *open_dialog(PbtClient *client, const char *word)
{
    char *job = pbt_submit(client, AS_ROOT(RUN("'echo','%s'")), word);

    dialog_free(desktop_wait_for_dialog(word));
    return job;
}

static void test_it_closes_when_the_job_is_settled_elsewhere(void)
{
    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    PbtClient *leaving = pbt_client_new("alice");

    g_autofree char *cancelled = open_dialog(alice, "cancelled");
    pbt_cancel(alice, cancelled);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);

    g_autofree char *approved = open_dialog(alice, "approved");
    pbt_approve(approved);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
    g_autoptr(JsonObject) result = pbt_wait(alice, approved);
    pbt_assert_json(result, "{'state':'succeeded','stdout':'approved\\n'}");

    g_autofree char *denied = open_dialog(alice, "denied");
    pbt_shell("root", "planctl deny %s", denied);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);

    g_free(open_dialog(leaving, "abandoned"));
    pbt_client_free(leaving);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
}

/* On a loaded machine, the time may be up before the dialog is there. */
static void test_it_closes_when_the_time_is_up(void)
{
    g_autoptr(Desktop) desktop = desktop_new(get_agent());

    for (int seconds = 1; desktop_count_drawn(ASKS) == 0; seconds *= 2) {
        pbt_configure("ApprovalTimeout=%d", seconds);
        pbt_assert_outcome("alice", COUNT, "{'error':{'code':'approval-timeout'}}");
    }
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
    g_assert_cmpint(pbt_daemon_pid(), >, 0);
}

static void test_five_requests_are_asked_one_by_one(void)
{
    static const char *const WORDS[] = {"first", "second", "third", "fourth", "fifth"};
    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++)
        g_ptr_array_add(jobs, pbt_submit(alice, AS_ROOT(RUN("'echo','%s'")), WORDS[i]));
    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(Dialog) dialog = desktop_wait_for_dialog(WORDS[i]);

        for (guint later = i + 1; later < jobs->len; later++) {
            g_autoptr(JsonObject) waiting = pbt_result(alice, jobs->pdata[later]);

            pbt_assert_json(waiting, "{'state':'pending'}");
            g_assert_cmpuint(desktop_count_drawn(WORDS[later]), ==, 0);
        }
        if (i % 2)
            dialog_dismiss(dialog);
        else
            dialog_type_password(dialog, "admin");

        g_autoptr(JsonObject) result = pbt_wait(alice, jobs->pdata[i]);
        if (i % 2)
            pbt_assert_json(result, "{'state':'denied','stdout':''}");
        else
            pbt_assert_json(result, "{'state':'succeeded','stdout':'%s\\n'}", WORDS[i]);
    }
}

static void test_the_dialogs_answer_ends_the_consoles_question(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("root", PBT_ARGV("planctl", "approve", job));

    pbt_expect(console, "[y/N] ");
    dialog_type_password(dialog, "admin");
    pbt_expect(console, "approved elsewhere");
    json_object_unref(pbt_wait(alice, job));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_three_dismissals_pause_only_that_users_questions(void)
{
    static const char *const WORDS[] = {"once", "twice", "thrice"};
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_rule("if (id === 'run-as-self') return YES;");
    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        g_autofree char *job = pbt_submit(alice, AS_ROOT(RUN("'echo','%s'")), WORDS[i]);
        g_autoptr(Dialog) dialog = desktop_wait_for_dialog(WORDS[i]);

        dialog_dismiss(dialog);
        assert_refused(alice, job);
    }
    g_autofree char *message = pbt_refused("alice", "Busy", COUNT);

    pbt_assert_contains(message, "a person refused 3 of your plans");
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    g_free(open_dialog(bob, "another"));
}

static void test_the_audit_tells_a_person_from_the_cache_and_a_rule(void)
{
    static const char *const AUTHORITIES[] = {"human", "remembered", "rule"};
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (id === 'run-as-self') return YES;"
             "if (id === 'approve-plan') return polkit.Result.AUTH_ADMIN_KEEP;");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    dialog_type_password(dialog, "admin");
    json_object_unref(pbt_wait(alice, job));
    /* The cache belongs to the process, and covers a plan that nobody saw. */
    g_autofree char *unseen = pbt_submit(alice, AS_ROOT(RUN("'id'")));

    json_object_unref(pbt_wait(alice, unseen));
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    pbt_shell("alice", "pkcheck --revoke-temp");

    g_autoptr(JsonArray) records = pbt_journal(NULL, "decided");
    g_assert_cmpuint(json_array_get_length(records), ==, G_N_ELEMENTS(AUTHORITIES));
    for (guint i = 0; i < G_N_ELEMENTS(AUTHORITIES); i++)
        pbt_assert_json(json_array_get_object_element(records, i),
                        "{'PLANBROKER_AUTHORIZED_BY':'%s'}", AUTHORITIES[i]);
    g_free(open_dialog(alice, "revoked"));
}

static void test_no_argument_breaks_or_forges_the_text(void)
{
    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(
        alice, "{'reason':'<i>&amp;\\u201d\\n1. ls','plan':" AS_ROOT(RUN("'echo',%s,'%s%60s'")) "}",
        "'it`s \\'so\\'','a&b','<b>c</b>','$(plan)','%s%n','_d','e\\n2. [ROOT] ls'", "f",
        "3. [ROOT] /usr/bin/ls");
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    g_assert_cmpstr(dialog->text, ==,
                    "alice asks to run 1 step.\n"
                    "Claimed: “\\x3ci>\\x26amp;\\u201d\\n1. ls”\n"
                    "\n"
                    "1. [ROOT] /usr/bin/echo $'it\\'s \"so\"'\n"
                    "↳ $'a\\x26b' $'\\x3cb>c\\x3c/b>' '$(plan)'\n"
                    "↳ %s%n _d $'e\\n2. [ROOT] ls'\n"
                    "↳ 'f ······································3. …\n"
                    "…[ROOT] /usr/bin/ls'");
}

/* Two steps, the second of which writes `text`, a JSON string's content, to /NAME. */
static char *submit_text(PbtClient *client, const char *name, const char *text)
{
    return pbt_submit(client,
                      AS_ROOT(SEQ(RUN("'true'") ",{'op':'write-file','path':'/%s','text':'%s'}")),
                      name, text);
}

/* Each row of the text starts with a mark, unless the agent broke the row itself. */
static void assert_dialog_fits(PbtClient *client, const char *name, const char *text)
{
    g_autofree char *job = submit_text(client, name, text);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(client, job, "dialog");
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(name);
    const char *steps = strstr(dialog->text, "\n> ");

    g_test_message("%s: %d by %d pixels", name, dialog->width, dialog->height);
    g_assert_nonnull(steps);
    if (g_regex_match_simple("\n(?!> |↳ |…|\\(no newline at the end\\)$)", steps, 0, 0))
        g_error("the agent wrapped a row again:\n%s", dialog->text);
    g_assert_cmpint(dialog->width, <=, DESKTOP_WIDTH);
    g_assert_cmpint(dialog->height, <=, DESKTOP_HEIGHT - TITLE_BAR_HEIGHT);
    pbt_cancel(client, job);
}

static char *repeat(const char *text, guint count)
{
    GString *out = g_string_new(NULL);

    while (count--)
        g_string_append(out, text);
    return g_string_free(out, FALSE);
}

static gboolean is_too_long(PbtClient *client, const char *job)
{
    g_autoptr(JsonObject) result = pbt_result(client, job);

    return pbt_find(result, "approval.why") &&
           g_str_equal(pbt_string(result, "approval.why"), "too-long");
}

/* The most repeats of `glyph` that get a dialog. */
static char *find_fullest_text(PbtClient *client, const char *name, const char *glyph)
{
    guint count = 0;

    for (guint more = 1024; more > 0; more /= 2) {
        g_autofree char *text = repeat(glyph, count + more);
        g_autofree char *job = submit_text(client, name, text);

        count += is_too_long(client, job) ? 0 : more;
        pbt_cancel(client, job);
    }
    g_assert_cmpuint(count, >, 100);
    g_assert_cmpuint(count, <, 2047);
    return repeat(glyph, count);
}

static void test_the_fullest_dialog_fits_the_screen(void)
{
    static const char *const GLYPHS[][2] = {
        {"latin", "W"}, {"words", "i "}, {"cyrillic", "Щ"}, {"accents", "Ẳ"}, {"han", "漢"},
    };
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(GLYPHS); i++)
        g_ptr_array_add(texts, find_fullest_text(alice, GLYPHS[i][0], GLYPHS[i][1]));
    /* With a choice of administrators, a dialog is taller. */
    pbt_rules_file("polkit.addAdminRule(function () {"
                   "    return ['unix-user:admin', 'unix-user:alice']; });");

    g_autoptr(Desktop) desktop = desktop_new(get_agent());
    for (gsize i = 0; i < G_N_ELEMENTS(GLYPHS); i++)
        assert_dialog_fits(alice, GLYPHS[i][0], texts->pdata[i]);
}

/* mate-polkit has the wider font and the narrower rows. "&" and "<" are never drawn. */
static void test_a_row_full_of_any_character_is_not_wrapped_again(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    for (guint first = '!'; first <= '~'; first += 4) {
        g_autofree char *name = g_strdup_printf("from-%03u", first);
        g_autoptr(GString) text = g_string_new(NULL);

        for (guint code = first; code < first + 4 && code <= '~'; code++) {
            g_autofree char *escape = g_strdup_printf("\\u%04x", code);
            g_autofree char *row = repeat(escape, code == '&' || code == '<' ? 1 : 56);

            g_string_append_printf(text, "%s\\n", row);
        }
        assert_dialog_fits(alice, name, text->str);
    }
}

static void test_a_plan_that_does_not_fit_opens_no_dialog(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autofree char *words = repeat("word ", 400);
    g_autoptr(PbtProcess) run =
        pbt_start("alice", NULL, PBT_ARGV("planctl", "run", "--root", "--", "echo", words));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_expect(run, "planctl approve ");
    /* Dialogs come in order, so one for the long plan would have come first. */
    g_free(open_dialog(alice, "short"));
    g_assert_cmpuint(desktop_count_drawn("word word"), ==, 0);
    g_assert_false(pbt_poll(run));
}

static void test_steps_that_policy_allows_make_room(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *own = repeat(RUN("'true'") ",", 30);

    pbt_rule("if (id === 'run-as-self') return YES;");
    g_autofree char *job = pbt_submit(
        alice, SEQ("%s" PIPE(RUN("'echo','fed'") "," AS_ROOT(RUN("'tee','/x'")) "," RUN("'wc'"))),
        own);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    g_assert_cmpstr(dialog->text, ==,
                    "alice asks to run 33 steps.\n"
                    "\n"
                    "Steps 1–33, until one fails:\n"
                    "(policy allows steps 1–30)\n"
                    "Steps 31–33, as a pipe:\n"
                    "31. [as alice] /usr/bin/echo fed\n"
                    "32. [ROOT] /usr/bin/tee /x\n"
                    "(policy allows step 33)");
}

static void add_for_each_agent(const char *path, GTestFunc test)
{
    g_autofree char *with_mate = g_strconcat(path, "/mate-polkit", NULL);
    g_autofree char *with_lxde = g_strconcat(path, "/lxpolkit", NULL);

    pbt_add(with_mate, test);
    pbt_add(with_lxde, test);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in();
    add_for_each_agent("/dialog/the-right-password-runs-what-was-shown",
                       test_the_right_password_runs_what_was_shown);
    add_for_each_agent("/dialog/a-wrong-password-runs-nothing", test_a_wrong_password_runs_nothing);
    add_for_each_agent("/dialog/a-dismissal-runs-nothing", test_a_dismissal_runs_nothing);
    add_for_each_agent("/dialog/it-closes-when-the-job-is-settled-elsewhere",
                       test_it_closes_when_the_job_is_settled_elsewhere);
    add_for_each_agent("/dialog/it-closes-when-the-time-is-up", test_it_closes_when_the_time_is_up);
    add_for_each_agent("/dialog/five-requests-are-asked-one-by-one",
                       test_five_requests_are_asked_one_by_one);
    add_for_each_agent("/dialog/no-argument-breaks-or-forges-the-text",
                       test_no_argument_breaks_or_forges_the_text);
    add_for_each_agent("/dialog/the-fullest-dialog-fits-the-screen",
                       test_the_fullest_dialog_fits_the_screen);
    pbt_add("/dialog/a-row-full-of-any-character-is-not-wrapped-again",
            test_a_row_full_of_any_character_is_not_wrapped_again);
    pbt_add("/dialog/a-plan-that-does-not-fit-opens-no-dialog",
            test_a_plan_that_does_not_fit_opens_no_dialog);
    pbt_add("/dialog/steps-that-policy-allows-make-room", test_steps_that_policy_allows_make_room);
    pbt_add("/dialog/the-dialogs-answer-ends-the-consoles-question",
            test_the_dialogs_answer_ends_the_consoles_question);
    pbt_add("/dialog/three-dismissals-pause-only-that-users-questions",
            test_three_dismissals_pause_only_that_users_questions);
    pbt_add("/dialog/the-audit-tells-a-person-from-the-cache-and-a-rule",
            test_the_audit_tells_a_person_from_the_cache_and_a_rule);
    return g_test_run();
}
