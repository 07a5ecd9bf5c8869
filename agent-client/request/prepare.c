#include "agent-client/request/prepare.h"

#include "agent-client/connection/broker.h"
#include "agent-client/request/pack.h"
#include "agent-client/shell/model/world.h"
#include "base/error.h"

static GVariant *ask_relay(PbConnection *broker, const PbInput *input, GError **error)
{
    const gboolean for_tool = input->audience == PB_AUDIENCE_TOOL;
    g_autoptr(GVariant) arguments =
        g_variant_ref_sink(g_variant_new("(@a{sv})", pb_pack_input(input)));
    g_autoptr(GError) cause = NULL;
    GVariant *reply = pb_connection_call_relay(broker, for_tool ? "PrepareForTool" : "Prepare",
                                               arguments, "(sasb)", &cause);

    /* An older relay has only the first wording. */
    if (for_tool && g_error_matches(cause, PB_ERROR, PB_ERROR_FAILED))
        return pb_connection_call_relay(broker, "Prepare", arguments, "(sasb)", error);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return reply;
}

static PbDraft *prepare_remotely(PbConnection *broker, const PbInput *input, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(GVariant) reply = NULL;
    PbInput keyed = *input;
    PbDraft *draft;

    keyed.fallback_id = id;
    reply = ask_relay(broker, &keyed, error);
    if (!reply)
        return NULL;
    draft = g_new0(PbDraft, 1);
    g_variant_get(reply, "(s^asb)", &draft->request, &draft->notes, &draft->reads_stdin);
    return draft;
}

/* The variable also reaches another user's step, and a process that outlasts its job. */
static const char *find_parent(PbConnection *broker)
{
    const char *job = g_getenv("PLANBROKER_JOB");
    g_autoptr(PbSnapshot) parent = job ? pb_broker_read_job(broker, job, NULL) : NULL;
    g_autoptr(PbShellAccount) caller =
        parent ? pb_shell_world_get_real()->find_account(NULL) : NULL;

    return caller && g_str_equal(caller->name, parent->requester) ? job : NULL;
}

static PbDraft *prepare_here(PbConnection *broker, const PbInput *input, GError **error)
{
    PbInput child = *input;

    child.parent = find_parent(broker);
    return pb_input_to_draft(&child, error);
}

PbDraft *pb_prepare_draft(PbConnection *broker, const PbInput *input, GError **error)
{
    return pb_connection_get_host(broker) ? prepare_remotely(broker, input, error)
                                          : prepare_here(broker, input, error);
}
