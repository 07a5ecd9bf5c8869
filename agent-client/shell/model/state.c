#include "agent-client/shell/model/state.h"

#include "agent-client/shell/model/cwd.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    MAX_ASSIGNMENTS = 8192,
};

const PbVariable *pb_state_find(const PbState *state, const char *name)
{
    const PbVariable *variable = state->variables;

    while (variable && !g_str_equal(variable->name, name))
        variable = variable->older;
    return variable;
}

static guint height(const PbVariable *variable)
{
    return variable ? variable->height : 0;
}

void pb_state_put(const PbScope *scope, PbState *state, PbVariable variable)
{
    PbVariable *entry;

    variable.older = state->variables;
    variable.height = height(state->variables) + 1;
    if (variable.height > MAX_ASSIGNMENTS)
        pb_compiler_fail(scope, scope->offset, _("the script sets too many variables: split it"));
    if (!pb_compiler_charge(scope, 0, sizeof variable))
        return;
    entry = pb_arena_alloc(scope->compiler->arena, sizeof *entry);
    *entry = variable;
    state->variables = entry;
}

/* bash gives these their values itself, or changes its ways when they are set. */
gboolean pb_state_is_special(const char *name)
{
    static const char *const names[] = {
        "_",
        "COMP_WORDBREAKS",
        "DIRSTACK",
        "EPOCHREALTIME",
        "EPOCHSECONDS",
        "EUID",
        "EXECIGNORE",
        "FUNCNAME",
        "GLOBIGNORE",
        "GLOBSORT",
        "GROUPS",
        "HISTCMD",
        "HOSTNAME",
        "HOSTTYPE",
        "IFS",
        "LINENO",
        "MACHTYPE",
        "OLDPWD",
        "OPTERR",
        "OPTIND",
        "OSTYPE",
        "PIPESTATUS",
        "POSIXLY_CORRECT",
        "PPID",
        "PS1",
        "PS2",
        "PS4",
        "PWD",
        "RANDOM",
        "SECONDS",
        "SHELLOPTS",
        "SHLVL",
        "SRANDOM",
        "UID",
        NULL,
    };

    return g_str_has_prefix(name, "BASH") || g_strv_contains(names, name);
}

void pb_state_set_old_pwd(const PbScope *scope, PbState *state, const char *path)
{
    pb_state_put(scope, state, (PbVariable){"OLDPWD", path, .unsure = !path});
}

void pb_state_forget_programs(const PbScope *scope, PbState *state)
{
    const GPtrArray *variables = pb_state_list(scope, state);

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];

        if (g_str_has_prefix(variable->name, PB_HASH_PREFIX) &&
            (variable->value || variable->unsure))
            pb_state_put(scope, state, (PbVariable){variable->name});
    }
}

void pb_state_assign(const PbScope *scope, PbState *state, gsize offset, const char *name,
                     const char *value, gboolean export)
{
    const PbVariable *old = pb_state_find(state, name);

    if (pb_state_is_special(name))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_SETTING_SPECIAL, name);
    if (g_str_equal(name, "PATH"))
        pb_state_forget_programs(scope, state);
    /* Nobody knows whether an unsure variable is exported. */
    pb_state_put(scope, state,
                 (PbVariable){name, value, export || (old && old->exported),
                              .unsure = !export && old && old->unsure && old->exported});
}

static gboolean agree(const PbVariable *one, const PbVariable *other)
{
    return one && other && !one->unsure && !other->unsure && one->exported == other->exported &&
           one->inherited == other->inherited && g_strcmp0(one->value, other->value) == 0;
}

