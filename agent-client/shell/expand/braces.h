/* {a,b} and {1..9}, which bash expands as text before anything else. */
#pragma once

#include "agent-client/shell/model/scope.h"

/* The PbWords that `word` stands for: itself, if it has no such braces. */
GPtrArray *pb_braces_expand(const PbScope *scope, const PbWord *word);
