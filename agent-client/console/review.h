/* Puts one pending job before the approver. "y" is taken only after the last line of the plan
 * has been on the screen. */
#pragma once

#include "agent-client/connection/connection.h"

typedef enum {
    PB_REVIEW_DECIDED,
    PB_REVIEW_LEFT_PENDING,
    PB_REVIEW_OVERTAKEN, /* it was decided elsewhere, withdrawn, or ran out of time */
    PB_REVIEW_QUIT,
} PbReviewOutcome;

/* With `persist`, a failed authentication leads back to the question. */
PbReviewOutcome pb_review_job(PbConnection *broker, const char *job, gboolean persist);
