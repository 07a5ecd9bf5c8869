/* The dialog speaks the system's language, and nothing that is digested or recorded does. */
#include "base/names.h"
#include "client.h"
#include "page.h"
#include "repeat.h"
#include "value-nodes.h"

#define LOCALE "de_DE.UTF-8"
#define WORK "/srv/translation"
#define CATALOGUE "/usr/share/locale/de/LC_MESSAGES/planbroker.mo"
#define MAX_ROWS 20

#define ID AS_ROOT(RUN("'id'"))
#define SMALL SEQ(ID, AS_USER("bob", RUN("'id'")))
/* Both steps run, and the records of the first have words that a dialog translates. */
#define RICH                                                                                       \
    "{'reason':'1','timeout':120,'plan':" ALT(AS_ROOT(SH("2")), TO_FILE("/dev/null", ID)) "}"

/* Makes the locale, the real template, and from that a translation into capitals. */
static void prepare(void)
{
    pbt_write("root", WORK "/shout", 0755,
              "#!/usr/bin/perl -p\n"
              "s/(%[0-9.]*[lz]*[a-zA-Z%])|([a-z])/$1 \\/\\/ uc $2/ge\n");
    pbt_shell("root",
              "localedef -i de_DE -f UTF-8 " LOCALE "; cd " WORK "\n"
              "mkdir source; tar -C " PBT_SOURCE " -c . | tar -C source -x\n"
              "meson setup -Dtests=false build source\n"
              "ninja -C build planbroker-pot\n"
              "msginit --no-translator -l en_US.UTF-8 -i source/po/planbroker.pot -o en.po\n"
              "msgfilter --keep-header -i en.po -o source/po/de.po ./shout");
}

/* systemd gives its own locale to each service. */
static void set_language(const char *locale, const char *translation)
{
    pbt_shell("root", "mkdir -p $(dirname " CATALOGUE "); msgfmt -o " CATALOGUE " %s", translation);
    pbt_shell("root", "systemctl set-environment LANG=%s", locale);
    pbt_daemon_stop();
}

static void shout(void)
{
    set_language(LOCALE, WORK "/source/po/de.po");
}

static void translate(const char *entries)
{
    g_autofree char *text = g_strconcat(
        "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n", entries, NULL);

    pbt_write("root", PBT_SCRATCH "/de.po", 0644, text);
    set_language(LOCALE, PBT_SCRATCH "/de.po");
}

static char *read_prompt(PbtProcess *agent)
{
    pbt_expect(agent, "Password:");

    g_auto(GStrv) prompts =
        find_all(agent->out, "(?s)====\\n(?:\\x1b\\[0m)?(.*)\\nAuthenticating as", 1);

    g_assert_nonnull(prompts[0]);
    return g_strdup(prompts[0]);
}

static char *read_dialog(const char *request)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job = pbt_submit(alice, "%s", request);
    char *text = read_prompt(agent);

    pbt_cancel(alice, job);
    return text;
}

static void test_an_agent_shows_no_untranslated_word(void)
{
    static const char *const REQUESTS[] = {
        SMALL,
        RICH,
        "{'grant':{'seconds':7200,'users':['root']}}",
        CHDIR("/srv", UMASK("077", AS_ROOT(FINALLY(PIPE(ID, ID), ID)))),
        SEQ(FETCH("V", "2"), IF(TEST(V("V")), AS_ROOT(RUN("'id'," V("V"))))),
    };

    shout();
    for (gsize i = 0; i < G_N_ELEMENTS(REQUESTS); i++) {
        g_autofree char *dialog = read_dialog(REQUESTS[i]);
        g_autofree char *words = replace_all(dialog, "alice|bob|/[a-z/]+| -c |\\\\n", "");

        g_assert_true(g_str_has_prefix(dialog, "alice ASKS "));
        g_assert_null(strpbrk(words, "abcdefghijklmnopqrstuvwxyz"));
    }
}

/* Without what journald adds. */
static void append_members(GString *out, JsonObject *object)
{
    g_autoptr(GList) names = g_list_sort(json_object_get_members(object), (GCompareFunc)strcmp);

    for (const GList *name = names; name; name = name->next) {
        g_autofree char *value = json_to_string(json_object_get_member(object, name->data), FALSE);

        if (*(const char *)name->data != '_')
            g_string_append_printf(out, "%s=%s\n", (const char *)name->data, value);
    }
}

