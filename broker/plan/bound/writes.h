/* Where a plan gives a file a text that is known: by write-file, or from a here-document, an echo
 * or a print into tee or a redirect. Pure. */
#pragma once

#include "plan/bound/facts.h"
#include "plan/language/compile.h"

enum {
    PB_MAX_DIFFS = 64, /* for one request */
};

/* After pb_spots_find(). Adds a PbDiff, without hunks yet, to the effects of each such step or
 * file. There is none in a loop or a sandbox, or where the plan has named that file as changed
 * before. */
void pb_writes_find(PbFacts *facts, const PbCompiled *compiled);
