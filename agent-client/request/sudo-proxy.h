/* Translates sudo-proxy's dialect. It trusts nothing about its input, and changes only what it
 * knows: the caller validates the outcome. */
#pragma once

#include <json-glib/json-glib.h>

/* Takes a request or a bare plan, which it changes, and gives a request. */
JsonObject *pb_sudo_proxy_convert(JsonNode *input, GError **error);
