/* Makes the request that runs an input, so that sending the same input under the same id joins the
 * first job. What counts is what the caller gave, and nothing that was read from the machine. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/request/input.h"

/* pb_prepare_draft(), for a request that is to be submitted. With an id, it gets a "source". If the
 * broker has that job already, nothing is compiled, and the draft only names it. A broker that is
 * too old to know of sources gets none. */
PbDraft *pb_retry_prepare_draft(PbConnection *broker, const PbInput *input, GError **error);
