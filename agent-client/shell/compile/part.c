#include "agent-client/shell/compile/part.h"

#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/footprint.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/environment.h"

#include <string.h>

typedef struct {
    const PbScope *scope;
    const PbState *state;
    PbShellPart part;
    const char *text;
    GString *script;
} Prelude;

gboolean pb_part_holds(PbShellPart part, gsize offset)
{
    return offset >= part.start && offset < part.end;
}

static gboolean mentions(const Prelude *prelude, const char *name)
{
    return pb_compiler_mentions(prelude->scope, prelude->text, name);
}

static gboolean reads_anything(const Prelude *prelude)
{
    return (prelude->part.effects & (PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_ANY_VARIABLE)) != 0;
}

static const char *quote(const Prelude *prelude, const char *text)
{
    pb_compiler_check_text(prelude->scope, prelude->part.start, text);
    return pb_arena_take(prelude->scope->compiler->arena, g_shell_quote(text));
}

/* Whether ${!PREFIX*} would list `name`. */
static gboolean lists(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, "${!")); at++) {
        const char *prefix = at + strlen("${!");
        const gsize length = pb_shell_name_length(prefix);

        if (length > 0 && prefix[length] && strchr("*@", prefix[length]) &&
            strncmp(name, prefix, length) == 0)
            return TRUE;
    }
    return FALSE;
}

/* The caller's own variables can be secret, so it takes more than a word in a text to pass one. */
static gboolean refers_to(const Prelude *prelude, const char *value, const PbVariable *variable)
{
    return pb_compiler_mentions(prelude->scope, value, variable->name) &&
           (!variable->inherited || strchr(value, '$') || !strchr(value, ' '));
}

static gboolean is_wanted(const Prelude *prelude, const PbVariable *variable)
{
    if (mentions(prelude, variable->name) || lists(prelude->text, variable->name) ||
        (g_str_equal(variable->name, "TIMEFORMAT") && mentions(prelude, "time")))
        return TRUE;
    if (!variable->inherited)
        return variable->exported || reads_anything(prelude) || g_str_equal(variable->name, "IFS");
    if (g_str_equal(variable->name, "CDPATH"))
        return mentions(prelude, "cd") || mentions(prelude, "pushd");
    if (g_str_equal(variable->name, "HOME"))
        return g_strcmp0(variable->value, prelude->scope->compiler->home) != 0 &&
               (mentions(prelude, "cd") || strchr(prelude->text, '~'));
    return g_str_equal(variable->name, "PATH") &&
           g_strcmp0(variable->value, prelude->scope->compiler->search_path) != 0;
}

/* Oldest first. ${!v}, eval and arithmetic also read the variables that a value names. */
static GPtrArray *choose_variables(const Prelude *prelude)
{
    const PbScope *scope = prelude->scope;
    const GPtrArray *all = pb_state_list(scope, prelude->state);
    GPtrArray *chosen = pb_arena_array(scope->compiler->arena);
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    for (guint i = 0; i < all->len && !scope->compiler->error; i++) {
        const PbVariable *variable = all->pdata[i];

        if (pb_shell_name_length(variable->name) > 0 && !g_str_equal(variable->name, "OLDPWD"))
            g_ptr_array_add(is_wanted(prelude, variable) ? chosen : others, (gpointer)variable);
    }
    if (!(prelude->part.effects & (PB_EFFECT_READS_ANY_VARIABLE | PB_EFFECT_COMPUTES)))
        return chosen;
    for (guint i = 0; i < chosen->len && !scope->compiler->error; i++) {
        const char *value = ((const PbVariable *)chosen->pdata[i])->value;

        for (guint other = others->len; value && other-- > 0;) {
            if (refers_to(prelude, value, others->pdata[other]))
                g_ptr_array_add(chosen, g_ptr_array_steal_index(others, other));
        }
    }
    return chosen;
}

static JsonObject *restore_variables(const Prelude *prelude, JsonObject *node)
{
    const PbScope *scope = prelude->scope;
    const GPtrArray *variables = choose_variables(prelude);

    for (guint i = 0; i < variables->len && !scope->compiler->error; i++) {
        const PbVariable *variable = variables->pdata[i];
        const char *name = variable->name;
        const char *value = pb_state_get(scope, prelude->state, prelude->part.start, name);
        const char *quoted = value ? quote(prelude, value) : NULL;

        if (variable->inherited && scope->user)
            continue;
        if (variable->attributes)
            pb_compiler_refuse(scope, prelude->part.start, PB_REFUSAL_LATE_VARIABLE,
                               pb_compiler_excerpt(scope, name));
        else if (!value)
            g_string_append_printf(prelude->script,
                                   variable->exported ? "export %s; " : "unset %s; ", name);
        else if (variable->exported &&
                 (g_str_equal(name, "PATH")
                      ? !scope->user
                      : pb_environment_is_builtin(name, value) ||
                            pb_environment_is_secret(name, scope->compiler->secrets)))
            node = pb_emit_setenv(scope, name, variable->term, node);
        else
            g_string_append_printf(prelude->script, "%s%s=%s; ",
                                   variable->exported ? "export " : "", name, quoted);
    }
    return node;
}

