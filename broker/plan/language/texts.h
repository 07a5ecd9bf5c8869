/* The functions on text: comparing, cutting and replacing, as bash's ${...} and [[ ]] do. */
#pragma once

#include "plan/language/function.h"

/* Ends with a row that has no name. */
extern const PbFunction PB_TEXT_FUNCTIONS[];

/* Whether a condition that came to `text` holds. */
gboolean pb_text_is_true(const char *text);
