/* Puts one question of a job before the approver. "y" is taken only after the last line of the plan
 * has been on the screen, and only while that very question stands. */
#pragma once

#include "agent-client/console/access.h"

typedef enum {
    PB_REVIEW_DECIDED,
    PB_REVIEW_LEFT_PENDING,
    PB_REVIEW_OVERTAKEN, /* it was decided elsewhere, withdrawn, or ran out of time */
    PB_REVIEW_QUIT,
} PbReviewOutcome;

/* With `persist`, a failed authentication leads back to the question. *question gets the number of
 * the one that was shown, if any was. */
PbReviewOutcome pb_review_job(PbAccess *access, const char *job, gboolean persist, guint *question);