/* The broker gives every step these, which the script's shell may lack. */
static void drop_given_variables(const Prelude *prelude)
{
    static const char *const names[] = {"HOME", "LANG", "LOGNAME", "USER"};

    for (gsize i = 0; i < G_N_ELEMENTS(names) && !prelude->scope->user; i++) {
        if (!pb_state_find(prelude->state, names[i]) && mentions(prelude, names[i]))
            g_string_append_printf(prelude->script, "unset %s; ", names[i]);
    }
}

/* A new shell finds the real path of its directory. Only cd gives it another name for it. */
static void restore_directory(const Prelude *prelude)
{
    const PbScope *scope = prelude->scope;
    const PbState *state = prelude->state;
    const gsize offset = prelude->part.start;
    const PbShellDirectory *directory = pb_cwd_get(scope, state, offset);
    const gboolean goes_back = (prelude->part.effects & PB_EFFECT_READS_ANY_VARIABLE) ||
                               mentions(prelude, "cd") || mentions(prelude, "pushd") ||
                               mentions(prelude, "OLDPWD") || strstr(prelude->text, "~-");
    const gboolean looks = goes_back || mentions(prelude, "pwd") || mentions(prelude, "PWD") ||
                           mentions(prelude, "dirs") || mentions(prelude, "DIRSTACK") ||
                           strstr(prelude->text, "~+");
    const char *old = goes_back ? pb_state_get(scope, state, offset, "OLDPWD") : NULL;

    if (looks && pb_cwd_is_late(state))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_UNSURE_DIRECTORY, NULL);
    /* A script file that the part starts can look too. */
    if (directory &&
        (looks || (state->pwd && directory->trace.has_link && !pb_cwd_is_stale(scope, state)))) {
        const char *pwd = pb_cwd_get_live_pwd(scope, state, offset);

        if (directory->trace.has_link || !g_str_equal(pwd, directory->trace.real) ||
            (directory->trace.doubt != PB_DOUBT_NONE && directory->trace.plain_tail == 0))
            g_string_append_printf(prelude->script, "[ %s -ef . ] && cd %s; unset OLDPWD; ",
                                   quote(prelude, pwd), quote(prelude, pwd));
    }
    if (old)
        g_string_append_printf(prelude->script, "export OLDPWD=%s; ", quote(prelude, old));
}

static void restore_programs(const Prelude *prelude)
{
    const PbScope *scope = prelude->scope;
    const GPtrArray *variables = pb_state_list(scope, prelude->state);

    for (guint i = 0; i < variables->len && !scope->compiler->error; i++) {
        const PbVariable *entry = variables->pdata[i];
        const char *name = entry->name + strlen(PB_HASH_PREFIX);

        if (!g_str_has_prefix(entry->name, PB_HASH_PREFIX) || !mentions(prelude, name))
            continue;
        if (entry->value && *entry->value && !scope->posix)
            g_string_append_printf(prelude->script, "hash -p %s -- %s; ",
                                   quote(prelude, entry->value), quote(prelude, name));
        else if (pb_search_is_outdated(scope, prelude->state, name))
            pb_compiler_refuse(scope, prelude->part.start, PB_REFUSAL_UNSURE_PROGRAM,
                               pb_compiler_excerpt(scope, name));
        else if (entry->value)
            g_string_append_printf(prelude->script, "hash -- %s 2>/dev/null; ",
                                   quote(prelude, name));
    }
}

