#include "agent-client/connection/snapshot.h"

#include "agent-client/connection/received.h"
#include "base/lookup.h"

static PbFailedItem *read_failed_items(JsonObject *step)
{
    g_autoptr(GPtrArray) items = pb_lookup_objects(step, "items");
    PbFailedItem *failed = g_new0(PbFailedItem, items->len + 1);
    guint count = 0;

    for (guint i = 0; i < items->len; i++) {
        const char *error = pb_lookup_string(items->pdata[i], "error");

        if (*error)
            failed[count++] = (PbFailedItem){pb_lookup_string(items->pdata[i], "item"), error};
    }
    return failed;
}

static PbStepSnapshot read_step(JsonObject *step)
{
    const char *state = pb_lookup_string(step, "state");
    const char *program = pb_lookup_string(step, "program");
    const PbStepState known = pb_names_find(PB_STEP_STATE_NAMES, state, PB_STEP_UNKNOWN);
    const gboolean filled =
        json_object_has_member(step, "template") &&
        (known == PB_STEP_RUNNING || known == PB_STEP_EXITED || known == PB_STEP_KILLED);

    return (PbStepSnapshot){
        .number = (int)pb_lookup_int(step, "step", 0),
        .program = *program ? program : pb_lookup_string(step, "operation"),
        .runs = (int)pb_lookup_int(step, "runs", 0),
        .filled = filled ? pb_lookup_strings(step, "argv") : NULL,
        .state = known,
        .state_name = state,
        .exit_code = (int)pb_lookup_int(step, "exit_code", 0),
        .signal = (int)pb_lookup_int(step, "signal", 0),
        .duration_ms = pb_lookup_int(step, "duration_ms", 0),
        .leftovers = (int)pb_lookup_int(step, "leftovers_ended", 0),
        .limit_hit = pb_lookup_string(step, "limit_hit"),
        .error = pb_lookup_string(step, "error"),
        .missed_terminal = pb_lookup_string(pb_lookup_object(step, "missed_terminal"), "program"),
        .instead = pb_lookup_string(pb_lookup_object(step, "missed_terminal"), "instead"),
        .failed_items = read_failed_items(step),
    };
}

static PbStreamSnapshot read_stream(JsonObject *result, const char *stream)
{
    g_autofree char *bytes = g_strconcat(stream, "_bytes", NULL);
    g_autofree char *dropped = g_strconcat(stream, "_dropped", NULL);
    JsonObject *gap = pb_lookup_object(result, dropped);

    return (PbStreamSnapshot){pb_lookup_int(result, bytes, 0), pb_lookup_int(gap, "from", 0),
                              pb_lookup_int(gap, "to", 0)};
}

static void read_question(PbSnapshot *snapshot)
{
    JsonObject *approval = pb_lookup_object(snapshot->json, "approval");
    const gboolean first = snapshot->state == PB_JOB_PENDING;

    snapshot->question = first ? 1 : (guint)pb_lookup_int(approval, "question", 0);
    snapshot->is_later = !first && snapshot->question > 0;
    snapshot->asks = approval && snapshot->question > 0;
    snapshot->lacks_requester = approval && snapshot->question == 0;
    snapshot->may_ask_again = json_object_has_member(snapshot->json, "may_ask_again");
    snapshot->dialog_approved = (guint)pb_lookup_int(snapshot->json, "dialog_approved", 0);
    if (pb_lookup_is(approval, "via", "console"))
        snapshot->dialog = pb_names_find(PB_DIALOG_STATE_NAMES, pb_lookup_string(approval, "why"),
                                         PB_DIALOG_POLICY);
    snapshot->expires_in = pb_lookup_int(approval, "expires_in", 0);
}

static void read_decision(PbSnapshot *snapshot)
{
    JsonObject *error = pb_lookup_object(snapshot->json, "error");

    snapshot->authority_name = pb_lookup_string(snapshot->json, "authorized_by");
    snapshot->authorized = *snapshot->authority_name != '\0';
    snapshot->approver = pb_lookup_string(snapshot->json, "approver");
    snapshot->error_name = pb_lookup_string(error, "code");
    snapshot->error = error ? pb_error_from_name(snapshot->error_name) : PB_ERROR_NONE;
    snapshot->error_message = pb_lookup_string(error, "message");
}

