#include "agent-client/shell/compile/program.h"

#include "agent-client/shell/compile/nodes.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <string.h>

typedef struct {
    const char *program;
    gboolean passes_path;
    gboolean found_at_start; /* by env, as the step starts */
} Lookup;

static const char *find_program(const PbScope *scope, const PbInvocation *call,
                                const char *search_path)
{
    const PbCompiler *compiler = scope->compiler;
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);

    for (gsize i = 0; directories[i]; i++) {
        const char *cwd = *directories[i] == '/'
                              ? "/"
                              : pb_state_get_cwd(scope, &call->state, call->command->start);
        g_autofree char *path = g_build_filename(cwd, directories[i], call->argv[0], NULL);

        if (!pb_compiler_charge(scope, call->command->start, strlen(path)))
            break;
        if (compiler->world->inspect(path) == PB_PATH_PROGRAM)
            return pb_state_locate(scope, &call->state, call->command->start, path);
    }
    return NULL;
}

static gboolean has_own_directories(const char *search_path)
{
    g_auto(GStrv) usual = g_strsplit(PB_DEFAULT_PATH ":/usr/local/games:/usr/games", ":", -1);
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);

    for (gsize i = 0; directories[i]; i++) {
        if (!g_strv_contains((const char *const *)usual, directories[i]))
            return TRUE;
    }
    return FALSE;
}

static Lookup look_up(const PbScope *scope, const PbInvocation *call)
{
    const PbCompiler *compiler = scope->compiler;
    const gsize offset = call->command->start;
    const char *name = call->argv[0];
    const char *search_path = pb_state_get(scope, &call->environment, offset, "PATH");
    const gboolean assigned = search_path && !pb_state_find(&call->environment, "PATH")->inherited;
    const char *found;
    const char *usual;

    if (strchr(name, '/'))
        return (Lookup){strstr(name, "..") ? pb_state_locate(scope, &call->state, offset, name)
                                           : name};
    if (!search_path || scope->user || compiler->options->sandboxed)
        return (Lookup){name, .found_at_start = assigned};
    found = find_program(scope, call, search_path);
    usual = find_program(scope, call, PB_DEFAULT_PATH);
    /* An earlier step may have put the program into one of the caller's own directories. */
    if (compiler->files_may_differ && (assigned || !found) && has_own_directories(search_path))
        return (Lookup){name, TRUE, TRUE};
    if (!found && usual)
        pb_compiler_fail(scope, offset, _("%s is not on your PATH: write %s"),
                         pb_compiler_excerpt(scope, name), pb_compiler_excerpt(scope, usual));
    /* The broker finds the same program, and the request then reads the same before and after an
     * earlier step has installed it, as a retry under the same id needs. */
    if (compiler->files_may_differ && g_strcmp0(found, usual) == 0)
        return (Lookup){name};
    return (Lookup){found ? found : name, g_strcmp0(found, usual) != 0};
}

/* A variable that setenv does not take goes to `words` as NAME=VALUE, or nowhere if that is NULL.
 */
static GPtrArray *sort_variables(const PbScope *scope, const PbInvocation *call,
                                 gboolean passes_path, GPtrArray *words)
{
    PbArena *arena = scope->compiler->arena;
    const GPtrArray *variables = pb_state_list(scope, &call->environment);
    GPtrArray *allowed = pb_arena_array(arena);

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];
        const gboolean is_path = g_str_equal(variable->name, "PATH");
        const char *value;

        if (!variable->exported || (variable->inherited && !(is_path && passes_path)) ||
            (!words && (is_path || !pb_environment_is_builtin(variable->name, "C"))))
            continue;
        value = pb_state_get(scope, &call->environment, call->command->start, variable->name);
        if (!value || !pb_compiler_check_text(scope, call->command->start, value))
            continue;
        if (is_path ? !scope->user : pb_environment_is_builtin(variable->name, value))
            g_ptr_array_add(allowed, (gpointer)variable);
        else if (words)
            g_ptr_array_add(words, pb_arena_printf(arena, "%s=%s", variable->name, value));
    }
    return allowed;
}

static JsonObject *emit(const PbScope *scope, const PbInvocation *call, GPtrArray *words,
                        const GPtrArray *variables, const char *directory)
{
    JsonObject *node;

    for (guint i = 0; i < words->len; i++)
        pb_compiler_check_text(scope, call->command->start, words->pdata[i]);
    if (variables->len > PB_MAX_NODE_DEPTH)
        pb_compiler_fail(scope, call->command->start, _("too many variables are exported here"));
    if (scope->compiler->error)
        return NULL;
    node = pb_emit_run(scope, (const char *const *)words->pdata);
    for (guint i = variables->len; i-- > 0;) {
        const PbVariable *variable = variables->pdata[i];

        node = pb_emit_setenv(scope, variable->name, variable->value, node);
    }
    return directory ? pb_emit_chdir(scope, directory, node) : pb_emit_anywhere(scope, node);
}

static void note_changes(const PbScope *scope, const PbInvocation *call)
{
    static const char *const readers[] = {
        "basename", "cat",  "cut",   "df",       "dirname", "du",     "echo", "false", "grep",
        "head",     "id",   "ls",    "printenv", "printf",  "pwd",    "stat", "tail",  "test",
        "tr",       "true", "uname", "wc",       "which",   "whoami", NULL,
    };
    PbCompiler *compiler = scope->compiler;

    compiler->files_may_differ |= !g_strv_contains(readers, call->argv[0]);
    if (!g_str_equal(call->argv[0], "mkdir") || !call->state.cwd)
        return;
    for (gsize i = 1; call->argv[i]; i++)
        g_ptr_array_add(compiler->made,
                        pb_arena_take(compiler->arena,
                                      g_canonicalize_filename(call->argv[i], call->state.cwd)));
}

JsonObject *pb_compile_program(const PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const char *base =
        strrchr(call->argv[0], '/') ? strrchr(call->argv[0], '/') + 1 : call->argv[0];
    const Lookup lookup = look_up(scope, call);
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    const GPtrArray *variables = sort_variables(scope, call, lookup.passes_path, words);

    if (!*base || g_str_equal(base, ".") || g_str_equal(base, "..") || *call->argv[0] == '%')
        pb_compiler_fail(scope, offset, _("%s is not a program's name"),
                         pb_compiler_excerpt(scope, call->argv[0]));
    if (words->len > 0 || lookup.found_at_start) {
        if (strchr(lookup.program, '=') || *lookup.program == '-')
            pb_compiler_refuse(scope, offset, PB_REFUSAL_ODD_PROGRAM_NAME, NULL);
        g_ptr_array_insert(words, 0, (gpointer) "env");
    }
    g_ptr_array_add(words, (gpointer)lookup.program);
    for (gsize i = 1; call->argv[i]; i++)
        g_ptr_array_add(words, (gpointer)call->argv[i]);
    note_changes(scope, call);
    return emit(scope, call, words, variables, pb_state_get_cwd(scope, &call->state, offset));
}

JsonObject *pb_compile_utility(const PbScope *scope, const PbInvocation *call,
                               const char *const *argv)
{
    GPtrArray *words = pb_arena_array(scope->compiler->arena);

    for (gsize i = 0; argv[i]; i++)
        g_ptr_array_add(words, (gpointer)argv[i]);
    return emit(scope, call, words, sort_variables(scope, call, FALSE, NULL), call->state.cwd);
}
