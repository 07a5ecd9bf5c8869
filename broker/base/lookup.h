/* Reads members of JSON whose shape is not certain. A missing object or member, or one of another
 * type, gives an empty value, so that what another version wrote cannot crash its reader. */
#pragma once

#include <json-glib/json-glib.h>

/* Never NULL. */
const char *pb_lookup_string(JsonObject *object, const char *name);
gint64 pb_lookup_int(JsonObject *object, const char *name, gint64 otherwise);
gboolean pb_lookup_is(JsonObject *object, const char *name, const char *value);
gboolean pb_lookup_is_true(JsonObject *object, const char *name, gboolean otherwise);
JsonObject *pb_lookup_object(JsonObject *object, const char *name);

/* The objects in an array member, which `object` still owns. */
GPtrArray *pb_lookup_objects(JsonObject *object, const char *name);
GStrv pb_lookup_strings(JsonObject *object, const char *name);

/* Reads a JSON object that the broker or journalctl wrote. */
JsonObject *pb_json_parse_object(const char *text, GError **error);
char *pb_json_object_to_text(JsonObject *object);
