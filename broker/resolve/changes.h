/* The facts about the files that a request changes: what would be kept, the diffs, and what an undo
 * would put back. Nothing is read as root, and no fact tells what not everyone could find out. It
 * runs off the main loop. */
#pragma once

#include "plan/bound/facts.h"
#include "plan/language/request.h"

typedef struct {
    guint64 copy_bytes; /* the quota of one job */
    gboolean makes_diffs;
    gboolean may_review; /* the requester sees other users' jobs, and so may ask to undo them */
} PbChangeTerms;

/* After pb_resolve(). It refuses an undo that cannot be done. */
gboolean pb_resolve_changes(PbFacts *facts, const PbRequest *request, const PbChangeTerms *terms,
                            GError **error);
