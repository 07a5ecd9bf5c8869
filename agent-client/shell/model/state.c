#include "agent-client/shell/model/state.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    MAX_ASSIGNMENTS = 8192,
    MAX_SEPARATE_ITEMS = 16,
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

    if (!variable.term && variable.value)
        variable.term = pb_term_text(scope, variable.value);
    variable.value =
        variable.attributes & PB_ATTRIBUTE_ARRAY ? NULL : pb_term_get_text(variable.term);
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
        "HOSTTYPE",
        "LINENO",
        "MACHTYPE",
        "OLDPWD",
        "OPTERR",
        "OPTIND",
        "OSTYPE",
        "PIPESTATUS",
        "POSIXLY_CORRECT",
        "PPID",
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

void pb_state_drop_locals(const PbScope *scope, PbState *state, const PbState *before, guint depth)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (; height(state->variables) > height(before->variables);
         state->variables = state->variables->older) {
        const PbVariable *variable = state->variables;

        if (variable->owner <= depth &&
            g_hash_table_add(seen, g_strdup_printf("%u %s", variable->owner, variable->name)))
            g_ptr_array_add(kept, (gpointer)variable);
    }
    for (guint i = kept->len; i-- > 0;)
        pb_state_put(scope, state, *(const PbVariable *)kept->pdata[i]);
}

void pb_state_strand_locals(const PbScope *scope, PbState *state, guint depth)
{
    const GPtrArray *variables = pb_state_list(scope, state);

    pb_state_drop_locals(scope, state, &(PbState){0}, depth);
    for (guint i = 0; i < variables->len && !scope->compiler->error; i++) {
        const PbVariable *local = variables->pdata[i];

        if (local->owner <= depth)
            continue;

        const PbVariable *found = pb_state_find(state, local->name);
        const PbVariable *outer = found ? found : local;

        pb_state_put(scope, state,
                     (PbVariable){local->name, .exported = local->exported || outer->exported,
                                  .attributes = local->attributes | outer->attributes,
                                  .term = local->term ? local->term : outer->term,
                                  .may_be_outer = TRUE});
    }
}

gboolean pb_state_is_stranded(const PbVariable *variable)
{
    return variable && variable->may_be_outer && variable->owner == 0;
}

static PbRefusal explain_doubt(const PbVariable *variable)
{
    return pb_state_is_stranded(variable) ? PB_REFUSAL_LOCAL_IN_TRAP : PB_REFUSAL_UNSURE_LOCAL;
}

const char *pb_state_get_locale(const PbState *state, const char *category)
{
    const char *const names[] = {"LC_ALL", category, "LANG"};

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const PbVariable *variable = pb_state_find(state, names[i]);
        const char *name = variable ? variable->value : NULL;

        if (name && *name)
            return pb_environment_is_builtin(category, name) && !g_str_equal(name, "POSIX") ? name
                                                                                            : "C";
    }
    return "C";
}

void pb_state_note_place(const PbScope *scope, PbState *state)
{
    pb_state_put(scope, state,
                 (PbVariable){PB_PLACE, state->pwd,
                              .term = pb_cwd_is_late(state) && !state->has_other_name
                                          ? state->directory->term
                                          : NULL});
}

PbCell *pb_state_get_cell(const PbScope *scope, const PbVariable *variable)
{
    g_autofree char *key = g_strdup_printf("%u %s", variable->owner, variable->name);
    PbCell *cell = g_hash_table_lookup(scope->frame->cells, key);

    if (!cell) {
        cell = pb_cell_new(scope, variable->name);
        g_hash_table_insert(scope->frame->cells, g_steal_pointer(&key), cell);
    }
    return cell;
}

/* The words of `run apt-get install "$name"` still say which program that function is to run. */
static const PbTerm *keep_shape(const PbScope *scope, const PbVariable *variable,
                                JsonObject **nodes)
{
    GPtrArray *items = pb_term_get_items(scope, variable->term);

    if (items->len > MAX_SEPARATE_ITEMS || items->len == 0 ||
        !(g_str_equal(variable->name, PB_ARGUMENTS) ||
          (items->len > 1 && pb_term_get_text(items->pdata[0]))))
        return NULL;
    for (guint i = 0; i < items->len; i++)
        items->pdata[i] = (gpointer)pb_emit_snapshot(scope, nodes, variable->name, items->pdata[i]);
    return pb_term_gather(scope, "list", items);
}

JsonObject *pb_state_bind(const PbScope *scope, PbState *state, PbVariable variable)
{
    JsonObject *nodes = NULL;
    JsonObject *snapshot = NULL;
    const PbTerm *shaped = variable.term ? keep_shape(scope, &variable, &nodes) : NULL;
    const PbTerm *term = shaped ? shaped : variable.term;

    variable.value = NULL;
    variable.term = term;
    variable.store = pb_cell_store_new(scope, pb_state_get_cell(scope, &variable),
                                       term ? term : pb_term_nothing(scope));
    /* The variable's own cell serves in place of a snapshot. */
    if (term && !shaped && pb_emit_snapshot(scope, &snapshot, variable.name, term) != term) {
        variable.term = pb_term_value(scope, variable.store,
                                      term->traits & (PB_TERM_NUMBER_TRAITS | PB_TERM_LIKELY));
        variable.store->choices = term->store ? term->store->choices : NULL;
        pb_term_expect(scope, variable.term, pb_term_guess(scope, term, PB_WANT_TEXT));
    }
    pb_state_put(scope, state, variable);
    return pb_emit_then(scope, nodes, pb_emit_store(scope, variable.store));
}

