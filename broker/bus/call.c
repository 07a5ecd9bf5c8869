#include "bus/call.h"

#include "common/cleanup.h"

#include <gio/gunixfdlist.h>

struct PbCall {
    PbOwed owed;
    PbPeer *peer;
    guint32 serial; /* 0 when no reply is wanted */
    char *job;
    GVariant *arguments;
    gboolean holds_place;

    PbReplyBuilder builder;
    GVariant *body;
    GError *error;
    GUnixFDList *fds;
};

guint32 pb_call_get_reply_serial(GDBusMessage *message)
{
    return g_dbus_message_get_flags(message) & G_DBUS_MESSAGE_FLAGS_NO_REPLY_EXPECTED
               ? 0
               : g_dbus_message_get_serial(message);
}

PbCall *pb_call_new_bare(PbPeer *peer, guint32 serial)
{
    PbCall *call = g_new0(PbCall, 1);

    call->peer = pb_peer_ref(peer);
    call->serial = serial;
    pb_user_hold(pb_call_get_user(call), PB_HOLDING_CALL);
    return call;
}

PbCall *pb_call_new(PbPeer *peer, GDBusMessage *message)
{
    GVariant *body = g_dbus_message_get_body(message);
    PbCall *call = pb_call_new_bare(peer, pb_call_get_reply_serial(message));

    call->arguments = body ? g_variant_ref(body) : NULL;
    return call;
}

static void call_free(PbOwed *owed)
{
    PbCall *call = (PbCall *)owed;

    pb_call_leave_place(call);
    pb_user_release(pb_call_get_user(call), PB_HOLDING_CALL);
    pb_peer_unref(call->peer);
    pb_call_drop_arguments(call);
    g_clear_pointer(&call->body, g_variant_unref);
    g_clear_error(&call->error);
    g_clear_object(&call->fds);
    g_free(call->job);
    g_free(call);
}

PbPeer *pb_call_get_peer(const PbCall *call)
{
    return call->peer;
}

PbUser *pb_call_get_user(const PbCall *call)
{
    return pb_peer_get_user(call->peer);
}

uid_t pb_call_get_uid(const PbCall *call)
{
    return pb_user_get_uid(pb_call_get_user(call));
}

GVariant *pb_call_get_arguments(const PbCall *call)
{
    return call->arguments;
}

void pb_call_drop_arguments(PbCall *call)
{
    g_clear_pointer(&call->arguments, g_variant_unref);
}

const char *pb_call_get_job(const PbCall *call)
{
    return call->job;
}

void pb_call_set_job(PbCall *call, const char *job)
{
    g_free(call->job);
    call->job = g_strdup(job);
}

gboolean pb_call_take_place(PbCall *call, const PbConfig *config, GError **error)
{
    call->holds_place = pb_user_take_place(pb_call_get_user(call), config, error);
    return call->holds_place;
}

void pb_call_leave_place(PbCall *call)
{
    if (call->holds_place)
        pb_user_leave_place(pb_call_get_user(call));
    call->holds_place = FALSE;
}

void pb_call_pass_place_on(PbCall *call)
{
    call->holds_place = FALSE;
}

static GDBusMessage *build_reply(PbOwed *owed, const GError *instead)
{
    PbCall *call = (PbCall *)owed;
    GDBusMessage *reply = g_dbus_message_new();

    if (instead) {
        g_clear_error(&call->error);
        call->error = g_error_copy(instead);
    }

    GVariant *built = call->builder && !call->error ? call->builder(call, &call->error) : NULL;
    if (built)
        call->body = g_variant_ref_sink(built);
    if (!call->error && call->body && g_variant_get_size(call->body) > PB_MAX_REPLY_BYTES)
        pb_fail(&call->error, PB_ERROR_LIMIT_EXCEEDED, "the reply is too large for the bus");
    g_dbus_message_set_message_type(reply, call->error ? G_DBUS_MESSAGE_TYPE_ERROR
                                                       : G_DBUS_MESSAGE_TYPE_METHOD_RETURN);
    g_dbus_message_set_flags(reply, G_DBUS_MESSAGE_FLAGS_NO_REPLY_EXPECTED);
    g_dbus_message_set_reply_serial(reply, call->serial);
    g_dbus_message_set_destination(reply, pb_peer_get_subject(call->peer).bus_name);
    if (call->error) {
        g_autofree char *name = pb_error_to_bus_name(call->error);

        g_debug("call %u of %s fails with %s", call->serial, g_dbus_message_get_destination(reply),
                name);
        g_dbus_message_set_error_name(reply, name);
        g_dbus_message_set_body(
            reply, g_variant_new("(@s)", g_variant_new_take_string(
                                             g_utf8_make_valid(call->error->message, -1))));
    } else {
        g_dbus_message_set_body(reply, call->body);
        g_dbus_message_set_unix_fd_list(reply, call->fds);
    }
    return reply;
}

void pb_call_answer_with(PbCall *call, PbReplyBuilder builder)
{
    call->owed = (PbOwed){call->error != NULL, call->fds != NULL, build_reply, call_free};
    call->builder = builder;
    if (call->serial == 0 || pb_peer_has_left(call->peer))
        call_free(&call->owed);
    else
        pb_budget_send(call->peer, &call->owed);
}

void pb_call_answer_with_fds(PbCall *call, PbReplyBuilder builder)
{
    call->fds = g_unix_fd_list_new();
    pb_call_answer_with(call, builder);
}

gboolean pb_call_pass_fd(PbCall *call, int fd, GError **error)
{
    pb_autofd int own = fd;

    return own >= 0 && (g_unix_fd_list_append(call->fds, own, NULL) >= 0 ||
                        pb_fail_errno(error, "pass a socket"));
}

void pb_call_answer(PbCall *call, GVariant *body)
{
    call->body = body ? g_variant_ref_sink(body) : NULL;
    pb_call_answer_with(call, NULL);
}

void pb_call_refuse(PbCall *call, const GError *error)
{
    call->error = g_error_copy(error);
    pb_call_drop_arguments(call);
    /* A flood that ignores the bus's own limit on calls gets no growing queue of errors. */
    if (pb_budget_count_waiting(call->peer) >= PB_MAX_CALLS_PER_USER)
        call->serial = 0;
    pb_call_answer_with(call, NULL);
}

void pb_call_fail(PbCall *call, PbError code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autoptr(GError) error = g_error_new_valist(PB_ERROR, (int)code, format, arguments);
    va_end(arguments);
    pb_call_refuse(call, error);
}
