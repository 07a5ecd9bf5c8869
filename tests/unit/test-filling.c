/* Filling in is substitution, for every tree of nodes up to a size: a template with a value put
 * into it is the very step or file of the plan that has that value written out. "-m thorough" adds
 * a node. Without that, the run under ASan has one less, since it would take minutes. */
#include "plan/language/filling.h"
#include "plan/show/dialog.h"
#include "plan/show/outline.h"
#include "plan/show/render.h"
#include "plans.h"
#include "read-back.h"
#include "tests/system/value-nodes.h"

/* @ is a child, and # the value. */
static const char *const SYMBOLS[] = {
    RUN("'a','b'"),
    RUN("'a',#"),
    RUN("'./a'"),
    RUN("'nice',#"),
    "{'op':'write-file','path':#,'text':'t'}",
    "{'op':'write-file','path':'/f','text':#}",
    AS_ROOT("@"),
    IN("#", "@"),
    CHDIR("d", "@"),
    CHDIR("/e", "@"),
    "{'op':'setenv','key':'TEST_A','value':#,'do':@}",
    SETENV("TEST_A", "a", "@"),
    INTO("#", "@"),
    TO_FILE("f", "@"),
    UMASK("077", "@"),
    PIPE("@,@"),
    CAPTURE("y", "@"),
    IF("@", "@"),
    FOR("y", "'1'", NOT("@")),
    WHILE("@", "@"),
    NULL,
};

/* All that has a heading or a row of its own. */
static const char *const FLOWS[] = {
    RUN("'env','a',#"), LEAVE("1"),  STATUS("#"),       SEQ("@,@"),        ALT("@,@"),
    EACH("@,@"),        PIPE("@,@"), FINALLY("@", "@"), IF("@", "@"),      WHILE("@", "@"),
    FOR("y", "#", "@"), NOT("@"),    BLOCK("@"),        CAPTURE("y", "@"), INTO("#", "@"),
    AS_ROOT("@"),       NULL,
};

static void assert_later_question(const PbPlan *plan, const PbPlan *filled)
{
    const guint count = MAX(pb_plan_count_steps(plan), pb_plan_count_files(plan)) + 1;
    g_autofree PbPast *pasts = g_new0(PbPast, count);
    g_autofree gboolean *needed = g_new(gboolean, count);
    const PbSequel sequel = {filled, 1, pasts};
    gboolean whole = FALSE;

    for (guint i = 0; i < count; i++)
        needed[i] = TRUE;

    g_autoptr(PbRows) rows = pb_outline_sequel(plan, &sequel, PB_RENDER_WHOLE);
    g_autofree char *text = pb_rows_to_text(rows);
    g_autofree char *dialog = pb_dialog_render(plan, &(PbNeeds){needed, needed, &sequel}, &whole);

    pbt_assert_printable(text, TRUE);
    pbt_assert_printable(dialog, TRUE);
    g_assert_nonnull(strstr(text, "within this plan:"));
    g_assert_null(strpbrk(dialog, "&<"));
}

static PbPlan *bind_with(const char *tree, const char *setter, const char *value)
{
    g_autoptr(GString) filled = g_string_new(tree);

    g_string_replace(filled, "#", value, 0);
    return pbt_plan("{'cwd':'/c','plan':" SEQ("%s,%s") "}", setter, filled->str);
}

static void assert_same_step(const PbStep *step, const PbStep *literal)
{
    g_assert_cmpuint(step->number, ==, literal->number);
    g_assert_cmpstr(step->account->name, ==, literal->account->name);
    g_assert_cmphex(step->flags, ==, literal->flags);
    g_assert_cmpstr(step->path, ==, literal->path);
    g_assert_cmpstr(step->node->text, ==, literal->node->text);
    g_assert_cmpuint(step->umask, ==, literal->umask);
    if (!literal->command)
        return;
    g_assert_cmpstrv(step->command, literal->command);
    g_assert_cmpstrv(step->context->environment, literal->context->environment);
    g_assert_cmpstr(step->context->directory, ==, literal->context->directory);
    g_assert_cmpint(step->context->input, ==, literal->context->input);
}

static void assert_same_file(const PbFile *file, const PbFile *literal)
{
    g_assert_cmpuint(file->number, ==, literal->number);
    g_assert_cmpstr(file->account->name, ==, literal->account->name);
    g_assert_cmpstr(file->path, ==, literal->path);
    g_assert_cmpuint(file->umask, ==, literal->umask);
}