static void read_grant(PbSnapshot *snapshot)
{
    JsonObject *terms = pb_lookup_object(snapshot->json, "terms");

    snapshot->grant = pb_lookup_string(snapshot->json, "grant");
    snapshot->granted_by = pb_lookup_string(snapshot->json, "granted_by");
    snapshot->is_grant = terms != NULL;
    snapshot->grant_expires_in = pb_lookup_int(terms, "expires_in", 0);
    snapshot->is_in_force = snapshot->state == PB_JOB_RUNNING && snapshot->grant_expires_in > 0;
}

static void read_changes(PbSnapshot *snapshot)
{
    JsonObject *confirmation = pb_lookup_object(snapshot->json, "confirmation");
    JsonObject *changes = pb_lookup_object(snapshot->json, "changes");

    snapshot->needs_confirmation = confirmation != NULL;
    snapshot->awaits_confirmation = *pb_lookup_string(confirmation, "command") != 0;
    snapshot->confirm_expires_in = pb_lookup_int(confirmation, "expires_in", 0);
    snapshot->changed = pb_lookup_strings(changes, "files");
    snapshot->can_be_undone = *pb_lookup_string(changes, "undo") != 0;
    snapshot->rolled_back = pb_lookup_is_true(changes, "rolled_back", FALSE);
    snapshot->not_undone = pb_lookup_strings(changes, "problems");
}

PbSnapshot *pb_snapshot_new(JsonObject *result)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(result, "steps");
    const char *state = pb_lookup_string(result, "state");
    PbSnapshot snapshot = {
        .json = json_object_ref(result),
        .job = pb_lookup_string(result, "job"),
        .digest = pb_lookup_string(result, "digest"),
        .requester = pb_lookup_string(result, "requester"),
        .label = pb_lookup_string(result, "label"),
        .reason = pb_lookup_string(result, "reason"),
        .summary = pb_lookup_string(result, "summary"),
        .created = pb_lookup_int(result, "created", 0),
        .state = pb_names_find(PB_JOB_STATE_NAMES, state, PB_JOB_FAILED),
        .state_name = state,
        .exit_code = (int)pb_lookup_int(result, "exit_code", PB_STATUS_REFUSED),
        .steps = g_new(PbStepSnapshot, steps->len),
        .step_count = steps->len,
        .suspension = (guint)pb_lookup_int(result, "suspended", 0),
        .joined_output = json_object_has_member(result, "joined_output"),
    };

    read_question(&snapshot);
    read_decision(&snapshot);
    read_grant(&snapshot);
    read_changes(&snapshot);
    for (guint i = 0; i < steps->len; i++)
        snapshot.steps[i] = read_step(steps->pdata[i]);
    for (guint i = 0; i < PB_STREAM_COUNT; i++)
        snapshot.streams[i] = read_stream(result, PB_STREAM_NAMES[i]);
    return g_memdup2(&snapshot, sizeof snapshot);
}

PbSnapshot *pb_snapshot_parse(const char *json, GError **error)
{
    g_autoptr(JsonObject) result = pb_received_parse(json, error);

    return result ? pb_snapshot_new(result) : NULL;
}

void pb_snapshot_free(PbSnapshot *snapshot)
{
    for (guint i = 0; i < snapshot->step_count; i++) {
        g_strfreev(snapshot->steps[i].filled);
        g_free(snapshot->steps[i].failed_items);
    }
    g_free(snapshot->steps);
    g_strfreev(snapshot->changed);
    g_strfreev(snapshot->not_undone);
    json_object_unref(snapshot->json);
    g_free(snapshot);
}

gboolean pb_snapshot_has_ended(const PbSnapshot *snapshot)
{
    return snapshot->state > PB_JOB_RUNNING;
}
