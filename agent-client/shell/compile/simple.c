#include "agent-client/shell/compile/simple.h"

#include "agent-client/shell/compile/builtins.h"
#include "agent-client/shell/compile/nested.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

static void assign(const PbScope *scope, PbState *state, const PbCommand *command, gboolean export)
{
    for (guint i = 0; i < command->assignments->len; i++) {
        const PbWord *word = command->assignments->pdata[i];
        const char *value = strchr(pb_expand_text(scope, state, word), '=');

        pb_state_assign(scope, state, word->offset, word->assigns, value ? value + 1 : "", export);
    }
}

static GPtrArray *expand_words(const PbScope *scope, const PbState *state, const PbCommand *command)
{
    PbArena *arena = scope->compiler->arena;
    GPtrArray *fields = pb_arena_array(arena);
    const gboolean declares =
        command->words->len > 0 &&
        g_strcmp0(pb_word_get_literal(arena, command->words->pdata[0], TRUE), "export") == 0;

    for (guint i = 0; i < command->words->len && !scope->compiler->error; i++) {
        const PbWord *word = command->words->pdata[i];

        /* export neither splits nor globs a value, but it does expand braces. */
        if (declares && word->assigns) {
            pb_expand_check_braces(scope, word);
            g_ptr_array_add(fields, (gpointer)pb_expand_text(scope, state, word));
        } else {
            pb_expand_word(scope, state, word, fields);
        }
    }
    return fields;
}

PbPiece pb_compile_call(PbScope *scope, const PbInvocation *call)
{
    PbPiece piece = pb_piece_of(NULL, call->state);

    if (scope->compiler->error)
        return piece;
    if (!call->skips_builtins && pb_shell_is_builtin(call->argv[0]))
        return pb_compile_builtin(scope, call);
    if (pb_compile_sudo(scope, call, &piece) || pb_compile_inner_shell(scope, call, &piece))
        return piece;
    return pb_compile_program(scope, call);
}

PbPiece pb_compile_simple(PbScope *scope, const PbCommand *command, PbState state, PbMode mode,
                          const PbDescent *descent)
{
    const GPtrArray *fields = expand_words(scope, &state, command);
    PbInvocation call = {command, (const char *const *)fields->pdata, state, state, mode, descent};
    const GPtrArray *redirects;
    PbPiece piece;

    assign(scope, &call.environment, command, fields->len > 0);
    if (pb_state_find(&state, "PATH") != pb_state_find(&call.environment, "PATH"))
        pb_state_forget_programs(scope, &call.state);
    if (command->assignments->len > 0 && command->redirects->len > 0 && fields->len == 0)
        pb_compiler_refuse(scope, command->start, PB_REFUSAL_REDIRECTED_ASSIGNMENT, NULL);
    redirects = pb_redirects_compile(scope, &state, command);
    piece = fields->len > 0 ? pb_compile_call(scope, &call) : pb_piece_of(NULL, call.environment);
    if (pb_redirects_may_fail(redirects)) {
        if (piece.stops || !piece.succeeded.reached || (scope->posix && !piece.node))
            pb_compiler_refuse(scope, command->start, PB_REFUSAL_REDIRECTED_BUILTIN, NULL);
        piece.failed = pb_state_merge(scope, piece.failed, state);
    }
    piece.node = pb_redirects_apply(scope, redirects, piece.node);
    return piece;
}