/* The plan whose step or file a run would take, as the executor chooses it. */
static PbPlan *fill(PbPlan *plan, const PbFlow *flow, const PbValues *values)
{
    PbEvaluation evaluation = pb_evaluation_begin(values, NULL);
    g_autoptr(GPtrArray) fillings = pb_fillings_new();

    if (flow->use == PB_USE_NONE)
        return pb_plan_ref(plan);
    g_ptr_array_add(fillings, pb_filling_new(pb_plan_get_compiled(plan), flow, &evaluation));
    if (pb_filling_is_settled(fillings->pdata[0]))
        return pb_plan_ref(plan);
    return pbt_plan_bind_request(pb_fillings_to_request(fillings, pb_plan_get_request(plan), NULL),
                                 NULL);
}

static void compare(PbPlan *plan, const PbFlow *flow, const PbPlan *literal, const PbValues *values)
{
    g_autoptr(PbPlan) used = fill(plan, flow, values);

    if (used != plan)
        assert_later_question(plan, used);
    if (flow->file != PB_NO_FILE) {
        const PbFile *file = pb_plan_get_file(used, used == plan ? (guint)flow->file : 0);

        g_assert_cmpint(file->use, !=, PB_USE_OPEN);
        assert_same_file(file, pb_plan_get_file(literal, (guint)flow->file));
    } else if (flow->kind == PB_FLOW_STEP) {
        const PbStep *shown = pb_plan_get_step(plan, flow->first_step);
        const PbStep *step = used == plan ? shown : pb_plan_get_step(used, 0);

        g_assert_cmpint(step->use, !=, PB_USE_OPEN);
        assert_same_step(step, pb_plan_get_step(literal, flow->first_step));
        if (shown->use == PB_USE_OPEN && (step->escalated || !step->is_plain))
            g_assert_true(pb_step_is_deferred(shown));
    }
    for (guint i = 0; i < flow->children->len; i++)
        compare(plan, pb_flow_child(flow, i), literal, values);
}

static void check(const char *tree)
{
    static const char *const SETTERS[] = {CAPTURE("x", PBT_RUN), EXPECT("x", "v", PBT_RUN)};
    static const char *const VALUES[] = {"v", "/w"};
    g_autoptr(PbValues) values = pb_values_new();

    for (gsize i = 0; i < G_N_ELEMENTS(SETTERS); i++) {
        g_autoptr(PbPlan) plan = bind_with(tree, SETTERS[i], V("x"));
        g_autofree char *rendering = pb_render_plan(plan, PB_RENDER_WHOLE);

        pbt_assert_reads_back(plan, rendering);
        g_assert_null(strstr(rendering, PB_PLACEHOLDER));
        for (gsize j = 0; j < G_N_ELEMENTS(VALUES); j++) {
            g_autofree char *quoted = g_strconcat("'", VALUES[j], "'", NULL);
            g_autoptr(PbPlan) literal = bind_with(tree, SETTERS[i], quoted);

            pb_values_set(values, "x", pb_strings_of(g_strdup(VALUES[j])), NULL);
            compare(plan, pb_plan_get_flow(plan), literal, values);
        }
    }
}

/* Returns how many trees it checked. */
static guint grow(const char *const *symbols, void (*visit)(const char *tree), const char *tree,
                  int nodes_left)
{
    const char *hole = strchr(tree, '@');
    guint count = 0;

    if (!hole && strchr(tree, '#'))
        visit(tree);
    if (!hole)
        return strchr(tree, '#') != NULL;
    for (gsize i = 0; nodes_left > 0 && symbols[i]; i++) {
        g_autofree char *next =
            g_strdup_printf("%.*s%s%s", (int)(hole - tree), tree, symbols[i], hole + 1);

        count += grow(symbols, visit, next, nodes_left - 1);
    }
    return count;
}

static void test_a_filled_template_is_the_step_with_its_value_written_out(void)
{
    /* By the most nodes. */
    static const guint TREES[] = {[3] = 748, [4] = 10986, [5] = 168184};
    const int nodes = g_test_thorough() ? 5 : g_getenv("ASAN_OPTIONS") ? 3 : 4;

    g_assert_cmpuint(grow(SYMBOLS, check, "@", nodes), ==, TREES[nodes]);
}

