/* Which commands are in the class "inspect". It trusts no argument, and does no I/O but through its
 * caller's function. Whatever it cannot tell is outside the class. */
#pragma once

#include "plan/bound/facts.h"
#include "plan/language/compile.h"

#define PB_LOG_DIRECTORY "/var/log"

enum {
    PB_MAX_INSPECTED_BYTES = 16 * 1024, /* of one command's words */
    PB_MAX_INSPECTED_LOGS = 2048,       /* for one request */
};

typedef enum {
    PB_LOG_NOT,
    /* It leads to a file or directory among the logs, or to nothing there, and the requester can
     * change no name on the way. */
    PB_LOG_SEEN,
    /* The same as far as its directory, which the daemon cannot enter. It may be a link. */
    PB_LOG_UNSEEN,
} PbLogSight;

/* `path` is absolute, and holds no "." or "..". */
typedef PbLogSight (*PbLookAtLog)(const char *path, const PbAccount *requester);

/* Fills in `inspects` and `unseen_logs` of each command's program, after pb_reach_trace(). */
void pb_inspection_classify(PbFacts *facts, const PbCompiled *compiled, PbLookAtLog look);
