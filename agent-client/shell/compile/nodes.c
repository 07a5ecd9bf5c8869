#include "agent-client/shell/compile/nodes.h"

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

JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv)
{
    return keep(scope, pb_tree_new_run(argv));
}

/* For a step that needs no directory, and so must not fail for want of one. */
JsonObject *pb_emit_anywhere(const PbScope *scope, JsonObject *step)
{
    return scope->user && !g_str_equal(scope->user, "root") ? pb_emit_chdir(scope, "/", step)
                                                            : step;
}

JsonObject *pb_emit_step(const PbScope *scope, JsonObject *node)
{
    static const char *const succeed[] = {"true", NULL};

    return node ? node : pb_emit_anywhere(scope, pb_emit_run(scope, succeed));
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
    const PbShellOptions *options = scope->compiler->options;

    if (g_str_equal(directory, options->cwd))
        return inner;
    return wrap(scope, "chdir", (const char *[]){"dir", directory, NULL}, inner);
}

JsonObject *pb_emit_run_as(const PbScope *scope, const char *user, JsonObject *inner)
{
    if (g_str_equal(user, "root"))
        return wrap(scope, "run-as", (const char *[]){"as", "root", NULL}, inner);
    return wrap(scope, "run-as", (const char *[]){"as", "user", "name", user, NULL}, inner);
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
    add_steps(steps, op, pb_emit_step(scope, rest));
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