static void test_a_plan_with_values_reads_as_written(void)
{
    g_autofree char *text = pbt_plan_render(EACH(
        CAPTURE("x", RUN("'cat','f'")),
        FOR("y", F("split", V("x")),
            IF_ELSE(TEST(F("<", V("y"), "'3'")),
                    AS_ROOT(RUN("'kill'", F("join", "'-'", V("y")), "'${y}'")), SAY(V("y")))),
        LABEL("out", WHILE(READ("'a'"),
                           IN(V("a"), CHDIR("s", INTO("'log'", EACH(RUN("'./b'"), JUMP("out"))))))),
        SETENV("PGPASSWORD", "hunter2", RUN("'pg_dump'"))));

    g_assert_cmpstr(
        text, ==,
        "in order, whatever fails:\n"
        "  stdout into ${x}:\n"
        "    1. [as alice] /usr/bin/cat f\n"
        "  for each ${y} in {split ${x}}:\n"
        "    if {${y} less than 3}:\n"
        "      2. [ROOT] (template, will ask again) /usr/bin/kill -${y} '${y}'\n"
        "    else:\n"
        "      3. {print} (not shown) ${y}$'\\n'\n"
        "  the block out:\n"
        "    while this succeeds:\n"
        "      4. {read a line into ${a}}\n"
        "    repeat:\n"
        "      stdout to log (from /, then ${a}, then s) (truncate), opened [as alice] "
        "(template):\n"
        "        in order, whatever fails:\n"
        "          5. [as alice] (template, will ask again) ./b (in /, then ${a}, then s)\n"
        "          leave the block out with status 0\n"
        "  6. [as alice] /usr/bin/pg_dump\n"
        "       env PGPASSWORD=(secret, 7 bytes)\n");
}

static void test_a_later_dialog_shows_what_feeds_the_step(void)
{
    static const PbPast PASTS[4] = {{.runs = 1}};
    g_autoptr(PbPlan) plan =
        pbt_plan(SEQ(CAPTURE("x", RUN("'cat','f'")),
                     PIPE(RUN("'curl','u'"), AS_ROOT(RUN("'tee'", V("x")))), PBT_RUN));
    g_autoptr(PbValues) values = pb_values_new();
    gboolean whole = FALSE;

    pb_values_set(values, "x", pb_strings_of(g_strdup("<b>\n4. [ROOT] id")), NULL);

    g_autoptr(PbPlan) filled =
        fill(plan, pb_flow_child(pb_flow_child(pb_plan_get_flow(plan), 1), 1), values);
    g_autofree char *text = pb_dialog_render(
        plan,
        &(PbNeeds){(gboolean[]){FALSE, FALSE, TRUE, FALSE}, NULL, &(PbSequel){filled, 2, PASTS}},
        &whole);

    g_assert_true(whole);
    g_assert_cmpstr(text, ==,
                    "alice asks to go on with a running plan.\n"
                    "\nalready started: step 1.\n"
                    "question 2, about what is filled in now:\n"
                    "3. [ROOT] /usr/bin/tee\n"
                    "\u21b3 $'\\x3cb>\\n4. [ROOT] id'\n"
                    "within this plan:\n"
                    "Steps 1\u20134, until one fails:\n"
                    "Step 1, stdout into ${x}:\n"
                    "1. (ran, status 0) [as alice] /usr/bin/cat\n"
                    "\u21b3 f\n"
                    "Steps 2\u20133, as a pipe:\n"
                    "2. [as alice] /usr/bin/curl u\n"
                    "3. [ROOT] (filled in above) /usr/bin/tee\n"
                    "\u21b3 ${x}\n"
                    "4. [as alice] /usr/bin/true");
}

static void ask_about_each(PbPlan *plan, const PbFlow *flow, const PbValues *values)
{
    g_autoptr(PbPlan) filled =
        flow->kind == PB_FLOW_STEP || flow->file != PB_NO_FILE ? fill(plan, flow, values) : NULL;

    if (filled)
        assert_later_question(plan, filled);
    for (guint i = 0; i < flow->children->len; i++)
        ask_about_each(plan, pb_flow_child(flow, i), values);
}

/* The status needs no node that sets it, so the tree itself is the top of the plan. */
static void ask_about_bare_tree(const char *tree)
{
    g_autoptr(GString) format = g_string_new(tree);
    g_autoptr(PbValues) values = pb_values_new();

    if (!strstr(tree, "'run'"))
        return;
    g_string_replace(format, "#", F("status", ""), 0);
    pb_values_set(values, PB_VALUE_STATUS, pb_strings_of(g_strdup("0")), NULL);

    g_autoptr(PbPlan) plan = pbt_plan("%s", format->str);

    ask_about_each(plan, pb_plan_get_flow(plan), values);
}

static void test_any_plan_can_be_shown_in_a_later_question(void)
{
    g_assert_cmpuint(grow(FLOWS, ask_about_bare_tree, "@", 4 + g_test_thorough()), >, 1000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/filling/a-filled-template-is-the-step-with-its-value-written-out",
                    test_a_filled_template_is_the_step_with_its_value_written_out);
    g_test_add_func("/filling/a-plan-with-values-reads-as-written",
                    test_a_plan_with_values_reads_as_written);
    g_test_add_func("/filling/a-later-dialog-shows-what-feeds-the-step",
                    test_a_later_dialog_shows_what_feeds_the_step);
    g_test_add_func("/filling/any-plan-can-be-shown-in-a-later-question",
                    test_any_plan_can_be_shown_in_a_later_question);
    return g_test_run();
}
