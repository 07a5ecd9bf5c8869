#include "agent-client/request/undo.h"

#include "agent-client/connection/broker.h"
#include "base/lookup.h"

#include <glib/gi18n.h>

static gboolean explain_absence(PbConnection *broker, const char *job, JsonObject *changes,
                                GError **error)
{
    g_autoptr(PbSnapshot) result = pb_broker_read_job(broker, job, error);
    g_auto(GStrv) caveats = pb_lookup_strings(changes, "caveats");

    if (!result)
        return FALSE;
    if (!pb_snapshot_has_ended(result) || !pb_lookup_is_true(changes, "complete", TRUE))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("job %s is still running; wait for it or cancel it first"), job);
    if (caveats[0])
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("nothing of job %s can be undone. %s"),
                       job, caveats[0]);
    return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                   result->changed[0]
                       ? _("the copies of job %s are not kept, so it cannot be undone")
                   : result->rolled_back ? _("job %s has been rolled back already")
                                         : _("job %s changed no file that the broker kept"),
                   job);
}

gboolean pb_undo_prepare(PbConnection *broker, const char *job, PbInput *input, GError **error)
{
    g_autoptr(JsonObject) changes = pb_broker_read_changes(broker, job, FALSE, NULL, error);
    JsonObject *plan = pb_lookup_object(changes, "undo");

    if (!plan)
        return changes && explain_absence(broker, job, changes, error);
    input->json = pb_json_object_to_text(plan);
    input->cwd = g_strdup("/");
    return TRUE;
}
