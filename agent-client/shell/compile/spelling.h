/* Writes the terms of a whole plan as JSON, and gives each value and label a name of its own. */
#pragma once

#include "agent-client/shell/model/nodes.h"

void pb_spell_plan(const PbScope *scope, JsonObject *plan);
