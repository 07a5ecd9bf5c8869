/* Puts the chdir and umask nodes into a finished plan. One cd becomes one node around all the steps
 * and files that need its directory, because the broker holds a directory only beneath its node.
 * Where no node can cover them all, the directory is entered again only if no step can have changed
 * its path. */
#pragma once

#include "agent-client/shell/model/scope.h"

#include <json-glib/json-glib.h>

JsonObject *pb_settings_place(const PbScope *scope, JsonObject *plan);
