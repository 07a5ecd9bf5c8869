#include "base/lookup.h"

#include "base/error.h"
#include "base/json.h"

static JsonNode *find(JsonObject *object, const char *name, GType type)
{
    JsonNode *node = object ? json_object_get_member(object, name) : NULL;

    return node && json_node_get_value_type(node) == type ? node : NULL;
}

const char *pb_lookup_string(JsonObject *object, const char *name)
{
    JsonNode *node = find(object, name, G_TYPE_STRING);

    return node ? json_node_get_string(node) : "";
}

gint64 pb_lookup_int(JsonObject *object, const char *name, gint64 otherwise)
{
    JsonNode *node = find(object, name, G_TYPE_INT64);

    return node ? json_node_get_int(node) : otherwise;
}

gboolean pb_lookup_is(JsonObject *object, const char *name, const char *value)
{
    return g_str_equal(pb_lookup_string(object, name), value);
}

gboolean pb_lookup_is_true(JsonObject *object, const char *name, gboolean otherwise)
{
    JsonNode *node = find(object, name, G_TYPE_BOOLEAN);

    return node ? json_node_get_boolean(node) : otherwise;
}

JsonObject *pb_lookup_object(JsonObject *object, const char *name)
{
    JsonNode *node = find(object, name, JSON_TYPE_OBJECT);

    return node ? json_node_get_object(node) : NULL;
}

static GPtrArray *find_elements(JsonObject *object, const char *name, GType type)
{
    JsonNode *node = find(object, name, JSON_TYPE_ARRAY);
    JsonArray *array = node ? json_node_get_array(node) : NULL;
    GPtrArray *elements = g_ptr_array_new();

    for (guint i = 0; array && i < json_array_get_length(array); i++) {
        if (json_node_get_value_type(json_array_get_element(array, i)) == type)
            g_ptr_array_add(elements, json_array_get_element(array, i));
    }
    return elements;
}

GPtrArray *pb_lookup_objects(JsonObject *object, const char *name)
{
    GPtrArray *elements = find_elements(object, name, JSON_TYPE_OBJECT);

    for (guint i = 0; i < elements->len; i++)
        elements->pdata[i] = json_node_get_object(elements->pdata[i]);
    return elements;
}

GStrv pb_lookup_strings(JsonObject *object, const char *name)
{
    g_autoptr(GPtrArray) elements = find_elements(object, name, G_TYPE_STRING);
    GStrv strings = g_new0(char *, elements->len + 1);

    for (guint i = 0; i < elements->len; i++)
        strings[i] = json_node_dup_string(elements->pdata[i]);
    return strings;
}

JsonObject *pb_json_parse_object(const char *text, GError **error)
{
    g_autoptr(JsonNode) node = json_from_string(text, NULL);

    if (node && JSON_NODE_HOLDS_OBJECT(node))
        return json_node_dup_object(node);
    pb_fail(error, PB_ERROR_FAILED, "the broker's answer is not a JSON object");
    return NULL;
}

char *pb_json_object_to_text(JsonObject *object)
{
    g_autoptr(JsonNode) node = json_node_init_object(json_node_alloc(), object);

    return pb_json_to_text(node, FALSE);
}