/* Runs a plan on a password, and returns all that the broker says of it, but for times and ids. */
static char *collect_records(const char *asks)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job = pbt_submit(alice, RICH);
    g_autoptr(GString) all = g_string_new(NULL);

    pbt_expect(agent, asks);
    g_autoptr(GVariant) described = pbt_call(alice, job, "Describe", NULL, NULL);
    g_autofree char *description = g_variant_print(described, FALSE);
    g_autoptr(JsonObject) preview = pbt_check("alice", RICH);
    g_autofree char *refusal = pbt_refused("alice", "InvalidRequest", "{'op':'none'}");

    pbt_type_password(agent, "admin");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    PBT_WAIT_UNTIL(pbt_count_records(job, "finished") == 1);
    g_autoptr(JsonArray) records = pbt_journal(job, NULL);

    pbt_assert_json(result, "{'state':'succeeded','digest':'%s'}", pbt_string(preview, "digest"));
    g_string_append_printf(all, "%s\n%s\n", description, refusal);
    append_members(all, preview);
    append_members(all, result);
    for (guint i = 0; i < json_array_get_length(records); i++)
        append_members(all, json_array_get_object_element(records, i));
    g_string_replace(all, job, "JOB", 0);

    g_autofree char *timeless = replace_all(all->str, "[0-9]+", "0");

    return g_strconcat(pbt_string(result, "digest"), "\n", timeless, NULL);
}

/* The digest and the preview of a later question, which are made after a dialog was. */
static char *collect_later_question(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        pbt_submit(alice, SEQ(ID, FETCH("v", "/a"), AS_ROOT(RUN("'basename'," V("v")))));
    const char *text;

    pbt_approve(job);
    PBT_WAIT_UNTIL(has_question(alice, job, 2));
    g_autoptr(GVariant) described = pbt_call(alice, job, "Describe", NULL, NULL);
    g_variant_get(described, "(&s)", &text);
    g_autoptr(JsonObject) preview = pbt_parse(text);

    pbt_cancel(alice, job);
    return g_strconcat(pbt_string(preview, "digest"), "\n", pbt_string(preview, "text"), NULL);
}

static void test_a_translation_changes_no_digest_and_no_record(void)
{
    set_language("C.UTF-8", WORK "/source/po/de.po");
    g_autofree char *later = collect_later_question();
    g_autofree char *english = collect_records("alice asks to run 2 steps.");
    shout();
    g_autofree char *later_translated = collect_later_question();
    g_autofree char *translated = collect_records("alice ASKS TO RUN 2 STEPS.");

    pbt_assert_contains(later, "filled in now:");
    pbt_assert_contains(english, "in order, stopping at the first success:");
    g_assert_cmpstr(later_translated, ==, later);
    g_assert_cmpstr(translated, ==, english);
}

#define IS_ENGLISH                                                                                 \
    "action.lookup('plan') === 'alice asks to run 1 step.\\n\\n1. [ROOT] /usr/bin/id'"

static void test_a_rule_sees_the_plan_in_english(void)
{
    shout();
    pbt_rule("if (id === 'approve-plan')\n"
             "return " IS_ENGLISH " && /ASKS/.test(action.lookup('translation')) ? YES : NO;");
    pbt_assert_outcome("alice", ID, "{'state':'succeeded'}");

    translate("msgid \"first:\"\nmsgstr \"zuerst:\"\n");
    pbt_rule("if (id === 'approve-plan')\n"
             "return " IS_ENGLISH " && !action.lookup('translation') ? YES : NO;");
    pbt_assert_outcome("alice", ID, "{'state':'succeeded'}");
}

static void test_a_translated_console_approves_by_the_same_digest(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    shout();
    g_autofree char *job = pbt_submit(alice, SMALL);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");
    g_autoptr(PbtProcess) console = pbt_start_on_terminal(
        "root", PBT_ARGV("env", "LANG=de_DE.UTF-8", "planctl", "approve", job));

    pbt_expect(console, "in order, stopping at the first failure:");
    pbt_expect(console, "[Y/N] ");
    pbt_type(console, "y\n");
    pbt_assert_status(console, 0);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','digest':'%s'}", pbt_string(pending, "digest"));
}

