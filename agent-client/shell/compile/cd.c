#include "agent-client/shell/compile/cd.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/compile.h"

#include <string.h>
#include <unistd.h>

static gboolean leads_to_directory(const PbScope *scope, const char *path)
{
    const PbTrace trace = pb_changes_trace(scope, path);

    return trace.doubt != PB_DOUBT_SEEN && pb_changes_leave_directory(scope, trace.real);
}

/* bash takes ".." as text only if what it removes and what is left are directories. Otherwise it
 * asks the kernel, which may find another place behind a link. What it removes goes to `passed`. */
static gboolean is_taken_as_text(const PbScope *scope, const char *base, const char *target,
                                 GPtrArray *passed)
{
    g_auto(GStrv) parts = g_strsplit(target, "/", -1);
    const char *path = base;
    gboolean linked = FALSE;

    for (gsize i = 0; parts[i] && !scope->compiler->error; i++) {
        if (g_str_equal(parts[i], "..")) {
            if (!pb_path_is_within(base, path)) {
                if (!leads_to_directory(scope, path))
                    return FALSE;
                g_ptr_array_add(passed, (gpointer)pb_term_text(scope, path));
            }
            linked |= pb_changes_trace(scope, path).has_link;
        }
        path = pb_cwd_flatten(scope, path, *parts[i] ? parts[i] : ".");
        pb_compiler_charge(scope, scope->offset, strlen(path));
    }
    return !linked || pb_path_is_within(base, path) || leads_to_directory(scope, path);
}

/* Like cd, stat says what is wrong and gives status 1. */
static JsonObject *emit_probe(const PbScope *scope, const PbState *state, const PbTerm *path,
                              gboolean is_relative)
{
    JsonObject *node =
        pb_emit_command(scope, PB_TERM(scope, "list", pb_term_text(scope, "stat"),
                                       PB_TERM(scope, "join", path, pb_term_text(scope, "/."))));

    pb_compiler_check_text(scope, scope->offset, pb_term_get_prefix(path));
    if (is_relative)
        pb_mark_need(scope, node, state, PB_NEED_DIRECTORY);
    return pb_redirects_discard_output(scope, node);
}

/* Moves the shell to `path` once `piece` has succeeded. */
static PbPiece arrive(const PbScope *scope, const PbInvocation *call, PbPiece piece,
                      const PbTerm *path)
{
    PbState *state = &piece.succeeded;
    const PbTerm *old = pb_cwd_is_late(&call->state) && !call->state.has_other_name
                            ? call->state.directory->term
                        : call->state.pwd ? pb_term_text(scope, call->state.pwd)
                                          : NULL;
    JsonObject *nodes = NULL;

    path = pb_emit_snapshot(scope, &nodes, "PWD", path);
    nodes = pb_emit_then(
        scope, nodes,
        pb_state_bind(scope, state, (PbVariable){"OLDPWD", .unsure = !old, .term = old}));
    nodes = pb_emit_then(scope, nodes,
                         pb_state_bind(scope, state, (PbVariable){PB_PLACE, .term = path}));
    pb_cwd_enter_term(scope, state, path);
    piece.node = pb_emit_join(scope, "seq", piece.node, nodes);
    return piece;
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
        piece.node = emit_probe(
            scope, &call->state,
            pb_term_text(scope,
                         from_here ? pb_arena_printf(compiler->arena, "./%s", target) : path),
            from_here);
        piece.failed = call->state;
        if (!closed && leads_to_directory(scope, path))
            pb_mark_step(scope, piece.node)->answer = &PB_LIKELY_SILENCE;
        /* bash would go on in the old directory. It is plainer and safer to end there. */
        piece.stops = call->mode == PB_MODE_FLOW && call->command->stands_alone && !scope->tested &&
                      (!closed || from_here) && leads_to_directory(scope, path);
    }
    piece = arrive(scope, call, piece, pb_term_text(scope, path));
    ((PbShellDirectory *)piece.succeeded.directory)->is_unlikely =
        (closed && !from_here) || (!compiler->changes && !sandboxed &&
                                   pb_changes_inspect_start(scope, path) == PB_PATH_MISSING);
    return piece;
}

