/* Puts files back from a job's copies, in a chore of the keeper. Each is restored by the account
 * that read its copy, and only while it is as that job left it. What is replaced is kept in turn.
 */
#pragma once

#include "execute/keeper.h"
#include "plan/bound/plan.h"

/* Takes back what the keeper's own job has done, as far as it can. Adds a sentence to `problems`
 * for what stays. */
void pb_restorer_roll_back(PbKeeper *keeper, GPtrArray *problems);

/* Does an undo step of `plan`, and returns NULL or why it failed. It changes nothing unless every
 * file of this step, and of the plan's later ones for that job, can be put back. */
char *pb_restorer_undo(PbKeeper *keeper, const PbPlan *plan, const PbStep *step,
                       GCancellable *cancellable);
