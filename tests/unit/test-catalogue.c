/* The catalogue's rows are well formed, their examples hold, and the manual prints them. */
#include "plan/bound/catalogue-changes.h"
#include "plan/bound/catalogue-inspect.h"
#include "plan/bound/catalogue.h"
#include "tests/unit/plans.h"

#include <string.h>

#define COMPLAIN(...) (g_test_message(__VA_ARGS__), g_test_fail())
#define PAGE "planbroker-programs.7.in"
#define TABLE_BEGINS ".\\\" TABLE\n"
#define TABLE_ENDS ".\\\" end\n"

typedef struct Chain Chain;

/* A row, and the rows whose command it is. */
struct Chain {
    const PbCatalogueRow *row;
    const Chain *parent;
};

typedef void (*Visit)(const Chain *chain, gpointer data);

/* A table of commands can hold itself. */
static gboolean is_repeated(const Chain *chain)
{
    return chain->parent && chain->parent->row->commands == chain->row->commands;
}

static void visit_rows(const PbCatalogueRow *rows, const Chain *parent, Visit visit, gpointer data)
{
    for (; rows && rows->names; rows++) {
        const Chain chain = {rows, parent};

        visit(&chain, data);
        if (!is_repeated(&chain))
            visit_rows(rows->commands, &chain, visit, data);
    }
}

static void visit_all(Visit visit, gpointer data)
{
    for (const PbCatalogueRow *const *part = PB_CATALOGUE; *part; part++)
        visit_rows(*part, NULL, visit, data);
}

static void check_examples(const char *examples, const char *home, PbFlags mask, PbFlags wanted)
{
    g_auto(GStrv) lines = g_strsplit(examples ? examples : "", "; ", -1);

    for (gsize i = 0; lines[i]; i++) {
        g_autoptr(GString) line = g_string_new(lines[i]);

        g_string_replace(line, "/home/alice", home, 0);
        g_autoptr(PbPlan) plan = pbt_plan_command("root", home, line->str);
        const PbFlags flags = pb_plan_get_step(plan, 0)->flags;
        g_autofree char *names = pb_flags_join(flags, " ");

        if ((flags & mask) != wanted)
            COMPLAIN("in %s, \"%s\" has the flags \"%s\"", home, line->str, names);
    }
}

static void check_row_examples(const Chain *chain, gpointer unused)
{
    const PbCatalogueRow *row = chain->row;

    if (!row->opaque && !row->changeable && !row->plain)
        COMPLAIN("%s has no example", row->names);
    check_examples(row->opaque, "/home/alice", PB_FLAG_OPAQUE, PB_FLAG_OPAQUE);
    check_examples(row->changeable, "/home/alice", PB_FLAG_CHANGEABLE, PB_FLAG_CHANGEABLE);
    check_examples(row->changeable, "/opt/app", PB_FLAG_CHANGEABLE, 0);
    check_examples(row->plain, "/home/alice", ~0U, 0);
}

static void test_every_example_holds(void)
{
    visit_all(check_row_examples, NULL);
}

static void check_class(const char *examples, const char *user, gboolean wanted)
{
    g_auto(GStrv) lines = g_strsplit(examples, "; ", -1);

    for (gsize i = 0; lines[i]; i++) {
        g_autoptr(PbPlan) plan = pbt_plan_command(user, "/home/alice", lines[i]);

        if (pb_plan_get_step(plan, 0)->inspects != wanted)
            COMPLAIN("as %s, \"%s\" is%s in the class", user, lines[i], wanted ? " not" : "");
    }
}

static void test_every_example_of_inspecting_holds(void)
{
    for (const PbInspectRow *row = PB_CATALOGUE_INSPECT; row->names; row++) {
        check_class(row->inside, "root", row->inspector != PB_INSPECTOR_OWN);
        check_class(row->inside, "alice", row->inspector != PB_INSPECTOR_OTHER);
        check_class(row->outside, "root", FALSE);
        check_class(row->outside, "alice", FALSE);
    }
}

static gboolean inspects(const char *node)
{
    g_autoptr(PbPlan) plan = pbt_plan("%s", node);

    return pb_plan_get_step(plan, 0)->inspects;
}

#define DF "{'op':'run','argv':['df']}"
#define WITH(key, value) "{'op':'setenv','key':'" key "','value':'" value "','do':" DF "}"

