#include "agent-client/shell/compile/cd.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/compile.h"

#include <string.h>
#include <unistd.h>

static gboolean leads_to_directory(const PbScope *scope, const char *path)
{
    const PbTrace trace = pb_changes_trace(scope, path);

    return trace.doubt != PB_DOUBT_SEEN && pb_changes_leave_directory(scope, trace.real);
}

/* bash takes ".." as text only if what it removes and what is left are directories. Otherwise it
 * asks the kernel, which may find another place behind a link. */
static gboolean is_taken_as_text(const PbScope *scope, const char *base, const char *target)
{
    g_auto(GStrv) parts = g_strsplit(target, "/", -1);
    const char *path = base;
    gboolean linked = FALSE;

    for (gsize i = 0; parts[i] && !scope->compiler->error; i++) {
        if (g_str_equal(parts[i], "..")) {
            if (!pb_path_is_within(base, path) && !leads_to_directory(scope, path))
                return FALSE;
            linked |= pb_changes_trace(scope, path).has_link;
        }
        path = pb_cwd_flatten(scope, path, *parts[i] ? parts[i] : ".");
        pb_compiler_charge(scope, scope->offset, strlen(path));
    }
    return !linked || pb_path_is_within(base, path) || leads_to_directory(scope, path);
}

/* Like cd, stat says what is wrong and gives status 1. */
static JsonObject *emit_probe(const PbScope *scope, const PbState *state, const char *path)
{
    const char *probe = pb_arena_printf(scope->compiler->arena, "%s/.", path);
    JsonObject *node = pb_emit_run(scope, (const char *[]){"stat", probe, NULL});

    pb_compiler_check_text(scope, scope->offset, path);
    if (*path != '/')
        pb_mark_need(scope, node, state, PB_NEED_DIRECTORY);
    return pb_redirects_discard_output(scope, node);
}

/* Where it is not known now that the directory can be entered, a step finds out. */
static PbPiece enter(const PbScope *scope, const PbInvocation *call, const char *base,
                     const char *target)
{
    const PbCompiler *compiler = scope->compiler;
    const gboolean sandboxed = compiler->options->sandboxed;
    const char *path = pb_cwd_flatten(scope, base, target);
    const gboolean exists = pb_changes_inspect_start(scope, path) == PB_PATH_DIRECTORY;
    const gboolean closed =
        exists && !sandboxed && !compiler->world->permits(scope->user, path, X_OK);
    /* A user who is in a directory but cannot reach it by name gets further with bash. */
    const gboolean from_here = *target != '/' && !sandboxed && !scope->posix &&
                               pb_changes_inspect_start(scope, base) == PB_PATH_DIRECTORY &&
                               !compiler->world->permits(scope->user, base, X_OK) &&
                               pb_cwd_measure_ascent(target) == 0;
    PbPiece piece = pb_piece_of(NULL, call->state);

    if (!exists || closed || sandboxed || compiler->changes) {
        piece.node =
            emit_probe(scope, &call->state,
                       from_here ? pb_arena_printf(compiler->arena, "./%s", target) : path);
        piece.failed = call->state;
        /* bash would go on in the old directory. A plan cannot show both, so it ends. */
        piece.stops = call->mode == PB_MODE_FLOW && call->command->stands_alone && !scope->tested &&
                      (!closed || from_here) && leads_to_directory(scope, path);
    }
    pb_state_set_old_pwd(scope, &piece.succeeded, call->state.pwd);
    pb_cwd_enter(scope, &piece.succeeded, path);
    return piece;
}

static const char *find_target(const PbScope *scope, const PbInvocation *call, const char *operand)
{
    const gsize offset = call->command->start;
    const char *search_path = pb_state_get(scope, &call->state, offset, "CDPATH");
    const gboolean back = g_strcmp0(operand, "-") == 0;
    const char *target = operand && !back
                             ? operand
                             : pb_state_get(scope, &call->state, offset, back ? "OLDPWD" : "HOME");

    if (!target || !*target || *target == '-' || g_str_has_prefix(target, "//") ||
        (search_path && *search_path && *target != '/' && !g_str_has_prefix(target, "./")))
        return NULL;
    return target;
}

PbPiece pb_builtin_cd(PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const char *const *operand = call->argv + 1 + (g_strcmp0(call->argv[1], "--") == 0);
    const char *target = find_target(scope, call, *operand);
    const char *base;
    PbPiece piece;

    if (!target || (*operand && operand[1]) || call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    base = *target == '/' ? "/" : pb_cwd_get_live_pwd(scope, &call->state, offset);
    if (!is_taken_as_text(scope, base, target))
        pb_compiler_refuse(scope, offset, PB_REFUSAL_HIDDEN_PARENT, NULL);
    piece = enter(scope, call, base, target);
    if (g_strcmp0(*operand, "-") == 0)
        piece.node = pb_emit_join(
            scope, "seq", piece.node,
            pb_compile_utility(scope, call, (const char *[]){"printf", "%s\\n", target, NULL}));
    return piece;
}