static void merge_variables(const PbScope *scope, PbState *merged, const PbState *one,
                            const PbState *other)
{
    g_autoptr(GHashTable) changed = g_hash_table_new(g_str_hash, g_str_equal);
    const PbVariable *left = one->variables;
    const PbVariable *right = other->variables;
    GPtrArray *names = pb_arena_array(scope->compiler->arena);

    while (left != right) {
        const PbVariable **higher = height(left) >= height(right) ? &left : &right;

        if (*higher && g_hash_table_add(changed, (gpointer)(*higher)->name))
            g_ptr_array_add(names, (gpointer)(*higher)->name);
        *higher = *higher ? (*higher)->older : NULL;
    }
    merged->variables = left;
    pb_compiler_charge(scope, 0, (gsize)names->len * height(one->variables));
    for (guint i = names->len; i-- > 0 && !scope->compiler->error;) {
        const PbVariable *mine = pb_state_find(one, names->pdata[i]);
        const PbVariable *theirs = pb_state_find(other, names->pdata[i]);
        const PbVariable unsure = {names->pdata[i], .unsure = TRUE,
                                   .exported =
                                       (mine && mine->exported) || (theirs && theirs->exported)};

        pb_state_put(scope, merged, mine && agree(mine, theirs) ? *mine : unsure);
    }
}

PbState pb_state_merge(const PbScope *scope, PbState one, PbState other)
{
    PbState merged = one;

    if (!one.reached || !other.reached)
        return one.reached ? one : other;
    if (one.directory != other.directory)
        merged.directory = NULL;
    if (g_strcmp0(one.pwd, other.pwd) != 0)
        merged.pwd = NULL;
    if (one.umask != other.umask)
        merged.umask = NULL;
    merged.unsure_options |= other.unsure_options | (one.options ^ other.options);
    if (one.variables != other.variables)
        merge_variables(scope, &merged, &one, &other);
    return merged;
}

/* The newest entry of each name, oldest first. */
GPtrArray *pb_state_list(const PbScope *scope, const PbState *state)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *variables = pb_arena_array(scope->compiler->arena);

    if (!pb_compiler_charge(scope, 0, height(state->variables) * sizeof(gpointer)))
        return variables;
    for (const PbVariable *variable = state->variables; variable; variable = variable->older) {
        if (g_hash_table_add(seen, (gpointer)variable->name))
            g_ptr_array_insert(variables, 0, (gpointer)variable);
    }
    return variables;
}

const char *pb_state_get(const PbScope *scope, const PbState *state, gsize offset, const char *name)
{
    const PbVariable *variable = pb_state_find(state, name);
    g_autofree char *shown = g_strndup(name, PB_SHOWN_NAME_BYTES);

    pb_compiler_charge(scope, offset, height(state->variables));
    if (g_str_equal(name, "PWD"))
        return pb_cwd_get_pwd(scope, state, offset);
    if ((pb_state_is_special(name) && !g_str_equal(name, "OLDPWD")) ||
        (!variable && g_str_equal(name, "0")))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_SPECIAL_VARIABLE, shown);
    if (variable && variable->unsure)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_UNSURE_VARIABLE, shown);
    return variable ? variable->value : NULL;
}

const PbShellUmask *pb_state_get_umask(const PbScope *scope, const PbState *state, gsize offset)
{
    if (!state->umask)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_UNSURE_UMASK, NULL);
    return state->umask ? state->umask : scope->compiler->start_umask;
}

gboolean pb_state_has_option(const PbScope *scope, const PbState *state, gsize offset,
                             PbSetOption option)
{
    if (state->unsure_options & option)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_UNSURE_OPTION, NULL);
    return (state->options & option) != 0;
}

const char *const *pb_state_read_option(const char *const *words, const char *others,
                                        gboolean posix, PbState *state)
{
    static const struct {
        const char *name;
        PbSetOption option;
        char letter;
    } options[] = {
        {"errexit", PB_SET_ERREXIT, 'e'},
        {"nounset", PB_SET_NOUNSET, 'u'},
        {"errtrace", PB_SET_ERRTRACE, 'E'},
        {"pipefail", PB_SET_PIPEFAIL, '\0'},
    };
    const char *word = *words++;

    if ((*word != '-' && *word != '+') || !word[1])
        return NULL;
    for (const char *letter = word + 1; *letter; letter++) {
        const char *name = *letter == 'o' && *words ? *words++ : "";
        unsigned option = 0;

        for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
            if (options[i].letter == *letter || g_str_equal(options[i].name, name))
                option = options[i].option;
        }
        if (option ? posix && (option & (PB_SET_PIPEFAIL | PB_SET_ERRTRACE))
                   : !strchr(others, *letter))
            return NULL;
        state->options = *word == '-' ? state->options | option : state->options & ~option;
        state->unsure_options &= ~option;
    }
    return words;
}
