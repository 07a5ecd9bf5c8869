/* One compilation, the shell processes in it, and where its error is. The first error is kept, and
 * what is compiled after it is thrown away. */
#pragma once

#include "agent-client/shell/model/options.h"
#include "agent-client/shell/model/variables.h"
#include "agent-client/shell/syntax/script.h"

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
    gboolean sudo_may_ask, sudo_must_not_ask;
    gsize work; /* roughly in bytes, against scripts that multiply their own size */
    guint looks;
    guint ticks;
    guint depth;
} PbCompiler;

/* One shell process: the script, a subshell, a stage of a pipe, or `sh -c`. */
typedef struct PbScope PbScope;
struct PbScope {
    PbCompiler *compiler;
    const PbScript *script;
    const PbScope *outer; /* whose script holds this script, at `outer_offset` */
    gsize outer_offset;
    gsize offset;     /* of the command being compiled */
    const char *user; /* NULL for the requester */
    gboolean posix;   /* sh, not bash */
    gboolean allow_opaque;
    gboolean tested; /* on the left of && or || */
    gboolean errexit_ignored;
    gboolean forked;       /* a subshell or a stage of a pipe */
    gboolean lines_follow; /* after the line that the shell is on */
    gboolean has_trap;
    gboolean in_trap;
    PbState at_exit; /* merged over every place where the shell may end */
};

void pb_compiler_fail(const PbScope *scope, gsize offset, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* An error that handing the command to a real shell would avoid. `subject` may be NULL. */
void pb_compiler_refuse(const PbScope *scope, gsize offset, PbRefusal refusal, const char *subject);

/* An `offset` of 0 stands for the command being compiled. */
gboolean pb_compiler_charge(const PbScope *scope, gsize offset, gsize work);
PbMoment pb_compiler_tick(const PbScope *scope);

/* Whether steps here run as another than the requester. */
gboolean pb_compiler_escalates(const PbScope *scope);

const char *pb_compiler_excerpt(const PbScope *scope, const char *word);
gboolean pb_compiler_check_text(const PbScope *scope, gsize offset, const char *text);

/* Parses `text` as the script of `inner`, which is found at `offset` in that of `outer`. */
gboolean pb_compiler_open(PbScope *inner, const PbScope *outer, gsize offset, const char *text);
