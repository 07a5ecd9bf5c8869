/* An agent's file of settings in JSON. It trusts nothing about the file, and an error names it. */
#pragma once

#include <json-glib/json-glib.h>

/* Its text, which is empty for a file that is not there. */
char *pb_settings_read_text(const char *path, gsize *length, GError **error);

/* A file that is not there, or blank, gives an empty object. */
JsonObject *pb_settings_read(const char *path, GError **error);

gboolean pb_settings_check_writable(const char *path, GError **error);

/* Replaces the file at once. Its mode stays, and so does a link to it. */
gboolean pb_settings_write(const char *path, JsonObject *settings, GError **error);
