/* The functions of expressions against bash, on seeded random operands, and their bounds. */
#include "base/scan.h"
#include "plan/language/bounds.h"
#include "plan/language/evaluate.h"
#include "plan/language/forecast.h"
#include "plan/language/line.h"
#include "plans.h"
#include "tests/system/value-nodes.h"

#define T V("t")
#define P F("wild", V("p"))

static const char *const TEXTS[] = {"a",  "b", "ab",       "/", ".", " ",
                                    "  ", ":", "\xc3\xa9", "-", "*", NULL};
static const char *const PATTERNS[] = {
    "a",           "b",           "*",          "?",       "/",   "[ab]",     "[!a]", "[a-c]",
    "[[:space:]]", "[[:ascii:]]", "[[:word:]]", "[[.-.]]", "\\*", "\xc3\xa9", NULL};
static const char *const SEPARATORS[] = {" ", ":", ".", "\t", NULL};
static const char *const ESCAPES[] = {"a",   " ",   "\\n", "\\t", "\\\\", "\\x41", "\\0101",
                                      "\\c", "\\q", "'",   "~",   "=",    "$",     NULL};
static const char *const LINES[] = {
    "a", "b", " ", "  ", ":", "::", ".", "\\:", "\\\\", "\\a", NULL};
static const char *const DIGITS[] = {"1", "2", "7", "90", "4611686018427387904", NULL};
static const char *const SMALL[] = {"1", "2", "3", NULL};

/* bash prints each word in brackets. It has the operands as $t and $p, and the expression has them
 * as values. */
static const struct {
    const char *expression;
    const char *bash;
    const char *const *texts;
    const char *const *others;
} CASES[] = {
    {F("strip-prefix", T, P), "w \"${t#$p}\"", TEXTS, PATTERNS},
    {F("strip-longest-prefix", T, P), "w \"${t##$p}\"", TEXTS, PATTERNS},
    {F("strip-suffix", T, P), "w \"${t%$p}\"", TEXTS, PATTERNS},
    {F("strip-longest-suffix", T, P), "w \"${t%%$p}\"", TEXTS, PATTERNS},
    {F("strip-prefix", T, V("p")), "w \"${t#\"$p\"}\"", TEXTS, TEXTS},
    {F("replace", T, P, "'X'"), "w \"${t/$p/X}\"", TEXTS, PATTERNS},
    {F("replace-all", T, P, "'X'"), "w \"${t//$p/X}\"", TEXTS, PATTERNS},
    {F("replace-prefix", T, P, "'X'"), "w \"${t/#$p/X}\"", TEXTS, PATTERNS},
    {F("replace-suffix", T, P, "'X'"), "w \"${t/%$p/X}\"", TEXTS, PATTERNS},
    {F("matches", T, P), "[[ $t == $p ]]; w $((!$?))", TEXTS, PATTERNS},
    {F("list", F("length", T), F("upper", T), F("upper-first", T)), "w ${#t} \"${t^^}\" \"${t^}\"",
     TEXTS, TEXTS},
    {F("substring", T, F("-", "'0'", V("p")), "'2'"), "w \"${t: -p:2}\"", TEXTS, SMALL},
    {F("word", "'x'", F("split", T, V("p")), F("split", T, V("p"))), "IFS=$p; w x$t$t", TEXTS,
     SEPARATORS},
    {F("split", T), "w $t", TEXTS, TEXTS},
    {F("echo", "'-e'", T), "printf [; echo -e \"$t\"; printf ]", ESCAPES, TEXTS},
    {F("list", F("*", T, V("p")), F("/", F("-", "'0'", T), V("p")), F("%", T, V("p")),
       F("<<", T, "'3'"), F("**", T, "'3'")),
     "w $((t * p)) $((-t / p)) $((t % p)) $((t << 3)) $((t ** 3))", DIGITS, SMALL},
    {NULL, "IFS=$p read a b c <<<\"$t\"; w \"$a\" \"$b\" \"$c\"", LINES, SEPARATORS},
    {NULL, "IFS=$p read -r a b <<<\"$t\"; w \"$a\" \"$b\"", LINES, SEPARATORS},
};

static GPtrArray *evaluate(const char *format, const PbValues *values, GError **error)
{
    g_autofree char *text = pbt_json("%s", format);
    g_autoptr(JsonNode) json = pb_scan_json(text, strlen(text), NULL);
    g_autoptr(PbExpression) expression = pb_expression_read(json, "", PB_STRING_TEXT, NULL);
    PbEvaluation evaluation = pb_evaluation_begin(values, error);

    g_assert_nonnull(expression);
    return pb_evaluate_list(&evaluation, expression, PB_WANT_TEXT);
}

