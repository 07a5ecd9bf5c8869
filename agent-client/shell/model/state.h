/* The compiler walks the tree, and knows at each command what the shell's directory, variables and
 * options would be. A variable that depends on what steps print, or on how they end, is a term over
 * values of the plan. What no value can stand for is marked unsure, and a command that needs it is
 * refused. */
#pragma once

#include "agent-client/shell/model/term.h"

const PbVariable *pb_state_find(const PbState *state, const char *name);

/* For a state that no branch will meet another with, such as a command's environment or that of a
 * new shell, and for a variable whose value stays as it is. */
void pb_state_put(const PbScope *scope, PbState *state, PbVariable variable);

/* For any other. Returns the node that stands for it. */
JsonObject *pb_state_bind(const PbScope *scope, PbState *state, PbVariable variable);

/* The variable of that name with `term` for its value, which is NULL to unset it. Refuses one that
 * a script may not set. */
PbVariable pb_state_prepare(const PbScope *scope, PbState *state, const char *name,
                            const PbTerm *term);
JsonObject *pb_state_assign(const PbScope *scope, PbState *state, const char *name,
                            const PbTerm *term);

/* As a function returns to the call of depth `depth`. `before` is the state that it started in. */
void pb_state_drop_locals(const PbScope *scope, PbState *state, const PbState *before, guint depth);

/* For a trap, which is set at `depth`. Whether it sees the variables of a deeper call in which the
 * shell ends depends on the shell, and on how that ends. So they are stranded: it may set such a
 * name, but not read it before that. */
void pb_state_strand_locals(const PbScope *scope, PbState *state, guint depth);
gboolean pb_state_is_stranded(const PbVariable *variable);

/* The name of the locale for a category such as LC_COLLATE. */
const char *pb_state_get_locale(const PbState *state, const char *category);

/* For a new shell, whose directory is settled. */
void pb_state_note_place(const PbScope *scope, PbState *state);

/* The cell that has the variable's value in this shell, wherever branches have left it in doubt. */
PbCell *pb_state_get_cell(const PbScope *scope, const PbVariable *variable);

GPtrArray *pb_state_list(const PbScope *scope, const PbState *state);
gboolean pb_state_is_special(const char *name);

/* As bash does when PATH is set. */
void pb_state_forget_programs(const PbScope *scope, PbState *state);

/* These refuse what is unsure. A variable that is not set is NULL. The second also refuses one
 * that is not a known text. */
const PbTerm *pb_state_read(const PbScope *scope, const PbState *state, gsize offset,
                            const char *name);
const char *pb_state_get(const PbScope *scope, const PbState *state, gsize offset,
                         const char *name);
const PbShellFunction *pb_state_get_function(const PbScope *scope, const PbState *state,
                                             const char *name);
const PbShellUmask *pb_state_get_umask(const PbScope *scope, const PbState *state, gsize offset);
gboolean pb_state_has_option(const PbScope *scope, const PbState *state, gsize offset,
                             PbSetOption option);

/* Reads one option of `set` or of a shell, and returns the words after it, or NULL if it is
 * unknown. The letters in `others` are passed over. */
const char *const *pb_state_read_option(const char *const *words, const char *others,
                                        gboolean posix, PbState *state);
