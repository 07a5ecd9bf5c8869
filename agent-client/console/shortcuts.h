/* The ways to fewer questions that the console offers with a plan: a grant, and an exact rule. */
#pragma once

#include "agent-client/console/access.h"
#include "agent-client/terminal/view.h"

/* Adds what the answer "g" would allow. */
void pb_shortcuts_explain_grant(PbView *view, const PbPreview *preview);

/* Gives that grant to the user of `job`, after printing it. Returns once it is in force. */
gboolean pb_shortcuts_give_grant(PbAccess *access, const char *job, guint seconds, GError **error);

/* Says how to make a rule, if one can cover the plan and a person has approved that before. */
void pb_shortcuts_suggest_rule(PbConnection *broker, const PbSnapshot *job,
                               const PbPreview *preview);
