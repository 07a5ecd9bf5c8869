/* One compilation, the shell processes in it, and where its error is. The first error is kept, and
 * what is compiled after it is thrown away. */
#pragma once

#include "agent-client/shell/model/options.h"
#include "agent-client/shell/model/variables.h"
#include "agent-client/shell/syntax/script.h"
#include "plan/language/bounds.h"
#include "plan/language/values.h"

enum {
    PB_MAX_COMMAND_DEPTH = 4 * PB_MAX_NODE_DEPTH, /* of commands that hold or call commands */
};

typedef struct {
    PbArena *arena;
    const PbShellOptions *options;
    const PbShellWorld *world;
    const char *error;
    gboolean opaque_would_help;
    const char *caller, *home;     /* the requester's, or NULL */
    const char *search_path;       /* the broker's */
    const PbShellDirectory *start; /* what the request itself gives the plan */
    const PbShellUmask *start_umask;
    const PbChange *changes; /* of the steps so far, newest first; NULL while the world is right */
    GHashTable *first_runs;  /* a program's name -> the changes before the first search for it */
    GHashTable *marks;       /* node -> PbMark */
    PbValues *guesses;       /* what values are expected to be */
    GPtrArray *no_terms;
    gboolean sudo_may_ask, sudo_must_not_ask;
    gboolean keeps_loops; /* since the plan is too large with their rounds written out */
    gboolean has_unrolled, is_too_large;
    gboolean hands_over_sources; /* a file that cannot be read now goes to a real shell */
    gboolean has_handed_over_source;
    GHashTable *answers;        /* of the machine, by command line */
    const char *const *secrets; /* the configuration's, for pb_environment_is_secret() */
    gsize work;                 /* roughly in bytes, against scripts that multiply their own size */
    guint looks;
    guint ticks;
    guint depth;
} PbCompiler;

/* The cells of one shell process. A plan has one table of values, so each shell has its own names.
 */
typedef struct {
    GHashTable *cells;
    GPtrArray *entry; /* the PbCellStores that give them what the shell starts with */
    gboolean repeats; /* it is in a loop, so they may still hold what the last round left */
    gboolean sets_trap;
} PbFrame;

/* A loop or a call of a function, and the states in which break, continue or return leave it. */
typedef struct PbJump PbJump;
struct PbJump {
    PbCell *label; /* NULL until something leaves it */
    PbState succeeded, failed;
    const PbFrame *frame;
    PbJump *round; /* of a loop: what continue leaves */
    PbJump *outer;
    const PbShellFunction *function;
    guint depth;        /* of a call */
    gboolean is_closed; /* compiled as if nothing left it */
};

/* One shell process: the script, a subshell, a stage of a pipe, or `sh -c`. */
typedef struct PbScope PbScope;

struct PbShellFunction {
    const PbCommand *definition;
    const PbScope *scope; /* which has its script */
};
struct PbScope {
    PbCompiler *compiler;
    const PbScript *script;
    const PbScope *outer; /* whose script holds this script, at `outer_offset` */
    gsize outer_offset;
    gsize offset;     /* of the command being compiled */
    const char *user; /* NULL for the requester */
    gboolean posix;   /* sh, not bash */
    gboolean allow_opaque;
    gboolean bars_opaque; /* in a loop, function or substitution, which is handed over whole */
    gboolean tested;      /* more follows, and reads the status: as on the left of && or || */
    gboolean errexit_ignored;
    gboolean forked;       /* a subshell or a stage of a pipe */
    gboolean lines_follow; /* after the line that the shell is on */
    gboolean has_trap;
    gboolean in_trap;
    gboolean repeats; /* in a loop of the plan */
    guint level;      /* of substitutions, as set -x shows it */
    PbFrame *frame;
    const PbCommand *body; /* all that this shell runs of the script, or NULL for all of it */
    PbJump *loop, *call;   /* the innermost, or NULL */
    PbState at_exit;       /* merged over every place where the shell may end */
};

void pb_compiler_fail(const PbScope *scope, gsize offset, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* An error that handing the command to a real shell would avoid. `subject` may be NULL. */
void pb_compiler_refuse(const PbScope *scope, gsize offset, PbRefusal refusal, const char *subject);

/* An `offset` of 0 stands for the command being compiled. */
gboolean pb_compiler_charge(const PbScope *scope, gsize offset, gsize work);
gboolean pb_compiler_check_depth(const PbScope *scope, guint depth, guint most);
PbMoment pb_compiler_tick(const PbScope *scope);
const PbScope *pb_compiler_copy_scope(const PbScope *scope);

/* The world's answer, asked once. */
const char *pb_compiler_ask(const PbScope *scope, const char *const *argv);

/* Whether `name` is a whole word of `text`. */
gboolean pb_compiler_mentions(const PbScope *scope, const char *text, const char *name);

/* Whether steps here run as another than the requester. */
gboolean pb_compiler_escalates(const PbScope *scope);

const char *pb_compiler_excerpt(const PbScope *scope, const char *word);
gboolean pb_compiler_check_text(const PbScope *scope, gsize offset, const char *text);

/* Parses `text` as the script of `inner`, which is found at `offset` in that of `outer`. */
gboolean pb_compiler_open(PbScope *inner, const PbScope *outer, gsize offset, const char *text);
