/* The shell's current directory, and paths that count from it. A shell stays in its directory
 * whatever happens to the name, and so does a plan beneath one chdir node. The shell also remembers
 * that name, as $PWD, and cd goes by it. */
#pragma once

#include "agent-client/shell/model/scope.h"

/* Moves `state` into the directory at the absolute `path`, looked up now. */
void pb_cwd_enter(const PbScope *scope, PbState *state, const char *path);

/* The same for a path that may be known only at run time. */
void pb_cwd_enter_term(const PbScope *scope, PbState *state, const PbTerm *path);

/* Whether the directory is known only at run time. */
gboolean pb_cwd_is_late(const PbState *state);

/* Whether such a path may lead through a link, or through one of the requester's. */
gboolean pb_cwd_may_be_linked(const PbScope *scope, const PbTerm *path, gboolean own);

/* Gives `state` the caller's directory. `pwd` is the caller's $PWD, or NULL. */
void pb_cwd_start(const PbScope *scope, PbState *state, const char *pwd);

/* The directory, or NULL after refusing one that is unsure or gone. */
const PbShellDirectory *pb_cwd_get(const PbScope *scope, const PbState *state, gsize offset);

/* $PWD, or "/" after a refusal. The second also refuses a name that is stale. */
const char *pb_cwd_get_pwd(const PbScope *scope, const PbState *state, gsize offset);
const char *pb_cwd_get_live_pwd(const PbScope *scope, const PbState *state, gsize offset);

/* Whether a step is seen to have changed where the name leads: by `changes`, or by now. */
gboolean pb_cwd_has_lost_name(const PbScope *scope, const PbShellDirectory *directory,
                              const PbChange *changes);
gboolean pb_cwd_is_stale(const PbScope *scope, const PbState *state);

/* The $PWD of a new shell, which may be given that of this one. NULL if it cannot be known. */
const char *pb_cwd_hand_down(const PbScope *scope, const PbState *state, gboolean passes_pwd);

/* An absolute path for what `path` names now, with its ".." kept. NULL if that is in doubt. */
const char *pb_cwd_join(const PbScope *scope, const PbState *state, const char *path);

/* `path` as a plan must give it to name the file that the kernel would take: relative where it was,
 * and with ".." only where removing it as text does the same. NULL if there is no such form. */
const char *pb_cwd_spell(const PbScope *scope, const PbState *state, gsize offset,
                         const char *path);

/* The length of the start of `path` up to its last "..", or 0. */
gsize pb_cwd_measure_ascent(const char *path);

/* Without ".", ".." and doubled slashes. `base` is absolute. */
const char *pb_cwd_flatten(const PbScope *scope, const char *base, const char *path);
