/* bash's arithmetic. Text that is known now is read as an expression, as bash reads it. A value
 * that is known only at run time is never read as anything but one number. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

/* Both give a number. The second is for a text that has been expanded already. */
const PbTerm *pb_arithmetic_expand(PbExpansion *expansion, const PbWord *word);
const PbTerm *pb_arithmetic_compute(PbExpansion *expansion, gsize offset, const PbTerm *text);

/* "1" unless the number is 0. */
const PbTerm *pb_arithmetic_is_true(const PbScope *scope, const PbTerm *number);

/* `name` is one of < <= > >= == and !=. */
const PbTerm *pb_arithmetic_compare(const PbScope *scope, const char *name, const PbTerm *left,
                                    const PbTerm *right);
