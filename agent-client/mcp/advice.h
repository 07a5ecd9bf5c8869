/* Tells a model in a few sentences where a job stands, and what to do next. It does no I/O. */
#pragma once

#include "agent-client/connection/snapshot.h"

/* `host` may be NULL. The first gives one line, with which the second begins. */
char *pb_mcp_describe_progress(const PbSnapshot *result, const char *host);
GString *pb_mcp_advise(const PbSnapshot *result, const char *host);
