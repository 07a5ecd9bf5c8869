#include "agent-client/shell/compile/source.h"

#include "agent-client/shell/compile/functions.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/settings-file.h"
#include "agent-client/shell/compile/venv.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/error.h"
#include "build-config.h"

#include <string.h>

#define WORD(text) pb_term_text(scope, text)
#define READER PB_PKGLIBEXECDIR "/read-settings"
#define VENV_CHECK PB_PKGLIBEXECDIR "/check-venv"

typedef struct {
    const PbScope *scope;
    const PbInvocation *call;
    const PbTerm *path;
    const char *public_path; /* if the file can be looked into now */
    gboolean is_for_prompt;  /* a .bashrc, which does nothing in a script */
    PbState state;
    JsonObject *nodes;
} Source;

/* These are programs, whatever their owner. */
static gboolean is_known_as_code(const PbTerm *path)
{
    const GPtrArray *pieces = path->expression.arguments;
    const char *end = pb_term_get_prefix(pieces->len > 0 ? pieces->pdata[pieces->len - 1] : path);

    return g_regex_match_simple("(^|/"
                                ")(\\.?(bashrc|bash_profile|profile|zshrc|zprofile)|activate|nvm\\."
                                "sh|setup\\.(ba|z)?sh|\\.cargo/env)$",
                                end, G_REGEX_RAW, 0);
}

/* Whether this system's accounts start with a .bashrc that returns at once outside a prompt. */
static gboolean is_for_prompt(const PbScope *scope, const char *path)
{
    g_autofree char *first = path && g_str_has_suffix(path, "/.bashrc")
                                 ? scope->compiler->world->read_public("/etc/skel/.bashrc")
                                 : NULL;

    return first && strstr(first, "\ncase $- in");
}

static gboolean has_function(const PbScope *scope, const PbState *state)
{
    const GPtrArray *variables = pb_state_list(scope, state);
    gboolean has = FALSE;

    for (guint i = 0; i < variables->len; i++)
        has |=
            g_str_has_prefix(((const PbVariable *)variables->pdata[i])->name, PB_FUNCTION_PREFIX);
    return has;
}

/* Those after a $, and each word of a line that may name a variable without one. */
static void add_names(const PbScope *scope, const char *line, GPtrArray *names)
{
    const gboolean takes_all = strstr(line, "((") || strstr(line, "export ") ||
                               strstr(line, "let ") || strstr(line, "[ -v ");

    for (const char *at = line; *at && pb_compiler_charge(scope, 0, names->len);) {
        const gsize length = pb_shell_name_length(at);
        const char *before = at;
        g_autofree char *name = g_strndup(at, length);

        while (before > line && strchr("{#!", before[-1]))
            before--;
        if (length > 0 && (takes_all || (before > line && before[-1] == '$')) &&
            !pb_state_is_special(name) && !PB_IS_ONE_OF(name, "export", "let") &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, pb_arena_take(scope->compiler->arena, g_steal_pointer(&name)));
        at += MAX(length, 1);
    }
}

/* The variables that this shell may go on to read. */
static GPtrArray *list_names(const PbScope *scope, const PbState *state)
{
    const PbCommand *body =
        has_function(scope, state) || scope->script->documents->len > 0 ? NULL : scope->body;
    g_autofree char *text =
        body ? g_strndup(scope->script->text + body->start, body->end - body->start)
             : g_strdup(scope->script->text);
    g_auto(GStrv) lines = g_strsplit_set(text, "\n;", -1);
    GPtrArray *names = pb_arena_array(scope->compiler->arena);

    for (gsize i = 0; lines[i]; i++)
        add_names(scope, lines[i], names);
    return names;
}

/* read-settings prints "=" before a value, and nothing for a variable that the file leaves alone.
 */
static void take_variable(Source *source, const char *name, const char *expected)
{
    const PbScope *scope = source->scope;
    const PbTerm *old = pb_state_read(scope, &source->state, scope->offset, name);
    const PbTerm *found;
    JsonObject *capture =
        pb_emit_capture(scope, name, source->public_path ? PB_TERM_LIKELY : 0, &found);

    const PbTerm *value = PB_TERM(scope, "strip-prefix", found, WORD("="));

    if (source->public_path)
        pb_emit_expectation(scope, capture, found,
                            expected ? pb_arena_printf(scope->compiler->arena, "=%s", expected)
                                     : "");
    found->store->node =
        pb_emit_child(scope, capture, "do",
                      pb_compile_utility(scope, source->call,
                                         (const PbTerm *[]){WORD(READER), WORD("--print"),
                                                            source->path, WORD(name), NULL}));
    source->nodes = pb_emit_then(scope, source->nodes, pb_emit_store(scope, found->store));
    const PbVariable *before = pb_state_find(&source->state, name);
    PbVariable variable = pb_state_prepare(
        scope, &source->state, name,
        expected && !old ? value
                         : PB_TERM(scope, "if", found, value, old ? old : pb_term_nothing(scope)));

    /* One of the caller's own, which may be a secret, still goes to no step unless it is exported.
     */
    variable.inherited = before && before->inherited;
    source->nodes =
        pb_emit_then(scope, source->nodes, pb_state_bind(scope, &source->state, variable));
}

/* A helper's 1 is for a file that is missing, which fails the command in bash and ends dash. Any
 * other failure ends the script. */
static JsonObject *emit_check(const PbScope *scope, JsonObject *check)
{
    JsonObject *failure = NULL;
    const PbTerm *status;

    if (scope->posix)
        return pb_emit_or_exit(scope, check);
    status = pb_emit_last_status(scope, &failure);
    failure = pb_emit_then(
        scope, failure,
        pb_emit_if(scope, pb_emit_test(scope, PB_TERM(scope, "equal", status, WORD("1"))),
                   pb_emit_status(scope, 1),
                   pb_emit_exit(scope, pb_term_number(scope, PB_STATUS_CANNOT_START))));
    return pb_emit_join(scope, "alt", check, failure);
}

