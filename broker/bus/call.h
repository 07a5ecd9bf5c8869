/* A method call, from its arrival until its one reply is sent within the budget. */
#pragma once

#include "base/error.h"
#include "bus/budget.h"

enum {
    PB_MAX_CALLS_PER_USER = 1024,
};

typedef struct PbCall PbCall;

/* Returns the reply's body, or NULL with `error`. */
typedef GVariant *(*PbReplyBuilder)(PbCall *call, GError **error);

PbCall *pb_call_new(PbPeer *peer, GDBusMessage *message);

/* What a reply to the message must name, or 0 when none is wanted. */
guint32 pb_call_get_reply_serial(GDBusMessage *message);

/* A call of which only that was kept, to be refused. */
PbCall *pb_call_new_bare(PbPeer *peer, guint32 serial);

PbPeer *pb_call_get_peer(const PbCall *call);
PbUser *pb_call_get_user(const PbCall *call);
uid_t pb_call_get_uid(const PbCall *call);

/* NULL for a call without any, and once they are dropped to save memory. */
GVariant *pb_call_get_arguments(const PbCall *call);
void pb_call_drop_arguments(PbCall *call);

/* The id of the job that the call is about, or NULL. */
const char *pb_call_get_job(const PbCall *call);
void pb_call_set_job(PbCall *call, const char *job);

/* Takes one of its user's places until it is answered, or until it lets go of the place. */
gboolean pb_call_take_place(PbCall *call, const PbConfig *config, GError **error);
void pb_call_leave_place(PbCall *call);

/* The place stays taken, for the job that the call has made. */
void pb_call_pass_place_on(PbCall *call);

/* Each of these takes the call. */
void pb_call_answer_with(PbCall *call, PbReplyBuilder builder);
void pb_call_answer(PbCall *call, GVariant *body);
void pb_call_refuse(PbCall *call, const GError *error);
void pb_call_fail(PbCall *call, PbError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, for a builder that passes descriptors. pb_call_pass_fd() takes `fd`, which may be -1
 * with `error` set already. */
void pb_call_answer_with_fds(PbCall *call, PbReplyBuilder builder);
gboolean pb_call_pass_fd(PbCall *call, int fd, GError **error);