static void test_only_the_systems_own_plain_program_inspects(void)
{
    check_class("/usr/sbin/ss; /bin/df", "root", TRUE);
    check_class("/usr/local/bin/df; /home/alice/df; /usr/bin/sub/df; gnudf; df2; env df; "
                "timeout 5 df; 'nl rev'",
                "root", FALSE);
    g_assert_true(inspects(WITH("LC_ALL", "C")));
    g_assert_false(inspects(WITH("PATH", "/usr/bin")));
    g_assert_false(inspects(WITH("TEST_A", "1")));
    g_assert_false(inspects(WITH("LD_PRELOAD", "a")));
    g_assert_false(inspects("{'op':'allow-background','do':" DF "}"));
}

static void check_list(const char *name, const char *list, const char *word)
{
    g_autofree char *pattern = g_strdup_printf("^(%s)( (%s))*$", word, word);

    if (list && !g_regex_match_simple(pattern, list, 0, 0))
        COMPLAIN("%s has the malformed list \"%s\"", name, list);
}

#define OPTION "-|--?[[:alnum:]][[:alnum:].-]*[=?]?"
#define PATTERN "\\*|\\*?[^ *]+\\*?"

static void check_trait(const PbCatalogueRow *row, const PbTrait *trait)
{
    const gboolean starts = trait->does == PB_WRAPS || trait->does == PB_ACTS_AS;

    check_list(row->names, trait->options, OPTION);
    check_list(row->names, trait->with, OPTION);
    check_list(row->names, trait->without, OPTION);
    check_list(row->names, trait->command, PATTERN);
    check_list(row->names, trait->matching, PATTERN);
    check_list(row->names, trait->except, PATTERN);
    if ((trait->by == PB_BY_OPTION) != (trait->options != NULL) ||
        (trait->language && trait->does != PB_RUNS_CODE) || trait - row->traits >= PB_MAX_TRAITS ||
        (starts && (trait->by != PB_BY_OPERAND || !(row->syntax & PB_SYNTAX_IN_ORDER))))
        COMPLAIN("%s has a trait that cannot be applied", row->names);
}

static void check_form(const Chain *chain, gpointer unused)
{
    const PbCatalogueRow *row = chain->row;
    g_auto(GStrv) names = g_strsplit(row->names, " ", -1);

    check_list(row->names, row->options, OPTION);
    for (const PbTrait *trait = row->traits; trait && trait->does; trait++)
        check_trait(row, trait);
    for (gsize i = 0; names[i]; i++) {
        if (row != (chain->parent ? pb_catalogue_find_command(chain->parent->row, names[i])
                                  : pb_catalogue_find(names[i])))
            COMPLAIN("%s has two rows", names[i]);
    }
}

static void test_every_row_is_well_formed(void)
{
    visit_all(check_form, NULL);
    for (const PbInspectRow *row = PB_CATALOGUE_INSPECT; row->names; row++) {
        check_list(row->names, g_strcmp0(row->options, "") ? row->options : NULL, OPTION);
        g_assert_cmpint(!row->operands, ==, !row->told);
        check_list(row->names, row->required, OPTION);
        check_list(row->names, row->script_option, OPTION);
    }
}

/* Appends a phrase and a list in bold, if there is a list. */
static void print_list(GString *out, const char *before, const char *list)
{
    g_autoptr(GString) text = g_string_new(list);

    g_string_replace(text, "\\", "\\e", 0);
    g_string_replace(text, "-", "\\-", 0);
    g_string_replace(text, "'", "\\(aq", 0);
    if (list)
        g_string_append_printf(out, "%s\\fB%s\\fR", before, text->str);
}

