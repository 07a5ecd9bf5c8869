/* Refuses a plan that the broker would refuse, while the error can still name the script's line. */
#pragma once

#include "agent-client/shell/model/scope.h"

#include <json-glib/json-glib.h>

/* The number and the depth of the nodes. */
gboolean pb_verify_size(const PbScope *scope, JsonObject *plan);

/* That, and all the rest. */
void pb_verify_plan(const PbScope *scope, JsonObject *plan);
