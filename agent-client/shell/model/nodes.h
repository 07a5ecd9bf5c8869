/* Makes plan nodes. Where a node may be NULL, that stands for success without a step. */
#pragma once

#include "agent-client/shell/model/term.h"

#include <json-glib/json-glib.h>

typedef enum {
    PB_NEED_DIRECTORY,
    PB_NEED_UMASK,
    PB_NEED_COUNT,
} PbNeed;

typedef enum {
    PB_CERTAINTY_GUESSED,
    PB_CERTAINTY_LIKELY, /* so it is now, but an earlier step could change it */
    PB_CERTAINTY_SURE,
} PbCertainty;

/* What a step will print and end with, as far as can be told beforehand. */
typedef struct {
    const char *output;
    int status;
    PbCertainty certainty;
    gboolean is_tame; /* whatever it prints has no wildcard */
} PbPrediction;

/* Of a step that only checks something, which holds now. */
extern const PbPrediction PB_LIKELY_SILENCE;

/* What is remembered of a node until the plan is whole. Every step has one. */
typedef struct {
    PbScope scope; /* as it was at the node's command */
    PbMoment moment;
    /* The first member of a PbShellDirectory and of a PbShellUmask, or NULL if any will do. */
    const PbMoment *needs[PB_NEED_COUNT];
    gboolean is_step;
    const char *program; /* as the script names it, or NULL */
    const char *missing; /* the step's program, if there is none of that name */
    const PbPrediction *answer;
    const PbTerm *term; /* goes into `member`, once the names of its values are settled */
    const char *member;
    GPtrArray *cells;  /* the node's name, names or label */
    GPtrArray *stores; /* of a `let`, which stands for as many of these as are read */
} PbMark;

/* The arena owns the nodes. */
JsonObject *pb_emit(const PbScope *scope, const char *op);
void pb_emit_term(const PbScope *scope, JsonObject *node, const char *member, const PbTerm *term);
void pb_emit_name(const PbScope *scope, JsonObject *node, PbCell *cell);

/* `inner` may be NULL. */
JsonObject *pb_emit_child(const PbScope *scope, JsonObject *node, const char *member,
                          JsonObject *inner);

JsonObject *pb_emit_command(const PbScope *scope, const PbTerm *words);
JsonObject *pb_emit_run(const PbScope *scope, const char *const *argv);
JsonObject *pb_emit_print(const PbScope *scope, const PbTerm *text);
JsonObject *pb_emit_complaint(const PbScope *scope, const PbTerm *text);
JsonObject *pb_emit_test(const PbScope *scope, const PbTerm *truth);
JsonObject *pb_emit_status(const PbScope *scope, int status);
JsonObject *pb_emit_status_of(const PbScope *scope, const PbTerm *status);

/* A NULL `status` is that of the node before. */
JsonObject *pb_emit_exit(const PbScope *scope, const PbTerm *status);

/* Says `message` as a line on standard error, and leaves the shell. */
JsonObject *pb_emit_fatal(const PbScope *scope, const PbTerm *message, int status);
JsonObject *pb_emit_if(const PbScope *scope, JsonObject *condition, JsonObject *then,
                       JsonObject *otherwise);
JsonObject *pb_emit_around(const PbScope *scope, const char *op, JsonObject *inner);
JsonObject *pb_emit_setenv(const PbScope *scope, const char *key, const PbTerm *value,
                           JsonObject *inner);
JsonObject *pb_emit_chdir(const PbScope *scope, const PbTerm *directory, JsonObject *inner);
JsonObject *pb_emit_umask(const PbScope *scope, unsigned mask, JsonObject *inner);
JsonObject *pb_emit_join(const PbScope *scope, const char *op, JsonObject *first, JsonObject *rest);
/* Keeps each of `nodes` whole. One alone is returned as it is, and none give a success. */
JsonObject *pb_emit_list(const PbScope *scope, const char *op, const GPtrArray *nodes);
JsonObject *pb_emit_negation(const PbScope *scope, JsonObject *inner);

