/* The plan as the message of a polkit dialog, which does not scroll and may read markup.
 *
 * The text holds no "&" or "<". It is wrapped here, and each continuation starts with a mark that
 * a requester cannot write, so no padding can pass for a step. Some agents centre each row, so
 * nothing is indented: a heading names the steps that it is about. */
#pragma once

#include "plan/show/sheet.h"

/* What needs the answer: one entry for each step, and one for each file. */
typedef struct {
    const gboolean *steps;
    const gboolean *files;
    const PbSequel *sequel; /* for a later question, whose templates those are; or NULL */
} PbNeeds;

/* `whole` tells whether all that needs the answer, and all that feeds it, is in the text. If not,
 * the text begins by saying how much is missing. */
char *pb_dialog_render(const PbPlan *plan, const PbNeeds *needs, gboolean *whole);
/* The same in the system's language. Without a catalogue for that, NULL, and `whole` is as it was.
 */
char *pb_dialog_translate(const PbPlan *plan, const PbNeeds *needs, gboolean *whole);
