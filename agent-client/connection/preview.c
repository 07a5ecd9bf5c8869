#include "agent-client/connection/preview.h"

#include "agent-client/connection/received.h"
#include "base/lookup.h"

static PbDecision read_verdict(JsonObject *object, const char *member)
{
    const PbDecision decision =
        pb_names_find(PB_DECISION_NAMES, pb_lookup_string(object, member), PB_DECISION_NONE);

    return decision == PB_DECISION_NONE ? PB_DECISION_DENY : decision;
}

static void read_actions(GArray *actions, JsonObject *checked, PbActionPreview subject)
{
    g_autofree char **names = pb_lookup_strings(checked, "actions");

    for (gsize i = 0; names[i]; i++) {
        subject.action = names[i];
        subject.granted = json_object_has_member(checked, "granted");
        subject.decision = read_verdict(pb_lookup_object(checked, "answers"), names[i]);
        g_array_append_val(actions, subject);
    }
}

PbPreview *pb_preview_parse(const char *json, GError **error)
{
    JsonObject *object = pb_received_parse(json, error);

    if (!object)
        return NULL;

    g_autoptr(GPtrArray) steps = pb_lookup_objects(object, "steps");
    g_autoptr(GPtrArray) files = pb_lookup_objects(object, "files");
    g_autoptr(GPtrArray) restores = pb_lookup_objects(object, "restores");
    JsonObject *requester = pb_lookup_object(object, "requester");
    PbPreview preview = {
        .json = object,
        .rows = pb_rows_from_preview(object),
        .may_ask_again = json_object_has_member(object, "may_ask_again"),
        .label = pb_lookup_string(object, "label"),
        .reason = pb_lookup_string(object, "reason"),
        .parent = pb_lookup_string(object, "parent"),
        .requester = pb_lookup_string(requester, "user"),
        .requester_uid = (guint)pb_lookup_int(requester, "uid", -1),
        .requester_pid = (int)pb_lookup_int(requester, "pid", 0),
        .timeout = pb_lookup_int(object, "timeout", 0),
        .decision = read_verdict(object, "decision"),
        .grant = pb_lookup_string(object, "grant"),
        .is_grant = json_object_has_member(object, "terms"),
        .steps = g_new(PbStepPreview, steps->len),
        .step_count = steps->len,
        .actions = g_array_new(FALSE, FALSE, sizeof(PbActionPreview)),
    };

    for (guint i = 0; i < steps->len; i++) {
        JsonObject *step = steps->pdata[i];

        preview.steps[i] =
            (PbStepPreview){pb_lookup_string(step, "user"), pb_lookup_strings(step, "flags")};
        preview.wants_terminal |= json_object_has_member(step, "wants_terminal");
        preview.needs_terminal |= pb_lookup_is(step, "wants_terminal", "surely");
        read_actions(preview.actions, step,
                     (PbActionPreview){.step = (int)pb_lookup_int(step, "step", 0)});
    }
    g_ptr_array_extend(files, restores, NULL, NULL);
    for (guint i = 0; i < files->len; i++)
        read_actions(preview.actions, files->pdata[i],
                     (PbActionPreview){.path = pb_lookup_string(files->pdata[i], "path")});
    read_actions(preview.actions, pb_lookup_object(object, "computing"), (PbActionPreview){0});
    return g_memdup2(&preview, sizeof preview);
}

void pb_preview_free(PbPreview *preview)
{
    for (guint i = 0; i < preview->step_count; i++)
        g_strfreev(preview->steps[i].flags);
    for (guint i = 0; i < preview->actions->len; i++)
        g_free(g_array_index(preview->actions, PbActionPreview, i).action);
    g_array_unref(preview->actions);
    g_free(preview->steps);
    pb_rows_free(preview->rows);
    json_object_unref(preview->json);
    g_free(preview);
}
