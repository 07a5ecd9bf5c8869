/* The rows about files: diffs, the paths that a plan may put back, and what an undo does. */
#pragma once

#include "plan/show/sheet.h"

/* Whether the text of `node` goes without saying, since the sheet has a diff that stands for it. */
gboolean pb_changes_hide_text(const PbSheet *sheet, const PbNode *node);

/* The diffs of a step or a redirect, and the files of an undo. */
void pb_changes_add_effects(const PbSheet *sheet, PbRow row, const PbEffects *effects);

/* Those of a later question, about files that have changed since the last. */
void pb_changes_add_renewed(const PbSheet *sheet, PbRow row);

/* The paths that `plan` asks to keep or may roll back. An undo's are on its step. */
void pb_changes_add_restores(const PbSheet *sheet, PbRow row, const PbPlan *plan);

/* What cannot be kept or taken back. */
void pb_changes_add_warnings(const PbSheet *sheet, const PbPlan *plan);
