/* Redirections. bash applies them from left to right, so the first becomes the outermost node. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

#include <json-glib/json-glib.h>

/* Gives nodes that still lack their "do", and adds the files that they write to the changes. */
GPtrArray *pb_redirects_compile(PbExpansion *expansion, const PbCommand *command);
gboolean pb_redirects_may_fail(const GPtrArray *redirects);
JsonObject *pb_redirects_discard_output(const PbScope *scope, JsonObject *node);

JsonObject *pb_redirects_apply(const PbScope *scope, const GPtrArray *redirects, JsonObject *node);
