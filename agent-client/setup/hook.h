/* What an agent's hook answers. It trusts nothing about the event, runs nothing that it names, and
 * never says "allow": the agent's own questions and sandbox stay as they are. It helps a model
 * along, and is no guard. */
#pragma once

#include "agent-client/setup/agents.h"

#include <json-glib/json-glib.h>

/* Gives the text for standard output, which may be empty. At a session's start it writes to the
 * file that the agent names in its environment. */
char *pb_hook_answer(const PbAgent *agent, JsonObject *event, GError **error);