/* An earlier step may have failed to make a directory that ".." leaves again. */
static PbPiece enter_past(const PbScope *scope, const PbInvocation *call, const char *base,
                          const char *target)
{
    GPtrArray *passed = pb_arena_array(scope->compiler->arena);
    PbPiece piece;

    if (!is_taken_as_text(scope, base, target, passed))
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_HIDDEN_PARENT, NULL);
    piece = enter(scope, call, base, target);
    for (guint i = passed->len; scope->compiler->changes && i-- > 0;) {
        JsonObject *probe = emit_probe(scope, &call->state, passed->pdata[i], FALSE);

        pb_mark_step(scope, probe)->answer = &PB_LIKELY_SILENCE;
        piece.node = pb_emit_join(scope, "seq", probe, piece.node);
    }
    return piece;
}

/* For a target that is known, and has ".." only at its start. */
static const PbTerm *follow_from(const PbScope *scope, const PbTerm *base, const char *target)
{
    const gsize ascent = pb_cwd_measure_ascent(target);
    const char *rest = pb_cwd_flatten(
        scope, "/", pb_arena_printf(scope->compiler->arena, "./%s", target + ascent));
    const PbTerm *root = pb_term_text(scope, "/");

    if (ascent == 0 && !rest[1])
        return base;
    if (ascent == 0)
        base = PB_TERM(scope, "strip-suffix", base, root);
    for (const char *at = target; (at = strstr(at, "..")) && at < target + ascent; at += 2)
        base =
            PB_TERM(scope, "strip-suffix", base, PB_TERM(scope, "wild", pb_term_text(scope, "/*")));
    return rest[1] ? PB_TERM(scope, "join", base, pb_term_text(scope, rest))
                   : PB_TERM(scope, "if", base, base, root);
}

/* For any other target, realpath works out the name that bash would give the directory. */
static PbPiece enter_anywhere(const PbScope *scope, const PbInvocation *call, const PbTerm *base,
                              const PbTerm *target)
{
    const char *start = pb_term_get_prefix(target);
    const PbTerm *is_absolute = *start ? pb_term_number(scope, *start == '/')
                                       : PB_TERM(scope, "matches", target,
                                                 PB_TERM(scope, "wild", pb_term_text(scope, "/*")));
    JsonObject *nodes = NULL;
    const PbTerm *whole =
        pb_emit_let(scope, &nodes, "directory",
                    PB_TERM(scope, "if", is_absolute, target,
                            PB_TERM(scope, "join", base, pb_term_text(scope, "/"), target)));
    const char *guess = pb_term_guess_text(scope, whole);
    const PbTerm *path;
    JsonObject *probe = emit_probe(scope, &call->state, whole, FALSE);
    JsonObject *capture = pb_emit_capture(scope, "PWD", whole->traits & PB_TERM_LIKELY, &path);

    pb_emit_expectation(scope, capture, path, guess ? pb_cwd_flatten(scope, "/", guess) : NULL);
    pb_emit_child(
        scope, capture, "do",
        pb_emit_command(
            scope, PB_TERM(scope, "list",
                           pb_term_texts(scope, (const char *[]){"realpath", "-s", NULL}), whole)));
    return arrive(
        scope, call,
        pb_piece_of(pb_emit_then(scope, nodes, pb_emit_join(scope, "seq", probe, capture)),
                    call->state),
        path);
}

static PbPiece enter_plain(const PbScope *scope, const PbInvocation *call, const PbTerm *path)
{
    JsonObject *nodes = NULL;

    path = pb_emit_let(scope, &nodes, "directory", path);
    return arrive(
        scope, call,
        pb_piece_of(pb_emit_then(scope, nodes, emit_probe(scope, &call->state, path, FALSE)),
                    call->state),
        path);
}

