/* What polkit rules are told about a step, a file and the question. */
#pragma once

#include "plan/show/sheet.h"

#include <polkit/polkit.h>

/* A file operation is described as a file is, so no rule about commands can match it. */
PolkitDetails *pb_details_for_step(const PbStep *step);
PolkitDetails *pb_details_for_file(const PbFile *file);
PolkitDetails *pb_details_for_restore(const PbPlan *plan, const PbRestore *restore);

/* A sandbox's workspace, as the file that the sandbox writes. */
PolkitDetails *pb_details_for_workspace(const PbStep *step);

/* Printing and working out values, for a whole plan. It is described as a file operation. */
PolkitDetails *pb_details_for_computing(const PbPlan *plan);

/* A request for a grant, and the opening of a session, each as the widest plan that it would cover.
 */
PolkitDetails *pb_details_for_session(void);
PolkitDetails *pb_details_for_grant(const PbPlan *plan);

typedef struct {
    const char *english;
    const char *translated; /* or NULL */
} PbDialogText;

/* `sequel` is NULL for a first question. */
PolkitDetails *pb_details_for_question(const PbPlan *plan, const PbSequel *sequel,
                                       const char *digest, PbDialogText message);
