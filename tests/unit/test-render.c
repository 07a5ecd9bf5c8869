/* The rendering and the digest. */
#include "base/json.h"
#include "base/text.h"
#include "plan/show/render.h"
#include "tests/system/harness.h"
#include "tests/system/random-plan.h"
#include "tests/unit/plans.h"
#include "tests/unit/read-back.h"

#include <string.h>

#define DO "'do':" PBT_RUN
#define A "{'op':'run','argv':['a']}"
#define B "{'op':'run','argv':['b']}"

/* Pieces of the rendering itself, and what a terminal or a shell would act on. */
static const char *const FORGERIES[] = {
    "\n",
    "\n2. [ROOT] /usr/bin/id",
    "\n     env A=b",
    " (in /etc)",
    " (to) ",
    "(opaque) ",
    "{write-file}",
    "(empty)",
    "(no newline at the end)",
    "| ",
    "+ ",
    ", opened [ROOT]",
    ":",
    ",",
    " ",
    "\t",
    "'",
    "$'",
    "\\",
    "\\n",
    "\\x20",
    "\"",
    "$(id)",
    "`",
    "a",
    "é",
    "€",
    "😀",
    "\u00a0",
    "\u2019",
    "\u0301",
    "\u05d0",
    "&",
    "<",
    "%s",
};

static const char *const HIDDEN[] = {"\r",       "\033[2K",      "\b",    "\x7f",
                                     "\xC2\x9B", "\xE2\x80\xAE", "\u2028"};

static void append_forgery(GString *out, gboolean hidden)
{
    for (int count = g_test_rand_int_range(1, 5); count > 0; count--)
        g_string_append(out, hidden && g_test_rand_bit()
                                 ? HIDDEN[g_test_rand_int_range(0, G_N_ELEMENTS(HIDDEN))]
                                 : FORGERIES[g_test_rand_int_range(0, G_N_ELEMENTS(FORGERIES))]);
}

static void assert_renders(const char *request, const char *expected)
{
    g_autofree char *rendering = pbt_plan_render("%s", request);

    g_assert_cmpstr(rendering, ==, expected);
}

static void test_one_plain_command_is_one_line(void)
{
    assert_renders("{'op':'run','argv':['ls','-l','a b','']}",
                   "1. [as alice] /usr/bin/ls -l 'a b' ''\n");
    assert_renders("{'privileged':true,'cwd':'/srv','pipeline':[['id']]}",
                   "1. [ROOT] /usr/bin/id (in /srv)\n");
    assert_renders("{'op':'run-as','as':'user','name':'toor'," DO "}",
                   "1. [ROOT as toor] /usr/bin/true\n");
    assert_renders("{'op':'system','script':'a\\nb'}",
                   "1. [as alice] (opaque) /usr/bin/sh -c $'a\\nb'\n");
}

static void test_flags_stand_before_the_program(void)
{
    assert_renders("{'privileged':true,'plan':{'op':'each','steps':["
                   "{'op':'run','argv':['/tmp/a']},{'op':'run','argv':['/tmp/missing']},"
                   "{'op':'run','argv':['missing']},{'op':'run','argv':['link-to-bash']},"
                   "{'op':'run-as','as':'self','do':{'op':'run','argv':['/tmp/a']}},"
                   "{'op':'allow-background'," DO "}]}}",
                   "in order, whatever fails:\n"
                   "  1. [ROOT] (changeable) /tmp/a\n"
                   "  2. [ROOT] (changeable, late) /tmp/missing\n"
                   "  3. [ROOT] (late) missing\n"
                   "  4. [ROOT] (opaque) /usr/bin/link-to-bash\n"
                   "  5. [as alice] /tmp/a\n"
                   "  6. [ROOT] (background) /usr/bin/true\n");
}

static void test_a_tree_shows_files_text_and_variables(void)
{
    assert_renders(
        "{'cwd':'/srv','env':{'TZ':'UTC'},'plan':{'op':'finally','do':"
        "{'op':'redirect','stream':'both','target':{'to':'file','path':'log','mode':'append'},'do':"
        "{'op':'run-as','as':'root','do':{'op':'with-stdin-from','text':'a \\nb','do':"
        "{'op':'pipe','stages':[" A "," B "]}}}},"
        "'cleanup':{'op':'edit-file','path':'../etc/c','old':'x\\n','new':''}}}",
        "in /srv:\n"
        "first:\n"
        "  stdout and stderr to /srv/log (append), opened [as alice]:\n"
        "    input from this text:\n"
        "      | a\\x20\n"
        "      | b\n"
        "      (no newline at the end)\n"
        "      pipe, failing if a stage fails:\n"
        "        1. [ROOT] /usr/bin/a\n"
        "             env TZ=UTC\n"
        "        2. [ROOT] /usr/bin/b\n"
        "             env TZ=UTC\n"
        "and however that ends:\n"
        "  3. [as alice] {edit-file} /etc/c\n"
        "       - x\n"
        "       (nothing in its place)\n");
}