/* A variable that the plan relies on staying as it is goes to read-settings with a "!" before it.
 */
static PbPiece read_later(Source source)
{
    const PbScope *scope = source.scope;
    const GPtrArray *names = list_names(scope, &source.state);
    GPtrArray *words = pb_arena_array(scope->compiler->arena);

    g_ptr_array_add(words, (gpointer)WORD(READER));
    g_ptr_array_add(words, (gpointer)source.path);
    for (guint i = 0; i < names->len && !scope->compiler->error; i++) {
        const char *name = names->pdata[i];
        const PbVariable *old = pb_state_find(&source.state, name);
        const char *expected =
            source.public_path ? pb_settings_file_peek(scope, source.public_path, name) : NULL;
        const gboolean stays = source.is_for_prompt ||
                               PB_IS_ONE_OF(name, "PATH", "IFS", "CDPATH", "HOME", "USER") ||
                               (old && (old->unsure || old->may_be_outer || old->attributes)) ||
                               (source.public_path && !expected && old && old->term);

        g_ptr_array_add(
            words,
            (gpointer)WORD(stays ? pb_arena_printf(scope->compiler->arena, "!%s", name) : name));
        if (!stays)
            take_variable(&source, name, expected);
    }

    /* This one is always there, and by its definition holds only assignments. */
    if (g_strcmp0(source.public_path, "/etc/os-release") == 0)
        return pb_piece_of(source.nodes, source.state);

    JsonObject *check = pb_compile_utility(scope, source.call, (const PbTerm *const *)words->pdata);

    if (check && source.public_path)
        pb_mark_step(scope, check)->answer = &PB_LIKELY_SILENCE;
    return pb_piece_of(
        pb_emit_then(scope, source.nodes,
                     source.public_path ? pb_emit_or_exit(scope, check) : emit_check(scope, check)),
        source.state);
}

/* Its `return` has the status of the command before `source`. */
static PbPiece pass_over(Source source)
{
    const PbScope *scope = source.scope;
    JsonObject *nodes = NULL;
    const PbTerm *status = source.state.status;
    JsonObject *returns;
    PbPiece piece;

    if (!status) {
        pb_compiler_refuse(scope, source.call->command->start, PB_REFUSAL_SOURCED_CODE, NULL);
        return pb_piece_of(NULL, source.state);
    }
    status = pb_emit_snapshot(scope, &nodes, "status", status);
    returns = pb_compile_utility(
        scope, source.call, (const PbTerm *[]){WORD(READER), WORD("--returns"), source.path, NULL});
    piece = read_later(source);
    return pb_piece_of(
        pb_emit_then(scope, nodes,
                     pb_emit_if(scope, returns, pb_emit_status_of(scope, status), piece.node)),
        piece.succeeded);
}

static PbPiece activate(PbScope *scope, const PbInvocation *call, const PbTerm *directory)
{
    JsonObject *check =
        pb_compile_utility(scope, call, (const PbTerm *[]){WORD(VENV_CHECK), directory, NULL});
    PbPiece piece = pb_venv_activate(scope, call, directory);

    /* The next commands are meant for the environment, and must not reach the system's Python. */
    if (call->mode == PB_MODE_FLOW) {
        check = pb_emit_or_exit(scope, check);
    } else {
        check = emit_check(scope, check);
        piece.failed = call->state;
    }
    piece.node = pb_emit_join(scope, "seq", check, piece.node);
    return piece;
}

static gboolean may_have_changed(const PbScope *scope, const char *path)
{
    const PbTrace trace = pb_changes_trace(scope, path);

    return pb_changes_reach_system(scope) || trace.doubt == PB_DOUBT_SEEN ||
           pb_changes_touch(scope, trace.real, NULL) || pb_changes_touch(scope, path, NULL);
}

PbPiece pb_builtin_source(PbScope *scope, const PbInvocation *call)
{
    PbCompiler *compiler = scope->compiler;
    Source source = {scope, call, call->words[1], .state = call->state};
    const char *name = pb_term_get_text(source.path);

    if (!source.path || call->words[2] || call->command->assignments->len > 0 ||
        *call->argv[1] == '-' ||
        (scope->posix && (*call->argv[0] == 's' || !strchr(call->argv[1], '/'))))
        return pb_builtin_refuse(scope, call);

    const char *path =
        name && !compiler->options->sandboxed ? pb_cwd_join(scope, &call->state, name) : NULL;
    const char *text =
        path ? pb_arena_take(compiler->arena, compiler->world->read_public(path)) : NULL;

    if (text && !may_have_changed(scope, path))
        return pb_function_include(scope, call, text);
    source.path = PB_TERM(scope, "join", source.path);
    source.public_path = text ? path : NULL;
    if (!text && compiler->hands_over_sources)
        compiler->has_handed_over_source = TRUE;
    source.is_for_prompt = is_for_prompt(scope, path);

    const PbTerm *venv = name ? pb_venv_find(scope, &call->state, name) : NULL;

    if ((is_known_as_code(source.path) && !venv && !source.is_for_prompt) ||
        (!text && compiler->hands_over_sources))
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_SOURCED_CODE, NULL);
    if (pb_state_has_option(scope, &call->state, call->command->start, PB_SET_ALLEXPORT))
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_SOURCED_EXPORTS, NULL);
    if (venv)
        return activate(scope, call, venv);
    return source.is_for_prompt ? pass_over(source) : read_later(source);
}
