#include "agent-client/shell/compile/venv.h"

#include "agent-client/shell/compile/functions.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/compile.h"

#include <string.h>

#define ENDING "bin/activate"

/* Once VIRTUAL_ENV is set. */
static const char ACTIVATION[] = "_OLD_VIRTUAL_PATH=${_OLD_VIRTUAL_PATH:-$PATH}\n"
                                 "export VIRTUAL_ENV PATH=\"$VIRTUAL_ENV/bin:$_OLD_VIRTUAL_PATH\"\n"
                                 "deactivate() {\n"
                                 "    PATH=$_OLD_VIRTUAL_PATH\n"
                                 "    unset VIRTUAL_ENV _OLD_VIRTUAL_PATH\n"
                                 "    unset -f deactivate\n"
                                 "}\n";

/* Other tools write other files of this name, and the file sets more than the plan does. */
static gboolean is_beyond_plan(const PbScope *scope, const PbState *state)
{
    static const char *const words[] = {"virtualenv", "uv", "PYTHONHOME", "PS1",
                                        "VIRTUAL_ENV_PROMPT"};
    gboolean is = pb_state_find(state, "PYTHONHOME") != NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        is |= pb_compiler_mentions(scope, scope->script->text, words[i]);
    return is;
}

static gboolean is_likely_there(const PbScope *scope, const char *directory)
{
    return strstr(scope->script->text, "-m venv") || strstr(scope->script->text, "-mvenv") ||
           (directory &&
            pb_changes_inspect_start(scope, pb_arena_printf(scope->compiler->arena, "%s/pyvenv.cfg",
                                                            directory)) != PB_PATH_MISSING);
}

const PbTerm *pb_venv_find(const PbScope *scope, const PbState *state, const char *path)
{
    if (!g_str_has_suffix(path, "/" ENDING) && !g_str_equal(path, ENDING))
        return NULL;

    g_autofree char *given = g_strndup(path, strlen(path) - strlen(ENDING));
    const gboolean is_late = *path != '/' && pb_cwd_is_late(state);
    const char *joined = is_late ? given : pb_cwd_join(scope, state, given);
    const char *flat = joined ? pb_cwd_flatten(scope, "/", joined) : NULL;

    if (!flat || scope->compiler->options->sandboxed || is_beyond_plan(scope, state) ||
        !is_likely_there(scope, is_late ? NULL : flat) ||
        (is_late ? pb_cwd_measure_ascent(given) > 0 : pb_path_turns_back(given)))
        return NULL;
    if (!is_late)
        return pb_term_text(scope, flat);
    return PB_TERM(scope, "join", state->directory->term, pb_term_text(scope, flat[1] ? flat : ""));
}

PbPiece pb_venv_activate(PbScope *scope, const PbInvocation *call, const PbTerm *directory)
{
    const unsigned echoes = call->state.options & (PB_SET_XTRACE | PB_SET_VERBOSE);
    PbInvocation inner = *call;
    JsonObject *nodes = pb_state_assign(scope, &inner.state, "VIRTUAL_ENV", directory);
    PbPiece piece;

    inner.state.options &= ~echoes;
    piece = pb_function_include(scope, &inner, ACTIVATION);
    piece.succeeded.options |= echoes;
    piece.node = pb_emit_then(scope, nodes, piece.node);
    return piece;
}
