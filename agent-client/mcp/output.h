/* As much of a job's output as fits an answer, in whole characters of valid UTF-8. */
#pragma once

#include "agent-client/connection/broker.h"

/* Each adds a stream to `structured`, and to `summary` how to read what is left out. The first
 * gives it as a terminal would show it, and moves `offset` on. The second gives one page as it was
 * written. */
gboolean pb_mcp_output_add(GString *summary, JsonObject *structured, PbConnection *broker,
                           const PbSnapshot *result, PbStream stream, guint64 *offset,
                           GError **error);
gboolean pb_mcp_output_add_page(GString *summary, JsonObject *structured, PbConnection *broker,
                                const PbSnapshot *result, PbStream stream, guint64 offset,
                                GError **error);

/* `length`, less a character that is cut short at the end. */
gsize pb_mcp_output_measure_whole(const char *bytes, gsize length);
/* The end of `text`, where a program says why it failed. */
const char *pb_mcp_output_find_cause(const char *text);