static void restore_options(const Prelude *prelude)
{
    static const struct {
        PbSetOption option;
        const char *command;
    } options[] = {
        {PB_SET_ERREXIT, "set -e; "},
        {PB_SET_NOUNSET, "set -u; "},
        {PB_SET_PIPEFAIL, "set -o pipefail; "},
        {PB_SET_ERRTRACE, "set -E; "},
        {PB_SET_NOGLOB, "set -f; "},
        {PB_SET_ALLEXPORT, "set -a; "},
        {PB_SET_NULLGLOB, "shopt -s nullglob; "},
        {PB_SET_INHERIT_ERREXIT, "shopt -s inherit_errexit; "},
        {PB_SET_XTRACE, "set -x; "},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
        if (!(options[i].option == PB_SET_ERREXIT && prelude->scope->errexit_ignored) &&
            pb_state_has_option(prelude->scope, prelude->state, prelude->part.start,
                                options[i].option))
            g_string_append(prelude->script, options[i].command);
    }
}

/* A new shell has none of the script's functions, arguments or stack of directories. */
static void refuse_the_rest(const Prelude *prelude)
{
    const GPtrArray *variables = pb_state_list(prelude->scope, prelude->state);

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];
        const gboolean is_function = g_str_has_prefix(variable->name, PB_FUNCTION_PREFIX);

        if (is_function ? reads_anything(prelude) || mentions(prelude, variable->name + 1)
                        : PB_IS_ONE_OF(variable->name, PB_ARGUMENTS, PB_STACK))
            pb_compiler_refuse(prelude->scope, prelude->part.start, PB_REFUSAL_LATE_VARIABLE,
                               pb_compiler_excerpt(prelude->scope, variable->name));
    }
}

JsonObject *pb_part_restore(const PbScope *scope, const PbState *state, PbShellPart part,
                            const char *text, GString *script, JsonObject *step)
{
    const Prelude prelude = {scope, state, part, text, script};
    JsonObject *node;

    pb_mark_node(scope, step)->is_step = TRUE;
    pb_mark_need(scope, step, state, PB_NEED_DIRECTORY);
    pb_mark_need(scope, step, state, PB_NEED_UMASK);
    refuse_the_rest(&prelude);
    restore_directory(&prelude);
    node = restore_variables(&prelude, step);
    drop_given_variables(&prelude);
    restore_programs(&prelude);
    restore_options(&prelude);
    return node;
}

/* The word as far as it can be told, with "?" for the rest. */
static const char *guess_word(const PbScope *scope, const PbState *state, const PbWord *word)
{
    GString *text = pb_arena_string(scope->compiler->arena);

    for (guint i = 0; i < word->parts->len; i++) {
        const PbWordPart *part = word->parts->pdata[i];
        const char *name = part->kind == PB_WORD_HOME && !part->text->len ? "HOME"
                           : part->kind == PB_WORD_VARIABLE               ? part->text->str
                                                                          : "";
        const PbVariable *variable = *name ? pb_state_find(state, name) : NULL;
        const char *value = part->kind == PB_WORD_TEXT    ? part->text->str
                            : variable && variable->value ? variable->value
                                                          : "?";

        if (pb_compiler_charge(scope, word->offset, strlen(value)))
            g_string_append(text, value);
    }
    return text->str;
}

static void note_command(const PbScope *scope, PbState *state, const PbState *place,
                         const PbCommand *command)
{
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    const char *name;

    for (guint i = 0; i < command->words->len; i++)
        g_ptr_array_add(words, (gpointer)guess_word(scope, state, command->words->pdata[i]));
    name = words->pdata[0];
    if (pb_shell_is_builtin(name))
        return;
    if (!strchr(name, '/'))
        pb_search_remember(scope, state, name, NULL);
    pb_footprint_add_command(scope, place, (const char *const *)words->pdata);
}

void pb_part_leave(const PbScope *scope, PbState *state, PbShellPart part, const char *text)
{
    const GPtrArray *assignments = scope->script->assignments;
    const GPtrArray *commands = scope->script->commands;
    PbState place = *state;

    if (pb_compiler_mentions(scope, text, "cd"))
        place.directory = NULL;
    pb_compiler_charge(scope, part.start, commands->len);
    for (guint i = 0; i < commands->len && !scope->compiler->error; i++) {
        const PbCommand *command = commands->pdata[i];

        if (pb_part_holds(part, command->start))
            note_command(scope, state, &place, command);
    }
    pb_changes_add(scope, PB_CHANGE_UNKNOWN, NULL, NULL);
    for (guint i = 0; i < assignments->len && !scope->compiler->error; i++) {
        const PbAssignment *assignment = assignments->pdata[i];

        if (pb_part_holds(part, assignment->offset)) {
            const PbVariable *old = pb_state_find(state, assignment->name);

            pb_state_put(
                scope, state,
                (PbVariable){assignment->name, NULL, old && old->exported, .unsure = TRUE});
        }
    }
}
