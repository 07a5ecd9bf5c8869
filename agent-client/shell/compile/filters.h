/* Guesses what plain uses of tr, cut, sed, grep, awk, head and cat make of a known text, or of a
 * file that is root's and public. The step still runs. A wrong guess costs one more question. */
#pragma once

#include "agent-client/shell/model/nodes.h"

/* `input` may be NULL. The answer has no output where there is no guess. */
PbPrediction pb_filter_guess(const PbScope *scope, const char *const *argv, const char *input);
