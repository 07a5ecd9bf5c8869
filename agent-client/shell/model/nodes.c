#include "agent-client/shell/model/nodes.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/lookup.h"
#include "plan/language/texts.h"
#include "plan/language/tree.h"

enum {
    /* A larger term is kept in a value, so that its uses stay short. */
    MAX_COPIED_DEPTH = 4,
    MAX_COPIED_SIZE = 24,
};

const PbPrediction PB_LIKELY_SILENCE = {"", 0, PB_CERTAINTY_LIKELY, TRUE};

static JsonObject *keep(const PbScope *scope, JsonObject *node)
{
    return pb_arena_keep(scope->compiler->arena, node, (GDestroyNotify)json_object_unref);
}

JsonObject *pb_emit(const PbScope *scope, const char *op)
{
    pb_compiler_charge(scope, 0, sizeof(PbMark));
    return keep(scope, pb_tree_new(op));
}

PbMark *pb_mark_node(const PbScope *scope, JsonObject *node)
{
    PbMark *mark = g_hash_table_lookup(scope->compiler->marks, node);

    if (mark)
        return mark;
    mark = pb_arena_alloc(scope->compiler->arena, sizeof *mark);
    *mark = (PbMark){*scope, pb_compiler_tick(scope)};
    g_hash_table_insert(scope->compiler->marks, node, mark);
    return mark;
}

void pb_mark_need(const PbScope *scope, JsonObject *node, const PbState *state, PbNeed need)
{
    PbMark *mark = pb_mark_node(scope, node);

    if (need == PB_NEED_UMASK && !state->umask)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_UNSURE_UMASK, NULL);
    else if (need == PB_NEED_UMASK)
        mark->needs[need] = &state->umask->set;
    else if (pb_cwd_get(scope, state, scope->offset))
        mark->needs[need] = &state->directory->entered;
}

const PbMark *pb_mark_get(const PbCompiler *compiler, JsonObject *node)
{
    return g_hash_table_lookup(compiler->marks, node);
}

static const PbMark *find_mark(const PbCompiler *compiler, JsonObject *node, gboolean of_step)
{
    const PbMark *mark = pb_mark_get(compiler, node);
    g_autoptr(GPtrArray) children = NULL;

    if (mark && (mark->is_step || !of_step))
        return mark;
    children = pb_tree_children(node);
    for (guint i = 0; i < children->len; i++) {
        if ((mark = find_mark(compiler, children->pdata[i], of_step)))
            return mark;
    }
    return NULL;
}

const PbMark *pb_mark_find_first(const PbCompiler *compiler, JsonObject *node)
{
    return find_mark(compiler, node, FALSE);
}

PbMark *pb_mark_step(const PbScope *scope, JsonObject *node)
{
    return (PbMark *)find_mark(scope->compiler, node, TRUE);
}

gboolean pb_emitted_has_step(const PbCompiler *compiler, JsonObject *node)
{
    return find_mark(compiler, node, TRUE) != NULL;
}

int pb_emitted_get_status(JsonObject *node)
{
    if (!node)
        return 0;
    return pb_lookup_is(node, "op", "status") ? (int)pb_lookup_int(node, "code", -1) : -1;
}

gboolean pb_emitted_succeeds(JsonObject *node)
{
    const char *op = pb_lookup_string(node, "op");
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    gboolean succeeds = PB_IS_ONE_OF(op, "each", "seq", "if");

    if (pb_emitted_get_status(node) == 0 || PB_IS_ONE_OF(op, "let", "print"))
        return TRUE;
    for (guint i = *op == 'e' ? children->len - 1 : *op == 'i'; succeeds && i < children->len; i++)
        succeeds = pb_emitted_succeeds(children->pdata[i]);
    return succeeds;
}

gboolean pb_emitted_may_exit(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const char *op = pb_lookup_string(node, "op");
    gboolean exits = g_str_equal(op, "exit");

    if (PB_IS_ONE_OF(op, "pipe", "capture") ||
        (g_str_equal(op, "block") && !json_object_has_member(node, "label")))
        return FALSE;
    for (guint i = 0; !exits && i < children->len; i++)
        exits = pb_emitted_may_exit(children->pdata[i]);
    return exits;
}

gboolean pb_emitted_opens_file(JsonObject *node)
{
    return json_object_has_member(node, "path") ||
           pb_lookup_is(pb_lookup_object(node, "target"), "to", "file");
}

