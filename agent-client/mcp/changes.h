/* The answers of the tools diff and history, cut to what fits a model's context. */
#pragma once

#include "agent-client/mcp/answer.h"
#include "agent-client/request/filter.h"

gboolean pb_mcp_answer_diff(PbMcpAnswer *answer, PbConnection *broker, const char *job,
                            GError **error);
gboolean pb_mcp_answer_history(PbMcpAnswer *answer, PbConnection *broker, PbFilter filter,
                               GError **error);
