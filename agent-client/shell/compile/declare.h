/* Assignments, and the builtins that change variables: export, local, declare, readonly, unset,
 * shift and let. */
#pragma once

#include "agent-client/shell/compile/piece.h"

typedef struct {
    const char *name;
    const PbTerm *value;
    const PbTerm *index; /* or NULL */
    gboolean appends;
    gboolean is_array; /* `value` is a list */
} PbAssigning;

void pb_declare_assign(PbExpansion *expansion, PbAssigning assigning);

PbPiece pb_builtin_declare(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_unset(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_shift(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_let(PbScope *scope, const PbInvocation *call);
