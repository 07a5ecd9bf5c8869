/* The closed list of questions about the machine that are answered without a step. The programs
 * that are run for that, and all their options, come from a table here. None changes anything or
 * names a file, and no word of a script reaches them. */
#pragma once

#include "agent-client/shell/compile/piece.h"
#include "agent-client/shell/model/nodes.h"

/* What the command will print, or NULL if it is not on the list. */
const PbPrediction *pb_facts_answer(const PbScope *scope, const PbInvocation *call);