static char *pick(GRand *random, const char *const *parts, int most)
{
    GString *out = g_string_new(NULL);

    for (int count = g_rand_int_range(random, 1, most + 1); count > 0; count--)
        g_string_append(out,
                        parts[g_rand_int_range(random, 0, (gint32)g_strv_length((char **)parts))]);
    return g_string_free(out, FALSE);
}

static char *work_out(gsize row, const char *text, const char *other)
{
    const gboolean raw = strstr(CASES[row].bash, "read -r") != NULL;
    const char *names[] = {"a", "b", raw ? NULL : "c", NULL};
    g_autoptr(PbValues) values = pb_values_new();

    pb_values_set(values, "t", pb_strings_of(g_strdup(text)), NULL);
    pb_values_set(values, "p", pb_strings_of(g_strdup(other)), NULL);

    g_autoptr(GPtrArray) words =
        CASES[row].expression
            ? evaluate(CASES[row].expression, values, NULL)
            : pb_line_split(&(PbNode){.words = names, .raw = raw, .separators = other}, text);
    g_autofree char *glued = pb_strings_glue(words, "][");

    return g_strconcat("[", glued, "]", NULL);
}

static void test_each_function_gives_what_bash_gives(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (gsize row = 0; row < G_N_ELEMENTS(CASES); row++) {
        g_autoptr(GString) script =
            g_string_new("LC_ALL=C.UTF-8; set -f; w() { printf '[%s]' \"$@\"; }\n");
        g_autoptr(GPtrArray) ours = pb_strings_new();
        g_autoptr(GPtrArray) operands = pb_strings_new();
        g_autofree char *out = NULL;

        g_string_append_printf(script, "f() { local t=$1 p=$2; %s; echo @; }\n", CASES[row].bash);
        for (int i = 0; i < 400; i++) {
            g_autofree char *text = pick(random, CASES[row].texts, 6);
            g_autofree char *other =
                pick(random, CASES[row].others, CASES[row].others == SMALL ? 1 : 3);
            g_autofree char *quoted_text = g_shell_quote(text);

            g_ptr_array_add(ours, work_out(row, text, other));
            g_ptr_array_add(operands, g_strdup_printf("f %s '%s'", quoted_text, other));
            g_string_append_printf(script, "%s\n", (char *)operands->pdata[i]);
        }
        g_assert_true(g_spawn_sync(NULL, (char **)PBT_ARGV("/bin/bash", "-c", script->str), NULL, 0,
                                   NULL, NULL, &out, NULL, NULL, NULL));

        g_auto(GStrv) theirs = g_strsplit(out, "@\n", -1);
        for (guint i = 0; i < ours->len; i++) {
            if (g_strcmp0(ours->pdata[i], theirs[i]) != 0)
                g_error("%s, %s: %s and not %s", CASES[row].bash, (char *)operands->pdata[i],
                        (char *)ours->pdata[i], theirs[i]);
        }
    }
}

static void test_no_operand_makes_an_expression_take_long(void)
{
#define LONG F("pad", "'','1000000','a'")
    static const char *const COSTLY[] = {
        F("pad", "'','9223372036854775807'"),
        F("replace-all", LONG ",'a'," LONG),
        F("replace-all", LONG, WILD("*b"), "''"),
        F("matches", LONG, F("wild", F("replace-all", F("pad", "'','9000','a'"), "'a','*a'"))),
        F("matches", "'x'", F("wild", F("pad", "'','20000','['"))),
        F("replace", "'x'", F("wild", F("pad", "'','20000','['")), "''"),
        F("glue", F("split", F("replace-all", F("pad", "'','9000','a'"), "'a','a '")), LONG),
        F("each", F("split", F("replace-all", F("pad", "'','9000','a'"), "'a','a '")), LONG, "''"),
    };

    for (gsize i = 0; i < G_N_ELEMENTS(COSTLY); i++) {
        g_autoptr(GError) error = NULL;

        g_assert_null(evaluate(COSTLY[i], NULL, &error));
        pbt_assert_error(error, PB_ERROR_LIMIT_EXCEEDED, "*takes too long*");
    }
}

