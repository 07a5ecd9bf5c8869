/* Reads the JSON of a broker's answer. It trusts nothing about it, since another host may have
 * written it: what it gives is of bounded depth, and each string is UTF-8. */
#pragma once

#include <json-glib/json-glib.h>

JsonObject *pb_received_parse(const char *text, GError **error);
