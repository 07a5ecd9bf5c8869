#include "agent-client/connection/received.h"

#include "base/error.h"
#include "base/scan.h"

#include <string.h>

JsonObject *pb_received_parse(const char *text, GError **error)
{
    g_autoptr(JsonNode) node = pb_scan_own_json(text, strlen(text), NULL);

    if (node && JSON_NODE_HOLDS_OBJECT(node))
        return json_node_dup_object(node);
    pb_fail(error, PB_ERROR_FAILED, "the broker's answer is not a JSON object");
    return NULL;
}