static void print_trait(GString *out, const PbTrait *trait)
{
    static const char *const CLASSES[] = {
        [PB_RUNS_CODE] = "Opaque:",        [PB_RUNS_FILE] = "Runs:",
        [PB_RUNS_PACKAGE] = "Installs:",   [PB_WRAPS] = "Wraps:",
        [PB_ACTS_AS] = "Acts as:",         [PB_ENTERS] = "Enters:",
        [PB_FORGETS_PATH] = "Drops PATH:",
    };
    const char *const whole = trait->does == PB_RUNS_CODE ? " always" : " its directory";

    g_string_append(out, CLASSES[trait->does]);
    print_list(out, " ", trait->options);
    if (trait->by == PB_ALWAYS || (trait->by == PB_BY_NO_OPERAND && trait->does != PB_RUNS_CODE))
        g_string_append(out, whole);
    if (trait->by == PB_BY_NO_OPERAND)
        g_string_append_printf(out, " without operand %u", trait->skip + 1);
    if (trait->by == PB_BY_OPERAND || trait->by == PB_BY_EVERY_OPERAND)
        g_string_append_printf(out, " operand %u%s", trait->skip + 1,
                               trait->by == PB_BY_OPERAND ? "" : " and later");
    print_list(out, ", if like ", trait->matching);
    print_list(out, ", unless like ", trait->except);
    g_string_append(out, trait->language ? ", if it holds code" : "");
    print_list(out, ", after ", trait->command);
    print_list(out, ", with ", trait->with);
    print_list(out, ", but not with ", trait->without);
    g_string_append(out, "\n.br\n");
}

static void print_names(GString *out, const Chain *chain)
{
    g_autofree char *first = NULL;

    if (!chain->parent) {
        print_list(out, "", chain->row->names);
        return;
    }
    for (const Chain *above = chain->parent; above; above = above->parent) {
        g_autofree char *rest = first;

        first = g_strdup_printf("%.*s %s", (int)strcspn(above->row->names, " "), above->row->names,
                                rest ? rest : "");
    }
    print_list(out, "", g_strchomp(first));
    print_list(out, ": ", chain->row->names);
}

static void print_line(GString *out, const char *before, const char *list)
{
    print_list(out, before, list);
    g_string_append(out, list ? "\n.br\n" : "");
}

static void print_row(const Chain *chain, gpointer out)
{
    const PbCatalogueRow *row = chain->row;

    g_string_append(out, ".TP\n");
    print_names(out, chain);
    g_string_append_c(out, '\n');
    for (const PbTrait *trait = row->traits; trait && trait->does; trait++)
        print_trait(out, trait);
    if (row->syntax & PB_SYNTAX_CLOSED) {
        g_string_append(out, "Opaque: any other option");
        print_list(out, " but ", row->options);
        g_string_append(out, "\n.br\n");
    }
    print_line(out, "In a directory: ", row->within);
    print_line(out, "No flag alone: ", row->queries);
    print_line(out, "Inline code: ", row->inline_code);
    if (row->commands || !row->traits)
        g_string_append(out, !row->commands       ? "Runs nothing.\n.br\n"
                             : is_repeated(chain) ? "Has the same commands again.\n.br\n"
                                                  : "Its commands follow.\n.br\n");
    g_string_truncate(out, ((GString *)out)->len - strlen(".br\n"));
}

static void print_inspecting(GString *out, const PbInspectRow *row)
{
    print_list(out, ".TP\n", row->names);
    g_string_append_c(out, '\n');
    print_line(out, "Options: ", g_strcmp0(row->options, "") ? row->options : NULL);
    print_line(out, "One of: ", row->required);
    print_line(out, row->has_script ? "First operand: " : "Operands: ", row->told);
    print_line(out, "In its place: ", row->script_option);
    g_string_append(out, row->has_counts ? "Takes a count.\n" : "");
    g_string_append(out, row->logs ? "Reads logs.\n" : "");
    g_string_append(out, row->inspector == PB_INSPECTOR_OWN     ? "Only as the requester.\n"
                         : row->inspector == PB_INSPECTOR_OTHER ? "Not as the requester.\n"
                                                                : "");
    print_list(out, "Such as: ", row->inside);
    g_string_append_c(out, '\n');
}

static void check_changes(const char *example)
{
    g_autofree char *line = g_strndup(example, (gsize)(strrchr(example, '>') - example));
    g_autoptr(PbPlan) plan = pbt_plan_command("root", "/etc", line);
    const PbEffects *effects = pb_plan_get_step(plan, 0)->effects;
    g_autoptr(GString) found = g_string_new(">");

    for (guint i = 0; i < effects->spots->len; i++) {
        const PbSpot *spot = effects->spots->pdata[i];

        g_string_append_printf(found, " %s%s", spot->path, spot->manner & PB_IMAGE_TREE ? "/" : "");
    }
    if (!g_str_equal(g_string_append(found, effects->is_whole ? "" : " ?")->str,
                     strrchr(example, '>')))
        COMPLAIN("\"%s\" gives %s", example, found->str);
}