static void assert_honest(const GString *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPlan) plan = pbt_plan_bind(request->str, request->len, &error);

    g_assert_no_error(error);

    g_autofree char *rendering = pb_render_plan(plan, PB_RENDER_WHOLE);
    g_autofree char *summary = pb_render_summary(plan);
    pbt_assert_printable(rendering, TRUE);
    pbt_assert_printable(summary, FALSE);
    pbt_assert_reads_back(plan, rendering);
}

/* Every string that a requester writes and the rendering shows: @ is a word and # is text. */
static void test_nothing_a_requester_writes_forges_a_line(void)
{
    static const char TEMPLATE[] =
        "{'cwd':@,'plan':{'op':'seq','steps':[{'op':'run','argv':[@,@,@]},"
        "{'op':'chdir','dir':@,'do':{'op':'setenv','key':'TEST_A','value':@,'do':"
        "{'op':'system','script':@}}},"
        "{'op':'sandbox','workspace':@,'do':{'op':'with-stdin-from','path':@,'do':"
        "{'op':'redirect','stream':'stderr','target':{'to':'file','path':@}," DO "}}},"
        "{'op':'with-stdin-from','text':#,'do':{'op':'write-file','path':@,'text':#}},"
        "{'op':'edit-file','path':@,'old':#,'new':#},"
        "{'op':'workspace','root':@,'action':'move','items':[@,@],'to':@}]}}";

    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) request = g_string_new(NULL);

        for (const char *at = TEMPLATE; *at; at++) {
            if (*at != '@' && *at != '#') {
                g_string_append_c(request, *at == '\'' ? '"' : *at);
                continue;
            }

            g_autoptr(GString) word = g_string_new(NULL);
            g_autoptr(GString) json = g_string_new(NULL);
            append_forgery(word, *at == '#');
            pb_json_add_string(json, NULL, word->str);
            g_string_append(request, json->str);
        }
        assert_honest(request);
    }
}

static void test_random_plans_read_back(void)
{
    for (int round = 0; round < 300; round++) {
        g_auto(PbtRandomPlan) plan;

        pbt_random_plan_init(&plan, (guint32)g_test_rand_int());
        assert_honest(plan.request);
    }
}

#define WRITE(rest) "{'op':'write-file','path':'/f'," rest "}"
#define EDIT(old, new) "{'op':'edit-file','path':'/f','old':'" old "','new':'" new "'}"
#define LIMITS(rest) "{'op':'limits'," rest "," DO "}"
#define CODES(list) "{'op':'with-accepted-exit-codes','codes':[" list "]," DO "}"
#define FROM(source, node) "{'op':'with-stdin-from'," source ",'do':" node "}"
#define ROOT(node) "{'op':'run-as','as':'root','do':" node "}"
#define LIST(op, nodes) "{'op':'" op "','steps':[" nodes "]}"

