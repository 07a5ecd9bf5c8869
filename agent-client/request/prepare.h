/* Makes a request on the host that it is for. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/request/input.h"

/* pb_input_to_draft(), on the broker's host. A request for another host always gets an id. */
PbDraft *pb_prepare_draft(PbConnection *broker, const PbInput *input, GError **error);
