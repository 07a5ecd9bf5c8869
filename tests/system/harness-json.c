/* Writing JSON without backslashes, and looking into it. */
#include "harness-private.h"

char *pbt_json_valist(const char *format, va_list arguments)
{
    return g_strdelimit(g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"'), "`", '\'');
}

char *pbt_json(const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);

    return g_steal_pointer(&text);
}

JsonObject *pbt_parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) root = json_from_string(text, &error);

    if (!root || !JSON_NODE_HOLDS_OBJECT(root))
        g_error("not a JSON object (%s): %.2000s", error ? error->message : "other type", text);
    return json_node_dup_object(root);
}

static char *to_text(JsonObject *object)
{
    g_autoptr(JsonNode) node = json_node_init_object(json_node_alloc(), object);

    return json_to_string(node, FALSE);
}

static JsonNode *child_of(JsonNode *node, const char *name)
{
    guint64 index;

    if (JSON_NODE_HOLDS_OBJECT(node))
        return json_object_get_member(json_node_get_object(node), name);
    if (JSON_NODE_HOLDS_ARRAY(node) &&
        g_ascii_string_to_unsigned(name, 10, 0, G_MAXUINT, &index, NULL) &&
        index < json_array_get_length(json_node_get_array(node)))
        return json_array_get_element(json_node_get_array(node), index);
    return NULL;
}

JsonNode *pbt_find(JsonObject *object, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ".", 0);
    JsonNode *node = json_object_get_member(object, names[0]);

    for (char **name = names + 1; node && *name; name++)
        node = child_of(node, *name);
    return node;
}

static JsonNode *find_typed(JsonObject *object, const char *path, GType type)
{
    JsonNode *node = pbt_find(object, path);

    if (!node || json_node_get_value_type(node) != type)
        g_error("no %s at %s in %.8000s", g_type_name(type), path, to_text(object));
    return node;
}

const char *pbt_string(JsonObject *object, const char *path)
{
    return json_node_get_string(find_typed(object, path, G_TYPE_STRING));
}

gint64 pbt_int(JsonObject *object, const char *path)
{
    return json_node_get_int(find_typed(object, path, G_TYPE_INT64));
}

static gboolean node_matches(JsonNode *node, JsonNode *pattern);

static gboolean object_matches(JsonObject *object, JsonObject *pattern)
{
    JsonObjectIter members;
    const char *name;
    JsonNode *wanted;

    json_object_iter_init(&members, pattern);
    while (json_object_iter_next(&members, &name, &wanted)) {
        if (!node_matches(json_object_get_member(object, name), wanted)) {
            g_printerr("the difference is in \"%s\"\n", name);
            return FALSE;
        }
    }
    return TRUE;
}

static gboolean array_matches(JsonArray *array, JsonArray *pattern)
{
    if (json_array_get_length(array) != json_array_get_length(pattern))
        return FALSE;
    for (guint i = 0; i < json_array_get_length(array); i++) {
        if (!node_matches(json_array_get_element(array, i), json_array_get_element(pattern, i)))
            return FALSE;
    }
    return TRUE;
}

static gboolean node_matches(JsonNode *node, JsonNode *pattern)
{
    if (!node)
        return JSON_NODE_HOLDS_NULL(pattern);
    if (json_node_get_value_type(node) != json_node_get_value_type(pattern))
        return FALSE;
    if (JSON_NODE_HOLDS_OBJECT(pattern))
        return object_matches(json_node_get_object(node), json_node_get_object(pattern));
    if (JSON_NODE_HOLDS_ARRAY(pattern))
        return array_matches(json_node_get_array(node), json_node_get_array(pattern));
    return json_node_equal(node, pattern);
}

void pbt_assert_json_at(const char *place, JsonObject *object, const char *format, ...)
{
    PBT_FORMATTED(text, pbt_json_valist, format);
    g_autoptr(JsonObject) pattern = pbt_parse(text);

    if (!object_matches(object, pattern))
        g_error("%s: expected %.8000s in %.8000s", place, text, to_text(object));
}
