/* What policy and the grants in force mean for a person, in words. */
#pragma once

#include "agent-client/terminal/view.h"

/* "step 2", "file /etc/motd", or the words for a plan's computing. */
char *pb_verdicts_name_subject(const PbActionPreview *answer);

/* A sentence on which steps and files need the answer, or NULL where none does. */
char *pb_verdicts_tell_needs(const PbPreview *preview);

/* A table of these PbSnapshot. */
void pb_verdicts_add_grants(PbView *view, const GPtrArray *grants);

/* polkit would ask, and no grant reaches it. */
gboolean pb_verdicts_need_answer(const PbActionPreview *answer);
