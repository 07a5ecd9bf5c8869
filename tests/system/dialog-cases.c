#include "dialog-cases.h"

#include "client.h"

static const char *const AGENT_NAMES[] = {
    [AGENT_MATE] = "mate-polkit",
    [AGENT_LXDE] = "lxpolkit",
    [AGENT_GNOME] = "gnome-shell",
    [AGENT_KDE] = "kde",
};

Agent cases_get_agent(void)
{
    Agent agent = AGENT_MATE;

    while (agent < AGENT_KDE && !g_str_has_suffix(g_test_get_path(), AGENT_NAMES[agent]))
        agent++;
    return agent;
}

void cases_assert_refused(PbtClient *client, const char *job)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);

    pbt_assert_json(result, "{'state':'denied','error':{'code':'approval-refused'}}");
    g_assert_false(pbt_exists("/srv/test/runs"));
}

static void test_the_right_password_runs_what_was_shown(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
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

static void test_a_grant_says_what_it_allows(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *grant = pbt_submit(
        alice, "{'reason':'set up nginx','grant':{'users':['root','postgres'],'attached':true}}");
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog("alice asks for a grant");

    g_test_message("%s", dialog->text);
    pbt_assert_contains(dialog->text, "! A grant for root is root");
    pbt_assert_contains(dialog->text, "\n[ROOT] [as postgres] [as alice]\n");
    g_assert_true(dialog->fits);
    dialog_type_password(dialog, "admin");
    wait_until_in_force(grant);
    pbt_assert_outcome("alice", AS_ROOT(RUN("'true'")), "{'granted_by':'alice'}");
}

/* Every agent offers another try. */
static void test_a_wrong_password_runs_nothing(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    dialog_type_password(dialog, "alice");
    PBT_WAIT_UNTIL(desktop_has_refused_password());
    g_autoptr(JsonObject) pending = pbt_result(alice, job);

    pbt_assert_json(pending, "{'state':'pending'}");
    desktop_dismiss_all();
    cases_assert_refused(alice, job);
}

static void test_a_dismissal_runs_nothing(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    dialog_dismiss(dialog);
    cases_assert_refused(alice, job);
}

char *cases_open_dialog(PbtClient *client, const char *word)
{
    char *job = pbt_submit(client, AS_ROOT(RUN("'echo','%s'")), word);

    dialog_free(desktop_wait_for_dialog(word));
    return job;
}

static void test_it_closes_when_the_job_is_settled_elsewhere(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    PbtClient *leaving = pbt_client_new("alice");

    g_autofree char *cancelled = cases_open_dialog(alice, "cancelled");
    pbt_cancel(alice, cancelled);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);

    g_autofree char *approved = cases_open_dialog(alice, "approved");
    pbt_approve(approved);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
    g_autoptr(JsonObject) result = pbt_wait(alice, approved);
    pbt_assert_json(result, "{'state':'succeeded','stdout':'approved\\n'}");

    g_autofree char *denied = cases_open_dialog(alice, "denied");
    pbt_shell("root", "planctl deny %s", denied);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);

    g_free(cases_open_dialog(leaving, "abandoned"));
    pbt_client_free(leaving);
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
}

static void test_no_argument_breaks_or_forges_the_text(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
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

static int count_rows(const Dialog *dialog)
{
    g_auto(GStrv) rows = g_strsplit(dialog->text, "\n", -1);

    return (int)g_strv_length(rows);
}

/* Each row of the text starts with a mark, unless the agent broke the row itself. Returns the
 * height of a row, rounded up, where only that can tell. */
static int assert_dialog_fits(PbtClient *client, const char *name, const char *text)
{
    g_autofree char *job = submit_text(client, name, text);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(client, job, "dialog");
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(name);
    const char *lines = strstr(dialog->text, "\n> ");
    const int rows = count_rows(dialog);

    g_test_message("%s: %d rows, %d pixels", name, rows, dialog->height);
    g_assert_nonnull(lines);
    if (g_regex_match_simple("\n(?!> |↳ |…|\\(no newline at the end\\)$)", lines, 0, 0))
        g_error("the agent wrapped a row again:\n%s", dialog->text);
    g_assert_true(dialog->fits);
    pbt_cancel(client, job);
    return (dialog->text_height + rows - 1) / rows;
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
        g_autofree char *text = pbt_repeat(glyph, "", count + more);
        g_autofree char *job = submit_text(client, name, text);

        count += is_too_long(client, job) ? 0 : more;
        pbt_cancel(client, job);
    }
    g_assert_cmpuint(count, >, 100);
    g_assert_cmpuint(count, <, 2047);
    return pbt_repeat(glyph, "", count);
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

    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    for (gsize i = 0; i < G_N_ELEMENTS(GLYPHS); i++)
        assert_dialog_fits(alice, GLYPHS[i][0], texts->pdata[i]);
}

/* "&" and "<" are never drawn. */
static void test_a_row_full_of_any_character_is_not_wrapped_again(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    const int row_height = assert_dialog_fits(alice, "short", "i\\n");

    for (guint first = '!'; first <= '~'; first += 4) {
        g_autofree char *name = g_strdup_printf("from-%03u", first);
        g_autoptr(GString) text = g_string_new(NULL);

        for (guint code = first; code < first + 4 && code <= '~'; code++) {
            g_autofree char *escape = g_strdup_printf("\\u%04x", code);
            g_autofree char *row = pbt_repeat(escape, "", code == '&' || code == '<' ? 1 : 56);

            g_string_append_printf(text, "%s\\n", row);
        }
        g_assert_cmpint(assert_dialog_fits(alice, name, text->str), ==, row_height);
    }
}

void cases_add(const char *path, Agent agent, GTestFunc test)
{
    g_autofree char *whole = g_strconcat(path, "/", AGENT_NAMES[agent], NULL);

    pbt_add(whole, test);
}

void cases_add_all(const char *prefix, Agent agent)
{
    static const struct {
        const char *name;
        GTestFunc test;
    } CASES[] = {
        {"/the-right-password-runs-what-was-shown", test_the_right_password_runs_what_was_shown},
        {"/a-grant-says-what-it-allows", test_a_grant_says_what_it_allows},
        {"/a-wrong-password-runs-nothing", test_a_wrong_password_runs_nothing},
        {"/a-dismissal-runs-nothing", test_a_dismissal_runs_nothing},
        {"/it-closes-when-the-job-is-settled-elsewhere",
         test_it_closes_when_the_job_is_settled_elsewhere},
        {"/no-argument-breaks-or-forges-the-text", test_no_argument_breaks_or_forges_the_text},
        {"/the-fullest-dialog-fits-the-screen", test_the_fullest_dialog_fits_the_screen},
        {"/a-row-full-of-any-character-is-not-wrapped-again",
         test_a_row_full_of_any_character_is_not_wrapped_again},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *path = g_strconcat(prefix, CASES[i].name, NULL);

        cases_add(path, agent, CASES[i].test);
    }
}
