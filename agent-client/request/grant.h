/* The request for a grant, and the offer of one. */
#pragma once

#include "agent-client/connection/broker.h"
#include "agent-client/request/input.h"
#include "plan/language/grant.h"

/* Reads "90s", "30m", "2 h" or "1h30min". */
gboolean pb_grant_parse_time(const char *text, guint *seconds, GError **error);

/* Of `input` it takes the reason, the label and the id. */
char *pb_grant_write_request(const PbGrantTerms *terms, const PbInput *input);

typedef struct {
    gboolean (*approve)(const char *grant, const PbPreview *preview, gpointer data, GError **error);
    gpointer data;
    GCancellable *cancellable;
} PbGiver;

/* Gives the user of the pending `job` a grant, and returns its job once it is in force. An offer
 * that is not approved is taken back. */
char *pb_grant_give(PbConnection *broker, const char *job, guint seconds, const PbGiver *giver,
                    GError **error);