static void test_every_example_of_changing_holds(void)
{
    for (const PbChangesRow *row = PB_CATALOGUE_CHANGES; row->names; row++) {
        g_auto(GStrv) examples = g_strsplit(row->examples, "; ", -1);

        for (gsize i = 0; examples[i]; i++)
            check_changes(examples[i]);
    }
}

static void check_wish(const PbTerminalRow *row, const char *examples, gboolean wanted)
{
    g_auto(GStrv) lines = g_strsplit(examples ? examples : "", "; ", -1);

    for (gsize i = 0; lines[i]; i++) {
        g_autoptr(PbPlan) plan = pbt_plan_command("root", "/", lines[i]);

        if (pb_plan_get_step(plan, 0)->wants_terminal != (wanted ? row : NULL))
            COMPLAIN("\"%s\" wants %s terminal", lines[i], wanted ? "no" : "a");
    }
}

static void test_every_example_of_wanting_a_terminal_holds(void)
{
    for (const PbTerminalRow *row = PB_CATALOGUE_TERMINAL; row->names; row++) {
        g_assert_nonnull(row->wanting);
        g_assert_cmpint(!row->content, ==, !row->when && !row->unless);
        check_wish(row, row->wanting, TRUE);
        check_wish(row, row->content, FALSE);
    }
}

static void print_wanting(GString *out, const PbTerminalRow *row)
{
    print_list(out, ".TP\n", row->names);
    print_list(out, "\nSuch as: ", row->wanting);
    print_list(out, "\n.br\nBut not: ", row->content);
    print_list(out, "\n.br\nWithout one: ", row->instead);
    g_string_append_c(out, '\n');
}

static void print_changing(GString *out, const PbChangesRow *row)
{
    print_list(out, ".TP\n", row->names);
    print_list(out, "\n", row->examples);
    g_string_append_c(out, '\n');
}

static void test_the_manual_prints_the_table(void)
{
    g_autofree char *source = g_test_build_filename(G_TEST_DIST, "../../data/man", PAGE, NULL);
    g_autofree char *mended = g_test_build_filename(G_TEST_BUILT, PAGE, NULL);
    g_autofree char *page = NULL;

    g_assert_true(g_file_get_contents(source, &page, NULL, NULL));
    const char *begin = strstr(page, TABLE_BEGINS);
    const char *end = strstr(page, TABLE_ENDS);
    g_assert_true(begin && end > begin);

    g_autoptr(GString) expected = g_string_new_len(page, begin - page);
    visit_all(print_row, g_string_append(expected, TABLE_BEGINS));
    g_string_append(expected, ".SH THE ROWS OF THE CLASS INSPECT\n");
    for (const PbInspectRow *row = PB_CATALOGUE_INSPECT; row->names; row++)
        print_inspecting(expected, row);
    g_string_append(expected, ".SH THE ROWS ON CHANGES\n");
    for (const PbChangesRow *row = PB_CATALOGUE_CHANGES; row->names; row++)
        print_changing(expected, row);
    g_string_append(expected, ".SH THE ROWS ON TERMINALS\n");
    for (const PbTerminalRow *row = PB_CATALOGUE_TERMINAL; row->names; row++)
        print_wanting(expected, row);
    if (!g_str_equal(page, g_string_append(expected, end)->str)) {
        g_assert_true(g_file_set_contents(mended, expected->str, -1, NULL));
        COMPLAIN("the manual's table is out of date; copy %s to data/man", mended);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/catalogue/every-row-is-well-formed", test_every_row_is_well_formed);
    g_test_add_func("/catalogue/every-example-holds", test_every_example_holds);
    g_test_add_func("/catalogue/every-example-of-inspecting-holds",
                    test_every_example_of_inspecting_holds);
    g_test_add_func("/catalogue/only-the-systems-own-plain-program-inspects",
                    test_only_the_systems_own_plain_program_inspects);
    g_test_add_func("/catalogue/every-example-of-changing-holds",
                    test_every_example_of_changing_holds);
    g_test_add_func("/catalogue/every-example-of-wanting-a-terminal-holds",
                    test_every_example_of_wanting_a_terminal_holds);
    g_test_add_func("/catalogue/the-manual-prints-the-table", test_the_manual_prints_the_table);
    return g_test_run();
}
