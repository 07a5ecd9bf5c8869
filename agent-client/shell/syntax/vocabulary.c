#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

typedef struct {
    const char *name;
    unsigned effects;
    PbRefusal refusal;
} Builtin;

enum {
    ANYTHING = PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_ANY_VARIABLE,
};

static const Builtin builtins[] = {
    {":", 0, PB_REFUSAL_USE_OF_COLON},
    {"true", 0, PB_REFUSAL_BUILTIN_OTHER},
    {"false", 0, PB_REFUSAL_BUILTIN_OTHER},
    {"echo", 0, PB_REFUSAL_USE_OF_PRINT},
    {"printf", 0, PB_REFUSAL_USE_OF_PRINT},
    {"test", 0, PB_REFUSAL_USE_OF_TEST},
    {"[", 0, PB_REFUSAL_USE_OF_TEST},
    {"kill", PB_EFFECT_READS_JOBS, PB_REFUSAL_USE_OF_KILL},
    {"pwd", 0, PB_REFUSAL_USE_OF_PWD},
    {"cd", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_USE_OF_CD},
    {"export", ANYTHING, PB_REFUSAL_USE_OF_DECLARE},
    {"set", ANYTHING, PB_REFUSAL_USE_OF_SET},
    {"shopt", ANYTHING, PB_REFUSAL_USE_OF_SHOPT},
    {"shift", ANYTHING, PB_REFUSAL_USE_OF_EXIT},
    {"exit", PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_STATUS, PB_REFUSAL_USE_OF_EXIT},
    {"return", PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_STATUS, PB_REFUSAL_USE_OF_RETURN},
    {"command", ANYTHING, PB_REFUSAL_USE_OF_LOOKUP},
    {"hash", ANYTHING, PB_REFUSAL_USE_OF_LOOKUP},
    {"type", 0, PB_REFUSAL_USE_OF_LOOKUP},
    {"trap", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_ODD_TRAP},
    {"source", ANYTHING, PB_REFUSAL_USE_OF_SOURCE},
    {".", ANYTHING, PB_REFUSAL_USE_OF_SOURCE},
    {"eval", ANYTHING | PB_EFFECT_READS_STATUS, PB_REFUSAL_BUILTIN_EVAL},
    {"exec", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_USE_OF_EXEC},
    {"read", 0, PB_REFUSAL_USE_OF_READ},
    {"mapfile", ANYTHING, PB_REFUSAL_USE_OF_READ},
    {"readarray", ANYTHING, PB_REFUSAL_USE_OF_READ},
    {"getopts", ANYTHING, PB_REFUSAL_BUILTIN_GETOPTS},
    {"unset", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_USE_OF_UNSET},
    {"umask", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_USE_OF_UMASK},
    {"ulimit", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_BUILTIN_ULIMIT},
    {"pushd", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_USE_OF_CD},
    {"popd", PB_EFFECT_CHANGES_SHELL, PB_REFUSAL_USE_OF_POPD},
    {"declare", ANYTHING, PB_REFUSAL_USE_OF_DECLARE},
    {"typeset", ANYTHING, PB_REFUSAL_USE_OF_DECLARE},
    {"readonly", ANYTHING, PB_REFUSAL_USE_OF_DECLARE},
    {"local", ANYTHING, PB_REFUSAL_USE_OF_DECLARE},
    {"let", ANYTHING, PB_REFUSAL_ARITHMETIC},
    {"wait", PB_EFFECT_READS_JOBS, PB_REFUSAL_BUILTIN_WAIT},
    {"jobs", PB_EFFECT_READS_JOBS, PB_REFUSAL_BUILTIN_WAIT},
    {"disown", PB_EFFECT_READS_JOBS, PB_REFUSAL_BUILTIN_WAIT},
    {"bg", PB_EFFECT_READS_JOBS, PB_REFUSAL_BUILTIN_WAIT},
    {"fg", PB_EFFECT_READS_JOBS, PB_REFUSAL_BUILTIN_WAIT},
    {"break", 0, PB_REFUSAL_USE_OF_BREAK},
    {"continue", 0, PB_REFUSAL_USE_OF_BREAK},
};

static const Builtin *find_builtin(const char *name)
{
    static const Builtin other = {"", ANYTHING, PB_REFUSAL_BUILTIN_OTHER};
    static const char *const others[] = {
        "alias", "bind", "builtin", "caller", "compgen", "complete", "compopt", "dirs", "enable",
        "fc",    "help", "history", "logout", "suspend", "times",    "unalias", NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (g_str_equal(builtins[i].name, name))
            return &builtins[i];
    }
    return g_strv_contains(others, name) ? &other : NULL;
}

gboolean pb_shell_is_builtin(const char *name)
{
    return find_builtin(name) != NULL;
}

PbRefusal pb_shell_get_refusal(const char *builtin)
{
    const Builtin *found = find_builtin(builtin);

    return found ? found->refusal : PB_REFUSAL_BUILTIN_OTHER;
}

const char *pb_shell_get_base_name(const char *program)
{
    const char *slash = strrchr(program, '/');

    return slash ? slash + 1 : program;
}

gboolean pb_shell_names_program(const char *name, const char *base)
{
    static const char *const directories[] = {"", "/bin/", "/usr/bin/"};

    for (gsize i = 0; i < G_N_ELEMENTS(directories); i++) {
        if (g_str_has_prefix(name, directories[i]) &&
            g_str_equal(name + strlen(directories[i]), base))
            return TRUE;
    }
    return FALSE;
}

gboolean pb_shell_is_shell(const char *name)
{
    return pb_shell_names_program(name, "bash") || pb_shell_names_program(name, "sh") ||
           pb_shell_names_program(name, "dash");
}

gboolean pb_shell_is_sudo(const char *name)
{
    return pb_shell_names_program(name, "sudo");
}

unsigned pb_shell_get_effects(const char *name, const char *option)
{
    static const char *const wrappers[] = {"command", "env", "exec", "nice", "nohup", NULL};
    const Builtin *builtin = name ? find_builtin(name) : NULL;
    const gboolean dash_v = g_strcmp0(option, "-v") == 0;

    /* Braces can make any name. */
    if (!name || strchr(name, '{') || (dash_v && g_str_equal(name, "printf")))
        return ANYTHING;
    if (pb_shell_is_sudo(name) ||
        (option && pb_shell_is_sudo(option) && g_strv_contains(wrappers, name)))
        return PB_EFFECT_CALLS_SUDO | (builtin ? builtin->effects : 0);
    if (!builtin || (dash_v && g_str_equal(name, "command")))
        return 0;
    /* With a number, these do not read the status. */
    return option && PB_IS_ONE_OF(name, "exit", "return") ? PB_EFFECT_CHANGES_SHELL
                                                          : builtin->effects;
}

gboolean pb_shell_is_unary_test(const char *word)
{
    return word[0] == '-' && word[1] && !word[2] && strchr("abcdefghknoprstuvwxzGLNORS", word[1]);
}

gboolean pb_shell_compares_numbers(const char *word)
{
    return PB_IS_ONE_OF(word, "-eq", "-ne", "-lt", "-le", "-gt", "-ge");
}

gboolean pb_shell_is_keyword(const char *word)
{
    return PB_IS_ONE_OF(word, "!", "[[", "]]", "case", "coproc", "do", "done", "elif", "else",
                        "esac", "fi", "for", "function", "if", "in", "select", "then", "time",
                        "until", "while", "{", "}");
}

gboolean pb_shell_is_declaration(const char *name)
{
    return PB_IS_ONE_OF(name, "declare", "export", "local", "readonly", "typeset");
}
