/* One question of test or [[ ]], and ((…)). One about strings or numbers starts no process, and is
 * answered here if its operands are known. One about a file is a step that neither GNU's test nor
 * the Rust one can misread. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* The operands are one string each. Those that are compared as numbers are numbers. */
JsonObject *pb_question_unary(const PbScope *scope, const PbInvocation *call, const char *name,
                              const PbTerm *operand);
JsonObject *pb_question_binary(const PbScope *scope, const PbInvocation *call, const PbTerm *left,
                               const char *name, const PbTerm *right);
const PbTerm *pb_question_match(const PbScope *scope, const PbTerm *text, const PbTerm *pattern);

PbPiece pb_compile_question(PbScope *scope, const PbInvocation *request);
PbPiece pb_compile_arithmetic(PbScope *scope, const PbInvocation *call);