/* Most `let`s will go, so they do not count. */
guint pb_emitted_count(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    guint count = node && !pb_lookup_is(node, "op", "let");

    for (guint i = 0; i < children->len; i++)
        count += pb_emitted_count(children->pdata[i]);
    return count;
}

void pb_emit_term(const PbScope *scope, JsonObject *node, const char *member, const PbTerm *term)
{
    PbMark *mark = pb_mark_node(scope, node);

    mark->member = member;
    mark->term = term;
    /* This keeps the member's place. */
    if (!json_object_has_member(node, "target"))
        json_object_set_string_member(node, member, "");
}

void pb_emit_name(const PbScope *scope, JsonObject *node, PbCell *cell)
{
    const char *op = pb_lookup_string(node, "op");
    PbMark *mark = pb_mark_node(scope, node);

    if (!mark->cells)
        mark->cells = pb_arena_array(scope->compiler->arena);
    g_ptr_array_add(mark->cells, cell);
    json_object_set_string_member(node,
                                  PB_IS_ONE_OF(op, "block", "exit") ? "label"
                                  : g_str_equal(op, "read")         ? "names"
                                                                    : "name",
                                  "");
}

const PbTerm *pb_emit_value(const PbScope *scope, JsonObject *node, const char *hint,
                            unsigned traits)
{
    PbCell *cell = pb_cell_new(scope, hint);

    pb_emit_name(scope, node, cell);
    return pb_term_value(scope, pb_cell_store_new(scope, cell, NULL), traits | PB_TERM_STABLE);
}

JsonObject *pb_emit_capture(const PbScope *scope, const char *hint, unsigned traits,
                            const PbTerm **value)
{
    JsonObject *node = pb_emit(scope, "capture");

    *value = pb_emit_value(scope, node, hint, traits | PB_TERM_SINGLE);
    return node;
}

void pb_emit_expectation(const PbScope *scope, JsonObject *capture, const PbTerm *value,
                         const char *text)
{
    if (!text || !g_utf8_validate(text, -1, NULL))
        return;

    g_autoptr(GPtrArray) strings = pb_strings_of(g_strdup(text));

    json_object_set_string_member(capture, "expect", text);
    pb_term_expect(scope, value, strings);
}

const PbTerm *pb_emit_last_status(const PbScope *scope, JsonObject **nodes)
{
    return pb_emit_let(scope, nodes, "status", PB_TERM(scope, "status", NULL));
}

JsonObject *pb_emit_keeping_status(const PbScope *scope, JsonObject *node)
{
    JsonObject *let = NULL;
    const PbTerm *status = pb_emit_last_status(scope, &let);

    return pb_emit_then(scope, pb_emit_then(scope, let, node), pb_emit_status_of(scope, status));
}

JsonObject *pb_emit_followed_by(const PbScope *scope, JsonObject *first, JsonObject *rest)
{
    return pb_emit_then(scope, first,
                        !rest || pb_emitted_succeeds(first) ? rest
                                                            : pb_emit_keeping_status(scope, rest));
}

static JsonObject *emit_stores(const PbScope *scope, GPtrArray *stores)
{
    JsonObject *node = pb_emit(scope, "let");

    pb_mark_node(scope, node)->stores = stores;
    return node;
}

JsonObject *pb_emit_store(const PbScope *scope, PbCellStore *store)
{
    GPtrArray *stores = pb_arena_array(scope->compiler->arena);

    g_ptr_array_add(stores, store);
    return emit_stores(scope, stores);
}

const PbTerm *pb_emit_snapshot(const PbScope *scope, JsonObject **nodes, const char *hint,
                               const PbTerm *term)
{
    if (pb_term_has(term, PB_TERM_STABLE | PB_TERM_PLAIN) && term->depth <= MAX_COPIED_DEPTH &&
        term->size <= MAX_COPIED_SIZE)
        return term;
    return pb_emit_let(scope, nodes, hint, term);
}

const PbTerm *pb_emit_let(const PbScope *scope, JsonObject **nodes, const char *hint,
                          const PbTerm *term)
{
    const PbTerm *value;

    if (pb_term_is_known(term) || (term->store && pb_term_has(term, PB_TERM_STABLE)))
        return term;
    value = pb_term_value(scope, pb_cell_store_new(scope, pb_cell_new(scope, hint), term),
                          term->traits | PB_TERM_STABLE);
    value->store->choices = term->store ? term->store->choices : NULL;
    pb_term_expect(scope, value, pb_term_guess(scope, term, PB_WANT_TEXT));
    *nodes = pb_emit_then(scope, *nodes, pb_emit_store(scope, value->store));
    return value;
}

