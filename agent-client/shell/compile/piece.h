/* What compiling a command takes and gives. */
#pragma once

#include "agent-client/shell/model/scope.h"

#include <json-glib/json-glib.h>

typedef enum {
    PB_MODE_STATUS, /* the node's status is the command's */
    PB_MODE_FLOW,   /* more commands follow: all that counts is whether the shell goes on */
} PbMode;

typedef struct {
    JsonObject *node; /* NULL succeeds without a step */
    PbState succeeded, failed;
    gboolean stops; /* for PB_MODE_FLOW: the shell ends exactly if the node fails */
} PbPiece;

typedef struct PbInvocation PbInvocation;

/* A command can hold commands, as `sudo`, `command` and `sh -c` do. These compile them. */
typedef struct {
    PbPiece (*call)(PbScope *scope, const PbInvocation *call);
    JsonObject *(*shell)(PbScope *scope, const PbCommand *list, PbState state);
} PbDescent;

/* A simple command once expanded. */
struct PbInvocation {
    const PbCommand *command;
    const char *const *argv;
    PbState state;       /* of the shell */
    PbState environment; /* the same with the command's own assignments */
    PbMode mode;
    const PbDescent *descent;
    gboolean skips_builtins;
};

PbPiece pb_piece_of(JsonObject *node, PbState state);
gboolean pb_piece_exits_on_error(const PbScope *scope, const PbCommand *command,
                                 const PbState *state);

/* Whether nothing follows in this shell but its trap. */
gboolean pb_piece_ends_shell(const PbScope *scope, PbMode mode);

/* For a node that ends with an exit, in `state`. */
PbPiece pb_piece_leave(PbScope *scope, JsonObject *node, PbState state);

/* In PB_MODE_FLOW, `succeeded` becomes the state in which the shell goes on. */
PbPiece pb_piece_settle(PbScope *scope, const PbCommand *command, PbPiece piece, PbMode mode);

PbPiece pb_builtin_refuse(const PbScope *scope, const PbInvocation *call);