static void test_a_phrase_that_could_break_the_dialog_stays_english(void)
{
    static const char *const BAD[] = {
        "a & %s", "<b>%s", "%s\\n3. [ROOT]", "%s\\r", "%s\u2029", "\u202e%s", "\u21b3 %s", "%s%s",
        "%d",     "%n",    "nobody",
    };

    for (gsize i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autofree char *entries =
            g_strdup_printf("msgid \"[as %%s]\"\nmsgstr \"%s\"\n"
                            "msgid \"until one fails:\"\nmsgstr \"jusqu'à l'échec :\"\n"
                            "msgid \"Steps %%s, %%s\"\nmsgstr \"%%2$s (%%1$s)\"\n",
                            BAD[i]);

        translate(entries);
        g_autofree char *dialog = read_dialog(SMALL);
        g_assert_cmpstr(dialog, ==,
                        "alice asks to run 2 steps.\n\n"
                        "jusqu’à l’échec : (1–2)\n"
                        "1. [ROOT] /usr/bin/id\n"
                        "2. [as bob] /usr/bin/id");
    }
}

static void test_the_translated_text_is_the_one_that_must_fit(void)
{
    g_autofree char *words = pbt_repeat("Wort", " ", 200);
    g_autofree char *entries = g_strdup_printf(
        "msgid \"until one fails:\"\nmsgstr \"%s\"\n"
        "msgid \"NOT SHOWN: %%s. Go on only if you have read the plan in the review window or "
        "planctl approve.\"\nmsgstr \"FEHLT: %%s. %s\"\n",
        words, words);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);

    translate(entries);
    g_autofree char *job = pbt_submit(alice, SMALL);
    g_autofree char *path = g_strconcat(PB_BUS_JOBS, job, NULL);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");

    pbt_assert_json(pending, "{'approval':{'why':'too-long'}}");
    g_dbus_connection_call(pbt_client_connection(alice), PBT_BUS_NAME, path, PB_BUS_JOB_INTERFACE,
                           "Approve", g_variant_new("(s)", pbt_string(pending, "digest")), NULL,
                           G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
    g_autofree char *prompt = read_prompt(agent);
    g_auto(GStrv) rows = g_strsplit(prompt, "\n", -1);

    g_assert_true(g_str_has_prefix(prompt, "FEHLT: 2 of 2 steps."));
    g_assert_cmpuint(g_strv_length(rows), <=, MAX_ROWS);
}

static void test_each_fixed_heading_and_note_is_in_the_template_whole(void)
{
    static const char *const TEXTS[] = {
        "in order, stopping at the first failure:",
        "pipe, with the last stage's status:",
        "and however that ends:",
        "then:",
        "repeat:",
        "undone if it fails:",
        "stderr to stdout:",
        "input from this text:",
        "succeeding only if this fails:",
        "filled in now:",
        "(changes)",
        "(no newline at the end)",
        "(is running)",
    };
    g_autofree char *template = pbt_read(WORK "/source/po/planbroker.pot");

    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autofree char *entry = g_strdup_printf("\nmsgid \"%s\"\n", TEXTS[i]);

        pbt_assert_contains(template, entry);
    }
}

static void test_a_new_language_reaches_the_actions(void)
{
    g_autofree char *actions =
        pbt_shell_output("root", "cd " WORK "; echo de >>source/po/LINGUAS\n"
                                 "ninja -C build polkit-actions/org.planbroker.policy >&2\n"
                                 "cat build/polkit-actions/org.planbroker.policy");

    pbt_assert_contains(actions, "<description>Run a step or open a file as root<");
    pbt_assert_contains(actions, "<description xml:lang=\"de\">RUN A STEP OR OPEN A FILE AS ROOT<");
    pbt_assert_contains(actions, "<message xml:lang=\"de\">AUTHENTICATION IS REQUIRED");
    pbt_assert_lacks(actions, "AUTH_ADMIN");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    prepare();
    pbt_add("/translation/an-agent-shows-no-untranslated-word",
            test_an_agent_shows_no_untranslated_word);
    pbt_add("/translation/a-translation-changes-no-digest-and-no-record",
            test_a_translation_changes_no_digest_and_no_record);
    pbt_add("/translation/a-rule-sees-the-plan-in-english", test_a_rule_sees_the_plan_in_english);
    pbt_add("/translation/a-translated-console-approves-by-the-same-digest",
            test_a_translated_console_approves_by_the_same_digest);
    pbt_add("/translation/a-phrase-that-could-break-the-dialog-stays-english",
            test_a_phrase_that_could_break_the_dialog_stays_english);
    pbt_add("/translation/the-translated-text-is-the-one-that-must-fit",
            test_the_translated_text_is_the_one_that_must_fit);
    pbt_add("/translation/each-fixed-heading-and-note-is-in-the-template-whole",
            test_each_fixed_heading_and_note_is_in_the_template_whole);
    pbt_add("/translation/a-new-language-reaches-the-actions",
            test_a_new_language_reaches_the_actions);
    return g_test_run();
}
