#include "agent-client/shell/compile/functions.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

enum {
    MAX_CALLS_OF_ITSELF = 8, /* one that counts down on known values comes to an end here */
};

PbPiece pb_function_define(const PbScope *scope, const PbInvocation *call)
{
    PbArena *arena = scope->compiler->arena;
    const char *key = pb_arena_printf(arena, PB_FUNCTION_PREFIX "%s", call->command->name);
    const PbVariable *old = pb_state_find(&call->state, key);
    PbShellFunction *function = pb_arena_alloc(arena, sizeof *function);
    PbState state = call->state;

    *function = (PbShellFunction){call->command, pb_compiler_copy_scope(scope)};
    if (!old || !old->function || old->function->definition != call->command)
        pb_state_put(scope, &state, (PbVariable){key, .function = function});
    return pb_piece_of(NULL, state);
}

/* Whether set -e would act on a failure of the command itself. */
static gboolean ends_plainly(const PbCommand *command)
{
    const GPtrArray *children = command->children;

    if (command->kind == PB_COMMAND_GROUP || command->kind == PB_COMMAND_LIST)
        return children->len > 0 && ends_plainly(children->pdata[children->len - 1]);
    if (command->kind == PB_COMMAND_IF)
        return ends_plainly(children->pdata[1]) &&
               (!children->pdata[2] || ends_plainly(children->pdata[2]));
    return command->kind == PB_COMMAND_SIMPLE || command->kind == PB_COMMAND_PIPELINE ||
           command->kind == PB_COMMAND_SUBSHELL;
}

static void use_script(PbScope *scope, const PbScope *source)
{
    scope->script = source->script;
    scope->outer = source->outer;
    scope->outer_offset = source->outer_offset;
    scope->offset = source->offset;
    scope->body = source->body;
}

/* `source` has the script that `body` is part of. */
static PbPiece compile_body(PbScope *scope, const PbInvocation *call, PbJump *jump,
                            const PbScope *source, const PbCommand *body, PbState state)
{
    g_autofree char *text = g_strndup(source->script->text + body->start, body->end - body->start);
    const PbScope outer = *scope;
    PbPiece piece;

    jump->frame = scope->frame;
    jump->outer = scope->call;
    jump->is_closed = !pb_compiler_mentions(scope, text, "return") &&
                      (call->mode == PB_MODE_STATUS || ends_plainly(body));
    use_script(scope, source);
    scope->body = NULL;
    scope->call = jump;
    scope->loop = NULL;
    scope->bars_opaque = TRUE;
    piece = jump->is_closed ? call->descent->command(scope, body, state, call->mode)
                            : pb_piece_keep(scope, call->descent, body, state);
    use_script(scope, &outer);
    scope->call = outer.call;
    scope->loop = outer.loop;
    scope->bars_opaque = outer.bars_opaque;
    return pb_piece_land(scope, jump, piece);
}

static guint get_depth(const PbScope *scope)
{
    return scope->call ? scope->call->depth : 0;
}

/* The arguments, and the assignments before the function's name, are local to the call. */
static JsonObject *enter(const PbScope *scope, const PbInvocation *call, guint depth,
                         PbState *state)
{
    const GPtrArray *assignments = call->command->assignments;
    JsonObject *node = pb_state_bind(
        scope, state,
        (PbVariable){PB_ARGUMENTS, .attributes = PB_ATTRIBUTE_ARRAY,
                     .term = pb_term_apply(scope, "list", call->words + 1), .owner = depth});

    for (guint i = 0; i < assignments->len && !scope->compiler->error; i++) {
        PbVariable variable =
            *pb_state_find(&call->environment, ((const PbWord *)assignments->pdata[i])->assigns);

        variable.owner = depth;
        node = pb_emit_then(scope, node, pb_state_bind(scope, state, variable));
    }
    return node;
}

PbPiece pb_function_call(PbScope *scope, const PbInvocation *call, const PbShellFunction *function)
{
    PbJump jump = {.function = function, .depth = get_depth(scope) + 1};
    PbState state = call->state;
    guint calls = 0;
    JsonObject *entry;
    PbPiece piece;

    for (const PbJump *outer = scope->call; outer; outer = outer->outer)
        calls += outer->function == function;
    if (calls > MAX_CALLS_OF_ITSELF) {
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_RECURSION,
                           pb_compiler_excerpt(scope, call->argv[0]));
        return pb_piece_of(NULL, state);
    }
    entry = enter(scope, call, jump.depth, &state);
    piece = compile_body(scope, call, &jump, function->scope,
                         function->definition->children->pdata[0], state);
    pb_state_drop_locals(scope, &piece.succeeded, &call->state, get_depth(scope));
    pb_state_drop_locals(scope, &piece.failed, &call->state, get_depth(scope));
    /* bash would give $_ the call's last word, and not that of the body. */
    if (pb_state_find(&call->state, "_")) {
        pb_state_put(scope, &piece.succeeded, (PbVariable){"_", .unsure = TRUE});
        pb_state_put(scope, &piece.failed, (PbVariable){"_", .unsure = TRUE});
    }
    piece.node = pb_emit_join(scope, "each", entry, piece.node);
    return piece;
}

PbPiece pb_function_include(PbScope *scope, const PbInvocation *call, const char *text)
{
    PbJump jump = {.depth = get_depth(scope)};
    PbScope source = *scope;

    if (!pb_compiler_open(&source, scope, call->command->start, text))
        return pb_piece_of(NULL, call->state);
    return compile_body(scope, call, &jump, &source, source.script->body, call->state);
}

/* From 0 to 255, or NULL. */
static const PbTerm *find_status(const PbScope *scope, const PbInvocation *call)
{
    const PbTerm *last = call->state.status;
    const PbTerm *operand = call->words[1];
    const PbTerm *number;

    if (scope->in_trap && *call->argv[0] == 'e')
        last = pb_state_read(scope, &call->state, call->command->start, PB_STATUS_BEFORE_TRAP);
    if (!operand || operand == last)
        return last;
    if (call->words[2] ||
        (pb_term_get_text(operand) &&
         *pb_term_get_text(PB_TERM(scope, "is-integer", operand)) == '0') ||
        (scope->posix && *call->argv[1] == '-'))
        return NULL;
    number =
        PB_TERM(scope, "&", PB_TERM(scope, "integer", operand), pb_term_number(scope, G_MAXUINT8));
    return last ? PB_TERM(scope, "if", PB_TERM(scope, "count", operand), number, last) : number;
}

PbPiece pb_builtin_leave(PbScope *scope, const PbInvocation *call)
{
    const gboolean returns = *call->argv[0] == 'r';
    const PbTerm *status = find_status(scope, call);
    PbJump *jump = scope->call;

    if (!status || (returns && (!jump || (jump->is_closed && jump->frame == scope->frame))))
        return pb_builtin_refuse(scope, call);
    if (returns && jump->frame == scope->frame)
        return pb_piece_jump(scope, jump,
                             jump->function ? jump->function->definition->name : "source", status,
                             call->state);
    if (pb_piece_ends_shell(scope, call->mode) && !scope->in_trap && pb_term_is_known(status)) {
        pb_piece_end_in_call(scope, call->state);
        return pb_piece_of(pb_emit_status_of(scope, status), call->state);
    }
    return pb_piece_leave(scope, pb_emit_exit(scope, status), call->state);
}
