#include "agent-client/request/document.h"

#include "base/error.h"
#include "base/scan.h"
#include "plan/language/request.h"
#include "plan/language/tree.h"

#include <glib/gi18n.h>

static JsonObject *plan_pipeline(JsonArray *pipeline)
{
    JsonObject *plan = pb_tree_new("pipe");
    JsonArray *stages = json_array_new();

    for (guint i = 0; i < json_array_get_length(pipeline); i++) {
        JsonObject *stage = pb_tree_new("run");

        json_object_set_member(stage, "argv", json_array_dup_element(pipeline, i));
        json_array_add_object_element(stages, stage);
    }
    json_object_set_array_member(plan, "stages", stages);
    return plan;
}

JsonObject *pb_document_read(const char *json, GError **error)
{
    static const char *const ANY_VARIABLE[] = {"*", NULL};
    g_autoptr(PbRequest) valid = pb_request_new(json, strlen(json), ANY_VARIABLE, error);
    g_autoptr(JsonNode) node = valid ? pb_scan_json(json, strlen(json), error) : NULL;
    JsonObject *request;

    if (!node)
        return NULL;
    if (pb_request_get_grant(valid)) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST,
                _("/grant: this is no plan; \"planctl task\" and the MCP tool grant ask for one"));
        return NULL;
    }
    if (json_object_has_member(json_node_get_object(node), "op")) {
        request = json_object_new();
        json_object_set_member(request, "plan", g_steal_pointer(&node));
        return request;
    }
    request = json_node_dup_object(node);
    if (json_object_has_member(request, "pipeline")) {
        json_object_set_object_member(
            request, "plan", plan_pipeline(json_object_get_array_member(request, "pipeline")));
        json_object_remove_member(request, "pipeline");
    }
    return request;
}
