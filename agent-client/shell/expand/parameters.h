/* $NAME and the forms of ${…}. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

/* Both give a piece of a word. The second is for the result of any expansion that is one text. */
const PbTerm *pb_parameter_expand(PbExpansion *expansion, const PbWordPart *part,
                                  PbWordContext context);
const PbTerm *pb_parameter_shape(PbExpansion *expansion, const PbWordPart *part,
                                 const PbTerm *value, PbWordContext context);
