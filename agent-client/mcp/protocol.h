/* MCP's messages, as text in and text out. Trusts nothing about its input, and does no I/O. Every
 * text that it gives is one JSON value without a line break.
 *
 * It speaks the revisions that begin with `initialize`, and those in which each request names its
 * own revision. */
#pragma once

#include "agent-client/mcp/tools.h"

enum {
    PB_MCP_MAX_LINE_BYTES = 8 * 1024 * 1024,
};

typedef struct {
    char *client;         /* its own name for itself in `initialize`, or NULL */
    const char *revision; /* what `initialize` agreed on, or NULL */
    gboolean stateless;   /* a request of a revision without `initialize` was served */
} PbMcpSession;

void pb_mcp_session_clear(PbMcpSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbMcpSession, pb_mcp_session_clear)

typedef enum {
    PB_MCP_REPLY,  /* send `reply` */
    PB_MCP_CALL,   /* do what `arguments` say, and answer `id` */
    PB_MCP_CANCEL, /* the client gave up on the call `id` */
} PbMcpKind;

typedef struct {
    PbMcpKind kind;
    char *reply;
    char *id;             /* JSON text */
    char *progress_token; /* JSON text, or NULL */
    gboolean stateless;   /* of a revision without `initialize` */
    PbMcpArguments arguments;
} PbMcpMessage;

void pb_mcp_message_free(PbMcpMessage *message);

/* Gives what one line asks for. The replies to a batch go back together, as one array. */
GPtrArray *pb_mcp_read(PbMcpSession *session, const char *line, gsize length, gboolean *is_batch);

/* `structured` may be NULL. */
char *pb_mcp_write_result(const PbMcpMessage *call, const char *summary, JsonObject *structured,
                          gboolean is_error);
char *pb_mcp_write_progress(const PbMcpMessage *call, guint progress, const char *status);
