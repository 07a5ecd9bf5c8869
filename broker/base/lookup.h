/* Reads members of the broker's answers. A missing object or member, or one of another type, gives
 * an empty value, so that a broker of another version cannot crash the client. */
#pragma once

#include <json-glib/json-glib.h>

/* Never NULL. */
const char *pb_member_string(JsonObject *object, const char *name);
gint64 pb_member_int(JsonObject *object, const char *name, gint64 otherwise);
gboolean pb_member_is(JsonObject *object, const char *name, const char *value);
JsonObject *pb_member_object(JsonObject *object, const char *name);

/* The objects in an array member, which `object` still owns. */
GPtrArray *pb_member_objects(JsonObject *object, const char *name);
GStrv pb_member_strings(JsonObject *object, const char *name);

/* Reads a JSON object that the broker or journalctl wrote. */
JsonObject *pb_member_parse(const char *text, GError **error);
char *pb_member_to_text(JsonObject *object);
