/* The compiler walks the tree once, and knows at each command what the shell's directory, variables
 * and options would be. Where that depends on how a step ends, the value is marked unsure, and a
 * command that needs it is refused. */
#pragma once

#include "agent-client/shell/model/scope.h"

const PbVariable *pb_state_find(const PbState *state, const char *name);
void pb_state_put(const PbScope *scope, PbState *state, PbVariable variable);
void pb_state_assign(const PbScope *scope, PbState *state, gsize offset, const char *name,
                     const char *value, gboolean export);
PbState pb_state_merge(const PbScope *scope, PbState one, PbState other);
GPtrArray *pb_state_list(const PbScope *scope, const PbState *state);
gboolean pb_state_is_special(const char *name);

/* As bash does when PATH is set. */
void pb_state_forget_programs(const PbScope *scope, PbState *state);

/* Steps never get $OLDPWD. NULL makes it unsure. */
void pb_state_set_old_pwd(const PbScope *scope, PbState *state, const char *path);

/* These refuse what is unsure. A variable that is not set is NULL. */
const char *pb_state_get(const PbScope *scope, const PbState *state, gsize offset,
                         const char *name);
const PbShellUmask *pb_state_get_umask(const PbScope *scope, const PbState *state, gsize offset);
gboolean pb_state_has_option(const PbScope *scope, const PbState *state, gsize offset,
                             PbSetOption option);

/* Reads one option of `set` or of a shell, and returns the words after it, or NULL if it is
 * unknown. The letters in `others` are passed over. */
const char *const *pb_state_read_option(const char *const *words, const char *others,
                                        gboolean posix, PbState *state);
