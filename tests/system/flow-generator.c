#include "flow-generator.h"

#include <string.h>

enum {
    MOST_DEPTH = 3,
};

typedef struct {
    GRand *rand;
    GString *out;
    int depth;
    int loops;     /* around this place, in the same shell */
    int functions; /* that are defined, and may be called */
    gboolean in_function;
} Context;

#define PICK(context, list) (list)[g_rand_int_range((context).rand, 0, G_N_ELEMENTS(list))]

static void add_template(Context context, const char *template);

static gboolean chance(Context context, int percent)
{
    return g_rand_int_range(context.rand, 0, 100) < percent;
}

static const char *pick_word(Context context)
{
    static const char *const words[] = {
        "1",
        "2",
        "a",
        "''",
        "'p q'",
        "$%V",
        "\"$%V\"",
        "$%V$%V",
        "$(late 1)",
        "\"$(late 2)\"",
        "$(late a b)",
        "$(late)",
        "\"$(late %W)\"",
        "${%V:-%W}",
        "${%V:+%W}",
        "\"${%V-unset}\"",
        "${%V#?}",
        "${#%V}",
        "$?",
        "$n",
        "$((n * 2))",
        "$((n++))",
        "\"${l[@]}\"",
        "${l[1]}",
        "${#l[@]}",
        "\"$1\"",
        "$#",
        "${PWD##*/}",
        "$(echo %W)",
        "{a,%W}",
    };

    return PICK(context, words);
}

static const char *pick_test(Context context)
{
    static const char *const tests[] = {
        "true",
        "false",
        "exit_with 0",
        "exit_with 3",
        "[ \"$%V\" = 1 ]",
        "[[ $%V == a* ]]",
        "[ -n \"$%V\" ]",
        "((n % 2))",
        "[ $n -lt 2 ]",
        "[ -d deep ]",
        "! %T",
        "%V=$(late 1; %T)",
    };

    return PICK(context, tests);
}

static const char *pick_simple(Context context)
{
    static const char *const commands[] = {
        "%V=%W",
        "%V=%W",
        "%V=%W",
        "%V+=%W",
        "echo %W %W",
        "printf '<%%s>' %W %W; echo",
        "late %W",
        "echo $? $x $y",
        "%T",
        "%T",
        "n=$((n + 1))",
        "n=$(late 1)",
        "((n += 2))",
        "l=(%W %W)",
        "l+=(%W)",
        "unset %V",
        ": ${%V:=%W}",
        "set -- %W %W",
        "shift",
        "read -r %V %V <<<\"$(late 1 a b)\"",
        "%V=%W printenv x y",
        "sudo late %W",
        "echo %W >>~/work/o1",
        "cd ~/work/sub",
        "cd ~/work",
        "cd deep 2>/dev/null || :",
        "ls -d ../*/",
    };
    static const char *const in_loop[] = {"break", "continue", "break 2", "continue 2"};
    static const char *const in_function[] = {"return", "return 0", "return 4", "return $?"};

    if (context.loops > 0 && chance(context, 15))
        return PICK(context, in_loop);
    if (context.in_function && chance(context, 10))
        return PICK(context, in_function);
    if (context.functions > 0 && chance(context, 12))
        return context.functions > 1 && chance(context, 50) ? "g %W" : "f %W %W";
    if (chance(context, 2))
        return chance(context, 50) ? "exit" : "exit 5";
    return PICK(context, commands);
}

static const char *pick_command(Context context)
{
    static const char *const compounds[] = {
        "if %T; then %L; fi",
        "if %T; then %L; else %L; fi",
        "if %L; then %L; elif %T; then %L; fi",
        "%T && %C",
        "%T || %C",
        "%C && %C || %C",
        "case %W in 1) %L;; a* | '') %L;; esac",
        "for %V in %W %W; do %B; done",
        "for %V in $(late 1 a 2); do %B; done",
        "for ((i%D = 0; i%D < 2; i%D++)); do %B; done",
        "i%D=0; while [ $((i%D += 1)) -le $(late 2) ]; do %B; done",
        "while read -r %V; do %B; done <~/work/in.txt",
        "{ %L; }",
        "{ %L; } >>~/work/o2",
        "! { %L; }",
        "( %S )",
        "%V=$( %S )",
        "{ %S; } | cat",
    };

    return context.depth > 0 && chance(context, 45) ? PICK(context, compounds)
                                                    : pick_simple(context);
}

static void add_list(Context context)
{
    context.depth--;
    for (int count = g_rand_int_range(context.rand, 1, 4); count > 0; count--)
        add_template(context, count > 1 ? "%C; " : "%C");
}

/* Each letter after a % stands for something random: a Variable, Word, Test, Command, List, the
 * Body of a loop or the list of a Subshell. D is a name for a counter that nothing inside changes.
 */
static void add_random(Context context, char letter)
{
    static const char *const variables[] = {"x", "y"};

    context.loops = letter == 'S' ? 0 : context.loops + (letter == 'B');
    if (strchr("LBS", letter))
        add_list(context);
    else if (letter == 'D')
        g_string_append_printf(context.out, "%d%d", context.depth, context.functions);
    else if (letter == 'V')
        g_string_append(context.out, PICK(context, variables));
    else if (letter == 'C')
        add_template(context, pick_command(context));
    else if (letter == 'W' || letter == 'T')
        add_template(context, (letter == 'W' ? pick_word : pick_test)(context));
    else
        g_string_append_printf(context.out, letter == '%' ? "%c" : "%%%c", letter);
}

static void add_template(Context context, const char *template)
{
    for (const char *at = template; *at; at++) {
        if (*at == '%')
            add_random(context, *++at);
        else
            g_string_append_c(context.out, *at);
    }
}

char *pbt_generate_flow_script(GRand *rand)
{
    Context context = {rand, g_string_new("x=1 y= n=0 l=()\n"), MOST_DEPTH - 1,
                       .in_function = TRUE};

    add_template(context, chance(context, 50) ? "f() { local x=%W; %L; }\n" : "f() { %L; }\n");
    context.functions++;
    add_template(context, chance(context, 50) ? "g() { local y; %L; }\n" : "g() { %L; }\n");
    context = (Context){rand, context.out, MOST_DEPTH, .functions = 2};
    if (chance(context, 30))
        add_template(context, "set -e\n");
    if (chance(context, 25))
        add_template(context, "trap 'echo end $? $n \"${l[@]}\" >>~/work/o1' EXIT\n");
    add_template(context, "%L\n%L\n%L\necho $? \"$x\" \"$y\" $n \"${l[@]}\" $PWD");
    return g_string_free(context.out, FALSE);
}
