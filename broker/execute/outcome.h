/* What became of a step. */
#pragma once

#include "base/error.h"

typedef struct {
    PbStepState state;
    int status; /* the exit code; 128 + N after a signal */
    char *error;
    guint leftovers;
    const char *limit_hit;
    char **item_errors; /* a workspace step's: "ok" or the error, for each item it got to */
    gint64 duration_ms;
} PbOutcome;

static inline void pb_outcome_clear(PbOutcome *outcome)
{
    g_clear_pointer(&outcome->error, g_free);
    g_clear_pointer(&outcome->item_errors, g_strfreev);
}
