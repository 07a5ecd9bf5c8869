/* What became of a step. */
#pragma once

#include <glib.h>

typedef enum {
    PB_STEP_WAITING,
    PB_STEP_RUNNING,
    PB_STEP_EXITED,
    PB_STEP_KILLED,
    PB_STEP_NOT_STARTED,
    PB_STEP_SKIPPED,
    PB_STEP_UNKNOWN,
} PbStepState;

/* Exit statuses, as a shell and timeout(1) give them. */
enum {
    PB_STATUS_TIMED_OUT = 124,
    PB_STATUS_BROKER = 125,
    PB_STATUS_CANNOT_START = 126,
    PB_STATUS_NOT_FOUND = 127,
    PB_STATUS_SIGNAL = 128,
};

typedef struct {
    PbStepState state;
    int status; /* the exit code; 128 + N after a signal */
    char *error;
    guint leftovers;
    const char *limit_hit;
    char **item_errors; /* a workspace step's: "ok" or the error, for each item it got to */
    gint64 duration_ms;
} PbOutcome;

/* Why the broker cannot go on with a job: the result's error. */
typedef struct {
    const char *code;
    char *message;
} PbFault;

static inline void pb_outcome_clear(PbOutcome *outcome)
{
    g_clear_pointer(&outcome->error, g_free);
    g_clear_pointer(&outcome->item_errors, g_strfreev);
}
