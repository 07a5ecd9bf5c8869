/* A job's result as JSON text. */
#pragma once

#include "execute/outcome.h"
#include "plan/bound/plan.h"
#include "store/output.h"

typedef struct {
    const char *job;
    const char *digest;
    const PbPlan *plan;
    const PbOutcome *outcomes;
    gint64 created;
    PbJobState state;
    int exit_code;
    const char *authorized_by;
    const char *approver;
    PbFault error;           /* shown once the job has ended */
    gint64 approval_expires; /* in g_get_monotonic_time()'s terms; 0 while nobody is waited for */
    const char *no_dialog;   /* why it waits for the console, or NULL */
} PbResult;

/* Without the output members, which the store does not keep twice. */
char *pb_result_format(const PbResult *result);
char *pb_result_format_step(const PbStep *step, const PbOutcome *outcome);

char *pb_result_add_output(const char *result, PbOutput *const outputs[2]);
