/* The tools as a model sees them, and their arguments. One table gives both the schemas and the
 * checks. It does no I/O. */
#pragma once

#include "agent-client/request/filter.h"
#include "agent-client/request/input.h"

#include <json-glib/json-glib.h>

enum {
    /* Some clients end any call at 60 s. */
    PB_MCP_MAX_WAIT_SECONDS = 45,
};

typedef enum {
    PB_MCP_EXECUTE,
    PB_MCP_CHECK,
    PB_MCP_WAIT,
    PB_MCP_CANCEL_JOB,
    PB_MCP_JOBS,
    PB_MCP_GRANT,
    PB_MCP_DIFF,
    PB_MCP_UNDO,
    PB_MCP_CONFIRM,
    PB_MCP_HISTORY,
} PbMcpTool;

/* Strings are NULL, and these two numbers -1, where not given. */
typedef struct {
    PbMcpTool tool;
    PbInput input;
    char *host;
    char *job;
    char *stream;
    gint64 offset;
    int wait_seconds;
    int seconds; /* these two for a grant; 0 where not given */
    GStrv users;
    PbFilter filter;
} PbMcpArguments;

const char *pb_mcp_get_instructions(void);
void pb_mcp_add_tools(GString *out, const char *name);
gboolean pb_mcp_find_tool(const char *name, PbMcpTool *tool);

/* Reads the arguments of `arguments->tool`. `json` may be NULL. */
gboolean pb_mcp_arguments_read(PbMcpArguments *arguments, JsonNode *json, GError **error);
void pb_mcp_arguments_clear(PbMcpArguments *arguments);
