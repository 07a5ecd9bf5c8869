#include "script-generator.h"

typedef struct {
    GRand *rand;
    gboolean opaque;
    int depth;
    gboolean feeds_pipe; /* runs beside later stages, so it may only write to them */
} Context;

static gboolean chance(Context context, int percent)
{
    return g_rand_int_range(context.rand, 0, 100) < percent;
}

#define PICK(context, list) (list)[g_rand_int_range((context).rand, 0, G_N_ELEMENTS(list))]

static void add_word(GString *out, Context context)
{
    static const char *const pieces[] = {
        "a",          "b1",     "'c  d'",   "\"e f\"",   "g\\ h",   "''",       "\"\"",
        "$A",         "\"$A\"", "${B}",     "\"${B}x\"", "$E",      "\"$E\"",   "${N:-dflt}",
        "${E-n}",     "\\$A",   "'$A'",     "\"\\\"\"",  "\"\\n\"", "$'t\\tu'", "x\\\ny",
        "\"x\\\ny\"", "'#'",    "=",        "\"*\"",     "\\?",     "é",        "\"$HOME\"",
        "$USER",      "{}",     "\"a\nb\"", ":",         "%s",      "\"'\"",    "'\"'",
    };
    static const char *const whole[] = {"~",   "~/x", "~root",    "P=~/y", "x~",
                                        "a#b", "$",   "\"$PWD\"", "-n"};

    g_string_append_c(out, ' ');
    if (chance(context, 15)) {
        g_string_append(out, PICK(context, whole));
        return;
    }
    do
        g_string_append(out, PICK(context, pieces));
    while (chance(context, 35));
}

static void add_words(GString *out, Context context, const char *command)
{
    g_string_append(out, command);
    do
        add_word(out, context);
    while (chance(context, 50));
}

static void add_redirections(GString *out, Context context)
{
    static const char *const redirections[] = {
        " >o1",  " >>o1",     " > o2",     " 2>o2",       " 2>>o1", " 2>&1",
        " >&2",  " &>o2",     " &>>o1",    " >/dev/null", " 1>&2",  " 2>/dev/null",
        " >|o1", " >o2 2>&1", " 2>&1 >o1", " <in.txt",
    };

    while (!context.feeds_pipe && chance(context, 20))
        g_string_append(out, PICK(context, redirections));
}

static void add_list(GString *out, Context context);

static void add_shell(GString *out, Context context)
{
    static const char *const shells[] = {
        "bash -c",         "bash -ec",     "bash -o pipefail -c",
        "A=outer bash -c", "sudo bash -c", "sudo -H A=given bash -euc"};
    const char *shell = PICK(context, shells);
    g_autoptr(GString) script = g_string_new("B=' in  ner'; E=; A=${A:-fresh}\n");
    g_autofree char *quoted = NULL;

    add_list(script, context);
    quoted = g_shell_quote(script->str);
    g_string_append_printf(out, "%s %s", shell, quoted);
}

static void add_step(GString *out, Context context)
{
    static const char *const fixed[] = {
        "true",
        "false",
        "false",
        ":",
        "sh -c 'exit 3'",
        "test -d sub",
        "[ \"$A\" = one ]",
        "pwd",
        "printenv A",
        "printenv B LC_ALL",
        "A=own printenv A",
        "LC_ALL=C B=\"$A\" printenv B",
        "grep -c a in.txt",
        "grep -q z <in.txt",
        "cat <<<\"$A  $B\"",
        "sudo id -un",
        "A=lost sudo printenv A",
        "sudo A=$E printenv A",
        "command -v id",
        "command -v absent",
        "{ { cat <absent; } 2>/dev/null; }",
        "{ cat <<EOF\n$A \\$ \"$B\" 'x'\\\n y\nEOF\n}",
        "{ cat <<-'EOF' | sort\n\tz $A\n\ty\\\n\tEOF\n}",
        "sh -c 'echo \"$1\" ${A:-no}' _ arg",
    };
    static const char *const opaque[] = {
        "echo $(echo sub)",
        "for i in 1 2; do echo $i $A; done",
        "echo {x,y}$B",
        "echo $?",
        "if test -d sub; then echo yes; else false; fi",
        "A=$(echo made)",
        "! false",
        "! true",
        "echo *.txt",
        "echo $((1 + 2))",
        "case $A in one) echo 1;; *) false;; esac",
        "[[ $A == o* ]]",
        "for B in p q; do false && true; done",
        "echo ${A@Q}",
        "eval 'A=$B'",
        "cat <(echo $A)",
        "echo $? ${B@U}",
        "for i in 1 2; do eval echo $i; done",
        "if test -d sub; then A=${B@Q}; else false; fi",
        "{ f() { echo $1 ${A@Q}; }; f $B; }",
    };

    if (context.opaque && chance(context, 35))
        g_string_append(out, PICK(context, opaque));
    else if (chance(context, 55))
        g_string_append(out, PICK(context, fixed));
    else
        add_words(out, context, chance(context, 70) ? "printf '<%s>'" : "echo");
    if (!context.feeds_pipe && chance(context, 5))
        g_string_append(out, " >&2");
}

