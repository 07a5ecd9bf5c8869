/* Finishes a plan. The compiler leaves a place for every assignment and keeps every status, since
 * it cannot know yet what will be read. What nothing reads goes here. */
#pragma once

#include "agent-client/shell/model/nodes.h"

JsonObject *pb_tidy_plan(const PbScope *scope, JsonObject *plan);