/* With `is_plain`, the target was once $PWD. */
static PbPiece go_to(const PbScope *scope, const PbInvocation *call, const PbTerm *target,
                     gboolean is_plain)
{
    const gsize offset = call->command->start;
    const char *text = pb_term_get_text(target);
    const char *search_path = pb_state_get(scope, &call->state, offset, "CDPATH");
    const char *start = pb_term_get_prefix(target);
    const gboolean is_absolute = *start == '/';

    if (call->command->assignments->len > 0 || (text && !*text) || *start == '-' ||
        g_str_has_prefix(start, "//") ||
        (search_path && *search_path && !is_absolute && !is_plain &&
         !g_str_has_prefix(start, "./")))
        return pb_builtin_refuse(scope, call);
    if (!text && is_plain)
        return enter_plain(scope, call, target);

    const char *base = is_absolute ? "/" : pb_cwd_get_live_pwd(scope, &call->state, offset);
    const PbTerm *late_base =
        !is_absolute && pb_cwd_is_late(&call->state) ? call->state.directory->term : NULL;

    if (text && late_base && !pb_path_turns_back(text))
        return enter_plain(scope, call, follow_from(scope, late_base, text));
    if (!text || late_base)
        return enter_anywhere(scope, call, late_base ? late_base : pb_term_text(scope, base),
                              target);
    return enter_past(scope, call, base, text);
}

static JsonObject *emit_line(const PbScope *scope, const PbTerm *text)
{
    return pb_emit_print(scope, PB_TERM(scope, "join", text, pb_term_text(scope, "\n")));
}

PbPiece pb_builtin_cd(PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const PbTerm *const *operand =
        call->words + 1 + (call->argv[1] && PB_IS_ONE_OF(call->argv[1], "--", "-L"));
    const gboolean back = g_strcmp0(pb_term_get_text(*operand), "-") == 0;
    const PbTerm *home = !*operand || !pb_term_has(*operand, PB_TERM_SINGLE)
                             ? pb_state_read(scope, &call->state, offset, "HOME")
                             : NULL;
    const PbTerm *target = back       ? pb_state_read(scope, &call->state, offset, "OLDPWD")
                           : *operand ? *operand
                                      : home;
    PbPiece piece;

    if (!target || (*operand && operand[1]))
        return pb_builtin_refuse(scope, call);
    if (*operand && home)
        target = PB_TERM(scope, "if", PB_TERM(scope, "count", target), target, home);
    piece = go_to(scope, call, PB_TERM(scope, "join", target), back);
    if (back)
        piece.node =
            pb_emit_join(scope, "seq", piece.node,
                         emit_line(scope, pb_state_read(scope, &piece.succeeded, offset, "PWD")));
    /* Only some branches have set $OLDPWD. */
    if (back && !pb_term_has(target, PB_TERM_SINGLE)) {
        JsonObject *complaint = pb_emit_complaint(scope, pb_term_text(scope, "cd: OLDPWD not set"));

        piece.node =
            pb_emit_if(scope, pb_emit_test(scope, PB_TERM(scope, "count", target)), piece.node,
                       pb_emit_then(scope, complaint, pb_emit_status(scope, 1)));
    }
    return piece;
}

/* Keeps `stack`, and prints the directories as `dirs` does. */
static PbPiece show_stack(const PbScope *scope, const PbInvocation *call, PbPiece piece,
                          const PbTerm *stack)
{
    const char *home = pb_state_get(scope, &call->state, call->command->start, "HOME");
    JsonObject *nodes;
    const PbTerm *all;

    if (scope->compiler->error)
        return piece;
    nodes = pb_state_bind(scope, &piece.succeeded,
                          (PbVariable){PB_STACK, .attributes = PB_ATTRIBUTE_ARRAY, .term = stack});
    all = PB_TERM(scope, "list", pb_state_read(scope, &piece.succeeded, 0, "PWD"),
                  pb_state_read(scope, &piece.succeeded, 0, PB_STACK));
    if (home && strlen(home) > 1) {
        const PbTerm *slash = pb_term_text(scope, "/");

        all = PB_TERM(
            scope, "replace-prefix", PB_TERM(scope, "each", all, pb_term_text(scope, ""), slash),
            PB_TERM(scope, "join", pb_term_text(scope, home), slash), pb_term_text(scope, "~/"));
        all = PB_TERM(scope, "strip-suffix", all, slash);
    }
    piece.node =
        pb_emit_join(scope, "seq", piece.node, pb_emit_then(scope, nodes, emit_line(scope, all)));
    return piece;
}

static const PbTerm *get_stack(const PbScope *scope, const PbInvocation *call)
{
    const PbTerm *stack = pb_state_read(scope, &call->state, call->command->start, PB_STACK);

    return stack ? stack : pb_term_nothing(scope);
}

