/* What became of a step, the last time that its plan reached it. */
#pragma once

#include "base/error.h"
#include "plan/bound/plan.h"

#define PB_STOPPED_BEFORE_START "stopped before it started"

typedef struct {
    PbStepState state;
    int status; /* the exit code; 128 + N after a signal */
    char *error;
    guint leftovers;
    const char *limit_hit;
    char **item_errors; /* a workspace step's: "ok" or the error, for each item it got to */
    gint64 duration_ms;
    PbPlan *filled;     /* for a template: holds `step` */
    const PbStep *step; /* as it was filled in, or NULL */
    guint turns;        /* how often it has been reached */
    guint earlier_runs; /* how often it had started before */
} PbOutcome;

static inline void pb_outcome_clear(PbOutcome *outcome)
{
    g_clear_pointer(&outcome->error, g_free);
    g_clear_pointer(&outcome->item_errors, g_strfreev);
    g_clear_pointer(&outcome->filled, pb_plan_unref);
}

/* Those that may have happened too. */
static inline guint pb_outcome_count_runs(const PbOutcome *outcome)
{
    return outcome->earlier_runs + (outcome->state != PB_STEP_WAITING &&
                                    outcome->state != PB_STEP_SKIPPED &&
                                    outcome->state != PB_STEP_NOT_STARTED);
}

/* The step is reached, perhaps not for the first time. */
static inline void pb_outcome_renew(PbOutcome *outcome)
{
    pb_outcome_clear(outcome);
    *outcome =
        (PbOutcome){.turns = outcome->turns + 1, .earlier_runs = pb_outcome_count_runs(outcome)};
}
