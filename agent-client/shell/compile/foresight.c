#include "agent-client/shell/compile/foresight.h"

#include "agent-client/shell/compile/filters.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/lookup.h"
#include "plan/language/texts.h"
#include "plan/language/tree.h"

typedef struct {
    const PbScope *scope;
    PbForesight seen;
    GString *output;
    const char *input; /* NULL if it is not known */
    gboolean drops_complaints;
    gboolean is_lost;
    gboolean is_leaving;
    const PbCell *label; /* of the block that is being left, or NULL */
} Walk;

static void walk(Walk *state, JsonObject *node);

static void doubt(Walk *state, PbCertainty certainty)
{
    state->seen.certainty = MIN(state->seen.certainty, certainty);
}

static const PbMark *get_mark(const Walk *state, JsonObject *node)
{
    return pb_mark_get(state->scope->compiler, node);
}

static const char *guess(Walk *state, const PbTerm *term)
{
    const char *text = pb_term_guess_text(state->scope, term);

    if (!pb_term_is_known(term))
        doubt(state,
              pb_term_has(term, PB_TERM_LIKELY) ? PB_CERTAINTY_LIKELY : PB_CERTAINTY_GUESSED);
    state->is_lost |= !text;
    return text ? text : "";
}

static void walk_print(Walk *state, JsonObject *node)
{
    const PbTerm *text = get_mark(state, node)->term;

    state->seen.status = 0;
    if (!json_object_has_member(node, "stream")) {
        g_string_append(state->output, guess(state, text));
        state->seen.is_tame &= pb_term_has(text, PB_TERM_TAME);
    } else if (!pb_term_is_known(text)) {
        doubt(state, PB_CERTAINTY_LIKELY);
    } else if (!state->drops_complaints) {
        state->seen.complaints = pb_emit_then(state->scope, state->seen.complaints, node);
    }
}

static void walk_run(Walk *state, JsonObject *node)
{
    const PbMark *mark = get_mark(state, node);
    const GPtrArray *argv =
        mark->answer ? NULL : pb_term_guess(state->scope, mark->term, PB_WANT_TEXT);
    const PbPrediction answer =
        mark->answer ? *mark->answer
        : argv       ? pb_filter_guess(state->scope, (const char *const *)argv->pdata, state->input)
                     : (PbPrediction){0};

    state->is_lost |= !answer.output;
    state->seen.status = answer.status;
    state->seen.is_tame &= answer.is_tame;
    doubt(state, answer.certainty);
    if (argv)
        guess(state, mark->term);
    g_string_append(state->output, answer.output ? answer.output : "");
}

/* Returns what `node` prints, which is kept from the output. */
static const char *walk_aside(Walk *state, JsonObject *node)
{
    GString *output = state->output;
    const char *printed;

    state->output = pb_arena_string(state->scope->compiler->arena);
    walk(state, node);
    printed = state->output->str;
    state->output = output;
    return printed;
}

static void walk_pipe(Walk *state, const GPtrArray *stages)
{
    const char *input = state->input;

    for (guint i = 0; i < stages->len && !state->is_lost; i++) {
        state->input = walk_aside(state, stages->pdata[i]);
        state->is_leaving = FALSE;
    }
    doubt(state, PB_CERTAINTY_LIKELY);
    g_string_append(state->output, state->input ? state->input : "");
    state->input = input;
}

static void walk_redirect(Walk *state, JsonObject *node, JsonObject *inner)
{
    const gboolean drops = state->drops_complaints;
    const gboolean of_output = !pb_lookup_is(node, "stream", "stderr");
    const gboolean is_dropped = pb_lookup_is(pb_lookup_object(node, "target"), "to", "dev-null");

    if (!is_dropped)
        doubt(state, PB_CERTAINTY_GUESSED);
    state->seen.is_tame &= is_dropped;
    state->drops_complaints |= !pb_lookup_is(node, "stream", "stdout");
    if (of_output)
        walk_aside(state, inner);
    else
        walk(state, inner);
    state->drops_complaints = drops;
}

static void walk_input(Walk *state, JsonObject *node, JsonObject *inner)
{
    const char *input = state->input;

    doubt(state, PB_CERTAINTY_LIKELY);
    state->input =
        json_object_has_member(node, "text") ? guess(state, get_mark(state, node)->term) : NULL;
    walk(state, inner);
    state->input = input;
}

