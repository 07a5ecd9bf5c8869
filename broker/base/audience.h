/* Who reads a message. Advice names what its reader can use. */
#pragma once

typedef enum {
    PB_AUDIENCE_COMMAND_LINE, /* has planctl's commands and options */
    PB_AUDIENCE_TOOL,         /* has the MCP server's tools and their arguments */
} PbAudience;
