/* planbroker's entries among an agent's settings: the MCP server, and the hooks. It changes
 * nothing else in them. Pure. */
#pragma once

#include "agent-client/setup/agents.h"

#include <json-glib/json-glib.h>

#define PB_SESSION_EVENT "SessionStart"

/* The name of a member that has another type than the agent gives it, or NULL. Only where there is
 * none may the other functions be called. */
const char *pb_entries_find_misfit(const PbAgent *agent, JsonObject *settings);

gboolean pb_entries_have_server(JsonObject *settings);
void pb_entries_set_server(JsonObject *settings, gboolean present);

/* The events for which the agent needs the hook. Free only the array. */
const char **pb_entries_list_events(const PbAgent *agent);
char *pb_entries_spell_hook(const PbAgent *agent);

/* Where the hook is among that event's, as "GROUP:HANDLER", or NULL. */
char *pb_entries_find_hook(const PbAgent *agent, JsonObject *settings, const char *event);
void pb_entries_add_hook(const PbAgent *agent, JsonObject *settings, const char *event);
void pb_entries_remove_hook(const PbAgent *agent, JsonObject *settings, const char *event);