static void walk_list(Walk *state, const char *op, const GPtrArray *children)
{
    for (guint i = 0; i < children->len && !state->is_lost && !state->is_leaving; i++) {
        walk(state, children->pdata[i]);
        if (g_str_equal(op, state->seen.status == 0 ? "alt" : "seq"))
            break;
    }
}

static void walk_if(Walk *state, const GPtrArray *children)
{
    walk(state, children->pdata[0]);
    if (state->is_leaving)
        return;
    if (state->seen.status == 0 || children->len > 2)
        walk(state, children->pdata[state->seen.status == 0 ? 1 : 2]);
    else
        state->seen.status = 0;
}

static void walk_ending(Walk *state, JsonObject *node, gboolean leaves)
{
    const PbMark *mark = get_mark(state, node);
    const char *status = mark && mark->term ? pb_term_guess_text(state->scope, mark->term) : NULL;

    if (mark && mark->term) {
        doubt(state, PB_CERTAINTY_LIKELY);
        state->seen.status = status ? (int)g_ascii_strtoll(status, NULL, 10) : 0;
    } else {
        state->seen.status =
            (int)pb_lookup_int(node, leaves ? "status" : "code", state->seen.status);
    }
    state->is_leaving = leaves;
    state->label = mark && mark->cells ? mark->cells->pdata[0] : NULL;
}

/* The nodes that have one child. */
static void walk_around(Walk *state, JsonObject *node, const char *op, JsonObject *inner)
{
    const PbMark *mark = get_mark(state, node);

    if (g_str_equal(op, "redirect")) {
        walk_redirect(state, node, inner);
    } else if (g_str_equal(op, "with-stdin-from")) {
        walk_input(state, node, inner);
    } else if (g_str_equal(op, "capture")) {
        doubt(state, PB_CERTAINTY_LIKELY);
        state->seen.status = 0;
    } else {
        state->is_lost |= !PB_IS_ONE_OF(op, "block", "not", "run-as", "setenv");
        doubt(state, g_str_equal(op, "run-as") ? PB_CERTAINTY_LIKELY : PB_CERTAINTY_SURE);
        walk(state, inner);
    }
    if (g_str_equal(op, "not") && !state->is_leaving)
        state->seen.status = state->seen.status == 0;
    if (g_str_equal(op, "block") &&
        state->label == (mark && mark->cells ? mark->cells->pdata[0] : NULL))
        state->is_leaving = FALSE;
}

static void walk(Walk *state, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const char *op = pb_lookup_string(node, "op");

    state->is_lost |= !pb_compiler_charge(state->scope, 0, sizeof *state);
    if (state->is_lost)
        return;
    if (PB_IS_ONE_OF(op, "let", "glob")) {
        doubt(state, *op == 'g' ? PB_CERTAINTY_LIKELY : PB_CERTAINTY_SURE);
        state->seen.status = 0;
    } else if (PB_IS_ONE_OF(op, "status", "exit")) {
        walk_ending(state, node, *op == 'e');
    } else if (g_str_equal(op, "test")) {
        state->seen.status = !pb_text_is_true(guess(state, get_mark(state, node)->term));
    } else if (PB_IS_ONE_OF(op, "print", "run")) {
        (*op == 'p' ? walk_print : walk_run)(state, node);
    } else if (PB_IS_ONE_OF(op, "each", "seq", "alt")) {
        walk_list(state, op, children);
    } else if (PB_IS_ONE_OF(op, "if", "pipe")) {
        (*op == 'i' ? walk_if : walk_pipe)(state, children);
    } else if (children->len == 1) {
        walk_around(state, node, op, children->pdata[0]);
    } else {
        state->is_lost = TRUE;
    }
}

static const char *find_subject(const PbScope *scope, JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbMark *mark = pb_mark_get(scope->compiler, node);
    const char *subject = mark ? mark->program : NULL;

    for (guint i = 0; !subject && i < children->len; i++)
        subject = find_subject(scope, children->pdata[i]);
    return subject;
}

PbForesight pb_foresee(const PbScope *scope, JsonObject *node)
{
    const char *subject = node ? find_subject(scope, node) : NULL;
    Walk state = {
        scope,
        {.certainty = PB_CERTAINTY_SURE, .is_tame = TRUE, .subject = subject ? subject : "output"},
        pb_arena_string(scope->compiler->arena)};

    if (node)
        walk(&state, node);
    state.seen.output = state.is_lost ? NULL : state.output->str;
    state.seen.is_tame &= !state.is_lost;
    return state.seen;
}
