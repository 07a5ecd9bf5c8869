/* The MCP server. The main thread reads lines and keeps time, and each tool call works in a thread
 * of its own. So a call is answered in time even when the broker or another host is not answering.
 * Calls are bounded in number and in size, and one beyond that is refused before it does anything.
 */
#pragma once

#include <glib.h>

/* Serves on standard input and output, until the first ends. `host` is for calls that name none,
 * and may be NULL. */
gboolean pb_mcp_serve(const char *host, GError **error);
