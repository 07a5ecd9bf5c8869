#include "plan/language/tree.h"

#include "base/lookup.h"

JsonObject *pb_tree_new(const char *op)
{
    JsonObject *node = json_object_new();

    json_object_set_string_member(node, "op", op);
    return node;
}

JsonObject *pb_tree_new_run(const char *const *argv)
{
    JsonObject *node = pb_tree_new("run");
    JsonArray *words = json_array_new();

    for (gsize i = 0; argv[i]; i++)
        json_array_add_string_element(words, argv[i]);
    json_object_set_array_member(node, "argv", words);
    return node;
}

JsonObject *pb_tree_wrap(JsonObject **plan, const char *op)
{
    JsonObject *node = pb_tree_new(op);

    json_object_set_object_member(node, "do", *plan);
    *plan = node;
    return node;
}

void pb_tree_wrap_in_identity(JsonObject **plan, const char *user)
{
    const gboolean root = g_str_equal(user, "root");

    json_object_set_string_member(pb_tree_wrap(plan, "run-as"), "as", root ? "root" : "user");
    if (!root)
        json_object_set_string_member(*plan, "name", user);
}

GPtrArray *pb_tree_children(JsonObject *node)
{
    static const char *const SINGLE[] = {"if", "then",    "else",      "while",
                                         "do", "cleanup", "after_undo"};
    GPtrArray *children = pb_lookup_objects(node, "steps");

    g_ptr_array_extend_and_steal(children, pb_lookup_objects(node, "stages"));
    for (gsize i = 0; i < G_N_ELEMENTS(SINGLE); i++) {
        if (pb_lookup_object(node, SINGLE[i]))
            g_ptr_array_add(children, pb_lookup_object(node, SINGLE[i]));
    }
    return children;
}
