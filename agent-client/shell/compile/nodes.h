/* Makes plan nodes. Where a node may be NULL, that stands for success without a step. */
#pragma once

#include "agent-client/shell/model/scope.h"

#include <json-glib/json-glib.h>

/* The arena owns the nodes. */
JsonObject *pb_emit(const PbScope *scope, const char *op);
JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv);
JsonObject *pb_emit_around(const PbScope *scope, const char *op, JsonObject *inner);
JsonObject *pb_emit_setenv(const PbScope *scope, const char *key, const char *value,
                           JsonObject *inner);
JsonObject *pb_emit_chdir(const PbScope *scope, const char *directory, JsonObject *inner);
JsonObject *pb_emit_run_as(const PbScope *scope, const char *user, JsonObject *inner);
JsonObject *pb_emit_join(const PbScope *scope, const char *op, JsonObject *first, JsonObject *rest);
JsonObject *pb_emit_negation(const PbScope *scope, JsonObject *inner);
JsonObject *pb_emit_anywhere(const PbScope *scope, JsonObject *step);
JsonObject *pb_emit_step(const PbScope *scope, JsonObject *node); /* `true` for NULL */