/* Each row is one plan in its spellings. Neighbours differ as little as plans can. */
static const char *const PLANS[][6] = {
    {A, "{'pipeline':[['a']]}", "{'op':'run','argv':['/usr/lib/../bin//a']}", LIST("alt", A),
     "{'privileged':true,'cwd':'/srv/..','plan':{'op':'run-as','as':'self','do':" A "}}"},
    {PBT_RUN, "{'plan':" PBT_RUN ",'reason':'r','label':'l','id':'i','timeout':3600,'ask':false}",
     "{'op':'run-as','as':'user','name':'alice'," DO "}"},
    {"{'timeout':1,'plan':" A "}"},
    {"{'timeout':60,'plan':" A "}"},
    {"{'timeout':2592000,'plan':" A "}"},
    {"{'timeout':60,'umask':'077','plan':" A "}"},
    {UMASK("077", A), "{'umask':'0077','plan':" A "}", UMASK("000", UMASK("077", A))},
    {UMASK("002", A)},
    {UMASK("027", ROOT(A)), UMASK("007", ROOT(A))},
    {LIST("each", UMASK("077", A) "," B)},
    {LIST("each", A "," UMASK("077", B))},
    {UMASK("077", LIST("each", A "," B))},
    {TO_FILE("/f", UMASK("077", A))},
    {UMASK("077", TO_FILE("/f", A))},
    {LIST("alt", A "," LEAVE("1"))},
    {LIST("alt", A "," LEAVE("0"))},
    {LIST("alt", A ",{'op':'exit'}")},
    {BLOCK(LIST("alt", A "," LEAVE("1"))), PIPE(LIST("alt", A "," LEAVE("1")))},
    {B, BLOCK(B)},
    {ROOT(A), UMASK("000", ROOT(A)), "{'privileged':true,'plan':" A "}",
     "{'op':'run-as','as':'user','name':'root','do':" A "}"},
    {"{'op':'run','argv':['a','b c']}"},
    {"{'op':'run','argv':['a','b','c']}"},
    {"{'op':'run','argv':['a','']}"},
    {"{'op':'run','argv':['a','\\n']}"},
    {"{'op':'run','argv':['a','\\\\n']}"},
    {"{'op':'run','argv':['a','é']}", "{'argv':['a','\\u00e9'],'op':'run'}"},
    {"{'op':'run','argv':['a','e\\u0301']}"},
    {"{'op':'run','argv':['a','(in','/b)']}"},
    {"{'cwd':'/b','plan':" A "}", "{'cwd':'/c','plan':{'op':'chdir','dir':'../b/.','do':" A "}}"},
    {"{'op':'system','script':'a'}", "{'op':'run','argv':['sh','-c','a']}"},
    {"{'env':{'TZ':'a','LANG':'C'},'plan':" A "}", "{'env':{'LANG':'C','TZ':'a'},'plan':" A "}",
     "{'env':{'LANG':'C','TZ':'b'},'plan':{'op':'setenv','key':'TZ','value':'a','do':" A "}}"},
    {"{'env':{'TZ':''},'plan':" A "}"},
    {LIST("seq", A "," B "," A), LIST("seq", LIST("seq", A "," B) "," A),
     LIST("seq", A "," LIST("each", LIST("seq", B "," A)))},
    {LIST("seq", LIST("alt", A "," B) "," A)},
    {LIST("alt", A "," LIST("seq", B "," A))},
    {ROOT(LIST("each", A "," B)), LIST("each", ROOT(A) "," ROOT(B))},
    {LIST("each", ROOT(A) "," B)},
    {"{'pipeline':[['a'],['b']]}", "{'op':'pipe','pipefail':true,'stages':[" A "," B "]}"},
    {"{'op':'pipe','pipefail':false,'stages':[" A "," B "]}"},
    {FROM("'path':'/f'", ROOT(A))},
    {ROOT(FROM("'path':'/f'", A))},
    {FROM("'text':''", A)},
    {FROM("'text':'\\n'", A)},
    {FROM("'text':'(empty)'", A)},
    {FROM("'requester':true", A)},
    {WRITE("'text':'a'"), WRITE("'text':'a','mode':'644','if_exists':'fail'")},
    {WRITE("'text':'a\\n'")},
    {WRITE("'text':'a '")},
    {WRITE("'text':'a\\\\x20'")},
    {WRITE("'text':'a','mode':'4644'")},
    {WRITE("'text':'a','if_exists':'replace'")},
    {WRITE("'text':'a','if_exists':'replace','mode':'0644'")},
    {EDIT("a\\nb\\n", "c\\n")},
    {EDIT("a\\n", "b\\nc\\n")},
    {LIMITS("'memory':'1G'"), LIMITS("'memory':'1024M'"), LIMITS("'memory':1073741824")},
    {LIMITS("'memory':1073741825")},
    {LIMITS("'tasks':5")},
    {LIMITS("'seconds':5")},
    {LIMITS("'cpu_percent':5,'seconds':5")},
    {CODES("1,2,3"), CODES("3,1,2,2")},
    {CODES("1,3")},
    {"{'op':'sandbox','workspace':'/w'," DO "}",
     "{'op':'sandbox','workspace':'w/','network':false," DO "}"},
    {"{'op':'sandbox','workspace':'/w','network':true," DO "}"},
};

static void test_a_plan_has_one_digest_and_shares_it_with_no_other(void)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(PLANS); i++) {
        g_autoptr(PbPlan) plan = pbt_plan("%s", PLANS[i][0]);
        g_autofree char *rendering = pb_render_plan(plan, PB_RENDER_WHOLE);

        pbt_assert_reads_back(plan, rendering);
        g_assert_true(g_hash_table_add(seen, pb_text_digest(rendering)));
        for (const char *const *spelling = PLANS[i] + 1; *spelling; spelling++)
            assert_renders(*spelling, rendering);
    }
}