static void add_command(GString *out, Context context)
{
    static const char *const changes[] = {
        "A=two",
        "B=\"$A $A\"",
        "export A",
        "export B=$B",
        "A= B=$A",
        "export LC_ALL=C",
        "set -e",
        "set +e",
        "set -o pipefail",
        "set -euo pipefail",
        "cd . ",
        "cd sub 2>/dev/null",
        "cd ~alice/work/sub",
    };
    const int kind = g_rand_int_range(context.rand, context.depth > 0 ? 0 : 22, 100);

    context.depth--;
    if (kind < 16) {
        g_string_append(out, kind < 8 ? "( " : "{ ");
        add_list(out, context);
        g_string_append(out, kind < 8 ? " )" : "\n}");
    } else if (kind < 22) {
        add_shell(out, context);
    } else if (kind < 30) {
        const char *change = PICK(context, changes);

        /* A cd that may fail needs a guard, since a plan would end there and bash would not. */
        g_string_append_printf(out, g_str_has_prefix(change, "cd sub") ? "(%s && pwd)" : "%s",
                               change);
        return;
    } else {
        add_step(out, context);
    }
    add_redirections(out, context);
}

static void add_pipeline(GString *out, Context context)
{
    static const char *const filters[] = {"cat",    "tr a-z A-Z", "sort",           "wc -c",
                                          "grep a", "sudo tac",   "{ cat; false; }"};
    Context first = context;

    if (!chance(context, 20)) {
        add_command(out, context);
        return;
    }
    first.feeds_pipe = TRUE;
    if (chance(context, 15))
        g_string_append(out, "{ echo out; echo err >&2; } |& cat");
    else
        add_command(out, first);
    do
        g_string_append_printf(out, " |%s%s", chance(context, 10) ? "\n" : " ",
                               PICK(context, filters));
    while (chance(context, 25));
    if (!context.feeds_pipe && chance(context, 20))
        g_string_append(out, " >>o2");
}

static void add_list(GString *out, Context context)
{
    static const char *const separators[] = {"; ", "\n", " # note\n", " \\\n; ", "\n\n"};
    static const char *const exits[] = {" || exit", " || exit 1", " && exit 4",
                                        " || { echo bye; exit 2; }"};

    for (int count = g_rand_int_range(context.rand, 1, context.depth + 3); count > 0; count--) {
        add_pipeline(out, context);
        while (chance(context, 25)) {
            g_string_append(out, chance(context, 50) ? " && " : " ||\n");
            add_pipeline(out, context);
        }
        if (chance(context, 6))
            g_string_append(out, PICK(context, exits));
        if (count > 1)
            g_string_append(out, PICK(context, separators));
    }
}

char *pbt_generate_script(GRand *rand, gboolean opaque)
{
    static const char *const globs[] = {"*.txt", "?.txt s*/*.txt", ".*.txt */", "[a-z]*",
                                        "none* \"a \"*"};
    const Context context = {rand, opaque, 2};
    GString *out = g_string_new("A=one B='x  y' E=\n");

    if (chance(context, 30))
        g_string_append(out, chance(context, 50) ? "set -e\n" : "set -euo pipefail\n");
    if (chance(context, 20))
        g_string_append(out, "cd sub\n");
    if (chance(context, 20))
        g_string_append_printf(out, "printf '<%%s>' %s\n", PICK(context, globs));
    if (chance(context, 20))
        g_string_append(out, chance(context, 50) ? "trap 'echo end $A' EXIT\n"
                                                 : "trap \"false || echo $A >>~/work/o1\" EXIT\n");
    add_list(out, context);
    return g_string_free(out, FALSE);
}
