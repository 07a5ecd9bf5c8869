#include "tree-generator.h"

#include <string.h>

typedef struct {
    GRand *rand;
    GString *out;
    gboolean opaque;
    gboolean sudo; /* may be used */
    int ascents;   /* that are left */
} Writer;

static gboolean chance(const Writer *writer, int percent)
{
    return g_rand_int_range(writer->rand, 0, 100) < percent;
}

#define PICK(writer, list) (list)[g_rand_int_range((writer)->rand, 0, G_N_ELEMENTS(list))]

/* In a pattern, @D is a directory that is likely to exist, @N any name, and @F a file. */
static const char *fill(const Writer *writer, char kind)
{
    static const char *const directories[] = {"a",    "a",    "b",      "l",      "l",   "$W/a",
                                              "$W/b", "$W/l", "$W/a/b", "$W/a/l", "a/b", "$W/n"};
    static const char *const names[] = {"n",    "n",    "m", "$W/n", "$W/n",
                                        "$W/a", "$W/l", "l", "b",    "../n"};
    static const char *const files[] = {"f",    "f",   "g",   "g",      "g",    "../g",
                                        "../f", "a/f", "l/g", "$W/l/f", "$W/g", "l/../g"};

    return kind == 'D'   ? PICK(writer, directories)
           : kind == 'N' ? PICK(writer, names)
                         : PICK(writer, files);
}

static void add(const Writer *writer, const char *pattern)
{
    for (const char *at = pattern; *at; at++) {
        if (*at == '@')
            g_string_append(writer->out, fill(writer, *++at));
        else
            g_string_append_c(writer->out, *at);
    }
}

static void add_step(Writer *writer)
{
    static const char *const changes[] = {
        "mv @D @N", "mv -T @D @N", "ln -sfn @D @N", "ln -sfn $W/b $W/l", "ln -s $W/a/a @N",
        "rm -r @D", "rm -f @F",    "mkdir @N",      "mkdir -p @N/a",     "cp -a @D @N",
        "mv @F @F", "touch @F",    "rm -f $W/l",    "ln -sf a/p p",      "cp a/p p",
    };
    static const char *const looks[] = {
        "cat f",
        "cat f",
        "ls",
        "./p",
        "./p",
        "../p",
        "@D/p",
        "cat @F",
        "uname",
        "touch made",
        "mkdir dir",
        "sh -c 'echo x >made; pwd'",
        "bash -c 'cd ..; cat f'",
    };
    static const char *const own[] = {
        "pwd",
        "pwd -P",
        "echo $PWD",
        "echo one >@F",
        "echo two >>@F",
        "cat <@F",
        "ls >@F",
        "echo three >$(cat <<<@D)/../g",
        "cat <$(cat <<<../f)",
        "! cd @D",
        "test -d @D",
        "[ -f @F ]",
        "false",
        "umask",
        "umask 077",
        "umask 027",
        "umask g=rx",
        "set -e",
        "set +e",
        "set -u",
        "V=W",
        "cd $W/a/b",
        "uname",
        "cp p ~/t/bin/uname",
        "rm -f ~/t/bin/uname",
        "install $W/b/p ~/t/bin/uname",
    };
    static const char *const opaque[] = {
        "echo $(pwd)",
        "echo \"$UNSET\" >@F",
        "echo $UNSET",
        "echo ${!V}",
        "echo $((1 / 0))",
        "echo $?",
        "(echo $?)",
        "echo $(cd - && cat f)",
        "echo $(cd .. && cat f)",
        "echo $(umask) >made",
        "V=$(echo HOME)",
        "unset V",
        "echo ${V:?}",
        "echo ${V%E}",
        "if true; then mv @D @N; fi",
        "for i in 1; do ln -sfn @D @N; done",
        "! cd @D",
        "f() { cd @D; }; f",
        "if test -d a; then exit 5; fi",
        "set -C",
        "shopt -s nullglob",
        "echo none* *",
        "echo $(uname)",
        "if uname; then :; fi",
        "trap 'echo $? $PWD' EXIT",
    };
    const int kind = g_rand_int_range(writer->rand, writer->opaque ? -30 : 0, 100);

    if (kind >= 0 && kind < 65 && writer->sudo && chance(writer, 35))
        add(writer, "sudo ");
    add(writer, kind < 0    ? PICK(writer, opaque)
                : kind < 30 ? PICK(writer, changes)
                : kind < 65 ? PICK(writer, looks)
                            : PICK(writer, own));
}

