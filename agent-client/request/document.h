/* A request that the caller wrote as JSON. */
#pragma once

#include <json-glib/json-glib.h>

/* Gives a request that has a "plan", for planctl's options to be added to. The text is validated
 * as it was written, so that an error names a place in it. Which variables a plan may set is left
 * for the broker to say. */
JsonObject *pb_document_read(const char *json, GError **error);
