/* Reads a rendering the way an approver would, from its text alone, and compares what it says
 * with what the bound plan would do. Where that holds, no line is forged and no other plan has the
 * same rendering.
 *
 * Of a plan with values or conditions it reads only each step's number and identity. Such
 * a plan's seal tells it from every other. */
#pragma once

#include "plan/bound/plan.h"

void pbt_assert_reads_back(const PbPlan *plan, const char *rendering);