static void add_cd(Writer *writer)
{
    static const char *const ascents[] = {"cd ..", "cd ..", "cd ../b", "cd l/.."};

    if (chance(writer, 25) && writer->ascents-- > 0)
        add(writer, PICK(writer, ascents));
    else
        add(writer, chance(writer, 15) ? "cd -" : chance(writer, 15) ? "cd $(cat <<<@D)" : "cd @D");
}

static void add_list(Writer *writer, int depth, int count);

static void add_shell(Writer *writer)
{
    g_autoptr(GString) script = g_string_new("W=" PBT_TREE_START " V=USER; ");
    Writer inner = {writer->rand, script, writer->opaque};
    g_autofree char *quoted = NULL;

    add_list(&inner, 0, 4);
    quoted = g_shell_quote(script->str);
    g_string_append_printf(writer->out, "%sbash -c %s", writer->sudo ? "sudo " : "", quoted);
}

static void add_item(Writer *writer, int depth)
{
    static const char *const endings[] = {" || exit", " || exit 3", " || { echo no; exit 4; }"};
    static const char *const closings[] = {" )", " )", " ) >@F", " ) | cat", " ) || echo failed"};
    const int kind = g_rand_int_range(writer->rand, depth > 0 ? 0 : 18, 100);

    if (kind < 11) {
        add(writer, "( ");
        add_list(writer, depth - 1, 3);
        add(writer, PICK(writer, closings));
    } else if (kind < 15) {
        add_shell(writer);
    } else if (kind < 18) {
        add(writer, "{ ");
        add_list(writer, depth - 1, 2);
        add(writer, chance(writer, 30) ? "; } >>$W/log" : "; }");
    } else if (kind < 45) {
        if (chance(writer, 25)) {
            add_step(writer);
            add(writer, " && ");
        }
        add_cd(writer);
        while (chance(writer, 30)) {
            add(writer, " && ");
            add_step(writer);
        }
        add(writer, PICK(writer, endings));
    } else {
        add_step(writer);
        if (chance(writer, 15)) {
            add(writer, chance(writer, 50) ? " && " : " || ");
            if (chance(writer, 25))
                add(writer, chance(writer, 50) ? "exit" : "exit 2");
            else
                add_step(writer);
        }
    }
}

static void add_list(Writer *writer, int depth, int count)
{
    for (count = g_rand_int_range(writer->rand, (count + 1) / 2, count + 1); count > 0; count--) {
        add_item(writer, depth);
        if (count > 1)
            add(writer, chance(writer, 50) ? "; " : "\n");
    }
}

char *pbt_generate_tree_script(GRand *rand, gboolean opaque)
{
    Writer writer = {rand, g_string_new("W=" PBT_TREE_START " V=USER\n"), opaque, .ascents = 3};

    writer.sudo = chance(&writer, opaque ? 15 : 40);
    if (chance(&writer, 25))
        add(&writer, chance(&writer, 60) ? "set -u\n" : "set -eu\n");
    if (chance(&writer, 60))
        add(&writer, chance(&writer, 50) ? "cd l\n" : "cd a\n");
    if (chance(&writer, 10))
        add(&writer,
            chance(&writer, 50) ? "trap 'cat f' EXIT\n" : "trap 'echo end; exit 6' EXIT\n");
    add_list(&writer, 2, 6);
    /* docs/shell.md says where a trap's output goes if the script ends inside such a group. */
    if (strstr(writer.out->str, "trap "))
        g_string_replace(writer.out, "; } >>$W/log", "; }", 0);
    return g_string_free(writer.out, FALSE);
}