/* Still without its "do". */
JsonObject *pb_emit_run_as(const PbScope *scope, const char *user);

/* Printing is the requester's own, so `true` comes first where nothing else would have another
 * identity asked for. */
JsonObject *pb_emit_with_process(const PbScope *scope, JsonObject *node);

/* Runs both, and has the status of `rest` if there is one. */
JsonObject *pb_emit_then(const PbScope *scope, JsonObject *first, JsonObject *rest);

/* `node`, or for NULL a node that succeeds. */
JsonObject *pb_emit_something(const PbScope *scope, JsonObject *node);

/* Gives a node's value a cell of its own, and returns the term that reads it. */
const PbTerm *pb_emit_value(const PbScope *scope, JsonObject *node, const char *hint,
                            unsigned traits);

/* A capture, still without its "do", and what it is expected to be. `text` may be NULL. */
JsonObject *pb_emit_capture(const PbScope *scope, const char *hint, unsigned traits,
                            const PbTerm **value);
void pb_emit_expectation(const PbScope *scope, JsonObject *capture, const PbTerm *value,
                         const char *text);

/* Runs `node`, and has the status of the node before it. */
JsonObject *pb_emit_keeping_status(const PbScope *scope, JsonObject *node);

/* Runs both, and has the status of `first`. */
JsonObject *pb_emit_followed_by(const PbScope *scope, JsonObject *first, JsonObject *rest);

/* The place where `store` sets its cell, if anything comes to read that. */
JsonObject *pb_emit_store(const PbScope *scope, PbCellStore *store);

/* A term that stays what `term` is now. What that takes is added to `nodes`. */
const PbTerm *pb_emit_snapshot(const PbScope *scope, JsonObject **nodes, const char *hint,
                               const PbTerm *term);

/* The same, and always a value unless it is known. */
const PbTerm *pb_emit_let(const PbScope *scope, JsonObject **nodes, const char *hint,
                          const PbTerm *term);

/* Such a value for the status of the node that has just ended. */
const PbTerm *pb_emit_last_status(const PbScope *scope, JsonObject **nodes);

/* Makes `scope` that of a new process, and returns the node that must come first in it. */
JsonObject *pb_emit_frame(PbScope *scope);

/* Leaves the shell if `node` fails, with its status. */
JsonObject *pb_emit_or_exit(const PbScope *scope, JsonObject *node);

/* Keeps an exit in `node` from leaving more than `node`. */
JsonObject *pb_emit_block(const PbScope *scope, JsonObject *node);

/* Whether the node can only end with 0, and whether it can leave its shell or jump. */
gboolean pb_emitted_succeeds(JsonObject *node);
gboolean pb_emitted_may_exit(JsonObject *node);
gboolean pb_emitted_has_step(const PbCompiler *compiler, JsonObject *node);
/* Whether the node itself is a redirection from or to a file. */
gboolean pb_emitted_opens_file(JsonObject *node);

/* The status of a node that does nothing but end with a known one, or -1. */
int pb_emitted_get_status(JsonObject *node);
guint pb_emitted_count(JsonObject *node);

/* Gives the node a mark, unless it has one. No later cd or umask is put around a marked node. */
PbMark *pb_mark_node(const PbScope *scope, JsonObject *node);
/* The mark of the first step at or beneath `node`, which has one. */
PbMark *pb_mark_step(const PbScope *scope, JsonObject *node);
void pb_mark_need(const PbScope *scope, JsonObject *node, const PbState *state, PbNeed need);

/* The node's own mark, and the first at or beneath it. Either may be NULL. */
const PbMark *pb_mark_get(const PbCompiler *compiler, JsonObject *node);
const PbMark *pb_mark_find_first(const PbCompiler *compiler, JsonObject *node);
