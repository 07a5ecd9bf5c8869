/* A model's part: calls of planctl mcp, through a client of the official SDK. Formats are those of
 * pbt_json(). */
#pragma once

#include "harness.h"

#define DRIVER PBT_SOURCE "/tests/clients/mcp/drive.js"
#define DATA "structuredContent."

/* `flavour` is as for the driver, which also says what an order is. */
PbtProcess *connect_as(const char *user, const char *flavour);
void order(PbtProcess *agent, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Whether collect() would return at once. Progress is no answer. */
gboolean is_answered(PbtProcess *agent, const char *tag);
JsonObject *collect(PbtProcess *agent, const char *tag);

/* The format gives the members of the arguments. */
JsonObject *call(PbtProcess *agent, const char *tool, const char *format, ...) G_GNUC_PRINTF(3, 4);
const char *summary(JsonObject *result);
