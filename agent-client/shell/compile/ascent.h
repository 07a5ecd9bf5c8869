/* ".." in a file's name that is known only at run time, or that counts from such a directory. The
 * broker would remove it as text, where the kernel first follows the links before it. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

/* `word` has come to `path`. Adds a step that finds the real path, and returns that, or NULL where
 * none is needed. */
const PbTerm *pb_ascent_resolve(PbExpansion *expansion, const PbWord *word, const PbTerm *path);
