/* The request for a grant. */
#pragma once

#include "agent-client/request/input.h"
#include "plan/language/grant.h"

/* Reads "90s", "30m", "2 h" or "1h30min". */
gboolean pb_grant_parse_time(const char *text, guint *seconds, GError **error);

/* Of `input` it takes the reason, the label and the id. */
char *pb_grant_write_request(const PbGrantTerms *terms, const PbInput *input);
