/* A job's changes and the history, laid out for a person or a model. */
#pragma once

#include "agent-client/connection/snapshot.h"
#include "agent-client/terminal/view.h"

/* What Changes gave for the job of `result`: a line on each file, and then its unified diff. */
void pb_view_add_changes(PbView *view, JsonObject *changes, const PbSnapshot *result);

/* Why a job that has ended has no file to show. */
const char *pb_view_explain_no_changes(const PbSnapshot *result);

/* What History gave: one line for each job, oldest first. */
void pb_view_add_history(PbView *view, JsonObject *history);
