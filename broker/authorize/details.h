/* What polkit rules are told about a step, a file and the question. */
#pragma once

#include "plan/bound/plan.h"

#include <polkit/polkit.h>

/* A file operation is described as a file is, so no rule about commands can match it. */
PolkitDetails *pb_details_for_step(const PbStep *step);
PolkitDetails *pb_details_for_file(const PbFile *file);

/* A sandbox's workspace, as the file that the sandbox writes. */
PolkitDetails *pb_details_for_workspace(const PbStep *step);

PolkitDetails *pb_details_for_question(const PbPlan *plan, const char *digest, const char *message);
