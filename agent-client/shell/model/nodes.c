#include "agent-client/shell/model/nodes.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/state.h"
#include "base/lookup.h"
#include "plan/language/tree.h"

static JsonObject *keep(const PbScope *scope, JsonObject *node)
{
    return pb_arena_keep(scope->compiler->arena, node, (GDestroyNotify)json_object_unref);
}

JsonObject *pb_emit(const PbScope *scope, const char *op)
{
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

    if (need == PB_NEED_UMASK)
        mark->needs[need] = &pb_state_get_umask(scope, state, scope->offset)->set;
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

JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv)
{
    JsonObject *node = keep(scope, pb_tree_new_run(argv));

    pb_mark_node(scope, node)->is_step = TRUE;
    return node;
}

JsonObject *pb_emit_exit(const PbScope *scope, int status)
{
    JsonObject *node = pb_emit(scope, "exit");

    if (status != PB_PREVIOUS_STATUS)
        json_object_set_int_member(node, "status", status);
    return node;
}

static JsonObject *emit_success(const PbScope *scope)
{
    return pb_emit_run(scope, (const char *[]){"true", NULL});
}

JsonObject *pb_emit_step(const PbScope *scope, JsonObject *node)
{
    if (!node)
        return emit_success(scope);
    if (find_mark(scope->compiler, node, TRUE))
        return node;
    return pb_emit_join(scope, "each", emit_success(scope), node);
}

JsonObject *pb_emit_or_exit(const PbScope *scope, JsonObject *node)
{
    return pb_emit_join(scope, "alt", node, pb_emit_exit(scope, PB_PREVIOUS_STATUS));
}

static gboolean may_exit(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    gboolean exits = pb_lookup_is(node, "op", "exit");

    if (pb_lookup_is(node, "op", "block") || pb_lookup_is(node, "op", "pipe"))
        return FALSE;
    for (guint i = 0; !exits && i < children->len; i++)
        exits = may_exit(children->pdata[i]);
    return exits;
}

JsonObject *pb_emit_block(const PbScope *scope, JsonObject *node)
{
    return node && may_exit(node) ? pb_emit_around(scope, "block", node) : node;
}

JsonObject *pb_emit_around(const PbScope *scope, const char *op, JsonObject *inner)
{
    JsonObject *node = pb_emit(scope, op);

    json_object_set_object_member(node, "do", json_object_ref(pb_emit_step(scope, inner)));
    return node;
}

/* `members` are names and values. They come before "do", as a person would write them. */
static JsonObject *wrap(const PbScope *scope, const char *op, const char *const *members,
                        JsonObject *inner)
{
    JsonObject *node = pb_emit(scope, op);

    for (gsize i = 0; members[i]; i += 2)
        json_object_set_string_member(node, members[i], members[i + 1]);
    json_object_set_object_member(node, "do", json_object_ref(pb_emit_step(scope, inner)));
    return node;
}

JsonObject *pb_emit_setenv(const PbScope *scope, const char *key, const char *value,
                           JsonObject *inner)
{
    return wrap(scope, "setenv", (const char *[]){"key", key, "value", value, NULL}, inner);
}

JsonObject *pb_emit_chdir(const PbScope *scope, const char *directory, JsonObject *inner)
{
    return wrap(scope, "chdir", (const char *[]){"dir", directory, NULL}, inner);
}

JsonObject *pb_emit_umask(const PbScope *scope, unsigned mask, JsonObject *inner)
{
    const char *text = pb_arena_printf(scope->compiler->arena, "%03o", mask);

    return wrap(scope, "umask", (const char *[]){"mask", text, NULL}, inner);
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
    add_steps(steps, op, rest ? rest : emit_success(scope));
    json_object_set_array_member(node, "steps", steps);
    pb_compiler_charge(scope, 0, json_array_get_length(steps) * 16 * sizeof(gpointer));
    return node;
}

JsonObject *pb_emit_negation(const PbScope *scope, JsonObject *inner)
{
    JsonObject *node = pb_emit_around(scope, "with-accepted-exit-codes", inner);
    JsonArray *codes = json_array_new();

    for (int code = 1; code <= G_MAXUINT8; code++)
        json_array_add_int_element(codes, code);
    json_object_set_array_member(node, "codes", codes);
    return node;
}
