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
    gboolean files_may_differ; /* an earlier step may have changed what the world says */
    GPtrArray *made;           /* the directories that earlier mkdir steps name */
    gboolean sudo_may_ask, sudo_must_not_ask;
    gsize work; /* roughly in bytes, against scripts that multiply their own size */
    guint depth;
} PbCompiler;

/* One shell process: the script, a subshell, a stage of a pipe, or `sh -c`. */
typedef struct PbScope PbScope;
struct PbScope {
    PbCompiler *compiler;
    const PbScript *script;
    const PbScope *outer; /* whose script holds this script, at `outer_offset` */
    gsize outer_offset;
    const char *user; /* NULL for the requester */
    gboolean posix;   /* sh, not bash */
    gboolean allow_opaque;
    gboolean tested; /* on the left of && or || */
    gboolean errexit_ignored;
    gboolean has_trap;
    PbState at_exit; /* merged over every place where the shell may end */
};

void pb_compiler_fail(const PbScope *scope, gsize offset, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* An error that handing the command to a real shell would avoid. `subject` may be NULL. */
void pb_compiler_refuse(const PbScope *scope, gsize offset, PbRefusal refusal, const char *subject);

gboolean pb_compiler_charge(const PbScope *scope, gsize offset, gsize work);
const char *pb_compiler_excerpt(const PbScope *scope, const char *word);
gboolean pb_compiler_check_text(const PbScope *scope, gsize offset, const char *text);

/* Parses `text` as the script of `inner`, which is found at `offset` in that of `outer`. */
gboolean pb_compiler_open(PbScope *inner, const PbScope *outer, gsize offset, const char *text);
