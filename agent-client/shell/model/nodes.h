/* Makes plan nodes. Where a node may be NULL, that stands for success without a step. */
#pragma once

#include "agent-client/shell/model/scope.h"

#include <json-glib/json-glib.h>

typedef enum {
    PB_NEED_DIRECTORY,
    PB_NEED_UMASK,
    PB_NEED_COUNT,
} PbNeed;

/* What is remembered of a node until the plan is whole. Every step has one. */
typedef struct {
    PbScope scope; /* as it was at the node's command */
    PbMoment moment;
    /* The first member of a PbShellDirectory and of a PbShellUmask, or NULL if any will do. */
    const PbMoment *needs[PB_NEED_COUNT];
    gboolean is_step;
    const char *missing; /* the step's program, if there is none of that name */
} PbMark;

enum {
    PB_PREVIOUS_STATUS = -1,
};

/* The arena owns the nodes. */
JsonObject *pb_emit(const PbScope *scope, const char *op);
JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv);
JsonObject *pb_emit_exit(const PbScope *scope, int status);
JsonObject *pb_emit_around(const PbScope *scope, const char *op, JsonObject *inner);
JsonObject *pb_emit_setenv(const PbScope *scope, const char *key, const char *value,
                           JsonObject *inner);
JsonObject *pb_emit_chdir(const PbScope *scope, const char *directory, JsonObject *inner);
JsonObject *pb_emit_umask(const PbScope *scope, unsigned mask, JsonObject *inner);
JsonObject *pb_emit_join(const PbScope *scope, const char *op, JsonObject *first, JsonObject *rest);
JsonObject *pb_emit_negation(const PbScope *scope, JsonObject *inner);

/* Still without its "do". */
JsonObject *pb_emit_run_as(const PbScope *scope, const char *user);

/* `node`, with `true` before it or in its place if it has no step. */
JsonObject *pb_emit_step(const PbScope *scope, JsonObject *node);

/* Leaves the shell if `node` fails, with its status. */
JsonObject *pb_emit_or_exit(const PbScope *scope, JsonObject *node);

/* Keeps an exit in `node` from leaving more than `node`. */
JsonObject *pb_emit_block(const PbScope *scope, JsonObject *node);

/* Gives the node a mark, unless it has one. No later cd or umask is put around a marked node. */
PbMark *pb_mark_node(const PbScope *scope, JsonObject *node);
void pb_mark_need(const PbScope *scope, JsonObject *node, const PbState *state, PbNeed need);

/* The node's own mark, and the first at or beneath it. Either may be NULL. */
const PbMark *pb_mark_get(const PbCompiler *compiler, JsonObject *node);
const PbMark *pb_mark_find_first(const PbCompiler *compiler, JsonObject *node);