PbPiece pb_builtin_pushd(PbScope *scope, const PbInvocation *call)
{
    const PbTerm *stack =
        PB_TERM(scope, "list", pb_state_read(scope, &call->state, call->command->start, "PWD"),
                get_stack(scope, call));
    JsonObject *nodes = NULL;
    PbPiece piece;

    if (scope->posix || !call->argv[1] || call->argv[2] || *call->argv[1] == '+')
        return pb_builtin_refuse(scope, call);
    if (!pb_term_has(stack, PB_TERM_STABLE))
        stack = pb_emit_snapshot(scope, &nodes, PB_STACK, stack);
    piece = show_stack(scope, call,
                       go_to(scope, call, PB_TERM(scope, "join", call->words[1]), FALSE), stack);
    piece.node = pb_emit_then(scope, nodes, piece.node);
    return piece;
}

PbPiece pb_builtin_popd(PbScope *scope, const PbInvocation *call)
{
    const PbTerm *stack = get_stack(scope, call);
    const PbPiece condition =
        pb_piece_of(pb_emit_test(scope, PB_TERM(scope, "count", stack)), call->state);
    PbInvocation inner = *call;
    PbPiece piece = {0};

    if (scope->posix || call->argv[1])
        return pb_builtin_refuse(scope, call);
    inner.mode = condition.failed.reached ? PB_MODE_STATUS : call->mode;
    if (condition.succeeded.reached)
        piece = show_stack(
            scope, call,
            go_to(scope, &inner,
                  PB_TERM(scope, "join", PB_TERM(scope, "item", stack, pb_term_number(scope, 0))),
                  TRUE),
            PB_TERM(scope, "slice", stack, pb_term_number(scope, 1)));
    return pb_piece_choose(
        scope, condition, piece,
        (PbPiece){pb_emit_then(
                      scope,
                      pb_emit_complaint(scope, pb_term_text(scope, "popd: directory stack empty")),
                      pb_emit_status(scope, 1)),
                  .failed = call->state});
}

PbPiece pb_builtin_pwd(PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const gboolean has_option = call->argv[1] && *call->argv[1] == '-';
    const char *option = has_option ? call->argv[1] : "-L";

    if (!PB_IS_ONE_OF(option, "-L", "-P") || (has_option && call->argv[2]))
        return pb_builtin_refuse(scope, call);
    if (option[1] == 'L')
        return pb_piece_of(emit_line(scope, pb_state_read(scope, &call->state, offset, "PWD")),
                           call->state);
    /* bash resolves $PWD, where the program asks the kernel. */
    pb_cwd_get_live_pwd(scope, &call->state, offset);
    if (!scope->compiler->changes && !scope->compiler->error &&
        call->state.directory->trace.doubt == PB_DOUBT_NONE && !scope->compiler->options->sandboxed)
        return pb_piece_of(emit_line(scope, pb_term_text(scope, call->state.directory->trace.real)),
                           call->state);
    return pb_piece_of(pb_compile_utility(scope, call, call->words), call->state);
}

PbPiece pb_cd_expect(const PbScope *scope, PbPiece piece)
{
    PbState *state = &piece.succeeded;
    const PbTerm *path =
        state->reached && pb_cwd_is_late(state) && !scope->repeats ? state->directory->term : NULL;
    const char *guess = path && path->store && path->store->inputs && !pb_cwd_is_stale(scope, state)
                            ? pb_term_guess_text(scope, path)
                            : NULL;
    const PbTerm *value;
    JsonObject *nodes;

    if (!guess)
        return piece;

    JsonObject *capture = pb_emit_capture(scope, "PWD", PB_TERM_LIKELY, &value);

    pb_emit_expectation(scope, capture, value, guess);
    value->store->node = pb_emit_child(scope, capture, "do", pb_emit_print(scope, path));
    value->store->choices = path->store->choices;
    nodes = pb_emit_store(scope, value->store);
    nodes = pb_emit_then(scope, nodes,
                         pb_state_bind(scope, state, (PbVariable){PB_PLACE, .term = value}));
    pb_cwd_enter_term(scope, state, value);
    piece.node = pb_emit_join(scope, piece.stops ? "seq" : "each", piece.node, nodes);
    return piece;
}