JsonObject *pb_emit_frame(PbScope *scope)
{
    PbArena *arena = scope->compiler->arena;

    scope->frame = pb_arena_alloc(arena, sizeof *scope->frame);
    *scope->frame =
        (PbFrame){pb_arena_keep(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                (GDestroyNotify)g_hash_table_unref),
                  pb_arena_array(arena), scope->repeats};
    return emit_stores(scope, scope->frame->entry);
}

static JsonObject *emit_with(const PbScope *scope, const char *op, const char *member,
                             const PbTerm *term)
{
    JsonObject *node = pb_emit(scope, op);

    pb_emit_term(scope, node, member, term);
    pb_mark_node(scope, node)->is_step = PB_IS_ONE_OF(op, "run", "print");
    return node;
}

JsonObject *pb_emit_command(const PbScope *scope, const PbTerm *words)
{
    return emit_with(scope, "run", "argv", words);
}

JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv)
{
    return pb_emit_command(scope, pb_term_texts(scope, argv));
}

JsonObject *pb_emit_print(const PbScope *scope, const PbTerm *text)
{
    return emit_with(scope, "print", "text", text);
}

JsonObject *pb_emit_complaint(const PbScope *scope, const PbTerm *text)
{
    JsonObject *node =
        pb_emit_print(scope, PB_TERM(scope, "join", text, pb_term_text(scope, "\n")));

    json_object_set_string_member(node, "stream", "stderr");
    return node;
}

JsonObject *pb_emit_status(const PbScope *scope, int status)
{
    JsonObject *node = pb_emit(scope, "status");

    json_object_set_int_member(node, "code", status);
    return node;
}

JsonObject *pb_emit_test(const PbScope *scope, const PbTerm *truth)
{
    if (pb_term_is_known(truth))
        return pb_emit_status(scope, !pb_term_get_text(truth) ||
                                         !pb_text_is_true(pb_term_get_text(truth)));
    return emit_with(scope, "test", "that", truth);
}

static JsonObject *emit_ending(const PbScope *scope, const char *op, const char *member,
                               const PbTerm *status)
{
    JsonObject *node;

    if (!pb_term_get_text(status))
        return emit_with(scope, op, member, status);
    node = pb_emit(scope, op);
    json_object_set_int_member(node, member, g_ascii_strtoll(pb_term_get_text(status), NULL, 10));
    return node;
}

JsonObject *pb_emit_status_of(const PbScope *scope, const PbTerm *status)
{
    return emit_ending(scope, "status", "code", status);
}

JsonObject *pb_emit_exit(const PbScope *scope, const PbTerm *status)
{
    return status ? emit_ending(scope, "exit", "status", status) : pb_emit(scope, "exit");
}

JsonObject *pb_emit_fatal(const PbScope *scope, const PbTerm *message, int status)
{
    JsonObject *complaint = pb_emit_complaint(scope, message);

    return pb_emit_then(scope, complaint, pb_emit_exit(scope, pb_term_number(scope, status)));
}

JsonObject *pb_emit_something(const PbScope *scope, JsonObject *node)
{
    return node ? node : pb_emit_status(scope, 0);
}

JsonObject *pb_emit_child(const PbScope *scope, JsonObject *node, const char *member,
                          JsonObject *inner)
{
    PbMark *mark = g_hash_table_lookup(scope->compiler->marks, node);
    const PbMark *first = mark && inner ? pb_mark_find_first(scope->compiler, inner) : NULL;

    /* A node that is made after what it holds still stands where that starts. */
    if (first && first->moment.tick < mark->moment.tick)
        mark->moment = first->moment;
    json_object_set_object_member(node, member, json_object_ref(pb_emit_something(scope, inner)));
    return node;
}

JsonObject *pb_emit_if(const PbScope *scope, JsonObject *condition, JsonObject *then,
                       JsonObject *otherwise)
{
    const int status = pb_emitted_get_status(condition);
    JsonObject *node;

    if (status >= 0)
        return status == 0 ? then : otherwise;
    node = pb_emit_child(scope, pb_emit_child(scope, pb_emit(scope, "if"), "if", condition), "then",
                         then);
    return otherwise ? pb_emit_child(scope, node, "else", otherwise) : node;
}

JsonObject *pb_emit_or_exit(const PbScope *scope, JsonObject *node)
{
    return pb_emit_join(scope, "alt", node, pb_emit_exit(scope, NULL));
}