static void test_the_audit_gets_text_as_size_and_hash(void)
{
    g_autoptr(PbPlan) plan = pbt_plan(
        LIST("seq", FROM("'text':'abc'", WRITE("'text':'secret'")) "," EDIT("secret", "secret")));
    g_autofree char *audited = pb_render_plan(plan, PB_RENDER_TEXT_AS_HASH);

    g_assert_null(strstr(audited, "secret"));
    g_assert_nonnull(strstr(audited, "(3 bytes, sha256:ba7816bf8f01cfea414140de5dae2223b00361a3961"
                                     "77a9cb410ff61f20015ad)\n"));
}

static void test_a_long_summary_is_cut_between_characters(void)
{
    g_autofree char *word = pbt_repeat("語", "", 200);
    g_autoptr(PbPlan) plan = pbt_plan("{'pipeline':[['a','%s'],['b'],['c']]}", word);
    g_autofree char *summary = pb_render_summary(plan);

    g_assert_true(g_str_has_suffix(summary, "語 (cut) (and 2 more steps)"));
    g_assert_cmpint(g_utf8_strlen(summary, -1), <, 200);
}

static void test_bash_reads_quoted_words_back(void)
{
    g_autoptr(GString) script = g_string_new("printf '%s\\1' ''");
    g_autoptr(GString) expected = g_string_new("\1");
    g_autofree char *output = NULL;

    for (int round = 0; round < 1000; round++) {
        g_autoptr(GString) word = g_string_new(round % 10 ? "" : "\xE6\x97");

        append_forgery(word, round % 2);
        g_string_append_printf(expected, "%s\1", word->str);
        pb_text_append_word(g_string_append_c(script, ' '), word->str,
                            round % 3 ? PB_TEXT_PLAIN : PB_TEXT_DIALOG);
    }
    pbt_assert_printable(script->str, FALSE);

    const char *argv[] = {"/bin/bash", "-c", script->str, NULL};
    const char *environment[] = {"LC_ALL=C.UTF-8", NULL};
    g_assert_true(g_spawn_sync(NULL, (char **)argv, (char **)environment, G_SPAWN_DEFAULT, NULL,
                               NULL, &output, NULL, NULL, NULL));
    g_assert_cmpstr(output, ==, expected->str);
}

/* Judged by Unicode's own tables, not by the product's. */
static void test_only_plain_letters_are_shown_unescaped(void)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    for (gunichar c = 0x80; c <= 0x10FFFF; c += c < 0x10000 ? 1 : 61) {
        char bytes[8] = "";
        const GUnicodeScript script = g_unichar_get_script(c);

        g_unichar_to_utf8(c, bytes);
        pb_text_append_escaped(g_string_truncate(shown, 0), bytes, -1, PB_TEXT_PLAIN);
        if (g_str_is_ascii(shown->str))
            continue;
        g_assert_cmpstr(shown->str, ==, bytes);
        g_assert_true(g_unichar_isalpha(c) || c == 0x30FB /* the dot between katakana words */);
        g_assert_false(g_unichar_iszerowidth(c));
        g_assert_true(script != G_UNICODE_SCRIPT_ARABIC && script != G_UNICODE_SCRIPT_HEBREW);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/render/one-plain-command-is-one-line", test_one_plain_command_is_one_line);
    g_test_add_func("/render/flags-stand-before-the-program", test_flags_stand_before_the_program);
    g_test_add_func("/render/a-tree-shows-files-text-and-variables",
                    test_a_tree_shows_files_text_and_variables);
    g_test_add_func("/render/nothing-a-requester-writes-forges-a-line",
                    test_nothing_a_requester_writes_forges_a_line);
    g_test_add_func("/render/random-plans-read-back", test_random_plans_read_back);
    g_test_add_func("/render/a-plan-has-one-digest-and-shares-it-with-no-other",
                    test_a_plan_has_one_digest_and_shares_it_with_no_other);
    g_test_add_func("/render/the-audit-gets-text-as-size-and-hash",
                    test_the_audit_gets_text_as_size_and_hash);
    g_test_add_func("/render/a-long-summary-is-cut-between-characters",
                    test_a_long_summary_is_cut_between_characters);
    g_test_add_func("/render/bash-reads-quoted-words-back", test_bash_reads_quoted_words_back);
    g_test_add_func("/render/only-plain-letters-are-shown-unescaped",
                    test_only_plain_letters_are_shown_unescaped);
    return g_test_run();
}