static void test_a_value_names_no_program_identity_variable_or_workspace(void)
{
#define WITH_X(node) SEQ(FETCH("x", "a"), node)
    pbt_plan_assert_invalid("/steps/1/argv/0: a value never names a program*",
                            WITH_X("{'op':'run','argv':[" V("x") "]}"));
    pbt_plan_assert_invalid(
        "/steps/1/name: must be a string*",
        WITH_X("{'op':'run-as','as':'user','name':" V("x") ",'do':" PBT_RUN "}"));
    pbt_plan_assert_invalid("/steps/1/key: must be a string*",
                            WITH_X("{'op':'setenv','value':'','key':" V("x") ",'do':" PBT_RUN "}"));
    pbt_plan_assert_invalid("/steps/1/script: must be a string*",
                            WITH_X("{'op':'system','script':" V("x") "}"));
    pbt_plan_assert_invalid(
        "*a workspace cannot depend on a value*",
        WITH_X(IN(V("x"), "{'op':'sandbox','workspace':'w','do':" PBT_RUN "}")));
}

static void test_a_mistake_is_named_with_its_place(void)
{
    pbt_plan_assert_invalid("*no node sets the value \"y\"*", WITH_X(SAY(V("y"))));
    pbt_plan_assert_invalid("/text/lenght: unknown function*did you mean \"length\"*",
                            PRINT(F("lenght", "'a'")));
    pbt_plan_assert_invalid("/text/length: must be a list*of 1 to 1 arguments",
                            PRINT(F("length", "")));
    pbt_plan_assert_invalid("/plan: division by 0", "{'plan':" PRINT(F("/", "'1','0'")) "}");
    pbt_plan_assert_invalid("/name: must be a name*", CAPTURE("@status", PBT_RUN));
    pbt_plan_assert_invalid("*no block of this label*", LABEL("a", CAPTURE("x", JUMP("a"))));
}

enum {
    PARTS = 5000,
};

static char *repeat_part(const char *part)
{
    GString *out = g_string_new(part);

    for (int i = 1; i < PARTS; i++)
        g_string_append(g_string_append_c(out, ','), part);
    return g_string_free(out, FALSE);
}

static void count_round(const PbNode *node, PbEvaluation *evaluation, gpointer count)
{
    *(guint *)count += node->op == PB_OP_READ || node->op == PB_OP_LET;
}

static void test_a_forecast_pays_for_each_name_and_operand(void)
{
#define ROUNDS(node) FOR("x", F("split", F("pad", "'','5000','x'"), "'x'"), EACH(node, PBT_RUN))
    g_autofree char *names = repeat_part("'a'");
    g_autofree char *words = repeat_part(F("word", ""));
    PbPlan *const plans[] = {
        pbt_plan(ROUNDS(READ("%s")), names),
        pbt_plan(ROUNDS(LET("y", "%s", F("status", ""))), names),
        pbt_plan(ROUNDS(LET("y", F("word", "%s", V("x")))), words),
    };

    for (gsize i = 0; i < G_N_ELEMENTS(plans); i++) {
        g_autoptr(PbPlan) plan = plans[i];
        g_autoptr(PbValues) values = pb_values_new();
        guint rounds = 0;

        pb_forecast_look_ahead(pb_plan_get_flow(plan)->node, values, count_round, &rounds);
        g_assert_cmpuint(rounds, >, 1);
        g_assert_cmpuint(rounds, <=, PB_MAX_EVALUATION_WORK / PB_WORD_OVERHEAD_BYTES / PARTS + 1);
    }
}

static void test_an_empty_word_is_paid_for(void)
{
    g_autofree char *words = repeat_part(F("word", ""));
    g_autoptr(PbPlan) plan = pbt_plan(PRINT(F("word", "%s", F("status", ""))), words);
    PbEvaluation evaluation = {.work = PARTS};

    g_assert_null(
        pb_evaluate_list(&evaluation, pb_plan_get_flow(plan)->node->operand, PB_WANT_TEXT));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/expressions/each-function-gives-what-bash-gives",
                    test_each_function_gives_what_bash_gives);
    g_test_add_func("/expressions/no-operand-makes-an-expression-take-long",
                    test_no_operand_makes_an_expression_take_long);
    g_test_add_func("/expressions/a-value-names-no-program-identity-variable-or-workspace",
                    test_a_value_names_no_program_identity_variable_or_workspace);
    g_test_add_func("/expressions/a-mistake-is-named-with-its-place",
                    test_a_mistake_is_named_with_its_place);
    g_test_add_func("/expressions/a-forecast-pays-for-each-name-and-operand",
                    test_a_forecast_pays_for_each_name_and_operand);
    g_test_add_func("/expressions/an-empty-word-is-paid-for", test_an_empty_word_is_paid_for);
    return g_test_run();
}
