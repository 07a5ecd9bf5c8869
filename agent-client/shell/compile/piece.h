/* What compiling a command takes and gives. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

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
    PbPiece (*command)(PbScope *scope, const PbCommand *command, PbState state, PbMode mode);
} PbDescent;

/* A command that is to be compiled. The rest is for a simple one, once it is expanded. */
struct PbInvocation {
    const PbCommand *command;
    PbState state; /* of the shell */
    PbMode mode;
    const PbDescent *descent;

    PbState environment; /* the same as `state`, with the command's own assignments */
    const PbTerm *const *words;
    const char *const *argv; /* the same, where one that is not known is its start and PB_UNKNOWN */
    GHashTable *arrays;      /* the word NAME= -> the list, for `local NAME=(…)` and the like */
    gboolean skips_builtins;
    gboolean skips_functions;
};

#define PB_UNKNOWN "$(…)"

void pb_invocation_set_words(const PbScope *scope, PbInvocation *call, const GPtrArray *words);
PbInvocation pb_invocation_skip(const PbInvocation *call, gsize count);

/* The first word that is known only at run time, or NULL. */
const PbTerm *pb_invocation_find_unknown(const PbInvocation *call);

/* Whether the shell can be in either state is told from the node. */
PbPiece pb_piece_of(JsonObject *node, PbState state);
PbState pb_piece_merge(const PbScope *scope, PbPiece piece);

/* The scope of a subshell, a stage of a pipe or a substitution. */
PbScope pb_piece_fork(const PbScope *scope, const PbCommand *body);

/* Compiles a command so that its node has its status, though more follows. In the second, set -e
 * has no effect, as in a condition. */
PbPiece pb_piece_keep(PbScope *scope, const PbDescent *descent, const PbCommand *command,
                      PbState state);
PbPiece pb_piece_test(PbScope *scope, const PbDescent *descent, const PbCommand *command,
                      PbState state);

/* `piece`, after what the expansion of its words takes. */
PbPiece pb_piece_after(const PbExpansion *expansion, PbPiece piece);

/* `yes` and `no` need only be compiled where `condition` reaches them. */
PbPiece pb_piece_choose(const PbScope *scope, PbPiece condition, PbPiece yes, PbPiece no);

/* PbPieces that run one after the other. All but the last are settled in PB_MODE_FLOW. */
PbPiece pb_piece_fold(const PbScope *scope, const GArray *array, PbMode mode);

/* Leaves `jump` with `status`, and puts the end of `jump` after `piece`. */
PbPiece pb_piece_jump(const PbScope *scope, PbJump *jump, const char *hint, const PbTerm *status,
                      PbState state);
PbPiece pb_piece_land(const PbScope *scope, const PbJump *jump, PbPiece piece);

/* Whether the first thing that the command does may be to read $?. */
gboolean pb_piece_reads_status(const PbScope *scope, const PbState *state,
                               const PbCommand *command);
gboolean pb_piece_exits_on_error(const PbScope *scope, const PbCommand *command,
                                 const PbState *state);

/* Whether nothing follows in this shell but its trap. */
gboolean pb_piece_ends_shell(const PbScope *scope, PbMode mode);

/* For a node that ends with an exit, in `state`. */
PbPiece pb_piece_leave(PbScope *scope, JsonObject *node, PbState state);
/* The shell's last command needs no exit, but the functions around it may still never return. */
void pb_piece_end_in_call(PbScope *scope, PbState state);

/* In PB_MODE_FLOW, `succeeded` becomes the state in which the shell goes on. */
PbPiece pb_piece_settle(PbScope *scope, const PbCommand *command, PbPiece piece, PbMode mode);

PbPiece pb_builtin_refuse(const PbScope *scope, const PbInvocation *call);
