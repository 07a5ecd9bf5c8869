/* The plan that undoes a job. The broker writes it, and it is then sent like any other. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/request/input.h"

/* Makes `input` that plan, or says why there is none. */
gboolean pb_undo_prepare(PbConnection *broker, const char *job, PbInput *input, GError **error);