JsonObject *pb_emit_block(const PbScope *scope, JsonObject *node)
{
    return node && pb_emitted_may_exit(node) ? pb_emit_around(scope, "block", node) : node;
}

JsonObject *pb_emit_around(const PbScope *scope, const char *op, JsonObject *inner)
{
    return pb_emit_child(scope, pb_emit(scope, op), "do", inner);
}

JsonObject *pb_emit_setenv(const PbScope *scope, const char *key, const PbTerm *value,
                           JsonObject *inner)
{
    JsonObject *node = pb_emit(scope, "setenv");

    json_object_set_string_member(node, "key", key);
    pb_emit_term(scope, node, "value", value);
    return pb_emit_child(scope, node, "do", inner);
}

JsonObject *pb_emit_chdir(const PbScope *scope, const PbTerm *directory, JsonObject *inner)
{
    return pb_emit_child(scope, emit_with(scope, "chdir", "dir", directory), "do", inner);
}

JsonObject *pb_emit_umask(const PbScope *scope, unsigned mask, JsonObject *inner)
{
    JsonObject *node = pb_emit(scope, "umask");

    json_object_set_string_member(node, "mask",
                                  pb_arena_printf(scope->compiler->arena, "%03o", mask));
    return pb_emit_child(scope, node, "do", inner);
}

JsonObject *pb_emit_run_as(const PbScope *scope, const char *user)
{
    JsonObject *node = pb_emit(scope, "run-as");
    const gboolean root = g_str_equal(user, "root");

    json_object_set_string_member(node, "as", root ? "root" : "user");
    if (!root)
        json_object_set_string_member(node, "name", user);
    pb_mark_node(scope, node);
    return node;
}

static void add_steps(JsonArray *steps, const char *op, JsonObject *node)
{
    g_autoptr(GPtrArray) children = NULL;

    if (!pb_lookup_is(node, "op", op)) {
        json_array_add_object_element(steps, json_object_ref(node));
        return;
    }
    children = pb_tree_children(node);
    for (guint i = 0; i < children->len; i++)
        json_array_add_object_element(steps, json_object_ref(children->pdata[i]));
}

JsonObject *pb_emit_join(const PbScope *scope, const char *op, JsonObject *first, JsonObject *rest)
{
    JsonObject *node;
    JsonArray *steps;

    if (!first)
        return g_str_equal(op, "alt") ? NULL : rest;
    if ((!rest && g_str_equal(op, "seq")) || scope->compiler->error)
        return first;
    node = pb_emit(scope, op);
    steps = json_array_new();
    add_steps(steps, op, first);
    add_steps(steps, op, pb_emit_something(scope, rest));
    json_object_set_array_member(node, "steps", steps);
    pb_compiler_charge(scope, 0, json_array_get_length(steps) * 16 * sizeof(gpointer));
    return node;
}

JsonObject *pb_emit_list(const PbScope *scope, const char *op, const GPtrArray *nodes)
{
    JsonObject *list;
    JsonArray *steps;

    if (nodes->len <= 1)
        return nodes->len == 1 ? nodes->pdata[0] : pb_emit_status(scope, 0);
    list = pb_emit(scope, op);
    steps = json_array_new();
    for (guint i = 0; i < nodes->len; i++)
        json_array_add_object_element(steps, json_object_ref(nodes->pdata[i]));
    json_object_set_array_member(list, "steps", steps);
    return list;
}

JsonObject *pb_emit_then(const PbScope *scope, JsonObject *first, JsonObject *rest)
{
    return rest ? pb_emit_join(scope, "each", first, rest) : first;
}

static gboolean has_process(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    gboolean has =
        PB_IS_ONE_OF(pb_lookup_string(node, "op"), "run", "system") || pb_emitted_opens_file(node);

    for (guint i = 0; !has && i < children->len; i++)
        has = has_process(children->pdata[i]);
    return has;
}

JsonObject *pb_emit_with_process(const PbScope *scope, JsonObject *node)
{
    if (node && has_process(node))
        return node;
    return pb_emit_then(scope, pb_emit_run(scope, (const char *[]){"true", NULL}),
                        pb_emitted_get_status(node) == 0 ? NULL : node);
}

JsonObject *pb_emit_negation(const PbScope *scope, JsonObject *inner)
{
    const int status = pb_emitted_get_status(inner);

    return status >= 0 ? pb_emit_status(scope, status == 0) : pb_emit_around(scope, "not", inner);
}
