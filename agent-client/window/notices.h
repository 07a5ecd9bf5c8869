/* One notification for each question that waits and is not in a dialog. It only opens the job. */
#pragma once

#include "agent-client/window/survey.h"

typedef struct PbNotices PbNotices;

PbNotices *pb_notices_new(GApplication *application);
/* Withdraws them all. */
void pb_notices_free(PbNotices *notices);

/* `in_view` is the job that the person is looking at, which needs none, or NULL. */
void pb_notices_update(PbNotices *notices, const PbSurvey *survey, const char *in_view);