PbVariable pb_state_prepare(const PbScope *scope, PbState *state, const char *name,
                            const PbTerm *term)
{
    const PbVariable *old = pb_state_find(state, name);
    const gboolean is_named = pb_shell_is_name(name);
    PbVariable variable = {name, .term = term};

    if (pb_state_is_special(name) && !PB_IS_ONE_OF(name, "_", "SECONDS"))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_SETTING_SPECIAL, name);
    if (old && (old->attributes & PB_ATTRIBUTE_READONLY))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_SETTING_READONLY, name);
    if (old && old->may_be_outer &&
        (!pb_state_is_stranded(old) || old->exported || (old->attributes & PB_ATTRIBUTE_INTEGER)))
        pb_compiler_refuse(scope, scope->offset, explain_doubt(old), name);
    if (g_str_equal(name, "PATH"))
        pb_state_forget_programs(scope, state);
    if (old) {
        variable.exported = old->exported;
        variable.attributes = old->attributes;
        variable.owner = old->owner;
        /* Nobody knows whether an unsure variable is exported. */
        variable.unsure = old->unsure && (old->exported || old->attributes);
    }
    variable.exported |=
        is_named && pb_state_has_option(scope, state, scope->offset, PB_SET_ALLEXPORT);
    return variable;
}

JsonObject *pb_state_assign(const PbScope *scope, PbState *state, const char *name,
                            const PbTerm *term)
{
    return pb_state_bind(scope, state, pb_state_prepare(scope, state, name, term));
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

static void refuse_variable(const PbScope *scope, gsize offset, PbRefusal refusal, const char *name)
{
    g_autofree char *shown = g_strndup(name + (*name == '?'), PB_SHOWN_NAME_BYTES);

    pb_compiler_refuse(scope, offset, refusal, shown);
}

const PbTerm *pb_state_read(const PbScope *scope, const PbState *state, gsize offset,
                            const char *name)
{
    const PbVariable *variable = pb_state_find(state, name);

    pb_compiler_charge(scope, offset, height(state->variables));
    if (g_str_equal(name, "PWD") && pb_cwd_is_late(state) && !state->has_other_name)
        return state->directory->term;
    if (g_str_equal(name, "PWD"))
        return pb_term_text(scope, pb_cwd_get_pwd(scope, state, offset));
    if ((!variable || variable->unsure) &&
        ((pb_state_is_special(name) && !PB_IS_ONE_OF(name, "OLDPWD", "BASH_REMATCH")) ||
         g_str_equal(name, "0")))
        refuse_variable(scope, offset, PB_REFUSAL_SPECIAL_VARIABLE, name);
    if (variable && (variable->unsure || variable->may_be_outer))
        refuse_variable(scope, offset,
                        variable->unsure ? PB_REFUSAL_UNSURE_VARIABLE : explain_doubt(variable),
                        name);
    return variable ? variable->term : NULL;
}

const char *pb_state_get(const PbScope *scope, const PbState *state, gsize offset, const char *name)
{
    const PbTerm *term = pb_state_read(scope, state, offset, name);
    const PbVariable *variable = pb_state_find(state, name);

    if (term && (!pb_term_get_text(term) || (variable && !variable->value)))
        refuse_variable(scope, offset, PB_REFUSAL_LATE_VARIABLE, name);
    return pb_term_get_text(term);
}

const PbShellFunction *pb_state_get_function(const PbScope *scope, const PbState *state,
                                             const char *name)
{
    g_autofree char *key = g_strconcat(PB_FUNCTION_PREFIX, name, NULL);
    const PbVariable *variable = pb_state_find(state, key);

    pb_compiler_charge(scope, 0, height(state->variables));
    if (variable && variable->unsure)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_UNSURE_FUNCTION,
                           pb_compiler_excerpt(scope, name));
    return variable ? variable->function : NULL;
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
        {"errexit", PB_SET_ERREXIT, 'e'},     {"nounset", PB_SET_NOUNSET, 'u'},
        {"errtrace", PB_SET_ERRTRACE, 'E'},   {"pipefail", PB_SET_PIPEFAIL, '\0'},
        {"xtrace", PB_SET_XTRACE, 'x'},       {"noglob", PB_SET_NOGLOB, 'f'},
        {"allexport", PB_SET_ALLEXPORT, 'a'}, {"verbose", PB_SET_VERBOSE, 'v'},
        {"histexpand", PB_SET_IDLE, 'H'},     {"history", PB_SET_IDLE, '\0'},
        {"functrace", PB_SET_IDLE, 'T'},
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
        if (option ? posix && (option &
                               (PB_SET_PIPEFAIL | PB_SET_ERRTRACE | PB_SET_IDLE | PB_SET_VERBOSE))
                   : !strchr(others, *letter))
            return NULL;
        state->options = *word == '-' ? state->options | option : state->options & ~option;
        state->unsure_options &= ~option;
    }
    return words;
}
